//! What a program asks of MacForth. Version 1.2 and K3.4 each have the lower limit somewhere.

use super::toolbox;
use crate::depths::{self, Extra};
use crate::threaded::{Body, Definition, Threaded};
use terzet_backend::{BuildError, Usage, chain_of_calls, largest};

/// For 1.2 and K3.4: how far into object space a word may start without a slot in the token table,
/// and the slots that are free.
const TOKEN_TABLES: [(u32, u32); 2] = [(14_000, 210), (2_800, 550)];
/// What a branch can reach.
const WORD_BYTES: u32 = 0x7ffe;
/// The return stack of 1.2. Nothing checks it at run time.
const RETURN_BYTES: u32 = 256;
/// What MacForth itself holds there when it runs the start word while loading, or from a window.
pub const LOADING_BYTES: u32 = 64;
pub const HANDLER_BYTES: u32 = 16;
/// What its own threaded words add: `*`, `/` and `MOD`, and those behind the intrinsics.
const KERNEL_USE: Extra = Extra { arithmetic: 16, intrinsic: 80 };
/// A name takes its characters, their count and a token.
const NAME_OVERHEAD: u32 = 3;
const CODE_FIELD_BYTES: u32 = 2;

/// The room to ask MacForth for.
pub struct Room {
    pub object_bytes: u32,
    pub name_bytes: u32,
    pub usage: Vec<Usage>,
}

fn object_bytes(definition: &Definition) -> u32 {
    let bytes = match &definition.body {
        Body::Intrinsic(_) => return 0,
        Body::Colon { steps, .. } => steps.iter().map(|(step, _)| step.bytes()).sum::<u32>() + 2,
        Body::Variable { bytes } => *bytes,
        Body::Part { .. } => 4,
        Body::Table { ty, elements } => ty.bytes() * elements.len() as u32,
        Body::Tokens(words) => 2 * words.len() as u32,
    };
    CODE_FIELD_BYTES + bytes.next_multiple_of(2)
}

/// `before` and `after` are the text that surrounds the program's own words.
pub fn check(
    threaded: &Threaded,
    before: &str,
    after: &str,
    held_bytes: u32,
) -> Result<Room, BuildError> {
    let usage = |resource, used, limit, unit| Usage { resource, used, limit, unit };
    let sizes = || threaded.words.values().map(|it| (it.name.as_str(), object_bytes(it)));
    let mut starts = vec![toolbox::object_bytes(before)];
    sizes().for_each(|(_, bytes)| starts.push(starts[starts.len() - 1] + bytes));
    let end = starts[starts.len() - 1];
    let others = toolbox::defined(before).chain(toolbox::defined(after)).count();
    let tables = TOKEN_TABLES.map(|(reach, slots)| {
        let far = starts.iter().filter(|&&start| start > reach).count();
        let used = if far == 0 { 0 } else { far + others };
        usage("MacForth's token table", used as u32, slots, "slots")
    });
    let [first, second] = tables;
    let fuller = if second.used * first.limit > first.used * second.limit { second } else { first };
    let names =
        sizes().map(|it| it.0).chain(toolbox::defined(before)).chain(toolbox::defined(after));
    let name_bytes: u32 = names.map(|name| name.len() as u32 + NAME_OVERHEAD).sum();

    let colons = || threaded.words.values().filter(|it| matches!(it.body, Body::Colon { .. }));
    usage("one MacForth word", colons().map(object_bytes).max().unwrap_or(0), WORD_BYTES, "bytes")
        .checked(|| largest(colons().map(|it| (it.name.as_str(), object_bytes(it)))))?;
    let tokens = fuller.checked(|| largest(sizes()))?;
    let chain = depths::deepest_chain(threaded, KERNEL_USE);
    let returns = usage("MacForth's return stack", held_bytes + chain.bytes, RETURN_BYTES, "bytes")
        .checked(|| {
            vec![chain_of_calls(chain.words.iter().map(|&it| &*threaded.words[it].name))]
        })?;
    Ok(Room {
        object_bytes: end + toolbox::object_bytes(after),
        name_bytes: name_bytes.next_multiple_of(2),
        usage: vec![tokens, returns],
    })
}
