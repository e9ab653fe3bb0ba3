//! Drops instructions that repeat what the one before has done. The search cannot see these, since
//! it does not know which stores will be kept or which variables will share a home.

use super::code::{Code, Inst, Mode, family};
use super::data::Data;
use super::frame::{Frame, home_of};
use crate::isa::Mnemonic::{self, Beq, Bmi, Bne, Bpl, Subd, Tsta, Tstb};
use crate::isa::Register::{self, A, B, D, U, X, Y};

pub fn drop_repetitions(code: &mut Code, frame: &Frame) {
    for run in code.blocks.values_mut() {
        run.insts.dedup_by(|second, first| {
            moved(first).is_some()
                && moved(first) == moved(second)
                && share_home(frame, first, second)
        });
        if let ([.., before, test], Some((Beq | Bne | Bmi | Bpl, _))) = (&run.insts[..], run.branch)
            && moved(before).is_some_and(|register| tests(test, register))
        {
            run.insts.pop();
        }
    }
}

/// The register that an instruction loads or stores. Either sets N and Z by its value.
fn moved(inst: &Inst) -> Option<Register> {
    let moves = |&it: &Register| [family::load(it), family::store(it)].contains(&inst.mnemonic);
    [A, B, D, X, U, Y].into_iter().find(moves).filter(|_| !inst.indirect)
}

fn share_home(frame: &Frame, one: &Inst, other: &Inst) -> bool {
    let offset = |data: Data| {
        let home = frame.homes.get(&data.top().variable()?)?;
        Some(home.offset + u32::from(home.bytes == 2 && !data.top().is_high()))
    };
    home_of(one).zip(home_of(other)).is_some_and(|(one, other)| {
        one == other || offset(one).is_some() && offset(one) == offset(other)
    })
}

fn tests(inst: &Inst, register: Register) -> bool {
    let with_zero = |mnemonic: Mnemonic| {
        inst.mnemonic == mnemonic && inst.mode == Mode::Immediate(Data::number(0))
    };
    match register {
        A => inst.mnemonic == Tsta,
        B => inst.mnemonic == Tstb,
        D => with_zero(Subd),
        _ => with_zero(family::compare(register)),
    }
}
