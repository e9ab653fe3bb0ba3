//! The text form of steps and of selected instructions, for the verifier's reports and for tests.
//! It leaves out spans and the names of variables.
//!
//! ```text
//! params w0 t1                                params w0 t1
//! global t2 @field1                           global t2 @field1
//! b0: runs=8                                  b0: runs=8
//!     t2 = add mem t1 [w0 + $0002 field0]         addb $0002,x
//!     compare.lt_u t2 $64                         stb <t2
//!     branch b0 b1                                cmpb #$64
//!                                                 bcs b0 b1
//! ```
//!
//! | Operand | Meaning |
//! |---|---|
//! | `t1`, `w0`, `w0.hi`, `w0.lo` | A variable of one byte, one of two, and its bytes |
//! | `$05`, `$0005`, `@field1+2` | A byte, a word and an address |
//! | `mem`, `mem16` | What the step loads from the address in its brackets |
//! | `$00:t1` | A word made of two bytes |

#[cfg(test)]
mod parse;

#[cfg(test)]
pub use parse::{parse_code, parse_steps};

use super::code::{Code, Inst, Mode};
use super::data::{Byte, Data};
use super::low::{Address, Exit, Kind, Label, Routine, Shift, Step, Transfer, Walk};
use crate::isa::Mnemonic;
use itertools::Itertools;
use terzet_ir::Block;
use terzet_ir::text::Word;

/// Only the blocks that can be reached.
pub fn print_steps(routine: &Routine) -> String {
    let (printer, cfg) = (Printer(routine), routine.cfg());
    let blocks = routine.blocks.iter().filter(|&(block, _)| cfg.reaches(block));
    let blocks = blocks.map(|(block, data)| {
        let lines = data.steps.iter().map(|step| printer.step(step));
        block_text(block, routine.runs[block], lines.chain(exit_text(&data.exit, None)))
    });
    printer.declarations() + &blocks.collect::<String>()
}

/// `routine` has the variables and the addresses.
pub fn print_code(routine: &Routine, code: &Code, order: &[Block]) -> String {
    let printer = Printer(routine);
    let blocks = order.iter().map(|&block| {
        let data = &code.blocks[block];
        let exit = exit_text(&data.exit, data.branch.map(|(branch, _)| branch));
        block_text(block, data.runs, data.insts.iter().map(|it| printer.inst(it)).chain(exit))
    });
    printer.declarations() + &blocks.collect::<String>()
}

fn block_text(block: Block, runs: f32, lines: impl Iterator<Item = String>) -> String {
    let heading = if runs == 1.0 { format!("{block}:") } else { format!("{block}: runs={runs}") };
    std::iter::once(heading).chain(lines).join("\n    ") + "\n"
}

fn exit_text(exit: &Exit, branch: Option<Mnemonic>) -> Option<String> {
    let word = match exit {
        Exit::Jump(_) => "jump".into(),
        Exit::Branch(..) => branch.map_or("branch".into(), |it| it.to_string()),
        Exit::Cases(_) => "cases".into(),
        Exit::Fault(fault, _) => return Some(format!("fault {}", fault.word())),
        Exit::Leave => return None,
    };
    Some(format!("{word} {}", exit.targets().iter().format(" ")))
}

fn kind_text(kind: &Kind) -> String {
    match kind {
        Kind::Move => "move".into(),
        Kind::Borrow => "borrow".into(),
        Kind::Store => "store".into(),
        Kind::Modify(mnemonic) => format!("modify.{mnemonic}"),
        Kind::Add => "add".into(),
        Kind::AddSigned => "add_signed".into(),
        Kind::Subtract => "sub".into(),
        Kind::And => "and".into(),
        Kind::Or => "or".into(),
        Kind::Xor => "xor".into(),
        Kind::Shift(Shift::Left, count) => format!("shl.{count}"),
        Kind::Shift(Shift::Right, count) => format!("shr_u.{count}"),
        Kind::Shift(Shift::RightSigned, count) => format!("shr_s.{count}"),
        Kind::Multiply => "mul".into(),
        Kind::SignExtend => "sext".into(),
        Kind::Compare(condition) => format!("compare.{}", condition.word()),
        Kind::TestBits => "test_bits".into(),
        Kind::TestCarry => "test_carry".into(),
        Kind::TestLess => "test_less".into(),
        Kind::TestOverflow { is_signed: false } => "overflow_u".into(),
        Kind::TestOverflow { is_signed: true } => "overflow_s".into(),
        Kind::JumpThrough => "jump_through".into(),
        Kind::Call(_) => "call".into(),
        Kind::Return(mnemonic, _) => mnemonic.to_string(),
    }
}

fn label_text((label, offset): (Label, i32)) -> String {
    let name = match label {
        Label::Field(it) => format!("field{}", it.as_u32()),
        Label::Function(it) => format!("fn{}", it.as_u32()),
        Label::Foreign(it) => format!("foreign{}", it.as_u32()),
        Label::Table(it) => format!("table{}", it.as_u32()),
        Label::Cases(it) => format!("cases{}", it.as_u32()),
        Label::Parameter(it, number) => format!("param{}_{number}", it.as_u32()),
        Label::Arguments => "arguments".into(),
        Label::Fill => "fill".into(),
        Label::Copy => "copy".into(),
    };
    if offset == 0 { format!("@{name}") } else { format!("@{name}{offset:+}") }
}

