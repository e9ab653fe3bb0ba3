//! A value that several paths would each save is saved once, where it is made. The search sees one
//! path at a time, and so puts each store off for as long as it can.

use super::code::{Code, Inst, Mode, family};
use super::data::Variable;
use super::frame::liveness;
use super::frequency::BYTE_WORTH;
use super::low::Routine;
use super::tidy::writers;
use super::usage::{OVERFLOW, SIGN, Usage, ZERO, live, register_of, set_of};
use crate::isa::Mnemonic::{Addd, Sex, Subd};
use crate::isa::Register::{self, D};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use terzet_ir::Block;

/// A variable has just got its value in a register, before the instruction at this position.
pub struct Birth {
    pub variable: Variable,
    pub register: Register,
    pub block: Block,
    pub position: usize,
}

pub fn save_at_birth(routine: &Routine, code: &mut Code, mut births: Vec<Birth>) {
    let (writers, prices, ends) = (writers(routine), store_prices(code), live(code).at_ends);
    births.retain(|birth| {
        let run = &code.blocks[birth.block];
        writers[birth.variable] == 1
            && routine.variables[birth.variable].global.is_none()
            && prices[birth.variable] > 1.1 * store_price(run.runs)
            && keeps_flags(&run.insts, birth, ends[birth.block])
    });
    births.sort_by_key(|birth| (birth.block, birth.position));
    let saved: BTreeSet<_> = births.iter().map(|birth| birth.variable).collect();
    let is_replaced = |inst: &Inst| {
        inst.stored().and_then(|it| it.low.variable()).is_some_and(|it| saved.contains(&it))
    };
    let mut births = births.iter().peekable();
    for (block, run) in code.blocks.iter_mut().filter(|_| !saved.is_empty()) {
        let old = std::mem::take(&mut run.insts);
        for position in 0..=old.len() {
            while let Some(birth) =
                births.next_if(|it| (it.block, it.position) == (block, position))
            {
                run.insts.push(Inst {
                    mnemonic: family::store(birth.register),
                    mode: Mode::Home(routine.whole(birth.variable)),
                    indirect: false,
                    span: old[..position].last().map(|it| it.span).unwrap_or_default(),
                });
            }
            run.insts.extend(old.get(position).filter(|inst| !is_replaced(inst)));
        }
    }
}

fn store_price(runs: f32) -> f64 {
    4.0 * f64::from(runs) + 2.0 * BYTE_WORTH
}

/// What the stores to each variable cost, leaving out those that nothing reads.
fn store_prices(code: &Code) -> SecondaryMap<Variable, f64> {
    let (cfg, mut prices) = (code.cfg(), SecondaryMap::new());
    let liveness = liveness(code, &cfg, |_| true);
    for &block in cfg.order() {
        let mut live: BTreeSet<_> = liveness.live_out(block).iter().copied().collect();
        for inst in code.blocks[block].insts.iter().rev() {
            if let Some(data) = inst.stored()
                && data.bytes().filter(|cell| live.remove(cell)).count() > 0
                && let Some(variable) = data.low.variable()
            {
                prices[variable] += store_price(code.blocks[block].runs);
            }
            live.extend(inst.fetched());
        }
    }
    prices
}

/// A store clears V, and sets N and Z by its register.
fn keeps_flags(insts: &[Inst], birth: &Birth, live_at_end: u16) -> bool {
    let (before, after) = insts.split_at(birth.position);
    let live = after.iter().rev().fold(live_at_end, |live, it| Usage::of(it).live_before(live));
    let sets_them = |inst: &Inst| match birth.register {
        register if register_of(inst.mnemonic, family::load) == Some(register) => true,
        D => matches!(inst.mnemonic, Addd | Subd),
        register => {
            !register.is_wide()
                && Usage::of(inst).writes & (set_of(D) | SIGN) == set_of(register) | SIGN
                && inst.mnemonic != Sex
        }
    };
    live & OVERFLOW == 0 && (live & (SIGN | ZERO) == 0 || before.last().is_some_and(sets_them))
}
