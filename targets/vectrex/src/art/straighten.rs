//! Replaces each flight of steps in a picture's lines with one slope.
//!
//! The result does not depend on the way that the beam will go, so symmetric art stays symmetric.

use super::trace::{Pixel, Segment};
use crate::geometry::{Point, distance};
use itertools::Itertools;

/// A line may pass this near to a pixel's middle in place of through it.
const TOLERANCE: f32 = 0.5;

pub fn segments(segments: &[Segment]) -> Vec<Segment> {
    let (mut straightened, mut left): (Vec<Segment>, Vec<Segment>) =
        segments.iter().partition(|[from, to]| from == to);
    // The first is the topmost, and a ring with no corner is cut at both its ends if it is level.
    left.sort_by_key(|&[from, to]| (from[1] + to[1], from[0]));
    while let Some(&first) = left.first() {
        left.remove(0);
        let mut curve = first.to_vec();
        for _ in 0..2 {
            extend(&mut curve, segments, &mut left);
            curve.reverse();
        }
        let is_ring = curve.first() == curve.last() && bends(curve[curve.len() - 2], &curve[..2]);
        let cut = if is_ring && first[0][1] == first[1][1] { 1 } else { 0 };
        for piece in [&curve[..=cut], &curve[cut..]] {
            straightened.extend(fewest(piece).into_iter().tuple_windows().map(|(a, b)| [a, b]));
        }
    }
    straightened
}

/// Follows a curve up to a corner, a junction or its end.
fn extend(curve: &mut Vec<Pixel>, all: &[Segment], left: &mut Vec<Segment>) {
    while let [.., before, end] = curve[..]
        && all.iter().filter(|segment| touches(segment, end)).count() == 2
        && let Some(n) = left.iter().position(|segment| segment.contains(&end))
        && let Some(&next) = left[n].iter().find(|&&pixel| pixel != end)
        && bends(before, &[end, next])
    {
        left.remove(n);
        curve.push(next);
    }
}

fn touches(&[from, to]: &Segment, pixel: Pixel) -> bool {
    distance(point(pixel), point(from), point(to)) < 0.01
}

/// Whether the way turns by less than a right angle.
fn bends(before: Pixel, onward: &[Pixel]) -> bool {
    let along =
        |axis: usize| (onward[0][axis] - before[axis]) * (onward[1][axis] - onward[0][axis]);
    along(0) + along(1) > 0
}

/// The fewest of a curve's points that stand for it, and of those the closest. A single bend is a
/// feature, and stays.
fn fewest(curve: &[Pixel]) -> Vec<Pixel> {
    // For each point: the lines and the error up to it, and the point before it.
    let mut best = vec![(0, 0.0, 0)];
    for to in 1..curve.len() {
        let ways = (0..to).filter(|from| from + 2 != to).filter_map(|from| {
            let ends = [curve[from], curve[to]].map(point);
            let gaps = curve[from + 1..to].iter().map(|&it| distance(point(it), ends[0], ends[1]));
            let (lines, error, _) = best[from];
            let error = error + gaps.clone().map(|gap| gap * gap).sum::<f32>();
            gaps.clone().all(|gap| gap <= TOLERANCE).then_some((lines + 1, error, from))
        });
        best.extend(ways.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))));
    }
    let kept = std::iter::successors(Some(curve.len() - 1), |&n| (n > 0).then(|| best[n].2));
    kept.map(|n| curve[n]).collect()
}

fn point(pixel: Pixel) -> Point {
    pixel.map(|n| n as f32)
}
