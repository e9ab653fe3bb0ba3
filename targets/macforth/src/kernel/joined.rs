//! One routine for a run of tokens. Cells that pass between them stay in registers.

use super::routines::{TAKE_BRANCH, TAKEN};
use super::{Code, NEXT, POP_TOP, PUSH_TOP, TOP};
use crate::m68000::syntax::*;
use itertools::Itertools;

/// No routine that can be joined uses these.
const SPARE: [Ea; 3] = [D4, D5, D6];

/// Every code but the last must be one that may go on.
pub fn joined_routine(codes: &[Code]) -> Routine {
    let mut insts = Vec::new();
    for inst in codes.iter().flat_map(|code| code.body()) {
        if inst == PUSH_TOP && insts.pop_if(|last| *last == POP_TOP).is_some() {
            insts.push(Move(Long, At(7), TOP));
        } else {
            insts.push(inst);
        }
    }
    if codes.len() > 1 {
        (0..insts.len()).for_each(|pop| _ = keep_in_register(&mut insts[..=pop]));
        let needless = (0..insts.len()).filter(|&at| sets_top_in_vain(&insts[at..]));
        needless.rev().collect_vec().into_iter().for_each(|at| _ = insts.remove(at));
    }
    if !matches!(insts.last(), Some(Jump(_) | Branch(Always, _))) {
        insts.extend(NEXT);
    }
    if insts.iter().any(|inst| matches!(inst, Branch(_, TAKEN))) {
        insts.extend([Here(TAKEN), TAKE_BRANCH].into_iter().chain(NEXT));
    }
    Routine::new(codes.iter().join(""), insts)
}

/// If the last instruction pops a cell that one of the others pushed, uses a register for it.
fn keep_in_register(insts: &mut [Inst]) -> Option<()> {
    let is_pop = matches!(insts.last()?, Move(Long, POP, D(_)) | Binary(_, Long, POP, D(_)));
    let moves_stack = |inst: &Inst| {
        let is_cell = matches!(inst, Move(Long, ..) | Binary(_, Long, ..));
        !inst.goes_straight_on()
            || inst.operands().into_iter().any(|operand| match operand {
                At(7) | Offset(7, _) => !is_cell,
                other => matches!(other, PUSH | POP | SP | Indexed(7, _)),
            })
    };
    let push = insts[..insts.len() - 1].iter().rposition(moves_stack).filter(|_| is_pop)?;
    let insts = &mut insts[push..];
    let is_spare = |register: &Ea| insts.iter().all(|inst| !inst.operands().contains(register));
    let register = SPARE.into_iter().find(is_spare)?;
    let (Move(Long, _, to @ PUSH), rest) = insts.split_first_mut()? else { return None };
    *to = register;
    for operand in rest.iter_mut().flat_map(Inst::operands_mut) {
        *operand = match *operand {
            At(7) | POP => register,
            Offset(7, 4) => At(7),
            Offset(7, depth) => Offset(7, depth - 4),
            other => other,
        };
    }
    Some(())
}

/// Whether the first instruction only sets the top of the stack, which is set again unread.
fn sets_top_in_vain(insts: &[Inst]) -> bool {
    let reads = |operand: Ea| matches!(operand, TOP | Indexed(_, 7));
    let mut later = insts[1..]
        .iter()
        .take_while(|inst| inst.goes_straight_on())
        .skip_while(|inst| !inst.operands().into_iter().any(reads));
    let is_set_again = match (later.next(), later.next()) {
        (Some(MoveQuick(_, TOP)), _) => true,
        (Some(&Move(Long, from, TOP)), _)
        | (Some(&Move(Word, from, TOP)), Some(Extend(Long, TOP))) => !reads(from),
        _ => false,
    };
    matches!(insts[0], Move(Long, D(_) | At(7), TOP)) && is_set_again
}
