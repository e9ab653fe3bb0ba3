//! Puts blocks in order. A short branch takes three cycles whether it is taken or not, so what
//! counts is the `bra` that a block needs when none of its successors comes next.

use super::code::{Code, Inst, Mode};
use super::low::Exit;
use crate::isa::Mnemonic;
use cranelift_entity::SecondaryMap;
use terzet_ir::Block;

/// Replaces a jump to a lone `rts` with one, and a call before a return with a jump.
pub fn shorten_returns(code: &mut Code) {
    for block in code.blocks.keys() {
        if let Exit::Jump(target) = code.blocks[block].exit
            && let [last @ Inst { mnemonic: Mnemonic::Rts, .. }] = code.blocks[target].insts[..]
        {
            code.blocks[block].insts.push(last);
            code.blocks[block].exit = Exit::Leave;
        }
        let insts = &mut code.blocks[block].insts;
        if let [.., call, Inst { mnemonic: Mnemonic::Rts, mode: Mode::None, .. }] = &mut insts[..]
            && call.mnemonic == Mnemonic::Jsr
        {
            call.mnemonic = Mnemonic::Jmp;
            insts.pop();
        }
    }
}

/// Joins blocks into chains along the edges that save most, after Pettis and Hansen.
pub fn order(code: &Code) -> Vec<Block> {
    let cfg = code.cfg();
    let is_code = |block: &Block| !matches!(code.blocks[*block].exit, Exit::Fault(..));
    let blocks: Vec<_> = cfg.order().iter().copied().filter(is_code).collect();
    let mut edges = Vec::new();
    for &from in &blocks {
        let run = &code.blocks[from];
        let targets: Vec<_> = cfg.successors(from).iter().copied().filter(is_code).collect();
        let rarest = targets.iter().map(|&to| code.blocks[to].runs).fold(run.runs / 2.0, f32::min);
        let saving = if targets.len() == 1 { run.runs } else { rarest };
        if !matches!(run.exit, Exit::Cases(_)) {
            // Falling into the head of a loop from its end only moves the jump to its entry.
            let saving = |to| if cfg.is_back_edge(from, to) { saving * 0.85 } else { saving };
            edges.extend(targets.into_iter().map(|to| (saving(to), from, to)));
        }
    }
    let is_join = |block| cfg.predecessors(block).len() > 1;
    edges.sort_by(|one, other| {
        other.0.total_cmp(&one.0).then(is_join(one.2).cmp(&is_join(other.2)))
    });

    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    let mut is_followed = SecondaryMap::<Block, bool>::new();
    // For a block at one end of a chain, the block at the other end.
    let mut far_end = SecondaryMap::<Block, Option<Block>>::new();
    for (_, from, to) in edges {
        let (first, last) = (far_end[from].unwrap_or(from), far_end[to].unwrap_or(to));
        if next[from].is_none() && !is_followed[to] && first != to {
            (next[from], is_followed[to]) = (Some(to), true);
            (far_end[first], far_end[last]) = (Some(last), Some(first));
        }
    }
    let chain = |head: Block| std::iter::successors(Some(head), |&block| next[block]);
    let mut heads: Vec<_> = blocks.into_iter().filter(|&block| !is_followed[block]).collect();
    heads.sort_by_cached_key(|&head| chain(head).map(|block| cfg.position(block)).min());
    heads.into_iter().flat_map(chain).collect()
}
