//! Terzet's whole-program optimiser.

mod calls;
mod control;
mod cost;
mod cursors;
mod dead_code;
mod description;
mod edit;
mod facts;
mod heat;
mod legalise;
mod loops;
mod memory;
mod pipeline;
mod ranges;
mod schedule;
mod simplify;
mod survey;
#[cfg(test)]
mod tests;

pub use cursors::{Pointers, use_cursors};
pub use description::*;
pub use facts::{Fact, Facts, Interval, ProgramFacts};
pub use heat::{Guesses, TickRates};
pub use loops::{
    Counting, ExitTest, Induction, count_sums, counting, hold_best_elements, relate_indexes,
};

use calls::{inline, merge_identical, precompute, specialise, switch_dispatches, trim_signatures};
use control::{
    join_tests, share_choices, share_heads, share_tails, share_tails_with_constants, spread_stores,
    thread_jumps,
};
use legalise::{Support, legalise};
use loops::{
    hoist_invariants, peel_searches, reduce_strength, remove_idle_loops, rotate, simplify_exits,
    unroll_fully, unroll_partly, unroll_with_remainder,
};
use memory::{forward_loads, promote_counters, remove_dead_stores, simplify_data};
use pipeline::{Pipeline, tidy};
use ranges::{fold_offsets, use_ranges};
use schedule::schedule;
use terzet_ir::Program;

/// Rewrites `program` into one that does the same, and suits the machine better. Afterwards the
/// machine has every operator that live code uses.
pub fn optimise(program: &mut Program, machine: &Description) {
    let support = Support::take(program);
    let mut pipeline = Pipeline { program, machine };

    // Make each function small before judging whether to inline it.
    pipeline.each(&[tidy, forward_loads, thread_jumps, share_tails]);
    simplify_data(&mut pipeline);
    merge_identical(&mut pipeline);
    inline(&mut pipeline);
    specialise(&mut pipeline);
    pipeline.each(&[tidy, thread_jumps, rotate, forward_loads, thread_jumps]);
    use_ranges(&mut pipeline);
    trim_signatures(&mut pipeline);

    // Unrolling makes constants, which may make locals into values and calls worth inlining.
    switch_dispatches(&mut pipeline);
    pipeline.each(&[
        hold_best_elements,
        share_heads,
        unroll_fully,
        forward_loads,
        remove_dead_stores,
    ]);
    simplify_data(&mut pipeline);
    inline(&mut pipeline);
    if machine.longest_unrolling > 0 {
        // A loop around one that has gone, or around a call, may now go too.
        pipeline.each(&[unroll_fully]);
    }
    pipeline.each(&[forward_loads, promote_counters, peel_searches, thread_jumps, join_tests]);
    use_ranges(&mut pipeline);
    pipeline.each(&[remove_idle_loops, |it, cx| cx.may_hurry(it) && reduce_strength(it, cx)]);

    // The routines that legalising calls get their first passes here.
    legalise(&mut pipeline, &support);
    pipeline.each(&[tidy, rotate]);
    inline(&mut pipeline);
    use_ranges(&mut pipeline);
    trim_signatures(&mut pipeline);
    pipeline.each(&[
        share_choices,
        relate_indexes,
        |it, cx| cx.may_hurry(it) && hoist_invariants(it, cx),
        count_sums,
        unroll_partly,
        unroll_with_remainder,
        fold_offsets,
        forward_loads,
        remove_dead_stores,
        simplify_exits,
        share_tails_with_constants,
        spread_stores,
    ]);
    simplify_data(&mut pipeline);
    merge_identical(&mut pipeline);
    precompute(&mut pipeline);
    pipeline.each(&[schedule]);
}
