//! The algebra of operators and conversions. Constants end up on the right and outermost.

use super::Simplifier;
use crate::edit::Expr;
use terzet_ir::BinaryOp::{self, *};
use terzet_ir::Conversion::{self, *};
use terzet_ir::{Const, Type, Value};

fn count(bits: u32) -> Value {
    Value::int(Type::I8, bits)
}

impl Simplifier<'_> {
    pub(super) fn fold_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        match (a, b) {
            (Value::Const(a), Value::Const(b)) => op.apply(a, b).map(Value::from),
            (Value::Const(_), _) if op.is_commutative() => Some(self.binary(op, b, a)),
            (Value::Const(zero), _) if zero.unsigned() == 0 && op != Sub => Some(a),
            (Value::Const(a), _) => self.constant_minus(op, a, b),
            (_, Value::Const(b)) => self.identity(op, a, b).or_else(|| self.nested(op, a, b)),
            _ => self.cancel(op, a, b).or_else(|| self.constant_outward(op, a, b)),
        }
    }

    fn identity(&mut self, op: BinaryOp, a: Value, b: Const) -> Option<Value> {
        let (ty, bits) = (self.ty(a), b.unsigned());
        let (zero, all) = (Value::int(ty, 0), bits == ty.mask());
        Some(match op {
            Add | Sub | Or | Xor | Shl | ShrU | ShrS if bits == 0 => a,
            Mul | And if bits == 0 => zero,
            MulHigh if bits <= 1 => zero,
            Mul | DivU | DivS if bits == 1 => a,
            RemU | RemS if bits == 1 => zero,
            And if all => a,
            Or if all => b.into(),
            Mul | DivS if all => self.binary(Sub, zero, a),
            RemS if all => zero,
            Sub => self.binary(Add, a, Const::new(ty, -i64::from(bits))),
            Mul if bits.is_power_of_two() => self.binary(Shl, a, count(bits.ilog2())),
            DivU if bits.is_power_of_two() => self.binary(ShrU, a, count(bits.ilog2())),
            RemU if bits.is_power_of_two() => self.binary(And, a, Const::new(ty, bits - 1)),
            Shl | ShrU if bits >= ty.bits() => zero,
            ShrS if bits >= ty.bits() => self.binary(ShrS, a, count(ty.bits() - 1)),
            _ => return None,
        })
    }

    /// Rules for an operator with a constant, applied to the result of another operator.
    fn nested(&mut self, op: BinaryOp, a: Value, b: Const) -> Option<Value> {
        let (ty, is_sole) = (self.ty(a), self.sole(a).is_some());
        let with = |op: BinaryOp, c: Const| op.apply(c, b).expect("this is no division");
        Some(match (op, self.definitions.expr(a)?) {
            (Xor, Expr::Compare(condition, x, y)) => self.compare(condition.negated(), x, y),
            // Reaching back past a value that lives on would keep two alive.
            (Add | And | Or | Xor, Expr::Binary(inner, x, Value::Const(c)))
                if inner == op && (is_sole || self.definitions.home(a) == Some(self.block)) =>
            {
                self.binary(op, x, with(op, c))
            }
            (Mul | Shl, Expr::Binary(Mul, x, Value::Const(c))) if is_sole => {
                let factor = with(op, c);
                self.may_multiply(ty, c, factor).then(|| self.binary(Mul, x, factor))?
            }
            (Add, Expr::Binary(Sub, Value::Const(c), x)) => {
                self.binary(Sub, with(Add, c).into(), x)
            }
            (Shl | ShrU | ShrS, Expr::Binary(inner, x, Value::Const(c)))
                if inner == op && is_sole =>
            {
                self.binary(op, x, count(c.unsigned() + b.unsigned()))
            }
            (Mul | Shl, Expr::Binary(Add, x, Value::Const(c))) if self.is_movable(a) => {
                let scaled = self.binary(op, x, b);
                self.binary(Add, scaled, with(op, c))
            }
            (Shl, Expr::Binary(inner @ (ShrU | ShrS), x, Value::Const(c))) if is_sole || c <= b => {
                self.opposite_shifts(x, (inner, c), (Shl, b))
            }
            (ShrU, Expr::Binary(Shl, x, Value::Const(c))) if is_sole => {
                self.opposite_shifts(x, (Shl, c), (ShrU, b))
            }
            (ShrU, Expr::Binary(Mul, x, y)) if is_sole => self.high_product(x, y, b.unsigned())?,
            _ => return None,
        })
    }

    /// A rewrite may not trade an operator that the machine has for one that it lacks.
    fn may_multiply(&self, ty: Type, old: Const, new: Const) -> bool {
        self.cx.machine.selects(Mul, ty, Some(new)) || !self.cx.machine.selects(Mul, ty, Some(old))
    }

    /// Two shifts in opposite directions are one shift and a mask.
    fn opposite_shifts(
        &mut self,
        x: Value,
        first: (BinaryOp, Const),
        second: (BinaryOp, Const),
    ) -> Value {
        let (out, back) = (first.1.unsigned(), second.1.unsigned());
        let moved = match out > back {
            true => self.binary(first.0, x, count(out - back)),
            false => self.binary(second.0, x, count(back - out)),
        };
        let mask = second.0.apply(Const::new(self.ty(x), -1), second.1).expect("this is a shift");
        self.binary(And, moved, mask)
    }

    /// The top half of a widening product.
    fn high_product(&mut self, x: Value, y: Value, shift: u32) -> Option<Value> {
        let (ty, half) = (self.ty(x), Type::holding(self.ty(x).bits() / 2));
        let (x, y) = (self.unextended(ZeroExtend, x, half)?, self.unextended(ZeroExtend, y, half)?);
        let machine = self.cx.machine;
        if shift < half.bits()
            || !machine.narrows_to(half)
            || !machine.selects(MulHigh, half, y.as_const())
        {
            return None;
        }
        let high = self.binary(MulHigh, x, y);
        let shifted = self.binary(ShrU, high, count(shift - half.bits()));
        Some(self.resize(ZeroExtend, shifted, ty))
    }

    /// The value of type `from` that `value` is the extension of.
    pub(super) fn unextended(
        &self,
        extension: Conversion,
        value: Value,
        from: Type,
    ) -> Option<Value> {
        if let Value::Const(wide) = value {
            let narrow = Truncate.apply(wide, from);
            return (extension.apply(narrow, wide.ty()) == wide).then_some(narrow.into());
        }
        match self.definitions.expr(value)? {
            Expr::Convert(found, narrow) if found == extension && self.ty(narrow) == from => {
                Some(narrow)
            }
            _ => None,
        }
    }

    fn constant_minus(&mut self, op: BinaryOp, a: Const, b: Value) -> Option<Value> {
        let minus = |c| Value::from(Sub.apply(a, c).expect("this is no division"));
        Some(match (op, self.sole(b)?) {
            (Sub, Expr::Binary(Add, x, Value::Const(c))) => self.binary(Sub, minus(c), x),
            (Sub, Expr::Binary(Sub, Value::Const(c), x)) => self.binary(Add, x, minus(c)),
            (Sub, Expr::Binary(Sub, x, y)) if a.unsigned() == 0 => self.binary(Sub, y, x),
            _ => return None,
        })
    }

    /// Rules for operands that are alike or undo each other.
    fn cancel(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let zero = Value::int(self.ty(a), 0);
        Some(match (op, self.definitions.expr(a), self.definitions.expr(b)) {
            (Sub | Xor, ..) if a == b => zero,
            (And | Or, ..) if a == b => a,
            (Add, ..) if a == b => self.binary(Shl, a, count(1)),
            (
                Add | Or,
                Some(Expr::Binary(And, x, Value::Const(c))),
                Some(Expr::Binary(And, y, Value::Const(d))),
            ) if x == y && c.unsigned() & d.unsigned() == 0 => self.binary(And, x, Or.apply(c, d)?),
            (Add, Some(Expr::Binary(Sub, x, y)), _) if y == b => x,
            (Add, _, Some(Expr::Binary(Sub, x, y))) if y == a => x,
            (Sub, Some(Expr::Binary(Add, x, y)), _) | (Xor, Some(Expr::Binary(Xor, x, y)), _)
                if y == b =>
            {
                x
            }
            (Sub, Some(Expr::Binary(Add, x, y)), _) | (Xor, Some(Expr::Binary(Xor, x, y)), _)
                if x == b =>
            {
                y
            }
            (Sub, _, Some(Expr::Binary(Sub, x, y))) if x == a => y,
            (Sub, _, Some(Expr::Binary(Add, x, y))) if x == a => self.binary(Sub, zero, y),
            (Add, _, Some(Expr::Binary(Sub, x, y))) if x == zero => self.binary(Sub, a, y),
            (Add, Some(Expr::Binary(Sub, x, y)), _) if x == zero => self.binary(Sub, b, y),
            (Sub, _, Some(Expr::Binary(Sub, x, y))) if x == zero => self.binary(Add, a, y),
            _ => return None,
        })
    }

    /// Moves a constant term to the outside of a sum, where it meets others or joins an address.
    fn constant_outward(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let term =
            |value| self.definitions.by_constant(Add, value).filter(|_| self.is_movable(value));
        let (inner, outer, constant) = match (op, term(a), term(b)) {
            (Add | Sub, Some((x, c)), _) => (self.binary(op, x, b), Add, c),
            (Add | Sub, _, Some((y, c))) => (self.binary(op, a, y), op, c),
            _ => return None,
        };
        Some(self.binary(outer, inner, constant))
    }

    /// A value from another block may have been hoisted there, and stays whole.
    fn is_movable(&self, value: Value) -> bool {
        self.sole(value).is_some() && self.definitions.home(value) == Some(self.block)
    }

    pub(super) fn fold_convert(
        &mut self,
        conversion: Conversion,
        value: Value,
        to: Type,
    ) -> Option<Value> {
        if let Value::Const(constant) = value {
            return Some(conversion.apply(constant, to).into());
        }
        let Expr::Convert(inner, source) = self.definitions.expr(value)? else { return None };
        match (conversion, inner) {
            (Truncate, _) | (_, ZeroExtend) | (SignExtend, SignExtend) => {
                Some(self.resize(inner, source, to))
            }
            _ => None,
        }
    }
}
