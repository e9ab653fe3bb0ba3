//! Packs the homes that a function really uses into its frame.

use super::code::{Code, Inst, Mode};
use super::data::{Byte, Data, Variable};
use super::frequency::BYTE_WORTH;
use super::low::Routine;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::analysis::{Cfg, Liveness};

#[derive(Default)]
pub struct Frame {
    pub bytes: u32,
    pub homes: BTreeMap<Variable, Home>,
    /// What it gains from lying in the direct page.
    pub weight: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Home {
    pub offset: u32,
    /// A word of which only one byte ever goes to memory needs only that byte.
    pub bytes: u32,
}

/// Also removes stores that nothing reads. Callers write the variables in `passed`.
pub fn pack(routine: &Routine, code: &mut Code, passed: &[Data]) -> Frame {
    let cfg = code.cfg();
    let is_local =
        |cell: &Byte| cell.variable().is_some_and(|it| routine.variables[it].global.is_none());
    let liveness = liveness(code, &cfg, is_local);
    let mut conflicts = SecondaryMap::<Variable, Vec<Variable>>::new();
    let mut note = |one: Byte, other: Byte| {
        if let (Some(one), Some(other)) = (one.variable(), other.variable()) {
            conflicts[one].push(other);
            conflicts[other].push(one);
        }
    };
    passed.iter().array_combinations().for_each(|[one, other]| note(one.low, other.low));
    let mut used: BTreeSet<Byte> = passed.iter().flat_map(|data| data.bytes()).collect();
    let mut frame = Frame::default();
    for &block in cfg.order() {
        let run = &mut code.blocks[block];
        let mut live: BTreeSet<Byte> = liveness.live_out(block).iter().copied().collect();
        run.insts.reverse();
        run.insts.retain(|inst| {
            let Some(data) = home_of(inst).filter(|data| is_local(&data.low)) else { return true };
            if inst.stored().is_some() {
                if data.bytes().filter(|cell| live.remove(cell)).count() == 0 {
                    return false;
                }
                live.iter().for_each(|&rival| note(data.low, rival));
            }
            live.extend(inst.fetched());
            used.extend(data.bytes());
            frame.weight += f64::from(run.runs) + BYTE_WORTH;
            true
        });
        run.insts.reverse();
    }
    for (bytes, variable) in used.iter().filter_map(|cell| cell.variable()).dedup_with_count() {
        let bytes = bytes as u32;
        let rivals = conflicts[variable].iter().filter_map(|rival| frame.homes.get(rival));
        let mut offset = 0;
        for rival in rivals.sorted_by_key(|home| home.offset) {
            if rival.offset < offset + bytes {
                offset = offset.max(rival.offset + rival.bytes);
            }
        }
        frame.homes.insert(variable, Home { offset, bytes });
        frame.bytes = frame.bytes.max(offset + bytes);
    }
    frame
}

pub fn home_of(inst: &Inst) -> Option<Data> {
    if let Mode::Home(data) = inst.mode { Some(data) } else { None }
}

fn liveness(code: &Code, cfg: &Cfg, is_local: impl Fn(&Byte) -> bool) -> Liveness<Byte> {
    let mut written = FxHashSet::default();
    let mut uses = Vec::new();
    for &block in cfg.order() {
        for inst in &code.blocks[block].insts {
            let exposed = inst.fetched().filter(&is_local).map(|cell| (cell, block));
            uses.extend(exposed.filter(|pair| !written.contains(pair)));
            written
                .extend(inst.stored().into_iter().flat_map(Data::bytes).map(|cell| (cell, block)));
        }
    }
    Liveness::from_uses(cfg, uses, |cell, block| written.contains(&(cell, block)))
}
