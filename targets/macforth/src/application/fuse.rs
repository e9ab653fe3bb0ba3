//! Joins neighbouring words into single tokens, as they are appended to a thread.

use crate::kernel::{Action, Code, Source};
use crate::m68000::Condition;
use crate::primitive::Primitive;
use crate::threaded::Word;

/// A source, with the number or address that it stands for or that follows the token.
#[derive(Clone, Copy)]
pub struct Operand {
    pub source: Source,
    pub number: i32,
}

#[derive(Clone, Copy)]
pub enum Token {
    Call(Word),
    Kernel(Fused),
}

#[derive(Clone, Copy)]
pub struct Fused {
    pub second: Option<Operand>,
    pub top: Option<Operand>,
    pub action: Action,
    pub argument: Argument,
}

/// What follows a token for the sake of its action.
#[derive(Clone, Copy)]
pub enum Argument {
    None,
    Number(i32),
    /// A branch to the token with this index.
    Target(usize),
}

impl Operand {
    pub fn literal(number: i32) -> Operand {
        let source = if i16::try_from(number).is_ok() { Source::Short } else { Source::Full };
        Operand { source, number }
    }

    pub fn small(number: i8) -> Operand {
        Operand { source: Source::Small(number), number: number.into() }
    }

    pub fn cell(source: Source) -> Operand {
        Operand { source, number: 0 }
    }

    fn as_number(self) -> Option<i32> {
        matches!(self.source, Source::Small(_) | Source::Short | Source::Full)
            .then_some(self.number)
    }

    /// The bytes that it adds after the token.
    pub fn inline(&self) -> impl Iterator<Item = u8> + use<> {
        let bytes = match self.source {
            Source::Full => 4,
            Source::Short | Source::Variable(_) => 2,
            _ => 0,
        };
        self.number.to_be_bytes().into_iter().skip(4 - bytes)
    }
}

impl Token {
    pub fn fused(&self) -> Option<Fused> {
        if let Token::Kernel(fused) = self { Some(*fused) } else { None }
    }
}

impl Fused {
    pub fn code(&self) -> Code {
        let source = |operand: Option<Operand>| operand.map(|operand| operand.source);
        Code { second: source(self.second), top: source(self.top), action: self.action }
    }
}

impl From<Action> for Fused {
    fn from(action: Action) -> Fused {
        Fused { second: None, top: None, action, argument: Argument::None }
    }
}

#[derive(Default)]
pub struct Thread {
    pub tokens: Vec<Token>,
    /// A branch arrives at this token, so it must not be joined to any before it.
    floor: usize,
}

impl Thread {
    /// The index of the next token, to which a branch may go.
    pub fn label(&mut self) -> usize {
        self.floor = self.tokens.len();
        self.floor
    }

    /// Makes the branch at `index` go to the next token.
    pub fn resolve(&mut self, index: usize) {
        let target = self.label();
        if let Token::Kernel(branch) = &mut self.tokens[index] {
            branch.argument = Argument::Target(target);
        }
    }

    pub fn push(&mut self, operand: Operand) {
        self.tokens.push(Token::Kernel(Fused { top: Some(operand), ..Action::Push.into() }));
    }

    /// Appends an action with whatever sources stand before it, and returns its index.
    pub fn act(&mut self, action: Action, argument: Argument) -> usize {
        self.finish(Fused { argument, ..action.into() })
    }

    pub fn primitive(&mut self, primitive: Primitive) {
        use Primitive as P;
        let fetches =
            matches!(primitive, P::Fetch | P::FetchByte | P::FetchWord | P::FetchSignedWord);
        let stores =
            matches!(primitive, P::Store | P::AddStore | P::StoreByte | P::StoreWord | P::Off);
        let number = self.last_pushed().and_then(Operand::as_number);
        let pushed = |operand| Fused { top: Some(operand), ..Action::Push.into() };
        let joined = match (primitive, number) {
            (_, Some(number)) if fetches => {
                Some(pushed(Operand { source: Source::Variable(primitive), number }))
            }
            (P::Pick, Some(n @ 1..=100)) => {
                Some(pushed(Operand::cell(Source::Stacked(n as u8 - 1))))
            }
            (P::Scale, Some(count @ -31..=31)) => {
                self.tokens.pop();
                return self.shift(count as i8);
            }
            (P::Add, Some(offset)) if let Some(base) = self.number_before_last() => {
                self.tokens.pop();
                Some(pushed(Operand::literal(base.wrapping_add(offset))))
            }
            (P::Add, _) if let Some(sum) = self.index_added_twice() => {
                self.tokens.pop();
                Some(sum)
            }
            (P::MultiplyWords, Some(1)) => Some(Action::SignExtend.into()),
            (P::Drop, _) if self.last_is(P::Swap) => Some(Action::Nip.into()),
            _ if fetches || stores => self.displaced(primitive),
            _ => None,
        };
        self.tokens.truncate(self.tokens.len() - usize::from(joined.is_some()));
        self.finish(joined.unwrap_or(Action::Primitive(primitive).into()));
    }

