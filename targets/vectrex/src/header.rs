//! The cartridge header, which the BIOS checks and shows before it starts the game.

use crate::isa::Expr;
use crate::unit::{Item, Statement};
use terzet_ir::Span;

/// The BIOS shows `g` as a copyright sign, and compares everything here but the year.
const COPYRIGHT: &[u8] = b"g GCE 1982";
const YEAR_OFFSET: usize = 6;
const END_OF_TEXT: u8 = 0x80;
/// A tune in the BIOS.
const TUNE: u16 = 0xFD0D;
const MAX_TITLE_LEN: usize = 20;
/// How far a character of the title advances, in the units of its position.
const CHARACTER_WIDTH: usize = 11;
/// The BIOS starts the text this far to the right of its position.
const LEAD_IN: usize = 6;

pub fn items(game: &str) -> Vec<Item> {
    let title = title(game);
    let left = (title.len() * CHARACTER_WIDTH / 2 + LEAD_IN) as u8;
    let rows = [
        (Statement::Bytes(COPYRIGHT.to_vec()), None),
        (Statement::Bytes(vec![END_OF_TEXT]), None),
        (Statement::Words(vec![Expr::number(TUNE)]), Some("the title's tune")),
        (
            Statement::Bytes(vec![0xF8, 0x50, 0x20, left.wrapping_neg()]),
            Some("height, width, y, x"),
        ),
        (Statement::Bytes(title), None),
        (Statement::Bytes(vec![END_OF_TEXT, 0]), Some("the BIOS jumps to the next byte")),
    ];
    let span = Span::default();
    rows.map(|(statement, remark)| Item { statement, span, remark: remark.map(Into::into) }).into()
}

/// The BIOS has capitals only, and takes half a frame to print a string of one character.
fn title(game: &str) -> Vec<u8> {
    let printable = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { ' ' };
    let title: String = game.chars().map(printable).take(MAX_TITLE_LEN).collect();
    format!("{:<2}", title.trim()).into_bytes()
}

/// Where the BIOS would start this cartridge, if it would.
pub fn start_address(cartridge: &[u8]) -> Option<u16> {
    if !cartridge.starts_with(&COPYRIGHT[..YEAR_OFFSET])
        || cartridge.get(COPYRIGHT.len()) != Some(&END_OF_TEXT)
    {
        return None;
    }
    let mut line = COPYRIGHT.len() + 3;
    while *cartridge.get(line)? != 0 {
        let text = line + 4;
        line = text + cartridge.get(text..)?.iter().position(|&byte| byte >= END_OF_TEXT)? + 1;
    }
    u16::try_from(line + 1).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_suit_the_bios() {
        assert_eq!(title("black-rainbow"), b"BLACK RAINBOW");
        assert_eq!(title("é7"), b"7 ");
        assert_eq!(title(&"long".repeat(9)).len(), MAX_TITLE_LEN);
    }
}
