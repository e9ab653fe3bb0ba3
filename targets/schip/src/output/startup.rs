//! The code at 0x200. ENTER restarts there without reloading the ROM, so it sets every variable.

use super::Item;
use crate::code::{Address, Instruction, Symbol};
use crate::instruction::{Opcode, Reg};

pub const MAIN: Symbol = Symbol::Start(0);
/// Before this, the residents' registers are scratch.
pub const RESIDENTS: Symbol = Symbol::Start(1);
/// Zeroing saves this many registers at a time, so it may run over by one less.
pub const ZEROING_STEP: u32 = 4;
const COPYING_STEP: u32 = 14;

pub struct Startup {
    pub items: Vec<Item>,
    labels: u32,
    /// Memory with a zero for each register.
    zeros: Option<Address>,
}

impl Startup {
    pub fn new() -> Startup {
        Startup { items: vec![Item::Label(MAIN)], labels: 2, zeros: None }
    }

    fn emit(&mut self, instruction: Instruction) {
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
        self.emit(Instruction::xn(Opcode::Set, reg, value));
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

    pub fn zero(&mut self, start: Address, bytes: u32) {
        self.zeros = self.zeros.or((bytes >= 15).then_some(start));
        let last = Reg::v(bytes.min(ZEROING_STEP) as usize - 1);
        last.and_below().for_each(|reg| self.set(reg, 0));
        let save = Instruction::x(Opcode::Save, last);
        let (counter, stride) = (Reg::v(4), Reg::v(5));
        let saves = bytes.div_ceil(ZEROING_STEP);
        if saves <= 3 {
            for done in 0..saves {
                self.emit(Instruction::to(Opcode::Point, start.plus((done * ZEROING_STEP) as i32)));
                self.emit(save);
            }
        } else if saves * ZEROING_STEP <= 256 {
            let body = [
                Instruction::to(Opcode::Point, start),
                Instruction::x(Opcode::Advance, counter),
                save,
            ];
            self.repeat(counter, ZEROING_STEP as u8, saves, &body);
        } else {
            self.set(stride, ZEROING_STEP as u8);
            self.emit(Instruction::to(Opcode::Point, start));
            for done in (0..saves).step_by(256) {
                let body = [save, Instruction::x(Opcode::Advance, stride)];
                self.repeat(counter, 1, (saves - done).min(256), &body);
            }
        }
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
