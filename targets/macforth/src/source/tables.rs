//! Prints tables as what they are: strings as text, art as rows, and variants by name.

use super::page::{Page, comment};
use crate::art::{self, Part};
use crate::threaded::{Body, Threaded, Word};
use itertools::Itertools;
use terzet_ir::{Program, Style, Type};

const CHARACTERS: &str = "mac.chars\"";
const HEX: &str = "mac.hex\"";
const ROW: &str = "mac.row\"";
const MASKED_ROW: &str = "mac.masked\"";
const ROWS: &str = "mac.rows";

const CHARACTERS_A_LINE: usize = 42;
const HEX_BYTES_A_LINE: usize = 24;
/// A longer table is packed in hexadecimal, and so is one of the converter's that is over a line or two.
const MOST_NUMBERS: [usize; 2] = [512, 16];

enum Piece {
    Phrase(String),
    Line(&'static str, String),
    Break,
}

pub fn print(page: &mut Page, threaded: &Threaded, program: &Program, word: Word) {
    for piece in pieces(threaded, program, word) {
        match piece {
            Piece::Phrase(text) => page.phrase(&text),
            Piece::Line(CHARACTERS, text) => page.phrase(&format!("{CHARACTERS} {text}\"")),
            Piece::Line(word, text) => page.own_line(&format!("{word} {text}\"")),
            Piece::Break => page.end_line(),
        }
    }
}

pub fn borrowed_names(threaded: &Threaded, program: &Program, word: Word) -> Vec<&'static str> {
    let name = |piece| if let Piece::Line(word, _) = piece { Some(word) } else { None };
    pieces(threaded, program, word).into_iter().filter_map(name).unique().collect()
}

fn pieces(threaded: &Threaded, program: &Program, word: Word) -> Vec<Piece> {
    let Body::Table { ty, ref elements } = threaded.words[word].body else { return Vec::new() };
    let data = threaded.fields.iter().find(|it| *it.1 == word).map(|it| &program.fields[*it.0]);
    let (name, names) = (data.map_or("", |it| &it.name), threaded.numbers.elements.get(&word));
    let is_converted = name.starts_with("pictures.");
    let is_signed = data.is_some_and(|it| it.style == Style::Signed);
    let number = |&element: &u32| {
        let comma = ["C,", "C,", "W,", ","][ty as usize];
        let value =
            if is_signed { terzet_ir::Const::new(ty, element).signed() } else { element as i32 };
        let name = names.and_then(|it| it.get(&element)).cloned();
        Piece::Phrase(format!("{} {comma}", name.unwrap_or(value.to_string())))
    };
    if let Some(parts) = art::parts(program, name, elements).filter(|_| ty == Type::I16) {
        return parts.into_iter().flat_map(|part| picture(part, number)).collect();
    } else if name == "strings" && ty == Type::I8 {
        return strings(elements, number);
    } else if elements.len() <= MOST_NUMBERS[usize::from(is_converted)] {
        return elements.iter().map(number).collect();
    }
    let bytes =
        elements.iter().flat_map(|it| it.to_be_bytes().into_iter().skip(4 - ty.bytes() as usize));
    let lines = bytes.map(|it| format!("{it:02X}")).chunks(HEX_BYTES_A_LINE);
    lines.into_iter().map(|line| Piece::Line(HEX, line.collect())).collect()
}

/// Each is its count and then its characters.
fn strings(mut rest: &[u32], number: impl Fn(&u32) -> Piece) -> Vec<Piece> {
    let is_plain = |byte: &u32| (32..127).contains(byte) && *byte != u32::from(b'"');
    let mut pieces = Vec::new();
    while let [count, others @ ..] = rest {
        let text;
        (text, rest) = others.split_at(others.len().min(*count as usize));
        pieces.extend((*count > 0).then_some(Piece::Break).into_iter().chain([number(count)]));
        let runs = text.chunk_by(|a, b| is_plain(a) && is_plain(b));
        pieces.extend(runs.flat_map(|run| run.chunks(CHARACTERS_A_LINE)).map(|run| match run {
            [other] if !is_plain(other) => number(other),
            _ => Piece::Line(CHARACTERS, run.iter().map(|&it| char::from(it as u8)).collect()),
        }));
    }
    pieces
}

fn picture(part: Part<'_>, number: impl Fn(&u32) -> Piece) -> Vec<Piece> {
    let row = |word, width: u32, mask: u32, paper: u32| {
        let pixel =
            |x: u32| ['.', '#', 'o'][((mask >> (15 - x) & 1) + (paper >> (15 - x) & 1)) as usize];
        Piece::Line(word, (0..width).map(pixel).collect())
    };
    let width = |rows: &[u32]| 16 - rows.iter().fold(0x8000, |all, row| all | row).trailing_zeros();
    match part {
        Part::Name(name) => vec![Piece::Break, Piece::Phrase(comment(name))],
        Part::Numbers(numbers) => numbers.iter().map(number).collect(),
        Part::Rows(rows) => rows.iter().map(|&bits| row(ROW, width(rows), bits, 0)).collect(),
        Part::MaskedRows(rows) => {
            let lines = rows.rchunks(2).map(|pair| row(MASKED_ROW, width(rows), pair[0], pair[1]));
            lines.chain([Piece::Phrase(format!("{} {ROWS}", rows.len() / 2))]).collect()
        }
    }
}
