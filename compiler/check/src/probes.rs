//! What a checked or a debug build tells whoever watches it run.
//!
//! At each point of interest the program calls a probe, which stores the point's number. What the
//! point shows is in volatile memory by then, so no optimisation can move or hide it.

use terzet_ir::{Field, FieldData, Func, Span, Storage, Style};

/// A probe's argument is a byte, so there is a probe for each so many points.
pub const POINTS_A_PROBE: usize = 256;

/// How the names of the two fields of an `f40` end.
pub const FLOAT_FIELDS: [&str; 2] = [".f40_exponent", ".f40_mantissa"];

pub struct Probes<V = View> {
    /// Each probe, and where it leaves its argument.
    pub probes: Vec<(Func, Field)>,
    pub points: Vec<Point<V>>,
    /// The name of each instance that has lines.
    pub functions: Vec<String>,
    pub locals: Vec<Local<V>>,
    pub globals: Vec<(String, V)>,
}

pub enum Point<V = View> {
    Line(Statement),
    /// The innermost function that has lines is returning.
    Return,
    Log(Span, Vec<V>),
}

/// A statement that is about to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    pub span: Span,
    pub function: usize,
    /// The last local that has come into scope.
    pub innermost: Option<usize>,
}

pub struct Local<V = View> {
    pub name: String,
    pub view: V,
    /// The local that came into scope before this one.
    pub outer: Option<usize>,
}

/// Where a value is to be found.
pub enum View {
    Text(String),
    Constant(i64, Style),
    /// Number `offset`, plus what `index` holds, of those that the layout's fields hold.
    Stored {
        layout: Layout,
        index: Option<Column>,
        offset: u32,
    },
}

pub enum Layout {
    Scalar(Column),
    /// An `f40`'s exponent and mantissa.
    Float(Box<[Column; 2]>),
    Array(Box<Layout>, u32),
    Struct(Vec<(String, Layout)>),
    /// An enum with state: its tag, and the members of each variant.
    Variants(Column, Vec<Vec<(String, Layout)>>),
}

/// A field as the front end made it. The optimiser may change or drop one that is constant.
pub struct Column {
    pub field: Field,
    pub data: FieldData,
    pub storage: Storage,
}

impl<V> Default for Probes<V> {
    fn default() -> Self {
        Probes {
            probes: Vec::new(),
            points: Vec::new(),
            functions: Vec::new(),
            locals: Vec::new(),
            globals: Vec::new(),
        }
    }
}
