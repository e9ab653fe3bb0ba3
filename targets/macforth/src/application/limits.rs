//! What fits a 128K Macintosh, and the kernel's 16-bit offsets.

use super::{Depths, data};
use crate::kernel::globals;
use crate::kernel::memory::{APPLICATION_BYTES, ROM_STACK_BYTES, STACK_BYTES};
use crate::threaded::{Body, Threaded};
use terzet_backend::{BuildError, Section, SectionKind, Usage, largest};

/// What a token, and likewise an address, can reach.
const SPACE_BYTES: u32 = 0x1_0000;
/// What a branch can reach.
const WORD_BYTES: u32 = 0x7FFE;

/// The return stack is made just as deep as it needs to be, with the call of the start word.
pub fn return_stack_bytes(depths: &Depths) -> u32 {
    depths.return_bytes + 4
}

pub fn check(
    threaded: &Threaded,
    sections: &[Section],
    code_bytes: u32,
    data_bytes: u32,
    depths: &Depths,
) -> Result<Vec<Usage>, BuildError> {
    let usage = |resource, used, limit| Usage { resource, used, limit, unit: "bytes" };
    let code = || {
        let sections = sections.iter().filter(|section| section.kind != SectionKind::Data);
        sections.map(|section| (section.name.as_str(), section.bytes()))
    };
    let data = || {
        let items = threaded.words.values().filter(|it| !matches!(it.body, Body::Colon { .. }));
        items.map(|it| (it.name.as_str(), data::bytes(&it.body)))
    };
    let longest_word = code().map(|(_, bytes)| bytes).max().unwrap_or(0);
    let fixed = code_bytes + globals::BYTES + return_stack_bytes(depths);
    let ram = usage("RAM", fixed.saturating_add(data_bytes), APPLICATION_BYTES)
        .checked(|| largest(code().chain(data())))?;
    usage("data", data_bytes, SPACE_BYTES).checked(|| largest(data()))?;
    usage("code in one word", longest_word, WORD_BYTES).checked(|| largest(code()))?;
    let code = usage("code", code_bytes, SPACE_BYTES).checked(|| largest(code()))?;
    let stack =
        usage("stack", depths.data_bytes, STACK_BYTES - ROM_STACK_BYTES).checked(Vec::new)?;
    Ok(vec![code, ram, stack])
}
