//! A Vectrex, which runs the cartridge that a user would flash. It has no BIOS: it checks the
//! header and starts the cartridge as the BIOS would.

mod analogue;
mod board;
mod cpu;
mod ds2431;
mod execute;
mod pace;
mod sound;
mod tube;
mod via;

pub use cpu::{Bus, Cpu, Sleep, Undocumented};

use crate::header;
use crate::memory_map::{CLOCK_HERTZ, FRAME_CYCLES, OVERRUN_CELL, STACK_TOP};
use analogue::Recording;
use board::Board;
use ds2431::Ds2431;
use pace::Pace;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;
use terzet_backend::{Input, Machine, Saves, Screen, Sound, Stop, Work};
use terzet_ir::Field;

const UNCLAIMED_VIA: &str = "the game wrote to the VIA while a frame could interrupt it; do that \
    between `via.claim()` and `via.release()`, or in EACH_FRAME";

/// Their names among the saves.
const KEPT_RAM: &str = "ram";
const EEPROM: &str = "eeprom";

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
    pub display: Option<DisplayMarks>,
    /// The RAM in which a save outlives a reset.
    pub kept: Range<u16>,
    pub has_eeprom: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub address: u16,
    pub stride: u16,
    pub bytes: u16,
}

/// The addresses in the layer that show how a game keeps time.
#[derive(Clone, Copy, Debug)]
pub struct DisplayMarks {
    /// A frame starts here, in the handler or in `tick()`.
    pub frame_begins: u16,
    /// B is three times the number of a `display.Mode`.
    pub mode_begins: u16,
    /// From here on, either kind of frame is in the handler.
    pub scene_ends: u16,
    /// The variable that counts the frames of this tick.
    pub frames_passed: u16,
    pub list_bytes: u32,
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
    /// While the handler runs, S as it found it. A frame that `tick()` draws has none at first.
    interruption: Option<u16>,
    /// The handler may put a frame off, and draw nothing.
    is_in_frame: bool,
    frames: u64,
    pace: Pace,
}

