//! Makes a random program from a seed.

mod expression;
mod loops;
mod place;
mod statement;

use super::tree::*;
use fastrand::Rng;

/// Every program is valid once it has its casts, but a few fault or run long.
pub fn generate(rng: &mut Rng) -> Program {
    let style = Style::choose(rng);
    let mut generator = Generator {
        rng: rng.fork(),
        style,
        program: Program::default(),
        scope: Vec::new(),
        routines: Vec::new(),
        families: Vec::new(),
        context: Context::default(),
    };
    generator.program();
    generator.program
}

/// What one program dwells on. Each leaves much out, so that what it keeps meets itself often.
struct Style {
    ints: Vec<Int>,
    operators: Vec<Binary>,
    /// The chances, in 100, of these among operands and statements.
    calls: u32,
    loops: u32,
    /// Roughly how many nodes the program has.
    size: i32,
    depth: u32,
    /// How many values are kept alive across a function's body.
    pressure: usize,
    aggregates: bool,
}

impl Style {
    fn choose(rng: &mut Rng) -> Style {
        let widest = [8, 8, 8, 16, 16, 16, 16, 32, 32][rng.usize(..9)];
        let mut ints = Int::ALL.to_vec();
        ints.retain(|int| int.bits <= widest && rng.u32(..3) > 0);
        ints.extend([Int::U8, Int { bits: widest, signed: rng.bool() }]);
        let mut operators = Binary::ARITHMETIC.to_vec();
        operators.retain(|_| rng.bool());
        operators.extend([Binary::Add, Binary::Sub, Binary::Xor]);
        let most = if rng.u32(..20) == 0 { 600 } else { 260 - 4 * widest as i32 };
        Style {
            ints,
            operators,
            calls: [3, 10, 25][rng.usize(..3)],
            loops: [5, 15, 30][rng.usize(..3)],
            size: rng.i32(40..most),
            depth: [1, 2, 2, 3, 3, 5][rng.usize(..6)],
            pressure: if rng.u32(..5) == 0 {
                rng.usize(6..22) * 16 / (8 + widest as usize)
            } else {
                0
            },
            aggregates: rng.u32(..4) > 0,
        }
    }
}

struct Generator {
    rng: Rng,
    style: Style,
    program: Program,
    scope: Vec<Visible>,
    /// The finished functions.
    routines: Vec<Routine>,
    /// The signatures that have function values, each with its functions. Only later functions use
    /// those values, so no call can recurse.
    families: Vec<(usize, Vec<usize>)>,
    context: Context,
}

#[derive(Clone, Copy)]
struct Visible {
    variable: usize,
    writable: bool,
    /// For a loop variable, the first and last values that it may take.
    bounds: Option<(i64, i64)>,
}

#[derive(Clone)]
struct Routine {
    signature: usize,
    pure: bool,
    params: Vec<Visible>,
}

/// The function that is being made.
#[derive(Default)]
struct Context {
    /// It touches no global `var`, so a constant may call it.
    pure: bool,
    result: Option<Type>,
    may_return: bool,
    loops: u32,
    nesting: u32,
    nodes_left: i32,
}

