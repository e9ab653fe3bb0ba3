//! Drives the compiler and the emulators. The `terzet` command and the tests are thin layers on it.
//!
//! A [`Project`] is loaded for one target, giving [`Loaded`], which builds a [`Built`] for each
//! [`Goal`]. That can be played, measured or inspected.

mod built;
pub mod flash;
mod inspect;
mod loaded;
mod manifest;
mod measure;
mod play;
mod project;
mod replay;
mod report;
mod screenshot;
mod targets;
mod trace;

pub use built::Built;
pub use inspect::{Page, Profile, Subject, page};
pub use loaded::{Checks, Loaded};
pub use measure::Measurement;
pub use play::{DEFAULT_SEED, Play, Progress};
pub use project::Project;
pub use replay::Replay;
pub use report::Report;
pub use screenshot::{colour, screenshot};
pub use targets::{HOST, MACHINES, STACK_BYTES, TARGETS, for_each_target, target_named};
pub use terzet_check::{Goal, Lowered};
