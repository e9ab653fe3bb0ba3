//! Drives the compiler and the emulators. The `terzet` command and the tests are thin layers on it.
//!
//! A [`Project`] is loaded for one target, giving [`Loaded`], which builds a [`Built`] for each
//! [`Goal`]. That can be played, measured or inspected.

mod animation;
mod built;
pub mod debug;
mod finding;
pub mod flash;
mod follow;
mod inspect;
mod loaded;
mod manifest;
mod measure;
mod play;
mod project;
mod reads;
mod replay;
mod report;
mod rom;
mod screenshot;
mod sound;
mod staged;
mod targets;
mod trace;
mod values;

pub use animation::Animation;
pub use built::Built;
pub use finding::Finding;
pub use inspect::{Page, Profile, Subject, page};
pub use loaded::{Checks, Loaded};
pub use measure::Measurement;
pub use play::{DEFAULT_SEED, Play, Progress};
pub use project::Project;
pub use reads::Reads;
pub use replay::Replay;
pub use report::Report;
pub use screenshot::{colour, screenshot};
pub use sound::{SAMPLE_RATE, Soundtrack, Synthesiser};
pub use staged::{Staged, save};
pub use targets::{HOST, MACHINES, STACK_BYTES, TARGETS, for_each_target, target_named};
pub use terzet_check::{Goal, Lowered};
