//! What the registers and flags hold. Whatever is live and not dirty is also in its home.

use super::data::{Byte, Data, Variable};
use crate::isa::Register::{self, A, B, D, U, X, Y};

pub const ACCUMULATORS: [Register; 2] = [B, A];
/// Y comes last because its loads and stores take a cycle and a byte more.
pub const POINTERS: [Register; 3] = [X, U, Y];
/// The registers that do not overlap.
pub const REGISTERS: [Register; 5] = [X, U, Y, B, A];
pub const ALL_LANES: u8 = 0xFF;

/// The bytes of a register, as a set. A lane is one of the eight bytes of A, B, X, U and Y.
pub const fn lanes(register: Register) -> u8 {
    match register {
        A => 0b01,
        B => 0b10,
        D => 0b11,
        X => 0b11 << 2,
        U => 0b11 << 4,
        _ => 0b11 << 6,
    }
}

pub fn each_lane(mut set: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lane)
    })
}

pub fn register_of(lane: usize) -> Register {
    [A, B, X, X, U, U, Y, Y][lane]
}

/// X, U and Y hold only whole variables and constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub held: [Byte; 8],
    /// The lanes whose cell is newer than its home.
    pub dirty: u8,
    /// Z tells whether this is zero.
    pub zero: Data,
    /// N is the top bit of this.
    pub sign: Byte,
}

impl State {
    pub fn get(&self, register: Register) -> Data {
        let first = lanes(register).trailing_zeros() as usize;
        if register.is_wide() {
            Data::pair(self.held[first], self.held[first + 1])
        } else {
            Data::byte(self.held[first])
        }
    }

    pub fn set(&mut self, register: Register, data: Data, dirty: bool) {
        let first = lanes(register).trailing_zeros() as usize;
        if register.is_wide() {
            self.held[first] = data.high;
        }
        self.held[first + usize::from(register.is_wide())] = data.low;
        self.dirty = self.dirty & !lanes(register) | if dirty { lanes(register) } else { 0 };
    }

    /// Takes a register's contents from another state.
    pub fn adopt(&mut self, register: Register, other: &State) {
        self.set(register, other.get(register), false);
        self.dirty |= other.dirty & lanes(register);
    }

    pub fn lanes_with(&self, byte: Byte) -> u8 {
        (0..8).fold(0, |set, lane| set | u8::from(self.held[lane] == byte) << lane)
    }

    pub fn is_dirty(&self, byte: Byte) -> bool {
        self.dirty != 0 && self.lanes_with(byte) & self.dirty != 0
    }

    pub fn pointer_with(&self, data: Data) -> Option<Register> {
        POINTERS.into_iter().find(|&register| self.get(register) == data)
    }

    pub fn clear(&mut self, set: u8) {
        each_lane(set).for_each(|lane| self.held[lane] = Byte::NONE);
        self.dirty &= !set;
    }

    pub fn set_flags(&mut self, data: Data) {
        self.zero = data;
        self.sign = data.top();
    }

    /// Drops every trace of a variable's old value.
    pub fn forget(&mut self, variable: Variable) {
        let whole = Data::of(variable, true);
        self.clear(self.lanes_with(whole.high) | self.lanes_with(whole.low));
        if self.zero.mentions(variable) {
            self.zero = Data::NONE;
        }
        if self.sign.variable() == Some(variable) {
            self.sign = Byte::NONE;
        }
    }

    /// Drops what is of no further use, so that states that are equally good compare equal.
    pub fn retain(&mut self, is_live: impl Fn(Byte) -> bool) {
        let dead = |byte: Byte| byte.cell().is_some() && !is_live(byte);
        let gone = (0..8).fold(0, |set, lane| set | u8::from(dead(self.held[lane])) << lane);
        self.dirty &= !gone;
        let pairs = gone & gone >> 1 & 0b0101_0100;
        self.clear(gone & lanes(D) | pairs | pairs << 1);
        if self.get(D).as_address().is_none() {
            self.clear((0..2).fold(0, |set, n| set | u8::from(self.held[n].is_address()) << n));
        }
        if !self.zero.bytes().all(|byte| byte.cell().is_some() && is_live(byte)) {
            self.zero = Data::NONE;
        }
        if self.sign.cell().is_none() || dead(self.sign) {
            self.sign = Byte::NONE;
        }
    }

    pub fn without_flags(mut self) -> State {
        self.set_flags(Data::NONE);
        self
    }

    /// What both hold in the same registers.
    pub fn meet(mut self, other: &State) -> State {
        self.dirty |= other.dirty;
        for register in REGISTERS {
            if self.get(register) != other.get(register) || self.get(register) == Data::NONE {
                self.clear(lanes(register));
            }
        }
        self.without_flags()
    }

    /// The contents as loads would make them: D at once where both halves are known.
    pub fn contents(&self) -> impl Iterator<Item = (Register, Data)> + Clone + use<> {
        let both = self.held[0] != Byte::NONE && self.held[1] != Byte::NONE;
        let registers: &[Register] = if both { &[X, U, Y, D] } else { &REGISTERS };
        let state = *self;
        let all = registers.iter().map(move |&register| (register, state.get(register)));
        all.filter(|&(_, data)| data != Data::NONE)
    }
}
