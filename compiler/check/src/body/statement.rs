//! Blocks, declarations, assignments and jumps.

use super::Body;
use super::branch::Want;
use crate::errors::{Checked, Rule, Stop, Warning};
use crate::operand::{Access, Binding, Bundle, Location, Operand};
use crate::program::Shape;
use crate::types::Type;
use terzet_ir::{Span, Value};
use terzet_syntax::ast::{
    BinaryOp, Block, Definition, Expr, ExprKind, Keyword, Name, Statement, StatementKind, TypeKind,
};

impl<'a> Body<'_, 'a> {
    /// Code that control cannot reach is left out, like a branch that a constant drops.
    pub(super) fn block(&mut self, block: &'a Block, want: Want<'_>) -> Checked<Operand> {
        self.cx.descend(block.span)?;
        let value = self.scoped(|this| {
            for statement in &block.statements {
                let outcome = this.statement(statement);
                this.recover(outcome);
                if this.builder.current().is_none() {
                    return Err(Stop::Diverged);
                }
            }
            match &block.tail {
                Some(tail) => {
                    if !matches!(want, Want::Value(_)) {
                        this.announce_line(tail.span);
                    }
                    this.tail(tail, want)
                }
                None if this.failed && matches!(want, Want::Value(_)) => Err(Stop::Failed),
                None => Ok(Operand::Nothing),
            }
        });
        self.cx.ascend();
        value
    }

    fn tail(&mut self, expr: &'a Expr, want: Want<'_>) -> Checked<Operand> {
        match (want, &expr.kind) {
            (Want::Value(hint), _) => self.value(expr, hint),
            (_, ExprKind::Block(_) | ExprKind::If(..) | ExprKind::Match(..)) => {
                self.branching(expr, want)
            }
            (Want::Return, _) => self.leave(Some(expr), expr.span).and(Err(Stop::Diverged)),
            (Want::Effect, kind) => {
                let value = self.value(expr, None)?;
                if matches!(value, Operand::Function(_) | Operand::Cell { .. }) {
                    return self.cx.fail(expr.span, Rule::Uncalled);
                }
                if !matches!(kind, ExprKind::Call(..)) {
                    self.warn(expr.span, Warning::NoEffect);
                }
                Ok(Operand::Nothing)
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement) -> Checked<()> {
        let span = statement.span;
        self.cx.spend(1 + self.builder.in_scope() / 64, span)?;
        // A `while` announces itself at each test.
        if !matches!(statement.kind, StatementKind::While(..)) {
            self.announce_line(span);
        }
        match &statement.kind {
            StatementKind::Declare(keyword, name, definition) => {
                let binding = match keyword {
                    Keyword::Const => {
                        self.cx.constant(&self.scope, &name.text, definition).map(Binding::Operand)
                    }
                    Keyword::Let => self.declare_let(name, definition).map(Binding::Operand),
                    Keyword::Var => self.declare_var(name, definition),
                };
                self.bind(name, binding);
                Ok(())
            }
            StatementKind::Assign(target, op, value) => self.assign(target, *op, value, span),
            StatementKind::Expr(expr) | StatementKind::Open(expr) => {
                self.tail(expr, Want::Effect).map(drop)
            }
            StatementKind::Return(value) => self.leave(value.as_ref(), span),
            StatementKind::Break | StatementKind::Continue => {
                let Some(&(next, exit)) = self.loops.last() else {
                    return self.cx.fail(span, Rule::OutsideLoop);
                };
                let is_break = matches!(statement.kind, StatementKind::Break);
                self.builder.jump(if is_break { exit } else { next }, span);
                Ok(())
            }
            StatementKind::While(condition, body) => {
                self.while_loop(condition.as_deref(), body, span)
            }
            StatementKind::For(each) => self.for_loop(each, span),
        }
    }

    fn leave(&mut self, value: Option<&'a Expr>, span: Span) -> Checked<()> {
        let Some(call) = &self.call else { return self.cx.fail(span, Rule::OutsideFunction) };
        let result = match (call.result.clone(), value) {
            (None, None) => None,
            (None, Some(value)) => match self.operand(value, None)? {
                Operand::Nothing => None,
                _ => return self.cx.fail(value.span, Rule::UnwantedResult),
            },
            (Some(_), None) => return self.cx.fail(span, Rule::NeedsResult),
            (Some(Shape::Value(ty) | Shape::Constant(ty, _)), Some(expr)) => {
                let value = self.value(expr, Some(&ty))?;
                Some(self.result_bits(value, &ty, expr.span)?)
            }
            (Some(Shape::Accumulator), Some(expr)) => {
                let ty = self.cx.float_type(expr.span)?;
                let value = self.value(expr, Some(&ty))?;
                self.accumulate(value, expr.span)?;
                None
            }
            (Some(Shape::Reference(region)), Some(expr)) => {
                let value = self.value(expr, Some(&region.ty))?;
                self.store(&Location::start_of(region), value, expr.span)?;
                None
            }
        };
        self.announce_return(span);
        self.builder.leave(result, span);
        Ok(())
    }

    fn declare_let(&mut self, name: &Name, definition: &'a Definition) -> Checked<Operand> {
        let Some(expr) = &definition.value else { unreachable!("the grammar asks for a value") };
        if let ExprKind::Reference(target) = &expr.kind {
            let location = self.reference(target, None)?;
            if let Some(ty) = &definition.ty {
                let TypeKind::Reference { target: ty, .. } = &ty.kind else {
                    return self.cx.fail(expr.span, Rule::StoredReference);
                };
                self.must_refer_to(&self.scope.clone(), ty, &location, expr.span)?;
            }
            return Ok(Operand::Place(location));
        }
        let ty = self.cx.resolve_if_any(&self.scope, definition.ty.as_ref())?;
        let value = self.value(expr, ty.as_ref())?;
        let value = match &ty {
            Some(ty) => self.convert(value, ty, expr.span)?,
            None => value,
        };
        let value = match value {
            Operand::Integer(integer) => Operand::Integer(self.settle(integer)?),
            Operand::Scalar(_) | Operand::Function(_) | Operand::Cell { .. } => value,
            _ => {
                let ty = self.type_of(&value, expr.span)?;
                Operand::Place(self.snapshot(&name.text, value, &ty, expr.span)?)
            }
        };
        let bits = match &value {
            Operand::Integer(integer) => integer.computed(),
            Operand::Scalar(scalar) => Some(scalar.value),
            _ => None,
        };
        bits.into_iter().for_each(|bits| self.builder.name(bits, &name.text));
        Ok(value.through_let())
    }

    fn declare_var(&mut self, name: &Name, definition: &'a Definition) -> Checked<Binding> {
        let Some(ty) = self.cx.resolve_if_any(&self.scope, definition.ty.as_ref())? else {
            return self.cx.fail(name.span, Rule::VarNeedsType);
        };
        if ty.holds_sealed() && !self.in_library() {
            return self.cx.fail(name.span, Rule::TracedLocal);
        }
        self.cx.spend(ty.size() / 16, name.span)?;
        let span = definition.value.as_ref().map_or(name.span, |value| value.span);
        let value = definition.value.as_ref().and_then(|expr| {
            let value =
                self.value(expr, Some(&ty)).and_then(|value| self.convert(value, &ty, span));
            self.recover(value)
        });
        if ty.is_scalar() && self.debugged.is_none() && !self.referenced.contains(&*name.text) {
            let zero = Value::int(ty.width(), 0);
            let bits = value.map_or(Ok(zero), |value| self.bits(value, &ty, span))?;
            return Ok(Binding::Variable(self.builder.declare(&name.text, bits), ty));
        }
        let home = match value.unwrap_or_else(|| zero(&ty, span)) {
            Operand::Place(result) if result.region.access == Access::Temporary => result,
            value => {
                let home = self.local(&name.text, &ty, name.span);
                self.store(&home, value, span)?;
                home
            }
        };
        Ok(Binding::Operand(Operand::Place(home.with_access(Access::Variable))))
    }

    fn assign(
        &mut self,
        target: &'a Expr,
        op: Option<BinaryOp>,
        expr: &'a Expr,
        span: Span,
    ) -> Checked<()> {
        let local = target.as_name().and_then(|name| self.scope.local(name)).cloned();
        let old = self.operand(target, None)?;
        let ty = match (&local, &old) {
            (Some(Binding::Variable(_, ty)), _) => ty.clone(),
            (_, Operand::Place(location)) => {
                self.must_be_writable(location, target.span)?;
                location.region.ty.clone()
            }
            (Some(_), Operand::Wide(wide)) => wide.ty.clone(),
            (Some(_), _) => return self.cx.fail(target.span, Rule::ChangesLet),
            (None, _) if old.known().is_some() && target.as_name().is_some() => {
                return self.cx.fail(target.span, Rule::ChangesConstant);
            }
            (None, _) => return self.cx.fail(target.span, Rule::NotAVariable),
        };
        let (value, span) = match op {
            Some(op) => {
                let left = (self.read(old.clone(), target.span)?, target.span);
                (self.update(op, left, expr, span)?, span)
            }
            None => (self.value(expr, Some(&ty))?, expr.span),
        };
        self.effects += 1;
        match (local, old) {
            (Some(Binding::Variable(slot, _)), _) => {
                let bits = self.bits(value, &ty, span)?;
                self.builder.set(slot, bits);
                Ok(())
            }
            (_, Operand::Place(location)) => {
                self.store(&location, value, span)?;
                if ty.is_screen() { self.change_screen(span) } else { Ok(()) }
            }
            (_, Operand::Wide(_)) => self.accumulate(value, span).map(drop),
            _ => unreachable!("only variables and places come this far"),
        }
    }
}

fn zero(ty: &Type, span: Span) -> Operand {
    if ty.is_scalar() { Operand::constant(ty, 0, span) } else { Operand::Bundle(Bundle::zero(ty)) }
}
