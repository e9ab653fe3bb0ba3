//! Tests of the front end, which run its IR in the interpreter.

mod harness;
mod programs;
