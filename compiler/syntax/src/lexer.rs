//! Tokens.

use crate::ast::{BinaryOp, Comparison};
use crate::error::{MAX_ERRORS, Mistake, SyntaxError};
use crate::habits;
use logos::Logos;
use terzet_ir::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lexeme<'a> {
    pub token: Token<'a>,
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\x0c]+")]
#[logos(skip("//[^\n]*", allow_greedy = true))]
pub enum Token<'a> {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name(&'a str),
    #[regex("[0-9][A-Za-z0-9_]*", |lexer| integer(lexer.slice()))]
    Integer(u64),
    #[regex(r"[0-9][0-9_]*\.[0-9][0-9_]*([eE][+-]?[0-9]+)?")]
    #[regex("[0-9][0-9_]*[eE][+-]?[0-9]+", priority = 10)]
    Float(&'a str),
    #[regex(r"'([^'\\\n]|\\[^\n])*'", |lexer| character(lexer.slice()))]
    Character(u8),
    /// With its quotes and escapes.
    #[regex(r#""([^"\\\n]|\\[^\n])*""#, |lexer| unquote(lexer.slice()).map(|_| lexer.slice()))]
    Text(&'a str),

    #[token("as")]
    As,
    #[token("break")]
    Break,
    #[token("const")]
    Const,
    #[token("continue")]
    Continue,
    #[token("else")]
    Else,
    #[token("enum")]
    Enum,
    #[token("false", |_| false)]
    #[token("true", |_| true)]
    Bool(bool),
    #[token("fn")]
    Fn,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("in")]
    In,
    #[token("let")]
    Let,
    #[token("loop")]
    Loop,
    #[token("match")]
    Match,
    #[token("return")]
    Return,
    #[token("struct")]
    Struct,
    #[token("use")]
    Use,
    #[token("var")]
    Var,
    #[token("while")]
    While,

    #[token("{")]
    Open,
    #[token("}")]
    Close,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    /// True if it includes its end.
    #[token("..", |_| false)]
    #[token("..=", |_| true)]
    Range(bool),
    #[token("->")]
    Arrow,
    #[token("=>")]
    FatArrow,
    #[token("@")]
    At,
    #[token("=")]
    Equals,
    #[token("+=", |_| BinaryOp::Add)]
    #[token("-=", |_| BinaryOp::Sub)]
    #[token("*=", |_| BinaryOp::Mul)]
    #[token("/=", |_| BinaryOp::Div)]
    #[token("%=", |_| BinaryOp::Rem)]
    #[token("&=", |_| BinaryOp::And)]
    #[token("|=", |_| BinaryOp::Or)]
    #[token("^=", |_| BinaryOp::Xor)]
    #[token("<<=", |_| BinaryOp::Shl)]
    #[token(">>=", |_| BinaryOp::Shr)]
    Update(BinaryOp),
    #[token("==", |_| Comparison::Eq)]
    #[token("!=", |_| Comparison::Ne)]
    #[token("<", |_| Comparison::Lt)]
    #[token("<=", |_| Comparison::Le)]
    #[token(">", |_| Comparison::Gt)]
    #[token(">=", |_| Comparison::Ge)]
    Compare(Comparison),
    #[token("*", |_| BinaryOp::Mul)]
    #[token("/", |_| BinaryOp::Div)]
    #[token("%", |_| BinaryOp::Rem)]
    Product(BinaryOp),
    #[token("<<", |_| BinaryOp::Shl)]
    #[token(">>", |_| BinaryOp::Shr)]
    Shift(BinaryOp),
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("&")]
    Ampersand,
    #[token("|")]
    Bar,
    #[token("^")]
    Caret,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,
    /// Lexed only so that a whole comment in C's style is one mistake.
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/", |_| None::<()>)]
    BlockComment,

    // `context::settle` makes the rest.
    Art,
    Asm,
    Export,
    Extern,
    Intrinsic,
    Link,
    Option,
    Room,
    Strokes,
    Flags,
    Type,
    Table,
    Test,
    Unroll,
    /// An `if` that starts a statement, and so is no operand.
    LeadingIf,
    LeadingMatch,
    /// A `{` that opens named members, not statements.
    OpenRecord,
}

pub fn lex(file: u32, text: &str) -> Result<Vec<Lexeme<'_>>, Vec<SyntaxError>> {
    let (mut lexemes, mut errors) = (Vec::new(), Vec::new());
    let mut quiet_until = 0;
    for (token, range) in Token::lexer(text).spanned() {
        let span = Span::new(file, range.start as u32, range.end as u32);
        match token {
            Ok(token) => lexemes.push(Lexeme { token, span }),
            Err(()) if range.start < quiet_until => {}
            Err(()) if errors.len() == MAX_ERRORS => break,
            Err(()) => {
                let rest = &text[range.start..];
                quiet_until = range.start + rest.find('\n').unwrap_or(rest.len());
                let (mistake, habit) = (diagnose(&text[range]), habits::in_characters(rest));
                errors.push(SyntaxError { span, mistake, habit });
            }
        }
    }
    if errors.is_empty() { Ok(lexemes) } else { Err(errors) }
}

fn diagnose(rejected: &str) -> Mistake {
    match rejected.chars().next().unwrap_or_default() {
        '0'..='9' => Mistake::Number,
        '\'' => Mistake::Character,
        '"' => Mistake::Text,
        other => Mistake::Stray(other),
    }
}

/// Whether the text is one float, or one integer in decimal.
pub fn is_decimal(text: &str) -> bool {
    let mut lexer = Token::lexer(text);
    let is_float = matches!(lexer.next(), Some(Ok(Token::Float(float))) if float == text);
    is_float || !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The value of an integer literal.
pub fn integer(literal: &str) -> Option<u64> {
    let (radix, digits) = match literal.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, literal),
    };
    u64::from_str_radix(&digits.replace('_', ""), radix).ok()
}

fn character(literal: &str) -> Option<u8> {
    if let &[byte] = unquote(literal)?.as_bytes() { Some(byte) } else { None }
}

/// The text between a literal's quotes, or `None` if it has an unknown escape.
pub fn unquote(literal: &str) -> Option<String> {
    let mut rest = literal[1..literal.len() - 1].chars();
    let mut text = String::new();
    while let Some(character) = rest.next() {
        text.push(match character {
            '\\' => match rest.next()? {
                'n' => '\n',
                '0' => '\0',
                plain @ ('\\' | '"' | '\'') => plain,
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(text)
}
