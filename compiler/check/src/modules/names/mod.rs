//! Resolves every name without types, so that a misspelling is found even in code that is never
//! lowered, and notes what is used.

mod items;

use super::{ItemId, Meaning, ModuleId, Modules, built_in};
use crate::Limit;
use crate::errors::{Error, MAX_REPORTS, Problem, Rule, Warning};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use terzet_ir::Span;
use terzet_syntax::Node;
use terzet_syntax::ast::*;

#[derive(Default)]
pub struct Survey {
    pub findings: Vec<Error>,
    pub used: FxHashSet<ItemId>,
    pub mentions: FxHashMap<ItemId, Mentions>,
    pub texts: IndexSet<Arc<str>>,
    pub logs: FxHashSet<Span>,
    pub has_floats: bool,
    /// What the arguments of logs mention. It does not count as used, or it would take up ROM.
    pub logged_texts: Vec<(Arc<str>, Span)>,
    pub logged_art: Vec<(ItemId, Span)>,
}

/// What one item names.
#[derive(Default)]
pub struct Mentions {
    pub items: Vec<ItemId>,
    /// The names that follow a dot, any of which may be a method.
    pub members: Vec<Arc<str>>,
}

pub fn survey(modules: &Modules) -> Survey {
    let mut walker = Walker {
        modules,
        module: Modules::ROOT,
        mentions: Mentions::default(),
        locals: Vec::new(),
        innermost: FxHashMap::default(),
        members: FxHashSet::default(),
        text_bytes: 2,
        logging: None,
        errors: 0,
        survey: Survey::default(),
    };
    for item in modules.items() {
        walker.module = modules.home(item);
        walker.item(item);
        let mentions = std::mem::take(&mut walker.mentions);
        if !modules.in_library(item) {
            walker.survey.mentions.insert(item, mentions);
        }
    }
    modules.items().for_each(|item| walker.warn_if_unused(item));
    walker.survey
}

struct Walker<'a> {
    modules: &'a Modules,
    module: ModuleId,
    /// By the present item.
    mentions: Mentions,
    locals: Vec<Local<'a>>,
    /// Where each name in scope stands in `locals`.
    innermost: FxHashMap<&'a str, usize>,
    /// Every name that follows a dot. Without types, any of them may be a method.
    members: FxHashSet<&'a str>,
    text_bytes: usize,
    /// The innermost `log` has this argument.
    logging: Option<Span>,
    errors: usize,
    survey: Survey,
}

struct Local<'a> {
    name: &'a Name,
    /// It should be used, and has not been yet.
    unused: bool,
    /// The outer local of the same name.
    hides: Option<usize>,
}

impl<'a> Walker<'a> {
    fn declare(&mut self, name: &'a Name, unused: bool) {
        let hides = self.innermost.insert(&name.text, self.locals.len());
        self.locals.push(Local { name, unused, hides });
    }

    /// Forgets all but the first `outer` locals.
    fn leave_scope(&mut self, outer: usize) {
        for Local { name, unused, hides } in self.locals.split_off(outer).into_iter().rev() {
            match hides {
                Some(hidden) => self.innermost.insert(&name.text, hidden),
                None => self.innermost.remove(&*name.text),
            };
            if unused && !name.text.starts_with('_') {
                self.report(name.span, Warning::Unused(name.text.to_string()));
            }
        }
    }

    /// Whether anything more is worth reporting. The library's mistakes show when it is lowered.
    fn reports(&self) -> bool {
        !self.modules.is_library(self.module) && self.errors < MAX_REPORTS
    }

    fn report(&mut self, span: Span, problem: impl Into<Problem>) {
        let error = Error::new(span, problem);
        if self.reports() && !(error.is_warning() && self.survey.findings.len() >= MAX_REPORTS) {
            self.errors += usize::from(!error.is_warning());
            self.survey.findings.push(error);
        }
    }

    fn definition(&mut self, definition: &'a Definition) {
        definition.ty.iter().for_each(|ty| self.node(Node::Type(ty)));
        definition.value.iter().for_each(|value| self.node(Node::Expr(value)));
    }

