//! The tables from which the kernel draws on the calculator's canvas.
//!
//! A table is words. It starts with the offset in bytes of each picture, or 0 for one that is blank.
//! A picture is the canvas's bytes to skip for its blank top rows, how many rows it has after its
//! first, and those rows, with the leftmost pixel in the top bit.

use super::Part;
use crate::kernel::globals::ROW_BYTES;
use rustc_hash::FxHashMap;
use terzet_backend::font;
use terzet_ir::Type;
use terzet_ir::art::{Artwork, Constant, ConstantValue, Picture};

pub fn tables(artwork: &Artwork) -> Vec<Constant> {
    let pictures = [Vec::new()].into_iter().chain(artwork.pictures.iter().map(rows));
    vec![
        table("ART", pictures.collect()),
        table("FONT", glyphs(artwork, 1)),
        table("LARGE_FONT", glyphs(artwork, 2)),
    ]
}

fn rows(picture: &Picture) -> Vec<u16> {
    let row = |y| (0..16).fold(0, |bits, x| bits << 1 | u16::from(picture.is_lit(x, y)));
    (0..picture.height()).map(row).collect()
}

/// The glyphs of the digits and of the game's characters, by their codes.
fn glyphs(artwork: &Artwork, scale: usize) -> Vec<Vec<u16>> {
    let used: Vec<u8> = artwork.characters.iter().copied().chain(b'0'..=b'9').collect();
    let mut glyphs = vec![Vec::new(); used.iter().max().map_or(0, |&last| usize::from(last) + 1)];
    for character in used {
        let widened = |row: u8| {
            (0..16).fold(0, |bits, x| bits << 1 | ((u16::from(row) << 8) << (x / scale)) >> 15)
        };
        let rows = font::glyph(font::drawn_as(character)).into_iter().map(widened);
        glyphs[usize::from(character)] = rows.flat_map(|row| vec![row; scale]).collect();
    }
    glyphs
}

fn table(name: &'static str, pictures: Vec<Vec<u16>>) -> Constant {
    let mut elements = vec![0; pictures.len()];
    let mut offsets = FxHashMap::default();
    for (number, rows) in pictures.iter().enumerate() {
        let is_lit = |&row: &u16| row != 0;
        let Some((top, bottom)) = rows.iter().position(is_lit).zip(rows.iter().rposition(is_lit))
        else {
            continue;
        };
        elements[number] = *offsets.entry(rows).or_insert_with(|| {
            let offset = 2 * elements.len() as i64;
            elements.extend([top as i64 * i64::from(ROW_BYTES), (bottom - top) as i64]);
            elements.extend(rows[top..=bottom].iter().map(|&row| i64::from(row)));
            offset
        });
    }
    Constant { name, value: ConstantValue::Array { ty: Type::I16, signed: false, elements } }
}

pub fn parts<'a>(
    words: &'a [u32],
    pictures: usize,
    names_at: impl Fn(usize) -> Vec<Part<'a>>,
) -> Option<Vec<Part<'a>>> {
    let (mut at, mut parts) = (pictures, vec![Part::Numbers(words.get(..pictures)?)]);
    while at < words.len() {
        let (head, rest) = words[at..].split_at_checked(2)?;
        let rows = rest.get(..=head[1] as usize)?;
        parts.extend(names_at(at).into_iter().chain([Part::Numbers(head), Part::Rows(rows)]));
        at += head.len() + rows.len();
    }
    Some(parts)
}
