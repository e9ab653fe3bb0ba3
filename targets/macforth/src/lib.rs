//! Terzet's threaded Forth target for the 1984 Macintosh.

pub mod primitive;
pub mod threaded;
