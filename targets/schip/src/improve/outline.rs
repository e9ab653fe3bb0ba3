//! Makes subroutines of the runs of instructions that recur, for when the ROM is short.

use super::flow;
use crate::CALL_DEPTH_LIMIT;
use crate::code::*;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use terzet_ir::{Block, Func, Linkage, Program};

const LONGEST_RUN: usize = 24;
/// A call and its return take as long as this many simple instructions.
const CALL_TIME: f32 = 2.5;
/// A later round shares runs that hold the calls of an earlier one.
const ROUNDS: usize = 2;

/// A routine's number, a block, and a step in it.
type Position = (usize, Block, usize);

/// The copies of some steps.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    starts: Vec<Position>,
    len: usize,
    /// The same return or tail call follows each, so a jump to the shared copy will do.
    leaves: bool,
}

/// The time that the calls take counts for `worth` of its weight.
pub fn outline(code: &mut Code, program: &Program, worth: f32) {
    for _ in 0..ROUNDS {
        let before = code.clone();
        share(code, program, worth, true);
        if code.deepest_calls().0 > CALL_DEPTH_LIMIT {
            *code = before;
            share(code, program, worth, false);
        }
    }
}

/// Takes the run that gains most, again and again.
fn share(code: &mut Code, program: &Program, worth: f32, with_calls: bool) {
    let runs = recurring_runs(code, program, with_calls);
    let (mut taken, mut calls) = (FxHashSet::default(), BTreeMap::new());
    let mut queue: BinaryHeap<_> = (0..runs.len()).map(|n| (i32::MAX, Reverse(n))).collect();
    while let Some((hoped, Reverse(number))) = queue.pop() {
        let (gain, run) = choose(code, &runs[number], worth, &taken);
        if gain > 0 && gain < hoped {
            queue.push((gain, Reverse(number)));
        } else if gain > 0 {
            let call = make_subroutine(code, &run);
            taken.extend(run.starts.iter().flat_map(|&start| covered(start, run.len)));
            calls.extend(run.starts.iter().map(|&at| (at, (run.len, run.leaves, call.clone()))));
        }
    }
    for ((routine, block, first), (len, leaves, call)) in calls.into_iter().rev() {
        let block = &mut code.routines[routine].blocks[block];
        let step = Step::new(Action::Call(call.clone()), block.steps[first].span);
        if leaves {
            (block.exit, block.exit_span) = (Exit::Leave(call), step.span);
        }
        block.steps.splice(first..first + len, (!leaves).then_some(step));
    }
    for routine in &mut code.routines {
        while flow::use_skips(routine) {
            flow::simplify(routine);
        }
        flow::make_tail_calls(routine, program);
    }
}

fn covered((routine, block, first): Position, len: usize) -> impl Iterator<Item = Position> {
    (first..first + len).map(move |step| (routine, block, step))
}

/// The steps and the exit of a subroutine for the run.
fn body<'a>(code: &'a Code, run: &Run) -> (&'a [Step], Exit) {
    let (routine, block, first) = run.starts[0];
    let block = &code.routines[routine].blocks[block];
    match &block.steps[first..first + run.len] {
        steps if run.leaves => (steps, block.exit.clone()),
        [steps @ .., Step { guard: None, action: Action::Call(last), .. }] => {
            (steps, Exit::Leave(last.clone()))
        }
        steps => (steps, Exit::Return),
    }
}

fn make_subroutine(code: &mut Code, run: &Run) -> Call {
    let (steps, exit) = body(code, run);
    let block = BlockCode { steps: steps.to_vec(), exit, ..BlockCode::default() };
    let callees = block.calls().flat_map(|(call, _)| call.callees.clone()).unique().collect();
    let nesting = block.calls().map(|(_, opened)| opened).max().unwrap_or(0);
    let bytes = 2 * (instructions(&block.steps) + 1);
    let area = AreaData::new("shared".into(), bytes, Contents::Steps(block.steps, block.exit));
    Call { callees, nesting, ..Call::of_steps(code.areas.push(area)) }
}

fn recurring_runs(code: &Code, program: &Program, with_calls: bool) -> Vec<Run> {
    let depths = open_calls(code);
    // `terzet call` times a function from its caller's own call.
    let is_movable = |step: &Step| match &step.action {
        _ if step.mark.is_some() => false,
        Action::Call(call) => {
            let is_measured = |&it: &Func| program.functions[it].linkage == Linkage::Measured;
            with_calls && !call.callees.iter().any(is_measured)
        }
        _ => true,
    };
    // The runs are the nodes of a tree, in which each step leads from a run to a longer one.
    let mut tree = FxHashMap::default();
    let mut runs = FxHashMap::<(usize, Option<&Exit>), Run>::default();
    let routines = code.routines.iter().enumerate();
    for (number, routine) in routines.filter(|(_, it)| depths[it.func] < CALL_DEPTH_LIMIT) {
        for (block, BlockCode { steps, exit, .. }) in &routine.blocks {
            for first in 0..steps.len() {
                let mut node = 0;
                let movable =
                    steps[first..].iter().take(LONGEST_RUN).take_while(|it| is_movable(it));
                for (step, len) in movable.zip(1..) {
                    let fresh = tree.len() + 1;
                    node = *tree.entry((node, &step.guard, &step.action)).or_insert(fresh);
                    let leaves =
                        first + len == steps.len() && matches!(exit, Exit::Return | Exit::Leave(_));
                    for end in [None].into_iter().chain(leaves.then_some(Some(exit))) {
                        let run = Run { starts: Vec::new(), len, leaves: end.is_some() };
                        runs.entry((node, end)).or_insert(run).starts.push((number, block, first));
                    }
                }
            }
        }
    }
    runs.into_values().filter(|run| run.starts.len() > 1).sorted().collect()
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

/// The copies of a run that are free and worth replacing, and what a subroutine for them gains, in
/// sixteenths of an instruction.
fn choose(code: &Code, run: &Run, worth: f32, taken: &FxHashSet<Position>) -> (i32, Run) {
    let (steps, exit) = body(code, run);
    let size = instructions(steps) as f32 + 1.0;
    let (replaced, time) = match exit {
        Exit::Return if !run.leaves => (size - 1.0, worth * CALL_TIME),
        _ => (size, worth),
    };
    let (mut gain, mut starts) = (-size, Vec::<Position>::new());
    for &start in &run.starts {
        let saving = replaced - 1.0 - time * (code.routines[start.0].blocks[start.1].weight - 1.0);
        let overlaps = starts.last().is_some_and(|&last| covered(last, run.len).contains(&start));
        if saving > 0.0 && !overlaps && !covered(start, run.len).any(|it| taken.contains(&it)) {
            gain += saving;
            starts.push(start);
        }
    }
    ((gain * 16.0) as i32, Run { starts, ..*run })
}
