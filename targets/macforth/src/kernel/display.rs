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

// The part of the canvas that `refresh` takes: columns of eight pixels, and rows.
pub const LEFT: Ea = D3;
pub const UPPER: Ea = D4;
pub const RIGHT: Ea = D5;
pub const LOWER: Ea = TOP;
/// Not zero if the window has lost what it showed.
pub const EXPOSED: Ea = D(6);
/// The rows in the present strip.
const HEIGHT: Ea = D2;

/// From a byte of the canvas to the same byte as it was last shown.
const TO_SHOWN: i16 = CANVAS_BYTES as i16;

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
    [&pops[..], &[MoveQuick(0, EXPOSED), Call("refresh"), POP_TOP]].concat()
}

pub fn routines() -> [Routine; 5] {
    [refresh(), trim(), copy(), enlarge(), widened()]
}

/// Brings a part of the window up to date, in strips that fit the buffer.
fn refresh() -> Routine {
    let choose_height = [
        Move(Word, RIGHT, D0),
        Binary(Sub, Word, LEFT, D0),
        Move(Long, Number(STRIP_BYTES / (SCALE * SCALE)), HEIGHT),
        Wide(Divu, D0, HEIGHT),
        Move(Word, LOWER, D0),
        Binary(Sub, Word, UPPER, D0),
        Binary(Cmp, Word, HEIGHT, D0),
        Branch(Hs, ".full"),
        Move(Word, D0, HEIGHT),
        Here(".full"),
    ];
    let strip = [
        Unary(Tst, Word, EXPOSED),
        Branch(Ne, ".copy"),
        Call("trim"),
        Binary(Cmp, Word, LEFT, RIGHT),
        Branch(Eq, ".next"),
        Here(".copy"),
        Call("copy"),
        Here(".next"),
    ];
    let insts = [
        &choose_height[..],
        &[LEFT, RIGHT, HEIGHT].map(|kept| Move(Word, kept, PUSH)),
        &strip,
        &[Binary(Add, Word, POP, UPPER), Move(Word, POP, RIGHT), Move(Word, POP, LEFT)],
        &[Binary(Cmp, Word, LOWER, UPPER), Branch(Lo, "refresh"), Return],
    ];
    Routine::new("refresh", insts.concat())
}

/// Narrows a strip from both sides, past the columns that the window already shows.
fn trim() -> Routine {
    let sides = [
        Here(".left"),
        Move(Word, LEFT, A0),
        Call(".compare"),
        Branch(Ne, ".right"),
        Binary(Add, Word, Number(1), LEFT),
        Binary(Cmp, Word, LEFT, RIGHT),
        Branch(Ne, ".left"),
        Return,
        Here(".right"),
        Binary(Sub, Word, Number(1), RIGHT),
        Move(Word, RIGHT, A0),
        Call(".compare"),
        Branch(Eq, ".right"),
        Binary(Add, Word, Number(1), RIGHT),
        Return,
    ];
    let compare_column = [
        Here(".compare"),
        Binary(Add, Long, A1, A0),
        Move(Word, HEIGHT, D1),
        Binary(Sub, Word, Number(1), D1),
        Here(".row"),
        Move(Byte, At(0), D0),
        Binary(Cmp, Byte, Offset(0, TO_SHOWN), D0),
        Branch(Ne, ".differs"),
        Lea(Offset(0, ROW_BYTES as i16), A0),
        Repeat(D1, ".row"),
        Here(".differs"),
        Return,
    ];
    Routine::new("trim", [&upper_row(A1)[..], &sides, &compare_column].concat())
}

/// Copies a strip to the window. The kernel does the scaling, which keeps CopyBits on its fast path.
fn copy() -> Routine {
    let width = RIGHT;
    let to_window = [
        Pea(BASE_ADDRESS),
        Move(Long, WINDOW.at(0), A0),
        Pea(Offset(0, 2)),
        Pea(BOUNDS),
        Pea(BOUNDS),
        Unary(Clr, Word, PUSH),
        Unary(Clr, Long, PUSH),
        Toolbox(Trap::CopyBits),
        Return,
    ];
    let insts = [
        &[Lea(STRIP.at(0), A0), Move(Long, A0, BASE_ADDRESS)][..],
        &scaled(LEFT, 8 * SCALE, STRIP_LEFT),
        &scaled(RIGHT, 8 * SCALE, STRIP_RIGHT),
        &scaled(UPPER, SCALE, STRIP_TOP),
        &[Move(Word, UPPER, D1), Binary(Add, Word, HEIGHT, D1)],
        &scaled(D1, SCALE, STRIP_BOTTOM),
        &[Binary(Sub, Word, LEFT, width)],
        &scaled(width, SCALE, STRIP_ROW_BYTES),
        &[Call("enlarge")],
        &to_window,
    ];
    Routine::new("copy", insts.concat())
}

/// Fills the buffer from a strip whose width stands in place of its right edge.
fn enlarge() -> Routine {
    const BORROWED: &[u8] = &[2, 3, 4, 6];
    let (width, height) = (RIGHT, HEIGHT);
    let start = [
        Save(BORROWED),
        Binary(Add, Word, LEFT, A0),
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
        Move(Byte, D0, Offset(0, TO_SHOWN - 1)),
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
    Routine::new("enlarge", [&upper_row(A0)[..], &start, &row, &lines, &finish].concat())
}

/// Every byte, with each of its bits four times.
fn widened() -> Routine {
    let widen = |byte: u32| (0..8).map(|bit| ((byte >> bit & 1) * 15) << (4 * bit)).sum::<u32>();
    let bytes: Vec<u8> = (0..256).flat_map(|byte| widen(byte).to_be_bytes()).collect();
    Routine::new("widened", bytes.chunks(16).map(|line| Bytes(line.to_vec())))
}

fn upper_row(to: Ea) -> [Inst; 4] {
    let offset = Wide(Mulu, Number(ROW_BYTES), D0);
    [Move(Word, UPPER, D0), offset, Lea(CANVAS.at(0), to), Binary(Add, Word, D0, to)]
}

fn scaled(from: Ea, power_of_two: i32, to: Ea) -> [Inst; 3] {
    let places = Number(power_of_two.ilog2() as i32);
    [Move(Word, from, D0), Shift(Lsl, Word, places, D0), Move(Word, D0, to)]
}
