//! Loops.
//!
//! A counted loop's header takes the counter and tests `n < end`, and its one latch passes `n + 1`.
//! Where the counter's width does not hold both bounds, as in `0..256`, a guard tests them at their
//! own width, and the latch goes round again while `n + 1 != end` in the counter's.

use super::Body;
use super::branch::Want;
use crate::Limit;
use crate::builder::{Label, Slot};
use crate::errors::{Checked, Problem, Rule};
use crate::exact::{Integer, Origin, Range};
use crate::operand::{Access, Binding, Location, Operand, Scalar};
use crate::types::{IntType, Type};
use indexmap::IndexSet;
use std::sync::Arc;
use terzet_ir::{BinaryOp as Machine, Condition, Op, Span, Type as Width, Value};
use terzet_syntax::Node;
use terzet_syntax::ast::{
    BinaryOp, Block, Comparison, Expr, ExprKind, For, Statement, StatementKind,
};

pub struct Counter {
    pub name: Arc<str>,
    pub start: Integer,
    pub end: Integer,
    pub inclusive: bool,
}

impl Counter {
    pub fn up_to(name: Arc<str>, len: u32, span: Span) -> Counter {
        let (start, end) = (Integer::bare(0, span), Integer::bare(len, span));
        Counter { name, start, end, inclusive: false }
    }

