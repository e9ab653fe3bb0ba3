//! Takes tests out of a loop by making a version of it for each outcome.

use super::{Counting, Invariants, Nest, counting};
use crate::Cost;
use crate::context::{Budget, Context};
use crate::edit::{Builder, Copier, Definitions, Expr, redirect};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use terzet_ir::analysis::Loop;
use terzet_ir::{Block, Condition, Edge, Function, Terminator, Type, Value};

/// In steps. A test is too small a share of a longer loop.
const LONGEST: u32 = 96;
const MOST_CUTS: usize = 3;
/// A test costs about this many steps, with its operand and its branch.
const TEST_STEPS: u32 = 3;

struct Candidate<'a> {
    nest: &'a Nest,
    of: Loop,
    counts: &'a Counting,
    rates: &'a SecondaryMap<Block, f32>,
    definitions: &'a Definitions,
    budget: Budget<'a>,
    size: f32,
}

/// A test that comes out the same in every iteration is made once, before the loop.
pub fn unswitch(function: &mut Function, cx: Context<'_>) -> bool {
    each_loop(function, cx, |function, candidate, copier| {
        let Candidate { nest, of, rates, .. } = *candidate;
        let (data, invariants) = (&nest.loops.all[of], Invariants::of(function, cx, nest, of)?);
        let tests = tests(function, &data.blocks).filter(|it| invariants.contains(it.1));
        let (block, condition) = tests.max_by(|a, b| rates[a.0].total_cmp(&rates[b.0]))?;
        candidate.buy(function, cx, 1, rates[block])?;
        let copies = copier.copy_all(function, &data.blocks);
        for (block, way) in [(block, 0), (copies[&block], 1)] {
            let edge = function.blocks[block].terminator.edges()[way].clone();
            function.blocks[block].terminator = Terminator::Jump(edge);
        }
        let preheader = nest.preheader(of);
        let condition = invariants.hoist(&mut Builder::at_end(function, preheader), condition);
        let terminator = &mut function.blocks[preheader].terminator;
        let yes = terminator.edges()[0].clone();
        let no = Edge { block: copies[&data.header], args: yes.args.clone() };
        *terminator = Terminator::Branch(condition, yes, no);
        Some(())
    })
}

/// A loop is cut where tests of its counter change, as at the borders of a map. Ranges then decide them.
pub fn split_ranges(function: &mut Function, cx: Context<'_>) -> bool {
    each_loop(function, cx, |function, candidate, copier| {
        let Candidate { nest, of, counts, rates, definitions, .. } = *candidate;
        let (data, test) = (&nest.loops.all[of], counts.test?);
        let (counter, start) = (test.induction, test.induction.start.as_const()?);
        let (first, ty) = (start.unsigned(), start.ty());
        let end = first.checked_add(counts.trips?).filter(|&it| it - 1 <= ty.mask())?;
        (data.latches == [test.block] && counter.step == Value::int(ty, 1)).then_some(())?;
        let (mut cuts, mut decided) = (BTreeSet::new(), 0.0);
        for (block, condition) in tests(function, &data.blocks).filter(|it| it.0 != test.block) {
            if let Some(Expr::Compare(condition, it, Value::Const(at))) =
                definitions.expr(condition)
                && it == counter.var.into()
                && !condition.is_signed()
            {
                let is_point = matches!(condition, Condition::Eq | Condition::Ne);
                cuts.extend([at.unsigned(), at.unsigned().saturating_add(is_point.into())]);
                decided += rates[block];
            }
        }
        cuts.retain(|cut| (first + 1..end).contains(cut));
        (1..=MOST_CUTS).contains(&cuts.len()).then_some(())?;
        (!cx.effect_of_blocks(function, &data.blocks).ends_tick).then_some(())?;
        candidate.buy(function, cx, cuts.len(), decided)?;

        let position =
            function.blocks[data.header].params.iter().position(|&it| it == counter.var)?;
        let mut following = data.header;
        let starts = cuts.iter().rev().skip(1).chain([&first]);
        for (&cut, &start) in cuts.iter().rev().zip(starts) {
            let copies = copier.copy_all(function, &data.blocks);
            let (header, latch) = (copies[&data.header], copies[&test.block]);
            let back = function.blocks[latch]
                .terminator
                .edges()
                .into_iter()
                .find(|it| it.block == header)
                .cloned();
            let back = back.expect("it is a latch");
            let (mut onward, limit) =
                (Edge { block: following, ..back.clone() }, Value::int(ty, cut));
            let next = std::mem::replace(&mut onward.args[position], limit);
            let goes_on = Builder::at_end(function, latch).compare(Condition::Ne, next, limit);
            function.blocks[latch].terminator = match cut - start {
                1 => Terminator::Jump(onward),
                _ => Terminator::Branch(goes_on, back, onward),
            };
            following = header;
        }
        redirect(function, nest.preheader(of), data.header, following);
        Some(())
    })
}

/// The blocks that end in a branch, with its condition.
fn tests<'a>(
    function: &'a Function,
    blocks: &'a [Block],
) -> impl Iterator<Item = (Block, Value)> + 'a {
    blocks.iter().filter_map(|&block| match function.blocks[block].terminator {
        Terminator::Branch(condition, ..) => Some((block, condition)),
        _ => None,
    })
}

impl Candidate<'_> {
    /// `tests` is how many the copies would spare in a tick.
    fn buy(
        &self,
        function: &mut Function,
        cx: Context<'_>,
        copies: usize,
        tests: f32,
    ) -> Option<()> {
        let time = (cx.machine.step(Type::I8).time * TEST_STEPS) as f32;
        let spared = tests - self.rates[self.nest.preheader(self.of)];
        (spared > 0.0 && self.budget.buy(function, self.size * copies as f32, time, spared))
            .then_some(())
    }
}

/// Inner loops come first, and none around one that has been changed is tried.
fn each_loop(
    function: &mut Function,
    cx: Context<'_>,
    change: impl Fn(&mut Function, &Candidate<'_>, &mut Copier) -> Option<()>,
) -> bool {
    let Some(nest) = &(cx.machine.unroll_limit > 0).then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let rates = &cx.rates(function, &nest.cfg, &nest.loops);
    let budget = cx.budget(function, rates);
    let (counts, definitions) =
        (counting(function, &nest.cfg, &nest.loops), &Definitions::of(function));
    let (mut copier, mut is_stale) = (Copier::default(), SecondaryMap::<Loop, bool>::new());
    for (of, data) in nest.loops.all.iter().rev() {
        let costs = data.blocks.iter().map(|&it| cx.machine.block(function, &function.blocks[it]));
        let size = costs.take(LONGEST as usize).sum::<Cost>().size;
        let candidate = Candidate {
            nest,
            of,
            counts: &counts[of],
            rates,
            definitions,
            budget,
            size: size as f32,
        };
        if !is_stale[of]
            && data.blocks.len() < LONGEST as usize
            && size <= LONGEST * cx.machine.step(Type::I8).size
            && change(function, &candidate, &mut copier).is_some()
        {
            nest.loops.around(data.header).for_each(|around| is_stale[around] = true);
        }
    }
    let changed = copier.finish(function);
    nest.finish(function, changed)
}
