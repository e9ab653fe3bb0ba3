//! The code generator: from the IR to the threaded program.
//!
//! Each function goes through these steps, callees first:
//!
//! 1. `prepare` and `shape` settle its control flow, and how each loop will be written.
//! 2. `lower` chooses words for its operators, and masks only the cells that need it.
//! 3. `order` and `webs` make expressions and variables of its values again.
//! 4. `homes` and `schedule` put them on the stacks, or in memory where that is cheaper.
//! 5. `structure` joins its blocks with `IF`, `CASE` and loops, and `tidy` polishes the result.

mod arithmetic;
mod counted;
mod description;
mod dictionary;
mod forms;
mod fragment;
mod function;
mod graph;
mod homes;
mod lives;
mod lower;
mod memory;
mod operands;
mod order;
mod prepare;
mod recount;
mod routines;
mod schedule;
mod shape;
mod shuffle;
mod start;
mod structure;
mod tidy;
mod webs;

pub use description::description;

use crate::threaded::Threaded;
use cranelift_entity::SecondaryMap;
use dictionary::{CELL_BYTES, Dictionary};
use function::CALLS_EACH_TICK;
use terzet_backend::{BuildError, chain_of_calls};
use terzet_ir::analysis::{CallGraph, Effects, Frequency};
use terzet_ir::{ForeignKind, Func, Inst, Linkage, Op, Program, Span};
use terzet_passes::ProgramFacts;

/// The cells that the steps of one operation, or a routine, may push above its inputs.
const SCRATCH_CELLS: usize = 6;

pub fn generate(program: &Program) -> Result<Threaded, BuildError> {
    let entry = program
        .entry()
        .ok_or_else(|| refusal(Span::default(), "the program has no entry function"))?;
    let mut program = program.clone();
    program.support.clear();
    let calls = CallGraph::of(&program);
    for &func in calls.bottom_up() {
        refuse_assembly(&program, func)?;
        prepare::prepare(&mut program.functions[func]);
    }
    let effects = Effects::of(&program, &calls);
    let frequency = Frequency::of(&program, &calls, &effects);
    let facts = ProgramFacts::of(&program);

    let scale = tick_scale(&program, &calls, &frequency);
    let mut dictionary = Dictionary::new(&program, &calls, &effects);
    let mut heights = SecondaryMap::<Func, usize>::new();
    for &func in calls.bottom_up() {
        let runs = f64::from(frequency.calls(func)) * scale;
        let own =
            function::define_function(&mut dictionary, func, facts.function(func), &effects, runs);
        heights[func] = own + calls.callees(func).iter().map(|&it| heights[it]).max().unwrap_or(0);
    }
    let start = start::define_start(&mut dictionary, entry);
    let data_bytes = (heights[entry] + SCRATCH_CELLS) as u32 * CELL_BYTES;
    let deepest = |&func: &Func| calls.callees(func).iter().copied().max_by_key(|&it| heights[it]);
    let chain = std::iter::successors(Some(entry), deepest);
    let data_chain = chain_of_calls(chain.map(|func| &*program.functions[func].name));
    Ok(Threaded {
        words: dictionary.words,
        start,
        fields: dictionary.fields,
        data_bytes,
        data_chain,
    })
}

/// Brings a game's guessed runs to a common scale, however deep in loops its ticks end.
fn tick_scale(program: &Program, calls: &CallGraph, frequency: &Frequency) -> f64 {
    let ends_tick =
        |inst: &Inst| matches!(inst.op, Op::Foreign(it, _) if program.foreigns[it].ends_tick);
    let ticks = calls.bottom_up().iter().flat_map(|&func| {
        let blocks = program.functions[func].blocks.iter();
        let ticking = blocks.filter(move |(_, data)| data.insts.iter().any(ends_tick));
        ticking.map(move |(block, _)| f64::from(frequency.total(func, block)))
    });
    CALLS_EACH_TICK / ticks.sum::<f64>().max(CALLS_EACH_TICK)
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
