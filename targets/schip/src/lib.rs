//! The SCHIP target: Octo source, a `.ch8` and an HP-48 string, with an emulator of the calculator.
//!
//! `fit` lists the ways to make a program fit, and `search` runs the stages for each.

mod allocate;
mod art;
mod bulk;
mod check;
mod code;
mod delivery;
mod emulator;
mod fit;
mod foreign;
mod image;
mod improve;
mod info;
mod instruction;
mod live;
mod output;
mod patches;
mod prepare;
mod residents;
mod search;
mod select;
mod shrink;
mod storage;
mod truths;

pub use emulator::{Calculator, Interpreter, KEYPAD, Quirks};
pub use foreign::ForeignRom;
pub use image::Rom;

use terzet_backend::delivery::{Delivery, Refusal, Route};
use terzet_backend::{
    Appearance, BuildError, Display, Fitted, Fitting, Image, Job, OutputFile, Target,
};
use terzet_ir::art::{Artwork, Converted};
use terzet_ir::{BinaryOp, Const, Type};
use terzet_passes::{Cost, TargetInfo};

const MEMORY_BYTES: usize = 0x1000;
const ROM_START: u16 = 0x200;
const ROM_LIMIT: u32 = 3583;
/// Octo's limit. The calculator allows 16.
const CALL_DEPTH_LIMIT: u32 = 12;
/// The fonts lie below this, on the calculator and in Octo. They are ordinary memory.
const FONTS_END: u16 = 0x0F0;

pub struct Schip;

impl Target for Schip {
    fn name(&self) -> &'static str {
        "schip"
    }

    fn appearance(&self) -> Appearance {
        let keys =
            [["5", "2", "1", "3", "6", "4", "0", "."], ["8", "/", "7", "9", "*", "-", "+", "SPC"]];
        Appearance { name: "HP-48", display: Display::Lcd, keys }
    }

    fn target_info(&self) -> TargetInfo {
        TargetInfo {
            word: Type::I8,
            narrow_is_cheaper: true,
            register_bytes: 14,
            accumulator: false,
            cheap_ordering: false,
            cheap_tables: false,
            binary_cost,
            selects_bulk: bulk::selects_bulk,
            // The call and return take 27. The rest is for setting I and the registers again.
            call_cost: Cost { time: 50, size: 10 },
            rom_bytes: ROM_LIMIT,
            inline_limit: 40,
            unroll_limit: 0,
            instruction_bytes: 2,
            structured: false,
            passes: &[],
        }
    }

    fn convert(&self, artwork: &Artwork) -> Result<Converted, BuildError> {
        Ok(art::convert(artwork))
    }

    fn deliver(
        &self,
        name: &str,
        files: &[OutputFile],
        route: Route<'_>,
    ) -> Result<Delivery, Refusal> {
        delivery::deliver(name, files, route)
    }

    fn build(&self, job: Job<'_>) -> Result<Box<dyn Image>, BuildError> {
        fit::fit(Fitting::only(job)).1
    }

    fn fit(&self, fitting: Fitting<'_>) -> Fitted {
        fit::fit(fitting)
    }

    fn quirks_option(&self) -> Option<&'static str> {
        Some("SCHIP_QUIRKS")
    }
}

/// Counts the instructions that selection emits. Most of them take 1.6 times as long as a `:=`.
fn binary_cost(op: BinaryOp, ty: Type, right: Option<Const>) -> Option<Cost> {
    let bytes = ty.bytes();
    let instructions = match (op, right.map(Const::unsigned)) {
        (BinaryOp::Add | BinaryOp::Sub, Some(_)) if bytes == 1 => {
            return Some(Cost { time: 10, size: 10 });
        }
        (BinaryOp::Add, _) => [1, 3, 0, 11][bytes as usize - 1],
        (BinaryOp::Sub, _) => [1, 4, 0, 16][bytes as usize - 1],
        (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, constant) => {
            bytes + u32::from(constant.is_some())
        }
        (BinaryOp::Shl | BinaryOp::ShrU | BinaryOp::ShrS, Some(count)) => {
            let (kept, bits) = (bytes.saturating_sub(count / 8), count % 8);
            let steps = if kept > 1 || bits > 5 { bits.min(9 - bits) } else { bits };
            let per_byte = if op == BinaryOp::Shl { 2 } else { 3 };
            let signing = if op == BinaryOp::ShrS { 2 } else { 0 };
            steps * (kept * per_byte).saturating_sub(per_byte - 1) + signing
        }
        _ => return None,
    };
    Some(Cost { time: 16 * instructions, size: 10 * instructions })
}
