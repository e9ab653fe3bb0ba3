//! Turns the IR into symbolic 6809 assembly.
//!
//! There is no recursion, so every variable has a fixed home, most of them in the direct page, and
//! the registers are a cache of those homes. [`compile`] lists the stages for one function.
//! Callees come first, so a caller knows where each wants its arguments and what it destroys.

mod branches;
mod check;
mod code;
mod combine;
mod convention;
mod data;
mod emit;
mod frame;
mod frequency;
mod graph;
mod groups;
mod interleave;
mod interrupt;
mod liveness;
mod low;
mod lower;
mod order;
mod peephole;
mod retest;
mod search;
mod select;
mod spills;
mod state;
mod storage;
mod target_info;
#[cfg(test)]
mod tests;
mod text;
mod union_find;
mod usage;
mod verify;

pub use lower::chain_cycles;
pub use target_info::target_info;

use crate::isa::{Expr, Mnemonic};
use crate::unit::Unit;
use convention::ArgumentLocations;
use cranelift_entity::SecondaryMap;
use emit::Marks;
use groups::Groups;
use low::Label;
use std::collections::{BTreeMap, BTreeSet};
use storage::Memory;
use terzet_backend::BuildError;
use terzet_ir::analysis::{CallGraph, Effects};
use terzet_ir::{Block, Field, ForeignKind, Func, Linkage, Op, Program};
use text::{print_code, print_steps};
use verify::{verify_code, verify_steps};

/// Programs of up to this many instructions get the full search, and larger ones share as much.
const FULL_SEARCH_INSTS: f32 = 400.0;
const RETURN_ADDRESS_BYTES: u32 = 2;

pub struct Generated {
    pub unit: Unit,
    /// Below the entry's own return address. An `extern` counts as its return address alone.
    pub stack: StackUse,
    pub interrupt_stack: StackUse,
    /// A traced or volatile field that no code mentions is left out.
    pub traced: BTreeMap<Field, Home>,
}

#[derive(Clone, Debug, Default)]
pub struct StackUse {
    pub bytes: u32,
    /// The deepest chain of calls.
    pub chain: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Home {
    /// Of the first element.
    pub address: Expr,
    pub stride: u16,
}

struct Context<'a> {
    program: &'a Program,
    graph: &'a CallGraph,
    effects: Effects,
    groups: Groups,
    interrupting: BTreeMap<Func, Func>,
    /// The functions that tables hold.
    dispatched: BTreeSet<Func>,
    runs: frequency::Runs,
    arguments: SecondaryMap<Func, ArgumentLocations>,
    clobbers: SecondaryMap<Func, u8>,
    frames: SecondaryMap<Func, frame::Frame>,
}

struct Compiled {
    func: Func,
    routine: low::Routine,
    /// Earlier steps, which the checker prefers to hold the code to.
    uncoalesced: Option<low::Routine>,
    code: code::Code,
    order: Vec<Block>,
}

pub fn generate(program: Program) -> Result<Generated, BuildError> {
    generate_with(program, |context, compiled, marks, memory| {
        if cfg!(debug_assertions)
            && let Err(error) = check::check(context, compiled, marks, memory)
        {
            panic!("the 6809 code is wrong: {error}");
        }
    })
}

