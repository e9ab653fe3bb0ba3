//! The program between selection and layout: blocks of steps on bytes.

use crate::instruction::{Opcode, Part, Reg};
use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Fault, Func, Span};

pub type Instruction = crate::instruction::Instruction<Address>;
pub type Regs = SmallVec<[Reg; 4]>;

/// The calculator's `jump0` adds the register that the address's first digit names. Jump tables
/// come first in the ROM, so that digit is 2.
pub const JUMP_INDEX: Reg = Reg::v(2);

/// A run of bytes outside the functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Area(u32);
cranelift_entity::entity_impl!(Area, "area");

/// An instruction that the program rewrites.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site(u32);
cranelift_entity::entity_impl!(Site, "site");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    Function(Func),
    Block(Func, Block),
    /// The jumps of the block's [`Exit::Table`].
    Jumps(Func, Block),
    Area(Area),
    /// The values that start-up copies to the area.
    Initial(Area),
    Site(Site),
    /// A label in the start-up code.
    Start(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub symbol: Symbol,
    pub offset: i32,
}

impl Address {
    pub fn plus(self, bytes: i32) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

impl From<Symbol> for Address {
    fn from(symbol: Symbol) -> Address {
        Address { symbol, offset: 0 }
    }
}

#[derive(Clone, Debug)]
pub struct AreaData {
    pub name: String,
    pub bytes: u32,
    pub contents: Contents,
    /// The offsets and names of the fields in it.
    pub members: Vec<(i32, String)>,
    /// The bytes in a row, if sprites are drawn from it.
    pub sprite_width: Option<usize>,
}

impl AreaData {
    pub fn new(name: String, bytes: usize, contents: Contents) -> AreaData {
        AreaData { name, bytes: bytes as u32, contents, members: Vec::new(), sprite_width: None }
    }
}

#[derive(Clone, Debug)]
pub enum Contents {
    Constant(Vec<u8>),
    /// Start-up copies these bytes in.
    Initial(Vec<u8>),
    Zeroed,
    /// Needed only while one of these functions runs.
    Local(Vec<Func>),
    /// A `jump0` and a jump to each function. Calling it dispatches on [`JUMP_INDEX`].
    Dispatcher(Vec<Func>),
    /// A call of each function, to be copied over a [`Site`].
    Calls(Vec<Func>),
    /// Steps that several places share, and a return.
    Steps(Vec<Step>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Byte {
    Reg(Reg),
    Const(u8),
}

/// What I must hold: the sum of an address and some registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub base: Address,
    pub index: Regs,
    pub reach: Reach,
}

/// How a pointer gets past the 255 bytes that one register adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Near,
    /// This many bytes further unless the register is zero.
    Second(Reg, i32),
    /// The first byte of the `i :=` has just been rewritten.
    Patched(Site),
}

impl Pointer {
    pub fn at(base: impl Into<Address>) -> Pointer {
        Pointer { base: base.into(), index: Regs::new(), reach: Reach::Near }
    }

    pub fn is_patched(&self) -> bool {
        matches!(self.reach, Reach::Patched(_))
    }

    pub fn regs(&self) -> impl Iterator<Item = Reg> {
        let high = if let Reach::Second(reg, _) = self.reach { Some(reg) } else { None };
        self.index.iter().copied().chain(high)
    }

    pub fn rename(&mut self, rename: &mut impl FnMut(Reg) -> Reg) {
        self.index.iter_mut().for_each(|reg| *reg = rename(*reg));
        if let Reach::Second(reg, _) = &mut self.reach {
            *reg = rename(*reg);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub target: Address,
    /// Empty for a call of shared steps.
    pub callees: Vec<Func>,
    /// The parameters, and the globals that live in registers.
    pub inputs: Regs,
    /// The result, and those globals that a callee may assign.
    pub outputs: Regs,
}

/// `Load`, `Store` and `Through` keep I out of sight until registers are allocated, since spill
/// code needs it too. They then become a `Point` and plain instructions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Do(Instruction),
    Load(Regs, Pointer),
    Store(Vec<Byte>, Pointer),
    Through(Instruction, Pointer),
    Point(Pointer),
    Call(Call),
    /// No code: a caller or an observer reads these registers here.
    Keep(Regs),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Tick,
    Fault(Fault, Span),
    Site(Site),
}

#[derive(Clone, Debug)]
pub struct Step {
    /// A skip. The action under it is a single instruction.
    pub guard: Option<Instruction>,
    pub action: Action,
    pub mark: Option<Mark>,
    pub span: Span,
}

impl Step {
    pub fn new(action: Action, span: Span) -> Step {
        Step { guard: None, action, mark: None, span }
    }

