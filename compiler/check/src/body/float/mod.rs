//! `f40`, as calls of the library's `float_accumulator.terz`.
//!
//! A stored `f40` is a struct of the library's, so memory needs to know nothing of it. A value that
//! still has its rounding byte is an [`Operand::Wide`]. Unless it is a constant it lives in the
//! accumulator, and must be used or stored before anything else is evaluated.

mod calls;
mod constant;
mod formula;
mod memory;
mod operation;

use super::{Argument, Body};
use crate::errors::{Checked, Problem};
use crate::exact::{Integer, Range};
use crate::operand::{Access, Bundle, Location, Operand, Wide, WideBits};
use crate::program::Checks;
use crate::types::{FloatKind, IntType, Type};
use terzet_ir::{Condition, Fault, Op, Span, Type as Width, Value};
use terzet_syntax::ast::{self, Expr};

const ACCUMULATOR: &str = "float_accumulator";
const SIGN: u32 = 1 << 31;

/// In the order of the library's numbers, which start at 1.
const FAULTS: [Fault; 3] = [Fault::DivisionByZero, Fault::Overflow, Fault::IllegalQuantity];

/// Where a number is to be found.
#[derive(Clone)]
enum Float {
    Known(WideBits),
    Accumulator,
    Stored(Packed),
    /// Stored, and left there until a routine wants it.
    InMemory(Location),
    /// The three scalars of the library's `Wide`.
    Spilled([Value; 3]),
    Whole(Integer),
}

/// The exponent and the mantissa of a rounded value.
type Packed = [Value; 2];

impl Operand {
    pub fn is_float(&self) -> bool {
        self.ty().is_some_and(|ty| ty.float().is_some())
    }
}

