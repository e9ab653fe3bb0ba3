//! Turns pictures and glyphs into the tables that the layer draws from.
//!
//! A sprite's height is part of its instruction, so pictures come in three sizes. Small ones have
//! `ROWS` rows, and tall ones, from `FIRST_TALL`, have `TALL_ROWS`. The number of either is its offset
//! in `SPRITES`, divided by `STEP`. Large pictures are 16x16 sprites, in `LARGE_SPRITES`,
//! numbered likewise from `FIRST_LARGE`.

use crate::instruction::sprite_cycles;
use itertools::Itertools;
use terzet_backend::font;
use terzet_ir::art::{Artwork, Constant, Converted, Picture};

/// What telling the sizes apart adds to each sprite.
const SORTING_CYCLES: u32 = 2000;
const LARGE: usize = 16;

pub fn convert(artwork: &Artwork) -> Converted {
    let heights = artwork.pictures.iter().map(height).collect_vec();
    let (rows, tall_rows) = best_heights(&heights);
    let drawn = |height| [rows, tall_rows].into_iter().find(|&it| height <= it).unwrap_or(LARGE);
    let by_size = (0..heights.len()).sorted_by_key(|&n| drawn(heights[n])).collect_vec();
    let (narrow, large) = by_size.split_at(by_size.partition_point(|&n| heights[n] < LARGE));
    let bitmap =
        |&n: &usize| (0..drawn(heights[n])).map(|y| row(&artwork.pictures[n], 0, y)).collect();
    let sprites = Strip::pack(&narrow.iter().map(bitmap).collect_vec(), rows, 256 - large.len());
    let first_large = sprites.numbers.last().map_or(1, |&last| usize::from(last) + 1);
    let square = |&n: &usize| {
        (0..LARGE).flat_map(|y| [0, 8].map(|x| row(&artwork.pictures[n], x, y))).collect()
    };
    let squares = Strip::pack_squares(&large.iter().map(square).collect_vec(), 256 - first_large);
    let large_numbers = squares.numbers.iter().map(|number| first_large as u8 + number);
    let mut numbers = vec![0; heights.len()];
    let in_order = sprites.numbers.iter().copied().chain(large_numbers);
    by_size.iter().zip(in_order).for_each(|(&n, number)| numbers[n] = number);
    let first_above = |height: usize| {
        by_size.iter().find(|&&n| heights[n] > height).map_or(256, |&n| numbers[n].into())
    };
    let mut constants = vec![
        Constant::number("ROWS", rows as i64),
        Constant::number("TALL_ROWS", tall_rows as i64),
        Constant::number("STEP", sprites.step as i64),
        Constant::bytes("SPRITES", sprites.bytes),
        Constant::number("FIRST_TALL", first_above(rows)),
        Constant::number("FIRST_LARGE", first_above(tall_rows)),
        Constant::number("LARGE_STEP", squares.step as i64),
        Constant::bytes("LARGE_SPRITES", squares.bytes.into_iter().pad_using(1, |_| 0)),
    ];
    constants.extend(glyphs(artwork, 1, ["GLYPH_AT", "GLYPH_STEP", "GLYPHS"]));
    constants.extend(glyphs(artwork, 2, ["LARGE_GLYPH_AT", "LARGE_GLYPH_STEP", "LARGE_GLYPHS"]));
    let doubled = (b'0'..=b'9').map(|digit| font::scaled(digit, 2).collect()).collect_vec();
    let digits = Strip::overlap(&doubled);
    constants.extend([
        Constant::number("FIRST_CHARACTER", inked(artwork).min().unwrap_or(b'!').into()),
        Constant::bytes("DIGITS", (b'0'..=b'9').flat_map(font::glyph)),
        Constant::bytes("LARGE_DIGIT_AT", digits.numbers),
        Constant::bytes("LARGE_DIGITS", digits.bytes),
    ]);
    Converted { numbers, constants, ..Converted::default() }
}

fn row(picture: &Picture, left: usize, y: usize) -> u8 {
    (left..left + 8).fold(0, |bits, x| bits << 1 | u8::from(picture.is_lit(x, y)))
}

/// Blank margins at the right and the foot do not count. A wide picture is as high as can be.
fn height(picture: &Picture) -> usize {
    if (0..LARGE).any(|y| row(picture, 8, y) != 0) {
        return LARGE;
    }
    (0..LARGE).rfind(|&y| row(picture, 0, y) != 0).map_or(1, |last| last + 1)
}

