//! Long fills and copies, as calls of the routines in `bulk.s`.

use super::{Lowering, Pieces};
use crate::codegen::data::Data;
use crate::codegen::low::{Kind, Label, Transfer};
use crate::codegen::state::ALL_LANES;
use crate::isa::Register::{B, U, X};
use terzet_ir::{Op, Place, Program, Type};

/// In bytes. A shorter one is as quick in place, and there is no more RAM than the longest.
const LENGTHS: std::ops::RangeInclusive<u32> = 64..=1024;
const FILL_BLOCK: u16 = 24;
const COPY_BLOCK: u32 = 8;

pub fn selects_bulk(program: &Program, op: &Op) -> bool {
    let is_long = |to: Place| bytes(program, op, to).is_some_and(|it| LENGTHS.contains(&it));
    match *op {
        Op::Fill { to, value, .. } => {
            let ty = program.fields[to.field].ty;
            let repeats = |bits: u32| bits == ((bits & 0xFF) * 0x0101_0101) & ty.mask();
            is_long(to)
                && (ty <= Type::I8 || value.as_const().is_some_and(|it| repeats(it.unsigned())))
        }
        // Several bytes are read before any is written.
        Op::Copy { to, from, .. } => {
            is_long(to)
                && (to.field != from.field || to.index == from.index && to.offset < from.offset)
        }
        _ => false,
    }
}

fn bytes(program: &Program, op: &Op, to: Place) -> Option<u32> {
    op.bulk_count()?.as_const()?.unsigned().checked_mul(program.fields[to.field].ty.bytes())
}

impl Lowering<'_> {
    pub(super) fn bulk(&mut self, op: &Op, to: Place) -> Pieces {
        let bytes = bytes(self.context.program, op, to).expect("only constant counts are selected");
        let (label, byte, first, second) = match *op {
            Op::Copy { from, .. } => {
                let odd = bytes % COPY_BLOCK;
                for offset in (0..odd as i32).step_by(2) {
                    let address = self.locate(&from, offset, true);
                    let data = self.fetch(address, offset + 1 < odd as i32);
                    let address = self.locate(&to, offset, true);
                    self.put(address, data);
                }
                let [to, from] = [to, from].map(|it| self.address_past(&it, odd as u16));
                (Label::Copy, Data::small((bytes / COPY_BLOCK) as u8), to, from)
            }
            Op::Fill { value, .. } => {
                let byte = Data::byte(self.value(value)[0].low);
                let [near, end] = [FILL_BLOCK, bytes as u16].map(|it| self.address_past(&to, it));
                (Label::Fill, byte, near, end)
            }
            _ => unreachable!("it has a count"),
        };
        let registers = vec![(B, byte), (X, first), (U, second)];
        let transfer = Box::new(Transfer { registers, clobbers: ALL_LANES, ..Transfer::default() });
        let callee = self.label(label, 0);
        self.push(Kind::Call(transfer), Data::NONE, callee, Data::NONE);
        Pieces::new()
    }

    fn address_past(&mut self, place: &Place, bytes: u16) -> Data {
        let address = self.locate(place, bytes.into(), false);
        self.add(address.base, address.index)
    }
}