    fn distinct(&mut self, names: impl Iterator<Item = &'a Name>) {
        let mut seen = FxHashMap::default();
        for name in names.filter(|name| &*name.text != "_") {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.report(name.span, Problem::Duplicate { name: name.text.to_string(), first });
            }
        }
    }

    fn node(&mut self, node: Node<'a>) {
        match node {
            Node::Block(block) => self.block(block),
            Node::Statement(Statement { kind: StatementKind::Declare(_, name, value), .. }) => {
                self.definition(value);
                self.declare(name, true);
            }
            Node::Statement(Statement { kind: StatementKind::For(each), .. }) => {
                let bounds = [&each.over.start].into_iter().chain(&each.over.end);
                bounds.for_each(|bound| self.node(Node::Expr(bound)));
                self.declare(&each.name, false);
                self.block(&each.body);
                self.leave_scope(self.locals.len() - 1);
            }
            Node::Expr(expr) => drop(self.expr(expr)),
            _ => node.children(&mut |child| self.node(child)),
        }
    }

    fn block(&mut self, block: &'a Block) {
        let outer = self.locals.len();
        Node::Block(block).children(&mut |child| self.node(child));
        self.leave_scope(outer);
        let leaves = |statement: &Statement| {
            use StatementKind::*;
            matches!(statement.kind, Return(_) | Break | Continue)
        };
        let rest = block.statements.iter().skip_while(|statement| !leaves(statement));
        let mut rest = rest.map(|next| next.span).chain(block.tail.iter().map(|tail| tail.span));
        if let Some(span) = rest.nth(1) {
            self.report(span, Warning::Unreachable);
        }
    }

    /// Returns what the expression names, if it is a path.
    fn expr(&mut self, expr: &'a Expr) -> Option<Meaning> {
        match &expr.kind {
            ExprKind::Name(name) => return self.name(name, expr.span),
            ExprKind::Float(_) => self.note_float(),
            ExprKind::Member(base, name) => {
                self.members.insert(&name.text);
                let base = self.expr(base);
                if !matches!(base, Some(Meaning::Module(_))) {
                    self.mentions.members.push(name.text.clone());
                }
                return self.member(base?, name);
            }
            ExprKind::Text(text) if self.logging.is_some() => {
                self.survey.logged_texts.push((text.clone(), expr.span));
            }
            ExprKind::Text(text) => self.text(text, expr.span),
            ExprKind::Call(callee, args) if self.is_log(callee) => {
                self.log(args, expr.span);
                return None;
            }
            ExprKind::Record(_, cells) => self.distinct(cells.iter().map(|cell| &cell.0)),
            _ => {}
        }
        Node::Expr(expr).children(&mut |child| self.node(child));
        None
    }

    fn note_float(&mut self) {
        self.survey.has_floats |= !self.modules.is_library(self.module);
    }

    fn is_log(&self, callee: &Expr) -> bool {
        callee.as_name() == Some("log")
            && !self.innermost.contains_key("log")
            && self.modules.lookup(self.module, "log").is_none()
    }

    fn log(&mut self, args: &'a [Expr], span: Span) {
        self.survey.logs.insert(span);
        for arg in args.iter().filter(|arg| !matches!(arg.kind, ExprKind::Text(_))) {
            let outer = self.logging.replace(arg.span);
            self.expr(arg);
            self.logging = outer;
        }
    }

    fn text(&mut self, text: &Arc<str>, span: Span) {
        if !text.is_ascii() {
            self.report(span, Rule::NotAscii);
        }
        if !text.is_empty() && self.survey.texts.insert(text.clone()) {
            // Each is stored behind its length.
            let (limit, bytes) = (Limit::TextBytes.value(), text.len() + 2);
            if self.text_bytes <= limit && self.text_bytes + bytes > limit {
                self.survey.findings.push(Error::new(span, Limit::TextBytes));
            }
            self.text_bytes += bytes;
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Option<Meaning> {
        if let Some(&local) = self.innermost.get(name) {
            self.locals[local].unused = false;
            return None;
        }
        let meaning = self.modules.lookup(self.module, name);
        self.mark_used(self.module, name, meaning);
        if meaning.is_none() && name != "_" && built_in(name).is_none() && self.reports() {
            let locals = self.locals.iter().map(|local| &*local.name.text);
            self.report(span, self.modules.unknown_name(self.module, name, locals));
        }
        meaning
    }

    fn member(&mut self, base: Meaning, name: &Name) -> Option<Meaning> {
        match base {
            Meaning::Module(module) => {
                let meaning = self.modules.member(module, &name.text);
                self.mark_used(module, &name.text, meaning);
                if meaning.is_none() && self.reports() {
                    self.report(name.span, self.modules.unknown_member(module, name));
                }
                return meaning;
            }
            Meaning::Item(item) if self.reports() => {
                let item = self.modules.item(item);
                let ItemKind::Enum(Enum { variants, .. }) = &item.kind else { return None };
                let variants = variants.iter().map(|variant| &*variant.name.text);
                if variants.clone().all(|variant| variant != &*name.text) {
                    let owner = format!("`{}`", item.name.text);
                    self.report(name.span, Problem::no_member(owner, &name.text, variants));
                }
            }
            _ => {}
        }
        None
    }

    fn mark_used(&mut self, module: ModuleId, name: &str, meaning: Option<Meaning>) {
        let entry = self.modules.modules[module].names.get(name);
        let meant = if let Some(Meaning::Item(item)) = meaning { Some(item) } else { None };
        let is_float = |item| self.modules.is_float_library(self.modules.home(item));
        if name == "f40" || meant.is_some_and(is_float) {
            self.note_float();
        }
        self.mentions.items.extend(meant);
        for item in entry.map(|entry| entry.item).into_iter().chain(meant) {
            match (self.logging, &self.modules.item(item).kind) {
                (Some(span), ItemKind::Art { .. } | ItemKind::Room { .. }) => {
                    self.survey.logged_art.push((item, span));
                }
                _ => drop(self.survey.used.insert(item)),
            }
        }
    }
}
