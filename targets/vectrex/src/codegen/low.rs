//! The form that selection works on: steps of 8 and 16 bits over variables that may change.

use super::data::{Byte, Data, Variable};
use crate::isa::{Mnemonic, Register};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use terzet_ir::analysis::{Cfg, Liveness};
use terzet_ir::{Block, Condition, Fault, Field, Foreign, Func, Span, Table};

#[derive(Default)]
pub struct Routine {
    pub blocks: PrimaryMap<Block, Stretch>,
    pub variables: PrimaryMap<Variable, VariableData>,
    /// What each [`Data::address`] stands for: a label and an offset in bytes.
    pub addresses: IndexSet<(Label, i32)>,
    /// A 32-bit parameter is two of these, the high word first.
    pub params: Vec<Data>,
    /// How often the loop that starts at a block goes round, where that is known.
    pub trips: SecondaryMap<Block, Option<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    Field(Field),
    Function(Func),
    Foreign(Foreign),
    Table(Table),
    /// The jump table that ends a block.
    Cases(Block),
    /// The home of a function's parameter.
    Parameter(Func, usize),
    /// Where the standard convention puts arguments that find no register.
    Arguments,
}

#[derive(Clone, Debug, Default)]
pub struct VariableData {
    pub wide: bool,
    pub name: Option<Arc<str>>,
    /// A global's own memory is its home: this field, at an offset in bytes.
    pub global: Option<(Field, i32)>,
    /// It may only read that memory.
    pub is_borrowed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Stretch {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Block),
    /// The last step is a test, and the first block follows if it holds.
    Branch(Block, Block),
    /// The last step jumps through this table.
    Cases(Vec<Block>),
    /// The block is empty, and to reach it is a fault.
    Fault(Fault, Span),
    /// The last step returns, or the block is never reached.
    #[default]
    Leave,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// A whole variable, or nothing.
    pub result: Data,
    pub left: Data,
    pub right: Data,
    /// Where a store writes, or where the operand that is [`Byte::LOADED`] lies.
    pub address: Option<Address>,
    /// It continues the step before it, as `adc` or `rol` does.
    pub takes_carry: bool,
    pub gives_carry: bool,
    /// It adds a byte to an address, and the sum matters only if that byte is below 128.
    pub is_short: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Move,
    /// The result is whatever its home now holds.
    Borrow,
    Store,
    /// Applies a read-modify-write instruction at the address.
    Modify(Mnemonic),
    Add,
    /// Adds a signed byte to a word.
    AddSigned,
    Subtract,
    /// Logic is on bytes alone.
    And,
    Or,
    Xor,
    Shift(Shift, u8),
    /// Two bytes make a word.
    Multiply,
    SignExtend,
    Compare(Condition),
    /// Holds if the operands have a set bit in common.
    TestBits,
    /// Holds if the step before it carried.
    TestCarry,
    /// Holds if the result of the step before it did not fit, which is taken to be rare.
    TestOverflow {
        is_signed: bool,
    },
    /// Jumps to the address that is stored at the step's address.
    JumpThrough,
    /// The callee is `left`: an address, a variable that holds one, or the loaded word.
    Call(Box<Transfer>),
    Return(Mnemonic, Box<Transfer>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
}

/// What passes to a callee, or back to a caller.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transfer {
    pub registers: Vec<(Register, Data)>,
    /// The globals that must be in memory.
    pub shared: Vec<Data>,
    /// The globals that may change.
    pub changed: Vec<Variable>,
    /// The lanes that the callee may destroy.
    pub clobbers: u8,
    /// A 32-bit result's high word, which comes in X.
    pub high_result: Data,
    pub ends_tick: bool,
    pub is_cold: bool,
}

/// The sum of two words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    /// A constant, unless the index is one.
    pub base: Data,
    pub index: Data,
    /// The index is below 128, so an accumulator offset, which is signed, will do.
    pub is_short: bool,
    /// The base plus 128, from which any byte reaches its element once its top bit is flipped.
    pub middle: Data,
    pub walk: Walk,
    /// Nothing for devices and volatile fields, whose accesses stay exactly as written.
    pub field: Option<Field>,
}

/// How an access moves its base, which is then a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Walk {
    Stay,
    After(u8),
    Before(u8),
}

impl Address {
    pub fn new(base: Data, index: Data, field: Option<Field>) -> Address {
        Address { base, index, is_short: false, middle: Data::NONE, walk: Walk::Stay, field }
    }

    pub fn at(base: Data, field: Option<Field>) -> Address {
        Address::new(base, Data::number(0), field)
    }
}

impl Step {
    pub fn new(kind: Kind, result: Data, left: Data, right: Data, span: Span) -> Step {
        let (takes_carry, gives_carry) = (false, false);
        Step {
            kind,
            result,
            left,
            right,
            address: None,
            takes_carry,
            gives_carry,
            is_short: false,
            span,
        }
    }

    pub fn transfer(&self) -> Option<&Transfer> {
        match &self.kind {
            Kind::Call(transfer) | Kind::Return(_, transfer) => Some(transfer),
            _ => None,
        }
    }

