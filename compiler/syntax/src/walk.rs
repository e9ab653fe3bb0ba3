//! Walking the tree without naming every kind of node.

use crate::ast::{Block, Expr, ExprKind, Range, Statement, StatementKind, Type, TypeKind};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Block(&'a Block),
    Statement(&'a Statement),
    Expr(&'a Expr),
    Type(&'a Type),
}

impl<'a> Node<'a> {
    /// Visits this node and everything in it.
    pub fn each(self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(self);
        self.children(&mut |child| child.each(visit));
    }

    /// Visits the nodes directly in this one, in source order.
    pub fn children(self, visit: &mut dyn FnMut(Node<'a>)) {
        match self {
            Node::Block(block) => {
                block.statements.iter().for_each(|statement| visit(Node::Statement(statement)));
                block.tail.iter().for_each(|tail| visit(Node::Expr(tail)));
            }
            Node::Statement(statement) => in_statement(statement, visit),
            Node::Expr(expr) => in_expr(expr, visit),
            Node::Type(ty) => in_type(ty, visit),
        }
    }
}

fn in_range<'a>(range: &'a Range, visit: &mut dyn FnMut(Node<'a>)) {
    [&range.start].into_iter().chain(&range.end).map(Node::Expr).for_each(visit);
}

fn in_statement<'a>(statement: &'a Statement, visit: &mut dyn FnMut(Node<'a>)) {
    match &statement.kind {
        StatementKind::Declare(_, _, definition) => {
            definition.ty.iter().for_each(|ty| visit(Node::Type(ty)));
            definition.value.iter().map(Node::Expr).for_each(visit);
        }
        StatementKind::Assign(target, _, value) => {
            visit(Node::Expr(target));
            visit(Node::Expr(value));
        }
        StatementKind::Expr(expr) | StatementKind::Open(expr) => visit(Node::Expr(expr)),
        StatementKind::Return(value) => value.iter().map(Node::Expr).for_each(visit),
        StatementKind::Break | StatementKind::Continue => {}
        StatementKind::While(condition, body) => {
            condition.iter().for_each(|condition| visit(Node::Expr(condition)));
            visit(Node::Block(body));
        }
        StatementKind::For(each) => {
            in_range(&each.over, visit);
            visit(Node::Block(&each.body));
        }
    }
}

fn in_expr<'a>(expr: &'a Expr, visit: &mut dyn FnMut(Node<'a>)) {
    use ExprKind::*;
    match &expr.kind {
        Integer(_) | Float(_) | Bool(_) | Text(_) | Name(_) => {}
        Member(inner, _) | Reference(inner) | Unary(_, inner) => visit(Node::Expr(inner)),
        Index(a, b) | Binary(_, a, b) | Compare(_, a, b) | Logical(_, a, b) | Repeat(a, b) => {
            visit(Node::Expr(a));
            visit(Node::Expr(b));
        }
        Call(callee, args) => [&**callee].into_iter().chain(args).map(Node::Expr).for_each(visit),
        Cast(value, ty) => {
            visit(Node::Expr(value));
            visit(Node::Type(ty));
        }
        Array(elements) => elements.iter().map(Node::Expr).for_each(visit),
        Record(path, members) => {
            visit(Node::Expr(path));
            members.iter().for_each(|(_, value)| visit(Node::Expr(value)));
        }
        Block(block) => visit(Node::Block(block)),
        If(condition, yes, no) => {
            visit(Node::Expr(condition));
            [yes].into_iter().chain(no).for_each(|block| visit(Node::Block(block)));
        }
        Match(subject, arms) => {
            visit(Node::Expr(subject));
            for arm in arms {
                arm.patterns.iter().for_each(|pattern| in_range(pattern, visit));
                visit(Node::Block(&arm.body));
            }
        }
    }
}

fn in_type<'a>(ty: &'a Type, visit: &mut dyn FnMut(Node<'a>)) {
    match &ty.kind {
        TypeKind::Named { path, args } => {
            visit(Node::Expr(path));
            args.iter().for_each(|(_, value)| visit(Node::Expr(value)));
        }
        TypeKind::Array { element, len } => {
            visit(Node::Type(element));
            len.iter().for_each(|len| visit(Node::Expr(len)));
        }
        TypeKind::Function { params, result } => {
            params.iter().chain(result.as_deref()).map(Node::Type).for_each(visit);
        }
        TypeKind::If(condition, types) => {
            visit(Node::Expr(condition));
            types.iter().map(Node::Type).for_each(visit);
        }
        TypeKind::Reference { target, .. } => visit(Node::Type(target)),
    }
}
