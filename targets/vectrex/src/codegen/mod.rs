//! Turns the IR into symbolic 6809 assembly.
//!
//! There is no recursion, so every variable has a fixed home, most of them in the direct page, and
//! the registers are a cache of those homes. [`compile`] lists the stages for one function.
//! Callees come first, so a caller knows where each wants its arguments and what it destroys.

mod borrow;
mod branches;
mod coalesce;
mod code;
mod convention;
mod data;
mod description;
mod emit;
mod frame;
mod frequency;
mod gaps;
mod groups;
mod held;
mod hints;
mod interleave;
mod interrupt;
mod low;
mod lower;
mod order;
mod pairs;
mod parked;
mod peephole;
mod reload;
mod retest;
mod search;
mod select;
mod spills;
mod state;
mod storage;
mod tidy;
mod usage;
mod walks;

pub use description::description;

use crate::isa::{Expr, Mnemonic};
use crate::unit::Unit;
use convention::Wishes;
use cranelift_entity::SecondaryMap;
use groups::Groups;
use low::Label;
use search::Effort;
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::BuildError;
use terzet_ir::analysis::{CallGraph, Effects, Frequency};
use terzet_ir::{Block, Field, ForeignKind, Func, Linkage, Op, Program};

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
    interrupting: BTreeSet<Func>,
    /// The functions that tables hold.
    dispatched: BTreeSet<Func>,
    hints: SecondaryMap<Func, hints::Hints>,
    wishes: SecondaryMap<Func, Wishes>,
    clobbers: SecondaryMap<Func, u8>,
    frames: SecondaryMap<Func, frame::Frame>,
}

struct Compiled {
    func: Func,
    routine: low::Routine,
    code: code::Code,
    order: Vec<Block>,
}

pub fn generate(mut program: Program) -> Result<Generated, BuildError> {
    let interrupting = interrupt::separate(&mut program);
    let hints = hints::gather(&program);
    let pairs = interleave::interleave(&mut program);
    terzet_passes::use_cursors(&mut program, &description(), description::POINTERS);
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
        hints,
        dispatched: dispatches.flat_map(|op| program.callees(op)).copied().collect(),
        wishes: SecondaryMap::new(),
        clobbers: SecondaryMap::new(),
        frames: SecondaryMap::new(),
    };
    let frequency = Frequency::of(program, graph, &context.effects);
    let thoroughness = (FULL_SEARCH_INSTS / ops().count() as f32).min(1.0);
    let effort = |func| Effort { calls: frequency.calls(func), thoroughness };
    let compiled = graph.bottom_up().iter().map(|&func| compile(&mut context, func, effort(func)));
    let compiled = compiled.collect::<Result<Vec<_>, _>>()?;

    let mut memory = storage::Memory::lay_out(&context, &compiled);
    compiled.iter().rev().for_each(|function| emit::emit(program, function, &mut memory));
    let is_seen = |field| program.fields[field].traced || program.is_volatile(field);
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

fn compile(context: &mut Context<'_>, func: Func, effort: Effort) -> Result<Compiled, BuildError> {
    let mut routine = lower::lower(context, func)?;
    tidy::drop_unused_steps(&mut routine);
    parked::keep_bits_in_carry(&mut routine);
    gaps::subtract_before_branches(&mut routine);
    tidy::step_globals_in_place(&mut routine);
    tidy::store_before_joins(&mut routine, effort.calls);
    pairs::pair_accesses(&mut routine);
    reload::split_word_loads(&mut routine);
    reload::repeat_loads(&mut routine);
    tidy::drop_unused_steps(&mut routine);
    tidy::fold_loads(&mut routine);
    borrow::borrow_homes(&mut routine, context.program);
    coalesce::coalesce(&mut routine);
    walks::fuse_walks(&mut routine);
    tidy::skip_empty_blocks(&mut routine);
    let given = context.is_standard(func).then(|| convention::standard_entry(&routine.params));
    let search::Solution { mut code, entry, clobbers, births } =
        search::solve(&routine, given, effort);
    spills::save_at_birth(&routine, &mut code, births);
    held::drop_repeated_loads(&routine, &mut code);
    context.clobbers[func] = clobbers;
    if given.is_none() {
        context.wishes[func] = Wishes::new(&routine, entry);
    }
    let frame = frame::pack(context, func, &routine, &mut code);
    peephole::improve(&mut code, &frame);
    order::shorten_returns(&mut code);
    let mut order = order::order(&code);
    branches::copy_loop_tests(&mut code, &order);
    peephole::drop_repetitions(&mut code, &frame);
    branches::copy_dispatches(&mut code, &mut order);
    branches::add_islands(&mut code, &mut order);
    context.frames[func] = frame;
    Ok(Compiled { func, routine, code, order })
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
        let insts = code.blocks.values().flat_map(|run| &run.insts);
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
        deepest.bytes = deepest.bytes.max(RETURN_ADDRESS_BYTES * u32::from(assembly.is_some()));
        deepest.chain.insert(0, function.name.clone());
        uses[func] = deepest;
    }
    uses
}
