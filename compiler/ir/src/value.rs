//! Types, constants, operands and source positions.

crate::id!(
    /// An SSA variable: a block parameter or the result of an instruction.
    Var,
    "v"
);

/// A width. Values have no sign; the operations on them do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// 0 or 1, and one byte in memory.
    Bool,
    I8,
    I16,
    I32,
}

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 => 32,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The value with every bit set.
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits())
    }

    pub const fn sign_bit(self) -> u32 {
        1 << (self.bits() - 1)
    }

    /// The narrowest integer type with at least `bits` bits.
    pub const fn holding(bits: u32) -> Type {
        match bits {
            0..=8 => Type::I8,
            9..=16 => Type::I16,
            _ => Type::I32,
        }
    }
}

/// A constant. The bits above its width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Const {
    ty: Type,
    bits: u32,
}

impl Const {
    /// Wraps `value` to the width of `ty`.
    pub fn new(ty: Type, value: impl Into<i64>) -> Const {
        Const { ty, bits: value.into() as u32 & ty.mask() }
    }

    pub const fn ty(self) -> Type {
        self.ty
    }

    pub const fn unsigned(self) -> u32 {
        self.bits
    }

    pub const fn signed(self) -> i32 {
        let spare = 32 - self.ty.bits();
        ((self.bits << spare) as i32) >> spare
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Var(Var),
    Const(Const),
}

impl Value {
    /// The constant `value`, wrapped to the width of `ty`.
    pub fn int(ty: Type, value: impl Into<i64>) -> Value {
        Value::Const(Const::new(ty, value))
    }

    pub fn bool(value: bool) -> Value {
        Value::int(Type::Bool, value)
    }

    pub fn as_var(self) -> Option<Var> {
        match self {
            Value::Var(var) => Some(var),
            Value::Const(_) => None,
        }
    }

    pub fn as_const(self) -> Option<Const> {
        match self {
            Value::Const(constant) => Some(constant),
            Value::Var(_) => None,
        }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Value {
        Value::Var(var)
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Value {
        Value::Const(constant)
    }
}
