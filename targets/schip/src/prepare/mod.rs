//! Tidies selected code, so that the allocator has fewer and shorter lives to place.

mod batch;
mod copies;

use crate::code::{Action, Code, Routine};
use crate::instruction::Reg;
use crate::live::remove_dead_steps;
use std::collections::BTreeMap;
use terzet_ir::{Func, Function};

pub fn prepare(code: &mut Code) {
    let residents = code.globals.len() + code.constants.len();
    let widest_batch = (15 - residents).saturating_sub(2).clamp(3, 8);
    let mut wanted = BTreeMap::<Func, Vec<Reg>>::new();
    for routine in &mut code.routines {
        drop_unwanted_arguments(routine, &wanted);
        remove_dead_steps(routine);
        routine.blocks.values_mut().for_each(|block| copies::propagate(block, &code.regs));
        remove_dead_steps(routine);
        routine
            .blocks
            .values_mut()
            .for_each(|block| batch::merge(block, &mut code.regs, widest_batch));
        copies::commute(routine, &code.constants);
        wanted.insert(routine.func, remove_dead_steps(routine).before(Function::ENTRY).to_vec());
    }
}

fn drop_unwanted_arguments(routine: &mut Routine, wanted: &BTreeMap<Func, Vec<Reg>>) {
    for step in routine.blocks.values_mut().flat_map(|block| &mut block.steps) {
        if let Action::Call(call) = &mut step.action {
            let callees = &call.callees;
            let is_wanted = |reg: &Reg| callees.iter().any(|callee| wanted[callee].contains(reg));
            call.inputs.retain(|reg| !reg.is_virtual() || is_wanted(reg));
        }
    }
}