/// The function that folds its argument into a traced global, so that passing values are compared.
const NOTE: usize = 0;

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn int(&mut self) -> Int {
        self.style.ints[self.rng.usize(..self.style.ints.len())]
    }

    fn widest(&self) -> Int {
        let bits = self.style.ints.iter().map(|int| int.bits).fold(16, u32::max);
        Int { bits, signed: false }
    }

    fn variable(&mut self, ty: Type, role: Role) -> usize {
        self.program.variables.push(Variable { ty, role });
        self.program.variables.len() - 1
    }

    fn show(&mut self, variable: usize, writable: bool) {
        self.scope.push(Visible { variable, writable, bounds: None });
    }

    fn program(&mut self) {
        self.add_note();
        if self.chance(40) {
            let variants = self.pick(&[2, 3, 4, 5, 9]);
            self.program.enums.push(Enum { variants, columns: Vec::new() });
        }
        for _ in 0..self.rng.usize(3..7) {
            let int = self.int();
            self.add_global(Type::Int(int));
        }
        self.add_data();
        let helpers = self.rng.i32(0..5);
        let share = self.style.size / (helpers + 2);
        for _ in 0..helpers {
            match self.rng.u32(..10) {
                0 | 1 => self.add_family(share),
                2 => self.add_computed_constant(share),
                _ => self.add_helper(share, false),
            }
        }
        self.add_start(2 * share);
    }

    fn add_note(&mut self) {
        let ty = Type::Int(self.widest());
        let digest = self.variable(ty.clone(), Role::Traced);
        self.program.globals.push(Global { variable: digest, init: Vec::new() });
        let param = self.variable(ty, Role::Let);
        let sum =
            Expr::variable(digest).with(Binary::Mul, 3).apply(Binary::Add, Expr::variable(param));
        let attribute = self.pick(&["", "@noinline"]);
        let body = vec![Statement::Assign(Place::whole(digest), None, sum)];
        let params = vec![Visible { variable: param, writable: false, bounds: None }];
        self.finish(attribute, params, body, None);
    }

    fn add_data(&mut self) {
        for _ in 0..self.rng.usize(..2) {
            let ty = self.scalar_type();
            self.add_global(ty);
        }
        if !self.style.aggregates {
            return;
        }
        for _ in 0..self.rng.usize(..3) {
            let members = (0..self.rng.usize(1..5)).map(|_| self.data_type(4)).collect();
            self.program.structs.push(members);
        }
        for _ in 0..self.rng.usize(1..4) {
            let ty = self.aggregate_type(24);
            self.add_global(ty);
        }
        if self.chance(20) {
            let int = self.int();
            let len = self.pick(&[130, 255, 256, 257, 300, 400]) * 8 / int.bits as usize;
            let len = if int.bits == 16 && self.chance(30) { 258 } else { len };
            self.add_global(Type::Array(Box::new(Type::Int(int)), len));
        }
    }

    fn scalar_type(&mut self) -> Type {
        match self.rng.u32(..20) {
            0..=1 => Type::Bool,
            2..=4 if !self.program.enums.is_empty() => {
                Type::Enum(self.rng.usize(..self.program.enums.len()))
            }
            5 if self.chance(40) => Type::Text,
            _ => Type::Int(self.int()),
        }
    }

    /// A type with at most `room` scalars in it.
    fn data_type(&mut self, room: usize) -> Type {
        if room > 1 && self.chance(25) { self.aggregate_type(room) } else { self.scalar_type() }
    }

    fn aggregate_type(&mut self, room: usize) -> Type {
        let structs = (0..self.program.structs.len()).map(Type::Struct);
        let structs: Vec<Type> = structs.filter(|ty| self.program.size(ty) <= room).collect();
        let element = if !structs.is_empty() && self.chance(50) {
            let ty = self.pick(&structs);
            if self.chance(30) {
                return ty;
            }
            ty
        } else {
            self.data_type(room / 2)
        };
        let most = room / self.program.size(&element);
        Type::Array(Box::new(element), self.rng.usize(most.min(2)..=most))
    }

    fn add_global(&mut self, ty: Type) {
        let scalars: Vec<Type> = self.program.scalars(&ty).into_iter().cloned().collect();
        let has_functions = scalars.iter().any(|ty| matches!(ty, Type::Function(_)));
        let small = scalars.len() <= 24;
        let role = match self.rng.u32(..20) {
            0..=3 if small && !ty.is_scalar() => Role::Constant,
            4 if ty.is_scalar() => Role::Volatile,
            5..=8 => Role::Var,
            // The numbers of functions and texts are the compiler's choice.
            _ if has_functions || scalars.contains(&Type::Text) => Role::Var,
            _ => Role::Traced,
        };
        let has_values = has_functions || role == Role::Constant || (small && self.chance(80));
        let init = scalars.iter().filter(|_| has_values).map(|ty| self.literal(ty)).collect();
        let variable = self.variable(ty, role);
        self.program.globals.push(Global { variable, init });
        self.show(variable, role != Role::Constant);
    }

    fn add_helper(&mut self, nodes: i32, pure: bool) {
        let count = if self.chance(10) { self.rng.usize(5..10) } else { self.rng.usize(..4) };
        let params = (0..count).map(|_| self.param(pure)).collect();
        let result = match self.rng.u32(..10) {
            0..=1 if !pure => None,
            2..=3 if !pure => Some(self.scalar_type()),
            _ => Some(Type::Int(self.int())),
        };
        self.add_function(
            params,
            Context { pure, result, nodes_left: nodes, ..Context::default() },
        );
    }

    fn param(&mut self, pure: bool) -> Visible {
        let reference = (!pure && self.chance(30)).then(|| self.place(true, 0, |_| true)).flatten();
        let (ty, role) = match reference.map(|place| self.program.type_at(&place).clone()) {
            Some(ty @ Type::Array(..)) if self.chance(40) => (ty, Role::Slice),
            Some(ty) => (ty, Role::Reference),
            None if self.chance(8) => (Type::Int(self.int()), Role::Constant),
            None => (self.scalar_type(), Role::Let),
        };
        let writable = matches!(role, Role::Slice | Role::Reference) && self.chance(75);
        Visible { variable: self.variable(ty, role), writable, bounds: None }
    }

    fn add_computed_constant(&mut self, nodes: i32) {
        self.add_helper(nodes, true);
        let id = self.routines.len() - 1;
        let signature = self.routines[id].signature;
        let Signature { params, result } = self.program.signatures[signature].clone();
        let args = params.iter().map(|ty| self.literal(ty)).collect();
        let callee = Box::new(Expr::Named(Type::Function(signature), id as i64));
        let variable = self.variable(result.expect("a pure function's result"), Role::Constant);
        self.program
            .globals
            .push(Global { variable, init: vec![Expr::Call(Call { callee, args })] });
        self.show(variable, false);
    }

    /// Adds functions of one signature, and a table or variables that hold them.
    fn add_family(&mut self, nodes: i32) {
        let params: Vec<Type> = (0..self.rng.usize(..3)).map(|_| Type::Int(self.int())).collect();
        let result = self.chance(70).then(|| Type::Int(self.int()));
        let signature =
            self.signature(Signature { params: params.clone(), result: result.clone() });
        if self.families.iter().any(|family| family.0 == signature) {
            return;
        }
        let first = self.routines.len();
        for _ in 0..self.rng.usize(2..4) {
            let params = params.iter().map(|ty| self.variable(ty.clone(), Role::Let));
            let params = params.map(|variable| Visible { variable, writable: false, bounds: None });
            let params = params.collect();
            let context =
                Context { result: result.clone(), nodes_left: nodes / 3, ..Context::default() };
            self.add_function(params, context);
        }
        self.families.push((signature, (first..self.routines.len()).collect()));
        let mut holder = Type::Function(signature);
        if self.chance(65) {
            let variants = self.rng.usize(2..6);
            let types = [holder.clone(), Type::Int(self.int()), holder];
            let types = &types[..self.rng.usize(1..=3)];
            let column =
                |ty: &Type| (ty.clone(), (0..variants).map(|_| self.number_of(ty)).collect());
            let columns = types.iter().map(column).collect();
            self.program.enums.push(Enum { variants, columns });
            holder = Type::Enum(self.program.enums.len() - 1);
        }
        if self.chance(40) {
            self.add_global(Type::Array(Box::new(holder.clone()), 3));
        }
        self.add_global(holder);
    }

    fn add_function(&mut self, params: Vec<Visible>, context: Context) {
        let outer = self.scope.clone();
        self.context = Context { may_return: true, ..context };
        if self.context.pure {
            self.scope.clear();
        }
        self.scope.extend(&params);
        let first_local = self.scope.len() - params.len();
        let body = self.body(first_local);
        let result =
            self.context.result.clone().map(|ty| (ty.clone(), self.summary(&ty, first_local)));
        let attribute =
            self.pick(&["", "", "", "@noinline", "@noinline", "@inline", "@hot", "@cold"]);
        self.finish(attribute, params, body, result);
        self.scope = outer;
        self.context = Context::default();
    }

    /// Adds the function that runs first. It hides the globals' values and calls every function.
    fn add_start(&mut self, nodes: i32) {
        self.context = Context { nodes_left: nodes, ..Context::default() };
        let globals = self.scope.clone();
        let mut body: Vec<Statement> =
            globals.iter().filter_map(|&global| self.input(global)).collect();
        let mut work = self.body(globals.len());
        for id in NOTE + 1..self.routines.len() {
            work.extend(self.call_of(id, 1).map(|call| self.use_call(call)));
        }
        // Later rounds start from other values, so they take other branches.
        if self.chance(50) {
            self.note_locals(globals.len(), 80, &mut work);
            self.scope.truncate(globals.len());
            let variable = self.variable(Type::Int(Int::I32), Role::Exact);
            let (from, to) = (Expr::Number(0), self.hidden_number(4, Int::U8));
            work =
                vec![Statement::Loop(Header::Range { variable, from, to, inclusive: false }, work)];
        }
        body.extend(work);
        for global in &globals {
            if self.program.variables[global.variable].role != Role::Traced {
                body.extend(self.note_variable(global.variable));
            }
        }
        let ty = Type::Int(self.widest());
        let result = self.summary(&ty, globals.len());
        let attribute = self.pick(&["", "@noinline", "@hot", "@cold"]);
        self.finish(attribute, Vec::new(), body, Some((ty, result)));
    }

    fn input(&mut self, global: Visible) -> Option<Statement> {
        let ty = self.program.variables[global.variable].ty.clone();
        (global.writable && ty.is_scalar() && self.chance(85))
            .then(|| Statement::Assign(Place::whole(global.variable), None, self.hidden(&ty)))
    }

    fn signature(&mut self, signature: Signature) -> usize {
        let signatures = &mut self.program.signatures;
        signatures.iter().position(|known| *known == signature).unwrap_or_else(|| {
            signatures.push(signature);
            signatures.len() - 1
        })
    }

    fn finish(
        &mut self,
        attribute: &'static str,
        params: Vec<Visible>,
        body: Vec<Statement>,
        result: Option<(Type, Expr)>,
    ) {
        let ids: Vec<usize> = params.iter().map(|param| param.variable).collect();
        let signature = self.signature(Signature {
            params: ids.iter().map(|&id| self.program.variables[id].ty.clone()).collect(),
            result: result.as_ref().map(|(ty, _)| ty.clone()),
        });
        self.routines.push(Routine { signature, pure: self.context.pure, params });
        self.program.functions.push(Function { attribute, params: ids, body, result });
    }
}
