//! Calls between threads and machine code.
//!
//! A subroutine takes numbers in D0 upward and addresses in A0 upward, and gives its result in D0.
//! It keeps A2 and A5, and may change any other register.

use super::globals::THREADING;
use super::{BASE, DATA, IP, NEXT, POP_TOP, PUSH_TOP, RETURNS, TOP};
use crate::m68000::Label;
use crate::m68000::syntax::*;
use terzet_ir::{Param, Type};

/// The most numbers that a subroutine can take.
pub const MOST_PARAMS: usize = 8;
/// What a subroutine may change.
pub const SCRATCH: Registers = Registers::of(&[D0, D1, D2, D3, D4, D5, D6, TOP, A0, A1]);
pub const THREAD_REGISTERS: Registers = Registers::of(&[A(IP), A(BASE), A(RETURNS)]);
const KEPT: Registers = Registers::of(&[A(BASE), A(RETURNS)]);
const FORTH: Label = Named("forth");

#[derive(Clone)]
pub struct Subroutine {
    pub label: Label,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    pub changes: Registers,
}

impl Subroutine {
    /// The register of each parameter.
    pub fn registers(&self) -> Vec<Ea> {
        registers(&self.params)
    }
}

pub fn registers(params: &[Param]) -> Vec<Ea> {
    let (mut numbers, mut addresses) = ((0..).map(D), (0..).map(A));
    let register = |param: &Param| match param {
        Param::Value(_) => numbers.next(),
        Param::Reads | Param::Writes => addresses.next(),
    };
    params.iter().filter_map(register).collect()
}

/// What a token does to call a subroutine, up to its NEXT.
pub fn from_threads(callee: Subroutine) -> Vec<Inst> {
    let mut insts = Vec::from_iter(callee.params.is_empty().then_some(PUSH_TOP));
    for (depth, register) in callee.registers().into_iter().rev().enumerate() {
        let cell = if depth == 0 { TOP } else { POP };
        insts.extend((cell != register).then_some(Move(Long, cell, register)));
        if let A(_) = register {
            insts.extend([Move(Word, register, register), Binary(Add, Long, A(DATA), register)]);
        }
    }
    if callee.changes.meets(THREAD_REGISTERS) {
        insts.extend([Move(Long, A(IP), PreDecrement(RETURNS)), Save(KEPT, THREADING.at(0))]);
        insts.extend([Call(callee.label), Restore(THREADING.at(0), KEPT)]);
        insts.push(Move(Long, PostIncrement(RETURNS), A(IP)));
    } else {
        insts.push(Call(callee.label));
    }
    insts.extend(callee.result.map_or(vec![POP_TOP], |ty| as_cell(ty, D0, TOP)));
    insts
}

/// The code field of a word that is a subroutine.
pub fn code_field(name: &str, callee: Subroutine) -> Routine {
    Routine::new(format!("({name})"), from_threads(callee).into_iter().chain(NEXT))
}

/// A subroutine that runs a colon word. Its `Bytes` await that word's token and then `Resume`'s.
pub fn to_threads(name: &str, callee: &Subroutine) -> Routine {
    let mut insts = vec![Here(callee.label)];
    for (register, param) in callee.registers().into_iter().zip(&callee.params) {
        let &Param::Value(ty) = param else { unreachable!("a function takes only values") };
        insts.extend(as_cell(ty, register, register));
        insts.push(Move(Long, register, PUSH));
    }
    if !callee.params.is_empty() {
        // The word pops this junk as it takes the last of its cells.
        insts.insert(1, PUSH_TOP);
        insts.push(POP_TOP);
    }
    insts.extend([Call(FORTH), Bytes(vec![0; 4])]);
    if callee.result.is_some() {
        insts.extend([Move(Long, TOP, D0), Binary(Add, Long, Number(4), SP)]);
    }
    insts.push(Return);
    Routine::new(format!("(call {name})"), insts)
}

/// Runs the tokens that follow its call.
pub fn forth() -> Routine {
    let enter = [Move(Long, POP, A(IP)), Restore(THREADING.at(0), KEPT)];
    Routine::new("forth", enter.into_iter().chain(NEXT))
}

pub fn resume() -> Vec<Inst> {
    vec![Save(KEPT, THREADING.at(0)), Jump(At(IP))]
}

/// A cell is zero-extended, or a flag of 0 or -1.
pub fn as_cell(ty: Type, from: Ea, to: Ea) -> Vec<Inst> {
    let copy = (from != to).then_some(Move(Long, from, to));
    let extend = match ty {
        Type::Bool => vec![Unary(Tst, Byte, to), Set(Ne, to), Extend(Word, to), Extend(Long, to)],
        Type::I32 => Vec::new(),
        _ => vec![Binary(And, Long, Number(ty.mask() as i32), to)],
    };
    copy.into_iter().chain(extend).collect()
}
