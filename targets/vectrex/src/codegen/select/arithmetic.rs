//! Sums, logic, shifts and products.

use super::Selector;
use crate::codegen::code::{Family, Mode, family};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Kind, Shift, Step};
use crate::isa::Mnemonic::{self, *};
use crate::isa::Register::{self, A, B, D, U, X};

/// The instruction that does a step on bytes with no second operand, and the first operand.
pub fn as_unary(step: &Step) -> Option<(Family, Data)> {
    if step.result.is_wide() || step.takes_carry || step.gives_carry {
        return None;
    }
    let family = match (&step.kind, step.right.as_number()) {
        (Kind::Add, Some(1)) => family::INC,
        (Kind::Add, Some(0xFF)) => family::DEC,
        (Kind::Xor, Some(0xFF)) => family::COM,
        (Kind::Shift(direction, 1), _) => first_shift(*direction, false),
        (Kind::Subtract, _) if step.left == Data::small(0) => {
            return Some((family::NEG, step.right));
        }
        _ => return None,
    };
    Some((family, step.left))
}

fn first_shift(direction: Shift, takes_carry: bool) -> Family {
    match (direction, takes_carry) {
        (Shift::Left, false) => family::ASL,
        (Shift::Left, true) => family::ROL,
        (Shift::Right, false) => family::LSR,
        (Shift::RightSigned, false) => family::ASR,
        (_, true) => family::ROR,
    }
}

fn binary(kind: &Kind, takes_carry: bool, accumulator: Register) -> Mnemonic {
    let (on_a, on_b) = match (kind, takes_carry) {
        (Kind::Add, false) => (Adda, Addb),
        (Kind::Add, true) => (Adca, Adcb),
        (Kind::And, _) => (Anda, Andb),
        (Kind::Or, _) => (Ora, Orb),
        (Kind::Xor, _) => (Eora, Eorb),
        (_, false) => (Suba, Subb),
        (_, true) => (Sbca, Sbcb),
    };
    if accumulator == A { on_a } else { on_b }
}

