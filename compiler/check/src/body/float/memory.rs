//! Where operands wait.
//!
//! A variable is read at the last moment, unless something may change it first. Other operands wait
//! as values, which the optimiser may keep anywhere. But a layer with few registers declares
//! `fetch_exponent` and `fetch_mantissa`, and then they too wait in memory, for those to read.

use super::{Float, Packed};
use crate::body::{Argument, Body};
use crate::errors::Checked;
use crate::operand::{Access, Bundle, Location, Operand};
use crate::types::{FloatKind, Type};
use terzet_ir::{Span, Value};

const FETCHES: [&str; 2] = ["fetch_exponent", "fetch_mantissa"];

impl Bundle {
    pub(super) fn of_scalars(ty: Type, scalars: &[Value]) -> Bundle {
        Bundle { ty, columns: scalars.iter().map(|&scalar| vec![scalar]).collect() }
    }
}

impl Body<'_, '_> {
    fn fetches(&self) -> bool {
        self.kernel(FETCHES[0]).is_some()
    }

    /// One constant is not left there, so that it can be folded.
    pub(super) fn leaves_in_memory(Location { region, index, .. }: &Location) -> bool {
        let is_known = region.access == Access::Constant && index.is_none();
        region.ty.float() == Some(FloatKind::Stored) && !is_known
    }

    pub(super) fn fetch(&mut self, location: &Location, span: Span) -> Checked<Packed> {
        let [exponent, mantissa] = [0, 1].map(|column| {
            let half = location.part(&location.region.ty.columns()[column].ty, &[column]);
            let width = half.region.ty.width();
            let half = Operand::Place(half);
            let value = match self.kernel(FETCHES[column]) {
                Some(item) => {
                    self.call_as_declared(item, vec![Argument::Evaluated(half, span)], span)
                }
                None => self.read(half, span),
            }?;
            let value = self.as_integer(value, span)?;
            self.low_bits(&value, width)
        });
        Ok([exponent?, mantissa?])
    }

    /// The rounded value, for a routine that is called next.
    pub(super) fn argument(&mut self, float: Float, span: Span) -> Checked<Packed> {
        let is_known = matches!(float, Float::Known(_));
        let packed = self.rounded(float, span)?;
        if !is_known || !self.fetches() {
            return Ok(packed);
        }
        let bundle = Bundle::of_scalars(self.cx.float_type(span)?, &packed);
        let location = self.cx.put_in_rom("float", &bundle, span);
        self.fetch(&location, span)
    }

    /// Keeps a left operand safe from whatever is evaluated next.
    pub(super) fn put_aside(&mut self, left: Float, span: Span) -> Checked<Float> {
        let is_safe = match &left {
            Float::Known(_) | Float::Stored(_) => true,
            Float::InMemory(at) => !matches!(at.region.access, Access::Variable | Access::Sealed),
            _ => false,
        };
        if is_safe {
            return Ok(left);
        }
        let packed = self.rounded(left, span)?;
        if !self.fetches() {
            return Ok(Float::Stored(packed));
        }
        let ty = self.cx.float_type(span)?;
        let value = Operand::Bundle(Bundle::of_scalars(ty.clone(), &packed));
        self.snapshot("operand", value, &ty, span).map(Float::InMemory)
    }
}
