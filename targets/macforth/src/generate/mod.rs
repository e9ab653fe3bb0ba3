//! The code generator: from the IR to the threaded program.
//!
//! Each function goes through these steps, callees first:
//!
//! 1. `prepare` and `shape` settle its control flow, and how each loop will be written. On the way,
//!    `recount` and `reindex` make more loops fit `DO`.
//! 2. `lower` chooses words for its operators, and masks only the cells that need it.
//! 3. `order` and `webs` make expressions and variables of its values again.
//! 4. `homes` and `schedule` put them on the stacks, or in memory where that is cheaper.
//! 5. `structure` joins its blocks with `IF`, `CASE` and loops. `peephole` and `idioms` follow.
//! 6. In the source, `numbers` gives constants their names again, and `factor` cuts up long words.

mod arithmetic;
mod calls;
mod control;
mod counted;
mod dictionary;
mod factor;
mod forms;
mod fragment;
mod function;
mod graph;
mod homes;
mod idioms;
mod lives;
mod lower;
mod memory;
mod numbers;
mod operands;
mod order;
mod peephole;
mod prepare;
mod recount;
mod reindex;
mod routines;
mod schedule;
mod shape;
mod shuffle;
mod start;
mod structure;
mod target_info;
mod top_tested;
mod webs;

pub use memory::selects_bulk;
pub use prepare::block_before;
pub use target_info::target_info;

use crate::threaded::{Body, Definition, Step, Threaded, Word};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use dictionary::{CELL_BYTES, Dictionary};
use std::collections::BTreeSet;
use terzet_backend::BuildError;
use terzet_ir::analysis::{CallGraph, Effects};
use terzet_ir::{ForeignKind, Func, Function, Linkage, Op, Program, Span, Terminator};
use terzet_passes::{BlockFrequency, ProgramFacts, Trips};

/// For the application. The functions in `code` are left to become machine code.
pub fn generate(program: &Program, code: &BTreeSet<Func>) -> Result<Threaded, BuildError> {
    generate_words(program, code, false)
}

/// For people to read: short words, which reach no deeper than the third cell, and named numbers.
pub fn generate_source(program: &Program) -> Result<Threaded, BuildError> {
    generate_words(program, &BTreeSet::new(), true)
}

fn generate_words(
    program: &Program,
    code: &BTreeSet<Func>,
    is_source: bool,
) -> Result<Threaded, BuildError> {
    let entry = program
        .entry()
        .ok_or_else(|| refusal(Span::default(), "the program has no entry function"))?;
    let mut program = program.clone();
    program.support.clear();
    let mut notes = SecondaryMap::new();
    for &func in CallGraph::of(&program).bottom_up() {
        refuse_assembly(&program, func)?;
        if code.contains(&func) {
            continue;
        }
        let mut function = program.functions[func].clone();
        for block in function.blocks.values_mut() {
            block.insts.retain(
                |inst| !matches!(inst.op, Op::Call(it, _) if is_empty(&program.functions[it])),
            );
        }
        notes[func] = prepare::prepare(&program, &mut function);
        program.functions[func] = function;
    }
    let calls = CallGraph::of(&program);
    let effects = Effects::of(&program, &calls);
    let rates = BlockFrequency::of(&program, &calls, Trips::Typical);
    let facts = ProgramFacts::of(&program);

    let mut dictionary = Dictionary::new(&program, &calls, &effects, code, is_source);
    let mut stack_bytes = SecondaryMap::new();
    for &func in calls.bottom_up() {
        if code.contains(&func) {
            dictionary.define_code(func);
            continue;
        }
        let (facts, notes) = (facts.function(func), &notes[func]);
        let cells = function::define_function(&mut dictionary, func, facts, notes, &rates);
        stack_bytes[func] = cells as u32 * CELL_BYTES;
    }
    let start = start::define_start(&mut dictionary, entry);
    Ok(Threaded {
        literals: literals(&dictionary.words),
        functions: calls.bottom_up().iter().map(|&it| (it, dictionary.function(it))).collect(),
        numbers: dictionary.numbers,
        words: dictionary.words,
        start,
        fields: dictionary.fields,
        stack_bytes,
    })
}

fn is_empty(function: &Function) -> bool {
    let entry = &function.blocks[Function::ENTRY];
    entry.insts.is_empty() && entry.terminator == Terminator::Return(None)
}

/// The data that is mostly named in hot code.
fn literals(words: &PrimaryMap<Word, Definition>) -> BTreeSet<Word> {
    let mut balance = SecondaryMap::<Word, i32>::new();
    for definition in words.values() {
        let Body::Colon { steps, .. } = &definition.body else { continue };
        for &(step, origin) in steps {
            if let Step::Address(word, 0) = step {
                balance[word] += if origin.is_hot() { 3 } else { -1 };
            }
        }
    }
    let is_created = |word: Word| !matches!(words[word].body, Body::Part { .. });
    words.keys().filter(|&word| balance[word] > 0 && is_created(word)).collect()
}

fn refusal(span: Span, message: &str) -> BuildError {
    BuildError::At { span, message: message.into(), help: None }
}

fn refuse_assembly(program: &Program, func: Func) -> Result<(), BuildError> {
    let function = &program.functions[func];
    if function.linkage == Linkage::Interrupt {
        return Err(refusal(function.span, "the Mac target has no interrupt handlers"));
    }
    let mut externs = function.insts().filter(|inst| {
        matches!(inst.op, Op::Foreign(it, _) if program.foreigns[it].kind == ForeignKind::Extern)
    });
    externs.next().map_or(Ok(()), |inst| {
        Err(refusal(
            inst.span,
            "this calls 6809 assembly, which the Mac cannot run; build with `--target vectrex`",
        ))
    })
}
