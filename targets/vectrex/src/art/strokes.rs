//! Paths as the shapes that `via_draw_list` in the layer's `beam.s` runs.
//!
//! A shape is a header, whose bytes `shape.terz` names, and then steps of three bytes: flags, and Y
//! and X rates.

use super::Path;
use crate::geometry::Point;

/// A pixel's width and height in DAC steps times cycles, with up positive.
const PIXEL: [f32; 2] = [240.0, -360.0];
/// How long the beam ramps: in a step, from one shape of a run to the next, and from the centre.
const STROKE_RAMP: f32 = 14.0;
const HOP_RAMP: f32 = 30.0;
const PLACING_RAMP: f32 = 120.0;

/// After this long the beam goes back to the centre, before its drift can show.
const PART_CYCLES: u32 = 820;
const HOP_CYCLES: u32 = 100;
pub const PLACING_CYCLES: u32 = 230;
/// A shape whose ends lie within these pixels can hop to any other such, up to 8 pixels away.
const HOP_REACH: Point = [7.5, 10.0];
const CYCLES_IN_A_COST: u32 = 8;
const STANDS_ALONE: u8 = 255;

/// A step's first byte is pulled into the condition codes, so each action is one flag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    /// Its rates are those of a hop back to the shape's origin.
    End = 0x00,
    /// The last vector once more.
    Again = 0x01,
    Move = 0x02,
    /// Zeroes the beam, and places it at the shape's first point again.
    Restart = 0x04,
    Line = 0x08,
}

/// Interrupts stay masked.
const MASKS: u8 = 0x50;

#[derive(Default)]
pub struct Shape {
    /// None for a shape with no paths.
    pub bytes: Vec<u8>,
    /// What drawing it takes, once the beam is there.
    pub cycles: u32,
}

pub fn encode(paths: &[Path]) -> Shape {
    let Some(&first) = paths.iter().flatten().next() else { return Shape::default() };
    // The shape shifts by a fraction of a pixel, to start where the beam can be placed.
    let placing = rates(first, PLACING_RAMP);
    let entry = pixels(placing, PLACING_RAMP);
    let mut pen = Pen::default();
    let mut extent = [0f32; 2];
    for path in paths {
        let path: Path = path.iter().map(|it| [it[0] - first[0], it[1] - first[1]]).collect();
        pen.follow(&path);
        extent = path.iter().fold(extent, |far, it| [0, 1].map(|n| far[n].max(it[n] + entry[n])));
    }
    let exit = pixels(pen.position, STROKE_RAMP);
    let exit = [0, 1].map(|axis| exit[axis] + entry[axis]);
    pen.step(Action::End, rates(exit.map(|n| -n), HOP_RAMP));

    let can_hop =
        pen.restarts == 0 && entry[0] <= HOP_REACH[0] && entry[1].max(exit[1]) <= HOP_REACH[1];
    let cost = (pen.cycles + HOP_CYCLES).div_ceil(CYCLES_IN_A_COST) as u8;
    let [hop_x, hop_y] = rates(entry, HOP_RAMP);
    let mut bytes = vec![if can_hop { cost } else { STANDS_ALONE }];
    bytes.extend(extent.map(|pixels| pixels.round() as u8));
    bytes.extend([placing[1], placing[0], hop_y, hop_x].map(|rate| rate as u8));
    bytes.extend(pen.bytes);
    Shape { bytes, cycles: pen.cycles + pen.restarts * (PART_CYCLES + PLACING_CYCLES) }
}

fn rates(pixels: Point, ramp: f32) -> [i32; 2] {
    [0, 1].map(|axis| (pixels[axis] * PIXEL[axis] / ramp).round() as i32)
}

fn pixels(rates: [i32; 2], ramp: f32) -> Point {
    [0, 1].map(|axis| rates[axis] as f32 * ramp / PIXEL[axis])
}

#[derive(Default)]
struct Pen {
    bytes: Vec<u8>,
    /// Where the beam really is, from the first point, so that rounding does not add up.
    position: [i32; 2],
    lit: bool,
    /// Since the beam was last placed.
    cycles: u32,
    restarts: u32,
}

impl Pen {
    fn follow(&mut self, path: &[Point]) {
        for (n, &from) in path.iter().enumerate().take(path.len().max(2) - 1) {
            if self.cycles > PART_CYCLES {
                self.step(Action::Restart, [0, 0]);
                (self.position, self.cycles) = ([0, 0], 0);
                self.restarts += 1;
            }
            if n == 0 || !self.lit {
                self.go(from, Action::Move);
            }
            self.go(path.get(n + 1).copied().unwrap_or(from), Action::Line);
        }
    }

    /// Every vector has the same scale, so that they meet on any console. A long one is repeated.
    fn go(&mut self, to: Point, action: Action) {
        let to = rates(to, STROKE_RAMP);
        let way = [0, 1].map(|axis| to[axis] - self.position[axis]);
        let longest = way[0].unsigned_abs().max(way[1].unsigned_abs());
        if action == Action::Move && longest <= 1 {
            return;
        }
        let ramps = longest.div_ceil(127).max(1);
        let rate = way.map(|length| (length as f32 / ramps as f32).round() as i32);
        self.step(action, rate);
        for _ in 1..ramps {
            self.step(Action::Again, [0, 0]);
        }
        self.position = [0, 1].map(|n| self.position[n] + rate[n] * ramps as i32);
    }

    fn step(&mut self, action: Action, [x, y]: [i32; 2]) {
        self.bytes.extend([MASKS | action as u8, y as u8, x as u8]);
        self.cycles += match action {
            Action::End | Action::Restart => 0,
            Action::Again => 22,
            Action::Line if self.lit => 35,
            Action::Line | Action::Move => 42,
        };
        self.lit = action == Action::Line || (self.lit && action == Action::Again);
    }
}
