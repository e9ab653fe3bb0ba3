//! A game's art, on its way from the front end to a target's converter and back.

use crate::{Span, Type};
use std::collections::BTreeSet;

/// The longest side of a picture, in pixels.
pub const MAX_PICTURE_SIDE: usize = 16;
pub const STROKE_STEPS: u8 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub name: String,
    /// Rows of equal length, from the top left. True is lit.
    pub rows: Vec<Vec<bool>>,
    /// The game's own lines for a vector display. Each path joins its points, which count
    /// [`STROKE_STEPS`] to a pixel, across and down from the middle of the top left one.
    pub strokes: Option<Vec<Vec<[u8; 2]>>>,
    pub span: Span,
}

impl Picture {
    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// Pixels outside the picture are dark.
    pub fn is_lit(&self, x: usize, y: usize) -> bool {
        self.rows.get(y).and_then(|row| row.get(x)).is_some_and(|&lit| lit)
    }
}

/// What a game may put on the screen.
#[derive(Clone, Debug, Default)]
pub struct Artwork {
    /// The art that the game mentions: at most 255 pictures.
    pub pictures: Vec<Picture>,
    /// The printable ASCII characters in the game's strings.
    pub characters: BTreeSet<u8>,
    /// The length of the longest of those strings.
    pub longest_text: usize,
}

/// Art in the form that one machine's layer draws.
#[derive(Clone, Debug, Default)]
pub struct Converted {
    /// Each picture's value as an `Art`. They are distinct, and 0 is kept for the blank.
    pub numbers: Vec<u8>,
    /// The layer finds these in the module `pictures`.
    pub constants: Vec<Constant>,
    /// Tables that hold addresses, as assembly to be linked with the layer's.
    pub assembly: String,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: &'static str,
    pub value: ConstantValue,
}

#[derive(Clone, Debug)]
pub enum ConstantValue {
    /// An integer with no type.
    Number(i64),
    /// An array in ROM, with at least one element.
    Array { ty: Type, signed: bool, elements: Vec<i64> },
}

impl Constant {
    pub fn number(name: &'static str, value: i64) -> Constant {
        Constant { name, value: ConstantValue::Number(value) }
    }

    pub fn bytes(name: &'static str, bytes: impl IntoIterator<Item = u8>) -> Constant {
        let elements = bytes.into_iter().map(i64::from).collect();
        Constant { name, value: ConstantValue::Array { ty: Type::I8, signed: false, elements } }
    }
}
