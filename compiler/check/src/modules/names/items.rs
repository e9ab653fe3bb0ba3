//! What each kind of item may hold, and whether anything uses it.

use super::Walker;
use crate::Limit;
use crate::errors::{Problem, Rule, Warning};
use crate::modules::{ItemId, Modules};
use terzet_syntax::Node;
use terzet_syntax::ast::*;

impl<'a> Walker<'a> {
    pub(super) fn item(&mut self, id: ItemId) {
        let item = self.modules.item(id);
        self.attributes(item);
        match &item.kind {
            ItemKind::Use { from: Some(_) } => self.import(id, &item.name),
            ItemKind::Const(definition)
            | ItemKind::Option(definition)
            | ItemKind::Var { definition, .. } => self.definition(definition),
            ItemKind::Let(value) => self.node(Node::Expr(value)),
            ItemKind::Function(function) => self.function(function),
            ItemKind::Test { condition, block } => {
                condition.iter().for_each(|condition| self.node(Node::Expr(condition)));
                self.node(Node::Block(block));
            }
            ItemKind::Alias(ty) => self.node(Node::Type(ty)),
            ItemKind::Struct(Struct { params, members }) => {
                self.distinct(params.iter().map(|param| &param.0).chain(names_of(members)));
                for (name, default) in params {
                    default.iter().for_each(|default| self.node(Node::Expr(default)));
                    self.declare(name, false);
                }
                members.iter().for_each(|member| self.node(Node::Type(&member.ty)));
            }
            ItemKind::Enum(declared) => self.enumeration(&item.name, declared),
            _ => {}
        }
        self.leave_scope(0);
    }

    fn attributes(&mut self, item: &Item) {
        let allowed: &[&str] = match &item.kind {
            ItemKind::Function(Function { body: Body::Block { .. }, .. }) => {
                &["inline", "noinline", "hot", "cold", "interrupt"]
            }
            ItemKind::Function(_) => &["tick"],
            ItemKind::Var { exported: true, .. } => &["trace", "volatile"],
            ItemKind::Var { .. } => &["trace", "volatile", "packed"],
            ItemKind::Struct(_) => &["trace", "sealed", "packed"],
            ItemKind::Const(_) => &["packed"],
            ItemKind::Enum(declared) if !declared.columns.is_empty() => &["packed"],
            _ => &[],
        };
        for name in item.attributes.iter().filter(|name| !allowed.contains(&&*name.text)) {
            self.report(name.span, Problem::Attribute { name: name.text.to_string(), allowed });
        }
    }

    fn import(&mut self, item: ItemId, name: &Name) {
        let entry = self.modules.modules[self.module].names[&name.text];
        if let Some(source) = entry.source.filter(|_| entry.item == item)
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
            self.declare(&param.name, false);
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
        for variant in variants.iter().take(Limit::Variants.value()) {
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

    /// A file with no `main` is there to be used or called from outside.
    pub(super) fn warn_if_unused(&mut self, id: ItemId) {
        let (modules, item) = (self.modules, self.modules.item(id));
        let main = modules.function(Modules::ROOT, "main");
        let is_wanted = match &item.kind {
            ItemKind::Use { .. } => false,
            ItemKind::Link | ItemKind::Test { .. } | ItemKind::Option(_) => true,
            ItemKind::Strokes { .. } => true,
            _ if main.is_none() => true,
            ItemKind::Function(function) => {
                main == Some(id)
                    || matches!(function.body, Body::Block { exported: true, .. })
                    || modules.has_attribute(id, "interrupt")
                    || self.members.contains(&*item.name.text)
            }
            ItemKind::Var { exported, .. } => *exported || modules.has_attribute(id, "trace"),
            ItemKind::Art { symbol, .. } => symbol.is_some(),
            ItemKind::Const(_) => modules.library_options.contains(&&*item.name.text),
            _ => false,
        };
        if !is_wanted && !self.survey.used.contains(&id) && !item.name.text.starts_with('_') {
            self.module = modules.home(id);
            self.report(item.name.span, Warning::Unused(item.name.text.to_string()));
        }
    }
}

fn names_of(members: &[Member]) -> impl Iterator<Item = &Name> {
    members.iter().map(|member| &member.name)
}
