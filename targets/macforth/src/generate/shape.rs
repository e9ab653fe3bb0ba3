//! Decides how each loop is written.
//!
//! A MacForth loop has one way out, its main exit. Any other must be an `EXIT`. That serves as it
//! is when the path returns, or leaves the loop around this one too. Otherwise the loop becomes a
//! word of its own, and the path goes on after the call.

use super::counted::{Counted, Finder};
use super::prepare::block_before;
use super::reindex::Notes;
use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::{Cfg, Dominators, Loop, Loops};
use terzet_ir::{Block, Edge, Function, Program, Terminator};
use terzet_passes::Facts;

#[derive(Clone, Debug, Default)]
pub struct LoopShape {
    pub counted: Option<Counted>,
    /// The block that follows `REPEAT`, `UNTIL` or `LOOP`.
    pub main_exit: Option<Block>,
    pub is_word: bool,
}

/// Every path out of a loop passes a block that belongs to the loop and ends in a jump.
pub struct Shape {
    pub loops: Loops,
    pub shapes: SecondaryMap<Loop, LoopShape>,
    /// The loop of each block that ends in a jump out of it.
    exits: SecondaryMap<Block, Option<Loop>>,
    /// The innermost loop, counting those blocks in.
    owners: SecondaryMap<Block, Option<Loop>>,
}

impl Shape {
    pub fn of(function: &mut Function, facts: &Facts, program: &Program, notes: &Notes) -> Shape {
        let cfg = Cfg::of(function);
        let (loops, dominators) = (Loops::of(&cfg), Dominators::of(&cfg));
        let finder = Finder::new(program, function, &cfg, &loops, facts, notes);
        let closed = closed_blocks(&cfg, &dominators);
        let mut shapes = SecondaryMap::<Loop, LoopShape>::new();
        for (of, data) in &loops.all {
            let counted = finder.counted(of);
            let escapes = |to| data.parent.map_or(closed[to], |outer| !loops.contains(outer, to));
            let can_be_main = |from: Block| {
                loops.innermost(from) == Some(of)
                    && matches!(function.blocks[from].terminator, Terminator::Branch(..))
                    && data.latches.iter().all(|&latch| dominators.dominates(from, latch))
            };
            let candidates = loops.exits(&cfg, of).filter(|&(from, _)| can_be_main(from));
            let best = candidates.map(|(_, to)| to).min_by_key(|&to| escapes(to));
            let main_exit = counted.as_ref().map(|counted| counted.done).or(best);
            let is_word =
                loops.exits(&cfg, of).any(|(_, to)| Some(to) != main_exit && !escapes(to));
            shapes[of] = LoopShape { counted, main_exit, is_word };
        }
        let mut owners = SecondaryMap::new();
        for &block in cfg.order() {
            owners[block] = loops.innermost(block);
        }
        let mut shape = Shape { loops, shapes, exits: SecondaryMap::new(), owners };
        for &from in cfg.order() {
            for &to in cfg.successors(from) {
                shape.add_exit_blocks(function, from, to);
            }
        }
        shape
    }

    /// Gives the edge a block for each loop that it leaves. A short target is the last of them.
    fn add_exit_blocks(&mut self, function: &mut Function, from: Block, to: Block) {
        let left = self.loops.around(from).take_while(|&of| !self.loops.contains(of, to));
        let left: Vec<Loop> = left.collect();
        let mut next = to;
        for (outward, &of) in left.iter().enumerate().rev() {
            let is_last = outward + 1 == left.len();
            let jumps_on = match &function.blocks[to].terminator {
                Terminator::Jump(edge) => self.loops.innermost(edge.block) == self.owners[to],
                _ => false,
            };
            let is_free = self.exits[to].is_none() && self.owners[to] == self.loops.all[of].parent;
            if !(is_last && jumps_on && is_free && self.shapes[of].is_word) {
                next = block_before(function, Edge::to(next), from);
            }
            (self.exits[next], self.owners[next]) = (Some(of), Some(of));
            if self.shapes[of].main_exit == Some(to) {
                self.shapes[of].main_exit = Some(next);
            }
        }
        let edges = function.blocks[from].terminator.edges_mut();
        edges.into_iter().filter(|edge| edge.block == to).for_each(|edge| edge.block = next);
    }

    pub fn owner(&self, block: Block) -> Option<Loop> {
        self.owners[block]
    }

    /// The loops that a block belongs to, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.owner(block), |&of| self.loops.all[of].parent)
    }

    pub fn headed_by(&self, block: Block) -> Option<&LoopShape> {
        self.loops.headed_by(block).map(|of| &self.shapes[of])
    }

    pub fn is_main_exit(&self, block: Block) -> bool {
        self.exits[block].is_some_and(|of| self.shapes[of].main_exit == Some(block))
    }

    /// Whether the block's jump leaves a word.
    pub fn leaves_word(&self, block: Block) -> bool {
        self.exits[block].is_some_and(|of| self.shapes[of].is_word)
    }

    /// Whether the block's jump abandons a `DO` loop, whose two cells it must drop.
    pub fn abandons_loop(&self, block: Block) -> bool {
        self.exits[block].is_some_and(|of| self.shapes[of].counted.is_some())
            && !self.is_main_exit(block)
    }

    /// The loops whose indices `I` and `J` reach in a block. A return address hides the rest.
    pub fn indices(&self, block: Block) -> Vec<&Counted> {
        let mut indices = Vec::new();
        for shape in self.around(block).map(|of| &self.shapes[of]) {
            indices.extend(shape.counted.as_ref().filter(|_| shape.main_exit != Some(block)));
            if shape.is_word || indices.len() == 2 {
                break;
            }
        }
        indices
    }
}

/// The blocks from which no path meets any path that avoids them.
fn closed_blocks(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, bool> {
    let mut depths = SecondaryMap::<Block, u32>::new();
    for &block in cfg.order() {
        depths[block] = dominators.parent(block).map_or(0, |parent| depths[parent] + 1);
    }
    let mut shallowest = SecondaryMap::with_default(u32::MAX);
    let mut closed = SecondaryMap::new();
    for &block in cfg.order().iter().rev() {
        let targets = cfg.successors(block).iter().map(|&to| depths[to]);
        let below = dominators.children(block).iter().map(|&child| shallowest[child]);
        shallowest[block] = targets.chain(below).min().unwrap_or(u32::MAX);
        closed[block] = shallowest[block] > depths[block];
    }
    closed
}
