//! Improves the selected instructions where the search could not see how. It does not know which
//! stores will be kept, which variables will share a home, or what a neighbouring step chose.

use super::code::{Code, Inst, Mode, family};
use super::data::{Byte, Data};
use super::frame::{Frame, home_of};
use super::low::Exit;
use super::retest::drop_answered_tests;
use super::usage::{CARRY, FLAGS, OVERFLOW, Usage, live, register_of, set_of};
use crate::isa::Mnemonic::*;
use crate::isa::Register::{self, A, B};
use cranelift_entity::SecondaryMap;
use terzet_ir::{Block, Function};

/// Drops the second of two instructions that move one register to or from one home.
pub fn drop_repetitions(code: &mut Code, frame: &Frame) {
    for run in code.blocks.values_mut() {
        run.insts.dedup_by(|second, first| {
            moved(first).is_some()
                && moved(first) == moved(second)
                && share_home(frame, first, second)
        });
    }
}

pub fn improve(code: &mut Code, frame: &Frame) {
    drop_repetitions(code, frame);
    let ends = live(code).at_ends;
    for (block, run) in code.blocks.iter_mut() {
        run.insts = shortened(std::mem::take(&mut run.insts), ends[block]);
    }
    skip_empty_blocks(code);
    drop_answered_tests(code);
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
        } else if let Some((count, one)) = merged(&insts, live) {
            insts.truncate(insts.len() - count);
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

/// One instruction that does the work of the last few, and how many those are.
fn merged(insts: &[Inst], live: u16) -> Option<(usize, Inst)> {
    let triple = insts.last_chunk().and_then(|it| in_place(it, live));
    let pair = || insts.last_chunk().and_then(|it| as_word(it, live).or(one_sum(it, live)));
    triple.map(|it| (3, it)).or_else(|| Some((2, pair()?)))
}

/// Two constants that are added to a byte. To flip the top bit is to add 128.
fn one_sum(pair: &[Inst; 2], live: u16) -> Option<Inst> {
    let addend = |inst: &Inst| {
        let number = match inst.mode {
            Mode::Immediate(data) => data.low.as_constant(),
            _ => None,
        };
        match (inst.mnemonic, number) {
            (Inca | Incb, _) => Some(1),
            (Deca | Decb, _) => Some(0xFF),
            (Adda | Addb, _) | (Eora | Eorb, Some(0x80)) => number,
            (Suba | Subb, _) => number.map(u8::wrapping_neg),
            _ => None,
        }
    };
    let total = addend(&pair[0])?.wrapping_add(addend(&pair[1])?);
    let [first, second] = pair.map(|inst| Usage::of(&inst).reads);
    let mnemonic = if first == set_of(A) { Adda } else { Addb };
    (first == second && live & (CARRY | OVERFLOW) == 0).then_some(Inst {
        mnemonic,
        mode: Mode::Immediate(Data::small(total)),
        ..pair[0]
    })
}

/// A load, a change and a store of a byte that no register needs afterwards.
fn in_place([load, change, store]: &[Inst; 3], live: u16) -> Option<Inst> {
    use family::{ASL, ASR, COM, DEC, INC, LSR, NEG, ROL, ROR};
    let register = [A, B].into_iter().find(|&it| load.mnemonic == family::load(it))?;
    let families = [INC, DEC, COM, NEG, ASL, ASR, LSR, ROL, ROR];
    let family = families.into_iter().find(|it| it.on(register) == change.mnemonic)?;
    let is_round_trip = store.mnemonic == family::store(register) && store.mode == load.mode;
    let is_free = live & (set_of(register) | OVERFLOW) == 0;
    let stays = match load.mode {
        Mode::Home(_) | Mode::Offset(..) => true,
        Mode::Fixed(address) => address.as_address().is_some(),
        Mode::Accumulator(offset, _) => set_of(offset) & set_of(register) == 0,
        _ => false,
    };
    (is_round_trip && is_free && stays).then_some(Inst { mnemonic: family.2, ..*store })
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

/// A block is left empty when its only work was a store that proved dead.
fn skip_empty_blocks(code: &mut Code) {
    let mut onward = SecondaryMap::<Block, Option<Block>>::new();
    for &block in code.cfg().order().iter().rev().filter(|&&it| it != Function::ENTRY) {
        if let (&Exit::Jump(target), []) = (&code.blocks[block].exit, &code.blocks[block].insts[..])
        {
            onward[block] = Some(onward[target].unwrap_or(target));
        }
    }
    for run in code.blocks.values_mut() {
        run.exit.retarget(|target| onward[target].unwrap_or(target));
    }
}
