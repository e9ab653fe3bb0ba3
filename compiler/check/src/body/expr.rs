//! Expressions: which part of the checker each kind goes to.

use super::Body;
use super::branch::Want;
use super::literal::Elements;
use crate::errors::{Checked, Problem, Rule, Stop};
use crate::exact::{Integer, Origin};
use crate::modules::Link;
use crate::operand::{Binding, Operand, Scalar};
use crate::types::Type;
use terzet_ir::{Span, Value};
use terzet_syntax::Node;
use terzet_syntax::ast::{Expr, ExprKind};

impl<'a> Body<'_, 'a> {
    /// What an expression stands for. Memory is not read yet. `hint` gives a literal its type.
    pub(super) fn operand(&mut self, expr: &'a Expr, hint: Option<&Type>) -> Checked<Operand> {
        self.cx.descend(expr.span)?;
        let mut operand = self.dispatch(expr, hint);
        self.cx.ascend();
        if let Ok(Operand::Integer(integer)) = &mut operand {
            integer.span = expr.span;
        }
        operand.iter().for_each(|operand| self.note_spelling(expr, operand));
        self.observe(Node::Expr(expr), operand.as_ref());
        operand
    }

    fn dispatch(&mut self, expr: &'a Expr, hint: Option<&Type>) -> Checked<Operand> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(value) => Ok(Operand::Integer(Integer::bare(*value, span))),
            ExprKind::Float(text) => self.float_literal(text, span),
            _ if self.is_formula(expr) => self.formula(expr, hint),
            ExprKind::Bool(value) => Ok(truth(*value, Origin::Constant)),
            ExprKind::Text(text) => Ok(Operand::Scalar(self.cx.text(text))),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Member(base, name) => {
                let base = self.operand(base, None)?;
                self.member(base, name)
            }
            ExprKind::Index(base, index) => self.index(base, index, span),
            ExprKind::Call(callee, args) => self.call(callee, args, span),
            ExprKind::Reference(_) => self.cx.fail(span, Rule::StoredReference),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, span),
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.value(left, None), self.value(right, None));
                self.binary(*op, (a?, left.span), (b?, right.span), span)
            }
            ExprKind::Compare(how, left, right) => self.compare(*how, left, right, span),
            ExprKind::Logical(..) => self.logical(expr),
            ExprKind::Cast(value, ty) => self.cast(value, ty, span),
            ExprKind::Array(elements) => self.array(elements, Elements::Like(hint), span),
            ExprKind::Repeat(element, count) => self.repeat(element, count, Elements::Like(hint)),
            ExprKind::Record(path, cells) => self.record(path, cells, hint, span),
            ExprKind::Block(_) | ExprKind::If(..) | ExprKind::Match(..) => {
                self.branching(expr, Want::Value(hint))
            }
        }
    }

    /// Like `operand`, but a scalar in memory is read now.
    pub fn value(&mut self, expr: &'a Expr, hint: Option<&Type>) -> Checked<Operand> {
        let operand = self.operand(expr, hint)?;
        self.read(operand, expr.span)
    }

    pub(super) fn read(&mut self, operand: Operand, span: Span) -> Checked<Operand> {
        match operand {
            Operand::Place(location) if location.region.ty.is_scalar() => {
                self.load(&location, span)
            }
            other => Ok(other),
        }
    }

    pub(super) fn integer(&mut self, expr: &'a Expr) -> Checked<Integer> {
        let value = self.value(expr, None)?;
        self.as_integer(value, expr.span)
    }

    pub(super) fn as_integer(&mut self, value: Operand, span: Span) -> Checked<Integer> {
        match value {
            Operand::Integer(integer) => Ok(integer),
            other => self.cx.mismatch(span, "an integer", &other),
        }
    }

    pub(super) fn boolean(&mut self, expr: &'a Expr) -> Checked<Scalar> {
        match self.value(expr, None)? {
            Operand::Scalar(scalar @ Scalar { ty: Type::Bool, .. }) => Ok(scalar),
            Operand::Integer(_) => self.cx.fail(expr.span, Rule::NotACondition),
            other => self.cx.mismatch(expr.span, "`bool`", &other),
        }
    }

    /// A scalar of which nothing is known but its type.
    pub(super) fn typed(&mut self, value: Value, ty: &Type, span: Span) -> Operand {
        match ty {
            Type::Int(int) => Operand::Integer(
                self.builder.computed(value, int.range(), span).declared_as(Some(*int)),
            ),
            _ => Operand::Scalar(Scalar { ty: ty.clone(), value, origin: Origin::Runtime }),
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Checked<Operand> {
        self.cx.spend(self.scope.locals.len() / 256, span)?;
        let declared = match self.cx.modules.link(span) {
            Some(Link::Local(declared)) => declared,
            link => return self.cx.global(link, self.scope.module, name, span),
        };
        match self.scope.local(declared).cloned() {
            Some(Binding::Operand(Operand::Integer(integer))) => {
                Ok(Operand::Integer(self.builder.recall(&integer, span)))
            }
            Some(Binding::Operand(operand)) => Ok(operand),
            Some(Binding::Variable(slot, ty)) => Ok(self.typed(self.builder.get(slot), &ty, span)),
            Some(Binding::Runtime) | None => {
                self.cx.fail(span, Problem::NotConstant(name.to_string()))
            }
            Some(Binding::Failed) => Err(Stop::Failed),
        }
    }
}

pub fn truth(value: bool, origin: Origin) -> Operand {
    Operand::Scalar(Scalar { ty: Type::Bool, value: Value::bool(value), origin })
}
