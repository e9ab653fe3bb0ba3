//! Colours the virtual registers of the whole program at once. Nothing is saved around a call: a
//! value that outlives one takes a register that the callee and its callees leave alone.

mod colour;
mod conflicts;
mod spill;

use crate::code::Code;
use crate::instruction::Reg;
use colour::{Coloured, Colouring};
use conflicts::Conflicts;

pub enum Allocation {
    Roomy,
    Spilled,
    /// The residents leave too few registers for a single step.
    Impossible,
}

pub fn allocate(code: &mut Code) -> Allocation {
    let mut outcome = Allocation::Roomy;
    loop {
        let conflicts = Conflicts::of(code);
        let Some(Coloured { colours, spilled }) = Colouring::run(code, &conflicts) else {
            return Allocation::Impossible;
        };
        if spilled.is_empty() {
            let colour = |reg: Reg| if reg.is_virtual() { colours[reg] } else { Some(reg) };
            for routine in &mut code.routines {
                routine.params.retain(|(_, regs)| regs.iter().all(|&it| colour(it).is_some()));
                routine.rename(&mut |reg| colour(reg).unwrap_or(reg));
            }
            return outcome;
        }
        spill::spill(code, &spilled);
        outcome = Allocation::Spilled;
    }
}
