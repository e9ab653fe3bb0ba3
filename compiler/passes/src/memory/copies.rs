//! Reads a row where it lies, and not from a local copy, as in `for row in grid`. A copy that nothing
//! then reads is dropped with the other unnoticed stores.

use crate::context::Context;
use crate::edit::{Builder, rewrite_insts};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::{Cfg, Effect};
use terzet_ir::{BinaryOp, Block, Field, Function, Index, Op, Place, Storage, Type, Value};

/// Each takes a walk through the function.
const MOST_COPIES: usize = 16;

pub fn forward_copies(function: &mut Function, cx: Context<'_>) -> bool {
    let program = cx.program;
    let mut copies = Vec::new();
    for (block, data) in &function.blocks {
        for (position, inst) in data.insts.iter().enumerate() {
            if let Op::Copy { to, from, count: Value::Const(count) } = inst.op
                && to == Place::fixed(to.field, 0)
                && count.unsigned() == program.fields[to.field].len
                && program.storage(to.field) == Storage::Local
                && to.field != from.field
                && !program.is_shared(to.field)
                && !program.is_shared(from.field)
            {
                copies.push((block, position, to.field, from));
            }
        }
    }
    if copies.is_empty() {
        return false;
    }
    let (cfg, mut sources) = (Cfg::of(function), FxHashMap::default());
    for (block, position, local, from) in copies.into_iter().take(MOST_COPIES) {
        let loads = fresh_loads(function, cx, &cfg, (block, position), [local, from.field]);
        sources.extend(loads.into_iter().map(|load| (load, from)));
    }
    rewrite_insts(function, |builder, mut inst| {
        if let (Op::Load(place), Some(from)) =
            (&mut inst.op, inst.result.and_then(|it| sources.get(&it)))
        {
            *place = within(builder, *from, *place);
        }
        builder.keep(inst);
    });
    !sources.is_empty()
}

/// The loads from the local that every path reaches from the copy, with neither field changed since.
fn fresh_loads(
    function: &Function,
    cx: Context<'_>,
    cfg: &Cfg,
    copy: (Block, usize),
    fields: [Field; 2],
) -> Vec<terzet_ir::Var> {
    let spoils = |Effect { writes, .. }| fields.iter().any(|&it| writes.contains(it));
    let mut is_stale = SecondaryMap::<Block, bool>::new();
    is_stale[Function::ENTRY] = true;
    loop {
        let (mut loads, mut is_settled) = (Vec::new(), true);
        for &block in cfg.order() {
            let mut stale = is_stale[block];
            for (position, inst) in function.blocks[block].insts.iter().enumerate() {
                if matches!(inst.op, Op::Load(place) if place.field == fields[0] && !stale) {
                    loads.extend(inst.result);
                }
                stale = (block, position) != copy && (stale || spoils(cx.effect(&inst.op)));
            }
            for &to in cfg.successors(block).iter().filter(|_| stale) {
                is_settled &=
                    std::mem::replace(&mut is_stale[to], true) || !cfg.is_back_edge(block, to);
            }
        }
        if is_settled {
            return loads;
        }
    }
}

/// An element of the copy, as one of its source.
fn within(builder: &mut Builder<'_>, source: Place, element: Place) -> Place {
    let index = match (source.operand(), element.operand()) {
        (Some(start), Some(index)) => {
            let [start, index] = [start, index].map(|it| builder.resize(it, Type::I16));
            Index::Element(builder.binary(BinaryOp::Add, start, index))
        }
        (start, index) => start.or(index).map_or(Index::None, Index::Element),
    };
    Place { field: source.field, index, offset: source.offset + element.offset }
}
