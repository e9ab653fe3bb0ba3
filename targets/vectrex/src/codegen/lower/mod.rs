//! From the IR to steps of 8 and 16 bits.

mod arithmetic;
mod bulk;
mod calls;
mod carries;
mod control;
mod memory;

pub use arithmetic::chain_cycles;
pub use bulk::selects_bulk;

use super::Context;
use super::data::{Byte, Data};
use super::frequency::{TICKS, frequencies};
use super::low::{Kind, Label, Routine, Shift, Step};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;
use terzet_backend::BuildError;
use terzet_ir::analysis::Cfg;
use terzet_ir::{
    BinaryOp, Block, Conversion, Field, Func, Function, Inst, Op, Span, Storage, Type, Value, Var,
};

/// A value as one byte, one word, or two words with the high one first.
type Pieces = SmallVec<[Data; 2]>;

struct Lowering<'a> {
    context: &'a Context<'a>,
    func: Func,
    function: &'a Function,
    definitions: SecondaryMap<Var, Option<&'a Inst>>,
    use_counts: SecondaryMap<Var, u32>,
    /// How many uses of each variable are as the condition of a branch or a check.
    test_counts: SecondaryMap<Var, u32>,
    /// How many uses of each variable are as the pointer of an access to a short field.
    short_counts: SecondaryMap<Var, u32>,
    values: SecondaryMap<Var, Pieces>,
    /// The elements of fields that this function treats as variables.
    globals: BTreeMap<(Field, i32), Pieces>,
    /// Indexes that the present block has already multiplied by an element's size.
    scaled: FxHashMap<(Data, u32), Data>,
    /// And the products that it has made.
    products: FxHashMap<(Byte, Byte), Data>,
    /// The low words that came with the high words of long products.
    low_products: FxHashMap<(Data, Data), Data>,
    /// Where the latest shift of two words by one place ended, and the byte whose bit it spilt.
    long_shift: Option<(Block, usize, Data)>,
    routine: Routine,
    block: Block,
    /// Whether the present block of the IR runs several times a tick.
    is_hot: bool,
    span: Span,
}

/// The IR's blocks keep their numbers.
pub fn lower(context: &Context<'_>, func: Func) -> Result<Routine, BuildError> {
    let function = &context.program.functions[func];
    let mut lowering = Lowering {
        context,
        func,
        function,
        definitions: function.definitions(),
        use_counts: function.use_counts(),
        test_counts: control::test_counts(function),
        short_counts: memory::short_counts(context.program, function),
        values: SecondaryMap::new(),
        globals: BTreeMap::new(),
        scaled: FxHashMap::default(),
        products: FxHashMap::default(),
        low_products: FxHashMap::default(),
        long_shift: None,
        routine: Routine::default(),
        block: Function::ENTRY,
        is_hot: false,
        span: function.span,
    };
    for data in function.blocks.values() {
        lowering.new_block();
        for &param in &data.params {
            lowering.values[param] = lowering.fresh_pieces(function.type_of(param));
            lowering.name(param);
        }
    }
    lowering.find_globals();
    lowering.receive_params();
    for &block in Cfg::of(function).order() {
        let data = &function.blocks[block];
        lowering.block = block;
        lowering.is_hot = context.runs[func][block].is_some_and(|it| it >= 2.0 * TICKS);
        lowering.scaled.clear();
        lowering.products.clear();
        lowering.low_products.clear();
        for inst in &data.insts {
            lowering.span = inst.span;
            lowering.inst(inst)?;
        }
        lowering.span = data.terminator_span;
        lowering.terminator(&data.terminator);
    }
    lowering.routine.runs = frequencies(&lowering.routine, &context.runs[func]);
    Ok(lowering.routine)
}

/// The bytes of a value, the lowest first.
fn bytes_of(pieces: &[Data]) -> SmallVec<[Byte; 4]> {
    let mut bytes: SmallVec<_> = pieces.iter().flat_map(|piece| piece.bytes()).collect();
    bytes.reverse();
    bytes
}

fn pieces_of(bytes: &[Byte]) -> Pieces {
    let piece = |pair: &[Byte]| Data::pair(pair.get(1).copied().unwrap_or(Byte::NONE), pair[0]);
    bytes.chunks(2).rev().map(piece).collect()
}

