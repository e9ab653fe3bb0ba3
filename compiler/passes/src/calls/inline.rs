//! Replaces calls with the callee's body, where that is smaller, or faster by enough.

use super::estimate::{Folded, fold, local_bytes};
use super::sites::CallSites;
use crate::context::Context;
use crate::pipeline::Pipeline;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use terzet_ir::analysis::{CallGraph, Cfg, Loops};
use terzet_ir::{
    Block, BlockData, Edge, Func, Function, Heat, InlinedCalls, Inlining, Inst, Linkage, Op,
    Terminator, Type, Value, Var,
};

/// Callers stop growing at this many variables, which keeps every later step quick.
const LARGEST_CALLER: usize = 2000;
/// A local lives as long as its function, so larger ones stay where they can share memory.
const LARGEST_LOCALS: u32 = 8;
/// For a structured back end, a function of more steps is inlined only where it runs this often.
const LONGEST_PHRASE: u32 = 12;
const BUSY_RATE: f32 = 4.0;

/// What all the calls of a function ask about it. Callees come first, so it no longer changes.
#[derive(Clone, Copy)]
struct Callee {
    size: u32,
    local_bytes: u32,
    /// Only a structured machine asks.
    has_loops: bool,
}

type Callees = SecondaryMap<Func, Option<Callee>>;

impl Callee {
    fn of(function: &Function, cx: Context<'_>) -> Callee {
        Callee {
            size: cx.machine.size(function),
            local_bytes: local_bytes(cx.program, function),
            has_loops: cx.machine.structured && !Loops::of(&Cfg::of(function)).all.is_empty(),
        }
    }
}

pub fn inline(pipeline: &mut Pipeline<'_>) {
    let mut sites = CallSites::of(pipeline.program, &CallGraph::of(pipeline.program));
    let mut inlined = std::mem::take(&mut pipeline.program.inlined);
    let mut callees = Callees::new();
    pipeline.each_with(|function, cx| {
        inline_calls(function, cx, &mut sites, &mut callees, &mut inlined)
    });
    pipeline.program.inlined = inlined;
}

fn inline_calls(
    function: &mut Function,
    cx: Context<'_>,
    sites: &mut CallSites,
    callees: &mut Callees,
    inlined: &mut InlinedCalls,
) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Call(..))) {
        return false;
    }
    let cfg = Cfg::of(function);
    let rates = cx.rates(function, &cfg, &Loops::of(&cfg));
    let mut hottest_first = cfg.order().to_vec();
    hottest_first.sort_by(|&a, &b| rates[b].total_cmp(&rates[a]));
    let mut changed = false;
    for block in hottest_first {
        for position in (0..function.blocks[block].insts.len()).rev() {
            if let Op::Call(callee, args) = &function.blocks[block].insts[position].op
                && should_inline(function, cx, sites, callees, *callee, args, rates[block])
            {
                let callee = *callee;
                splice(function, block, position, &cx.program.functions[callee], inlined);
                sites.absorb(cx.program, callee);
                changed = true;
            }
        }
    }
    function.clear_unreachable_blocks();
    changed
}

