//! What a machine sounds over time, as samples and as a WAV file.

use std::io::Cursor;
use std::time::Duration;
use terzet_backend::{Machine, Sound, Wave};

pub const SAMPLE_RATE: u32 = 44_100;
/// A square wave is harsh at full scale.
const AMPLITUDE: i16 = 5_000;

#[derive(Default)]
pub struct Soundtrack {
    /// Each sound, or silence, with when it began.
    changes: Vec<(Duration, Option<Sound>)>,
}

/// Makes a soundtrack's samples in order.
pub struct Synthesiser {
    sample: u64,
    /// How many changes have been reached.
    reached: usize,
    /// How far the present cycle has got, out of [`SAMPLE_RATE`].
    phase: u32,
    noise: fastrand::Rng,
    is_high: bool,
}

impl Soundtrack {
    pub(crate) fn listen(&mut self, machine: &dyn Machine) {
        let sound = machine.sound();
        if sound != self.changes.last().and_then(|change| change.1) {
            self.changes.push((machine.elapsed(), sound));
        }
    }

    /// When the last sound dies away, if the program has returned at `end`.
    pub fn rings_until(&self, end: Duration) -> Duration {
        self.changes.last().and_then(|change| change.1?.ends).map_or(end, |ends| ends.max(end))
    }

    pub fn wav(&self, length: Duration) -> hound::Result<Vec<u8>> {
        let format = hound::WavSpec {
            channels: 1,
            sample_rate: SAMPLE_RATE,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, format)?;
        let mut synthesiser = Synthesiser::starting_at(Duration::ZERO);
        synthesiser.until(self, length).try_for_each(|sample| writer.write_sample(sample))?;
        writer.finalize()?;
        Ok(file.into_inner())
    }
}

impl Synthesiser {
    pub fn starting_at(time: Duration) -> Synthesiser {
        let noise = fastrand::Rng::with_seed(0);
        Synthesiser { sample: sample_at(time), reached: 0, phase: 0, noise, is_high: false }
    }

    pub fn until<'a>(
        &'a mut self,
        track: &'a Soundtrack,
        time: Duration,
    ) -> impl Iterator<Item = i16> + 'a {
        (self.sample..sample_at(time)).map(move |_| self.next(track))
    }

    fn next(&mut self, Soundtrack { changes }: &Soundtrack) -> i16 {
        let now = self.sample;
        self.sample += 1;
        while changes.get(self.reached).is_some_and(|change| sample_at(change.0) <= now) {
            self.reached += 1;
        }
        let sound = changes[..self.reached].last().and_then(|change| change.1);
        match sound.filter(|sound| sound.ends.is_none_or(|ends| now < sample_at(ends))) {
            // Beyond hearing, a tone would fold back into a false pitch.
            Some(Sound { wave: Wave::Square, hertz, .. }) if hertz < SAMPLE_RATE / 2 => {
                self.is_high = self.phase < SAMPLE_RATE / 2;
                self.phase = (self.phase + hertz) % SAMPLE_RATE;
            }
            Some(Sound { wave: Wave::Noise, hertz, .. }) => {
                self.phase += hertz;
                if self.phase >= SAMPLE_RATE {
                    (self.phase, self.is_high) = (self.phase % SAMPLE_RATE, self.noise.bool());
                }
            }
            _ => {
                self.phase = 0;
                return 0;
            }
        }
        if self.is_high { AMPLITUDE } else { -AMPLITUDE }
    }
}

fn sample_at(time: Duration) -> u64 {
    (time.as_secs_f64() * f64::from(SAMPLE_RATE)).round() as u64
}
