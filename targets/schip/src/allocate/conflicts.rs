//! Which virtual registers cannot share a real one, and which would like to.

use crate::code::{Action, Byte, Code, Step};
use crate::instruction::{Reg, Registers};
use crate::live::{Live, LiveSet};
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use terzet_ir::Func;

#[derive(Clone, Default)]
pub struct Node {
    /// Alive at the same time, in the same function.
    pub rivals: Vec<Reg>,
    pub forbidden: Registers,
    /// The callees that it must survive.
    pub crosses: Vec<Func>,
    /// A parameter is written by the callers, so a callee that only reads it does not spoil it.
    pub writers: Vec<Func>,
    /// A sheltered function writes it, which its callers never notice.
    pub is_sheltered: bool,
    /// What its uses weigh. Zero if it has none.
    pub weight: f32,
    /// The registers that it is copied to or from, with the weight of each copy.
    pub partners: Vec<(Reg, f32)>,
}

#[derive(Clone, Default)]
pub struct Caller {
    pub callees: Vec<Func>,
    pub callers: Vec<Func>,
    /// Itself and all that may run before it returns.
    pub reached: FixedBitSet,
    /// What it spoils, whatever the colouring.
    pub spoils: Registers,
}

#[derive(Default)]
pub struct Conflicts {
    pub nodes: SecondaryMap<Reg, Node>,
    pub functions: SecondaryMap<Func, Caller>,
}

impl Conflicts {
    pub fn of(code: &Code) -> Conflicts {
        let mut conflicts = Conflicts::default();
        for routine in &code.routines {
            conflicts.functions[routine.func].reached.grow_and_insert(routine.func.index());
            let cfg = routine.cfg();
            let live = Live::of(routine, &cfg);
            for &block in cfg.order() {
                let (code, mut after) = (&routine.blocks[block], live.before_exit(routine, block));
                code.exit
                    .reads()
                    .iter()
                    .for_each(|&reg| conflicts.nodes[reg].weight += code.weight);
                for step in code.steps.iter().rev() {
                    conflicts.add_results(routine.func, step, &after, code.weight);
                    conflicts.add_side_effects(routine.func, step, &after, code.weight);
                    after.retreat(step);
                }
            }
            if routine.is_sheltered {
                conflicts.functions[routine.func].spoils = Registers::default();
                for reg in routine.steps().flat_map(Step::writes) {
                    conflicts.nodes[reg].writers.retain(|&writer| writer != routine.func);
                    conflicts.nodes[reg].is_sheltered = true;
                }
            }
        }
        for node in conflicts.nodes.values_mut() {
            sort_and_dedup(&mut node.rivals);
            sort_and_dedup(&mut node.crosses);
            sort_and_dedup(&mut node.writers);
        }
        conflicts
    }

    fn separate(&mut self, a: Reg, b: Reg) {
        for (reg, other) in [(a, b), (b, a)] {
            if other.is_virtual() {
                self.nodes[reg].rivals.push(other);
            } else {
                self.nodes[reg].forbidden.insert(other);
            }
        }
    }

    fn attract(&mut self, a: Reg, b: Reg, weight: f32) {
        self.nodes[a].partners.push((b, weight));
        self.nodes[b].partners.push((a, weight));
    }

    fn add_results(&mut self, func: Func, step: &Step, after: &LiveSet, weight: f32) {
        let (writes, source) = (step.writes(), step.copy().map(|(_, from)| from));
        step.reads().iter().chain(&writes).for_each(|&reg| self.nodes[reg].weight += weight);
        for &written in writes.iter().filter(|&&reg| reg != Reg::VF) {
            self.nodes[written].writers.push(func);
            // A copy may share its source's register, even if both live on.
            for &other in after.regs().iter().chain(&writes) {
                if other != written && Some(other) != source {
                    self.separate(written, other);
                }
            }
            source.into_iter().for_each(|source| self.attract(written, source, weight));
        }
    }

    fn add_side_effects(&mut self, func: Func, step: &Step, after: &LiveSet, weight: f32) {
        let writes = step.writes();
        let survivors = || after.regs().iter().copied().filter(|reg| !writes.contains(reg));
        let transferred: Vec<Option<Reg>> = match &step.action {
            Action::Load(regs, _) => regs.iter().copied().map(Some).collect(),
            Action::Store(bytes, _) => bytes.iter().copied().map(Byte::reg).collect(),
            Action::Call(call) => {
                for reg in survivors() {
                    self.nodes[reg].crosses.extend(&call.callees);
                    // V0 is anyone's scratch.
                    self.nodes[reg].forbidden.insert(Reg::V0);
                }
                call.callees.iter().for_each(|&callee| self.add_call(func, callee));
                Vec::new()
            }
            _ => Vec::new(),
        };
        for (position, reg) in transferred.into_iter().enumerate() {
            let port = Reg::v(position);
            self.functions[func].spoils.insert(port);
            reg.into_iter().for_each(|reg| self.attract(reg, port, weight));
            survivors().filter(|&other| Some(other) != reg).for_each(|it| self.separate(it, port));
        }
        for &reg in writes.iter().filter(|&&reg| reg < Reg::VF) {
            self.functions[func].spoils.insert(reg);
        }
    }

    fn add_call(&mut self, caller: Func, callee: Func) {
        if !self.functions[caller].callees.contains(&callee) {
            self.functions[callee].callers.push(caller);
            let Caller { reached, spoils, .. } = self.functions[callee].clone();
            let caller = &mut self.functions[caller];
            caller.callees.push(callee);
            caller.reached.union_with(&reached);
            caller.spoils = caller.spoils | spoils;
        }
    }

    /// Whether one of the two must survive a call that may write the other.
    pub fn clash_across_calls(&self, a: Reg, b: Reg) -> bool {
        let spoils = |survivor: &Node, written: &Node| {
            survivor.crosses.iter().any(|&callee| {
                let reached = &self.functions[callee].reached;
                written.writers.iter().any(|writer| reached.contains(writer.index()))
            })
        };
        spoils(&self.nodes[a], &self.nodes[b]) || spoils(&self.nodes[b], &self.nodes[a])
    }
}

fn sort_and_dedup<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}
