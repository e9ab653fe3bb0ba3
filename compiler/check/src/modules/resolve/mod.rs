//! Name resolution. It links each name to its declaration, once, and notes what is used.
//!
//! It needs no types, so a misspelling is found even in code that is never lowered. What follows
//! a dot is linked only in a module's path.

mod items;
mod unused;

pub use unused::unused_items;

use super::{ItemId, Meaning, ModuleId, Modules, built_in};
use crate::Limit;
use crate::errors::{Error, MAX_REPORTS, Problem, Rule, Warning, nearest};
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use terzet_ir::Span;
use terzet_syntax::Node;
use terzet_syntax::ast::*;
use terzet_syntax::prompts;

#[derive(Clone, Copy)]
pub enum Link {
    /// A parameter, a local or a label, by the span of its name where it is declared.
    Local(Span),
    Global(Meaning),
    BuiltIn(&'static str),
}

#[derive(Default)]
pub struct Resolution {
    /// By the span of each name that has a meaning.
    pub links: FxHashMap<Span, Link>,
    /// The game's locals, each with the text in which it can be named.
    pub scopes: Vec<(Name, Span)>,
    /// The items whose links are final.
    resolved: SecondaryMap<ItemId, bool>,
    /// The bytes that the strings take.
    text_bytes: usize,
    /// The string that passed their limit.
    pub excess_text: Option<Span>,
    pub findings: Vec<Error>,
    pub used: FxHashSet<ItemId>,
    /// For each of the game's items.
    pub mentions: FxHashMap<ItemId, Mentions>,
    /// Every name that follows a dot. Without types, any of them may be a method.
    pub members: FxHashSet<Arc<str>>,
    pub texts: IndexSet<Arc<str>>,
    /// Every call of `log`.
    pub logs: FxHashSet<Span>,
    /// The game has a float literal, or names the type or one of its functions.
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
    /// One of the game's items that it names, and that loading has yet to decide on.
    pub undecided: Option<ItemId>,
}

impl Modules {
    /// Resolves the items that are new to the build, and those whose links were provisional.
    pub(super) fn resolve(&mut self) {
        let mut resolution = std::mem::take(&mut self.resolution);
        let pending = self.items().filter(|&id| !resolution.resolved[id]).collect();
        self.resolve_into(&mut resolution, pending);
        self.resolution = resolution;
    }

    /// Links the names in the game's arms that are not taken, which otherwise count for nothing.
    pub(crate) fn link_left_out(&mut self) {
        let mut aside = Resolution::default();
        self.resolve_into(&mut aside, self.left_out().collect());
        self.resolution.links.extend(aside.links);
        self.resolution.scopes.extend(aside.scopes);
    }

    fn resolve_into(&self, resolution: &mut Resolution, items: Vec<ItemId>) {
        let mut resolver = Resolver {
            modules: self,
            module: Modules::ROOT,
            mentions: Mentions::default(),
            is_provisional: false,
            locals: Vec::new(),
            innermost: FxHashMap::default(),
            logging: None,
            errors: resolution.findings.iter().filter(|it| !it.is_warning()).count(),
            resolution,
        };
        items.into_iter().for_each(|item| resolver.resolve(item));
    }

    /// An `if` may be open, and the canvas's module may yet add to the layer or replace a default.
    fn may_change(&self, name: &str, meaning: Option<Meaning>) -> bool {
        match meaning {
            Some(Meaning::Undecided(_)) => true,
            _ if self.has_all_modules => false,
            Some(Meaning::Item(item)) => Some(self.home(item)) == self.library_module("layer"),
            Some(Meaning::LeftOut(_)) => true,
            Some(_) => false,
            None => built_in(name).is_none(),
        }
    }

    pub(crate) fn link(&self, name: Span) -> Option<Link> {
        self.resolution.links.get(&name).copied()
    }

    /// The link of an expression that is one name.
    pub(crate) fn link_of(&self, expr: &Expr) -> Option<Link> {
        expr.as_name().and_then(|_| self.link(expr.span))
    }

    /// Where the local is declared that an expression names.
    pub(crate) fn local(&self, expr: &Expr) -> Option<Span> {
        if let Link::Local(declared) = self.link_of(expr)? { Some(declared) } else { None }
    }
}

struct Resolver<'a> {
    modules: &'a Modules,
    module: ModuleId,
    /// The present item has a name whose meaning may change as loading goes on.
    is_provisional: bool,
    /// By the present item.
    mentions: Mentions,
    locals: Vec<Local<'a>>,
    /// Where each name in scope stands in `locals`.
    innermost: FxHashMap<&'a str, usize>,
    /// The innermost `log` has this argument.
    logging: Option<Span>,
    errors: usize,
    resolution: &'a mut Resolution,
}

