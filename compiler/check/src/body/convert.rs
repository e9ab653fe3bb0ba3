//! Stores and `as`: how a value comes to have a type.

use super::Body;
use crate::errors::{Checked, Problem, Rule};
use crate::exact::{Integer, Origin, Range};
use crate::operand::{Bundle, Operand, Scalar};
use crate::types::{IntType, Type};
use terzet_ir::{Condition, Fault, Op, Span, Type as Width, Value};
use terzet_syntax::ast::{self, Expr};

impl<'a> Body<'_, 'a> {
    /// The value as it is when stored in a `ty`.
    pub fn convert(&mut self, value: Operand, ty: &Type, span: Span) -> Checked<Operand> {
        match (self.read(value, span)?, ty) {
            (Operand::Integer(integer), &Type::Int(to)) => {
                let range = integer.range;
                match integer.origin {
                    _ if to.range().contains(range) => {}
                    Origin::Bare => {
                        return self.cx.fail(span, Problem::DoesNotFit { to, value: range.low });
                    }
                    _ if integer.operand_bits <= to.width.bits() => {}
                    _ => return self.cx.fail(span, Problem::NeedsCast { to, range }),
                }
                self.wrap(integer, to)
            }
            (function @ (Operand::Function(_) | Operand::Cell { .. }), Type::Function(_)) => {
                let value = self.first_class(function, span)?;
                self.convert(value, ty, span)
            }
            (Operand::Scalar(Scalar { ty: Type::Enum(tag), value, .. }), Type::Record(record))
                if record.tag.as_ref() == Some(&tag) =>
            {
                let mut fresh = Bundle::zero(ty);
                fresh.columns[0][0] = value;
                Ok(Operand::Bundle(fresh))
            }
            (value @ (Operand::Integer(_) | Operand::Wide(_)), _) if ty.float().is_some() => {
                self.convert_to_float(value, ty, span)
            }
            (value, _) if value.ty().as_ref() == Some(ty) => Ok(value),
            (value, _) if value.is_float() && ty.float().is_some() => {
                self.convert_to_float(value, ty, span)
            }
            (Operand::Integer(_), Type::Bool) => self.cx.fail(span, Rule::NotACondition),
            (value, _) => self.cx.mismatch(span, format!("`{ty}`"), &value),
        }
    }

    fn wrap(&mut self, integer: Integer, ty: IntType) -> Checked<Operand> {
        let wrapped = self.builder.wrap(integer, ty);
        self.fits(wrapped).map(Operand::Integer)
    }

    /// Turns a function into a number. Anything else stays as it is.
    pub(super) fn first_class(&mut self, value: Operand, span: Span) -> Checked<Operand> {
        match value {
            Operand::Function(item) => self.cx.function_value(item, span).map(Operand::Scalar),
            Operand::Cell { table, column, variant } => {
                let column = self.cx.column(table, column, span)?;
                let cell = self.element(&column, variant)?;
                self.load(&cell, span)
            }
            other => Ok(other),
        }
    }

    /// The type that a value has where none is given. A variant's is its whole enum's, with state.
    pub fn type_of(&mut self, value: &Operand, span: Span) -> Checked<Type> {
        match value.ty() {
            Some(Type::Enum(tag)) => match self.cx.item(tag.item, span)? {
                Operand::Type(whole) => Ok(whole),
                _ => Ok(Type::Enum(tag)),
            },
            Some(ty) => Ok(ty),
            None => self.cx.mismatch(span, "a value", value),
        }
    }

    /// The bits that storing a value in the scalar type `ty` leaves.
    pub(super) fn bits(&mut self, value: Operand, ty: &Type, span: Span) -> Checked<Value> {
        match self.convert(value, ty, span)? {
            Operand::Integer(integer) => self.low_bits(&integer, ty.width()),
            Operand::Scalar(scalar) => Ok(scalar.value),
            other => self.cx.mismatch(span, format!("`{ty}`"), &other),
        }
    }

    pub(super) fn low_bits(&mut self, integer: &Integer, width: Width) -> Checked<Value> {
        let value = self.builder.low_bits(integer, width);
        self.fits(value)
    }

    /// Computes an integer in full, for more than one use.
    pub(super) fn settle(&mut self, integer: Integer) -> Checked<Integer> {
        let settled = self.builder.settle(integer);
        self.fits(settled)
    }

    /// Like `value`, but an enum with state yields only its variant.
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Checked<Operand> {
        let operand = self.operand(expr, None)?;
        let value = self.without_state(operand, expr.span)?;
        self.first_class(value, expr.span)
    }

    pub(super) fn without_state(&mut self, operand: Operand, span: Span) -> Checked<Operand> {
        let tag = operand.ty().and_then(|ty| ty.as_enum().cloned()).map(Type::Enum);
        match (operand, tag) {
            (Operand::Place(location), Some(tag)) => self.load(&location.part(&tag, &[0]), span),
            (Operand::Bundle(bundle), Some(tag)) => {
                Ok(self.typed(bundle.columns[0][0], &tag, span))
            }
            (other, _) => self.read(other, span),
        }
    }

    /// The number of a `bool`, a variant, a picture or a string.
    pub(super) fn number(&mut self, scalar: &Scalar, span: Span) -> Integer {
        match scalar.known() {
            Some(number) => Integer::bare(number, span).no_earlier_than(scalar.origin),
            None => self.builder.computed(scalar.value, scalar.ty.numbers(), span),
        }
    }

    pub(super) fn cast(
        &mut self,
        expr: &'a Expr,
        ty: &'a ast::Type,
        span: Span,
    ) -> Checked<Operand> {
        if let Some(whole) = self.cast_floor(expr, ty, span) {
            return whole;
        }
        let (value, to) = (self.scalar(expr), self.cx.resolve(&self.scope, ty));
        let (value, to) = (value?, to?);
        if value.is_float() || to.float().is_some() {
            return self.cast_float(value, &to, span);
        }
        let to = to.as_enum().cloned().map_or(to, Type::Enum);
        let is_numbered = |ty: &Type| {
            matches!(ty, Type::Bool | Type::Enum(_) | Type::Flags(_))
                || *ty == Type::Art && self.in_library()
        };
        match (value, &to) {
            (Operand::Integer(integer), Type::Int(to)) => self.wrap(integer, *to),
            (Operand::Scalar(scalar), _) if scalar.ty == to => Ok(Operand::Scalar(scalar)),
            (Operand::Scalar(scalar), Type::Int(to)) if is_numbered(&scalar.ty) => {
                let number = self.number(&scalar, span);
                self.wrap(number, *to)
            }
            (Operand::Integer(integer), Type::Flags(_)) => self.flags_of(integer, &to),
            (Operand::Integer(integer), Type::Enum(_) | Type::Art) if is_numbered(&to) => {
                let number = match &to {
                    Type::Enum(tag) => self.below(integer, tag.len(), Fault::Variant)?,
                    _ => integer,
                };
                let value = self.low_bits(&number, Width::I8)?;
                Ok(Operand::Scalar(Scalar {
                    ty: to,
                    value,
                    origin: number.origin.max(Origin::Constant),
                }))
            }
            (value, _) => {
                self.cx.fail(span, Problem::BadCast { found: value.describe(), to: to.to_string() })
            }
        }
    }

    /// The integer, which must be from 0 to `len - 1`, in the narrowest width.
    pub(super) fn below(&mut self, integer: Integer, len: u32, fault: Fault) -> Checked<Integer> {
        let (allowed, span) = (Range::new(0, i64::from(len) - 1), integer.span);
        if allowed.contains(integer.range) {
            return self.settle(integer);
        }
        if let Some(value) = integer.constant() {
            return self.cx.fail(span, Problem::OutOfRange { fault, value, len });
        }
        self.fits(integer.must_fit())?;
        let integer =
            if self.is_checked() { self.check_below(integer, len, fault)? } else { integer };
        let range = integer.range.clamp(Range::new(0, len.max(1) - 1));
        if integer.known().is_some() {
            return Ok(Integer::bare(range.low, span).no_earlier_than(Origin::Let));
        }
        let value = self.low_bits(&integer, range.width())?;
        Ok(self.builder.computed(value, range, span))
    }

    fn check_below(&mut self, integer: Integer, len: u32, fault: Fault) -> Checked<Integer> {
        let integer = self.settle(integer)?;
        let (width, span) = (integer.range.width(), integer.span);
        let value = self.low_bits(&integer, width)?;
        // Seen as unsigned, a negative value lies above every other.
        let test = match integer.range.high >= len.into() {
            true => Op::Compare(Condition::LtU, value, Value::int(width, len)),
            false => Op::Compare(Condition::GeS, value, Value::int(width, 0)),
        };
        let ok = self.builder.compute(Width::Bool, test, span);
        self.check(fault, ok, span);
        Ok(integer)
    }
}
