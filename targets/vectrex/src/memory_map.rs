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
pub const VIA_REGISTERS: [&str; 15] = [
    "VIA_PORT_B",
    "VIA_PORT_A",
    "VIA_DIRECTION_B",
    "VIA_DIRECTION_A",
    "VIA_TIMER_1",
    "VIA_TIMER_1_HIGH",
    "VIA_LATCH_1",
    "VIA_LATCH_1_HIGH",
    "VIA_TIMER_2",
    "VIA_TIMER_2_HIGH",
    "VIA_SHIFT",
    "VIA_AUXILIARY",
    "VIA_CONTROL",
    "VIA_FLAGS",
    "VIA_ENABLES",
];

pub const CLOCK_HERTZ: u64 = 1_500_000;
pub const FRAME_CYCLES: u64 = CLOCK_HERTZ / 50;
