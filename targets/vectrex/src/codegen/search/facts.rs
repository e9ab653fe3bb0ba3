//! What the search needs to know about a function, worked out once.

use super::lifetimes::{Lifetimes, Live};
use crate::codegen::data::{Byte, Data, Variable};
use crate::codegen::low::{Kind, Routine, Step};
use crate::codegen::select::Surroundings;
use crate::codegen::state::State;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use terzet_ir::Block;
use terzet_ir::analysis::{Cfg, Loops};

pub struct Facts {
    pub cfg: Cfg,
    pub loops: Loops,
    pub live: Lifetimes,
    pub runs: SecondaryMap<Block, f32>,
    pub steps: SecondaryMap<Block, Vec<StepFacts>>,
    pub preferences: SecondaryMap<Variable, Preference>,
}

#[derive(Clone)]
pub struct StepFacts {
    pub reads: SmallVec<[Byte; 8]>,
    /// What the next few steps of the block read, constants included.
    pub soon: SmallVec<[Byte; 8]>,
    /// A cell of the global that it writes, if the block does not soon write that again.
    settled_global: Option<Byte>,
}

/// The register that a variable's uses ask for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Preference {
    #[default]
    Any,
    Pointer,
    /// It is the low byte of words.
    InB,
}

impl StepFacts {
    /// `entry` is the state at the head of the step's region.
    pub fn surroundings<'a>(
        &'a self,
        live: Live<'a>,
        entry: &State,
        goal: Option<&'a State>,
    ) -> Surroundings<'a> {
        let may_wait = |cell| entry.is_dirty(cell) || goal.is_some_and(|goal| goal.is_dirty(cell));
        let stores_at_once = self.settled_global.is_some_and(|cell| !may_wait(cell));
        Surroundings { live, reads: &self.reads, goal, stores_at_once }
    }
}

impl Facts {
    pub fn of(routine: &Routine) -> Facts {
        let cfg = routine.cfg();
        let loops = Loops::of(&cfg);
        let live = Lifetimes::of(routine, &cfg);
        let runs = routine.runs.clone();
        let (mut steps, mut preferences) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in cfg.order() {
            steps[block] = step_facts(routine, block, &live);
            routine.blocks[block]
                .steps
                .iter()
                .for_each(|step| note_preferences(step, &mut preferences));
        }
        Facts { cfg, loops, live, runs, steps, preferences }
    }

    /// The state without what is dead at the start of a block.
    pub fn trimmed(&self, mut state: State, block: Block) -> State {
        let live = self.live.at_start(block);
        state.retain(|cell| live.contains(cell));
        state
    }

    pub fn edge_runs(&self, from: Block, to: Block) -> f32 {
        let targets = self.cfg.successors(from);
        let even = self.runs[from] / targets.len() as f32;
        let known = |to: Block| (self.cfg.predecessors(to).len() == 1).then(|| self.runs[to]);
        let others = targets.iter().filter(|&&other| other != to);
        let guess = |&other: &Block| known(other).unwrap_or(even.min(self.runs[other]));
        let rest = || (self.runs[from] - others.map(guess).sum::<f32>()).max(even / 8.0);
        known(to).unwrap_or_else(rest).min(self.runs[to])
    }
}

fn step_facts(routine: &Routine, block: Block, live: &Lifetimes) -> Vec<StepFacts> {
    const LOOK_AHEAD: usize = 3;
    let steps = &routine.blocks[block].steps;
    let mut facts = Vec::with_capacity(steps.len());
    for (number, step) in steps.iter().enumerate() {
        let next = steps[number + 1..].iter().take(LOOK_AHEAD);
        let soon = next.flat_map(Step::explicit_operands).flat_map(Data::bytes).collect();
        let is_global =
            step.result.low.variable().is_some_and(|it| routine.variables[it].global.is_some());
        let is_last =
            || steps[number + 1..].iter().take(4 * LOOK_AHEAD).all(|it| it.result != step.result);
        let is_wanted = live.after(block, number).contains(step.result.low);
        // A store would clear the overflow flag.
        let needs_flags = steps.get(number + 1).is_some_and(Step::tests_overflow);
        let is_settled = is_global && is_wanted && !needs_flags && is_last();
        let settled_global = is_settled.then_some(step.result.low);
        facts.push(StepFacts { reads: step.reads(), soon, settled_global });
    }
    facts
}

fn note_preferences(step: &Step, preferences: &mut SecondaryMap<Variable, Preference>) {
    if let Some(pointer) = step.address.and_then(|address| address.base.as_word()) {
        preferences[pointer] = Preference::Pointer;
    }
    let index = step.address.filter(|address| !address.is_short).map(|address| address.index);
    for data in [step.left, step.right].into_iter().chain(index) {
        let is_widened = data.high == Byte::ZERO || step.kind == Kind::SignExtend;
        if let Some(variable) = data.low.variable().filter(|_| is_widened) {
            preferences[variable] = Preference::InB;
        }
    }
}
