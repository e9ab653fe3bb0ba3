//! The words of MacForth that generated code uses: only those on which versions 1.2 and K3.4
//! agree. Cells are 32 bits, and a true flag is -1.

/// The amounts that have a word of their own to add them, and another to subtract them.
pub const ADDENDS: [u8; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 16];

/// The longest shift that has a word of its own.
pub const LONGEST_SHIFT: u8 = 4;
/// The most bytes for one `FILL` or `CMOVE`, which count in 16 bits.
pub const LONGEST_RUN: u32 = 0x7ffe;

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident $(($operand:ident))? $name:literal $effect:literal $cycles:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Primitive {
            $($(#[$doc])* #[doc = concat!("`( ", $effect, " )`")] $variant $((primitives!(@type $operand)))?,)*
        }

        impl Primitive {
            fn row(self) -> (&'static str, &'static str, u32) {
                match self {
                    $(Primitive::$variant $((primitives!(@any $operand)))? => ($name, $effect, $cycles),)*
                }
            }
        }
    };
    (@type $operand:ident) => { $operand };
    (@any $operand:ident) => { _ };
}

// The name, the effect on the data stack, and the cycles that MacForth 1.2 takes with dispatch.
primitives! {
    Dup "DUP" "a -- a a" 58;
    /// Copies a cell that is not zero.
    CopyIfTrue "?DUP" "a -- a" 78;
    Drop "DROP" "a --" 46;
    Swap "SWAP" "a b -- b a" 90;
    Over "OVER" "a b -- a b a" 62;
    Rot "ROT" "a b c -- b c a" 118;
    TwoDup "2DUP" "a b -- a b a b" 86;
    TwoDrop "2DROP" "a b --" 46;
    TwoSwap "2SWAP" "a b c d -- c d a b" 150;
    TwoOver "2OVER" "a b c d -- a b c d a b" 86;
    /// Counts from 1, so `1 PICK` is `DUP`.
    Pick "PICK" "n -- x" 100;
    /// Counts from 1, so `3 ROLL` is `ROT`.
    Roll "ROLL" "n --" 434;

    ToReturn ">R" "a --" 58;
    CopyToReturn "DUP>R" "a -- a" 58;
    FromReturn "R>" "-- a" 58;
    DropReturn "R>DROP" "--" 46;
    /// The top of the return stack.
    FetchReturn "R@" "-- a" 58;
    /// Also the top of the return stack.
    Index "I" "-- index" 58;
    /// The third cell of the return stack.
    OuterIndex "J" "-- index" 62;
    /// Adds the top of the return stack.
    AddIndex "I+" "a -- sum" 76;
    SubtractIndex "I-" "a -- difference" 76;
    /// Each of these is an access at the top of the return stack, or at an address plus that.
    FetchByteAtIndex "IC@" "-- u" 76;
    StoreByteAtIndex "IC!" "n --" 70;
    FetchIndexed "I+@" "addr -- n" 84;
    StoreIndexed "I+!" "n addr --" 84;
    /// Signed, unlike `W@`.
    FetchWordIndexed "I+W@" "addr -- n" 84;
    StoreWordIndexed "I+W!" "n addr --" 84;

    Fetch "@" "addr -- n" 70;
    Store "!" "n addr --" 70;
    AddStore "+!" "n addr --" 82;
    FetchByte "C@" "addr -- u" 76;
    StoreByte "C!" "n addr --" 70;
    FetchWord "W@" "addr -- u" 78;
    FetchSignedWord "<W@" "addr -- n" 70;
    StoreWord "W!" "n addr --" 70;
    /// Stores a cell of zero.
    Off "OFF" "addr --" 70;
    /// Each of these takes a count below 32,768, and does nothing unless it is positive.
    Move "CMOVE" "from to count --" 568;
    Fill "FILL" "addr count byte --" 460;
    Erase "ERASE" "addr count --" 420;

    Add "+" "a b -- sum" 70;
    Subtract "-" "a b -- difference" 70;
    Negate "NEGATE" "a -- b" 58;
    And "AND" "a b -- c" 70;
    Or "OR" "a b -- c" 70;
    Xor "XOR" "a b -- c" 70;
    /// Adds one of the [`ADDENDS`].
    Plus(u8) "+" "a -- sum" 58;
    /// Subtracts one of the [`ADDENDS`].
    Minus(u8) "-" "a -- difference" 58;
    /// By 1 to [`LONGEST_SHIFT`] places.
    ShiftLeft(u8) "*" "a -- b" 70;
    /// Arithmetic, by 1 to [`LONGEST_SHIFT`] places.
    ShiftRight(u8) "/" "a -- b" 70;
    /// Left for a positive count and arithmetically right for a negative one, modulo 64.
    Scale "SCALE" "a count -- b" 114;
    /// The greater of a signed cell and zero.
    AtLeastZero "0MAX" "a -- b" 60;

    /// `MULS` of the low halves.
    MultiplyWords "W*" "a b -- product" 114;
    /// `DIVS`, sign-extended. On overflow it leaves the dividend's low half, sign-extended.
    DivideWord "W/" "a b -- quotient" 236;
    /// Used only where neither operand is negative, and the divisor and quotient are below 32,768.
    ModWord "WMOD" "a b -- remainder" 258;
    /// The low 32 bits.
    Multiply "*" "a b -- product" 594;
    /// Used only where neither operand is negative.
    Divide "/" "a b -- quotient" 2446;
    /// Used only where neither operand is negative.
    Mod "MOD" "a b -- remainder" 2356;

    Equal "=" "a b -- flag" 89;
    /// Signed, as all comparisons are.
    Less "<" "a b -- flag" 89;
    Greater ">" "a b -- flag" 89;
    IsZero "0=" "a -- flag" 81;
    IsNegative "0<" "a -- flag" 81;
    IsPositive "0>" "a -- flag" 81;

    Execute "EXECUTE" "token --" 48;
}

