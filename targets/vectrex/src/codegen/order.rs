//! Puts blocks in order. A short branch takes three cycles whether it is taken or not, so what
//! counts is the `bra` that a block needs when none of its successors comes next.

use super::code::{Code, Inst, Mode};
use super::frequency::BYTE_WORTH;
use super::low::Exit;
use crate::isa::Mnemonic;
use cranelift_entity::SecondaryMap;
use std::cmp::Reverse;
use terzet_ir::Block;
use terzet_ir::analysis::{Loop, Loops};

/// How far a short branch reaches.
pub const SHORT_REACH: u32 = 127;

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
    let loops = Loops::of(&cfg);
    let bytes =
        |blocks: &[Block]| blocks.iter().map(|&it| code.blocks[it].bytes() + 2).sum::<u32>();
    let is_long: SecondaryMap<_, _> =
        loops.all.iter().map(|(of, it)| (of, bytes(&it.blocks) > SHORT_REACH)).collect();
    let mut edges = Vec::new();
    for &from in &blocks {
        let run = &code.blocks[from];
        let targets: Vec<_> = cfg.successors(from).iter().copied().filter(is_code).collect();
        let rarest = targets.iter().map(|&to| code.blocks[to].runs).fold(run.runs / 2.0, f32::min);
        let saving = if targets.len() == 1 { run.runs } else { rarest };
        if !matches!(run.exit, Exit::Cases(_)) {
            // Falling into the head of a loop from its end only moves the jump to its entry.
            // In a long loop it spares a long branch, unless it makes others by splitting the body.
            let saving = |to| match loops.headed_by(to).filter(|_| cfg.is_back_edge(from, to)) {
                Some(of) if is_long[of] && targets.len() > 1 => saving * 1.05,
                Some(of) if is_long[of] => saving * 0.1,
                Some(_) => saving * 0.85,
                None => saving,
            };
            edges.extend(targets.iter().map(|&to| (saving(to), from, to)));
        }
    }
    let is_join = |block| cfg.predecessors(block).len() > 1;
    // Other things being equal, an `if` falls into its first arm, and its last arm into the join.
    let rank =
        |&(_, from, to): &(f32, Block, Block)| is_join(to).then(|| Reverse(cfg.position(from)));
    edges.sort_by(|one, other| other.0.total_cmp(&one.0).then(rank(one).cmp(&rank(other))));

    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    let mut is_followed = SecondaryMap::<Block, bool>::new();
    // For a block at one end of a chain, the block at the other end.
    let mut far_end = SecondaryMap::<Block, Option<Block>>::new();
    let mut links = SecondaryMap::<Loop, usize>::new();
    let total = bytes(&blocks);
    for (_, from, to) in edges {
        // To run on past a hot loop would leave its side blocks out of a short branch's reach.
        let strands = |of: Loop| {
            let data = &loops.all[of];
            !loops.contains(of, to)
                && links[of] + 1 < data.blocks.len()
                && total > SHORT_REACH
                && f64::from(code.blocks[data.header].runs) > 4.0 * BYTE_WORTH
        };
        if loops.innermost(from).is_some_and(strands) {
            continue;
        }
        let (first, last) = (far_end[from].unwrap_or(from), far_end[to].unwrap_or(to));
        if next[from].is_none() && !is_followed[to] && first != to {
            (next[from], is_followed[to]) = (Some(to), true);
            (far_end[first], far_end[last]) = (Some(last), Some(first));
            loops.around(from).filter(|&of| loops.contains(of, to)).for_each(|of| links[of] += 1);
        }
    }
    let chain = |head: Block| std::iter::successors(Some(head), |&block| next[block]);
    let mut heads: Vec<_> = blocks.into_iter().filter(|&block| !is_followed[block]).collect();
    // Sorting by the heads of the loops around a block keeps each loop together.
    let place = |block: Block| {
        let heads = loops.around(block).map(|of| loops.all[of].header);
        let mut place: Vec<_> =
            [block].into_iter().chain(heads).map(|it| cfg.position(it)).collect();
        place.reverse();
        place
    };
    heads.sort_by_cached_key(|&head| chain(head).map(place).min());
    heads.into_iter().flat_map(chain).collect()
}

/// The branches that end each block, when the blocks lie in this order.
pub fn all_branches(code: &Code, order: &[Block]) -> Vec<Vec<(Mnemonic, Block)>> {
    let nexts = order.iter().skip(1).copied().map(Some).chain([None]);
    order.iter().zip(nexts).map(|(&block, next)| branches(code, block, next)).collect()
}

fn branches(code: &Code, block: Block, next: Option<Block>) -> Vec<(Mnemonic, Block)> {
    let blocks = &code.blocks;
    let mut branches = match (&blocks[block].exit, blocks[block].branch) {
        (&Exit::Branch(yes, no), Some((branch, _))) if yes != no => {
            // Of two branches, only the second's block pays for both.
            let is_rarer = Some(no) != next && blocks[yes].runs < blocks[no].runs;
            let is_fault = |it: Block| matches!(blocks[it].exit, Exit::Fault(..));
            match branch.negated() {
                Some(negated) if Some(yes) == next || is_fault(no) || is_rarer => {
                    vec![(negated, no), (Mnemonic::Bra, yes)]
                }
                _ => vec![(branch, yes), (Mnemonic::Bra, no)],
            }
        }
        (&(Exit::Jump(target) | Exit::Branch(target, _)), _) => vec![(Mnemonic::Bra, target)],
        _ => Vec::new(),
    };
    branches.pop_if(|&mut (_, target)| Some(target) == next);
    branches
}
