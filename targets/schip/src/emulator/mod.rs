//! An HP-48SX running SCHIP 1.1, with time counted in Saturn cycles.

mod display;
mod execute;
mod quirks;
#[cfg(test)]
mod tests;

pub use quirks::{Interpreter, Quirks};

use crate::instruction::{Instruction, Reg};
use crate::{MEMORY_BYTES, ROM_LIMIT, ROM_START};
use cranelift_entity::EntityRef;
use display::Display;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;
use terzet_backend::{
    BuildError, Generator, Input, Machine, Saves, Screen, Sound, Stop, Usage, Wave, Work,
};
use terzet_ir::Field;

const FRAME_RATE: u64 = 64;
const OCTO_FRAME_RATE: u64 = 60;
const FRAME_CYCLES: u64 = 21_900;
/// The buzzer has one pitch. This one is the emulator's choice.
const BUZZER_HERTZ: u32 = 880;
/// The keypad's number for each of a player's keys. The first's are W S A D E Q Z X in Octo.
pub const KEYPAD: [[u8; 8]; 2] = [[5, 8, 7, 9, 6, 4, 10, 0], [2, 12, 1, 3, 13, 14, 15, 11]];
/// The name of the flag registers among the saves.
const FLAGS: &str = "flags";
const BIG_FONT: u16 = 80;
/// Hexadecimal digits, a row to a nibble.
const FONT: [u32; 16] = [
    0xF999F, 0x26227, 0xF1F8F, 0xF1F1F, 0x99F11, 0xF8F1F, 0xF8F9F, 0xF1244, // 0 to 7
    0xF9F9F, 0xF9F1F, 0xF9F99, 0xE9E9E, 0xF888F, 0xE999E, 0xF8F8F, 0xF8F88, // 8 to F
];

/// What the compiler knows about a ROM. It is only looked at: the run is the same without it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Probes {
    /// What to report when the instruction at an address has run.
    pub stops: BTreeMap<u16, Stop>,
    pub fields: BTreeMap<Field, Location>,
}

/// Elements are big-endian.
#[derive(Clone, Debug)]
pub(crate) enum Location {
    Registers(Vec<Reg>),
    Memory { address: u16, stride: u32, bytes: u32 },
}

#[derive(Clone)]
pub struct Calculator {
    memory: Vec<u8>,
    v: [u8; 16],
    i: u16,
    pc: u16,
    stack: Vec<u16>,
    flags: [u8; 16],
    display: Display,
    /// The frames at which the timers reach zero.
    delay_ends: u64,
    buzzer_ends: u64,
    keypad: u16,
    /// The key that went down during a wait for a key, which ends when it is released.
    awaited: Option<u8>,
    generator: Generator,
    has_drawn: bool,
    work: Work,
    waiting: Work,
    /// Where and when the delay timer was last found running.
    last_poll: Option<(u16, Work)>,
    /// Without these, each frame counts as a tick.
    probes: Option<Probes>,
    /// Instructions a frame, if time is Octo's. Each then counts as one cycle.
    octo_rate: Option<NonZeroU32>,
    interpreter: Interpreter,
    quirks: Quirks,
}

impl Calculator {
    /// Switches on with anyone's `.ch8`. `random` draws from the shared generator, from `seed`.
    pub fn boot(rom: &[u8], seed: u16) -> Result<Calculator, BuildError> {
        let used = u32::try_from(rom.len()).unwrap_or(u32::MAX);
        Usage { resource: "ROM", used, limit: ROM_LIMIT, unit: "bytes" }.checked(Vec::new)?;
        Ok(Calculator::loaded(rom, seed, Interpreter::Schip))
    }

    /// Switches on with a ROM of ours, which must not count on what the registers hold.
    pub(crate) fn boot_probed(
        rom: &[u8],
        seed: u16,
        interpreter: Interpreter,
        probes: Probes,
    ) -> Calculator {
        let mut junk = Generator::new(0xBAD5);
        let v = std::array::from_fn(|_| junk.draw());
        Calculator {
            v,
            i: 0xFFF,
            probes: Some(probes),
            ..Calculator::loaded(rom, seed, interpreter)
        }
    }

    fn loaded(rom: &[u8], seed: u16, interpreter: Interpreter) -> Calculator {
        let rows = |glyph: u32| (0..5).rev().map(move |row| (glyph >> (4 * row) << 4) as u8);
        let small = FONT.into_iter().flat_map(rows);
        let enlarged = |row: u8| [(display::doubled(u16::from(row) << 8) >> 120) as u8; 2];
        let big = small.clone().take(50).flat_map(enlarged);
        let mut junk = Generator::new(0x4A4B);
        let junk = std::iter::repeat_with(|| junk.draw());
        let mut memory: Vec<u8> = small.chain(big).chain(junk).take(MEMORY_BYTES).collect();
        memory[usize::from(ROM_START)..][..rom.len()].copy_from_slice(rom);
        let mut calculator = Calculator {
            memory,
            v: [0; 16],
            i: 0,
            pc: ROM_START,
            stack: Vec::new(),
            flags: [0; 16],
            display: Display::new(),
            delay_ends: 0,
            buzzer_ends: 0,
            keypad: 0,
            awaited: None,
            generator: Generator::new(seed),
            has_drawn: false,
            work: Work::default(),
            waiting: Work::default(),
            last_poll: None,
            probes: None,
            octo_rate: None,
            interpreter,
            quirks: interpreter.quirks(),
        };
        if interpreter == Interpreter::Octo {
            calculator.prepare_octo_memory(rom.len());
        }
        calculator
    }

