//! Rebuilds `IF`, `CASE` and loops from the dominator tree, for any reducible graph.
//!
//! A block with one way in stands at that way. A block with several is a label of its dominator,
//! and follows it. Where paths that fall out together are bound for different blocks, each leaves
//! a flag or a number, which is tested at once. Stack layouts belong to blocks, so they may differ
//! beneath that mark.

use super::fragment::{Fragment, Piece, mark};
use super::graph::{End, Jump};
use super::schedule::Task;
use super::shape::LoopShape;
use crate::primitive::Primitive::*;
use crate::threaded::{Origin, Step, Word};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::BTreeMap;
use terzet_ir::analysis::Dominators;
use terzet_ir::{Block, Function};

pub type Code = Vec<(Step, Origin)>;

/// Defines the word of a loop, given its header, the blocks that it goes on to, and its steps.
pub type Define<'a> = dyn FnMut(Block, &[Block], Code) -> Word + 'a;

struct Builder<'a> {
    task: &'a Task<'a>,
    dominators: Dominators,
    origins: &'a SecondaryMap<Block, Origin>,
    fragments: SecondaryMap<Block, Fragment>,
    /// The blocks that follow each block's own code.
    labels: SecondaryMap<Block, Vec<Block>>,
    /// The blocks that follow the call of each header's word.
    sequels: SecondaryMap<Block, Vec<Block>>,
    /// The labels that a chain of `&&` or `||` has been found to lead to.
    has_chain: SecondaryMap<Block, bool>,
    /// The other arms of those chains, which have become labels too.
    is_lifted: SecondaryMap<Block, bool>,
}

pub fn structure(
    task: &Task,
    code: &SecondaryMap<Block, Code>,
    origins: &SecondaryMap<Block, Origin>,
    define: &mut Define,
) -> Code {
    let mut builder = Builder {
        task,
        dominators: Dominators::of(task.cfg),
        origins,
        fragments: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        sequels: SecondaryMap::new(),
        has_chain: SecondaryMap::new(),
        is_lifted: SecondaryMap::new(),
    };
    task.cfg.order().iter().for_each(|&block| builder.note_label(block));
    for &block in task.cfg.order().iter().rev() {
        let pieces = code[block].iter().map(|&(step, origin)| (Piece::Step(step), origin));
        let mut fragment = Fragment { pieces: pieces.collect(), ..Fragment::default() };
        builder.end(block, &mut fragment);
        let labels = std::mem::take(&mut builder.labels[block]);
        builder.place(&mut fragment, labels, origins[block]);
        if let Some(shape) = task.shape.headed_by(block) {
            builder.close_loop(block, shape, &mut fragment);
            if shape.is_word {
                fragment = builder.call_as_word(block, fragment, define);
            }
        }
        builder.fragments[block] = fragment;
    }
    finished(builder.take(Function::ENTRY), &[])
}

/// The steps of a word that goes on to `targets`.
fn finished(fragment: Fragment, targets: &[Block]) -> Code {
    let steps = fragment.pieces.into_iter().flat_map(|(piece, origin)| {
        let steps = match piece {
            Piece::Step(step) => [Some(step), None],
            Piece::Leave(to) => [mark(targets, to), Some(Step::Exit)],
            Piece::Hole(_) => unreachable!("a label's dominator places it"),
        };
        steps.into_iter().flatten().map(move |step| (step, origin))
    });
    steps.collect()
}

