//! How often code runs in one tick of the game, and so whether it should be fast or small.

use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::{CallGraph, Cfg, Frequency, Loop, Loops};
use terzet_ir::{Block, Condition, Func, Function, Heat, Linkage, Op, Program, Terminator, Value};

const LOOP_TRIPS: f32 = 8.0;
/// Code outside every tick loop runs at the start of a game or a level.
const RARELY: f32 = 1.0 / 128.0;
const CEILING: f32 = 1e6;
/// The odds that a key is down, or that a value is one particular number other than zero.
const UNLIKELY: f32 = 1.0 / 3.0;
/// The odds that two variables are equal.
const COINCIDENCE: f32 = 1.0 / 7.0;

/// The guesses that rates rest on.
#[derive(Clone, Copy, Debug)]
pub struct Guesses {
    /// The turns of a loop that waits for no tick.
    pub loop_trips: f32,
    /// How often a `@cold` function is called in a tick, at most.
    pub cold_calls: f32,
}

impl Default for Guesses {
    fn default() -> Guesses {
        Guesses { loop_trips: LOOP_TRIPS, cold_calls: 0.0 }
    }
}

/// How a piece of code waits for ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Ticking {
    /// A loop around it turns once a tick.
    once: bool,
    /// It has a tick loop of its own.
    repeatedly: bool,
    /// That loop is in no callee.
    here: bool,
}

/// A loop that waits for a tick turns once a tick, however deep it lies. A measured function or an
/// interrupt handler counts as running once a tick too.
#[derive(Clone, Debug, Default)]
pub struct TickRates {
    ticking: SecondaryMap<Func, Ticking>,
    calls: SecondaryMap<Func, f32>,
    /// It is `@cold`, or cannot return without calling something that is.
    is_rare: SecondaryMap<Func, bool>,
    /// Something that is not `@cold` calls it, and so on up to a root.
    is_warm: SecondaryMap<Func, bool>,
    guesses: Guesses,
}

impl TickRates {
    pub fn of(program: &Program, graph: &CallGraph) -> TickRates {
        TickRates::guessing(program, graph, Guesses::default())
    }

    pub fn guessing(program: &Program, graph: &CallGraph, guesses: Guesses) -> TickRates {
        let mut rates = TickRates { guesses, ..TickRates::default() };
        let mut shapes = Vec::new();
        for &func in graph.bottom_up() {
            let function = &program.functions[func];
            let cfg = Cfg::of(function);
            let loops = Loops::of(&cfg);
            for &block in cfg.order() {
                let (here, looped) =
                    (rates.ticking(program, function, block), loops.depth(block) > 0);
                rates.ticking[func].once |= here.once && !looped;
                rates.ticking[func].here |= here.once && looped;
                rates.ticking[func].repeatedly |= here.repeatedly || (here.once && looped);
            }
            rates.is_rare[func] =
                function.heat == Heat::Cold || rates.rare_blocks(function, &cfg)[Function::ENTRY];
            shapes.push((func, cfg, loops));
        }
        for (func, cfg, loops) in shapes.into_iter().rev() {
            let function = &program.functions[func];
            let called = match function.linkage {
                Linkage::Internal => rates.calls[func].min(CEILING),
                Linkage::Entry => RARELY,
                Linkage::Export | Linkage::Interrupt | Linkage::Measured => {
                    rates.calls[func].max(1.0)
                }
            };
            rates.calls[func] = match function.heat {
                Heat::Guessed => called,
                Heat::Hot => called.max(LOOP_TRIPS),
                Heat::Cold => called.min(guesses.cold_calls),
            };
            rates.is_warm[func] = match function.heat {
                Heat::Guessed => rates.is_warm[func] || function.linkage != Linkage::Internal,
                heat => heat == Heat::Hot,
            };
            let blocks = rates.blocks(program, func, function, &cfg, &loops);
            for (block, data) in &function.blocks {
                for callees in data.insts.iter().map(|inst| program.callees(&inst.op)) {
                    for &callee in callees {
                        rates.is_warm[callee] |= rates.is_warm[func];
                        rates.calls[callee] += blocks[block] / callees.len() as f32;
                    }
                }
            }
        }
        rates
    }

