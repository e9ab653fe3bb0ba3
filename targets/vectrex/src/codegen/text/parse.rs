//! Reads the text form. An error quotes its line.

use super::kind_text;
use crate::codegen::code::{self, Code, Inst, Mode};
use crate::codegen::data::{Byte, Data, Variable};
use crate::codegen::low::{Address, Exit, Kind, Label, Routine, Shift, Step, Walk};
use crate::isa::{Mnemonic, Register};
use cranelift_entity::EntityRef;
use terzet_ir::text::Word;
use terzet_ir::{Block, Condition, Fault, Span};

pub fn parse_steps(text: &str) -> Result<Routine, String> {
    let parser = Parser::read(text, |parser, block, words| {
        let step = parser.step(words)?;
        parser.routine.blocks[block].steps.push(step);
        Some(())
    });
    Ok(parser?.routine)
}

/// The routine has no steps, and the order is that of the text.
pub fn parse_code(text: &str) -> Result<(Routine, Code, Vec<Block>), String> {
    let parser = Parser::read(text, |parser, block, words| {
        let inst = parser.inst(words)?;
        parser.code.blocks[block].insts.push(inst);
        Some(())
    });
    parser.map(|it| (it.routine, it.code, it.order))
}

/// Blocks and exits are written alike in both forms, so it gives them to both.
#[derive(Default)]
struct Parser {
    routine: Routine,
    code: Code,
    order: Vec<Block>,
}

type ReadAction = fn(&mut Parser, Block, &[&str]) -> Option<()>;

fn numbered<T: EntityRef>(word: &str, prefix: &str) -> Option<T> {
    Some(T::new(word.strip_prefix(prefix)?.parse().ok()?))
}

fn kind(word: &str) -> Option<Kind> {
    use Kind::*;
    let mut all = vec![Move, Borrow, Store, Add, AddSigned, Subtract, And, Or, Xor, Multiply];
    all.extend([SignExtend, TestBits, TestCarry, TestLess, JumpThrough, Call(Box::default())]);
    all.extend([false, true].map(|is_signed| TestOverflow { is_signed }));
    all.extend([Mnemonic::Rts, Mnemonic::Rti].map(|it| Return(it, Box::default())));
    let suffix = word.split_once('.').map_or("", |it| it.1);
    all.extend(Mnemonic::named(suffix).map(Modify));
    all.extend(Condition::named(suffix).map(Compare));
    if let Ok(count) = suffix.parse() {
        use self::Shift::*;
        all.extend([Left, Right, RightSigned].map(|direction| Shift(direction, count)));
    }
    all.into_iter().find(|kind| kind_text(kind) == word)
}

fn label(word: &str) -> Option<(Label, i32)> {
    let word = word.strip_prefix('@')?;
    let (name, offset) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
    let parameter = || {
        let (func, number) = name.split_once('_')?;
        Some(Label::Parameter(numbered(func, "param")?, number.parse().ok()?))
    };
    let label = (numbered(name, "field").map(Label::Field))
        .or(numbered(name, "fn").map(Label::Function))
        .or(numbered(name, "foreign").map(Label::Foreign))
        .or(numbered(name, "table").map(Label::Table))
        .or(numbered(name, "cases").map(Label::Cases))
        .or((name == "arguments").then_some(Label::Arguments))
        .or((name == "fill").then_some(Label::Fill))
        .or((name == "copy").then_some(Label::Copy))
        .or_else(parameter)?;
    Some((label, if offset.is_empty() { 0 } else { offset.parse().ok()? }))
}

impl Parser {
    fn read(text: &str, action: ReadAction) -> Result<Parser, String> {
        let mut parser = Parser::default();
        for line in text.lines().map(str::trim).filter(|it| !it.starts_with("//")) {
            let words: Vec<_> = line.split_whitespace().collect();
            parser.line(&words, action).ok_or_else(|| format!("cannot read `{line}`"))?;
        }
        Ok(parser)
    }

