//! What is easier to learn before counters become pointers. Blocks keep their numbers through that.

use cranelift_entity::SecondaryMap;
use std::cell::LazyCell;
use terzet_ir::analysis::{CallGraph, Cfg, Loops};
use terzet_ir::{Block, Func, Program, Terminator};
use terzet_passes::{ProgramFacts, counting};

#[derive(Clone, Default)]
pub struct Hints {
    /// For the head of a loop.
    pub trips: SecondaryMap<Block, Option<u32>>,
    /// The least and the most that a block's switch can be given.
    pub switched: SecondaryMap<Block, Option<(u32, u32)>>,
}

pub fn gather(program: &Program) -> SecondaryMap<Func, Hints> {
    let facts = LazyCell::new(|| ProgramFacts::of(program));
    let mut all = SecondaryMap::<Func, Hints>::new();
    for &func in CallGraph::of(program).bottom_up() {
        let function = &program.functions[func];
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let counts = counting(function, &cfg, &loops);
        all[func].trips = loops.all.iter().map(|(of, it)| (it.header, counts[of].trips)).collect();
        for &block in cfg.order() {
            if let Terminator::Switch(value, _, rest) = &function.blocks[block].terminator
                && function.blocks[rest.block].terminator != Terminator::Unreachable
            {
                let range = facts.function(func).at(*value, block).unsigned;
                all[func].switched[block] = Some((range.min as u32, range.max as u32));
            }
        }
    }
    all
}
