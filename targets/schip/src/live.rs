//! Which registers hold a value that is still wanted, and the removal of steps that yield none.

use crate::code::{Action, Regs, Routine, Step};
use crate::instruction::Reg;
use rustc_hash::FxHashSet;
use terzet_ir::Block;
use terzet_ir::analysis::{Cfg, Liveness};

pub struct Live(Liveness<Reg>);

impl Live {
    pub fn of(routine: &Routine, cfg: &Cfg) -> Live {
        let (mut uses, mut written) = (Vec::new(), FxHashSet::default());
        written.reserve(routine.blocks.values().map(|block| block.steps.len()).sum());
        for &block in cfg.order() {
            let code = &routine.blocks[block];
            let accesses = code.steps.iter().map(|step| (step.reads(), step.writes()));
            for (reads, writes) in accesses.chain([(code.exit.reads(), Regs::new())]) {
                let reads = reads.into_iter().map(|reg| (reg, block));
                uses.extend(reads.filter(|read| !written.contains(read)));
                written.extend(writes.into_iter().map(|reg| (reg, block)));
            }
        }
        Live(Liveness::from_uses(cfg, uses, |reg, block| written.contains(&(reg, block))))
    }

    pub fn before(&self, block: Block) -> &[Reg] {
        self.0.live_in(block)
    }

    pub fn after_exit(&self, block: Block) -> &[Reg] {
        self.0.live_out(block)
    }

    /// Where a backward walk over the block's steps starts.
    pub fn before_exit(&self, routine: &Routine, block: Block) -> LiveSet {
        let mut set = LiveSet(self.after_exit(block).to_vec());
        routine.blocks[block].exit.reads().into_iter().for_each(|reg| set.insert(reg));
        set
    }
}

pub struct LiveSet(Vec<Reg>);

impl LiveSet {
    pub fn contains(&self, reg: Reg) -> bool {
        self.0.binary_search(&reg).is_ok()
    }

    pub fn regs(&self) -> &[Reg] {
        &self.0
    }

    fn insert(&mut self, reg: Reg) {
        if let Err(position) = self.0.binary_search(&reg) {
            self.0.insert(position, reg);
        }
    }

    /// Moves from after `step` to before it.
    pub fn retreat(&mut self, step: &Step) {
        for reg in step.writes() {
            if let Ok(position) = self.0.binary_search(&reg) {
                self.0.remove(position);
            }
        }
        step.reads().into_iter().for_each(|reg| self.insert(reg));
    }
}

/// Removes the steps, and the ends of loads, whose results nothing reads.
pub fn remove_dead_steps(routine: &mut Routine) -> Live {
    let (cfg, mut dead) = (routine.prune(), Vec::new());
    loop {
        let live = Live::of(routine, &cfg);
        let mut changed = false;
        for &block in cfg.order() {
            let mut set = live.before_exit(routine, block);
            let steps = &mut routine.blocks[block].steps;
            for step in steps.iter_mut().rev() {
                let is_idle = step.copy().is_some_and(|(to, from)| to == from);
                let is_dead = is_idle
                    || (step.is_pure() && !step.writes().iter().any(|&reg| set.contains(reg)));
                dead.push(is_dead);
                if is_dead {
                    // Other blocks gain only if it read something that they provide.
                    changed |= step.reads().iter().any(|reg| live.before(block).contains(reg));
                } else {
                    trim_load(step, &set);
                    set.retreat(step);
                }
            }
            steps.retain(|_| dead.pop() == Some(false));
        }
        if !changed {
            return live;
        }
    }
}

fn trim_load(step: &mut Step, live: &LiveSet) {
    let Action::Load(regs, pointer) = &mut step.action else { return };
    let is_live = |reg: &Reg| live.contains(*reg);
    if let (Some(first), Some(last)) =
        (regs.iter().position(is_live), regs.iter().rposition(is_live))
        && !pointer.is_patched()
    {
        *regs = Regs::from_slice(&regs[first..=last]);
        pointer.base = pointer.base.plus(first as i32);
    }
}
