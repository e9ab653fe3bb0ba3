//! Conformance programs, replays, benchmarks and checks against outside tools.

pub mod audio;
mod corpus;
pub mod crowds;
mod examples;
pub mod float;
pub mod fuzz;
pub mod games;
pub mod hack;
pub mod kernels;
pub mod macforth;
pub mod rainbow;
pub mod screens;
pub mod sweep;

pub use corpus::{programs_in, run_loaded, run_tests};
pub use examples::{Example, checkout, copy_example, example, example_in, examples, examples_for};

/// Where the scripts in `.ci/install` put the outside tools.
pub fn tools() -> std::path::PathBuf {
    let usual = || std::env::home_dir().unwrap().join(".cache/terzet-tools");
    std::env::var_os("TERZET_TOOLS").map_or_else(usual, Into::into)
}