/// The heights of small and tall pictures with which drawing every picture once takes least time.
fn best_heights(heights: &[usize]) -> (usize, usize) {
    let tallest = heights.iter().copied().filter(|&it| it < LARGE).max().unwrap_or(1);
    let time = |&rows: &usize| {
        let sorting = if heights.iter().any(|&it| it > rows) { SORTING_CYCLES } else { 0 };
        let narrow = heights.iter().filter(|&&it| it < LARGE);
        let drawn = narrow.map(|&it| if it > rows { tallest } else { rows });
        let sorted_again = |it: usize| if it > rows { SORTING_CYCLES } else { 0 };
        drawn.map(|it| sprite_cycles(it as u8, 0) + sorting + sorted_again(it)).sum::<u32>()
    };
    ((1..=tallest).min_by_key(time).unwrap_or(1), tallest)
}

fn inked(artwork: &Artwork) -> impl Iterator<Item = u8> {
    artwork.characters.iter().copied().filter(|&character| character != b' ')
}

/// The number of each character from the first to the last one in use, their step, and the glyphs.
fn glyphs(artwork: &Artwork, scale: usize, [at, step, strip]: [&'static str; 3]) -> [Constant; 3] {
    let used = inked(artwork).map(font::drawn_as).sorted().dedup().collect_vec();
    let bitmaps = used.iter().map(|&character| font::scaled(character, scale).collect());
    let glyphs = Strip::pack(&bitmaps.collect_vec(), font::HEIGHT * scale, 256);
    let (first, last) = inked(artwork).minmax().into_option().unwrap_or((b'!', b'!'));
    let number =
        |character| used.binary_search(&font::drawn_as(character)).map_or(0, |n| glyphs.numbers[n]);
    [
        Constant::bytes(at, (first..=last).map(number)),
        Constant::number(step, glyphs.step as i64),
        Constant::bytes(strip, glyphs.bytes),
    ]
}

/// Bitmaps in a row, overlapping where they agree.
struct Strip {
    bytes: Vec<u8>,
    step: usize,
    numbers: Vec<u8>,
}

impl Strip {
    /// With the finest step at which every number is below `limit`. Number 0 is `blank_rows` of
    /// nothing, and the others rise.
    fn pack(bitmaps: &[Vec<u8>], blank_rows: usize, limit: usize) -> Strip {
        let strip = (1..LARGE).find_map(|step| {
            let mut strip = Strip { bytes: vec![0; blank_rows], step, numbers: Vec::new() };
            bitmaps.iter().try_for_each(|bitmap| strip.append(bitmap, limit)).map(|()| strip)
        });
        strip.expect("there are at most 255 pictures")
    }

    /// The same for 16x16 sprites, with a step that takes only doubling, and no blank.
    fn pack_squares(bitmaps: &[Vec<u8>], limit: usize) -> Strip {
        let strip = [2, 4, 8, 16, 32].into_iter().find_map(|step| {
            let mut strip = Strip { bytes: Vec::new(), step, numbers: Vec::new() };
            bitmaps.iter().try_for_each(|bitmap| strip.append(bitmap, limit)).map(|()| strip)
        });
        strip.expect("each has a number of its own")
    }

    /// A few bitmaps, each next one being that which overlaps the last most.
    fn overlap(bitmaps: &[Vec<u8>]) -> Strip {
        let mut strip = Strip { bytes: Vec::new(), step: 1, numbers: vec![0; bitmaps.len()] };
        let mut left = (0..bitmaps.len()).collect_vec();
        let shared = |bytes: &[u8], n: usize| {
            (0..bitmaps[n].len()).rfind(|&len| bytes.ends_with(&bitmaps[n][..len])).unwrap_or(0)
        };
        while let Some(best) = left.iter().map(|&n| shared(&strip.bytes, n)).position_max() {
            let n = left.remove(best);
            strip.bytes.truncate(strip.bytes.len() - shared(&strip.bytes, n));
            strip.numbers[n] = strip.bytes.len() as u8;
            strip.bytes.extend(&bitmaps[n]);
        }
        strip
    }

    fn append(&mut self, bitmap: &[u8], limit: usize) -> Option<()> {
        let agrees = |start: usize| self.bytes.iter().skip(start).zip(bitmap).all(|(a, b)| a == b);
        let after = usize::from(self.numbers.last().copied().unwrap_or(0));
        let number = (after + usize::from(!self.bytes.is_empty())..limit)
            .find(|number| agrees(number * self.step))?;
        self.bytes.resize(number * self.step, 0);
        self.bytes.extend(bitmap);
        self.numbers.push(number as u8);
        Some(())
    }
}
