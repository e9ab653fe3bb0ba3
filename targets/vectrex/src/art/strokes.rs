//! Paths as the steps that the layer's `beam.s` runs.

use super::Path;
use crate::geometry::Point;

/// A pixel's width and height in DAC steps times cycles, with up positive.
const PIXEL: [f32; 2] = [240.0, -360.0];
/// How long the beam ramps: in a step, from one shape of a run to the next, and from the centre.
const STROKE_RAMP: f32 = 12.0;
const HOP_RAMP: f32 = 30.0;
const PLACING_RAMP: f32 = 120.0;

/// After this long the beam goes back to the centre, before its drift can show.
const PART_CYCLES: u32 = 860;
const HOP_CYCLES: u32 = 70;
const GLYPH_HOP_CYCLES: u32 = 57;
const LARGE_STEP_CYCLES: u32 = 74;
const LARGE_HOP_CYCLES: u32 = 24;
pub const PLACING_CYCLES: u32 = 220;
/// What a shape costs of a run is counted in units of this many cycles.
const CYCLES_IN_A_COST: u32 = 5;
/// All that `runs.s` allows a run.
const STANDS_ALONE: u8 = 220;
const STEP_BYTES: usize = 4;

/// Where every glyph starts, and how far the next one stands from it.
const GLYPH_START: Point = [0.0, 4.0];
const GLYPH_ADVANCE: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// Rightward and upward.
    pub rates: [i32; 2],
    /// The routine in `beam.s` that takes it.
    pub routine: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// The bytes before its steps, which the layer names. A glyph has none.
    pub header: Vec<u8>,
    pub steps: Vec<Step>,
    /// The last column and row that its lines touch.
    pub reach: [u8; 2],
    /// What drawing it takes, once the beam is there.
    pub cycles: u32,
    /// What it takes of a run, with the hop that follows.
    pub cost: u8,
}

/// The steps start at the shape's origin. There are none if there are no paths.
pub fn picture(paths: &[Path]) -> Shape {
    let Some(&first) = paths.iter().flatten().next() else { return Shape::default() };
    // The shape shifts by a fraction of a pixel, to start where the beam can be placed.
    let placing = rates(first, PLACING_RAMP);
    let entry = pixels(placing, PLACING_RAMP);
    let mut pen = Pen::default();
    pen.enter(entry);
    let entry_bytes = pen.steps.len() * STEP_BYTES;
    let mut extent = [0f32; 2];
    for path in paths {
        let shifted = |it: &Point| [0, 1].map(|axis| it[axis] - first[axis] + entry[axis]);
        let path: Path = path.iter().map(shifted).collect();
        pen.follow(&path);
        extent = path.iter().fold(extent, |far, it| [0, 1].map(|axis| far[axis].max(it[axis])));
    }
    let back = rates(pixels(pen.position, STROKE_RAMP).map(|n| -n), HOP_RAMP);
    let can_hop = pen.restarts == 0 && back.iter().all(|rate| rate.abs() <= 127);
    pen.steps.push(Step { rates: if can_hop { back } else { [0, 0] }, routine: "via_next_shape" });

    let cost = if can_hop { cost(pen.cycles + HOP_CYCLES) } else { STANDS_ALONE };
    let [right, bottom] = extent.map(|pixels| pixels.round() as u8);
    let header = vec![cost, right, bottom, placing[1] as u8, placing[0] as u8, entry_bytes as u8];
    let cycles = pen.cycles + pen.restarts * (PART_CYCLES + PLACING_CYCLES);
    Shape { header, steps: pen.steps, reach: [right, bottom], cycles, cost }
}

