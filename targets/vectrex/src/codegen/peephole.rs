//! Improves the selected instructions where the search could not see how. It does not know which
//! stores will be kept, which variables will share a home, or what a neighbouring step chose.

use super::code::{Code, Inst, Mode, family};
use super::data::{Byte, Data};
use super::frame::{Frame, home_of};
use super::usage::{CARRY, FLAGS, OVERFLOW, Usage, live, register_of, set_of};
use crate::isa::Mnemonic::*;
use crate::isa::Register::{self, A, B};

/// Drops the second of two instructions that move one register to or from one home, and what
/// nothing reads, and makes one instruction of two where it can.
pub fn peephole(code: &mut Code, frame: &Frame) {
    for data in code.blocks.values_mut() {
        data.insts.dedup_by(|second, first| {
            moved(first).is_some()
                && moved(first) == moved(second)
                && share_home(frame, first, second)
        });
    }
    let ends = live(code).at_ends;
    for (block, data) in code.blocks.iter_mut() {
        data.insts = shortened(std::mem::take(&mut data.insts), ends[block]);
    }
}

/// The register that an instruction loads or stores.
fn moved(inst: &Inst) -> Option<Register> {
    let register = register_of(inst.mnemonic, family::load);
    register.or(register_of(inst.mnemonic, family::store)).filter(|_| !inst.indirect)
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

/// Works backward from the end of a block, after which `live` is wanted.
fn shortened(mut insts: Vec<Inst>, mut live: u16) -> Vec<Inst> {
    let mut done = Vec::with_capacity(insts.len());
    while let Some(&last) = insts.last() {
        let usage = Usage::of(&last);
        if usage.writes & live == 0 && is_harmless(&last) {
            insts.pop();
        } else if let Some(one) = insts.last_chunk().and_then(|it| as_word(it, live)) {
            insts.truncate(insts.len() - 2);
            insts.push(one);
        } else if let Some(one) = insts.last_chunk().and_then(|it| in_memory(it, live)) {
            insts.truncate(insts.len() - 3);
            insts.push(one);
        } else {
            live = usage.live_before(live);
            done.extend(insts.pop());
        }
    }
    done.reverse();
    done
}

/// Whether it only changes registers, and reads no device.
fn is_harmless(inst: &Inst) -> bool {
    let changes_register = Usage::of(inst).writes & !FLAGS != 0;
    let reads_nothing = matches!(inst.mnemonic, Leax | Leau | Leay);
    let is_plain =
        matches!(inst.mode, Mode::None | Mode::Immediate(_) | Mode::Home(_) | Mode::Pair(..));
    changes_register && (reads_nothing || is_plain)
}

/// A load, a change and a store that one instruction can do, as only its flags are wanted.
fn in_memory([load, change, store]: &[Inst; 3], live: u16) -> Option<Inst> {
    use family::{ASL, ASR, COM, DEC, INC, LSR, NEG};
    let register = register_of(load.mnemonic, family::load).filter(|it| matches!(it, A | B))?;
    let unary = [INC, DEC, NEG, COM, ASL, ASR, LSR]
        .into_iter()
        .find(|it| it.on(register) == change.mnemonic)?;
    let is_round_trip = store.mnemonic == family::store(register)
        && (load.mode, load.indirect) == (store.mode, store.indirect)
        && matches!(load.mode, Mode::Home(_) | Mode::Fixed(_) | Mode::Offset(..));
    (is_round_trip && live & (set_of(register) | OVERFLOW) == 0)
        .then_some(Inst { mnemonic: unary.2, ..*store })
}

/// Loads or stores of A and B that one of D can do.
fn as_word(pair: &[Inst; 2], live: u16) -> Option<Inst> {
    let half = |register| {
        pair.iter().find_map(|inst| match inst.mode {
            _ if inst.mnemonic == family::CLR.on(register) && live & CARRY == 0 => {
                Some((Ldd, Byte::ZERO))
            }
            Mode::Immediate(it) | Mode::Home(it) if inst.mnemonic == family::load(register) => {
                Some((Ldd, it.low))
            }
            Mode::Home(it) if inst.mnemonic == family::store(register) => Some((Std, it.low)),
            _ => None,
        })
    };
    let ((mnemonic, high), (other, low)) = (half(A)?, half(B)?);
    let word = Data::pair(high, low);
    let mode = match word.as_number() {
        // Two `clr` are a byte shorter.
        Some(0) => return None,
        Some(_) => Mode::Immediate(word),
        None => word.as_word().map(|_| Mode::Home(word))?,
    };
    (mnemonic == other && live & FLAGS & !CARRY == 0).then_some(Inst { mnemonic, mode, ..pair[0] })
}
