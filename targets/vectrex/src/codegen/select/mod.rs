//! Every way to carry out one step, given what the registers hold.
//!
//! Selection is written as if it knew the best way: wherever there is a choice it calls
//! [`Selector::choose`], and it gives up with `None` where a choice proves impossible. The search
//! runs it once for each sequence of choices.

mod arithmetic;
mod control;
mod registers;

pub use arithmetic::as_unary;

use super::code::{Inst, Mode, family};
use super::data::{Byte, Data};
use super::low::{Address, Kind, Step, Walk};
use super::search::Live;
use super::state::{State, lanes};
use crate::isa::Mnemonic::{self, *};
use crate::isa::Register::{B, D, X};
use terzet_ir::Span;

/// Past this many choices in one step, the first way is taken, which is always open.
const MOST_CHOICES: u32 = 12;

/// An odometer over sequences of choices, with a hexadecimal digit for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    taken: u64,
    limits: u64,
    depth: u32,
}

impl Choices {
    /// The sequence after the one that has just been tried.
    pub fn next(self) -> Option<Choices> {
        let digit = |digits: u64, place: u32| digits >> (4 * place) & 15;
        let has_more = |&place: &u32| digit(self.taken, place) + 1 < digit(self.limits, place);
        let unit = 1 << (4 * (0..self.depth).rev().find(has_more)?);
        Some(Choices { taken: (self.taken & (16 * unit - 1)) + unit, ..Choices::default() })
    }
}

/// What a step needs to know of the code around it.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The cells that are live after the step.
    pub live: Live<'a>,
    /// The cells that it reads.
    pub reads: &'a [Byte],
    /// The state that a test's likely successor expects, which may be better reached before it.
    pub goal: Option<&'a State>,
    /// The result is a global that gains nothing by waiting in a register.
    pub stores_at_once: bool,
}

pub struct Selector<'a> {
    pub state: State,
    pub choices: Choices,
    pub cycles: u32,
    pub bytes: u32,
    /// The lanes that the code changes.
    pub written: u8,
    /// What a test wants to be followed by.
    pub branch: Option<Mnemonic>,
    /// The search leaves this out, since it wants only the price.
    pub insts: Option<Vec<Inst>>,
    around: Surroundings<'a>,
    /// These are live after the step only because it writes them.
    results: [Data; 2],
    /// Lanes that hold an operand that is ready.
    locked: u8,
    /// Where the loaded operand lies.
    memory: Mode,
    /// The lanes that the result takes, and those that an instruction has since begun to fill.
    claimed: u8,
    spoilt: u8,
    /// An instruction has indexed by a spoilt accumulator, so this way is no way.
    is_unsound: bool,
    keeps_carry: bool,
    span: Span,
}