struct Local<'a> {
    name: &'a Name,
    /// It should be used, and has not been yet.
    unused: bool,
    /// The outer local of the same name.
    hides: Option<usize>,
    /// Where its scope starts.
    from: u32,
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, item: ItemId) {
        let before = (self.resolution.findings.len(), self.resolution.scopes.len(), self.errors);
        self.module = self.modules.home(item);
        self.item(item);
        if std::mem::take(&mut self.is_provisional) {
            self.resolution.findings.truncate(before.0);
            self.resolution.scopes.truncate(before.1);
            self.errors = before.2;
        } else {
            self.resolution.resolved[item] = true;
        }
        let mentions = std::mem::take(&mut self.mentions);
        if self.is_in_game() {
            self.resolution.mentions.insert(item, mentions);
        }
    }

    fn is_in_game(&self) -> bool {
        !self.modules.is_library(self.module)
    }

    /// Brings a local into scope after `declaration`.
    fn declare(&mut self, name: &'a Name, declaration: Span, unused: bool) {
        let hides = self.innermost.insert(&name.text, self.locals.len());
        self.locals.push(Local { name, unused, hides, from: declaration.end });
        self.resolution.links.insert(name.span, Link::Local(name.span));
    }

    /// Forgets all but the first `outer` locals, at the end of `scope`.
    fn leave_scope(&mut self, outer: usize, scope: Span) {
        while self.locals.len() > outer
            && let Some(Local { name, unused, hides, from }) = self.locals.pop()
        {
            if self.is_in_game() {
                self.resolution.scopes.push((name.clone(), Span { start: from, ..scope }));
            }
            match hides {
                Some(hidden) => self.innermost.insert(&name.text, hidden),
                None => self.innermost.remove(&*name.text),
            };
            if unused && !name.text.trim_start_matches('\'').starts_with('_') {
                self.report(name.span, Warning::Unused(name.text.to_string()));
            }
        }
    }

    /// Whether anything more is worth reporting. The library's mistakes show when it is lowered.
    fn reports(&self) -> bool {
        self.is_in_game() && self.errors < MAX_REPORTS
    }

    fn report(&mut self, span: Span, problem: impl Into<Problem>) {
        let error = Error::new(span, problem);
        let is_excess = error.is_warning() && self.resolution.findings.len() >= MAX_REPORTS;
        if self.reports() && !is_excess && !self.modules.is_echo(&error) {
            self.errors += usize::from(!error.is_warning());
            self.resolution.findings.push(error);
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
            Node::Statement(Statement { kind: StatementKind::Declare(_, name, value), span }) => {
                self.definition(value);
                self.declare(name, *span, true);
            }
            Node::Statement(Statement { kind: StatementKind::Invalid(invalid), span }) => {
                node.children(&mut |child| self.node(child));
                invalid.name.iter().for_each(|name| self.declare(name, *span, false));
            }
            Node::Type(Type { kind: TypeKind::Named { path, args }, .. }) => {
                self.type_path(path);
                args.iter().for_each(|(_, value)| self.node(Node::Expr(value)));
            }
            Node::Statement(Statement { kind: StatementKind::For(each), .. }) => {
                each.operands().for_each(|operand| self.node(Node::Expr(operand)));
                self.loop_body(&each.label, Some(&each.name), &each.body);
            }
            Node::Statement(Statement { kind: StatementKind::While(repeat), .. }) => {
                repeat.condition.iter().for_each(|condition| self.node(Node::Expr(condition)));
                self.loop_body(&repeat.label, None, &repeat.body);
            }
            Node::Statement(Statement {
                kind: StatementKind::Break(Some(label)) | StatementKind::Continue(Some(label)),
                ..
            }) => self.label(label),
            Node::Expr(expr) => drop(self.expr(expr)),
            _ => node.children(&mut |child| self.node(child)),
        }
    }

    /// A label is a local too. Its quote keeps it apart from the others.
    fn loop_body(&mut self, label: &'a Option<Name>, variable: Option<&'a Name>, body: &'a Block) {
        let outer = self.locals.len();
        let opening = Span { end: body.span.start, ..body.span };
        label.iter().for_each(|label| self.declare(label, opening, true));
        variable.into_iter().for_each(|variable| self.declare(variable, opening, false));
        self.block(body);
        self.leave_scope(outer, body.span);
    }

    fn label(&mut self, label: &Name) {
        if !self.link_local(&label.text, label.span) && self.reports() {
            let locals = self.locals.iter().map(|local| &*local.name.text);
            let near = nearest(&label.text, locals.filter(|name| name.starts_with('\'')));
            self.report(label.span, Problem::UnknownLabel { name: label.text.to_string(), near });
        }
    }

    /// Links a name to the local that has it, if one does.
    fn link_local(&mut self, name: &str, span: Span) -> bool {
        let Some(&local) = self.innermost.get(name) else { return false };
        self.locals[local].unused = false;
        self.resolution.links.insert(span, Link::Local(self.locals[local].name.span));
        true
    }

    /// Locals do not hide types.
    fn type_path(&mut self, path: &Expr) -> Option<Meaning> {
        match &path.kind {
            ExprKind::Member(module, name) => {
                let module = self.type_path(module)?;
                self.member(module, name)
            }
            _ => self.global(path.as_name()?, path.span),
        }
    }

    fn block(&mut self, block: &'a Block) {
        let outer = self.locals.len();
        Node::Block(block).children(&mut |child| self.node(child));
        self.leave_scope(outer, block.span);
        let leaves = |statement: &Statement| {
            use StatementKind::*;
            matches!(statement.kind, Return(_) | Break(_) | Continue(_))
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
            ExprKind::Name(name) if self.link_local(name, expr.span) => {}
            ExprKind::Name(name) => return self.global(name, expr.span),
            ExprKind::Float(_) => self.note_float(),
            ExprKind::Member(base, name) => {
                self.resolution.members.insert(name.text.clone());
                let base = self.expr(base);
                if self.is_in_game() && !matches!(base, Some(Meaning::Module(_))) {
                    self.mentions.members.push(name.text.clone());
                }
                return self.member(base?, name);
            }
            ExprKind::Text(text) if self.logging.is_some() => {
                self.resolution.logged_texts.push((text.clone(), expr.span));
            }
            ExprKind::Text(text) => self.text(text, expr.span),
            ExprKind::Call(callee, args) if self.is_log(callee) => {
                self.node(Node::Expr(callee));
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
        self.resolution.has_floats |= self.is_in_game();
    }

    fn is_log(&self, callee: &Expr) -> bool {
        callee.as_name() == Some("log")
            && !self.innermost.contains_key("log")
            && self.modules.lookup(self.module, "log").is_none()
    }

    fn log(&mut self, args: &'a [Expr], span: Span) {
        self.resolution.logs.insert(span);
        for arg in args.iter().filter(|arg| !matches!(arg.kind, ExprKind::Text(_))) {
            let outer = self.logging.replace(arg.span);
            self.expr(arg);
            self.logging = outer;
        }
    }

    fn text(&mut self, text: &Arc<str>, span: Span) {
        if !prompts::spelt(text).is_ascii() {
            self.report(span, Rule::NotAscii);
        }
        if !text.is_empty() && self.resolution.texts.insert(text.clone()) {
            // Each is stored behind its length, as the empty one is.
            self.resolution.text_bytes += prompts::shown(text, &[["widest"; 8]; 2]).len() + 2;
            if self.resolution.text_bytes + 2 > Limit::TextBytes.value() {
                self.resolution.excess_text.get_or_insert(span);
            }
        }
    }

    fn global(&mut self, name: &str, span: Span) -> Option<Meaning> {
        let meaning = self.modules.lookup(self.module, name);
        self.mark_used(self.module, name, meaning);
        match meaning.map(Link::Global).or_else(|| built_in(name).map(Link::BuiltIn)) {
            Some(link) => drop(self.resolution.links.insert(span, link)),
            None if name != "_" && self.reports() => {
                let locals = self.locals.iter().map(|local| &*local.name.text);
                self.report(span, self.modules.unknown_name(self.module, name, locals));
            }
            None => {}
        }
        meaning
    }

    fn member(&mut self, base: Meaning, name: &Name) -> Option<Meaning> {
        match base {
            Meaning::Module(module) => {
                let meaning = self.modules.member(module, &name.text);
                self.mark_used(module, &name.text, meaning);
                self.resolution.links.extend(meaning.map(|it| (name.span, Link::Global(it))));
                let varies = self.modules.is_conditional_name(self.modules.module_name(module));
                if meaning.is_none() && !varies && self.reports() {
                    self.report(name.span, self.modules.unknown_member(module, name));
                }
                return meaning;
            }
            Meaning::Item(item) if self.reports() => {
                let item = self.modules.item(item);
                if self.modules.is_conditional_name(&item.name.text) {
                    return None;
                }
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
        self.mentions.items.extend(meant.filter(|_| self.is_in_game()));
        self.is_provisional |= self.modules.may_change(name, meaning);
        if let Some(Meaning::Undecided(item)) = meaning
            && !self.modules.in_library(item)
        {
            self.mentions.undecided = Some(item);
        }
        for item in entry.map(|entry| entry.item).into_iter().chain(meant) {
            match (self.logging, &self.modules.item(item).kind) {
                (Some(span), ItemKind::Art { .. } | ItemKind::Room { .. }) => {
                    self.resolution.logged_art.push((item, span));
                }
                _ => drop(self.resolution.used.insert(item)),
            }
        }
    }
}
