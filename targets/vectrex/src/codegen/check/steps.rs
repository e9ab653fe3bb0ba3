//! Runs a routine's steps, which say what the instructions should compute.

use super::arithmetic::{Addition, Value};
use super::instructions::{Action, decode};
use super::state::Place;
use super::term::{Operator, Term};
use super::walk::{Checker, Outcome};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Address, Exit, Kind, Shift, Step, Transfer, Walk};
use crate::isa::Mnemonic;
use terzet_ir::{Block, Condition, Fault};

/// What the instructions must do next.
pub enum Expected<'a> {
    Arrival(Block),
    Store {
        address: Value,
        value: Value,
        place: Address,
    },
    Call {
        target: Value,
        result: Data,
        transfer: &'a Transfer,
    },
    Return(Mnemonic, &'a Transfer),
    /// The terms are ways to write one condition.
    Branch(Vec<Term>, Block, Block),
    Cases(Value, &'a [Block]),
    Fault(Fault),
    /// The program never gets here.
    Anything,
}

impl<'a> Checker<'a> {
    /// Stops early on arriving at the block `until`.
    pub fn run_steps(&mut self, until: Option<Block>) -> Outcome<Expected<'a>> {
        let blocks = &self.routine.blocks;
        for _ in 0..=blocks.len() {
            let block = self.path.block;
            if self.path.steps_done.is_none() && until == Some(block) {
                return Ok(Expected::Arrival(block));
            }
            let done = self.path.steps_done.unwrap_or(0);
            for (number, step) in blocks[block].steps.iter().enumerate().skip(done) {
                self.path.steps_done = Some(number + 1);
                if let Some(expected) = self.step(step) {
                    return Ok(expected);
                }
            }
            match blocks[block].exit {
                Exit::Jump(target) => self.path.enter(target),
                // Its arms proved to need the same instructions, so those must serve both.
                Exit::Branch(yes, no) => {
                    self.path.enter(no);
                    self.forks.extend((yes != no).then(|| self.path.clone()));
                    self.path.enter(yes);
                }
                Exit::Fault(fault, _) => return Ok(Expected::Fault(fault)),
                Exit::Cases(_) | Exit::Leave => return Ok(Expected::Anything),
            }
        }
        Err("the instructions leave an endless loop".into())
    }

    fn step(&mut self, step: &'a Step) -> Option<Expected<'a>> {
        let address = step.address.map(|place| self.reach(place));
        if step.kind == Kind::JumpThrough {
            let Exit::Cases(cases) = &self.routine.blocks[self.path.block].exit else {
                unreachable!("the step ends its block")
            };
            return Some(Expected::Cases(self.loaded(step, address?, true), cases));
        }
        let operands = [step.left, step.right];
        let loaded = address.filter(|_| operands.iter().any(|it| it.has_loaded()));
        let loaded = loaded.map(|at| self.loaded(step, at, operands.contains(&Data::LOADED_WORD)));
        let [left, right] = operands.map(|it| self.operand(it, loaded));
        let carry = step.takes_carry.then(|| self.step_carry());
        let result = match &step.kind {
            Kind::Move => left,
            Kind::Borrow => self.in_home(step.result),
            Kind::Store => {
                return Some(Expected::Store {
                    address: address?,
                    value: left,
                    place: step.address?,
                });
            }
            &Kind::Modify(mnemonic) => {
                let Some((Action::Change(change), _)) = decode(mnemonic) else { return None };
                let old = self.loaded(step, address?, false);
                let value = Value::byte(self.change(change, old.low, None).0);
                return Some(Expected::Store { address: address?, value, place: step.address? });
            }
            Kind::Add => self.sum(step, Addition { carry, ..Addition::plus(left, right) }),
            Kind::Subtract => self.sum(step, Addition { carry, ..Addition::minus(left, right) }),
            Kind::AddSigned => {
                let right = self.terms.extend(right.low, true);
                self.terms.add(Addition::plus(left, right)).0
            }
            Kind::And => self.terms.apply(Operator::And, left.low, right.low),
            Kind::Or => self.terms.apply(Operator::Or, left.low, right.low),
            Kind::Xor => self.terms.apply(Operator::Xor, left.low, right.low),
            Kind::Multiply => self.terms.apply(Operator::Multiply, left.low, right.low),
            Kind::SignExtend => self.terms.extend(left.low, true),
            &Kind::Shift(direction, count) => {
                (0..count).fold(left, |value, _| self.shift(value, direction, step.takes_carry))
            }
            Kind::Call(transfer) => {
                return Some(Expected::Call { target: left, result: step.result, transfer });
            }
            Kind::Return(mnemonic, transfer) => return Some(Expected::Return(*mnemonic, transfer)),
            _ => return self.test(step, Addition { carry, ..Addition::minus(left, right) }),
        };
        self.assign(step.result, result);
        None
    }

    fn test(&mut self, step: &Step, difference: Addition) -> Option<Expected<'a>> {
        let block = self.path.block;
        let (&Exit::Branch(yes, no), &Exit::Branch(one, other)) =
            (&self.routine.blocks[block].exit, &self.compiled.code.blocks[block].exit)
        else {
            return None;
        };
        let Addition { left, right, .. } = difference;
        let truths = match step.kind {
            Kind::Compare(condition) if step.takes_carry => {
                let top = self.terms.top_of(difference);
                vec![self.terms.holds(condition, top)]
            }
            Kind::Compare(sign @ (Condition::LtS | Condition::GeS))
                if step.right.as_number() == Some(0) =>
            {
                let top = self.terms.against_zero(Value::byte(left.top()));
                vec![self.terms.holds(sign, difference), self.terms.holds(sign, top)]
            }
            Kind::Compare(condition) => vec![self.terms.holds(condition, difference)],
            Kind::TestBits => {
                let common = self.terms.apply(Operator::And, left.low, right.low);
                let common = self.terms.against_zero(common);
                vec![self.terms.holds(Condition::Ne, common)]
            }
            Kind::TestOverflow { is_signed: true } => vec![self.terms.overflows(self.path.sum?)],
            Kind::TestLess => {
                let sum = self.path.sum?;
                [sum, self.terms.top_of(sum)].map(|it| self.terms.holds(Condition::LtS, it)).into()
            }
            _ => vec![self.step_carry()],
        };
        (one != other).then_some(Expected::Branch(truths, yes, no))
    }

    fn step_carry(&mut self) -> Term {
        self.path.carry.unwrap_or_else(|| self.path.state.fresh(&mut self.terms))
    }

    fn sum(&mut self, step: &Step, sum: Addition) -> Value {
        if step.is_short {
            self.path.short_sums.push((sum.left, sum.right.low));
        }
        let (result, carry) = self.terms.add(sum);
        (self.path.sum, self.path.carry) = (Some(sum), Some(carry));
        result
    }

    fn shift(&mut self, value: Value, direction: Shift, takes_carry: bool) -> Value {
        let carry = takes_carry.then(|| self.step_carry());
        let (result, carry) = if direction == Shift::Left {
            self.terms.add(Addition { carry, ..Addition::plus(value, value) })
        } else {
            let is_signed = direction == Shift::RightSigned && !takes_carry;
            let (top, carry) = self.terms.halve(value.top(), is_signed, carry);
            let low = value.is_wide().then(|| self.terms.halve(value.low, false, Some(carry)));
            low.map_or((Value::byte(top), carry), |(low, it)| (Value { high: Some(top), low }, it))
        };
        self.path.carry = Some(carry);
        result
    }

    fn reach(&mut self, place: Address) -> Value {
        let [base, index] = [place.base, place.index].map(|it| self.operand(it, None));
        if place.is_short {
            self.path.short_sums.push((base, index.low));
        }
        let stride = match place.walk {
            Walk::Stay => return self.terms.add(Addition::plus(base, index)).0,
            Walk::After(size) => i64::from(size),
            Walk::Before(size) => -i64::from(size),
        };
        let moved = self.terms.offset(base, stride);
        self.assign(place.base, moved);
        if stride < 0 { moved } else { base }
    }

    fn loaded(&mut self, step: &Step, address: Value, is_wide: bool) -> Value {
        if step.address.is_some_and(|it| it.field.is_none()) {
            self.path.volatile_reads.push(address);
        }
        self.load(address, is_wide)
    }

    pub fn operand(&mut self, data: Data, loaded: Option<Value>) -> Value {
        if let Some(address) = data.as_address() {
            return self.constant(&self.marks.addresses[address], true);
        }
        let mut byte = |byte: Byte| match loaded {
            Some(loaded) if byte == Data::LOADED_WORD.high => loaded.top(),
            Some(loaded) if byte == Data::LOADED_WORD.low => loaded.low,
            _ if byte.cell().is_some() => self.path.state.read(&mut self.terms, Place::Cell(byte)),
            _ => self.terms.number(byte.as_constant().unwrap_or(0).into()),
        };
        Value { high: data.is_wide().then(|| byte(data.high)), low: byte(data.low) }
    }

    pub fn assign(&mut self, variable: Data, value: Value) {
        self.path.state.places.extend(variable.bytes().map(Place::Cell).zip(value.bytes()));
    }

    /// What the memory of a global holds now.
    pub fn in_home(&mut self, global: Data) -> Value {
        self.read_home(self.homes[&global.top()], global.is_wide())
    }
}
