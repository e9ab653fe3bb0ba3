//! Terzet's whole-program optimiser.

mod calls;
mod context;
mod control;
mod cost;
mod cursors;
mod dead_code;
pub mod edit;
mod facts;
mod frequency;
mod legalise;
mod loops;
mod memory;
mod pipeline;
mod ranges;
mod schedule;
mod simplify;
mod target_info;
#[cfg(test)]
mod tests;

pub use calls::local_bytes;
pub use context::Context;
pub use control::Diamond;
pub use cursors::{Pointers, use_cursors};
pub use dead_code::remove_dead_code;
pub use facts::{Fact, Facts, Interval, ProgramFacts};
pub use frequency::{BlockFrequency, Trips};
pub use loops::{Counting, ExitTest, Induction, Invariants, Nest, counting, form_bulk};
pub use memory::promote_locals;
pub use pipeline::{ExtensionPoint, Pass, Pipeline, clean_up};
pub use target_info::*;

use calls::{inline, merge_identical, precompute, specialise, trim_signatures};
use control::{
    expand_selects, form_selects, hoist_common_code, join_tests, merge_tails,
    merge_tails_with_constants, spread_stores, thread_jumps,
};
use legalise::{Support, legalise};
use loops::{
    bulk_to_loops, hoist_invariants, peel_searches, reduce_strength, remove_idle_loops, rotate,
    simplify_exits, split_ranges, unroll_fully, unroll_partly, unroll_with_remainder, unswitch,
};
use memory::{forward_copies, forward_loads, remove_dead_stores, simplify_data};
use ranges::{fold_offsets, use_ranges};
use schedule::{schedule_globally, schedule_locally};
use terzet_ir::Program;

/// Rewrites `program` into one that does the same, and suits the machine better. Afterwards the
/// machine has every operator that live code uses.
pub fn optimise(program: &mut Program, machine: &TargetInfo) {
    let support = Support::take(program);
    let mut pipeline = Pipeline { program, machine };

    // Make each function small before judging whether to inline it.
    pipeline.each(&[
        clean_up,
        forward_copies,
        bulk_to_loops,
        forward_loads,
        thread_jumps,
        merge_tails,
    ]);
    simplify_data(&mut pipeline);
    merge_identical(&mut pipeline);
    inline(&mut pipeline);
    specialise(&mut pipeline);
    pipeline.each(&[clean_up, thread_jumps, rotate, forward_loads, thread_jumps]);
    use_ranges(&mut pipeline);
    trim_signatures(&mut pipeline);

    // Unrolling makes constants, which may make locals into values and calls worth inlining.
    pipeline.each(&[
        |it, cx| cx.extend(ExtensionPoint::BeforeUnrolling, it),
        hoist_common_code,
        unroll_fully,
        forward_loads,
        remove_dead_stores,
    ]);
    simplify_data(&mut pipeline);
    inline(&mut pipeline);
    if machine.unroll_limit > 0 {
        // A loop around one that has gone, or around a call, may now go too.
        pipeline.each(&[unroll_fully, split_ranges, unswitch]);
    }
    pipeline.each(&[
        forward_loads,
        |it, cx| cx.extend(ExtensionPoint::AfterInlining, it),
        peel_searches,
        thread_jumps,
        join_tests,
    ]);
    use_ranges(&mut pipeline);
    pipeline.each(&[remove_idle_loops, |it, cx| cx.may_hurry(it) && reduce_strength(it, cx)]);

    // The routines that legalising calls get their first passes here.
    legalise(&mut pipeline, &support);
    pipeline.each(&[clean_up, rotate]);
    inline(&mut pipeline);
    use_ranges(&mut pipeline);
    trim_signatures(&mut pipeline);
    pipeline.each(&[
        form_selects,
        |it, cx| cx.extend(ExtensionPoint::BeforeHoisting, it),
        |it, cx| cx.may_hurry(it) && hoist_invariants(it, cx),
        |it, cx| cx.extend(ExtensionPoint::AfterHoisting, it),
        unroll_partly,
        unroll_with_remainder,
        fold_offsets,
        forward_loads,
        remove_dead_stores,
        form_bulk,
        simplify_exits,
        merge_tails_with_constants,
        spread_stores,
    ]);
    simplify_data(&mut pipeline);
    merge_identical(&mut pipeline);
    precompute(&mut pipeline);
    pipeline.each(&[
        expand_selects,
        schedule_globally,
        |it, cx| cx.extend(ExtensionPoint::Scheduling, it),
        schedule_locally,
    ]);
}
