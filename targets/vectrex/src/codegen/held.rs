//! Drops a load from an array if every way to it has left that element in the register. The search
//! follows variables alone, so it does not see this.

use super::code::{Code, Inst, Mode, family};
use super::low::Routine;
use super::usage::{FLAGS, REGISTERS, Usage, live, register_of, set_of};
use crate::isa::Mnemonic::{self, *};
use crate::isa::Register;
use cranelift_entity::SecondaryMap;
use terzet_ir::{Block, Function};

/// Registers, each with a place in memory that has the same value.
type Held = Vec<(Register, Mode)>;

pub fn drop_repeated_loads(routine: &Routine, code: &mut Code) {
    // An instruction does not tell whether it reads a device.
    let mut steps = routine.blocks.values().flat_map(|block| &block.steps);
    if steps.any(|step| step.address.is_some_and(|it| it.field.is_none())) {
        return;
    }
    let (starts, ends) = (held_at_starts(routine, code), live(code).at_ends);
    for (block, run) in code.blocks.iter_mut() {
        let Some(mut held) = starts[block].clone() else { continue };
        let mut live = ends[block];
        let mut after = |inst| {
            let before = Usage::of(inst).live_before(live);
            std::mem::replace(&mut live, before)
        };
        let mut lives: Vec<_> = run.insts.iter().rev().map(&mut after).collect();
        run.insts.retain(|inst| {
            let usage = Usage::of(inst);
            let sets_wanted_flags = lives.pop().is_some_and(|it| it & usage.writes & FLAGS != 0);
            let is_repeated = moved(inst, family::load).is_some_and(|it| held.contains(&it));
            follow(routine, &mut held, inst);
            !is_repeated || sets_wanted_flags
        });
    }
}

fn held_at_starts(routine: &Routine, code: &Code) -> SecondaryMap<Block, Option<Held>> {
    let cfg = code.cfg();
    let mut starts = SecondaryMap::<Block, Option<Held>>::new();
    starts[Function::ENTRY] = Some(Held::new());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order() {
            let mut held = starts[block].clone().unwrap_or_default();
            code.blocks[block].insts.iter().for_each(|inst| follow(routine, &mut held, inst));
            for &to in cfg.successors(block) {
                let common = starts[to].get_or_insert_with(|| held.clone());
                let count = common.len();
                common.retain(|it| held.contains(it));
                changed |= common.len() < count;
            }
        }
    }
    starts
}

fn follow(routine: &Routine, held: &mut Held, inst: &Inst) {
    let usage = Usage::of(inst);
    let modifies =
        matches!(inst.mnemonic, Clr | Inc | Dec | Com | Neg | Asl | Asr | Lsr | Rol | Ror);
    let writes = modifies || register_of(inst.mnemonic, family::store).is_some();
    let is_local = matches!(inst.mode, Mode::Home(it)
        if it.low.variable().is_some_and(|it| routine.variables[it].global.is_none()));
    let is_call = usage.reads & REGISTERS == REGISTERS;
    if is_call || writes && !is_local {
        held.clear();
    }
    let is_intact = |mode| address_registers(mode).is_some_and(|it| it & usage.writes == 0);
    held.retain(|&(register, mode)| set_of(register) & usage.writes == 0 && is_intact(mode));
    let moved = moved(inst, family::load).or(moved(inst, family::store));
    held.extend(moved.filter(|&(_, mode)| is_intact(mode)));
}

fn moved(inst: &Inst, pick: fn(Register) -> Mnemonic) -> Option<(Register, Mode)> {
    Some((register_of(inst.mnemonic, pick).filter(|_| !inst.indirect)?, inst.mode))
}

/// The registers that an address depends on, unless it is a home or moves.
fn address_registers(mode: Mode) -> Option<u16> {
    match mode {
        Mode::Fixed(_) => Some(0),
        Mode::Offset(_, base) => Some(set_of(base)),
        Mode::Accumulator(offset, base) => Some(set_of(offset) | set_of(base)),
        _ => None,
    }
}