impl Selector<'_> {
    /// The operands in either order, where that could matter.
    fn commuted(&mut self, step: &Step) -> (Data, Data) {
        let may_swap = step.kind != Kind::Subtract && !step.right.is_constant();
        if may_swap && self.either() { (step.right, step.left) } else { (step.left, step.right) }
    }

    /// Loads the operand that the result will replace. A memory operand may take its register
    /// from its own address, once the other operand is safe in its home.
    fn load_left(&mut self, register: Register, left: Data, right: Data) -> Option<()> {
        if left.has_loaded() {
            right.bytes().for_each(|cell| self.clean(cell));
            self.fetch_last(register, left)
        } else {
            self.load(register, left)
        }
    }

    fn finish(&mut self, register: Register, result: Data, flags: Data) -> Option<()> {
        self.define(register, result);
        self.state.set_flags(flags);
        Some(())
    }

    /// Changes a variable in its home.
    fn modify_home(&mut self, result: Data, parts: &[(Family, Byte)], count: u8) -> Option<()> {
        self.operand(result)?;
        for _ in 0..count {
            for &(family, cell) in parts {
                self.emit(family.2, Mode::Home(Data::byte(cell)));
            }
        }
        self.state.forget(result.low.variable()?);
        self.state.set_flags(Data::byte(parts.last()?.1));
        Some(())
    }

    /// A sum or logic on bytes.
    pub(super) fn combine(&mut self, step: &Step) -> Option<()> {
        if let Some((family, operand)) = as_unary(step) {
            if operand == step.result && !self.state.is_dirty(operand.low) && self.either() {
                return self.modify_home(operand, &[(family, operand.low)], 1);
            }
            let register = self.any_accumulator();
            self.load_left(register, operand, Data::NONE)?;
            self.destroy(register)?;
            self.emit(family.on(register), Mode::None);
            return self.finish(register, step.result, step.result);
        }
        if self.subtracts_backward(step) {
            let register = self.any_accumulator();
            self.load(register, step.right)?;
            let mode = self.operand(step.left)?;
            self.destroy(register)?;
            self.emit(family::NEG.on(register), Mode::None);
            self.emit(binary(&Kind::Add, false, register), mode);
            return self.finish(register, step.result, step.result);
        }
        let (left, right) = self.commuted(step);
        let register = self.any_accumulator();
        self.load_left(register, left, right)?;
        let mode = self.operand(right)?;
        self.destroy(register)?;
        match step.addend().map(|addend| addend as i8) {
            Some(addend @ -127..0) => self.emit(
                binary(&Kind::Subtract, false, register),
                Mode::Immediate(Data::small(addend.unsigned_abs())),
            ),
            _ => self.emit(binary(&step.kind, step.takes_carry, register), mode),
        }
        self.finish(register, step.result, step.result)
    }

    pub(super) fn add_words(&mut self, step: &Step) -> Option<()> {
        let is_plain = !step.takes_carry && !step.gives_carry;
        let (mut left, mut right) = (step.left, step.right);
        if step.kind == Kind::Add {
            if right.as_number().is_none() && self.either() {
                (left, right) = (right, left);
            }
        } else if self.subtracts_backward(step) {
            return self.negate_and_add(step);
        }
        if step.kind == Kind::Add && is_plain && self.either() {
            return self.add_by_address(step, left, right);
        }
        self.load_left(D, left, right)?;
        let (kind, right) = match step.addend() {
            Some(addend @ -0x7FFF..0) => (&Kind::Subtract, Data::number(addend.unsigned_abs())),
            _ => (&step.kind, right),
        };
        let flags = self.add_to_d(kind, right, step.takes_carry, is_plain)?;
        let flags = if flags { step.result } else { Data::byte(step.result.high) };
        self.finish(D, step.result, flags)
    }

    /// Whether to negate the right operand and add the left.
    fn subtracts_backward(&mut self, step: &Step) -> bool {
        let is_plain = step.kind == Kind::Subtract && !step.takes_carry && !step.gives_carry;
        is_plain && self.either()
    }

    fn negate_and_add(&mut self, step: &Step) -> Option<()> {
        self.load_left(D, step.right, step.left)?;
        let mode = self.operand(step.left)?;
        self.destroy(D)?;
        if let Some(number @ 1..) = step.left.as_number() {
            self.emit(Coma, Mode::None);
            self.emit(Comb, Mode::None);
            self.emit(Addd, Mode::Immediate(Data::number(number.wrapping_add(1))));
            return self.finish(D, step.result, step.result);
        }
        self.emit(Nega, Mode::None);
        self.emit(Negb, Mode::None);
        self.emit(Sbca, Mode::Immediate(Data::small(0)));
        if step.left == Data::number(0) {
            return self.finish(D, step.result, Data::byte(step.result.high));
        }
        self.emit(Addd, mode);
        self.finish(D, step.result, step.result)
    }

    /// Adds to D or subtracts from it, and tells whether Z then speaks for both bytes.
    pub(super) fn add_to_d(
        &mut self,
        kind: &Kind,
        right: Data,
        takes_carry: bool,
        may_skip_low: bool,
    ) -> Option<bool> {
        let skips_low = may_skip_low && right.low == Byte::ZERO;
        if right.is_whole() && !takes_carry && !skips_low {
            let mode = self.operand(right)?;
            self.destroy(D)?;
            self.emit(if *kind == Kind::Add { Addd } else { Subd }, mode);
            return Some(true);
        }
        let low = self.operand(Data::byte(right.low))?;
        let high = self.operand(Data::byte(right.high))?;
        self.destroy(D)?;
        if !skips_low {
            self.emit(binary(kind, takes_carry, B), low);
        }
        self.emit(binary(kind, !skips_low, A), high);
        Some(false)
    }

    /// A sum by `lea` or `abx`.
    fn add_by_address(&mut self, step: &Step, left: Data, right: Data) -> Option<()> {
        let result = step.result;
        if left.has_loaded() && !left.is_whole() {
            return None;
        }
        if right.high == Byte::ZERO && !right.is_constant() && self.either() {
            self.hold(X, left)?;
            self.load(B, Data::byte(right.low))?;
            self.destroy(X)?;
            self.emit(Abx, Mode::None);
            self.define(X, result);
            return Some(());
        }
        let base = self.hold_pointer(left)?;
        let mode = if right.is_constant() {
            Mode::Offset(right, base)
        } else if step.is_short
            && right == step.right
            && right.high == Byte::ZERO
            && !right.has_loaded()
        {
            Mode::Accumulator(self.hold_byte(Data::byte(right.low))?, base)
        } else {
            self.load(D, right)?;
            Mode::Accumulator(D, base)
        };
        self.load_address(result, left, base, mode)
    }

    fn load_address(&mut self, result: Data, left: Data, base: Register, mode: Mode) -> Option<()> {
        let stays = left == result || !left.is_constant() && !self.survives(left.low) && base == X;
        let register = if stays { base } else { self.any_pointer() };
        self.destroy(register)?;
        self.emit(family::lea(register), mode);
        self.define(register, result);
        if register != U {
            self.state.zero = result;
        }
        Some(())
    }

    pub(super) fn add_signed(&mut self, step: &Step) -> Option<()> {
        if self.either() {
            let base = self.hold_pointer(step.left)?;
            let mode = Mode::Accumulator(self.hold_byte(step.right)?, base);
            return self.load_address(step.result, step.left, base, mode);
        }
        self.load(B, step.right)?;
        let mode = self.operand(step.left)?;
        self.destroy(D)?;
        self.emit(Sex, Mode::None);
        self.emit(Addd, mode);
        self.finish(D, step.result, step.result)
    }

    pub(super) fn shift(&mut self, step: &Step, direction: Shift, count: u8) -> Option<()> {
        let result = step.result;
        let first = first_shift(direction, step.takes_carry);
        let parts: &[(Family, Byte)] = match direction {
            _ if !result.is_wide() => &[(first, result.low)],
            Shift::Left => &[(first, result.low), (family::ROL, result.high)],
            _ => &[(first, result.high), (family::ROR, result.low)],
        };
        if step.left == result && count <= 2 && !self.state.is_dirty(result.low) && self.either() {
            return self.modify_home(result, parts, count);
        }
        let register = if result.is_wide() { D } else { self.any_accumulator() };
        self.load_left(register, step.left, Data::NONE)?;
        self.destroy(register)?;
        for _ in 0..count {
            for &(family, cell) in parts {
                let half = if cell.is_high() { A } else { B };
                self.emit(family.on(if register == D { half } else { register }), Mode::None);
            }
        }
        self.finish(register, result, Data::byte(parts.last()?.1))
    }

    pub(super) fn multiply(&mut self, step: &Step) -> Option<()> {
        let (left, right) = (step.left.low, step.right.low);
        let factors = if self.either() { Data::pair(left, right) } else { Data::pair(right, left) };
        self.load(D, factors)?;
        self.destroy(D)?;
        self.emit(Mul, Mode::None);
        self.define(D, step.result);
        self.state.zero = step.result;
        Some(())
    }

    pub(super) fn sign_extend(&mut self, step: &Step) -> Option<()> {
        self.load_left(B, step.left, Data::NONE)?;
        self.destroy(D)?;
        self.emit(Sex, Mode::None);
        self.define(D, step.result);
        self.state.sign = step.result.top();
        Some(())
    }
}
