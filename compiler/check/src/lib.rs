//! Checks Terzet source and lowers it to the IR.
//!
//! [`load`] parses a game's modules and settles what holds on every machine: names, art and tests.
//! [`lower`] then checks and lowers in one pass, starting from a [`Goal`]. A function is lowered
//! once for each combination of referenced objects and constant arguments that it is called with.
//!
//! - `modules` loads files, and links each name to its declaration.
//! - `exact` holds integer expressions with their ranges, and picks the widths that compute them.
//! - `program` holds what functions share: types, globals, constants, instances and the goal.
//! - `body` lowers statements and expressions, through the SSA `builder`.
//! - `analysis` answers an editor's questions.
//! - `probes` describes what `log` and the debugger can see of a build.
//! - `errors` lists what can go wrong, and words it.

pub mod analysis;
mod body;
mod builder;
mod errors;
mod exact;
mod limits;
mod modules;
mod operand;
pub mod probes;
mod program;
mod sources;
mod types;

pub use errors::Error;
pub use limits::Limit;
pub use modules::{Files, Material, Modules, load};
pub use program::{
    Goal, Lowered, Packing, Places, Profile, Request, SIZE_FIRST, is_on, lower, tests,
};
pub use sources::Sources;