impl Builder<'_> {
    fn take(&mut self, block: Block) -> Fragment {
        std::mem::take(&mut self.fragments[block])
    }

    fn is_merge(&self, block: Block) -> bool {
        let cfg = self.task.cfg;
        cfg.predecessors(block)
            .iter()
            .filter(|&&from| !cfg.is_back_edge(from, block))
            .nth(1)
            .is_some()
    }

    fn note_label(&mut self, block: Block) {
        let (shape, Some(parent)) = (self.task.shape, self.dominators.parent(block)) else {
            return;
        };
        if self.is_merge(block) || shape.leaves_word(parent) {
            let left = shape.around(parent).take_while(|&of| !shape.around(block).contains(&of));
            match left.last() {
                Some(of) => self.sequels[shape.loops.all[of].header].push(block),
                None => self.labels[parent].push(block),
            }
        }
    }

    fn end(&mut self, block: Block, fragment: &mut Fragment) {
        let (shape, origin) = (self.task.shape, self.origins[block]);
        match &self.task.graph.nodes[block].end {
            End::Jump(jump) => self.jump(block, jump, fragment),
            &End::Branch(yes, no) if shape.is_main_exit(yes) || shape.is_main_exit(no) => {
                let leaves_if_true = shape.is_main_exit(yes);
                fragment.push(leaves_if_true.then_some(IsZero.into()), origin);
                fragment.push([Step::While], origin);
                fragment.append(self.take(if leaves_if_true { no } else { yes }));
            }
            &End::Branch(yes, no) => {
                self.lift_from_chain(block, yes, no);
                let [yes, no] = [yes, no].map(|arm| self.arm(arm));
                fragment.branch(yes, no, origin);
            }
            End::Case(cases, rest) => {
                let arms = cases.iter().map(|&(value, arm)| (value, self.take(arm))).collect();
                fragment.case(arms, self.take(*rest), origin);
            }
            End::Counted { body, .. } => fragment.append(self.take(*body)),
            End::Return(_) | End::Unreachable => fragment.push([Step::Exit], origin),
        }
    }

    fn jump(&mut self, block: Block, jump: &Jump, fragment: &mut Fragment) {
        let (task, origin) = (self.task, self.origins[block]);
        if task.shape.abandons_loop(block) {
            fragment.push([DropReturn.into(); 2], origin);
        }
        if task.shape.leaves_word(block) {
            fragment.pieces.push_back((Piece::Leave(jump.to), origin));
        } else if task.cfg.is_back_edge(block, jump.to) || self.is_merge(jump.to) {
            fragment.append(Fragment::hole(jump.to));
        } else {
            fragment.append(self.take(jump.to));
        }
    }

    fn arm(&mut self, block: Block) -> Fragment {
        if self.is_lifted[block] { Fragment::hole(block) } else { self.take(block) }
    }

    /// At the last test of `a && b`, one arm is only a way to the `else` part. The other becomes a
    /// label beside that part, which gives `a IF b ELSE 0 THEN IF .. ELSE .. THEN`.
    fn lift_from_chain(&mut self, block: Block, yes: Block, no: Block) {
        for (arm, other) in [(yes, no), (no, yes)] {
            let Some(label) = self.fragments[other].only_leads_to() else { continue };
            let Some(owner) = self.dominators.parent(label) else { continue };
            let Ok(&join) = self.fragments[arm].open.iter().exactly_one() else { continue };
            let (cfg, shape) = (self.task.cfg, self.task.shape);
            let joins_later = cfg.is_back_edge(block, join)
                || (cfg.position(join) > cfg.position(label)
                    && self
                        .dominators
                        .parent(join)
                        .is_some_and(|it| self.dominators.dominates(it, owner)));
            let is_chain = joins_later
                && self.labels[owner].contains(&label)
                && !cfg.is_back_edge(block, label)
                && self.fragments[arm].pieces.len() > 1
                && [owner, label].iter().all(|&it| shape.owner(it) == shape.owner(block));
            if is_chain && !std::mem::replace(&mut self.has_chain[label], true) {
                self.labels[owner].push(arm);
                self.is_lifted[arm] = true;
                return;
            }
        }
    }

    /// Appends each label once all the ways into it are in the fragment.
    fn place(&mut self, fragment: &mut Fragment, labels: Vec<Block>, origin: Origin) {
        let mut pending: BTreeMap<Block, Fragment> =
            labels.into_iter().map(|it| (it, self.take(it))).collect();
        while !pending.is_empty() {
            let awaited: Vec<Block> =
                pending.values().flat_map(|it| it.open.iter().copied()).collect();
            let is_ready = |label: &Block| !awaited.contains(label);
            let is_lone = fragment.open.len() == 1;
            let tiny =
                pending.iter().find(|(label, code)| !is_lone && is_ready(label) && code.is_tiny());
            if let Some((label, code)) =
                tiny.map(|it| *it.0).and_then(|it| pending.remove_entry(&it))
            {
                fragment.fill(label, &code);
                continue;
            }
            let arms = fragment.mark_holes(origin).into_iter().map(|target| {
                let code = Some(target).filter(is_ready).and_then(|label| pending.remove(&label));
                code.unwrap_or_else(|| Fragment::hole(target))
            });
            fragment.dispatch(arms.collect(), origin);
        }
    }

    fn close_loop(&mut self, header: Block, shape: &LoopShape, fragment: &mut Fragment) {
        use Step::*;
        let origin = self.origins[header];
        fragment.fill(header, &Fragment::default());
        match &shape.counted {
            Some(counted) => {
                fragment.push_front(&[Do], origin);
                match counted.step.as_const().map(|step| step.signed()) {
                    Some(1) => fragment.push([Loop], origin),
                    step => fragment.push(step.map(Literal).into_iter().chain([PlusLoop]), origin),
                }
                let origin = shape
                    .main_exit
                    .map_or(origin, |exit| Origin { runs: self.origins[exit].runs, ..origin });
                let guard = [TwoDup.into(), Greater.into(), If];
                if counted.may_skip && counted.is_downward {
                    fragment.push_front(&[&guard[..], &[TwoDrop.into(), Else]].concat(), origin);
                    fragment.push([Then], origin);
                } else if counted.may_skip {
                    fragment.push_front(&guard, origin);
                    fragment.push([Else, TwoDrop.into(), Then], origin);
                }
                if let Some(bounds) = counted.bounds {
                    fragment.push_front(&bounds.map(Literal), origin);
                }
            }
            None => {
                fragment.push_front(&[Begin], origin);
                fragment.push([if shape.main_exit.is_some() { Repeat } else { Again }], origin);
            }
        }
        shape.main_exit.into_iter().for_each(|exit| fragment.append(self.take(exit)));
    }

    fn call_as_word(&mut self, header: Block, body: Fragment, define: &mut Define) -> Fragment {
        let origin = self.origins[header];
        let targets = body.pieces.iter().filter_map(|it| match it.0 {
            Piece::Leave(to) => Some(to),
            _ => None,
        });
        let targets: Vec<Block> = targets.unique().collect();
        let mut call = Fragment::default();
        call.push([Step::Call(define(header, &targets, finished(body, &targets)))], origin);
        call.dispatch(targets.into_iter().map(Fragment::hole).collect(), origin);
        let sequels = std::mem::take(&mut self.sequels[header]);
        self.place(&mut call, sequels, origin);
        call
    }
}
