//! Puts the resident constants in their registers wherever common code follows rare code, which is
//! then free to borrow those registers. The settings that prove needless go after allocation.

use crate::code::*;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::{Func, Function, Span};

/// What a function does with the constants' registers.
#[derive(Clone, Copy, Default, PartialEq)]
enum Manner {
    #[default]
    Ignores,
    Keeps,
    Borrows,
}

pub fn provide(code: &mut Code) {
    let Some(entry) = code.routines.last().filter(|_| !code.constants.is_empty()).map(|it| it.func)
    else {
        return;
    };
    let constants = code.constants.iter().map(|(&value, &reg)| (reg, value)).sorted().collect_vec();
    let regs: Regs = constants.iter().map(|it| it.0).collect();
    let setting = |&(reg, value)| Action::Do(Byte::Const(value).copied_to(reg));
    let settings = constants.iter().map(|it| Step::new(setting(it), Span::default())).collect();
    let mut provider = Provider { regs, settings, manners: SecondaryMap::new() };
    for routine in &mut code.routines {
        let manner = if routine.func == entry { Manner::Borrows } else { provider.manner(routine) };
        provider.manners[routine.func] = manner;
        routine.keeps_constants = manner == Manner::Keeps;
        routine.blocks.values_mut().for_each(|block| provider.within(block, manner));
        provider.between_blocks(routine);
        let first = &mut routine.blocks[Function::ENTRY];
        if first.is_common && manner == Manner::Borrows {
            first.steps.splice(..0, provider.settings.clone());
        }
    }
}

struct Provider {
    regs: Regs,
    settings: Vec<Step>,
    manners: SecondaryMap<Func, Manner>,
}

impl Provider {
    fn manner(&self, routine: &Routine) -> Manner {
        let cfg = routine.cfg();
        let mut blocks = cfg.order().iter().map(|&block| &routine.blocks[block]);
        let mut callees = routine.calls().flat_map(|(call, _)| &call.callees);
        let minds = |block: &BlockCode| {
            let mut reads = block.steps.iter().flat_map(Step::reads).chain(block.exit.reads());
            !block.is_common || reads.any(|reg| self.regs.contains(&reg))
        };
        if !routine.blocks[Function::ENTRY].is_common {
            Manner::Borrows
        } else if blocks.any(minds) || callees.any(|&it| self.manners[it] != Manner::Ignores) {
            Manner::Keeps
        } else {
            Manner::Ignores
        }
    }

    fn within(&self, block: &mut BlockCode, manner: Manner) {
        for mut step in std::mem::take(&mut block.steps) {
            let mut after = &[][..];
            if let Action::Call(call) = &mut step.action {
                let any = |manner| call.callees.iter().any(|&it| self.manners[it] == manner);
                if block.is_common && any(Manner::Borrows) {
                    after = &self.settings;
                }
                if any(Manner::Keeps) {
                    call.inputs.extend_from_slice(&self.regs);
                    block.steps.extend(self.settings.iter().filter(|_| !block.is_common).cloned());
                }
            }
            block.steps.push(step);
            block.steps.extend_from_slice(after);
        }
        if block.exit == Exit::Return && manner != Manner::Borrows {
            // The result is kept by the last step, and must outlive the settings.
            let end = block.steps.len() - 1;
            block
                .steps
                .splice(end..end, self.settings.iter().filter(|_| !block.is_common).cloned());
            block.steps.push(Step::new(Action::Keep(self.regs.clone()), block.exit_span));
        }
    }

    /// All the rare ways into a common block share one block of settings.
    fn between_blocks(&self, routine: &mut Routine) {
        let cfg = routine.cfg();
        for &to in cfg.order() {
            let is_rare = |&from: &_| !routine.blocks[from].is_common;
            let ways = cfg.predecessors(to).iter().copied().filter(is_rare).collect_vec();
            if routine.blocks[to].is_common && !ways.is_empty() {
                let time: f32 = ways.iter().map(|&from| routine.blocks[from].weight - 1.0).sum();
                let between = routine.blocks.push(BlockCode {
                    steps: self.settings.clone(),
                    exit: Exit::Jump(to),
                    weight: routine.blocks[to].weight.min(1.0 + time),
                    ..BlockCode::default()
                });
                for from in ways {
                    routine.blocks[from].exit.retarget(|it| if it == to { between } else { it });
                }
            }
        }
    }
}
