//! Paths as the three-byte steps that `via_draw_shape` in the layer's `beam.s` runs.

use super::Path;
use crate::geometry::Point;

/// A pixel in DAC steps, for a ramp of 14 cycles: 240 units wide and 360 high, with up positive.
const PIXEL: [f32; 2] = [240.0 / 14.0, -360.0 / 14.0];
/// After this long the beam goes back to the centre, before its drift can show.
const PART_CYCLES: u32 = 760;

/// A step's first byte is pulled into the condition codes, so each action is one flag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    /// Zeroes the beam. The shape goes on from its origin if the next byte is not 0.
    Zero = 0x00,
    /// The last vector once more.
    Again = 0x01,
    Move = 0x02,
    FirstLine = 0x04,
    Line = 0x08,
}

/// Interrupts stay masked.
const MASKS: u8 = 0x50;

impl Action {
    fn cycles(self) -> u32 {
        match self {
            Action::Zero => 0,
            Action::Again => 19,
            Action::Line => 35,
            Action::Move | Action::FirstLine => 53,
        }
    }
}

pub fn encode(paths: &[Path]) -> Vec<u8> {
    let mut pen = Pen::default();
    for path in paths {
        pen.lit = false;
        for (n, &from) in path.iter().enumerate().take(path.len().max(2) - 1) {
            if pen.cycles > PART_CYCLES {
                pen.step(Action::Zero, [0, 1]);
                pen = Pen { bytes: pen.bytes, ..Pen::default() };
            }
            if !pen.lit {
                pen.go(from, Action::Move);
            }
            let action = if pen.lit { Action::Line } else { Action::FirstLine };
            pen.go(path.get(n + 1).copied().unwrap_or(from), action);
            pen.lit = true;
        }
    }
    pen.step(Action::Zero, [0, 0]);
    pen.bytes
}

#[derive(Default)]
struct Pen {
    bytes: Vec<u8>,
    /// Where the beam really is, so that rounding does not add up.
    position: [i32; 2],
    lit: bool,
    cycles: u32,
}

impl Pen {
    /// Every vector has the same scale, so that they meet on any console. A long one is repeated.
    fn go(&mut self, to: Point, action: Action) {
        let way = [0, 1].map(|axis| (to[axis] * PIXEL[axis]).round() as i32 - self.position[axis]);
        let longest = way[0].unsigned_abs().max(way[1].unsigned_abs());
        if action == Action::Move && longest <= 1 {
            return;
        }
        let ramps = longest.div_ceil(127).max(1);
        let rate = way.map(|length| (length as f32 / ramps as f32).round() as i8);
        self.step(action, rate);
        for _ in 1..ramps {
            self.step(Action::Again, [0, 0]);
        }
        self.position = [0, 1].map(|n| self.position[n] + i32::from(rate[n]) * ramps as i32);
    }

    fn step(&mut self, action: Action, [x, y]: [i8; 2]) {
        self.bytes.extend([MASKS | action as u8, y as u8, x as u8]);
        self.cycles += action.cycles();
    }
}
