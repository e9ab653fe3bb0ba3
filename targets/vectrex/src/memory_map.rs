//! Where things are in a Vectrex.

use std::ops::Range;

pub const ROM_BYTES: u32 = 0x8000;
/// The first page of it is the direct page.
pub const RAM: Range<u16> = 0xC800..0xCC00;
/// The BIOS sends an IRQ to a jump that stands here. The stack grows down from it.
pub const IRQ_SLOT: u16 = 0xCBF8;
/// The room for variables and the stack together.
pub const RAM_BYTES: u32 = (IRQ_SLOT - RAM.start) as u32;

/// The VIA's sixteen registers start here.
pub const VIA: u16 = 0xD000;

pub const CLOCK_HERTZ: u64 = 1_500_000;
pub const FRAME_CYCLES: u64 = CLOCK_HERTZ / 50;