impl<'a> Console<'a> {
    pub fn new(cartridge: &'a [u8], landmarks: &'a Landmarks, seed: u16) -> Console<'a> {
        let mut board = Board::new(cartridge, seed);
        board.via.eeprom = landmarks.has_eeprom.then(Ds2431::new);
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
            is_in_frame: false,
            frames: 0,
            pace: Pace::default(),
        }
    }

    /// Enters the handler if an interrupt is due, or lets time pass until one is.
    fn attend_to_interrupt(&mut self) {
        if self.cpu.sleep.is_some() && self.board.interrupt_due != u64::MAX {
            self.asleep += self.board.interrupt_due.saturating_sub(self.cpu.cycles);
            self.cpu.cycles = self.cpu.cycles.max(self.board.interrupt_due);
        }
        let (cycles, due) = (self.cpu.cycles, self.board.interrupt_due);
        if cycles >= due && self.cpu.request_interrupt(&mut self.board) {
            self.interruption = Some(self.cpu.s);
            if self.landmarks.display.is_none() {
                self.begin_frame();
            }
        }
        if self.cpu.sleep.is_some() {
            self.board.fail("wait for an interrupt that cannot come".into())
        }
    }

    fn begin_frame(&mut self) {
        self.is_in_frame = true;
        self.pace.begin_frame(self.board.interrupt_due.min(self.cpu.cycles), self.cpu.cycles);
    }

    /// `pc` is the instruction that has just run.
    fn follow_frame(&mut self, pc: u16) {
        let (cycles, mode) = (self.cpu.cycles, usize::from(self.cpu.b / 3));
        match self.landmarks.display {
            Some(marks) if pc == marks.frame_begins => {
                self.begin_frame();
                let calibrated = self.board.peek(OVERRUN_CELL).expect("it is in RAM");
                self.board.via.analogue.overrun.calibrated = calibrated;
            }
            Some(marks) if pc == marks.mode_begins && self.is_in_frame => {
                self.pace.turn_to(mode, cycles)
            }
            Some(marks) if pc == marks.scene_ends => {
                self.pace.turn_to(pace::UPKEEP, cycles);
                self.interruption = Some(self.cpu.s);
            }
            _ => {}
        }
        if self.interruption.take_if(|stack| self.cpu.s > *stack).is_some()
            && std::mem::take(&mut self.is_in_frame)
        {
            self.pace.end_frame(cycles);
            self.frames += 1;
        }
    }

    fn end_tick(&mut self) -> Stop {
        if let Some(marks) = self.landmarks.display
            && let Some(passed) = self.board.peek(marks.frames_passed)
        {
            let (now, due) = (self.cpu.cycles, self.board.interrupt_due);
            let next = if due == u64::MAX { now } else { due.max(now) };
            let chip = self.board.via.eeprom.as_mut();
            let saves = chip.is_some_and(|chip| std::mem::take(&mut chip.was_used));
            self.pace.end_tick(self.cpu.b, passed, next, saves);
            if self.cpu.a != 0 {
                self.pace.overflow(marks.list_bytes);
            }
        }
        Stop::Tick
    }

    /// Whether a frame could start now, and undo what the game is telling the VIA.
    fn frames_are_free(&self) -> bool {
        self.landmarks.display.is_some() && self.cpu.cc & cpu::flag::IRQ_MASK == 0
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
            } else if self.cpu.s < self.landmarks.variables_end || self.cpu.s > STACK_TOP {
                self.board.fail(format!("the stack has left its room, at ${:04X}", self.cpu.s))
            } else if std::mem::take(&mut self.board.via_written) && self.frames_are_free() {
                self.board.fail(UNCLAIMED_VIA.into())
            } else if self.landmarks.tick == Some(pc) && self.is_redrawing() {
                self.board.fail("EACH_FRAME called `tick()`, which waits for a frame".into())
            }
        }
        if let Some(message) = &self.board.crash {
            self.stopped_at.get_or_insert(pc);
            return Some(Stop::Crash(message.clone()));
        }
        self.follow_frame(pc);
        match self.landmarks.tick {
            Some(tick) if tick == pc => Some(self.end_tick()),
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
        self.is_in_frame || self.interruption.is_some()
    }

    fn set_input(&mut self, input: Input) {
        self.board.via.controllers = input.players;
    }

    fn saves(&self) -> Saves {
        let ram: Vec<u8> = self.landmarks.kept.clone().flat_map(|it| self.board.peek(it)).collect();
        let chip = self.board.via.eeprom.as_ref().map(|chip| (EEPROM.into(), chip.memory.into()));
        (!ram.is_empty()).then(|| (KEPT_RAM.into(), ram)).into_iter().chain(chip).collect()
    }

    fn restore(&mut self, saves: &Saves) {
        let saved = |name| saves.get(name).into_iter().flatten().copied();
        for (address, byte) in self.landmarks.kept.clone().zip(saved(KEPT_RAM)) {
            self.board.preset(address, byte);
        }
        let cells = self.board.via.eeprom.iter_mut().flat_map(|chip| &mut chip.memory);
        cells.zip(saved(EEPROM)).for_each(|(cell, byte)| *cell = byte);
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
        ahead.run_until(|console| !console.is_redrawing());
        ahead.board.via.analogue.recording = Some(Recording::default());
        let frames = ahead.frames;
        ahead.run_until(|console| console.frames > frames);
        tube::screen(&ahead.board.via.analogue.recording.unwrap_or_default())
    }

    fn sound(&self) -> Sound {
        self.board.via.sound.sound()
    }

    fn fill_ram_with_pattern(&mut self) {
        self.board.fill_with_pattern();
    }

    fn remove_eeprom(&mut self) {
        self.board.via.eeprom = None;
    }

    fn set_overrun(&mut self, cycles: u8) {
        self.board.via.analogue.overrun.real = cycles;
    }

    fn warning(&self) -> Option<String> {
        self.pace.warning()
    }

    fn late_ticks(&self) -> Option<u64> {
        Some(self.pace.late_ticks)
    }
}
