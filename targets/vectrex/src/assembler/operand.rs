//! Instructions and their operands in assembly text.

use super::error;
use super::expression::Scope;
use super::tokens::{Line, Token};
use crate::isa::{Indexed, Instruction, Mnemonic, Mode, Operand, Register, RegisterList};
use itertools::Itertools;
use terzet_backend::BuildError;

impl Scope<'_> {
    pub fn instruction(
        &self,
        mnemonic: Mnemonic,
        line: &mut Line<'_>,
    ) -> Result<Instruction, BuildError> {
        let operand = match mnemonic.forms()[0].mode {
            Mode::Inherent => Operand::None,
            Mode::Relative8 | Mode::Relative16 => Operand::Relative(self.expression(line)?),
            Mode::List => Operand::List(register_list(mnemonic, line)?),
            Mode::Pair => {
                let from = register(line)?;
                line.expect(",")?;
                Operand::Pair(from, register(line)?)
            }
            _ => self.memory_operand(line)?,
        };
        let instruction = mnemonic.with(operand);
        if instruction.form().is_none() {
            let forms = mnemonic.forms().iter().map(|form| example(form.mode)).join(" or ");
            let message = format!("`{mnemonic}` cannot take this operand");
            return Err(error(line.span, message, Some(&format!("it takes {forms}"))));
        }
        Ok(instruction)
    }

    fn memory_operand(&self, line: &mut Line<'_>) -> Result<Operand, BuildError> {
        Ok(if line.accept("#") {
            Operand::Immediate(self.expression(line)?)
        } else if line.accept("<") {
            Operand::Direct(self.expression(line)?)
        } else if line.accept(">") {
            Operand::Extended(self.expression(line)?)
        } else if line.accept("[") {
            let index = self.index(line)?;
            line.expect("]")?;
            Operand::Indirect(index)
        } else {
            match self.index(line)? {
                Indexed::Absolute(address) => Operand::Extended(address),
                index => Operand::Indexed(index),
            }
        })
    }

    fn index(&self, line: &mut Line<'_>) -> Result<Indexed, BuildError> {
        if line.accept(",") {
            return stepping(line);
        }
        if let Some(Token::Name(name)) = line.peek(0)
            && let Some(offset @ (Register::A | Register::B | Register::D)) = Register::named(name)
            && line.peek(1) == Some(Token::Sign(","))
        {
            line.skip();
            line.skip();
            return Ok(Indexed::Accumulator(offset, base(line)?));
        }
        let value = self.expression(line)?;
        if !line.accept(",") {
            return Ok(Indexed::Absolute(value));
        }
        if matches!(line.peek(0), Some(Token::Name(name)) if name.eq_ignore_ascii_case("pcr")) {
            line.skip();
            return Ok(Indexed::PcRelative(value));
        }
        Ok(Indexed::Offset(value, base(line)?))
    }
}

/// What follows the comma of an index that has no offset.
fn stepping(line: &mut Line<'_>) -> Result<Indexed, BuildError> {
    let down = u8::from(line.accept("-")) + u8::from(line.accept("-"));
    let base = base(line)?;
    if down > 0 {
        return Ok(Indexed::PreDecrement(base, down));
    }
    Ok(match u8::from(line.accept("+")) + u8::from(line.accept("+")) {
        0 => Indexed::Offset(Default::default(), base),
        up => Indexed::PostIncrement(base, up),
    })
}

fn register(line: &mut Line<'_>) -> Result<Register, BuildError> {
    let expected = line.expected("a register");
    Register::named(line.name("a register")?).ok_or(expected)
}

fn base(line: &mut Line<'_>) -> Result<Register, BuildError> {
    let expected = line.expected("x, y, u or s");
    match register(line) {
        Ok(base @ (Register::X | Register::Y | Register::U | Register::S)) => Ok(base),
        _ => Err(expected),
    }
}

fn register_list(mnemonic: Mnemonic, line: &mut Line<'_>) -> Result<RegisterList, BuildError> {
    let on_s = matches!(mnemonic, Mnemonic::Pshs | Mnemonic::Puls);
    let stack = if on_s { Register::S } else { Register::U };
    let registers = line.list(register)?;
    if registers.contains(&stack) {
        return Err(error(line.span, format!("`{mnemonic}` cannot move {stack} itself"), None));
    }
    Ok(RegisterList::of(&registers))
}

fn example(mode: Mode) -> &'static str {
    match mode {
        Mode::Immediate8 | Mode::Immediate16 => "`#value`",
        Mode::Direct => "`<address`",
        Mode::Indexed => "an index such as `2,x` or `[,x++]`",
        Mode::Pair => "two registers of one size",
        _ => "`address`",
    }
}
