//! Calls of the library's float functions.

use super::{ACCUMULATOR, FAULTS};
use crate::body::{Argument, Body};
use crate::errors::Checked;
use crate::modules::ItemId;
use crate::operand::{Operand, Scope};
use crate::program::Checks;
use crate::types::FloatKind;
use terzet_ir::Span;
use terzet_syntax::ast::TypeKind;

impl<'a> Body<'_, 'a> {
    /// Calls a function of the float library, or the layer's kernel for it. A call with constant
    /// arguments is folded.
    pub fn call_float_library(
        &mut self,
        item: ItemId,
        arguments: Vec<Argument<'a>>,
        span: Span,
    ) -> Checked<Operand> {
        let modules = self.cx.modules;
        let is_replaceable = modules.module_name(modules.home(item)) == ACCUMULATOR;
        let kernel = self.kernel(&modules.item(item).name.text).filter(|_| is_replaceable);
        if !self.takes_accumulator(item, arguments.len())? {
            return self.call_as_declared(kernel.unwrap_or(item), arguments, span);
        }
        let (mut values, count) = (Vec::new(), arguments.len());
        for (number, argument) in (1..).zip(arguments) {
            let span = argument.span();
            let value = match argument {
                Argument::Written(expr) => self.float_formula(expr)?,
                Argument::Evaluated(value, _) => value,
            };
            values.push(if number < count { self.rounded_if_float(value, span)? } else { value });
        }
        let result = self.cx.declared_function(item).result.as_ref();
        let result = self.cx.resolve_if_any(&Scope::of(modules.home(item)), result)?;
        let folds = result.is_some_and(|ty| ty.float().is_some())
            && modules.is_float_arithmetic(item)
            && values.iter().all(Operand::is_constant);
        let lower = |this: &mut Body<'_, 'a>| {
            let values = values.into_iter().map(|value| Argument::Evaluated(value, span));
            let result = this.call_as_declared(item, values.collect(), span)?;
            let can_fault = !matches!(&*modules.item(item).name.text, "abs" | "floor" | "sign");
            this.check_float(if can_fault { &FAULTS } else { &[] }, span).map(|()| result)
        };
        if !folds {
            return lower(self);
        }
        let bits = self.fold(span, |body| lower(body).map(drop))?;
        self.wide(Some(bits), span)
    }

    /// The layer's routine of this name. The compiler's own runs never use one.
    pub(super) fn kernel(&self, name: &str) -> Option<ItemId> {
        self.cx.modules.float_kernel(name).filter(|_| self.checks != Checks::Constant)
    }

    fn takes_accumulator(&mut self, item: ItemId, arguments: usize) -> Checked<bool> {
        let params = &self.cx.declared_function(item).params;
        let Some(last) = params.last().filter(|_| params.len() == arguments) else {
            return Ok(false);
        };
        if matches!(last.ty.kind, TypeKind::Reference { .. }) {
            return Ok(false);
        }
        let ty = self.cx.resolve(&Scope::of(self.cx.modules.home(item)), &last.ty)?;
        let is_plain = params.iter().all(|it| !matches!(it.ty.kind, TypeKind::Reference { .. }));
        Ok(is_plain && ty.float() == Some(FloatKind::Wide))
    }

    /// The built-in `abs`, `min` or `max`, where an argument is a float.
    pub fn built_in_on_floats(
        &mut self,
        name: &str,
        args: Vec<Operand>,
        span: Span,
    ) -> Checked<Operand> {
        let item = self.cx.float_routine("float", name, span)?;
        let args = args.into_iter().map(|arg| Argument::Evaluated(arg, span));
        self.call_function(item, args.collect(), span)
    }

    /// Takes a float out of the accumulator, so that something else can be evaluated.
    pub fn rounded_if_float(&mut self, value: Operand, span: Span) -> Checked<Operand> {
        if !value.is_float() {
            return Ok(value);
        }
        let ty = self.cx.float_type(span)?;
        self.bundle(value, &ty, span).map(Operand::Bundle)
    }
}
