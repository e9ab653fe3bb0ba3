//! Repeats the body of a counted loop, for all its iterations or for a few at a time.

use super::simulate::simulate_trip_count;
use super::{Counting, Induction, Nest, counting};
use crate::Cost;
use crate::context::{Budget, Context};
use crate::edit::{Copier, redirect};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use terzet_ir::analysis::{Dominators, Loop};
use terzet_ir::{BinaryOp, Block, Const, Function, Op, Terminator, Type, Value};

/// How many more steps than the machine's inline limit a loop may grow to, if it then goes.
const WHOLE_BONUS: u32 = 32;
/// To grow beyond that, it must save this share of its time.
const LARGE_SHARE: f32 = 1.0 / 16.0;
/// The most steps that a loop may grow to when it is unrolled partly.
const LONGEST_PART: u32 = 40;
const MOST_ITERATIONS: u32 = 32;
/// A loop that may stop early wastes its later copies.
const MOST_POSSIBLE_ITERATIONS: u32 = 16;

/// A loop that is tested at the bottom, and whose trips are known.
pub(super) struct Candidate {
    pub of: Loop,
    pub latch: Block,
    pub trips: u32,
    /// The trips are only a bound, so every iteration keeps its test.
    pub may_stop: bool,
    /// How often the loop is entered in a tick.
    pub rate: f32,
    pub body: Cost,
    pub phases: Vec<Phase>,
}

/// An instruction that keeps the low bits of a counter, such as `n & 3`.
pub(super) struct Phase {
    block: Block,
    position: usize,
    mask: u32,
    start: Const,
    step: Const,
}

/// What else is known of a candidate.
struct Outlook<'a> {
    nest: &'a Nest,
    rates: &'a SecondaryMap<Block, f32>,
    budget: Budget<'a>,
    /// The counters that would be constants if the loop went.
    fixed: Vec<Value>,
}

pub fn unroll_fully(function: &mut Function, cx: Context<'_>) -> bool {
    unroll(function, cx, |function, candidate, outlook| {
        let Candidate { of, trips, body, rate, may_stop, .. } = *candidate;
        let (machine, blocks) = (cx.machine, &outlook.nest.loops.all[of].blocks);
        let costs = costs_with_known_counters(function, cx, blocks, &outlook.fixed);
        let (left, step) = (costs.iter().copied().sum::<Cost>(), machine.step(Type::I8));
        let (mut before, mut after) = (0.0, 0.0);
        for (&block, cost) in blocks.iter().zip(costs) {
            before +=
                outlook.rates[block] * machine.block(function, &function.blocks[block]).time as f32;
            after += outlook.rates[block] * cost.time as f32;
        }
        // A search is taken to end halfway, and each of its copies needs a way out of its own.
        let exits = outlook.nest.loops.exits(&outlook.nest.cfg, of).count() as u32;
        let is_search = machine.unroll_limit > 0 && exits > 1;
        let size = (left.size + step.size * 2 * u32::from(is_search)).saturating_mul(trips);
        let is_plain = outlook.nest.is_innermost(of) && !may_stop;
        let is_short = is_plain && size <= step.size * (machine.inline_limit + WHOLE_BONUS)
            || before - after > LARGE_SHARE * before && size <= step.size * machine.unroll_limit;
        let growth = size as f32 - (body.size + step.size) as f32;
        let iterations = if may_stop || is_search { trips.div_ceil(2) } else { trips };
        let saved = body.time.saturating_sub(left.time) as f32 * iterations as f32;
        (trips <= MOST_ITERATIONS && is_short && outlook.budget.buy(function, growth, saved, rate))
            .then_some(trips)
    })
}

