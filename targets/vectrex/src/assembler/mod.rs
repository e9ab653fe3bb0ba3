//! The assembler: from text to a [`Unit`](crate::unit::Unit), and from a unit to an object.

mod encode;
mod expression;
mod operand;
mod parse;
mod relax;
mod tokens;

pub use encode::encode;
pub use parse::{DIRECTIVES, parse, parse_inline};
pub use relax::relax;

use terzet_backend::BuildError;
use terzet_ir::Span;

pub(crate) fn error(span: Span, message: impl Into<String>, help: Option<&str>) -> BuildError {
    BuildError::At { span, message: message.into(), help: help.map(Into::into) }
}
