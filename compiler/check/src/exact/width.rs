//! Emits each step in the narrowest width that gives the bits that are wanted of it.

use super::{Integer, Range, Step};
use crate::builder::{Builder, Position};
use terzet_ir::{BinaryOp as Machine, Condition, Conversion, Op, Span, Type as Width, Value};
use terzet_syntax::ast::{BinaryOp, Comparison};

/// A step of which more than 32 bits are wanted.
pub struct TooWide {
    pub span: Span,
    pub range: Range,
}

type Emitted = Result<Value, TooWide>;

/// Where a step's instructions go, and the source that they are credited to.
type Site = (Position, Span);

impl Integer {
    pub fn must_fit(&self) -> Result<(), TooWide> {
        if self.range.bits() <= 32 { Ok(()) } else { Err(self.too_wide()) }
    }

    fn too_wide(&self) -> TooWide {
        TooWide { span: self.span, range: self.range }
    }
}

impl Builder {
    /// The whole value, in the width of its range.
    pub fn exact(&mut self, integer: &Integer) -> Emitted {
        integer.must_fit()?;
        self.low_bits(integer, integer.range.width())
    }

    pub fn low_bits(&mut self, integer: &Integer, width: Width) -> Emitted {
        self.select(integer, width, width.bits())
    }

    /// A value of this width whose lowest `wanted` bits are right.
    fn select(&mut self, integer: &Integer, width: Width, wanted: u32) -> Emitted {
        let (own, signed) = (integer.range.width(), integer.range.is_signed());
        match &integer.step {
            Step::Known => Ok(Value::int(width, integer.range.low as i64)),
            Step::Computed(at, value) => {
                Ok(self.resize((*at, integer.span), *value, width, signed))
            }
            Step::Binary(at, ..) | Step::Choice(at, _) if own < width => {
                let value = self.select(integer, own, wanted.min(own.bits()))?;
                Ok(self.resize((*at, integer.span), value, width, signed))
            }
            Step::Binary(at, op, operands) => {
                self.step((*at, integer.span), *op, operands, width, wanted)
            }
            Step::Choice(at, arms) => {
                let arms =
                    arms.iter().map(|(from, arm)| Ok((*from, self.select(arm, width, wanted)?)));
                let arms = arms.collect::<Result<Vec<_>, _>>()?;
                Ok(self.merge(*at, &arms))
            }
        }
    }

    fn step(
        &mut self,
        site: Site,
        op: BinaryOp,
        [a, b]: &[Integer; 2],
        width: Width,
        wanted: u32,
    ) -> Emitted {
        let (op, of_a, of_b) = match op {
            BinaryOp::Add => (Machine::Add, wanted, wanted),
            BinaryOp::Sub => (Machine::Sub, wanted, wanted),
            BinaryOp::Mul => (Machine::Mul, wanted, wanted),
            BinaryOp::Or => (Machine::Or, wanted, wanted),
            BinaryOp::Xor => (Machine::Xor, wanted, wanted),
            BinaryOp::And => {
                // The narrower side's zeros hide the other's upper bits.
                let kept = |mask: Range| if mask.is_signed() { wanted } else { mask.bits() };
                let (by_a, by_b) = (kept(a.range).min(wanted), kept(b.range).min(wanted));
                if by_b <= by_a {
                    (Machine::And, by_b, wanted)
                } else {
                    (Machine::And, wanted, by_a)
                }
            }
            BinaryOp::Shl => {
                let least = b.range.low.clamp(0, 32) as u32;
                let value = self.select(a, width, wanted.saturating_sub(least))?;
                let count = self.count(site, b)?;
                return Ok(self.apply(site, Machine::Shl, value, count));
            }
            BinaryOp::Shr => return self.shift_right(site, a, b, width, wanted),
            BinaryOp::Div | BinaryOp::Rem => return self.divide(site, op, a, b, width),
        };
        let (a, b) = (self.select(a, width, of_a)?, self.select(b, width, of_b)?);
        Ok(self.apply(site, op, a, b))
    }

    fn shift_right(
        &mut self,
        site: Site,
        value: &Integer,
        count: &Integer,
        width: Width,
        wanted: u32,
    ) -> Emitted {
        let reach = wanted + count.range.high.clamp(0, 64) as u32;
        let is_whole = value.range.bits() <= 32 && value.range.width() <= Width::holding(reach);
        let signed = is_whole && value.range.is_signed();
        let value = match reach {
            _ if is_whole => self.exact(value)?,
            0..=32 => self.select(value, Width::holding(reach), reach)?,
            _ => return Err(value.too_wide()),
        };
        let count = self.count(site, count)?;
        let op = if signed { Machine::ShrS } else { Machine::ShrU };
        let shifted = self.apply(site, op, value, count);
        Ok(self.resize(site, shifted, width, signed))
    }