impl Primitive {
    pub fn name(self) -> String {
        let name = self.row().0;
        match self {
            Primitive::Plus(amount) | Primitive::Minus(amount) => format!("{amount}{name}"),
            Primitive::ShiftLeft(by) | Primitive::ShiftRight(by) => format!("{}{name}", 1 << by),
            _ => name.to_string(),
        }
    }

    pub fn effect(self) -> &'static str {
        self.row().1
    }

    pub fn cycles(self) -> u32 {
        match self {
            Primitive::Plus(9..) | Primitive::Minus(9..) => 66,
            Primitive::ShiftLeft(1) => 70,
            Primitive::ShiftLeft(by) | Primitive::ShiftRight(by) => {
                self.row().2 + 2 * u32::from(by)
            }
            _ => self.row().2,
        }
    }

    /// The two words that it does the work of, if it is one of those that take the loop's index.
    pub fn parts(self) -> Option<[Primitive; 2]> {
        use Primitive::*;
        Some(match self {
            AddIndex => [Index, Add],
            SubtractIndex => [Index, Subtract],
            FetchByteAtIndex => [Index, FetchByte],
            StoreByteAtIndex => [Index, StoreByte],
            FetchIndexed => [AddIndex, Fetch],
            StoreIndexed => [AddIndex, Store],
            FetchWordIndexed => [AddIndex, FetchSignedWord],
            StoreWordIndexed => [AddIndex, StoreWord],
            _ => return None,
        })
    }

    /// The word that has these parts.
    pub fn made_of(parts: [Primitive; 2]) -> Option<Primitive> {
        use Primitive::*;
        let wholes = [
            AddIndex,
            SubtractIndex,
            FetchByteAtIndex,
            StoreByteAtIndex,
            FetchIndexed,
            StoreIndexed,
            FetchWordIndexed,
            StoreWordIndexed,
        ];
        wholes.into_iter().find(|whole| whole.parts() == Some(parts))
    }
}
