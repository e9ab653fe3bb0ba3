//! Bitmap art and text as the tables of strokes that the layer draws.

mod font;
mod route;
mod strokes;
mod trace;

use crate::assembler::error;
use crate::geometry::Point;
use std::collections::BTreeMap;
use terzet_backend::BuildError;
use terzet_ir::art::{Artwork, Constant, ConstantValue, Converted, Picture, STROKE_STEPS};
use terzet_ir::{Span, Type};

/// Points that the lit beam joins, in pixels rightward and downward from the middle of a picture's
/// top left one. One point alone is a dot.
type Path = Vec<Point>;

pub fn convert(artwork: &Artwork) -> Result<Converted, BuildError> {
    let drawings = artwork.pictures.iter().map(drawing);
    let pictures = table([Vec::new()].into_iter().chain(drawings), "PICTURES", "PICTURE_STARTS")?;

    // A counter may show any digit.
    let in_use = |c: &u8| c.is_ascii_digit() || (*c != b' ' && artwork.characters.contains(c));
    let first = (0..=127).find(in_use).unwrap_or(b'0');
    let last = (0..=127).rfind(in_use).unwrap_or(b'9');
    let glyphs = (first..=last).map(|c| if in_use(&c) { font::glyph(c) } else { Vec::new() });
    let glyphs = table(glyphs, "GLYPHS", "GLYPH_STARTS")?;

    let wall_sides = [0].into_iter().chain(artwork.pictures.iter().map(wall_side));
    let others =
        [Constant::number("FIRST_GLYPH", first.into()), Constant::bytes("WALL_SIDES", wall_sides)];
    Ok(Converted {
        numbers: (1..=255).take(artwork.pictures.len()).collect(),
        constants: pictures.into_iter().chain(glyphs).chain(others).collect(),
    })
}

/// The game's own strokes, or else those that follow the bitmap.
fn drawing(picture: &Picture) -> Vec<Path> {
    let point = |point: &[u8; 2]| point.map(|n| f32::from(n) / f32::from(STROKE_STEPS));
    match &picture.strokes {
        Some(paths) => paths.iter().map(|path| path.iter().map(point).collect()).collect(),
        None => route::paths(&trace::segments(picture)),
    }
}

/// The strokes of some shapes, and where each shape's start. Equal shapes share theirs.
fn table(
    shapes: impl Iterator<Item = Vec<Path>>,
    strokes_name: &'static str,
    starts_name: &'static str,
) -> Result<[Constant; 2], BuildError> {
    let (mut bytes, mut known) = (Vec::new(), BTreeMap::new());
    let elements = shapes.map(|paths| {
        *known.entry(strokes::encode(&paths)).or_insert_with_key(|strokes: &Vec<u8>| {
            bytes.extend_from_slice(strokes);
            (bytes.len() - strokes.len()) as i64
        })
    });
    let value = ConstantValue::Array { ty: Type::I16, signed: false, elements: elements.collect() };
    if bytes.len() > crate::memory_map::ROM_BYTES as usize {
        let message =
            format!("the art needs {} bytes of strokes, which is over the ROM", bytes.len());
        return Err(error(Span::default(), message, Some("use fewer or plainer pictures")));
    }
    Ok([Constant::bytes(strokes_name, bytes), Constant { name: starts_name, value }])
}

/// The side of a square picture that fills its cell, and else 0. Where such tiles touch, the layer
/// draws only the outline of them all.
fn wall_side(picture: &Picture) -> u8 {
    let side = picture.width();
    let last = side.saturating_sub(1);
    let rim = (0..last).flat_map(|n| [(n, 0), (last, n), (last - n, last), (0, last - n)]);
    let lit = rim.filter(|&(x, y)| picture.is_lit(x, y)).count();
    // Mortar between bricks may leave two sides dark.
    let dense = 2 * picture.rows.iter().flatten().filter(|&&lit| lit).count() >= side * side;
    let fills = lit >= 3 * last || (dense && lit >= 3 * last / 2 && picture.is_lit(0, 0));
    if side == picture.height() && fills { side as u8 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::distance;

    fn picture(text: &str) -> Picture {
        let rows = text.split(' ').map(|row| row.chars().map(|c| c == '#').collect()).collect();
        Picture { name: String::new(), rows, strokes: None, span: Span::default() }
    }

    /// How many paths there are, and how many lines in them all.
    fn counts(text: &str) -> (usize, usize) {
        let paths = route::paths(&trace::segments(&picture(text)));
        (paths.len(), paths.iter().map(|path| path.len() - 1).sum())
    }

    #[test]
    fn art_becomes_few_lines() {
        assert_eq!(counts("#### #..# #..# ####"), (1, 4), "a box");
        assert_eq!(counts("#### #### #### ####"), (1, 4), "a block has no inner edges");
        assert_eq!(counts("..#.. .#.#. #...# .#.#. ..#.."), (1, 4), "a diamond");
        assert_eq!(counts("..#.. .###. ##### .###. ..#.."), (1, 4), "a solid diamond");
        assert_eq!(counts("##...... ..##.... ....##.. ......##"), (1, 1), "a gentle slope");
        assert_eq!(counts("..#.. ..#.. ##### ..#.. ..#.."), (2, 2), "a cross");
        assert_eq!(counts("#.#"), (2, 0), "two dots");
        assert_eq!(counts("... ..."), (0, 0));
    }

    #[test]
    fn lines_stay_on_the_art_and_cover_its_rim() {
        let mut random = fastrand::Rng::with_seed(1);
        for density in (0..200).map(|n| n % 10) {
            let mut art = picture("");
            art.rows =
                (0..8).map(|_| (0..8).map(|_| random.u8(0..10) <= density).collect()).collect();
            let paths = route::paths(&trace::segments(&art));
            for (x, y) in itertools::iproduct!(0..8usize, 0..8usize) {
                let middle = [x as f32, y as f32];
                let lines = paths
                    .iter()
                    .flat_map(|path| path.iter().zip(path.iter().skip(1).chain(path.last())));
                let gap =
                    lines.map(|(&from, &to)| distance(middle, from, to)).fold(f32::MAX, f32::min);
                let around =
                    [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
                if !art.is_lit(x, y) {
                    assert!(gap > 0.1, "a line crosses {x}, {y} of {:?}", art.rows);
                } else if around.iter().any(|&(x, y)| !art.is_lit(x, y)) {
                    assert!(gap <= 0.5, "no line nears {x}, {y} of {:?}", art.rows);
                }
            }
        }
    }

    #[test]
    fn only_tiles_that_fill_their_cells_are_walls() {
        assert_eq!(wall_side(&picture("#### #..# #..# ####")), 4);
        assert_eq!(wall_side(&picture("###. ###. .... #.##")), 4);
        assert_eq!(wall_side(&picture(".##. #### #### .##.")), 0);
        assert_eq!(wall_side(&picture("#### ####")), 0);
    }

    #[test]
    fn only_the_glyphs_in_use_are_kept() {
        let glyph_bytes = |text: &str| {
            let artwork = Artwork { characters: text.bytes().collect(), ..Artwork::default() };
            let constants = convert(&artwork).unwrap().constants;
            match constants.into_iter().find(|constant| constant.name == "GLYPHS").unwrap().value {
                ConstantValue::Array { elements, .. } => elements.len(),
                ConstantValue::Number(_) => 0,
            }
        };
        let added = strokes::encode(&font::glyph(b'W')).len();
        assert_eq!(glyph_bytes("AW"), glyph_bytes("A") + added);
    }
}