impl Lowering<'_> {
    fn inst(&mut self, inst: &Inst) -> Result<(), BuildError> {
        let ty = inst.result.map(|result| self.function.type_of(result));
        let pieces = match (&inst.op, ty) {
            (Op::Binary(op, left, right), _) => self.binary(*op, *left, *right)?,
            (Op::Compare(..), _) => inst.result.map(|var| self.truth(var)).unwrap_or_default(),
            (Op::Convert(conversion, value), Some(to)) => self.convert(*conversion, *value, to),
            (Op::Opaque(value), _) => self.value(*value).iter().map(|&it| self.copy(it)).collect(),
            (Op::Load(place), _) => self.load(place),
            (Op::Select(..), _) => unreachable!("the optimiser expands these"),
            (Op::Fill { to, .. } | Op::Copy { to, .. }, _) => self.bulk(&inst.op, *to),
            (Op::Address(place), _) => smallvec![self.pointer(place, inst.result)],
            (Op::Store(place, value), _) => self.store(place, *value),
            (Op::Check(fault, value), _) => self.check(*fault, *value),
            (Op::Call(..) | Op::Dispatch(..) | Op::Foreign(..), _) => self.call(&inst.op, ty)?,
            (Op::Declare(_) | Op::Convert(..), _) => Pieces::new(),
        };
        if let Some(result) = inst.result {
            self.values[result] = pieces;
            self.name(result);
        }
        Ok(())
    }

    fn name(&mut self, var: Var) {
        for variable in self.values[var].iter().filter_map(|piece| piece.low.variable()) {
            let name = &mut self.routine.variables[variable].name;
            *name = name.take().or_else(|| self.function.vars[var].name.clone());
        }
    }

    fn value(&self, value: Value) -> Pieces {
        match value {
            Value::Var(var) => self.values[var].clone(),
            Value::Const(constant) => {
                let bytes = constant.unsigned().to_le_bytes().map(Byte::constant);
                pieces_of(&bytes[..constant.ty().bytes() as usize])
            }
        }
    }

    /// A value of one or two bytes.
    fn data(&self, value: Value) -> Data {
        self.value(value)[0]
    }

    fn definition(&self, value: Value) -> Option<&Op> {
        self.definitions[value.as_var()?].map(|inst| &inst.op)
    }

    fn convert(&mut self, conversion: Conversion, value: Value, to: Type) -> Pieces {
        // The low byte of a long shift to the right is the high byte of a short one to the left.
        if let Some((BinaryOp::ShrU | BinaryOp::ShrS, word, count @ 5..8)) = self.as_shift(value)
            && (self.function.type_of(word), to) == (Type::I16, Type::I8)
            && value.as_var().is_some_and(|var| self.use_counts[var] == 1)
        {
            let shifted = self.shift(Shift::Left, &self.value(word), 8 - count);
            return smallvec![Data::byte(shifted[0].high)];
        }
        let mut bytes = bytes_of(&self.value(value));
        let mut fill = Byte::ZERO;
        if conversion == Conversion::SignExtend {
            let top = bytes.len() - 1;
            let extended = self.sign_extend(bytes[top]);
            fill = extended.high;
            if top == 0 {
                bytes[0] = extended.low;
            }
        }
        bytes.resize(to.bytes() as usize, fill);
        pieces_of(&bytes)
    }

    fn sign_extend(&mut self, byte: Byte) -> Data {
        self.compute(Kind::SignExtend, true, Data::byte(byte), Data::NONE)
    }

    fn new_block(&mut self) -> Block {
        self.routine.blocks.push(Default::default())
    }

    fn fresh(&mut self, wide: bool) -> Data {
        self.routine.fresh(wide)
    }

    fn fresh_pieces(&mut self, ty: Type) -> Pieces {
        (0..ty.bytes().div_ceil(2)).map(|_| self.fresh(ty.bytes() > 1)).collect()
    }

    fn label(&mut self, label: Label, offset: i32) -> Data {
        // Code that never runs may name a place far outside its field, which must still link.
        let in_ram =
            matches!(label, Label::Field(it) if self.context.program.storage(it) != Storage::Rom);
        let lowest = if in_ram { -0xD000 } else { -0x8000 };
        let offset = lowest + (offset.wrapping_sub(lowest) & 0xFFFF);
        Data::address(self.routine.addresses.insert_full((label, offset)).0)
    }

    fn push(&mut self, kind: Kind, result: Data, left: Data, right: Data) -> &mut Step {
        let steps = &mut self.routine.blocks[self.block].steps;
        steps.push_mut(Step::new(kind, result, left, right, self.span))
    }

    fn compute(&mut self, kind: Kind, wide: bool, left: Data, right: Data) -> Data {
        let result = self.fresh(wide);
        self.push(kind, result, left, right);
        result
    }

    fn assign(&mut self, result: Data, source: Data) {
        self.push(Kind::Move, result, source, Data::NONE);
    }

    fn copy(&mut self, source: Data) -> Data {
        self.compute(Kind::Move, source.is_wide(), source, Data::NONE)
    }

    fn refuse(&self, message: String, help: &str) -> BuildError {
        BuildError::At { span: self.span, message, help: Some(help.into()) }
    }
}
