//! Checks and lowers the code of one function instance or constant.

mod access;
mod branch;
mod built_in;
mod call;
mod convert;
mod equality;
mod every;
mod expr;
mod extremes;
mod flags;
mod float;
mod foreign;
mod literal;
mod loops;
mod matching;
mod memory;
mod operator;
mod probing;
mod results;
mod statement;
mod text;

pub use call::Argument;

use crate::builder::{Builder, Label};
use crate::errors::{Checked, Problem, Rule, Stop, Warning};
use crate::exact::TooWide;
use crate::modules::ItemId;
use crate::operand::{Access, Binding, Bundle, Location, Operand, Scope};
use crate::program::{Call, Checks, Context, Shape};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use terzet_ir::{Fault, Function, Op, Span, Value};
use terzet_syntax::Node;
use terzet_syntax::ast::{self, Expr, ExprKind, ItemKind, Name};

pub struct Body<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub builder: Builder,
    scope: Scope,
    checks: Checks,
    /// `None` in a constant, which cannot `return`.
    call: Option<Call>,
    /// Where `continue` and `break` go, innermost last.
    loops: Vec<(Label, Label)>,
    /// The names that follow a `&`. Such a `var` lives in memory.
    referenced: FxHashSet<&'a str>,
    /// This copy of the code is one of several, so what its constants decide is no surprise.
    specialised: bool,
    /// Its number among the functions that a debugger follows, if it is one.
    debugged: Option<usize>,
    /// The last local in scope that a debugger can read.
    innermost: Option<usize>,
    /// Counts calls and assignments, which may change the float accumulator or an operand.
    effects: usize,
    /// An error has been reported, and lowering has gone on only to find more.
    pub failed: bool,
}

impl<'c, 'a> Body<'c, 'a> {
    pub fn new(cx: &'c mut Context<'a>, scope: Scope, function: Function, checks: Checks) -> Self {
        Body {
            cx,
            builder: Builder::new(function),
            scope,
            checks,
            call: None,
            loops: Vec::new(),
            referenced: FxHashSet::default(),
            specialised: false,
            debugged: None,
            innermost: None,
            effects: 0,
            failed: false,
        }
    }

    /// Lowers a function or a test, and tells whether it was free of errors.
    pub fn instance(mut self, item: ItemId, call: &Call) -> (Function, bool) {
        let ast::Item { name, kind, .. } = self.cx.modules.item(item);
        let (params, block) = match kind {
            ItemKind::Function(ast::Function {
                params,
                body: ast::Body::Block { block, .. },
                ..
            }) => (&params[..], block),
            ItemKind::Test { block, .. } => (&[][..], block),
            _ => unreachable!("only code has instances"),
        };
        self.call = Some(call.clone());
        if self.checks == Checks::Debug
            && !self.in_library()
            && !self.cx.modules.has_attribute(item, "interrupt")
        {
            self.debugged = Some(self.cx.probes.functions.len());
            self.cx.probes.functions.push(self.cx.modules.path(item));
        }
        self.note_references(Node::Block(block));
        let mut values = self.builder.params().into_iter();
        for (param, shape) in params.iter().zip(&call.params) {
            let operand = self.parameter(&param.name, shape, &mut values);
            self.bind(&param.name, operand.map(Binding::Operand));
        }
        let want = if call.result.is_some() { branch::Want::Return } else { branch::Want::Effect };
        let outcome = self.block(block, want);
        self.recover(outcome);
        let end = Span { start: block.span.end - 1, ..block.span };
        if call.result.is_some() && self.builder.current().is_some() && !self.failed {
            self.cx.report(name.span, Rule::NeedsReturn);
            self.failed = true;
        }
        if !block.statements.is_empty() || block.tail.is_some() {
            self.announce_return(end);
        }
        self.builder.leave(None, end);
        (self.builder.finish(), !self.failed)
    }

    pub fn note_references(&mut self, code: Node<'a>) {
        match code {
            Node::Expr(Expr { kind: ExprKind::Reference(target), .. }) => {
                self.referenced.extend(target.as_name());
            }
            Node::Expr(expr)
                if self.checks < Checks::Logged && self.cx.modules.logs.contains(&expr.span) =>
            {
                return;
            }
            _ => {}
        }
        code.children(&mut |child| self.note_references(child));
    }

    fn parameter(
        &mut self,
        name: &Name,
        shape: &Shape,
        values: &mut impl Iterator<Item = Value>,
    ) -> Checked<Operand> {
        let mut next = |builder: &mut Builder, name: &Arc<str>| {
            let value = values.next().expect("the instance has a parameter for each scalar");
            builder.name(value, name);
            value
        };
        Ok(match shape {
            Shape::Value(ty) if ty.is_scalar() => {
                let value = next(&mut self.builder, &name.text);
                self.typed(value, ty, name.span)
            }
            Shape::Value(ty) => {
                let mut bundle = Bundle::zero(ty);
                for (values, column) in bundle.columns.iter_mut().zip(ty.columns()) {
                    let member = format!("{}{}", name.text, column.path).into();
                    values.fill_with(|| next(&mut self.builder, &member));
                }
                let home = self.local(&name.text, ty, name.span);
                self.store(&home, Operand::Bundle(bundle), name.span)?;
                Operand::Place(home.with_access(Access::ReadOnly))
            }
            Shape::Accumulator => self.accumulator(name.span)?,
            Shape::Constant(ty, bits) => {
                self.specialised = true;
                Operand::constant(ty, *bits, name.span)
            }
            Shape::Reference(region) => {
                self.specialised = true;
                let index = region.numbers().map(|numbers| {
                    let value = next(&mut self.builder, &name.text);
                    self.builder.computed(value, numbers, name.span)
                });
                Operand::Place(Location { region: region.clone(), index, offset: 0 })
            }
        })
    }

    /// Brings a name into scope even if its declaration was wrong, so that its uses stay quiet.
    fn bind(&mut self, name: &Name, binding: Checked<Binding>) {
        let binding = self.recover(binding).unwrap_or(Binding::Failed);
        if let (Some(_), Binding::Operand(operand)) = (self.debugged, &binding) {
            let exposed = self.expose_local(name, operand);
            self.recover(exposed);
        }
        self.scope.locals.push((name.text.clone(), binding));
    }

    /// Notes a failure, so that lowering can go on.
    fn recover<T>(&mut self, outcome: Checked<T>) -> Option<T> {
        self.failed |= matches!(outcome, Err(Stop::Failed));
        outcome.ok()
    }

    /// Forgets the names that `inside` declares.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, variables) = (self.scope.locals.len(), self.builder.in_scope());
        let innermost = self.innermost;
        let outcome = inside(self);
        self.innermost = innermost;
        self.scope.locals.truncate(locals);
        self.builder.leave_scope(variables);
        outcome
    }

    pub fn fits<T>(&mut self, outcome: Result<T, TooWide>) -> Checked<T> {
        outcome.map_err(|TooWide { span, range }| self.cx.report(span, Problem::TooWide(range)))
    }

    fn in_library(&self) -> bool {
        self.cx.modules.is_library(self.scope.module)
    }

    fn warn(&mut self, span: Span, warning: Warning) {
        if !self.in_library() {
            self.cx.report(span, warning);
        }
    }

    fn is_checked(&self) -> bool {
        self.checks >= Checks::All
    }

    fn check(&mut self, fault: Fault, ok: Value, span: Span) {
        self.builder.perform(Op::Check(fault, ok), span);
    }
}
