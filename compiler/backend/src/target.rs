//! A target, and what it builds.

use crate::delivery::{Delivery, Refusal, Route, Update};
use crate::{Fitted, Fitting, Listing, Machine};
use terzet_ir::art::{Artwork, Converted};
use terzet_ir::{Program, Span};
use terzet_passes::TargetInfo;

pub trait Target: Sync {
    /// The name on the command line, which is also the layer's folder in the runtime.
    fn name(&self) -> &'static str;

    fn target_info(&self) -> TargetInfo;

    /// For a target that also writes source for another compiler, how that is to be optimised.
    fn source_info(&self) -> Option<TargetInfo> {
        None
    }

    fn appearance(&self) -> Appearance;

    /// Turns art into the constant tables that this machine's layer draws from.
    fn convert(&self, artwork: &Artwork) -> Result<Converted, BuildError>;

    /// The names of the files that a file of this machine's assembly may include.
    fn included_files(&self, _assembly: &str) -> Vec<String> {
        Vec::new()
    }

    fn build(&self, job: Job<'_>) -> Result<Box<dyn Image>, BuildError>;

    /// Gives up speed until the program fits.
    fn fit(&self, fitting: Fitting<'_>) -> Fitted {
        fitting.speed_then_size(|job, _| self.build(job))
    }

    /// The layer's option by which a game asks for shorter code, which relies on ways in which the
    /// machine differs from its relatives.
    fn quirks_option(&self) -> Option<&'static str> {
        None
    }

    /// Says how the game `name`, built into `files`, reaches the real machine by this route.
    fn deliver(
        &self,
        name: &str,
        files: &[OutputFile],
        route: Route<'_>,
    ) -> Result<Delivery, Refusal>;

    /// Joins a new parcel with the old file of its name, if that can hold files of the user's.
    fn update(&self, _old: &[u8], _new: &[u8]) -> Result<Option<Update>, Refusal> {
        Ok(None)
    }
}

/// Why a build relies on the machine's quirks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reliance {
    #[default]
    None,
    Asked,
    /// It does not fit without them.
    Needed,
}

/// How a window presents the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appearance {
    pub name: &'static str,
    pub display: Display,
    /// What each player presses on the real machine for each of [`Key::ALL`](crate::Key::ALL).
    pub keys: [[&'static str; 8]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Display {
    /// Large cells that are slow to change.
    Lcd,
    /// An upright tube.
    Vectors,
    /// A window on a desktop.
    Desktop,
}

pub struct Job<'a> {
    /// The game's name, as the user wrote it.
    pub name: &'a str,
    /// Optimised for this target's [`TargetInfo`].
    pub program: Program,
    /// The same, optimised for its [`source_info`](Target::source_info).
    pub for_source: Option<&'a Program>,
    /// The files that `link` items name.
    pub assembly: &'a [AssemblyFile<'a>],
    pub sources: &'a dyn SourceLines,
}

pub struct AssemblyFile<'a> {
    /// Its number in a [`Span`].
    pub file: u32,
    pub name: &'a str,
    pub text: &'a str,
}

impl<'a> AssemblyFile<'a> {
    /// The number of a file that is not among the sources.
    pub const BUILT_IN: u32 = u32::MAX;

    pub fn built_in(name: &'a str, text: &'a str) -> AssemblyFile<'a> {
        AssemblyFile { file: AssemblyFile::BUILT_IN, name, text }
    }
}

/// The files that the build has read.
pub trait SourceLines {
    /// The source behind a span, for comments in generated files.
    fn line(&self, span: Span) -> Option<SourceLine<'_>>;

    /// One of a file's [`included_files`](Target::included_files), as text and as bytes, or why
    /// it could not be read.
    fn included(&self, _from: u32, _name: &str) -> Result<(AssemblyFile<'_>, &[u8]), &str> {
        Err("only a linked file can include another")
    }
}

/// For programs that were read from the IR's text form.
pub struct NoSources;

impl SourceLines for NoSources {
    fn line(&self, _: Span) -> Option<SourceLine<'_>> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// The file's name without its folder, so that output does not depend on where it was built.
    pub file: &'a str,
    /// Counted from 1.
    pub number: usize,
    /// Trimmed. It is the user's text: whoever puts it in a comment must keep it one.
    pub text: &'a str,
}

/// A built program.
pub trait Image: std::any::Any {
    fn files(&self) -> &[OutputFile];

    /// ROM, RAM and stack, each within its limit.
    fn usage(&self) -> &[Usage];

    fn listing(&self) -> &Listing;

    /// Loads the file that a user would flash into a machine that has just been switched on. The
    /// machine's source of entropy yields `seed`.
    fn boot(&self, seed: u16) -> Box<dyn Machine + '_>;

    fn reliance(&self) -> Reliance {
        Reliance::None
    }
}

pub struct OutputFile {
    /// What follows the game's name and a dot.
    pub extension: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    /// Such as `ROM`, `RAM` or `stack`.
    pub resource: &'static str,
    pub used: u32,
    pub limit: u32,
    /// Such as `bytes` or `calls`.
    pub unit: &'static str,
}

impl Usage {
    /// Passes if the program fits. Otherwise `culprits` names what takes the room: the largest
    /// functions and data with their sizes, or the deepest chain of calls.
    pub fn checked(self, culprits: impl FnOnce() -> Vec<String>) -> Result<Usage, BuildError> {
        if self.used <= self.limit {
            return Ok(self);
        }
        Err(BuildError::OverLimit { usage: self, culprits: culprits(), listing: None })
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    #[error(
        "the program needs {} {} of {}, which is {} over the limit of {}",
        usage.used, usage.unit, usage.resource, usage.used - usage.limit, usage.limit
    )]
    OverLimit { usage: Usage, culprits: Vec<String>, listing: Option<Box<Listing>> },
    /// Something in the source, or in linked assembly, that this machine cannot do.
    #[error("{message}")]
    At { span: Span, message: String, help: Option<String> },
}

impl BuildError {
    /// How far over a limit of bytes the program is.
    pub fn excess_bytes(&self) -> Option<u32> {
        let BuildError::OverLimit { usage, .. } = self else { return None };
        (usage.unit == "bytes").then(|| usage.used - usage.limit)
    }

    /// Lets the command charge the room of a program that does not fit to the source's functions.
    pub fn listed(mut self, list: impl FnOnce() -> Listing) -> BuildError {
        if let BuildError::OverLimit { listing, .. } = &mut self {
            *listing = Some(Box::new(list()));
        }
        self
    }
}
