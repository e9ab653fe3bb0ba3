//! The built-in functions.

use super::Body;
use super::expr::truth;
use crate::errors::{Checked, Problem, Rule};
use crate::exact::{Integer, Origin, Range};
use crate::operand::{Operand, Scalar};
use crate::program::Checks;
use crate::types::Type;
use terzet_ir::{Fault, Op, Span, Type as Width};
use terzet_syntax::ast::{Expr, ExprKind};

impl<'a> Body<'_, 'a> {
    pub(super) fn built_in(
        &mut self,
        name: &str,
        args: &'a [Expr],
        span: Span,
    ) -> Checked<Operand> {
        if name == "log" {
            return self.log(args, span);
        }
        if matches!(name, "min" | "max") {
            return self.extreme(name, args, span);
        }
        if name == "game_name" {
            return self.game_name(span);
        }
        let [arg] = args else {
            let name = name.to_string();
            return self.cx.fail(span, Problem::Arguments { name, wanted: 1, given: args.len() });
        };
        match name {
            "len" => self.len(arg, span).map(Operand::Integer),
            "abs" => match self.value(arg, None)? {
                float if float.is_float() => self.built_in_on_floats(name, vec![float], span),
                other => self.as_integer(other, arg.span).and_then(|it| self.magnitude(it, span)),
            },
            "assert" => {
                let condition = self.boolean(arg)?;
                if self.checks >= Checks::Assertions && condition.known() != Some(1) {
                    self.check(Fault::Assertion, condition.value, span);
                }
                Ok(Operand::Nothing)
            }
            "may_show" => {
                let Range { low, high } = self.integer(arg)?.range.clamp(Range::new(b' ', b'~'));
                self.cx.wanted.characters.extend(low as u8..=high as u8);
                Ok(Operand::Nothing)
            }
            "stored_bytes" | "stored_layout" => self.stored_figure(name, arg, span),
            "is_constant" => Ok(truth(self.operand(arg, None)?.is_constant(), Origin::Constant)),
            "opaque" => {
                let value = self.value(arg, None)?;
                self.opaque(value, span)
            }
            _ => self.cx.fail(span, Rule::EveryNeedsUnroll),
        }
    }

    fn len(&mut self, arg: &'a Expr, span: Span) -> Checked<Integer> {
        let operand = match &arg.kind {
            ExprKind::Reference(target) => self.operand(target, None)?,
            _ => self.operand(arg, None)?,
        };
        match (operand.ty(), &operand) {
            (Some(Type::Array(_, len)), _) => Ok(Integer::bare(len, span)),
            (_, Operand::Type(ty)) if let Some(tag) = ty.as_enum() => {
                Ok(Integer::bare(tag.len(), span))
            }
            (_, Operand::Type(Type::Flags(set))) => Ok(Integer::bare(set.len(), span)),
            _ => match self.read(operand, arg.span)? {
                Operand::Scalar(text @ Scalar { ty: Type::Text(_), .. }) => {
                    self.text_length(&text, span)
                }
                other => self.cx.mismatch(arg.span, "an array, an enum or a `str`", &other),
            },
        }
    }

    /// The checker still knows the value's range, so `opaque` changes nothing that it accepts.
    pub fn opaque(&mut self, value: Operand, span: Span) -> Checked<Operand> {
        match self.first_class(value, span)? {
            Operand::Integer(integer) => {
                self.fits(integer.must_fit())?;
                let width = integer.range.width().max(Width::holding(integer.operand_bits));
                let bits = self.low_bits(&integer, width)?;
                let hidden = self.builder.compute(width, Op::Opaque(bits), span);
                let mut hidden = self.builder.computed(hidden, integer.range, span);
                hidden.operand_bits = integer.operand_bits;
                Ok(Operand::Integer(hidden.declared_as(integer.declared)))
            }
            Operand::Scalar(Scalar { ty, value, .. }) => {
                let value = self.builder.compute(ty.width(), Op::Opaque(value), span);
                Ok(Operand::Scalar(Scalar { ty, value, origin: Origin::Runtime }))
            }
            wide @ Operand::Wide(_) => self.opaque_wide(wide, span),
            other => {
                let ty = self.type_of(&other, span)?;
                let mut bundle = self.bundle(other, &ty, span)?;
                self.cx.spend(ty.size(), span)?;
                for value in bundle.columns.iter_mut().flatten() {
                    *value = self.builder.compute(
                        self.builder.width_of(*value),
                        Op::Opaque(*value),
                        span,
                    );
                }
                Ok(Operand::Bundle(bundle))
            }
        }
    }
}
