//! What Terzet's targets have in common: the traits that the command drives them through, and the
//! pieces that more than one of them needs.

mod listing;
mod machine;
mod target;

pub use listing::*;
pub use machine::*;
pub use target::*;
