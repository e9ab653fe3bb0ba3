//! Comparisons, branches, switches and the copies that edges make.

use super::{Lowering, Pieces, bytes_of};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Exit, Kind, Label, Shift};
use cranelift_entity::SecondaryMap;
use smallvec::smallvec;
use terzet_ir::{
    BinaryOp, Block, Condition, Const, Edge, Fault, Function, Op, Terminator, Value, Var,
};

/// Up to here, a chain of comparisons is as quick as a jump table, and smaller.
const LONGEST_CHAIN: usize = 3;
/// So is a tree of them, if it needs no test for the rest.
const LARGEST_TREE: usize = 5;

pub fn test_counts(function: &Function) -> SecondaryMap<Var, u32> {
    let mut counts = SecondaryMap::new();
    for data in function.blocks.values() {
        let checks = data.insts.iter().filter_map(|inst| match inst.op {
            Op::Check(_, value) => Some(value),
            _ => None,
        });
        let is_branch = matches!(data.terminator, Terminator::Branch(..));
        let all = checks.chain(data.terminator.subject().filter(|_| is_branch));
        all.filter_map(Value::as_var).for_each(|var| counts[var] += 1);
    }
    counts
}

impl Lowering<'_> {
    pub(super) fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(value, yes, no) => {
                let (yes, no) = (self.edge(yes), self.edge(no));
                self.branch(*value, yes, no);
            }
            Terminator::Switch(value, cases, rest) => self.switch(*value, cases, rest),
            Terminator::Return(value) => self.leave(*value),
            Terminator::Unreachable => {}
        }
    }

    pub(super) fn end(&mut self, exit: Exit) {
        self.routine.blocks[self.block].exit = exit;
    }

    /// A copy waits in a variable of its own if an earlier one would overwrite its source.
    fn jump(&mut self, edge: &Edge) {
        let params = self.function.blocks[edge.block].params.iter();
        let results = params.flat_map(|&param| self.values[param].clone());
        let sources = edge.args.iter().flat_map(|&arg| self.value(arg));
        let mut copies: Vec<_> = results.zip(sources).filter(|(to, from)| to != from).collect();
        // Constants come last, and words after bytes, since a byte needs half of D on its way.
        copies.sort_by_key(|(_, source)| source.is_constant().then(|| source.size()));
        while !copies.is_empty() {
            let is_free = |(number, &(result, _)): (usize, &(Data, Data))| {
                let mut others = copies.iter().enumerate().filter(|&(other, _)| other != number);
                let variable = result.low.variable()?;
                (!others.any(|(_, (_, source))| source.mentions(variable))).then_some(number)
            };
            if let Some(ready) = copies.iter().enumerate().find_map(is_free) {
                let (result, source) = copies.remove(ready);
                self.assign(result, source);
            } else {
                copies.iter_mut().for_each(|(_, source)| *source = self.copy(*source));
            }
        }
        self.end(Exit::Jump(edge.block));
    }

    /// The block in which an edge starts.
    fn edge(&mut self, edge: &Edge) -> Block {
        if edge.args.is_empty() {
            return edge.block;
        }
        let (from, between) = (self.block, self.new_block());
        self.block = between;
        self.jump(edge);
        self.block = from;
        between
    }

    /// A comparison as 0 or 1, unless it is only ever branched on.
    pub(super) fn truth(&mut self, var: Var) -> Pieces {
        if self.use_counts[var] == self.test_counts[var] {
            return Pieces::new();
        }
        let result = self.copy(Data::small(0));
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch(var.into(), yes, after);
        self.block = yes;
        self.push(Kind::Add, result, result, Data::small(1));
        self.end(Exit::Jump(after));
        self.block = after;
        smallvec![result]
    }

    pub(super) fn check(&mut self, fault: Fault, value: Value) -> Pieces {
        let (sound, failed) = (self.new_block(), self.new_block());
        self.routine.blocks[failed].exit = Exit::Fault(fault, self.span);
        self.branch(value, sound, failed);
        self.block = sound;
        Pieces::new()
    }

    fn branch(&mut self, value: Value, yes: Block, no: Block) {
        match (value, self.definition(value)) {
            (Value::Const(truth), _) => {
                self.end(Exit::Jump(if truth.unsigned() == 0 { no } else { yes }))
            }
            (Value::Var(var), Some(&Op::Compare(condition, a, b)))
                if self.values[var].is_empty() =>
            {
                self.compare(condition, a, b, yes, no);
            }
            _ => self.compare(Condition::Ne, value, Value::bool(false), yes, no),
        }
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value, yes: Block, no: Block) {
        if self.compare_sum(condition, [a, b], [yes, no]).is_some()
            || self.compare_sum(condition.swapped(), [b, a], [yes, no]).is_some()
        {
            return;
        }
        let (mut condition, a, mut b) =
            if a.as_const().is_some() { (condition.swapped(), b, a) } else { (condition, a, b) };
        if let Some(constant) = b.as_const() {
            let (nearer, constant) = toward_zero(condition, constant);
            (condition, b) = (nearer, constant.into());
        }
        let (left, right) = (self.value(a), self.value(b));
        let is_zero = b.as_const().is_some_and(|constant| constant.unsigned() == 0);
        let (when_set, when_clear) = if condition == Condition::Ne { (yes, no) } else { (no, yes) };
        match (condition, self.masked_bytes(a)) {
            (Condition::LtS | Condition::GeS, _) if is_zero => {
                let top = Data::byte(left[0].top());
                self.test(Kind::Compare(condition), top, Data::small(0), yes, no);
            }
            (Condition::Eq | Condition::Ne, Some((byte, mask))) if is_zero => {
                let (kind, mask) = match mask.as_number() {
                    Some(0x80) => (Kind::Compare(Condition::LtS), Data::small(0)),
                    _ => (Kind::TestBits, mask),
                };
                self.test(kind, byte, mask, when_set, when_clear);
            }
            _ if left.len() == 1 => self.compare_data(condition, left[0], right[0], yes, no),
            (Condition::Eq | Condition::Ne, _) => {
                let next = self.new_block();
                self.compare_data(Condition::Ne, left[1], right[1], when_set, next);
                self.block = next;
                self.compare_data(Condition::Ne, left[0], right[0], when_set, when_clear);
            }
            _ => self.compare_long(condition, &left, &right, yes, no),
        }
    }

    /// The two bytes whose `and` is all that can be set in a value that is used only once.
    fn masked_bytes(&self, value: Value) -> Option<(Data, Data)> {
        let &Op::Binary(BinaryOp::And, a, b) = self.definition(value)? else { return None };
        let pairs = bytes_of(&self.value(a)).into_iter().zip(bytes_of(&self.value(b)));
        let mut pairs = pairs.filter(|&(a, b)| a != Byte::ZERO && b != Byte::ZERO);
        let (a, b) = pairs.next()?;
        let (byte, mask) = if a.as_constant().is_some() { (b, a) } else { (a, b) };
        let is_alone = pairs.next().is_none() && self.use_counts[value.as_var()?] == 1;
        is_alone.then_some((Data::byte(byte), Data::byte(mask)))
    }

    pub(super) fn compare_data(
        &mut self,
        mut condition: Condition,
        mut left: Data,
        mut right: Data,
        yes: Block,
        no: Block,
    ) {
        use Condition::*;
        let ignores_low = right.low == Byte::ZERO && matches!(condition, LtU | GeU | LtS | GeS);
        if left.is_wide() && left.high == right.high {
            (condition, left, right) =
                (condition.unsigned(), Data::byte(left.low), Data::byte(right.low));
        } else if left.is_wide() && (left.low == right.low || ignores_low) {
            (left, right) = (Data::byte(left.high), Data::byte(right.high));
        } else if left.is_wide() && !left.is_whole() && !right.is_whole() {
            right = self.copy(right);
        }
        self.test(Kind::Compare(condition), left, right, yes, no);
    }

    /// A subtraction with borrow leaves Z wrong, so only "less" and its opposite can be asked.
    fn compare_long(
        &mut self,
        condition: Condition,
        left: &[Data],
        right: &[Data],
        yes: Block,
        no: Block,
    ) {
        use Condition::*;
        if matches!(condition, GtU | LeU | GtS | LeS) {
            return self.compare_long(condition.swapped(), right, left, yes, no);
        }
        let scrap = self.fresh(true);
        self.push(Kind::Subtract, scrap, left[1], right[1]).gives_carry = true;
        self.push(Kind::Compare(condition), Data::NONE, left[0], right[0]).takes_carry = true;
        self.end(Exit::Branch(yes, no));
    }

    pub(super) fn test_sign(&mut self, data: Data, negative: Block, other: Block) {
        self.test(
            Kind::Compare(Condition::LtS),
            Data::byte(data.top()),
            Data::small(0),
            negative,
            other,
        );
    }

    fn test(&mut self, kind: Kind, left: Data, right: Data, yes: Block, no: Block) {
        use Condition::*;
        if let Kind::Compare(order @ (LtU | GeU | LtS | GeS)) = kind
            && self.just_made(&Kind::Subtract, left, right).is_some()
        {
            let kind = if order.is_signed() { Kind::TestLess } else { Kind::TestCarry };
            self.push(kind, Data::NONE, Data::NONE, Data::NONE).takes_carry = true;
            let is_less = matches!(order, LtU | LtS);
            return self.end(if is_less { Exit::Branch(yes, no) } else { Exit::Branch(no, yes) });
        }
        // The bit that is tested may be the one that has just been shifted out.
        let steps = &mut self.routine.blocks[self.block].steps;
        let long = self.long_shift.filter(|it| (it.0, it.1) == (self.block, steps.len()));
        let last = steps.last_mut();
        let spilt = last.as_ref().and_then(|step| {
            let source = long.map(|it| it.2).or((!step.takes_carry).then_some(step.left));
            Some((&step.kind, source?))
        });
        let carry_edges = match (spilt, &kind, right.as_number()) {
            (Some((Kind::Shift(Shift::Left, 1), data)), &Kind::Compare(sign), Some(0))
                if left == Data::byte(data.top()) =>
            {
                [(Condition::LtS, (yes, no)), (Condition::GeS, (no, yes))]
                    .into_iter()
                    .find(|it| it.0 == sign)
                    .map(|it| it.1)
            }
            (
                Some((Kind::Shift(Shift::Right | Shift::RightSigned, 1), data)),
                Kind::TestBits,
                Some(1),
            ) if left.low == data.low => Some((yes, no)),
            _ => None,
        };
        if let (Some(shift), Some((yes, no))) = (last, carry_edges) {
            shift.gives_carry = true;
            self.push(Kind::TestCarry, Data::NONE, Data::NONE, Data::NONE).takes_carry = true;
            return self.end(Exit::Branch(yes, no));
        }
        self.push(kind, Data::NONE, left, right);
        self.end(Exit::Branch(yes, no));
    }

    fn switch(&mut self, value: Value, cases: &[(u32, Edge)], rest: &Edge) {
        let cases: Vec<_> = cases.iter().map(|(case, edge)| (*case, self.edge(edge))).collect();
        let target = &self.function.blocks[rest.block];
        let is_never = target.insts.is_empty() && target.terminator == Terminator::Unreachable;
        let rest = (!is_never || cases.is_empty()).then(|| self.edge(rest));
        self.choose_case(value, &cases, rest, (0, self.function.type_of(value).mask()));
    }

    /// `range` is what the value is known to lie in.
    fn choose_case(
        &mut self,
        value: Value,
        cases: &[(u32, Block)],
        rest: Option<Block>,
        range: (u32, u32),
    ) {
        let ty = self.function.type_of(value);
        let constant = |number: u32| Value::int(ty, number);
        match (cases, rest) {
            ([], Some(only)) | (&[(_, only)], None) => return self.end(Exit::Jump(only)),
            (&[(case, only)], _) if range == (case, case) => return self.end(Exit::Jump(only)),
            _ => {}
        }
        let (first, last) = (cases[0].0, cases[cases.len() - 1].0);
        let next = self.new_block();
        let is_tree = cases.len() <= LARGEST_TREE
            && (rest.is_none() || range.1 - range.0 < cases.len() as u32);
        if cases.len() <= LONGEST_CHAIN {
            self.compare(Condition::Eq, value, constant(first), cases[0].1, next);
            self.block = next;
            let least = range.0.saturating_add(u32::from(range.0 == first));
            self.choose_case(value, &cases[1..], rest, (least, range.1));
        } else if !is_tree && ty.bytes() <= 2 && last - first < 128.min(4 * cases.len() as u32) {
            self.jump_table(self.data(value), cases, rest, range, next);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let other = self.new_block();
            self.compare(Condition::LtU, value, constant(upper[0].0), next, other);
            self.block = next;
            self.choose_case(value, lower, rest, (range.0, upper[0].0 - 1));
            self.block = other;
            self.choose_case(value, upper, rest, (upper[0].0, range.1));
        }
    }

    fn jump_table(
        &mut self,
        value: Data,
        cases: &[(u32, Block)],
        rest: Option<Block>,
        range: (u32, u32),
        inside: Block,
    ) {
        const SLACK: u32 = 2;
        let (first, last) = (cases[0].0, cases[cases.len() - 1].0);
        let near = |far: u32, edge: u32| {
            if far.abs_diff(edge) <= SLACK && last - first < 120 { far } else { edge }
        };
        let (first, last) = (near(range.0.min(first), first), near(range.1.max(last), last));
        let constant = |number: u32| value.alike(number as u16);
        let index = self.subtract(value, constant(first));
        match rest {
            Some(rest) if first > range.0 || last < range.1 => {
                self.compare_data(Condition::LeU, index, constant(last - first), inside, rest);
            }
            _ => self.end(Exit::Jump(inside)),
        }
        self.block = inside;
        self.scaled.clear();
        let address = self.element(Label::Cases(inside), 0, index, 2, last - first);
        self.push(Kind::JumpThrough, Data::NONE, Data::NONE, Data::NONE).address = Some(address);
        let target = |number| match cases.binary_search_by_key(&number, |&(case, _)| case) {
            Ok(found) => cases[found].1,
            Err(_) => rest.unwrap_or(cases[0].1),
        };
        self.end(Exit::Cases((first..=last).map(target).collect()));
    }
}

/// The same test against zero where there is one, since other instructions leave its flags.
fn toward_zero(condition: Condition, constant: Const) -> (Condition, Const) {
    use Condition::*;
    let is_sign = constant.unsigned() == constant.ty().sign_bit();
    let is_highest = constant.unsigned() == constant.ty().sign_bit() - 1;
    let condition = match (condition, constant.signed()) {
        (LtU, 1) | (LeU, 0) => Eq,
        (GeU, 1) | (GtU, 0) => Ne,
        (LtS, 1) => LeS,
        (GeS, 1) => GtS,
        (LeS, -1) => LtS,
        (GtS, -1) => GeS,
        (GeU, _) if is_sign => LtS,
        (LtU, _) if is_sign => GeS,
        (GtU, _) if is_highest => LtS,
        (LeU, _) if is_highest => GeS,
        _ => return (condition, constant),
    };
    (condition, Const::new(constant.ty(), 0))
}
