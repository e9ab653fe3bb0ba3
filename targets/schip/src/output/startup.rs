//! The code at 0x200. ENTER restarts there without reloading the ROM, so it sets every variable.

use super::Item;
use crate::code::{Address, Instruction, Symbol};
use crate::instruction::{Opcode, Reg};

pub const MAIN: Symbol = Symbol::Start(0);
/// Before this, the residents' registers are scratch.
pub const RESIDENTS: Symbol = Symbol::Start(1);
const COPYING_STEP: u32 = 14;

pub struct Startup {
    pub items: Vec<Item>,
    labels: u32,
    /// Memory with a zero for each register.
    zeros: Option<Address>,
    /// The registers that hold zero.
    cleared: Vec<Reg>,
}

/// A table that rises by one amount after each run of one length, as a table of quotients does.
pub struct Stairs {
    first: u8,
    rise: u8,
    run: u8,
    len: u32,
}

impl Stairs {
    /// The loop that writes them takes this many bytes.
    const LOOP_BYTES: usize = 26;

    pub fn of(bytes: &[u8]) -> Option<Stairs> {
        (Stairs::LOOP_BYTES + 1..=256).contains(&bytes.len()).then_some(())?;
        let (first, run) = (bytes[0], bytes.iter().position(|&byte| byte != bytes[0])?);
        let rise = bytes[run].wrapping_sub(first);
        let height = |n: usize| first.wrapping_add(rise.wrapping_mul((n / run) as u8));
        let stairs = Stairs { first, rise, run: run as u8, len: bytes.len() as u32 };
        (0..bytes.len()).all(|n| bytes[n] == height(n)).then_some(stairs)
    }
}

impl Startup {
    /// The most registers that zeroing saves at a time.
    pub const ZEROING_STEP: u32 = 4;

    pub fn new() -> Startup {
        Startup { items: vec![Item::Label(MAIN)], labels: 2, zeros: None, cleared: Vec::new() }
    }

    fn emit(&mut self, instruction: Instruction) {
        instruction.for_each_write(&mut |reg| self.cleared.retain(|&it| it != reg));
        self.cleared.extend(
            (instruction.opcode == Opcode::Set && instruction.n == 0).then_some(instruction.x),
        );
        self.items.push(Item::bare(instruction));
    }

    pub fn set_residents(&mut self, mut values: Vec<(Reg, u8)>) {
        self.items.push(Item::Label(RESIDENTS));
        if let Some(zeros) = self.zeros.filter(|_| values.iter().filter(|it| it.1 == 0).count() > 2)
        {
            self.emit(Instruction::to(Opcode::Point, zeros));
            self.emit(Instruction::x(Opcode::Load, Reg::v(14)));
            values.retain(|&(_, value)| value != 0);
        }
        values.into_iter().for_each(|(reg, value)| self.set(reg, value));
    }

    fn set(&mut self, reg: Reg, value: u8) {
        if value != 0 || !self.cleared.contains(&reg) {
            self.emit(Instruction::xn(Opcode::Set, reg, value));
        }
    }

    /// Runs `body` with `counter` going up by `step` from 0, `times` times.
    fn repeat(&mut self, counter: Reg, step: u8, times: u32, body: &[Instruction]) {
        let top = Symbol::Start(self.labels);
        self.labels += 1;
        self.set(counter, 0);
        self.items.push(Item::Label(top));
        body.iter().for_each(|&instruction| self.emit(instruction));
        self.emit(Instruction::xn(Opcode::AddConst, counter, step));
        self.emit(Instruction::xn(Opcode::IfNotConst, counter, (times * u32::from(step)) as u8));
        self.emit(Instruction::to(Opcode::Jump, top.into()));
    }

    /// Returns how many bytes it zeroes, which may be a few more.
    pub fn zero(&mut self, start: Address, bytes: u32, is_short: bool) -> u32 {
        self.zeros = self.zeros.or((bytes >= 15).then_some(start));
        let most =
            if is_short { 1 << (bytes.div_ceil(256) - 1).min(2) } else { Self::ZEROING_STEP };
        let step = if bytes <= Self::ZEROING_STEP { bytes } else { most };
        let (last, saves) = (Reg::v(step as usize - 1), bytes.div_ceil(step));
        last.and_below().for_each(|reg| self.set(reg, 0));
        let save = Instruction::x(Opcode::Save, last);
        let (counter, stride) = (Reg::v(4), Reg::v(5));
        if saves <= 3 {
            for done in 0..saves {
                self.emit(Instruction::to(Opcode::Point, start.plus((done * step) as i32)));
                self.emit(save);
            }
        } else if saves * step <= 256 {
            let body = [
                Instruction::to(Opcode::Point, start),
                Instruction::x(Opcode::Advance, counter),
                save,
            ];
            self.repeat(counter, step as u8, saves, &body);
        } else {
            self.set(stride, step as u8);
            self.emit(Instruction::to(Opcode::Point, start));
            for done in (0..saves).step_by(256) {
                let body = [save, Instruction::x(Opcode::Advance, stride)];
                self.repeat(counter, 1, (saves - done).min(256), &body);
            }
        }
        saves * step
    }

    pub fn climb(&mut self, start: Address, &Stairs { first, rise, run, len }: &Stairs) {
        let (height, counter, edge) = (Reg::V0, Reg::v(1), Reg::v(2));
        self.set(height, first);
        self.set(edge, run);
        let is_at_edge = Instruction::xy(Opcode::IfEqual, counter, edge);
        let body = [
            is_at_edge,
            Instruction::xn(Opcode::AddConst, height, rise),
            is_at_edge,
            Instruction::xn(Opcode::AddConst, edge, run),
            Instruction::to(Opcode::Point, start),
            Instruction::x(Opcode::Advance, counter),
            Instruction::x(Opcode::Save, height),
        ];
        self.repeat(counter, 1, len, &body);
    }

    pub fn copy(&mut self, mut from: Address, mut to: Address, mut bytes: u32) {
        let counter = Reg::v(COPYING_STEP as usize);
        while bytes > 0 {
            let (step, times) = (bytes.min(COPYING_STEP), (bytes.min(255) / COPYING_STEP).max(1));
            let last = Reg::v(step as usize - 1);
            let mut body = Vec::new();
            for (address, transfer) in [(from, Opcode::Load), (to, Opcode::Save)] {
                body.push(Instruction::to(Opcode::Point, address));
                body.extend((times > 1).then_some(Instruction::x(Opcode::Advance, counter)));
                body.push(Instruction::x(transfer, last));
            }
            match times {
                1 => body.into_iter().for_each(|instruction| self.emit(instruction)),
                _ => self.repeat(counter, step as u8, times, &body),
            }
            let done = step * times;
            (from, to, bytes) = (from.plus(done as i32), to.plus(done as i32), bytes - done);
        }
    }
}
