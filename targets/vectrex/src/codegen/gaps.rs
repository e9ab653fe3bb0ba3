//! `if a < b { b - a } else { a - b }` subtracts once, and negates if that borrows.

use super::data::Data;
use super::low::{Exit, Kind, Routine, Step};
use terzet_ir::Condition::{GeU, GtU, LeU, LtU};

/// How far into each arm its subtraction may lie.
const REACH: usize = 3;

pub fn subtract_before_branches(routine: &mut Routine) {
    let cfg = routine.cfg();
    for &block in cfg.order() {
        let data = &routine.blocks[block];
        let (&Exit::Branch(yes, no), Some(test)) = (&data.exit, data.steps.last()) else {
            continue;
        };
        let (left, right, [less, more]) = match test.kind {
            Kind::Compare(LtU) => (test.left, test.right, [yes, no]),
            Kind::Compare(GeU) => (test.left, test.right, [no, yes]),
            Kind::Compare(GtU) => (test.right, test.left, [yes, no]),
            Kind::Compare(LeU) => (test.right, test.left, [no, yes]),
            _ => continue,
        };
        if test.takes_carry
            || yes == no
            || [yes, no].iter().any(|&it| cfg.predecessors(it) != [block])
        {
            continue;
        }
        // `x < 11` is also `10 >= x`.
        let below = right.as_number().filter(|&it| it > 0).map(|it| constant(right, it - 1));
        let ways =
            [(left, right, less, more)].into_iter().chain(below.map(|it| (it, left, more, less)));
        let mut found = ways.filter_map(|(left, right, less, more)| {
            let backward = subtraction(&routine.blocks[less].steps, right, left)?;
            let forward = subtraction(&routine.blocks[more].steps, left, right)?;
            Some((left, right, [(less, backward), (more, forward)]))
        });
        let Some((left, right, arms)) = found.next_back() else { continue };
        let (span, gap) = (test.span, routine.fresh(left.is_wide()));
        let steps = &mut routine.blocks[block].steps;
        steps.pop();
        steps.push(Step { gives_carry: true, ..Step::new(Kind::Subtract, gap, left, right, span) });
        let test = Step::new(Kind::TestCarry, Data::NONE, Data::NONE, Data::NONE, span);
        steps.push(Step { takes_carry: true, ..test });
        routine.blocks[block].exit = Exit::Branch(arms[0].0, arms[1].0);
        let changes = [(Kind::Subtract, constant(gap, 0), gap), (Kind::Move, gap, Data::NONE)];
        for ((arm, at), change) in arms.into_iter().zip(changes) {
            let step = &mut routine.blocks[arm].steps[at];
            (step.kind, step.left, step.right) = change;
        }
    }
}

fn constant(like: Data, value: u16) -> Data {
    if like.is_wide() { Data::number(value) } else { Data::small(value as u8) }
}

fn subtraction(steps: &[Step], left: Data, right: Data) -> Option<usize> {
    let keeps = |step: &&Step| step.changes().all(|it| !left.mentions(it) && !right.mentions(it));
    let negated = right.as_number().map(|it| constant(right, it.wrapping_neg()));
    steps.iter().take(REACH).take_while(keeps).position(|step| {
        let subtracts = step.kind == Kind::Subtract && step.right == right
            || step.kind == Kind::Add && Some(step.right) == negated;
        subtracts && step.left == left && !step.takes_carry && !step.gives_carry
    })
}
