//! Cuts a failing program down while it still fails.

use super::Case;
use super::tree::*;

pub fn shrink(mut case: Case, still_fails: impl Fn(&Case) -> bool) -> Case {
    let merged = Case::new(Program { exported: None, ..case.program.clone() });
    case = merged.filter(&still_fails).unwrap_or(case);
    loop {
        let before = case.size();
        for edit in [Edit::Statements, Edit::Expressions, Edit::Declarations] {
            let mut number = 0;
            while let Some(program) = edit.apply(case.program.clone(), number) {
                let smaller = Case::new(program).filter(|new| new.size() < case.size());
                match smaller.filter(&still_fails) {
                    Some(smaller) => case = smaller,
                    None => number += 1,
                }
            }
        }
        if case.size() == before {
            return case;
        }
    }
}

#[derive(Clone, Copy)]
enum Edit {
    Statements,
    Expressions,
    Declarations,
}

impl Edit {
    /// Makes the edit with this number, if there are that many.
    fn apply(self, mut program: Program, number: usize) -> Option<Program> {
        let mut functions = std::mem::take(&mut program.functions);
        let mut editor = Editor { program: &program, to_skip: number };
        let done = match self {
            Edit::Statements => functions.iter_mut().rev().any(|it| editor.block(&mut it.body)),
            Edit::Expressions => functions.iter_mut().rev().any(|it| editor.function(it)),
            Edit::Declarations => match program.globals.get_mut(number) {
                Some(global) => {
                    let Variable { ty, role } = &program.variables[global.variable];
                    if *role != Role::Constant && !holds_functions(ty) {
                        global.init.clear();
                    }
                    true
                }
                None => {
                    let function = functions.get_mut(number - program.globals.len());
                    function.map(|function| function.attribute = "").is_some()
                }
            },
        };
        done.then_some(Program { functions, ..program })
    }
}

fn holds_functions(ty: &Type) -> bool {
    match ty {
        Type::Array(element, _) => holds_functions(element),
        _ => matches!(ty, Type::Function(_)),
    }
}

/// Each method returns whether it has made the edit.
struct Editor<'a> {
    program: &'a Program,
    to_skip: usize,
}

impl Editor<'_> {
    fn choose<T>(&mut self, mut choices: Vec<T>) -> Option<T> {
        if self.to_skip < choices.len() {
            return Some(choices.swap_remove(self.to_skip));
        }
        self.to_skip -= choices.len();
        None
    }

    /// Drops a statement, or leaves one of its blocks in its place. Uses go before declarations.
    fn block(&mut self, block: &mut Vec<Statement>) -> bool {
        (0..block.len()).rev().any(|n| {
            let mut choices = vec![Vec::new()];
            choices.extend(block[n].blocks().into_iter().map(|inner| inner.clone()));
            if let Some(replacement) = self.choose(choices) {
                block.splice(n..=n, replacement);
                return true;
            }
            block[n].blocks().into_iter().any(|inner| self.block(inner))
        })
    }

    fn function(&mut self, function: &mut Function) -> bool {
        function.result.iter_mut().any(|(_, value)| self.expr(value))
            || self.operands(&mut function.body)
    }

    fn operands(&mut self, block: &mut [Statement]) -> bool {
        block.iter_mut().any(|statement| {
            statement.operands().into_iter().any(|operand| self.expr(operand))
                || statement.blocks().into_iter().any(|inner| self.operands(inner))
        })
    }

    /// Replaces an expression with a constant or with one of its operands.
    fn expr(&mut self, expr: &mut Expr) -> bool {
        let program = self.program;
        let kind = |expr: &Expr| match program.type_of(expr) {
            _ if matches!(expr, Expr::Reference(_)) => None,
            Type::Int(_) => Some(Type::Int(Int::I32)),
            ty => Some(ty),
        };
        let own = kind(expr);
        let mut choices = match &own {
            Some(Type::Int(_)) => vec![Expr::Number(0), Expr::Number(1)],
            Some(ty @ (Type::Bool | Type::Enum(_))) => {
                vec![Expr::Named(ty.clone(), 0), Expr::Named(ty.clone(), 1)]
            }
            _ => Vec::new(),
        };
        // An input keeps the cast that gives it its type.
        let is_input = matches!(expr, Expr::Opaque(_));
        let operands = expr.operands().into_iter().map(|operand| operand.clone());
        choices.extend(operands.filter(|operand| own.is_some() && kind(operand) == own));
        if let Some(replacement) = self.choose(choices) {
            *expr = replacement;
            return true;
        }
        !is_input && expr.operands().into_iter().any(|operand| self.expr(operand))
    }
}
