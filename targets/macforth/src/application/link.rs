//! Lays out the kernel, the colon words and the tables, and writes them with their listing.

use super::data::{self, Data};
use super::fuse::{Argument, Token};
use super::thread::Colon;
use crate::kernel::{self, Action, Code, TOKEN_BIAS};
use crate::m68000::{Inst, Routine, assemble};
use crate::source::step_text;
use crate::threaded::{Body, Definition, Step, Threaded, Word};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use terzet_backend::{Line, Section, SectionKind};
use terzet_ir::Span;

const ELEMENTS_PER_LINE: usize = 8;

/// Where a token leads, and what it costs on the way to its first NEXT.
#[derive(Clone, Copy, Default)]
struct Entry {
    offset: u32,
    cycles: Option<u32>,
}

pub struct Linker<'a> {
    threaded: &'a Threaded,
    routines: FxHashMap<Code, Entry>,
    words: SecondaryMap<Word, Entry>,
    pub bytes: Vec<u8>,
    pub sections: Vec<Section>,
}

impl<'a> Linker<'a> {
    /// Starts the program with the part of the kernel that `colons` need.
    pub fn new(threaded: &'a Threaded, colons: &[(Word, Colon)], title: &str) -> Linker<'a> {
        let used =
            colons.iter().flat_map(|(_, colon)| &colon.tokens).filter_map(|token| match token {
                Token::Kernel(fused) => Some(fused.code()),
                Token::Call(_) => None,
            });
        let codes = used.chain([Action::Halt.into()]).unique().collect_vec();
        // The supporting routines stand next to their users, since a branch reaches only 32 KB.
        let (near, far): (Vec<Code>, _) = codes.iter().partition(|code| code.needs_support());
        let codes = [far, near].concat();
        let mut routines = codes.iter().map(|code| code.routine()).collect_vec();
        routines.extend(kernel::support(&codes, title));
        let (bytes, sections) = assemble(&routines, 0);
        let entries = routines.iter().zip(&sections).map(|(routine, section)| Entry {
            offset: section.lines[0].address,
            cycles: cycles(routine),
        });
        let routines = codes.into_iter().zip(entries).collect();
        Linker { threaded, routines, words: SecondaryMap::new(), bytes, sections }
    }

    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Where an action's routine is, if the program has it.
    pub fn routine(&self, action: Action) -> Option<u32> {
        Some(self.routines.get(&action.into())?.offset)
    }

    pub fn add_colon(&mut self, word: Word, colon: &Colon) {
        let threaded = self.threaded;
        let Definition { name, body: Body::Colon { func, steps }, span, .. } =
            &threaded.words[word]
        else {
            unreachable!("only colon words are threaded");
        };
        let entry = kernel::colon_entry(name);
        self.words[word] = Entry { offset: self.here(), cycles: cycles(&entry) };
        let kind = match func {
            Some(func) => SectionKind::Function(*func),
            None if word == threaded.start => SectionKind::System,
            None => SectionKind::Routine,
        };
        self.begin(name, kind);
        self.lay(assemble(&[entry], 0).0, None, format!(": {name}"), *span);

        let mut offsets = vec![self.here()];
        for token in &colon.tokens {
            offsets.push(offsets[offsets.len() - 1] + self.encode(token, |_| 0).len() as u32);
        }
        let indents = indents(steps);
        let starts = [0].into_iter().chain(colon.ends.iter().copied());
        for (index, (token, (start, &end))) in
            colon.tokens.iter().zip(starts.zip(&colon.ends)).enumerate()
        {
            let branch = offsets[index + 1] - 2;
            let bytes = self.encode(token, |target| offsets[target].wrapping_sub(branch) as u16);
            let step = |n: usize| steps.get(n).copied().unwrap_or((Step::Exit, *span));
            let text = (start..end).map(|n| step_text(threaded, step(n).0)).join(" ");
            let indent = "  ".repeat(indents.get(start).copied().unwrap_or(0));
            let line = self.lay(bytes, self.entry(token).cycles, indent + &text, step(end - 1).1);
            line.other_cycles = (start..end).map(|n| macforth_cycles(threaded, step(n).0)).sum();
        }
    }

    /// Adds the thread that the loader enters, which runs the start word and then halts.
    pub fn add_outermost_thread(&mut self) {
        self.begin("program", SectionKind::System);
        let start = self.threaded.words[self.threaded.start].name.clone();
        let halt = Token::Kernel(Action::Halt.into());
        for (token, text) in [(Token::Call(self.threaded.start), start), (halt, "(HALT)".into())] {
            self.lay(self.encode(&token, |_| 0), None, text, Span::default());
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

    fn entry(&self, token: &Token) -> Entry {
        match token {
            Token::Call(word) => self.words[*word],
            Token::Kernel(fused) => self.routines[&fused.code()],
        }
    }

    /// A token and what follows it.
    fn encode(&self, token: &Token, distance_to: impl Fn(usize) -> u16) -> Vec<u8> {
        let mut bytes = self.entry(token).token().to_be_bytes().to_vec();
        if let Token::Kernel(fused) = token {
            bytes.extend(fused.second.iter().chain(&fused.top).flat_map(|it| it.inline()));
            match fused.argument {
                Argument::None => {}
                Argument::Number(number) => bytes.extend((number as u16).to_be_bytes()),
                Argument::Target(target) => bytes.extend(distance_to(target).to_be_bytes()),
            }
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
    fn token(self) -> u16 {
        self.offset.wrapping_sub(TOKEN_BIAS) as u16
    }
}

/// How many control structures enclose each step.
fn indents(steps: &[(Step, Span)]) -> Vec<usize> {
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
        _ => Some(step.cycles()),
    }
}

/// The cycles from a routine's start through its first jump.
fn cycles(routine: &Routine) -> Option<u32> {
    let insts = routine.insts.iter().filter(|inst| !matches!(inst, Inst::Here(_)));
    insts.take_while_inclusive(|inst| !matches!(inst, Inst::Jump(_))).map(Inst::cycles).sum()
}
