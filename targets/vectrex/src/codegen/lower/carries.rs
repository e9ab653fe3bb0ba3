//! Exact arithmetic makes a sum one bit wider than its terms, and a rotation two shifts. In both,
//! the flags can hold the extra bit.

use super::{Lowering, Pieces, bytes_of, pieces_of};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Exit, Kind, Shift};
use smallvec::smallvec;
use terzet_ir::{BinaryOp, Block, Condition, Conversion, Op, Value};

/// A sum or difference of two values that fit half its width.
struct NarrowSum {
    kind: Kind,
    left: Data,
    right: Data,
}

impl Lowering<'_> {
    /// The lower half of a value, if the upper half only extends it.
    fn lower_half(&self, value: Value, is_signed: bool) -> Option<Data> {
        let size = self.function.type_of(value).bytes() as usize / 2;
        let bytes = bytes_of(&self.value(value));
        let (low, high) = (size > 0).then(|| bytes.split_at(size))?;
        let top = low[size - 1].as_constant();
        let is_filled = |fill: u8| high.iter().all(|&byte| byte == Byte::constant(fill));
        let fits = match self.definition(value) {
            _ if !is_signed => is_filled(0),
            Some(&Op::Convert(Conversion::SignExtend, source)) => {
                self.function.type_of(source).bytes() as usize <= size
            }
            _ => top.is_some_and(|top| is_filled(if top < 0x80 { 0 } else { 0xFF })),
        };
        fits.then(|| pieces_of(low)[0])
    }

    fn narrow_sum(&self, value: Value, is_signed: bool) -> Option<NarrowSum> {
        let is_long = self.function.type_of(value).bytes() > 2;
        (is_long || self.use_counts[value.as_var()?] == 1).then_some(())?;
        let (kind, a, b) = match *self.definition(value)? {
            Op::Binary(BinaryOp::Add, a, Value::Const(b)) if b.signed() < 0 && !is_signed => {
                (Kind::Subtract, a, Value::int(b.ty(), -i64::from(b.signed())))
            }
            Op::Binary(BinaryOp::Add, a, b) => (Kind::Add, a, b),
            Op::Binary(BinaryOp::Sub, a, b) => (Kind::Subtract, a, b),
            _ => return None,
        };
        let (left, right) = (self.lower_half(a, is_signed)?, self.lower_half(b, is_signed)?);
        Some(NarrowSum { kind, left, right })
    }

    /// Compares a sum in the width of its terms. If it overflows, that alone decides.
    pub(super) fn compare_sum(
        &mut self,
        condition: Condition,
        [a, b]: [Value; 2],
        [yes, no]: [Block; 2],
    ) -> Option<()> {
        use Condition::*;
        // A sum that reaches 256 is one that passes 255.
        let ty = self.function.type_of(b);
        let is_full = b.as_const().is_some_and(|it| it.unsigned() == 1 << (ty.bits() / 2));
        let (condition, b) = match condition {
            GeU | LtU if is_full => {
                let most = Value::int(ty, (1 << (ty.bits() / 2)) - 1);
                (if condition == GeU { GtU } else { LeU }, most)
            }
            _ => (condition, b),
        };
        let may_be_signed = condition.is_signed() || matches!(condition, Eq | Ne);
        let (is_signed, sum, limit) = [false, true].into_iter().find_map(|is_signed| {
            (may_be_signed || !is_signed).then_some(())?;
            Some((is_signed, self.narrow_sum(a, is_signed)?, self.lower_half(b, is_signed)?))
        })?;
        let above = if matches!(condition, Ne | GtU | GeU | GtS | GeS) { yes } else { no };
        // To an unsigned comparison, what is below zero is huge.
        let below = if matches!(condition, Ne | GtU | GeU | LtS | LeS) { yes } else { no };
        let [rising, falling] = if sum.kind == Kind::Add { [above, below] } else { [below, above] };

        let (fits, overflows) = (self.new_block(), self.new_block());
        let total = self.carrying(sum.kind, sum.left, sum.right);
        let test = Kind::TestOverflow { is_signed };
        self.push(test, Data::NONE, Data::NONE, Data::NONE).takes_carry = true;
        self.end(Exit::Branch(overflows, fits));
        self.block = overflows;
        match sum.right.top().as_constant() {
            None if is_signed => self.test_sign(sum.right, falling, rising),
            Some(0x80..) if is_signed => self.end(Exit::Jump(falling)),
            _ => self.end(Exit::Jump(rising)),
        }
        self.block = fits;
        let condition = if is_signed { condition } else { condition.unsigned() };
        match condition {
            GtU if is_full => self.end(Exit::Jump(no)),
            LeU if is_full => self.end(Exit::Jump(yes)),
            _ => self.compare_data(condition, total, limit, yes, no),
        }
        Some(())
    }

    /// The last step, if it has just made this sum, so that its flags can be tested.
    pub(super) fn just_made(&mut self, kind: &Kind, left: Data, right: Data) -> Option<Data> {
        let step = self.routine.blocks[self.block].steps.last_mut()?;
        let result = step.result.low.variable()?;
        let is_same =
            (&step.kind, step.left, step.right) == (kind, left, right) && !step.takes_carry;
        (is_same && !left.mentions(result) && !right.mentions(result)).then_some(())?;
        step.gives_carry = true;
        Some(step.result)
    }

    fn carrying(&mut self, kind: Kind, left: Data, right: Data) -> Data {
        self.just_made(&kind, left, right).unwrap_or_else(|| {
            let total = self.fresh(left.is_wide());
            self.push(kind, total, left, right).gives_carry = true;
            total
        })
    }

    /// `(a + b) >> count`, whose first shift takes in the carry.
    pub(super) fn shifted_sum(&mut self, value: Value, count: u32) -> Option<Pieces> {
        let sum = self.narrow_sum(value, false).filter(|it| it.kind == Kind::Add && count > 0)?;
        let is_wide = sum.left.is_wide();
        let (total, half) = (self.fresh(is_wide), self.fresh(is_wide));
        self.push(Kind::Add, total, sum.left, sum.right).gives_carry = true;
        self.push(Kind::Shift(Shift::Right, 1), half, total, Data::NONE).takes_carry = true;
        let mut bytes = bytes_of(&self.shift(Shift::Right, &[half], count - 1));
        bytes.resize(2 * bytes.len(), Byte::ZERO);
        Some(pieces_of(&bytes))
    }

    /// The same for a sum or difference of signed words, whose sign is wrong only if it overflows.
    pub(super) fn shifted_signed_sum(
        &mut self,
        direction: Shift,
        value: Value,
        count: u32,
    ) -> Option<Pieces> {
        let sum = self.narrow_sum(value, true);
        let sum = sum.filter(|it| it.left.is_wide() && (1..16).contains(&count))?;
        let (total, half) = (self.fresh(true), self.fresh(true));
        let [overflows, fits, after] = [(); 3].map(|()| self.new_block());
        self.push(sum.kind, total, sum.left, sum.right).gives_carry = true;
        let test = Kind::TestOverflow { is_signed: true };
        self.push(test, Data::NONE, Data::NONE, Data::NONE).takes_carry = true;
        self.end(Exit::Branch(overflows, fits));
        for (block, correction) in [(overflows, 0x8000), (fits, 0)] {
            self.block = block;
            let halved = self.shift(Shift::RightSigned, &[total], 1)[0];
            let corrected = self.add(halved, Data::number(correction));
            self.assign(half, corrected);
            self.end(Exit::Jump(after));
        }
        self.block = after;
        let low = self.shift(Shift::RightSigned, &[half], count - 1)[0];
        let sign = self.sign_extend(low.high).high;
        let emptied = if direction == Shift::Right { count } else { 0 };
        let high =
            self.logic(Kind::And, &[Data::pair(sign, sign)], &[Data::number(0xFFFF >> emptied)]);
        Some(smallvec![high[0], low])
    }

    /// A shift by one place, joined to the one bit of some value that fills the gap.
    pub(super) fn rotation(&mut self, shifted: Value, bit: Value) -> Option<Pieces> {
        let (op, value, 1) = self.as_shift(shifted)? else { return None };
        let (other, source, count) = self.as_shift(self.unconverted(bit))?;
        let (&[data], &[from]) = (&self.value(value)[..], &self.value(source)[..]) else {
            return None;
        };
        (count == 8 * u32::from(from.size()) - 1).then_some(())?;
        let once = |direction, data| (Kind::Shift(direction, 1), data, Data::NONE);
        let steps = match (op, other) {
            (BinaryOp::Shl, BinaryOp::ShrU) if data == from => {
                let (doubled, result) = (self.fresh(data.is_wide()), self.fresh(data.is_wide()));
                self.push(Kind::Shift(Shift::Left, 1), doubled, data, Data::NONE).gives_carry =
                    true;
                self.push(Kind::Add, result, doubled, data.alike(0)).takes_carry = true;
                return Some(smallvec![result]);
            }
            (BinaryOp::Shl, BinaryOp::ShrU) => {
                [once(Shift::Left, Data::byte(from.top())), once(Shift::Left, data)]
            }
            (BinaryOp::ShrU, BinaryOp::Shl) if self.unconverted(bit) == bit => {
                [once(Shift::Right, Data::byte(from.low)), once(Shift::Right, data)]
            }
            _ => return None,
        };
        Some(smallvec![self.chained(steps)[1]])
    }

    pub(super) fn as_shift(&self, value: Value) -> Option<(BinaryOp, Value, u32)> {
        match *self.definition(value)? {
            Op::Binary(op, shifted, Value::Const(count)) if op.is_shift() => {
                Some((op, shifted, count.unsigned()))
            }
            _ => None,
        }
    }

    /// Looks through the conversions that keep a 0 or a 1 as it is.
    fn unconverted(&self, value: Value) -> Value {
        match self.definition(value) {
            Some(&Op::Convert(Conversion::ZeroExtend | Conversion::Truncate, source)) => {
                self.unconverted(source)
            }
            _ => value,
        }
    }
}
