//! The part of the 68000's instruction set that the kernel uses.

mod assemble;
mod encode;
mod text;
mod timing;
mod trap;

pub use assemble::{Routine, assemble};
pub use trap::Trap;

/// A name that starts with a dot is local to its routine, and is reached by a short branch.
pub type Label = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Long,
}

/// An effective address. The first number is a register's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ea {
    D(u8),
    A(u8),
    At(u8),
    PostIncrement(u8),
    PreDecrement(u8),
    Offset(u8, i16),
    /// An address register plus the low word of a data register, sign-extended.
    Indexed(u8, u8),
    LowMemory(i16),
    Relative(Label),
    Number(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    And,
    Or,
    Eor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Clr = 0x4200,
    Neg = 0x4400,
    Not = 0x4600,
    Tst = 0x4A00,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShiftOp {
    Asr = 0xE000,
    Lsr = 0xE008,
    Lsl = 0xE108,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideOp {
    Mulu = 0xC0C0,
    Muls = 0xC1C0,
    Divu = 0x80C0,
    Divs = 0x81C0,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Always = 0,
    Hs = 4,
    Lo = 5,
    Ne = 6,
    Eq = 7,
    Mi = 11,
    Ge = 12,
    Lt = 13,
    Gt = 14,
    Le = 15,
}

/// Sources come before destinations, as in Motorola's syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inst {
    Here(Label),
    Bytes(Vec<u8>),
    Move(Size, Ea, Ea),
    MoveQuick(i8, Ea),
    /// `MOVEM`: stores whole registers, which must be in order.
    Save(&'static [Ea], Ea),
    /// Pops them.
    Restore(&'static [Ea]),
    /// `CMPM`: compares the longs at two address registers, and steps past them.
    CompareNext(u8, u8),
    Lea(Ea, Ea),
    Pea(Ea),
    /// Takes the quick, immediate or address form that its operands call for.
    Binary(BinaryOp, Size, Ea, Ea),
    Unary(UnaryOp, Size, Ea),
    Shift(ShiftOp, Size, Ea, Ea),
    Wide(WideOp, Ea, Ea),
    /// Sign-extends to this size from the one below.
    Extend(Size, Ea),
    SwapHalves(Ea),
    Set(Condition, Ea),
    Branch(Condition, Label),
    /// `DBRA`: counts a word down, and branches until it passes zero.
    Repeat(Ea, Label),
    Call(Label),
    Jump(Ea),
    Return,
    Toolbox(Trap),
}

impl Inst {
    pub fn operands_mut(&mut self) -> Vec<&mut Ea> {
        use Inst::*;
        match self {
            Move(_, a, b) | Lea(a, b) | Binary(_, _, a, b) | Shift(_, _, a, b) | Wide(_, a, b) => {
                vec![a, b]
            }
            MoveQuick(_, a) | Unary(_, _, a) | Extend(_, a) | SwapHalves(a) | Set(_, a) => vec![a],
            Save(_, a) | Pea(a) | Repeat(a, _) | Jump(a) => vec![a],
            _ => Vec::new(),
        }
    }

    pub fn operands(&self) -> Vec<Ea> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    /// Whether it is no label, leads only to the next, and touches only its operands and the flags.
    pub fn goes_straight_on(&self) -> bool {
        use Inst::*;
        !self.operands().is_empty() && !matches!(self, Save(..) | Pea(_) | Repeat(..) | Jump(_))
    }
}

/// Everything that a routine is written with.
pub mod syntax {
    pub use super::{BinaryOp::*, Condition::*, Ea::*, Inst::*, ShiftOp::*, Size::*};
    pub use super::{Ea, Inst, Routine, Trap, UnaryOp::*, WideOp::*};

    pub const D0: Ea = D(0);
    pub const D1: Ea = D(1);
    pub const D2: Ea = D(2);
    pub const D3: Ea = D(3);
    pub const D4: Ea = D(4);
    pub const D5: Ea = D(5);
    pub const D6: Ea = D(6);
    pub const A0: Ea = A(0);
    pub const A1: Ea = A(1);
    pub const SP: Ea = A(7);
    pub const PUSH: Ea = PreDecrement(7);
    pub const POP: Ea = PostIncrement(7);
}
