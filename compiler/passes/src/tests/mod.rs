//! Tests of whole passes.

mod files;

use crate::{Cost, Description};
use terzet_ir::{BinaryOp, Type};

/// One with only bytes, one with words and a multiplier, and a structured one with wide cells.
fn machines() -> [Description; 3] {
    let bytes = Description {
        word: Type::I8,
        narrow_is_cheaper: true,
        register_bytes: 14,
        memory_operands: false,
        binary_cost: |op, ty, right| {
            let is_plain = matches!(
                op,
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
            );
            (is_plain || op.is_shift() && right.is_some())
                .then_some(Cost { time: 10, size: 10 } * ty.bytes())
        },
        call_cost: Cost { time: 30, size: 10 },
        rom_bytes: 4096,
        longest_copy: 40,
        longest_unrolling: 0,
        instruction_bytes: 2,
        structured: false,
    };
    let words = Description {
        word: Type::I16,
        binary_cost: |op, _, _| (!op.is_division()).then_some(Cost { time: 10, size: 10 }),
        memory_operands: true,
        longest_unrolling: 100,
        rom_bytes: 1 << 20,
        ..bytes
    };
    let cells = Description {
        word: Type::I32,
        narrow_is_cheaper: false,
        binary_cost: |op, _, _| {
            Some(Cost { time: if op.is_division() { 200 } else { 10 }, size: 10 })
        },
        memory_operands: false,
        longest_unrolling: 0,
        structured: true,
        ..words
    };
    [bytes, words, cells]
}
