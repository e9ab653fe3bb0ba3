//! Random programs, whose control flow is any reducible graph that ends.

use fastrand::Rng;
use terzet_ir::analysis::{Cfg, Dominators};
use terzet_ir::*;

const TYPES: [Type; 4] = [Type::Bool, Type::I8, Type::I16, Type::I32];
const ELEMENTS: u32 = 8;

pub fn program(seed: u64) -> Program {
    let (mut rng, mut program) = (Rng::with_seed(seed), Program::default());
    for (number, ty) in TYPES.into_iter().chain([Type::I32]).enumerate() {
        let object = program.add_object(format!("data{number}"), Storage::Ram, Span::default());
        let field = program.add_field(object, format!("data{number}"), ty, ELEMENTS);
        program.fields[field].init =
            (0..rng.u32(..=ELEMENTS)).map(|_| rng.u32(..) & ty.mask()).collect();
        program.fields[field].traced = true;
    }
    let count = rng.usize(1..=3);
    for number in 1..=count {
        let is_entry = number == count;
        let params: Vec<Type> =
            (0..if is_entry { 0 } else { rng.usize(..5) }).map(|_| TYPES[rng.usize(..4)]).collect();
        let result = TYPES.get(rng.usize(..5)).copied().filter(|_| !is_entry);
        let function = Function::new(format!("f{number}"), &params, result, Span::default());
        let mut writer = Writer {
            rng: &mut rng,
            program: &program,
            function,
            values: Vec::new(),
            block: Function::ENTRY,
        };
        writer.write();
        let mut function = writer.function;
        function.linkage = if is_entry { Linkage::Entry } else { Linkage::Internal };
        function.heat = if rng.bool() { Heat::Hot } else { Heat::Guessed };
        let func = program.functions.push(function);
        program.tables.extend(
            (!is_entry)
                .then(|| TableData { name: format!("table{number}"), callees: vec![func; 2] }),
        );
    }
    program
}

/// A loop over a run of blocks. Its header's first parameter counts the times round.
#[derive(Clone, Copy)]
struct Cycle {
    first: usize,
    last: usize,
    /// The block that leaves when the count runs out. Every way round passes it.
    test: usize,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    program: &'a Program,
    function: Function,
    /// The values that the present block may use.
    values: Vec<Value>,
    block: Block,
}

