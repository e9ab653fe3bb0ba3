//! Inner loops and Toolbox calls as `CODE` words. MacForth's assembler is in its extension blocks, which a player may
//! lack, so each instruction is laid as numbers, with its text beside it.

use super::page::comment;
use crate::kernel::{Intrinsic, bridge};
use crate::m68000::assemble;
use crate::m68000::syntax::*;
use itertools::Itertools;

/// MacForth's return stack, and its NEXT.
const RETURNS: Register = 6;
const NEXT: Inst = Jump(At(4));
/// What a word may change without saving it.
const FREE: Registers = Registers::of(&[D0, D1, A0, A1]);
const NUMBERS_WIDTH: usize = 24;

/// The definition, if the intrinsic has one.
pub fn definition(name: &str, effect: &str, intrinsic: Intrinsic) -> Option<String> {
    let subroutine = intrinsic.subroutine();
    let pops = subroutine.registers().into_iter().rev().map(|register| Move(Long, POP, register));
    let push = |ty| bridge::as_cell(ty, D0, D0).into_iter().chain([Move(Long, D0, PUSH)]);
    let result = subroutine.result.into_iter().flat_map(push);
    let body = pops.chain(intrinsic.for_source()?).chain(result).collect_vec();
    let calls_toolbox = body.iter().any(|inst| matches!(inst, Toolbox(_)));
    let changed = Registers::written_by(&body).with(Registers::of(&[D2][..calls_toolbox.into()]));
    let kept = changed.without(FREE.with(Registers::of(&[SP])));
    let save = (kept.count() > 0).then_some(Save(kept, PreDecrement(RETURNS)));
    let restore = (kept.count() > 0).then_some(Restore(PostIncrement(RETURNS), kept));
    let insts = save.into_iter().chain(body).chain(restore).chain([NEXT]);
    let code = assemble(&[Routine::new(name, insts)], 0)?;
    let lines = code.sections[0].lines.iter().map(|line| {
        let words = code.bytes[line.address as usize..][..line.bytes as usize].as_chunks().0.iter();
        // The zero keeps a number such as `0ADD` from being taken for a word.
        let numbers = words.map(|&word| format!("0{:04X} W,", u16::from_be_bytes(word))).join(" ");
        format!("   {numbers:NUMBERS_WIDTH$} {}", comment(&line.text))
    });
    Some(format!(
        "CREATE {name} {}\n   -2 ALLOT HEX\n{}\n   DECIMAL",
        comment(effect),
        lines.format("\n")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emulator::Memory;
    use crate::kernel::memory::HEAP_START;
    use fastrand::Rng;
    use m68k::{AddressBus, CpuCore, CpuType};

    const CODE: u32 = HEAP_START;
    const BITS: u32 = 0x8000;
    const STRIP: u32 = 0xA000;
    const END: u32 = 0xD000;
    const STACKS: [u32; 2] = [0xE000, 0xF000];

    /// An intrinsic's arguments, for which it may write a piece at `BITS`.
    fn arguments(name: &str, rng: &mut Rng, memory: &mut Memory) -> Vec<u32> {
        let (rows, columns, shift) = (rng.u32(1..=96), rng.u32(1..=16), rng.u32(..16));
        let longer = rng.u32(1..60);
        match name.split('_').next().unwrap() {
            "fill" if name == "fill" => vec![STRIP, rows, columns, rng.u32(..)],
            "fill" | "copy" => vec![STRIP, BITS, rows, columns],
            "paint" => vec![STRIP, BITS, rows, rng.u32(..), rng.u32(..)],
            "stroke" => {
                vec![
                    STRIP + 32,
                    1 << shift,
                    longer,
                    longer / 2,
                    rng.u32(..=longer),
                    longer,
                    rng.u32(..4),
                ]
            }
            _ => {
                memory.write_long(BITS, 3 << 16 | rng.u32(4..=35));
                memory.write_word(BITS + 4, 3 * 64);
                let covered = (rng.u32(..) | u32::from(rng.bool()).wrapping_neg()) << 16;
                vec![STRIP, BITS, 6, shift, covered >> shift, 1, rng.u32(..9), rng.u32(9..40)]
            }
        }
    }

    /// Runs until it comes to `END`, where both its return and NEXT lead.
    fn run(code: &[u8], mut memory: Memory, mut cpu: CpuCore) -> (Vec<u8>, CpuCore) {
        memory.write(CODE, code);
        cpu.pc = CODE;
        while cpu.pc != END {
            cpu.step(&mut memory);
            assert_eq!((memory.complaint.take(), cpu.last_exception_vector), (None, None));
        }
        (memory.bytes[STRIP as usize..END as usize].to_vec(), cpu)
    }

    fn machine(stack: &[u32], memory: &mut Memory) -> CpuCore {
        let mut cpu = CpuCore::new();
        cpu.set_cpu_type(CpuType::M68000);
        cpu.set_sr(0x2000);
        cpu.dar = std::array::from_fn(|register| 0x0101_0101 * register as u32);
        cpu.set_a(4, END);
        cpu.set_a(6, STACKS[0]);
        cpu.set_sp(STACKS[1] - 4 * stack.len() as u32);
        (1..).zip(stack).for_each(|(depth, &cell)| memory.write_long(STACKS[1] - 4 * depth, cell));
        cpu
    }

    #[test]
    fn code_words_draw_what_the_application_draws_and_keep_macforths_registers() {
        let loops = Intrinsic::all().filter(|it| it.is_loop());
        let loops = loops.filter_map(|it| Some((it, definition("x", "--", it)?)));
        for ((intrinsic, text), seed) in loops.cartesian_product(0..40) {
            let numbers =
                text.split_whitespace().tuple_windows().filter(|it: &(_, _)| it.1 == "W,");
            let word = numbers.flat_map(|it| u16::from_str_radix(it.0, 16).unwrap().to_be_bytes());
            let [mut first, mut second] = [Memory::new(), Memory::new()];
            let [cells, _] = [&mut first, &mut second]
                .map(|memory| arguments(intrinsic.name(), &mut Rng::with_seed(seed), memory));

            let cpu = machine(&cells, &mut first);
            let kept = |cpu: &CpuCore| [&cpu.dar[2..8], &cpu.dar[10..15]].concat();
            let (before, (drawn, after)) = (kept(&cpu), run(&word.collect_vec(), first, cpu));
            assert_eq!((kept(&after), after.sp()), (before, STACKS[1]));

            let mut cpu = machine(&[END], &mut second);
            for (register, &cell) in intrinsic.subroutine().registers().into_iter().zip(&cells) {
                cpu.dar[register.number() as usize + if let A(_) = register { 8 } else { 0 }] =
                    cell;
            }
            let subroutine = assemble(&[intrinsic.routine()], 0).unwrap().bytes;
            assert!(run(&subroutine, second, cpu).0 == drawn, "{} {cells:?}", intrinsic.name());
        }
    }
}
