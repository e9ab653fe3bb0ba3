//! A guess at how often each block runs, from loop depth and the tick loop.

use super::{CallGraph, Cfg, Effects, Loop, Loops};
use crate::{Block, Func, Function, Heat, Linkage, Op, Program};
use cranelift_entity::SecondaryMap;

const LOOP_TRIPS: f32 = 8.0;
/// A loop that waits for ticks is where a game spends its life.
const TICK_LOOP_TRIPS: f32 = 256.0;
/// How often an edge that leaves a loop is taken, beside one that stays.
const EXIT_WEIGHT: f32 = 1.0 / (LOOP_TRIPS - 1.0);
/// Keeps deep nests finite.
const CEILING: f32 = 1e12;

#[derive(Clone, Debug)]
pub struct Frequency {
    calls: SecondaryMap<Func, f32>,
    blocks: SecondaryMap<Func, SecondaryMap<Block, f32>>,
}

impl Frequency {
    /// The odds of a way that leads to a `@cold` function, beside 1 for any other.
    pub const COLD_ODDS: f32 = 1.0 / 64.0;

    pub fn of(program: &Program, graph: &CallGraph, effects: &Effects) -> Frequency {
        let mut guess = Frequency { calls: SecondaryMap::new(), blocks: SecondaryMap::new() };
        for func in graph.top_down() {
            let function = &program.functions[func];
            let from_outside = match function.linkage {
                Linkage::Internal => 0.0,
                Linkage::Entry => 1.0,
                Linkage::Export | Linkage::Interrupt | Linkage::Measured => TICK_LOOP_TRIPS,
            };
            let guessed = (guess.calls[func] + from_outside).min(CEILING);
            guess.calls[func] = match function.heat {
                Heat::Guessed => guessed,
                Heat::Hot => guessed.max(TICK_LOOP_TRIPS * LOOP_TRIPS),
                Heat::Cold => guessed.min(1.0) * Frequency::COLD_ODDS,
            };
            guess.blocks[func] = Frequency::within(program, function, effects);
            for (block, data) in &function.blocks {
                let runs = guess.total(func, block);
                for callees in data.insts.iter().map(|inst| program.callees(&inst.op)) {
                    for &callee in callees {
                        guess.calls[callee] += runs / callees.len() as f32;
                    }
                }
            }
        }
        guess
    }

    /// How often each block of a function runs in one call.
    pub fn within(
        program: &Program,
        function: &Function,
        effects: &Effects,
    ) -> SecondaryMap<Block, f32> {
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let has = |block: Block, test: &dyn Fn(&Op) -> bool| {
            function.blocks[block].insts.iter().any(|inst| test(&inst.op))
        };
        let ends_tick = |op: &Op| match op {
            Op::Foreign(callee, _) => program.foreigns[*callee].ends_tick,
            _ => program.callees(op).iter().any(|&callee| effects.of_function(callee).ends_tick),
        };
        let calls_cold = |op: &Op| matches!(op, Op::Call(callee, _) if program.functions[*callee].heat == Heat::Cold);

        let mut trips = SecondaryMap::with_default(LOOP_TRIPS);
        for &block in cfg.order().iter().filter(|&&block| has(block, &ends_tick)) {
            if let Some(innermost) = loops.innermost(block) {
                trips[innermost] = TICK_LOOP_TRIPS;
            }
        }
        let odds = |_, to| if has(to, &calls_cold) { Frequency::COLD_ODDS } else { 1.0 };
        Frequency::spread(&cfg, &loops, |of| trips[of], odds)
    }

    /// Spreads one run of the entry over any graph. A loop is left as often as it is entered.
    pub fn spread(
        cfg: &Cfg,
        loops: &Loops,
        trips: impl Fn(Loop) -> f32,
        odds: impl Fn(Block, Block) -> f32,
    ) -> SecondaryMap<Block, f32> {
        let mut runs = SecondaryMap::<Block, f32>::new();
        let mut exit_shares = SecondaryMap::<Loop, f32>::new();
        runs[Function::ENTRY] = 1.0;
        for &block in cfg.order() {
            if let Some(entered) = loops.headed_by(block) {
                exit_shares[entered] =
                    runs[block] / loops.exits(cfg, entered).count().max(1) as f32;
                runs[block] = (runs[block] * trips(entered)).min(CEILING);
            }
            let outermost_left =
                |to| loops.around(block).take_while(|&of| !loops.contains(of, to)).last();
            let weight = |to: Block| match outermost_left(to) {
                Some(_) => EXIT_WEIGHT,
                None => odds(block, to),
            };
            let total: f32 = cfg.successors(block).iter().map(|&to| weight(to)).sum();
            for &to in cfg.successors(block).iter().filter(|&&to| !cfg.is_back_edge(block, to)) {
                let share = runs[block] * weight(to) / total;
                runs[to] += outermost_left(to).map_or(share, |left| exit_shares[left]);
            }
        }
        runs
    }

    /// How often a function is called in one run of the program.
    pub fn calls(&self, func: Func) -> f32 {
        self.calls[func]
    }

    /// How often a block runs in one run of the program.
    pub fn total(&self, func: Func, block: Block) -> f32 {
        self.calls[func] * self.blocks[func][block]
    }
}
