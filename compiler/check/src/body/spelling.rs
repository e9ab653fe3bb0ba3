//! Notes the names behind the game's constant values.

use super::Body;
use crate::operand::Operand;
use crate::types::Type;
use std::sync::Arc;
use terzet_ir::spelling::{Formula, Term};
use terzet_syntax::ast::{BinaryOp, Expr, ExprKind};
use terzet_syntax::prompts;

/// A longer formula would not fit a line.
const MOST_TERMS: usize = 7;

impl Body<'_, '_> {
    pub(super) fn note_spelling(&mut self, expr: &Expr, operand: &Operand) {
        if self.in_library() {
            return;
        }
        let value = match operand {
            Operand::Integer(integer) => integer.known().and_then(|it| it.try_into().ok()),
            Operand::Scalar(scalar) if scalar.ty != Type::Bool => {
                scalar.known().map(|it| it as i32)
            }
            // A shape or a song.
            Operand::Bundle(bundle) if bundle.ty.size() == 1 => {
                bundle.columns[0][0].as_const().map(|it| it.unsigned() as i32)
            }
            _ => None,
        };
        let Some(value) = value else { return };
        let named = |name: String| match operand {
            Operand::Integer(_) => Formula::from([Term::Constant(name, value)]),
            _ => Formula::from([Term::Symbol(name, value)]),
        };
        let formula = match &expr.kind {
            ExprKind::Name(name) if self.cx.modules.local(expr).is_none() => {
                Some(named(name.to_string()))
            }
            ExprKind::Member(_, name)
                if operand.ty() == Some(Type::Art) && name.text.starts_with(char::is_uppercase) =>
            {
                Some(named(name.text.to_string()))
            }
            ExprKind::Member(base, name) => {
                base.as_name().map(|it| named(format!("{it}.{}", name.text)))
            }
            ExprKind::Text(text) => Some(named(format!("text {}", prompts::spelt(text)))),
            ExprKind::Binary(op, left, right) => self.joined(*op, [left, right]),
            _ => None,
        };
        let spellings = &mut Arc::make_mut(&mut self.cx.program.spellings).expressions;
        spellings.extend(formula.map(|formula| (expr.span, value, formula)));
    }

    fn joined(&self, op: BinaryOp, operands: [&Expr; 2]) -> Option<Formula> {
        let spelt = |expr: &Expr| match expr.kind {
            ExprKind::Integer(number) => {
                number.try_into().ok().map(|it| (it, Formula::from([Term::Number(it)])))
            }
            _ => {
                let spellings = self.cx.program.spellings.within(expr.span);
                let mut own = spellings
                    .take_while(|it| it.0.start == expr.span.start)
                    .filter(|it| it.0 == expr.span);
                // One that has several values could be joined to the wrong one.
                own.next().filter(|_| own.next().is_none()).map(|it| (it.1, it.2.clone()))
            }
        };
        let ((a, left), (b, right)) = (spelt(operands[0])?, spelt(operands[1])?);
        let sign = match op {
            BinaryOp::Add => '+',
            BinaryOp::Sub => '-',
            BinaryOp::Mul => '*',
            BinaryOp::Div if a >= 0 && b > 0 => '/',
            _ => return None,
        };
        let terms = [&left[..], &right, &[Term::Operator(sign)]].concat();
        let has_name = terms.iter().any(|it| matches!(it, Term::Constant(..)));
        (has_name && terms.len() <= MOST_TERMS).then(|| terms.into())
    }
}
