//! What a program asks of MacForth. Version 1.2 and K3.4 each have the lower limit somewhere.

use super::toolbox;
use crate::depths::{self, Extra};
use crate::threaded::{Body, Threaded, Word};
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
const CONSTANT_BYTES: u32 = 12;
/// A table's text is laid down before it is converted.
const LINE_BYTES: u32 = 64;
const SLOT_BYTES: u32 = 4;
/// A program that needs more takes it from the data stack, up to this much.
const MOST_SLOTS_TAKEN: u32 = 3000;
const MOST_RETURN_BYTES: u32 = 1024;
/// Handling an event or an error needs room too.
const SPARE_RETURN_BYTES: u32 = 256;

/// The room to ask MacForth for.
pub struct Room {
    pub object_bytes: u32,
    pub name_bytes: u32,
    /// The word before which the token table must move, and the bytes that it then needs.
    pub more_tokens: Option<(Word, u32)>,
    /// The size of a larger return stack, if one is needed.
    pub return_bytes: Option<u32>,
    pub usage: Vec<Usage>,
}

/// `before` and `after` are the text that surrounds the program's own words.
pub fn check(
    threaded: &Threaded,
    before: &str,
    after: &str,
    held_bytes: u32,
) -> Result<Room, BuildError> {
    let usage = |resource, used, limit, unit| Usage { resource, used, limit, unit };
    let constants = threaded.numbers.constants.values().map(String::as_str);
    let sizes =
        || threaded.words.iter().map(|(word, it)| (it.name.as_str(), threaded.object_bytes(word)));
    let mut starts = vec![toolbox::object_bytes(before) + CONSTANT_BYTES * constants.len() as u32];
    sizes().for_each(|(_, bytes)| starts.push(starts[starts.len() - 1] + bytes));
    let end = starts[starts.len() - 1];
    // `DOES>` takes a slot too.
    let others =
        toolbox::defined(before).chain(toolbox::defined(after)).count() + constants.len() + 2;
    let tables = TOKEN_TABLES.map(|(reach, slots)| {
        let near = starts.partition_point(|&start| start <= reach);
        (
            (slots as usize).checked_sub(others).map_or(0, |free| near + free),
            starts.len() - near,
            slots,
        )
    });
    let (fitting, far, slots) = tables.into_iter().min().expect("there are two versions");
    let taken = threaded.words.len().checked_sub(fitting).map(|words| (words + others) as u32);
    let more_tokens = threaded.words.keys().nth(fitting).zip(taken.map(|slots| slots * SLOT_BYTES));
    let used = if far == 0 { 0 } else { (far + others) as u32 };
    let table = usage("MacForth's token table", used, slots + MOST_SLOTS_TAKEN, "slots");
    let names = sizes()
        .map(|it| it.0)
        .chain(toolbox::defined(before))
        .chain(toolbox::defined(after))
        .chain(constants);
    let name_bytes: u32 = names.map(|name| name.len() as u32 + NAME_OVERHEAD).sum();

    let colons = || {
        let words = threaded.words.values().zip(sizes());
        words.filter(|it| matches!(it.0.body, Body::Colon { .. })).map(|it| it.1)
    };
    usage("one MacForth word", colons().map(|it| it.1).max().unwrap_or(0), WORD_BYTES, "bytes")
        .checked(|| largest(colons()))?;
    let tokens = table.checked(|| largest(sizes()))?;
    let chain = depths::deepest_chain(threaded, KERNEL_USE);
    let returns =
        usage("MacForth's return stack", held_bytes + chain.bytes, MOST_RETURN_BYTES, "bytes")
            .checked(|| {
                vec![chain_of_calls(chain.words.iter().map(|&it| &*threaded.words[it].name))]
            })?;
    Ok(Room {
        object_bytes: end + toolbox::object_bytes(after) + LINE_BYTES,
        name_bytes: name_bytes.next_multiple_of(2),
        more_tokens,
        return_bytes: (returns.used > RETURN_BYTES).then_some(returns.used + SPARE_RETURN_BYTES),
        usage: vec![tokens, returns],
    })
}
