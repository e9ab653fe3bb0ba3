//! Tidies selected code, so that the allocator has fewer and shorter lives to place.

mod batch;
mod constants;
mod copies;
mod shelter;

use crate::code::{Action, BlockCode, Code, Routine};
use crate::instruction::Reg;
use crate::live::remove_dead_steps;
use std::collections::BTreeMap;
use terzet_ir::{Func, Function};

/// The most bytes in a `load` or `save`, where registers are not short.
const WIDEST_BATCH: usize = 10;
const QUIET_REGISTERS: usize = 4;
/// A routine that needs more registers than this would leave its callers too few.
const MOST_UNSHELTERED: usize = 11;

pub fn prepare(code: &mut Code) {
    let (free, constants) = (15 - code.globals.len(), code.constants.len());
    let mut routines = std::mem::take(&mut code.routines);
    let entry = routines.last().expect("there is an entry").func;
    let mut summaries = BTreeMap::new();
    for routine in &mut routines {
        use_summaries(routine, &summaries);
        remove_dead_steps(routine);
        routine.blocks.values_mut().for_each(|block| copies::propagate(block, &code.regs));
        remove_dead_steps(routine);
        let may_shelter = routine.func != entry && shelter::is_possible(routine, &code.globals);
        let widest = |block: &BlockCode| {
            let room =
                if may_shelter { 15 } else { free - constants * usize::from(block.is_common) };
            room.saturating_sub(2).clamp(3, WIDEST_BATCH)
        };
        for block in routine.blocks.values_mut() {
            batch::merge(block, &mut code.regs, widest(block));
        }
        batch::merge_across_choices(routine, &mut code.regs, widest);
        batch::merge_across_tests(routine, &mut code.regs, widest);
        copies::commute(routine, &code.constants);
        let live = remove_dead_steps(routine);
        if may_shelter && shelter::pressure(routine, &live) > (free + 1).min(MOST_UNSHELTERED) {
            shelter::shelter(routine, code.aside(entry));
        }
        let is_quiet =
            only_computes(routine) && shelter::pressure(routine, &live) <= QUIET_REGISTERS;
        summaries.insert(
            routine.func,
            Summary { wanted: live.before(Function::ENTRY).to_vec(), is_quiet },
        );
    }
    code.routines = routines;
    constants::provide(code);
    code.routines.iter_mut().for_each(|routine| drop(remove_dead_steps(routine)));
}

/// What the callers of a routine may count on.
struct Summary {
    wanted: Vec<Reg>,
    is_quiet: bool,
}

fn only_computes(routine: &Routine) -> bool {
    routine.steps().all(|step| step.is_pure() || matches!(step.action, Action::Keep(_)))
}

fn use_summaries(routine: &mut Routine, summaries: &BTreeMap<Func, Summary>) {
    for step in routine.blocks.values_mut().flat_map(|block| &mut block.steps) {
        if let Action::Call(call) = &mut step.action {
            let callees = &call.callees;
            let is_wanted =
                |reg: &Reg| callees.iter().any(|callee| summaries[callee].wanted.contains(reg));
            call.is_quiet = matches!(callees[..], [only] if summaries[&only].is_quiet);
            call.inputs.retain(|reg| !reg.is_virtual() || is_wanted(reg));
        }
    }
}
