//! Lays out the kernel, the colon words and the tables, and writes them with their listing.

use super::data::{self, Data};
use super::fuse::{Argument, Token};
use super::thread::Colon;
use crate::kernel::{self, Action, Code, TOKEN_BIAS, joined_routine};
use crate::m68000::{Inst, Routine, assemble};
use crate::source::step_text;
use crate::threaded::{Body, Definition, Origin, Step, Threaded, Word};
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
    routines: FxHashMap<Vec<Code>, Entry>,
    words: SecondaryMap<Word, Entry>,
    pub bytes: Vec<u8>,
    pub sections: Vec<Section>,
}

impl<'a> Linker<'a> {
    /// Starts the program with the part of the kernel that `colons` need.
    pub fn new(threaded: &'a Threaded, colons: &[(Word, Colon)], title: &str) -> Linker<'a> {
        let used =
            colons.iter().flat_map(|(_, colon)| colon.groups().map(|it| codes(&colon.tokens[it])));
        let mut used = used
            .chain([vec![Action::Halt.into()]])
            .filter(|it| !it.is_empty())
            .unique()
            .collect_vec();
        // The supporting routines stand next to their users, since a branch reaches only 32 KB.
        used.sort_by_key(|run| (run.len() == 1, run[0].needs_support()));
        let mut routines = used.iter().map(|run| joined_routine(run)).collect_vec();
        routines.extend(kernel::support(&used.concat(), title));
        let (bytes, mut sections) = assemble(&routines, 0);
        let entries = routines.iter().zip(&sections).map(|(routine, section)| Entry {
            offset: section.lines[0].address,
            cycles: cycles(routine),
        });
        let joined = used.iter().filter(|run| run.len() > 1).count();
        let routines = used.into_iter().zip(entries).collect();
        // Joined routines are made for the program, so they count as its own code.
        let lines = sections.drain(..joined).flat_map(|section| section.lines).collect_vec();
        if !lines.is_empty() {
            sections.insert(
                0,
                Section { name: "joined tokens".into(), kind: SectionKind::Routine, lines },
            );
        }
        Linker { threaded, routines, words: SecondaryMap::new(), bytes, sections }
    }

    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Where an action's routine is, if the program has it.
    pub fn routine(&self, action: Action) -> Option<u32> {
        Some(self.routines.get(&vec![action.into()])?.offset)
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

        let (mut offsets, mut here) = (vec![0; colon.tokens.len()], self.here());
        for group in colon.groups() {
            offsets[group.start] = here;
            here += self.encode(&colon.tokens[group], 0, |_| 0).len() as u32;
        }
        let indents = indents(steps);
        let last = (Step::Exit, Origin { span: *span, runs: 0.0 });
        let step = |n: usize| steps.get(n).copied().unwrap_or(last);
        for group in colon.groups() {
            let start = group.start.checked_sub(1).map_or(0, |before| colon.ends[before]);
            let (end, tokens) = (colon.ends[group.end - 1], &colon.tokens[group]);
            let bytes = self.encode(tokens, self.here(), |target| offsets[target]);
            let text = (start..end).map(|n| step_text(threaded, step(n).0)).join(" ");
            let indent = "  ".repeat(indents.get(start).copied().unwrap_or(0));
            let line =
                self.lay(bytes, self.entry(tokens).cycles, indent + &text, step(end - 1).1.span);
            line.other_cycles = (start..end).map(|n| macforth_cycles(threaded, step(n).0)).sum();
        }
    }

    /// Adds the thread that the loader enters, which runs the start word and then halts.
    pub fn add_outermost_thread(&mut self) {
        self.begin("program", SectionKind::System);
        let start = self.threaded.words[self.threaded.start].name.clone();
        let halt = Token::Kernel(Action::Halt.into());
        for (token, text) in [(Token::Call(self.threaded.start), start), (halt, "(HALT)".into())] {
            self.lay(self.encode(&[token], 0, |_| 0), None, text, Span::default());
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

    fn entry(&self, tokens: &[Token]) -> Entry {
        match tokens {
            [Token::Call(word)] => self.words[*word],
            _ => self.routines[&codes(tokens)],
        }
    }

    /// The one token that stands for `tokens` at the offset `here`, and what follows it.
    fn encode(&self, tokens: &[Token], here: u32, offset_of: impl Fn(usize) -> u32) -> Vec<u8> {
        let mut bytes = self.entry(tokens).token().to_be_bytes().to_vec();
        for fused in tokens.iter().filter_map(Token::fused) {
            bytes.extend(fused.second.iter().chain(&fused.top).flat_map(|it| it.inline()));
            let number = match fused.argument {
                Argument::None => continue,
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
    fn token(self) -> u16 {
        self.offset.wrapping_sub(TOKEN_BIAS) as u16
    }
}

fn codes(tokens: &[Token]) -> Vec<Code> {
    tokens.iter().filter_map(Token::fused).map(|fused| fused.code()).collect()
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

/// The cycles from a routine's start through its first jump.
fn cycles(routine: &Routine) -> Option<u32> {
    let insts = routine.insts.iter().filter(|inst| !matches!(inst, Inst::Here(_)));
    insts.take_while_inclusive(|inst| !matches!(inst, Inst::Jump(_))).map(Inst::cycles).sum()
}
