//! Operators at every width, made from steps on bytes and words.

use super::{Lowering, Pieces, bytes_of, pieces_of};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Exit, Kind, Shift};
use smallvec::{SmallVec, smallvec};
use terzet_backend::BuildError;
use terzet_ir::{BinaryOp, Block, Conversion, Op, Value};

fn widened(byte: Byte) -> Data {
    Data::pair(Byte::ZERO, byte)
}

/// The cycles that multiplying a word by `factor` takes as shifts and additions.
pub fn chain_cycles(factor: u16) -> u32 {
    let additions = factor.count_ones().saturating_sub(1);
    4 * factor.max(1).ilog2() + 6 * additions + 5 * additions.min(1)
}

impl Lowering<'_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
    ) -> Result<Pieces, BuildError> {
        let (a, b) = if op.is_commutative() && a.as_const().is_some() { (b, a) } else { (a, b) };
        let (left, right) = (self.value(a), self.value(b));
        let count = b.as_const().map(|count| count.unsigned());
        let with_carry = match op {
            BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => {
                self.rotation(a, b).or_else(|| self.rotation(b, a))
            }
            BinaryOp::ShrU => count.and_then(|count| {
                self.shifted_sum(a, count)
                    .or_else(|| self.shifted_signed_sum(Shift::Right, a, count))
            }),
            BinaryOp::ShrS => {
                count.and_then(|it| self.shifted_signed_sum(Shift::RightSigned, a, it))
            }
            _ => None,
        };
        if let Some(pieces) = with_carry {
            return Ok(pieces);
        }
        Ok(match (op, &left[..], count) {
            (BinaryOp::Add, ..) if a == b => self.shift(Shift::Left, &left, 1),
            (BinaryOp::Add, &[left], _) => {
                smallvec![match (self.signed_byte(a), self.signed_byte(b)) {
                    (_, Some(byte)) => self.compute(Kind::AddSigned, true, left, byte),
                    (Some(byte), _) => self.compute(Kind::AddSigned, true, right[0], byte),
                    _ => self.add(left, right[0]),
                }]
            }
            (BinaryOp::Sub, &[left], _) => smallvec![self.subtract(left, right[0])],
            (BinaryOp::Add, ..) => self.add_long(Kind::Add, &left, &right),
            (BinaryOp::Sub, ..) => self.add_long(Kind::Subtract, &left, &right),
            (BinaryOp::And, ..) => self.logic(Kind::And, &left, &right),
            (BinaryOp::Or, ..) => self.logic(Kind::Or, &left, &right),
            (BinaryOp::Xor, ..) => self.logic(Kind::Xor, &left, &right),
            (BinaryOp::Shl, [_], Some(count @ 5..8)) if let Some(byte) = self.extended_byte(a) => {
                self.shift(Shift::RightSigned, &[Data::pair(byte.low, Byte::ZERO)], 8 - count)
            }
            (BinaryOp::Shl, _, Some(count)) => self.shift(Shift::Left, &left, count),
            (BinaryOp::ShrU, _, Some(count)) => self.shift(Shift::Right, &left, count),
            (BinaryOp::ShrS, _, Some(count)) => self.shift(Shift::RightSigned, &left, count),
            (BinaryOp::Mul, [_], _) => smallvec![self.multiply_signed(a, b)],
            (BinaryOp::MulHigh, &[left], _) => smallvec![self.multiply_high(left, right[0])],
            _ => {
                let message = format!("the 6809 back end was left an operator it lacks: {op:?}");
                return Err(self.refuse(message, "this is a fault in Terzet; please report it"));
            }
        })
    }

    /// The byte of which a word is the sign extension, if nothing else wants the word.
    fn signed_byte(&self, value: Value) -> Option<Data> {
        self.extended_byte(value)
            .filter(|_| value.as_var().is_some_and(|it| self.use_counts[it] == 1))
    }

    fn extended_byte(&self, value: Value) -> Option<Data> {
        match *self.definition(value)? {
            Op::Convert(Conversion::SignExtend, source) => Some(self.data(source)),
            _ => None,
        }
    }

    pub(super) fn add(&mut self, left: Data, right: Data) -> Data {
        let fits = |low: Data, high: Data| low.high == Byte::ZERO && high.low == Byte::ZERO;
        match (left.as_number(), right.as_number()) {
            (_, Some(0)) => left,
            (Some(0), _) => right,
            (Some(_), None) => self.add(right, left),
            _ if fits(left, right) => Data::pair(right.high, left.low),
            _ if fits(right, left) => Data::pair(left.high, right.low),
            _ => self.compute(Kind::Add, left.is_wide(), left, right),
        }
    }

    pub(super) fn subtract(&mut self, left: Data, right: Data) -> Data {
        match right.as_number().map(u16::wrapping_neg) {
            Some(negated) => self.add(left, left.alike(negated)),
            None => self.compute(Kind::Subtract, left.is_wide(), left, right),
        }
    }

    /// Two steps, of which the second takes the carry of the first.
    pub(super) fn chained(&mut self, steps: [(Kind, Data, Data); 2]) -> [Data; 2] {
        let mut is_first = true;
        steps.map(|(kind, left, right)| {
            let result = self.fresh(left.is_wide());
            let step = self.push(kind, result, left, right);
            (step.gives_carry, step.takes_carry) = (is_first, !is_first);
            is_first = false;
            result
        })
    }

    fn add_long(&mut self, kind: Kind, left: &[Data], right: &[Data]) -> Pieces {
        let is_short = |pieces: &[Data]| pieces[0] == Data::number(0);
        if right[1] == Data::number(0) {
            let high = if kind == Kind::Add {
                self.add(left[0], right[0])
            } else {
                self.subtract(left[0], right[0])
            };
            return smallvec![high, left[1]];
        } else if is_short(right) {
            return self.add_short(kind, left, right[1]);
        } else if is_short(left) && kind == Kind::Add {
            return self.add_short(kind, right, left[1]);
        }
        let [low, high] =
            self.chained([(kind.clone(), left[1], right[1]), (kind, left[0], right[0])]);
        smallvec![high, low]
    }

    /// The high word is touched only if the low one overflows.
    fn add_short(&mut self, kind: Kind, long: &[Data], short: Data) -> Pieces {
        if long[0].is_constant() {
            let [low, high] =
                self.chained([(kind.clone(), long[1], short), (kind, long[0], Data::number(0))]);
            return smallvec![high, low];
        }
        let (high, low) = (self.copy(long[0]), self.fresh(true));
        let (overflows, after) = (self.new_block(), self.new_block());
        self.push(kind.clone(), low, long[1], short).gives_carry = true;
        let test = Kind::TestOverflow { is_signed: false };
        self.push(test, Data::NONE, Data::NONE, Data::NONE).takes_carry = true;
        self.end(Exit::Branch(overflows, after));
        self.block = overflows;
        self.push(kind, high, high, Data::number(1));
        self.end(Exit::Jump(after));
        self.block = after;
        smallvec![high, low]
    }

    pub(super) fn logic(&mut self, kind: Kind, left: &[Data], right: &[Data]) -> Pieces {
        if left.len() > 1 {
            // Each word is put together at once, while the accumulators still hold its bytes.
            let words = left.iter().zip(right).map(|(&left, &right)| {
                let count = self.routine.blocks[self.block].steps.len();
                let word = self.logic(kind.clone(), &[left], &[right])[0];
                let is_new = self.routine.blocks[self.block].steps.len() == count + 2;
                if is_new { self.copy(word) } else { word }
            });
            return words.collect();
        }
        let pairs = bytes_of(left).into_iter().zip(bytes_of(right)).rev();
        let mut bytes: SmallVec<[Byte; 4]> =
            pairs.map(|(left, right)| self.logic_on_bytes(&kind, left, right)).collect();
        bytes.reverse();
        pieces_of(&bytes)
    }

    pub(super) fn logic_on_bytes(&mut self, kind: &Kind, left: Byte, right: Byte) -> Byte {
        let (left, right) =
            if left.as_constant().is_some() { (right, left) } else { (left, right) };
        match (kind, left.as_constant(), right.as_constant()) {
            (Kind::And, Some(a), Some(b)) => Byte::constant(a & b),
            (Kind::Or, Some(a), Some(b)) => Byte::constant(a | b),
            (Kind::Xor, Some(a), Some(b)) => Byte::constant(a ^ b),
            (Kind::And, _, Some(0xFF)) | (Kind::Or | Kind::Xor, _, Some(0)) => left,
            (Kind::And, _, Some(0)) | (Kind::Or, _, Some(0xFF)) => right,
            _ => self.compute(kind.clone(), false, Data::byte(left), Data::byte(right)).low,
        }
    }

    /// Whole bytes move for nothing, and only the bytes that remain are shifted.
    pub(super) fn shift(&mut self, direction: Shift, value: &[Data], count: u32) -> Pieces {
        let mut bytes = bytes_of(value);
        let size = bytes.len();
        let is_signed = direction == Shift::RightSigned && bytes[size - 1] != Byte::ZERO;
        let most = 8 * size as u32 - u32::from(is_signed);
        let (whole, bits) = (count.min(most) as usize / 8, (count.min(most) % 8) as u8);
        if direction == Shift::Left {
            bytes.truncate(size - whole);
            let zeros = bytes.iter().take_while(|&&byte| byte == Byte::ZERO).count();
            let mut shifted = self.shift_bits(direction, &bytes[zeros..], bits);
            shifted.insert_many(0, std::iter::repeat_n(Byte::ZERO, whole + zeros));
            return pieces_of(&shifted);
        }
        if is_signed && count >= most {
            return pieces_of(&vec![self.sign_extend(bytes[size - 1]).high; size]);
        }
        let zeros = bytes[whole..].iter().rev().take_while(|&&byte| byte == Byte::ZERO).count();
        let direction = if is_signed { direction } else { Shift::Right };
        let mut shifted = self.shift_bits(direction, &bytes[whole..size - zeros], bits);
        let mut fill = Byte::ZERO;
        if is_signed && whole > 0 {
            let extended = self.sign_extend(shifted[size - whole - 1]);
            (fill, shifted[size - whole - 1]) = (extended.high, extended.low);
        }
        shifted.resize(size, fill);
        pieces_of(&shifted)
    }

    /// Shifts up to four bytes, the lowest first, by fewer than eight bits.
    fn shift_bits(&mut self, direction: Shift, bytes: &[Byte], bits: u8) -> SmallVec<[Byte; 4]> {
        let once = |direction, data| (Kind::Shift(direction, 1), data, Data::NONE);
        let mut pieces = pieces_of(bytes);
        match (direction, &pieces[..]) {
            (_, []) => {}
            _ if bits == 0 => {}
            (Shift::Left, &[word]) if word.high == Byte::ZERO && bits >= 6 => {
                return self.shift_bits(Shift::Right, &[Byte::ZERO, word.low], 8 - bits);
            }
            (Shift::Left, &[word]) if word.high == Byte::ZERO && bits >= 3 => {
                pieces[0] = self.product(word.low, Byte::constant(1 << bits));
            }
            // Seven bits one way are a whole byte that way and one bit back.
            (Shift::Left, &[word]) if word.is_wide() && bits == 7 => {
                let steps = [once(Shift::Right, word), once(Shift::Right, Data::small(0))];
                let [back, spilt] = self.chained(steps);
                pieces[0] = Data::pair(back.low, spilt.low);
            }
            (Shift::Right, &[data]) if bits == 7 => {
                let [back, spilt] =
                    self.chained([once(Shift::Left, data), once(Shift::Left, Data::small(0))]);
                pieces[0] = if data.is_wide() { Data::pair(spilt.low, back.high) } else { spilt };
            }
            (Shift::RightSigned, &[word]) if word.is_wide() && bits == 7 => {
                let spread = (Kind::Subtract, Data::small(0), Data::small(0));
                let [back, sign] = self.chained([once(Shift::Left, word), spread]);
                pieces[0] = Data::pair(sign.low, back.high);
            }
            (Shift::Left, _) if bytes.len() == 3 && bits >= 6 => {
                let moved = [Byte::ZERO, bytes[0], bytes[1], bytes[2]];
                return self.shift_bits(Shift::Right, &moved, 8 - bits)[..3].into();
            }
            _ if bytes.len() == 3 && bits >= 6 => {
                let is_signed = direction == Shift::RightSigned;
                let fill = if is_signed { self.sign_extend(bytes[2]).high } else { Byte::ZERO };
                let extended = [bytes[0], bytes[1], bytes[2], fill];
                return self.shift_bits(Shift::Left, &extended, 8 - bits)[1..].into();
            }
            // Six bits one way are three rotations the other way.
            (Shift::Left | Shift::Right, &[byte]) if !byte.is_wide() && bits == 6 => {
                let (back, mask) =
                    if direction == Shift::Left { (Shift::Right, 0xC0) } else { (Shift::Left, 3) };
                let (first, rest) = (self.fresh(false), self.fresh(false));
                self.push(Kind::Shift(back, 1), first, byte, Data::NONE).gives_carry = true;
                self.push(Kind::Shift(back, 2), rest, first, Data::NONE).takes_carry = true;
                pieces[0] = self.compute(Kind::And, false, rest, Data::small(mask));
            }
            (_, &[data]) => {
                pieces[0] =
                    self.compute(Kind::Shift(direction, bits), data.is_wide(), data, Data::NONE);
            }
            _ => {
                let (first, second) = if direction == Shift::Left { (1, 0) } else { (0, 1) };
                // Shifting copies in place lets one of them stay in memory.
                pieces = pieces.iter().map(|&piece| self.copy(piece)).collect();
                let kind = Kind::Shift(direction, 1);
                for _ in 0..bits {
                    self.push(kind.clone(), pieces[first], pieces[first], Data::NONE).gives_carry =
                        true;
                    self.push(kind.clone(), pieces[second], pieces[second], Data::NONE)
                        .takes_carry = true;
                }
                let spilt =
                    if direction == Shift::Left { bytes[bytes.len() - 1] } else { bytes[0] };
                let count = self.routine.blocks[self.block].steps.len();
                self.long_shift = (bits == 1).then_some((self.block, count, Data::byte(spilt)));
            }
        }
        bytes_of(&pieces)
    }

    /// The word that two bytes make.
    fn product(&mut self, left: Byte, right: Byte) -> Data {
        match (left.as_constant(), right.as_constant()) {
            (Some(0), _) | (_, Some(0)) => Data::number(0),
            (Some(1), _) => widened(right),
            (_, Some(1)) => widened(left),
            _ => {
                let factors = (left.min(right), left.max(right));
                let known = self.products.get(&factors).copied();
                let multiply =
                    || self.compute(Kind::Multiply, true, Data::byte(left), Data::byte(right));
                let product = known.unwrap_or_else(multiply);
                self.products.insert(factors, product);
                product
            }
        }
    }

    /// `mul` takes a negative byte to be 256 more than it is, and the high byte is then put right.
    fn multiply_signed(&mut self, a: Value, b: Value) -> Data {
        const CORRECTED_CYCLES: u32 = 26;
        let (left, right) = (self.data(a), self.data(b));
        let signed = [a, b].map(|value| self.extended_byte(value));
        let is_chain = right.as_number().is_some_and(|it| chain_cycles(it) < CORRECTED_CYCLES);
        if signed == [None, None] || is_chain {
            return self.multiply(left, right);
        }
        if let ([Some(byte), _], true) = (signed, a == b) {
            let size = self.copy(byte);
            self.subtract_if_negative(size, size, Data::small(0), size);
            return self.product(size.low, size.low);
        }
        let unsigned = |byte: Option<Data>, word| byte.map_or(word, |byte| widened(byte.low));
        let (left, right) = (unsigned(signed[0], left), unsigned(signed[1], right));
        if self.is_hot && left.high == Byte::ZERO && right.high == Byte::ZERO {
            let (product, after) = (self.fresh(true), self.new_block());
            let bytes = [left, right].map(|it| Data::byte(it.low));
            let untested = [0, 1].map(|it| signed[it].is_some());
            self.multiply_by_cases(product, bytes, untested, [false; 2], after);
            self.block = after;
            return product;
        }
        let product = self.multiply(left, right);
        let product = self.copy(product);
        for (byte, other) in signed.into_iter().zip([right, left]) {
            if let Some(byte) = byte {
                self.subtract_if_negative(
                    byte,
                    product,
                    product,
                    Data::pair(other.low, Byte::ZERO),
                );
            }
        }
        product
    }

    /// A sign is free to test as its byte is loaded, so each case gets a `mul` of its own.
    fn multiply_by_cases(
        &mut self,
        product: Data,
        bytes: [Data; 2],
        mut untested: [bool; 2],
        mut is_negative: [bool; 2],
        after: Block,
    ) {
        if let Some(side) = untested.iter().position(|&it| it) {
            let ways = [self.new_block(), self.new_block()];
            self.test_sign(bytes[side], ways[0], ways[1]);
            untested[side] = false;
            for (way, sign) in ways.into_iter().zip([true, false]) {
                (self.block, is_negative[side]) = (way, sign);
                self.multiply_by_cases(product, bytes, untested, is_negative, after);
            }
            return;
        }
        let [left, right] = match is_negative {
            [true, true] => bytes.map(|it| self.subtract(Data::small(0), it)),
            _ => bytes,
        };
        self.push(Kind::Multiply, product, left, right);
        if is_negative[0] != is_negative[1] {
            let other = if is_negative[0] { right } else { left };
            self.push(Kind::Subtract, product, product, Data::pair(other.low, Byte::ZERO));
        }
        self.end(Exit::Jump(after));
    }

    fn subtract_if_negative(&mut self, tested: Data, result: Data, left: Data, right: Data) {
        let (negative, after) = (self.new_block(), self.new_block());
        self.test_sign(tested, negative, after);
        self.block = negative;
        self.push(Kind::Subtract, result, left, right);
        self.end(Exit::Jump(after));
        self.block = after;
    }

    fn multiply(&mut self, left: Data, right: Data) -> Data {
        if let Some(&known) = self.low_products.get(&(left, right)) {
            return known;
        }
        if let Some(factor @ 1..) = right.as_number() {
            let by_mul = match (left.high, factor) {
                (Byte::NONE, _) => 22,
                (Byte::ZERO, ..=255) => 13,
                (_, ..=255) => 47,
                _ => 70,
            };
            if chain_cycles(factor) < by_mul {
                return self.multiply_by_chain(left, factor);
            }
        }
        if !left.is_wide() {
            return Data::byte(self.product(left.low, right.low).low);
        }
        let first = Data::byte(self.product(left.high, right.low).low);
        let second =
            if left == right { first } else { Data::byte(self.product(left.low, right.high).low) };
        let across = self.add(first, second);
        let low = self.product(left.low, right.low);
        match across.as_number() {
            Some(0) => low,
            _ => self.add(low, Data::pair(across.low, Byte::ZERO)),
        }
    }

    fn multiply_by_chain(&mut self, left: Data, factor: u16) -> Data {
        let (mut sum, mut owed) = (left, 0);
        for bit in (0..factor.ilog2()).rev() {
            owed += 1;
            if factor >> bit & 1 == 1 {
                let shifted = self.shift(Shift::Left, &[sum], std::mem::take(&mut owed))[0];
                sum = self.add(shifted, left);
            }
        }
        self.shift(Shift::Left, &[sum], owed)[0]
    }

    /// Long multiplication, in an order in which no sum overflows a word.
    fn multiply_high(&mut self, left: Data, right: Data) -> Data {
        let lowest = self.product(left.low, right.low);
        if !left.is_wide() {
            return Data::byte(lowest.high);
        }
        let first = self.product(left.high, right.low);
        let first = self.add(first, widened(lowest.high));
        let second = self.product(left.low, right.high);
        let second = self.add(second, widened(first.low));
        self.low_products.insert((left, right), Data::pair(second.low, lowest.low));
        let highest = self.product(left.high, right.high);
        let highest = self.add(highest, widened(first.high));
        self.add(highest, widened(second.high))
    }
}
