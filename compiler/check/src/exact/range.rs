//! Intervals, and what each operator does to them.

use std::fmt;
use terzet_ir::Type as Width;
use terzet_syntax::ast::BinaryOp;

/// Constants stay below this. A bound this far out stands for no bound at all.
const FAR: i128 = 1 << 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Range {
        Range { low: low.into(), high: high.into() }
    }

    pub fn only(value: i128) -> Range {
        Range::new(value, value)
    }

    pub fn of_bits(bits: u32, signed: bool) -> Range {
        let low = if signed { -(1i128 << (bits - 1)) } else { 0 };
        Range::new(low, low + (1 << bits) - 1)
    }

    pub fn is_signed(self) -> bool {
        self.low < 0
    }

    /// The bits that hold every value: two's complement if any is negative, and unsigned if not.
    pub fn bits(self) -> u32 {
        let magnitude = self.high.max(!self.low).max(0);
        i128::BITS - magnitude.leading_zeros() + u32::from(self.is_signed())
    }

    /// The narrowest width for [`Range::bits`], or the widest there is.
    pub fn width(self) -> Width {
        Width::holding(self.bits())
    }

    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The part inside `bounds`, or else the nearest value there.
    pub fn clamp(self, bounds: Range) -> Range {
        let clamp = |value: i128| value.clamp(bounds.low, bounds.high);
        Range::new(clamp(self.low), clamp(self.high))
    }

    pub fn is_bounded(self) -> bool {
        -FAR < self.low && self.high < FAR
    }

    /// The results of `op`, leaving aside the operands that fault.
    pub fn of(op: BinaryOp, a: Range, b: Range) -> Range {
        let counts = b.clamp(Range::new(0, 120));
        let range = match op {
            BinaryOp::And => a.and(b),
            // Zero stays zero, however large the other operand is.
            BinaryOp::Mul if a == Range::only(0) || b == Range::only(0) => Range::only(0),
            BinaryOp::Shl | BinaryOp::Shr if a == Range::only(0) => a,
            _ if !a.is_bounded() || !b.is_bounded() => {
                let may_be_negative = a.is_signed() || b.is_signed() || op == BinaryOp::Sub;
                Range::new(if may_be_negative { -FAR } else { 0 }, FAR)
            }
            BinaryOp::Add => Range::new(a.low + b.low, a.high + b.high),
            BinaryOp::Sub => Range::new(a.low - b.high, a.high - b.low),
            BinaryOp::Mul => a.corners(b, i128::saturating_mul),
            BinaryOp::Div => a.quotient(b),
            BinaryOp::Rem => {
                let most = (b.high.max(-b.low) - 1).max(0);
                Range::new(a.low.clamp(-most, 0), a.high.clamp(0, most))
            }
            BinaryOp::Or | BinaryOp::Xor => a.union(b).filled(),
            BinaryOp::Shl => a.corners(counts, |value, count| value.saturating_mul(1 << count)),
            BinaryOp::Shr => a.corners(counts, |value, count| value >> count),
        };
        if range.is_bounded() {
            return range;
        }
        Range::new(range.low.clamp(-FAR, 0), range.high.clamp(0, FAR))
    }

    fn corners(self, other: Range, op: impl Fn(i128, i128) -> i128) -> Range {
        let edge = |a| Range::only(op(a, other.low)).union(Range::only(op(a, other.high)));
        edge(self.low).union(edge(self.high))
    }

    fn quotient(self, divisor: Range) -> Range {
        let below = Range::new(divisor.low, divisor.high.min(-1));
        let above = Range::new(divisor.low.max(1), divisor.high);
        let sides = [below, above].into_iter().filter(|side| side.low <= side.high);
        let quotients = sides.map(|side| self.corners(side, |a, b| a / b));
        quotients.reduce(Range::union).unwrap_or(Range::only(0))
    }

    fn and(self, other: Range) -> Range {
        let masks = [self, other].into_iter().filter(|side| !side.is_signed());
        let mask = masks.map(|side| side.high).min();
        mask.map_or_else(|| self.union(other).filled(), |high| Range::new(0, high))
    }

    /// Every value with no more bits than these.
    fn filled(self) -> Range {
        Range::of_bits(self.bits(), self.is_signed())
    }
}

/// The exact result, unless it is a fault or enormous.
pub fn fold(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    let count = || u32::try_from(b.min(120)).ok();
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.checked_mul(b)?,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.checked_mul(1 << count()?)?,
        BinaryOp::Shr => a >> count()?,
    };
    Range::only(result).is_bounded().then_some(result)
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.low == self.high {
            true => write!(f, "{}", self.low),
            false => write!(f, "{}..={}", self.low, self.high),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::*;
    use itertools::iproduct;

    #[test]
    fn every_result_lies_in_the_range() {
        let bounds = iproduct!(-5..=5, -5..=5).filter(|(low, high)| low <= high);
        let ranges: Vec<_> = bounds.map(|(low, high)| Range::new(low, high)).collect();
        let ops = [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr];
        for (op, &a, &b) in iproduct!(ops, &ranges, &ranges) {
            let range = Range::of(op, a, b);
            for (x, y) in iproduct!(a.low..=a.high, b.low..=b.high) {
                let is_inside = |result| range.contains(Range::only(result));
                assert!(fold(op, x, y).is_none_or(is_inside), "{x} {op:?} {y} is not in {range}");
            }
        }
    }
}
