//! Passes over loops.

mod count_down;
mod hoist;
mod idioms;
mod idle;
mod induction;
mod invariants;
mod peel;
mod reduce;
mod remainder;
mod rotate;
mod simulate;
mod unroll;
mod versions;

pub use count_down::simplify_exits;
pub use hoist::hoist_invariants;
pub use idioms::{bulk_to_loops, form_bulk};
pub use idle::remove_idle_loops;
pub use induction::{Counting, ExitTest, Induction, counting};
pub use invariants::Invariants;
pub use peel::peel_searches;
pub use reduce::reduce_strength;
pub use remainder::unroll_with_remainder;
pub use rotate::rotate;
pub use unroll::{unroll_fully, unroll_partly};
pub use versions::{split_ranges, unswitch};

use crate::control::straighten;
use crate::edit::interpose;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::analysis::{Cfg, Loop, Loops};
use terzet_ir::{Block, Edge, Function, Terminator, Value};

/// The loops of a function, each entered by a jump from one block: its preheader.
pub struct Nest {
    pub cfg: Cfg,
    pub loops: Loops,
    has_inner: SecondaryMap<Loop, bool>,
    /// Whether any preheader is new.
    is_padded: bool,
}

impl Nest {
    pub fn of(function: &mut Function) -> Option<Nest> {
        if !function.may_have_loops() {
            return None;
        }
        let mut cfg = Cfg::of(function);
        let mut loops = Loops::of(&cfg);
        let blocks = function.blocks.len();
        for data in loops.all.values() {
            let sources = cfg.predecessors(data.header).iter().copied();
            let outside: Vec<Block> =
                sources.filter(|&from| !cfg.is_back_edge(from, data.header)).collect();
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

    /// Passes `changed` on. If no clean-up is to follow, the new preheaders go again.
    pub fn finish(&self, function: &mut Function, changed: bool) -> bool {
        if self.is_padded && !changed {
            straighten(function);
        }
        changed
    }

    /// It comes first in reverse postorder, as the latches follow the header.
    pub fn preheader(&self, of: Loop) -> Block {
        self.cfg.predecessors(self.loops.all[of].header)[0]
    }

    pub fn is_innermost(&self, of: Loop) -> bool {
        !self.has_inner[of]
    }

    /// Adds a parameter to a loop's header. `on_edge` gives the argument that each block passes.
    pub fn carry(&self, function: &mut Function, of: Loop, on_edge: impl Fn(Block) -> Value) {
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
