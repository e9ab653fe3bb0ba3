//! The form that selection works on: steps of 8 and 16 bits over variables that may change.

use super::data::{Byte, Data, Variable};
pub use super::graph::Exit;
use super::graph::{self, Node};
use super::liveness::cell_liveness;
use crate::isa::{Mnemonic, Register};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use indexmap::IndexSet;
use smallvec::SmallVec;
use std::sync::Arc;
use terzet_ir::analysis::{Cfg, Liveness};
use terzet_ir::{Block, Condition, Field, Foreign, Func, Span, Table};

#[derive(Clone, Default)]
pub struct Routine {
    pub blocks: PrimaryMap<Block, BasicBlock>,
    pub variables: PrimaryMap<Variable, VariableData>,
    /// What each [`Data::address`] stands for: a label and an offset in bytes.
    pub addresses: IndexSet<(Label, i32)>,
    /// A 32-bit parameter is two of these, the high word first.
    pub params: Vec<Data>,
    /// How often each block runs in [`TICKS`](super::frequency::TICKS).
    pub runs: SecondaryMap<Block, f32>,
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
    /// The routines of `bulk.s`.
    Fill,
    Copy,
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
pub struct BasicBlock {
    pub steps: Vec<Step>,
    pub exit: Exit,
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
    /// Holds if the step before it took a greater signed number from a lesser.
    TestLess,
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
    /// What holds the callee of an indirect call.
    pub table: Option<Table>,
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

    pub fn load(result: Data, address: Address, span: Span) -> Step {
        let loaded = if result.is_wide() { Data::LOADED_WORD } else { Data::LOADED_BYTE };
        Step { address: Some(address), ..Step::new(Kind::Move, result, loaded, Data::NONE, span) }
    }

    pub fn transfer(&self) -> Option<&Transfer> {
        match &self.kind {
            Kind::Call(transfer) | Kind::Return(_, transfer) => Some(transfer),
            _ => None,
        }
    }

    pub fn is_test(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Compare(_) | TestBits | TestCarry | TestLess | TestOverflow { .. })
    }

    /// Whether it reads the V flag of the step before it.
    pub fn tests_overflow(&self) -> bool {
        matches!(self.kind, Kind::TestLess | Kind::TestOverflow { is_signed: true })
    }

    /// Its operands, leaving out the globals that a call or a return needs in memory.
    pub fn explicit_operands(&self) -> impl Iterator<Item = Data> + '_ {
        let [base, index] = self.address.map_or([Data::NONE; 2], |it| [it.base, it.index]);
        let passed = self.transfer().map_or(&[][..], |it| &it.registers);
        [self.left, self.right, base, index].into_iter().chain(passed.iter().map(|it| it.1))
    }

    /// The cells that it reads.
    pub fn reads(&self) -> SmallVec<[Byte; 8]> {
        let (mut cells, shared) =
            (SmallVec::new(), self.transfer().map_or(&[][..], |it| &it.shared));
        let mut add = |byte: Byte| {
            if byte.cell().is_some() {
                cells.push(byte);
            }
        };
        self.explicit_operands().chain(shared.iter().copied()).for_each(|data| {
            add(data.high);
            add(data.low);
        });
        cells
    }

    /// Each comes once.
    pub fn read_variables(&self) -> impl Iterator<Item = Variable> + use<> {
        let mut cells = self.reads();
        cells.sort_unstable();
        cells.dedup_by_key(|cell| cell.variable());
        cells.into_iter().filter_map(Byte::variable)
    }

    pub fn reads_variable(&self, variable: Variable) -> bool {
        self.reads().iter().any(|cell| cell.variable() == Some(variable))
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

    /// Its result and its address, if that is a constant away from a base in an ordinary field.
    pub fn as_plain_load(&self) -> Option<(Data, Address)> {
        Some((self.result, self.plain_address().filter(|_| self.is_load())?))
    }

    /// The same for what it stores.
    pub fn as_plain_store(&self) -> Option<(Data, Address)> {
        Some((self.left, self.plain_address().filter(|_| self.kind == Kind::Store)?))
    }

    fn plain_address(&self) -> Option<Address> {
        self.address.filter(|it| it.field.is_some() && it.index.as_number().is_some())
    }

    pub fn map_bytes(&mut self, mut change: impl FnMut(Byte) -> Byte) {
        let mut map = |data: &mut Data| *data = data.map(&mut change);
        [&mut self.result, &mut self.left, &mut self.right].into_iter().for_each(&mut map);
        if let Some(address) = &mut self.address {
            [&mut address.base, &mut address.index].into_iter().for_each(&mut map);
        }
        if let Kind::Call(transfer) | Kind::Return(_, transfer) = &mut self.kind {
            transfer.registers.iter_mut().for_each(|(_, data)| map(data));
            map(&mut transfer.high_result);
        }
    }
}

impl Node for BasicBlock {
    fn exit(&self) -> &Exit {
        &self.exit
    }

    fn exit_mut(&mut self) -> &mut Exit {
        &mut self.exit
    }

    fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Routine {
    pub fn cfg(&self) -> Cfg {
        graph::cfg(&self.blocks)
    }

    pub fn fresh(&mut self, wide: bool) -> Data {
        Data::of(self.variables.push(VariableData { wide, ..VariableData::default() }), wide)
    }

    pub fn whole(&self, variable: Variable) -> Data {
        Data::of(variable, self.variables[variable].wide)
    }

    /// The variable of which `data` is all the bytes, in order.
    pub fn as_whole(&self, data: Data) -> Option<Variable> {
        data.low.variable().filter(|&it| self.whole(it) == data)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.values().flat_map(|block| &block.steps)
    }

    /// How many steps read each variable.
    pub fn readers(&self) -> SecondaryMap<Variable, u32> {
        self.count(self.steps().flat_map(Step::read_variables))
    }

    /// How many steps change each variable. A parameter counts one more.
    pub fn writers(&self) -> SecondaryMap<Variable, u32> {
        let params = self.params.iter().filter_map(|param| param.low.variable());
        self.count(self.steps().flat_map(Step::changes).chain(params))
    }

    fn count(&self, variables: impl Iterator<Item = Variable>) -> SecondaryMap<Variable, u32> {
        let mut counts = SecondaryMap::new();
        counts.resize(self.variables.len());
        variables.for_each(|variable| counts[variable] += 1);
        counts
    }

    pub fn liveness(&self, cfg: &Cfg, matters: impl Fn(&Byte) -> bool) -> Liveness<Byte> {
        let accesses = |step: &Step| (step.reads(), step.results().flat_map(Data::bytes));
        cell_liveness(cfg, matters, |block| self.blocks[block].steps.iter().map(accesses))
    }
}
