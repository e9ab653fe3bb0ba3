//! Lays out the machine code, the colon words and the tables, and writes them with their listing.

use super::data::{self, Data};
use super::fuse::{Argument, Token};
use super::machine_code::MachineCode;
use super::thread::Colon;
use crate::kernel::{self, Action, Code, TOKEN_BIAS};
use crate::m68000::{Condition, Ea, Inst, Routine, assemble};
use crate::threaded::{Body, Definition, Origin, Step, Threaded, Word};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use terzet_backend::{Line, Section, SectionKind};
use terzet_ir::Span;

const ELEMENTS_PER_LINE: usize = 8;

/// Where a token leads, and what it costs on the way to its first NEXT.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    offset: u32,
    cycles: Option<u32>,
}

pub struct Linker<'a> {
    threaded: &'a Threaded,
    routines: FxHashMap<Code, Entry>,
    words: SecondaryMap<Word, Entry>,
    /// Where machine code holds the token of a colon word.
    calls: Vec<(u32, Word)>,
    pub bytes: Vec<u8>,
    pub sections: Vec<Section>,
}

impl<'a> Linker<'a> {
    pub fn new(threaded: &'a Threaded, start: MachineCode) -> Linker<'a> {
        let MachineCode { routines, words, calls, bytes, sections } = start;
        Linker { threaded, routines, words, calls, bytes, sections }
    }

    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Where a routine of the kernel is, if the program has it.
    pub fn routine(&self, name: &str) -> Option<u32> {
        let is_it = |it: &&Section| it.kind == SectionKind::System && it.name == name;
        Some(self.sections.iter().find(is_it)?.lines[0].address)
    }

    /// Tells machine code where the colon words have come to lie.
    pub fn resolve_calls(&mut self) {
        for &(at, word) in &self.calls {
            let tokens = [self.words[word], self.routines[&Action::Resume.into()]];
            let tokens = tokens.map(|entry| entry.token().to_be_bytes());
            self.bytes[at as usize..][..4].copy_from_slice(tokens.as_flattened());
        }
    }

    pub fn add_colon(&mut self, word: Word, colon: &Colon) {
        let threaded = self.threaded;
        let Definition { name, body: Body::Colon { func, steps }, span, .. } =
            &threaded.words[word]
        else {
            unreachable!("only colon words are threaded");
        };
        let entry = kernel::colon_entry(name);
        self.words[word] = Entry::of(&entry, self.here());
        let kind = match func {
            Some(func) => SectionKind::Function(*func),
            None if word == threaded.start => SectionKind::System,
            None => SectionKind::Routine,
        };
        self.begin(name, kind);
        self.lay(
            assemble(&[entry], 0).expect("it is short").bytes,
            None,
            format!(": {name}"),
            *span,
        );

        let sizes = colon.tokens.iter().map(|&token| self.encode(token, 0, |_| 0).len() as u32);
        let offsets =
            sizes.scan(self.here(), |here, size| Some(std::mem::replace(here, *here + size)));
        let offsets = offsets.collect_vec();
        let indents = indents(steps);
        let last = (Step::Exit, Origin { span: *span, ..Origin::default() });
        let step = |n: usize| steps.get(n).copied().unwrap_or(last);
        let ranges = [0].iter().chain(&colon.ends).copied().tuple_windows();
        for (&token, (start, end)) in colon.tokens.iter().zip(ranges) {
            let bytes = self.encode(token, self.here(), |target| offsets[target]);
            let text =
                (start..end).map(|n| threaded.numbers.text(&threaded.words, step(n))).join(" ");
            let indent = "  ".repeat(indents.get(start).copied().unwrap_or(0));
            let line =
                self.lay(bytes, self.entry(token).cycles, indent + &text, step(end - 1).1.span);
            line.other_cycles = (start..end).map(|n| macforth_cycles(threaded, step(n).0)).sum();
        }
    }

    /// Adds the thread that the loader enters, which runs the start word and then halts.
    pub fn add_outermost_thread(&mut self) {
        self.begin("program", SectionKind::System);
        let start = self.threaded.words[self.threaded.start].name.clone();
        let halt = Token::Kernel(Action::Halt.into());
        for (token, text) in [(Token::Call(self.threaded.start), start), (halt, "(HALT)".into())] {
            self.lay(self.encode(token, 0, |_| 0), None, text, Span::default());
        }
    }

    pub fn add_tables(&mut self, data: &Data) {
        let start = self.here();
        for (word, definition) in &self.threaded.words {
            let (size, elements) = match &definition.body {
                Body::Table { ty, elements } => (ty.bytes() as usize, elements.clone()),
                Body::Tokens(words) => {
                    (2, words.iter().map(|&it| self.words[it].token().into()).collect())
                }
                _ => continue,
            };
            self.begin(&definition.name, SectionKind::Data);
            let comma = ["C,", "W,", ","][size / 2];
            for line in elements.chunks(ELEMENTS_PER_LINE) {
                let bytes = line.iter().flat_map(|it| it.to_be_bytes().into_iter().skip(4 - size));
                let text = line.iter().map(|element| format!("{element} {comma}")).join(" ");
                self.lay(bytes.collect(), None, text, definition.span);
            }
            if self.here() < start + data.offsets[word] + data::bytes(&definition.body) {
                self.lay(vec![0], None, "0 C,".into(), definition.span);
            }
        }
    }

    fn entry(&self, token: Token) -> Entry {
        match token {
            Token::Call(word) => self.words[word],
            Token::Kernel(fused) => self.routines[&fused.code()],
        }
    }

    /// A token at the offset `here`, and what follows it.
    fn encode(&self, token: Token, here: u32, offset_of: impl Fn(usize) -> u32) -> Vec<u8> {
        let mut bytes = self.entry(token).token().to_be_bytes().to_vec();
        if let Token::Kernel(fused) = token {
            bytes.extend(fused.second.iter().chain(&fused.top).flat_map(|it| it.inline()));
            let number = match fused.argument {
                Argument::None => return bytes,
                Argument::Number(number) => number as u32,
                Argument::Target(target) => {
                    offset_of(target).wrapping_sub(here + bytes.len() as u32)
                }
            };
            bytes.extend((number as u16).to_be_bytes());
        }
        bytes
    }

    fn begin(&mut self, name: &str, kind: SectionKind) {
        self.sections.push(Section { name: name.to_string(), kind, lines: Vec::new() });
    }

    fn lay(&mut self, bytes: Vec<u8>, cycles: Option<u32>, text: String, span: Span) -> &mut Line {
        let line = Line {
            address: self.here(),
            bytes: bytes.len() as u32,
            cycles,
            other_cycles: None,
            text,
            span,
        };
        self.bytes.extend(bytes);
        self.sections.last_mut().expect("a section has begun").lines.push_mut(line)
    }
}

impl Entry {
    /// One that calls a subroutine has no figure.
    pub fn of(routine: &Routine, offset: u32) -> Entry {
        let insts = routine.insts.iter().filter(|inst| !matches!(inst, Inst::Here(_)));
        let insts = insts.take_while_inclusive(|inst| !matches!(inst, Inst::Jump(_)));
        let goes_elsewhere = |inst: &Inst| {
            matches!(
                inst,
                Inst::Call(_)
                    | Inst::Repeat(..)
                    | Inst::Jump(Ea::At(_))
                    | Inst::Branch(Condition::Always, _)
            )
        };
        Entry { offset, cycles: insts.map(|it| it.cycles().filter(|_| !goes_elsewhere(it))).sum() }
    }

    fn token(self) -> u16 {
        self.offset.wrapping_sub(TOKEN_BIAS) as u16
    }
}

/// How many control structures enclose each step.
fn indents(steps: &[(Step, Origin)]) -> Vec<usize> {
    use Step::*;
    let indents = steps.iter().scan(0, |depth: &mut usize, (step, _)| {
        let closes =
            matches!(step, Then | Until | Repeat | Again | Loop | PlusLoop | EndOf | EndCase);
        let opens = matches!(step, If | Begin | Do | Case | Of);
        *depth -= usize::from(closes);
        let indent = *depth - usize::from(matches!(step, Else | While));
        *depth += usize::from(opens);
        Some(indent)
    });
    indents.collect()
}

/// What the real MacForth takes. A callee's exit is listed with the callee, and an intrinsic is
/// different code there.
fn macforth_cycles(threaded: &Threaded, step: Step) -> Option<u32> {
    match step {
        Step::Call(word) => matches!(threaded.words[word].body, Body::Colon { .. })
            .then(|| step.cycles() - Step::Exit.cycles()),
        _ => Some(threaded.cycles(step)),
    }
}
