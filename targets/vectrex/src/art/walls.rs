//! Tiles that fill their cells. The layer draws one outline around all that touch, and in each
//! cell as much of its pattern as the frame has time for.

use super::Path;
use crate::geometry::{Point, distance};
use itertools::Itertools;
use terzet_ir::art::Picture;

/// How many lines a pattern keeps at each level of detail.
pub const DETAILS: [usize; 3] = [usize::MAX, 3, 1];

/// A wall's width and height.
pub fn size(picture: &Picture, drawing: &[Path]) -> Option<[usize; 2]> {
    let size = [picture.width(), picture.height()];
    let [right, bottom] = size.map(|side| side.saturating_sub(1));
    let rim = 2 * (right + bottom);
    let fills = if picture.strokes.is_some() {
        let lines = drawing.iter().flat_map(|path| path.iter().copied().tuple_windows());
        let on_rim = lines.filter(|&(from, to)| is_on_rim(from, to, size));
        on_rim.map(|(from, to)| length(from, to)).sum::<f32>() >= rim as f32
    } else {
        let across = (0..right).flat_map(|x| [(x, 0), (right - x, bottom)]);
        let down = (0..bottom).flat_map(|y| [(right, y), (0, bottom - y)]);
        let lit = across.chain(down).filter(|&(x, y)| picture.is_lit(x, y)).count();
        // Mortar between bricks may leave two sides dark.
        let pixels = picture.rows.iter().flatten().filter(|&&lit| lit).count();
        let dense = 2 * pixels >= size[0] * size[1] && picture.is_lit(0, 0) && !is_wedge(picture);
        4 * lit >= 3 * rim || (dense && 8 * lit >= 3 * rim)
    };
    (fills && !drawing.is_empty()).then_some(size)
}

/// Whether a quarter of the picture is nearly dark, as in a triangle.
fn is_wedge(picture: &Picture) -> bool {
    let (width, height) = (picture.width() / 2, picture.height() / 2);
    let corners =
        itertools::iproduct!([0, picture.width() - width], [0, picture.height() - height]);
    corners.into_iter().any(|(left, top)| {
        let pixels = itertools::iproduct!(left..left + width, top..top + height);
        4 * pixels.filter(|&(x, y)| picture.is_lit(x, y)).count() < width * height
    })
}

/// The lines that the outline does not stand for.
pub fn pattern(drawing: &[Path], size: [usize; 2]) -> Vec<Path> {
    let pieces = drawing.iter().flat_map(|path| {
        let pieces = path.chunk_by(|&from, &to| !is_on_rim(from, to, size));
        pieces.filter(|piece| piece.len() > 1 || !is_on_rim(piece[0], piece[0], size))
    });
    pieces.map(<[Point]>::to_vec).collect()
}

/// The longest stretch of a pattern that has this many lines.
pub fn sketch(pattern: &[Path], lines: usize) -> Vec<Path> {
    if pattern.iter().map(Vec::len).sum::<usize>() <= lines.saturating_add(1) {
        return pattern.to_vec();
    }
    let stretches = pattern.iter().flat_map(|path| path.windows(path.len().min(lines + 1)));
    let reach = |path: &[Point]| path.windows(2).map(|it| length(it[0], it[1])).sum::<f32>();
    stretches.max_by(|a, b| reach(a).total_cmp(&reach(b))).map(<[_]>::to_vec).into_iter().collect()
}

fn length(from: Point, to: Point) -> f32 {
    distance(from, to, to)
}

fn is_on_rim(from: Point, to: Point, size: [usize; 2]) -> bool {
    let is_edge = |axis: usize| from[axis] == 0.0 || from[axis] + 1.0 == size[axis] as f32;
    (0..2).any(|axis| from[axis] == to[axis] && is_edge(axis))
}
