//! BASIC's arithmetic in plain integers. It shares nothing with the library.

use super::Packed;
use super::expression::Expression;
use std::cmp::Ordering;
use terzet_ir::Fault;

const TOP: u64 = 1 << 39;

type Outcome = Result<Wide, Fault>;

#[derive(Clone, Copy, Default)]
pub struct Wide {
    negative: bool,
    exponent: i32,
    /// 40 bits, of which the last 8 are the rounding byte.
    mantissa: u64,
}

impl Wide {
    pub fn unpack(packed: Packed) -> Wide {
        let (exponent, mantissa) = ((packed >> 32) as i32, u64::from(packed as u32) << 8);
        let wide = Wide { negative: mantissa >= TOP, exponent, mantissa: mantissa | TOP };
        if exponent == 0 { Wide::default() } else { wide }
    }

    /// Drops the rounding byte.
    pub fn packed(self) -> Packed {
        let sign = if self.negative { TOP } else { 0 };
        (self.exponent as u64) << 32 | (self.mantissa & !TOP | sign) >> 8
    }

    pub fn whole(number: i64) -> Wide {
        let mantissa = number.unsigned_abs() << 8;
        Wide { negative: number < 0, exponent: 160, mantissa }.normalised()
    }

    pub fn is_zero(self) -> bool {
        self.exponent == 0
    }

    fn normalised(self) -> Wide {
        let shifts = self.mantissa.leading_zeros() as i32 - 24;
        if self.mantissa < 256 || self.exponent - shifts < 1 {
            return Wide::default();
        }
        Wide { exponent: self.exponent - shifts, mantissa: self.mantissa << shifts, ..self }
    }

    /// With a mantissa that may have 41 bits.
    fn carried(self, mantissa: u64) -> Outcome {
        let carry = (mantissa >> 40) as i32;
        let wide = Wide { exponent: self.exponent + carry, mantissa: mantissa >> carry, ..self };
        if wide.exponent > 255 { Err(Fault::Overflow) } else { Ok(wide) }
    }

    pub fn rounded(self) -> Outcome {
        self.carried((self.mantissa + 0x80) & !0xFF)
    }

    fn negated(self) -> Wide {
        Wide { negative: !self.negative && !self.is_zero(), ..self }
    }

    fn add(self, right: Wide) -> Outcome {
        if self.is_zero() || right.is_zero() {
            return Ok(if right.is_zero() { self } else { right });
        }
        let exponent = self.exponent.max(right.exponent);
        let [a, b] = [self, right].map(|it| it.mantissa >> (exponent - it.exponent).min(63));
        if self.negative == right.negative {
            let stray = u64::from(self.exponent == right.exponent);
            return Wide { exponent, ..self }.carried(a + b + stray);
        }
        let negative = if a > b { self.negative } else { right.negative };
        Ok(Wide { negative, exponent, mantissa: a.abs_diff(b) }.normalised())
    }

    fn scaled(self, right: Wide, exponent: i32, mantissa: u64) -> Outcome {
        match exponent {
            _ if self.is_zero() || right.is_zero() => Ok(Wide::default()),
            256.. => Err(Fault::Overflow),
            _ => {
                Ok(Wide { negative: self.negative != right.negative, exponent, mantissa }
                    .normalised())
            }
        }
    }

    fn multiply(self, right: Wide) -> Outcome {
        let (mut product, mut previous) = (0, 1);
        for &digit in &right.mantissa.to_le_bytes()[..5] {
            product = (product >> 8) + u64::from(digit) * (self.mantissa >> 8);
            product >>= u8::from(digit == 0 && previous == 0);
            previous = digit;
        }
        self.scaled(right, self.exponent + right.exponent - 128, product)
    }

    fn divide(self, right: Wide) -> Outcome {
        let right = if right.is_zero() { Err(Fault::DivisionByZero) } else { right.rounded() }?;
        let bits = (u128::from(self.mantissa) << 33) / u128::from(right.mantissa);
        let exponent = self.exponent - right.exponent + 129;
        let quotient = self.scaled(right, exponent, bits as u64 * 64)?;
        Ok(Wide { negative: quotient.negative && exponent != 1, ..quotient })
    }

