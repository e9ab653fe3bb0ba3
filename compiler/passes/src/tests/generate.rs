//! Random programs that always stop and never do anything undefined.

use terzet_ir::BinaryOp::*;
use terzet_ir::Condition::*;
use terzet_ir::*;

const TYPES: [Type; 5] = [Type::I8, Type::I8, Type::I16, Type::I16, Type::I32];
const OPS: [BinaryOp; 19] = [
    Add, Add, Add, Sub, Sub, Mul, MulHigh, DivU, DivS, RemU, RemS, And, And, And, Or, Xor, Shl,
    ShrU, ShrS,
];
const CONDITIONS: [Condition; 10] = [Eq, Ne, LtU, LeU, GtU, GeU, LtS, LeS, GtS, GeS];
const EDGES: [i64; 12] = [-1, -1, -8, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFF00, 0xFFFF, 1 << 31];

pub fn program(seed: u64) -> Program {
    let source = "intrinsic show(i32)\nintrinsic tick wait()\n";
    let mut program = text::parse(source).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..5 {
        let object = program.add_object("global", Storage::Ram, Span::default());
        let (ty, len) = (TYPES[random.usize(..5)], [1, 1, 1, 4, 16, 256][random.usize(..6)]);
        let field = program.add_field(object, "global", ty, len);
        program.fields[field].init =
            (0..random.u32(..=len.min(4))).map(|_| random.u32(..200)).collect();
        program.fields[field].traced = len < 16 && random.bool();
    }
    let globals: Vec<Field> = program.fields.keys().collect();
    for remaining in (0..random.u32(1..4)).rev() {
        let params: Vec<Type> = (0..remaining.min(2)).map(|_| TYPES[random.usize(..5)]).collect();
        let result = (remaining > 0).then(|| TYPES[random.usize(..5)]);
        let mut function = Function::new("f", &params, result, Span::default());
        function.linkage = if remaining == 0 { Linkage::Entry } else { Linkage::Internal };
        function.heat = [Heat::Guessed, Heat::Hot][random.usize(..2)];
        function.inlining =
            [Inlining::ByCost, Inlining::ByCost, Inlining::Never][random.usize(..3)];
        let values = function.params().iter().map(|&param| param.into()).collect();
        let (program, random, fields) = (&mut program, &mut random, globals.clone());
        Writer {
            program,
            random,
            function,
            block: Function::ENTRY,
            values,
            fields,
            exits: Vec::new(),
        }
        .finish();
    }
    program
}

struct Writer<'a> {
    program: &'a mut Program,
    random: &'a mut fastrand::Rng,
    function: Function,
    block: Block,
    /// The values that dominate the present block.
    values: Vec<Value>,
    fields: Vec<Field>,
    /// Where `break` and `continue` go.
    exits: Vec<Block>,
}

