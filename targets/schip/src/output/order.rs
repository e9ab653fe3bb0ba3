//! The order of a routine's blocks. A way to the next block needs no jump, so the ways that weigh
//! most are joined into chains, and unlikely arms end up out of line.

use super::arrange::stand_in;
use crate::code::{Exit, Routine};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function};

pub fn order(routine: &Routine) -> Vec<Block> {
    let cfg = routine.cfg();
    let natural = natural_order(routine, &cfg);
    let mut ways = SecondaryMap::<Block, Vec<(Block, f32)>>::new();
    let mut arrivals = SecondaryMap::<Block, Vec<(Block, f32)>>::new();
    for &from in natural.iter().filter(|&&it| !matches!(routine.blocks[it].exit, Exit::Table(_))) {
        for &to in cfg.successors(from) {
            if !cfg.is_back_edge(from, to) && stand_in(routine, to).is_none() {
                let weight = way_weight(routine, &cfg, from, to);
                ways[from].push((to, weight));
                arrivals[to].push((from, weight));
            }
        }
    }
    // What a way saves, less the best ways that it rules out at either end.
    let best_but = |others: &[(Block, f32)], chosen: Block| {
        others.iter().filter(|it| it.0 != chosen).map(|it| it.1).fold(0.0, f32::max)
    };
    let merits = natural
        .iter()
        .flat_map(|&from| ways[from].iter().map(move |&way| (from, way)))
        .map(|(from, (to, weight))| {
            (from, to, weight - best_but(&ways[from], to) - best_but(&arrivals[to], from))
        });
    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    let mut is_follower = SecondaryMap::<Block, bool>::new();
    for (from, to, _) in merits.sorted_by(|a, b| b.2.total_cmp(&a.2)) {
        if next[from].is_none() && !is_follower[to] {
            (next[from], is_follower[to]) = (Some(to), true);
        }
    }
    let heads = natural.into_iter().filter(|&block| !is_follower[block]);
    heads.flat_map(|head| std::iter::successors(Some(head), |&block| next[block])).collect()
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
