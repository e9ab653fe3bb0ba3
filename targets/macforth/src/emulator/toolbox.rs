//! The calls that our applications make, in place of the ROM. Anything else is a crash.

use super::memory::junk;
use super::quickdraw::{Rect, SCREEN, WINDOW_BYTES, Window, describe_screen};
use super::{FRAME_CYCLES, Macintosh, sound};
use crate::formats::{Code, resources};
use crate::kernel::SOUND_DRIVER;
use crate::m68000::Trap::{self, *};
use m68k::AddressBus;
use terzet_backend::{Input, Stop, Wave};

/// Each call, the one that must have come before it, and an estimate of its cycles with the trap
/// dispatcher's. None was measured on a ROM. The disk's time is left out.
const CALLS: &[(Trap, Option<Trap>, u64)] = &[
    (TickCount, None, 400),
    (GetKeys, None, 500),
    (GetNextEvent, Some(InitWindows), 5000),
    (ShieldCursor, Some(InitCursor), 1500),
    (ShowCursor, Some(ShieldCursor), 1500),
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
    (ExitToShell, None, 0),
    (FindWindow, Some(NewWindow), 3000),
    (GlobalToLocal, Some(SetPort), 400),
    (GetMouse, Some(SetPort), 800),
    (Button, None, 400),
    (MenuSelect, Some(DrawMenuBar), 50_000),
    (HiliteMenu, Some(DrawMenuBar), 5000),
    (ClearMenuBar, Some(InitMenus), 1000),
    (DisposMenu, Some(NewMenu), 3000),
    (SetItem, Some(AppendMenu), 20_000),
    (Pack3, Some(InitDialogs), 500_000),
    (PtrToHand, None, 4000),
    (NewDialog, Some(InitDialogs), 400_000),
    (ModalDialog, Some(NewDialog), 50_000),
    (DisposDialog, Some(NewDialog), 100_000),
    (Open, None, 5000),
    (Close, None, 5000),
    (Read, None, 5000),
    (Write, None, 5000),
    (Create, None, 5000),
    (Delete, None, 5000),
    (GetFileInfo, None, 5000),
    (SetFileInfo, None, 5000),
    (GetEOF, None, 5000),
    (FlushVol, None, 5000),
];
const INSTRUCTION_CYCLES: u64 = 10;
const BLOCK_MOVE_BYTE_CYCLES: u64 = 5;

/// For each player, in the order of `Key`.
const KEY_CODES: [[usize; 8]; 2] = [
    [0x0D, 0x01, 0x00, 0x02, 0x26, 0x28, 0x25, 0x29],
    [0x1C, 0x22, 0x20, 0x1F, 0x23, 0x21, 0x1E, 0x2A],
];
const MEMORY_FULL: i32 = -108;

/// What GetKeys gives while these keys are down.
pub fn key_map(input: Input) -> [u8; 16] {
    let mut map = [0; 16];
    input.held_of(KEY_CODES).for_each(|code| map[code / 8] |= 1 << (code % 8));
    map
}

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
        self.effort += cycles / INSTRUCTION_CYCLES;
        if trap == TickCount {
            self.sleep_if_polling();
        }
        self.clock_read_at = (trap == TickCount).then_some((self.work.cycles, self.stalls));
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
        if let Some((before, stalls)) = self.clock_read_at {
            self.stalls = stalls;
            self.work.cycles = self.work.cycles.max((before / FRAME_CYCLES + 1) * FRAME_CYCLES);
            self.waiting.cycles += self.work.cycles - before;
            self.feed_speaker();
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
                self.effort += u64::from(count) / 256;
            }
            KillIO | WriteAsync => {
                if self.memory.read_word(pointer + 24) as i16 != SOUND_DRIVER {
                    return Err("only the Sound Driver is emulated".into());
                }
                self.playing = if trap == WriteAsync { self.play(pointer)? } else { Vec::new() };
                let noise = self.playing.first().filter(|it| it.wave == Wave::Noise);
                self.interrupt = noise.map(|_| self.work.cycles.next_multiple_of(FRAME_CYCLES));
            }
            PtrToHand => self.cpu.set_a(0, pointer),
            FlushEvents => {}
            _ => return self.file_call(trap, pointer),
        }
        Ok(0)
    }

    fn play(&mut self, parameters: u32) -> Result<Vec<sound::Playing>, String> {
        let started = sound::start(&mut self.memory, parameters, self.work.cycles);
        let started = started.filter(|_| self.playing.is_empty());
        started.ok_or_else(|| "only one square wave or noise at a time is emulated".into())
    }

    fn toolbox_call(&mut self, trap: Trap) -> Result<(), String> {
        match trap {
            TickCount => self.give((self.work.cycles / FRAME_CYCLES) as u32),
            GetKeys => self.get_keys(),
            ExitToShell => self.end = Some(Stop::Halt),
            ShieldCursor => self.shield_cursor()?,
            ShowCursor => self.memory.shielded = 0..0,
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
                describe_screen(&mut self.memory, screen_bits, SCREEN);
            }
            InitDialogs => self.discard(4),
            _ => self.desktop_call(trap)?,
        }
        Ok(())
    }

    fn get_keys(&mut self) {
        let (map, address) = (key_map(self.input), self.pop_long());
        for (long, at) in map.as_chunks().0.iter().zip((address..).step_by(4)) {
            self.memory.write_long(at, u32::from_be_bytes(*long));
        }
    }

    fn new_window(&mut self) -> Result<(), String> {
        self.discard(18);
        let bounds = self.pop_long();
        let bounds = Rect::read(&mut self.memory, bounds);
        self.discard(4);
        let record = self.allocate(WINDOW_BYTES).ok_or("no room for the window")?;
        let window = Window::open(&mut self.memory, record, bounds);
        self.window =
            Some(window.ok_or_else(|| format!("a window at {bounds:?} is not emulated"))?);
        self.give(record);
        Ok(())
    }

    /// Only then may the application write to the screen, and only inside its window.
    fn shield_cursor(&mut self) -> Result<(), String> {
        let [top, left] = [(); 2].map(|()| (self.pop_word() as i16).into());
        let area = self.pop_long();
        let area = Rect::read(&mut self.memory, area).seen_from(top, left).memory();
        let contents = self.window.as_ref().map(|window| &window.contents);
        let area = area.filter(|area| contents == Some(area));
        self.memory.shielded =
            area.ok_or("the cursor was shielded from less or more than the window")?;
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

    pub(super) fn allocate(&mut self, bytes: u32) -> Option<u32> {
        let end = self.heap.checked_add(bytes).filter(|&end| end < self.stack_limit)?;
        Some(std::mem::replace(&mut self.heap, end.next_multiple_of(2)))
    }

    pub(super) fn discard(&mut self, bytes: u32) {
        self.cpu.set_sp(self.cpu.sp().wrapping_add(bytes));
    }

    pub(super) fn pop_word(&mut self) -> u16 {
        let word = self.memory.read_word(self.cpu.sp());
        self.discard(2);
        word
    }

    pub(super) fn pop_long(&mut self) -> u32 {
        let long = self.memory.read_long(self.cpu.sp());
        self.discard(4);
        long
    }

    /// Fills the room that the caller left for a result.
    pub(super) fn give(&mut self, result: u32) {
        self.memory.write_long(self.cpu.sp(), result);
    }
}
