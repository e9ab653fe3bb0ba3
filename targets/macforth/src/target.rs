//! The target: a program as Forth source, as an application and as a disk.

use crate::application::{self, Application};
use crate::emulator::Macintosh;
use crate::formats::{self, File, finder, macbinary};
use crate::{art, generate, native, source};
use terzet_backend::delivery::{Delivery, Refusal, Route, Update, file_with};
use terzet_backend::{
    Aim, Appearance, BuildError, Display, Fitted, Fitting, Image, Job, Listing, Machine,
    OutputFile, Target, Usage,
};
use terzet_ir::art::{Artwork, Converted};
use terzet_ir::{Func, Span};
use terzet_passes::TargetInfo;

/// The bytes of compiled functions that a build tries to find room for, in turn.
const ROOMS: [u32; 4] = [24_000, 12_000, 4_000, 0];

pub struct MacForth;

struct Built {
    application: Application,
    /// The source, the application and the disks.
    files: Vec<OutputFile>,
}

impl Target for MacForth {
    fn name(&self) -> &'static str {
        "macforth"
    }

    fn appearance(&self) -> Appearance {
        let keys =
            [["W", "S", "A", "D", "J", "K", "L", ";"], ["8", "I", "U", "O", "P", "[", "]", "\\"]];
        Appearance { name: "Macintosh", display: Display::Desktop, keys }
    }

    fn target_info(&self) -> TargetInfo {
        native::target_info()
    }

    fn source_info(&self) -> Option<TargetInfo> {
        Some(generate::target_info())
    }

    fn convert(&self, artwork: &Artwork) -> Result<Converted, BuildError> {
        art::convert(artwork)
    }

    fn deliver(
        &self,
        name: &str,
        files: &[OutputFile],
        route: Route<'_>,
    ) -> Result<Delivery, Refusal> {
        crate::delivery::deliver(name, files, route)
    }

    fn update(&self, old: &[u8], new: &[u8]) -> Result<Option<Update>, Refusal> {
        crate::delivery::update(old, new)
    }

    fn build(&self, job: Job<'_>) -> Result<Box<dyn Image>, BuildError> {
        MacForth::build_within(job, &ROOMS)
    }

    /// Machine code is worth more than what else the optimiser spends room on.
    fn fit(&self, fitting: Fitting<'_>) -> Fitted {
        let for_size = if fitting.is_smallest { &ROOMS[2..] } else { &ROOMS };
        fitting.speed_then_size(|job, aim| {
            MacForth::build_within(job, if aim == Aim::Speed { &ROOMS[..2] } else { for_size })
        })
    }
}

impl MacForth {
    fn build_within(job: Job<'_>, rooms: &[u32]) -> Result<Box<dyn Image>, BuildError> {
        if let Some(linked) = job.assembly.first() {
            return Err(BuildError::At {
                span: Span::new(linked.file, 0, 0),
                message: format!("`{}` is assembly, which the Macintosh cannot link", linked.name),
                help: Some(
                    "write it in Terzet, or build only for the machine that it is for".into(),
                ),
            });
        }
        Built::of(&job, application::build(&formats::title(job.name), &job.program, rooms)?)
    }

    /// Builds with machine code for just those functions that are chosen, and can be.
    pub fn build_with(
        job: &Job<'_>,
        is_code: impl FnMut(&Func) -> bool,
    ) -> Result<Box<dyn Image>, BuildError> {
        let possible =
            job.program.functions.keys().filter(|&it| native::can_be_code(&job.program, it));
        let code = possible.filter(is_code).collect();
        Built::of(job, application::build_with(&formats::title(job.name), &job.program, &code)?)
    }
}

impl Built {
    fn of(job: &Job<'_>, mut application: Application) -> Result<Box<dyn Image>, BuildError> {
        let title = formats::title(job.name);
        let for_source = job.for_source.unwrap_or(&job.program);
        let threaded = generate::generate_source(for_source)?;
        let source = source::write(job.name, &threaded, for_source, job.sources)?;
        application.usage.extend(source.usage);

        let program = File::application(&title, &application.resource_fork);
        let blocks_name = format!("{title}.4th");
        let blocks = File::blocks(&blocks_name, &source.blocks);
        let disk = |files: &[File<'_>]| finder::volume(&title, files).write();
        let disks = match disk(&[program, blocks]) {
            Ok(both) => vec![("dsk", both)],
            Err(_) => vec![("dsk", disk(&[program])?), ("4th.dsk", disk(&[blocks])?)],
        };
        let files = [("4th", source.text.into()), ("bin", macbinary::write(program))];
        let files = files.into_iter().chain(disks);
        let files = files.map(|(extension, bytes)| OutputFile { extension, bytes }).collect();
        Ok(Box::new(Built { application, files }))
    }
}

impl Image for Built {
    fn files(&self) -> &[OutputFile] {
        &self.files
    }

    fn usage(&self) -> &[Usage] {
        &self.application.usage
    }

    fn listing(&self) -> &Listing {
        &self.application.listing
    }

    fn boot(&self, seed: u16) -> Box<dyn Machine + '_> {
        Box::new(Macintosh::boot(file_with(&self.files, "dsk"), &self.application.landmarks, seed))
    }
}
