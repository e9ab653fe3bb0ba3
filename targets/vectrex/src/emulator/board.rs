//! The console's address decoding.

use super::cpu::{Bus, IRQ_VECTOR};
use super::via::Via;
use crate::memory_map::{COLD_START_FLAG, HIGH_SCORE, IRQ_SLOT, OVERRUN_CELL, RAM};

const RAM_LEN: usize = (RAM.end - RAM.start) as usize;
/// What the BIOS leaves in its cold-start flag.
const BOOTED: u16 = 0x7321;
/// In that flag, this keeps the layer's `entropy.terz` from adding anything to the seed.
const REPLAY: u16 = 0x5250;

#[derive(Clone)]
pub struct Board<'a> {
    rom: &'a [u8],
    pub ram: [u8; RAM_LEN],
    pub via: Via,
    /// [`Via::interrupt_due`], which changes only when the VIA is touched.
    pub interrupt_due: u64,
    /// Set by a write, until somebody has looked.
    pub via_written: bool,
    /// The first thing that a console would not have survived.
    pub crash: Option<String>,
}

impl<'a> Board<'a> {
    /// RAM holds junk, whose 16-bit words below the IRQ slot add up to `seed`.
    pub fn new(rom: &'a [u8], seed: u16) -> Board<'a> {
        let mut junk = fastrand::Rng::with_seed(seed.into());
        let mut ram = [0; RAM_LEN];
        junk.fill(&mut ram);
        write_bios_cells(&mut ram, REPLAY);
        let words = ram[2..usize::from(IRQ_SLOT - RAM.start)].as_chunks().0.iter();
        let first = words.fold(seed, |rest, &word| rest.wrapping_sub(u16::from_be_bytes(word)));
        ram[..2].copy_from_slice(&first.to_be_bytes());
        Board {
            rom,
            ram,
            via: Via::after_bios(),
            interrupt_due: u64::MAX,
            via_written: false,
            crash: None,
        }
    }

    /// Changes a byte of RAM before the start, and not the sum that gives the seed.
    pub fn preset(&mut self, address: u16, byte: u8) {
        let old = std::mem::replace(&mut self.ram[usize::from(address - RAM.start)], byte);
        let change = u16::from(old).wrapping_sub(byte.into())
            << if address.is_multiple_of(2) { 8 } else { 0 };
        let first = u16::from_be_bytes([self.ram[0], self.ram[1]]).wrapping_add(change);
        self.ram[..2].copy_from_slice(&first.to_be_bytes());
    }

    /// Each byte is the low byte of its address, as in vecx.
    pub fn fill_with_pattern(&mut self) {
        self.ram = std::array::from_fn(|offset| offset as u8);
        write_bios_cells(&mut self.ram, BOOTED);
    }

    /// Reads ROM or RAM, with no effect.
    pub fn peek(&self, address: u16) -> Option<u8> {
        match address {
            // The rest of an EPROM is erased.
            ..0x8000 if address as usize >= self.rom.len() => Some(0xFF),
            ..0x8000 => Some(self.rom[address as usize]),
            0xC800..0xD000 => Some(self.ram[address as usize % RAM_LEN]),
            IRQ_VECTOR..=0xFFF9 => Some(IRQ_SLOT.to_be_bytes()[address as usize % 2]),
            _ => None,
        }
    }

    fn touch_via<T: Default>(&mut self, outcome: Result<T, impl ToString>) -> T {
        self.interrupt_due = self.via.interrupt_due();
        outcome.unwrap_or_else(|violation| self.fail(violation.to_string()))
    }

    #[cold]
    pub fn fail<T: Default>(&mut self, message: String) -> T {
        self.crash.get_or_insert(message);
        T::default()
    }
}

fn write_bios_cells(ram: &mut [u8; RAM_LEN], flag: u16) {
    let cells = [
        (HIGH_SCORE, &b"     0\x80"[..]),
        (OVERRUN_CELL, &[0; 2]),
        (COLD_START_FLAG, &flag.to_be_bytes()),
    ];
    for (address, bytes) in cells {
        ram[usize::from(address - RAM.start)..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Bus for Board<'_> {
    fn read(&mut self, address: u16, at: u64) -> u8 {
        if let Some(byte) = self.peek(address) {
            return byte;
        }
        match address {
            0xD000..0xD800 => {
                let outcome = self.via.read(address as u8 & 0x0F, at);
                self.touch_via(outcome)
            }
            0xE000.. => {
                self.fail(format!("use of the BIOS at ${address:04X}; the emulator has none"))
            }
            _ => self.fail(format!("read of ${address:04X}, where there is no memory")),
        }
    }

    fn write(&mut self, address: u16, value: u8, at: u64) {
        match address {
            0xC800..0xD000 => self.ram[address as usize % RAM_LEN] = value,
            0xD000..0xD800 => {
                self.via_written = true;
                let outcome = self.via.write(address as u8 & 0x0F, value, at);
                self.touch_via(outcome)
            }
            ..0x8000 | 0xE000.. => self.fail(format!("write to ROM at ${address:04X}")),
            _ => self.fail(format!("write to ${address:04X}, where there is no memory")),
        }
    }
}
