//! Branches that only choose a value, as `abs`, `min` and `max` do. On a machine with an
//! accumulator, each is best treated as one instruction.

use crate::survey::Context;
use rustc_hash::FxHashSet;
use terzet_ir::analysis::{Cfg, Dominators};
use terzet_ir::{Block, Edge, Function, Inst, Op, Terminator, Value};

/// How many earlier choices one is compared with.
const REACH: usize = 16;
/// Longer blocks keep their order.
const LONGEST_BLOCK: usize = 48;

struct Choice {
    condition: Value,
    outcomes: [Outcome; 2],
    join: Block,
}

#[derive(PartialEq)]
enum Outcome {
    Passed(Value),
    Computed(Op),
}

impl Choice {
    fn ending(function: &Function, cfg: &Cfg, head: Block) -> Option<Choice> {
        let Terminator::Branch(condition, yes, no) = &function.blocks[head].terminator else {
            return None;
        };
        let follow = |edge: &Edge| {
            if let [value] = edge.args[..] {
                return Some((Outcome::Passed(value), head, edge.block));
            }
            let arm = &function.blocks[edge.block];
            let Terminator::Jump(onward) = &arm.terminator else { return None };
            (edge.args.is_empty() && cfg.predecessors(edge.block) == [head]).then_some(())?;
            let outcome = match (&arm.insts[..], &onward.args[..]) {
                ([], &[value]) => Outcome::Passed(value),
                ([inst], &[Value::Var(var)]) if inst.result == Some(var) && inst.op.is_pure() => {
                    Outcome::Computed(inst.op.clone())
                }
                _ => return None,
            };
            Some((outcome, edge.block, onward.block))
        };
        let ((first, one, join), (second, other, meeting)) = (follow(yes)?, follow(no)?);
        let is_private = cfg.predecessors(join).iter().all(|it| [one, other].contains(it));
        let is_sound = join == meeting && is_private && join != Function::ENTRY;
        is_sound.then_some(Choice { condition: *condition, outcomes: [first, second], join })
    }

    fn operands(&self) -> FxHashSet<Value> {
        let mut operands = FxHashSet::from_iter([self.condition]);
        for outcome in &self.outcomes {
            match outcome {
                Outcome::Passed(value) => operands.extend([*value]),
                Outcome::Computed(op) => operands.extend(op.operands()),
            }
        }
        operands
    }
}

/// A choice that has been made already is not made again.
pub fn share_choices(function: &mut Function, cx: Context<'_>) -> bool {
    if !cx.machine.memory_operands {
        return false;
    }
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let (mut made, mut changed) = (Vec::<Choice>::new(), false);
    for &head in cfg.order() {
        let Some(choice) = Choice::ending(function, &cfg, head) else { continue };
        let param = |it: &Choice| Value::Var(function.blocks[it.join].params[0]);
        let twin = made.iter().rev().take(REACH).find(|it| {
            (it.condition, &it.outcomes) == (choice.condition, &choice.outcomes)
                && function.type_of(param(it)) == function.type_of(param(&choice))
                && dominators.dominates(it.join, head)
        });
        if let Some(value) = twin.map(param) {
            let edge = Edge { block: choice.join, args: vec![value] };
            function.blocks[head].terminator = Terminator::Jump(edge);
            changed = true;
        } else {
            made.push(choice);
        }
    }
    changed
}

/// Work that has nothing to do with a choice waits until after it, so that the choice finds its
/// operand still in the accumulator.
pub fn delay_past_choices(function: &mut Function, cx: Context<'_>) {
    let cfg = Cfg::of(function);
    for &head in cfg.order() {
        let Some(choice) = Choice::ending(function, &cfg, head) else { continue };
        if function.blocks[head].insts.len() > LONGEST_BLOCK {
            continue;
        }
        let mut stays = staying(function, cx, head, &choice).into_iter();
        let insts = std::mem::take(&mut function.blocks[head].insts).into_iter();
        let (kept, delayed): (Vec<_>, Vec<_>) = insts.partition(|_| stays.next() == Some(true));
        function.blocks[head].insts = kept;
        function.blocks[choice.join].insts.splice(..0, delayed);
    }
}

/// Which instructions must come before the choice, or take a fresh value from one that does.
fn staying(function: &Function, cx: Context<'_>, head: Block, choice: &Choice) -> Vec<bool> {
    let data = &function.blocks[head];
    let is_load = |it: &Inst| matches!(it.op, Op::Load(at) if !cx.program.is_volatile(at.field));
    let last_effect = data.insts.iter().rposition(|it| !it.op.is_pure() && !is_load(it));
    let mut stays: Vec<_> = (0..data.insts.len()).map(|at| Some(at) <= last_effect).collect();
    let mut wanted = choice.operands();
    let mut fresh: FxHashSet<_> = data.params.iter().map(|&it| Value::Var(it)).collect();
    loop {
        let known = wanted.len() + fresh.len();
        for (inst, stays) in data.insts.iter().zip(&mut stays).rev() {
            let (result, operands) = (inst.result.map(Value::Var), inst.op.operands());
            *stays |= result.is_some_and(|it| wanted.contains(&it))
                || !is_load(inst) && operands.iter().any(|it| fresh.contains(it));
            if *stays {
                wanted.extend(operands);
                fresh.extend(result);
            }
        }
        if wanted.len() + fresh.len() == known {
            return stays;
        }
    }
}
