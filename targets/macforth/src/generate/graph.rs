//! A function as operations on cells, before its values are given a place on the stacks.

use crate::threaded::{Step, Word};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use std::sync::Arc;
use terzet_ir::{Block, Field, Span};

/// A cell's worth of data. Unlike an IR variable, it may be assigned in several places.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Item(u32);
entity_impl!(Item, "item");

#[derive(Clone, Debug, Default)]
pub struct ItemData {
    pub name: Option<Arc<str>>,
    /// What to call it if it has no name: that of what it was made from.
    pub hint: Option<Arc<str>>,
    /// It only passes from one operation of an expression to the next.
    pub is_temporary: bool,
    /// The operation that makes it, if that would give the same for as long as it lives.
    pub reload: Option<Operation>,
}

impl ItemData {
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().or(self.hint.as_deref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Item(Item),
    Number(i32),
    Address(Word, i32),
    /// The index of a `DO` loop, with this many cells of other loops above it.
    Index(u8),
}

impl Operand {
    pub fn item(self) -> Option<Item> {
        if let Operand::Item(item) = self { Some(item) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Nothing,
    Reads(Field),
    Writes(Field),
    /// It keeps its place, but leaves memory as it is.
    Device,
    Anything,
}

pub type Steps = SmallVec<[Step; 4]>;

/// Steps that take their inputs from the data stack, and leave the result there.
#[derive(Clone, Debug)]
pub struct Operation {
    pub inputs: SmallVec<[Operand; 2]>,
    pub steps: Steps,
    pub result: Option<Item>,
    pub touch: Touch,
    pub span: Span,
    /// Inputs of later operations that may be worth pushing before this one.
    pub early: SmallVec<[Operand; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub operations: Vec<Operation>,
    pub end: End,
    pub span: Span,
}

/// Only a jump leads to a block that has other ways in.
#[derive(Clone, Debug, Default)]
pub enum End {
    Jump(Jump),
    /// The last operation takes the flag.
    Branch(Block, Block),
    /// The last operation takes the selector.
    Case(Vec<(i32, Block)>, Block),
    /// The header of a `DO` loop, which has no operations.
    Counted {
        body: Block,
        done: Block,
    },
    Return(Option<Operand>),
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Jump {
    pub to: Block,
    /// They happen all at once.
    pub moves: Vec<(Item, Operand)>,
    /// The limit and the start of the `DO` loop that it enters, or the step of one that it repeats.
    pub controls: Vec<Operand>,
}

impl End {
    pub fn successors(&self) -> Vec<Block> {
        match self {
            End::Jump(jump) => vec![jump.to],
            End::Branch(first, second) | End::Counted { body: first, done: second } => {
                vec![*first, *second]
            }
            End::Case(cases, rest) => cases.iter().map(|case| case.1).chain([*rest]).collect(),
            End::Return(_) | End::Unreachable => Vec::new(),
        }
    }

    pub fn moves(&self) -> &[(Item, Operand)] {
        if let End::Jump(jump) = self { &jump.moves } else { &[] }
    }

    /// What it reads apart from its moves.
    pub fn operands(&self) -> &[Operand] {
        match self {
            End::Jump(jump) => &jump.controls,
            End::Return(value) => value.as_slice(),
            _ => &[],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Item> + '_ {
        let sources = self.moves().iter().map(|(_, source)| source);
        sources.chain(self.operands()).filter_map(|operand| operand.item())
    }
}

impl Operation {
    pub fn uses(&self) -> impl Iterator<Item = Item> + '_ {
        self.inputs.iter().filter_map(|input| input.item())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub items: PrimaryMap<Item, ItemData>,
    pub params: Vec<Item>,
    pub nodes: SecondaryMap<Block, Node>,
}

impl Graph {
    pub fn rename(&mut self, renamed: impl Fn(Item) -> Item) {
        let operand = |operand: &mut Operand| {
            if let Operand::Item(item) = operand {
                *item = renamed(*item);
            }
        };
        self.params.iter_mut().for_each(|param| *param = renamed(*param));
        for node in self.nodes.values_mut() {
            for operation in &mut node.operations {
                operation.inputs.iter_mut().chain(&mut operation.early).for_each(operand);
                operation.result = operation.result.map(&renamed);
            }
            match &mut node.end {
                End::Jump(jump) => {
                    for (to, from) in &mut jump.moves {
                        *to = renamed(*to);
                        operand(from);
                    }
                    jump.moves.retain(|&(to, from)| from != Operand::Item(to));
                    jump.controls.iter_mut().for_each(operand);
                }
                End::Return(value) => value.iter_mut().for_each(operand),
                _ => {}
            }
        }
    }
}