impl WideBits {
    fn values(self) -> [Value; 3] {
        let byte = |byte: u8| Value::int(Width::I8, byte);
        [byte(self.exponent), Value::int(Width::I32, self.mantissa), byte(self.low)]
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads a float or an integer now.
    fn float(&mut self, operand: Operand, span: Span) -> Checked<Float> {
        let is_constant = match &operand {
            Operand::Place(location) => location.region.access == Access::Constant,
            other => other.is_constant(),
        };
        let ty = match operand {
            Operand::Wide(Wide { bits, .. }) => {
                return Ok(bits.map_or(Float::Accumulator, Float::Known));
            }
            Operand::Integer(integer) => {
                return match integer.constant() {
                    Some(value) => self.whole_constant(value, span).map(Float::Known),
                    None => Ok(Float::Whole(integer)),
                };
            }
            Operand::Place(location) if Self::leaves_in_memory(&location) => {
                return Ok(Float::InMemory(location));
            }
            _ if let Some(ty) = operand.ty().filter(|ty| ty.float().is_some()) => ty,
            other => return self.cx.mismatch(span, "`f40` or an integer", &other),
        };
        let values = self.bundle(operand, &ty, span)?.columns.concat();
        Ok(match (WideBits::of(&values).filter(|_| is_constant), &values[..]) {
            (Some(bits), _) => Float::Known(bits),
            (_, &[exponent, mantissa, low]) => Float::Spilled([exponent, mantissa, low]),
            _ => Float::Stored([values[0], values[1]]),
        })
    }

    fn wide(&mut self, bits: Option<WideBits>, span: Span) -> Checked<Operand> {
        Ok(Operand::Wide(Wide { ty: self.cx.float_type(span)?, bits }))
    }

    fn as_wide(&mut self, float: Float, span: Span) -> Checked<Operand> {
        match float {
            Float::Known(bits) => self.wide(Some(bits), span),
            other => self.load_float(other, span).and_then(|()| self.accumulator(span)),
        }
    }

    /// Whatever the accumulator holds.
    pub(super) fn accumulator(&mut self, span: Span) -> Checked<Operand> {
        self.wide(None, span)
    }

    /// Puts a float or an integer in the accumulator.
    pub(super) fn accumulate(&mut self, operand: Operand, span: Span) -> Checked<Operand> {
        let operand = self.read(operand, span)?;
        let float = self.float(operand, span)?;
        self.load_float(float, span)?;
        self.accumulator(span)
    }

    fn load_float(&mut self, float: Float, span: Span) -> Checked<()> {
        match float {
            Float::Accumulator => Ok(()),
            Float::Known(bits) if bits.low != 0 => self.perform("load_wide", &bits.values(), span),
            Float::Known(_) | Float::Stored(_) | Float::InMemory(_) => {
                let packed = self.argument(float, span)?;
                self.perform("load", &packed, span)
            }
            Float::Spilled(values) => self.perform("load_wide", &values, span),
            Float::Whole(integer) => {
                self.fits(integer.must_fit())?;
                let IntType { width, signed, .. } = IntType::holding(integer.range);
                let width = if signed { width.max(Width::I16) } else { width };
                let name = format!("load_{}{}", if signed { 'i' } else { 'u' }, width.bits());
                let value = self.low_bits(&integer, width)?;
                self.perform(&name, &[value], span)
            }
        }
    }

    /// Unless the value is constant or stored, this goes through the accumulator and spoils it.
    fn rounded(&mut self, float: Float, span: Span) -> Checked<Packed> {
        match float {
            Float::Stored(packed) => Ok(packed),
            Float::InMemory(location) => self.fetch(&location, span),
            Float::Known(bits) => {
                let [exponent, mantissa, _] = self.round_constant(bits, span)?.values();
                Ok([exponent, mantissa])
            }
            other => {
                let is_exact = matches!(other, Float::Whole(_));
                self.load_float(other, span)?;
                let name = if is_exact { "mantissa" } else { "rounded_mantissa" };
                let mantissa = self.ask(name, &[], Width::I32, span)?;
                self.check_float(if is_exact { &[] } else { &[Fault::Overflow] }, span)?;
                Ok([self.ask("exponent", &[], Width::I8, span)?, mantissa])
            }
        }
    }

    fn spilled(&mut self, float: Float, span: Span) -> Checked<[Value; 3]> {
        Ok(match float {
            Float::Known(bits) => bits.values(),
            Float::Stored(_) | Float::InMemory(_) => {
                let [exponent, mantissa] = self.rounded(float, span)?;
                [exponent, mantissa, Value::int(Width::I8, 0)]
            }
            Float::Spilled(values) => values,
            other => {
                self.load_float(other, span)?;
                [
                    self.ask("exponent", &[], Width::I8, span)?,
                    self.ask("mantissa", &[], Width::I32, span)?,
                    self.ask("rounding_byte", &[], Width::I8, span)?,
                ]
            }
        })
    }

    /// A float or an integer, as it is when stored in a float of another kind.
    pub(super) fn convert_to_float(
        &mut self,
        value: Operand,
        ty: &Type,
        span: Span,
    ) -> Checked<Operand> {
        let float = self.float(value, span)?;
        let values = match ty.float() {
            Some(FloatKind::Wide) => self.spilled(float, span)?.to_vec(),
            _ => self.rounded(float, span)?.to_vec(),
        };
        Ok(Operand::Bundle(Bundle::of_scalars(ty.clone(), &values)))
    }

    /// `as`, where the value or the type is a float.
    pub(super) fn cast_float(&mut self, value: Operand, to: &Type, span: Span) -> Checked<Operand> {
        match to {
            Type::Int(to) => {
                let float = self.float(value, span)?;
                self.whole_part(float, *to, true, span)
            }
            _ if to.float().is_some() && value.is_float() => self.convert(value, to, span),
            _ if matches!(value, Operand::Integer(_)) => {
                let float = self.float(value, span)?;
                self.as_wide(float, span)
            }
            _ => {
                self.cx.fail(span, Problem::BadCast { found: value.describe(), to: to.to_string() })
            }
        }
    }

    /// `floor(x) as T`, which needs no float floor unless its range is to be checked.
    pub(super) fn cast_floor(
        &mut self,
        expr: &'a Expr,
        ty: &'a ast::Type,
        span: Span,
    ) -> Option<Checked<Operand>> {
        let argument = self.argument_of_floor(expr).filter(|_| !self.is_checked())?;
        let Ok(Type::Int(to)) = self.cx.resolve(&self.scope, ty) else { return None };
        // From 2^31 on, a floor keeps its rounding byte.
        (to.width <= Width::I16).then(|| {
            let value = self.float_formula(argument)?;
            let float = self.float(value, span)?;
            self.whole_part(float, to, false, span)
        })
    }

    /// If it `rounds` first, this is BASIC's store into an integer variable.
    fn whole_part(
        &mut self,
        float: Float,
        to: IntType,
        rounds: bool,
        span: Span,
    ) -> Checked<Operand> {
        let is_known = matches!(float, Float::Known(_));
        let lower = |this: &mut Body<'_, '_>| {
            this.load_float(float, span)?;
            if rounds {
                this.perform("round_leaving_rest", &[], span)?;
            } else if this.is_checked() {
                this.perform("floor", &[], span)?;
            }
            if this.is_checked() {
                let bits = Value::int(Width::I8, to.width.max(Width::I16).bits());
                let is_signed = to.signed || to.width == Width::I8;
                this.perform("must_fit", &[bits, Value::bool(is_signed)], span)?;
                this.check_float(&[Fault::Overflow, Fault::IllegalQuantity], span)?;
            }
            let bits = this.ask("floor_bits", &[], Width::I32, span)?;
            let bits = this.builder.computed(bits, Range::of_bits(32, false), span);
            let wrapped = this.builder.wrap(bits, to);
            this.fits(wrapped).map(Operand::Integer)
        };
        if is_known { self.fold_scalar(&Type::Int(to), span, lower) } else { lower(self) }
    }

    /// `opaque` keeps the rounding byte too.
    pub(super) fn opaque_wide(&mut self, value: Operand, span: Span) -> Checked<Operand> {
        let float = self.float(value, span)?;
        let hidden = self.spilled(float, span)?.map(|value| {
            self.builder.compute(self.builder.width_of(value), Op::Opaque(value), span)
        });
        self.load_float(Float::Spilled(hidden), span)?;
        self.accumulator(span)
    }

    fn perform(&mut self, routine: &str, args: &[Value], span: Span) -> Checked<()> {
        self.call_accumulator(routine, args, span).map(drop)
    }

    fn ask(&mut self, routine: &str, args: &[Value], width: Width, span: Span) -> Checked<Value> {
        let answer = self.call_accumulator(routine, args, span)?;
        let answer = self.as_integer(answer, span)?;
        self.low_bits(&answer, width)
    }

    fn call_accumulator(&mut self, routine: &str, args: &[Value], span: Span) -> Checked<Operand> {
        let item = self.kernel(routine);
        let item = item.map_or_else(|| self.cx.float_routine(ACCUMULATOR, routine, span), Ok)?;
        let arguments = args.iter().map(|&value| {
            let ty = match self.builder.width_of(value) {
                Width::Bool => Type::Bool,
                width => Type::Int(IntType::holding(Range::of_bits(width.bits(), false))),
            };
            Argument::Evaluated(self.typed(value, &ty, span), span)
        });
        let arguments = arguments.collect();
        let unchecked = if self.checks == Checks::Constant { self.checks } else { Checks::None };
        let checks = std::mem::replace(&mut self.checks, unchecked);
        let answer = self.call_function(item, arguments, span);
        self.checks = checks;
        answer
    }

    /// The library only notes a fault, so that a checked build can stop on the game's own line.
    fn check_float(&mut self, possible: &[Fault], span: Span) -> Checked<()> {
        let in_floats = self.cx.modules.is_float_library(self.scope.module);
        if possible.is_empty() || !self.is_checked() || in_floats {
            return Ok(());
        }
        let noted = self.ask("fault", &[], Width::I8, span)?;
        for (fault, number) in FAULTS.into_iter().zip(1..) {
            if possible.contains(&fault) {
                let test = Op::Compare(Condition::Ne, noted, Value::int(Width::I8, number));
                let ok = self.builder.compute(Width::Bool, test, span);
                self.check(fault, ok, span);
            }
        }
        Ok(())
    }
}
