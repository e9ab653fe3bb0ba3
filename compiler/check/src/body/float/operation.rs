//! One operator on floats: which routine it calls, and which operand goes in the accumulator.

use super::{Float, Packed, SIGN};
use crate::body::Body;
use crate::errors::{Checked, Problem};
use crate::exact::Integer;
use crate::operand::{Operand, WideBits};
use crate::types::{IntType, Type};
use terzet_ir::{BinaryOp as Machine, Fault, Op, Span, Type as Width, Value};
use terzet_syntax::ast::{BinaryOp, Comparison};

/// BASIC multiplies correctly by any integer of up to this many bits.
pub const SAFE_FACTOR_BITS: u32 = 24;

impl WideBits {
    /// The value, if it is a whole number from 1 to 255.
    fn as_byte(self) -> Option<u32> {
        let bits =
            u32::from(self.exponent).checked_sub(128).filter(|bits| (1..=8).contains(bits))?;
        let is_whole = self.low == 0 && self.mantissa << bits == 0 && self.mantissa < SIGN;
        is_whole.then(|| (self.mantissa | SIGN) >> (32 - bits))
    }
}

impl Float {
    fn is_known(&self) -> bool {
        matches!(self, Float::Known(_))
    }

    /// Whether it is rounded, and multiplies correctly as a right operand. Two such values commute.
    fn is_safe_factor(&self) -> bool {
        match self {
            Float::Known(WideBits { mantissa, low, .. }) => {
                *low == 0 && (mantissa & 0x00FF_FF00 != 0 || mantissa & 0xFF == 0)
            }
            Float::Whole(integer) => integer.range.bits() <= SAFE_FACTOR_BITS,
            _ => false,
        }
    }

    /// Whether it can be a left operand without going through the accumulator.
    fn is_at_hand(&self) -> bool {
        matches!(self, Float::Known(_) | Float::Stored(_) | Float::InMemory(_))
    }

    /// The same for a right operand, which is not rounded on the way.
    fn is_packed(&self) -> bool {
        self.is_at_hand() && !matches!(self, Float::Known(WideBits { low: 1.., .. }))
    }
}

impl<'a> Body<'_, 'a> {
    /// Lowers an operation that may overflow, or runs it now if its operands are constant.
    fn compute(
        &mut self,
        is_constant: bool,
        span: Span,
        lower: impl FnOnce(&mut Body<'_, 'a>) -> Checked<&'static [Fault]>,
    ) -> Checked<Float> {
        let checked = |this: &mut Body<'_, 'a>| {
            let faults = lower(this)?;
            this.check_float(faults, span)
        };
        match is_constant {
            true => self.fold(span, checked).map(Float::Known),
            false => checked(self).map(|()| Float::Accumulator),
        }
    }

    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        left: Float,
        right: Float,
        span: Span,
    ) -> Checked<Float> {
        if op == BinaryOp::Div && matches!(right, Float::Known(WideBits { exponent: 0, .. })) {
            return self.cx.fail(span, Problem::Fault(Fault::DivisionByZero));
        }
        self.compute(left.is_known() && right.is_known(), span, |this| {
            match op {
                BinaryOp::Mul => this.multiply(left, right, span)?,
                BinaryOp::Div => {
                    let left = this.arrange(left, right, span)?;
                    this.perform("divide", &left, span)?;
                    return Ok(&[Fault::DivisionByZero, Fault::Overflow]);
                }
                _ => this.add(left, right, op == BinaryOp::Sub, span)?,
            }
            Ok(&[Fault::Overflow])
        })
    }

    /// `x - floor(x)`.
    pub(super) fn fraction(&mut self, x: Float, span: Span) -> Checked<Float> {
        self.compute(x.is_known(), span, |this| {
            this.load_float(x, span)?;
            this.perform("fraction", &[], span).map(|()| &[Fault::Overflow][..])
        })
    }

    pub(super) fn compare_floats(
        &mut self,
        how: Comparison,
        left: Float,
        right: Float,
        span: Span,
    ) -> Checked<Operand> {
        let are_known = left.is_known() && right.is_known();
        let lower = |this: &mut Body<'_, 'a>| {
            let left = this.arrange(left, right, span)?;
            let order = this.call_accumulator("compare", &left, span)?;
            let order = this.as_integer(order, span)?;
            this.compare_integers(how, &order, &Integer::bare(0, span), span)
        };
        if are_known { self.fold_scalar(&Type::Bool, span, lower) } else { lower(self) }
    }

    /// Returns the left operand, with the right one in the accumulator.
    fn arrange(&mut self, left: Float, right: Float, span: Span) -> Checked<Packed> {
        let left = if left.is_at_hand() { left } else { self.put_aside(left, span)? };
        self.load_float(right, span)?;
        self.argument(left, span)
    }

    /// Rounded values add up the same in either order, so the left one can stay where it is.
    fn add(&mut self, left: Float, right: Float, subtracts: bool, span: Span) -> Checked<()> {
        if left.is_at_hand() || !right.is_packed() {
            if !subtracts && left.is_at_hand() && self.fuse("load_sum", &right, &left, span)? {
                return Ok(());
            }
            let left = if left.is_at_hand() { left } else { self.put_aside(left, span)? };
            self.load_float(right, span)?;
            if subtracts {
                self.perform("negate", &[], span)?;
            }
            let left = self.argument(left, span)?;
            return self.perform("add", &left, span);
        }
        if !subtracts && self.fuse("load_sum", &left, &right, span)? {
            return Ok(());
        }
        let is_exact = matches!(left, Float::Whole(_));
        self.load_float(left, span)?;
        if !is_exact {
            self.perform("round", &[], span)?;
        }
        let [exponent, mut mantissa] = self.argument(right, span)?;
        if subtracts {
            let flip = Op::Binary(Machine::Xor, mantissa, Value::int(Width::I32, SIGN));
            mantissa = self.builder.compute(Width::I32, flip, span);
        }
        self.perform("add", &[exponent, mantissa], span)
    }

    /// A product takes time for each byte of its right operand that is not zero, so an integer
    /// does best there.
    fn multiply(&mut self, left: Float, right: Float, span: Span) -> Checked<()> {
        let is_short = matches!(left, Float::Whole(_)) && left.is_safe_factor();
        if is_short && right.is_packed() && right.is_safe_factor() {
            return self.multiply(right, left, span);
        }
        if right.is_packed() && !left.is_at_hand() {
            self.load_float(left, span)?;
            let right = self.argument(right, span)?;
            return self.perform("multiply_by", &right, span);
        }
        if left.is_at_hand() && self.fuse("load_product", &right, &left, span)? {
            return Ok(());
        }
        let left = self.arrange(left, right, span)?;
        self.perform("multiply", &left, span)
    }

    /// A layer may have one kernel for loading a byte and operating on it.
    fn fuse(&mut self, kernel: &str, byte: &Float, other: &Float, span: Span) -> Checked<bool> {
        let byte = match byte {
            _ if self.kernel(kernel).is_none() => return Ok(false),
            Float::Whole(integer) if IntType::U8.range().contains(integer.range) => {
                self.low_bits(integer, Width::I8)?
            }
            Float::Known(bits) if let Some(byte) = bits.as_byte() => Value::int(Width::I8, byte),
            _ => return Ok(false),
        };
        let [exponent, mantissa] = self.argument(other.clone(), span)?;
        self.perform(kernel, &[exponent, mantissa, byte], span).map(|()| true)
    }
}
