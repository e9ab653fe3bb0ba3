//! Turns the loads and stores of a packed field into those of its host.

use super::{Accessors, Slice};
use terzet_ir::{
    BinaryOp, Condition, Conversion, Function, Index, Inst, Op, Place, Span, Type, Value,
};

pub struct Rewriter<'f> {
    pub function: &'f mut Function,
    pub insts: Vec<Inst>,
    pub span: Span,
}

enum Slot {
    /// With how far up in that byte the field lies.
    InByte(Place, u32),
    Numbered(Accessors, Value),
}

fn byte(bits: u32) -> Value {
    Value::int(Type::I8, bits)
}

impl Rewriter<'_> {
    pub(super) fn rewrite(&mut self, inst: Inst, slice: Slice, accessors: Option<Accessors>) {
        self.span = inst.span;
        match (inst.op, inst.result) {
            (Op::Load(place), Some(result)) => {
                let slot = self.slot(place, slice, accessors);
                let op = self.load(slot, slice, self.function.type_of(result));
                self.insts.push(Inst { result: Some(result), op, span: self.span });
            }
            (Op::Store(place, value), _) => {
                let slot = self.slot(place, slice, accessors);
                let op = self.store(slot, slice, value);
                self.insts.push(Inst { result: None, op, span: self.span });
            }
            _ => unreachable!("a field that anything else names is not packed"),
        }
    }

    fn slot(&mut self, place: Place, slice: Slice, accessors: Option<Accessors>) -> Slot {
        match (place.index, accessors) {
            (Index::None, _) => {
                let (element, shift) = slice.locate(place.offset as u32);
                Slot::InByte(Place::fixed(slice.host, element), shift)
            }
            (Index::Element(index), Some(accessors)) => {
                let index = self.widen(index, Type::I16);
                let offset = Value::int(Type::I16, place.offset);
                Slot::Numbered(
                    accessors,
                    self.compute(Type::I16, Op::Binary(BinaryOp::Add, index, offset)),
                )
            }
            _ => Slot::InByte(Place { field: slice.host, ..place }, slice.shift),
        }
    }

    /// Returns the last step.
    fn load(&mut self, slot: Slot, slice: Slice, ty: Type) -> Op {
        let (read, shift) = match slot {
            Slot::InByte(place, shift) => (Op::Load(place), shift),
            Slot::Numbered(accessors, index) => (Op::Call(accessors.get, vec![index]), slice.shift),
        };
        let whole = self.compute(Type::I8, read);
        if ty == Type::Bool {
            return Op::Compare(
                Condition::Ne,
                self.apply(BinaryOp::And, whole, 1 << shift),
                byte(0),
            );
        }
        let lowered = self.apply(BinaryOp::ShrU, whole, shift);
        let bits = self.apply(BinaryOp::And, lowered, slice.mask());
        Op::Binary(BinaryOp::Sub, self.apply(BinaryOp::Xor, bits, slice.sign()), byte(slice.sign()))
    }

    /// Returns the last step.
    fn store(&mut self, slot: Slot, slice: Slice, value: Value) -> Op {
        let mut bits = self.widen(value, Type::I8);
        if slice.signed {
            bits = self.apply(BinaryOp::And, bits, slice.mask());
        }
        match slot {
            Slot::InByte(place, shift) => {
                let new = self.apply(BinaryOp::Shl, bits, shift);
                let old = self.compute(Type::I8, Op::Load(place));
                let kept = self.apply(BinaryOp::And, old, !(slice.mask() << shift));
                Op::Store(place, self.compute(Type::I8, Op::Binary(BinaryOp::Or, kept, new)))
            }
            Slot::Numbered(Accessors { set, .. }, index) => {
                let new = self.apply(BinaryOp::Shl, bits, slice.shift);
                Op::Call(set.expect("a constant is never stored to"), vec![index, new])
            }
        }
    }

    fn widen(&mut self, value: Value, to: Type) -> Value {
        match self.function.type_of(value) == to {
            true => value,
            false => self.compute(to, Op::Convert(Conversion::ZeroExtend, value)),
        }
    }

    fn apply(&mut self, op: BinaryOp, value: Value, constant: u32) -> Value {
        self.compute(Type::I8, Op::Binary(op, value, byte(constant)))
    }

    fn compute(&mut self, ty: Type, op: Op) -> Value {
        let result = self.function.add_var(ty);
        self.insts.push(Inst { result: Some(result), op, span: self.span });
        result.into()
    }
}
