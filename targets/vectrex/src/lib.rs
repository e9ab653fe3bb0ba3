//! Terzet's 6809 target for the Vectrex.
//!
//! `codegen` and the `assembler`'s parser both make a [`unit::Unit`] of symbolic assembly. Each unit
//! becomes an ELF object, and `link` makes the cartridge from those objects' bytes.

mod art;
pub mod assembler;
mod cartridge;
pub mod codegen;
mod delivery;
mod elf;
pub mod emulator;
mod geometry;
mod header;
mod inline;
pub mod isa;
mod link;
pub mod memory_map;
mod passes;
mod print;
mod stack;
#[cfg(test)]
mod tests;
pub mod unit;

pub use cartridge::Cartridge;

use terzet_backend::delivery::{Delivery, Refusal, Route};
use terzet_backend::{Appearance, BuildError, Display, Image, Job, OutputFile, Target};
use terzet_ir::art::{Artwork, Converted};
use terzet_passes::TargetInfo;

pub struct Vectrex;

impl Target for Vectrex {
    fn name(&self) -> &'static str {
        "vectrex"
    }

    fn appearance(&self) -> Appearance {
        let keys = [["up", "down", "left", "right", "1", "2", "3", "4"]; 2];
        Appearance { name: "Vectrex", display: Display::Vectors, keys }
    }

    fn target_info(&self) -> TargetInfo {
        codegen::target_info()
    }

    fn convert(&self, artwork: &Artwork) -> Result<Converted, BuildError> {
        art::convert(artwork)
    }

    fn deliver(
        &self,
        name: &str,
        files: &[OutputFile],
        route: Route<'_>,
    ) -> Result<Delivery, Refusal> {
        delivery::deliver(name, files, route)
    }

    fn included_files(&self, assembly: &str) -> Vec<String> {
        assembler::included_files(assembly)
    }

    fn build(&self, job: Job<'_>) -> Result<Box<dyn Image>, BuildError> {
        Ok(Box::new(Cartridge::build(job)?))
    }
}
