//! Carries facts through parameters, results and fields.

use super::solve::{Shape, solve};
use super::{Fact, Facts};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Arg, Field, Func, Linkage, Op, Param, Program, Storage, Table, Terminator};

/// What crosses the borders of functions. Nothing is known where there is no entry.
#[derive(Default)]
pub(super) struct Summary {
    pub params: SecondaryMap<Func, Vec<Fact>>,
    results: SecondaryMap<Func, Option<Fact>>,
    tables: SecondaryMap<Table, Option<Fact>>,
    fields: SecondaryMap<Field, Option<Fact>>,
}

impl Summary {
    pub fn result_of(&self, op: &Op) -> Option<Fact> {
        match op {
            Op::Load(place) => self.fields[place.field],
            Op::Call(callee, _) => self.results[*callee],
            Op::Dispatch(table, ..) => self.tables[*table],
            _ => None,
        }
    }
}

/// The facts of every live function. They assume that the program starts at its roots.
pub struct ProgramFacts {
    functions: FxHashMap<Func, Facts>,
    summary: Summary,
}

impl ProgramFacts {
    pub fn of(program: &Program) -> ProgramFacts {
        let graph = CallGraph::of(program);
        let mut facts =
            ProgramFacts { functions: FxHashMap::default(), summary: Summary::default() };
        let mut fields = SecondaryMap::new();
        for field in graph.live_fields(program) {
            fields[field] = initial(program, field);
            if program.storage(field) == Storage::Rom {
                facts.summary.fields[field] = fields[field];
            }
        }
        let shapes = graph.top_down().map(|func| (func, Shape::of(&program.functions[func])));
        let mut shapes: Vec<_> = shapes.collect();
        // Every round is sound. The second learns from the results and stores that the first saw.
        facts.round(program, &mut shapes, fields.clone());
        facts.round(program, &mut shapes, fields);
        facts
    }

    /// The function must be live.
    pub fn function(&self, func: Func) -> &Facts {
        &self.functions[&func]
    }

    /// What a function is passed. This is empty where nothing is known.
    pub fn params(&self, func: Func) -> &[Fact] {
        &self.summary.params[func]
    }

    /// What a function returns, unless it returns nothing.
    pub fn result(&self, func: Func) -> Option<Fact> {
        self.summary.results[func]
    }

    /// What every element of a live field holds, junk in a local aside.
    pub fn field(&self, field: Field) -> Option<Fact> {
        self.summary.fields[field]
    }

    /// `shapes` has callers first, and `fields` has the facts of the initial values.
    fn round(
        &mut self,
        program: &Program,
        shapes: &mut [(Func, Shape)],
        fields: SecondaryMap<Field, Option<Fact>>,
    ) {
        let mut next = Summary { fields, ..Summary::default() };
        for &mut (func, ref mut shape) in shapes {
            let function = &program.functions[func];
            let is_closed = function.linkage == Linkage::Internal
                && !program.support.values().any(|&it| it == func);
            self.summary.params[func] =
                if is_closed { std::mem::take(&mut next.params[func]) } else { Vec::new() };
            let facts = solve(Some(program), function, shape, Some(func), &self.summary);
            gather(program, func, &facts, &self.summary, &mut next);
            self.functions.insert(func, facts);
        }
        for (table, data) in &program.tables {
            next.tables[table] =
                data.callees.iter().filter_map(|&func| next.results[func]).reduce(Fact::join);
        }
        next.params = std::mem::take(&mut self.summary.params);
        self.summary = next;
    }
}

fn initial(program: &Program, field: Field) -> Option<Fact> {
    let data = &program.fields[field];
    if program.is_shared(field) {
        return Some(Fact::unknown(data.ty));
    }
    let given =
        if program.storage(field) == Storage::Local { 0 } else { data.init.len() as u32 + 1 };
    (0..given.min(data.len)).map(|element| Fact::exactly(data.initial(element))).reduce(Fact::join)
}

fn include(all: &mut Option<Fact>, fact: Fact) {
    *all = Some(all.map_or(fact, |others| others.join(fact)));
}

/// Adds what one function stores, passes and returns to `summary`.
fn gather(program: &Program, func: Func, facts: &Facts, known: &Summary, summary: &mut Summary) {
    for (block, data) in
        program.functions[func].blocks.iter().filter(|(block, _)| facts.reaches(*block))
    {
        for inst in &data.insts {
            match &inst.op {
                Op::Copy { to, from, .. } => {
                    let unknown = || Fact::unknown(program.fields[from.field].ty);
                    include(
                        &mut summary.fields[to.field],
                        known.fields[from.field].unwrap_or_else(unknown),
                    )
                }
                Op::Store(place, value) | Op::Fill { to: place, value, .. } => {
                    include(&mut summary.fields[place.field], facts.at(*value, block))
                }
                Op::Call(_, args) | Op::Dispatch(_, _, args) => {
                    for &callee in program.callees(&inst.op) {
                        let passed = args.iter().map(|&arg| facts.at(arg, block));
                        match &mut summary.params[callee] {
                            none if none.is_empty() => none.extend(passed),
                            known => known
                                .iter_mut()
                                .zip(passed)
                                .for_each(|(all, fact)| *all = all.join(fact)),
                        }
                    }
                }
                Op::Foreign(callee, args) => {
                    for (arg, param) in args.iter().zip(&program.foreigns[*callee].params) {
                        if let (Arg::Place(place), Param::Writes) = (arg, param) {
                            summary.fields[place.field] =
                                Some(Fact::unknown(program.fields[place.field].ty));
                        }
                    }
                }
                _ => {}
            }
        }
        if let Terminator::Return(Some(value)) = data.terminator {
            include(&mut summary.results[func], facts.at(value, block));
        }
    }
}
