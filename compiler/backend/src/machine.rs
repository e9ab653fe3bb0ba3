//! An emulated machine. It has no window, clock or file in it.

use crate::{Desktop, Input, Sound, Wave};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;
use terzet_ir::{Fault, Field};

/// What a machine keeps from one play to the next, as named files.
pub type Saves = BTreeMap<String, Vec<u8>>;

pub trait Machine {
    /// Runs one instruction.
    fn step(&mut self) -> Option<Stop>;

    /// Runs until something happens, or for `instructions` at most.
    fn run(&mut self, instructions: u64) -> Option<Stop> {
        (0..instructions).find_map(|_| self.step())
    }

    /// Where the next instruction stands in the listing. After a fault or a crash, it is the
    /// instruction that stopped.
    fn address(&self) -> u32;

    /// All the work since the machine was switched on.
    fn work(&self) -> Work;

    /// What emulating that work has taken, counted in simple instructions. An instruction that
    /// draws, or that stands for many, counts for more than one.
    fn effort(&self) -> u64 {
        self.work().instructions
    }

    /// The part of that work which was spent waiting for a frame.
    fn waiting(&self) -> Work;

    /// The cycles, outside that waiting, in which a video circuit kept the processor from memory.
    fn stalls(&self) -> u64 {
        0
    }

    /// How long the real machine would have taken so far.
    fn elapsed(&self) -> Duration;

    /// The cycles from one of the display's frames to the next, on a machine that has a speed.
    fn frame_cycles(&self) -> Option<u64> {
        None
    }

    /// Whether it is inside the interrupt that draws a frame.
    fn is_redrawing(&self) -> bool {
        false
    }

    /// Input that is set at a [`Stop::Tick`] is exactly what the game sees until the next one.
    fn set_input(&mut self, input: Input);

    /// What would outlast the game if the power failed now. A Vectrex adds what a reset would keep.
    fn saves(&self) -> Saves;

    /// Before the first step, gives the machine what an earlier play has left.
    fn restore(&mut self, saves: &Saves);

    /// The menus, the dialogs and the disk, on a machine that has them.
    fn desktop(&mut self) -> Option<&mut Desktop> {
        None
    }

    /// Starts again without reloading the program. It is false if the machine has no key for that.
    fn restart(&mut self, _seed: u16) -> bool {
        false
    }

    /// Reads an element from the machine's memory or registers: of a traced field at a tick or after
    /// a halt, or of a volatile field at any time. `None` means that the field has no place, so it
    /// has its initial value.
    fn read(&self, field: Field, element: u32) -> Option<u32>;

    /// The state of the random generator, if the machine runs it in place of the runtime and has
    /// drawn from it.
    fn generator_state(&self) -> Option<u16> {
        None
    }

    /// What the player sees once the last tick is on screen. It does not disturb the run.
    fn screen(&self) -> Screen;

    fn sound(&self) -> Sound;

    /// The pitch in hertz, if a tone is sounding.
    fn tone(&self) -> Option<u32> {
        self.sound().lead().filter(|&(wave, _)| wave == Wave::Square).map(|(_, hertz)| hertz)
    }

    /// Before the first step, makes a SCHIP machine run as Octo does: so many instructions in each
    /// of 60 frames a second. Other machines have only their own speed.
    fn set_octo_rate(&mut self, _instructions: NonZeroU32) {}

    /// Before the first step, makes a Vectrex boot as it does in other emulators: with a fixed
    /// pattern in RAM, and no seed.
    fn fill_ram_with_pattern(&mut self) {}

    /// Gives a Vectrex a cartridge that lacks the EEPROM which its game asks for.
    fn remove_eeprom(&mut self) {}

    /// Makes a Vectrex's ramps outlast their counts by so many cycles, from 0 to 5.
    fn set_overrun(&mut self, _cycles: u8) {}

    /// How many ticks after the first have outlasted their frames, on a machine where the cycles
    /// of a tick's work do not tell.
    fn late_ticks(&self) -> Option<u64> {
        None
    }

    /// Something in the run so far that a player would notice, though the machine survives it.
    fn warning(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The game has ended a tick, and can go on.
    Tick,
    /// The [`Desktop`] has put up a dialog. Unless that is answered, the next step cancels it.
    Dialog,
    /// The entry function has returned, or the player has quit.
    Halt,
    Fault(Fault),
    /// The program did something that the real machine would not survive.
    Crash(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub instructions: u64,
    pub cycles: u64,
}

impl std::ops::Sub for Work {
    type Output = Work;

    fn sub(self, earlier: Work) -> Work {
        Work {
            instructions: self.instructions - earlier.instructions,
            cycles: self.cycles - earlier.cycles,
        }
    }
}

/// A picture of the machine's display, at its own resolution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    pub width: usize,
    pub height: usize,
    /// Rows from the top left. 0 is the background and 255 is full ink or beam.
    pub levels: Vec<u8>,
    /// The colours of levels 0 and 255.
    pub palette: [[u8; 3]; 2],
}
