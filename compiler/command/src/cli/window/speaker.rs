//! The computer's sound, through miniaudio, which finds the system's libraries as it runs.

use maudio::audio::sample_rate::SampleRate;
use maudio::device::Device;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use terzet::SAMPLE_RATE;

/// The silence that is put first when the queue has run dry, so that it does not at once again.
const CUSHION: usize = SAMPLE_RATE as usize / 20;
/// If the device falls further behind than this, samples are dropped.
const LONGEST_BACKLOG: usize = SAMPLE_RATE as usize / 4;

pub struct Speaker {
    /// It plays until it is dropped.
    _device: Device<i16>,
    queue: Arc<Mutex<VecDeque<i16>>>,
}

impl Speaker {
    /// `None` on a computer that has no sound.
    pub fn open() -> Option<Speaker> {
        quietly(Speaker::start)
    }

    fn start() -> Option<Speaker> {
        let queue = Arc::<Mutex<VecDeque<i16>>>::default();
        let source = queue.clone();
        let fill = move |out: &mut [i16]| {
            let mut queue = source.lock().expect("nothing panics while it holds the queue");
            out.fill_with(|| queue.pop_front().unwrap_or(0));
        };
        let mut device = DeviceBuilder::playback()
            .i16()
            .playback_channels(1)
            .sample_rate(SampleRate::try_from(SAMPLE_RATE).ok()?)
            .with_callback(move |_, out| fill(out))
            .ok()?;
        device.device_start().ok()?;
        Some(Speaker { _device: device, queue })
    }

    pub fn queue(&self, samples: impl Iterator<Item = i16>) {
        let samples: Vec<_> = samples.collect();
        let mut queue = self.queue.lock().expect("nothing panics while it holds the queue");
        if !samples.is_empty() && (queue.is_empty() || queue.len() > LONGEST_BACKLOG) {
            queue.resize(CUSHION, 0);
        }
        queue.extend(samples);
    }
}

/// ALSA fills standard error with complaints on a computer that has no sound card.
#[cfg(target_os = "linux")]
fn quietly<T>(action: impl FnOnce() -> Option<T>) -> Option<T> {
    let errors = rustix::io::dup(std::io::stderr()).ok()?;
    rustix::stdio::dup2_stderr(tempfile::tempfile().ok()?).ok()?;
    let outcome = action();
    rustix::stdio::dup2_stderr(errors).ok()?;
    outcome
}

#[cfg(not(target_os = "linux"))]
fn quietly<T>(action: impl FnOnce() -> Option<T>) -> Option<T> {
    action()
}