    /// A loop that can never run still has its body checked, as if at its start.
    fn range(&self) -> Range {
        let (low, high) = (self.start.range.low, self.end.range.high - i128::from(!self.inclusive));
        Range::new(low, high.max(low))
    }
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
        let (mut names, mut size) = (IndexSet::new(), 0);
        for node in code {
            node.each(&mut |node| {
                size += 1;
                if let Node::Statement(Statement {
                    kind: StatementKind::Assign(target, ..), ..
                }) = node
                {
                    names.extend(target.as_name());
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

    fn loop_body(&mut self, body: &'a Block, exit: Label) {
        let next = self.builder.label();
        self.loops.push((next, exit));
        let outcome = self.block(body, Want::Effect);
        self.recover(outcome);
        self.loops.pop();
        self.builder.jump(next, body.span);
        self.builder.bind(next);
    }

    pub(super) fn while_loop(
        &mut self,
        condition: Option<&'a Expr>,
        body: &'a Block,
        span: Span,
    ) -> Checked<()> {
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
            self.loop_body(body, exit);
            self.builder.repeat(&header, span);
        }
        self.builder.bind(exit);
        Ok(())
    }

    pub(super) fn for_loop(&mut self, each: &'a For, span: Span) -> Checked<()> {
        if let Some((name, only_current)) =
            self.every(&each.over.start).filter(|_| each.over.end.is_none())
        {
            if !each.unrolled {
                return self.cx.fail(each.over.span, Rule::EveryNeedsUnroll);
            }
            let found = self.globals_of(name)?;
            return self.unroll(each, found.len(), |this, turn, skip| {
                if only_current {
                    this.go_on_if_current(&found[turn], skip, span)?;
                }
                Ok(Operand::Place(found[turn].location.clone()))
            });
        }
        let (sequence, counter) = self.sequence(each)?;
        let operand_bits = counter.start.operand_bits.max(counter.end.operand_bits);
        if each.unrolled {
            let Some((first, end)) = counter.start.known().zip(counter.end.known()) else {
                return self.cx.fail(each.over.span, Rule::NeedsConstant);
            };
            let turns =
                (end - first + i128::from(counter.inclusive)).clamp(0, u32::MAX.into()) as usize;
            return self.unroll(each, turns, |this, turn, _| {
                let mut number = Integer::bare(first + turn as i128, each.name.span);
                number.operand_bits = operand_bits;
                this.item_of(&sequence, number.no_earlier_than(Origin::Constant), each)
            });
        }
        let slots = self.assigned_in(&[Node::Block(&each.body)], span)?;
        self.counted(counter, slots, each.over.span, |this, mut number, exit| {
            number.operand_bits = operand_bits;
            this.turn(each, exit, |this| this.item_of(&sequence, number, each));
            Ok(())
        })
    }

    fn sequence(&mut self, each: &'a For) -> Checked<(Sequence, Counter)> {
        let (over, span) = (&each.over.start, each.over.span);
        if let Some(end) = &each.over.end {
            let start = self.integer(over).and_then(|start| self.settle(start));
            let end = self.integer(end).and_then(|end| self.settle(end));
            let (name, inclusive) = (each.name.text.clone(), each.over.inclusive);
            return Ok((Sequence::Numbers, Counter { name, start: start?, end: end?, inclusive }));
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

    fn turn(
        &mut self,
        each: &'a For,
        exit: Label,
        item: impl FnOnce(&mut Self) -> Checked<Operand>,
    ) {
        self.scoped(|this| {
            let item = item(this);
            this.bind(&each.name, item.map(Binding::Operand));
            this.loop_body(&each.body, exit);
        });
    }

    /// `item` is given the turn's number, and a label that skips the turn.
    fn unroll(
        &mut self,
        each: &'a For,
        turns: usize,
        item: impl Fn(&mut Self, usize, Label) -> Checked<Operand>,
    ) -> Checked<()> {
        let span = each.over.span;
        self.cx.within(Limit::Unrolling, turns, span)?;
        let exit = self.builder.label();
        let specialised = std::mem::replace(&mut self.specialised, true);
        for turn in 0..turns {
            let spent = self.cx.spend(1, span);
            if self.recover(spent).is_none() || self.builder.current().is_none() {
                break;
            }
            let skip = self.builder.label();
            self.turn(each, exit, |this| item(this, turn, skip));
            self.builder.jump(skip, span);
            self.builder.bind(skip);
        }
        self.specialised = specialised;
        self.builder.jump(exit, span);
        self.builder.bind(exit);
        Ok(())
    }

    /// Runs `body` for each value of the counter. The loop may change `slots`.
    pub(super) fn counted(
        &mut self,
        counter: Counter,
        mut slots: Vec<Slot>,
        span: Span,
        body: impl FnOnce(&mut Self, Integer, Label) -> Checked<()>,
    ) -> Checked<()> {
        let (range, exit) = (counter.range(), self.builder.label());
        let ty = IntType::holding(range);
        if range.bits() > 32 {
            return self.cx.fail(span, Problem::TooWide(range));
        }
        let end = match counter.end.clone() {
            last if counter.inclusive => {
                self.builder.binary(BinaryOp::Add, last, Integer::bare(1, span), span)
            }
            end => end,
        };
        let tests_first = ty.range().contains(counter.start.range.union(end.range));
        let first = self.low_bits(&counter.start, ty.width)?;
        let limit = self.low_bits(&end, ty.width)?;
        if !tests_first {
            self.skip_if_empty(&counter, exit, span)?;
        }
        let test = |this: &mut Self, condition, value| {
            this.builder.compute(Width::Bool, Op::Compare(condition, value, limit), span)
        };
        let outcome = self.scoped(|this| {
            let slot = this.builder.declare(&counter.name, first);
            slots.insert(0, slot);
            let header = this.builder.enter_loop(slots, span);
            let value = this.builder.get(slot);
            if tests_first {
                let less = if ty.signed { Condition::LtS } else { Condition::LtU };
                let runs = test(this, less, value);
                this.go_on_if(runs, exit, span);
            }
            let number = this.builder.computed(value, range, span);
            let outcome = body(this, number, exit);
            let step = Op::Binary(Machine::Add, value, Value::int(ty.width, 1));
            let next = this.builder.compute(ty.width, step, span);
            this.builder.set(slot, next);
            if tests_first {
                this.builder.repeat(&header, span);
            } else {
                let again = test(this, Condition::Ne, next);
                this.builder.repeat_if(again, &header, exit, span);
            }
            outcome
        });
        self.builder.bind(exit);
        outcome
    }

    fn skip_if_empty(&mut self, counter: &Counter, exit: Label, span: Span) -> Checked<()> {
        let Counter { start, end, inclusive, .. } = counter;
        if start.range.high >= end.range.low + i128::from(*inclusive) {
            let how = if *inclusive { Comparison::Le } else { Comparison::Lt };
            let runs = self.builder.compare(how, start, end, span);
            let runs = self.fits(runs)?;
            self.go_on_if(runs, exit, span);
        }
        Ok(())
    }

    pub(super) fn go_on_if(&mut self, condition: Value, otherwise: Label, span: Span) {
        let further = self.builder.label();
        self.builder.branch(condition, further, otherwise, span);
        self.builder.bind(further);
    }
}
