//! `len`, `assert`, `opaque` and `every`.

use super::Body;
use crate::Limit;
use crate::errors::{Checked, Problem, Rule};
use crate::exact::{Integer, Origin};
use crate::modules::ItemId;
use crate::operand::{Location, Operand, Scalar};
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
        let [arg] = args else {
            let name = name.to_string();
            return self.cx.fail(span, Problem::Arguments { name, wanted: 1, given: args.len() });
        };
        match name {
            "len" => self.len(arg, span).map(Operand::Integer),
            "assert" => {
                let condition = self.boolean(arg)?;
                if self.checks >= Checks::Assertions && condition.known() != Some(1) {
                    self.check(Fault::Assertion, condition.value, span);
                }
                Ok(Operand::Nothing)
            }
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
                Ok(Integer::bare(tag.len, span))
            }
            _ => match self.read(operand, arg.span)? {
                Operand::Scalar(text @ Scalar { ty: Type::Text(_), .. }) => {
                    Ok(self.text_length(&text, span))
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
                Ok(Operand::Integer(hidden))
            }
            Operand::Scalar(Scalar { ty, value, .. }) => {
                let value = self.builder.compute(ty.width(), Op::Opaque(value), span);
                Ok(Operand::Scalar(Scalar { ty, value, origin: Origin::Runtime }))
            }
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

    /// The `T` of `every(T)`.
    pub(super) fn every(&self, expr: &'a Expr) -> Option<&'a Expr> {
        let ExprKind::Call(callee, args) = &expr.kind else { return None };
        let is_hidden = self.scope.local("every").is_some()
            || self.cx.modules.lookup(self.scope.module, "every").is_some();
        args.first().filter(|_| args.len() == 1 && callee.as_name() == Some("every") && !is_hidden)
    }

    /// Each global of the named struct, also inside arrays and other structs.
    pub(super) fn globals_of(&mut self, name: &'a Expr) -> Checked<Vec<Location>> {
        let wanted = match self.operand(name, None)? {
            Operand::Generic(item) => item,
            Operand::Type(Type::Record(record)) => record.item,
            other => return self.cx.mismatch(name.span, "a struct", &other),
        };
        let mut found = Vec::new();
        let globals = self.cx.counted_globals();
        self.cx.spend(globals.len(), name.span)?;
        globals
            .iter()
            .try_for_each(|global| self.find_in(global, wanted, &mut found, name.span))?;
        Ok(found)
    }

    fn find_in(
        &mut self,
        location: &Location,
        wanted: ItemId,
        found: &mut Vec<Location>,
        span: Span,
    ) -> Checked<()> {
        self.cx.spend(1, span)?;
        match &location.region.ty {
            Type::Record(record) if record.item == wanted => {
                found.push(location.clone());
                self.cx.within(Limit::Unrolling, found.len(), span)
            }
            Type::Record(record) if record.tag.is_none() => {
                (record.members.iter()).try_for_each(|member| {
                    self.find_in(&location.member(record, member), wanted, found, span)
                })
            }
            Type::Array(_, len) => {
                for index in 0..*len {
                    let (element, before) =
                        (self.element(location, Integer::bare(index, span))?, found.len());
                    self.find_in(&element, wanted, found, span)?;
                    if found.len() == before {
                        break;
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
