//! Weighs time against size.

use super::low::{Exit, Kind, Routine, Step, Stretch};
use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::{Cfg, Frequency, Loops};
use terzet_ir::{Block, Condition};

/// A byte of code is worth this many cycles of a whole run. Code that runs once is therefore
/// small, and code in the game's loop is fast.
pub const BYTE_WORTH: f64 = 24.0;
const EQUAL_ODDS: f32 = 1.0 / 3.0;
const LIMIT_ODDS: f32 = 1.0 / 4.0;
const LOOP_TRIPS: f32 = 8.0;
const TICK_LOOP_TRIPS: f32 = 256.0;

/// How often each block runs in a run of the program, given how often its function is called.
pub fn frequencies(
    routine: &Routine,
    cfg: &Cfg,
    loops: &Loops,
    calls: f32,
) -> SecondaryMap<Block, f32> {
    let transfers = |block: Block| routine.blocks[block].steps.iter().filter_map(Step::transfer);
    let mut trips = SecondaryMap::new();
    for (of, data) in &loops.all {
        trips[of] = routine.trips[data.header].map_or(LOOP_TRIPS, |trips| trips as f32);
    }
    for &block in cfg.order().iter().filter(|&&block| transfers(block).any(|it| it.ends_tick)) {
        if let Some(innermost) = loops.innermost(block) {
            trips[innermost] = TICK_LOOP_TRIPS;
        }
    }
    // Faults and overflows are left out, or each would count as a likely way out of its loop.
    let is_fault = |block: Block| matches!(routine.blocks[block].exit, Exit::Fault(..));
    let sound = Cfg::from_successors(|block| {
        let data = &routine.blocks[block];
        let overflows =
            data.steps.last().is_some_and(|it| matches!(it.kind, Kind::TestOverflow { .. }));
        data.exit.targets().into_iter().skip(usize::from(overflows)).filter(|&it| !is_fault(it))
    });
    let is_cold = |block| transfers(block).any(|transfer| transfer.is_cold);
    let odds = |from, to| if is_cold(to) { Frequency::COLD_ODDS } else { odds(routine, from, to) };
    let mut runs = Frequency::spread(&sound, loops, |of| trips[of], odds);
    runs.values_mut().for_each(|runs| *runs *= calls);
    runs
}

/// Beside 1 for the other way. Two values are seldom equal, unless one of them is zero.
fn odds(routine: &Routine, from: Block, to: Block) -> f32 {
    let from = &routine.blocks[from];
    let (&Exit::Branch(yes, no), Some(test)) = (&from.exit, from.steps.last()) else { return 1.0 };
    let is_equal = match test.kind {
        Kind::Compare(Condition::Eq) => to == yes,
        Kind::Compare(Condition::Ne) => to == no,
        Kind::Compare(_) if is_limit(test, &routine.blocks[to]) => return LIMIT_ODDS,
        _ => false,
    };
    if is_equal && test.right.as_number() != Some(0) { EQUAL_ODDS } else { 1.0 }
}

/// Whether an arm holds a value at the limit that it was compared with, or notes a new record.
fn is_limit(test: &Step, arm: &Stretch) -> bool {
    let steps = arm.steps.iter().take(2);
    steps.filter(|it| matches!(it.kind, Kind::Move | Kind::Store)).any(|step| {
        let gap = step.left.as_number().zip(test.right.as_number());
        gap.is_some_and(|(held, limit)| held.abs_diff(limit) <= 1)
            || [(test.left, test.right), (test.right, test.left)]
                .contains(&(step.result, step.left))
    })
}
