//! Duplicates blocks within a function.

use super::Slots;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function, Value, Var};

/// Copy any of the function's original blocks and wire the copies up as you like. `finish` then
/// gives each use the definition, original or copied, that reaches it.
#[derive(Default)]
pub struct Copier {
    slots: Slots,
    /// The original block of each variable that has been copied.
    homes: SecondaryMap<Var, Option<Block>>,
    any: bool,
}

impl Copier {
    /// The copy has the same successors, and no predecessors yet.
    pub fn copy(&mut self, function: &mut Function, block: Block) -> Block {
        let (mut data, copy) = (function.blocks[block].clone(), function.add_block());
        let mut renamed = FxHashMap::default();
        let results = data.insts.iter_mut().filter_map(|inst| inst.result.as_mut());
        for var in data.params.iter_mut().chain(results) {
            let original = *var;
            *var = function.vars.push(function.vars[original].clone());
            renamed.insert(Value::Var(original), Value::Var(*var));
            self.homes[original] = Some(block);
            self.slots.assign(original, block, original.into());
            self.slots.assign(original, copy, (*var).into());
        }
        let operands = data.insts.iter_mut().flat_map(|inst| inst.op.operands_mut());
        for operand in operands.chain(data.terminator.operands_mut()) {
            *operand = renamed.get(operand).copied().unwrap_or(*operand);
        }
        function.blocks[copy] = data;
        self.any = true;
        copy
    }

    /// Copies blocks with the edges among them, and gives the copy of each.
    pub fn copy_all(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
    ) -> FxHashMap<Block, Block> {
        let copies: FxHashMap<_, _> =
            blocks.iter().map(|&it| (it, self.copy(function, it))).collect();
        for block in blocks {
            for edge in function.blocks[copies[block]].terminator.edges_mut() {
                edge.block = copies.get(&edge.block).copied().unwrap_or(edge.block);
            }
        }
        copies
    }

    /// Tells whether anything was copied.
    pub fn finish(mut self, function: &mut Function) -> bool {
        if !self.any {
            return false;
        }
        function.clear_unreachable_blocks();
        let cfg = Cfg::of(function);
        let mut uses = Vec::new();
        for &block in cfg.order() {
            let data = &function.blocks[block];
            let operands = data.insts.iter().flat_map(|inst| inst.op.operands());
            let vars = operands.chain(data.terminator.operands()).filter_map(Value::as_var);
            let is_stale = |var: &Var| self.homes[*var].is_some_and(|home| home != block);
            uses.extend(vars.filter(is_stale).map(|var| (var, block)));
        }
        let mut reaching = FxHashMap::default();
        for (var, block) in uses {
            reaching
                .insert((Value::Var(var), block), self.slots.reaching(function, &cfg, var, block));
        }
        // An argument that was added just now names an original only where that is right, and then
        // the same original reaches the start of the block too.
        for (block, data) in function.blocks.iter_mut() {
            let operands = data.insts.iter_mut().flat_map(|inst| inst.op.operands_mut());
            for operand in operands.chain(data.terminator.operands_mut()) {
                *operand = reaching.get(&(*operand, block)).copied().unwrap_or(*operand);
            }
        }
        true
    }
}
