//! Passes over the shared IR that pay only on the 6809.

mod cases;
mod choices;
mod counters;
mod differences;
mod factors;
mod neighbours;
mod scaling;
mod sums;

pub use cases::switch_dispatches;
pub use choices::delay_past_choices;
pub use counters::promote_counters;
pub use differences::share_differences;
pub use factors::settle_signs;
pub use neighbours::relate_indexes;
pub use scaling::narrow_scaling;
pub use sums::count_sums;

use terzet_passes::{ExtensionPoint, Pass, form_bulk};

/// What the 6809 adds to the shared optimiser.
pub const PASSES: &[(ExtensionPoint, Pass)] = &[
    (ExtensionPoint::BeforeUnrolling, switch_dispatches),
    (ExtensionPoint::AfterInlining, promote_counters),
    (ExtensionPoint::AfterInlining, narrow_scaling),
    (ExtensionPoint::AfterInlining, relate_indexes),
    (ExtensionPoint::BeforeHoisting, relate_indexes),
    (ExtensionPoint::BeforeHoisting, settle_signs),
    (ExtensionPoint::AfterHoisting, count_sums),
    // The routines beat partial unrolling, which would hide the loops.
    (ExtensionPoint::AfterHoisting, form_bulk),
    (ExtensionPoint::Scheduling, delay_past_choices),
    (ExtensionPoint::Scheduling, share_differences),
];
