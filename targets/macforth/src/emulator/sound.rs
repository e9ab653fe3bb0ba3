//! The Sound Driver's square-wave and free-form synthesisers.

use super::memory::Memory;
use super::{CLOCK_HERTZ, FRAME_CYCLES};
use crate::kernel::{LEVELS_EACH_FRAME, SQUARE_WAVE_CLOCK};
use itertools::Itertools;
use m68k::AddressBus;
use terzet_backend::Wave;

const LEVEL_CYCLES: u64 = FRAME_CYCLES / LEVELS_EACH_FRAME as u64;
/// An estimate of what the driver's interrupt takes in each frame of a free-form wave.
pub const FREE_FORM_CYCLES: u64 = FRAME_CYCLES / 5;

#[derive(Clone, Copy)]
pub struct Playing {
    pub wave: Wave,
    pub hertz: u32,
    /// The cycle at which it ends.
    pub end: u64,
}

/// What a write with these parameters starts at the cycle `now`.
pub fn start(memory: &mut Memory, parameters: u32, now: u64) -> Option<Playing> {
    let [completion, wave, bytes] = [12, 32, 36].map(|at| memory.read_long(parameters + at));
    let words = [0, 2, 4, 6, 8, 10, 12].map(|at| memory.read_word(wave.wrapping_add(at)) as i16);
    match (completion, words) {
        (0, [-1, count @ (1..), _, frames @ (1..), 0, 0, 0]) => {
            let hertz = (SQUARE_WAVE_CLOCK + count as u32 / 2) / count as u32;
            Some(Playing { wave: Wave::Square, hertz, end: now + frames as u64 * FRAME_CYCLES })
        }
        (0, [0, 0, speed @ (1..), ..]) => {
            let samples = memory.slice(wave.wrapping_add(6), bytes.checked_sub(6)?);
            let sample_cycles = (LEVEL_CYCLES << 16) / speed as u64;
            let end = now + samples.len() as u64 * sample_cycles;
            let hertz = (CLOCK_HERTZ / sample_cycles) as u32;
            is_noise(samples).then_some(Playing { wave: Wave::Noise, hertz, end })
        }
        _ => None,
    }
}

/// Random samples cross their middle about every other time, and take many values.
fn is_noise(samples: &[u8]) -> bool {
    let crossings = samples.windows(2).filter(|pair| (pair[0] ^ pair[1]) >= 0x80).count();
    (samples.len() / 3..samples.len() * 2 / 3).contains(&crossings)
        && samples.iter().unique().count() > samples.len().min(256) / 2
}