    fn compare(self, right: Wide) -> Ordering {
        let sign = |it: Wide| {
            if it.is_zero() {
                0
            } else if it.negative {
                -1
            } else {
                1
            }
        };
        let head = |it: Wide| (it.exponent, it.mantissa >> 16);
        let last = |it: Wide| (it.mantissa >> 8 & 0xFF) + (it.mantissa >> 7 & 1);
        let tail = if last(self) == last(right) % 256 {
            Ordering::Equal
        } else {
            last(self).cmp(&last(right))
        };
        let size = head(self).cmp(&head(right)).then(tail);
        sign(self).cmp(&sign(right)).then(if self.negative { size.reverse() } else { size })
    }

    /// For an exponent of up to 160.
    fn floor_number(self) -> i64 {
        let signed = if self.negative { -(self.mantissa as i64) } else { self.mantissa as i64 };
        signed >> (168 - self.exponent).min(63)
    }

    fn floor(self) -> Wide {
        if self.exponent >= 160 { self } else { Wide::whole(self.floor_number()) }
    }

    /// What an integer variable holds after a store.
    fn stored_whole(self) -> Outcome {
        let (rounded, low) = (self.rounded()?, self.mantissa & 0xFF);
        let rest = if rounded.exponent == self.exponent { low << 1 & 0xFF } else { low & 0x7F };
        let seen = Wide { mantissa: rounded.mantissa | rest, ..rounded };
        if seen.exponent >= 144 && Wide::whole(-32768).compare(seen).is_ne() {
            return Err(Fault::IllegalQuantity);
        }
        Ok(Wide::whole((seen.floor_number() as i16).into()))
    }

    /// Digits, perhaps with a point among them.
    fn read(text: &str) -> Outcome {
        let mut value = Wide::default();
        for digit in text.chars().filter_map(|it| it.to_digit(10)) {
            let one = value.rounded()?;
            let eight = Wide { exponent: if one.is_zero() { 0 } else { one.exponent + 3 }, ..one };
            let ten = eight.carried(one.mantissa + one.mantissa / 4)?;
            value = ten.rounded()?.add(Wide::whole(digit.into()))?;
        }
        let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        (0..decimals).try_fold(value, |value, _| value.rounded()?.divide(Wide::whole(10)))
    }
}

impl Expression {
    /// The model knows only the functions that random cases use.
    pub fn evaluate(&self, operands: &[Packed; 4]) -> Outcome {
        match self {
            Expression::Variable(4) => Ok(Wide::whole((operands[0] as u8).into())),
            Expression::Variable(5) => Ok(Wide::whole((operands[1] as i16).into())),
            Expression::Variable(6) => Ok(Wide::whole((operands[2] as u32).into())),
            Expression::Variable(number) => Ok(Wide::unpack(operands[*number])),
            Expression::Number(text) => Wide::read(text),
            Expression::Negation(operand) => operand.evaluate(operands).map(Wide::negated),
            Expression::Call(name, argument) => {
                let value = argument.evaluate(operands)?;
                match *name {
                    "INT" => Ok(value.floor()),
                    "ABS" => Ok(Wide { negative: false, ..value }),
                    "FN" => value.rounded(),
                    "I%" => value.stored_whole(),
                    _ => panic!("the model has no {name}"),
                }
            }
            Expression::Binary(op, left, right) => {
                let (left, right) =
                    (left.evaluate(operands)?.rounded()?, right.evaluate(operands)?);
                let truth = |order| Ok(Wide::whole(-i64::from(left.compare(right) == order)));
                match *op {
                    "+" => left.add(right),
                    "-" => left.add(right.negated()),
                    "*" => left.multiply(right),
                    "/" => left.divide(right),
                    "<" => truth(Ordering::Less),
                    "=" => truth(Ordering::Equal),
                    ">" => truth(Ordering::Greater),
                    _ => panic!("the model has no {op}"),
                }
            }
        }
    }
}
