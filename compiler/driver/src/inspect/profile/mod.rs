//! Counts every cycle of a replay against the instruction that spent it, and the calls then open.

mod calls;
mod text;

use crate::{Built, Checks, Goal, Loaded, Play, Progress, Replay, Report};
use calls::{Calls, Site};
use rustc_hash::FxHashMap;
use terzet_backend::Machine;
use terzet_ir::{Op, Program, Value};

/// The function of a machine's layer that is told how many frames a tick lasts.
const END_TICK: &str = "machine.end_tick";

pub struct Profile {
    pub built: Built,
    /// What a player would have noticed.
    pub warning: Option<String>,
    calls: Calls,
    total: Cycles,
    /// Each tick that ended. The first includes start-up.
    ticks: Vec<Tick>,
    /// The costliest after the first, with its index.
    worst: Option<(usize, Cycles)>,
    frames_per_tick: u64,
    frame_cycles: Option<u64>,
    /// Of the ticks after the first, on a machine that has a speed.
    late_ticks: Option<u64>,
}

/// A machine finds that a loop was only waiting after the loop has run, and then takes its cycles
/// back. So one instruction's count may be negative, though its line's is not.
type Cycles = FxHashMap<Site, i64>;

#[derive(Clone, Copy, Default)]
struct Tick {
    /// Outside the interrupt, and without waiting.
    game: i64,
    /// The longest run of the interrupt that draws a frame.
    redraw: i64,
}

impl Loaded {
    /// Plays `ticks` ticks, or until the program returns.
    pub fn profile(&self, replay: &Replay, ticks: u64, seed: u16) -> Result<Profile, Report> {
        let built = self.build(Goal::Game, Checks::Assertions)?;
        let frames_per_tick = built.frames_per_tick.unwrap_or(1);

        let mut meter = Meter::new(Calls::new(built.image.listing()));
        let (mut total, mut ended) = (Cycles::default(), Vec::<Tick>::new());
        let mut worst: Option<(usize, Cycles)> = None;
        let (mut play, mut keys) = (built.play(seed), replay.inputs());
        while play.ticks < ticks {
            play.set_input(keys.next().unwrap_or_default());
            play.finish(|play| meter.step(play))?;
            let (tick, cycles) =
                (std::mem::take(&mut meter.tick), std::mem::take(&mut meter.cycles));
            cycles.iter().for_each(|(&site, spent)| *total.entry(site).or_default() += spent);
            if play.ticks == ended.len() as u64 {
                break;
            }
            let cost = |tick: Tick| tick.cost(frames_per_tick);
            if !ended.is_empty() && worst.as_ref().is_none_or(|it| cost(tick) > cost(ended[it.0])) {
                worst = Some((ended.len(), cycles));
            }
            ended.push(tick);
        }
        let (frame_cycles, warning) = (play.machine.frame_cycles(), play.machine.warning());
        let late_ticks = play.machine.late_ticks().or(frame_cycles.map(|frame| {
            let is_late = |tick: &&Tick| tick.cost(frames_per_tick) > frames_per_tick * frame;
            ended.iter().skip(1).filter(is_late).count() as u64
        }));
        drop(play);
        let (calls, ticks) = (meter.calls, ended);
        Ok(Profile {
            built,
            warning,
            calls,
            total,
            ticks,
            worst,
            frames_per_tick,
            frame_cycles,
            late_ticks,
        })
    }
}

impl Tick {
    /// What it takes of a tick's time, in which each frame is redrawn.
    fn cost(self, frames: u64) -> u64 {
        self.game.max(0) as u64 + frames * self.redraw as u64
    }
}

/// The optimiser would inline the call that this looks for.
pub(crate) fn frames_per_tick(program: &Program) -> Option<u64> {
    let insts = program.functions.values().flat_map(|function| function.insts());
    let frames = insts.filter_map(|inst| match &inst.op {
        Op::Call(callee, args) if program.functions[*callee].name == END_TICK => match args[..] {
            [Value::Const(frames)] => Some(frames.unsigned().into()),
            _ => None,
        },
        _ => None,
    });
    frames.min()
}

/// Counts the tick in progress.
struct Meter {
    calls: Calls,
    cycles: Cycles,
    tick: Tick,
    /// Of the redraw in progress.
    redrawn: i64,
    /// Cycles that go to the next instruction.
    carried: i64,
}

impl Meter {
    fn new(calls: Calls) -> Meter {
        Meter { calls, cycles: Cycles::default(), tick: Tick::default(), redrawn: 0, carried: 0 }
    }

    /// Runs one instruction, and tells whether the tick or the program has ended.
    fn step(&mut self, play: &mut Play<'_>) -> Result<bool, Report> {
        let busy =
            |machine: &dyn Machine| (machine.work().cycles - machine.waiting().cycles) as i64;
        let (address, before) = (play.machine.address(), busy(&*play.machine));
        let was_redrawing = play.machine.is_redrawing();
        let progress = play.advance(1)?;
        let spent = busy(&*play.machine) - before + std::mem::take(&mut self.carried);
        match (was_redrawing, play.machine.is_redrawing()) {
            // Entering the interrupt is charged to its first instruction.
            (false, true) => self.carried = spent,
            (_, goes_on) => {
                let site = self.calls.arrive(address, was_redrawing);
                *self.cycles.entry(site).or_default() += spent;
                *(if was_redrawing { &mut self.redrawn } else { &mut self.tick.game }) += spent;
                if was_redrawing && !goes_on {
                    self.tick.redraw = self.tick.redraw.max(std::mem::take(&mut self.redrawn));
                }
            }
        }
        Ok(progress != Progress::Running)
    }
}
