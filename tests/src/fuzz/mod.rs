//! Hunts for wrong code with random programs.
//!
//! A seed gives a tree, and a plain evaluator gives the values that it must leave in its globals.
//! Neither uses any part of the compiler.

mod case;
mod evaluate;
mod generate;
mod modules;
mod print;
mod range;
mod rules;
mod shrink;
mod tree;
mod trial;

pub use case::Case;
pub use trial::{Failure, Outcome, Symptom, Trial};
