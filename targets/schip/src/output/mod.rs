//! From finished routines to the files: lay out, link, encode and print.

mod arrange;
mod link;
mod listing;
mod names;
mod octo;
mod order;
mod overlap;
mod startup;
mod structure;
mod variables;

pub use link::{Linked, link};
pub use listing::listing;
pub use names::Labels;
pub use octo::{octo_options, octo_source};

use crate::code::{Instruction, Mark, Symbol};
use terzet_backend::SectionKind;
use terzet_ir::Span;

#[derive(Clone, Debug)]
pub enum Item {
    Label(Symbol),
    Instruction { instruction: Instruction, mark: Option<Mark>, span: Span },
    Data(Symbol, Vec<u8>),
}

impl Item {
    fn bare(instruction: Instruction) -> Item {
        Item::Instruction { instruction, mark: None, span: Span::default() }
    }

    fn instruction(&self) -> Option<Instruction> {
        if let Item::Instruction { instruction, .. } = self { Some(*instruction) } else { None }
    }

    fn bytes(&self) -> u32 {
        match self {
            Item::Label(_) => 0,
            Item::Instruction { .. } => 2,
            Item::Data(_, bytes) => bytes.len() as u32,
        }
    }
}

/// A function, a table or the start-up code.
pub struct Piece {
    pub name: String,
    pub kind: SectionKind,
    pub items: Vec<Item>,
    /// Its address, once linked.
    pub start: u32,
}

impl Piece {
    fn new(name: impl Into<String>, kind: SectionKind, items: Vec<Item>) -> Piece {
        Piece { name: name.into(), kind, items, start: 0 }
    }

    fn bytes(&self) -> u32 {
        self.items.iter().map(Item::bytes).sum()
    }

    /// Each item with its address.
    pub fn placed(&self) -> impl Iterator<Item = (u32, &Item)> {
        self.items.iter().scan(self.start, |next, item| {
            Some((std::mem::replace(next, *next + item.bytes()), item))
        })
    }
}
