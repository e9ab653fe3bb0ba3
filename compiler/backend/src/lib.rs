//! What Terzet's targets have in common: the traits that the command drives them through, and the
//! pieces that more than one of them needs.

pub mod delivery;
pub mod font;
pub mod frames;
mod generator;
mod listing;
mod machine;
pub mod moves;
mod names;
mod target;

pub use generator::Generator;
pub use listing::*;
pub use machine::*;
pub use names::Names;
pub use target::*;