    /// How often a function is called in a tick.
    pub fn calls(&self, func: Func) -> f32 {
        self.calls[func]
    }

    /// Whether a loop in the function itself turns once a tick.
    pub fn has_tick_loop(&self, func: Func) -> bool {
        self.is_warm[func] && self.ticking[func].here
    }

    /// How often each block runs in a tick. `function` is the present body of `func`.
    pub fn blocks(
        &self,
        program: &Program,
        func: Func,
        function: &Function,
        cfg: &Cfg,
        loops: &Loops,
    ) -> SecondaryMap<Block, f32> {
        let mut is_tick_loop = SecondaryMap::<Loop, bool>::new();
        let mut trips = SecondaryMap::<Loop, f32>::with_default(self.guesses.loop_trips);
        for &block in cfg.order() {
            let Some(innermost) = loops.innermost(block) else { continue };
            let ticking = self.ticking(program, function, block);
            is_tick_loop[innermost] |= ticking.once && self.is_warm[func];
            if ticking.once || ticking.repeatedly {
                loops.around(block).for_each(|around| trips[around] = 1.0);
            }
        }
        let is_rare = self.rare_blocks(function, cfg);
        let odds = |from, to| match is_rare[to] {
            true => Frequency::COLD_ODDS,
            false => {
                unlikely_way(function, from).filter(|way| way.0 == to).map_or(1.0, |way| way.1)
            }
        };
        let runs = Frequency::spread(cfg, loops, |of| trips[of], odds);
        let mut rates = SecondaryMap::new();
        for &block in cfg.order() {
            let scale = match loops.around(block).find(|&around| is_tick_loop[around]) {
                Some(tick_loop) => 1.0 / runs[loops.all[tick_loop].header].max(f32::MIN_POSITIVE),
                None => self.calls[func],
            };
            rates[block] = (runs[block] * scale).min(CEILING);
        }
        rates
    }

    /// The blocks that call a rare function, and those that lead only to such blocks.
    fn rare_blocks(&self, function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
        let mut is_rare = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order().iter().rev() {
            let mut ops = function.blocks[block].insts.iter().map(|inst| &inst.op);
            let ways = cfg.successors(block);
            is_rare[block] = ops.any(|op| matches!(op, Op::Call(it, _) if self.is_rare[*it]))
                || (!ways.is_empty() && ways.iter().all(|&to| is_rare[to]));
        }
        is_rare
    }

    fn ticking(&self, program: &Program, function: &Function, block: Block) -> Ticking {
        let mut ticking = Ticking::default();
        for inst in &function.blocks[block].insts {
            if let Op::Foreign(callee, _) = inst.op {
                ticking.once |= program.foreigns[callee].ends_tick;
            }
            for &callee in program.callees(&inst.op) {
                let callee = self.ticking[callee];
                ticking.once |= callee.once && !callee.repeatedly;
                ticking.repeatedly |= callee.repeatedly;
            }
        }
        ticking
    }
}

/// With its odds.
fn unlikely_way(function: &Function, block: Block) -> Option<(Block, f32)> {
    let data = &function.blocks[block];
    let Terminator::Branch(Value::Var(test), yes, no) = &data.terminator else { return None };
    match data.insts.iter().rfind(|inst| inst.result == Some(*test))?.op {
        Op::Foreign(..) => Some((yes.block, UNLIKELY)),
        Op::Compare(_, _, Value::Const(it)) if it.unsigned() == 0 => None,
        Op::Compare(condition @ (Condition::Eq | Condition::Ne), _, other) => Some((
            if condition == Condition::Eq { yes.block } else { no.block },
            if other.as_const().is_some() { UNLIKELY } else { COINCIDENCE },
        )),
        _ => None,
    }
}
