//! Calls of intrinsics and of assembly.

use super::{Argument, Body};
use crate::errors::{Checked, Rule};
use crate::modules::ItemId;
use crate::operand::{Operand, Scope};
use crate::types::Type;
use terzet_ir::{Arg, ForeignData, ForeignKind, InlineAssembly, Op, Param, Span};
use terzet_syntax::ast::{self, TypeKind};

impl<'a> Body<'_, 'a> {
    pub(super) fn call_foreign(
        &mut self,
        item: ItemId,
        kind: ForeignKind,
        arguments: Vec<Argument<'a>>,
        span: Span,
    ) -> Checked<Operand> {
        let modules = self.cx.modules;
        let (declared, name) = (self.cx.declared_function(item), &modules.item(item).name);
        let scope = Scope::of(modules.home(item));
        let args = declared.params.iter().zip(arguments);
        let args = args.map(|(param, argument)| self.pass_foreign(&scope, param, argument));
        let (params, args) = args.collect::<Checked<(Vec<_>, Vec<_>)>>()?;
        let ty = self.cx.resolve_if_any(&scope, declared.result.as_ref())?;
        if ty.as_ref().is_some_and(|ty| !ty.is_scalar()) {
            return self.cx.fail(name.span, Rule::ForeignSignature);
        }
        let (result, ends_tick) =
            (ty.as_ref().map(Type::width), modules.has_attribute(item, "tick"));
        let data = ForeignData {
            name: name.text.to_string(),
            kind,
            params,
            result,
            ends_tick,
            body: inline_assembly(declared),
            span: name.span,
        };
        let value = self.builder.emit(result, Op::Foreign(self.cx.foreign(item, data), args), span);
        Ok(value.zip(ty).map_or(Operand::Nothing, |(value, ty)| self.typed(value, &ty, span)))
    }

    fn pass_foreign(
        &mut self,
        scope: &Scope,
        param: &'a ast::Param,
        argument: Argument<'a>,
    ) -> Checked<(Param, Arg)> {
        let span = argument.span();
        if let TypeKind::Reference { target, writes } = &param.ty.kind {
            let location = self.referent(scope, target, argument)?;
            if location.region.fields.len() != 1 {
                return self.cx.fail(param.ty.span, Rule::ForeignSignature);
            }
            if *writes {
                self.must_be_writable(&location, span)?;
            }
            let place = self.first_place(&location, span)?;
            return Ok((if *writes { Param::Writes } else { Param::Reads }, Arg::Place(place)));
        }
        let ty = self.cx.resolve(scope, &param.ty)?;
        if !ty.is_scalar() {
            return self.cx.fail(param.ty.span, Rule::ForeignSignature);
        }
        let value = match argument {
            Argument::Written(expr) if param.constant => {
                self.cx.evaluate(&self.scope, expr, Some(&ty))?
            }
            argument => self.argument_value(argument, &ty)?,
        };
        Ok((Param::Value(ty.width()), Arg::Value(self.bits(value, &ty, span)?)))
    }
}

fn inline_assembly(function: &ast::Function) -> Option<InlineAssembly> {
    let ast::Body::Assembly(lines) = &function.body else { return None };
    Some(InlineAssembly {
        params: function.params.iter().map(|param| param.name.text.to_string()).collect(),
        lines: lines.iter().map(|line| (line.text.to_string(), line.span)).collect(),
    })
}
