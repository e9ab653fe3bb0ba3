//! Conformance programs, replays, benchmarks and checks against outside tools.

mod corpus;
mod examples;
pub mod fuzz;
pub mod kernels;

pub use corpus::{programs_in, run_tests};
pub use examples::{Example, checkout, example, examples};
