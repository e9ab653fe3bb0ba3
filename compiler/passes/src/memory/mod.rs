//! Passes over loads, stores and data.

mod copies;
mod dead_stores;
mod forward;
mod locals;
mod usage;

pub use copies::forward_copies;
pub use dead_stores::remove_dead_stores;
pub use forward::forward_loads;
pub use locals::promote_locals;
pub use usage::simplify_data;

use terzet_ir::Place;

/// How many places a pass keeps track of at once, which keeps it linear.
const TRACKED_PLACES: usize = 32;

fn may_alias(a: Place, b: Place) -> bool {
    a.field == b.field && (a.index != b.index || a.offset == b.offset)
}
