//! A search for the best element holds that element beside its index, and need not load it again.

use super::Nest;
use crate::edit::{Builder, Replacements};
use crate::survey::Context;
use itertools::Itertools;
use std::collections::BTreeMap;
use terzet_ir::analysis::{Dominators, Loop};
use terzet_ir::{Block, Function, Index, Op, Place, Value, Var};

/// The most joins that the index may pass through in one turn.
const MOST_JOINS: usize = 4;

struct Search {
    of: Loop,
    load: Var,
    place: Place,
    index: Var,
    /// The parameters that hold the best index so far, each with its block and position.
    indexes: BTreeMap<Var, (Block, usize)>,
    /// The element at each index that may replace it.
    rivals: BTreeMap<Value, Value>,
}

pub fn hold_best_elements(function: &mut Function, cx: Context<'_>) -> bool {
    // Other machines would have to find it a register.
    let Some(nest) = cx.machine.memory_operands.then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let dominators = Dominators::of(&nest.cfg);
    let mut searches = Vec::new();
    for (of, data) in nest.loops.all.iter().filter(|(of, _)| nest.is_innermost(*of)) {
        let writes = cx.effect_of_blocks(function, &data.blocks).writes;
        for (block, load, place) in loads(function, &data.blocks) {
            if !writes.contains(place.field) && !cx.program.is_volatile(place.field) {
                let search = find(function, &nest, &dominators, of, load, place);
                searches.extend(search.filter(|it| may_load_first(function, cx, &nest, it, block)));
            }
        }
    }
    let mut replacements = Replacements::default();
    for search in searches {
        replacements.set(search.load, hold(function, &nest, &search));
    }
    let changed = replacements.apply(function);
    nest.finish(function, changed)
}

fn loads(function: &Function, blocks: &[Block]) -> Vec<(Block, Var, Place)> {
    let insts = |&block: &Block| function.blocks[block].insts.iter().map(move |it| (block, it));
    let loads = blocks.iter().flat_map(insts).filter_map(|(block, inst)| match inst.op {
        Op::Load(place) => Some((block, inst.result?, place)),
        _ => None,
    });
    loads.collect()
}

fn position(function: &Function, block: Block, value: Value) -> Option<usize> {
    function.blocks[block].params.iter().position(|&param| value == param.into())
}

/// Every turn must either keep the index, or take one whose element it has loaded anyway.
fn find(
    function: &Function,
    nest: &Nest,
    dominators: &Dominators,
    of: Loop,
    load: Var,
    place: Place,
) -> Option<Search> {
    let (data, index) = (&nest.loops.all[of], place.operand()?.as_var()?);
    let first = (data.header, position(function, data.header, index.into())?);
    let (mut indexes, mut rivals) = (BTreeMap::from([(index, first)]), BTreeMap::new());
    let (mut pending, mut is_kept, loads) = (vec![first], false, loads(function, &data.blocks));
    while let Some((block, at)) = pending.pop() {
        for &from in nest.cfg.predecessors(block).iter().filter(|&&it| it != nest.preheader(of)) {
            let edges = function.blocks[from].terminator.edges();
            for arg in edges.iter().filter(|edge| edge.block == block).map(|edge| edge.args[at]) {
                let wanted = Place { index: Index::Element(arg), ..place };
                let mut same = loads.iter().filter(|it| it.2 == wanted);
                let loaded = same.find(|it| dominators.dominates(it.0, from));
                if arg.as_var().is_some_and(|var| indexes.contains_key(&var)) {
                    is_kept |= arg == index.into();
                } else if let Some(&(_, element, _)) = loaded {
                    // Two edges might each see a load of their own.
                    let other = rivals.insert(arg, element.into());
                    other.is_none_or(|it| it == element.into()).then_some(())?;
                } else {
                    let mut joins = data.blocks[1..].iter();
                    let join = joins.find_map(|&it| Some((it, position(function, it, arg)?)))?;
                    indexes.insert(arg.as_var()?, join);
                    pending.push(join);
                }
            }
        }
    }
    let pays = is_kept && indexes.len() <= MOST_JOINS;
    pays.then_some(Search { of, load, place, index, indexes, rivals })
}

fn first_index(function: &Function, nest: &Nest, search: &Search) -> Value {
    let entrance = function.blocks[nest.preheader(search.of)].terminator.edges()[0];
    entrance.args[search.indexes[&search.index].1]
}

/// Whether the first index is certainly inside the field.
fn may_load_first(
    function: &Function,
    cx: Context<'_>,
    nest: &Nest,
    search: &Search,
    block: Block,
) -> bool {
    let (Place { field, offset, .. }, insts) = (search.place, &function.blocks[block].insts);
    let mut before = insts.iter().take_while(|inst| inst.result != Some(search.load));
    let surely_runs = block == nest.loops.all[search.of].header
        && before.all(|it| it.op.is_pure() || matches!(it.op, Op::Load(_) | Op::Store(..)));
    let is_inside = |index: u32| {
        index.checked_add_signed(offset).is_some_and(|it| it < cx.program.fields[field].len)
    };
    let first = first_index(function, nest, search).as_const();
    surely_runs || first.is_some_and(|it| is_inside(it.unsigned()))
}

/// Passes the element wherever its index goes, and returns it as the loop's header has it.
fn hold(function: &mut Function, nest: &Nest, search: &Search) -> Value {
    let (ty, preheader) = (function.type_of(search.load), nest.preheader(search.of));
    let place =
        Place { index: Index::Element(first_index(function, nest, search)), ..search.place };
    let first = Builder::at_end(function, preheader).compute(ty, Op::Load(place));
    let mut elements = search.rivals.clone();
    for (&index, &(block, _)) in &search.indexes {
        elements.insert(index.into(), function.add_param(block, ty).into());
    }
    for &(block, at) in search.indexes.values() {
        for &from in nest.cfg.predecessors(block).iter().unique() {
            let edges = function.blocks[from].terminator.edges_mut().into_iter();
            for edge in edges.filter(|edge| edge.block == block) {
                edge.args.push(if from == preheader { first } else { elements[&edge.args[at]] });
            }
        }
    }
    elements[&search.index.into()]
}
