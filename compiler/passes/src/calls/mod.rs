//! Passes over the call graph.

mod estimate;
mod inline;
mod merge;
mod signatures;
mod sites;
mod specialise;

pub use inline::inline;
pub use merge::merge_identical;
pub use signatures::trim_signatures;
pub use sites::CallSites;
pub use specialise::specialise;
