//! Float constants. The library's own code computes them, in the interpreter.

use super::Float;
use crate::body::{Argument, Body};
use crate::errors::{Checked, Problem};
use crate::exact::{Integer, Range};
use crate::operand::{Bundle, Operand, Scope, WideBits};
use crate::types::Type;
use terzet_ir::{Fault, Span, Type as Width, Value};

impl WideBits {
    /// From the scalars of an `f40` or a `Wide`, if they are all constant.
    pub(super) fn of(values: &[Value]) -> Option<WideBits> {
        let bits = |at: usize| values.get(at).map_or(Some(0), |it| Some(it.as_const()?.unsigned()));
        Some(WideBits { exponent: bits(0)? as u8, mantissa: bits(1)?, low: bits(2)? as u8 })
    }
}

impl<'a> Body<'_, 'a> {
    fn fold_into(
        &mut self,
        ty: &Type,
        span: Span,
        lower: impl FnOnce(&mut Body<'_, 'a>) -> Checked<Operand>,
    ) -> Checked<Bundle> {
        let mut body = self.cx.constant_body(Scope::of(crate::Modules::ROOT), span);
        let value = lower(&mut body)?;
        body.compute_now(value, ty, span)
    }

    pub(super) fn fold_scalar(
        &mut self,
        ty: &Type,
        span: Span,
        lower: impl FnOnce(&mut Body<'_, 'a>) -> Checked<Operand>,
    ) -> Checked<Operand> {
        let bits = self.fold_into(ty, span, lower)?.columns[0][0].as_const();
        Ok(Operand::constant(ty, bits.map_or(0, |bits| bits.unsigned()), span))
    }

    /// Runs the code that `lower` makes, and returns what it leaves in the accumulator.
    pub(super) fn fold(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Body<'_, 'a>) -> Checked<()>,
    ) -> Checked<WideBits> {
        let ty = self.cx.wide_type(span)?;
        let bundle =
            self.fold_into(&ty, span, |body| lower(body).and_then(|()| body.accumulator(span)))?;
        Ok(WideBits::of(&bundle.columns.concat()).expect("the interpreter gives constants"))
    }

    pub(super) fn round_constant(&mut self, bits: WideBits, span: Span) -> Checked<WideBits> {
        if bits.low == 0 {
            return Ok(bits);
        }
        self.fold(span, |body| {
            body.load_float(Float::Known(bits), span)?;
            body.perform("round", &[], span)?;
            body.check_float(&[Fault::Overflow], span)
        })
    }

    /// An integer of more than 32 bits is read as a literal is.
    pub(super) fn whole_constant(&mut self, value: i128, span: Span) -> Checked<WideBits> {
        let size = value.unsigned_abs();
        let bits = match Range::of_bits(32, false).contains(Range::only(size as i128)) {
            true => self.remembered(&size.to_string(), |this| {
                let size = Value::int(Width::I32, size as u32);
                this.fold(span, |body| body.perform("load_u32", &[size], span))
            })?,
            false => self.literal_bits(&size.to_string(), span)?,
        };
        if value < 0 { self.negate_constant(bits, span) } else { Ok(bits) }
    }

    pub(super) fn negate_constant(&mut self, bits: WideBits, span: Span) -> Checked<WideBits> {
        self.fold(span, |body| {
            body.load_float(Float::Known(bits), span)?;
            body.perform("negate", &[], span)
        })
    }

    /// `text` is a float or a decimal integer, as the lexer knows them, and may have a sign.
    pub fn float_literal(&mut self, text: &str, span: Span) -> Checked<Operand> {
        let bits = self.literal_bits(text.trim_start_matches('-'), span)?;
        let bits = if text.starts_with('-') { self.negate_constant(bits, span)? } else { bits };
        self.wide(Some(bits), span)
    }

    fn literal_bits(&mut self, text: &str, span: Span) -> Checked<WideBits> {
        let text = text.replace('_', "");
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, ""));
        let Some(exponent) = read_exponent(exponent) else {
            return self.cx.fail(span, Problem::Fault(Fault::Overflow));
        };
        let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        // BASIC counts in a byte.
        let power = exponent.wrapping_sub(decimals as i8);
        let digits = number.bytes().filter(u8::is_ascii_digit).map(|digit| (digit - b'0') as i8);
        let steps = digits.map(|digit| ("append_digit", digit)).chain([("scale", power)]);
        self.remembered(&text, |this| {
            this.cx.spend(text.len(), span)?;
            this.fold(span, |body| {
                body.perform("clear", &[], span)?;
                for (routine, number) in steps {
                    let item = body.cx.float_routine("float_text", routine, span)?;
                    let args =
                        [Operand::Integer(Integer::bare(number, span)), body.accumulator(span)?];
                    let args = args.map(|operand| Argument::Evaluated(operand, span));
                    body.call_function(item, args.into(), span)?;
                }
                body.check_float(&[Fault::Overflow], span)
            })
        })
    }

    fn remembered(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self) -> Checked<WideBits>,
    ) -> Checked<WideBits> {
        if let Some(&bits) = self.cx.float_literals.get(text) {
            return Ok(bits);
        }
        let bits = read(self)?;
        self.cx.float_literals.insert(text.to_string(), bits);
        Ok(bits)
    }
}

/// BASIC takes two digits. With more, a positive exponent overflows and a negative one is -100.
fn read_exponent(text: &str) -> Option<i8> {
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    match (digits.len(), text.starts_with('-')) {
        (3.., is_negative) => is_negative.then_some(-100),
        (_, true) => Some(-digits.parse().unwrap_or(0)),
        (_, false) => Some(digits.parse().unwrap_or(0)),
    }
}
