//! Terzet's 6809 target for the Vectrex.

pub mod codegen;
pub mod isa;
pub mod unit;
