//! The threaded program: one list of words, from which both the source and the tokens come.

use crate::primitive::Primitive;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::{Fault, Field, Foreign, Func, Span, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word(u32);
entity_impl!(Word, "word");

#[derive(Clone, Debug)]
pub struct Threaded {
    /// Each word mentions only those before it, as Forth demands.
    pub words: PrimaryMap<Word, Definition>,
    /// Sets the variables to their initial values and runs the entry function. The program halts
    /// when it returns.
    pub start: Word,
    /// The variable or table that holds each field, as contiguous big-endian elements. A `Bool` is
    /// a byte that is zero or not.
    pub fields: BTreeMap<Field, Word>,
    /// The data whose names compile their addresses as literals, which are longer but faster.
    pub literals: BTreeSet<Word>,
    pub numbers: Numbers,
    /// The word of each function.
    pub functions: BTreeMap<Func, Word>,
    /// The most bytes that each colon word keeps on the data stack.
    pub stack_bytes: SecondaryMap<Func, u32>,
}

/// The source's names for numbers. Each compiles a plain literal.
#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// Forth's name for each of the game's, with its value.
    pub constants: BTreeMap<(String, i32), String>,
    pub spellings: Vec<String>,
    /// For the tables that hold variants or pictures, the name of each value.
    pub elements: BTreeMap<Word, BTreeMap<u32, String>>,
}

impl Numbers {
    /// A step as MacForth's source spells it.
    pub fn text(
        &self,
        words: &PrimaryMap<Word, Definition>,
        (step, origin): (Step, Origin),
    ) -> String {
        let name = |word: Word| words[word].name.clone();
        match step {
            Step::Literal(_) if let Some(number) = origin.spelling => {
                self.spellings[number as usize].clone()
            }
            Step::Primitive(primitive) => primitive.name(),
            // A leading zero keeps MacForth from finding its slower named constant.
            Step::Literal(number @ 0..=4) => format!("0{number}"),
            Step::Literal(number @ -4..0) => format!("-0{}", -number),
            Step::Literal(number) => number.to_string(),
            Step::Constant(number) => number.to_string(),
            Step::Address(word, 0) | Step::Call(word) => name(word),
            Step::Address(word, offset) => format!("[ {} {offset} + ] LITERAL", name(word)),
            Step::Fault(fault) => format!("{} mac.fault", fault as u8),
            Step::PlusLoop => "+LOOP".into(),
            control => format!("{control:?}").to_uppercase(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// Safe in MacForth, and distinct from its words, from numbers and from every other name.
    pub name: String,
    /// The stack comment without its brackets, such as `x y -- flag`.
    pub effect: String,
    pub body: Body,
    pub span: Span,
}

/// Every body but a `Part` starts at an even address.
#[derive(Clone, Debug)]
pub enum Body {
    /// The steps are followed by an exit. `func` is the function that they are, or are a part of;
    /// its first step runs in the last word that names it.
    Colon { func: Option<Func>, steps: Vec<(Step, Origin)> },
    /// A function that is machine code in the application, and the words that it calls. It takes
    /// cells as a colon word does, and gives one as an intrinsic does. No source has these.
    Code { func: Func, callees: Vec<Word> },
    /// A machine intrinsic, which takes a cell for each parameter (an address for a place), with
    /// the last on top. Arguments and the result are zero-extended, and a `Bool` is 0 or -1.
    Intrinsic(Foreign),
    /// Memory that holds junk until the start word has run.
    Variable { bytes: u32 },
    /// A local that lies inside a variable, which it shares with others.
    Part { of: Word, offset: u32 },
    /// Constant big-endian elements.
    Table { ty: Type, elements: Vec<u32> },
    /// The 16-bit tokens of colon words, which `<W@` fetches for `EXECUTE`.
    Tokens(Vec<Word>),
}

/// Where a step comes from, and how often it is guessed to run in a tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub span: Span,
    pub runs: f32,
    /// For a literal, its place in [`Numbers::spellings`].
    pub spelling: Option<u32>,
}

impl Origin {
    /// Code that runs several times a tick is made fast rather than small.
    pub fn is_hot(self) -> bool {
        self.runs >= 4.0
    }

    /// Code that runs every few ticks is worth a little room.
    pub fn is_warm(self) -> bool {
        self.runs >= 0.25
    }
}

impl Threaded {
    /// Like [`Step::cycles`], but it knows which names compile literals.
    pub fn cycles(&self, step: Step) -> u32 {
        self.as_compiled(step).cycles()
    }

    fn as_compiled(&self, step: Step) -> Step {
        match step {
            Step::Address(word, 0) if self.literals.contains(&word) => Step::Literal(i32::MAX),
            _ => step,
        }
    }

    /// The object space that MacForth takes for a definition.
    pub fn object_bytes(&self, word: Word) -> u32 {
        const CODE_FIELD_BYTES: u32 = 2;
        let bytes = match &self.words[word].body {
            Body::Intrinsic(_) | Body::Code { .. } => return 0,
            Body::Colon { steps, .. } => {
                let steps = steps.iter().map(|it| it.0).chain([Step::Exit]);
                steps.map(|step| self.as_compiled(step).bytes()).sum()
            }
            Body::Variable { bytes } => *bytes,
            Body::Part { .. } => 4,
            Body::Table { ty, elements } => ty.bytes() * elements.len() as u32,
            Body::Tokens(words) => 2 * words.len() as u32,
        };
        CODE_FIELD_BYTES + bytes.next_multiple_of(2)
    }
}

/// One word of a colon definition. Control words nest properly, and mean what MacForth's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Primitive(Primitive),
    /// A number that follows its token.
    Literal(i32),
    /// One of MacForth's named numbers, -4 to 4, which are shorter than literals but slower.
    Constant(i8),
    /// Pushes the address of some data, plus an offset in bytes.
    Address(Word, i32),
    /// Runs a colon word or an intrinsic.
    Call(Word),
    /// Stops the program.
    Fault(Fault),
    Exit,
    If,
    Else,
    Then,
    Begin,
    Until,
    /// A loop has at most one, and then ends in `Repeat`.
    While,
    Repeat,
    Again,
    /// `limit start --`. Moves the limit to the return stack, and then the index.
    Do,
    /// Adds one to the index, and repeats while it is below the limit, signed.
    Loop,
    /// `step --`. Upward it is like `Loop`; downward it repeats while the index is at least the
    /// limit.
    PlusLoop,
    /// Compiles nothing.
    Case,
    /// `n k --` if they are equal. Otherwise `n k -- n`, and goes on after the `EndOf`.
    Of,
    /// Goes on after the `EndCase`.
    EndOf,
    /// Drops the top cell, when no `Of` has matched.
    EndCase,
}

impl From<Primitive> for Step {
    fn from(primitive: Primitive) -> Step {
        Step::Primitive(primitive)
    }
}

impl Step {
    pub fn stores(self) -> bool {
        use Primitive::*;
        let Step::Primitive(primitive) = self else { return false };
        matches!(primitive, Store | StoreByte | StoreWord | AddStore | Off | Fill | Erase | Move)
            || matches!(primitive, StoreByteAtIndex | StoreIndexed | StoreWordIndexed)
    }

