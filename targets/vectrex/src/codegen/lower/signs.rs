//! The shared passes spread a sign into a mask, to need no branch. Here a branch is cheaper.

use super::{Lowering, Pieces};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Exit, Kind, Step};
use smallvec::smallvec;
use terzet_ir::{BinaryOp, Conversion, Op, Value};

impl Lowering<'_> {
    /// `a + (sign & b)`, `a - (sign & b)` or `(a ^ sign) - sign`.
    pub(super) fn signed_sum(&mut self, kind: Kind, a: Value, b: Value) -> Option<Pieces> {
        let &[left] = &self.value(a)[..] else { return None };
        if let Some((tested, term)) = self.masked_by_sign(b) {
            let high = if left.is_wide() && !term.is_wide() { Byte::ZERO } else { term.high };
            let result = self.copy(left);
            let step = Step::new(kind, result, result, Data::pair(high, term.low), self.span);
            self.if_negative(if tested == left { result } else { tested }, step);
            return Some(smallvec![result]);
        }
        let &Op::Binary(BinaryOp::Xor, x, y) = self.definition(a)? else { return None };
        let (tested, value) = (self.spread_sign(b)?, if y == b { x } else { y });
        (kind == Kind::Subtract && [x, y].contains(&b)).then_some(())?;
        let result = self.copy(self.data(value));
        let zero = if left.is_wide() { Data::number(0) } else { Data::small(0) };
        let tested = if tested == self.data(value) { result } else { tested };
        self.if_negative(tested, Step::new(kind, result, zero, result, self.span));
        Some(smallvec![result])
    }

    /// What has the sign, if `value` is that sign in every bit.
    fn spread_sign(&self, value: Value) -> Option<Data> {
        match *self.definition(value)? {
            Op::Convert(Conversion::Truncate | Conversion::SignExtend, it) => self.spread_sign(it),
            Op::Binary(BinaryOp::ShrS, it, Value::Const(count)) => (count.unsigned() + 1
                == self.function.type_of(it).bits())
            .then(|| self.extended_byte(it).unwrap_or_else(|| self.data(it))),
            _ => None,
        }
    }

    /// What has the sign, and what `value` is if that is negative. It is otherwise zero.
    fn masked_by_sign(&self, value: Value) -> Option<(Data, Data)> {
        match *self.definition(value)? {
            Op::Convert(Conversion::ZeroExtend, it) => self.masked_by_sign(it),
            Op::Binary(BinaryOp::ShrU, it, Value::Const(count)) => {
                let is_top = count.unsigned() + 1 == self.function.type_of(it).bits();
                is_top.then(|| (self.data(it), Data::small(1)))
            }
            Op::Binary(BinaryOp::And, it, Value::Const(mask))
                if mask.unsigned() == 1
                    && matches!(self.as_shift(it), Some((BinaryOp::ShrU, ..))) =>
            {
                self.masked_by_sign(it)
            }
            Op::Binary(BinaryOp::And, a, b) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(sign, term)| Some((self.spread_sign(sign)?, self.data(term)))),
            _ => None,
        }
    }

    pub(super) fn if_negative(&mut self, tested: Data, step: Step) {
        let (negative, after) = (self.new_block(), self.new_block());
        self.test_sign(tested, negative, after);
        self.routine.blocks[negative].steps.push(step);
        self.routine.blocks[negative].exit = Exit::Jump(after);
        self.block = after;
    }
}
