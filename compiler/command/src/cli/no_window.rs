//! For a build without the `window` feature.

use super::Console;
use super::session::Session;
use terzet::{Devices, Report};
use terzet_backend::Appearance;

pub enum Controls {
    Named,
    Keypad,
}

pub enum Window {}

impl Window {
    pub fn open(
        _: &str,
        _: &str,
        _: Appearance,
        _: Controls,
        _: Devices,
        _: bool,
    ) -> Result<Window, Report> {
        let help = "install it with the `window` feature, or play with `--headless --ticks N`";
        Err(Report::with_help("this `terzet` was built without a window", help))
    }

    pub fn suit(&mut self, _: Appearance, _: Devices) {
        match *self {}
    }

    pub fn is_closed(&self) -> bool {
        match *self {}
    }

    pub fn show_error(&mut self, _: &Report) {
        match *self {}
    }

    pub fn idle(&mut self) {
        match *self {}
    }

    pub fn play(
        &mut self,
        _: &mut Session<'_>,
        _: u64,
        _: impl Fn() -> bool,
        _: &mut Console,
    ) -> Result<(), Report> {
        match *self {}
    }
}
