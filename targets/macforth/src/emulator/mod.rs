//! A 128K Macintosh with no ROM, which runs the application on a disk.
//!
//! Its instruction is a token, or one of a compiled function. A step takes in the kernel's part.

mod desktop;
mod files;
mod memory;
mod quickdraw;
mod sound;
mod toolbox;
mod video;

use crate::application::Landmarks;
use crate::formats::{disk::Volume, resources};
use crate::kernel::memory::{HEAP_START, SCREEN_START, STACK_BYTES};
use crate::kernel::{BASE, DISPATCH, IP, RETURNS, ROM_VERSION, TICKS, TIME, TOKEN_BIAS};
use crate::m68000::Trap;
use m68k::{AddressBus, CpuCore, CpuType, StepResult};
pub use memory::Memory;
use memory::junk;
use quickdraw::Window;
use sound::{FREE_FORM_CYCLES, Playing};
use std::time::Duration;
use terzet_backend::{Desktop, Input, Machine, Saves, Screen, Sound, Stop, Work};
use terzet_ir::{Fault, Field, Type};
pub use toolbox::key_map;

const CLOCK_HERTZ: u64 = 7_833_600;
const FRAME_CYCLES: u64 = 130_240;
/// No token takes this many instructions, so one that does has run wild.
const LONGEST_TOKEN: u32 = 1_000_000;
/// Applications run in supervisor mode, with interrupts allowed.
const STATUS: u16 = 0x2000;
const ADDRESS_ERROR: u32 = 3;
const ZERO_DIVIDE: u32 = 5;

pub struct Macintosh<'a> {
    cpu: CpuCore,
    memory: Memory,
    landmarks: &'a Landmarks,
    resource_fork: Vec<u8>,
    /// The end of what the heap holds.
    heap: u32,
    stack_limit: u32,
    /// The address of the program's block, once the loader has entered it.
    block: Option<u32>,
    /// The offset in the block of the token or the instruction that runs next.
    token: u32,
    work: Work,
    waiting: Work,
    stalls: u64,
    /// The 68000's instructions, with an estimate of the ROM's.
    effort: u64,
    /// Why the machine cannot go on.
    end: Option<Stop>,
    /// The calls that are made once, at start-up.
    initialised: Vec<Trap>,
    window: Option<Window>,
    input: Input,
    desktop: Desktop,
    /// This tick's events that have not been taken.
    events: desktop::Events,
    /// By their handles.
    menus: Vec<(u32, terzet_backend::Menu)>,
    /// The name of the one file that is open.
    open_file: Option<String>,
    /// A call has put up a dialog, and will be made again.
    unfinished: Option<Trap>,
    playing: Vec<Playing>,
    /// The cycle of the next interrupt that feeds a noise to the speaker.
    interrupt: Option<u64>,
    /// When the clock was read, if that was the last call, and the stalls until then.
    clock_read_at: Option<(u64, u64)>,
}

