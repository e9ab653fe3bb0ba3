//! Makes subroutines of the runs of instructions that recur, for when the ROM is short.

use crate::CALL_DEPTH_LIMIT;
use crate::code::*;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::{Block, Func};

const LONGEST_RUN: usize = 16;
/// A call and its return take as long as this many simple instructions.
const CALL_TIME: f32 = 2.5;

/// A routine's number, a block, and a step in it.
type Position = (usize, Block, usize);

pub fn outline(code: &mut Code) {
    let mut taken = BTreeSet::<Position>::new();
    let mut calls = BTreeMap::<Position, (usize, Area)>::new();
    let ranked = recurring_runs(code)
        .into_iter()
        .map(|(len, starts)| (choose(code, len, &starts, &taken).0, len, starts));
    for (_, len, starts) in ranked.sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.2.cmp(&b.2))) {
        let (gain, starts) = choose(code, len, &starts, &taken);
        if gain > 0.0 {
            let (routine, block, first) = starts[0];
            let steps = code.routines[routine].blocks[block].steps[first..first + len].to_vec();
            let bytes = 2 * (instructions(&steps) + 1);
            let area =
                code.areas.push(AreaData::new("shared".into(), bytes, Contents::Steps(steps)));
            taken.extend(starts.iter().flat_map(|&start| covered(start, len)));
            calls.extend(starts.into_iter().map(|start| (start, (len, area))));
        }
    }
    for ((routine, block, first), (len, area)) in calls.into_iter().rev() {
        let steps = &mut code.routines[routine].blocks[block].steps;
        let call = Call {
            target: Symbol::Area(area).into(),
            callees: Vec::new(),
            inputs: Regs::new(),
            outputs: Regs::new(),
        };
        steps.splice(first..first + len, [Step::new(Action::Call(call), steps[first].span)]);
    }
}

fn covered((routine, block, first): Position, len: usize) -> impl Iterator<Item = Position> {
    (first..first + len).map(move |step| (routine, block, step))
}

/// The length of each run that stands more than once, and where it starts.
fn recurring_runs(code: &Code) -> Vec<(usize, Vec<Position>)> {
    let depths = open_calls(code);
    let mut runs = rustc_hash::FxHashMap::<Vec<_>, Vec<Position>>::default();
    let routines = code.routines.iter().enumerate();
    for (number, routine) in routines.filter(|(_, it)| depths[it.func] < CALL_DEPTH_LIMIT) {
        for (block, BlockCode { steps, .. }) in &routine.blocks {
            for first in 0..steps.len() {
                let movable =
                    steps[first..].iter().take(LONGEST_RUN).map_while(|step| match step {
                        Step { guard, action: Action::Do(it), mark: None, .. } => {
                            Some((*guard, *it))
                        }
                        _ => None,
                    });
                let longest = movable.collect_vec();
                for len in 2..=longest.len() {
                    runs.entry(longest[..len].to_vec()).or_default().push((number, block, first));
                }
            }
        }
    }
    let runs = runs.into_iter().map(|(run, starts)| (run.len(), starts));
    runs.filter(|(_, starts)| starts.len() > 1).sorted().collect()
}

/// At most how many calls are open while each function runs.
fn open_calls(code: &Code) -> SecondaryMap<Func, u32> {
    let mut depths = SecondaryMap::<Func, u32>::new();
    for routine in code.routines.iter().rev() {
        for (call, opened) in routine.calls() {
            let depth = depths[routine.func] + opened;
            call.callees.iter().for_each(|&callee| depths[callee] = depths[callee].max(depth));
        }
    }
    depths
}

/// The copies of a run that are free and worth replacing, and what a subroutine for them gains.
fn choose(
    code: &Code,
    len: usize,
    starts: &[Position],
    taken: &BTreeSet<Position>,
) -> (f32, Vec<Position>) {
    let block_of = |(routine, block, _): Position| &code.routines[routine].blocks[block];
    let size = instructions(&block_of(starts[0]).steps[starts[0].2..][..len]) as f32;
    let (mut gain, mut chosen) = (-size - 1.0, Vec::<Position>::new());
    for &start in starts {
        let saving = size - 1.0 - CALL_TIME * (block_of(start).weight - 1.0);
        let overlaps = chosen.last().is_some_and(|&last| covered(last, len).contains(&start));
        if saving > 0.0 && !overlaps && !covered(start, len).any(|step| taken.contains(&step)) {
            gain += saving;
            chosen.push(start);
        }
    }
    (gain, chosen)
}
