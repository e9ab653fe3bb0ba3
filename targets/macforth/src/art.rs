//! Turns art into the rows that the layer flips onto the canvas.

use terzet_backend::font;
use terzet_ir::Type;
use terzet_ir::art::{Artwork, Constant, ConstantValue, Converted, Picture};

/// Every row is a word, with its leftmost pixel in the top bit.
pub fn convert(artwork: &Artwork) -> Converted {
    let pictures = &artwork.pictures;
    // Each table has an entry for the blank, and so is never empty.
    let by_picture = |side: fn(&Picture) -> usize| {
        [0].into_iter().chain(pictures.iter().map(move |picture| side(picture) as u8))
    };
    let mut rows = vec![0];
    let mut starts = vec![0];
    for picture in pictures {
        starts.push(rows.len() as u16);
        rows.extend((0..height(picture)).map(|y| row(picture, y)));
    }
    let (glyph_numbers, glyphs) = glyphs(artwork);
    Converted {
        numbers: (1..=pictures.len() as u8).collect(),
        constants: vec![
            words("ROWS", rows),
            words("STARTS", starts),
            Constant::bytes("WIDTHS", by_picture(Picture::width)),
            Constant::bytes("HEIGHTS", by_picture(height)),
            words("GLYPHS", glyphs),
            Constant::bytes("GLYPH_NUMBERS", glyph_numbers),
            Constant::number("GLYPH_HEIGHT", font::HEIGHT as i64),
        ],
    }
}

/// Leaves out blank rows at the bottom, but never every row.
fn height(picture: &Picture) -> usize {
    (1..picture.height()).rfind(|&y| row(picture, y) != 0).map_or(1, |last| last + 1)
}

fn row(picture: &Picture, y: usize) -> u16 {
    (0..16).fold(0, |bits, x| bits << 1 | u16::from(picture.is_lit(x, y)))
}

/// The number of each character's glyph, from the space on, and the glyphs. The digits are first.
fn glyphs(artwork: &Artwork) -> (Vec<u8>, Vec<u16>) {
    let mut drawn: Vec<u8> = (b'0'..=b'9').collect();
    let last = artwork.characters.last().copied().unwrap_or(b' ');
    let mut numbers = vec![0; usize::from(last - b' ') + 1];
    for &character in &artwork.characters {
        let glyph = font::drawn_as(character);
        let number = drawn.iter().position(|&known| known == glyph).unwrap_or_else(|| {
            drawn.push(glyph);
            drawn.len() - 1
        });
        numbers[usize::from(character - b' ')] = number as u8;
    }
    (numbers, drawn.into_iter().flat_map(font::glyph).map(|row| u16::from(row) << 8).collect())
}

fn words(name: &'static str, words: Vec<u16>) -> Constant {
    let elements = words.into_iter().map(i64::from).collect();
    Constant { name, value: ConstantValue::Array { ty: Type::I16, signed: false, elements } }
}
