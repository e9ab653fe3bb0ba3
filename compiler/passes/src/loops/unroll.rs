//! Repeats the body of a counted loop, for all its turns or for a few at a time.

use super::rehearse::rehearse;
use super::{Induction, Nest, counting};
use crate::Cost;
use crate::edit::{Copier, redirect};
use crate::survey::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use terzet_ir::analysis::Loop;
use terzet_ir::{BinaryOp, Block, Function, Op, Terminator, Type, Value};

/// How many more steps than the machine's longest copy a loop may grow to, if it then goes.
const WHOLE_BONUS: u32 = 32;
/// The most steps that a loop may grow to when it is unrolled partly.
const LONGEST_PART: u32 = 40;
const MOST_TURNS: u32 = 32;

/// An innermost loop that is tested at the bottom, and whose trips are known.
pub(super) struct Candidate {
    pub of: Loop,
    pub latch: Block,
    pub trips: u32,
    /// How often the loop is entered in a tick.
    pub rate: f32,
    pub body: Cost,
}

pub fn unroll_fully(function: &mut Function, cx: Context<'_>) -> bool {
    unroll(function, cx, |function, nest, candidate, fixed| {
        let Candidate { trips, body, rate, .. } = *candidate;
        let left = cost_with_known_counters(function, cx, nest, candidate, fixed);
        let (size, step) = (left.size.saturating_mul(trips), cx.machine.step(Type::I8));
        let growth = size as f32 - (body.size + step.size) as f32;
        let saved = body.time.saturating_sub(left.time) as f32 * trips as f32;
        let is_short =
            trips <= MOST_TURNS && size <= step.size * (cx.machine.longest_copy + WHOLE_BONUS);
        (is_short && cx.survey.buy(growth, saved, rate)).then_some(trips)
    })
}

pub fn unroll_partly(function: &mut Function, cx: Context<'_>) -> bool {
    unroll(function, cx, |_, _, candidate, _| {
        let Candidate { trips, body, rate, .. } = *candidate;
        let step = cx.machine.step(Type::I8);
        // The test and the branch go. The count may have to stay.
        let (size, saved) =
            (body.size.saturating_sub(step.size * 2).max(1), (step.time * 2) as f32 * trips as f32);
        [8, 6, 5, 4, 3, 2].into_iter().find(|&turns| {
            let is_short =
                trips % turns == 0 && trips > turns && size * turns <= step.size * LONGEST_PART;
            // The last copy must pay for itself.
            let last_saves = saved / (turns * (turns - 1)) as f32;
            is_short
                && last_saves * cx.survey.urgency(rate) >= size as f32
                && cx.survey.buy((size * (turns - 1)) as f32, saved / 2.0, rate)
        })
    })
}

/// `choose` gives the number of turns that the new body does, which divides the trips. It is told
/// which counters would be constants if the loop went.
fn unroll(
    function: &mut Function,
    cx: Context<'_>,
    choose: impl Fn(&Function, &Nest, &Candidate, &[Value]) -> Option<u32>,
) -> bool {
    let Some(nest) = (!cx.machine.structured).then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let rates = cx.rates(function, &nest.cfg, &nest.loops);
    let counts = counting(function, &nest.cfg, &nest.loops);
    let (mut copier, mut changed) = (Copier::default(), false);
    for (of, data) in nest.loops.all.iter().filter(|(of, _)| nest.is_innermost(*of)) {
        let is_fixed = |it: &&Induction| it.start.as_const().and(it.step.as_const()).is_some();
        let fixed = counts[of].inductions.iter().filter(is_fixed).map(|it| it.var.into());
        let counted = match (counts[of].test, counts[of].trips) {
            (Some(test), Some(trips)) if data.latches == [test.block] => {
                Some((trips, fixed.collect()))
            }
            _ => rehearse(function, cx, &nest, of, MOST_TURNS),
        };
        let Some((trips, fixed)) = counted else { continue };
        if cx.effect_of_blocks(function, &data.blocks).ends_tick {
            continue;
        }
        let body = data
            .blocks
            .iter()
            .map(|&block| cx.machine.block(function, &function.blocks[block]))
            .sum();
        let candidate =
            Candidate { of, latch: data.latches[0], trips, rate: rates[nest.preheader(of)], body };
        if let Some(turns) = choose(function, &nest, &candidate, &fixed) {
            repeat(function, &nest, &candidate, turns, &mut copier);
            changed = true;
        }
    }
    copier.finish(function);
    nest.finish(function, changed)
}

/// The cost of one turn, once all that follows from the counters is constant.
fn cost_with_known_counters(
    function: &Function,
    cx: Context<'_>,
    nest: &Nest,
    candidate: &Candidate,
    fixed: &[Value],
) -> Cost {
    let mut known: FxHashSet<Value> = fixed.iter().copied().collect();
    let mut cost = Cost::FREE;
    for data in nest.loops.all[candidate.of].blocks.iter().map(|&block| &function.blocks[block]) {
        for inst in &data.insts {
            let is_known = |value: Value| value.as_const().is_some() || known.contains(&value);
            let all_known = inst.op.operands().into_iter().all(is_known);
            match inst.op {
                Op::Load(place) if all_known && cx.is_constant(place.field) => {
                    known.extend(inst.result.map(Value::Var))
                }
                _ if all_known && inst.op.is_pure() => known.extend(inst.result.map(Value::Var)),
                Op::Load(place) | Op::Store(place, _) if place.operand().is_none_or(is_known) => {
                    cost = cost + cx.machine.step(Type::I8)
                }
                Op::Binary(op @ (BinaryOp::Shl | BinaryOp::ShrU), a, count)
                    if known.contains(&count) =>
                {
                    cost = cost
                        + cx.machine.binary(
                            op,
                            function.type_of(a),
                            Value::int(Type::I8, 3).as_const(),
                        );
                }
                _ => cost = cost + cx.machine.op(function, &inst.op),
            }
        }
        if !data.terminator.subject().is_some_and(|subject| known.contains(&subject)) {
            cost = cost + cx.machine.terminator(&data.terminator);
        }
    }
    cost
}

/// Puts copies of the body in front of it, inside the loop. The original does the last turn.
pub(super) fn repeat(
    function: &mut Function,
    nest: &Nest,
    candidate: &Candidate,
    turns: u32,
    copier: &mut Copier,
) {
    let (data, latch) = (&nest.loops.all[candidate.of], candidate.latch);
    let mut first = data.header;
    for _ in 1..turns {
        let copies: FxHashMap<Block, Block> =
            data.blocks.iter().map(|&block| (block, copier.copy(function, block))).collect();
        keep_edge(function, copies[&latch], |to| to == data.header);
        for block in &data.blocks {
            for edge in function.blocks[copies[block]].terminator.edges_mut() {
                let copy = copies.get(&edge.block).copied().unwrap_or(edge.block);
                edge.block = if edge.block == data.header { first } else { copy };
            }
        }
        first = copies[&data.header];
    }
    redirect(function, nest.preheader(candidate.of), data.header, first);
    match turns == candidate.trips {
        true => keep_edge(function, latch, |to| to != data.header),
        false => redirect(function, latch, data.header, first),
    }
}

fn keep_edge(function: &mut Function, block: Block, is_wanted: impl Fn(Block) -> bool) {
    let terminator = &mut function.blocks[block].terminator;
    let edge = terminator.edges().into_iter().find(|edge| is_wanted(edge.block)).cloned();
    *terminator = Terminator::Jump(edge.expect("a latch with a test both stays and leaves"));
}
