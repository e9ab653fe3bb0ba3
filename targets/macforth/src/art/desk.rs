//! The images from which the layer draws on the desk. `images.terz` reads them.
//!
//! An image is words: its left, top, right and bottom, how many pieces follow, and their origin's x.
//! A piece is 16 pixels wide. It has its top and bottom, its offset from that origin in a strip, the
//! bytes of its rows, and those rows, from the bottom up. A picture's row is two words, its mask and
//! its paper. A negative count is of lines, which are two points each.

use super::Part;
use crate::kernel::{PIECE_ROWS, ROW_BYTES};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::font::desk as font;
use terzet_backend::{BuildError, Usage};
use terzet_ir::Type;
use terzet_ir::art::{Artwork, Constant, ConstantValue, Picture, Point, Pose};

const PIECE_WIDTH: i32 = 16;
/// Starting a piece takes about as long as drawing this many rows.
const ROWS_FOR_A_PIECE: i32 = 4;
/// Poses are rendered, the smallest first, while they take no more words. The rest stay lines.
const RENDERED_WORDS: usize = 12_000;
/// What one table can hold, which is also all the data that a program may have.
const MOST_WORDS: usize = 0x8000;

type Image = Vec<i32>;

pub fn tables(artwork: &Artwork) -> Result<Vec<Constant>, BuildError> {
    let pictures = [rendered(&BTreeSet::new(), None)].into_iter();
    let pictures = pictures.chain(artwork.pictures.iter().map(picture)).collect_vec();
    let poses = poses(artwork);
    let most = |images: &[Image], side: fn(&Image) -> i32| {
        images.iter().map(side).max().unwrap_or(0).max(1)
    };
    let numbers = [
        ("WIDEST", most(&pictures, |it| it[2])),
        ("TALLEST", most(&pictures, |it| it[3])),
        ("FURTHEST", most(&poses, |it| it[3].max(-it[1]))),
        ("HAS_LINES", poses.iter().any(|it| it[4] < 0).into()),
    ];
    let mut constants =
        Vec::from(numbers.map(|(name, number)| Constant::number(name, number.into())));
    constants.extend(table(["ART_STARTS", "ART_IMAGES"], pictures, "pictures")?);
    constants.extend(table(["POSE_STARTS", "POSE_IMAGES"], poses, "shapes")?);
    constants.extend(table(["GLYPH_STARTS", "GLYPH_IMAGES"], glyphs(artwork), "characters")?);
    constants.push(font::advances());
    Ok(constants)
}

fn picture(picture: &Picture) -> Image {
    let mask = picture.mask();
    let all = itertools::iproduct!(0..picture.width(), 0..picture.height());
    let covered = all.filter(|&(x, y)| mask[y][x]);
    let points = |lit: &[bool]| {
        let chosen = covered.clone().filter(|&(x, y)| lit.contains(&picture.is_lit(x, y)));
        chosen.map(|(x, y)| [x as i32, y as i32]).collect()
    };
    rendered(&points(&[false, true]), Some(&points(&[false])))
}

/// A glyph is one piece, which starts at its left edge, so that it can be enlarged.
fn glyphs(artwork: &Artwork) -> Vec<Image> {
    let used: BTreeSet<u8> = artwork.characters.iter().copied().chain(b'0'..=b'9').collect();
    let glyph = |character: u8| {
        let all = itertools::iproduct!(0..font::advance(character), 0..font::HEIGHT);
        let lit = all.filter(|&(x, y)| used.contains(&character) && font::is_lit(character, x, y));
        let pixels = lit.map(|(x, y)| [x as i32, y as i32]).collect();
        let [_, y, _, end] = bounds(&pixels);
        image(&pixels, None, Vec::from_iter((y < end).then_some(Piece { x: 0, y, rows: end - y })))
    };
    (0..=used.last().copied().unwrap_or(0)).map(glyph).collect()
}

fn poses(artwork: &Artwork) -> Vec<Image> {
    let (poses, mut images, mut words) = (artwork.poses(), FxHashMap::default(), 0);
    for pose in poses.iter().unique().sorted_by_cached_key(|pose| pose.reach()) {
        let pixels = pose.pixels();
        let image = (words < RENDERED_WORDS).then(|| rendered(&pixels, None));
        words += image.as_ref().map_or(0, Vec::len);
        images.insert(pose, image.unwrap_or_else(|| lines(pose, &pixels)));
    }
    poses.iter().map(|pose| images[pose].clone()).collect()
}

fn lines(pose: &Pose, pixels: &BTreeSet<Point>) -> Image {
    let ends = |path: Vec<Point>| {
        path.iter().copied().pad_using(2, |_| path[0]).tuple_windows().collect_vec()
    };
    let lines: Vec<(Point, Point)> = pose.rounded().into_iter().flat_map(ends).collect();
    let points = lines.iter().flat_map(|&(from, to)| [from, to]).flatten();
    bounds(pixels).into_iter().chain([-(lines.len() as i32), 0]).chain(points).collect()
}

