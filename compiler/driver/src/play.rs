//! A built program running in its emulator.

use crate::follow::Follower;
use crate::{Built, Report, Soundtrack};
use terzet_backend::{Generator, Input, Machine, Stop};
use terzet_ir::Span;

pub const DEFAULT_SEED: u16 = 1;

/// The most [`Machine::effort`] for a tick or a test. It is minutes of any machine, and a few
/// seconds of its emulator.
const EFFORT_LIMIT: u64 = 200_000_000;

pub struct Play<'a> {
    pub machine: Box<dyn Machine + 'a>,
    /// How many ticks have ended.
    pub ticks: u64,
    /// Set it to have every change of sound noted.
    pub soundtrack: Option<Soundtrack>,
    pub(crate) built: &'a Built,
    /// Follows the game's generator, to count its draws.
    pub(crate) generator: Generator,
    pub(crate) draws: u64,
    pub(crate) follower: Follower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Running,
    Ticked,
    Ended,
}

impl<'a> Play<'a> {
    /// Enough instructions that what is done between slices costs nothing.
    pub const SLICE: u64 = 10_000;

    pub(crate) fn new(built: &'a Built, seed: u16) -> Play<'a> {
        Play {
            machine: built.image.boot(seed),
            ticks: 0,
            soundtrack: None,
            built,
            generator: Generator::new(seed),
            draws: 0,
            follower: Follower::of(built),
        }
    }

    /// Plays one tick with this input. It is false if the program returned instead.
    pub fn tick(&mut self, input: Input) -> Result<bool, Report> {
        let before = self.ticks;
        self.set_input(input);
        self.finish(|play| {
            play.advance(Play::SLICE).map(|progress| progress != Progress::Running)
        })?;
        Ok(self.ticks > before)
    }

    /// Plays through any ticks until the program returns.
    pub(crate) fn run_to_end(&mut self) -> Result<(), Report> {
        self.finish(|play| play.advance(Play::SLICE).map(|progress| progress == Progress::Ended))
    }

    /// Runs until a tick or the end, or for `instructions` at most.
    pub fn advance(&mut self, instructions: u64) -> Result<Progress, Report> {
        let stop = match self.soundtrack.is_some() || self.follower.has_probes() {
            true => (0..instructions).find_map(|_| self.step_closely()),
            false => self.machine.run(instructions),
        };
        match stop {
            None | Some(Stop::Dialog) => Ok(Progress::Running),
            Some(Stop::Tick) => {
                self.ticks += 1;
                self.count_draws();
                Ok(Progress::Ticked)
            }
            Some(Stop::Halt) => Ok(Progress::Ended),
            Some(Stop::Fault(fault)) => Err(self.stopped(&fault.to_string(), None)),
            Some(Stop::Crash(cause)) => {
                let help = match self.built.program.entry() {
                    Some(_) => "build with `--checked` to stop at a fault before it does damage",
                    None => "it may be for XO-CHIP, or need `--calculator` or other Octo options",
                };
                Err(self.stopped(&format!("the machine crashed: {cause}"), Some(help)))
            }
        }
    }

    fn step_closely(&mut self) -> Option<Stop> {
        let address = self.machine.address();
        let stop = self.machine.step();
        if let Some(soundtrack) = &mut self.soundtrack {
            soundtrack.listen(&*self.machine);
        }
        self.follow(address);
        stop
    }

    /// Repeats `step` until it is true, and gives up on a program that is stuck.
    pub(crate) fn finish(
        &mut self,
        mut step: impl FnMut(&mut Self) -> Result<bool, Report>,
    ) -> Result<(), Report> {
        let start = self.machine.effort();
        while !step(self)? {
            self.must_not_be_stuck(start)?;
        }
        Ok(())
    }

    /// `start` is the machine's effort when the tick began.
    pub fn must_not_be_stuck(&self, start: u64) -> Result<(), Report> {
        if self.machine.effort() - start <= EFFORT_LIMIT {
            return Ok(());
        }
        let help = "a test must end, and a loop that waits must call `tick()`, since keys and time \
                    change only then: `while !held(Key.A) { tick(); }`";
        Err(self.stopped("the program is still running, and seems to be stuck", Some(help)))
    }

    fn stopped(&self, message: &str, help: Option<&str>) -> Report {
        let line = self.built.image.listing().line_at(self.machine.address());
        let span = line.map_or(Span::default(), |(_, line)| line.span);
        let when =
            if self.ticks > 0 { format!(", in tick {}", self.ticks + 1) } else { String::new() };
        let (sources, message) = (&self.built.sources, format!("{message}{when}"));
        let calls = self.built.program.inlined.path(span).into_iter();
        let own_call = calls.rev().find(|call| !sources.is_library(call.file));
        let own_call = own_call.filter(|_| sources.is_library(span.file));
        Report::in_call(sources, span, own_call, message, help)
    }
}