impl Writer<'_> {
    fn finish(mut self) {
        let object = self.program.add_object("local", Storage::Local, Span::default());
        self.perform(Op::Declare(object));
        for name in ["local.a", "local.b", "local.c"] {
            let ty = self.pick(&TYPES);
            let (field, value) = (self.program.add_field(object, name, ty, 1), self.value(ty, 1));
            self.perform(Op::Store(Place::fixed(field, 0), value));
            self.fields.extend([field, field]);
        }
        (0..3).for_each(|_| self.statements(3));
        let result = self.function.result.map(|ty| self.value(ty, 2));
        self.end(Terminator::Return(result), Function::ENTRY);
        self.program.functions.push(self.function);
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn perform(&mut self, op: Op) {
        self.function.perform(self.block, op, Span::default());
    }

    fn compute(&mut self, ty: Type, op: Op) -> Value {
        self.function.compute(self.block, ty, op, Span::default())
    }

    fn end(&mut self, terminator: Terminator, next: Block) {
        self.function.terminate(
            std::mem::replace(&mut self.block, next),
            terminator,
            Span::default(),
        );
    }

    fn constant(&mut self, ty: Type) -> Value {
        let choices =
            [self.random.i64(0..4), self.random.i64(0..20), self.random.i64(..), self.pick(&EDGES)];
        Value::int(ty, self.pick(&choices))
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        let conversion = match self.function.type_of(value) {
            from if from == ty => return value,
            from if from > ty => Conversion::Truncate,
            Type::Bool => Conversion::ZeroExtend,
            _ => self.pick(&[Conversion::ZeroExtend, Conversion::SignExtend]),
        };
        self.compute(ty, Op::Convert(conversion, value))
    }

    fn place(&mut self) -> Place {
        let field = self.fields[self.random.usize(..self.fields.len())];
        let len = self.program.fields[field].len;
        if len == 1 || self.random.u8(..4) == 0 {
            return Place::fixed(field, self.random.u32(..len.min(3)));
        }
        let ty = self.pick(&[Type::I8, Type::I16]);
        let (any, added) = (self.value(ty, 1), Value::int(ty, self.random.u32(..=len / 2)));
        let half = self.compute(ty, Op::Binary(And, any, Value::int(ty, len / 2 - 1)));
        let base = if len == 256 && ty == Type::I8 { any } else { half };
        Place::indexed(field, self.compute(ty, Op::Binary(Add, base, added)))
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let value = match self.random.u8(..if depth == 0 { 7 } else { 16 }) {
            0 => self.constant(ty),
            1..=3 if !self.values.is_empty() => {
                self.values[self.values.len() - 1 - self.random.usize(..self.values.len().min(4))]
            }
            1..=5 => {
                let place = self.place();
                self.compute(self.program.fields[place.field].ty, Op::Load(place))
            }
            6 => {
                let hidden = self.constant(ty);
                self.compute(ty, Op::Opaque(hidden))
            }
            7 => self.condition(),
            _ => self.binary(depth),
        };
        self.convert(value, ty)
    }

    fn binary(&mut self, depth: u32) -> Value {
        let (op, ty) = (self.pick(&OPS), self.pick(&TYPES));
        let (a, right) = (self.value(ty, depth - 1), if op.is_shift() { Type::I8 } else { ty });
        let mut b = if self.random.u8(..3) > 0 {
            self.constant(right)
        } else {
            self.value(right, depth - 1)
        };
        if op.is_division() && b.as_const().is_none_or(|b| b.unsigned() == 0) {
            b = self.compute(ty, Op::Binary(Or, b, Value::int(ty, 2)));
        }
        self.compute(ty, Op::Binary(op, a, b))
    }

    fn condition(&mut self) -> Value {
        let (condition, ty) = (self.pick(&CONDITIONS), self.pick(&TYPES));
        let (a, b) = (
            self.value(ty, 1),
            if self.random.bool() { self.constant(ty) } else { self.value(ty, 0) },
        );
        self.compute(Type::Bool, Op::Compare(condition, a, b))
    }

    fn statements(&mut self, depth: u32) {
        let scope = self.values.len();
        (0..self.random.u8(1..4)).for_each(|_| self.statement(depth));
        self.values.truncate(scope);
    }

    fn statement(&mut self, depth: u32) {
        match self.random.u8(..if depth == 0 { 9 } else { 15 }) {
            0..=3 => {
                let place = self.place();
                let value = self.value(self.program.fields[place.field].ty, 2);
                self.perform(Op::Store(place, value));
            }
            4 => {
                let value = self.binary(3);
                self.values.push(value);
            }
            5 | 6 => {
                let (value, show) =
                    (self.value(Type::I32, 3), self.program.foreigns.keys().next().unwrap());
                self.perform(Op::Foreign(show, vec![Arg::Value(value)]));
            }
            7 if !self.program.functions.is_empty() => self.call(),
            7 | 8 if !self.exits.is_empty() && self.random.u8(..8) > 0 => {
                let (condition, next) = (self.condition(), self.function.add_block());
                let exit = self.exits[self.random.usize(..self.exits.len())];
                self.end(Terminator::Branch(condition, Edge::to(exit), Edge::to(next)), next);
            }
            7 | 8 => self.perform(Op::Foreign(
                self.program.foreigns.keys().next_back().unwrap(),
                Vec::new(),
            )),
            9..=11 => self.choice(depth),
            _ => self.counted_loop(depth),
        }
    }

    fn call(&mut self) {
        let callee = self.pick(&self.program.functions.keys().collect::<Vec<_>>());
        let function = &self.program.functions[callee];
        let (types, result): (Vec<_>, _) =
            (function.params().iter().map(|&it| function.type_of(it)).collect(), function.result);
        let args = types.into_iter().map(|ty| self.value(ty, 0)).collect();
        let value = self.compute(result.unwrap(), Op::Call(callee, args));
        self.values.push(value);
    }

    /// A chain of tests, often of one value, whose arms may be shared.
    fn choice(&mut self, depth: u32) {
        let (ty, condition) = (self.pick(&TYPES), self.pick(&[Eq, LtS, GeU]));
        let (subject, join, mut arms) = (self.value(ty, 1), self.function.add_block(), Vec::new());
        let (is_chain, result) = (self.random.bool(), self.function.add_param(join, ty));
        for _ in 0..self.pick(&[1, 1, 2, 2, 5]) {
            let (constant, condition) =
                (self.constant(ty), self.pick(&[condition, condition, condition.negated()]));
            let test = if is_chain {
                self.compute(Type::Bool, Op::Compare(condition, subject, constant))
            } else {
                self.condition()
            };
            if arms.is_empty() || self.random.bool() {
                arms.push(self.function.add_block());
            }
            let next = self.function.add_block();
            self.end(
                Terminator::Branch(test, Edge::to(arms[arms.len() - 1]), Edge::to(next)),
                next,
            );
        }
        arms.push(self.block);
        for arm in arms {
            self.block = arm;
            if self.random.bool() {
                self.statements(depth - 1);
            }
            let value = if self.random.bool() { self.constant(ty) } else { self.value(ty, 1) };
            self.end(Terminator::Jump(Edge { block: join, args: vec![value] }), join);
        }
        self.values.push(result.into());
    }

    fn counted_loop(&mut self, depth: u32) {
        let (ty, step, trips) = (
            self.pick(&TYPES),
            self.pick(&[1i64, 1, 1, -1, 3, -4]),
            self.pick(&[0, 1, 3, 4, 8, 12]),
        );
        let start = self.pick(&[Value::int(ty, 0), Value::int(ty, 48), Value::int(ty, 120)]);
        let start = if self.random.u8(..3) == 0 { self.value(ty, 1) } else { start };
        let mut distance = Value::int(ty, step * trips);
        if depth == 1 && step.abs() == 1 && self.random.bool() {
            let any = self.value(ty, 0);
            let turns = self.compute(ty, Op::Binary(And, any, Value::int(ty, 67)));
            distance = self.compute(ty, Op::Binary(Mul, turns, Value::int(ty, step)));
        }
        let limit = self.compute(ty, Op::Binary(Add, start, distance));
        let orderings = if step > 0 { [Ne, LtU, LtS] } else { [Ne, GtU, GtS] };
        let condition = self.pick(&orderings);
        let [header, body, latch, exit] = [(); 4].map(|()| self.function.add_block());
        let counter = Value::from(self.function.add_param(header, ty));
        self.end(Terminator::Jump(Edge { block: header, args: vec![start] }), header);
        let goes_on = self.compute(Type::Bool, Op::Compare(condition, counter, limit));
        self.end(Terminator::Branch(goes_on, Edge::to(body), Edge::to(exit)), body);
        self.values.push(counter);
        self.exits.extend([latch, exit]);
        self.statements(depth - 1);
        self.exits.truncate(self.exits.len() - 2);
        self.end(Terminator::Jump(Edge::to(latch)), latch);
        let next = self.compute(ty, Op::Binary(Add, counter, Value::int(ty, step)));
        self.end(Terminator::Jump(Edge { block: header, args: vec![next] }), exit);
    }
}
