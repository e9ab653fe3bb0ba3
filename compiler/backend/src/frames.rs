//! Static frames. There is no recursion, so what is never alive together can share memory.

use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Func, Linkage, Object, Op, Program};

/// Memory that is in use while any of its owners has not returned.
#[derive(Clone, Debug)]
pub struct Slot {
    pub owners: Vec<Func>,
    pub bytes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// One for each slot.
    pub offsets: Vec<u32>,
    pub bytes: u32,
}

/// The live functions that declare each local object. Inlining can make several.
pub fn local_owners(program: &Program, graph: &CallGraph) -> BTreeMap<Object, Vec<Func>> {
    let mut owners = BTreeMap::<Object, Vec<Func>>::new();
    for &func in graph.bottom_up() {
        for inst in program.functions[func].insts() {
            if let Op::Declare(object) = inst.op {
                let owners = owners.entry(object).or_default();
                owners.extend((owners.last() != Some(&func)).then_some(func));
            }
        }
    }
    owners
}

/// Gives each slot in turn the lowest offset that is free, so earlier slots lie lower. If every
/// size is even, so is every offset.
pub fn overlay(program: &Program, graph: &CallGraph, slots: &[Slot]) -> Overlay {
    let interrupting: BTreeSet<Func> = program
        .with_linkage(Linkage::Interrupt)
        .flat_map(|root| graph.reached_from(root))
        .collect();
    let mut rivals = SecondaryMap::<Func, Option<Vec<Func>>>::new();
    let mut taken = SecondaryMap::<Func, Vec<(u32, u32)>>::new();
    let mut overlay = Overlay::default();
    for slot in slots {
        let mut busy = Vec::new();
        for &owner in &slot.owners {
            let rivals =
                rivals[owner].get_or_insert_with(|| alive_with(owner, graph, &interrupting));
            busy.extend(rivals.iter().flat_map(|&rival| &taken[rival]).copied());
        }
        let offset = first_gap(busy, slot.bytes);
        let end = offset + slot.bytes;
        for &owner in &slot.owners {
            match taken[owner].last_mut() {
                Some(last) if last.1 == offset => last.1 = end,
                _ => taken[owner].push((offset, end)),
            }
        }
        overlay.offsets.push(offset);
        overlay.bytes = overlay.bytes.max(end);
    }
    overlay
}

fn alive_with(func: Func, graph: &CallGraph, interrupting: &BTreeSet<Func>) -> Vec<Func> {
    if interrupting.contains(&func) {
        return graph.bottom_up().to_vec();
    }
    let callers = graph.reaching(func);
    graph.reached_from(func).iter().chain(&callers).chain(interrupting).copied().collect()
}

fn first_gap(mut busy: Vec<(u32, u32)>, bytes: u32) -> u32 {
    busy.sort_unstable();
    let mut offset = 0;
    for (start, end) in busy {
        if offset + bytes <= start {
            break;
        }
        offset = offset.max(end);
    }
    offset
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn siblings_share_but_callers_and_interrupts_do_not() {
        let program = terzet_ir::text::parse(
            "fn left { b0: return }
             fn right { b0: return }
             fn entry main { b0: call left() call right() return }
             fn interrupt timer { b0: return }",
        )
        .unwrap();
        let slots = program.functions.keys().zip([2, 3, 4, 1]);
        let slots: Vec<_> = slots.map(|(func, bytes)| Slot { owners: vec![func], bytes }).collect();
        let overlay = overlay(&program, &CallGraph::of(&program), &slots);
        assert_eq!((overlay.offsets, overlay.bytes), (vec![0, 0, 3, 7], 8));
    }
}
