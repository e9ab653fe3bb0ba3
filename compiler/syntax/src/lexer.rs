//! Tokens.

use crate::ast::{BinaryOp, Comparison};
use crate::error::{Mistake, SyntaxError};
use crate::prompts;
use crate::{Parsed, habits};
use logos::{Lexer, Logos};
use terzet_ir::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lexeme<'a> {
    pub token: Token<'a>,
    pub span: Span,
}

impl<'a> Lexeme<'a> {
    /// A token that the text lacks, just after this one.
    pub fn followed_by(self, token: Token<'a>) -> Lexeme<'a> {
        Lexeme { token, span: Span { start: self.span.end, ..self.span } }
    }

    /// How far it is indented, if it is the first on its line.
    pub fn indent(self, text: &str) -> Option<usize> {
        let before = &text[..self.span.start as usize];
        let trimmed = before.trim_end_matches([' ', '\t']);
        (trimmed.is_empty() || trimmed.ends_with('\n')).then_some(before.len() - trimmed.len())
    }
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\x0c]+")]
pub enum Token<'a> {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name(&'a str),
    #[regex("[0-9][A-Za-z0-9_]*", |lexer| integer(lexer.slice()))]
    Integer(u64),
    #[regex(r"[0-9][0-9_]*\.[0-9][0-9_]*([eE][+-]?[0-9]+)?")]
    #[regex("[0-9][0-9_]*[eE][+-]?[0-9]+", priority = 10)]
    Float(&'a str),
    /// Words in single quotes are matched too, so that they are one mistake.
    #[regex(r"'([^'\\\n]|\\[^\n]|[A-Za-z0-9_ ]*)'", |lexer| character(lexer.slice()))]
    Character(u8),
    /// With its quote.
    #[regex("'[A-Za-z_][A-Za-z0-9_]*")]
    Label(&'a str),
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
    #[regex("//[^\n]*", allow_greedy = true)]
    #[token("/*", block_comment)]
    Comment,

    /// Text that is no token, and has been reported.
    Stray,
    /// Stands for the tokens of a statement or an item that has a mistake.
    Invalid,

    // `context::settle` makes the rest.
    Art,
    Asm,
    Export,
    Extern,
    Intrinsic,
    Link,
    Option,
    Room,
    Shape,
    Song,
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

impl Token<'_> {
    /// The character, if it is a bracket.
    pub fn bracket(self) -> Option<char> {
        Some(match self {
            Token::Open | Token::OpenRecord => '{',
            Token::Close => '}',
            Token::OpenParen => '(',
            Token::CloseParen => ')',
            Token::OpenBracket => '[',
            Token::CloseBracket => ']',
            _ => return None,
        })
    }

    pub fn opens(self) -> bool {
        matches!(self.bracket(), Some('{' | '(' | '['))
    }

    pub fn closes(self) -> bool {
        matches!(self.bracket(), Some('}' | ')' | ']'))
    }

    /// Whether it is a keyword that only an item can start with.
    pub fn starts_only_item(self) -> bool {
        use Token::*;
        matches!(self, At | Enum | Fn | Struct | Use | Art | Export | Extern | Intrinsic | Link)
            || matches!(
                self,
                Option | Room | Table | Test | Asm | Flags | Strokes | Type | Shape | Song
            )
    }

    /// Whether it is a keyword or a label that may start an item or a statement.
    pub fn starts_item_or_statement(self) -> bool {
        use Token::*;
        self.starts_only_item()
            || matches!(self, Const | Var | Let | For | While | Loop | Unroll | Label(_))
            || matches!(self, If | Match | LeadingIf | LeadingMatch | Return | Break | Continue)
    }
}

/// Gives the comments and the errors to `parsed`. Only the first on a line is reported.
pub fn lex<'a>(file: u32, text: &'a str, parsed: &mut Parsed) -> Vec<Lexeme<'a>> {
    let (mut lexemes, mut quiet_until) = (Vec::with_capacity(text.len() / 4), 0);
    for (token, range) in Token::lexer(text).spanned() {
        let span = Span::new(file, range.start as u32, range.end as u32);
        if token.is_err() && span.start >= quiet_until {
            quiet_until = line_of(text, span).end;
            let habit = habits::in_characters(&text[range.start..]);
            let mistake = diagnose(&text[range]);
            let end = if mistake == Mistake::UnclosedComment { span.start + 2 } else { span.end };
            parsed.report(SyntaxError { span: Span { end, ..span }, mistake, habit });
        }
        match token.unwrap_or(Token::Stray) {
            Token::Comment => parsed.comments.push(span),
            token => lexemes.push(Lexeme { token, span }),
        }
    }
    lexemes
}

/// The line on which a span starts.
pub fn line_of(text: &str, span: Span) -> Span {
    let (before, after) = text.split_at(span.start as usize);
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let end = before.len() + after.find('\n').unwrap_or(after.len());
    Span::new(span.file, start as u32, end as u32)
}

/// The names in a text, each with whether it follows `use`.
pub fn words(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut previous = None;
    Token::lexer(text).flatten().filter(|token| *token != Token::Comment).filter_map(move |token| {
        let follows_use = previous.replace(token) == Some(Token::Use);
        if let Token::Name(word) = token { Some((word, follows_use)) } else { None }
    })
}

/// Skips to the end of a comment, which may hold others, and tells whether it has one.
fn block_comment<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> Option<()> {
    let (rest, mut at, mut open) = (lexer.remainder().as_bytes(), 0, 1);
    while open > 0 && at < rest.len() {
        (open, at) = match rest[at..] {
            [b'/', b'*', ..] => (open + 1, at + 2),
            [b'*', b'/', ..] => (open - 1, at + 2),
            _ => (open, at + 1),
        };
    }
    lexer.bump(at);
    (open == 0).then_some(())
}

fn diagnose(rejected: &str) -> Mistake {
    match rejected.chars().next().unwrap_or_default() {
        '0'..='9' => Mistake::Number,
        '\'' => Mistake::Character,
        '"' => Mistake::Text,
        '/' => Mistake::UnclosedComment,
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
    let mut digits =
        digits.strip_prefix('+').unwrap_or(digits).chars().filter(|&digit| digit != '_').peekable();
    digits.peek()?;
    digits.try_fold(0u64, |value, digit| {
        value.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into())
    })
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
                '{' => {
                    let (name, after) = rest.as_str().split_once('}')?;
                    rest = after.chars();
                    prompts::mark(name)?
                }
                plain @ ('\\' | '"' | '\'') => plain,
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(text)
}
