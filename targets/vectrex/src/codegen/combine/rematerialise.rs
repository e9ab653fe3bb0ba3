//! A value that lies in memory, because it was loaded from there or stored there, is loaded anew
//! by each reader that will probably not find it in a register. It then needs no home.

use crate::codegen::data::{Byte, Data, Variable};
use crate::codegen::low::{Address, Kind, Routine, Step};
use cranelift_entity::SecondaryMap;
use std::cell::OnceCell;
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
            step.read_variables().for_each(|variable| sites[variable].push((block, number)));
        }
    }
    sites
}

pub fn rematerialise_loads(routine: &mut Routine, cfg: &Cfg) {
    let (sites, writers) = (reading_sites(routine, cfg), routine.writers());
    let (liveness, dominators) = (OnceCell::new(), Dominators::of(cfg));
    let graph = Graph { routine, cfg, liveness, dominators };
    let (mut plans, mut planned) = (Vec::new(), BTreeSet::new());
    for &block in cfg.order() {
        for (number, step) in routine.blocks[block].steps.iter().enumerate() {
            if let Some((value, address)) = step.as_plain_load().or(step.as_plain_store())
                && let Some(variable) = routine.as_whole(value)
                && writers[variable] == 1
                && routine.variables[variable].global.is_none()
                && !(step.is_load() && address.base.is_constant())
                && !planned.contains(&variable)
                && let Some(plan) = graph.plan((block, number), &address, &sites[variable])
            {
                planned.insert(variable);
                let is_replaced = step.is_load() && plan.len() == sites[variable].len();
                plans.push((variable, address, plan, is_replaced.then_some((block, number))));
            }
        }
    }
    // A value that is loaded again is no longer at hand as a pointer.
    plans.retain(|(_, address, ..)| address.base.as_word().is_none_or(|it| !planned.contains(&it)));
    // For each site, the loads to put before it, and how many steps they replace.
    let mut edits = BTreeMap::<Site, (Vec<Step>, usize)>::new();
    for (variable, address, plan, replaced) in plans {
        replaced.into_iter().for_each(|site| edits.entry(site).or_default().1 = 1);
        let (old, mut copies) = (routine.whole(variable), BTreeMap::new());
        for ((block, number), source) in plan {
            let new = *copies.entry(source).or_insert_with(|| routine.fresh(old.is_wide()));
            let step = &mut routine.blocks[block].steps[number];
            let rename = |byte| old.bytes().zip(new.bytes()).find(|it| it.0 == byte);
            step.map_bytes(|byte| rename(byte).map_or(byte, |it| it.1));
            if source == (block, number) {
                edits.entry(source).or_default().0.push(Step::load(new, address, step.span));
            }
        }
    }
    for ((block, number), (loads, replaced)) in edits.into_iter().rev() {
        routine.blocks[block].steps.splice(number..number + replaced, loads);
    }
}

struct Graph<'a> {
    routine: &'a Routine,
    cfg: &'a Cfg,
    liveness: OnceCell<Liveness<Byte>>,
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
                || first.is_load() && readers.len() == 1 && site.0 != origin.0
                || evicts(self.steps_between(latest, site)?, value, self.step(site));
            if is_gone {
                let is_intact = self.steps_between(origin, site)?.all(|it| !it.disturbs(address));
                let is_near = self.is_at_hand(site, address.base);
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

    /// Whether a pointer is live at a site in any case.
    fn is_at_hand(&self, (block, number): Site, base: Data) -> bool {
        let mut later = self.routine.blocks[block].steps[number..].iter().take(MOST_STEPS);
        let is_word =
            |cell: &Byte| cell.variable().is_some_and(|it| self.routine.variables[it].wide);
        let liveness = || self.liveness.get_or_init(|| self.routine.liveness(self.cfg, is_word));
        let is_live = |it| {
            later.any(|step| step.reads_variable(it)) || liveness().is_live_out(block, base.low)
        };
        base.is_constant() || base.as_word().is_some_and(is_live)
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
