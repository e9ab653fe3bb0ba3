//! Matches brackets, and bounds the depth of the tree before any of it is built.

use crate::error::{Mistake, SyntaxError};
use crate::lexer::{Lexeme, Token};
use terzet_ir::Span;

/// How many brackets may be open at once.
pub const MAX_BRACKETS: usize = 256;
/// How many operators and `else if`s may hang one from another.
pub const MAX_DEPTH: usize = 2000;

/// What lies between one pair of brackets.
#[derive(Default)]
struct Level {
    /// Operators since the last separator.
    operators: usize,
    /// The depth of the deepest bracket since the last separator.
    inner: usize,
    deepest: usize,
}

/// Cuts the tokens where one top-level item ends and the next begins.
pub fn split_items<'a, 's>(
    lexemes: &'a [Lexeme<'s>],
) -> Result<Vec<&'a [Lexeme<'s>]>, SyntaxError> {
    let (mut items, mut item_start) = (Vec::new(), 0);
    let mut level = Level::default();
    let mut outer: Vec<(Level, char, Span)> = Vec::new();
    for (at, &Lexeme { token, span }) in lexemes.iter().enumerate() {
        let refuse = |mistake| Err(SyntaxError { span, mistake, habit: None });
        let after_end = at > 0 && matches!(lexemes[at - 1].token, Token::Semicolon | Token::Close);
        let starts_afresh = after_end && starts_item_or_statement(token);
        if starts_afresh && outer.is_empty() {
            items.push(&lexemes[std::mem::replace(&mut item_start, at)..at]);
        }
        if starts_afresh || matches!(token, Token::Comma | Token::Semicolon | Token::FatArrow) {
            (level.operators, level.inner) = (0, 0);
        }
        level.operators += usize::from(deepens(token));
        match bracket(token) {
            Some('{' | '(' | '[') if outer.len() == MAX_BRACKETS => return refuse(Mistake::Nested),
            Some(open @ ('{' | '(' | '[')) => outer.push((std::mem::take(&mut level), open, span)),
            Some(close) => match outer.pop() {
                Some((mut parent, open, _)) if closer(open) == close => {
                    parent.inner = parent.inner.max(level.deepest + 1);
                    level = parent;
                }
                Some((_, open, opened)) => {
                    return refuse(Mistake::Mismatched { wanted: closer(open), opened });
                }
                None => return refuse(Mistake::Unopened(close)),
            },
            None => {}
        }
        level.deepest = level.deepest.max(level.operators + level.inner);
        if level.deepest > MAX_DEPTH {
            return refuse(Mistake::Chained);
        }
    }
    if let Some((_, open, span)) = outer.pop() {
        return Err(SyntaxError { span, mistake: Mistake::Unclosed(closer(open)), habit: None });
    }
    items.push(&lexemes[item_start..]);
    Ok(items)
}

fn bracket(token: Token<'_>) -> Option<char> {
    Some(match token {
        Token::Open | Token::OpenRecord => '{',
        Token::Close => '}',
        Token::OpenParen => '(',
        Token::CloseParen => ')',
        Token::OpenBracket => '[',
        Token::CloseBracket => ']',
        _ => return None,
    })
}

fn closer(open: char) -> char {
    match open {
        '{' => '}',
        '(' => ')',
        _ => ']',
    }
}

fn starts_item_or_statement(token: Token<'_>) -> bool {
    use Token::*;
    matches!(token, Name(_) | At | Const | Enum | Fn | Struct | Use | Var | Let | For | While)
        || matches!(token, Art | Export | Extern | Intrinsic | Link | Option | Room | Table | Test)
        || matches!(token, Asm | Flags | Strokes | Type | Loop | Unroll | LeadingIf | LeadingMatch)
}

/// Whether the token may put what precedes or follows it one node deeper.
fn deepens(token: Token<'_>) -> bool {
    use Token::*;
    matches!(token, Compare(_) | Product(_) | Shift(_) | Plus | Minus | Ampersand | Bar | Caret)
        || matches!(token, Tilde | Bang | AndAnd | OrOr | As | Dot | If | Match | Arrow)
        || matches!(token, OpenParen | OpenBracket | OpenRecord)
}
