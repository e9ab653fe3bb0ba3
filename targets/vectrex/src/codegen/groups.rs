//! Fields lie wherever suits each, except those that must stay a known distance apart: the columns
//! that one pointer walks, and the members of an exported variable.

use super::union_find::UnionFind;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Field, Index, Program, Storage};

pub struct Groups {
    pub all: Vec<Group>,
    offsets: SecondaryMap<Field, u32>,
    /// The second of each pair fills the gaps in the first.
    woven: Vec<[Field; 2]>,
}

pub struct Group {
    pub fields: Vec<Field>,
    pub bytes: u32,
}

/// Whether two fields can lie together at no cost.
pub fn may_join(program: &Program, one: Field, other: Field) -> bool {
    let (first, second) = (&program.fields[one], &program.fields[other]);
    let is_plain = |field: Field| {
        let is_zero = program.fields[field].init.iter().all(|&bits| bits == 0);
        program.storage(field) == Storage::Ram && is_zero && !program.is_shared(field)
    };
    let is_rom = |field| program.storage(field) == Storage::Rom;
    first.object == second.object
        || is_plain(one) && is_plain(other)
        || is_rom(one) && is_rom(other)
}

/// For each field that is linked, one field that stands for all that its links lead to.
pub fn merged(links: impl Iterator<Item = (Field, Field)>) -> BTreeMap<Field, Field> {
    let (mut sets, mut linked) = (UnionFind::default(), BTreeSet::new());
    for (one, other) in links {
        sets.join(one, other);
        linked.extend([one, other]);
    }
    linked.into_iter().map(|field| (field, sets.leader(field))).collect()
}

impl Groups {
    pub fn of(program: &Program, graph: &CallGraph, woven: &[[Field; 2]]) -> Groups {
        let mut pairs = Vec::new();
        for inst in graph.bottom_up().iter().flat_map(|&func| program.functions[func].insts()) {
            pairs.extend(inst.op.places().into_iter().map(|place| match place.index {
                Index::Cursor { anchor, .. } => (anchor, place.field),
                _ => (place.field, place.field),
            }));
        }
        for object in program.objects.values().filter(|it| it.sharing.is_exported()) {
            pairs.extend(object.fields.iter().map(|&field| (object.fields[0], field)));
        }
        let leaders = merged(pairs.into_iter().chain(woven.iter().map(|&pair| pair.into())));
        let mut groups =
            Groups { all: Vec::new(), offsets: SecondaryMap::new(), woven: woven.to_vec() };
        let members = leaders.into_iter().map(|(field, leader)| (leader, field)).sorted();
        for (_, members) in &members.chunk_by(|&(leader, _)| leader) {
            let mut group = Group { fields: members.map(|(_, field)| field).collect(), bytes: 0 };
            for &field in &group.fields {
                if let Some(first) = groups.woven_into(field) {
                    groups.offsets[field] = groups.offsets[first] + 1;
                } else {
                    groups.offsets[field] = group.bytes;
                    group.bytes += program.fields[field].extent();
                }
            }
            groups.all.push(group);
        }
        groups
    }

    pub fn woven_into(&self, second: Field) -> Option<Field> {
        self.woven.iter().find(|pair| pair[1] == second).map(|pair| pair[0])
    }

    pub fn filler_of(&self, first: Field) -> Option<Field> {
        self.woven.iter().find(|pair| pair[0] == first).map(|pair| pair[1])
    }

    /// Where a field starts in its group.
    pub fn offset(&self, field: Field) -> u32 {
        self.offsets[field]
    }

    pub fn distance(&self, from: Field, to: Field) -> i32 {
        self.offsets[to].wrapping_sub(self.offsets[from]) as i32
    }
}
