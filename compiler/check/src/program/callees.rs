//! Follows function values back from a call, to find the few that it can really reach.

use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use terzet_ir::{Field, Func, Linkage, Op, Program, Table, Terminator, Value, Var};

/// The table that each call needs, by its function, its whole table and its number. The places of
/// functions that it cannot reach repeat one that it can. It is empty if the value is never set.
pub type Narrowed = FxHashMap<(Func, Table, Value), Vec<Func>>;

/// Something that holds a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Constant(u32),
    Var(Func, Var),
    Field(Field),
    Result(Func),
    Unknown,
}

fn holder(func: Func, value: Value) -> Holder {
    match value {
        Value::Const(constant) => Holder::Constant(constant.unsigned()),
        Value::Var(var) => Holder::Var(func, var),
    }
}

/// `funcs` is all the code that can run.
pub fn narrow(program: &Program, funcs: &[Func], is_by_value: impl Fn(Table) -> bool) -> Narrowed {
    let sources = Sources::of(program, funcs);
    let mut narrowed = Narrowed::default();
    for &func in funcs {
        for inst in program.functions[func].insts() {
            if let Op::Dispatch(table, number, _) = inst.op
                && is_by_value(table)
                && let Some(numbers) = sources.numbers(program, holder(func, number))
            {
                let all = &program.tables[table].callees;
                let spare = numbers.iter().find_map(|&number| all.get(number as usize));
                let callees = (0..).zip(all).filter_map(|(number, callee)| {
                    if numbers.contains(&number) { Some(callee) } else { spare }
                });
                narrowed.insert((func, table, number), callees.copied().collect());
            }
        }
    }
    narrowed
}

/// Where each holder gets its numbers from, in any order of events.
struct Sources(FxHashMap<Holder, Vec<Holder>>);

impl Sources {
    fn of(program: &Program, funcs: &[Func]) -> Sources {
        let mut sources = Sources(FxHashMap::default());
        for &func in funcs {
            let function = &program.functions[func];
            for inst in function.insts() {
                sources.add_op(program, func, &inst.op, inst.result);
            }
            for block in function.blocks.values() {
                if let Terminator::Return(Some(value)) = block.terminator {
                    sources.add(Holder::Result(func), holder(func, value));
                }
                for edge in block.terminator.edges() {
                    sources.pass(func, &edge.args, func, &function.blocks[edge.block].params);
                }
            }
            for &param in function.params().iter().filter(|_| function.linkage != Linkage::Internal)
            {
                sources.add(Holder::Var(func, param), Holder::Unknown);
            }
        }
        sources
    }

    fn add(&mut self, to: Holder, from: Holder) {
        self.0.entry(to).or_default().push(from);
    }

    fn pass(&mut self, from: Func, args: &[Value], to: Func, params: &[Var]) {
        for (&param, &arg) in params.iter().zip(args) {
            self.add(Holder::Var(to, param), holder(from, arg));
        }
    }

    fn add_op(&mut self, program: &Program, func: Func, op: &Op, result: Option<Var>) {
        let mut origins = Vec::new();
        match op {
            Op::Load(place) => origins.push(Holder::Field(place.field)),
            Op::Store(to, value) | Op::Fill { to, value, .. } => {
                self.add(Holder::Field(to.field), holder(func, *value))
            }
            Op::Copy { to, from, .. } => {
                self.add(Holder::Field(to.field), Holder::Field(from.field))
            }
            Op::Opaque(value) => origins.push(holder(func, *value)),
            Op::Call(_, args) | Op::Dispatch(_, _, args) => {
                for &callee in program.callees(op) {
                    self.pass(func, args, callee, program.functions[callee].params());
                    origins.push(Holder::Result(callee));
                }
            }
            _ => {
                op.places()
                    .iter()
                    .for_each(|it| self.add(Holder::Field(it.field), Holder::Unknown));
                origins.push(Holder::Unknown);
            }
        }
        self.0.extend(result.map(|var| (Holder::Var(func, var), origins)));
    }

    /// The numbers other than 0 that may get to a holder, if they can be known.
    fn numbers(&self, program: &Program, start: Holder) -> Option<BTreeSet<u32>> {
        let (mut numbers, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = vec![start];
        while let Some(holder) = pending.pop() {
            match holder {
                _ if !seen.insert(holder) => continue,
                Holder::Unknown => return None,
                Holder::Constant(number) => drop(numbers.insert(number)),
                Holder::Field(field) => {
                    let data = &program.fields[field];
                    let is_exported = program.objects[data.object].sharing.is_exported();
                    pending.extend(is_exported.then_some(Holder::Unknown));
                    numbers.extend(&data.init);
                }
                Holder::Var(..) | Holder::Result(_) => {}
            }
            pending.extend(self.0.get(&holder).into_iter().flatten());
        }
        numbers.remove(&0);
        Some(numbers)
    }
}
