//! Loops, and the jumps out of them.

use super::Body;
use super::branch::Want;
use super::counting::{Adapter, Counter};
use crate::Limit;
use crate::builder::{Label, Slot};
use crate::errors::{Checked, Problem, Rule, Stop, Warning};
use crate::exact::{Integer, Origin};
use crate::operand::{Access, Binding, Location, Operand, Scalar};
use crate::program::Dependence;
use crate::types::{IntType, Type};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use terzet_ir::{Span, Type as Width, Value};
use terzet_syntax::Node;
use terzet_syntax::ast::{
    self, BinaryOp, Block, Expr, ExprKind, For, Name, Statement, StatementKind, While,
};

/// A loop around the code that is being lowered.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    pub label: Option<&'a Name>,
    /// Where `continue` goes.
    pub next: Label,
    pub exit: Label,
}

/// What a `for` goes through.
enum Sequence {
    Numbers,
    Variants(Type),
    Flags(Type),
    Characters(Scalar),
    /// By reference, or as copies.
    Elements(Location, bool),
}

impl<'a> Body<'_, 'a> {
    /// The scalar `var`s in scope that `code` may assign.
    fn assigned_in(&mut self, code: &[Node<'a>], span: Span) -> Checked<Vec<Slot>> {
        let (modules, mut names, mut size) =
            (self.cx.modules, IndexSet::<_, FxBuildHasher>::default(), 0);
        for node in code {
            node.each(&mut |node| {
                size += 1;
                if let Node::Statement(Statement {
                    kind: StatementKind::Assign(target, ..), ..
                }) = node
                {
                    names.extend(modules.local(target));
                }
            });
        }
        self.cx.spend(size / 16, span)?;
        let slots = names.into_iter().filter_map(|name| match self.scope.local(name) {
            Some(Binding::Variable(slot, _)) => Some(*slot),
            _ => None,
        });
        Ok(slots.collect())
    }

    pub(super) fn jump_out(
        &mut self,
        label: &Option<Name>,
        target: fn(&Loop<'a>) -> Label,
        span: Span,
    ) -> Checked<()> {
        let found = match label {
            Some(label) => {
                self.loops.iter().rfind(|it| it.label.is_some_and(|it| it.text == label.text))
            }
            None => self.loops.last(),
        };
        let Some(found) = found else {
            return self.cx.fail(label.as_ref().map_or(span, |it| it.span), Rule::OutsideLoop);
        };
        self.builder.jump(target(found), span);
        Ok(())
    }

    fn loop_body(&mut self, label: &'a Option<Name>, body: &'a Block, exit: Label) {
        let next = self.builder.label();
        self.loops.push(Loop { label: label.as_ref(), next, exit });
        let outcome = self.block(body, Want::Effect);
        self.recover(outcome);
        self.loops.pop();
        self.builder.jump(next, body.span);
        self.builder.bind(next);
    }

    pub(super) fn while_loop(&mut self, repeat: &'a While, span: Span) -> Checked<()> {
        let (label, condition, body) = (&repeat.label, repeat.condition.as_ref(), &repeat.body);
        let code: Vec<_> =
            condition.map(Node::Expr).into_iter().chain([Node::Block(body)]).collect();
        let slots = self.assigned_in(&code, span)?;
        let (inside, exit) = (self.builder.label(), self.builder.label());
        let header = self.builder.enter_loop(slots, span);
        self.announce_line(span);
        match condition {
            Some(condition) => drop(self.branch(condition, inside, exit)),
            None => self.builder.jump(inside, span),
        }
        if self.builder.bind(inside) {
            self.loop_body(label, body, exit);
            self.builder.repeat(&header, span);
        } else {
            let nowhere = self.builder.label();
            self.dropped(body.span, |this| this.loop_body(label, body, nowhere));
        }
        self.builder.bind(exit);
        Ok(())
    }

    pub(super) fn for_loop(&mut self, each: &'a For, span: Span) -> Checked<()> {
        let outcome = self.iterate(each, span);
        if outcome == Err(Stop::Failed) {
            self.drop_body(each);
        }
        outcome
    }

    /// A body that never runs is still checked, with nothing known of the variable.
    fn drop_body(&mut self, each: &'a For) {
        let nowhere = self.builder.label();
        self.dropped(each.over.span, |this| this.iteration(each, nowhere, |_| Err(Stop::Failed)));
    }

    fn iterate(&mut self, each: &'a For, span: Span) -> Checked<()> {
        if let Some((name, only_current)) =
            self.every(&each.over.start).filter(|_| each.over.end.is_none())
        {
            if !each.unrolled {
                return self.cx.fail(each.over.span, Rule::EveryNeedsUnroll);
            }
            let found = self.globals_of(name)?;
            return self.unroll(each, found.len(), |this, iteration, skip| {
                if only_current {
                    this.go_on_if_current(&found[iteration], skip, span)?;
                }
                Ok(Operand::Place(found[iteration].location.clone()))
            });
        }
        if each.unrolled
            && let Some(columns) = self.stored(&each.over.start)?
        {
            let column = |_: &mut Self, n: usize, _| Ok(Operand::Place(columns[n].clone()));
            return self.unroll(each, columns.len(), column);
        }
        let (sequence, counter) = self.sequence(each)?;
        let operand_bits = counter.start.operand_bits.max(counter.end.operand_bits);
        let declared = IntType::common(counter.start.declared, counter.end.declared);
        let item = |this: &mut Self, mut number: Integer| {
            number.operand_bits = operand_bits;
            this.item_of(&sequence, number.declared_as(declared), each)
        };
        if each.unrolled {
            let (first, step, count) = self.constant_progression(counter, each.over.span)?;
            return self.unroll(each, count, |this, iteration, _| {
                let number = Integer::bare(first + step * iteration as i128, each.name.span);
                item(this, number.no_earlier_than(Origin::Constant))
            });
        }
        let slots = self.assigned_in(&[Node::Block(&each.body)], span)?;
        self.counted(counter, slots, each.over.span, |this, number, exit| {
            this.iteration(each, exit, |this| item(this, number));
            Ok(())
        })
    }

    fn adapter(&mut self, ast::Adapter { name, args }: &'a ast::Adapter) -> Checked<Adapter> {
        match (&*name.text, &args[..]) {
            ("rev", []) => Ok(Adapter::Rev),
            ("step_by", [step]) => {
                let step = self.integer(step)?;
                self.positive(step).map(Adapter::StepBy)
            }
            (known @ ("rev" | "step_by"), _) => {
                let (wanted, given) = (usize::from(known == "step_by"), args.len());
                self.cx.fail(name.span, Problem::Arguments { name: known.into(), wanted, given })
            }
            (other, _) => {
                let known = ["rev", "step_by"].into_iter();
                self.cx.fail(name.span, Problem::no_member("a range".into(), other, known))
            }
        }
    }

    fn sequence(&mut self, each: &'a For) -> Checked<(Sequence, Counter)> {
        let (over, span) = (&each.over.start, each.over.span);
        if let Some(end) = &each.over.end {
            let start = self.integer(over).and_then(|start| self.settle(start));
            let end = self.integer(end).and_then(|end| self.settle(end));
            let (name, inclusive) = (each.name.text.clone(), each.over.inclusive);
            let adapters: Vec<_> = each.adapters.iter().map(|it| self.adapter(it)).collect();
            let adapters = adapters.into_iter().collect::<Checked<_>>()?;
            let counter = Counter { name, start: start?, end: end?, inclusive, adapters };
            self.warn_if_reversed(&counter, &each.over);
            return Ok((Sequence::Numbers, counter));
        }
        let (operand, by_reference) = match &over.kind {
            ExprKind::Reference(target) => (Operand::Place(self.reference(target, None)?), true),
            _ => (self.operand(over, None)?, false),
        };
        let (sequence, len) = match (operand.ty(), &operand) {
            (_, Operand::Type(ty)) if let Some(tag) = ty.as_enum() => {
                (Sequence::Variants(Type::Enum(tag.clone())), tag.len())
            }
            (_, Operand::Type(ty @ Type::Flags(set))) => (Sequence::Flags(ty.clone()), set.len()),
            (Some(Type::Text(_)), _) => {
                let Operand::Scalar(text) = self.read(operand, span)? else {
                    unreachable!("a string is a scalar");
                };
                let end = self.text_length(&text, span)?;
                let counter = Counter { end, ..Counter::up_to(each.name.text.clone(), 0, span) };
                return Ok((Sequence::Characters(text), counter));
            }
            (Some(Type::Array(_, len)), _) => {
                let is_constant = operand.is_constant();
                let array = self.in_memory(operand, span)?;
                let array = if is_constant { array.with_access(Access::Constant) } else { array };
                (Sequence::Elements(array, by_reference), len)
            }
            (_, other) => {
                return self.cx.mismatch(span, "a range, an array, a `str` or an enum", other);
            }
        };
        Ok((sequence, Counter::up_to(each.name.text.clone(), len, span)))
    }

    /// A range that other options would fill is no mistake, unless it runs down to a plain 0.
    fn warn_if_reversed(&mut self, counter: &Counter, written: &'a ast::Range) {
        let (start, end) = (counter.start.range, counter.end.range);
        let never_runs = start.low >= end.high + i128::from(counter.inclusive);
        let ends_at_zero = matches!(written.end, Some(Expr { kind: ExprKind::Integer(0), .. }));
        if !never_runs || start.high == end.high || self.in_library() {
            return;
        }
        if ends_at_zero && !self.is_copied || !self.depends_on_options(written) {
            let bounds = counter.start.known().zip(counter.end.known());
            let inclusive = counter.inclusive;
            self.warn(written.span, Warning::ReversedRange { bounds, inclusive });
        }
    }

    pub(super) fn depends_on_options(&mut self, range: &'a ast::Range) -> bool {
        self.cx.dependencies().of_range(range) >= Dependence::Options
    }

    fn item_of(&mut self, sequence: &Sequence, number: Integer, each: &For) -> Checked<Operand> {
        let span = each.name.span;
        match sequence {
            Sequence::Numbers => Ok(Operand::Integer(number)),
            Sequence::Variants(ty) => {
                let value = self.low_bits(&number, Width::I8)?;
                Ok(Operand::Scalar(Scalar { ty: ty.clone(), value, origin: number.origin }))
            }
            Sequence::Flags(ty) => {
                let bit = self.builder.binary(BinaryOp::Shl, Integer::bare(1, span), number, span);
                self.flags_of(bit, ty)
            }
            Sequence::Characters(text) => {
                self.character(text, number.no_earlier_than(text.origin), span)
            }
            Sequence::Elements(array, by_reference) => {
                let element = self.element(array, number)?;
                let ty = element.region.ty.clone();
                match Operand::Place(element) {
                    element if *by_reference => Ok(element),
                    element if ty.is_scalar() => self.read(element, span),
                    element => {
                        self.snapshot(&each.name.text, element, &ty, span).map(Operand::Place)
                    }
                }
            }
        }
    }

    fn iteration(
        &mut self,
        each: &'a For,
        exit: Label,
        item: impl FnOnce(&mut Self) -> Checked<Operand>,
    ) {
        self.scoped(|this| {
            let item = item(this);
            this.bind(&each.name, item.map(Binding::Operand));
            this.loop_body(&each.label, &each.body, exit);
        });
    }

    /// `item` is given the iteration's number, and a label that skips the iteration.
    fn unroll(
        &mut self,
        each: &'a For,
        count: usize,
        item: impl Fn(&mut Self, usize, Label) -> Checked<Operand>,
    ) -> Checked<()> {
        let span = each.over.span;
        self.cx.within(Limit::Unrolling, count, span)?;
        let exit = self.builder.label();
        let outside = (self.specialised, self.is_copied);
        (self.specialised, self.is_copied) = (true, true);
        if count == 0 {
            self.drop_body(each);
        }
        for iteration in 0..count {
            let spent = self.cx.spend(1, span);
            if self.recover(spent).is_none() || self.builder.current().is_none() {
                break;
            }
            let skip = self.builder.label();
            self.iteration(each, exit, |this| item(this, iteration, skip));
            self.builder.jump(skip, span);
            self.builder.bind(skip);
        }
        (self.specialised, self.is_copied) = outside;
        self.builder.jump(exit, span);
        self.builder.bind(exit);
        Ok(())
    }

    pub(super) fn go_on_if(&mut self, condition: Value, otherwise: Label, span: Span) {
        let further = self.builder.label();
        self.builder.branch(condition, further, otherwise, span);
        self.builder.bind(further);
    }
}
