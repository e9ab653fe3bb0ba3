//! Functions and their blocks.

use crate::{Conversion, Inst, Op, Span, Terminator, Type, Value, Var};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::sync::Arc;

crate::id!(Block, "b");

/// Who calls a function. Everything but `Internal` is a root of the call graph and keeps its
/// signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// Start-up code calls it once, with no arguments, and halts when it returns.
    Entry,
    /// Linked assembly calls it by name, with the target's documented convention.
    Export,
    /// The machine's timer calls it, at any point in any other function.
    Interrupt,
    /// It is watched from outside: `terzet call` times it, or it is a debugger's probe. It is never
    /// inlined, and assumes nothing about its arguments.
    Measured,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    ByCost,
    Always,
    Never,
}

/// Overrules the guess at whether a function should be fast or small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heat {
    #[default]
    Guessed,
    Hot,
    Cold,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The name in the source. Names need not be distinct: back ends make them so.
    pub name: String,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub heat: Heat,
    /// The size that the optimiser has added by copying its loops.
    pub growth: u32,
    pub result: Option<Type>,
    /// Blocks that the entry does not reach are empty, and mean nothing.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub vars: PrimaryMap<Var, VarData>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Var>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    pub terminator_span: Span,
}

#[derive(Clone, Debug)]
pub struct VarData {
    pub ty: Type,
    /// The source variable that it holds, for listings.
    pub name: Option<Arc<str>>,
}

impl Function {
    /// No edge leads here, and its parameters are the function's.
    pub const ENTRY: Block = Block(0);

    pub fn new(name: impl Into<String>, params: &[Type], result: Option<Type>, span: Span) -> Self {
        let mut function = Function {
            growth: 0,
            name: name.into(),
            linkage: Linkage::Internal,
            inlining: Inlining::default(),
            heat: Heat::default(),
            result,
            blocks: PrimaryMap::new(),
            vars: PrimaryMap::new(),
            span,
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    pub fn params(&self) -> &[Var] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        match value.into() {
            Value::Var(var) => self.vars[var].ty,
            Value::Const(constant) => constant.ty(),
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_var(&mut self, ty: Type) -> Var {
        self.vars.push(VarData { ty, name: None })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Var {
        let var = self.add_var(ty);
        self.blocks[block].params.push(var);
        var
    }

    /// Appends an instruction that yields a value of type `ty`.
    pub fn compute(&mut self, block: Block, ty: Type, op: Op, span: Span) -> Value {
        let result = self.add_var(ty);
        self.blocks[block].insts.push(Inst { result: Some(result), op, span });
        result.into()
    }

    /// Truncates or zero-extends, if the type differs.
    pub fn resize(&mut self, block: Block, value: Value, to: Type, span: Span) -> Value {
        let from = self.type_of(value);
        let conversion = if to < from { Conversion::Truncate } else { Conversion::ZeroExtend };
        match value {
            _ if from == to => value,
            Value::Const(constant) => conversion.apply(constant, to).into(),
            Value::Var(_) => self.compute(block, to, Op::Convert(conversion, value), span),
        }
    }

    /// Appends an instruction that yields nothing.
    pub fn perform(&mut self, block: Block, op: Op, span: Span) {
        self.blocks[block].insts.push(Inst { result: None, op, span });
    }

    pub fn terminate(&mut self, block: Block, terminator: Terminator, span: Span) {
        self.blocks[block].terminator = terminator;
        self.blocks[block].terminator_span = span;
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(|block| &mut block.insts)
    }

    /// Replaces every operand with what `replace` makes of it.
    pub fn map_operands(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            let mut map = |operand: &mut Value| *operand = replace(*operand);
            block.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(&mut map));
            block.terminator.for_each_operand_mut(map);
        }
    }

    /// How many operands name each variable.
    pub fn use_counts(&self) -> SecondaryMap<Var, u32> {
        let mut counts = SecondaryMap::new();
        counts.resize(self.vars.len());
        for block in self.blocks.values() {
            let mut count = |operands: &[Value]| {
                operands.iter().filter_map(|it| it.as_var()).for_each(|var| counts[var] += 1)
            };
            block.insts.iter().for_each(|inst| count(&inst.op.operands()));
            count(block.terminator.subject().as_slice());
            block.terminator.edges().iter().for_each(|edge| count(&edge.args));
        }
        counts
    }

    /// The instruction that yields each variable. Block parameters have none.
    pub fn definitions(&self) -> SecondaryMap<Var, Option<&Inst>> {
        let mut definitions = SecondaryMap::with_capacity(self.vars.len());
        for inst in self.insts() {
            if let Some(result) = inst.result {
                definitions[result] = Some(inst);
            }
        }
        definitions
    }

    /// False only if it has none. It needs no graph, and is exact once the blocks are in order.
    pub fn may_have_loops(&self) -> bool {
        let leads_back =
            |(block, data): (Block, &BlockData)| data.terminator.successors().any(|to| to <= block);
        self.blocks.iter().any(leads_back)
    }

    /// Empties the blocks that the entry does not reach. Call it after removing an edge.
    pub fn clear_unreachable_blocks(&mut self) {
        let mut reached = SecondaryMap::<Block, bool>::new();
        reached.resize(self.blocks.len());
        let mut pending = Vec::with_capacity(self.blocks.len());
        pending.push(Self::ENTRY);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                self.blocks[block].terminator.successors().for_each(|to| pending.push(to));
            }
        }
        for (_, data) in self.blocks.iter_mut().filter(|(block, _)| !reached[*block]) {
            *data = BlockData::default();
        }
    }
}