    /// Appends a branch that is taken if the flag is false, and returns its index.
    pub fn branch_unless(&mut self, argument: Argument) -> usize {
        let mut test = Fused { argument, ..Action::Test(Condition::Ne).into() };
        while let (Action::Test(when @ (Condition::Ne | Condition::Eq)), None) =
            (test.action, test.top)
            && let Some(last) = self.last()
            && let Some(action) = as_branch(last.action, when == Condition::Ne)
        {
            self.tokens.pop();
            test = Fused { action, argument, ..last };
        }
        self.finish(test)
    }

    fn shift(&mut self, count: i8) {
        match self.last().map(|last| (last, last.action, last.top.map(|top| top.source))) {
            Some((_, Action::Push, Some(Source::Returned(depth)))) if count == 1 => {
                self.tokens.pop();
                self.push(Operand::cell(Source::Doubled(depth)));
            }
            Some((last, Action::Shift(before), _))
                if before.signum() == count.signum() && (before + count).abs() < 32 =>
            {
                self.tokens.pop();
                self.finish(Fused { action: Action::Shift(before + count), ..last });
            }
            _ => {
                self.act(Action::Shift(count), Argument::None);
            }
        }
    }

    /// Joins a fetch or a store to the addition of a number that made its address.
    fn displaced(&self, access: Primitive) -> Option<Fused> {
        let sum = self.last().filter(|_| self.last_is(Primitive::Add))?;
        let (index, number) = match sum.second.and_then(Operand::as_number) {
            Some(number) => (sum.top, number),
            None => (sum.second, sum.top?.as_number()?),
        };
        let (action, argument) = (Action::Displaced(access), Argument::Number(number));
        Some(Fused { second: None, top: index, action, argument })
    }

    /// The sum in `I+ I+`, which indexes an array of words.
    fn index_added_twice(&self) -> Option<Fused> {
        let is_index = |it: Fused| it.top.is_some_and(|top| top.source == Source::Returned(0));
        let sum = self.before_last().filter(|it| it.action == Action::Primitive(Primitive::Add))?;
        (is_index(sum) && self.last_pushed()?.source == Source::Returned(0))
            .then_some(Fused { top: Some(Operand::cell(Source::Doubled(0))), ..sum })
    }

    fn finish(&mut self, mut fused: Fused) -> usize {
        let sources = fused.action.sources();
        if sources > 0 && fused.top.is_none() {
            fused.top = self.take_pushed();
        }
        // A copy of the cell that was just pushed needs that cell on the stack.
        if sources > 1
            && fused.second.is_none()
            && let Some(top) = fused.top.as_mut().filter(|top| top.source != Source::Stacked(0))
        {
            fused.second = self.take_pushed();
            if let (Some(_), Source::Stacked(depth)) = (fused.second, &mut top.source) {
                *depth -= 1;
            }
        }
        self.tokens.push(Token::Kernel(fused));
        self.tokens.len() - 1
    }

    fn last(&self) -> Option<Fused> {
        self.tokens[self.floor..].last()?.fused()
    }

    fn last_is(&self, primitive: Primitive) -> bool {
        self.last().is_some_and(|last| last.action == Action::Primitive(primitive))
    }

    fn last_pushed(&self) -> Option<Operand> {
        self.last().filter(|last| last.action == Action::Push)?.top
    }

    fn before_last(&self) -> Option<Fused> {
        match self.tokens[self.floor..] {
            [.., Token::Kernel(fused), _] => Some(fused),
            _ => None,
        }
    }

    fn number_before_last(&self) -> Option<i32> {
        self.before_last().filter(|it| it.action == Action::Push)?.top?.as_number()
    }

    fn take_pushed(&mut self) -> Option<Operand> {
        let operand = self.last_pushed()?;
        self.tokens.pop();
        Some(operand)
    }
}

/// The branch that goes on when the flag that `action` makes is `wanted`.
fn as_branch(action: Action, wanted: bool) -> Option<Action> {
    use Condition::*;
    let Action::Primitive(primitive) = action else { return None };
    let either = |holds, fails| if wanted { holds } else { fails };
    Some(match primitive {
        Primitive::Equal => Action::Compare(either(Eq, Ne)),
        Primitive::Subtract | Primitive::Xor => Action::Compare(either(Ne, Eq)),
        Primitive::Less => Action::Compare(either(Lt, Ge)),
        Primitive::Greater => Action::Compare(either(Gt, Le)),
        Primitive::IsZero => Action::Test(either(Eq, Ne)),
        Primitive::IsNegative => Action::Test(either(Lt, Ge)),
        Primitive::IsPositive => Action::Test(either(Gt, Le)),
        Primitive::CopyIfTrue => Action::TestKept(either(Ne, Eq)),
        Primitive::And => Action::TestBits(either(Ne, Eq)),
        _ => return None,
    })
}
