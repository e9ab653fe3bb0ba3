//! Runs passes over a program, and verifies what they leave.

use crate::survey::{Context, Survey};
use crate::{Description, control, dead_code, simplify};
use terzet_ir::{Func, Function, Program};

/// A pass over one function. It tells whether it left anything to tidy.
pub type Pass = fn(&mut Function, Context<'_>) -> bool;

pub struct Pipeline<'a> {
    pub program: &'a mut Program,
    pub machine: &'a Description,
}

impl Pipeline<'_> {
    pub fn survey(&self) -> Survey {
        Survey::of(self.program, self.machine)
    }

    /// Runs each pass on one function after another, callees first.
    pub fn each(&mut self, passes: &[Pass]) {
        self.each_with(|function, cx| {
            for pass in passes {
                if pass(function, cx) {
                    tidy(function, cx);
                }
            }
            false
        });
    }

    /// Runs a pass that keeps some state from one function to the next.
    pub fn each_with(&mut self, mut pass: impl FnMut(&mut Function, Context<'_>) -> bool) {
        let survey = self.survey();
        for &func in survey.graph.bottom_up() {
            self.one(&survey, func, &mut pass);
        }
        self.verify();
    }

    pub fn one(
        &mut self,
        survey: &Survey,
        func: Func,
        pass: impl FnOnce(&mut Function, Context<'_>) -> bool,
    ) {
        Context::enter(self.program, self.machine, survey, func, |function, cx| {
            if pass(function, cx) {
                tidy(function, cx);
            }
        });
    }

    #[track_caller]
    pub fn verify(&self) {
        if cfg!(debug_assertions) {
            terzet_ir::verify(self.program).expect("a pass keeps the IR valid");
        }
    }
}

/// The clean-up that follows every change. It leaves nothing to tidy.
pub fn tidy(function: &mut Function, cx: Context<'_>) -> bool {
    /// Each round can expose a little more, but the first does nearly all.
    const MOST_ROUNDS: u32 = 3;
    function.clear_unreachable_blocks();
    control::remove_redundant_params(function);
    control::straighten(function);
    for _ in 0..MOST_ROUNDS {
        simplify::simplify(function, cx);
        dead_code::remove_dead_code(function, cx);
        if !(control::remove_redundant_params(function) | control::straighten(function)) {
            break;
        }
    }
    dead_code::renumber(function);
    false
}
