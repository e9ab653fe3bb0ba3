//! Finds the loops that `DO` can run.

use super::forms::Form;
use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::{Cfg, Liveness, Loop, Loops};
use terzet_ir::{Block, Condition, Function, Inst, Terminator, Value, Var};
use terzet_passes::{Counting, ExitTest, Facts, Interval, counting};

/// A loop whose header only tests that its index is below a limit.
#[derive(Clone, Debug)]
pub struct Counted {
    pub index: Var,
    pub limit: Value,
    /// Whether the loop also runs for the limit itself.
    pub is_inclusive: bool,
    /// The limit and the start of `DO`, if they are numbers. Otherwise the way in pushes them.
    pub bounds: Option<[i32; 2]>,
    pub step: i32,
    /// The form in which the index and the limit compare as signed cells.
    pub form: Form,
    /// Whether it may run no times, which `DO` alone cannot.
    pub may_skip: bool,
    /// Whether the index is read when the loop has run its course.
    pub is_used_after: bool,
    /// The values of the index in the body.
    pub range: Interval,
    pub body: Block,
    pub done: Block,
}

pub struct Finder<'a> {
    function: &'a Function,
    loops: &'a Loops,
    facts: &'a Facts,
    liveness: Liveness,
    counting: SecondaryMap<Loop, Counting>,
    use_counts: SecondaryMap<Var, u32>,
}

impl<'a> Finder<'a> {
    pub fn new(function: &'a Function, cfg: &Cfg, loops: &'a Loops, facts: &'a Facts) -> Self {
        let (liveness, counting) = (Liveness::of(function, cfg), counting(function, cfg, loops));
        Finder { function, loops, facts, liveness, counting, use_counts: function.use_counts() }
    }

    pub fn counted(&self, of: Loop, preheader: Block) -> Option<Counted> {
        let ExitTest { block, induction, tested, condition, limit } = self.counting[of].test?;
        let (index, step) = (induction.var, induction.step.as_const()?.signed());
        let [body, done] = self.bare_test(of)?;
        if block != self.loops.all[of].header || tested != index.into() || step < 1 {
            return None;
        }
        let form = Form::of_condition(condition);
        let range = |value| form.range(self.facts.at(value, preheader));
        let (start, end) = (range(induction.start), range(limit));
        let is_inclusive = match condition {
            Condition::LtU | Condition::LtS => false,
            Condition::LeU | Condition::LeS => true,
            Condition::Ne if step == 1 && start.max <= end.min => false,
            _ => return None,
        };
        let last = end.shifted(i64::from(is_inclusive) - 1);
        // The index must wrap neither in its own type nor in a signed cell.
        let highest = form.interval(self.function.type_of(index)).max.min(i32::MAX.into());
        let may_skip = start.max > last.min;
        let ends_at_limit = !may_skip && step == 1;
        let is_used_after = self.liveness.is_live_in(done, index);
        let is_possible = last.max + i64::from(step) <= highest
            && start.max <= highest
            && start.min <= last.max
            && (ends_at_limit || !is_used_after);
        is_possible.then(|| {
            let range = Interval::new(start.min, last.max);
            let is_fixed = start.min == start.max && last.min == last.max;
            let bounds = is_fixed.then_some([last.max as i32 + 1, start.min as i32]);
            Counted {
                index,
                limit,
                bounds,
                is_inclusive,
                step,
                form,
                may_skip,
                is_used_after,
                range,
                body,
                done,
            }
        })
    }

    /// Where the header goes to stay and to leave, if it does nothing but compare.
    fn bare_test(&self, of: Loop) -> Option<[Block; 2]> {
        let header = &self.function.blocks[self.loops.all[of].header];
        let [Inst { result: Some(flag), .. }] = header.insts[..] else { return None };
        let Terminator::Branch(subject, yes, no) = &header.terminator else { return None };
        let is_only_tested = *subject == flag.into() && self.use_counts[flag] == 1;
        let stays_if_true = self.loops.contains(of, yes.block);
        is_only_tested.then_some(if stays_if_true {
            [yes.block, no.block]
        } else {
            [no.block, yes.block]
        })
    }
}
