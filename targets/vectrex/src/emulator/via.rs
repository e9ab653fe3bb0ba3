//! The 6522 VIA as the Vectrex wires it. Its timers are worked out from the clock when asked.

use super::analogue::{Analogue, Violation};
use super::ds2431::Ds2431;
use super::sound::SoundChip;
use terzet_backend::Controller;

const TIMER_1: u8 = 0x40;
const TIMER_2: u8 = 0x20;
/// In port B, the cartridge's pin 35.
const WIRE: u8 = 0x40;
const SHIFTED: u8 = 0x04;
/// The last bit is sent twice, so a byte takes nine bit times of two cycles.
const SHIFT_CYCLES: u64 = 18;

#[derive(Clone, Copy, Default)]
struct Timer {
    latch: u16,
    /// When the count passes zero.
    due: u64,
    /// Whether it raises its flag then.
    armed: bool,
}

impl Timer {
    fn latch_low(&mut self, low: u8) {
        self.latch = self.latch & 0xFF00 | u16::from(low);
    }

    fn latch_high(&mut self, high: u8) {
        self.latch = self.latch & 0x00FF | u16::from(high) << 8;
    }

    fn start(&mut self, high: u8, at: u64) {
        self.latch_high(high);
        (self.due, self.armed) = (at + u64::from(self.latch) + 2, true);
    }

    fn count(&self, at: u64) -> [u8; 2] {
        (self.due.wrapping_sub(at + 1) as u16).to_be_bytes()
    }
}

#[derive(Clone, Default)]
pub struct Via {
    port_a: u8,
    port_b: u8,
    direction_a: u8,
    direction_b: u8,
    timer_1: Timer,
    timer_2: Timer,
    shift_register: u8,
    shift: Timer,
    auxiliary: u8,
    control: u8,
    enabled: u8,
    pub analogue: Analogue,
    pub sound: SoundChip,
    pub controllers: [Controller; 2],
    /// On the cartridge.
    pub eeprom: Option<Ds2431>,
}

impl Via {
    /// As the BIOS leaves it.
    pub fn after_bios() -> Via {
        let (direction_a, direction_b, auxiliary) = (0xFF, 0x9F, 0x98);
        Via { port_b: 1, direction_a, direction_b, auxiliary, control: 0xCC, ..Via::default() }
    }

    /// When the IRQ line goes low, or went low. `u64::MAX` is never.
    pub fn interrupt_due(&self) -> u64 {
        let sources = self.sources().into_iter();
        let pending = sources.filter(|(flag, timer)| self.enabled & flag != 0 && timer.armed);
        pending.map(|(_, timer)| timer.due).min().unwrap_or(u64::MAX)
    }

    pub fn read(&mut self, register: u8, at: u64) -> Result<u8, Violation> {
        Ok(match register {
            0x0 => self.read_port_b(at),
            0x1 | 0xF => self.read_port_a(),
            0x2 => self.direction_b,
            0x3 => self.direction_a,
            0x4 => {
                self.acknowledge(TIMER_1, at);
                self.timer_1.count(at)[1]
            }
            0x5 => self.timer_1.count(at)[0],
            0x6 => self.timer_1.latch as u8,
            0x7 => (self.timer_1.latch >> 8) as u8,
            0x8 => {
                self.acknowledge(TIMER_2, at);
                self.timer_2.count(at)[1]
            }
            0x9 => self.timer_2.count(at)[0],
            0xA => {
                self.start_shifting(at)?;
                self.shift_register
            }
            0xB => self.auxiliary,
            0xC => self.control,
            0xD => self.flags(at) | u8::from(self.interrupt_due() <= at) << 7,
            _ => self.enabled | 0x80,
        })
    }

    pub fn write(&mut self, register: u8, value: u8, at: u64) -> Result<(), Violation> {
        match register {
            0x0 => self.write_port_b(value, at)?,
            0x1 | 0xF => {
                self.port_a = value;
                self.analogue.set_dac(value as i8, at)?;
            }
            0x2 => {
                self.direction_b = value;
                self.drive_wire(at)?;
            }
            0x3 => self.direction_a = value,
            0x4 | 0x6 => self.timer_1.latch_low(value),
            0x5 => {
                self.timer_1.start(value, at);
                if self.timer_drives_ramp() {
                    self.analogue.start_timed_ramp(self.timer_1.latch, at)?;
                }
            }
            0x7 => self.timer_1.latch_high(value),
            0x8 => self.timer_2.latch_low(value),
            0x9 => self.timer_2.start(value, at),
            0xA => {
                self.shift_register = value;
                self.start_shifting(at)?;
            }
            0xB if value & 0x60 != 0 => return Err(Violation::TimerMode),
            0xB => self.auxiliary = value,
            0xC => self.write_control(value, at)?,
            0xD => self.acknowledge(value, at),
            _ if value & 0x80 != 0 => self.enabled |= value & 0x7F,
            _ => self.enabled &= !value,
        }
        Ok(())
    }

