//! Conformance programs, replays, benchmarks and checks against outside tools.

mod examples;

pub use examples::{Example, checkout, example, examples};
