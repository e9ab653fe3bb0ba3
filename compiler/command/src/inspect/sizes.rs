//! What fills each of a machine's memories.

use super::origins::{Cost, Origins, is_compiled};
use super::style::{FAINT, TITLE, figure, paint, percent};
use crate::Built;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use terzet_backend::{Part, PartKind, Region, Usage};

/// A memory with its parts in the order of their addresses. A function's code is split where the
/// game's other functions were inlined in it.
pub struct Map<'a> {
    pub usage: &'a Usage,
    pub parts: Vec<Part>,
}

impl Built {
    /// Largest first, with ANSI colours.
    pub fn sizes_text(&self) -> String {
        let table = |map: Map<'_>| {
            let Usage { resource, used, limit, unit } = *map.usage;
            let title = format!("{resource}: {} of {} {unit}", figure(used), figure(limit));
            let mut rows = map.largest_first().into_iter().map(|(name, kind, bytes)| {
                let about = format!("{:>6}  {:8}", percent(bytes, used), kind_name(kind));
                format!("  {:>7}  {}  {name}", figure(bytes), paint(FAINT, about))
            });
            format!("\n  {}\n{}\n", paint(TITLE, title), rows.join("\n"))
        };
        self.maps().into_iter().map(table).collect()
    }

    pub(super) fn maps(&self) -> Vec<Map<'_>> {
        let (origins, listing) = (Origins::of(self), self.image.listing());
        let mut split = BTreeMap::new();
        for section in listing.sections.iter().filter(|it| is_compiled(it) && it.bytes() > 0) {
            let runs = origins.runs(section);
            let pieces = runs.iter().map(|run| {
                let home =
                    run.home().filter(|it| it.in_game || origins.declaration(section).is_none());
                let function = home.or(origins.declaration(section)).and_then(|it| it.function);
                let name = function.map_or(section.name.clone(), |name| name.to_string());
                Part::new(&name, PartKind::Code, Some(run.lines[0].address), Cost::of([run]).bytes)
            });
            split.insert((&section.name, section.part().address), pieces.collect_vec());
        }
        let map = |region: &Region| {
            let usage = self.image.usage().iter().find(|it| it.resource == region.resource)?;
            let parts = region.parts.iter().filter(|part| part.bytes > 0).flat_map(|part| {
                split.get(&(&part.name, part.address)).cloned().unwrap_or(vec![part.clone()])
            });
            let parts = parts.sorted_by_key(|part| part.address.unwrap_or(u32::MAX)).coalesce(join);
            Some(Map { usage, parts: parts.collect() })
        };
        listing.regions.iter().filter_map(map).collect()
    }
}

fn join(first: Part, second: Part) -> Result<Part, (Part, Part)> {
    if (&first.name, first.kind) == (&second.name, second.kind) {
        return Ok(Part { bytes: first.bytes + second.bytes, ..first });
    }
    Err((first, second))
}

impl Map<'_> {
    /// The parts of one name are summed.
    pub fn largest_first(&self) -> Vec<(&str, PartKind, u32)> {
        let mut sums = BTreeMap::new();
        for part in &self.parts {
            *sums.entry((part.name.as_str(), part.kind)).or_default() += part.bytes;
        }
        let sums = sums.into_iter().map(|((name, kind), bytes)| (name, kind, bytes));
        sums.sorted_by_key(|&(.., bytes)| Reverse(bytes)).collect()
    }
}

pub fn kind_name(kind: PartKind) -> &'static str {
    match kind {
        PartKind::Code => "code",
        PartKind::Table => "table",
        PartKind::Variable => "variable",
        PartKind::System => "system",
    }
}
