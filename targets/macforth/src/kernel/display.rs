//! The canvas, and how it reaches the window.

use super::globals::*;
use super::primitives::address;
use super::{POP_TOP, TOP};
use crate::m68000::syntax::*;

// A bitmap's fields.
const BASE_ADDRESS: Ea = BITMAP.at(0);
const STRIP_ROW_BYTES: Ea = BITMAP.at(4);
const BOUNDS: Ea = BITMAP.at(6);
const STRIP_TOP: Ea = BITMAP.at(6);
const STRIP_LEFT: Ea = BITMAP.at(8);
const STRIP_BOTTOM: Ea = BITMAP.at(10);
const STRIP_RIGHT: Ea = BITMAP.at(12);

// The part of the canvas that `copy` takes: columns of eight pixels, and rows.
pub const LEFT: Ea = D3;
pub const UPPER: Ea = D4;
pub const RIGHT: Ea = D5;
pub const LOWER: Ea = TOP;

/// Zeroes an even number of bytes.
pub fn erase(start: Ea, bytes: i32) -> Vec<Inst> {
    vec![
        Lea(start, A0),
        MoveQuick(0, D0),
        Move(Word, Number(bytes / 2 - 1), D1),
        Here(".erase"),
        Move(Word, D0, PostIncrement(0)),
        Repeat(D1, ".erase"),
    ]
}

/// `rows height x y --`
pub fn flip() -> Vec<Inst> {
    let (x, height) = (D1, D2);
    vec![
        Move(Long, POP, x),
        Move(Long, POP, height),
        Move(Long, POP, D0),
        Lea(address(D0), A1),
        Wide(Mulu, Number(ROW_BYTES), TOP),
        Move(Word, x, D0),
        Shift(Lsr, Word, Number(4), D0),
        Binary(Add, Word, D0, D0),
        Binary(Add, Word, TOP, D0),
        Lea(CANVAS.at(0), A0),
        Binary(Add, Word, D0, A0),
        Binary(And, Word, Number(15), x),
        Binary(Sub, Word, Number(1), height),
        Here(".row"),
        MoveQuick(0, D0),
        Move(Word, PostIncrement(1), D0),
        SwapHalves(D0),
        Shift(Lsr, Long, x, D0),
        Binary(Eor, Long, D0, At(0)),
        Lea(Offset(0, ROW_BYTES as i16), A0),
        Repeat(height, ".row"),
        POP_TOP,
    ]
}

/// `left top right bottom --`
pub fn show() -> Vec<Inst> {
    let pops = [RIGHT, UPPER, LEFT].map(|edge| Move(Long, POP, edge));
    [&pops[..], &[Call("copy"), POP_TOP]].concat()
}

/// Copies a part of the canvas to the window, in strips. The kernel does the scaling, which keeps
/// CopyBits on its fast path.
pub fn copy() -> Routine {
    let (width, height) = (RIGHT, D2);
    let choose_height = [
        Here(".strip"),
        Move(Long, Number(STRIP_BYTES / (SCALE * SCALE)), height),
        Wide(Divu, width, height),
        Move(Word, LOWER, D0),
        Binary(Sub, Word, UPPER, D0),
        Binary(Cmp, Word, height, D0),
        Branch(Hs, ".full"),
        Move(Word, D0, height),
        Here(".full"),
    ];
    let to_window = [
        Pea(BASE_ADDRESS),
        Move(Long, WINDOW.at(0), A0),
        Pea(Offset(0, 2)),
        Pea(BOUNDS),
        Pea(BOUNDS),
        Unary(Clr, Word, PUSH),
        Unary(Clr, Long, PUSH),
        Toolbox(Trap::CopyBits),
    ];
    let insts = [
        &[Lea(STRIP.at(0), A0), Move(Long, A0, BASE_ADDRESS)][..],
        &scaled(LEFT, 8 * SCALE, STRIP_LEFT),
        &scaled(RIGHT, 8 * SCALE, STRIP_RIGHT),
        &[Binary(Sub, Word, LEFT, width)],
        &scaled(width, SCALE, STRIP_ROW_BYTES),
        &choose_height,
        &scaled(UPPER, SCALE, STRIP_TOP),
        &[Call("enlarge")],
        &scaled(UPPER, SCALE, STRIP_BOTTOM),
        &to_window,
        &[Binary(Cmp, Word, LOWER, UPPER), Branch(Lo, ".strip"), Return],
    ];
    Routine::new("copy", insts.concat())
}

/// Fills the strip from D2 rows of D5 columns, and moves the upper edge past them.
pub fn enlarge() -> Routine {
    const BORROWED: &[u8] = &[2, 3, 4, 6];
    let (width, height) = (RIGHT, D2);
    let start = [
        Save(BORROWED),
        Move(Word, UPPER, D0),
        Wide(Mulu, Number(ROW_BYTES), D0),
        Binary(Add, Word, LEFT, D0),
        Lea(CANVAS.at(0), A0),
        Binary(Add, Word, D0, A0),
        Binary(Add, Word, height, UPPER),
        Binary(Sub, Word, Number(1), height),
        Lea(Relative("widened"), A(2)),
        Lea(STRIP.at(0), A(6)),
    ];
    // A1, A3, A4 and A6 write the four lines that a row becomes.
    let row = [
        Here(".row"),
        Move(Word, STRIP_ROW_BYTES, D0),
        Move(Long, A(6), A1),
        Lea(Indexed(1, 0), A(3)),
        Lea(Indexed(3, 0), A(4)),
        Lea(Indexed(4, 0), A(6)),
        Move(Word, width, D1),
        Binary(Sub, Word, Number(1), D1),
        Here(".column"),
        MoveQuick(0, D0),
        Move(Byte, PostIncrement(0), D0),
        Binary(Add, Word, D0, D0),
        Binary(Add, Word, D0, D0),
        Move(Long, Indexed(2, 0), D0),
    ];
    let lines = [1, 3, 4, 6].map(|line| Move(Long, D0, PostIncrement(line)));
    let finish = [
        Repeat(D1, ".column"),
        Lea(Offset(0, ROW_BYTES as i16), A0),
        Binary(Sub, Word, width, A0),
        Repeat(height, ".row"),
        Restore(BORROWED),
        Return,
    ];
    Routine::new("enlarge", [&start[..], &row, &lines, &finish].concat())
}

/// Every byte, with each of its bits four times.
pub fn widened() -> Routine {
    let widen = |byte: u32| (0..8).map(|bit| ((byte >> bit & 1) * 15) << (4 * bit)).sum::<u32>();
    let bytes: Vec<u8> = (0..256).flat_map(|byte| widen(byte).to_be_bytes()).collect();
    Routine::new("widened", bytes.chunks(16).map(|line| Bytes(line.to_vec())))
}

fn scaled(from: Ea, power_of_two: i32, to: Ea) -> [Inst; 3] {
    let places = Number(power_of_two.ilog2() as i32);
    [Move(Word, from, D0), Shift(Lsl, Word, places, D0), Move(Word, D0, to)]
}
