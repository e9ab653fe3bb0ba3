//! Whether a game keeps time: what its frames are spent on, and which of its ticks are late.

use crate::memory_map::FRAME_CYCLES;
use itertools::Itertools;
use std::fmt;

/// The layer delays the next frame if this one leaves the game less than 1,024 cycles.
pub const FRAME_BUDGET: u64 = FRAME_CYCLES - 1_024;
/// A frame may start this late, which is 2 ms, while the layer changes its list.
const LONGEST_DELAY: u64 = FRAME_CYCLES / 10;
/// A tick is late if it outlasts its frames by more than one part in this many.
const TOLERANCE: u64 = 50;
const CYCLES_PER_MS: u64 = FRAME_CYCLES / 20;

/// The layer's `display.Mode`s, and then the rest of a frame.
const USES: [&str; 10] = [
    "walls",
    "boxes",
    "lines",
    "actors, figures and dots",
    "tiles",
    "the walls' patterns",
    "text",
    "large text",
    "text boxes",
    "the beam's sweep, controls, sound and EACH_FRAME",
];
pub const UPKEEP: usize = USES.len() - 1;

/// The cycles of one run of the interrupt handler, by use.
#[derive(Clone, Copy, Default)]
struct Frame([u64; USES.len()]);

impl Frame {
    fn cycles(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let uses = self.0.iter().zip(USES).filter(|&(&cycles, _)| cycles > 0).sorted().rev();
        let uses = uses.map(|(cycles, what)| format!("{cycles} for {what}")).join("; ");
        write!(f, "{} cycles of the {FRAME_BUDGET} it may: {uses}", self.cycles())
    }
}

#[derive(Clone, Default)]
pub struct Pace {
    frame: Frame,
    /// What the cycles since `since` count for.
    current: usize,
    since: u64,
    worst_frame: Frame,
    ticks: u64,
    pub late_ticks: u64,
    /// When the frame that shows the last tick begins.
    shown: u64,
    /// How many cycles the latest tick lost, and its number.
    latest: (u64, u64),
    /// The longest that a frame was held back, and in which tick.
    delay: (u64, u64),
    /// The first tick whose scene outgrew the list, and the list's bytes.
    overflow: Option<(u64, u32)>,
}

impl Pace {
    pub fn begin_frame(&mut self, due: u64, at: u64) {
        if self.ticks > 1 {
            self.delay = self.delay.max((at - due, self.ticks));
        }
        (self.frame, self.current, self.since) = (Frame::default(), UPKEEP, at);
    }

    pub fn turn_to(&mut self, part: usize, at: u64) {
        self.frame.0[self.current] += at - self.since;
        (self.current, self.since) = (part.min(UPKEEP), at);
    }

    pub fn end_frame(&mut self, at: u64) {
        self.turn_to(UPKEEP, at);
        if self.frame.cycles() > self.worst_frame.cycles() {
            self.worst_frame = self.frame;
        }
    }

    /// A tick of `frames` has done its work when `passed` have begun, and the next begins at `next`.
    /// It loses time by missing its last frame, or by holding any back. The first includes start-up,
    /// and one that `saves` to a chip cannot be quick.
    pub fn end_tick(&mut self, frames: u8, passed: u8, next: u64, saves: bool) {
        self.ticks += 1;
        let shown =
            next + u64::from(frames.saturating_sub(passed).saturating_sub(1)) * FRAME_CYCLES;
        let budget = u64::from(frames) * FRAME_CYCLES;
        let lost = shown.saturating_sub(std::mem::replace(&mut self.shown, shown) + budget);
        if self.ticks > 1 && !saves && lost > budget / TOLERANCE {
            self.late_ticks += 1;
            self.latest = self.latest.max((lost, self.ticks));
        }
    }

    pub fn overflow(&mut self, list_bytes: u32) {
        self.overflow.get_or_insert((self.ticks, list_bytes));
    }

    /// The worst thing that a player would have seen.
    pub fn warning(&self) -> Option<String> {
        let Pace { worst_frame, ticks, late_ticks, latest: (lost, tick), .. } = self;
        let (delay, delayed_tick) = self.delay;
        if let Some((tick, bytes)) = self.overflow {
            Some(format!(
                "the picture flickered: in tick {tick} the scene outgrew the {bytes} bytes of its \
                display list, and was drawn piece by piece; show less, or leave the list more RAM"
            ))
        } else if worst_frame.cycles() > FRAME_BUDGET {
            Some(format!("the picture fell below 50 Hz: a frame took {worst_frame}"))
        } else if delay > LONGEST_DELAY {
            Some(format!(
                "the picture fell below 50 Hz: in tick {delayed_tick} a frame was held back for \
                {delay} cycles, by `via.claim()` or because the display list had no room for the \
                old scene beside the new (leave it more RAM, or `wipe(); tick();` first); the longest frame took {worst_frame}"
            ))
        } else {
            (*late_ticks > 0).then(|| {
                format!(
                    "the game fell below its tick rate: {late_ticks} of {} ticks were late, \
                    tick {tick} by {} ms; the longest frame took {worst_frame}",
                    ticks - 1,
                    (lost + CYCLES_PER_MS / 2) / CYCLES_PER_MS
                )
            })
        }
    }
}