pub fn unroll_partly(function: &mut Function, cx: Context<'_>) -> bool {
    unroll(function, cx, |function, candidate, outlook| {
        let Candidate { of, trips, body, rate, may_stop, .. } = *candidate;
        (outlook.nest.is_innermost(of) && !may_stop).then_some(())?;
        let step = cx.machine.step(Type::I8);
        // The test and the branch go. The count may have to stay.
        let (size, saved) =
            (body.size.saturating_sub(step.size * 2).max(1), (step.time * 2) as f32 * trips as f32);
        // In as many copies as a mask of the counter has values, it is a constant.
        let period = candidate
            .phases
            .iter()
            .map(|it| it.mask + 1)
            .max()
            .filter(|_| cx.machine.unroll_limit > 0);
        period.into_iter().chain([8, 6, 5, 4, 3, 2]).find(|&iterations| {
            let (size, saved) =
                if period == Some(iterations) { (size / 2, saved * 2.0) } else { (size, saved) };
            let is_short = trips % iterations == 0
                && trips > iterations
                && size * iterations <= step.size * LONGEST_PART.max(cx.machine.unroll_limit / 6);
            // The last copy must pay for itself.
            let last_saves = saved / (iterations * (iterations - 1)) as f32;
            is_short
                && last_saves * cx.analysis.speed_weight(rate) >= size as f32
                && outlook.budget.buy(function, (size * (iterations - 1)) as f32, saved / 2.0, rate)
        })
    })
}

