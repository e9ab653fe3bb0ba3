//! Gives a wider counter to a loop that is tested at its end, such as a byte's `0..=255`, so that
//! `DO` can run it.

use rustc_hash::{FxHashMap, FxHashSet};
use terzet_ir::analysis::{Cfg, Liveness, Loop, Loops};
use terzet_ir::{
    BinaryOp, Block, Condition, Conversion, Edge, Function, Inst, Op, Terminator, Type, Value, Var,
};
use terzet_passes::{Counting, counting};

struct Plan {
    of: Loop,
    latch: Block,
    /// Which of the header's parameters is the counter.
    position: usize,
    start: u32,
    trips: u32,
    /// The values that outlive the loop, and the parameters that hold them by then.
    results: Vec<(Var, Var)>,
}

pub fn recount(function: &mut Function) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    let (counting, liveness) = (counting(function, &cfg, &loops), Liveness::of(function, &cfg));
    let outer: FxHashSet<Loop> = loops.all.values().filter_map(|data| data.parent).collect();
    let simple =
        loops.all.keys().filter(|&of| !outer.contains(&of) && loops.exits(&cfg, of).count() == 1);
    let plans: Vec<Plan> =
        simple.filter_map(|of| plan(function, &loops, of, &counting[of], &liveness)).collect();
    let mut renames = FxHashMap::default();
    // A loop's way out moves from its latch to its new header, and may lead straight to another loop.
    let mut exits = FxHashMap::default();
    for plan in plans {
        renames.extend(plan.results.iter().map(|&(result, param)| (result, (plan.of, param))));
        let (body, latch) = (loops.all[plan.of].header, plan.latch);
        let entries = cfg.predecessors(body).iter().map(|from| *exits.get(from).unwrap_or(from));
        let header = rewrite(function, entries.collect(), body, plan);
        exits.insert(latch, header);
    }
    for (block, data) in &mut function.blocks {
        let of_insts = data.insts.iter_mut().flat_map(|inst| inst.op.operands_mut());
        for operand in of_insts.chain(data.terminator.operands_mut()) {
            let rename = operand.as_var().and_then(|var| renames.get(&var));
            if let Some(&(_, param)) = rename.filter(|&&(of, _)| loops.innermost(block) != Some(of))
            {
                *operand = param.into();
            }
        }
    }
}

fn plan(
    function: &Function,
    loops: &Loops,
    of: Loop,
    counting: &Counting,
    liveness: &Liveness,
) -> Option<Plan> {
    let (test, trips, data) = (counting.test?, counting.trips?, &loops.all[of]);
    let (start, step) = (test.induction.start.as_const()?, test.induction.step.as_const()?);
    if data.latches != [test.block] || step.unsigned() != 1 || start.ty() == Type::I32 {
        return None;
    }
    let edges = function.blocks[test.block].terminator.edges();
    let [back, exit] =
        [true, false].map(|is_back| edges.iter().find(|it| (it.block == data.header) == is_back));
    let (back, exit, params) = (back?, exit?, &function.blocks[data.header].params);
    let position = params.iter().position(|&param| param == test.induction.var)?;

    let blocks = data.blocks.iter().map(|&block| &function.blocks[block]);
    let made = blocks.flat_map(|it| {
        it.insts.iter().filter_map(|inst| inst.result).chain(it.params.iter().copied())
    });
    let outlives =
        |&var: &Var| liveness.is_live_in(exit.block, var) || exit.args.contains(&var.into());
    let results = made.filter(outlives).map(|var| {
        let carrier =
            back.args.iter().position(|&arg| arg == var.into()).filter(|&it| it != position)?;
        Some((var, params[carrier])).filter(|_| !params.contains(&var))
    });
    let results = results.collect::<Option<_>>()?;
    Some(Plan { of, latch: test.block, position, start: start.unsigned(), trips, results })
}

/// Returns the new header.
fn rewrite(function: &mut Function, predecessors: Vec<Block>, body: Block, plan: Plan) -> Block {
    let edges = function.blocks[plan.latch].terminator.edges();
    let exit = edges.into_iter().find(|edge| edge.block != body).expect("the latch tests").clone();
    let (header, counter) = (function.add_block(), function.add_var(Type::I32));
    let span = function.blocks[plan.latch].terminator_span;
    let mut params = std::mem::take(&mut function.blocks[body].params);
    let narrow = std::mem::replace(&mut params[plan.position], counter);
    function.vars[counter].name = function.vars[narrow].name.clone();
    function.blocks[header].params = params;
    let op = Op::Convert(Conversion::Truncate, counter.into());
    function.blocks[body].insts.insert(0, Inst { result: Some(narrow), op, span });

    let next = Op::Binary(BinaryOp::Add, counter.into(), Value::int(Type::I32, 1));
    let next = function.compute(plan.latch, Type::I32, next, span);
    for from in predecessors {
        let terminator = &mut function.blocks[from].terminator;
        for edge in terminator.edges_mut().into_iter().filter(|edge| edge.block == body) {
            edge.block = header;
            edge.args[plan.position] =
                if from == plan.latch { next } else { Value::int(Type::I32, plan.start) };
        }
        let back = terminator.edges().into_iter().find(|edge| edge.block == header).cloned();
        if let Some(back) = back.filter(|_| from == plan.latch) {
            *terminator = Terminator::Jump(back);
        }
    }
    let limit = Value::int(Type::I32, plan.start + plan.trips);
    let stays = function.compute(
        header,
        Type::Bool,
        Op::Compare(Condition::LtS, counter.into(), limit),
        span,
    );
    function.terminate(header, Terminator::Branch(stays, Edge::to(body), exit), span);
    header
}
