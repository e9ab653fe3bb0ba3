//! Flag sets.

use super::Body;
use crate::errors::{Checked, Problem};
use crate::exact::{Integer, Origin};
use crate::operand::{Operand, Scalar};
use crate::types::{Enum, Type};
use std::rc::Rc;
use terzet_ir::Span;
use terzet_syntax::ast::{BinaryOp, Comparison, Expr, Name};

pub const METHODS: [&str; 2] = ["has", "is_empty"];

impl<'a> Body<'_, 'a> {
    /// A flag that this build leaves out is the empty set.
    pub(super) fn flag(&mut self, set: &Rc<Enum>, name: &Name) -> Checked<Operand> {
        let bits = self.variant_number(set, name)?.map_or(0, |number| 1 << number);
        Ok(Operand::constant(&Type::Flags(set.clone()), bits, name.span))
    }

    /// The set whose flags are the low bits of an integer.
    pub(super) fn flags_of(&mut self, mut bits: Integer, ty: &Type) -> Checked<Operand> {
        let (all, span) = (ty.numbers(), bits.span);
        if !all.contains(bits.range) {
            bits = self.builder.binary(BinaryOp::And, bits, Integer::bare(all.high, span), span);
        }
        let value = self.low_bits(&bits, ty.width())?;
        Ok(Operand::Scalar(Scalar {
            ty: ty.clone(),
            value,
            origin: bits.origin.max(Origin::Constant),
        }))
    }

    pub(super) fn other_flags(&mut self, set: &Scalar, span: Span) -> Checked<Operand> {
        let (bits, all) = (self.number(set, span), Integer::bare(set.ty.numbers().high, span));
        let others = self.builder.binary(BinaryOp::Xor, bits, all, span);
        self.flags_of(others, &set.ty)
    }

    pub(super) fn combine_flags(
        &mut self,
        op: BinaryOp,
        a: &Scalar,
        (b, b_span): (Operand, Span),
        span: Span,
    ) -> Checked<Integer> {
        match b {
            Operand::Scalar(b) if b.ty == a.ty => {
                let (a, b) = (self.number(a, span), self.number(&b, b_span));
                Ok(self.builder.binary(op, a, b, span))
            }
            other => self.cx.mismatch(b_span, format!("`{}`", a.ty), &other),
        }
    }

    /// One of [`METHODS`].
    pub(super) fn ask_flags(
        &mut self,
        set: Operand,
        name: &Name,
        args: &'a [Expr],
        span: Span,
    ) -> Checked<Operand> {
        let Operand::Scalar(set) = self.read(set, span)? else { unreachable!("a set is a scalar") };
        let (how, bits) = match (&*name.text, args) {
            ("has", [wanted]) => {
                let wanted = (self.value(wanted, None)?, wanted.span);
                (Comparison::Ne, self.combine_flags(BinaryOp::And, &set, wanted, span)?)
            }
            ("is_empty", []) => (Comparison::Eq, self.number(&set, span)),
            (method, _) => {
                let (name, wanted) = (method.to_string(), usize::from(method == "has"));
                return self.cx.fail(span, Problem::Arguments { name, wanted, given: args.len() });
            }
        };
        // No set has a flag that is left out, so the code behind the question is dropped.
        let is_none = bits.range.high == 0;
        let bits = if is_none { Integer::bare(0, span) } else { bits };
        self.compare_integers(how, &bits, &Integer::bare(0, span), span)
    }
}
