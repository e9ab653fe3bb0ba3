//! `log`, and the points at which a debugger can stop.

use super::Body;
use crate::errors::{Checked, Problem};
use crate::operand::{Access, Location, Operand};
use crate::probes::{Local, Point, Statement};
use crate::program::{Checks, Seen};
use crate::types::{IntType, Type};
use terzet_ir::Span;
use terzet_syntax::Node;
use terzet_syntax::ast::{self, Expr, ExprKind, Name, StatementKind};

impl<'a> Body<'_, 'a> {
    pub(super) fn log(&mut self, args: &'a [Expr], span: Span) -> Checked<Operand> {
        if self.checks < Checks::Logged {
            return Ok(Operand::Nothing);
        }
        let mut shown = Vec::new();
        for arg in args {
            shown.push(match &arg.kind {
                ExprKind::Text(text) => Seen::Text(text.to_string()),
                _ => self.logged(arg)?,
            });
        }
        self.announce(Point::Log(span, shown), span);
        Ok(Operand::Nothing)
    }

    fn logged(&mut self, arg: &'a Expr) -> Checked<Seen> {
        let mut has_statements = false;
        Node::Expr(arg).each(&mut |node| {
            use StatementKind::{Expr, Open};
            has_statements |= matches!(node, Node::Statement(ast::Statement { kind, .. })
                if !matches!(kind, Expr(_) | Open(_)));
        });
        if has_statements {
            return self.cx.fail(arg.span, Problem::LogHasEffect("holds statements".into()));
        }
        let start = self.builder.mark();
        let value = self.value(arg, None)?;
        self.cx.logged.push((arg.span, self.builder.since(start)));
        let value = self.first_class(value, arg.span)?;
        match self.seen("logged", &value, arg.span)? {
            Some(seen) => Ok(seen),
            None => self.cx.mismatch(arg.span, "a value", &value),
        }
    }

    /// Lets a debugger stop before the statement at `span`.
    pub(super) fn announce_line(&mut self, span: Span) {
        if let Some(function) = self.debugged {
            let statement = Statement { span, function, innermost: self.innermost };
            self.announce(Point::Line(statement), span);
        }
    }

    pub(super) fn announce_return(&mut self, span: Span) {
        if self.debugged.is_some() {
            self.announce(Point::Return, span);
        }
    }

    fn announce(&mut self, point: Point<Seen>, span: Span) {
        if self.builder.current().is_some() {
            let call = self.cx.probe(point);
            self.builder.perform(call, span);
        }
    }

    /// Lets a debugger read a name that is coming into scope.
    pub(super) fn expose_local(&mut self, name: &Name, operand: &Operand) -> Checked<()> {
        // What cannot be shown must still hide an outer name.
        let view = self.seen(&name.text, operand, name.span)?;
        let view = view.unwrap_or_else(|| Seen::Text(operand.describe()));
        let locals = &mut self.cx.probes.locals;
        let outer = self.innermost.replace(locals.len());
        locals.push(Local { name: name.text.to_string(), view, outer });
        Ok(())
    }

    /// Puts a value where it can be read from outside, unless it is no value.
    fn seen(&mut self, name: &str, operand: &Operand, span: Span) -> Checked<Option<Seen>> {
        Ok(Some(match operand {
            Operand::Integer(integer) if let Some(number) = integer.known() => {
                Seen::Constant(number as i64, Type::Int(IntType::holding(integer.range)))
            }
            Operand::Scalar(scalar) if let Some(number) = scalar.known() => {
                Seen::Constant(number.into(), scalar.ty.clone())
            }
            Operand::Place(location) if location.region.access != Access::Hidden => {
                self.cx.expose(location);
                let index = location.index.clone().map(Operand::Integer);
                let index = index.map(|index| self.exposed_copy(name, index, span)).transpose()?;
                Seen::Stored(location.clone(), index.map(|copy| copy.region))
            }
            Operand::Integer(_) | Operand::Scalar(_) | Operand::Bundle(_) | Operand::Wide(_) => {
                Seen::Stored(self.exposed_copy(name, operand.clone(), span)?, None)
            }
            _ => return Ok(None),
        }))
    }

    fn exposed_copy(&mut self, name: &str, value: Operand, span: Span) -> Checked<Location> {
        let (ty, value) = match value {
            Operand::Integer(integer) => {
                let integer = self.settle(integer)?;
                let integer = self.builder.recall(&integer, span);
                (Type::Int(IntType::holding(integer.range)), Operand::Integer(integer))
            }
            other => (other.ty().expect("it is a value"), other),
        };
        let home = self.local(name, &ty, span);
        self.cx.expose(&home);
        self.store(&home, value, span)?;
        Ok(home)
    }
}
