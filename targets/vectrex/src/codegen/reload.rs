//! Reading memory again is often cheaper than keeping what was read, since an operand in memory
//! needs no register and no home.

use super::data::{Byte, Data, Variable};
use super::low::{Address, Kind, Routine, Step};
use super::tidy::{reads, writers};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::Block;
use terzet_ir::analysis::{Cfg, Dominators, Liveness};

/// How many blocks and steps may lie between a load and its repetition.
const MOST_BLOCKS: usize = 12;
const MOST_STEPS: usize = 64;
const MOST_READERS: usize = 12;
/// Each takes a cycle more than a home would, and together they save one store.
const MOST_REPEATS: usize = 3;

type Site = (Block, usize);

fn reading_sites(routine: &Routine, cfg: &Cfg) -> SecondaryMap<Variable, Vec<Site>> {
    let mut sites = SecondaryMap::<Variable, Vec<Site>>::new();
    for &block in cfg.order() {
        for (number, step) in routine.blocks[block].steps.iter().enumerate() {
            let read = step.reads().into_iter().filter_map(Byte::variable).sorted().dedup();
            read.for_each(|variable| sites[variable].push((block, number)));
        }
    }
    sites
}

/// A load from an ordinary field at a constant address, or at a constant offset from a pointer.
fn simple_load(step: &Step) -> Option<(Variable, Address)> {
    let address = step.address.filter(|it| it.field.is_some() && it.index.as_number().is_some())?;
    Some((step.result.low.variable().filter(|_| step.is_load())?, address))
}

/// Loads a word as the bytes that are wanted, if each is only used in logic or as a byte.
pub fn split_word_loads(routine: &mut Routine) {
    let cfg = routine.cfg();
    let sites = reading_sites(routine, &cfg);
    let is_bytewise = |variable| {
        let steps = sites[variable].iter().map(|&(block, at)| &routine.blocks[block].steps[at]);
        steps.flat_map(Step::explicit_operands).all(|it| !it.is_wide() || !it.mentions(variable))
    };
    let loads =
        cfg.order().iter().flat_map(|&it| &routine.blocks[it].steps).filter_map(simple_load);
    let words: Vec<_> =
        loads.map(|it| it.0).filter(|&it| routine.variables[it].wide && is_bytewise(it)).collect();
    let read: BTreeSet<Byte> = words
        .iter()
        .flat_map(|&it| &sites[it])
        .flat_map(|&(block, at)| routine.blocks[block].steps[at].reads())
        .collect();
    let cells = words.into_iter().flat_map(|word| Data::of(word, true).bytes());
    let halves: BTreeMap<Byte, Data> = cells.map(|cell| (cell, routine.fresh(false))).collect();
    for &block in cfg.order().iter().filter(|_| !halves.is_empty()) {
        for mut step in std::mem::take(&mut routine.blocks[block].steps) {
            let Some((_, address)) =
                simple_load(&step).filter(|_| halves.contains_key(&step.result.low))
            else {
                step.map_bytes(|byte| halves.get(&byte).map_or(byte, |half| half.low));
                routine.blocks[block].steps.push(step);
                continue;
            };
            let addresses = [address, next_byte(routine, address)];
            for (cell, address) in
                step.result.bytes().zip(addresses).filter(|it| read.contains(&it.0))
            {
                let half = Step {
                    result: halves[&cell],
                    left: Data::LOADED_BYTE,
                    address: Some(address),
                    ..step.clone()
                };
                routine.blocks[block].steps.push(half);
            }
        }
    }
}

fn next_byte(routine: &mut Routine, address: Address) -> Address {
    match (address.base.as_address(), address.index.as_number()) {
        (Some(number), _) => {
            let (label, offset) = routine.addresses[number];
            Address {
                base: Data::address(routine.addresses.insert_full((label, offset + 1)).0),
                ..address
            }
        }
        (_, offset) => {
            Address { index: Data::number(offset.unwrap_or(0).wrapping_add(1)), ..address }
        }
    }
}

/// A value that lies in memory, because it was loaded from there or stored there, is loaded anew
/// by each reader that will probably not find it in a register. It then needs no home.
pub fn repeat_loads(routine: &mut Routine) {
    let cfg = routine.cfg();
    let (sites, writers) = (reading_sites(routine, &cfg), writers(routine));
    let (liveness, dominators) = (routine.liveness(&cfg), Dominators::of(&cfg));
    let graph = Graph { routine, cfg: &cfg, liveness, dominators };
    let (mut plans, mut planned) = (Vec::new(), BTreeSet::new());
    for &block in cfg.order() {
        for (number, step) in routine.blocks[block].steps.iter().enumerate() {
            if let Some((variable, address)) = simple_load(step).or(simple_store(routine, step))
                && writers[variable] == 1
                && routine.variables[variable].global.is_none()
                && !(step.is_load() && address.base.is_constant())
                && !planned.contains(&variable)
                && let Some(plan) = graph.plan((block, number), &address, &sites[variable])
            {
                planned.insert(variable);
                plans.push((variable, address, plan));
            }
        }
    }
    // A value that is loaded again is no longer at hand as a pointer.
    plans.retain(|(_, address, _)| address.base.as_word().is_none_or(|it| !planned.contains(&it)));
    let mut loads = BTreeMap::<Site, Vec<Step>>::new();
    for (variable, address, plan) in plans {
        let (old, mut copies) = (routine.whole(variable), BTreeMap::new());
        for ((block, number), source) in plan {
            let new = *copies.entry(source).or_insert_with(|| routine.fresh(old.is_wide()));
            let step = &mut routine.blocks[block].steps[number];
            let rename = |byte| old.bytes().zip(new.bytes()).find(|it| it.0 == byte);
            step.map_bytes(|byte| rename(byte).map_or(byte, |it| it.1));
            if source == (block, number) {
                let loaded = if old.is_wide() { Data::LOADED_WORD } else { Data::LOADED_BYTE };
                let load = Step::new(Kind::Move, new, loaded, Data::NONE, step.span);
                loads.entry(source).or_default().push(Step { address: Some(address), ..load });
            }
        }
    }
    for ((block, number), loads) in loads.into_iter().rev() {
        routine.blocks[block].steps.splice(number..number, loads);
    }
}

