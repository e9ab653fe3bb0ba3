//! Our 68000 token kernel. A program carries only the routines that its tokens name.
//!
//! A token is the signed 16-bit offset of machine code from A4, and an address in a cell is the
//! signed 16-bit offset of data from A2. Each therefore reaches 64 KB, and nothing is relocated.
//! The Toolbox preserves every register that the kernel keeps.

pub mod bridge;
mod canvas;
mod code;
mod display;
pub mod globals;
mod intrinsics;
pub mod memory;
mod primitives;
mod routines;
mod screen;
mod sound;
pub mod startup;
mod strip;
mod toolbox;
mod window;

pub use code::{Action, Code, Source};
pub use intrinsics::{FAULT, Intrinsic, TICKS, TIME, canvas_of, support};
pub use primitives::multiply;
pub use screen::{END_OF_LINE, PLAIN_REGION, PORT_BITS, PORT_RECT, ROM_VERSION, VISIBLE_REGION};
pub use sound::{LEVELS_EACH_FRAME, SOUND_DRIVER, TIMER_HERTZ};
pub use strip::{PIECE_ROWS, ROW_BYTES};

use crate::m68000::syntax::*;

/// The address register that data is counted from.
pub const DATA: Register = 2;
/// The address register that points at the next token.
pub const IP: Register = 3;
/// The address register that tokens are counted from.
pub const BASE: Register = 4;
/// The address register of the return stack. The data stack is the processor's.
pub const RETURNS: Register = 6;
/// How far A4 lies past the start of the program, so that negative tokens are of use too.
pub const TOKEN_BIAS: u32 = 0x8000;

/// The top of the data stack.
const TOP: Ea = D(7);
/// The next word in the thread.
const INLINE: Ea = PostIncrement(IP);
const PUSH_TOP: Inst = Move(Long, TOP, PUSH);
const POP_TOP: Inst = Move(Long, POP, TOP);

/// Ends every routine, in 22 cycles.
const NEXT: [Inst; 2] = [Move(Word, INLINE, D0), Jump(Indexed(BASE, 0, 0))];

/// The opcode of NEXT's jump, which nothing else uses.
pub const DISPATCH: u32 = 0x4EF0 | BASE;

/// The machine code that a colon word starts with. Its tokens follow.
pub fn colon_entry(name: &str) -> Routine {
    let enter = [Move(Long, A(IP), PreDecrement(RETURNS)), Lea(Relative(Named(".tokens")), A(IP))];
    Routine::new(name, enter.into_iter().chain(NEXT).chain([Here(Named(".tokens"))]))
}
