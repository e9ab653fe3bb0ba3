//! Drawing on the canvas, which is off screen. Everything is XORed.

use super::globals::*;
use super::primitives::address;
use super::{POP_TOP, TOP};
use crate::m68000::syntax::*;

const X: Ea = D3;
/// The address of a table of pictures, as `art.rs` lays it out.
const PICTURES: Ea = D5;
/// The address of the canvas's row `y`.
const ROW: Ea = D6;
const NEXT_ROW: Inst = Lea(Offset(0, ROW_BYTES as i16), A0);
const MARK_CHANGED: Inst = Set(Always, CHANGED.at(0));

pub fn clear() -> Vec<Inst> {
    [erase(CANVAS.at(0), ROW_BYTES * ROWS), vec![MARK_CHANGED]].concat()
}

/// Zeroes a multiple of 32 bytes.
pub fn erase(start: Ea, bytes: i32) -> Vec<Inst> {
    let first = [Lea(start, A0), MoveQuick(0, D0), Move(Word, Number(bytes / 32 - 1), D1)];
    let longs = vec![Move(Long, D0, PostIncrement(0)); 8];
    [&first[..], &[Here(".erase")], &longs, &[Repeat(D1, ".erase")]].concat()
}

/// `number x y pictures --`
pub fn flip() -> Vec<Inst> {
    [pictures(), place(), vec![Move(Long, POP, D0)], picture(), vec![POP_TOP]].concat()
}

/// `numbers count advance x y pictures --`
pub fn flip_run() -> Vec<Inst> {
    let (count, numbers, advance) = (TOP, D4, Offset(7, 2));
    let start = vec![
        Move(Long, Offset(7, 4), count),
        Move(Long, Offset(7, 8), numbers),
        Branch(Always, ".test"),
        Here(".number"),
        MoveQuick(0, D0),
        Move(Byte, address(numbers), D0),
    ];
    let finish = vec![
        Binary(Add, Word, Number(1), numbers),
        Binary(Add, Word, advance, X),
        Here(".test"),
        Repeat(count, ".number"),
        Lea(Offset(7, 12), SP),
        POP_TOP,
    ];
    [pictures(), place(), start, picture(), finish].concat()
}

/// `bits height x y --`
pub fn flip_stripe() -> Vec<Inst> {
    let rows = vec![
        Move(Long, POP, D2),
        Move(Long, POP, D0),
        SwapHalves(D0),
        Shift(Lsr, Long, D1, D0),
        Branch(Always, ".test"),
        Here(".row"),
        Binary(Eor, Long, D0, At(0)),
        NEXT_ROW,
        Here(".test"),
        Repeat(D2, ".row"),
        POP_TOP,
    ];
    [place(), column(), rows].concat()
}

/// Takes `x y`, and leaves the top of the stack to be popped.
fn place() -> Vec<Inst> {
    vec![
        Binary(And, Word, Number(ROWS - 1), TOP),
        Wide(Mulu, Number(ROW_BYTES), TOP),
        Lea(CANVAS.at(0), A0),
        Binary(Add, Word, TOP, A0),
        Move(Long, A0, ROW),
        Move(Long, POP, X),
        MARK_CHANGED,
    ]
}

fn pictures() -> Vec<Inst> {
    vec![Lea(address(TOP), A1), Move(Long, A1, PICTURES), POP_TOP]
}

/// Points A0 at the word that holds pixel `x`, and puts the pixel's place in that word in D1.
fn column() -> Vec<Inst> {
    vec![
        MoveQuick(0x70, D1),
        Binary(And, Word, X, D1),
        Shift(Lsr, Word, Number(3), D1),
        Move(Long, ROW, A0),
        Binary(Add, Word, D1, A0),
        MoveQuick(15, D1),
        Binary(And, Word, X, D1),
    ]
}

/// Flips the picture whose number is in D0. Its rows are shifted whichever way is shorter.
fn picture() -> Vec<Inst> {
    let rows = |label, shift: &[Inst]| {
        let fetch = [Here(label), MoveQuick(0, D0), Move(Word, PostIncrement(1), D0)];
        [&fetch[..], shift, &[Binary(Eor, Long, D0, At(0)), NEXT_ROW, Repeat(D2, label)]].concat()
    };
    let find = vec![
        Binary(Add, Word, D0, D0),
        Move(Long, PICTURES, A1),
        Move(Word, Indexed(1, 0), D0),
        Branch(Eq, ".drawn"),
        Binary(Add, Word, D0, A1),
    ];
    let heading = vec![
        Binary(Add, Word, PostIncrement(1), A0),
        Move(Word, PostIncrement(1), D2),
        MoveQuick(16, D0),
        Binary(Sub, Word, D1, D0),
        Binary(Cmp, Word, D0, D1),
        Branch(Lo, ".rightward"),
        Move(Word, D0, D1),
    ];
    [
        find,
        column(),
        heading,
        rows(".leftward", &[Shift(Lsl, Long, D1, D0)]),
        vec![Branch(Always, ".drawn")],
        rows(".rightward", &[SwapHalves(D0), Shift(Lsr, Long, D1, D0)]),
        vec![Here(".drawn")],
    ]
    .concat()
}
