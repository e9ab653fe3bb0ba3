//! Exact arithmetic makes the formulas of fixed point wider than they need be computed.

use std::cell::LazyCell;
use terzet_ir::{BinaryOp::*, Condition, Conversion, Function, Op, Type, Value};
use terzet_passes::edit::{Builder, Definitions, Expr, rewrite_insts};
use terzet_passes::{Context, Facts, Interval};

pub fn narrow_scaling(function: &mut Function, cx: Context<'_>) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Binary(Mul | DivS, ..))) {
        return false;
    }
    let (definitions, uses) = (Definitions::of(function), function.use_counts());
    let sole = |value: Value| {
        definitions.expr(value).filter(|_| value.as_var().is_some_and(|it| uses[it] == 1))
    };
    let facts = LazyCell::new(|| Facts::with_bounds(cx.program, function));
    let quotients = function.insts().filter(|inst| matches!(inst.op, Op::Binary(DivS, ..)));
    let short: Vec<_> = quotients
        .filter_map(|inst| inst.result.filter(|&it| function.type_of(it) == Type::I32))
        .filter(|&it| facts.of(it).signed.within(Interval::signed(Type::I16)))
        .collect();
    drop(facts);
    let mut changed = false;
    rewrite_insts(function, |builder, mut inst| {
        let better = match inst.op {
            Op::Binary(Mul, a, b) if a != b && b.as_var().is_some() => {
                [(a, b), (b, a)].into_iter().find_map(|(gap, by)| {
                    product_of_difference(builder, &definitions, definitions.expr(gap)?, by)
                })
            }
            Op::Binary(ShrU, value, Value::Const(count)) => {
                sole(value).and_then(|it| fraction(builder, &definitions, it, count.unsigned()))
            }
            Op::Binary(DivS, value, Value::Const(by))
                if inst.result.is_some_and(|it| short.contains(&it)) =>
            {
                short_quotient(builder, value, by.unsigned())
            }
            _ => None,
        };
        changed |= better.is_some();
        inst.op = better.unwrap_or(inst.op);
        builder.keep(inst);
    });
    changed
}

/// `(to - from) * share`, as in interpolation. The gap has one bit more than its terms, and that bit
/// only takes the share away from the product's upper half.
fn product_of_difference(
    builder: &mut Builder<'_>,
    definitions: &Definitions,
    gap: Expr,
    by: Value,
) -> Option<Op> {
    let Expr::Binary(Sub, a, b) = gap else { return None };
    let ty = builder.function.type_of(by);
    let half = Some(Type::holding(ty.bits() / 2)).filter(|&it| it >= Type::I8 && it < ty)?;
    let narrow = |value| match definitions.expr(value)? {
        Expr::Convert(extension, it) if builder.function.type_of(it) == half => {
            Some((extension, it))
        }
        _ => None,
    };
    let ((extension, a), (_, b)) = narrow(a).zip(narrow(b)).filter(|(a, b)| a.0 == b.0)?;
    let less = if extension == Conversion::SignExtend { Condition::LtS } else { Condition::LtU };
    let (gap, is_negative) = (builder.binary(Sub, a, b), builder.compare(less, a, b));
    let share = builder.resize(by, half);
    let excess = builder.compute(half, Op::Select(is_negative, share, Value::int(half, 0)));
    let [gap, excess] = [gap, excess].map(|it| builder.resize(it, ty));
    let product = builder.binary(Mul, gap, by);
    Some(Op::Binary(Sub, product, builder.binary(Shl, excess, Value::int(Type::I8, half.bits()))))
}

/// `byte * 3 >> 2` is the high byte of `byte * 192`.
fn fraction(
    builder: &mut Builder<'_>,
    definitions: &Definitions,
    product: Expr,
    count: u32,
) -> Option<Op> {
    let Expr::Binary(Mul, word, Value::Const(factor)) = product else { return None };
    let Expr::Convert(Conversion::ZeroExtend, byte) = definitions.expr(word)? else { return None };
    let is_byte = factor.ty() == Type::I16 && builder.function.type_of(byte) == Type::I8;
    (is_byte && (2..8).contains(&count) && factor.unsigned() < 1 << count).then_some(())?;
    let factor = Value::int(Type::I8, factor.unsigned() << (8 - count));
    Some(Op::Convert(Conversion::ZeroExtend, builder.binary(MulHigh, byte, factor)))
}

/// A long number over a small power of two, where the quotient is a word: that is rounded, and not the number.
fn short_quotient(builder: &mut Builder<'_>, value: Value, by: u32) -> Option<Op> {
    (by.is_power_of_two() && (2..=256).contains(&by)).then_some(())?;
    // The floor may be one less than a word holds, so its sign is read from the long value.
    let floor = builder.binary(ShrS, value, Value::int(Type::I8, by.ilog2()));
    let is_negative = builder.compare(Condition::LtS, floor, Value::int(Type::I32, 0));
    let (floor, low) = (builder.resize(floor, Type::I16), builder.resize(value, Type::I8));
    let rest = builder.binary(And, low, Value::int(Type::I8, by - 1));
    let is_inexact = builder.compare(Condition::Ne, rest, Value::int(Type::I8, 0));
    let next = builder.binary(Add, floor, Value::int(Type::I16, 1));
    let ceiling = builder.compute(Type::I16, Op::Select(is_inexact, next, floor));
    let quotient = builder.compute(Type::I16, Op::Select(is_negative, ceiling, floor));
    Some(Op::Convert(Conversion::SignExtend, quotient))
}
