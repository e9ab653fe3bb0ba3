//! A Vectrex, which runs the cartridge that a user would flash. It has no BIOS: it checks the
//! header and starts the cartridge as the BIOS would.

mod analogue;
mod board;
mod cpu;
mod execute;
mod sound;
mod tube;
mod via;

pub use cpu::{Bus, Cpu, Sleep, Undocumented};

use crate::header;
use crate::memory_map::{CLOCK_HERTZ, FRAME_CYCLES, RAM};
use analogue::{Counts, Recording};
use board::Board;
use std::collections::BTreeMap;
use std::time::Duration;
use terzet_backend::{Keys, Machine, Screen, Sound, Stop, Work};
use terzet_ir::Field;

/// The layer delays the next frame if this one leaves the game less than 1,024 cycles.
pub const FRAME_BUDGET: u64 = FRAME_CYCLES - 1_024;

/// What the emulator must know about a program to report on it. None of it changes the run.
#[derive(Clone, Debug, Default)]
pub struct Landmarks {
    /// Running the instruction here ends a tick.
    pub tick: Option<u16>,
    /// Arriving at one of these stops the program.
    pub stops: BTreeMap<u16, Stop>,
    /// The stack may not grow below this.
    pub variables_end: u16,
    pub traced: BTreeMap<Field, Traced>,
}

#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub address: u16,
    pub stride: u16,
    pub bytes: u16,
}

/// One run of the interrupt handler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub cycles: u64,
    /// Pictures, glyphs and runs of wall, each of which starts from the centre.
    pub shapes: u64,
    pub lines: u64,
    pub moves: u64,
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Frame { cycles, shapes, lines, moves } = self;
        write!(f, "{cycles} cycles of the {FRAME_BUDGET} it may, ")?;
        write!(f, "for {shapes} shapes with {lines} lines and {moves} dark moves")
    }
}

/// How things stood when the handler was entered.
#[derive(Clone, Copy)]
struct Interruption {
    stack: u16,
    cycles: u64,
    counts: Counts,
}

#[derive(Clone)]
pub struct Console<'a> {
    cpu: Cpu,
    board: Board<'a>,
    landmarks: &'a Landmarks,
    /// Start-up comes first and holds all the stops, so few addresses need looking up.
    last_stop: u16,
    stopped_at: Option<u16>,
    instructions: u64,
    asleep: u64,
    interruption: Option<Interruption>,
    frames: u64,
    worst_frame: Frame,
}

impl<'a> Console<'a> {
    pub fn new(cartridge: &'a [u8], landmarks: &'a Landmarks, seed: u16) -> Console<'a> {
        let mut board = Board::new(cartridge, seed);
        let pc = header::start_address(cartridge)
            .unwrap_or_else(|| board.fail("the BIOS would not accept this header".into()));
        let [a, b] = [board.ram[2], board.ram[3]];
        let [x, y, u] = [4, 6, 8].map(|n| u16::from_be_bytes([board.ram[n], board.ram[n + 1]]));
        let cc = board.ram[10] | cpu::flag::IRQ_MASK | cpu::flag::FIRQ_MASK;
        Console {
            cpu: Cpu { a, b, x, y, u, cc, pc, s: 0xCBEA, dp: 0xD0, cycles: 0, sleep: None },
            board,
            landmarks,
            last_stop: landmarks.stops.keys().copied().max().unwrap_or(0),
            stopped_at: None,
            instructions: 0,
            asleep: 0,
            interruption: None,
            frames: 0,
            worst_frame: Frame::default(),
        }
    }

    /// The longest frame so far.
    pub fn worst_frame(&self) -> Frame {
        self.worst_frame
    }

    /// Enters the handler if an interrupt is due, or lets time pass until one is.
    fn attend_to_interrupt(&mut self) {
        if self.cpu.sleep.is_some() && self.board.interrupt_due != u64::MAX {
            self.asleep += self.board.interrupt_due.saturating_sub(self.cpu.cycles);
            self.cpu.cycles = self.cpu.cycles.max(self.board.interrupt_due);
        }
        let cycles = self.cpu.cycles;
        if cycles >= self.board.interrupt_due && self.cpu.request_interrupt(&mut self.board) {
            let counts = self.board.via.analogue.counts;
            self.interruption = Some(Interruption { stack: self.cpu.s, cycles, counts });
        }
        if self.cpu.sleep.is_some() {
            self.board.fail("wait for an interrupt that cannot come".into())
        }
    }

    fn end_frame(&mut self, start: Interruption) {
        let counts = self.board.via.analogue.counts;
        self.worst_frame = self.worst_frame.max(Frame {
            cycles: self.cpu.cycles - start.cycles,
            shapes: counts.zeroings - start.counts.zeroings,
            lines: counts.lines - start.counts.lines,
            moves: counts.moves - start.counts.moves,
        });
        self.frames += 1;
        self.interruption = None;
    }

    fn arrival(&mut self, from: u16) -> Option<Stop> {
        let stop = self.landmarks.stops.get(&self.cpu.pc)?;
        if *stop != Stop::Halt {
            self.stopped_at = Some(from);
        }
        Some(stop.clone())
    }

    /// Runs on regardless of ticks and the halt, for a few frames at most.
    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let limit = self.cpu.cycles + 8 * FRAME_CYCLES;
        while !done(self) && self.cpu.cycles < limit && self.board.crash.is_none() {
            self.step();
        }
    }
}

