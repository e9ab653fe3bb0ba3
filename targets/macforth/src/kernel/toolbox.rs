//! The Toolbox calls of `toolbox.terz` and `disk.terz`. They use none of the kernel's variables, so
//! they also serve as `CODE` words of the source.

use crate::m68000::syntax::*;
use crate::m68000::{Size, Trap::*};

/// In a parameter block.
const BUFFER: i16 = 32;
const NIL: (Size, Ea) = (Long, Number(0));
const PUT_FILE: i32 = 1;
const GET_FILE: i32 = 2;

/// A call by Pascal's rules. Its result comes to D0, with a truth value in the high byte of a word.
pub fn pascal(trap: Trap, args: &[(Size, Ea)], result: Option<Size>) -> Vec<Inst> {
    let push = |&(size, from): &(Size, Ea)| match from {
        Number(0) => Unary(Clr, size, PUSH),
        _ => Move(size, from, PUSH),
    };
    let room = result.map(|size| Unary(Clr, size, PUSH));
    let call = room.into_iter().chain(args.iter().map(push)).chain([Toolbox(trap)]);
    call.chain(result.map(|size| Move(size, POP, D0))).collect()
}

/// Takes a window, whose update event then stops coming.
pub fn validate() -> Vec<Inst> {
    vec![Move(Long, D0, PUSH), Move(Long, D0, PUSH), Toolbox(BeginUpdate), Toolbox(EndUpdate)]
}

/// Takes a parameter block and a buffer.
pub fn transfer(trap: Trap) -> Vec<Inst> {
    vec![Move(Long, A1, Offset(0, BUFFER)), Toolbox(trap)]
}

/// Takes the dialog's corner, its prompt, a name to offer, and room for the reply.
pub fn put_file() -> Vec<Inst> {
    let selector = (Word, Number(PUT_FILE));
    pascal(Pack3, &[(Long, D0), (Long, D1), (Long, D2), NIL, (Long, A0), selector], None)
}

/// Takes the corner, one type of file, and room for the reply. The prompt is never read.
pub fn get_file() -> Vec<Inst> {
    let (prompt, one, selector) = ((Long, A1), (Word, Number(1)), (Word, Number(GET_FILE)));
    pascal(Pack3, &[(Long, D0), prompt, NIL, one, (Long, A0), NIL, (Long, A1), selector], None)
}

/// Takes a rectangle, and a list of items with its length. The list starts with a zero byte, which
/// serves as an empty title.
pub fn alert() -> Vec<Inst> {
    let (bounds, title, dialog) = (D3, D4, D3);
    let (visible, framed, in_front) = (Number(0x100), Number(1), Number(-1));
    let looks = [(Word, visible), (Word, framed), (Long, in_front), (Word, Number(0))];
    let args = [&[NIL, (Long, bounds), (Long, title)][..], &looks, &[NIL, (Long, A0)]].concat();
    [
        vec![Move(Long, A0, bounds), Move(Long, A1, title), Move(Long, A1, A0), Toolbox(PtrToHand)],
        vec![Unary(Tst, Word, D0), Branch(Ne, Named(".no_room"))],
        pascal(NewDialog, &args, Some(Long)),
        vec![Move(Long, D0, dialog), Unary(Clr, Word, PUSH), Move(Long, SP, A0)],
        pascal(ModalDialog, &[NIL, (Long, A0)], None),
        vec![Binary(Add, Long, Number(2), SP)],
        pascal(DisposDialog, &[(Long, dialog)], None),
        vec![Here(Named(".no_room"))],
    ]
    .concat()
}
