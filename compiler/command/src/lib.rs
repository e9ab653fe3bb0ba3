//! The driver, with what it takes to use it on a computer: files, threads and the ways onto hardware.

mod disk;
pub mod flash;
mod saves;
mod staged;
mod threads;

pub use disk::{Disk, open, read_replay};
pub use saves::SaveFolder;
pub use staged::{Staged, save, save_all};
pub use terzet_driver::*;
pub use threads::{STACK_BYTES, for_each_target};
