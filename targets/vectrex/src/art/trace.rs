//! Finds the straight lines in a bitmap. They join the middles of pixels: along a thin stroke, and
//! around a solid area.

use itertools::iproduct;
use terzet_ir::art::Picture;

pub type Pixel = [i32; 2];
/// A dot has the same pixel at both ends.
pub type Segment = [Pixel; 2];

const DIRECTIONS: [Pixel; 4] = [[1, 0], [0, 1], [1, 1], [-1, 1]];

/// The longest runs in each of the four directions, and the pixels that stand alone.
pub fn segments(picture: &Picture) -> Vec<Segment> {
    let bitmap = Bitmap(picture);
    let mut segments = Vec::new();
    for (y, x) in iproduct!(0..picture.height() as i32, 0..picture.width() as i32) {
        let start = [x, y];
        if bitmap.lit(start)
            && iproduct!(-1..=1, -1..=1).filter(|&(dx, dy)| bitmap.lit([x + dx, y + dy])).count()
                == 1
        {
            segments.push([start, start]);
        }
        for step in DIRECTIONS {
            let along = |n: i32| [x + n * step[0], y + n * step[1]];
            if !bitmap.joins(along(-1), step) {
                let steps = (0..).take_while(|&n| bitmap.joins(along(n), step)).count() as i32;
                segments.extend((steps > 0).then(|| [start, along(steps)]));
            }
        }
    }
    segments
}

struct Bitmap<'a>(&'a Picture);

impl Bitmap<'_> {
    fn lit(&self, [x, y]: Pixel) -> bool {
        x >= 0 && y >= 0 && self.0.is_lit(x as usize, y as usize)
    }

    /// Whether the pixel is part of a lit square of four.
    fn solid(&self, [x, y]: Pixel) -> bool {
        iproduct!([-1, 1], [-1, 1]).any(|(dx, dy)| {
            [[x, y], [x + dx, y], [x, y + dy], [x + dx, y + dy]].into_iter().all(|p| self.lit(p))
        })
    }

    /// Whether a line is drawn from a pixel to its neighbour.
    fn joins(&self, from: Pixel, [dx, dy]: Pixel) -> bool {
        let to = [from[0] + dx, from[1] + dy];
        if !self.lit(from) || !self.lit(to) {
            return false;
        }
        if dx == 0 || dy == 0 {
            return !(self.filled_beside(from, to, [dy, dx])
                && self.filled_beside(from, to, [-dy, -dx]));
        }
        // A diagonal cuts the steps of a solid area, but not the corner of a thin line.
        match [[to[0], from[1]], [from[0], to[1]]].map(|corner| (corner, self.lit(corner))) {
            [(_, false), (_, false)] => true,
            [(corner, true), (_, false)] | [(_, false), (corner, true)] => self.inner(corner),
            _ => false,
        }
    }

    /// Whether the shape goes on to one side of the line between two neighbours.
    fn filled_beside(&self, from: Pixel, to: Pixel, [dx, dy]: Pixel) -> bool {
        let beside = |[x, y]: Pixel| self.lit([x + dx, y + dy]);
        (beside(from) && (beside(to) || self.inner(from))) || (beside(to) && self.inner(to))
    }

    /// Whether the outline passes outside the pixel.
    fn inner(&self, [x, y]: Pixel) -> bool {
        let around = [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]];
        around.into_iter().all(|pixel| self.lit(pixel)) && self.solid([x, y])
    }
}