pub struct Printer<'a>(pub &'a Routine);

impl Printer<'_> {
    fn declarations(&self) -> String {
        let params = self.0.params.iter().map(|&it| self.data(it)).join(" ");
        let params = (!params.is_empty()).then(|| format!("params {params}\n"));
        let globals = self.0.variables.iter().filter_map(|(variable, data)| {
            let (field, offset) = data.global?;
            let word = if data.is_borrowed { "borrowed" } else { "global" };
            let home = label_text((Label::Field(field), offset));
            Some(format!("{word} {} {home}\n", self.data(self.0.whole(variable))))
        });
        params.into_iter().chain(globals).collect()
    }

    pub fn step(&self, step: &Step) -> String {
        let mut words = Vec::new();
        words.extend((step.result != Data::NONE).then(|| self.data(step.result) + " ="));
        words.push(kind_text(&step.kind));
        let operands = [step.left, step.right].into_iter().filter(|&it| it != Data::NONE);
        words.extend(operands.map(|it| self.data(it)));
        let flags = [step.takes_carry, step.gives_carry, step.is_short];
        let flags = flags.into_iter().zip(["carry_in", "carry_out", "short"]);
        words.extend(flags.filter(|flag| flag.0).map(|flag| flag.1.into()));
        words.extend(step.transfer().into_iter().flat_map(|it| self.transfer(it)));
        words.extend(step.address.map(|it| self.address(it)));
        words.join(" ")
    }

    fn transfer(&self, transfer: &Transfer) -> Vec<String> {
        let pair = |key: &dyn ToString, data| format!("{}={}", key.to_string(), self.data(data));
        let mut words = transfer.registers.iter().map(|it| pair(&it.0, it.1)).collect_vec();
        words.extend(transfer.shared.iter().map(|&it| pair(&"shared", it)));
        words.extend(transfer.changed.iter().map(|&it| pair(&"changed", self.0.whole(it))));
        let Transfer { clobbers, high_result, .. } = *transfer;
        words.extend((clobbers != 0).then(|| pair(&"clobbers", Data::small(clobbers))));
        words.extend((high_result != Data::NONE).then(|| pair(&"high", high_result)));
        words.extend(transfer.table.map(|it| format!("table={}", it.as_u32())));
        words
    }

    fn address(&self, address: Address) -> String {
        let Address { base, index, is_short, middle, walk, field } = address;
        let mut words = vec![self.data(base)];
        words.extend((index != Data::number(0)).then(|| format!("+ {}", self.data(index))));
        words.push(field.map_or("volatile".into(), |it| format!("field{}", it.as_u32())));
        words.extend(is_short.then(|| "short".into()));
        words.extend((middle != Data::NONE).then(|| format!("middle={}", self.data(middle))));
        words.extend(match walk {
            Walk::Stay => None,
            Walk::After(size) => Some(format!("increment={size}")),
            Walk::Before(size) => Some(format!("decrement={size}")),
        });
        format!("[{}]", words.join(" "))
    }

    pub fn inst(&self, inst: &Inst) -> String {
        let operand = match inst.mode {
            Mode::None => return inst.mnemonic.to_string(),
            Mode::Immediate(data) => format!("#{}", self.data(data)),
            Mode::Home(data) => format!("<{}", self.data(data)),
            Mode::Fixed(data) => self.data(data),
            Mode::Offset(offset, base) if offset == Data::number(0) => format!(",{base}"),
            Mode::Offset(offset, base) => format!("{},{base}", self.data(offset)),
            Mode::Accumulator(one, other) | Mode::Pair(one, other) => format!("{one},{other}"),
            Mode::PostIncrement(base, size) => format!(",{base}{}", "+".repeat(size.into())),
            Mode::PreDecrement(base, size) => format!(",{}{base}", "-".repeat(size.into())),
        };
        let operand = if inst.indirect { format!("[{operand}]") } else { operand };
        format!("{} {operand}", inst.mnemonic)
    }

    pub fn data(&self, data: Data) -> String {
        match (data.as_number(), data.as_address(), data.as_word()) {
            _ if !data.is_wide() => self.byte(data.low),
            _ if data == Data::LOADED_WORD => "mem16".into(),
            (Some(number), ..) => format!("${number:04X}"),
            (_, Some(number), _) => label_text(self.0.addresses[number]),
            (.., Some(word)) => format!("w{}", word.as_u32()),
            _ => format!("{}:{}", self.byte(data.high), self.byte(data.low)),
        }
    }

    pub fn byte(&self, byte: Byte) -> String {
        let half = if byte.is_high() { "hi" } else { "lo" };
        match (byte.as_constant(), byte.address(), byte.variable()) {
            (Some(number), ..) => format!("${number:02X}"),
            (_, Some(number), _) => format!("{}.{half}", label_text(self.0.addresses[number])),
            (.., Some(it)) if self.0.variables[it].wide || byte.is_high() => {
                format!("w{}.{half}", it.as_u32())
            }
            (.., Some(it)) => format!("t{}", it.as_u32()),
            _ if byte == Byte::LOADED => "mem".into(),
            _ if byte.is_loaded() => "mem16.hi".into(),
            _ => "nothing".into(),
        }
    }
}
