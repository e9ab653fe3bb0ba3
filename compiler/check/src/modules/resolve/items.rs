//! What each kind of item may hold.

use super::Resolver;
use crate::Limit;
use crate::errors::{Problem, Rule};
use crate::modules::ItemId;
use terzet_syntax::Node;
use terzet_syntax::ast::*;

impl<'a> Resolver<'a> {
    pub(super) fn item(&mut self, id: ItemId) {
        let item = self.modules.item(id);
        self.attributes(item);
        match &item.kind {
            ItemKind::Use { from: Some(_) } => self.import(id, &item.name),
            ItemKind::Option(definition) => {
                self.definition(definition);
                // Its `@require`s see the value before it is final.
                self.declare(&item.name, item.span, false);
            }
            ItemKind::Function(function) => self.function(function),
            ItemKind::Art { derivation: Some(Derivation { from, .. }), .. } => {
                self.global(&from.text, from.span);
            }
            ItemKind::Shape { params, .. } | ItemKind::Song { params, .. } => {
                self.distinct(params.iter().map(|param| &param.0));
                params.iter().for_each(|(_, value)| self.node(Node::Expr(value)));
            }
            ItemKind::Struct(Struct { params, members }) => {
                self.distinct(params.iter().map(|param| &param.0).chain(names_of(members)));
                for (name, default) in params {
                    default.iter().for_each(|default| self.node(Node::Expr(default)));
                    self.declare(name, name.span, false);
                }
                members.iter().for_each(|member| self.node(Node::Type(&member.ty)));
            }
            ItemKind::Enum(declared) => self.enumeration(&item.name, declared),
            _ => return item.nodes().into_iter().for_each(|node| self.node(node)),
        }
        item.requirements.iter().for_each(|it| self.node(Node::Expr(&it.condition)));
        self.leave_scope(0, item.span);
    }

    fn attributes(&mut self, item: &Item) {
        let allowed: &[&str] = match &item.kind {
            ItemKind::Function(Function { body: Body::Block { .. }, .. }) => {
                &["inline", "noinline", "hot", "cold", "interrupt"]
            }
            ItemKind::Function(_) => &["tick"],
            ItemKind::Var { exported: true, .. } => &["trace", "volatile", "saved", "document"],
            ItemKind::Var { .. } => &["trace", "volatile", "packed", "saved", "document"],
            ItemKind::Struct(_) => &["trace", "sealed", "packed"],
            ItemKind::Const(_) => &["packed"],
            ItemKind::Enum(declared) if !declared.columns.is_empty() => &["packed"],
            _ => &[],
        };
        let may_require = matches!(
            item.kind,
            ItemKind::Function(Function { body: Body::Block { .. }, .. })
                | ItemKind::Struct(_)
                | ItemKind::Option(_)
        );
        for name in &item.attributes {
            let is_require = &*name.text == "require";
            let has_arguments = item.requirements.iter().any(|it| it.span == name.span);
            if !(allowed.contains(&&*name.text) || is_require && may_require) {
                self.report(name.span, Problem::Attribute { name: name.text.to_string(), allowed });
            } else if has_arguments != is_require {
                self.report(name.span, Rule::AttributeArguments);
            }
        }
    }

    fn import(&mut self, item: ItemId, name: &Name) {
        let entry = self.modules.modules[self.module].names.get(&name.text);
        if let Some(source) = entry.filter(|entry| entry.item == item).and_then(|it| it.source)
            && self.modules.member(source, &name.text).is_none()
            && self.reports()
        {
            self.report(name.span, self.modules.unknown_member(source, name));
        }
    }

    fn function(&mut self, function: &'a Function) {
        self.distinct(function.params.iter().map(|param| &param.name));
        for param in &function.params {
            self.node(Node::Type(&param.ty));
            self.declare(&param.name, param.ty.span, false);
        }
        function.result.iter().for_each(|ty| self.node(Node::Type(ty)));
        if let Body::Block { block, .. } = &function.body {
            self.node(Node::Block(block));
        }
    }

    fn enumeration(&mut self, name: &Name, declared: &'a Enum) {
        let Enum { columns, variants, conditions, .. } = declared;
        let column_names = || columns.iter().map(|column| &column.name);
        if variants.is_empty() {
            self.report(name.span, Rule::NoVariants);
        }
        self.distinct(variants.iter().map(|variant| &variant.name));
        self.distinct(column_names());
        columns.iter().for_each(|column| self.node(Node::Type(&column.ty)));
        let defaults = columns.iter().flat_map(|column| &column.default);
        defaults.chain(conditions).for_each(|expr| self.node(Node::Expr(expr)));
        let optional = variants.iter().filter(|variant| variant.condition.is_some()).count();
        for variant in variants.iter().take(optional + Limit::Variants.value()) {
            self.distinct(column_names().chain(names_of(&variant.state)));
            self.distinct(variant.cells.iter().map(|cell| &cell.0));
            variant.state.iter().for_each(|member| self.node(Node::Type(&member.ty)));
            for (cell, value) in &variant.cells {
                if self.reports() && column_names().all(|column| column.text != cell.text) {
                    let columns = column_names().map(|column| &*column.text);
                    let owner = format!("the table `{}`", name.text);
                    self.report(cell.span, Problem::no_member(owner, &cell.text, columns));
                }
                self.node(Node::Expr(value));
            }
        }
    }
}

fn names_of(members: &[Member]) -> impl Iterator<Item = &Name> {
    members.iter().map(|member| &member.name)
}
