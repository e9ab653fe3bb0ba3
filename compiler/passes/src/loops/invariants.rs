//! Which values are the same throughout a loop, though they are worked out inside it.

use super::Nest;
use crate::context::Context;
use crate::edit::Builder;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::Loop;
use terzet_ir::{Function, Index, Op, Value};

/// How many instructions deep a value is followed.
const DEEPEST: u32 = 4;

pub struct Invariants {
    /// What the loop defines, each with its instruction if that could as well run before the loop.
    inside: FxHashMap<Value, Option<Op>>,
}

impl Invariants {
    /// A tick loop has none, since what it would save there is not worth holding.
    pub fn of(function: &Function, cx: Context<'_>, nest: &Nest, of: Loop) -> Option<Invariants> {
        let blocks = &nest.loops.all[of].blocks;
        let effect = Some(cx.effect_of_blocks(function, blocks)).filter(|it| !it.ends_tick)?;
        let may_move = |op: &&Op| match op {
            Op::Load(place) => {
                let is_element =
                    (0..cx.program.fields[place.field].len as i32).contains(&place.offset);
                let is_steady =
                    !effect.writes.contains(place.field) && !cx.program.is_volatile(place.field);
                place.index == Index::None && is_element && is_steady
            }
            _ => op.is_speculable(),
        };
        let mut inside = FxHashMap::default();
        for data in blocks.iter().map(|&block| &function.blocks[block]) {
            inside.extend(data.params.iter().map(|&param| (param.into(), None)));
            for inst in &data.insts {
                let op = Some(&inst.op).filter(may_move).cloned();
                inside.extend(inst.result.map(|result| (result.into(), op)));
            }
        }
        Some(Invariants { inside })
    }

    pub fn contains(&self, value: Value) -> bool {
        self.reaches(value, DEEPEST)
    }

    fn reaches(&self, value: Value, depth: u32) -> bool {
        let is_fixed = |op: &Op| op.operands().into_iter().all(|it| self.reaches(it, depth - 1));
        self.inside.get(&value).is_none_or(|op| depth > 0 && op.as_ref().is_some_and(is_fixed))
    }

    /// Works one of them out again, before the loop.
    pub fn hoist(&self, before: &mut Builder<'_>, value: Value) -> Value {
        let Some(Some(mut op)) = self.inside.get(&value).cloned() else { return value };
        op.operands_mut().into_iter().for_each(|it| *it = self.hoist(before, *it));
        before.compute(before.function.type_of(value), op)
    }
}
