//! The debugger. It knows machines only through `Machine` and the listing, and the source only
//! through the probes of a debug build.

mod places;
mod variables;

pub use places::Breakpoint;

use crate::{Built, Play, Progress, Replay, Report};
use std::collections::BTreeMap;
use terzet_backend::Input;
use terzet_check::probes::{Point, Statement};

/// A run that meets nothing to stop it pauses after this many ticks.
pub const MOST_TICKS: u64 = 3_000;

pub struct Debugger<'a> {
    pub play: Play<'a>,
    /// By their numbers.
    pub breakpoints: BTreeMap<usize, Breakpoint>,
    /// Held from the next tick on, once the replay is over.
    pub keys: Input,
    /// With the tick after which it starts.
    replay: (Replay, u64),
    /// The statement that each of the game's open functions is at, from `main` inward.
    frames: Vec<Statement>,
    /// The frame whose variables and source are shown, counted from the innermost.
    chosen: usize,
    /// Some line of the game has been reached, so its globals have been set up.
    has_begun: bool,
    /// How many instructions had run when this tick began, once its keys are set.
    tick_start: Option<u64>,
    has_ended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Instruction,
    /// To the next line, in whichever function.
    Into,
    /// To the next line that is not in a function called from here.
    Over,
    /// To the next line after this function has returned.
    Out,
    Ticks(u64),
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Arrived,
    Breakpoint(usize),
    EndOfReplay,
    /// [`MOST_TICKS`] have passed.
    Patience,
    Interrupted,
    Ended,
}

/// A new line has been reached.
#[derive(Clone, Copy)]
struct Arrival {
    statement: Statement,
    is_entry: bool,
}

impl<'a> Debugger<'a> {
    /// `built` is a debug build. The machine has been switched on, and has run nothing.
    pub fn new(built: &'a Built, seed: u16, replay: Replay) -> Debugger<'a> {
        Debugger {
            play: built.play(seed),
            breakpoints: BTreeMap::new(),
            keys: Input::default(),
            replay: (replay, 0),
            frames: Vec::new(),
            chosen: 0,
            has_begun: false,
            tick_start: None,
            has_ended: false,
        }
    }

    /// The ticks that have not begun take their keys from this.
    pub fn replay(&mut self, replay: Replay) {
        self.replay = (replay, self.next_tick() - 1);
    }

    /// The first tick whose keys are still open. Machines differ on a change within a tick.
    pub fn next_tick(&self) -> u64 {
        self.play.ticks + 1 + u64::from(self.tick_start.is_some())
    }

    pub fn go(&mut self, motion: Motion, interrupted: impl Fn() -> bool) -> Result<Pause, Report> {
        if self.has_ended {
            return Err(Report::with_help("the program has ended", "`restart` starts it again"));
        }
        let (first_tick, depth) = (self.play.ticks, self.frames.len() - self.chosen);
        // A line at this depth or less ends the motion. It falls as functions return.
        let mut floor = match motion {
            Motion::Over => depth.max(1),
            Motion::Out => depth.saturating_sub(1),
            _ => 0,
        };
        self.chosen = 0;
        loop {
            let (progress, arrival) = self.step()?;
            let (ticks, has_ticked) = (self.play.ticks, progress == Progress::Ticked);
            let is_replay_over = ticks == self.replay.1 + self.replay.0.ticks();
            floor = floor.min(self.frames.len().max(1));
            return Ok(match (motion, arrival) {
                _ if self.has_ended => Pause::Ended,
                (_, Some(arrival)) if let Some(number) = self.breakpoint_at(arrival) => {
                    Pause::Breakpoint(number)
                }
                (Motion::Instruction, _) | (Motion::Into, Some(_)) => Pause::Arrived,
                (_, Some(_)) if self.frames.len() <= floor => Pause::Arrived,
                _ if interrupted() => Pause::Interrupted,
                _ if !has_ticked => continue,
                (Motion::Ticks(count), _) if ticks - first_tick >= count => Pause::Arrived,
                (Motion::Ticks(_), _) => continue,
                (Motion::Continue, _) if is_replay_over => Pause::EndOfReplay,
                _ if ticks - first_tick >= MOST_TICKS => Pause::Patience,
                _ => continue,
            });
        }
    }

    fn step(&mut self) -> Result<(Progress, Option<Arrival>), Report> {
        let play = &mut self.play;
        let start = *self.tick_start.get_or_insert_with(|| {
            let (replay, first) = &self.replay;
            play.set_input(replay.input_in(play.ticks - first).unwrap_or(self.keys));
            play.machine.effort()
        });
        let progress = play.must_not_be_stuck(start).and_then(|()| play.advance(1));
        self.has_ended = !matches!(progress, Ok(Progress::Running | Progress::Ticked));
        if progress == Ok(Progress::Ticked) {
            self.tick_start = None;
        }
        let passed = self.play.follower.passed.take();
        Ok((progress?, passed.and_then(|point| self.pass(point))))
    }

    /// There is no recursion, so a statement of another function than the innermost is a call.
    fn pass(&mut self, point: usize) -> Option<Arrival> {
        let statement = match self.play.built.probes.points.get(point)? {
            Point::Line(statement) => *statement,
            Point::Return => return self.frames.pop().and(None),
            Point::Log(..) => return None,
        };
        self.has_begun = true;
        let before = self.frames.pop_if(|frame| frame.function == statement.function);
        self.frames.push(statement);
        let is_same_line = before.is_some_and(|before| {
            before.span.start < statement.span.start
                && self.line_of(before) == self.line_of(statement)
        });
        (!is_same_line).then_some(Arrival { statement, is_entry: before.is_none() })
    }

    fn breakpoint_at(&self, Arrival { statement, is_entry }: Arrival) -> Option<usize> {
        let function = &self.play.built.probes.functions[statement.function];
        let is_hit = |breakpoint: &Breakpoint| match breakpoint {
            Breakpoint::Line(line) => *line == self.line_of(statement),
            Breakpoint::Function(name) => is_entry && name == function,
        };
        self.breakpoints.iter().find(|(_, breakpoint)| is_hit(breakpoint)).map(|it| *it.0)
    }

    /// Chooses a frame by its number in the backtrace.
    pub fn choose_frame(&mut self, number: usize) -> Result<(), Report> {
        if number >= self.frames.len() {
            return Err(Report::with_help(
                format!("there is no frame {number}"),
                "see `backtrace`",
            ));
        }
        self.chosen = number;
        Ok(())
    }

    fn frame(&self) -> Option<Statement> {
        self.frames.iter().rev().nth(self.chosen).copied()
    }
}

/// Those of the paths that a name may mean: itself if it is one, or else all that end in it.
fn meant<'a>(paths: impl Iterator<Item = &'a str> + Clone, name: &str) -> Vec<&'a str> {
    let ends_in_name = |path: &&str| path.strip_suffix(name).is_some_and(|it| it.ends_with('.'));
    match paths.clone().find(|path| *path == name) {
        Some(path) => vec![path],
        None => itertools::Itertools::unique(paths.filter(ends_in_name)).collect(),
    }
}
