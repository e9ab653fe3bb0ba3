//! Passes over loops.

mod best;
mod count_down;
mod hoist;
mod idle;
mod induction;
mod neighbours;
mod peel;
mod reduce;
mod rehearse;
mod remainder;
mod rotate;
mod sums;
mod unroll;

pub use best::hold_best_elements;
pub use count_down::simplify_exits;
pub use hoist::hoist_invariants;
pub use idle::remove_idle_loops;
pub use induction::{Counting, ExitTest, Induction, counting};
pub use neighbours::relate_indexes;
pub use peel::peel_searches;
pub use reduce::reduce_strength;
pub use remainder::unroll_with_remainder;
pub use rotate::rotate;
pub use sums::count_sums;
pub use unroll::{unroll_fully, unroll_partly};

use crate::control::straighten;
use crate::edit::interpose;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::analysis::{Cfg, Loop, Loops};
use terzet_ir::{Block, Edge, Function, Terminator, Value};

/// The loops of a function, each entered by a jump from one block: its preheader.
struct Nest {
    cfg: Cfg,
    loops: Loops,
    has_inner: SecondaryMap<Loop, bool>,
    /// Whether any preheader is new.
    is_padded: bool,
}

impl Nest {
    fn of(function: &mut Function) -> Option<Nest> {
        let mut cfg = Cfg::of(function);
        let mut loops = Loops::of(&cfg);
        let blocks = function.blocks.len();
        for data in loops.all.values() {
            let sources = cfg.predecessors(data.header).iter().copied();
            let outside: Vec<Block> = sources.filter(|from| !data.latches.contains(from)).collect();
            if !matches!(outside[..], [only] if matches!(function.blocks[only].terminator, Terminator::Jump(_)))
            {
                pad(function, &outside, data.header);
            }
        }
        let is_padded = function.blocks.len() > blocks;
        if is_padded {
            cfg = Cfg::of(function);
            loops = Loops::of(&cfg);
        }
        let mut has_inner = SecondaryMap::new();
        loops
            .all
            .values()
            .filter_map(|data| data.parent)
            .for_each(|parent| has_inner[parent] = true);
        (!loops.all.is_empty()).then_some(Nest { cfg, loops, has_inner, is_padded })
    }

    /// Passes `changed` on. If no tidying is to follow, the new preheaders go again.
    fn finish(&self, function: &mut Function, changed: bool) -> bool {
        if self.is_padded && !changed {
            straighten(function);
        }
        changed
    }

    /// It comes first in reverse postorder, as the latches follow the header.
    fn preheader(&self, of: Loop) -> Block {
        self.cfg.predecessors(self.loops.all[of].header)[0]
    }

    fn is_innermost(&self, of: Loop) -> bool {
        !self.has_inner[of]
    }

    /// Adds a parameter to a loop's header. `on_edge` gives the argument that each block passes.
    fn carry(&self, function: &mut Function, of: Loop, on_edge: impl Fn(Block) -> Value) {
        let header = self.loops.all[of].header;
        for &from in self.cfg.predecessors(header) {
            let edges = function.blocks[from].terminator.edges_mut().into_iter();
            edges
                .filter(|edge| edge.block == header)
                .for_each(|edge: &mut Edge| edge.args.push(on_edge(from)));
        }
    }
}

/// Puts a block before a header. Arguments from a single edge move into it, so constants stay plain.
fn pad(function: &mut Function, sources: &[Block], header: Block) {
    let preheader = interpose(function, sources, header);
    let &[source] = sources else { return };
    let edges = function.blocks[source].terminator.edges_mut().into_iter();
    let only = edges.filter(|edge| edge.block == preheader).exactly_one().ok();
    if let Some(args) = only.map(|edge| std::mem::take(&mut edge.args)) {
        function.blocks[preheader].params.clear();
        function.blocks[preheader].terminator = Terminator::Jump(Edge { block: header, args });
    }
}
