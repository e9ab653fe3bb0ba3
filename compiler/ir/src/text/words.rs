//! The keywords that the printer writes and the parser reads.

use crate::{
    BinaryOp, Condition, Conversion, Fault, ForeignKind, Heat, Inlining, Linkage, Sharing, Storage,
    Type,
};

pub trait Word: Copy + PartialEq + 'static {
    /// A value that is not here is the default, which is not written.
    const WORDS: &'static [(Self, &'static str)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    fn named(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }
}

macro_rules! words {
    ($($ty:ident { $($variant:ident $word:literal),* })*) => {
        $(impl Word for $ty {
            const WORDS: &'static [(Self, &'static str)] = &[$(($ty::$variant, $word)),*];
        })*
    };
}

words! {
    Type { Bool "bool", I8 "i8", I16 "i16", I32 "i32" }
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", MulHigh "mul_high", DivU "div_u", DivS "div_s",
        RemU "rem_u", RemS "rem_s", And "and", Or "or", Xor "xor", Shl "shl", ShrU "shr_u",
        ShrS "shr_s"
    }
    Condition {
        Eq "eq", Ne "ne", LtU "lt_u", LeU "le_u", GtU "gt_u", GeU "ge_u", LtS "lt_s", LeS "le_s",
        GtS "gt_s", GeS "ge_s"
    }
    Conversion { ZeroExtend "zext", SignExtend "sext", Truncate "trunc" }
    Fault {
        Assertion "assertion", Index "index", DivisionByZero "divisor", NegativeShift "shift",
        Variant "variant", UnsetFunction "function", Overflow "overflow", IllegalQuantity "quantity",
        WrongVariant "member"
    }
    Storage { Rom "rom", Ram "ram", Local "local" }
    Sharing { Volatile "volatile", Exported "exported", VolatileExport "volatile_export" }
    Linkage { Entry "entry", Export "export", Interrupt "interrupt", Measured "measured" }
    Inlining { Always "inline", Never "noinline" }
    Heat { Hot "hot", Cold "cold" }
    ForeignKind { Intrinsic "intrinsic", Extern "extern" }
}
