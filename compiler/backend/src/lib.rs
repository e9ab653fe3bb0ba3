//! What Terzet's targets have in common: the traits that the command drives them through, and the
//! pieces that more than one of them needs.

pub mod delivery;
mod desktop;
mod fit;
pub mod font;
pub mod frames;
mod generator;
mod input;
pub mod layout;
mod listing;
mod machine;
pub mod moves;
mod names;
pub mod poses;
pub mod songs;
mod sound;
mod target;

pub use desktop::*;
pub use fit::*;
pub use generator::Generator;
pub use input::*;
pub use listing::*;
pub use machine::*;
pub use names::Names;
pub use sound::*;
pub use target::*;
