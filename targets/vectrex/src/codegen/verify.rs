//! The rules that steps and selected instructions keep after every pass. They say that the code is
//! well formed; [`check`](super::check) proves that it is right.

use super::code::{Code, Inst, Mode, family};
use super::data::{Byte, Data};
use super::low::{Address, BasicBlock, Exit, Kind, Routine, Step, Walk};
use super::text::Printer;
use super::usage::register_of;
use crate::isa::{self, Expr, Mnemonic};
use terzet_ir::{Block, Function};

pub type Outcome<T = ()> = Result<T, String>;

pub fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

pub fn verify_steps(routine: &Routine) -> Outcome {
    let cfg = routine.cfg();
    for &block in cfg.order() {
        let data = &routine.blocks[block];
        ending(data).map_err(|error| format!("{error}, in {block}"))?;
        let mut has_carry = false;
        for step in &data.steps {
            require(has_carry || !step.takes_carry, "no carry comes from the step before")
                .and_then(|()| operands(routine, step))
                .and_then(|()| step.address.map_or(Ok(()), address))
                .map_err(|error| format!("{error}, in `{}`", Printer(routine).step(step)))?;
            has_carry = step.gives_carry;
        }
    }
    let is_given = |cell: Byte| {
        let is_param = routine.params.iter().any(|it| [it.high, it.low].contains(&cell));
        let data = cell.variable().map(|it| &routine.variables[it]);
        is_param || data.is_some_and(|it| it.global.is_some() && !it.is_borrowed)
    };
    match routine.liveness(&cfg, |&cell| !is_given(cell)).live_in(Function::ENTRY) {
        &[cell, ..] => Err(format!("{} may be read before it is set", Printer(routine).byte(cell))),
        [] => Ok(()),
    }
}

fn ending(block: &BasicBlock) -> Outcome {
    let ends = |it: &Step| it.is_test() || matches!(it.kind, Kind::JumpThrough | Kind::Return(..));
    require(!block.steps.iter().rev().skip(1).any(ends), "a step follows a test or a jump")?;
    let last = block.steps.last();
    let agrees = match block.exit {
        Exit::Jump(_) => !last.is_some_and(ends),
        Exit::Branch(..) => last.is_some_and(Step::is_test),
        Exit::Cases(_) => last.is_some_and(|it| it.kind == Kind::JumpThrough),
        Exit::Fault(..) => last.is_none(),
        Exit::Leave => last.is_none_or(|it| !ends(it) || matches!(it.kind, Kind::Return(..))),
    };
    require(agrees, "the last step does not suit the exit")
}

fn operands(routine: &Routine, step: &Step) -> Outcome {
    use Kind::*;
    let size = |data: Data| data.bytes().count();
    let fits = match (&step.kind, [step.result, step.left, step.right].map(size)) {
        (Move | Shift(..), [result @ (1 | 2), left, 0]) => result == left,
        (Add | Subtract, [result @ (1 | 2), left, right]) => result == left && left == right,
        (Compare(_), [0, left @ (1 | 2), right]) => left == right,
        (And | Or | Xor, [1, 1, 1]) | (AddSigned, [2, 2, 1]) | (Multiply, [2, 1, 1]) => true,
        (SignExtend, [2, 1, 0]) | (TestBits, [0, 1, 1]) | (Call(_), [_, 2, 0]) => true,
        (Borrow, [1 | 2, 0, 0]) | (Store, [0, 1 | 2, 0]) => true,
        (Modify(_) | JumpThrough | Return(..), [0, 0, 0]) => true,
        (TestCarry | TestLess | TestOverflow { .. }, [0, 0, 0]) => step.takes_carry,
        _ => false,
    };
    require(fits, "the operands do not suit the operation")?;
    let mut passed = step.transfer().into_iter().flat_map(|it| &it.registers);
    require(passed.all(|(at, it)| at.is_wide() == it.is_wide()), "a register has another width")?;
    let is_whole = |data| routine.as_whole(data).is_some();
    require(step.results().all(is_whole), "a result is not a whole variable")?;
    let mut high_bytes = step.reads().into_iter().filter(|it| it.is_high());
    let is_word = |cell: Byte| cell.variable().is_some_and(|it| routine.variables[it].wide);
    require(high_bytes.all(is_word), "a byte is read as a word")?;
    let is_borrowed = step.changes().any(|it| routine.variables[it].is_borrowed);
    require(is_borrowed == (step.kind == Borrow), "only `borrow` sets a borrowed variable")?;
    let is_access = matches!(step.kind, Store | Modify(_) | JumpThrough);
    let is_load = step.left.has_loaded() || step.right.has_loaded();
    let accesses = usize::from(is_access) + usize::from(is_load);
    require(accesses == step.address.iter().len(), "an address goes with exactly one access")
}

