//! The AY-3-8912's registers.

use crate::memory_map::CLOCK_HERTZ;

const MIXER: usize = 7;
const VOLUMES: usize = 8;
const PORT: u8 = 14;

#[derive(Clone, Default)]
pub struct SoundChip {
    registers: [u8; 16],
    selected: u8,
}

impl SoundChip {
    pub fn select(&mut self, register: u8) {
        self.selected = register & 0x0F;
    }

    pub fn write(&mut self, value: u8) {
        self.registers[usize::from(self.selected)] = value;
    }

    /// `buttons` is what stands on the chip's own port.
    pub fn read(&self, buttons: u8) -> u8 {
        let port_is_input = self.registers[MIXER] & 0x40 == 0;
        match self.selected {
            PORT if port_is_input => buttons,
            register => self.registers[usize::from(register)],
        }
    }

    /// The pitch of the first voice that sounds a tone.
    pub fn tone(&self) -> Option<u32> {
        let voice = (0..3).find(|voice| {
            self.registers[MIXER] >> voice & 1 == 0 && self.registers[VOLUMES + voice] & 0x1F != 0
        })?;
        let period = [self.registers[2 * voice], self.registers[2 * voice + 1] & 0x0F];
        Some(CLOCK_HERTZ as u32 / 16 / u32::from(u16::from_le_bytes(period).max(1)))
    }
}
