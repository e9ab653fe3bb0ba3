//! Sums, logic and shifts at every width. Carries pass through VF.

use super::*;

const SIGN: u8 = 0x80;

impl Selector<'_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Result<Bytes, BuildError> {
        let (a, b) = (self.bytes(left), self.bytes(right));
        let count = right.as_const().map(|count| count.unsigned() as usize);
        Ok(match (op, count) {
            (BinaryOp::Add, _) => self.add(&a, &b),
            (BinaryOp::Sub, _) => self.subtract(&a, &b),
            (BinaryOp::And, Some(mask)) if self.mask_draw(left, mask as u8) => a,
            (BinaryOp::And, Some(mask)) if let Some(bytes) = self.mask_first(left, mask) => bytes,
            (BinaryOp::And, _) => self.logic(Opcode::And, &a, &b),
            (BinaryOp::Or, _) => self.logic(Opcode::Or, &a, &b),
            (BinaryOp::Xor, _) => self.logic(Opcode::Xor, &a, &b),
            (BinaryOp::Shl, Some(count)) => {
                self.realign(left, count).unwrap_or_else(|| self.shift_left(&a, count))
            }
            (BinaryOp::ShrU, Some(count)) => self.shift_right(&a, count),
            (BinaryOp::ShrS, Some(count)) => self.shift_right_signed(&a, count),
            _ => {
                let message = format!("SCHIP has no instruction for the operator {op:?}");
                return self.refuse(message, "the optimiser should have called the runtime here");
            }
        })
    }

    /// Folds a mask into the `random` that `value` comes from, if nothing else uses the draw.
    fn mask_draw(&mut self, value: Value, mask: u8) -> bool {
        let is_draw = matches!(self.definition(value), Some(Op::Foreign(..)));
        let (Byte::Reg(reg), true) = (self.bytes(value)[0], is_draw && self.is_used_once(value))
        else {
            return false;
        };
        self.blocks[self.current].steps.iter_mut().rev().any(|step| match &mut step.action {
            Action::Do(draw) if draw.opcode == Opcode::Random && draw.x == reg => {
                draw.n &= mask;
                true
            }
            _ => false,
        })
    }

    /// `(x >> n) & mask` on a byte. If `x` lives on, the mask's register can take the place of a copy.
    fn mask_first(&mut self, shifted: Value, mask: usize) -> Option<Bytes> {
        let &Op::Binary(BinaryOp::ShrU, x, Value::Const(count)) = self.definition(shifted)? else {
            return None;
        };
        let (&[x], count @ 0..=5) = (self.bytes(x).as_slice(), count.unsigned() as usize) else {
            return None;
        };
        self.is_used_once(shifted).then(|| {
            let masked = self.logic_byte(Opcode::And, x, Byte::Const((mask << count) as u8));
            self.shift_right(&[masked], count)
        })
    }

    fn logic(&mut self, opcode: Opcode, a: &[Byte], b: &[Byte]) -> Bytes {
        a.iter().zip(b).map(|(&a, &b)| self.logic_byte(opcode, a, b)).collect()
    }

    fn logic_byte(&mut self, opcode: Opcode, a: Byte, b: Byte) -> Byte {
        match (opcode, a, b) {
            (Opcode::And, Byte::Const(a), Byte::Const(b)) => Byte::Const(a & b),
            (Opcode::Or, Byte::Const(a), Byte::Const(b)) => Byte::Const(a | b),
            (_, Byte::Const(a), Byte::Const(b)) => Byte::Const(a ^ b),
            (_, Byte::Const(_), _) => self.logic_byte(opcode, b, a),
            (Opcode::And, _, ZERO) | (Opcode::Or, _, Byte::Const(255)) => b,
            (Opcode::And, _, Byte::Const(255)) | (_, _, ZERO) => a,
            (Opcode::Xor, _, Byte::Const(SIGN)) => self.add_byte(a, b),
            _ => self.combine(opcode, a, b),
        }
    }

    /// `a op b` for an operator that commutes, with its flag in VF.
    pub(super) fn combine(&mut self, opcode: Opcode, a: Byte, b: Byte) -> Byte {
        let (a, b) = if a.reg().is_some() { (a, b) } else { (b, a) };
        let result = self.copy(a);
        if a == b {
            self.emit(Instruction::xy(opcode, result, result));
        } else {
            self.apply(opcode, result, b);
        }
        Byte::Reg(result)
    }

    /// A sum whose carry nobody wants. With a constant it leaves VF alone.
    pub(super) fn add_byte(&mut self, a: Byte, b: Byte) -> Byte {
        match (a, b) {
            (Byte::Const(a), Byte::Const(b)) => Byte::Const(a.wrapping_add(b)),
            (other, ZERO) | (ZERO, other) => other,
            (other, Byte::Const(n)) | (Byte::Const(n), other) => {
                let sum = self.copy(other);
                self.emit(Instruction::xn(Opcode::AddConst, sum, n));
                Byte::Reg(sum)
            }
            _ => self.combine(Opcode::Add, a, b),
        }
    }

    /// A sum and its carry.
    fn half_add(&mut self, a: Byte, b: Byte) -> (Byte, Byte) {
        match (a, b) {
            (other, ZERO) | (ZERO, other) => (other, ZERO),
            _ => (self.combine(Opcode::Add, a, b), Byte::Reg(self.copy(FLAG))),
        }
    }

    pub(super) fn add(&mut self, a: &[Byte], b: &[Byte]) -> Bytes {
        if let Some(sum) = self.step_word(a, b) {
            return sum;
        }
        let (mut sum, mut carry) = (Bytes::new(), ZERO);
        for (&a, &b) in a.iter().zip(b).take(a.len() - 1) {
            let (partial, first) = self.half_add(a, carry);
            let (total, second) = self.half_add(partial, b);
            carry = self.logic_byte(Opcode::Or, first, second);
            sum.push(total);
        }
        let top = self.add_byte(a[a.len() - 1], carry);
        sum.push(self.add_byte(top, b[b.len() - 1]));
        sum
    }

    /// Counting a word up or down by one needs a test but no flag.
    fn step_word(&mut self, a: &[Byte], b: &[Byte]) -> Option<Bytes> {
        let (step, wrapped) = match b {
            [Byte::Const(1), ZERO] => (1, 0),
            [Byte::Const(255), Byte::Const(255)] => (255, 255),
            _ => return None,
        };
        let (low, high) = (self.copy(a[0]), self.copy(a[1]));
        self.emit(Instruction::xn(Opcode::AddConst, low, step));
        let carries = Instruction::xn(Opcode::IfConst, low, wrapped);
        self.emit_if(carries, Instruction::xn(Opcode::AddConst, high, step));
        Some([low, high].into_iter().map(Byte::Reg).collect())
    }

    fn subtract(&mut self, a: &[Byte], b: &[Byte]) -> Bytes {
        if let Some(subtrahend) = constant_of(b) {
            let negated = subtrahend.wrapping_neg().to_le_bytes().map(Byte::Const);
            return self.add(a, &negated[..a.len()]);
        }
        // VF is 1 after a subtraction that did not borrow.
        let (mut difference, mut enough) = (Bytes::new(), Byte::Const(1));
        for (&a, &b) in a.iter().zip(b).take(a.len() - 1) {
            let borrow = self.logic_byte(Opcode::Xor, enough, Byte::Const(1));
            let (partial, first) = self.half_subtract(a, borrow);
            let (total, second) = self.half_subtract(partial, b);
            enough = match (first, second) {
                (other, Byte::Const(1)) | (Byte::Const(1), other) => other,
                _ => self.logic_byte(Opcode::And, first, second),
            };
            difference.push(total);
        }
        let top = self.add_byte(a[a.len() - 1], enough);
        let top = match (enough, b[b.len() - 1]) {
            (Byte::Const(1), Byte::Reg(_)) => self.half_subtract(a[a.len() - 1], b[b.len() - 1]).0,
            (_, Byte::Const(n)) => self.add_byte(top, Byte::Const(!n)),
            (_, subtrahend) => {
                let top = self.add_byte(top, Byte::Const(255));
                self.half_subtract(top, subtrahend).0
            }
        };
        difference.push(top);
        difference
    }

    /// A difference, and whether it needed no borrow.
    fn half_subtract(&mut self, a: Byte, b: Byte) -> (Byte, Byte) {
        if b == ZERO {
            return (a, Byte::Const(1));
        }
        let difference = self.copy(a);
        self.apply(Opcode::Sub, difference, b);
        (Byte::Reg(difference), Byte::Reg(self.copy(FLAG)))
    }

    /// 255 for a negative byte, and otherwise 0.
    pub(super) fn sign(&mut self, byte: Byte) -> Byte {
        if let Byte::Const(value) = byte {
            return Byte::Const((value as i8 >> 7) as u8);
        }
        self.top_bit_to_flag(byte);
        let fill = self.copy(ZERO);
        self.apply(Opcode::Sub, fill, FLAG);
        Byte::Reg(fill)
    }

    fn top_bit_to_flag(&mut self, byte: Byte) {
        let doubled = self.flag_scratch(byte);
        self.emit(Instruction::xy(Opcode::Add, doubled, doubled));
    }

    /// `(x >> down) << up` on a byte, as a mask and one shorter shift.
    fn realign(&mut self, shifted: Value, up: usize) -> Option<Bytes> {
        let &Op::Binary(BinaryOp::ShrU, x, Value::Const(down)) = self.definition(shifted)? else {
            return None;
        };
        let down = down.unsigned() as usize;
        let &[x] = self.bytes(x).as_slice() else { return None };
        if down >= 8 || up >= 8 || down.abs_diff(up) + 2 > up + down * usize::from(up > 1) {
            return None;
        }
        let masked = [self.logic_byte(Opcode::And, x, Byte::Const(255 << down))];
        Some(match up.checked_sub(down) {
            Some(count) => self.shift_left(&masked, count),
            None => self.shift_right(&masked, down - up),
        })
    }

    pub(super) fn shift_left(&mut self, a: &[Byte], count: usize) -> Bytes {
        let (whole, bits) = ((count / 8).min(a.len()), count % 8);
        let mut kept = Bytes::from_slice(&a[..a.len() - whole]);
        if (bits > 4 && kept.len() > 1) || (bits == 7 && kept.len() == 1) {
            kept.insert(0, ZERO);
            (bits..8).for_each(|_| self.halve(&mut kept));
            kept.pop();
        } else {
            (0..bits).for_each(|_| self.double(&mut kept));
        }
        std::iter::repeat_n(ZERO, whole).chain(kept).collect()
    }

    fn shift_right(&mut self, a: &[Byte], count: usize) -> Bytes {
        let (whole, bits) = ((count / 8).min(a.len()), count % 8);
        let mut kept = Bytes::from_slice(&a[whole..]);
        let significant = kept.iter().rposition(|&byte| byte != ZERO).map_or(0, |top| top + 1);
        if (bits > 4 && significant > 1) || (bits > 5 && significant == 1) {
            kept.push(ZERO);
            (bits..8).for_each(|_| self.double(&mut kept));
            kept.remove(0);
        } else {
            (0..bits).for_each(|_| self.halve(&mut kept));
        }
        kept.resize(a.len(), ZERO);
        kept
    }

    /// Biases the value so that it is not negative, shifts it, and takes the shifted bias away.
    fn shift_right_signed(&mut self, a: &[Byte], count: usize) -> Bytes {
        let top = a.len() - 1;
        let fill = self.sign(a[top]);
        let mut kept = Bytes::new();
        if count < 8 * a.len() - 1 {
            kept.extend_from_slice(&a[count / 8..]);
        }
        if let (Some(last), bits @ 1..) = (kept.len().checked_sub(1), count % 8) {
            kept[last] = self.add_byte(kept[last], Byte::Const(SIGN));
            kept = self.shift_right(&kept, bits);
            kept[last] = self.add_byte(kept[last], Byte::Const((SIGN >> bits).wrapping_neg()));
        }
        kept.resize(a.len(), fill);
        kept
    }

    /// From the top down, so that each byte's carry goes straight into the one above.
    fn double(&mut self, bytes: &mut [Byte]) {
        for n in (0..bytes.len()).rev() {
            if bytes[n] == ZERO {
                continue;
            }
            let doubled = self.copy(bytes[n]);
            self.emit(Instruction::xy(Opcode::Add, doubled, doubled));
            bytes[n] = Byte::Reg(doubled);
            if let Some(above) = bytes.get_mut(n + 1) {
                let carry = Byte::Reg(self.copy(FLAG));
                *above = self.logic_byte(Opcode::Or, *above, carry);
            }
        }
    }

    fn halve(&mut self, bytes: &mut [Byte]) {
        for n in 0..bytes.len() {
            if bytes[n] == ZERO {
                continue;
            }
            let halved = self.copy(bytes[n]);
            self.emit(Instruction::x(Opcode::ShiftRight, halved));
            bytes[n] = Byte::Reg(halved);
            if n > 0 {
                let below = self.copy(bytes[n - 1]);
                let carries = Instruction::xn(Opcode::IfNotConst, Reg::VF, 0);
                self.emit_if(carries, Instruction::xn(Opcode::AddConst, below, SIGN));
                bytes[n - 1] = Byte::Reg(below);
            }
        }
    }

    /// A product with a constant, by doubling and adding.
    pub(super) fn multiply(&mut self, a: &[Byte], factor: u32) -> Bytes {
        let mut product = Bytes::from_slice(a);
        for bit in (0..factor.ilog2()).rev() {
            self.double(&mut product);
            if factor >> bit & 1 == 1 {
                product = self.add(&product, a);
            }
        }
        product
    }
}

pub(super) fn constant_of(bytes: &[Byte]) -> Option<u32> {
    bytes.iter().rev().try_fold(0, |value, byte| match byte {
        Byte::Const(byte) => Some(value << 8 | u32::from(*byte)),
        Byte::Reg(_) => None,
    })
}
