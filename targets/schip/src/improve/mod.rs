//! Improves code whose registers are the machine's.

mod expand;
mod flow;
mod known;
mod merge;
mod reload;

use crate::code::{AreaData, Code, Contents};
use crate::instruction::{Reg, Registers};
use crate::live::remove_dead_steps;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::{Func, Program};

/// Each round can expose work for the next, but little is left after two.
const ROUNDS: usize = 2;

pub fn improve(code: &mut Code, program: &Program) {
    let mut spoiled = SecondaryMap::<Func, Registers>::new();
    let constants = code.constants.iter().map(|(&value, &reg)| (reg, value)).sorted().collect_vec();
    let table = (constants.len() >= reload::FEWEST_CONSTANTS).then(|| {
        let values = Contents::Constant(constants.iter().map(|it| it.1).collect());
        code.areas.push(AreaData::new("constants".into(), constants.len(), values))
    });
    for routine in &mut code.routines {
        expand::transfers(routine);
        let live = remove_dead_steps(routine);
        flow::hoist_loop_copies(routine, &live);
        for _ in 0..ROUNDS {
            flow::simplify(routine);
            known::exploit(routine, &code.constants, &spoiled);
            remove_dead_steps(routine);
        }
        let written = routine.steps().flat_map(|step| step.writes()).collect::<Registers>();
        let callees = routine.calls().flat_map(|(call, _)| &call.callees);
        // Its callers count on none of these.
        let scratch: Registers = [Reg::V0, Reg::VF, Reg::I].into_iter().collect();
        let all = callees.fold(written | scratch, |all, &callee| all | spoiled[callee]);
        table.into_iter().for_each(|table| reload::reload(routine, &constants, table, all));
        expand::pointers(routine);
        let is_kept = |reg: Reg| {
            (routine.keeps_constants && code.constants.values().contains(&reg))
                || (routine.is_sheltered && reg < Reg::VF)
        };
        spoiled[routine.func] = all.iter().filter(|&reg| !is_kept(reg)).collect();
        flow::simplify(routine);
        while merge::common_ends(routine) | flow::use_skips(routine) {
            flow::simplify(routine);
        }
        flow::join_returns(routine);
        flow::simplify(routine);
        while flow::use_skips(routine) {
            flow::simplify(routine);
        }
        flow::make_tail_calls(routine, program);
    }
}
