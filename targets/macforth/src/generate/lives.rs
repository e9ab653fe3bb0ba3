//! When each item is alive. A position numbers each operation, and the end of each block.

use super::graph::{Graph, Item};
use super::shape::Shape;
use super::webs::liveness;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::ops::Range;
use terzet_ir::analysis::{Cfg, Liveness, Loop};
use terzet_ir::{Block, Function};

#[derive(Clone, Debug, Default)]
pub struct Moment {
    /// The inputs that are not read again.
    pub dying: SmallVec<[Item; 2]>,
    pub is_result_used: bool,
}

/// What a loop does with an item. The later ones are wanted nearer the top of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Ignored,
    Read,
    Changed,
}

pub struct Lives {
    pub liveness: Liveness<Item>,
    pub starts: SecondaryMap<Block, usize>,
    pub moments: Vec<Moment>,
    /// The positions between each item's first sight and its last.
    pub extents: SecondaryMap<Item, Range<usize>>,
    /// Whether an item's life lets it stay on the return stack, which loops need for themselves.
    pub suits_return_stack: SecondaryMap<Item, bool>,
    read: FxHashSet<(Loop, Item)>,
    changed: FxHashSet<(Loop, Item)>,
}

impl Lives {
    pub fn of(graph: &Graph, cfg: &Cfg, shape: &Shape) -> Lives {
        let mut lives = Lives {
            liveness: liveness(graph, cfg),
            starts: SecondaryMap::new(),
            moments: Vec::new(),
            extents: SecondaryMap::new(),
            suits_return_stack: SecondaryMap::with_default(true),
            read: FxHashSet::default(),
            changed: FxHashSet::default(),
        };
        let mut births = SecondaryMap::with_default(Function::ENTRY);
        graph.params.iter().for_each(|&param| lives.extents[param] = 0..1);
        for &block in cfg.order() {
            lives.add_block(graph, block);
            let node = &graph.nodes[block];
            let results = node.operations.iter().filter_map(|operation| operation.result);
            let moved = node.end.moves().iter().map(|&(item, _)| item);
            for item in results.clone() {
                lives.suits_return_stack[item] &= lives.extents[item].start >= lives.starts[block];
                births[item] = block;
            }
            moved.clone().for_each(|item| lives.suits_return_stack[item] = false);
            for &item in lives.liveness.live_in(block) {
                let scope = |block| (shape.owner(block), shape.is_main_exit(block));
                lives.suits_return_stack[item] &=
                    shape.headed_by(block).is_none() && scope(block) == scope(births[item]);
            }
            for of in shape.around(block) {
                let uses = node.operations.iter().flat_map(|operation| operation.uses());
                lives.read.extend(uses.chain(node.end.uses()).map(|item| (of, item)));
                lives.changed.extend(results.clone().chain(moved.clone()).map(|item| (of, item)));
            }
        }
        lives
    }

    fn add_block(&mut self, graph: &Graph, block: Block) {
        let node = &graph.nodes[block];
        let (start, end) = (self.moments.len(), self.moments.len() + node.operations.len());
        self.starts[block] = start;
        self.moments.resize(end + 1, Moment::default());
        let mut see = |item: Item, position: usize| {
            let extent = &mut self.extents[item];
            let first = if extent.end == 0 { position } else { extent.start.min(position) };
            *extent = first..extent.end.max(position + 1);
        };
        let mut live: FxHashSet<Item> = self.liveness.live_out(block).iter().copied().collect();
        live.iter().copied().chain(node.end.uses()).for_each(|item| see(item, end));
        node.end.moves().iter().for_each(|(item, _)| _ = live.remove(item));
        live.extend(node.end.uses());
        for (operation, position) in node.operations.iter().zip(start..end).rev() {
            operation.uses().chain(operation.result).for_each(|item| see(item, position));
            let is_result_used = operation.result.is_some_and(|result| live.remove(&result));
            let dying = operation.uses().filter(|&item| live.insert(item)).collect();
            self.moments[position] = Moment { dying, is_result_used };
        }
        live.into_iter().for_each(|item| see(item, start));
    }

    pub fn role(&self, of: Loop, item: Item) -> Role {
        match (self.changed.contains(&(of, item)), self.read.contains(&(of, item))) {
            (true, _) => Role::Changed,
            (false, true) => Role::Read,
            (false, false) => Role::Ignored,
        }
    }
}