/// The steps lead from the glyph's bottom left to that of the next.
pub fn glyph(paths: &[Path]) -> Shape {
    if paths.is_empty() {
        return Shape::default();
    }
    let mut pen = Pen { position: rates(GLYPH_START, STROKE_RAMP), ..Pen::default() };
    paths.iter().for_each(|path| pen.follow(path));
    let next = rates([GLYPH_START[0] + GLYPH_ADVANCE, GLYPH_START[1]], STROKE_RAMP);
    let rates = [0, 1].map(|axis| next[axis] - pen.position[axis]);
    pen.steps.push(Step { rates, routine: "via_next_glyph" });
    let cost = cost(pen.cycles + GLYPH_HOP_CYCLES);
    Shape { steps: pen.steps, cycles: pen.cycles, cost, ..Shape::default() }
}

/// What a glyph takes of a run at twice the size.
pub fn large_cost(glyph: &Shape) -> u8 {
    cost(LARGE_STEP_CYCLES * glyph.steps.len() as u32 + LARGE_HOP_CYCLES)
}

fn cost(cycles: u32) -> u8 {
    cycles.div_ceil(CYCLES_IN_A_COST).min(STANDS_ALONE.into()) as u8
}

fn rates(pixels: Point, ramp: f32) -> [i32; 2] {
    [0, 1].map(|axis| (pixels[axis] * PIXEL[axis] / ramp).round() as i32)
}

fn pixels(rates: [i32; 2], ramp: f32) -> Point {
    [0, 1].map(|axis| rates[axis] as f32 * ramp / PIXEL[axis])
}

#[derive(Default)]
struct Pen {
    steps: Vec<Step>,
    /// Where the beam really is, so that rounding does not add up.
    position: [i32; 2],
    /// Where it is placed.
    entry: [i32; 2],
    lit: bool,
    /// What the DAC holds, if the last step left it there.
    dac: Option<i32>,
    /// Since the beam was last placed.
    cycles: u32,
    restarts: u32,
}

impl Pen {
    /// The beam arrives here by a step after a hop, and without one when it is placed.
    fn enter(&mut self, entry: Point) {
        self.go(entry, false);
        self.entry = rates(entry, STROKE_RAMP);
        (self.position, self.dac) = (self.entry, None);
    }

    fn follow(&mut self, path: &[Point]) {
        for (n, &from) in path.iter().enumerate().take(path.len().max(2) - 1) {
            if self.cycles > PART_CYCLES {
                self.steps.push(Step { rates: [0, 0], routine: "via_restart" });
                (self.position, self.cycles, self.lit, self.dac) = (self.entry, 0, false, None);
                self.restarts += 1;
            }
            if n == 0 || !self.lit {
                self.go(from, false);
            }
            self.go(path.get(n + 1).copied().unwrap_or(from), true);
        }
    }

    /// Every vector has the same scale, so that they meet on any console. A long one is repeated.
    fn go(&mut self, to: Point, lit: bool) {
        let to = rates(to, STROKE_RAMP);
        let way = [0, 1].map(|axis| to[axis] - self.position[axis]);
        let longest = way[0].unsigned_abs().max(way[1].unsigned_abs());
        if !lit && longest <= 2 {
            return;
        }
        let ramps = longest.div_ceil(127).max(1);
        let rates = way.map(|length| (length as f32 / ramps as f32).round() as i32);
        let (routine, cycles) = match (self.lit == lit, lit, ramps > 1) {
            (true, _, false) if self.dac == Some(rates[1]) => ("via_turn", 29),
            (true, _, false) => ("via_vector", 33),
            (true, _, true) => ("via_vector_twice", 47),
            (false, true, false) => ("via_light", 37),
            (false, true, true) => ("via_light_twice", 51),
            (false, false, false) => ("via_dark", 37),
            (false, false, true) => ("via_dark_twice", 51),
        };
        self.steps.push(Step { rates, routine });
        self.steps.extend((2..ramps).map(|_| Step { rates, routine: "via_again" }));
        self.cycles += cycles + 14 * ramps.saturating_sub(2);
        self.position = [0, 1].map(|axis| self.position[axis] + rates[axis] * ramps as i32);
        (self.lit, self.dac) = (lit, Some(rates[0]));
    }
}
