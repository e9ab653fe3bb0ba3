//! Finds the jumps that Octo's `loop`, `while`, `begin` and `else` would assemble to.

use crate::code::Instruction;
use crate::instruction::Opcode;

/// What a jump is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keyword {
    #[default]
    Jump,
    Again,
    While,
    Begin,
    Else,
}

/// By the number of the instruction, with one more for the end of the function.
#[derive(Clone, Default)]
pub struct Role {
    pub ends_before: usize,
    pub loops_before: usize,
    pub keyword: Keyword,
}

/// `target` gives the number of the instruction that a jump within the function leads to.
pub fn structure(code: &[Instruction], target: impl Fn(usize) -> Option<usize>) -> Vec<Role> {
    let mut roles = vec![Role::default(); code.len() + 1];
    let is_guarded = |n: usize| n > 0 && code[n - 1].opcode.opposite().is_some();
    let jump = |n: usize| target(n).filter(|_| code[n].opcode == Opcode::Jump);
    let mut last_jump_back = vec![None; code.len() + 1];
    // An arm that lies out of line jumps back too, but nothing from there on falls into it.
    let is_loop = |&(from, to): &(usize, usize)| {
        let mut is_reached = vec![false; code.len() + 2];
        is_reached[to] = true;
        for n in to..from {
            if is_reached[n] {
                let leaves = matches!(code[n].opcode, Opcode::Jump | Opcode::Return);
                is_reached[n + 1] |= !leaves;
                is_reached[n + 2] |= is_guarded(n + 1);
                jump(n).into_iter().for_each(|target| is_reached[target] = true);
            }
        }
        to <= from && is_reached[from]
    };
    for (from, to) in (0..code.len()).filter_map(|n| Some((n, jump(n)?))).filter(is_loop) {
        last_jump_back[to] = Some(from);
    }
    // The open constructs: what each is, and the first instruction past it.
    let mut open: Vec<(Keyword, usize)> = Vec::new();
    for n in 0..=code.len() {
        while let Some((keyword, _)) = open.pop_if(|construct| construct.1 == n) {
            roles[n].ends_before += usize::from(keyword != Keyword::Again);
        }
        // A loop's last instruction is its `again`, so nothing inside may end after that.
        let room = |open: &[(Keyword, usize)]| match open.last() {
            Some(&(Keyword::Again, end)) => end - 1,
            Some(&(_, end)) => end,
            None => code.len(),
        };
        if let Some(again) = last_jump_back[n].filter(|&again| again < room(&open)) {
            (roles[n].loops_before, roles[again].keyword) = (1, Keyword::Again);
            open.push((Keyword::Again, again + 1));
        }
        let Some(to) = (n < code.len()).then(|| jump(n)).flatten().filter(|&to| to > n) else {
            continue;
        };
        let innermost_loop = open.iter().rfind(|construct| construct.0 == Keyword::Again);
        if is_guarded(n) && innermost_loop.is_some_and(|construct| construct.1 == to) {
            roles[n].keyword = Keyword::While;
        } else if is_guarded(n) && to <= room(&open) {
            roles[n].keyword = Keyword::Begin;
            open.push((Keyword::Begin, to));
        } else if let [outer @ .., (Keyword::Begin, end)] = open.as_slice()
            && !is_guarded(n)
            && *end == n + 1
            && to <= room(outer)
        {
            roles[n].keyword = Keyword::Else;
            open.pop();
            open.push((Keyword::Else, to));
        }
    }
    roles
}