fn should_inline(
    caller: &Function,
    cx: Context<'_>,
    sites: &CallSites,
    callees: &mut Callees,
    func: Func,
    args: &[Value],
    rate: f32,
) -> bool {
    let (callee, machine) = (&cx.program.functions[func], cx.machine);
    let is_last_call = sites.count(func) == 1 && sites.is_private(func);
    let known = *callees[func].get_or_insert_with(|| Callee::of(callee, cx));
    let locals = known.local_bytes;
    // A local object belongs to one function.
    if callee.linkage != Linkage::Internal
        || callee.inlining == Inlining::Never
        || (locals > 0 && !is_last_call)
    {
        return false;
    }
    let (step, call) = (machine.step(Type::I8), machine.call(args.len()));
    let has_room = caller.vars.len() + callee.vars.len() <= LARGEST_CALLER;
    if callee.inlining == Inlining::Always && (has_room || callee.vars.len() < LARGEST_CALLER / 10)
    {
        return true;
    }
    // Inlining would lose an attribute's word on the callee's heat.
    let keeps_heat = match callee.heat {
        Heat::Guessed => true,
        Heat::Cold if machine.is_for_size() => true,
        Heat::Hot => rate >= cx.analysis.rates.calls(func),
        Heat::Cold => caller.heat == Heat::Cold,
    };
    // Each copy of a caller that must be inlined would hold a copy of the callee.
    let is_copied = caller.inlining == Inlining::Always && sites.count(cx.func) > 1;
    if is_copied && locals == 0 {
        return false;
    }
    if machine.structured && keeps_its_name(known, cx, rate) {
        return false;
    }
    if is_last_call && keeps_heat && has_room && locals <= LARGEST_LOCALS {
        return true;
    }
    if callee.vars.len() > LARGEST_CALLER / 4 {
        return false;
    }
    let Folded { left, saved } = fold(callee, cx, args);
    let share = if sites.is_private(func) { known.size + step.size } else { 0 };
    let growth = left.size as f32 - call.size as f32;
    if growth <= 0.0 {
        return true;
    }
    let is_modest = left.size <= step.size * machine.inline_limit
        && has_room
        && keeps_heat
        && locals <= LARGEST_LOCALS;
    let refund = share.min(left.size + step.size) as f32 / sites.count(func) as f32;
    is_modest && cx.analysis.buy(growth - refund, (call.time + saved.time) as f32, rate)
}

/// A structured back end's output is read as source, where a call is cheap and a name is worth much.
fn keeps_its_name(callee: Callee, cx: Context<'_>, rate: f32) -> bool {
    let steps = callee.size / cx.machine.step(Type::I8).size;
    steps > LONGEST_PHRASE && (rate < BUSY_RATE || callee.has_loops)
}

/// Splits the block at the call, and puts a copy of the callee in between.
fn splice(
    function: &mut Function,
    block: Block,
    position: usize,
    callee: &Function,
    inlined: &mut InlinedCalls,
) {
    function.growth += callee.growth;
    let after = function.add_block();
    let data = &mut function.blocks[block];
    let (rest, terminator_span) = (data.insts.split_off(position + 1), data.terminator_span);
    let Some(Inst { result, op: Op::Call(_, args), span }) = data.insts.pop() else {
        unreachable!("this is a call")
    };
    let terminator = std::mem::take(&mut data.terminator);
    function.blocks[after] =
        BlockData { params: Vec::from_iter(result), insts: rest, terminator, terminator_span };

    let (first_var, first_block) = (function.vars.len(), function.blocks.len());
    let rename = |var: &mut Var| *var = Var::new(first_var + var.index());
    callee.vars.values().for_each(|var| _ = function.vars.push(var.clone()));
    let mut ways = FxHashMap::default();
    for mut data in callee.blocks.values().cloned() {
        let spans = data.insts.iter_mut().map(|inst| &mut inst.span);
        for copy in spans.chain([&mut data.terminator_span]).filter(|it| it.is_known()) {
            copy.via = *ways.entry(copy.via).or_insert_with(|| inlined.extend(copy.via, span));
        }
        data.params
            .iter_mut()
            .chain(data.insts.iter_mut().filter_map(|inst| inst.result.as_mut()))
            .for_each(rename);
        let operands = data.insts.iter_mut().flat_map(|inst| inst.op.operands_mut());
        for operand in operands.chain(data.terminator.operands_mut()) {
            if let Value::Var(var) = operand {
                rename(var);
            }
        }
        for edge in data.terminator.edges_mut() {
            edge.block = Block::new(first_block + edge.block.index());
        }
        if let Terminator::Return(value) = data.terminator {
            data.terminator = Terminator::Jump(Edge { block: after, args: Vec::from_iter(value) });
        }
        function.blocks.push(data);
    }
    function.terminate(
        block,
        Terminator::Jump(Edge { block: Block::new(first_block), args }),
        span,
    );
}
