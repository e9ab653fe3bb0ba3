//! Makes a random program from a seed.

mod data;
mod expression;
mod formula;
mod loops;
mod place;
mod statement;
mod sweep;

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
    /// The chance, in 100, that a statement goes through arrays as a game's loops do.
    sweeps: u32,
    art: bool,
    /// Ticks bring in the machine's layer, with its interrupts, and are slow to run.
    ticks: bool,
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
        // A program's cost grows faster than its size, so most are short.
        let size = match rng.u32(..100) {
            0 => rng.i32(200..600),
            1..=10 => rng.i32(60..200),
            _ => rng.i32(15..70 - widest as i32),
        };
        Style {
            ints,
            operators,
            calls: [3, 10, 25][rng.usize(..3)],
            loops: [5, 15, 30][rng.usize(..3)],
            size,
            depth: [1, 2, 2, 3, 3, 5][rng.usize(..6)],
            pressure: if rng.u32(..if size < 60 { 16 } else { 4 }) == 0 {
                rng.usize(6..22) * 16 / (8 + widest as usize)
            } else {
                0
            },
            aggregates: rng.u32(..4) > 0,
            sweeps: [0, 8, 30][rng.usize(..3)],
            art: rng.u32(..12) == 0,
            ticks: rng.u32(..40) == 0,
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
    /// It is cold and names no scalar global, so it may borrow the registers that those live in.
    aloof: bool,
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
        for _ in 0..self.rng.usize(2..(self.style.size as usize / 15 + 3).min(7)) {
            let int = self.int();
            self.add_global(Type::Int(int));
        }
        self.add_data();
        let helpers = self.rng.i32(0..(self.style.size / 15 + 1).min(5));
        let share = self.style.size / (helpers + 2);
        for _ in 0..helpers {
            match self.rng.u32(..10) {
                0 | 1 => self.add_family(share),
                2 => self.add_computed_constant(share),
                _ => self.add_helper(share, false),
            }
        }
        if self.chance(15) {
            self.program.exported = Some(self.rng.usize(..self.routines.len()));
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

    fn add_helper(&mut self, nodes: i32, pure: bool) {
        let count = if self.chance(10) { self.rng.usize(5..10) } else { self.rng.usize(..4) };
        let params = (0..count).map(|_| self.param(pure)).collect();
        let result = match self.rng.u32(..10) {
            0..=1 if !pure => None,
            2..=3 if !pure => Some(self.scalar_type()),
            4 if !pure && self.style.aggregates => Some(self.small_aggregate_type()),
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
            Some(ty) if self.program.open_end(&ty).is_some() && self.chance(50) => {
                (ty, Role::Slice)
            }
            Some(ty) => (ty, Role::Reference),
            None if self.chance(8) => (Type::Int(self.int()), Role::Constant),
            None if !pure && self.style.aggregates && self.chance(10) => {
                (self.small_aggregate_type(), Role::Let)
            }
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
        let aloof = context.result.is_none() && self.chance(35);
        self.context = Context { may_return: true, aloof, ..context };
        self.scope.retain(|it| !aloof || !self.program.variables[it.variable].ty.is_scalar());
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
        self.finish(if aloof { "@cold" } else { attribute }, params, body, result);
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
        if self.style.ticks || self.chance(50) {
            self.note_locals(globals.len(), 80, &mut work);
            work.extend(self.style.ticks.then_some(Statement::Tick));
            self.scope.truncate(globals.len());
            let variable = self.variable(Type::Int(Int::I32), Role::Exact);
            let (from, to) = (Expr::Number(0), self.hidden_number(4, Int::U8));
            work = vec![Statement::Loop(
                Header::Range { variable, from, to, inclusive: false, adapters: Vec::new() },
                work,
            )];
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