fn simple_store(routine: &Routine, step: &Step) -> Option<(Variable, Address)> {
    let address = step.address.filter(|it| it.field.is_some() && it.index.as_number().is_some())?;
    let variable = step.left.low.variable().filter(|&it| routine.whole(it) == step.left)?;
    (step.kind == Kind::Store).then_some((variable, address))
}

struct Graph<'a> {
    routine: &'a Routine,
    cfg: &'a Cfg,
    liveness: Liveness<Byte>,
    dominators: Dominators,
}

impl Graph<'_> {
    fn step(&self, (block, number): Site) -> &Step {
        &self.routine.blocks[block].steps[number]
    }

    fn precedes(&self, one: Site, other: Site) -> bool {
        if one.0 == other.0 { one.1 < other.1 } else { self.dominators.dominates(one.0, other.0) }
    }

    /// The readers that get a new load, each with the reader just before which that load is made.
    fn plan(&self, origin: Site, address: &Address, readers: &[Site]) -> Option<Vec<(Site, Site)>> {
        let first = self.step(origin);
        let value = if first.is_load() { first.result } else { first.left };
        (readers.len() <= MOST_READERS).then_some(())?;
        let (mut sources, mut repeats) = (vec![(origin, origin)], 0);
        for &site in readers.iter().filter(|&&it| it != origin) {
            let &(latest, source) = sources.iter().rfind(|it| self.precedes(it.0, site))?;
            let is_gone = latest != origin && self.uses_up(latest, value)
                || self.is_rival(latest, site)
                || evicts(self.steps_between(latest, site)?, value, self.step(site));
            if is_gone {
                let is_intact = self.steps_between(origin, site)?.all(|it| !it.disturbs(address));
                let is_near = is_at_hand(self.routine, &self.liveness, site, address.base);
                (is_intact && is_near && !self.step(site).takes_carry).then_some(())?;
                repeats += 1;
            }
            sources.push((site, if is_gone { site } else { source }));
        }
        sources.retain(|&(_, source)| source != origin);
        (1..=MOST_REPEATS).contains(&repeats).then_some(sources)
    }

    /// Whether a value is compared with a variable and may then take its place.
    fn is_rival(&self, latest: Site, site: Site) -> bool {
        let test = self.step(latest);
        let has_variables = !test.left.is_constant() && !test.right.is_constant();
        matches!(test.kind, Kind::Compare(_)) && has_variables && self.step(site).kind == Kind::Move
    }

    fn uses_up(&self, (block, number): Site, value: Data) -> bool {
        let steps = &self.routine.blocks[block].steps;
        let step = &steps[number];
        // Two registers cannot be compared, so one of two fresh loads is better left in memory.
        let is_fresh = |it: &Step| it.is_load() && [step.left, step.right].contains(&it.result);
        let is_offset = step.kind == Kind::Add && step.right == Data::pair(Byte::ZERO, value.low);
        step.result != Data::NONE && step.kind != Kind::Move && step.address.is_none() && !is_offset
            || step.is_test() && number >= 2 && steps[number - 2..number].iter().all(is_fresh)
    }

    /// The steps on every way between two sites, if they are few and hold no loop.
    fn steps_between(&self, from: Site, to: Site) -> Option<impl Iterator<Item = &Step>> {
        let (mut blocks, mut pending) = (BTreeSet::from([from.0]), vec![to.0]);
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                let sources = self.cfg.predecessors(block);
                let is_head = sources.iter().any(|&it| self.cfg.is_back_edge(it, block));
                (blocks.len() <= MOST_BLOCKS && !is_head).then_some(())?;
                pending.extend(sources);
            }
        }
        let between = move |block: Block| {
            let steps = &self.routine.blocks[block].steps;
            let end = if block == to.0 { to.1 } else { steps.len() };
            &steps[if block == from.0 { from.1 + 1 } else { 0 }..end]
        };
        let count: usize = blocks.iter().map(|&block| between(block).len()).sum();
        (count <= MOST_STEPS).then(|| blocks.into_iter().flat_map(between))
    }
}

/// Whether these steps probably need the accumulator that holds `value`.
fn evicts<'a>(steps: impl Iterator<Item = &'a Step>, value: Data, reader: &Step) -> bool {
    let is_operand = |it: &Step| it.is_load() && [reader.left, reader.right].contains(&it.result);
    let pressure = steps.filter(|it| !is_operand(it)).map(|step| match step.result {
        Data::NONE => 0,
        result if result.is_wide() && step.addend().is_some() => 1,
        result if result.is_wide() || value.is_wide() => 3,
        _ => 1,
    });
    pressure.sum::<u32>() >= 3
}

/// Whether a pointer is live at a site in any case.
fn is_at_hand(
    routine: &Routine,
    liveness: &Liveness<Byte>,
    (block, number): Site,
    base: Data,
) -> bool {
    let later = || routine.blocks[block].steps[number..].iter().take(MOST_STEPS);
    let is_live = |it| liveness.is_live_out(block, base.low) || later().any(|step| reads(step, it));
    base.is_constant() || base.as_word().is_some_and(is_live)
}
