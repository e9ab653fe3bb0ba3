//! Turns pictures and glyphs into the tables that the layer draws from.
//!
//! A sprite's height is part of its instruction, so all small pictures are drawn with one height.
//! A small picture's number is its offset in `SPRITES`, divided by `STEP`. Larger pictures are 16x16
//! sprites, numbered from `FIRST_LARGE`.

use crate::instruction::sprite_cycles;
use terzet_backend::font;
use terzet_ir::art::{Artwork, Constant, Converted, Picture};

/// What telling small pictures from large ones adds to each sprite.
const SORTING_CYCLES: u32 = 2000;

pub fn convert(artwork: &Artwork) -> Converted {
    let rows = best_height(&artwork.pictures);
    let (small, large): (Vec<_>, Vec<_>) =
        artwork.pictures.iter().partition(|it| is_small(it, rows));
    let bitmaps: Vec<Vec<u8>> =
        small.iter().map(|it| (0..rows).map(|y| row(it, 0, y)).collect()).collect();
    let first_large = 256 - large.len();
    let sprites = Strip::pack(&bitmaps, rows, first_large);
    let (mut small_numbers, mut large_numbers) = (sprites.numbers.iter().copied(), first_large..);
    let number = |picture| match is_small(picture, rows) {
        true => small_numbers.next(),
        false => large_numbers.next().map(|number| number as u8),
    };
    let numbers = artwork.pictures.iter().filter_map(number).collect();
    let large = large.iter().flat_map(|it| (0..16).flat_map(|y| [row(it, 0, y), row(it, 8, y)]));
    let mut constants = vec![
        Constant::number("ROWS", rows as i64),
        Constant::number("STEP", sprites.step as i64),
        Constant::bytes("SPRITES", sprites.bytes),
        Constant::number("FIRST_LARGE", first_large as i64),
        Constant::bytes("LARGE_SPRITES", large.chain((first_large == 256).then_some(0))),
    ];
    constants.extend(glyphs(artwork));
    Converted { numbers, constants }
}

fn row(picture: &Picture, left: usize, y: usize) -> u8 {
    (left..left + 8).fold(0, |bits, x| bits << 1 | u8::from(picture.is_lit(x, y)))
}

/// Blank margins at the right and the foot do not count.
fn is_small(picture: &Picture, rows: usize) -> bool {
    (0..16).all(|y| row(picture, 8, y) == 0 && (y < rows || row(picture, 0, y) == 0))
}

/// The height with which drawing every picture once takes least time.
fn best_height(pictures: &[Picture]) -> usize {
    let time = |&rows: &usize| {
        let small = pictures.iter().filter(|picture| is_small(picture, rows)).count() as u32;
        let large = pictures.len() as u32 - small;
        let sorting = if large > 0 { SORTING_CYCLES } else { 0 };
        small * (sprite_cycles(rows as u8, 0) + sorting) + large * (sprite_cycles(0, 0) + sorting)
    };
    (1..16).min_by_key(time).unwrap_or(1)
}

/// `GLYPH_AT` has the number of each character from `FIRST_CHARACTER` to the last one in use.
fn glyphs(artwork: &Artwork) -> [Constant; 5] {
    let inked = artwork.characters.iter().copied().filter(|&character| character != b' ');
    let mut used: Vec<u8> = inked.clone().map(font::drawn_as).collect();
    used.sort_unstable();
    used.dedup();
    let bitmaps: Vec<Vec<u8>> =
        used.iter().map(|&character| font::glyph(character).into()).collect();
    let glyphs = Strip::pack(&bitmaps, font::HEIGHT, 256);
    let first = inked.clone().min().unwrap_or(b'!');
    let number =
        |character| used.binary_search(&font::drawn_as(character)).map_or(0, |n| glyphs.numbers[n]);
    [
        Constant::number("FIRST_CHARACTER", first.into()),
        Constant::bytes("GLYPH_AT", (first..=inked.max().unwrap_or(first)).map(number)),
        Constant::number("GLYPH_STEP", glyphs.step as i64),
        Constant::bytes("GLYPHS", glyphs.bytes),
        Constant::bytes("DIGITS", (b'0'..=b'9').flat_map(font::glyph)),
    ]
}

/// Bitmaps of one height in a row, overlapping where they agree. Number 0 is blank.
struct Strip {
    bytes: Vec<u8>,
    step: usize,
    numbers: Vec<u8>,
}

impl Strip {
    /// With the finest step at which every number is below `limit`. A step of `rows` always does.
    fn pack(bitmaps: &[Vec<u8>], rows: usize, limit: usize) -> Strip {
        let strip = (1..=rows).find_map(|step| {
            let mut strip = Strip { bytes: vec![0; rows], step, numbers: Vec::new() };
            bitmaps.iter().try_for_each(|bitmap| strip.append(bitmap, limit)).map(|()| strip)
        });
        strip.expect("there are at most 255 pictures")
    }

    fn append(&mut self, bitmap: &[u8], limit: usize) -> Option<()> {
        let agrees = |start: usize| self.bytes.iter().skip(start).zip(bitmap).all(|(a, b)| a == b);
        let after = usize::from(self.numbers.last().copied().unwrap_or(0));
        let number = (after + 1..limit).find(|number| agrees(number * self.step))?;
        self.bytes.resize(number * self.step, 0);
        self.bytes.extend(bitmap);
        self.numbers.push(number as u8);
        Some(())
    }
}
