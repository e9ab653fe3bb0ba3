//! Expressions in assembly text.

use super::error;
use super::tokens::{Line, Token};
use crate::isa::{Expr, Symbol};
use rustc_hash::FxHashMap;
use terzet_backend::BuildError;

const MAX_NESTING: usize = 64;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/"]];

/// What names mean at some point in a file.
#[derive(Default)]
pub struct Scope<'a> {
    pub equates: FxHashMap<&'a str, Expr>,
    /// The last label with no dot, to which those with one belong.
    pub routine: &'a str,
}

impl Scope<'_> {
    pub fn symbol(&self, name: &str) -> Symbol {
        match name.starts_with('.') {
            true => format!("{}{name}", self.routine).into(),
            false => name.trim_matches(['{', '}']).into(),
        }
    }

    pub fn expression(&self, line: &mut Line<'_>) -> Result<Expr, BuildError> {
        self.binary(line, 0, 0)
    }

    fn binary(&self, line: &mut Line<'_>, level: usize, depth: usize) -> Result<Expr, BuildError> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(line, depth) };
        let mut left = self.binary(line, level + 1, depth)?;
        loop {
            let span = line.here();
            let Some(operator) = operators.iter().find(|operator| line.accept(operator)) else {
                return Ok(left);
            };
            let right = self.binary(line, level + 1, depth)?;
            left = apply(operator, left, right).map_err(|message| error(span, message, None))?;
        }
    }

    fn unary(&self, line: &mut Line<'_>, depth: usize) -> Result<Expr, BuildError> {
        let span = line.here();
        if depth > MAX_NESTING {
            return Err(error(span, format!("this is nested over {MAX_NESTING} deep"), None));
        }
        let token = line.peek(0);
        line.skip();
        match token {
            Some(Token::Number(number)) => Ok(Expr::number(number)),
            Some(Token::Name(name)) => Ok(self
                .equates
                .get(name)
                .cloned()
                .unwrap_or_else(|| Expr::symbol(self.symbol(name)))),
            Some(Token::Sign("(")) => {
                let inner = self.binary(line, 0, depth + 1)?;
                line.expect(")").map(|()| inner)
            }
            Some(Token::Sign(sign @ ("-" | "~"))) => {
                let from = Expr::number(if sign == "-" { 0 } else { -1 });
                apply("-", from, self.unary(line, depth + 1)?).map_err(|why| error(span, why, None))
            }
            _ => Err(error(span, "expected a number or a name", None)),
        }
    }
}

fn apply(operator: &str, left: Expr, right: Expr) -> Result<Expr, &'static str> {
    const OUT_OF_RANGE: &str = "this overflows or divides by zero";
    let (a, b) = (left.offset, right.offset);
    let offset = match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "<<" => a.checked_shl(b as u32),
        ">>" => a.checked_shr(b as u32),
        "&" => Some(a & b),
        "^" => Some(a ^ b),
        _ => Some(a | b),
    };
    let offset = offset.ok_or(OUT_OF_RANGE)?;
    let is_address = |expr: &Expr| expr.symbol.is_some() && expr.minus.is_none();
    match (operator, left.as_number(), right.as_number()) {
        (_, Some(_), Some(_)) | ("+" | "-", _, Some(_)) => Ok(Expr { offset, ..left }),
        ("+", Some(_), _) => Ok(Expr { offset, ..right }),
        ("-", ..) if is_address(&left) && is_address(&right) => {
            Ok(Expr { symbol: left.symbol, minus: right.symbol, offset })
        }
        _ => Err("a label allows only adding a number, or subtracting a number or a label"),
    }
}
