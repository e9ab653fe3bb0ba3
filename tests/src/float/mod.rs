//! Checks `f40` against what a C64 answered and against a model, and measures it.

mod batch;
pub mod costs;
mod expression;
mod model;
mod random;
pub mod rooms;
mod vectors;

pub use batch::failures;
pub use random::random_cases;
pub use vectors::{VECTOR_FILES, vectors};

use std::path::{Path, PathBuf};
use terzet_ir::Fault;

/// The five bytes of a stored float.
type Packed = u64;

/// One evaluation, and what must come of it.
#[derive(Clone, Debug)]
pub struct Case {
    /// Terzet, in terms of the floats `a` to `d` and the integers `i`, `j` and `k`.
    pub expression: String,
    operands: [Packed; 4],
    expected: Result<Packed, Fault>,
}

/// The sample of the recordings that the project carries.
pub fn sample_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("float")
}

fn rows(folder: &Path, file: &str) -> Vec<Vec<String>> {
    let path = folder.join(file);
    let text = std::fs::read_to_string(&path).unwrap_or_else(|why| panic!("{path:?}: {why}"));
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// A constant that has exactly these bits.
fn constant(packed: Packed) -> String {
    format!("float.packed({:#x}, {:#x})", packed >> 32, packed as u32)
}

/// The numbers in a traced field of a program that has ended.
fn traced(built: &terzet::Built, play: &terzet::Play<'_>, name: &str) -> Vec<i64> {
    let field = built.program.fields.iter().find(|(_, data)| data.name == name);
    play.elements(field.expect("the program has the field").0)
}
