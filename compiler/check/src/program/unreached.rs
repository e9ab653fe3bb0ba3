//! Checks the game's own items, whether or not anything uses them.

use super::{Call, Context, Shape};
use crate::errors::{Checked, Stop};
use crate::modules::ItemId;
use crate::operand::{Access, Operand, Scope};
use crate::types::Type;
use std::rc::Rc;
use terzet_ir::{Func, Span, Storage};
use terzet_syntax::ast::{self, ItemKind, TypeKind};

impl Context<'_> {
    pub(super) fn check_everything(&mut self) {
        let modules = self.modules;
        let items: Vec<_> = modules.items().filter(|&id| !modules.in_library(id)).collect();
        let roots: Vec<_> =
            items.iter().filter_map(|&id| self.check_item(id).ok().flatten()).collect();
        self.reach(&roots, Span::default()).ok();
        let is_unreached = |id: &ItemId| {
            matches!(modules.item(*id).kind, ItemKind::Function(_))
                && !self.instances.instantiated.contains(id)
        };
        let unreached: Vec<_> = items.into_iter().filter(is_unreached).collect();
        let samples =
            unreached.into_iter().filter_map(|id| self.sample_instance(id).ok().flatten());
        let samples: Vec<_> = samples.collect();
        self.reach(&samples, Span::default()).ok();
    }

    /// Checks a declaration, and returns its instance if it needs no caller to give it one.
    fn check_item(&mut self, id: ItemId) -> Checked<Option<Func>> {
        let item = self.modules.item(id);
        self.item(id, item.name.span)?;
        match &item.kind {
            ItemKind::Test(_) => return self.procedure(id).map(Some),
            ItemKind::Function(function) => {
                return match self.outside_root(id)? {
                    None if function.params.is_empty() => self.sample_instance(id),
                    root => Ok(root),
                };
            }
            ItemKind::Enum(declared) => {
                for column in 0..declared.columns.len() {
                    self.check_column(id, column).ok();
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn check_column(&mut self, table: ItemId, column: usize) -> Checked<()> {
        if !matches!(self.column_type(table, column)?, Type::Function(_)) {
            return self.column(table, column, self.modules.item(table).name.span).map(drop);
        }
        let cells = self
            .rows(table)?
            .into_iter()
            .map(|variant| self.cell_function(table, column, variant).map(drop));
        cells.fold(Ok(()), Result::<(), Stop>::and)
    }

    /// An instance with made-up objects for its references. A function that depends on constant
    /// arguments or open types has none.
    fn sample_instance(&mut self, item: ItemId) -> Checked<Option<Func>> {
        let (declared, span) = (self.declared_function(item), self.modules.item(item).name.span);
        let mut scope = Scope::of(self.modules.home(item));
        let mut params = Vec::new();
        for ast::Param { name, ty, constant } in &declared.params {
            let (target, by_reference) = match &ty.kind {
                TypeKind::Reference { target, .. } => (&**target, true),
                _ => (ty, false),
            };
            if *constant || by_reference && self.is_open(&scope, target)? {
                return Ok(None);
            }
            let ty = self.resolve(&scope, target)?;
            let (_, home) = self.allocate(&name.text, Storage::Local, &ty, span);
            params.push(match by_reference {
                true => Shape::Reference(home.region.clone()),
                false if ty.is_small() => Shape::Value(ty),
                false => Shape::Reference(home.clone().with_access(Access::ReadOnly).region),
            });
            scope.bind(&name.text, Operand::Place(home.with_access(Access::Hidden)));
        }
        let result =
            self.resolve_if_any(&scope, declared.result.as_ref())?.map(|ty| match ty.is_scalar() {
                true => Shape::Value(ty),
                false if ty.float().is_some() => Shape::Accumulator,
                false => {
                    Shape::Reference(self.allocate("result", Storage::Local, &ty, span).1.region)
                }
            });
        if !matches!(declared.body, ast::Body::Block { .. }) {
            return Ok(None);
        }
        self.instance(item, Rc::new(Call { params, result, checks: self.checks() }), span).map(Some)
    }
}
