//! The game's `Places`, so that input files can name them.

use super::Context;
use crate::modules::ItemId;
use crate::types::{Argument, Type};

#[derive(Clone, Debug)]
pub struct Places {
    /// Such as `tray`, or `screen.tray` for a part of a screen.
    pub name: String,
    corner: [i32; 2],
    size: [i32; 2],
    counts: [i32; 2],
    gap: i32,
}

impl Places {
    /// The top left of each place, in the order of their numbers.
    pub fn corners(&self) -> impl Iterator<Item = [i32; 2]> {
        let along = |axis: usize, n| self.corner[axis] + n * (self.size[axis] + self.gap);
        let [columns, rows] = self.counts;
        (0..columns * rows).map(move |n| [along(0, n % columns), along(1, n / columns)])
    }

    pub fn middle(&self, number: usize) -> Option<[i16; 2]> {
        let corner = self.corners().nth(number)?;
        Some([0, 1].map(|axis| (corner[axis] + self.size[axis] / 2) as i16))
    }
}

impl Context<'_> {
    pub(super) fn places(&mut self) -> Vec<Places> {
        let mut found = Vec::new();
        if let Some(wanted) = self.modules.library_item("places", "Places") {
            for (item, location) in self.variables() {
                find(&self.modules.path(item), &location.region.ty, wanted, &mut found);
            }
        }
        found
    }
}

fn find(name: &str, ty: &Type, wanted: ItemId, found: &mut Vec<Places>) {
    let Type::Record(record) = ty else { return };
    let number = |param: &str| match record.args.iter().find(|it| *it.0 == *param) {
        Some((_, Argument::Integer(value))) => *value as i32,
        _ => unreachable!("`Places` has this parameter"),
    };
    if record.item == wanted {
        found.push(Places {
            name: name.into(),
            corner: ["x", "y"].map(number),
            size: ["width", "height"].map(number),
            counts: ["columns", "rows"].map(number),
            gap: number("gap"),
        });
    } else if record.holds_sealed {
        for member in &record.members {
            find(&format!("{name}.{}", member.name), &member.ty, wanted, found);
        }
    }
}
