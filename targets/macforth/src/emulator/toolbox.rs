//! The calls that our applications make, in place of the ROM. Anything else is a crash.

use super::memory::junk;
use super::quickdraw::{Rect, Window};
use super::{FRAME_CYCLES, Macintosh};
use crate::formats::{Code, resources};
use crate::kernel::memory::SCREEN_START;
use crate::kernel::{SOUND_DRIVER, SQUARE_WAVE_CLOCK};
use crate::m68000::Trap::{self, *};
use m68k::AddressBus;
use terzet_backend::Key;

/// Each call, the one that must have come before it, and an estimate of its cycles with the trap
/// dispatcher's. None was measured on a ROM. The disk's time is left out.
const CALLS: [(Trap, Option<Trap>, u64); 27] = [
    (TickCount, None, 400),
    (GetKeys, None, 500),
    (GetNextEvent, Some(InitWindows), 5000),
    (CopyBits, Some(SetPort), 400),
    (KillIO, None, 1500),
    (WriteAsync, None, 2500),
    (BeginUpdate, Some(NewWindow), 20_000),
    (EndUpdate, Some(BeginUpdate), 10_000),
    (NewPtr, None, 3000),
    (GetResource, None, 10_000),
    (ReleaseResource, Some(GetResource), 3000),
    (BlockMove, None, 500),
    (InitGraf, None, 3000),
    (InitFonts, Some(InitGraf), 50_000),
    (InitWindows, Some(InitFonts), 300_000),
    (InitMenus, Some(InitWindows), 20_000),
    (TEInit, Some(InitWindows), 3000),
    (InitDialogs, Some(TEInit), 3000),
    (FlushEvents, None, 1000),
    (InitCursor, Some(InitGraf), 5000),
    (ObscureCursor, Some(InitCursor), 2000),
    (NewMenu, Some(InitMenus), 10_000),
    (AppendMenu, Some(NewMenu), 20_000),
    (InsertMenu, Some(NewMenu), 5000),
    (DrawMenuBar, Some(InsertMenu), 50_000),
    (NewWindow, Some(InitWindows), 400_000),
    (SetPort, Some(NewWindow), 400),
];
const BLOCK_MOVE_BYTE_CYCLES: u64 = 5;

/// The key codes of W, S, A, D, J, K, L and the semicolon, in the order of `Key`.
const KEY_CODES: [usize; 8] = [0x0D, 0x01, 0x00, 0x02, 0x26, 0x28, 0x25, 0x29];
const BELOW_MENU_BAR: Rect = Rect { top: 20, left: 0, bottom: 342, right: 512 };
const WINDOW_RECORD_BYTES: u32 = 156;
const MENU_BYTES: u32 = 64;
const UPDATE_EVENT: u16 = 6;
const MEMORY_FULL: i32 = -108;