    /// A shift count as a byte. Larger counts do what 255 does.
    fn count(&mut self, site: Site, count: &Integer) -> Emitted {
        if let Some(known) = count.known() {
            return Ok(Value::int(Width::I8, known.clamp(0, 255) as i64));
        }
        let whole = self.exact(count)?;
        let byte = self.resize(site, whole, Width::I8, false);
        if count.range.high <= 255 {
            return Ok(byte);
        }
        let most = Value::int(count.range.width(), 255);
        let is_over = self.test(site, Condition::GtU, whole, most);
        let is_over = self.resize(site, is_over, Width::I8, false);
        let ones = self.apply(site, Machine::Sub, Value::int(Width::I8, 0), is_over);
        Ok(self.apply(site, Machine::Or, byte, ones))
    }

    fn divide(
        &mut self,
        site: Site,
        op: BinaryOp,
        a: &Integer,
        b: &Integer,
        width: Width,
    ) -> Emitted {
        a.must_fit().and(b.must_fit())?;
        let both = a.range.union(b.range);
        let result = if both.bits() > 32 {
            self.divide_magnitudes(site, op, a, b)?
        } else {
            // Taking the result's width too leaves room for -128 / -1.
            let common = both.width().max(width);
            let (a, b) = (self.low_bits(a, common)?, self.low_bits(b, common)?);
            let op = match (op, both.is_signed()) {
                (BinaryOp::Div, false) => Machine::DivU,
                (BinaryOp::Div, true) => Machine::DivS,
                (_, false) => Machine::RemU,
                (_, true) => Machine::RemS,
            };
            self.apply(site, op, a, b)
        };
        Ok(self.resize(site, result, width, false))
    }

    /// Divides a `u32` and a signed value, which no one type holds.
    fn divide_magnitudes(&mut self, site: Site, op: BinaryOp, a: &Integer, b: &Integer) -> Emitted {
        let (mut x, mut y) = (self.low_bits(a, Width::I32)?, self.low_bits(b, Width::I32)?);
        let signed = if a.range.is_signed() { &mut x } else { &mut y };
        let sign = self.apply(site, Machine::ShrS, *signed, Value::int(Width::I8, 31));
        *signed = self.negate_if(site, *signed, sign);
        let machine = if op == BinaryOp::Div { Machine::DivU } else { Machine::RemU };
        let magnitude = self.apply(site, machine, x, y);
        let takes_sign = op == BinaryOp::Div || a.range.is_signed();
        Ok(if takes_sign { self.negate_if(site, magnitude, sign) } else { magnitude })
    }

    /// `sign` is all ones or all zeros.
    fn negate_if(&mut self, site: Site, value: Value, sign: Value) -> Value {
        let flipped = self.apply(site, Machine::Xor, value, sign);
        self.apply(site, Machine::Sub, flipped, sign)
    }

    pub fn compare(&mut self, how: Comparison, a: &Integer, b: &Integer, span: Span) -> Emitted {
        a.must_fit().and(b.must_fit())?;
        let (both, site) = (a.range.union(b.range), (self.mark(), span));
        let (x, y) = (self.low_bits(a, both.width())?, self.low_bits(b, both.width())?);
        let signed = match how {
            Comparison::Eq => Condition::Eq,
            Comparison::Ne => Condition::Ne,
            Comparison::Lt => Condition::LtS,
            Comparison::Le => Condition::LeS,
            Comparison::Gt => Condition::GtS,
            Comparison::Ge => Condition::GeS,
        };
        if both.bits() <= 32 {
            let condition = if both.is_signed() { signed } else { signed.unsigned() };
            return Ok(self.test(site, condition, x, y));
        }
        // One side is a `u32`, so the other's being negative settles the matter.
        let as_unsigned = self.test(site, signed.unsigned(), x, y);
        let (suspect, when_negative) =
            if a.range.is_signed() { (x, signed) } else { (y, signed.swapped()) };
        let (guard, join) = match when_negative {
            Condition::Ne | Condition::LtS | Condition::LeS => (Condition::LtS, Machine::Or),
            _ => (Condition::GeS, Machine::And),
        };
        let guard = self.test(site, guard, suspect, Value::int(Width::I32, 0));
        Ok(self.apply(site, join, guard, as_unsigned))
    }

    pub fn resize(&mut self, (at, span): Site, value: Value, to: Width, signed: bool) -> Value {
        let conversion = match self.width_of(value) {
            from if from == to => return value,
            from if from > to => Conversion::Truncate,
            _ if signed => Conversion::SignExtend,
            _ => Conversion::ZeroExtend,
        };
        match value {
            Value::Const(constant) => conversion.apply(constant, to).into(),
            Value::Var(_) => self.compute_at(at, to, Op::Convert(conversion, value), span),
        }
    }

    fn apply(&mut self, (at, span): Site, op: Machine, a: Value, b: Value) -> Value {
        self.compute_at(at, self.width_of(a), Op::Binary(op, a, b), span)
    }

    fn test(&mut self, (at, span): Site, condition: Condition, a: Value, b: Value) -> Value {
        self.compute_at(at, Width::Bool, Op::Compare(condition, a, b), span)
    }
}
