//! The globals that may live in registers for the whole run, and the constants that may in all but
//! rare code.

use crate::code::{Action, Address, Code, Fallback, Regs};
use crate::info::ProgramInfo;
use crate::instruction::{Opcode, Reg};
use crate::select::Selection;
use crate::storage::{Home, Homes, fields_in_use};
use itertools::Itertools;
use std::collections::BTreeMap;
use terzet_ir::{Field, Storage};

/// V0 to V3 always stay free for loads, saves and `jump0`.
pub const MOST_RESIDENT_BYTES: usize = 11;
/// A resident saves its share of an `i :=` and a `load` or `save`, and often a move.
const ACCESS_SAVING: f32 = 2.0;
const MOVE_SAVING: f32 = 0.5;
/// A resident costs an instruction at start-up.
const LEAST_SAVING: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Resident {
    Global(Field),
    Constant(u8),
}

/// With the bytes that each needs, best first.
pub struct Candidates(Vec<(Resident, usize)>);

#[derive(Default)]
pub struct Residents {
    pub homes: Homes,
    pub constants: BTreeMap<u8, Reg>,
    pub bytes: usize,
}

impl Residents {
    pub fn global_bytes(&self) -> usize {
        self.bytes - self.constants.len()
    }
}

impl Candidates {
    /// `selection` was made with no residents.
    pub fn rank(info: &ProgramInfo, Selection { code, homes }: &Selection) -> Candidates {
        let (program, exposed, savings) = (info.program, fields_in_use(info), access_savings(code));
        let globals = homes.iter().filter_map(|(&field, home)| {
            let (data, Home::Memory { start, .. }) = (&program.fields[field], home) else {
                return None;
            };
            let is_seen = exposed[&field] || program.is_shared(field);
            let fits = data.len == 1 && program.storage(field) == Storage::Ram && !is_seen;
            let bytes = data.ty.bytes() as i32;
            let saving = (0..bytes).filter_map(|byte| savings.get(&start.plus(byte))).sum();
            fits.then_some((Resident::Global(field), bytes as usize, saving))
        });
        let constants = constant_savings(code).into_iter();
        let constants = constants.map(|(value, saving)| (Resident::Constant(value), 1, saving));
        let mut all: Vec<_> = globals.chain(constants).filter(|it| it.2 > LEAST_SAVING).collect();
        all.sort_by(|a, b| (b.2 / b.1 as f32).total_cmp(&(a.2 / a.1 as f32)));
        Candidates(all.into_iter().map(|(resident, bytes, _)| (resident, bytes)).collect())
    }

    pub fn without(&self, field: Field) -> Candidates {
        Candidates(self.0.iter().copied().filter(|it| it.0 != Resident::Global(field)).collect())
    }

    pub fn admit_globals(&self, bytes: usize) -> Residents {
        let globals = self.0.iter().copied().filter(|it| matches!(it.0, Resident::Global(_)));
        Candidates(globals.collect()).admit(bytes, bytes)
    }

    /// Hands at most `budget` registers to the best, from VE downward, and `for_globals` of them at
    /// most to globals. The constants come lowest, where a long `load` in rare code can borrow them.
    pub fn admit(&self, mut for_globals: usize, mut budget: usize) -> Residents {
        let admitted = self.0.iter().filter(|&&(resident, bytes)| {
            let global_bytes = if let Resident::Global(_) = resident { bytes } else { 0 };
            let fits = bytes <= budget && global_bytes <= for_globals;
            if fits {
                (budget, for_globals) = (budget - bytes, for_globals - global_bytes);
            }
            fits
        });
        let mut residents = Residents::default();
        for &(resident, bytes) in admitted.sorted_by_key(|it| matches!(it.0, Resident::Constant(_)))
        {
            residents.bytes += bytes;
            let regs: Regs = (0..bytes).map(|n| Reg::v(15 - residents.bytes + n)).collect();
            match resident {
                Resident::Global(field) => {
                    residents.homes.insert(field, Home::Registers(regs));
                }
                Resident::Constant(value) => {
                    residents.constants.insert(value, regs[0]);
                }
            }
        }
        residents
    }
}

/// The weight of the instructions that set a register to each value only for an operand.
fn constant_savings(code: &Code) -> BTreeMap<u8, f32> {
    let mut savings = BTreeMap::new();
    let blocks = code.routines.iter().flat_map(|routine| routine.blocks.values());
    for block in blocks.filter(|block| block.is_common) {
        for (position, step) in block.steps.iter().enumerate() {
            let Some(set) = step.plain().filter(|it| it.opcode == Opcode::Set) else { continue };
            let mut soon = block.steps[position + 1..].iter().take(2);
            let is_drawn_at = soon.any(|next| {
                matches!(next.action, Action::Through(it, _) if it.x == set.x || it.y == set.x)
            });
            if set.x == Reg::VF || code.regs[set.x] == Fallback::Flag || is_drawn_at {
                // A zero is often at hand anyway, after a test.
                let share = if set.n == 0 { 0.5 } else { 1.0 };
                *savings.entry(set.n).or_default() += share * block.weight;
            }
        }
    }
    savings
}

/// The weight of the instructions that would go if each byte of memory were a register.
fn access_savings(code: &Code) -> BTreeMap<Address, f32> {
    let mut savings = BTreeMap::new();
    for block in code.routines.iter().flat_map(|routine| routine.blocks.values()) {
        for step in &block.steps {
            let (len, pointer) = match &step.action {
                Action::Load(regs, pointer) => (regs.len(), pointer),
                Action::Store(bytes, pointer) => (bytes.len(), pointer),
                _ => continue,
            };
            for byte in 0..len as i32 {
                *savings.entry(pointer.base.plus(byte)).or_default() +=
                    block.weight * (MOVE_SAVING + ACCESS_SAVING / len as f32);
            }
        }
    }
    savings
}
