//! Tests of the front end, which run its IR in the interpreter.

mod diagnostics;
mod harness;
mod images;
mod input;
mod programs;