impl<'a> Selector<'a> {
    pub fn new(state: State, choices: Choices, around: Surroundings<'a>) -> Selector<'a> {
        Selector {
            state,
            choices,
            cycles: 0,
            bytes: 0,
            written: 0,
            branch: None,
            insts: None,
            around,
            results: [Data::NONE; 2],
            locked: 0,
            memory: Mode::None,
            claimed: 0,
            spoilt: 0,
            is_unsound: false,
            keeps_carry: false,
            span: Span::default(),
        }
    }

    pub fn step(&mut self, step: &Step) -> Option<()> {
        self.span = step.span;
        self.keeps_carry = step.takes_carry;
        self.results = [step.result, step.transfer().map_or(Data::NONE, |call| call.high_result)];
        // A load or a store would clear V.
        if step.is_test() && !step.tests_overflow() {
            self.anticipate()?;
        }
        if let Some(address) = &step.address {
            self.memory = self.address(address)?;
        }
        match &step.kind {
            Kind::Move => self.copy(step),
            Kind::Borrow => step.result.low.variable().map(|it| self.state.forget(it)),
            Kind::Store => self.store(step),
            Kind::Modify(mnemonic) => {
                self.emit(*mnemonic, self.memory);
                Some(())
            }
            Kind::Add | Kind::Subtract if step.result.is_wide() => self.add_words(step),
            Kind::Add | Kind::Subtract | Kind::And | Kind::Or | Kind::Xor => self.combine(step),
            Kind::AddSigned => self.add_signed(step),
            Kind::Shift(direction, count) => self.shift(step, *direction, *count),
            Kind::Multiply => self.multiply(step),
            Kind::SignExtend => self.sign_extend(step),
            Kind::Compare(condition) => self.compare(step, *condition),
            Kind::TestBits => self.test_bits(step),
            Kind::TestCarry | Kind::TestOverflow { .. } => {
                let is_signed = step.kind == Kind::TestOverflow { is_signed: true };
                self.branch = Some(if is_signed { Bvs } else { Bcs });
                Some(())
            }
            Kind::TestLess => {
                self.branch = Some(Blt);
                Some(())
            }
            Kind::JumpThrough => {
                self.emit_with(Jmp, self.memory, true);
                Some(())
            }
            Kind::Call(transfer) => self.call(step, transfer),
            Kind::Return(mnemonic, transfer) => self.leave(*mnemonic, transfer),
        }
        .filter(|()| !self.is_unsound)?;
        if self.around.stores_at_once {
            step.result.bytes().for_each(|cell| self.clean(cell));
        }
        let live = self.around.live;
        self.state.retain(|cell| live.contains(cell));
        Some(())
    }

    /// One of `count` ways to go on.
    fn choose(&mut self, count: usize) -> usize {
        let Choices { taken, limits, depth } = &mut self.choices;
        if *depth == MOST_CHOICES {
            return 0;
        }
        *limits |= (count as u64) << (4 * *depth);
        *depth += 1;
        (*taken >> (4 * (*depth - 1)) & 15) as usize
    }

    fn either(&mut self) -> bool {
        self.choose(2) == 1
    }

    fn emit(&mut self, mnemonic: Mnemonic, mode: Mode) {
        self.emit_with(mnemonic, mode, false);
    }

    fn emit_with(&mut self, mnemonic: Mnemonic, mode: Mode, indirect: bool) {
        self.is_unsound |= matches!(mode, Mode::Accumulator(by, _) if lanes(by) & self.spoilt != 0);
        self.spoilt = self.claimed;
        let inst = Inst { mnemonic, mode, indirect, span: self.span };
        let (cycles, bytes) = inst.price();
        self.cycles += cycles;
        self.bytes += bytes;
        if let Some(insts) = &mut self.insts {
            insts.push(inst);
        }
        if !matches!(mnemonic, Tfr | Exg | Abx | Leau) {
            self.state.set_flags(Data::NONE);
        }
    }

    /// Readies the registers that an address needs. There is always a way that takes only X.
    fn address(&mut self, address: &Address) -> Option<Mode> {
        let Address { base, index, .. } = *address;
        if index.as_number() == Some(0) && base.is_constant() {
            return Some(Mode::Fixed(base));
        }
        if index.is_constant() {
            return self.through_pointer(address);
        }
        let (is_byte, small) = (index.high == Byte::ZERO, Data::byte(index.low));
        match self.choose(if address.is_short || address.middle != Data::NONE { 3 } else { 2 }) {
            2 if !address.is_short => self.around_middle(address.middle, small),
            0 if is_byte => {
                self.hold(X, base)?;
                self.load(B, small)?;
                self.vacate(lanes(X));
                self.emit(Abx, Mode::None);
                self.state.clear(lanes(X));
                Some(Mode::Offset(Data::number(0), X))
            }
            0 => Some(Mode::Offset(base, self.hold_pointer(index)?)),
            1 if address.is_short => {
                let pointer = self.hold_pointer(base)?;
                Some(Mode::Accumulator(self.hold_byte(small)?, pointer))
            }
            _ if address.is_short && self.state.held[0] != Byte::ZERO => None,
            _ => {
                let pointer = self.hold_pointer(base)?;
                self.hold(D, index)?;
                Some(Mode::Accumulator(D, pointer))
            }
        }
    }

    fn around_middle(&mut self, middle: Data, index: Data) -> Option<Mode> {
        let pointer = self.hold_pointer(middle)?;
        let register = self.hold_byte(index)?;
        self.vacate(lanes(register));
        self.emit(if register == B { Eorb } else { Eora }, Mode::Immediate(Data::small(0x80)));
        self.state.clear(lanes(register));
        Some(Mode::Accumulator(register, pointer))
    }

    fn through_pointer(&mut self, address: &Address) -> Option<Mode> {
        let pointer = self.hold_pointer(address.base)?;
        let mode = match address.walk {
            Walk::Stay => return Some(Mode::Offset(address.index, pointer)),
            Walk::After(size) => Mode::PostIncrement(pointer, size),
            Walk::Before(size) => Mode::PreDecrement(pointer, size),
        };
        self.written |= lanes(pointer);
        self.define(pointer, address.base);
        Some(mode)
    }

    fn copy(&mut self, step: &Step) -> Option<()> {
        let (result, source) = (step.result, step.left);
        if source == Data::small(0) && self.either() {
            self.emit(Clr, Mode::Home(result));
            self.state.forget(result.low.variable()?);
            return Some(());
        }
        let register = self.any_register(source, true);
        if source.has_loaded() {
            self.fetch_last(register, source)?;
        } else {
            self.load(register, source)?;
        }
        let is_kept = source.is_constant() || source.bytes().any(|byte| self.survives(byte));
        if is_kept && self.either() {
            self.emit(family::store(register), Mode::Home(result));
            self.state.forget(result.low.variable()?);
            return Some(());
        }
        // Only the name changes, so no lane is written.
        let written = self.written;
        self.destroy(register)?;
        self.written = written;
        let (zero, sign) = (self.state.zero == source, self.state.sign == source.top());
        self.define(register, result);
        if zero {
            self.state.zero = result;
        }
        if sign {
            self.state.sign = result.top();
        }
        Some(())
    }

    fn store(&mut self, step: &Step) -> Option<()> {
        let is_plain = step.address.is_some_and(|address| address.field.is_some());
        if step.left == Data::small(0) && is_plain && self.either() {
            self.emit(Clr, self.memory);
            return Some(());
        }
        let register = self.any_register(step.left, false);
        self.load(register, step.left)?;
        self.apart_from_walk(register)?;
        self.emit(family::store(register), self.memory);
        self.state.set_flags(step.left);
        Some(())
    }
}
