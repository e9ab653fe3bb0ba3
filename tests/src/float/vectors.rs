//! Turns the rows that were recorded from a C64 into cases.

use super::expression::{Expression, function, literal};
use super::model::Wide;
use super::{Case, Packed, rows};
use std::path::Path;
use terzet_ir::Fault;

pub const VECTOR_FILES: [&str; 6] =
    ["ops", "expressions", "expressions_mixed", "functions", "literals", "print"];

/// The cases of one of [`VECTOR_FILES`].
pub fn vectors(folder: &Path, file: &str) -> Vec<Case> {
    let rows = rows(folder, &format!("{file}.tsv"));
    let cases = rows.iter().flat_map(|row| {
        match (file, &row.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
            ("ops", &[op, a, b, result]) => vec![operation(op, a, b, result)],
            ("expressions", &[text, ref operands @ .., result]) => {
                vec![stored("float", Expression::parse(text).terzet(), operands, result)]
            }
            ("expressions_mixed", &[kind, text, ref operands @ .., result]) => {
                vec![stored(kind, Expression::parse(text).terzet(), operands, result)]
            }
            ("functions", &[name, a, b, result]) => {
                let call = match name {
                    "POW" => "pow(a, b)".into(),
                    "RND" => "rnd_after(b, a)".into(),
                    _ => format!("{}(a)", function(name).1),
                };
                vec![stored("float", call, &[a, b], result)]
            }
            ("literals", &[text, result, wide]) => literal_cases(text, result, wide),
            ("print", &[a, text]) => vec![stored("str", "a".into(), &[a], text)],
            _ => panic!("{file} has the row {row:?}"),
        }
    });
    cases.collect()
}

fn operation(op: &str, a: &str, b: &str, result: &str) -> Case {
    let (kind, expression) = match op {
        "add" => ("float", "a + b"),
        "sub" => ("float", "a - b"),
        "mul" => ("float", "a * b"),
        "div" => ("float", "a / b"),
        "int" => ("float", "floor(a)"),
        "neg" => ("float", "-a"),
        "cmp" => {
            ("number", "(a > b) as i8 - (a < b) as i8 + 2 * ((a == b) != (a <= b && a >= b)) as i8")
        }
        "toint" => ("int", "a"),
        "fromint" => {
            let word = a.parse::<i16>().expect("an integer") as u16;
            return stored("float", "j".into(), &["0", &format!("{word:x}")], result);
        }
        _ => panic!("no operation {op}"),
    };
    stored(kind, expression.into(), &[a, b], result)
}

/// The stored value and the rounding byte together say what the wide value was.
fn literal_cases(text: &str, result: &str, wide: &str) -> Vec<Case> {
    let hidden = format!("opaque({})", literal(text));
    let mut cases = vec![stored("float", hidden.clone(), &[], result)];
    if let Ok(wide) = u64::from_str_radix(wide, 16) {
        let low = (wide as u8).to_string();
        cases.push(stored("number", format!("rounding_byte({hidden})"), &[], &low));
    }
    cases
}

/// `kind` is `float`, `int` or `str` for a value that BASIC stores so, and `number` for an integer.
fn stored(kind: &str, expression: String, operands: &[&str], result: &str) -> Case {
    let packed = |text: &str| Packed::from_str_radix(text, 16).unwrap_or(0);
    let whole = |number: i64| Wide::whole(number).packed();
    let expected = match (result, kind) {
        ("OVERFLOW", _) => Err(Fault::Overflow),
        ("DIVISION_BY_ZERO", _) => Err(Fault::DivisionByZero),
        ("ILLEGAL_QUANTITY", _) => Err(Fault::IllegalQuantity),
        (_, "float") => Ok(packed(result)),
        (_, "str") => Ok(whole(digest(result.trim_matches('"')).into())),
        _ => Ok(whole(result.parse().expect("an integer"))),
    };
    let expression = match kind {
        "int" => format!("whole({expression})"),
        "str" => format!("digest({expression})"),
        _ => expression,
    };
    let operands = std::array::from_fn(|at| operands.get(at).map_or(0, |text| packed(text)));
    Case { expression, operands, expected }
}

/// As the test programs compute it. Any one character that differs changes it.
fn digest(text: &str) -> u32 {
    text.bytes().fold(0, |sum: u32, byte| sum.wrapping_mul(33).wrapping_add(byte.into()))
}