    fn sources(&self) -> [(u8, Timer); 3] {
        [(TIMER_1, self.timer_1), (TIMER_2, self.timer_2), (SHIFTED, self.shift)]
    }

    fn flags(&self, at: u64) -> u8 {
        let raised = self.sources().into_iter().filter(|(_, timer)| timer.armed && timer.due <= at);
        raised.map(|(flag, _)| flag).sum()
    }

    fn acknowledge(&mut self, flags: u8, at: u64) {
        let cleared = flags & self.flags(at);
        self.timer_1.armed &= cleared & TIMER_1 == 0;
        self.timer_2.armed &= cleared & TIMER_2 == 0;
        self.shift.armed &= cleared & SHIFTED == 0;
    }

    fn timer_drives_ramp(&self) -> bool {
        self.auxiliary & 0x80 != 0
    }

    fn shifter_drives_blank(&self) -> bool {
        self.auxiliary & 0x1C == 0x18
    }

    fn read_port_a(&self) -> u8 {
        let buttons = |player: usize| -> u8 {
            self.controllers[player].held().map(|key| 1 << key as u8).sum::<u8>() >> 4
        };
        let pressed = buttons(0) | buttons(1) << 4;
        let input = if self.port_b & 0x18 == 0x08 { self.sound.read(!pressed) } else { 0xFF };
        self.port_a & self.direction_a | input & !self.direction_a
    }

    fn read_port_b(&self, at: u64) -> u8 {
        let [x, y] = self.controllers[usize::from(self.port_b >> 2 & 1)].stick;
        let stick = if self.port_b & 2 == 0 { x } else { y.saturating_neg() };
        let is_pulled = self.eeprom.as_ref().is_some_and(|chip| chip.pulls(at));
        let input = 0x9F | u8::from(stick > self.port_a as i8) << 5 | u8::from(!is_pulled) << 6;
        let pins = self.port_b & self.direction_b | input & !self.direction_b;
        match self.timer_drives_ramp() {
            true => pins & 0x7F | u8::from(self.timer_1.due <= at) << 7,
            false => pins,
        }
    }

    fn drive_wire(&mut self, at: u64) -> Result<(), Violation> {
        let is_low = self.direction_b & !self.port_b & WIRE != 0;
        self.eeprom.iter_mut().try_for_each(|chip| chip.drive(is_low, at))
    }

    fn write_port_b(&mut self, value: u8, at: u64) -> Result<(), Violation> {
        self.port_b = value;
        self.drive_wire(at)?;
        match value & 0x18 {
            0x18 => self.sound.select(self.port_a),
            0x10 => self.sound.write(self.port_a),
            _ => {}
        }
        if !self.timer_drives_ramp() {
            self.analogue.set_ramp(value & 0x80 == 0, at);
        }
        self.analogue.set_channel((value & 1 == 0).then_some(value >> 1 & 3), at)
    }

    fn write_control(&mut self, value: u8, at: u64) -> Result<(), Violation> {
        self.control = value;
        if !self.shifter_drives_blank() {
            self.analogue.set_lit(value & 0xE0 == 0xE0, at);
        }
        self.analogue.set_zeroing(value & 0x0E == 0x0C, at)
    }

    fn start_shifting(&mut self, at: u64) -> Result<(), Violation> {
        if !self.shifter_drives_blank() {
            return Ok(());
        }
        if at < self.shift.due {
            return Err(Violation::ShiftRegister(SHIFT_CYCLES - (self.shift.due - at)));
        }
        self.shift = Timer { latch: 0, due: at + SHIFT_CYCLES, armed: true };
        for bit in 0..8 {
            self.analogue.set_lit(self.shift_register << bit >= 0x80, at + 2 + 2 * bit);
        }
        Ok(())
    }
}
