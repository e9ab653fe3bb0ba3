//! The entry of a program that calls one function, named on the command line.

use super::Context;
use crate::body::{Argument, Body};
use crate::errors::{Checked, Problem, Rule};
use crate::modules::{ItemId, Meaning, Modules};
use crate::operand::Scope;
use itertools::Itertools;
use terzet_ir::{Field, Func, Function, Linkage, Span, Storage};
use terzet_syntax::ast::{self, TypeKind};

impl Context<'_> {
    fn find_function(&mut self, path: &str) -> Checked<ItemId> {
        let modules = self.modules;
        let (module, name) = match path.split_once('.') {
            None => (Modules::ROOT, path),
            Some((module, name)) => match modules.member(Modules::ROOT, module) {
                Some(Meaning::Module(module)) => (module, name),
                _ => (modules.game_module(module).unwrap_or(Modules::ROOT), name),
            },
        };
        let found =
            modules.function(module, name).filter(|_| name == path || module != Modules::ROOT);
        let of_game = modules.items().filter(|&id| !modules.in_library(id));
        let elsewhere = of_game.filter(|&id| modules.function(modules.home(id), path) == Some(id));
        found.or(elsewhere.exactly_one().ok()).ok_or_else(|| {
            let functions =
                modules.names(module).filter(|name| modules.function(module, name).is_some());
            let near = crate::errors::nearest(name, functions);
            let (owner, name) = ("the program".to_string(), format!("fn {path}"));
            self.report(Span::default(), Problem::NoMember { owner, name, near, known: Vec::new() })
        })
    }

    /// With no `args`, any values will do.
    pub(super) fn measured_call(
        &mut self,
        path: &str,
        args: Option<&[String]>,
    ) -> Checked<(Func, Option<Field>)> {
        let item = self.find_function(path)?;
        let (declared, span) = (self.declared_function(item), self.modules.item(item).name.span);
        // Zero is a value of every type that can be typed.
        let zeros = vec!["0".to_string(); declared.params.len()];
        let is_alone = args.is_none();
        let args = args.unwrap_or(&zeros);
        if declared.params.len() != args.len() {
            let (name, wanted) = (path.to_string(), declared.params.len());
            return self.fail(span, Problem::Arguments { name, wanted, given: args.len() });
        }
        let mut entry = Function::new("start", &[], None, Span::default());
        entry.linkage = Linkage::Entry;
        let (scope, checks) = (Scope::of(self.modules.home(item)), self.checks());
        let mut body = Body::new(self, scope.clone(), entry, checks);
        let mut arguments = Vec::new();
        for (ast::Param { name, ty, constant }, text) in declared.params.iter().zip(args) {
            if matches!(ty.kind, TypeKind::Reference { .. }) || (is_alone && *constant) {
                return body.cx.fail(ty.span, Rule::NotMeasurable);
            }
            let ty = body.cx.resolve(&scope, ty)?;
            let value = body.cx.parse_value(&name.text, text, Some(&ty), name.span)?;
            let value = if *constant { value } else { body.opaque(value, Span::default())? };
            arguments.push(Argument::Evaluated(value, name.span));
        }
        let value = body.call_function(item, arguments, Span::default())?;
        let mut result = None;
        match body.cx.resolve_if_any(&scope, declared.result.as_ref())? {
            Some(ty) if ty.is_scalar() || ty.float().is_some() => {
                let (_, home) = body.cx.allocate("result", Storage::Ram, &ty, span);
                body.store(&home, value, Span::default())?;
                result = Some(home.region.fields[0]);
                home.region.fields.iter().for_each(|&it| body.cx.program.fields[it].traced = true);
            }
            Some(_) => return body.cx.fail(span, Rule::NotMeasurable),
            None => {}
        }
        body.builder.leave(None, Span::default());
        let entry = body.builder.finish();
        let measured =
            entry.insts().find_map(|inst| self.program.callees(&inst.op).first().copied());
        let measured = measured.ok_or_else(|| self.report(span, Rule::NotMeasurable))?;
        self.program.functions[measured].linkage = Linkage::Measured;
        Ok((self.program.functions.push(entry), result))
    }
}
