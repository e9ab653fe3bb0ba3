//! Threaded programs, built into applications and run from their disks.

macro_rules! steps {
    ($($step:expr),* $(,)?) => { [$(Step::from($step)),*] };
}

mod devices;
mod random;

use super::Application;
use crate::emulator::Macintosh;
use crate::formats::{File, finder};
use crate::primitive::Primitive::*;
use crate::threaded::Step::{self, *};
use crate::threaded::{Body, Definition, Origin, Threaded, Word};
use cranelift_entity::PrimaryMap;
use terzet_backend::{BuildError, Machine, SectionKind, Stop};
use terzet_ir::{Field, Program, Span, Storage, Type};

struct Fixture {
    program: Program,
    words: PrimaryMap<Word, Definition>,
    memory: Word,
    field: Field,
}

impl Fixture {
    /// Starts with a variable that is read as a field of bytes.
    fn with_memory(bytes: u32) -> Fixture {
        let mut program = Program::default();
        let object = program.add_object("memory", Storage::Ram, Span::default());
        let field = program.add_field(object, "memory", Type::I8, bytes);
        let mut words = PrimaryMap::new();
        let memory = words.push(definition("MEMORY", Body::Variable { bytes }));
        Fixture { program, words, memory, field }
    }

    fn colon(&mut self, steps: &[Step]) -> Word {
        let steps = steps.iter().map(|&step| (step, Origin::default())).collect();
        self.words.push(definition("COLON", Body::Colon { func: None, steps }))
    }

    fn build(mut self, steps: &[Step]) -> Result<Application, BuildError> {
        let start = self.colon(steps);
        let fields = [(self.field, self.memory)].into();
        super::link(
            "Test",
            &Threaded {
                numbers: Default::default(),
                words: self.words,
                start,
                fields,
                literals: [].into(),
                functions: [].into(),
                stack_bytes: Default::default(),
            },
            &self.program,
        )
    }

    fn run(self, steps: &[Step]) -> (Stop, u32) {
        let field = self.field;
        let application = self.build(steps).unwrap();
        let mut mac = boot(&application, 0);
        (finish(&mut mac, &application), mac.read(field, 0).unwrap())
    }

    /// Runs steps that leave one byte.
    fn evaluate(self, steps: &[Step]) -> u32 {
        let store = steps![Address(self.memory, 0), StoreByte];
        let (stop, byte) = self.run(&[steps, &store].concat());
        assert_eq!(stop, Stop::Halt);
        byte
    }
}

fn definition(name: &str, body: Body) -> Definition {
    Definition { name: name.into(), effect: "--".into(), body, span: Span::default() }
}

fn boot(application: &Application, seed: u16) -> Macintosh<'_> {
    let disk = finder::volume("Test", &[File::application("Test", &application.resource_fork)]);
    Macintosh::boot(&disk.write().unwrap(), &application.landmarks, seed)
}

/// Runs to a stop, and holds the listing to the cycles that the processor counts.
fn finish(mac: &mut Macintosh<'_>, application: &Application) -> Stop {
    let colons = application.listing.sections.iter().filter(|section| section.name == "COLON");
    let lines: Vec<_> = colons.flat_map(|section| &section.lines).collect();
    loop {
        let (address, before) = (mac.address(), mac.work().cycles - mac.stalls());
        if let Some(stop) = mac.step() {
            return stop;
        }
        let Ok(index) = lines.binary_search_by_key(&address, |line| line.address) else { continue };
        let varies =
            ["IF", "OF", "LOOP", "UNTIL", "WHILE", "*", "/", "MOD", "0MAX", "?DUP", "=", "<", ">"];
        let line = lines[index];
        if let Some(cycles) =
            line.cycles.filter(|_| !varies.iter().any(|it| line.text.contains(it)))
        {
            assert_eq!(
                mac.work().cycles - mac.stalls() - before,
                u64::from(cycles),
                "{}",
                line.text
            );
        }
    }
}

fn evaluate(steps: &[Step]) -> u32 {
    Fixture::with_memory(4).evaluate(steps)
}

