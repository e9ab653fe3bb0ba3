//! The DS2431, an EEPROM on one wire, with the timing of Maxim's data sheet at standard speed.
//!
//! It answers as briefly as the sheet allows, so a program that works with it has every margin.

use super::analogue::Violation::{self, OneWire};
use crate::memory_map::CLOCK_HERTZ;
use std::ops::Range;

pub const BYTES: usize = 128;
const ROW: usize = 8;

// In microseconds.
const RESET: Range<u64> = 480..640;
/// From the end of a reset, when every chip pulls the line, and when it is ready.
const PRESENCE: Range<u64> = 60..75;
const READY: u64 = 480;
const ONE: Range<u64> = 5..15;
const ZERO: Range<u64> = 60..120;
const SLOT: u64 = 65;
const RECOVERY: u64 = 5;
/// The first revision's, which is the longest.
const PROGRAMMING: u64 = 12_500;

const SKIP_ROM: u8 = 0xCC;
const WRITE_SCRATCHPAD: u8 = 0x0F;
const COPY_SCRATCHPAD: u8 = 0x55;
const READ_MEMORY: u8 = 0xF0;

#[derive(Clone)]
pub struct Ds2431 {
    pub memory: [u8; BYTES],
    /// Set whenever the console pulls the line.
    pub was_used: bool,
    /// A whole row, and its address.
    scratchpad: Option<(u8, [u8; ROW])>,
    /// The bytes since the last reset, and the bits of the next.
    received: Vec<u8>,
    bits: Vec<bool>,
    fell_at: Option<u64>,
    /// The line may not fall before this.
    busy_until: u64,
    pulling: Range<u64>,
}

fn microseconds(cycle: u64) -> u64 {
    cycle * 1_000_000 / CLOCK_HERTZ
}

impl Ds2431 {
    pub fn new() -> Ds2431 {
        Ds2431 {
            memory: [0xFF; BYTES],
            was_used: false,
            scratchpad: None,
            received: Vec::new(),
            bits: Vec::new(),
            fell_at: None,
            busy_until: 0,
            pulling: 0..0,
        }
    }

    pub fn pulls(&self, cycle: u64) -> bool {
        self.pulling.contains(&microseconds(cycle))
    }

    /// The console pulls the line low, or lets it go.
    pub fn drive(&mut self, is_low: bool, cycle: u64) -> Result<(), Violation> {
        let now = microseconds(cycle);
        match (self.fell_at, is_low) {
            (None, true) if now < self.busy_until => Err(OneWire("the line to rest for longer")),
            (None, true) => {
                (self.fell_at, self.was_used) = (Some(now), true);
                self.pulling = now..if self.next_bit() { now } else { now + ONE.end };
                Ok(())
            }
            (Some(fell), false) => {
                self.fell_at = None;
                self.busy_until = (fell + SLOT).max(now + RECOVERY);
                self.end_pulse(now - fell, now)
            }
            _ => Ok(()),
        }
    }

    fn next_bit(&self) -> bool {
        let [SKIP_ROM, READ_MEMORY, address, 0, ref read @ ..] = self.received[..] else {
            return true;
        };
        let byte = self.memory.get(usize::from(address) + read.len());
        byte.is_none_or(|byte| byte >> self.bits.len() & 1 != 0)
    }

    fn end_pulse(&mut self, length: u64, now: u64) -> Result<(), Violation> {
        if RESET.contains(&length) {
            (self.received, self.bits, self.busy_until) = (Vec::new(), Vec::new(), now + READY);
            self.pulling = now + PRESENCE.start..now + PRESENCE.end;
            return Ok(());
        }
        if !ONE.contains(&length) && !ZERO.contains(&length) {
            return Err(OneWire("pulses of 5 to 15, 60 to 120 or 480 to 640 microseconds"));
        }
        self.bits.push(ONE.contains(&length));
        if self.bits.len() == 8 {
            self.received.push(self.bits.drain(..).rfold(0, |byte, bit| byte << 1 | u8::from(bit)));
            self.obey(now)?;
        }
        Ok(())
    }

    fn obey(&mut self, now: u64) -> Result<(), Violation> {
        let is_row = |at: u8| usize::from(at) < BYTES && usize::from(at) % ROW == 0;
        match self.received[..] {
            [SKIP_ROM, WRITE_SCRATCHPAD, address, 0, ref row @ ..] if is_row(address) => {
                self.scratchpad = row.first_chunk().map(|&row| (address, row));
            }
            [SKIP_ROM, COPY_SCRATCHPAD, address, 0, status] => {
                let row = self.scratchpad.take().filter(|it| it.0 == address && status == 7);
                let (_, row) =
                    row.ok_or(OneWire("a whole row in its scratchpad, and its address"))?;
                self.memory[address.into()..][..ROW].copy_from_slice(&row);
                self.busy_until = now + PROGRAMMING;
            }
            [SKIP_ROM]
            | [SKIP_ROM, WRITE_SCRATCHPAD | COPY_SCRATCHPAD | READ_MEMORY]
            | [SKIP_ROM, _, _]
            | [SKIP_ROM, COPY_SCRATCHPAD, _, 0]
            | [SKIP_ROM, READ_MEMORY, _, 0, ..] => {}
            _ => return Err(OneWire("Skip ROM, and then a read or a write of its memory")),
        }
        Ok(())
    }
}