    pub fn is_control(self) -> bool {
        use Step::*;
        !matches!(self, Primitive(_) | Literal(_) | Constant(_) | Address(..) | Call(_))
    }

    /// What MacForth 1.2 takes, dispatch included, on the usual path. A call counts the way in and
    /// the way out.
    pub fn cycles(self) -> u32 {
        match self {
            Step::Primitive(primitive) => primitive.cycles(),
            Step::Case | Step::Then | Step::Begin | Step::Fault(_) => 0,
            Step::EndCase => Primitive::Drop.cycles(),
            Step::Exit | Step::Else | Step::Repeat | Step::Again | Step::EndOf => 50,
            Step::Literal(_) | Step::Address(_, ..0 | 1..) => 58,
            Step::If | Step::Until | Step::While => 69,
            Step::Address(_, 0) => 80,
            Step::Do => 90,
            Step::Of => 92,
            Step::Loop => 102,
            Step::Constant(_) => 112,
            Step::PlusLoop => 126,
            Step::Call(_) => 154,
        }
    }

    /// The object space that MacForth takes for it.
    pub fn bytes(self) -> u32 {
        match self {
            Step::Case | Step::Then | Step::Begin => 0,
            Step::Literal(-32767..=32767) => 4,
            Step::Literal(_) | Step::Address(_, ..0 | 1..) | Step::Fault(_) => 6,
            Step::If | Step::Else | Step::Until | Step::While | Step::Repeat | Step::Again => 4,
            Step::Loop | Step::PlusLoop | Step::Of | Step::EndOf => 4,
            Step::Primitive(_) | Step::Constant(_) | Step::Address(_, 0) | Step::Call(_) => 2,
            Step::Exit | Step::Do | Step::EndCase => 2,
        }
    }
}
