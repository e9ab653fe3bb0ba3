//! Terzet's lexer, grammar and syntax tree.
//!
//! [`parse`] lexes a file, repairs its brackets, settles the tokens whose meaning depends on their
//! neighbours, and then parses each item on its own. It always gives a tree, in which a statement
//! or an item with a mistake is an `Invalid` node.

pub mod ast;
mod brackets;
mod context;
mod error;
mod habits;
mod lexer;
mod nesting;
pub mod prompts;
mod recovery;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, reason = "generated code")]
    grammar
);

pub use error::{Mistake, SyntaxError};
pub use habits::Habit;
pub use lexer::{integer, is_decimal, words};
pub use nesting::{MAX_BRACKETS, MAX_DEPTH};
pub use walk::Node;

use terzet_ir::Span;

#[derive(Default)]
pub struct Parsed {
    pub items: Vec<ast::Item>,
    /// In the order of the source.
    pub comments: Vec<Span>,
    pub errors: Vec<SyntaxError>,
    /// Where the tree leaves text out, or rests on a guess.
    pub damaged: Vec<Span>,
    /// So much is wrong that the tree says little of what the file declares.
    pub is_abandoned: bool,
}

impl Parsed {
    fn report(&mut self, error: SyntaxError) {
        self.is_abandoned |= error.mistake == Mistake::UnclosedComment;
        if self.errors.len() < error::MAX_ERRORS {
            self.errors.push(error);
        }
        self.is_abandoned |= self.is_full();
    }

    fn is_full(&self) -> bool {
        self.errors.len() == error::MAX_ERRORS
    }
}

/// Parses `text`, whose spans get the number `file`.
pub fn parse(file: u32, text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let lexemes = lexer::lex(file, text, &mut parsed);
    let mut quiet: Vec<_> = parsed.errors.iter().map(|it| lexer::line_of(text, it.span)).collect();
    let mut lexemes = brackets::balance(lexemes, text, &mut parsed);
    quiet.extend(&parsed.damaged);
    context::settle(&mut lexemes);
    let parser = recovery::Parser { file, text, lexemes: &lexemes, quiet };
    for (item, excess) in nesting::split_items(&lexemes) {
        if parsed.is_full() {
            break;
        }
        parser.item(item, excess, &mut parsed);
    }
    parsed.errors.sort_by_key(|error| error.span);
    parsed
}
