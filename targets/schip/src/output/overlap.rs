//! Lets a constant table run on into the next one, where that starts with the bytes that it ends with.

use super::{Item, Piece};
use std::collections::BTreeMap;

/// Comparing the tables' ends is quadratic.
const MOST_TABLES: usize = 64;
const LONGEST_OVERLAP: usize = 16;

pub fn overlap<'a>(tables: &mut [Piece], code: impl Iterator<Item = &'a Piece>) {
    // A byte that has a label stays.
    let mut labelled = BTreeMap::new();
    for address in
        code.flat_map(|piece| &piece.items).filter_map(|item| item.instruction()?.address)
    {
        let last = labelled.entry(address.symbol).or_insert(0);
        *last = address.offset.max(*last);
    }
    let shared = |earlier: &Piece, later: &Piece| {
        let ([Item::Data(symbol, end)], [Item::Data(_, start)]) =
            (&earlier.items[..], &later.items[..])
        else {
            return 0;
        };
        let spare = end.len().saturating_sub(1 + labelled.get(symbol).map_or(0, |&it| it as usize));
        let most = spare.min(start.len()).min(LONGEST_OVERLAP);
        (0..=most).rfind(|&len| end.ends_with(&start[..len])).unwrap_or(0)
    };
    // From the last table back, so that each is whole in memory before another leans on it.
    let count = tables.len().min(MOST_TABLES);
    for later in (1..count).rev() {
        let best =
            (0..later).map(|earlier| (shared(&tables[earlier], &tables[later]), earlier)).max();
        let Some((len, earlier)) = best else { continue };
        tables.swap(earlier, later - 1);
        if let [Item::Data(_, bytes)] = &mut tables[later - 1].items[..] {
            bytes.truncate(bytes.len() - len);
        }
    }
}
