//! Where one index reaches both bytes and words, as in an array of structs of mixed widths, the
//! columns of bytes are woven together in pairs. Every column then has two bytes to an element, and
//! one pointer serves them all.

use super::frequency::{BYTE_WORTH, Runs};
use super::groups::{may_join, merged};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::analysis::CallGraph;
use terzet_ir::{BinaryOp, Field, Op, Program, Storage, Value};

/// A pointer less to make or to step saves about this much more than doubling an index costs.
const GAIN: f64 = 3.0;
/// An odd column gets a gap after each byte if it is this short, and RAM is this empty.
const LONGEST_PADDED: u32 = 24;
const ROOMY_BYTES: u32 = 400;

/// The fields of one length that one index reaches.
#[derive(Default)]
struct Visit {
    fields: BTreeSet<Field>,
    /// What a cycle of that index's work is worth.
    worth: f64,
    is_counter: bool,
}

/// Marks the columns as spread, and returns the pairs.
pub fn interleave(program: &mut Program, runs: &Runs) -> Vec<[Field; 2]> {
    let graph = CallGraph::of(program);
    let visits = visits(program, &graph, runs);
    let links = visits.iter().flat_map(|it| it.fields.iter().copied().circular_tuple_windows());
    let leaders = merged(links.filter(|&(one, other)| may_join(program, one, other)));
    let size = |field: &Field| program.fields[*field].ty.bytes();
    let (mut balances, mut worths) = (BTreeMap::<Field, f64>::new(), BTreeMap::<Field, f64>::new());
    for Visit { fields, worth, is_counter } in &visits {
        // Two columns are reached as quickly from their starts.
        let has_pointer = *is_counter || fields.len() > 2;
        let bytes = fields.iter().filter(|it| size(it) == 1 && leaders.contains_key(it));
        bytes.clone().for_each(|&field| *worths.entry(field).or_default() += worth);
        for leader in bytes.map(|field| leaders[field]).unique() {
            let has_word =
                fields.iter().any(|it| size(it) == 2 && leaders.get(it) == Some(&leader));
            *balances.entry(leader).or_default() +=
                if has_word && has_pointer { GAIN * worth } else { -worth };
        }
    }
    let live = graph.live_fields(program).into_iter();
    let in_ram = live.filter(|&it| program.storage(it) != Storage::Rom);
    let is_roomy = in_ram.map(|it| program.fields[it].bytes()).sum::<u32>() <= ROOMY_BYTES;
    let mut pairs = Vec::new();
    for (&leader, _) in balances.iter().filter(|(_, balance)| **balance > 0.0) {
        let mut columns: Vec<_> =
            worths.keys().copied().filter(|it| leaders[it] == leader).collect();
        if columns.len() % 2 == 1 && !(is_roomy && program.fields[leader].len <= LONGEST_PADDED) {
            let least = columns.iter().position_min_by(|a, b| worths[a].total_cmp(&worths[b]));
            columns.remove(least.unwrap_or_default());
        }
        columns.iter().for_each(|&field| program.fields[field].is_spread = true);
        pairs.extend(columns.as_chunks().0);
    }
    pairs
}

fn visits(program: &Program, graph: &CallGraph, runs: &Runs) -> Vec<Visit> {
    let (mut visits, mut exposed) = (BTreeMap::<_, Visit>::new(), BTreeSet::new());
    for &func in graph.bottom_up() {
        let stepped = program.functions[func].insts().filter_map(|inst| match inst.op {
            Op::Binary(BinaryOp::Add, counter, Value::Const(_)) => Some(counter),
            _ => None,
        });
        let counters: BTreeSet<_> = stepped.collect();
        for (block, data) in &program.functions[func].blocks {
            for (inst, place) in
                data.insts.iter().flat_map(|it| std::iter::repeat(it).zip(it.op.places()))
            {
                let is_access = matches!(inst.op, Op::Load(_) | Op::Store(..));
                if !is_access || program.is_shared(place.field) {
                    exposed.insert(place.field);
                } else if let Some(index) = place.operand() {
                    let key = (func, index, program.fields[place.field].len);
                    let visit = visits.entry(key).or_default();
                    visit.fields.insert(place.field);
                    visit.worth =
                        visit.worth.max(f64::from(runs[func][block].unwrap_or(0.0)) + BYTE_WORTH);
                    visit.is_counter = counters.contains(&index);
                }
            }
        }
    }
    let hide = |visit: Visit| Visit { fields: &visit.fields - &exposed, ..visit };
    visits.into_values().map(hide).collect()
}