impl<'a> Macintosh<'a> {
    /// Opens the application on a disk. The low word of the time of day is `seed`.
    pub fn boot(disk: &[u8], landmarks: &'a Landmarks, seed: u16) -> Macintosh<'a> {
        let mut cpu = CpuCore::new();
        cpu.set_cpu_type(CpuType::M68000);
        cpu.set_sr(STATUS);
        cpu.dar = std::array::from_fn(|register| junk(register as u32));
        let mut memory = Memory::new();
        memory.bytes[TIME as usize + 2..][..2].copy_from_slice(&seed.to_be_bytes());
        memory.bytes[ROM_VERSION as usize..][..2].fill(0xFF);
        let mut files = Volume::read(disk).into_iter().flat_map(|volume| volume.files);
        let application = files.find(|file| file.kind == *b"APPL");
        let mut mac = Macintosh {
            cpu,
            memory,
            landmarks,
            resource_fork: application.map(|file| file.resources).unwrap_or_default(),
            heap: HEAP_START,
            stack_limit: SCREEN_START,
            block: None,
            token: 0,
            work: Work::default(),
            waiting: Work::default(),
            stalls: 0,
            effort: 0,
            end: None,
            initialised: Vec::new(),
            window: None,
            input: Input::default(),
            desktop: Desktop::default(),
            events: Default::default(),
            menus: Vec::new(),
            open_file: None,
            unfinished: None,
            playing: Vec::new(),
            interrupt: None,
            clock_read_at: None,
        };
        let launched = mac.launch().ok_or_else(|| "the disk holds no application".to_string());
        mac.end = launched.and_then(|()| mac.advance()).err().map(Stop::Crash);
        mac
    }

    /// Does the Segment Loader's work: makes the globals and the stack, and enters the jump table.
    fn launch(&mut self) -> Option<()> {
        let table = resources::find(&self.resource_fork, *b"CODE", 0)?;
        let long = |at: usize| Some(u32::from_be_bytes(*table.get(at..)?.first_chunk()?));
        let a5 = SCREEN_START.checked_sub(long(0)?)?;
        let stack = a5.checked_sub(long(4)?)?;
        let (entry, segment) = (long(16)? >> 16, (long(20)? >> 16) as u16);
        self.stack_limit = stack.checked_sub(STACK_BYTES)?;
        let handle = self.load_resource(*b"CODE", segment)?;
        self.cpu.pc = self.memory.read_long(handle) + 4 + entry;
        self.cpu.set_a(5, a5);
        self.cpu.set_sp(stack);
        Some(())
    }

    fn advance(&mut self) -> Result<Option<Stop>, String> {
        for _ in 0..LONGEST_TOKEN {
            self.execute()?;
            if self.unfinished.is_some() {
                return Ok(Some(Stop::Dialog));
            } else if self.end.is_some() {
                return Ok(self.end.clone());
            }
            if self.cpu.ir == DISPATCH {
                self.enter_token()?;
            }
            let Some(block) = self.block else { continue };
            let offset = self.cpu.pc.wrapping_sub(block);
            let is_compiled = offset < self.landmarks.compiled;
            if is_compiled {
                self.token = offset;
            }
            let stop = self.arrival(Some(offset));
            if is_compiled || stop.is_some() || self.cpu.ir == DISPATCH {
                self.feed_speaker();
                return Ok(stop);
            }
        }
        Err("the kernel never reached another token".into())
    }

    fn execute(&mut self) -> Result<(), String> {
        if let Some(trap) = self.unfinished.take() {
            return self.trap(trap as u16);
        }
        self.effort += 1;
        self.memory.accesses = 0;
        match self.cpu.step(&mut self.memory) {
            StepResult::Ok { cycles } => {
                let stall = video::stall(self.work.cycles, cycles as u64, self.memory.accesses);
                self.work.cycles += cycles as u64 + stall;
                self.stalls += stall;
            }
            StepResult::AlineTrap { opcode } => self.trap(opcode)?,
            _ => return Err(format!("illegal instruction ${:04X}", self.cpu.ir)),
        }
        self.check()
    }

    fn feed_speaker(&mut self) {
        while let Some(due) = self.interrupt.filter(|&due| due <= self.work.cycles) {
            self.work.cycles += FREE_FORM_CYCLES;
            let next = due + FRAME_CYCLES;
            self.interrupt = self.playing.first().filter(|it| next < it.end).map(|_| next);
        }
    }

    fn check(&mut self) -> Result<(), String> {
        match self.cpu.last_exception_vector {
            None => {}
            Some(ADDRESS_ERROR) => return Err("address error: a word at an odd address".into()),
            Some(ZERO_DIVIDE) => return Err("the processor divided by zero".into()),
            Some(vector) => return Err(format!("exception {vector}")),
        }
        if self.cpu.sp() < self.stack_limit {
            return Err("the stack has run into the heap".into());
        }
        self.memory.complaint.take().map_or(Ok(()), Err)
    }

    fn enter_token(&mut self) -> Result<(), String> {
        let block = *self.block.get_or_insert(self.cpu.a(BASE as usize).wrapping_sub(TOKEN_BIAS));
        self.memory.protected = block..block + self.landmarks.variables;
        if self.cpu.a(RETURNS as usize) < block + self.landmarks.return_stack {
            return Err("the return stack has run into the variables".into());
        }
        self.token = self.cpu.a(IP as usize).wrapping_sub(block + 2);
        Ok(())
    }

    /// What the routine that runs next has to report.
    fn arrival(&mut self, routine: Option<u32>) -> Option<Stop> {
        if routine == self.landmarks.halt {
            self.end = Some(Stop::Halt);
        } else if routine == self.landmarks.fault {
            let number = self.cpu.d(0) as u16;
            self.end = Fault::ALL.get(usize::from(number)).copied().map(Stop::Fault);
        } else if routine == self.landmarks.tick {
            return Some(Stop::Tick);
        }
        self.end.clone()
    }
}

fn time_of(cycles: u64) -> Duration {
    Duration::from_secs_f64(cycles as f64 / CLOCK_HERTZ as f64)
}

impl Machine for Macintosh<'_> {
    fn step(&mut self) -> Option<Stop> {
        if self.end.is_none() {
            self.work.instructions += 1;
            let frames = (self.work.cycles / FRAME_CYCLES) as u32;
            self.memory.bytes[TICKS as usize..][..4].copy_from_slice(&frames.to_be_bytes());
            match self.advance() {
                Ok(stop) => return stop,
                Err(crash) => self.end = Some(Stop::Crash(crash)),
            }
        }
        self.end.clone()
    }

    fn address(&self) -> u32 {
        self.token
    }

    fn work(&self) -> Work {
        self.work
    }

    fn effort(&self) -> u64 {
        // This core is slower than the other machines'.
        self.effort * 3 / 2
    }

    fn waiting(&self) -> Work {
        self.waiting
    }

    fn stalls(&self) -> u64 {
        self.stalls
    }

    fn elapsed(&self) -> Duration {
        time_of(self.work.cycles)
    }

    fn frame_cycles(&self) -> Option<u64> {
        Some(FRAME_CYCLES)
    }

    fn set_input(&mut self, input: Input) {
        self.input = input;
        self.desktop.set_input(input.desktop);
        self.events = desktop::Events::of(&self.desktop);
    }

    fn saves(&self) -> Saves {
        self.desktop.disk.files.clone()
    }

    fn restore(&mut self, saves: &Saves) {
        self.desktop.disk.files.clone_from(saves);
    }

    fn desktop(&mut self) -> Option<&mut Desktop> {
        Some(&mut self.desktop)
    }

    fn warning(&self) -> Option<String> {
        self.desktop.warning()
    }

    fn read(&self, field: Field, element: u32) -> Option<u32> {
        let &(offset, ty) = self.landmarks.fields.get(&field)?;
        let start = (self.block? + offset + element * ty.bytes()) as usize;
        let bytes = self.memory.bytes.get(start..start + ty.bytes() as usize)?;
        let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        Some(if ty == Type::Bool { u32::from(bits != 0) } else { bits })
    }

    fn screen(&self) -> Screen {
        quickdraw::screen(&self.memory, self.window.as_ref())
    }

    fn sound(&self) -> Sound {
        match self.playing.iter().find(|it| self.work.cycles < it.end) {
            Some(&Playing { wave, hertz: hertz @ 1.., end }) => {
                Sound::single(wave, hertz, time_of(end))
            }
            _ => Sound::default(),
        }
    }
}
