//! The AY-3-8912's registers.

use crate::memory_map::CLOCK_HERTZ;
use terzet_backend::{Sound, Wave};

const NOISE_PERIOD: usize = 6;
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

    /// The first voice that sounds. One that mixes noise with its tone counts as noise.
    pub fn sound(&self) -> Option<Sound> {
        let mixes = |bit: usize| self.registers[MIXER] >> bit & 1 == 0;
        let voice = (0..3).find(|&voice| {
            self.registers[VOLUMES + voice] & 0x1F != 0 && (mixes(voice) || mixes(3 + voice))
        })?;
        let (wave, period) = match mixes(3 + voice) {
            true => (Wave::Noise, [self.registers[NOISE_PERIOD] & 0x1F, 0]),
            false => {
                (Wave::Square, [self.registers[2 * voice], self.registers[2 * voice + 1] & 0x0F])
            }
        };
        let hertz = CLOCK_HERTZ as u32 / 16 / u32::from(u16::from_le_bytes(period).max(1));
        Some(Sound { wave, hertz, ends: None })
    }
}
