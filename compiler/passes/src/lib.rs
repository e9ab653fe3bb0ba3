//! Terzet's whole-program optimiser.

mod description;

pub use description::*;
use terzet_ir::Program;

/// Rewrites `program` into one that does the same, and suits the machine better.
pub fn optimise(program: &mut Program, _machine: &Description) {
    for function in program.functions.values_mut() {
        function.clear_unreachable_blocks();
    }
}
