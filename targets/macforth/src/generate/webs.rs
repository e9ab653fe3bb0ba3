//! Gives the two sides of a move one item wherever their lives allow, so that a source variable is
//! one item again.

use super::graph::{Graph, Item, Touch};
use crate::threaded::Step;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use terzet_ir::analysis::{Cfg, Liveness};
use terzet_ir::{Block, Field, Function};

pub fn liveness(graph: &Graph, cfg: &Cfg) -> Liveness<Item> {
    let mut written = FxHashSet::<(Item, Block)>::default();
    let mut uses = Vec::new();
    for &block in cfg.order() {
        let node = &graph.nodes[block];
        for operation in &node.operations {
            let read = operation.uses().map(|item| (item, block));
            uses.extend(read.filter(|read| !written.contains(read)));
            written.extend(operation.result.map(|item| (item, block)));
        }
        uses.extend(
            node.end.uses().map(|item| (item, block)).filter(|read| !written.contains(read)),
        );
        written.extend(node.end.moves().iter().map(|&(item, _)| (item, block)));
    }
    Liveness::from_uses(cfg, uses, |item, block| written.contains(&(item, block)))
}

/// Also notes which items can be loaded again in place of being kept.
pub fn coalesce(graph: &mut Graph, cfg: &Cfg) {
    let moves = cfg.order().iter().rev().flat_map(|&block| graph.nodes[block].end.moves());
    let moves: Vec<(Item, Item)> =
        moves.filter_map(|&(to, from)| Some((to, from.item()?))).collect();
    let Lives { mut rivals, loads } = Lives::of(graph, cfg, &moves);

    let mut leaders = SecondaryMap::<Item, Option<Item>>::new();
    let leader = |leaders: &SecondaryMap<Item, Option<Item>>, item| {
        std::iter::successors(Some(item), |&item| leaders[item]).last().unwrap_or(item)
    };
    let mut sizes = SecondaryMap::with_default(1_u32);
    for &(to, from) in &moves {
        let mut pair = [to, from].map(|item| leader(&leaders, item));
        pair.sort_by_key(|&item| sizes[item]);
        let [small, large] = pair;
        if small != large && rivals[small].iter().all(|&rival| leader(&leaders, rival) != large) {
            leaders[small] = Some(large);
            sizes[large] += sizes[small];
            let inherited = std::mem::take(&mut rivals[small]);
            rivals[large].extend(inherited);
            let name = graph.items[small].name.take();
            graph.items[large].name = graph.items[large].name.take().or(name);
        }
    }
    for (item, load) in
        loads.iter().filter(|&(item, _)| leaders[item].is_none() && sizes[item] == 1)
    {
        graph.items[item].reload = load.map(|(_, steps)| steps);
    }
    graph.rename(|item| leader(&leaders, item));
}

struct Lives {
    /// For each side of a move, the others that are alive at the same time.
    rivals: SecondaryMap<Item, Vec<Item>>,
    /// The loads from a fixed place that nothing writes while they live.
    loads: SecondaryMap<Item, Option<(Field, [Step; 2])>>,
}

impl Lives {
    fn of(graph: &Graph, cfg: &Cfg, moves: &[(Item, Item)]) -> Lives {
        let liveness = liveness(graph, cfg);
        let is_moved: FxHashSet<Item> = moves.iter().flat_map(|&(to, from)| [to, from]).collect();
        let (mut rivals, mut loads) = (SecondaryMap::<Item, Vec<Item>>::new(), SecondaryMap::new());
        for operation in cfg.order().iter().flat_map(|&block| &graph.nodes[block].operations) {
            if let (Touch::Reads(field), &[address, fetch], Some(result)) =
                (operation.touch, &operation.steps[..], operation.result)
            {
                loads[result] = Some((field, [address, fetch]));
            }
        }
        let mut assign = |item: Item, live: &BTreeSet<Item>| {
            let live = live.iter().filter(|_| is_moved.contains(&item));
            for &other in live.filter(|&&other| other != item && is_moved.contains(&other)) {
                rivals[item].push(other);
                rivals[other].push(item);
            }
        };
        for &block in cfg.order() {
            let node = &graph.nodes[block];
            let mut live: BTreeSet<Item> = liveness.live_out(block).iter().copied().collect();
            node.end.moves().iter().for_each(|&(to, _)| assign(to, &live));
            node.end.moves().iter().for_each(|(to, _)| _ = live.remove(to));
            live.extend(node.end.uses());
            for operation in node.operations.iter().rev() {
                if let Some(result) = operation.result {
                    assign(result, &live);
                    live.remove(&result);
                }
                let touch = operation.touch;
                for &item in
                    live.iter().filter(|_| matches!(touch, Touch::Writes(_) | Touch::Anything))
                {
                    loads[item]
                        .take_if(|load| touch == Touch::Anything || touch == Touch::Writes(load.0));
                }
                live.extend(operation.uses());
            }
            if block == Function::ENTRY {
                live.extend(&graph.params);
                graph.params.iter().for_each(|&param| assign(param, &live));
            }
        }
        Lives { rivals, loads }
    }
}
