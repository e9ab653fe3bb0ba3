//! BASIC's expressions, and their spelling in Terzet.

use std::iter::Peekable;
use std::vec::IntoIter;

/// The floats, and then a `u8`, an `i16` and a `u32`.
pub const VARIABLES: [&str; 7] = ["a", "b", "c", "d", "i", "j", "k"];

/// Loosest first. Negation binds between the last two.
const OPERATORS: [&[&str]; 6] =
    [&["OR"], &["AND"], &["<", "=", ">"], &["+", "-"], &["*", "/"], &["^"]];

const FUNCTIONS: [(&str, &str); 12] = [
    ("INT", "floor"),
    ("ABS", "abs"),
    ("SGN", "sign"),
    ("SQR", "sqrt"),
    ("EXP", "exp"),
    ("LOG", "ln"),
    ("SIN", "sin"),
    ("COS", "cos"),
    ("TAN", "tan"),
    ("ATN", "atan"),
    // The test programs declare these two.
    ("FN", "same"),
    ("I%", "stored_whole"),
];

#[derive(Clone)]
pub enum Expression {
    Variable(usize),
    /// As Terzet spells it.
    Number(String),
    Negation(Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    /// By its name in BASIC.
    Call(&'static str, Box<Expression>),
}

impl Expression {
    /// Every literal goes behind `opaque`, so that the machine does all the arithmetic.
    pub fn parse(basic: &str) -> Expression {
        let mut tokens = tokens(basic).into_iter().peekable();
        let expression = binary(&mut tokens, 0);
        assert!(tokens.next().is_none(), "cannot read {basic}");
        expression
    }

    pub fn terzet(&self) -> String {
        match self {
            Expression::Variable(number) => VARIABLES[*number].into(),
            Expression::Number(text) => text.clone(),
            Expression::Negation(operand) => format!("(-{})", operand.terzet()),
            Expression::Call(name, argument) => {
                format!("{}({})", function(name).1, argument.terzet())
            }
            Expression::Binary(op, left, right) => {
                let (left, right) = (left.terzet(), right.terzet());
                let logic = |op| {
                    format!("((whole(floor({left} as f40)) {op} whole(floor({right}))) as f40)")
                };
                match *op {
                    "^" => format!("pow({left}, {right})"),
                    "AND" => logic('&'),
                    "OR" => logic('|'),
                    "<" | "=" | ">" => {
                        let op = op.replace('=', "==");
                        format!("(if {left} {op} {right} {{ -1.0 }} else {{ 0 }})")
                    }
                    _ => format!("({left} {op} {right})"),
                }
            }
        }
    }
}

pub fn function(basic: &str) -> (&'static str, &'static str) {
    *FUNCTIONS.iter().find(|it| it.0 == basic).unwrap_or_else(|| panic!("no function {basic}"))
}

/// Terzet wants digits around a point and after an `E`. Neither changes BASIC's steps.
pub fn literal(basic: &str) -> String {
    let (number, exponent) = basic.split_once('E').unwrap_or((basic, ""));
    let exponent = if exponent.is_empty() { "0" } else { exponent };
    format!("0{}e{exponent}", number.trim_end_matches('.'))
}

fn tokens(mut text: &str) -> Vec<&str> {
    let words = FUNCTIONS.iter().map(|it| it.0).chain(["AND", "OR"]);
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let number = text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len());
        let word = words.clone().find(|word| text.starts_with(word));
        let (token, rest) = text.split_at(word.map_or(number.max(1), str::len));
        tokens.push(token);
        text = rest;
    }
    tokens
}

type Tokens<'a> = Peekable<IntoIter<&'a str>>;

fn binary(tokens: &mut Tokens<'_>, level: usize) -> Expression {
    let Some(operators) = OPERATORS.get(level) else { return primary(tokens) };
    let mut left = binary(tokens, level + 1);
    while let Some(op) = operators.iter().find(|op| tokens.next_if_eq(*op).is_some()) {
        left = Expression::Binary(op, left.into(), binary(tokens, level + 1).into());
    }
    left
}

fn primary(tokens: &mut Tokens<'_>) -> Expression {
    match tokens.next().expect("an operand") {
        "-" => Expression::Negation(binary(tokens, OPERATORS.len() - 1).into()),
        "(" => {
            let inner = binary(tokens, 0);
            assert_eq!(tokens.next(), Some(")"));
            inner
        }
        name @ ("A" | "B" | "C" | "D") => {
            Expression::Variable(usize::from(name.as_bytes()[0] - b'A'))
        }
        name if name.starts_with(char::is_alphabetic) => {
            Expression::Call(function(name).0, primary(tokens).into())
        }
        number => Expression::Number(format!("opaque({})", literal(number))),
    }
}
