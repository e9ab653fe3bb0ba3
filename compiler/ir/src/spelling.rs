//! How the game's source spells its numbers, for a back end whose output is read as source too.

use crate::Span;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Spellings {
    /// Each constant expression that has a name in it, with its value.
    pub expressions: BTreeSet<(Span, i32, Formula)>,
    /// By their values as an `Art`.
    pub pictures: Vec<(u32, String)>,
}

/// In postfix order.
pub type Formula = Arc<[Term]>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    Number(i32),
    /// A named integer.
    Constant(String, i32),
    /// A variant, a picture or a string, whose number means nothing to a reader.
    Symbol(String, i32),
    /// One of `+ - * /`. A division has no negative operand.
    Operator(char),
}

impl Spellings {
    /// Those that lie within a span.
    pub fn within(&self, span: Span) -> impl Iterator<Item = &(Span, i32, Formula)> {
        let first = (Span::new(span.file, span.start, 0), i32::MIN, Formula::from([]));
        let later = self.expressions.range(first..);
        let begun = later.take_while(move |it| it.0.file == span.file && it.0.start < span.end);
        begun.filter(move |it| it.0.end <= span.end)
    }
}
