//! Does once what both arms of a branch start with, or what all ways into a block end with.

use crate::edit::{Replacements, forward_edge_counts, is_loop_header};
use crate::survey::Context;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function, Inst, Op, Terminator};

pub fn share_common_code(function: &mut Function, _: Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let entrances = forward_edge_counts(function, &cfg);
    let is_arm = |block| entrances[block] == 1 && !is_loop_header(&cfg, block);
    let mut replacements = Replacements::default();
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        if let (Terminator::Branch(..), &[yes, no]) =
            (&function.blocks[block].terminator, cfg.successors(block))
            && is_arm(yes)
            && is_arm(no)
        {
            changed |= share_heads(function, block, yes, no, &mut replacements);
        }
    }
    replacements.apply(function);
    for &block in cfg.order() {
        let sources = cfg.predecessors(block);
        let all_jump = sources
            .iter()
            .all(|&from| matches!(function.blocks[from].terminator, Terminator::Jump(_)));
        if sources.len() > 1 && all_jump && !is_loop_header(&cfg, block) {
            changed |= share_tails(function, sources, block);
        }
    }
    changed
}

/// A check stays where it is, so that it names its own line.
fn are_alike(function: &Function, a: &Inst, b: &Inst) -> bool {
    let ty = |inst: &Inst| inst.result.map(|result| function.type_of(result));
    a.op == b.op && ty(a) == ty(b) && !matches!(a.op, Op::Check(..) | Op::Declare(_))
}

fn share_heads(
    function: &mut Function,
    block: Block,
    yes: Block,
    no: Block,
    replacements: &mut Replacements,
) -> bool {
    let mut shared = 0;
    while let (Some(kept), Some(other)) =
        (function.blocks[yes].insts.get(shared), function.blocks[no].insts.get(shared))
    {
        let (mut kept, mut other) = (kept.clone(), other.clone());
        for operand in kept.op.operands_mut().into_iter().chain(other.op.operands_mut()) {
            *operand = replacements.resolve(*operand);
        }
        // The condition would have to outlive a call.
        if !are_alike(function, &kept, &other)
            || matches!(
                kept.op,
                Op::Call(..) | Op::Dispatch(..) | Op::Foreign(..) | Op::Compare(..)
            )
        {
            break;
        }
        other
            .result
            .zip(kept.result)
            .into_iter()
            .for_each(|(other, kept)| replacements.set(other, kept.into()));
        function.blocks[block].insts.push(kept);
        shared += 1;
    }
    function.blocks[yes].insts.drain(..shared);
    function.blocks[no].insts.drain(..shared);
    shared > 0
}

fn share_tails(function: &mut Function, sources: &[Block], block: Block) -> bool {
    let mut changed = false;
    while let Some(last) =
        function.blocks[sources[0]].insts.last().filter(|inst| inst.result.is_none()).cloned()
        && sources.iter().all(|&from| {
            function.blocks[from].insts.last().is_some_and(|inst| are_alike(function, inst, &last))
        })
    {
        sources.iter().for_each(|&from| _ = function.blocks[from].insts.pop());
        function.blocks[block].insts.insert(0, last);
        changed = true;
    }
    changed
}
