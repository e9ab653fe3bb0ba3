//! The intervals that the language's rules speak of. Where the rules leave a choice, these are wide.

use super::tree::{Binary, Int};

/// Bounds saturate, far beyond the 32 bits that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

const HUGE: i128 = 1 << 62;

impl From<Int> for Range {
    fn from(int: Int) -> Range {
        Range::new(int.min(), int.max())
    }
}

impl Range {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Range {
        let (low, high) = (low.into(), high.into());
        if low < -HUGE || high > HUGE {
            return Range { low: if low < 0 { -HUGE } else { 0 }, high: HUGE };
        }
        Range { low, high }
    }

    pub fn fits(self, int: Int) -> bool {
        self.union(int.into()) == int.into()
    }

    pub fn narrowest(self) -> Option<Int> {
        Int::ALL.into_iter().find(|&int| self.fits(int))
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn apply(self, op: Binary, right: Range) -> Range {
        let magnitude = self.high.max(-self.low);
        let counts = Range::new(right.low.clamp(0, 63), right.high.clamp(0, 63));
        match op {
            Binary::Add => self.corners(right, |a, b| a + b),
            Binary::Sub => self.corners(right, |a, b| a - b),
            Binary::Mul => self.corners(right, |a, b| a * b),
            Binary::Shl => self.corners(counts, |a, b| a << b),
            // A saturated bound stands for any size, so nothing shifts it back.
            Binary::Shr if magnitude == HUGE => self.union(Range::new(-1, 0)),
            Binary::Shr => self.corners(counts, |a, b| a >> b),
            Binary::Div if self.low >= 0 && right.low >= 0 => Range::new(0, self.high),
            Binary::Div => Range::new(-magnitude, magnitude),
            Binary::Rem => {
                let most = (right.high.max(-right.low) - 1).max(0);
                Range::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
            }
            Binary::And if self.low >= 0 && right.low >= 0 => {
                Range::new(0, self.high.min(right.high))
            }
            Binary::And if self.low >= 0 => Range::new(0, self.high),
            Binary::And if right.low >= 0 => Range::new(0, right.high),
            _ => self.union(right).filled(),
        }
    }

    fn corners(self, right: Range, op: fn(i128, i128) -> i128) -> Range {
        let along = |a| {
            let (first, second) = (op(a, right.low), op(a, right.high));
            Range::new(first.min(second), first.max(second))
        };
        along(self.low).union(along(self.high))
    }

    /// Every value with no more bits than these have.
    fn filled(self) -> Range {
        let size = (self.high.max(!self.low) as u128 + 1).next_power_of_two() as i128;
        Range::new(if self.low < 0 { -size } else { 0 }, size - 1)
    }
}
