//! A struct or an array of up to four bytes is returned as one integer, its first scalar highest.
//! A larger one is written to the caller's memory, which takes a copy of the function for each call.

use super::Body;
use crate::errors::Checked;
use crate::operand::{Bundle, Operand};
use crate::types::Type;
use terzet_ir::{BinaryOp, Condition, Op, Span, Type as Width, Value};

impl Body<'_, '_> {
    pub(super) fn result_bits(&mut self, value: Operand, ty: &Type, span: Span) -> Checked<Value> {
        let Some(whole) = ty.result_width().filter(|_| !ty.is_scalar()) else {
            return self.bits(value, ty, span);
        };
        let mut joined = None;
        let mut below = ty.bytes();
        for part in self.bundle(value, ty, span)?.columns.into_iter().flatten() {
            below -= self.builder.width_of(part).bytes();
            let site = (self.builder.mark(), span);
            let part = self.builder.resize(site, part, whole, false);
            let part = self.shifted(BinaryOp::Shl, part, below, span);
            let join = |before| Op::Binary(BinaryOp::Or, before, part);
            joined = Some(joined.map_or(part, |it| self.builder.compute(whole, join(it), span)));
        }
        Ok(joined.expect("a value has a scalar"))
    }

    pub(super) fn result(&mut self, bits: Value, ty: &Type, span: Span) -> Operand {
        if ty.is_scalar() {
            return self.typed(bits, ty, span);
        }
        let (mut bundle, mut below) = (Bundle::zero(ty), ty.bytes());
        for part in bundle.columns.iter_mut().flatten() {
            let width = self.builder.width_of(*part);
            below -= width.bytes();
            let lowered = self.shifted(BinaryOp::ShrU, bits, below, span);
            let site = (self.builder.mark(), span);
            *part = self.builder.resize(site, lowered, width.max(Width::I8), false);
            if width == Width::Bool {
                let test = Op::Compare(Condition::Ne, *part, Value::int(Width::I8, 0));
                *part = self.builder.compute(width, test, span);
            }
        }
        Operand::Bundle(bundle)
    }

    fn shifted(&mut self, op: BinaryOp, value: Value, bytes: u32, span: Span) -> Value {
        let shift = Op::Binary(op, value, Value::int(Width::I8, 8 * bytes));
        if bytes == 0 {
            value
        } else {
            self.builder.compute(self.builder.width_of(value), shift, span)
        }
    }
}
