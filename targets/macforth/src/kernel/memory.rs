//! How a 128K Macintosh divides its memory.

pub const RAM_BYTES: u32 = 0x2_0000;
/// Low memory and the system's heap lie below this.
pub const HEAP_START: u32 = 0x4D00;
/// The screen and the sound buffer lie above this. The globals and then the stack are just below.
pub const SCREEN_START: u32 = 0x1_A700;
pub const STACK_BYTES: u32 = 8192;
/// The part of the stack that is left for the ROM and for interrupts.
pub const ROM_STACK_BYTES: u32 = 4096;
/// The part of the heap that is left for the window, the menu, the font and the loader.
const TOOLBOX_BYTES: u32 = 12288;
/// The room for the program's block and the globals.
pub const APPLICATION_BYTES: u32 = SCREEN_START - HEAP_START - STACK_BYTES - TOOLBOX_BYTES;
