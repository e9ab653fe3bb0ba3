//! The control-flow graph.

use crate::{Block, Function};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

type Blocks = SmallVec<[Block; 2]>;

/// Holds only the blocks that the entry reaches. Two edges between one pair of blocks count once.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    positions: SecondaryMap<Block, Option<u32>>,
    successors: SecondaryMap<Block, Blocks>,
    predecessors: SecondaryMap<Block, Blocks>,
}

impl Cfg {
    pub fn of(function: &Function) -> Cfg {
        Cfg::from_successors(|block| {
            function.blocks[block].terminator.edges().into_iter().map(|edge| edge.block)
        })
    }

    /// The graph of a back end's own blocks, starting at [`Function::ENTRY`].
    pub fn from_successors<I: IntoIterator<Item = Block>>(targets: impl Fn(Block) -> I) -> Cfg {
        let mut successors = SecondaryMap::<Block, Blocks>::new();
        let mut seen = SecondaryMap::<Block, bool>::new();
        let mut order = Vec::new();
        let mut pending = vec![(Function::ENTRY, false)];
        while let Some((block, finished)) = pending.pop() {
            if finished {
                order.push(block);
            } else if !std::mem::replace(&mut seen[block], true) {
                pending.push((block, true));
                for target in targets(block) {
                    if !successors[block].contains(&target) {
                        successors[block].push(target);
                        pending.push((target, false));
                    }
                }
            }
        }
        order.reverse();

        let mut positions = SecondaryMap::new();
        let mut predecessors = SecondaryMap::<Block, Blocks>::new();
        for (position, &block) in (0..).zip(&order) {
            positions[block] = Some(position);
            for &successor in &successors[block] {
                predecessors[successor].push(block);
            }
        }
        Cfg { order, positions, successors, predecessors }
    }

    /// Reverse postorder, in which a branch's first edge comes before its second.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.positions[block].is_some()
    }

    /// The place of a reachable block in [`Cfg::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block].expect("the block is reachable")
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// In a reducible graph, such an edge leads to the header of a loop that holds `from`.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }
}
