//! Finds the `Bool`s that are only ever tested, for which any byte but zero may stand for true.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use terzet_ir::{Func, Linkage, Op, Program, Terminator, Type, Value, Var};

/// A variable of a function, or else its result.
type Truth = (Func, Option<Var>);

pub struct Truths(SecondaryMap<Func, FxHashSet<Var>>);

impl Truths {
    pub fn of(program: &Program, functions: &[Func]) -> Truths {
        // Whatever flows into something that must be 0 or 1 must be so too.
        let (mut strict, mut sources) =
            (Vec::<Truth>::new(), FxHashMap::<Truth, Vec<Truth>>::default());
        let mut loose = SecondaryMap::<Func, FxHashSet<Var>>::new();
        for &func in functions {
            let function = &program.functions[func];
            let truth = |value: Value| {
                value
                    .as_var()
                    .filter(|_| function.type_of(value) == Type::Bool)
                    .map(|var| (func, Some(var)))
            };
            loose[func].extend(function.vars.keys().filter(|&var| truth(var.into()).is_some()));
            strict.extend((function.linkage != Linkage::Internal).then_some((func, None)));
            for data in function.blocks.values() {
                for inst in data.insts.iter().filter(|inst| !matches!(inst.op, Op::Check(..))) {
                    match &inst.op {
                        Op::Call(callee, args)
                            if program.functions[*callee].linkage == Linkage::Internal =>
                        {
                            for (&param, &arg) in
                                program.functions[*callee].params().iter().zip(args)
                            {
                                sources
                                    .entry((*callee, Some(param)))
                                    .or_default()
                                    .extend(truth(arg));
                            }
                        }
                        other => strict.extend(other.operands().into_iter().filter_map(truth)),
                    }
                    let results = program.callees(&inst.op).iter().map(|&callee| (callee, None));
                    if let Some(result) = inst.result.and_then(|var| truth(var.into())) {
                        sources.entry(result).or_default().extend(results);
                    }
                }
                for edge in data.terminator.edges() {
                    for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args)
                    {
                        truth(arg).into_iter().for_each(|arg| {
                            sources.entry((func, Some(param))).or_default().push(arg)
                        });
                    }
                }
                match data.terminator {
                    Terminator::Return(Some(value)) => {
                        sources.entry((func, None)).or_default().extend(truth(value))
                    }
                    Terminator::Switch(value, ..) => strict.extend(truth(value)),
                    _ => {}
                }
            }
        }
        while let Some(truth @ (func, var)) = strict.pop() {
            var.into_iter().for_each(|var| _ = loose[func].remove(&var));
            strict.extend(sources.remove(&truth).unwrap_or_default());
        }
        Truths(loose)
    }

    pub fn is_loose(&self, func: Func, var: Var) -> bool {
        self.0[func].contains(&var)
    }
}
