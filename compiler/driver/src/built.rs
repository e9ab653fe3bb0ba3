//! A program that has been built for one target.

use crate::{Devices, Log, Play, Report};
use std::any::Any;
use std::rc::Rc;
use terzet_backend::{Image, Reliance, Target};
use terzet_check::probes::Probes;
use terzet_check::{Packing, Sources};
use terzet_ir::{Field, Program};
use terzet_schip::{Interpreter, Rom};

pub struct Built {
    pub image: Box<dyn Image>,
    pub target: &'static dyn Target,
    /// As the back end received it.
    pub program: Program,
    /// The same as it was optimised for Forth source, on the target that writes that.
    pub for_source: Option<Program>,
    pub warnings: Report,
    pub devices: Devices,
    /// Where a measured function's result is kept.
    pub(crate) result: Option<Field>,
    /// The fewest frames that any of the game's ticks lasts.
    pub frames_per_tick: Option<u64>,
    pub(crate) sources: Rc<Sources>,
    pub(crate) probes: Probes,
    pub(crate) packing: Packing,
    pub(crate) log: Log,
}

impl Built {
    pub fn play(&self, seed: u16) -> Play<'_> {
        Play::new(self, seed)
    }

    /// Like `play`, under one of SCHIP's interpreters. It is `None` for another target's build.
    pub fn play_on(&self, interpreter: Interpreter, seed: u16) -> Option<Play<'_>> {
        let machine = Box::new(self.schip_rom()?.boot_on(interpreter, seed));
        let mut play = self.play(seed);
        play.machine = machine;
        Some(play)
    }

    pub fn schip_rom(&self) -> Option<&Rom> {
        (&*self.image as &dyn Any).downcast_ref()
    }

    /// Such a ROM plays only under [`Interpreter::Schip`]. The others halt with a message on screen.
    pub fn relies_on_quirks(&self) -> bool {
        self.image.reliance() != Reliance::None
    }

    /// Plays with no key down until the program returns, as a test does.
    pub fn run_to_end(&self, seed: u16) -> Result<Play<'_>, Report> {
        let mut play = self.play(seed);
        play.follower.prefix = format!("[{}] ", self.target.name());
        play.run_to_end()?;
        Ok(play)
    }
}