/// `choose` gives the number of iterations that the new body does, which divides the trips.
fn unroll(
    function: &mut Function,
    cx: Context<'_>,
    choose: impl Fn(&mut Function, &Candidate, &Outlook<'_>) -> Option<u32>,
) -> bool {
    let Some(nest) = (!cx.machine.structured).then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let rates = cx.rates(function, &nest.cfg, &nest.loops);
    let (counts, budget) =
        (counting(function, &nest.cfg, &nest.loops), cx.budget(function, &rates));
    let dominators = (cx.machine.unroll_limit > 0).then(|| Dominators::of(&nest.cfg));
    let (mut copier, mut is_stale) = (Copier::default(), SecondaryMap::<Loop, bool>::new());
    let (mut inner, outer): (Vec<_>, Vec<_>) =
        nest.loops.all.keys().partition(|&of| nest.is_innermost(of));
    // The budget goes to the busiest.
    let rate = |of: Loop| rates[nest.loops.all[of].header];
    inner.sort_by(|&one, &other| rate(other).total_cmp(&rate(one)));
    for of in inner.into_iter().chain(outer.into_iter().rev().filter(|_| dominators.is_some())) {
        let data = &nest.loops.all[of];
        if is_stale[of] {
            continue;
        }
        let fixed = || fixed_counters(&counts[of]).map(|it| it.var.into()).collect();
        let counted = match (counts[of].test, counts[of].trips) {
            (Some(test), Some(trips)) if data.latches == [test.block] => Some((trips, fixed())),
            _ if nest.is_innermost(of) => {
                simulate_trip_count(function, cx, &nest, of, MOST_ITERATIONS)
            }
            _ => None,
        };
        let may_stop = counted.is_none();
        let bounded = || {
            Some((most_trips(function, cx, &nest, dominators.as_ref()?, of, &counts[of])?, fixed()))
        };
        let Some((trips, fixed)) = counted.or_else(bounded) else { continue };
        if cx.effect_of_blocks(function, &data.blocks).ends_tick {
            continue;
        }
        let costs = data.blocks.iter().map(|&it| cx.machine.block(function, &function.blocks[it]));
        let (latch, rate) = (data.latches[0], rates[nest.preheader(of)]);
        let phases = phases(function, &data.blocks, &counts[of]);
        let candidate = Candidate { of, latch, trips, may_stop, rate, body: costs.sum(), phases };
        if let Some(iterations) =
            choose(function, &candidate, &Outlook { nest: &nest, rates: &rates, budget, fixed })
        {
            repeat(function, &nest, &candidate, iterations, &mut copier);
            nest.loops.around(data.header).for_each(|around| is_stale[around] = true);
        }
    }
    let changed = is_stale.values().any(|&it| it);
    copier.finish(function);
    nest.finish(function, changed)
}

fn fixed_counters(counts: &Counting) -> impl Iterator<Item = &Induction> {
    counts.inductions.iter().filter(|it| it.start.as_const().and(it.step.as_const()).is_some())
}

fn phases(function: &Function, blocks: &[Block], counts: &Counting) -> Vec<Phase> {
    let mut phases = Vec::new();
    for &block in blocks {
        for (position, inst) in function.blocks[block].insts.iter().enumerate() {
            if let Op::Binary(BinaryOp::And, value, Value::Const(mask)) = inst.op
                && let mask @ (1 | 3 | 7) = mask.unsigned()
                && let Some(counter) = counts.inductions.iter().find(|it| value == it.var.into())
                && let Some((start, step)) = counter.start.as_const().zip(counter.step.as_const())
            {
                phases.push(Phase { block, position, mask, start, step });
            }
        }
    }
    phases
}

/// The most iterations that can start, if a counter indexes a short field in each iteration that
/// goes round.
fn most_trips(
    function: &Function,
    cx: Context<'_>,
    nest: &Nest,
    dominators: &Dominators,
    of: Loop,
    counts: &Counting,
) -> Option<u32> {
    let data = &nest.loops.all[of];
    let &[latch] = &data.latches[..] else { return None };
    let leaves = |&to: &Block| !nest.loops.contains(of, to);
    let is_test = matches!(function.blocks[latch].terminator, Terminator::Branch(..));
    (is_test && nest.cfg.successors(latch).iter().any(leaves)).then_some(())?;
    let mut bounds = Vec::new();
    for &block in data.blocks.iter().filter(|&&block| dominators.dominates(block, latch)) {
        let mut surely_runs = block == data.header;
        for inst in &function.blocks[block].insts {
            if let Op::Load(place) | Op::Store(place, _) = inst.op {
                let counter =
                    fixed_counters(counts).find(|it| place.operand() == Some(it.var.into()));
                let rising =
                    counter.filter(|it| it.step.as_const().is_some_and(|it| it.signed() == 1));
                let first =
                    rising.and_then(|it| it.start.as_const()).map(|it| i64::from(it.unsigned()));
                let end = i64::from(cx.program.fields[place.field].len) - i64::from(place.offset);
                // A counter that wraps might come back inside the field.
                let trips = first.filter(|_| end < 256).map(|first| end - first);
                bounds.extend(trips.map(|trips| trips + i64::from(!surely_runs)));
            } else {
                surely_runs &= inst.op.is_pure();
            }
        }
    }
    let most = u32::try_from(bounds.into_iter().min()?).ok();
    most.filter(|it| (2..=MOST_POSSIBLE_ITERATIONS).contains(it))
}

/// The cost of each block, once all that follows from the counters is constant.
fn costs_with_known_counters(
    function: &Function,
    cx: Context<'_>,
    blocks: &[Block],
    fixed: &[Value],
) -> Vec<Cost> {
    let mut known: FxHashSet<Value> = fixed.iter().copied().collect();
    let mut costs = Vec::new();
    for data in blocks.iter().map(|&block| &function.blocks[block]) {
        let mut cost = Cost::FREE;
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
        costs.push(cost);
    }
    costs
}

/// Puts copies of the body in front of it, inside the loop. The original does the last iteration.
pub(super) fn repeat(
    function: &mut Function,
    nest: &Nest,
    candidate: &Candidate,
    iterations: u32,
    copier: &mut Copier,
) {
    let (data, latch) = (&nest.loops.all[candidate.of], candidate.latch);
    let mut first = data.header;
    let fix_phases = |function: &mut Function, iteration: u32, copy_of: &dyn Fn(Block) -> Block| {
        for it in candidate.phases.iter().filter(|it| iterations.is_multiple_of(it.mask + 1)) {
            let count =
                it.start.unsigned().wrapping_add(it.step.unsigned().wrapping_mul(iteration));
            let [count, mask] = [count, it.mask].map(|number| Value::int(it.start.ty(), number));
            function.blocks[copy_of(it.block)].insts[it.position].op =
                Op::Binary(BinaryOp::And, count, mask);
        }
    };
    fix_phases(function, iterations - 1, &|block| block);
    for iteration in (0..iterations - 1).rev() {
        let copies = copier.copy_all(function, &data.blocks);
        fix_phases(function, iteration, &|block| copies[&block]);
        let header = copies[&data.header];
        if !candidate.may_stop {
            keep_edge(function, copies[&latch], |to| to == header);
        }
        redirect(function, copies[&latch], header, first);
        first = header;
    }
    redirect(function, nest.preheader(candidate.of), data.header, first);
    match iterations == candidate.trips {
        true => keep_edge(function, latch, |to| to != data.header),
        false => redirect(function, latch, data.header, first),
    }
}

fn keep_edge(function: &mut Function, block: Block, is_wanted: impl Fn(Block) -> bool) {
    let terminator = &mut function.blocks[block].terminator;
    let edge = terminator.edges().into_iter().find(|edge| is_wanted(edge.block)).cloned();
    *terminator = Terminator::Jump(edge.expect("a latch with a test both stays and leaves"));
}
