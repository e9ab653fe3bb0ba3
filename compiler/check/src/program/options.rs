//! Values that come from outside the source: options, and the arguments of `terzet call`.

use super::Context;
use crate::errors::{Checked, Problem};
use crate::exact::{Integer, Origin, Range};
use crate::modules::{ItemId, Meaning, Modules};
use crate::operand::{Operand, Scalar, Scope};
use crate::types::Type;
use itertools::Itertools;
use terzet_ir::Span;
use terzet_syntax::ast::{Definition, ItemKind};

impl<'a> Context<'a> {
    pub(super) fn option(&mut self, id: ItemId, definition: &'a Definition) -> Checked<Operand> {
        let (name, path) = (&self.modules.item(id).name, self.modules.path(id));
        let default = self.constant(&Scope::of(self.modules.home(id)), &path, definition)?;
        let mut settings = self.request.options.iter();
        if let Some((_, text)) = settings.rfind(|(set, _)| *set == *name.text || *set == path) {
            let ty = match &default {
                Operand::Integer(integer) if integer.origin == Origin::Bare => None,
                Operand::Place(_) | Operand::Function(_) if !default.is_float() => {
                    return self.mismatch(name.span, "a number, a `bool` or an enum", &default);
                }
                other => other.ty(),
            };
            return self.parse_value(&name.text, text, ty.as_ref(), name.span);
        }
        let Some(own) = self.overriding(id) else { return Ok(default) };
        let span = self.modules.item(own).name.span;
        let value = self.item(own, span)?;
        match (&default, value) {
            (Operand::Integer(default), Operand::Integer(value))
                if default.origin == Origin::Bare =>
            {
                Ok(Operand::Integer(Integer::bare(value.range.low, span)))
            }
            (_, value) => match default.ty() {
                Some(ty) => self.convert_constant(value, &ty, span),
                None => Ok(value),
            },
        }
    }

    /// The root module's constant that sets a library's option.
    fn overriding(&self, option: ItemId) -> Option<ItemId> {
        let name = &self.modules.item(option).name.text;
        let Meaning::Item(own) = self.modules.member(Modules::ROOT, name)? else { return None };
        let is_constant =
            matches!(self.modules.item(own).kind, ItemKind::Const(_) | ItemKind::Option(_));
        (is_constant && self.modules.in_library(option) && !self.modules.in_library(own))
            .then_some(own)
    }

    /// Reports settings that name no option, and values that theirs cannot take.
    pub(super) fn check_settings(&mut self) {
        let modules = self.modules;
        for (set, _) in self.request.options {
            if let Some(id) = modules.option(set) {
                self.item(id, modules.item(id).name.span).ok();
            } else if !modules.library_options.contains(&set.as_str()) {
                let names = modules.options().map(|id| &*modules.item(id).name.text);
                self.report(
                    Span::default(),
                    Problem::no_member("the list of options".into(), set, names),
                );
            }
        }
    }

    /// Reads an integer, `true`, `false` or a variant's name. With no type, any integer will do.
    pub(super) fn parse_value(
        &mut self,
        name: &str,
        text: &str,
        ty: Option<&Type>,
        span: Span,
    ) -> Checked<Operand> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let number = terzet_syntax::integer(digits).map(|magnitude| sign * i128::from(magnitude));
        let (value, expected) = match (ty, ty.and_then(Type::as_enum)) {
            (None, _) => {
                (number.map(|n| Operand::Integer(Integer::bare(n, span))), "an integer".to_string())
            }
            (Some(ty @ Type::Int(int)), _) => {
                let number = number.filter(|&number| int.range().contains(Range::only(number)));
                let value = number.map(|number| Operand::constant(ty, number as u32, span));
                (value, format!("an integer in {}", int.range()))
            }
            (Some(ty @ Type::Bool), _) => {
                let truth = text.parse::<bool>().ok().map(i128::from).or(number);
                let truth = truth.filter(|truth| (0..=1).contains(truth));
                (truth.map(|n| Operand::constant(ty, n as u32, span)), "`true` or `false`".into())
            }
            (Some(ty), _) if ty.float().is_some() => {
                (self.parse_float(text, ty, span)?, "a number such as `-1.5e3`".to_string())
            }
            (_, Some(tag)) => {
                let variant = text.rsplit('.').next();
                let named = self.variant_names(tag).position(|name| Some(name) == variant);
                let number = named.map(|at| at as i128).or(number);
                let number = number.filter(|number| (0..tag.len().into()).contains(number));
                let value = number.map(|n| Scalar::constant(Type::Enum(tag.clone()), n as u32));
                let names = self.variant_names(tag).map(|name| format!("`{name}`")).join(", ");
                (value.map(Operand::Scalar), format!("one of {names}"))
            }
            (Some(ty), _) => (None, format!("a `{ty}` its value in the source")),
        };
        value.ok_or_else(|| {
            let (name, value) = (name.to_string(), text.to_string());
            self.report(span, Problem::Setting { name, value, expected })
        })
    }
}
