//! The runtime's routines for operators that a machine may lack.

use super::{Checks, Context};
use crate::errors::Checked;
use std::collections::BTreeMap;
use terzet_ir::{BinaryOp, Func, Op, Span, Type as Width};

type Support = BTreeMap<(BinaryOp, Width), Func>;

const SUPPORT: [(BinaryOp, &str); 9] = [
    (BinaryOp::DivU, "div_u"),
    (BinaryOp::DivS, "div_s"),
    (BinaryOp::RemU, "rem_u"),
    (BinaryOp::RemS, "rem_s"),
    (BinaryOp::MulHigh, "mul_high"),
    (BinaryOp::Mul, "mul"),
    (BinaryOp::Shl, "shl"),
    (BinaryOp::ShrU, "shr_u"),
    (BinaryOp::ShrS, "shr_s"),
];

/// The optimiser may turn an operator into any of the same or a lower rank.
fn rank(op: BinaryOp) -> u8 {
    match op {
        _ if op.is_division() => 3,
        BinaryOp::Mul | BinaryOp::MulHigh => 2,
        _ => op.is_shift().into(),
    }
}

impl Context<'_> {
    /// Adds the runtime's routines for the operators in use, which may use others in turn.
    /// A layer's `operators` come before the portable ones.
    pub(super) fn reach_with_support(
        &mut self,
        mut roots: Vec<Func>,
        will_shift: bool,
    ) -> Checked<(Vec<Func>, Support)> {
        let (mut support, mut served) = (BTreeMap::new(), 0);
        loop {
            let reached = self.reach(&roots, Span::default())?;
            let insts = reached.iter().flat_map(|&func| self.program.functions[func].insts());
            let ranks =
                insts.map(|inst| if let Op::Binary(op, ..) = inst.op { rank(op) } else { 0 });
            let needed = ranks.fold(if will_shift { rank(BinaryOp::Shl) } else { 0 }, u8::max);
            let arithmetic = self.modules.library_module("arithmetic");
            let Some(arithmetic) = arithmetic.filter(|_| needed > served) else {
                return Ok((reached, support));
            };
            served = needed;
            for (op, name) in SUPPORT.into_iter().filter(|&(op, _)| rank(op) <= needed) {
                for width in [Width::I8, Width::I16, Width::I32] {
                    let name = format!("{name}_{}", width.bits());
                    let mut modules =
                        self.modules.library_module("operators").into_iter().chain([arithmetic]);
                    if let Some(item) = modules.find_map(|it| self.modules.function(it, &name)) {
                        let func = self.scalar_instance(item, Checks::None)?;
                        support.insert((op, width), func);
                        roots.push(func);
                    }
                }
            }
        }
    }
}