/// Cuts it into columns wherever that leaves least to draw.
fn rendered(pixels: &BTreeSet<Point>, paper: Option<&BTreeSet<Point>>) -> Image {
    let [left, _, right, _] = bounds(pixels);
    // A tile that starts at a word of the screen is quicker.
    let spare = if paper.is_some() { 0 } else { (left - right).rem_euclid(PIECE_WIDTH) };
    let is_aligned =
        paper.is_some() && (right - 1) / PIECE_WIDTH == (right - 1 - left) / PIECE_WIDTH;
    let first = if is_aligned { 0 } else { left };
    let cost =
        |pieces: &Vec<Piece>| pieces.iter().map(|it| it.rows + ROWS_FOR_A_PIECE).sum::<i32>();
    let best = (first - spare..=first).rev().map(|start| pieces(pixels, start)).min_by_key(cost);
    image(pixels, paper, best.unwrap_or_default())
}

struct Piece {
    x: i32,
    y: i32,
    rows: i32,
}

fn pieces(pixels: &BTreeSet<Point>, start: i32) -> Vec<Piece> {
    let mut columns = BTreeMap::<i32, BTreeSet<i32>>::new();
    for &[x, y] in pixels {
        columns.entry(x - (x - start).rem_euclid(PIECE_WIDTH)).or_default().insert(y);
    }
    let rows = columns
        .into_iter()
        .flat_map(|(x, ys)| ys.into_iter().map(move |y| Piece { x, y, rows: 1 }));
    let join = |above: Piece, below: Piece| {
        let rows = below.y + 1 - above.y;
        let is_near = above.x == below.x && rows - above.rows <= ROWS_FOR_A_PIECE;
        if is_near && rows <= PIECE_ROWS {
            Ok(Piece { rows, ..above })
        } else {
            Err((above, below))
        }
    };
    rows.coalesce(join).collect()
}

fn image(pixels: &BTreeSet<Point>, paper: Option<&BTreeSet<Point>>, pieces: Vec<Piece>) -> Image {
    let origin = pieces.first().map_or(0, |first| first.x);
    let mut words = [&bounds(pixels)[..], &[pieces.len() as i32, origin]].concat();
    for Piece { x, y, rows } in pieces {
        // Plain ink is drawn two rows at a time.
        let (rows, row_bytes) = if paper.is_some() { (rows, 4) } else { (rows + rows % 2, 2) };
        let bits = |of: &BTreeSet<Point>, y| {
            (x..x + PIECE_WIDTH).fold(0, |bits, x| bits << 1 | i32::from(of.contains(&[x, y])))
        };
        words.extend([y, y + rows, y * ROW_BYTES + (x - origin) / 8, rows * row_bytes]);
        for y in (y..y + rows).rev() {
            words.extend([pixels].into_iter().chain(paper).map(|of| bits(of, y)));
        }
    }
    words
}

fn bounds(pixels: &BTreeSet<Point>) -> [i32; 4] {
    let span =
        |axis: usize| pixels.iter().map(|it| it[axis]).minmax().into_option().unwrap_or((0, -1));
    let ((left, right), (top, bottom)) = (span(0), span(1));
    [left, top, right + 1, bottom + 1]
}

/// Where each image starts, and the distinct ones.
fn table(
    names: [&'static str; 2],
    images: Vec<Image>,
    what: &str,
) -> Result<[Constant; 2], BuildError> {
    let (mut words, mut known) = (Vec::<i64>::new(), FxHashMap::default());
    let mut start = |image: Image| {
        *known.entry(image).or_insert_with_key(|image| {
            words.extend(image.iter().map(|&word| i64::from(word as i16)));
            (words.len() - image.len()) as i64
        })
    };
    let starts = Constant::array(names[0], images.into_iter().map(&mut start));
    let (used, limit) = (2 * words.len() as u32, 2 * MOST_WORDS as u32);
    Usage { resource: "data", used, limit, unit: "bytes" }
        .checked(|| vec![format!("the {what}: {used} bytes")])?;
    let value = ConstantValue::Array { ty: Type::I16, signed: true, elements: words };
    Ok([starts, Constant { name: names[1], value }])
}

pub fn parts<'a>(
    words: &'a [u32],
    names_at: impl Fn(usize) -> Vec<Part<'a>>,
) -> Option<Vec<Part<'a>>> {
    let (mut rest, mut parts) = (words, Vec::new());
    while !rest.is_empty() {
        parts.extend(names_at(words.len() - rest.len()));
        let head = rest.split_off(..6)?;
        parts.push(Part::Numbers(head));
        for _ in 0..head[4] {
            let piece = rest.split_off(..4)?;
            let rows = rest.split_off(..piece[3] as usize / 2)?;
            parts.extend([Part::Numbers(piece), Part::MaskedRows(rows)]);
        }
    }
    Some(parts)
}
