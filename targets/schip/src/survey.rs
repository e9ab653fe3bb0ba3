//! What is known about the program before any choice is made: what runs, and how often.

use std::collections::BTreeSet;
use terzet_ir::analysis::{CallGraph, Cfg, Effects, Frequency};
use terzet_ir::{Block, BlockData, Func, Op, Program};

/// An instruction that runs once a tick is worth this many that never run. The later values are for
/// programs that do not fit.
pub const HASTES: [f32; 3] = [20.0, 2.0, 0.0];
/// In a program without ticks, whatever runs as often as this counts as once a tick.
const LOOP_RUNS: f32 = 8.0;

pub struct Survey<'a> {
    pub program: &'a Program,
    pub graph: CallGraph,
    pub effects: Effects,
    pub entry: Func,
    /// What the entry reaches, callees first.
    pub functions: Vec<Func>,
    /// The blocks that can run.
    blocks: Vec<(Func, Block)>,
    frequency: Frequency,
    ticks: f32,
    /// How much time matters beside size.
    pub haste: f32,
}

impl<'a> Survey<'a> {
    pub fn of(program: &'a Program, entry: Func) -> Survey<'a> {
        let graph = CallGraph::of(program);
        let effects = Effects::of(program, &graph);
        let frequency = Frequency::of(program, &graph, &effects);
        let reached: BTreeSet<Func> = graph.reached_from(entry);
        let functions: Vec<Func> =
            graph.bottom_up().iter().copied().filter(|func| reached.contains(func)).collect();
        let mut blocks = Vec::new();
        for &func in &functions {
            let cfg = Cfg::of(&program.functions[func]);
            blocks.extend(cfg.order().iter().map(|&block| (func, block)));
        }
        let ends_tick =
            |op: &Op| matches!(op, Op::Foreign(callee, _) if program.foreigns[*callee].ends_tick);
        let ticks = blocks
            .iter()
            .filter(|&&(func, block)| {
                program.functions[func].blocks[block].insts.iter().any(|inst| ends_tick(&inst.op))
            })
            .map(|&(func, block)| frequency.total(func, block))
            .fold(LOOP_RUNS, f32::max);
        Survey {
            program,
            graph,
            effects,
            entry,
            functions,
            blocks,
            frequency,
            ticks,
            haste: HASTES[0],
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = (Func, Block, &'a BlockData)> {
        let functions = &self.program.functions;
        self.blocks.iter().map(|&(func, block)| (func, block, &functions[func].blocks[block]))
    }

    /// The price of an instruction in a block: 1 for its bytes, and the rest for its time.
    pub fn weight(&self, func: Func, block: Block) -> f32 {
        1.0 + self.haste * self.frequency.total(func, block) / self.ticks
    }
}
