//! Reading memory again is often cheaper than keeping what was read, since an operand in memory
//! needs no register and no home.

use super::data::{Byte, Data, Variable};
use super::low::{Address, Kind, Routine, Step};
use super::tidy::reads;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::Block;
use terzet_ir::analysis::{Cfg, Liveness};

/// How many blocks and steps may lie between a load and its repetition.
const MOST_BLOCKS: usize = 6;
const MOST_STEPS: usize = 48;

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
            for (cell, address) in step.result.bytes().zip([address, next_byte(routine, address)]) {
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

/// Once a step has used up the register that a value was loaded into, later readers load it anew.
pub fn repeat_loads(routine: &mut Routine) {
    let cfg = routine.cfg();
    let (sites, liveness) = (reading_sites(routine, &cfg), routine.liveness(&cfg));
    let mut repeats = BTreeMap::<Site, Vec<Step>>::new();
    for &block in cfg.order() {
        for (number, load) in routine.blocks[block].steps.iter().enumerate() {
            let Some((variable, address)) = simple_load(load) else { continue };
            let Some((&(first_block, at), later)) = sites[variable].split_first() else {
                continue;
            };
            let steps = &routine.blocks[first_block].steps;
            let first = &steps[at];
            // Two registers cannot be compared, so one of two fresh loads is better left in memory.
            let follows_rival = || {
                number > 0
                    && at == number + 1
                    && steps[number - 1].is_load()
                    && [first.left, first.right].contains(&steps[number - 1].result)
            };
            let uses_up =
                first.result != Data::NONE && first.kind != Kind::Move && first.address.is_none()
                    || first_block == block && first.is_test() && follows_rival();
            let may_repeat = |&site: &Site| {
                is_undisturbed(routine, &cfg, (block, number), site, &address)
                    && is_at_hand(routine, &liveness, site, address.base)
            };
            if uses_up && first_block == block && later.len() <= 2 && later.iter().all(may_repeat) {
                later.iter().for_each(|&site| repeats.entry(site).or_default().push(load.clone()));
            }
        }
    }
    for ((block, number), loads) in repeats.into_iter().rev() {
        for (mut load, number) in loads.into_iter().zip(number..) {
            let (old, new) = (load.result, routine.fresh(load.result.is_wide()));
            let steps = &mut routine.blocks[block].steps;
            let rename =
                |byte| old.bytes().zip(new.bytes()).find(|it| it.0 == byte).map_or(byte, |it| it.1);
            steps[number].map_bytes(rename);
            (load.result, load.span) = (new, steps[number].span);
            steps.insert(number, load);
        }
    }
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

fn is_undisturbed(routine: &Routine, cfg: &Cfg, from: Site, to: Site, address: &Address) -> bool {
    let (mut blocks, mut pending) = (BTreeSet::from([from.0]), vec![to.0]);
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            let sources = cfg.predecessors(block);
            if blocks.len() > MOST_BLOCKS || sources.iter().any(|&it| cfg.is_back_edge(it, block)) {
                return false;
            }
            pending.extend(sources);
        }
    }
    blocks.into_iter().all(|block| {
        let steps = &routine.blocks[block].steps;
        let end = if block == to.0 { to.1 } else { steps.len() };
        let between = &steps[if block == from.0 { from.1 + 1 } else { 0 }..end];
        between.len() <= MOST_STEPS && !between.iter().any(|step| step.disturbs(address))
    }) && !routine.blocks[to.0].steps[to.1].takes_carry
}
