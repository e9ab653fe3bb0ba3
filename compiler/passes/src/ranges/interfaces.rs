//! Narrows parameters, results and fields.

use super::{Narrowing, narrow_params_of, narrower_types, truncate_args};
use crate::Description;
use crate::calls::CallSites;
use crate::edit::{Builder, rewrite_insts};
use crate::facts::ProgramFacts;
use crate::pipeline::Pipeline;
use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Conversion, Field, Func, Function, Op, Program, Style, Terminator, Value, Var};

#[derive(Default)]
struct Plan {
    params: SecondaryMap<Func, Vec<Option<Narrowing>>>,
    results: SecondaryMap<Func, Option<Narrowing>>,
    fields: SecondaryMap<Field, Option<Narrowing>>,
}

/// The facts may be older than the bodies: only what they say of the interfaces is used.
pub fn narrow_interfaces(pipeline: &mut Pipeline<'_>, facts: &ProgramFacts) {
    let plan = plan(pipeline.program, pipeline.machine, facts);
    if plan.params.is_empty() && plan.results.is_empty() && plan.fields.is_empty() {
        return;
    }
    for (field, narrowing) in
        plan.fields.iter().filter_map(|(field, narrowing)| Some((field, (*narrowing)?)))
    {
        let data = &mut pipeline.program.fields[field];
        data.ty = narrowing.to;
        data.init.iter_mut().for_each(|bits| *bits &= narrowing.to.mask());
        if data.style == Style::Signed && narrowing.extension == Conversion::ZeroExtend {
            data.style = Style::Unsigned;
        }
    }
    pipeline.each_with(|function, cx| {
        let before = function.vars.len();
        narrow_uses(function, &plan);
        narrow_params_of(function, Function::ENTRY, &plan.params[cx.func]);
        plan.results[cx.func].into_iter().for_each(|narrowing| narrow_result(function, narrowing));
        function.vars.len() != before
    });
}

fn plan(program: &Program, machine: &Description, facts: &ProgramFacts) -> Plan {
    let graph = CallGraph::of(program);
    let sites = CallSites::of(program, &graph);
    let mut plan = Plan::default();
    let mut is_exposed = SecondaryMap::<Field, bool>::new();
    for &func in graph.bottom_up() {
        let function = &program.functions[func];
        for inst in
            function.insts().filter(|inst| matches!(inst.op, Op::Foreign(..) | Op::Address(_)))
        {
            inst.op.places().iter().for_each(|place| is_exposed[place.field] = true);
        }
        if sites.is_private(func) {
            let by_range =
                |position| Narrowing::keeping(*facts.params(func).get(position)?, machine);
            let choose = |(position, &param)| {
                only_truncated(function, param, machine).or_else(|| by_range(position))
            };
            let params: Vec<_> = function.params().iter().enumerate().map(choose).collect();
            if params.iter().any(Option::is_some) {
                plan.params[func] = params;
            }
            if let Some(narrowing) =
                facts.result(func).and_then(|fact| Narrowing::keeping(fact, machine))
            {
                plan.results[func] = Some(narrowing);
            }
        }
    }
    for field in graph.live_fields(program).into_iter().filter(|&field| !is_exposed[field]) {
        let data = &program.fields[field];
        let shows_alike = |it: &Narrowing| {
            !data.traced || it.extension == Conversion::ZeroExtend || data.style == Style::Signed
        };
        if let Some(narrowing) = facts
            .field(field)
            .and_then(|fact| Narrowing::keeping(fact, machine))
            .filter(shows_alike)
        {
            plan.fields[field] = Some(narrowing);
        }
    }
    plan
}

fn only_truncated(function: &Function, param: Var, machine: &Description) -> Option<Narrowing> {
    narrower_types(function.type_of(param), machine).next()?;
    let truncations =
        function.insts().filter(|inst| inst.op == Op::Convert(Conversion::Truncate, param.into()));
    let types: Vec<_> =
        truncations.filter_map(|inst| Some(function.type_of(inst.result?))).collect();
    let to = *types.iter().max()?;
    let is_all = function.use_counts()[param] as usize == types.len();
    (is_all && machine.narrows_to(to))
        .then_some(Narrowing { to, extension: Conversion::ZeroExtend })
}

fn narrow_uses(function: &mut Function, plan: &Plan) {
    rewrite_insts(function, |builder, mut inst| {
        let narrowing = match &mut inst.op {
            Op::Load(place) => plan.fields[place.field],
            Op::Store(place, value) => {
                truncate_args(builder, std::slice::from_mut(value), &[plan.fields[place.field]]);
                None
            }
            Op::Call(callee, args) => {
                truncate_args(builder, args, &plan.params[*callee]);
                plan.results[*callee]
            }
            _ => None,
        };
        match narrowing.zip(inst.result) {
            Some((narrowing, result)) => narrowing.define(builder, result, inst.op),
            None => builder.keep(inst),
        }
    });
}

fn narrow_result(function: &mut Function, narrowing: Narrowing) {
    function.result = Some(narrowing.to);
    for block in function.blocks.keys() {
        if let Terminator::Return(Some(value)) = function.blocks[block].terminator {
            let narrow: Value = Builder::at_end(function, block).resize(value, narrowing.to);
            function.blocks[block].terminator = Terminator::Return(Some(narrow));
        }
    }
}