/// Shows the finished code to `inspect`.
fn generate_with(
    mut program: Program,
    inspect: impl FnOnce(&Context<'_>, &[Compiled], &SecondaryMap<Func, Marks>, &mut Memory),
) -> Result<Generated, BuildError> {
    let interrupting = interrupt::separate(&mut program);
    let runs = frequency::estimate(&program);
    let pairs = interleave::interleave(&mut program, &runs);
    terzet_passes::use_cursors(&mut program, &target_info(), target_info::POINTERS);
    let (program, graph) = (&program, &CallGraph::of(&program));
    let ops =
        || graph.bottom_up().iter().flat_map(|&it| program.functions[it].insts()).map(|it| &it.op);
    let dispatches = ops().filter(|op| matches!(op, Op::Dispatch(..)));
    let mut context = Context {
        program,
        graph,
        effects: Effects::of(program, graph),
        groups: Groups::of(program, graph, &pairs),
        interrupting,
        runs,
        dispatched: dispatches.flat_map(|op| program.callees(op)).copied().collect(),
        arguments: SecondaryMap::new(),
        clobbers: SecondaryMap::new(),
        frames: SecondaryMap::new(),
    };
    let thoroughness = (FULL_SEARCH_INSTS / ops().count() as f32).min(1.0);
    let compiled = graph.bottom_up().iter().map(|&func| compile(&mut context, func, thoroughness));
    let compiled = compiled.collect::<Result<Vec<_>, _>>()?;

    let mut memory = Memory::lay_out(&context, &compiled);
    let marks = compiled.iter().rev().map(|it| (it.func, emit::emit(program, it, &mut memory)));
    let marks = marks.collect();
    inspect(&context, &compiled, &marks, &mut memory);
    // The listing's readers have the program without the handler's copies.
    for func in memory.unit.sections.iter_mut().filter_map(|section| section.func.as_mut()) {
        *func = *context.interrupting.get(func).unwrap_or(func);
    }
    let is_seen = |field| program.fields[field].traced || program.is_shared(field);
    let traced =
        program.fields.iter().filter(|&(field, _)| is_seen(field)).filter_map(|(field, data)| {
            let address = memory.labels.get(&Label::Field(field))?.address.clone();
            Some((field, Home { address, stride: data.stride() as u16 }))
        });
    let stacks = stack_uses(&context, &compiled);
    let of_root = |linkage| program.with_linkage(linkage).next().map(|it| stacks[it].clone());
    Ok(Generated {
        traced: traced.collect(),
        stack: of_root(Linkage::Entry).unwrap_or_default(),
        interrupt_stack: of_root(Linkage::Interrupt).unwrap_or_default(),
        unit: memory.unit,
    })
}

/// Runs each pass. Debug builds then require the rules to hold, or else show the function's text.
macro_rules! verified {
    ($rules:expr, $text:expr; $($pass:expr;)+) => {$(
        $pass;
        if cfg!(debug_assertions) && let Err(error) = $rules {
            panic!("{error}, after `{}`:\n{}", stringify!($pass), $text);
        }
    )+};
}

fn compile(
    context: &mut Context<'_>,
    func: Func,
    thoroughness: f32,
) -> Result<Compiled, BuildError> {
    let mut routine = lower::lower(context, func)?;
    let cfg = routine.cfg();
    verified! { verify_steps(&routine), print_steps(&routine);
        combine::remove_dead_steps(&mut routine, &cfg);
        combine::keep_bits_in_carry(&mut routine);
        combine::pair_accesses(&mut routine);
        combine::split_word_loads(&mut routine, &cfg);
        combine::rematerialise_loads(&mut routine, &cfg);
        combine::fold_loads(&mut routine);
        combine::borrow_homes(&mut routine, &cfg, context.program);
    }
    let mut uncoalesced = cfg!(debug_assertions).then(|| routine.clone());
    verified! { verify_steps(&routine), print_steps(&routine);
        combine::coalesce(&mut routine, &cfg);
        if combine::use_auto_increment(&mut routine, &cfg) {
            // A pointer now has other values between blocks.
            uncoalesced = None;
        };
        graph::skip_empty_blocks(&mut routine.blocks);
    }

    let given = context.is_standard(func).then(|| convention::standard_entry(&routine.params));
    let search::Solution { mut code, entry, clobbers, definitions } =
        search::solve(&routine, given, thoroughness);
    context.clobbers[func] = clobbers;
    if given.is_none() {
        context.arguments[func] = ArgumentLocations::new(&routine, entry);
    }

    let mut order = Vec::new();
    verified! { verify_code(&routine, &code, &order), print_code(&routine, &code, code.cfg().order());
        spills::spill_at_definitions(&routine, &mut code, definitions);
        context.frames[func] = frame::pack(context, func, &routine, &mut code);
        peephole::peephole(&mut code, &context.frames[func]);
        graph::skip_empty_blocks(&mut code.blocks);
        retest::drop_answered_tests(&mut code);
        order::shorten_returns(&mut code);
        order = order::order(&code);
        branches::copy_loop_tests(&mut code, &order);
        branches::copy_dispatches(&mut code, &mut order);
        branches::add_islands(&mut code, &mut order);
    }
    Ok(Compiled { func, routine, uncoalesced, code, order })
}

impl Context<'_> {
    /// Whether a function has callers that cannot adapt to it.
    fn is_standard(&self, func: Func) -> bool {
        self.program.functions[func].linkage == Linkage::Export || self.dispatched.contains(&func)
    }
}

/// Only return addresses ever go on the stack.
fn stack_uses(context: &Context<'_>, compiled: &[Compiled]) -> SecondaryMap<Func, StackUse> {
    let Context { program, graph, .. } = context;
    let mut uses = SecondaryMap::<Func, StackUse>::new();
    for &Compiled { func, ref routine, ref code, .. } in compiled {
        let function = &program.functions[func];
        let insts = code.blocks.values().flat_map(|data| &data.insts);
        let calls = insts.filter(|inst| inst.mnemonic == Mnemonic::Jsr);
        let called: BTreeSet<_> = calls.filter_map(|inst| frame::label_of(routine, inst)).collect();
        let assembly = function.insts().find_map(|inst| match inst.op {
            Op::Foreign(callee, _) => {
                Some(&program.foreigns[callee]).filter(|it| it.kind == ForeignKind::Extern)
            }
            _ => None,
        });
        let through = |&callee: &Func| {
            let is_called_back =
                assembly.is_some() && program.functions[callee].linkage == Linkage::Export;
            // Any other is only ever jumped to.
            let returns = called.contains(&Label::Function(callee)) || context.is_standard(callee);
            let addresses = u32::from(returns) + u32::from(is_called_back);
            (uses[callee].bytes + RETURN_ADDRESS_BYTES * addresses, callee)
        };
        let mut deepest = match (graph.callees(func).iter().map(through).max(), assembly) {
            (Some((bytes, callee)), _) => StackUse { bytes, chain: uses[callee].chain.clone() },
            (None, Some(data)) => {
                StackUse { bytes: RETURN_ADDRESS_BYTES, chain: vec![data.name.clone()] }
            }
            (None, None) => StackUse::default(),
        };
        let has_bulk = function.insts().any(|inst| inst.op.bulk_count().is_some());
        let calls_out = assembly.is_some() || has_bulk;
        deepest.bytes = deepest.bytes.max(RETURN_ADDRESS_BYTES * u32::from(calls_out));
        deepest.chain.insert(0, function.name.clone());
        uses[func] = deepest;
    }
    uses
}
