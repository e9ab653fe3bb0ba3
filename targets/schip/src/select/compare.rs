//! Conditions. SCHIP tests only equality, so an ordering is a subtraction and a test of VF.

use super::arithmetic::constant_of;
use super::*;
use terzet_ir::Condition;

/// Skips that must all hold, and whether that means true or false. The code before them has been
/// emitted.
pub(super) struct Tests {
    pub all: SmallVec<[Instruction; 4]>,
    pub meaning: bool,
}

impl Tests {
    pub fn one(test: Instruction) -> Tests {
        Tests { all: [test].into_iter().collect(), meaning: true }
    }

    fn known(meaning: bool) -> Tests {
        Tests { all: SmallVec::new(), meaning }
    }

    fn negated_if(self, negate: bool) -> Tests {
        Tests { meaning: self.meaning != negate, ..self }
    }
}

fn flag_is_set() -> Instruction {
    Instruction::xn(Opcode::IfNotConst, Reg::VF, 0)
}

impl Selector<'_> {
    /// Tests a `Bool`. A comparison that has no other use is made here, so that it needs no
    /// register. Its first copy is then dead.
    pub(super) fn condition(&mut self, value: Value) -> Tests {
        match self.definition(value).filter(|_| self.is_used_once(value)) {
            Some(&Op::Compare(condition, left, right)) => self.compare(condition, left, right),
            Some(&Op::Binary(BinaryOp::Xor, inner, Value::Const(negate))) => {
                self.condition(inner).negated_if(negate.unsigned() == 1)
            }
            _ => self.held_key(value).unwrap_or_else(|| {
                let bytes = self.bytes(value);
                self.equal(&bytes, &[ZERO]).negated_if(true)
            }),
        }
    }

    pub(super) fn comparison_value(&mut self, how: Condition, left: Value, right: Value) -> Byte {
        let tests = self.compare(how, left, right);
        self.truth(&tests)
    }

    pub(super) fn truth(&mut self, tests: &Tests) -> Byte {
        if tests.all.is_empty() {
            return Byte::Const(tests.meaning.into());
        }
        if tests.meaning && tests.all.as_slice() == [flag_is_set()] {
            return Byte::Reg(self.copy(FLAG));
        }
        let truth = self.copy(Byte::Const(tests.meaning.into()));
        for test in &tests.all {
            self.emit_if(test.negated(), Byte::Const((!tests.meaning).into()).copied_to(truth));
        }
        Byte::Reg(truth)
    }

    fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Tests {
        let (mut a, mut b) = (self.bytes(left), self.bytes(right));
        let top = a.len() - 1;
        if matches!(condition, Condition::LtS | Condition::GeS) && constant_of(&b) == Some(0) {
            let is_negative = self.at_least(&[a[top]], &[Byte::Const(0x80)]);
            return is_negative.negated_if(condition == Condition::GeS);
        }
        if let (Condition::Eq | Condition::Ne, [ZERO]) = (condition, &b[..])
            && self.end_bit_to_flag(left)
        {
            return Tests::one(flag_is_set()).negated_if(condition == Condition::Eq);
        }
        if condition.is_signed() {
            a[top] = self.add_byte(a[top], Byte::Const(0x80));
            b[top] = self.add_byte(b[top], Byte::Const(0x80));
        }
        match condition.unsigned() {
            Condition::Eq => self.equal(&a, &b),
            Condition::Ne => self.equal(&a, &b).negated_if(true),
            Condition::GeU => self.at_least(&a, &b),
            Condition::LtU => self.at_least(&a, &b).negated_if(true),
            Condition::LeU => self.at_least(&b, &a),
            _ => self.at_least(&b, &a).negated_if(true),
        }
    }

    /// A shift takes the place of a mask, if it keeps a bit at one end of a byte that has no other use.
    fn end_bit_to_flag(&mut self, masked: Value) -> bool {
        let Some(&Op::Binary(BinaryOp::And, whole, Value::Const(mask))) = self.definition(masked)
        else {
            return false;
        };
        let is_draw = matches!(self.definition(whole), Some(Op::Foreign(..)));
        let applies = matches!(mask.unsigned(), 1 | 0x80)
            && self.is_used_once(masked)
            && self.is_used_once(whole)
            && !is_draw;
        if applies {
            let bits = self.flag_scratch(self.bytes(whole)[0]);
            self.emit(match mask.unsigned() {
                1 => Instruction::x(Opcode::ShiftRight, bits),
                _ => Instruction::xy(Opcode::Add, bits, bits),
            });
        }
        applies
    }

    /// A byte that is zero unless the comparison holds.
    pub(super) fn loose_truth(&mut self, how: Condition, left: Value, right: Value) -> Byte {
        let tests = self.compare(how, left, right);
        let &[test] = &tests.all[..] else { return self.truth(&tests) };
        let test = if tests.meaning { test } else { test.negated() };
        let minus = |n: u8| Byte::Const(n.wrapping_neg());
        match (test.opcode, test.x) {
            (Opcode::IfConst, Reg::VF) => self.add_byte(FLAG, minus(1)),
            (Opcode::IfNotConst, x) if x != Reg::VF => self.add_byte(Byte::Reg(x), minus(test.n)),
            (Opcode::IfNotEqual, x) => self.combine(Opcode::Xor, Byte::Reg(x), Byte::Reg(test.y)),
            _ => self.truth(&tests),
        }
    }

    pub(super) fn equal(&mut self, a: &[Byte], b: &[Byte]) -> Tests {
        let mut tests = Tests::known(true);
        for (&a, &b) in a.iter().zip(b).filter(|(a, b)| a != b) {
            let Some(test) = equality(a, b) else { return Tests::known(false) };
            tests.all.push(test);
        }
        tests
    }

    /// Unsigned `a >= b`.
    pub(super) fn at_least(&mut self, a: &[Byte], b: &[Byte]) -> Tests {
        let highest = u32::MAX >> (32 - 8 * a.len());
        let constant =
            |value: u32| Bytes::from_slice(&value.to_le_bytes().map(Byte::Const)[..a.len()]);
        match (constant_of(a), constant_of(b)) {
            (Some(a), Some(b)) => return Tests::known(a >= b),
            (Some(bound), _) if bound == highest => return Tests::known(true),
            (Some(bound), _) => return self.at_least(b, &constant(bound + 1)).negated_if(true),
            (_, Some(0)) => return Tests::known(true),
            (_, Some(1)) => return self.equal(a, &constant(0)).negated_if(true),
            (_, Some(bound)) if bound == highest => return self.equal(a, b),
            _ => {}
        }
        if b[0] == ZERO {
            return self.at_least(&a[1..], &b[1..]);
        }
        self.flag_at_least(a[0], b[0]);
        // Each higher byte overrules the ones below, unless it is a tie.
        for (&a, &b) in a.iter().zip(b).skip(1).filter(|(a, b)| a != b) {
            match (equality(a, b), a, b) {
                (None, ..) => self.flag_at_least(a, b),
                (Some(tie), ZERO, _) | (Some(tie), _, ZERO) => {
                    self.emit_if(tie.negated(), Byte::Const((b == ZERO).into()).copied_to(Reg::VF));
                }
                // The flag from below is the carry into a sum with the bound's complement.
                (_, Byte::Reg(a), Byte::Const(bound)) => {
                    self.emit(Instruction::xn(Opcode::AddConst, Reg::VF, !bound));
                    self.emit(Instruction::xy(Opcode::Add, Reg::VF, a));
                }
                (Some(tie), _, Byte::Reg(b)) => {
                    let difference = self.copy(a);
                    self.emit_if(tie.negated(), Instruction::xy(Opcode::Sub, difference, b));
                }
                _ => unreachable!("two constants have no test"),
            }
        }
        Tests::one(flag_is_set())
    }

    /// Sets VF to 1 if `a >= b`, and otherwise to 0.
    fn flag_at_least(&mut self, a: Byte, b: Byte) {
        let (first, opcode, second) = match (a, b) {
            (Byte::Const(a), Byte::Const(b)) => {
                return self.emit(Byte::Const((a >= b).into()).copied_to(Reg::VF));
            }
            // Adding 256 - n carries exactly when a >= n, and is the cheaper instruction.
            (Byte::Reg(a), Byte::Const(n @ 1..)) => {
                let addend = Byte::Const(n.wrapping_neg());
                let resident = self.existing_register(addend);
                resident.map_or((addend, Opcode::Add, a), |it| (Byte::Reg(a), Opcode::Add, it))
            }
            (Byte::Reg(a), Byte::Const(_)) => (b, Opcode::SubFrom, a),
            (_, Byte::Reg(b)) => (a, Opcode::Sub, b),
        };
        let scratch = self.flag_scratch(first);
        self.emit(Instruction::xy(opcode, scratch, second));
    }

    /// A copy for an instruction of which only the flag is wanted.
    pub(super) fn flag_scratch(&mut self, byte: Byte) -> Reg {
        let scratch = self.code().regs.push(Fallback::Flag);
        self.emit(byte.copied_to(scratch));
        scratch
    }
}

/// `None` if both are constants.
fn equality(a: Byte, b: Byte) -> Option<Instruction> {
    match (a, b) {
        (Byte::Reg(a), Byte::Reg(b)) => Some(Instruction::xy(Opcode::IfEqual, a, b)),
        (Byte::Reg(reg), Byte::Const(n)) | (Byte::Const(n), Byte::Reg(reg)) => {
            Some(Instruction::xn(Opcode::IfConst, reg, n))
        }
        _ => None,
    }
}
