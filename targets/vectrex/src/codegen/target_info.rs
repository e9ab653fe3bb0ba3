//! What the shared passes are told about the 6809.

use super::lower::{chain_cycles, selects_bulk};
use terzet_ir::{BinaryOp, Const, Type};
use terzet_passes::{Cost, Pointers, TargetInfo};

pub fn target_info() -> TargetInfo {
    TargetInfo {
        word: Type::I16,
        narrow_is_cheaper: true,
        register_bytes: 8,
        accumulator: true,
        cheap_ordering: true,
        cheap_tables: true,
        binary_cost,
        selects_bulk,
        call_cost: cost(13, 4),
        rom_bytes: 0x8000,
        inline_limit: 80,
        unroll_limit: 400,
        instruction_bytes: 2,
        structured: false,
        passes: crate::passes::PASSES,
    }
}

/// No variable lies above $CBFF, and offsets of up to 127 take one cycle.
pub const POINTERS: Pointers = Pointers {
    ty: Type::I16,
    may_join: super::groups::may_join,
    headroom: 0x3000,
    reach: 128,
    registers: 3,
};

/// The simplest instruction is taken to be three cycles and two bytes.
fn cost(cycles: u32, bytes: u32) -> Cost {
    Cost { time: cycles * 10 / 3, size: bytes * 5 }
}

fn binary_cost(op: BinaryOp, ty: Type, right: Option<Const>) -> Option<Cost> {
    use BinaryOp::*;
    let (size, right) = (ty.bytes(), right.map(Const::unsigned));
    Some(match (op, size, right) {
        (Add | Sub | And | Or | Xor, 1, _) => cost(3, 2),
        (Add | Sub | And | Or | Xor, 2, _) => cost(6, 3),
        (Add | Sub | And | Or | Xor, ..) => cost(34, 14),
        (Shl | ShrU | ShrS, 4, Some(count)) => cost(10 + 26 * (count % 8), 4 + 10 * (count % 8)),
        (Shl | ShrU | ShrS, _, Some(count)) => {
            let moved = u32::from(count >= 8);
            let steps = count % 8 * (size - moved.min(size - 1));
            cost(2 * steps + 4 * moved, steps + 2 * moved)
        }
        // Products by constants become shifts and additions here wherever that is quicker.
        (Mul, 1, Some(factor)) => cost((chain_cycles(factor as u16) / 3).min(9), 3),
        (Mul, 2, Some(factor @ ..=255)) => cost(chain_cycles(factor as u16).min(47), 10),
        (Mul, 2, Some(factor)) => cost(chain_cycles(factor as u16).min(70), 18),
        (Mul | MulHigh, 1, _) => cost(15, 3),
        (Mul, 2, None) => cost(76, 22),
        (MulHigh, 2, _) => cost(120, 42),
        _ => return None,
    })
}
