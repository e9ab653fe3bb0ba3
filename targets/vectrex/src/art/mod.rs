//! Bitmap art and text as the tables of strokes that the layer draws.

mod font;
mod route;
mod strokes;
mod trace;
mod walls;

use crate::assembler::error;
use crate::geometry::Point;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::BuildError;
use terzet_ir::art::{
    Artwork, Constant, ConstantValue, Converted, MAX_PICTURE_SIDE, Picture, STROKE_STEPS,
};
use terzet_ir::{Span, Type};

/// Points that the lit beam joins, in pixels rightward and downward from the middle of a picture's
/// top left one. One point alone is a dot.
type Path = Vec<Point>;

/// A table of costs counts this many cycles as one.
const COST_CYCLES: u32 = 32;

struct Tile {
    /// Its place in the artwork.
    index: usize,
    drawing: Vec<Path>,
    wall: Option<[usize; 2]>,
}

pub fn convert(artwork: &Artwork) -> Result<Converted, BuildError> {
    let tiles = artwork.pictures.iter().enumerate().map(|(index, picture)| {
        let drawing = drawing(picture);
        Tile { index, wall: walls::size(picture, &drawing), drawing }
    });
    // The walls of one size have consecutive numbers, so that one comparison knows them.
    let tiles: Vec<_> = tiles.sorted_by_key(|tile| tile.wall).collect();
    let mut numbers = vec![0; tiles.len()];
    for (tile, number) in tiles.iter().zip(1..=255) {
        numbers[tile.index] = number;
    }
    let drawings = tiles.iter().map(|tile| tile.drawing.clone());
    let pictures = Table::of([Vec::new()].into_iter().chain(drawings))?;
    let mut constants = pictures.constants(["PICTURES", "PICTURE_STARTS", "PICTURE_COSTS"]);
    constants.extend(wall_constants(&tiles)?);
    constants.extend(text_constants(artwork)?);
    Ok(Converted { numbers, constants })
}

/// The patterns of all the walls come once for each level of detail.
fn wall_constants(tiles: &[Tile]) -> Result<Vec<Constant>, BuildError> {
    let mut plain_sizes = BTreeSet::new();
    let patterns = tiles.iter().filter_map(|tile| {
        let pattern = walls::pattern(&tile.drawing, tile.wall?);
        // Only one kind of wall may be a bare outline, or a crate would vanish beside a wall.
        let needs_a_mark = pattern.is_empty() && !plain_sizes.insert(tile.wall);
        Some(if needs_a_mark { tile.drawing.clone() } else { pattern })
    });
    let patterns: Vec<_> = patterns.collect();
    let sketches = itertools::iproduct!(walls::DETAILS, &patterns);
    let sketches = sketches.map(|(lines, pattern)| walls::sketch(pattern, lines));
    let mut constants = Table::of(sketches.chain([Vec::new()]))?.constants([
        "PATTERNS",
        "PATTERN_STARTS",
        "PATTERN_COSTS",
    ]);

    let sides = || 1..=MAX_PICTURE_SIDE;
    let sizes = itertools::iproduct!(sides(), sides()).map(|(width, height)| Some([width, height]));
    let below = |size| tiles.partition_point(|tile| tile.wall < size);
    let count = |size| tiles.iter().filter(|tile| tile.wall == size).count() as u8;
    constants.extend([
        Constant::number("WALL_KINDS", patterns.len() as i64),
        Constant::number("FIRST_WALL", (tiles.len() - patterns.len()) as i64 + 1),
        Constant::bytes("FIRST_WALL_OF_SIZE", sizes.clone().map(|size| (below(size) + 1) as u8)),
        Constant::bytes("WALLS_OF_SIZE", sizes.map(count)),
    ]);
    Ok(constants)
}

fn text_constants(artwork: &Artwork) -> Result<Vec<Constant>, BuildError> {
    // A counter may show any digit.
    let in_use = |c: &u8| c.is_ascii_digit() || (*c != b' ' && artwork.characters.contains(c));
    let first = (0..=127).find(in_use).unwrap_or(b'0');
    let last = (0..=127).rfind(in_use).unwrap_or(b'9');
    let glyphs = |scale| {
        Table::of((first..=last).map(|c| if in_use(&c) { font::glyph(c, scale) } else { vec![] }))
    };
    let mut constants = vec![
        Constant::number("FIRST_GLYPH", first.into()),
        Constant::number("LONGEST_TEXT", artwork.longest_text as i64),
    ];
    constants.extend(glyphs(1.0)?.constants(["GLYPHS", "GLYPH_STARTS"]));
    constants.extend(glyphs(2.0)?.constants(["LARGE_GLYPHS", "LARGE_GLYPH_STARTS"]));
    Ok(constants)
}

/// The game's own strokes, or else those that follow the bitmap.
fn drawing(picture: &Picture) -> Vec<Path> {
    let point = |point: &[u8; 2]| point.map(|n| f32::from(n) / f32::from(STROKE_STEPS));
    match &picture.strokes {
        Some(paths) => paths.iter().map(|path| path.iter().map(point).collect()).collect(),
        None => route::paths(&trace::segments(picture)),
    }
}

/// Some shapes, of which equal ones share their bytes. An empty one starts at 0.
struct Table {
    bytes: Vec<u8>,
    starts: Vec<i64>,
    /// What each takes of a frame, if it is placed on its own.
    costs: Vec<u8>,
}

impl Table {
    fn of(drawings: impl Iterator<Item = Vec<Path>>) -> Result<Table, BuildError> {
        let mut table = Table { bytes: vec![0], starts: Vec::new(), costs: Vec::new() };
        let mut known = BTreeMap::from([(Vec::new(), 0)]);
        for paths in drawings {
            let shape = strokes::encode(&paths);
            let cycles = if paths.is_empty() { 0 } else { shape.cycles + strokes::PLACING_CYCLES };
            table.costs.push(cycles.div_ceil(COST_CYCLES).min(255) as u8);
            table.starts.push(*known.entry(shape.bytes).or_insert_with_key(|bytes| {
                table.bytes.extend_from_slice(bytes);
                (table.bytes.len() - bytes.len()) as i64
            }));
        }
        if table.bytes.len() > crate::memory_map::ROM_BYTES as usize {
            let bytes = table.bytes.len();
            let message = format!("the art needs {bytes} bytes of strokes, which is over the ROM");
            return Err(error(Span::default(), message, Some("use fewer or plainer pictures")));
        }
        Ok(table)
    }

    /// The bytes, the starts and the costs, as far as they are given names.
    fn constants<const N: usize>(self, names: [&'static str; N]) -> Vec<Constant> {
        let starts = ConstantValue::Array { ty: Type::I16, signed: false, elements: self.starts };
        let [bytes, costs] = [self.bytes, self.costs].map(|it| Constant::bytes("", it).value);
        let values = names.into_iter().zip([bytes, starts, costs]);
        values.map(|(name, value)| Constant { name, value }).collect()
    }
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
        let size = |text| walls::size(&picture(text), &drawing(&picture(text)));
        assert_eq!(size("#### #..# #..# ####"), Some([4, 4]));
        assert_eq!(size("###. ###. .... #.##"), Some([4, 4]));
        assert_eq!(size("#### ####"), Some([4, 2]));
        assert_eq!(size(".##. #### #### .##."), None);
        assert_eq!(size("###### #####. ####.. ###... ##.... #....."), None);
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
        let added = strokes::encode(&font::glyph(b'W', 1.0)).bytes.len();
        assert_eq!(glyph_bytes("AW"), glyph_bytes("A") + added);
    }
}