    /// The instruction, if that is all there is to the step.
    pub fn plain(&self) -> Option<Instruction> {
        match self {
            Step { guard: None, action: Action::Do(instruction), mark: None, .. } => {
                Some(*instruction)
            }
            _ => None,
        }
    }

    /// The destination and source of an unconditional copy.
    pub fn copy(&self) -> Option<(Reg, Reg)> {
        self.plain().filter(|it| it.opcode == Opcode::Move).map(|it| (it.x, it.y))
    }

    pub fn does_the_same_as(&self, other: &Step) -> bool {
        (&self.guard, &self.action, &self.mark) == (&other.guard, &other.action, &other.mark)
    }

    /// What a guarded step writes counts too, since the old value may survive.
    pub fn reads(&self) -> Regs {
        let mut regs = Regs::new();
        if let Some(guard) = &self.guard {
            regs = self.writes();
            guard.for_each_read(&mut |reg| regs.push(reg));
        }
        match &self.action {
            Action::Do(instruction) => instruction.for_each_read(&mut |reg| regs.push(reg)),
            Action::Load(_, pointer) | Action::Point(pointer) => regs.extend(pointer.regs()),
            Action::Store(bytes, pointer) => {
                regs.extend(bytes.iter().filter_map(|byte| byte.reg()).chain(pointer.regs()));
            }
            Action::Through(instruction, pointer) => {
                instruction.for_each_read(&mut |reg| regs.extend((reg != Reg::I).then_some(reg)));
                regs.extend(pointer.regs());
            }
            Action::Call(Call { inputs: kept, .. }) | Action::Keep(kept) => {
                regs.extend_from_slice(kept);
            }
        }
        regs
    }

    /// The results. A call, a `Load` and a `Store` spoil other registers too.
    pub fn writes(&self) -> Regs {
        let mut regs = Regs::new();
        match &self.action {
            Action::Do(instruction) | Action::Through(instruction, _) => {
                instruction.for_each_write(&mut |reg| regs.push(reg));
            }
            Action::Load(results, _) | Action::Call(Call { outputs: results, .. }) => {
                regs.extend_from_slice(results);
            }
            Action::Point(_) => regs.push(Reg::I),
            Action::Store(..) | Action::Keep(_) => {}
        }
        regs
    }

    /// Whether it matters only for the registers that it writes.
    pub fn is_pure(&self) -> bool {
        self.mark.is_none()
            && match &self.action {
                Action::Do(instruction) => !instruction.opcode.form().writes.contains(&Part::World),
                Action::Load(_, pointer) | Action::Point(pointer) => !pointer.is_patched(),
                _ => false,
            }
    }

    /// Renames only the operands that are read and not written, and that any register may fill.
    pub fn rename_sources(&mut self, rename: &mut impl FnMut(Reg) -> Reg) {
        self.guard.iter_mut().for_each(|guard| rename_operands(guard, rename));
        match &mut self.action {
            Action::Do(instruction) => {
                let x = instruction.x;
                rename_operands(instruction, rename);
                if instruction.opcode.form().writes.contains(&Part::X) {
                    instruction.x = x;
                }
            }
            Action::Load(_, pointer) => pointer.rename(rename),
            Action::Store(..) | Action::Through(..) | Action::Point(_) => self.rename(rename),
            Action::Call(_) | Action::Keep(_) => {}
        }
    }

    pub fn rename(&mut self, rename: &mut impl FnMut(Reg) -> Reg) {
        fn all(regs: &mut Regs, rename: &mut impl FnMut(Reg) -> Reg) {
            regs.iter_mut().for_each(|reg| *reg = rename(*reg));
        }
        self.guard.iter_mut().for_each(|guard| rename_operands(guard, rename));
        match &mut self.action {
            Action::Do(instruction) => rename_operands(instruction, rename),
            Action::Load(regs, pointer) => {
                all(regs, rename);
                pointer.rename(rename);
            }
            Action::Store(bytes, pointer) => {
                for byte in bytes {
                    *byte = byte.reg().map_or(*byte, |reg| Byte::Reg(rename(reg)));
                }
                pointer.rename(rename);
            }
            Action::Through(instruction, pointer) => {
                rename_operands(instruction, rename);
                pointer.rename(rename);
            }
            Action::Point(pointer) => pointer.rename(rename),
            Action::Call(call) => {
                all(&mut call.inputs, rename);
                all(&mut call.outputs, rename);
            }
            Action::Keep(regs) => all(regs, rename),
        }
    }
}

/// The number of instructions in steps that have been expanded.
pub fn instructions(steps: &[Step]) -> usize {
    steps.iter().map(|step| 1 + usize::from(step.guard.is_some())).sum()
}

pub fn rename_operands(instruction: &mut Instruction, rename: &mut impl FnMut(Reg) -> Reg) {
    let form = instruction.opcode.form();
    if form.reads.contains(&Part::X) || form.writes.contains(&Part::X) {
        instruction.x = rename(instruction.x);
    }
    if form.reads.contains(&Part::Y) {
        instruction.y = rename(instruction.y);
    }
}

impl Byte {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Byte::Reg(reg) => Some(reg),
            Byte::Const(_) => None,
        }
    }

