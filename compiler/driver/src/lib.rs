//! Drives the compiler and the emulators. It has no I/O, threads or clock, so it runs in a browser too.
//!
//! A [`Project`] takes its files from a [`FileSystem`]. It is loaded for one target, giving
//! [`Loaded`], which builds a [`Built`] for each [`Goal`]. That can be played, measured or inspected.

mod animation;
mod built;
pub mod debug;
mod devices;
mod files;
mod finding;
mod follow;
mod inspect;
mod loaded;
mod manifest;
mod measure;
mod oscillators;
mod play;
mod project;
mod replay;
mod report;
mod rom;
mod screenshot;
mod sound;
mod targets;
mod trace;
mod values;

pub use animation::Animation;
pub use built::Built;
pub use devices::Devices;
pub use files::{FileSystem, MemoryFiles};
pub use finding::Finding;
pub use inspect::{Column, Page, Profile, Subject, page};
pub use loaded::{Checks, Loaded};
pub use measure::Measurement;
pub use oscillators::SAMPLE_RATE;
pub use play::{DEFAULT_SEED, Play, Progress};
pub use project::{Log, Project};
pub use replay::Replay;
pub use report::Report;
pub use screenshot::{colour, screenshot};
pub use sound::{Soundtrack, Synthesiser};
pub use targets::{HOST, MACHINES, TARGETS, target_named};
pub use terzet_check::{Goal, Lowered, analysis};
pub use terzet_ir::art::Canvas;