    pub fn is_test(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Compare(_) | TestBits | TestCarry | TestOverflow { .. })
    }

    /// Its operands, leaving out the globals that a call or a return needs in memory.
    pub fn explicit_operands(&self) -> SmallVec<[Data; 6]> {
        let mut operands = smallvec![self.left, self.right];
        if let Some(address) = self.address {
            operands.extend([address.base, address.index]);
        }
        if let Some(transfer) = self.transfer() {
            operands.extend(transfer.registers.iter().map(|&(_, data)| data));
        }
        operands
    }

    /// The cells that it reads.
    pub fn reads(&self) -> SmallVec<[Byte; 8]> {
        let shared = self.transfer().into_iter().flat_map(|it| it.shared.iter().copied());
        let bytes = self.explicit_operands().into_iter().chain(shared).flat_map(Data::bytes);
        bytes.filter(|byte| byte.cell().is_some()).collect()
    }

    /// The variables that it gives a new value, whatever they held.
    pub fn results(&self) -> impl Iterator<Item = Data> + use<> {
        let high = self.transfer().map_or(Data::NONE, |transfer| transfer.high_result);
        [self.result, high].into_iter().filter(|&data| data != Data::NONE)
    }

    /// Every variable that it may change.
    pub fn changes(&self) -> impl Iterator<Item = Variable> + '_ {
        let walked = self.address.filter(|address| address.walk != Walk::Stay);
        let written = self.results().chain(walked.map(|address| address.base));
        let globals = self.transfer().into_iter().flat_map(|transfer| &transfer.changed);
        written.filter_map(|data| data.low.variable()).chain(globals.copied())
    }

    /// Whether a load from `address` must stay on its own side of this step.
    pub fn disturbs(&self, address: &Address) -> bool {
        let writes = matches!(self.kind, Kind::Store | Kind::Modify(_));
        // The load may be of a word.
        let misses = |other: Address| {
            let gap = other.index.as_number().zip(address.index.as_number());
            let gap = gap.map(|(written, read)| written.wrapping_sub(read) as i16);
            let reach = -i16::from(self.left.size());
            other.base == address.base && gap.is_some_and(|gap| gap <= reach || gap >= 2)
        };
        let clashes = |other: Address| match address.field {
            Some(_) if other.field == address.field => writes && !misses(other),
            Some(_) => writes && other.field.is_none(),
            None => writes || other.field.is_none(),
        };
        self.transfer().is_some()
            || self.address.is_some_and(clashes)
            || self.changes().any(|it| address.base.mentions(it) || address.index.mentions(it))
    }

    /// The constant that it adds, with no carry involved.
    pub fn addend(&self) -> Option<i16> {
        let is_plain = self.kind == Kind::Add && !self.gives_carry && !self.takes_carry;
        self.right.as_number().filter(|_| is_plain).map(|addend| addend as i16)
    }

    pub fn is_load(&self) -> bool {
        self.kind == Kind::Move && self.left.has_loaded()
    }

    pub fn map_bytes(&mut self, mut change: impl FnMut(Byte) -> Byte) {
        let mut all = vec![&mut self.result, &mut self.left, &mut self.right];
        if let Some(address) = &mut self.address {
            all.extend([&mut address.base, &mut address.index]);
        }
        if let Kind::Call(transfer) | Kind::Return(_, transfer) = &mut self.kind {
            all.extend(transfer.registers.iter_mut().map(|(_, data)| data));
            all.push(&mut transfer.high_result);
        }
        for data in all {
            *data = data.map(&mut change);
        }
    }
}

impl Exit {
    pub fn targets(&self) -> SmallVec<[Block; 2]> {
        match self {
            Exit::Jump(target) => smallvec![*target],
            Exit::Branch(yes, no) => smallvec![*yes, *no],
            Exit::Cases(targets) => SmallVec::from_slice(targets),
            Exit::Fault(..) | Exit::Leave => SmallVec::new(),
        }
    }

    pub fn retarget(&mut self, mut change: impl FnMut(Block) -> Block) {
        match self {
            Exit::Jump(target) => *target = change(*target),
            Exit::Branch(yes, no) => (*yes, *no) = (change(*yes), change(*no)),
            Exit::Cases(targets) => targets.iter_mut().for_each(|block| *block = change(*block)),
            Exit::Fault(..) | Exit::Leave => {}
        }
    }
}

impl Routine {
    pub fn cfg(&self) -> Cfg {
        Cfg::from_successors(|block| self.blocks[block].exit.targets())
    }

    pub fn fresh(&mut self, wide: bool) -> Data {
        Data::of(self.variables.push(VariableData { wide, ..VariableData::default() }), wide)
    }

    pub fn whole(&self, variable: Variable) -> Data {
        Data::of(variable, self.variables[variable].wide)
    }

    pub fn liveness(&self, cfg: &Cfg) -> Liveness<Byte> {
        let mut written = FxHashSet::default();
        let mut uses = Vec::new();
        for &block in cfg.order() {
            for step in &self.blocks[block].steps {
                let exposed = step.reads().into_iter().map(|cell| (cell, block));
                uses.extend(exposed.filter(|pair| !written.contains(pair)));
                written.extend(step.results().flat_map(Data::bytes).map(|cell| (cell, block)));
            }
        }
        Liveness::from_uses(cfg, uses, |cell, block| written.contains(&(cell, block)))
    }
}
