//! Terzet's intermediate form, with its text form, verifier, interpreter and analyses.
//!
//! A [`Program`] is the whole game. Its functions are in SSA form with block parameters, their
//! control flow is reducible, and the call graph has no cycle. Memory is symbolic: an access names
//! a [`Field`] and an element, so two accesses to different fields never alias.

pub mod analysis;
pub mod art;
mod bulk;
mod function;
mod inst;
pub mod interpret;
mod memory;
mod program;
mod span;
pub mod spelling;
pub mod text;
mod value;
mod verify;

pub use bulk::expand_bulk;
pub use function::*;
pub use inst::*;
pub use memory::*;
pub use program::*;
pub use span::*;
pub use value::*;
pub use verify::{VerifyError, verify};

/// Declares an id that indexes a flat arena and prints with `prefix`.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}
pub(crate) use id;
