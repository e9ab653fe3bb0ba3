//! The 6809's registers, decoding, addressing and stacks.

use crate::isa::{DECODED, IndexCost, Mode, Register, RegisterList};

/// Memory and devices. `at` is the cycle in which the access falls.
pub trait Bus {
    fn read(&mut self, address: u16, at: u64) -> u8;
    fn write(&mut self, address: u16, value: u8, at: u64);
}

pub(super) mod flag {
    pub const CARRY: u8 = 0x01;
    pub const OVERFLOW: u8 = 0x02;
    pub const ZERO: u8 = 0x04;
    pub const NEGATIVE: u8 = 0x08;
    pub const IRQ_MASK: u8 = 0x10;
    pub const HALF_CARRY: u8 = 0x20;
    pub const FIRQ_MASK: u8 = 0x40;
    pub const ENTIRE: u8 = 0x80;
}

pub const IRQ_VECTOR: u16 = 0xFFF8;
/// From the end of an instruction to the start of the handler.
const IRQ_CYCLES: u64 = 19;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cpu {
    pub a: u8,
    pub b: u8,
    pub dp: u8,
    pub cc: u8,
    pub x: u16,
    pub y: u16,
    pub u: u16,
    pub s: u16,
    pub pc: u16,
    /// During an instruction, this already counts the whole of it.
    pub cycles: u64,
    pub sleep: Option<Sleep>,
}

/// The instructions that wait for an interrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sleep {
    Sync,
    /// The registers are already on the stack.
    Cwai,
}

/// An opcode or a postbyte that Motorola does not document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undocumented;

impl Cpu {
    pub fn step(&mut self, bus: &mut impl Bus) -> Result<(), Undocumented> {
        let (page, opcode) = match self.fetch(bus) {
            0x10 => (1, self.fetch(bus)),
            0x11 => (2, self.fetch(bus)),
            opcode => (0, opcode),
        };
        let Some((mnemonic, form)) = DECODED[page][opcode as usize] else {
            return Err(Undocumented);
        };
        self.cycles += form.cycles as u64;
        let operand = match form.mode {
            Mode::Inherent => 0,
            Mode::Immediate8 | Mode::Immediate16 => {
                let address = self.pc;
                self.pc = address.wrapping_add(form.mode.bytes());
                address
            }
            Mode::Direct => (self.dp as u16) << 8 | self.fetch(bus) as u16,
            Mode::Indexed => self.index(bus)?,
            Mode::Extended => self.fetch_word(bus),
            Mode::Relative8 => (self.fetch(bus) as i8 as u16).wrapping_add(self.pc),
            Mode::Relative16 => self.fetch_word(bus).wrapping_add(self.pc),
            Mode::Pair | Mode::List => self.fetch(bus) as u16,
        };
        self.execute(bus, mnemonic, form, operand)
    }

    /// Responds to a low IRQ line, and tells whether the handler is entered.
    pub fn request_interrupt(&mut self, bus: &mut impl Bus) -> bool {
        if self.sleep == Some(Sleep::Sync) {
            self.sleep = None;
        }
        if self.cc & flag::IRQ_MASK != 0 {
            return false;
        }
        if self.sleep.take().is_none() {
            self.cycles += IRQ_CYCLES;
            self.push_everything(bus);
        }
        self.cc |= flag::IRQ_MASK;
        self.pc = self.read_word(bus, IRQ_VECTOR);
        true
    }

    pub fn d(&self) -> u16 {
        (self.a as u16) << 8 | self.b as u16
    }

    pub(super) fn get(&self, register: Register) -> u16 {
        match register {
            Register::D => self.d(),
            Register::X => self.x,
            Register::Y => self.y,
            Register::U => self.u,
            Register::S => self.s,
            Register::Pc => self.pc,
            Register::A => self.a as u16,
            Register::B => self.b as u16,
            Register::Cc => self.cc as u16,
            Register::Dp => self.dp as u16,
        }
    }

    pub(super) fn set(&mut self, register: Register, value: u16) {
        match register {
            Register::D => (self.a, self.b) = ((value >> 8) as u8, value as u8),
            Register::X => self.x = value,
            Register::Y => self.y = value,
            Register::U => self.u = value,
            Register::S => self.s = value,
            Register::Pc => self.pc = value,
            Register::A => self.a = value as u8,
            Register::B => self.b = value as u8,
            Register::Cc => self.cc = value as u8,
            Register::Dp => self.dp = value as u8,
        }
    }

