//! Terzet's whole-program optimiser.

mod description;

pub use description::*;
