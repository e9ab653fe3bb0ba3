//! The built-in functions with which the library saves variables.

use super::Body;
use crate::errors::Checked;
use crate::exact::Integer;
use crate::modules::Link;
use crate::operand::{Bundle, Location, Operand};
use crate::types::{IntType, Type};
use terzet_ir::{Span, Type as Width, Value};
use terzet_syntax::ast::{Expr, ExprKind};

/// With ` Save` and a mark, it is as long a name as the Finder takes.
const LONGEST_NAME: usize = 21;

impl<'a> Body<'_, 'a> {
    /// The columns of `stored(is_document, T)`, if that is the expression.
    pub(super) fn stored(&mut self, expr: &'a Expr) -> Checked<Option<Vec<Location>>> {
        let ExprKind::Call(callee, args) = &expr.kind else { return Ok(None) };
        let (Some(Link::BuiltIn("stored")), [kind, ty]) =
            (self.cx.modules.link_of(callee), &args[..])
        else {
            return Ok(None);
        };
        let is_document = self.cx.holds(&self.scope, kind)?;
        match self.operand(ty, None)? {
            Operand::Type(ty) => self.cx.stored_columns(is_document, ty.width()).map(Some),
            other => self.cx.mismatch(ty.span, "a type", &other),
        }
    }

    pub(super) fn stored_figure(
        &mut self,
        name: &str,
        kind: &'a Expr,
        span: Span,
    ) -> Checked<Operand> {
        let is_document = self.cx.holds(&self.scope, kind)?;
        let figure = match name {
            "stored_bytes" => self.cx.stored_bytes(is_document)?,
            _ => self.cx.stored_layout(is_document)?,
        };
        Ok(Operand::Integer(Integer::bare(figure, span)))
    }

    /// As an array of the characters that any file's name may have.
    pub(super) fn game_name(&mut self, span: Span) -> Checked<Operand> {
        let name =
            self.cx.modules.game.chars().filter(|&it| it.is_ascii_alphanumeric() || it == ' ');
        let name: String = name.take(LONGEST_NAME).collect();
        let name = if name.is_empty() { "Game" } else { &name };
        let ty = self.cx.array_of(Type::Int(IntType::U8), name.len() as i128, span)?;
        let columns = vec![name.bytes().map(|it| Value::int(Width::I8, u32::from(it))).collect()];
        Ok(Operand::Bundle(Bundle { ty, columns }))
    }
}