    fn fetch(&mut self, bus: &mut impl Bus) -> u8 {
        let byte = bus.read(self.pc, self.cycles);
        self.pc = self.pc.wrapping_add(1);
        byte
    }

    fn fetch_word(&mut self, bus: &mut impl Bus) -> u16 {
        (self.fetch(bus) as u16) << 8 | self.fetch(bus) as u16
    }

    /// Reads in the instruction's last two cycles.
    pub(super) fn read_word(&self, bus: &mut impl Bus, address: u16) -> u16 {
        let high = bus.read(address, self.cycles.saturating_sub(1));
        (high as u16) << 8 | bus.read(address.wrapping_add(1), self.cycles) as u16
    }

    fn index(&mut self, bus: &mut impl Bus) -> Result<u16, Undocumented> {
        let postbyte = self.fetch(bus);
        self.cycles += IndexCost::of(postbyte).ok_or(Undocumented)?.cycles as u64;
        let register = [Register::X, Register::Y, Register::U, Register::S];
        let register = register[(postbyte >> 5 & 3) as usize];
        let base = self.get(register);
        if postbyte < 0x80 {
            return Ok(base.wrapping_add(((postbyte << 3) as i8 >> 3) as u16));
        }
        let address = match postbyte as u16 & 0x0F {
            kind @ (0x0 | 0x1) => {
                self.set(register, base.wrapping_add(kind + 1));
                base
            }
            kind @ (0x2 | 0x3) => {
                self.set(register, base.wrapping_sub(kind - 1));
                self.get(register)
            }
            0x4 => base,
            0x5 => base.wrapping_add(self.b as i8 as u16),
            0x6 => base.wrapping_add(self.a as i8 as u16),
            0x8 => base.wrapping_add(self.fetch(bus) as i8 as u16),
            0x9 => base.wrapping_add(self.fetch_word(bus)),
            0xB => base.wrapping_add(self.d()),
            0xC => (self.fetch(bus) as i8 as u16).wrapping_add(self.pc),
            0xD => self.fetch_word(bus).wrapping_add(self.pc),
            _ => self.fetch_word(bus),
        };
        Ok(if postbyte & 0x10 != 0 { self.read_word(bus, address) } else { address })
    }

    /// The registers of a list, from the lowest address up.
    fn listed(stack: Register, list: RegisterList) -> impl DoubleEndedIterator<Item = Register> {
        use Register::*;
        let other = if stack == S { U } else { S };
        [Cc, A, B, Dp, X, Y, other, Pc].into_iter().filter(move |&register| list.contains(register))
    }

    pub(super) fn push(&mut self, bus: &mut impl Bus, stack: Register, list: RegisterList) {
        for register in Self::listed(stack, list).rev() {
            self.push_register(bus, stack, register);
        }
    }

    pub(super) fn pull(&mut self, bus: &mut impl Bus, stack: Register, list: RegisterList) {
        for register in Self::listed(stack, list) {
            self.pull_register(bus, stack, register);
        }
    }

    pub(super) fn push_register(&mut self, bus: &mut impl Bus, stack: Register, from: Register) {
        let (value, mut top) = (self.get(from), self.get(stack).wrapping_sub(1));
        bus.write(top, value as u8, self.cycles);
        if from.is_wide() {
            top = top.wrapping_sub(1);
            bus.write(top, (value >> 8) as u8, self.cycles);
        }
        self.set(stack, top);
    }

    pub(super) fn pull_register(&mut self, bus: &mut impl Bus, stack: Register, to: Register) {
        let top = self.get(stack);
        let (value, bytes) = match to.is_wide() {
            true => (self.read_word(bus, top), 2),
            false => (bus.read(top, self.cycles) as u16, 1),
        };
        self.set(stack, top.wrapping_add(bytes));
        self.set(to, value);
    }

    pub(super) fn push_everything(&mut self, bus: &mut impl Bus) {
        self.cc |= flag::ENTIRE;
        self.push(bus, Register::S, RegisterList(0xFF));
    }
}
