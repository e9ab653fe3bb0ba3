//! The order of a routine's blocks. A way to the next block needs no jump, so the ways that weigh
//! most are joined into chains, and unlikely arms end up out of line.

use super::arrange::stand_in;
use crate::code::{Exit, Routine};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function};

const LONGEST_CHANGE: usize = 16;
/// A loop that is entered in its middle is harder to read.
const LEAST_GAIN: f32 = 4.0;

pub fn order(routine: &Routine) -> Vec<Block> {
    let cfg = routine.cfg();
    let natural = natural_order(routine, &cfg);
    let mut chains =
        Chains { routine, cfg: &cfg, next: SecondaryMap::new(), before: SecondaryMap::new() };
    natural.iter().for_each(|&block| chains.add(block));
    let common = natural.iter().filter(|&&block| routine.blocks[block].is_common);
    common.rev().for_each(|&latch| chains.rotate(latch));
    let heads = natural.into_iter().filter(|&block| chains.before[block].is_none());
    heads.flat_map(|head| chains.from(head)).collect()
}

struct Chains<'a> {
    routine: &'a Routine,
    cfg: &'a Cfg,
    next: SecondaryMap<Block, Option<Block>>,
    before: SecondaryMap<Block, Option<Block>>,
}

impl Chains<'_> {
    fn from(&self, head: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(head), |&block| self.next[block])
    }

    fn weight(&self, from: Block, to: Block) -> f32 {
        way_weight(self.routine, self.cfg, from, to)
    }

    /// The blocks that might come next after `from`.
    fn ways(&self, from: Block) -> impl Iterator<Item = Block> {
        let is_table = matches!(self.routine.blocks[from].exit, Exit::Table(_));
        self.cfg.successors(from).iter().copied().filter(move |&to| {
            !is_table && !self.cfg.is_back_edge(from, to) && stand_in(self.routine, to).is_none()
        })
    }

    fn join(&mut self, from: Block, to: Block) {
        self.before[to].into_iter().for_each(|old| self.next[old] = None);
        self.next[from].into_iter().for_each(|old| self.before[old] = None);
        (self.next[from], self.before[to]) = (Some(to), Some(from));
    }

    /// A block may take another's follower, which may then turn to its other way, and so on. Making
    /// the best such change for each block in turn gives the heaviest chains of all.
    fn add(&mut self, block: Block) {
        let (mut best_gain, mut best) = (0.0, Vec::new());
        for first in self.ways(block) {
            let (mut gain, mut joins, mut way) = (0.0, Vec::new(), Some((block, first)));
            while let Some((from, to)) = way.filter(|_| joins.len() < LONGEST_CHANGE) {
                joins.push((from, to));
                let ousted = self.before[to].filter(|&it| joins.iter().all(|join| join.0 != it));
                gain += self.weight(from, to) - ousted.map_or(0.0, |it| self.weight(it, to));
                if gain > best_gain {
                    (best_gain, best) = (gain, joins.clone());
                }
                let is_open = |other: &Block| joins.iter().all(|join| join.1 != *other);
                way = ousted.and_then(|it| Some((it, self.ways(it).find(is_open)?)));
            }
        }
        best.into_iter().for_each(|(from, to)| self.join(from, to));
    }

    /// A loop needs one jump a turn, which may as well be on the way that is taken least.
    fn rotate(&mut self, latch: Block) {
        let mut tops =
            self.cfg.successors(latch).iter().filter(|&&to| self.cfg.is_back_edge(latch, to));
        let Some(&top) =
            tops.find(|&&top| top != Function::ENTRY && self.from(top).contains(&latch))
        else {
            return;
        };
        let ways = self.from(top).take_while_inclusive(|&it| it != latch).tuple_windows();
        let ways = ways.map(|(from, to)| (self.weight(from, to), from, to));
        let entrance = self.before[top].map_or(0.0, |it| self.weight(it, top));
        let exit = self.next[latch].map_or(0.0, |it| self.weight(latch, it));
        if let Some((weight, from, to)) = ways.min_by(|a, b| a.0.total_cmp(&b.0))
            && weight + entrance + exit + LEAST_GAIN < self.weight(latch, top)
            && !matches!(self.routine.blocks[latch].exit, Exit::Table(_))
        {
            (self.next[from], self.before[to]) = (None, None);
            self.join(latch, top);
        }
    }
}

/// The price of a jump on the way from one block to another.
fn way_weight(routine: &Routine, cfg: &Cfg, from: Block, to: Block) -> f32 {
    let time = |block: Block| routine.blocks[block].weight - 1.0;
    let is_private = |block: Block| cfg.predecessors(block).len() == 1;
    let share = match cfg.successors(from).iter().find(|&&other| other != to) {
        Some(_) if is_private(to) => time(to),
        Some(&other) if is_private(other) => time(from) - time(other),
        Some(&other) => time(from) - time(other).min(time(from) / 2.0),
        None => time(from),
    };
    1.0 + share.min(time(from)).min(time(to)).max(0.0)
}

/// Places a block only after all that lead to it from above, as a person would write them.
fn natural_order(routine: &Routine, cfg: &Cfg) -> Vec<Block> {
    let mut waiting_for = SecondaryMap::<Block, usize>::new();
    let forward =
        |from: Block| cfg.successors(from).iter().filter(move |&&to| !cfg.is_back_edge(from, to));
    cfg.order().iter().flat_map(|&from| forward(from)).for_each(|&to| waiting_for[to] += 1);
    let (mut order, mut ready) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(block) = ready.pop() {
        order.push(block);
        for &to in forward(block).rev() {
            waiting_for[to] -= 1;
            ready.extend((waiting_for[to] == 0 && stand_in(routine, to).is_none()).then_some(to));
        }
    }
    order
}
