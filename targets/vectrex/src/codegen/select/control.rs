//! Tests, calls and returns.

use super::Selector;
use crate::codegen::code::{Mode, family};
use crate::codegen::data::Data;
use crate::codegen::low::{Kind, Step, Transfer};
use crate::codegen::state::each_lane;
use crate::isa::Mnemonic::{self, *};
use crate::isa::Register::{A, B, D, X};
use terzet_ir::Condition;

fn branch_after_compare(condition: Condition) -> Mnemonic {
    match condition {
        Condition::Eq => Beq,
        Condition::Ne => Bne,
        Condition::LtU => Bcs,
        Condition::LeU => Bls,
        Condition::GtU => Bhi,
        Condition::GeU => Bcc,
        Condition::LtS => Blt,
        Condition::LeS => Ble,
        Condition::GtS => Bgt,
        Condition::GeS => Bge,
    }
}

impl Selector<'_> {
    /// Does before a test what one of its edges would otherwise do in a block of its own.
    pub(super) fn anticipate(&mut self) -> Option<()> {
        let goal = self.around.goal;
        match goal {
            Some(goal) if self.state.without_flags() != *goal && self.either() => {
                self.conform(goal)?;
                self.locked = 0;
            }
            None if self.state.dirty != 0 && self.either() => {
                let bytes = self.bytes;
                for lane in each_lane(self.state.dirty) {
                    if self.survives(self.state.held[lane]) {
                        self.clean(self.state.held[lane]);
                    }
                }
                (self.bytes > bytes).then_some(())?;
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn compare(&mut self, step: &Step, mut condition: Condition) -> Option<()> {
        let (mut left, mut right) = (step.left, step.right);
        if step.takes_carry {
            self.load(D, left)?;
            self.add_to_d(&Kind::Subtract, right, true, false)?;
            self.state.set(D, Data::NONE, false);
            self.branch = Some(branch_after_compare(condition));
            return Some(());
        }
        let on_flags = match condition {
            Condition::Eq => Some(Beq),
            Condition::Ne => Some(Bne),
            Condition::LtS => Some(Bmi),
            Condition::GeS => Some(Bpl),
            _ => None,
        };
        if let (Some(branch), Some(0)) = (on_flags, right.as_number()) {
            self.branch = Some(branch);
            return self.test(left, matches!(branch, Bmi | Bpl));
        }
        if !right.is_constant() && self.either() {
            (left, right, condition) = (right, left, condition.swapped());
        }
        self.branch = Some(branch_after_compare(condition));
        let register = self.any_register(left, false);
        if left.has_loaded() && right.is_constant() {
            self.fetch_last(register, left)?;
        } else {
            self.load(register, left)?;
        }
        let mode = self.operand(right)?;
        self.apart_from_walk(register)?;
        if register == D && !left.bytes().any(|byte| self.survives(byte)) {
            // A subtraction is a cycle and a byte shorter than `cmpd`.
            self.destroy(D)?;
            self.emit(Subd, mode);
            self.state.set(D, Data::NONE, false);
        } else {
            self.emit(family::compare(register), mode);
        }
        Some(())
    }

    /// Makes N or Z speak for `data`.
    fn test(&mut self, data: Data, for_sign: bool) -> Option<()> {
        let is_known = |this: &Self| match for_sign {
            true => this.state.sign == data.top(),
            false => this.state.zero == data,
        };
        if is_known(self) {
            return Some(());
        }
        let may_stay = !data.is_wide() && !data.is_constant() && !self.state.is_dirty(data.low);
        if may_stay && self.either() {
            let mode = self.operand(data)?;
            self.emit(Tst, mode);
        } else {
            let register = self.any_register(data, false);
            self.fetch_last(register, data)?;
            if is_known(self) {
                return Some(());
            }
            match register {
                A | B => self.emit(family::TST.on(register), Mode::None),
                D => self.emit(Subd, Mode::Immediate(Data::number(0))),
                _ => self.emit(family::compare(register), Mode::Immediate(Data::number(0))),
            }
        }
        self.state.set_flags(data);
        Some(())
    }

    pub(super) fn test_bits(&mut self, step: &Step) -> Option<()> {
        let swaps = !step.right.is_constant() && self.either();
        let (left, right) = if swaps { (step.right, step.left) } else { (step.left, step.right) };
        let register = self.hold_byte(left)?;
        let mode = self.operand(right)?;
        self.emit(if register == A { Bita } else { Bitb }, mode);
        self.branch = Some(Bne);
        Some(())
    }

    fn pass(&mut self, transfer: &Transfer) -> Option<()> {
        transfer.shared.iter().flat_map(|data| data.bytes()).for_each(|cell| self.clean(cell));
        self.hold_all(transfer.registers.iter().copied())
    }

    pub(super) fn call(&mut self, step: &Step, transfer: &Transfer) -> Option<()> {
        let is_direct = step.left.is_constant();
        let callee = if is_direct { Mode::Fixed(step.left) } else { self.operand(step.left)? };
        self.pass(transfer)?;
        self.around.reads = &[];
        self.vacate(transfer.clobbers);
        self.emit_with(Jsr, callee, !is_direct);
        self.state.clear(transfer.clobbers);
        transfer.changed.iter().for_each(|&global| self.state.forget(global));
        self.define(if step.result.is_wide() { D } else { B }, step.result);
        self.define(X, transfer.high_result);
        Some(())
    }

    pub(super) fn leave(&mut self, mnemonic: Mnemonic, transfer: &Transfer) -> Option<()> {
        self.pass(transfer)?;
        self.emit(mnemonic, Mode::None);
        Some(())
    }
}
