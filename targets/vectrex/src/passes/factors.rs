//! `mul` is unsigned, and to correct it for a sign takes a test. Where one factor stays the same
//! through a loop, the signs can be settled before it: `x * g` is `(x ^ flip) * |g| - flip * |g|`.

use crate::codegen::chain_cycles;
use terzet_ir::{BinaryOp, Conversion, Function, Op, Type, Value};
use terzet_passes::edit::{Builder, Definitions, Expr};
use terzet_passes::{Context, Invariants, Nest};

/// A loop must repeat this often to repay the preparation.
const FEWEST_RUNS: f32 = 3.0;
/// Of a product with a constant, made this way.
const CYCLES: u32 = 19;

/// A byte that has been extended to a word.
#[derive(Clone, Copy)]
struct Factor {
    byte: Value,
    is_signed: bool,
}

pub fn settle_signs(function: &mut Function, cx: Context<'_>) -> bool {
    let is_product = |op: &Op| matches!(op, Op::Binary(BinaryOp::Mul, ..));
    if !cx.may_hurry(function) || !function.insts().any(|inst| is_product(&inst.op)) {
        return false;
    }
    let Some(nest) = Nest::of(function) else { return false };
    let (definitions, rates) =
        (Definitions::of(function), cx.rates(function, &nest.cfg, &nest.loops));
    let factor = |value: Value| match (value, definitions.expr(value)) {
        (Value::Const(it), _) => ((-128..256).contains(&it.signed())
            && chain_cycles(it.unsigned() as u16) > CYCLES)
            .then(|| Factor {
                byte: Value::int(Type::I8, it.signed()),
                is_signed: it.signed() < 0,
            }),
        (_, Some(Expr::Convert(extension, byte))) if extension != Conversion::Truncate => {
            Some(Factor { byte, is_signed: extension == Conversion::SignExtend })
        }
        _ => None,
    };
    let mut products = Vec::new();
    for of in nest.loops.all.keys() {
        let invariants = std::cell::LazyCell::new(|| Invariants::of(function, cx, &nest, of));
        let is_fixed = |it: Factor| invariants.as_ref().is_some_and(|all| all.contains(it.byte));
        let is_busy = |&&block: &&_| {
            nest.loops.innermost(block) == Some(of)
                && rates[block] >= FEWEST_RUNS * rates[nest.preheader(of)]
        };
        for &block in nest.loops.all[of].blocks.iter().filter(is_busy) {
            for (position, inst) in function.blocks[block].insts.iter().enumerate() {
                if let Op::Binary(BinaryOp::Mul, a, b) = inst.op
                    && let Some((one, other)) = factor(a).zip(factor(b))
                    && [a, one.byte, other.byte].map(|it| function.type_of(it))
                        == [Type::I16, Type::I8, Type::I8]
                    && (one.is_signed || other.is_signed)
                    && is_fixed(one) != is_fixed(other)
                {
                    products.push((
                        block,
                        position,
                        if is_fixed(one) { [other, one] } else { [one, other] },
                    ));
                }
            }
        }
    }
    for &(block, position, [varying, fixed]) in products.iter().rev() {
        let mut rest = function.blocks[block].insts.split_off(position);
        rest[0].op = product(&mut Builder { function, block, span: rest[0].span }, varying, fixed);
        function.blocks[block].insts.append(&mut rest);
    }
    nest.finish(function, !products.is_empty())
}

/// Hoisting then takes out all that comes of the fixed factor alone.
fn product(builder: &mut Builder<'_>, varying: Factor, fixed: Factor) -> Op {
    use BinaryOp::*;
    let byte = |number: u8| Value::int(Type::I8, number);
    let sign = if fixed.is_signed { builder.binary(ShrS, fixed.byte, byte(7)) } else { byte(0) };
    let size = builder.binary(Xor, fixed.byte, sign);
    let size = builder.binary(Sub, size, sign);
    let flip = builder.binary(Xor, sign, byte(if varying.is_signed { 0x80 } else { 0 }));
    let flipped = builder.binary(Xor, varying.byte, flip);
    let [flipped, flip, size] = [flipped, flip, size].map(|it| builder.resize(it, Type::I16));
    Op::Binary(Sub, builder.binary(Mul, flipped, size), builder.binary(Mul, flip, size))
}