    pub fn copied_to(self, to: Reg) -> Instruction {
        match self {
            Byte::Reg(from) => Instruction::xy(Opcode::Move, to, from),
            Byte::Const(value) => Instruction::xn(Opcode::Set, to, value),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump(Block),
    /// Goes to the first block if the skip's condition holds.
    Branch(Instruction, Block, Block),
    /// [`JUMP_INDEX`] holds twice the number of the block to go to.
    Table(Vec<Block>),
    Return,
    /// A tail call.
    Leave(Call),
    Halt,
    #[default]
    Unreachable,
}

impl Exit {
    pub fn targets(&self) -> SmallVec<[Block; 2]> {
        match self {
            Exit::Jump(to) => [*to].into_iter().collect(),
            Exit::Branch(_, yes, no) => [*yes, *no].into(),
            Exit::Table(targets) => SmallVec::from_slice(targets),
            _ => SmallVec::new(),
        }
    }

    pub fn retarget(&mut self, mut replace: impl FnMut(Block) -> Block) {
        match self {
            Exit::Jump(to) => *to = replace(*to),
            Exit::Branch(_, yes, no) => (*yes, *no) = (replace(*yes), replace(*no)),
            Exit::Table(targets) => targets.iter_mut().for_each(|to| *to = replace(*to)),
            _ => {}
        }
    }

    pub fn reads(&self) -> Regs {
        let mut regs = Regs::new();
        match self {
            Exit::Branch(test, ..) => test.for_each_read(&mut |reg| regs.push(reg)),
            Exit::Table(_) => regs.push(JUMP_INDEX),
            _ => {}
        }
        regs
    }

    pub fn rename(&mut self, rename: &mut impl FnMut(Reg) -> Reg) {
        if let Exit::Branch(test, ..) = self {
            rename_operands(test, rename);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockCode {
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub exit_span: Span,
    /// The price of an instruction here: 1 for its bytes, and the rest for its time.
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub func: Func,
    pub blocks: PrimaryMap<Block, BlockCode>,
    /// The named parameters, high byte first.
    pub params: Vec<(String, Regs)>,
}

impl Routine {
    pub fn cfg(&self) -> Cfg {
        Cfg::from_successors(|block| self.blocks[block].exit.targets())
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.values().flat_map(|block| &block.steps)
    }

    pub fn rename(&mut self, rename: &mut impl FnMut(Reg) -> Reg) {
        for block in self.blocks.values_mut() {
            block.steps.iter_mut().for_each(|step| step.rename(rename));
            block.exit.rename(rename);
        }
        for reg in self.params.iter_mut().flat_map(|(_, regs)| regs) {
            *reg = rename(*reg);
        }
    }

    /// Each call, with 1 if it takes room on the stack and 0 if it is a tail call.
    pub fn calls(&self) -> impl Iterator<Item = (&Call, u32)> {
        let calls = self.steps().filter_map(|step| match &step.action {
            Action::Call(call) => Some((call, 1)),
            _ => None,
        });
        calls.chain(self.blocks.values().filter_map(|block| match &block.exit {
            Exit::Leave(call) => Some((call, 0)),
            _ => None,
        }))
    }

    /// Empties the blocks that the entry does not reach, and returns the graph of the rest.
    pub fn prune(&mut self) -> Cfg {
        let cfg = self.cfg();
        for (_, code) in self.blocks.iter_mut().filter(|(block, _)| !cfg.reaches(*block)) {
            *code = BlockCode::default();
        }
        cfg
    }
}

/// What happens to a virtual register for which no real one is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    Memory,
    /// Only the flag of the arithmetic on it is wanted, so VF will do.
    Flag,
    /// It carries a value to or from memory, and must have a register.
    None,
}

#[derive(Clone, Debug)]
pub struct Code {
    /// Callees come before their callers, and the entry is last.
    pub routines: Vec<Routine>,
    pub areas: PrimaryMap<Area, AreaData>,
    pub sites: PrimaryMap<Site, String>,
    pub regs: PrimaryMap<Reg, Fallback>,
    /// The registers that hold one value for the whole run.
    pub constants: BTreeMap<u8, Reg>,
    /// The registers in which global variables live.
    pub globals: Regs,
}
