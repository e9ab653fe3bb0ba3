//! Words for the operators that MacForth lacks, or on which its versions differ.

use crate::primitive::Primitive::*;
use crate::threaded::Step::{self, Exit, If, Literal, Then};
use crate::threaded::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Routine {
    UnsignedQuotient,
    /// Truncates, as `/` does only in K3.4.
    Quotient,
    /// Limits a shift's count to 32.
    ShiftCount,
    UnsignedShift,
}

macro_rules! steps {
    ($($step:expr),* $(,)?) => { vec![$(Step::from($step)),*] };
}

impl Routine {
    /// The name and the stack comment. No name from the source can be spelled like these.
    pub fn heading(self) -> (&'static str, &'static str) {
        match self {
            Routine::UnsignedQuotient => ("unsigned/", "a b -- quotient"),
            Routine::Quotient => ("signed/", "a b -- quotient"),
            Routine::ShiftCount => (">count", "u -- count"),
            Routine::UnsignedShift => ("unsigned>>", "a count -- b"),
        }
    }

    #[rustfmt::skip]
    pub fn steps(self, mut word_of: impl FnMut(Routine) -> Word) -> Vec<Step> {
        match self {
            // A divisor with its top bit set goes once at most. For any other, dividing half the
            // dividend and doubling the answer falls short by one at most.
            Routine::UnsignedQuotient => steps![
                Dup, IsNegative, If,
                    Over, Swap, Subtract, IsNegative, IsZero, Swap, IsNegative, And, Negate, Exit,
                Then,
                Over, ShiftRight(1), Literal(i32::MAX), And, Over, Divide, ShiftLeft(1),
                CopyToReturn, Over, Multiply, Add, Subtract, IsNegative, Plus(1), FromReturn, Add,
            ],
            Routine::Quotient => steps![
                TwoDup, Xor, ToReturn,
                Swap, Dup, IsNegative, If, Negate, Then,
                Swap, Dup, IsNegative, If, Negate, Then,
                Step::Call(word_of(Routine::UnsignedQuotient)),
                FromReturn, IsNegative, If, Negate, Then,
            ],
            Routine::ShiftCount => steps![Dup, Literal(32), Greater, If, Drop, Literal(32), Then],
            Routine::UnsignedShift => steps![
                Dup, IsZero, If, Drop, Exit, Then,
                Swap, ShiftRight(1), Literal(i32::MAX), And, Swap, Negate, Plus(1), Scale,
            ],
        }
    }
}
