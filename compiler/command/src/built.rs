//! A program that has been built for one target.

use crate::{Play, Report, Staged};
use std::path::Path;
use std::rc::Rc;
use terzet_backend::{Image, Target};
use terzet_check::probes::Probes;
use terzet_check::{Packing, Sources};
use terzet_ir::{Field, Program};

pub struct Built {
    pub image: Box<dyn Image>,
    pub target: &'static dyn Target,
    /// As the back end received it.
    pub program: Program,
    pub warnings: Report,
    /// Where a measured function's result is kept.
    pub(crate) result: Option<Field>,
    pub(crate) sources: Rc<Sources>,
    pub(crate) probes: Probes,
    pub(crate) packing: Packing,
}

impl Built {
    pub fn play(&self, seed: u16) -> Play<'_> {
        Play::new(self, seed)
    }

    /// Plays with no key down until the program returns, as a test does.
    pub fn run_to_end(&self, seed: u16) -> Result<Play<'_>, Report> {
        let mut play = self.play(seed);
        play.follower.prefix = format!("[{}] ", self.target.name());
        play.run_to_end()?;
        Ok(play)
    }

    /// Writes the target's files. Earlier ones are replaced only once all the new ones are whole.
    pub fn write(&self, folder: &Path, name: &str) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let staged = self.image.files().iter().map(|file| {
            Staged::over(&folder.join(format!("{name}.{}", file.extension)), &file.bytes)
        });
        let staged: Vec<_> = staged.collect::<Result<_, _>>()?;
        staged.into_iter().try_for_each(|file| file.rename().map(drop))
    }
}