impl Macintosh<'_> {
    pub(super) fn trap(&mut self, opcode: u16) -> Result<(), String> {
        let call = CALLS.iter().find(|(trap, ..)| *trap as u16 == opcode);
        let &(trap, after, cycles) =
            call.ok_or_else(|| format!("trap ${opcode:04X} is not emulated"))?;
        if let Some(missing) = after.filter(|after| !self.initialised.contains(after)) {
            return Err(format!("{trap:?} was called before {missing:?}"));
        }
        if !self.initialised.contains(&trap) {
            self.initialised.push(trap);
        }
        self.work.cycles += cycles;
        if trap == TickCount {
            self.sleep_if_polling();
        }
        self.clock_read_at = (trap == TickCount).then_some(self.work.cycles);
        if trap.is_stack_based() {
            self.toolbox_call(trap)?;
            for scratch in [0, 1, 2, 8, 9] {
                self.cpu.dar[scratch] = junk(self.work.cycles as u32 ^ scratch as u32);
            }
        } else {
            let result = self.system_call(trap)?;
            self.cpu.set_d(0, result as u32);
        }
        Ok(())
    }

    /// A program that reads the clock twice running is waiting for it to change.
    fn sleep_if_polling(&mut self) {
        if let Some(before) = self.clock_read_at {
            self.work.cycles = self.work.cycles.max((before / FRAME_CYCLES + 1) * FRAME_CYCLES);
            self.waiting.cycles += self.work.cycles - before;
        }
    }

    fn system_call(&mut self, trap: Trap) -> Result<i32, String> {
        let (count, pointer) = (self.cpu.d(0), self.cpu.a(0));
        match trap {
            NewPtr => match self.allocate(count) {
                Some(address) => self.cpu.set_a(0, address),
                None => return Ok(MEMORY_FULL),
            },
            BlockMove => {
                let bytes = self.memory.slice(pointer, count).to_vec();
                self.memory.write(self.cpu.a(1), &bytes);
                self.work.cycles += BLOCK_MOVE_BYTE_CYCLES * u64::from(count);
            }
            KillIO | WriteAsync => {
                if self.memory.read_word(pointer + 24) as i16 != SOUND_DRIVER {
                    return Err("only the Sound Driver is emulated".into());
                }
                self.tone = if trap == KillIO { None } else { Some(self.square_wave(pointer)?) };
            }
            _ => {}
        }
        Ok(0)
    }

    fn square_wave(&mut self, parameters: u32) -> Result<(u32, u64), String> {
        let completion = self.memory.read_long(parameters + 12);
        let wave = self.memory.read_long(parameters + 32);
        let words =
            [0, 2, 6, 8, 10, 12].map(|at| self.memory.read_word(wave.wrapping_add(at)) as i16);
        match (words, completion, self.tone) {
            ([-1, count @ (1..), frames @ (1..), 0, 0, 0], 0, None) => {
                let hertz = (SQUARE_WAVE_CLOCK + count as u32 / 2) / count as u32;
                Ok((hertz, self.work.cycles + frames as u64 * FRAME_CYCLES))
            }
            _ => Err("only one square wave at a time is emulated".into()),
        }
    }

    fn toolbox_call(&mut self, trap: Trap) -> Result<(), String> {
        match trap {
            TickCount => self.give((self.work.cycles / FRAME_CYCLES) as u32),
            GetKeys => self.get_keys(),
            GetNextEvent => self.next_event(),
            CopyBits => self.copy_bits()?,
            NewWindow => self.new_window()?,
            BeginUpdate | EndUpdate | SetPort => {
                let record = self.pop_long();
                self.window_at(record)?.exposed &= trap != BeginUpdate;
            }
            GetResource => {
                let (id, kind) = (self.pop_word(), self.pop_long().to_be_bytes());
                let handle = self.load_resource(kind, id);
                self.give(handle.unwrap_or(0));
            }
            ReleaseResource => {
                // Only the last thing in the heap is ever released.
                self.heap = self.pop_long();
            }
            InitGraf => {
                let screen_bits = self.pop_long().wrapping_sub(122);
                let (row_bytes, bottom, right) = (64, BELOW_MENU_BAR.bottom, BELOW_MENU_BAR.right);
                let fields = [row_bytes, 0, 0, bottom, right].map(|it| (it as u16).to_be_bytes());
                self.memory.write_long(screen_bits, SCREEN_START);
                self.memory.write(screen_bits.wrapping_add(4), fields.as_flattened());
            }
            NewMenu => {
                self.discard(6);
                let handle = self.allocate(MENU_BYTES).ok_or("no room for the menu")?;
                self.give(handle);
            }
            InitDialogs => self.discard(4),
            InsertMenu => self.discard(6),
            AppendMenu => self.discard(8),
            _ => {}
        }
        Ok(())
    }

    fn get_keys(&mut self) {
        let mut map = [0; 16];
        for key in Key::ALL.into_iter().filter(|&key| self.keys.holds(key)) {
            map[KEY_CODES[key as usize] / 8] |= 1 << (KEY_CODES[key as usize] % 8);
        }
        let address = self.pop_long();
        for (long, at) in map.as_chunks().0.iter().zip((address..).step_by(4)) {
            self.memory.write_long(at, u32::from_be_bytes(*long));
        }
    }

    /// There is no mouse and nothing is typed, so the only event is a new window's update.
    fn next_event(&mut self) {
        let event = self.pop_long();
        self.discard(2);
        let exposed = self.window.as_ref().filter(|window| window.exposed);
        self.memory.write(event, &[0; 16]);
        self.memory.write_word(self.cpu.sp(), u16::from(exposed.is_some()) << 8);
        if let Some(window) = exposed {
            self.memory.write_word(event, UPDATE_EVENT);
            self.memory.write_long(event + 2, window.record);
        }
    }

    fn new_window(&mut self) -> Result<(), String> {
        self.discard(18);
        let bounds = self.pop_long();
        let bounds = Rect::read(&mut self.memory, bounds);
        self.discard(4);
        if !BELOW_MENU_BAR.holds(bounds) {
            return Err(format!("a window at {bounds:?} is not wholly on the screen"));
        }
        let record = self.allocate(WINDOW_RECORD_BYTES).ok_or("no room for the window")?;
        self.window = Some(Window::new(record, bounds.width(), bounds.height()));
        self.give(record);
        Ok(())
    }

    fn copy_bits(&mut self) -> Result<(), String> {
        let (mask, mode) = (self.pop_long(), self.pop_word());
        let [to_area, from_area, to, from] = [(); 4].map(|()| self.pop_long());
        let [to_area, from_area] = [to_area, from_area].map(|at| Rect::read(&mut self.memory, at));
        let window = self.window.as_mut().filter(|window| window.record + 2 == to);
        let Some(window) = window.filter(|_| mask == 0 && mode == 0 && from_area == to_area) else {
            return Err("only a plain CopyBits to the window is emulated".into());
        };
        self.work.cycles += window.copy(&mut self.memory, from, to_area)?;
        Ok(())
    }

    fn window_at(&mut self, record: u32) -> Result<&mut Window, String> {
        let window = self.window.as_mut().filter(|window| window.record == record);
        window.ok_or_else(|| format!("there is no window at ${record:06X}"))
    }

    /// Returns a handle, which lies just before the resource.
    pub(super) fn load_resource(&mut self, kind: Code, id: u16) -> Option<u32> {
        let bytes = resources::find(&self.resource_fork, kind, id)?.to_vec();
        let handle = self.allocate(4 + bytes.len() as u32)?;
        self.memory.write_long(handle, handle + 4);
        self.memory.write(handle + 4, &bytes);
        Some(handle)
    }

    fn allocate(&mut self, bytes: u32) -> Option<u32> {
        let end = self.heap.checked_add(bytes).filter(|&end| end < self.stack_limit)?;
        Some(std::mem::replace(&mut self.heap, end.next_multiple_of(2)))
    }

    fn discard(&mut self, bytes: u32) {
        self.cpu.set_sp(self.cpu.sp().wrapping_add(bytes));
    }

    fn pop_word(&mut self) -> u16 {
        let word = self.memory.read_word(self.cpu.sp());
        self.discard(2);
        word
    }

    fn pop_long(&mut self) -> u32 {
        let long = self.memory.read_long(self.cpu.sp());
        self.discard(4);
        long
    }

    /// Fills the room that the caller left for a result.
    fn give(&mut self, result: u32) {
        self.memory.write_long(self.cpu.sp(), result);
    }
}