impl Machine for Console<'_> {
    fn step(&mut self) -> Option<Stop> {
        if self.cpu.cycles >= self.board.interrupt_due || self.cpu.sleep.is_some() {
            let was_redrawing = self.is_redrawing();
            self.attend_to_interrupt();
            // Entering the handler is a step of its own, so that `address` names each instruction.
            if !was_redrawing && self.is_redrawing() && self.board.crash.is_none() {
                return None;
            }
        }
        let pc = self.cpu.pc;
        if self.board.crash.is_none() {
            self.instructions += 1;
            if self.cpu.step(&mut self.board).is_err() {
                self.board.fail(format!("undocumented instruction at ${pc:04X}"))
            } else if self.cpu.s < self.landmarks.variables_end || self.cpu.s > RAM.end {
                self.board.fail(format!("the stack has left its room, at ${:04X}", self.cpu.s))
            }
        }
        if let Some(message) = &self.board.crash {
            self.stopped_at.get_or_insert(pc);
            return Some(Stop::Crash(message.clone()));
        }
        if let Some(start) = self.interruption
            && self.cpu.s > start.stack
        {
            self.end_frame(start);
        }
        match self.landmarks.tick {
            Some(tick) if tick == pc => Some(Stop::Tick),
            _ if self.cpu.pc <= self.last_stop => self.arrival(pc),
            _ => None,
        }
    }

    fn address(&self) -> u32 {
        self.stopped_at.unwrap_or(self.cpu.pc).into()
    }

    fn work(&self) -> Work {
        Work { instructions: self.instructions, cycles: self.cpu.cycles }
    }

    fn waiting(&self) -> Work {
        Work { instructions: 0, cycles: self.asleep }
    }

    fn elapsed(&self) -> Duration {
        Duration::from_micros(self.cpu.cycles * 1_000_000 / CLOCK_HERTZ)
    }

    fn frame_cycles(&self) -> Option<u64> {
        Some(FRAME_CYCLES)
    }

    fn is_redrawing(&self) -> bool {
        self.interruption.is_some()
    }

    fn set_keys(&mut self, keys: Keys) {
        self.board.via.keys = keys;
    }

    fn read(&self, field: Field, element: u32) -> Option<u32> {
        let traced = self.landmarks.traced.get(&field)?;
        let start = traced.address + element as u16 * traced.stride;
        (start..start + traced.bytes)
            .try_fold(0, |value, address| Some(value << 8 | u32::from(self.board.peek(address)?)))
    }

    /// The next whole frame. A program that draws with no interrupt is watched for several.
    fn screen(&self) -> Screen {
        let mut ahead = self.clone();
        ahead.run_until(|console| console.interruption.is_none());
        ahead.board.via.analogue.recording = Some(Recording::default());
        let frames = ahead.frames;
        ahead.run_until(|console| console.frames > frames);
        tube::screen(&ahead.board.via.analogue.recording.unwrap_or_default())
    }

    fn sound(&self) -> Option<Sound> {
        self.board.via.sound.sound()
    }

    fn warning(&self) -> Option<String> {
        let worst = self.worst_frame;
        (worst.cycles > FRAME_BUDGET)
            .then(|| format!("the picture fell below 50 Hz: a frame took {worst}"))
    }
}
