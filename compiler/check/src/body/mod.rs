//! Checks and lowers the code of one function instance or constant.

mod access;
mod branch;
mod built_in;
mod call;
mod convert;
mod counting;
mod equality;
mod every;
mod explore;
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
mod requirements;
mod results;
mod spelling;
mod statement;
mod stored;
mod text;
mod variants;

pub use call::Argument;
pub use flags::METHODS as FLAG_METHODS;

use crate::builder::{Builder, Position};
use crate::errors::{Checked, Problem, Rule, Stop, Warning};
use crate::exact::TooWide;
use crate::modules::ItemId;
use crate::operand::{Access, Binding, Bundle, Guard, Location, Operand, Scope};
use crate::program::{Call, Checks, Context, PassMode, VariantUse};
use loops::Loop;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use std::sync::Arc;
use terzet_ir::{Block, Fault, Field, Func, Function, Op, Span, Value};
use terzet_syntax::Node;
use terzet_syntax::ast::{self, Expr, ExprKind, ItemKind, Name};

pub struct Body<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub builder: Builder,
    scope: Scope,
    checks: Checks,
    /// `None` in a constant, which cannot `return`.
    call: Option<Call>,
    /// Innermost last.
    loops: Vec<Loop<'a>>,
    /// The locals that follow a `&`. Such a `var` lives in memory.
    referenced: FxHashSet<Span>,
    /// This copy of the code is one of several, so what its constants decide is no surprise.
    specialised: bool,
    /// It is specialised for a constant argument, or for an iteration of an `unroll for`.
    is_copied: bool,
    variant_uses: Vec<(Position, VariantUse)>,
    /// The guards that came with the parameters.
    inherited: Vec<Rc<Guard>>,
    /// The variant of each `let` of an enum, and the block that declares it.
    lets: FxHashSet<(Field, Block)>,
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
            is_copied: false,
            variant_uses: Vec::new(),
            inherited: Vec::new(),
            lets: FxHashSet::default(),
            debugged: None,
            innermost: None,
            effects: 0,
            failed: false,
        }
    }

    /// Lowers a function or a test, and tells whether it was free of errors.
    pub fn instance(mut self, func: Func, item: ItemId, call: &Call) -> (Function, bool) {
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
        for (param, mode) in params.iter().zip(&call.params) {
            let operand = self.parameter(&param.name, mode, &mut values);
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
        if !self.variant_uses.is_empty() {
            let places = self.builder.locate(self.variant_uses.iter().map(|it| it.0));
            let uses = places.into_iter().zip(self.variant_uses);
            let uses = uses.filter_map(|(place, (_, used))| Some((place?, used)));
            self.cx.variant_facts.uses.insert(func, uses.collect());
        }
        (self.builder.finish(), !self.failed)
    }

    pub fn note_references(&mut self, code: Node<'a>) {
        match code {
            Node::Expr(Expr { kind: ExprKind::Reference(target), .. }) => {
                self.referenced.extend(self.cx.modules.local(target));
            }
            Node::Expr(expr)
                if self.checks < Checks::Logged
                    && self.cx.modules.resolution.logs.contains(&expr.span) =>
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
        mode: &PassMode,
        values: &mut impl Iterator<Item = Value>,
    ) -> Checked<Operand> {
        let mut next = |builder: &mut Builder, name: &Arc<str>| {
            let value = values.next().expect("the instance has a parameter for each scalar");
            builder.name(value, name);
            value
        };
        Ok(match mode {
            PassMode::Value(ty) if ty.is_scalar() => {
                let value = next(&mut self.builder, &name.text);
                self.typed(value, ty, name.span)
            }
            PassMode::Value(ty) => {
                let mut bundle = Bundle::zero(ty);
                for (values, column) in bundle.columns.iter_mut().zip(ty.columns()) {
                    let member = format!("{}{}", name.text, column.path).into();
                    values.fill_with(|| next(&mut self.builder, &member));
                }
                let home = self.local(&name.text, ty, name.span);
                self.store(&home, Operand::Bundle(bundle), name.span)?;
                Operand::Place(home.with_access(Access::ReadOnly))
            }
            PassMode::Accumulator => self.accumulator(name.span)?,
            PassMode::Constant(ty, bits) => {
                (self.specialised, self.is_copied) = (true, true);
                Operand::constant(ty, *bits, name.span)
            }
            PassMode::Reference(region) => {
                self.specialised = true;
                let index = region.numbers().map(|numbers| {
                    let value = next(&mut self.builder, &name.text);
                    self.builder.computed(value, numbers, name.span)
                });
                let location = Location { region: region.clone(), index, offset: 0 };
                self.is_copied |= region.access == Access::Constant;
                self.inherit_guards(&location);
                Operand::Place(location)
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
        self.observe_binding(name, &binding);
        self.scope.locals.push((name.span, binding));
    }

    /// The local that an expression names.
    fn binding(&self, expr: &Expr) -> Option<&Binding> {
        self.scope.local(self.cx.modules.local(expr)?)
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

    /// Code that this build leaves out. It is noted now, and checked when the build is complete.
    fn dropped<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) {
        if self.in_library() {
            return;
        }
        if !self.cx.checks_dropped {
            return self.cx.dropped.push(span);
        }
        if self.cx.descend(span).is_ok() {
            // Its `break` and `continue` lead nowhere.
            let nowhere = self.builder.label();
            let loops = self.loops.iter().map(|it| Loop { next: nowhere, exit: nowhere, ..*it });
            let loops = loops.collect();
            let (loops, failed) = (std::mem::replace(&mut self.loops, loops), self.failed);
            let outside = self.builder.detach();
            self.scoped(check);
            self.builder.attach(outside);
            (self.loops, self.failed) = (loops, failed);
            self.cx.ascend();
        }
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
