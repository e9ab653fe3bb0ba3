//! Errors and warnings, as data. `wording` turns them into diagnostics.

mod syntax;
mod wording;

use crate::Limit;
use crate::exact::Range;
use crate::modules::ItemId;
use crate::types::IntType;
use terzet_ir::art::Canvas;
use terzet_ir::{Fault, Span};
use terzet_syntax::SyntaxError;
use terzet_syntax::ast::Name;

/// The most errors, and the most warnings, that one run reports.
pub const MAX_REPORTS: usize = 50;
/// How many known names a misspelt one is compared with.
const MOST_COMPARED: usize = 2000;

#[derive(Clone, Debug)]
pub struct Error {
    pub span: Span,
    pub(crate) problem: Box<Problem>,
    /// The game's call that led to the function instance at fault.
    pub(crate) caller: Option<Span>,
}

impl Error {
    pub(crate) fn new(span: Span, problem: impl Into<Problem>) -> Error {
        Error { span, problem: Box::new(problem.into()), caller: None }
    }

    pub fn is_warning(&self) -> bool {
        matches!(*self.problem, Problem::Warning(_))
    }

    /// The machine that the game is for, if the error is that this is another.
    pub fn machine(&self) -> Option<&'static str> {
        if let Problem::OtherMachine { machine, .. } = *self.problem { Some(machine) } else { None }
    }

    /// On the wrong machine every other error may be an echo of that one.
    pub(crate) fn without_echoes(errors: Vec<Error>) -> Vec<Error> {
        errors.iter().find(|error| error.machine().is_some()).cloned().map_or(errors, |it| vec![it])
    }
}

/// Why an expression has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// An error has been reported.
    Failed,
    /// Every path through it returns, breaks or continues.
    Diverged,
}

pub type Checked<T> = Result<T, Stop>;

/// Fields called `expected`, `found` and `owner` are phrases, such as "an integer".
#[derive(Clone, Debug)]
pub enum Problem {
    Syntax(SyntaxError),
    Unreadable { path: String, reason: String },
    FileTooLarge { path: String },
    NoModule(String),
    PictureTooLarge { canvas: Canvas, is_whole_file: bool },
    ShapeTooLarge { reach: i32, canvas: Canvas },
    OtherMachine { what: String, target: &'static str, machine: &'static str },
    LayerLacks { name: String, target: &'static str },
    LayerDiffers { name: String, declared: Span },
    Duplicate { name: String, first: Span },
    UnknownName { name: String, near: Option<String>, module: Option<String> },
    NoMember { owner: String, name: String, near: Option<String>, known: Vec<String> },
    UnknownLabel { name: String, near: Option<String> },
    LeftOut(Name),
    Undecided { name: Name, item: ItemId },
    TooEarly(&'static str),
    Attribute { name: String, allowed: &'static [&'static str] },
    RaggedRow { wanted: usize, found: usize },
    NoSymbol(char),
    OutsideImage([u64; 2]),
    EitherWay(Vec<String>),
    NoSuchColour(Vec<String>),
    Unmet { message: String, value: Option<i128> },
    Mismatch { expected: String, found: String },
    NeedsCast { to: IntType, range: Range },
    DoesNotFit { to: IntType, value: i128 },
    TooWide(Range),
    BadCast { found: String, to: String },
    OutOfRange { fault: Fault, value: i128, len: u32 },
    Fault(Fault),
    WrongVariant { member: String, owners: Vec<String>, current: Vec<String> },
    NotConstant(String),
    Touches { what: String, at: Span },
    FailedAtCompileTime { why: String, at: Span },
    Cycle(Vec<String>),
    LogHasEffect(String),
    Recursion { cycle: Vec<String>, by_value: bool },
    MissingArms(Vec<String>),
    MissingValue { owner: String, name: String },
    Arguments { name: String, wanted: usize, given: usize },
    SavesTooMuch { bytes: u32, limit: u32, target: &'static str },
    NotSavable(String),
    Setting { name: String, value: String, expected: String },
    Limit(Limit),
    Rule(Rule),
    Warning(Warning),
}

/// Mistakes that their place alone explains.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    NoMain,
    NoVariants,
    NotAscii,
    Pixel,
    Point,
    PointOutside,
    StrokesNeedArt,
    Derivation,
    DerivedFromArt,
    EmptyShape,
    ShapeAngles,
    ShapeSizes,
    Tempo,
    Instrument,
    VoiceNumber,
    Notation,
    NothingHeld,
    Repeat,
    LoopMark,
    NothingLit,
    ImageChoice,
    AttributeArguments,
    BlankSymbol,
    EmptyGrid,
    EmptyArray,
    FloatInInterrupt,
    SecondHandler,
    VarNeedsType,
    GlobalLet,
    NeedsLength,
    StoredReference,
    NeedsAmpersand,
    NotAVariable,
    ChangesLet,
    ChangesConstant,
    Sealed,
    NestedScreen,
    TracedLocal,
    NeedsElse,
    NeedsReturn,
    NeedsResult,
    UnwantedResult,
    OutsideLoop,
    OutsideFunction,
    NotACondition,
    NotOnInteger,
    ComplementOnBool,
    NeedsConstant,
    EveryNeedsUnroll,
    OnlyLogged,
    ForeignSignature,
    RootSignature,
    NotAFunctionValue,
    NotMeasurable,
    EmptyPattern,
    ReversedPattern,
    Uncalled,
    LenMethod,
    AdapterNeedsRange,
    StepNotPositive,
}

#[derive(Clone, Debug)]
pub enum Warning {
    Unused(String),
    SetsNothing { name: String, ty: String },
    Unreachable,
    CoveredArm,
    NoEffect,
    NeverSaved,
    WholeDivision,
    PressUsedUp { earlier: Span },
    ReversedRange { bounds: Option<(i128, i128)>, inclusive: bool },
    Decided { outcome: bool, range: Range },
}

impl Problem {
    pub fn no_member<'a>(
        owner: String,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Problem {
        const MOST_LISTED: usize = 16;
        let known: Vec<&str> = known.take(MOST_COMPARED).collect();
        let near = nearest(name, known.iter().copied());
        let listed = known.iter().filter(|_| known.len() <= MOST_LISTED).map(|it| it.to_string());
        Problem::NoMember { owner, name: name.to_string(), near, known: listed.collect() }
    }
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    // Comparing two names takes the product of their lengths.
    const LONGEST: usize = 64;
    let (folded, slack) = (name.to_lowercase(), ((name.len() + 1) / 3).min(3));
    let known = known.filter(|known| known.len().abs_diff(name.len()) <= slack);
    let known = known.filter(|known| known.len() <= LONGEST && *known != name).take(MOST_COMPARED);
    let scored = known.map(|known| {
        let distance = strsim::osa_distance(&folded, &known.to_lowercase());
        (distance, strsim::osa_distance(name, known), known)
    });
    let (distance, _, best) = scored.min()?;
    (distance <= slack).then(|| best.to_string())
}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Error {
        Error::new(error.span, Problem::Syntax(error))
    }
}

impl From<Limit> for Problem {
    fn from(limit: Limit) -> Problem {
        Problem::Limit(limit)
    }
}

impl From<Rule> for Problem {
    fn from(rule: Rule) -> Problem {
        Problem::Rule(rule)
    }
}

impl From<Warning> for Problem {
    fn from(warning: Warning) -> Problem {
        Problem::Warning(warning)
    }
}
