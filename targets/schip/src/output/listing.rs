//! The listing: one instruction a line, with its address, cost and source.

use super::{Item, Labels, Piece};
use crate::code::{Mark, Symbol};
use terzet_backend::{Line, Listing, Section};

const BYTES_PER_LINE: usize = 8;

pub fn listing(labels: &Labels) -> Listing {
    let section = |piece: &Piece| Section {
        name: piece.name.clone(),
        kind: piece.kind,
        lines: piece.placed().flat_map(|(address, item)| lines(labels, address, item)).collect(),
    };
    Listing::of_rom_and_ram(labels.linked.pieces.iter().map(section).collect(), labels.linked.ram())
}

fn lines(labels: &Labels, address: u32, item: &Item) -> Vec<Line> {
    let label = |symbol: Symbol| {
        let text = format!(": {}", labels.names.get(&symbol.into())?);
        Some(Line { address, text, ..Line::default() })
    };
    match item {
        Item::Label(symbol) => label(*symbol).into_iter().collect(),
        Item::Instruction { instruction, mark, span } => {
            let text = labels.spell(instruction, address) + &remark(*mark);
            let site =
                if let Some(Mark::Site(site)) = mark { label(Symbol::Site(*site)) } else { None };
            let line = Line {
                address,
                bytes: 2,
                cycles: Some(instruction.cycles()),
                other_cycles: None,
                text,
                span: *span,
            };
            site.into_iter().chain([line]).collect()
        }
        Item::Data(symbol, bytes) => {
            let rows = (address..).step_by(BYTES_PER_LINE).zip(bytes.chunks(BYTES_PER_LINE));
            let rows = rows.map(|(address, row)| Line {
                address,
                bytes: row.len() as u32,
                text: hexadecimal(row),
                ..Line::default()
            });
            label(*symbol).into_iter().chain(rows).collect()
        }
    }
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    itertools::join(bytes.iter().map(|byte| format!("{byte:#04X}")), " ")
}

/// A comment to follow an instruction.
pub(super) fn remark(mark: Option<Mark>) -> String {
    match mark {
        None | Some(Mark::Unreachable) => String::new(),
        Some(Mark::Tick) => "  # the tick ends".into(),
        Some(Mark::Fault(fault, _)) => format!("  # {fault}"),
        Some(Mark::Site(_)) => "  # patched as the program runs".into(),
    }
}