    /// Changes a variable of a ROM of ours, as a debugger would.
    pub fn write(&mut self, field: Field, element: u32, value: u32) {
        let bytes = value.to_le_bytes();
        match self.probes.as_ref().and_then(|probes| probes.fields.get(&field)) {
            Some(Location::Registers(regs)) => {
                regs.iter().rev().zip(bytes).for_each(|(reg, byte)| self.v[reg.index()] = byte);
            }
            Some(&Location::Memory { address, stride, bytes: len }) => {
                let start = usize::from(address) + (element * stride) as usize;
                let place = self.memory[start..start + len as usize].iter_mut().rev();
                place.zip(bytes).for_each(|(old, byte)| *old = byte);
            }
            None => {}
        }
    }

    pub fn registers(&self) -> [u8; 16] {
        self.v
    }

    pub fn i(&self) -> u16 {
        self.i
    }

    pub fn memory(&self) -> &[u8] {
        &self.memory
    }

    fn frame(&self) -> u64 {
        self.work.cycles / self.frame_cycles()
    }

    fn frame_cycles(&self) -> u64 {
        self.octo_rate.map_or(FRAME_CYCLES, |rate| rate.get().into())
    }

    fn time_of(&self, cycles: u64) -> Duration {
        let frame_rate = if self.octo_rate.is_some() { OCTO_FRAME_RATE } else { FRAME_RATE };
        Duration::from_secs_f64(cycles as f64 / (self.frame_cycles() * frame_rate) as f64)
    }

    fn wait_for_frame(&mut self, since: Work) {
        let cycles = self.frame_cycles() - since.cycles % self.frame_cycles();
        self.work.cycles += cycles;
        self.waiting.cycles += cycles;
    }

    fn fetch(&self) -> Result<Instruction<u16>, Stop> {
        let Some(&[high, low]) = self.memory.get(usize::from(self.pc)..usize::from(self.pc) + 2)
        else {
            return Err(Stop::Crash("the program ran past the end of memory".into()));
        };
        let word = u16::from_be_bytes([high, low]);
        Instruction::decode(word)
            .ok_or_else(|| Stop::Crash(format!("SCHIP 1.1 has no instruction {word:04X}")))
    }
}

impl Machine for Calculator {
    fn step(&mut self) -> Option<Stop> {
        let (address, frame) = (self.pc, self.frame());
        let outcome = self.fetch().and_then(|instruction| self.execute_with_quirks(instruction));
        let probed = match &self.probes {
            Some(probes) => probes.stops.get(&address).cloned(),
            None => (self.frame() != frame).then_some(Stop::Tick),
        };
        match outcome {
            Ok(()) => probed,
            Err(stop) => {
                self.pc = address;
                probed.filter(|probed| matches!(probed, Stop::Fault(_))).or(Some(stop))
            }
        }
    }

    fn address(&self) -> u32 {
        self.pc.into()
    }

    fn work(&self) -> Work {
        self.work
    }

    fn effort(&self) -> u64 {
        /// Only an instruction that draws or moves many bytes takes more.
        const SIMPLE_CYCLES: u64 = 1000;
        self.work.instructions.max((self.work.cycles - self.waiting.cycles) / SIMPLE_CYCLES)
    }

    fn waiting(&self) -> Work {
        self.waiting
    }

    fn elapsed(&self) -> Duration {
        self.time_of(self.work.cycles)
    }

    fn frame_cycles(&self) -> Option<u64> {
        Some(FRAME_CYCLES)
    }

    fn set_input(&mut self, input: Input) {
        self.keypad = input.held_of(KEYPAD).fold(input.keypad, |keypad, key| keypad | 1 << key);
    }

    fn saves(&self) -> Saves {
        Saves::from([(FLAGS.into(), self.flags[..8].into())])
    }

    fn restore(&mut self, saves: &Saves) {
        let saved = saves.get(FLAGS).into_iter().flatten();
        self.flags.iter_mut().zip(saved).for_each(|(flag, &byte)| *flag = byte);
    }

    /// Presses ENTER, which clears nothing.
    fn restart(&mut self, seed: u16) -> bool {
        self.pc = ROM_START;
        self.stack.clear();
        (self.generator, self.has_drawn) = (Generator::new(seed), false);
        true
    }

    fn read(&self, field: Field, element: u32) -> Option<u32> {
        let append = |value: u32, byte: u8| value << 8 | u32::from(byte);
        Some(match self.probes.as_ref()?.fields.get(&field)? {
            Location::Registers(regs) => regs.iter().map(|reg| self.v[reg.index()]).fold(0, append),
            Location::Memory { address, stride, bytes } => {
                let start = usize::from(*address) + (element * stride) as usize;
                self.memory.get(start..start + *bytes as usize)?.iter().copied().fold(0, append)
            }
        })
    }

    fn generator_state(&self) -> Option<u16> {
        self.has_drawn.then(|| self.generator.state())
    }

    fn screen(&self) -> Screen {
        self.display.screen()
    }

    fn sound(&self) -> Sound {
        if self.frame() >= self.buzzer_ends {
            return Sound::default();
        }
        let ends = self.time_of(self.buzzer_ends * self.frame_cycles());
        Sound::single(Wave::Square, BUZZER_HERTZ, ends)
    }

    fn set_octo_rate(&mut self, instructions: NonZeroU32) {
        self.octo_rate = Some(instructions);
    }
}
