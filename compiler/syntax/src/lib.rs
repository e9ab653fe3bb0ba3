//! Terzet's lexer, grammar and syntax tree.
//!
//! [`parse`] lexes a file, settles the tokens whose meaning depends on their neighbours, checks
//! brackets and nesting, and then parses each item on its own, so that one mistake hides no other.

pub mod ast;
mod context;
mod error;
mod habits;
mod lexer;
mod nesting;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, reason = "generated code")]
    grammar
);

pub use error::{Mistake, SyntaxError};
pub use habits::Habit;
pub use lexer::{integer, is_decimal};
pub use nesting::{MAX_BRACKETS, MAX_DEPTH};
pub use walk::Node;

use lexer::{Lexeme, Token};

/// Parses `text`, whose spans get the number `file`.
pub fn parse(file: u32, text: &str) -> Result<Vec<ast::Item>, Vec<SyntaxError>> {
    let mut lexemes = lexer::lex(file, text)?;
    context::settle(&mut lexemes);
    let parser = grammar::ItemsParser::new();
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for lexemes in nesting::split_items(&lexemes).map_err(|error| vec![error])? {
        let mut recovered = Vec::new();
        let tokens = lexemes.iter().map(|Lexeme { token, span }| (span.start, *token, span.end));
        let outcome = parser.parse(file, &mut recovered, tokens);
        // Once recovery has skipped a brace, later errors in this item are its echoes.
        let is_brace = |token| matches!(token, Token::Open | Token::OpenRecord | Token::Close);
        let lost = recovered.iter().position(|recovery| {
            recovery.dropped_tokens.iter().any(|&(_, token, _)| is_brace(token))
        });
        let mut failures: Vec<_> = recovered.into_iter().map(|recovery| recovery.error).collect();
        match outcome {
            Ok(parsed) => items.extend(parsed),
            Err(failure) if failures.is_empty() => failures.push(failure),
            Err(_) => {}
        }
        failures.truncate(lost.map_or(error::MAX_ERRORS, |last| last + 1).min(error::MAX_ERRORS));
        for failure in failures {
            let error = error::explain(failure, lexemes, text);
            // The semicolons in C's `for` would each end a statement.
            let is_last = error.habit == Some(Habit::CountedFor);
            errors.push(error);
            if is_last {
                break;
            }
        }
        if errors.len() >= error::MAX_ERRORS {
            break;
        }
    }
    if errors.is_empty() { Ok(items) } else { Err(errors) }
}
