//! Colours the virtual registers of the whole program at once. Nothing is saved around a call: a
//! value that outlives one takes a register that the callee and its callees leave alone.

mod colour;
mod conflicts;
mod polish;
mod spill;

use crate::code::Code;
use crate::instruction::Reg;
use colour::{Coloured, Colouring};
use conflicts::Conflicts;

const FEW_SPILLS: usize = 4;

pub enum Allocation {
    Roomy,
    Spilled,
    /// The residents leave too few registers for a single step.
    Impossible,
}

/// Given a seed, it polishes the colouring, which takes longer than all the rest.
pub fn allocate(code: &mut Code, seed: Option<u64>) -> Allocation {
    let mut outcome = Allocation::Roomy;
    loop {
        let conflicts = Conflicts::of(code);
        let Some(Coloured { mut colours, spilled }) = colour(code, &conflicts) else {
            return Allocation::Impossible;
        };
        if spilled.is_empty() {
            if let Some(seed) = seed {
                polish::polish(code, &conflicts, &mut colours, seed);
            }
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

/// Keeping out of the registers that others wish for saves copies, but uses more registers. If that
/// leaves a few values without one, the lowest free register may do better.
fn colour(code: &Code, conflicts: &Conflicts) -> Option<Coloured> {
    let polite = Colouring::run(code, conflicts, true)?;
    if !(1..=FEW_SPILLS).contains(&polite.spilled.len()) {
        return Some(polite);
    }
    let loss = |it: &Coloured| -> f32 {
        it.spilled.iter().flatten().map(|&reg| conflicts.nodes[reg].weight).sum()
    };
    Colouring::run(code, conflicts, false).filter(|it| loss(it) < loss(&polite)).or(Some(polite))
}
