//! Gives the two sides of a move one item wherever their lives allow, so that a source variable is
//! one item again.

use super::graph::{Graph, Item, Operand, Operation, Touch};
use super::shape::Shape;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use terzet_ir::analysis::{Cfg, Liveness};
use terzet_ir::{Block, Function};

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
pub fn coalesce(graph: &mut Graph, cfg: &Cfg, shape: &Shape) {
    let moves = cfg.order().iter().rev().flat_map(|&block| graph.nodes[block].end.moves());
    let moves: Vec<(Item, Item)> =
        moves.filter_map(|&(to, from)| Some((to, from.item()?))).collect();
    let Lives { mut rivals, loads } = Lives::of(graph, cfg, shape, &moves);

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
            let hint = graph.items[small].hint.take();
            graph.items[large].hint = graph.items[large].hint.take().or(hint);
        }
    }
    for (item, load) in
        loads.iter().filter(|&(item, _)| leaders[item].is_none() && sizes[item] == 1)
    {
        graph.items[item].reload = load.as_ref().map(|it| it.1.clone());
    }
    graph.rename(|item| leader(&leaders, item));
}

struct Lives {
    /// For each side of a move, the others that are alive at the same time.
    rivals: SecondaryMap<Item, Vec<Item>>,
    /// The operations, each with its block, that take nothing but a loop's index, and that read
    /// nothing which is written while their results live.
    loads: SecondaryMap<Item, Option<(Block, Operation)>>,
}

impl Lives {
    fn of(graph: &Graph, cfg: &Cfg, shape: &Shape, moves: &[(Item, Item)]) -> Lives {
        let liveness = liveness(graph, cfg);
        let is_moved: FxHashSet<Item> = moves.iter().flat_map(|&(to, from)| [to, from]).collect();
        let (mut rivals, mut loads) = (
            SecondaryMap::<Item, Vec<Item>>::new(),
            SecondaryMap::<Item, Option<(Block, Operation)>>::new(),
        );
        for &block in cfg.order() {
            for operation in &graph.nodes[block].operations {
                let is_repeatable = matches!(operation.touch, Touch::Reads(_) | Touch::Nothing)
                    && matches!(operation.inputs[..], [] | [Operand::Index(0)])
                    && !operation.steps.is_empty();
                if let Some(result) = operation.result.filter(|_| is_repeatable) {
                    loads[result] = Some((block, operation.clone()));
                }
            }
        }
        let index = |block| shape.indices(block).first().map(|of| of.index);
        let mut assign = |item: Item, live: &BTreeSet<Item>| {
            let live = live.iter().filter(|_| is_moved.contains(&item));
            for &other in live.filter(|&&other| other != item && is_moved.contains(&other)) {
                rivals[item].push(other);
                rivals[other].push(item);
            }
        };
        for &block in cfg.order() {
            let node = &graph.nodes[block];
            for item in node.operations.iter().flat_map(Operation::uses).chain(node.end.uses()) {
                loads[item]
                    .take_if(|(home, it)| !it.inputs.is_empty() && index(*home) != index(block));
            }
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
                    loads[item].take_if(|(_, load)| match load.touch {
                        Touch::Reads(field) => {
                            touch == Touch::Anything || touch == Touch::Writes(field)
                        }
                        _ => false,
                    });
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
