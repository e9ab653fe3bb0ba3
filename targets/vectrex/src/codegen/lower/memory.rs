//! Places: globals that act as variables, and the addresses of everything else.

use super::{Lowering, Pieces};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::{Address, Kind, Label, Shift, Step};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::{Block, Function, Index, Op, Place, Program, Storage, Type, Value, Var};

/// Each global that is a variable is live nearly everywhere, and so costs time in every block.
const MOST_GLOBALS: usize = 128;

pub fn short_counts(program: &Program, function: &Function) -> SecondaryMap<Var, u32> {
    let mut counts = SecondaryMap::new();
    for inst in function.insts() {
        if let Op::Load(place) | Op::Store(place, _) = inst.op
            && let Index::Cursor { address: Value::Var(pointer), .. } = place.index
        {
            counts[pointer] +=
                u32::from(place.offset >= 0 && program.fields[place.field].len <= 128);
        }
    }
    counts
}

impl Lowering<'_> {
    /// A field that is only ever reached at constant elements is kept in variables, which may stay
    /// in registers for a while.
    pub(super) fn find_globals(&mut self) {
        let program = self.context.program;
        let (mut fixed, mut indexed) = (BTreeMap::<_, Vec<Block>>::new(), BTreeSet::new());
        for (block, data) in &self.function.blocks {
            for inst in &data.insts {
                let is_access = matches!(inst.op, Op::Load(_) | Op::Store(..));
                for place in inst.op.places() {
                    if is_access && place.index == Index::None {
                        fixed.entry((place.field, place.offset)).or_default().push(block);
                    } else {
                        indexed.insert(place.field);
                    }
                }
            }
        }
        fixed.retain(|&(field, _), _| {
            let is_rom = program.storage(field) == Storage::Rom;
            !indexed.contains(&field) && !program.is_volatile(field) && !is_rom
        });
        if fixed.len() > MOST_GLOBALS {
            let runs = &self.context.runs[self.func];
            let heat =
                |blocks: &[Block]| blocks.iter().filter_map(|&block| runs[block]).sum::<f32>();
            let heats = fixed.iter().map(|(&global, blocks)| (global, heat(blocks)));
            let hottest_first = heats.sorted_by(|one, other| other.1.total_cmp(&one.1));
            hottest_first.skip(MOST_GLOBALS).for_each(|(global, _)| _ = fixed.remove(&global));
        }
        for (field, element) in fixed.into_keys() {
            let ty = program.fields[field].ty;
            let pieces = self.fresh_pieces(ty);
            let variables = pieces.iter().filter_map(|piece| piece.low.variable());
            for (variable, offset) in variables.zip([0, 2]) {
                let offset = element.wrapping_mul(program.fields[field].stride() as i32) + offset;
                self.routine.variables[variable].global = Some((field, offset));
            }
            self.globals.insert((field, element), pieces);
        }
    }

    fn global(&self, place: &Place) -> Option<Pieces> {
        self.globals.get(&(place.field, place.offset)).cloned()
    }

    pub(super) fn load(&mut self, place: &Place) -> Pieces {
        if let Some(global) = self.global(place) {
            return global.into_iter().map(|piece| self.copy(piece)).collect();
        }
        let size = self.context.program.fields[place.field].ty.bytes();
        let fetch = |offset| {
            let address = self.locate(place, offset, true);
            self.fetch(address, size > 1)
        };
        (0..size as i32).step_by(2).map(fetch).collect()
    }

    pub(super) fn fetch(&mut self, address: Address, wide: bool) -> Data {
        let result = self.fresh(wide);
        self.routine.blocks[self.block].steps.push(Step::load(result, address, self.span));
        result
    }

    pub(super) fn store(&mut self, place: &Place, value: Value) -> Pieces {
        let global = self.global(place);
        for (number, piece) in self.value(value).into_iter().enumerate() {
            if let Some(global) = &global {
                self.assign(global[number], piece);
            } else {
                let address = self.locate(place, 2 * number as i32, true);
                self.put(address, piece);
            }
        }
        Pieces::new()
    }

    pub(super) fn put(&mut self, address: Address, data: Data) {
        self.push(Kind::Store, Data::NONE, data, Data::NONE).address = Some(address);
    }

    /// An address that is only used to reach short fields has a small index whenever it is used.
    pub(super) fn pointer(&mut self, place: &Place, result: Option<Var>) -> Data {
        let address = self.address_of(place);
        let is_short = place.offset >= 0
            && self.context.program.fields[place.field].stride() <= 2
            && place.operand().is_some_and(|it| self.function.type_of(it) == Type::I8)
            && result.is_some_and(|it| self.short_counts[it] == self.use_counts[it]);
        let last = self.routine.blocks[self.block].steps.last_mut();
        if let Some(sum) = last.filter(|it| it.kind == Kind::Add && it.result == address) {
            sum.is_short = is_short;
        }
        address
    }

    pub(super) fn address_of(&mut self, place: &Place) -> Data {
        let size = self.context.program.fields[place.field].stride();
        if let (Index::Element(index), 2) = (place.index, size)
            && let index @ Data { high: Byte::NONE | Byte::ZERO, .. } = self.data(index)
        {
            // Two `abx` beat doubling a byte into a word.
            let (start, index) = (
                self.label(Label::Field(place.field), 2 * place.offset),
                Data::pair(Byte::ZERO, index.low),
            );
            let halfway = self.add(start, index);
            return self.add(halfway, index);
        }
        let address = self.locate(place, 0, false);
        self.add(address.base, address.index)
    }

    /// The address `extra` bytes into an element. An element that is accessed lies within its
    /// field, which limits its index.
    pub(super) fn locate(&mut self, place: &Place, extra: i32, is_accessed: bool) -> Address {
        let program = self.context.program;
        let data = &program.fields[place.field];
        let size = data.stride();
        let offset = place.offset.wrapping_mul(size as i32).wrapping_add(extra);
        let field = (!program.is_volatile(place.field)).then_some(place.field);
        let label = Label::Field(place.field);
        match place.index {
            Index::None => Address::at(self.label(label, offset), field),
            Index::Element(index) => {
                let most = i64::from(data.len) - 1 - i64::from(place.offset);
                let most = if is_accessed { most.clamp(0, 0xFFFF) } else { 0xFFFF };
                Address {
                    field,
                    ..self.element(label, offset, self.data(index), size, most as u32)
                }
            }
            Index::Cursor { anchor, address } => {
                let offset = offset + self.context.groups.distance(anchor, place.field);
                let base = self.data(address);
                match base.as_address().map(|number| self.routine.addresses[number]) {
                    Some((label, start)) => Address::at(self.label(label, start + offset), field),
                    None => Address::new(base, Data::number(offset as u16), field),
                }
            }
        }
    }

    /// An element of the array at `label`, given the most that its index can be.
    pub(super) fn element(
        &mut self,
        label: Label,
        offset: i32,
        index: Data,
        size: u32,
        most: u32,
    ) -> Address {
        if let Some(number) = index.as_number() {
            return Address::at(self.label(label, offset + i32::from(number) * size as i32), None);
        }
        let fits_byte = most * size < 256;
        let index = match index.high {
            _ if fits_byte => Data::byte(index.low),
            Byte::NONE => Data::pair(Byte::ZERO, index.low),
            _ if most < 256 => Data::pair(Byte::ZERO, index.low),
            _ => index,
        };
        let scaled = self.scaled.get(&(index, size)).copied();
        let scaled = scaled.unwrap_or_else(|| self.shift(Shift::Left, &[index], size.ilog2())[0]);
        self.scaled.insert((index, size), scaled);
        let index = if fits_byte { Data::pair(Byte::ZERO, scaled.low) } else { scaled };
        let is_short = most * size < 128;
        let is_biased = !is_short && index.high == Byte::ZERO;
        let middle = if is_biased { self.label(label, offset + 128) } else { Data::NONE };
        Address { is_short, middle, ..Address::new(self.label(label, offset), index, None) }
    }
}
