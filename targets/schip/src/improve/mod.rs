//! Improves code whose registers are the machine's.

mod expand;
mod flow;
mod known;
mod merge;
mod reload;

use crate::code::{Action, AreaData, Code, Contents};
use crate::instruction::{Reg, Registers};
use crate::live::{Live, remove_dead_steps};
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
    let kept = kept_for_callers(code);
    for routine in &mut code.routines {
        expand::transfers(routine, kept[routine.func]);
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

/// The registers in which values wait while each function runs.
fn kept_for_callers(code: &Code) -> SecondaryMap<Func, Registers> {
    let mut kept = SecondaryMap::<Func, Registers>::new();
    for routine in code.routines.iter().rev() {
        let cfg = routine.cfg();
        let (live, above) = (Live::of(routine, &cfg), kept[routine.func]);
        for &block in cfg.order() {
            let mut after = live.before_exit(routine, block);
            for step in routine.blocks[block].steps.iter().rev() {
                if let Action::Call(call) = &step.action {
                    let waiting =
                        after.regs().iter().copied().filter(|reg| !call.outputs.contains(reg));
                    let waiting = above | waiting.collect();
                    call.callees.iter().for_each(|&callee| kept[callee] = kept[callee] | waiting);
                }
                after.retreat(step);
            }
        }
    }
    kept
}
