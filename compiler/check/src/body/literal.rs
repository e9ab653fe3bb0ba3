//! Array and struct literals.

use super::Body;
use crate::errors::{Checked, Problem, Rule};
use crate::operand::{Bundle, Operand, Scalar};
use crate::types::{IntType, Type};
use terzet_ir::Span;
use terzet_syntax::ast::{Expr, Name};

impl<'a> Body<'_, 'a> {
    pub(super) fn array(
        &mut self,
        exprs: &'a [Expr],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Operand> {
        let mut element = hint.and_then(Type::element).cloned();
        let mut values = Vec::new();
        for expr in exprs {
            let value = self.value(expr, element.as_ref())?;
            let value = self.first_class(value, expr.span)?;
            if element.is_none() && values.is_empty() && !matches!(value, Operand::Integer(_)) {
                element = Some(self.type_of(&value, expr.span)?);
            }
            // What is in memory or the accumulator is read now, before a later element can change it.
            values.push(match (&value, &element) {
                (Operand::Place(_) | Operand::Wide(_), Some(ty)) => {
                    Operand::Bundle(self.bundle(value, ty, expr.span)?)
                }
                _ => value,
            });
        }
        let Some(element) = element.or_else(|| common_integer(&values)) else {
            return self.cx.fail(span, Rule::EmptyArray);
        };
        let ty = self.cx.array_of(element.clone(), exprs.len() as i128, span)?;
        let elements = values.into_iter().zip(exprs);
        let elements = elements.map(|(value, expr)| self.bundle(value, &element, expr.span));
        Ok(Operand::Bundle(Bundle::join(ty, elements.collect::<Checked<_>>()?)))
    }

    pub(super) fn repeat(
        &mut self,
        expr: &'a Expr,
        count: &'a Expr,
        hint: Option<&Type>,
    ) -> Checked<Operand> {
        let element = hint.and_then(Type::element).cloned();
        let value = self.value(expr, element.as_ref())?;
        let value = self.first_class(value, expr.span)?;
        let element = element.map_or_else(|| self.type_of(&value, expr.span), Ok)?;
        let len = self.cx.constant_integer(&self.scope, count)?;
        let ty = self.cx.array_of(element.clone(), len, count.span)?;
        self.cx.spend(ty.size() / 16, count.span)?;
        let one = self.bundle(value, &element, expr.span)?;
        let columns = one.columns.iter().map(|column| column.repeat(len as usize)).collect();
        Ok(Operand::Bundle(Bundle { ty, columns }))
    }

    /// A struct, or a variant with its state. Members that are not given are zero.
    pub(super) fn record(
        &mut self,
        path: &'a Expr,
        cells: &'a [(Name, Expr)],
        hint: Option<&Type>,
        span: Span,
    ) -> Checked<Operand> {
        let named = self.operand(path, None)?;
        let ty = match (&named, hint) {
            (Operand::Generic(item), Some(ty @ Type::Record(record))) if record.item == *item => {
                ty.clone()
            }
            (Operand::Generic(item), _) => {
                self.cx.instantiate(&self.scope, *item, &[], path.span)?
            }
            (Operand::Type(ty), _) if ty.as_enum().is_none() => ty.clone(),
            (Operand::Scalar(variant), _) if variant.known().is_some() => {
                self.type_of(&named, span)?
            }
            _ => Type::Bool,
        };
        if matches!(named, Operand::Type(Type::Flags(_))) && cells.is_empty() {
            return Ok(Operand::constant(&ty, 0, span));
        }
        let Type::Record(record) = &ty else {
            return self.cx.mismatch(path.span, "a struct, or a variant with state", &named);
        };
        self.cx.spend(ty.size() / 16, span)?;
        let mut bundle = Bundle::zero(&ty);
        let mut owner = format!("`{ty}`");
        let mut members: Vec<_> = record.members.iter().collect();
        if let (Operand::Scalar(variant @ Scalar { value, .. }), Some(tag)) = (&named, &record.tag)
        {
            bundle.columns[0][0] = *value;
            let variant = self.cx.variant(tag, variant.known().unwrap_or(0));
            members.retain(|member| variant.state.iter().any(|own| own.name.text == member.name));
            owner = format!("`{ty}.{}`", variant.name.text);
        }
        for (name, expr) in cells {
            let Some(member) = members.iter().find(|member| member.name == name.text) else {
                let names = members.iter().map(|member| &*member.name);
                return self.cx.fail(name.span, Problem::no_member(owner, &name.text, names));
            };
            let value = self.value(expr, Some(&member.ty))?;
            let part = self.bundle(value, &member.ty, expr.span)?;
            for (&column, values) in member.columns.iter().zip(part.columns) {
                bundle.columns[column] = values;
            }
        }
        Ok(Operand::Bundle(bundle))
    }
}

/// The narrowest type that holds every integer, and is as wide as their operands.
fn common_integer(values: &[Operand]) -> Option<Type> {
    let integers = values.iter().filter_map(|value| match value {
        Operand::Integer(integer) => Some((integer.range, integer.operand_bits)),
        _ => None,
    });
    let (range, bits) = integers.reduce(|a, b| (a.0.union(b.0), a.1.max(b.1)))?;
    Some(Type::Int(IntType::for_operands(range, bits)))
}