    fn line(&mut self, words: &[&str], action: ReadAction) -> Option<()> {
        match *words {
            [] => {}
            ["params", ref params @ ..] => {
                self.routine.params =
                    params.iter().map(|it| self.data(it)).collect::<Option<_>>()?
            }
            [word @ ("global" | "borrowed"), name, home] => {
                let (Label::Field(field), offset) = label(home)? else { return None };
                let variable = self.data(name)?.low.variable()?;
                let data = &mut self.routine.variables[variable];
                (data.global, data.is_borrowed) = (Some((field, offset)), word == "borrowed");
            }
            [first, ref rest @ ..] if let Some(name) = first.strip_suffix(':') => {
                let block = self.block(name)?;
                let runs = match rest {
                    [] => 1.0,
                    [runs] => runs.strip_prefix("runs=")?.parse().ok()?,
                    _ => return None,
                };
                (self.routine.runs[block], self.code.blocks[block].runs) = (runs, runs);
                self.order.push(block);
            }
            [first, ref rest @ ..] => {
                let block = *self.order.last()?;
                let Some(exit) = self.exit(first, rest) else { return action(self, block, words) };
                self.routine.blocks[block].exit = exit.clone();
                self.code.blocks[block].exit = exit;
                self.code.blocks[block].branch = Mnemonic::named(first).zip(Some(Span::default()));
            }
        }
        Some(())
    }

    fn block(&mut self, word: &str) -> Option<Block> {
        let block = numbered(word, "b")?;
        while !self.routine.blocks.is_valid(block) {
            self.routine.blocks.push(Default::default());
            self.code.blocks.push(code::BasicBlock::default());
        }
        Some(block)
    }

    fn exit(&mut self, word: &str, rest: &[&str]) -> Option<Exit> {
        if let ("fault", &[fault]) = (word, rest) {
            return Some(Exit::Fault(Fault::named(fault)?, Span::default()));
        }
        let targets: Vec<_> = rest.iter().map(|it| self.block(it)).collect::<Option<_>>()?;
        let is_branch = word == "branch" || Mnemonic::named(word).is_some();
        match (word, &targets[..]) {
            ("jump", &[target]) => Some(Exit::Jump(target)),
            ("cases", _) => Some(Exit::Cases(targets)),
            (_, &[yes, no]) if is_branch => Some(Exit::Branch(yes, no)),
            _ => None,
        }
    }

    fn step(&mut self, words: &[&str]) -> Option<Step> {
        let (result, words) = match words {
            [result, "=", rest @ ..] => (self.data(result)?, rest),
            _ => (Data::NONE, words),
        };
        let (name, words) = words.split_first()?;
        let mut step = Step::new(kind(name)?, result, Data::NONE, Data::NONE, Span::default());
        let bracket = words.iter().position(|it| it.starts_with('['));
        let (words, address) = words.split_at(bracket.unwrap_or(words.len()));
        for &word in words {
            match (word, word.split_once('=')) {
                ("carry_in", _) => step.takes_carry = true,
                ("carry_out", _) => step.gives_carry = true,
                ("short", _) => step.is_short = true,
                (_, Some((key, value))) => self.transfer(&mut step.kind, key, value)?,
                _ if step.left == Data::NONE => step.left = self.data(word)?,
                _ if step.right == Data::NONE => step.right = self.data(word)?,
                _ => return None,
            }
        }
        if !address.is_empty() {
            step.address = Some(self.address(address)?);
        }
        Some(step)
    }

    fn transfer(&mut self, kind: &mut Kind, key: &str, value: &str) -> Option<()> {
        let (Kind::Call(transfer) | Kind::Return(_, transfer)) = kind else { return None };
        match key {
            "shared" => transfer.shared.push(self.data(value)?),
            "changed" => transfer.changed.push(self.data(value)?.low.variable()?),
            "clobbers" => transfer.clobbers = self.data(value)?.low.as_constant()?,
            "high" => transfer.high_result = self.data(value)?,
            "table" => transfer.table = Some(numbered(value, "")?),
            _ => transfer.registers.push((Register::named(key)?, self.data(value)?)),
        }
        Some(())
    }

