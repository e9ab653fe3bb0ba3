//! Keeps a busy global in a register throughout a loop that calls nothing.

use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::analysis::Loop;
use terzet_ir::{Block, Field, Function, Index, Inst, Op, Place, Storage, Type, Value};
use terzet_passes::edit::{Builder, interpose};
use terzet_passes::{Context, Nest, promote_locals};

/// The most globals that one loop keeps.
const MOST: usize = 4;
/// A global must be used this many times as often as the loop is entered.
const LEAST_USES: f32 = 3.0;
/// And at least this often for each run of the loop's busiest block.
const LEAST_SHARE: f32 = 0.2;

pub fn promote_globals(function: &mut Function, cx: Context<'_>) -> bool {
    let Some(nest) = cx.may_hurry(function).then(|| Nest::of(function)).flatten() else {
        return false;
    };
    let chosen = choose(function, cx, &nest);
    let fields: BTreeSet<Field> = chosen.values().flatten().map(|it| it.0).collect();
    // Promotion leaves an access alone if it has an index.
    let memory = |field| Place::indexed(field, Value::int(Type::I8, 0));
    for &block in nest.cfg.order() {
        let kept =
            nest.loops.around(block).filter_map(|of| chosen.get(&of)).flatten().collect_vec();
        for place in function.blocks[block].insts.iter_mut().flat_map(|it| it.op.places_mut()) {
            let is_kept = kept.iter().any(|it| it.0 == place.field);
            if fields.contains(&place.field) && !is_kept && place.index == Index::None {
                *place = Place { offset: place.offset, ..memory(place.field) };
            }
        }
    }
    for (&of, globals) in &chosen {
        let copy = |function: &mut Function, block: Block, from: Place, to: Place| {
            let mut builder = Builder::at_end(function, block);
            let op = Op::Store(to, builder.compute(cx.program.fields[to.field].ty, Op::Load(from)));
            builder.keep(Inst { result: None, op, span: builder.span });
        };
        for &(field, _) in globals {
            copy(function, nest.preheader(of), memory(field), Place::fixed(field, 0));
        }
        for (from, to) in nest.loops.exits(&nest.cfg, of) {
            let after = interpose(function, &[from], to);
            for &(field, _) in globals.iter().filter(|it| it.1) {
                copy(function, after, Place::fixed(field, 0), memory(field));
            }
        }
    }
    let changed = promote_locals(function, cx.program, |field| fields.contains(&field));
    nest.finish(function, changed)
}

/// Each loop's globals, and whether it writes them. No chosen loop lies inside another.
fn choose(function: &Function, cx: Context<'_>, nest: &Nest) -> BTreeMap<Loop, Vec<(Field, bool)>> {
    let runs = cx.rates(function, &nest.cfg, &nest.loops);
    let mut chosen = BTreeMap::new();
    for (of, data) in &nest.loops.all {
        if nest.loops.around(data.header).any(|outer| chosen.contains_key(&outer)) {
            continue;
        }
        let insts = || {
            data.blocks
                .iter()
                .flat_map(|&it| function.blocks[it].insts.iter().map(move |inst| (it, &inst.op)))
        };
        if insts().any(|(_, op)| matches!(op, Op::Call(..) | Op::Dispatch(..) | Op::Foreign(..))) {
            continue;
        }
        let mut uses = BTreeMap::<Field, (f32, bool)>::new();
        for (block, op, place) in
            insts().flat_map(|(it, op)| op.places().into_iter().map(move |place| (it, op, place)))
        {
            let is_plain =
                matches!(op, Op::Load(_) | Op::Store(..)) && place == Place::fixed(place.field, 0);
            let (weight, is_written) = uses.entry(place.field).or_default();
            *weight += if is_plain { runs[block] } else { f32::NEG_INFINITY };
            *is_written |= op.destination().is_some();
        }
        let busiest = data.blocks.iter().map(|&block| runs[block]).fold(0.0, f32::max);
        let least = (runs[nest.preheader(of)] * LEAST_USES).max(busiest * LEAST_SHARE);
        let is_free =
            |field| cx.program.storage(field) == Storage::Ram && !cx.program.is_shared(field);
        let busy =
            uses.into_iter().filter(|&(field, (weight, _))| weight >= least && is_free(field));
        let busy = busy.sorted_by(|a, b| b.1.0.total_cmp(&a.1.0)).take(MOST);
        let busy = busy.map(|(field, (_, is_written))| (field, is_written)).collect_vec();
        chosen.extend((!busy.is_empty()).then_some((of, busy)));
    }
    chosen
}