#[test]
fn counted_loops_end_as_in_macforth() {
    let sum = |limit, start, step: &[Step]| {
        let head = steps![Literal(0), Literal(limit), Literal(start), Do, AddIndex];
        evaluate(&[&head, step].concat())
    };
    assert_eq!(sum(5, 1, &[Loop]), 1 + 2 + 3 + 4);
    assert_eq!(sum(0, 5, &[Loop]), 5);
    assert_eq!(sum(6, 0, &[Literal(2), PlusLoop]), 2 + 4);
    assert_eq!(sum(1, 7, &[Literal(-3), PlusLoop]), 7 + 4 + 1);
    assert_eq!(sum(1, 7, &steps![Literal(3), Negate, PlusLoop]), 7 + 4 + 1);
}

#[test]
fn open_loops_and_cases_branch_to_the_right_places() {
    let to_nine = steps![Literal(0), Begin, Dup, Literal(9), Less, While, Plus(1), Repeat];
    assert_eq!(evaluate(&to_nine), 9);
    assert_eq!(evaluate(&steps![Literal(1), Begin, Dup, Add, Dup, Literal(64), And, Until]), 64);
    for (selector, result) in [(1, 10), (700, 20), (3, 30)] {
        let arm = |case, result| [Literal(case), Of, Literal(result), EndOf];
        let rest = steps![Literal(30), Swap, EndCase];
        let steps = [&[Literal(selector), Case][..], &arm(1, 10), &arm(700, 20), &rest].concat();
        assert_eq!(evaluate(&steps), result as u32);
    }
}

#[test]
fn a_program_may_have_over_32_kb_of_tokens() {
    let mut fixture = Fixture::with_memory(2);
    let long = steps![Literal(1001), Xor, Plus(1)].repeat(2001);
    let words: Vec<Word> = (0..4).map(|_| fixture.colon(&long)).collect();
    let table = fixture.words.push(definition("TOKENS", Body::Tokens(words.clone())));
    let steps = steps![Literal(0), Call(words[0]), Address(table, 6), FetchSignedWord, Execute];
    assert_eq!(fixture.evaluate(&steps), (0..4002).fold(0, |n, _| (n ^ 1001) + 1) & 255);
}

#[test]
fn a_program_may_have_over_32_kb_of_data() {
    let mut fixture = Fixture::with_memory(30_000);
    let elements = (0..15_000).collect();
    let table = fixture.words.push(definition("TABLE", Body::Table { ty: Type::I16, elements }));
    let (last, end) = (Address(fixture.memory, 29_998), Address(table, 29_998));
    let steps = steps![end, FetchWord, last, StoreWord, Address(table, 2), FetchWord];
    let steps = [&steps[..], &steps![last, FetchWord, Add]].concat();
    assert_eq!(fixture.evaluate(&steps), 15_000 % 256);
}

#[test]
fn a_program_that_is_too_large_is_refused() {
    let Err(BuildError::OverLimit { usage, culprits, .. }) =
        Fixture::with_memory(65_000).build(&[])
    else {
        panic!("it should not fit");
    };
    assert_eq!((usage.resource, culprits[0].as_str()), ("RAM", "MEMORY: 65000 bytes"));
}

#[test]
fn a_fault_stops_at_its_token() {
    let fault = terzet_ir::Fault::Index;
    let application = Fixture::with_memory(2).build(&[Literal(1), If, Fault(fault), Then]).unwrap();
    let mut mac = boot(&application, 0);
    assert_eq!(mac.run(100), Some(Stop::Fault(fault)));
    let (section, line) = application.listing.line_at(mac.address()).unwrap();
    assert_eq!((section.kind, line.address), (SectionKind::System, section.lines[2].address));
}

#[test]
fn what_a_macintosh_would_not_survive_is_a_crash() {
    let crash = |steps: &[Step]| match Fixture::with_memory(8).run(steps).0 {
        Stop::Crash(reason) => reason,
        other => panic!("{other:?} is not a crash"),
    };
    assert!(crash(&steps![Literal(1), FetchWord, Drop]).contains("address error"));
    assert!(crash(&steps![Literal(0), Literal(-8), Store]).contains("code or a constant"));
    assert!(crash(&steps![Literal(1), Literal(0), DivideWord, Drop]).contains("divided by zero"));
    assert!(crash(&[Begin, Literal(0), Again]).contains("stack has run into the heap"));
    assert!(crash(&steps![Begin, Literal(0), ToReturn, Again]).contains("return stack"));
}