    fn address(&mut self, words: &[&str]) -> Option<Address> {
        let mut words = words.iter().map(|it| it.trim_matches(['[', ']']));
        let mut address = Address::at(self.data(words.next()?)?, None);
        while let Some(word) = words.next() {
            match word.split_once('=').unwrap_or((word, "")) {
                ("+", _) => address.index = self.data(words.next()?)?,
                ("volatile", _) => {}
                ("short", _) => address.is_short = true,
                ("middle", value) => address.middle = self.data(value)?,
                ("increment", size) => address.walk = Walk::After(size.parse().ok()?),
                ("decrement", size) => address.walk = Walk::Before(size.parse().ok()?),
                _ => address.field = Some(numbered(word, "field")?),
            }
        }
        Some(address)
    }

    fn inst(&mut self, words: &[&str]) -> Option<Inst> {
        let mnemonic = Mnemonic::named(words[0])?;
        let (mode, indirect) = match words[1..] {
            [] => (Mode::None, false),
            [it] => (self.mode(mnemonic, it.trim_matches(['[', ']']))?, it.starts_with('[')),
            _ => return None,
        };
        Some(Inst { mnemonic, mode, indirect, span: Span::default() })
    }

    fn mode(&mut self, mnemonic: Mnemonic, word: &str) -> Option<Mode> {
        let Some((offset, stepped)) = word.split_once(',') else {
            return Some(match word.split_at_checked(1)? {
                ("#", rest) => Mode::Immediate(self.data(rest)?),
                ("<", rest) => Mode::Home(self.data(rest)?),
                _ => Mode::Fixed(self.data(word)?),
            });
        };
        let base = Register::named(stepped.trim_matches(['+', '-']))?;
        let size = stepped.matches(['+', '-']).count() as u8;
        Some(match Register::named(offset) {
            Some(from) if matches!(mnemonic, Mnemonic::Tfr | Mnemonic::Exg) => {
                Mode::Pair(from, base)
            }
            Some(accumulator) => Mode::Accumulator(accumulator, base),
            None if stepped.ends_with('+') => Mode::PostIncrement(base, size),
            None if size > 0 => Mode::PreDecrement(base, size),
            None if offset.is_empty() => Mode::Offset(Data::number(0), base),
            None => Mode::Offset(self.data(offset)?, base),
        })
    }

    fn data(&mut self, word: &str) -> Option<Data> {
        if let Some((high, low)) = word.split_once(':') {
            return Some(Data::pair(self.byte(high)?, self.byte(low)?));
        }
        let hex = |digits| u16::from_str_radix(digits, 16).ok();
        Some(match word.split_at_checked(1)? {
            _ if let Some(whole) = word.strip_suffix(".hi") => Data::byte(self.data(whole)?.high),
            _ if let Some(whole) = word.strip_suffix(".lo") => Data::byte(self.data(whole)?.low),
            ("m", "em") => Data::LOADED_BYTE,
            ("m", "em16") => Data::LOADED_WORD,
            ("$", digits) if digits.len() == 2 => Data::small(hex(digits)? as u8),
            ("$", digits) if digits.len() == 4 => Data::number(hex(digits)?),
            ("@", _) => Data::address(self.routine.addresses.insert_full(label(word)?).0),
            (width @ ("t" | "w"), number) => {
                let variable: Variable = numbered(number, "")?;
                while !self.routine.variables.is_valid(variable) {
                    self.routine.fresh(false);
                }
                self.routine.variables[variable].wide |= width == "w";
                Data::of(variable, width == "w")
            }
            _ => return None,
        })
    }

    fn byte(&mut self, word: &str) -> Option<Byte> {
        self.data(word).filter(|it| !it.is_wide()).map(|it| it.low)
    }
}