impl Writer<'_> {
    fn write(&mut self) {
        let count = self.rng.usize(2..16);
        let blocks: Vec<Block> = [Function::ENTRY]
            .into_iter()
            .chain((1..count).map(|_| self.function.add_block()))
            .collect();
        let cycles = self.cycles(count);
        let targets: Vec<Vec<usize>> =
            (0..count).map(|at| self.targets(at, count, &cycles)).collect();
        for (at, &block) in blocks.iter().enumerate().skip(1) {
            if cycles.iter().any(|cycle| cycle.first == at) {
                self.function.add_param(block, TYPES[self.rng.usize(1..4)]);
            }
            for _ in 0..self.rng.usize(..4) * self.rng.usize(..2) {
                self.function.add_param(block, TYPES[self.rng.usize(..4)]);
            }
        }
        let cfg = Cfg::from_successors(|block| {
            targets[block.as_u32() as usize].iter().map(|&at| blocks[at])
        });
        let dominators = Dominators::of(&cfg);
        let mut visible: Vec<Vec<Value>> = vec![Vec::new(); count];
        for &block in cfg.order() {
            let at = block.as_u32() as usize;
            self.block = block;
            self.values = dominators
                .parent(block)
                .map_or(Vec::new(), |it| visible[it.as_u32() as usize].clone());
            self.values.extend(self.function.blocks[block].params.iter().map(|&it| Value::Var(it)));
            let tested = cycles.iter().find(|cycle| cycle.test == at);
            let is_bare = self.rng.u8(..4) < if tested.is_some() { 3 } else { 1 };
            (0..if is_bare { 0 } else { self.rng.usize(1..7) }).for_each(|_| self.instruction());
            let counter = |cycle: &Cycle| self.function.blocks[blocks[cycle.first]].params[0];
            let tested = tested.map(counter);
            let edges = targets[at]
                .iter()
                .map(|&to| self.edge(blocks[to], to <= at, cycles.iter().any(|it| it.first == to)));
            let edges = edges.collect();
            let terminator = self.terminator(edges, tested);
            self.function.terminate(block, terminator, Span::default());
            visible[at] = self.values.clone();
        }
        self.function.clear_unreachable_blocks();
    }

    fn cycles(&mut self, count: usize) -> Vec<Cycle> {
        let mut cycles: Vec<Cycle> = Vec::new();
        for first in 1..count - 1 {
            let around = cycles.iter().filter(|cycle| cycle.last >= first);
            let end = around.clone().map(|cycle| cycle.last).min().unwrap_or(count - 1);
            if first + 1 < end && around.count() < 3 && self.rng.u8(..3) == 0 {
                let last = self.rng.usize(first + 1..end);
                cycles.push(Cycle {
                    first,
                    last,
                    test: if self.rng.u8(..3) == 0 { last } else { first },
                });
            }
        }
        cycles
    }

    fn targets(&mut self, at: usize, count: usize, cycles: &[Cycle]) -> Vec<usize> {
        let is_inside = |cycle: &Cycle, at: usize| (cycle.first..=cycle.last).contains(&at);
        let is_allowed = |&to: &usize| match to > at {
            true => {
                cycles.iter().all(|it| to == it.first || !is_inside(it, to) || is_inside(it, at))
            }
            false => cycles
                .iter()
                .any(|it| it.first == to && it.test == to && is_inside(it, at) && to < at),
        };
        let allowed: Vec<usize> = (1..count).filter(is_allowed).collect();
        if let Some(cycle) = cycles.iter().find(|cycle| cycle.test == at) {
            let beyond = allowed.iter().filter(|&&to| to > cycle.last).take(2).collect::<Vec<_>>();
            return vec![
                if at == cycle.first { at + 1 } else { cycle.first },
                *beyond[self.rng.usize(..beyond.len())],
            ];
        }
        let next = cycles.iter().find(|cycle| cycle.last == at).map_or(at + 1, |cycle| cycle.first);
        let extra = [0, 0, 1, 1, 1, 1, 3, 13][self.rng.usize(..8)];
        let extra = (0..extra).filter_map(|_| self.rng.choice(&allowed).copied());
        let mut targets: Vec<usize> =
            [next].into_iter().chain(extra).filter(|_| next < count).collect();
        self.rng.shuffle(&mut targets);
        targets
    }

    fn edge(&mut self, block: Block, is_back: bool, is_header: bool) -> Edge {
        let params = self.function.blocks[block].params.clone();
        let mut args: Vec<Value> =
            params.iter().map(|&it| self.value(self.function.type_of(it))).collect();
        if is_header {
            let ty = self.function.type_of(params[0]);
            args[0] = match (is_back, self.rng.bool()) {
                (true, _) => self.compute(
                    ty,
                    Op::Binary(
                        BinaryOp::Add,
                        params[0].into(),
                        Value::int(ty, 1 + block.as_u32() % 3 / 2),
                    ),
                ),
                (false, true) => Value::int(ty, 0),
                (false, false) => self.small(ty, 3),
            };
        }
        Edge { block, args }
    }

    fn terminator(&mut self, mut edges: Vec<Edge>, counter: Option<Var>) -> Terminator {
        let Some(last) = edges.pop() else {
            return Terminator::Return(self.function.result.map(|ty| self.value(ty)));
        };
        if let Some(counter) = counter {
            let limit = Value::int(self.function.type_of(counter), self.rng.u8(..5));
            let condition = [Condition::LtU, Condition::LtS, Condition::LeU][self.rng.usize(..3)];
            let next = edges[0].args.first().copied().filter(|_| edges[0].block <= self.block);
            let tested = next.filter(|_| self.rng.bool()).unwrap_or(counter.into());
            let stays = self.compute(Type::Bool, Op::Compare(condition, tested, limit));
            return Terminator::Branch(stays, edges.remove(0), last);
        }
        match edges.len() {
            0 => Terminator::Jump(last),
            1 => Terminator::Branch(self.comparison(), edges.remove(0), last),
            cases => {
                let ty = TYPES[self.rng.usize(1..4)];
                Terminator::Switch(
                    self.small(ty, cases as u32 | 3),
                    (0..).zip(edges).collect(),
                    last,
                )
            }
        }
    }

    fn compute(&mut self, ty: Type, op: Op) -> Value {
        let value = self.function.compute(self.block, ty, op, Span::default());
        self.values.push(value);
        value
    }

    fn value(&mut self, ty: Type) -> Value {
        let known: Vec<Value> =
            self.values.iter().copied().filter(|&it| self.function.type_of(it) == ty).collect();
        match self.rng.u8(..8) {
            0..3 if !known.is_empty() => known[known.len() - 1],
            3..6 if !known.is_empty() => known[self.rng.usize(..known.len())],
            0..6 => {
                let place = self.place(ty, false);
                self.compute(ty, Op::Load(place))
            }
            _ => {
                let near = [
                    0,
                    0,
                    i64::from(ty.sign_bit()),
                    1 << self.rng.u8(..32),
                    self.rng.u32(..).into(),
                ];
                Value::int(ty, near[self.rng.usize(..5)] + self.rng.i64(-2..=2))
            }
        }
    }

    fn small(&mut self, ty: Type, mask: u32) -> Value {
        let value = self.value(ty);
        self.compute(ty, Op::Binary(BinaryOp::And, value, Value::int(ty, mask)))
    }

    fn place(&mut self, ty: Type, is_indexed: bool) -> Place {
        let field =
            self.program.fields.keys().find(|&it| self.program.fields[it].ty == ty).unwrap();
        let index = if is_indexed { Index::Element(self.small(Type::I8, 3)) } else { Index::None };
        Place { field, index, offset: self.rng.i32(0..4) }
    }

    fn comparison(&mut self) -> Value {
        use Condition::*;
        let ty = TYPES[self.rng.usize(..4)];
        let conditions = [Eq, Ne, LtU, LeU, GtU, GeU, LtS, LeS, GtS, GeS];
        let condition = conditions[self.rng.usize(..if ty == Type::Bool { 2 } else { 10 })];
        let op = Op::Compare(condition, self.value(ty), self.value(ty));
        self.compute(Type::Bool, op)
    }

    fn binary(&mut self, ty: Type) -> Value {
        use BinaryOp::*;
        let all = [
            And, Or, Xor, Add, Add, Sub, Sub, Mul, DivU, DivS, RemU, RemS, Shl, ShrU, ShrS, MulHigh,
        ];
        let choices = match ty {
            Type::Bool => 3,
            Type::I32 => all.len() - 1,
            _ => all.len(),
        };
        let op = all[self.rng.usize(..choices)];
        let (a, mut b) = (self.value(ty), self.value(if op.is_shift() { Type::I8 } else { ty }));
        if op.is_division() {
            b = self.compute(ty, Op::Binary(Or, b, Value::int(ty, 1)));
        } else if op.is_shift() && self.rng.bool() {
            b = Value::int(Type::I8, self.rng.u32(..=ty.bits()));
        }
        self.compute(ty, Op::Binary(op, a, b))
    }

    fn instruction(&mut self) {
        let (ty, is_indexed) = (TYPES[self.rng.usize(..4)], self.rng.bool());
        match self.rng.u8(..12) {
            0 => _ = self.comparison(),
            1 | 2 if ty != Type::Bool => {
                let from = TYPES[self.rng.usize(..4)];
                let conversion = match from.cmp(&ty) {
                    std::cmp::Ordering::Equal => return,
                    std::cmp::Ordering::Greater => Conversion::Truncate,
                    _ if from == Type::Bool || self.rng.bool() => Conversion::ZeroExtend,
                    _ => Conversion::SignExtend,
                };
                let op = Op::Convert(conversion, self.value(from));
                self.compute(ty, op);
            }
            3 => {
                let place = self.place(ty, is_indexed);
                self.compute(ty, Op::Load(place));
            }
            4 => {
                let op = Op::Store(self.place(ty, is_indexed), self.value(ty));
                self.function.perform(self.block, op, Span::default());
            }
            5 | 6 => self.observe(ty),
            7 => self.call(),
            _ => _ = self.binary(ty),
        }
    }

    /// Folds a value into a sum that no later store hides.
    fn observe(&mut self, ty: Type) {
        let mut value = self.value(ty);
        if ty != Type::I32 {
            value = self.compute(Type::I32, Op::Convert(Conversion::ZeroExtend, value));
        }
        let place =
            Place::fixed(self.program.fields.keys().next_back().unwrap(), self.rng.u32(..ELEMENTS));
        let sum = self.compute(Type::I32, Op::Load(place));
        let sum = self.compute(Type::I32, Op::Binary(BinaryOp::Add, sum, value));
        self.function.perform(self.block, Op::Store(place, sum), Span::default());
    }

    fn call(&mut self) {
        let Some((table, data)) = self.rng.choice(&self.program.tables) else { return };
        let callee = &self.program.functions[data.callees[0]];
        let args = callee.params().iter().map(|&it| self.value(callee.type_of(it))).collect();
        let op = match self.rng.u8(..4) {
            0 => Op::Dispatch(table, self.small(Type::I8, 1), args),
            _ => Op::Call(data.callees[0], args),
        };
        match callee.result {
            Some(ty) => _ = self.compute(ty, op),
            None => self.function.perform(self.block, op, Span::default()),
        }
    }
}