fn address(address: Address) -> Outcome {
    let Address { base, index, walk, .. } = address;
    require(base.is_wide() && index.is_wide(), "an address is the sum of two words")?;
    require(base.is_constant() || index.is_constant(), "one part of an address is constant")?;
    let may_step = base.as_word().is_some() && index == Data::number(0);
    require(walk == Walk::Stay || may_step, "only a plain pointer can step")
}

/// `order` is empty until the blocks have been laid out.
pub fn verify_code(routine: &Routine, code: &Code, order: &[Block]) -> Outcome {
    use Mnemonic::{Jmp, Rti, Rts};
    let cfg = code.cfg();
    for &block in cfg.order() {
        let data = &code.blocks[block];
        if let Some(inst) = data.insts.iter().find(|it| !exists(it)) {
            return Err(format!("the 6809 has no `{}`", Printer(routine).inst(inst)));
        }
        let leaves = data.insts.iter().position(|it| matches!(it.mnemonic, Jmp | Rts | Rti));
        let agrees = match data.exit {
            Exit::Jump(_) => leaves.is_none(),
            Exit::Branch(..) => leaves.is_none() && data.branch.is_some(),
            Exit::Cases(_) => leaves.is_some_and(|it| it + 1 == data.insts.len()),
            Exit::Fault(..) => data.insts.is_empty(),
            Exit::Leave => leaves.is_none_or(|it| it + 1 == data.insts.len()),
        };
        if !agrees {
            return Err(format!("the instructions do not suit the exit, in {block}"));
        }
    }
    if order.is_empty() {
        return Ok(());
    }
    let mut placed = cfg.map::<u32>();
    order.iter().for_each(|&block| placed[block] += 1);
    let is_placed =
        |&it: &Block| placed[it] == 1 || matches!(code.blocks[it].exit, Exit::Fault(..));
    let is_complete = order[0] == Function::ENTRY && cfg.order().iter().all(is_placed);
    require(is_complete, "the order must start at the entry, and have each block once")
}

fn exists(inst: &Inst) -> bool {
    let picks = [family::load, family::store, family::compare];
    let named = || picks.into_iter().find_map(|pick| register_of(inst.mnemonic, pick));
    let wanted = match inst.mode {
        Mode::Home(data) if named().is_some_and(|it| it.is_wide() != data.is_wide()) => {
            return false;
        }
        Mode::None => isa::Mode::Inherent,
        Mode::Immediate(data) if !data.is_constant() => return false,
        Mode::Immediate(data) if data.is_wide() => isa::Mode::Immediate16,
        Mode::Immediate(_) => isa::Mode::Immediate8,
        Mode::Home(data) if data.low.cell().is_none() => return false,
        Mode::Home(data) if data.is_wide() && data.as_word().is_none() => return false,
        Mode::Fixed(data) | Mode::Offset(data, _) if !data.is_constant() => return false,
        Mode::Home(_) | Mode::Fixed(_) => isa::Mode::Extended,
        Mode::Pair(from, to) if from.is_wide() != to.is_wide() => return false,
        Mode::Pair(..) => isa::Mode::Pair,
        _ => isa::Mode::Indexed,
    };
    let index = inst.mode.indexed(|_| Expr::default());
    index.is_none_or(|it| isa::IndexCost::of(it.postbyte(inst.indirect)).is_some())
        && inst.mnemonic.forms().iter().any(|form| form.mode == wanted)
}
