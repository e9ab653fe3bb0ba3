//! Terzet's threaded Forth target for the 1984 Macintosh.

pub mod application;
pub mod art;
pub mod emulator;
pub mod formats;
mod kernel;
mod m68000;
pub mod primitive;
pub mod threaded;
