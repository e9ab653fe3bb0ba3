//! Unrolls a short loop whose trips are known only at run time. A copy in front does the odd
//! iterations.

use super::count_down::{Exits, go_on_until};
use super::unroll::{Candidate, repeat};
use super::{ExitTest, Nest, counting};
use crate::Cost;
use crate::context::Context;
use crate::edit::{Builder, Copier, redirect};

use terzet_ir::analysis::Loop;
use terzet_ir::{BinaryOp, Block, Condition, Edge, Function, Inst, Op, Terminator, Type, Value};

const ITERATIONS: u32 = 4;
/// In a longer body, the test is too small a share.
const LONGEST: u32 = 9;
/// A loop that cannot make this many trips would not repay the steps that sharing them out takes.
const FEWEST_POSSIBLE_TRIPS: i64 = 64;
const GUESSED_TRIPS: u32 = 16;
const SETUP_STEPS: u32 = 8;

pub fn unroll_with_remainder(function: &mut Function, cx: Context<'_>) -> bool {
    let Some(nest) = (!cx.machine.structured).then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let counts = counting(function, &nest.cfg, &nest.loops);
    let (rates, step) = (cx.rates(function, &nest.cfg, &nest.loops), cx.machine.step(Type::I8));
    let exits = std::cell::LazyCell::new(|| Exits::of(function, cx, &nest));
    let mut chosen = Vec::new();
    for (of, data) in nest
        .loops
        .all
        .iter()
        .filter(|(of, data)| data.blocks.len() == 1 && counts[*of].trips.is_none())
    {
        let Some(test) = counts[of].test.filter(|test| test.tested == test.induction.next.into())
        else {
            continue;
        };
        let block = &function.blocks[data.header];
        let body: Cost = cx.machine.block(function, block);
        let is_plain = block
            .insts
            .iter()
            .all(|inst| inst.op.is_pure() || matches!(inst.op, Op::Load(_) | Op::Store(..)));
        let is_by_one = test.induction.step.as_const().is_some_and(|step| step.signed().abs() == 1);
        // Copies would hide that a byte in a wider sum cannot wrap, which a pointer relies on.
        let is_widened =
            |inst: &Inst| matches!(inst.op, Op::Convert(_, it) if it == test.induction.var.into());
        if !is_plain
            || function.type_of(test.induction.var) == Type::I8
                && block.insts.iter().any(is_widened)
            || !is_by_one
            || body.size > step.size * LONGEST
            || exits.last_value(function, of, test, None).is_none()
        {
            continue;
        }
        let (growth, rate) =
            (body.size * ITERATIONS + step.size * SETUP_STEPS, rates[nest.preheader(of)]);
        let saved = step.time * (GUESSED_TRIPS * 2 * (ITERATIONS - 1) / ITERATIONS - SETUP_STEPS);
        let places = block.insts.iter().flat_map(|inst| inst.op.places());
        let is_walked = |index| counts[of].inductions.iter().any(|it| index == it.var.into());
        let walked = places.filter(|place| place.operand().is_some_and(is_walked));
        let lengths = walked.map(|place| i64::from(cx.program.fields[place.field].len) - 1);
        if lengths.fold(exits.most_trips(of, test), i64::min) >= FEWEST_POSSIBLE_TRIPS
            && cx.analysis.buy(growth as f32, saved as f32, rate)
        {
            chosen.push((
                Candidate {
                    of,
                    latch: test.block,
                    trips: u32::MAX,
                    may_stop: false,
                    rate,
                    body,
                    phases: Vec::new(),
                },
                test,
            ));
        }
    }
    let mut copier = Copier::default();
    for (candidate, test) in chosen {
        go_on_until(function, test.block, test.block, test.tested, test.limit);
        let odd_iterations = copier.copy(function, test.block);
        repeat(function, &nest, &candidate, ITERATIONS, &mut copier);
        enter_by(function, &nest, candidate.of, test, odd_iterations);
    }
    let changed = copier.finish(function);
    nest.finish(function, changed)
}

/// Makes `odd_iterations`, a copy of the old body, run until the iterations that are left divide
/// evenly.
fn enter_by(function: &mut Function, nest: &Nest, of: Loop, test: ExitTest, odd_iterations: Block) {
    let (preheader, start) = (nest.preheader(of), test.induction.start);
    let unrolled: Edge = function.blocks[preheader].terminator.edges()[0].clone();
    let counts_up = test.induction.step.as_const().is_some_and(|step| step.signed() > 0);
    let mut before = Builder::at_end(function, preheader);
    let ty = before.function.type_of(start);
    let (from, to, toward) = if counts_up {
        (start, test.limit, BinaryOp::Add)
    } else {
        (test.limit, start, BinaryOp::Sub)
    };
    let iterations = before.binary(BinaryOp::Sub, to, from);
    let odd = before.binary(BinaryOp::And, iterations, Value::int(ty, ITERATIONS - 1));
    let stop = before.binary(toward, start, odd);
    let has_odd = before.compare(Condition::Ne, odd, Value::int(ty, 0));
    let to_odd = Edge { block: odd_iterations, args: unrolled.args.clone() };
    function.blocks[preheader].terminator = Terminator::Branch(has_odd, to_odd, unrolled.clone());

    // The old test now comes once, after the odd iterations.
    let (between, span) = (function.add_block(), function.blocks[odd_iterations].terminator_span);
    let old_test = std::mem::take(&mut function.blocks[odd_iterations].terminator);
    let back =
        old_test.edges().into_iter().find(|edge| edge.block == test.block).expect("it is a latch");
    let again = Edge { block: odd_iterations, args: back.args.clone() };
    let position =
        function.blocks[test.block].params.iter().position(|&param| param == test.induction.var);
    let next = again.args[position.expect("a counter is a parameter")];
    let goes_on = Builder::at_end(function, odd_iterations).compare(Condition::Ne, next, stop);
    function.terminate(odd_iterations, Terminator::Branch(goes_on, again, Edge::to(between)), span);
    function.terminate(between, old_test, span);
    redirect(function, between, test.block, unrolled.block);
}
