//! Random expressions, with operands that are rich in carries and zero bytes.

use super::expression::Expression::{self, Binary, Call, Negation, Number, Variable};
use super::expression::VARIABLES;
use super::model::Wide;
use super::{Case, Packed};
use fastrand::Rng;

const NUMBERS: [&str; 12] =
    ["1", "2", "10", "255", "4694", "16777217", "0.5", "0.1", "1.6915", "3.0", "200.25", "0.00037"];

/// Each expression meets `rounds` sets of operands. The model says what must come out.
pub fn random_cases(seed: u64, expressions: usize, rounds: usize) -> Vec<Case> {
    let mut rng = Rng::with_seed(seed);
    let mut cases = Vec::new();
    for _ in 0..expressions {
        let expression = float(&mut rng, 3);
        for _ in 0..rounds {
            let operands = [(); 4].map(|()| operand(&mut rng));
            let expected = expression.evaluate(&operands).and_then(Wide::rounded).map(Wide::packed);
            cases.push(Case { expression: expression.terzet(), operands, expected });
        }
    }
    cases
}

fn operand(rng: &mut Rng) -> Packed {
    let exponent = match rng.u8(..40) {
        0 => return 0,
        1 => rng.u8(1..),
        2..=9 => rng.u8(100..170),
        10..=24 => rng.u8(120..148),
        _ => rng.u8(127..133),
    };
    let is_plain = rng.u8(..3) == 0;
    let byte = |_| {
        if is_plain || rng.u8(..4) == 0 {
            rng.u8(..)
        } else {
            [0, 0, 1, 0x7F, 0x80, 0xFF, 0xFF][rng.usize(..7)]
        }
    };
    u64::from(exponent) << 32 | u64::from(u32::from_be_bytes(std::array::from_fn(byte)))
}

/// An expression that has a float in its formula, and no constant divisor that is zero.
fn float(rng: &mut Rng, depth: u32) -> Expression {
    std::iter::repeat_with(|| any(rng, depth)).find(has_float).expect("it never ends")
}

fn any(rng: &mut Rng, depth: u32) -> Expression {
    if depth == 0 {
        return match rng.u8(..4) {
            0 => Number(NUMBERS[rng.usize(..NUMBERS.len())].into()),
            _ => Variable(rng.usize(..VARIABLES.len())),
        };
    }
    let mut inner = |make: fn(&mut Rng, u32) -> Expression| {
        let depth = rng.u32(..depth);
        Box::new(make(rng, depth))
    };
    let (first, second, sure) = (inner(any), inner(any), inner(float));
    match rng.u8(..24) {
        0 => Negation(first),
        1 => Call("INT", first),
        2 => Call("ABS", sure),
        3 => Call("FN", sure),
        4 if varies(&sure) => Call("I%", sure),
        5 => Binary(
            ["<", "=", ">"][rng.usize(..3)],
            sure.clone(),
            if rng.bool() { sure } else { second },
        ),
        6 | 7 => Binary("-", first.clone(), Call("INT", first).into()),
        8..=10 if varies(&second) || second.evaluate(&[0; 4]).is_ok_and(|it| !it.is_zero()) => {
            Binary("/", first, second)
        }
        _ => Binary(["+", "-", "*", "*"][rng.usize(..4)], first, second),
    }
}

fn has_float(expression: &Expression) -> bool {
    match expression {
        Variable(number) => *number < 4,
        Number(text) => text.contains('.'),
        Negation(operand) => has_float(operand),
        Binary(_, left, right) => has_float(left) || has_float(right),
        Call(..) => true,
    }
}

fn varies(expression: &Expression) -> bool {
    match expression {
        Variable(_) => true,
        Number(_) => false,
        Negation(operand) | Call(_, operand) => varies(operand),
        Binary(_, left, right) => varies(left) || varies(right),
    }
}
