//! The ways onto real hardware. A target says what to send, and these send it.

mod chip;
mod drive;
mod kermit;

pub use chip::{burn, burning_command};
pub use drive::Drive;
pub use kermit::{open_port, send};
