//! The picture tube: from the beam's signals to lines, and from lines to a glowing picture.

use super::analogue::{Deflection, Recording};
use crate::geometry::{Point, distance};
use terzet_backend::Screen;

const WIDTH: usize = 480;
const HEIGHT: usize = 640;
/// A pixel's side in DAC steps times cycles. It frames the picture as MAME does.
const PIXEL: f32 = 74.5;
/// The integrators answer this many cycles later than the blanking does.
const LAG: u64 = 12;
/// In pixels.
const CORE_RADIUS: f32 = 1.3;
const GLOW_RADIUS: f32 = 7.0;
const GLOW: f32 = 0.22;

/// In pixels from the top left.
struct Line {
    from: Point,
    to: Point,
    brightness: i8,
}

pub fn screen(recording: &Recording) -> Screen {
    let mut levels = vec![0; WIDTH * HEIGHT];
    for line in lines(recording) {
        paint(&line, &mut levels);
    }
    Screen { width: WIDTH, height: HEIGHT, levels, palette: [[0, 0, 0], [220, 238, 255]] }
}

fn lines(recording: &Recording) -> Vec<Line> {
    let changes = recording.deflections.iter().flat_map(|d| [d.from, d.ramp_until]);
    let mut times: Vec<u64> = changes.filter_map(|time| time.checked_add(LAG)).collect();
    times.extend(recording.blanking.iter().map(|&(time, _)| time));
    times.sort_unstable();
    times.dedup();

    let centre = [WIDTH as f32 / 2.0, HEIGHT as f32 / 2.0];
    let (mut from, mut lines) = (centre, Vec::new());
    for (&start, &end) in times.iter().zip(times.iter().skip(1)) {
        let known = recording.deflections.partition_point(|d| d.from + LAG <= start);
        let Some(Deflection { rate, ramp_until, zeroing, brightness, .. }) =
            recording.deflections[..known].last().copied()
        else {
            continue;
        };
        let ramping = start - LAG < ramp_until;
        let reach = if ramping { (end - start) as f32 / PIXEL } else { 0.0 };
        let moved = [from[0] + f32::from(rate[0]) * reach, from[1] - f32::from(rate[1]) * reach];
        let to = if zeroing { centre } else { moved };
        let known = recording.blanking.partition_point(|&(time, _)| time <= start);
        if recording.blanking[..known].last().is_some_and(|&(_, lit)| lit) && brightness > 0 {
            lines.push(Line { from, to, brightness });
        }
        from = to;
    }
    lines
}

fn paint(line: &Line, levels: &mut [u8]) {
    let near = |axis: usize, limit: usize| {
        let (from, to) = (line.from[axis], line.to[axis]);
        (from.min(to) - GLOW_RADIUS) as usize..limit.min((from.max(to) + GLOW_RADIUS) as usize + 1)
    };
    let full = 255.0 * f32::from(line.brightness) / 127.0;
    for y in near(1, HEIGHT) {
        for x in near(0, WIDTH) {
            let distance = distance([x as f32 + 0.5, y as f32 + 0.5], line.from, line.to);
            let core = (CORE_RADIUS - distance).clamp(0.0, 1.0);
            let glow = GLOW * (1.0 - distance / GLOW_RADIUS).max(0.0).powi(2);
            let level = &mut levels[y * WIDTH + x];
            *level = (*level).max((full * (core + glow).min(1.0)) as u8);
        }
    }
}
