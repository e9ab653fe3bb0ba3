//! Random IR that crowds the registers: many live values of every width, across loops, switches,
//! calls and dispatches, with globals, records and arrays past 256 bytes.

use fastrand::Rng;
use terzet_ir::*;

const WIDTHS: [Type; 5] = [Type::I8, Type::I8, Type::I8, Type::I16, Type::I32];
const EDGES: [u32; 12] = [0, 1, 2, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF, 1 << 31, u32::MAX];
const SPAN: Span = Span::new(0, 0, 0);

pub fn program(seed: u64) -> Program {
    let (mut rng, mut program) = (Rng::with_seed(seed), Program::default());
    let selector = add_object(&mut program, &mut rng, &[Type::I8], 1);
    program.fields[selector].init = vec![rng.u32(0..2)];
    for _ in 0..rng.usize(2..9) {
        let len = rng.choice([1, 1, 1, 1, 4, 16, 70]).unwrap();
        let members: Vec<Type> =
            (0..rng.usize(1..3)).map(|_| rng.choice(WIDTHS).unwrap()).collect();
        add_object(&mut program, &mut rng, &members, len);
    }
    let (ty, len) = rng.choice([(Type::I8, 300), (Type::I8, 600), (Type::I16, 300)]).unwrap();
    add_object(&mut program, &mut rng, &[ty], len);
    let (params, result) = (signature(&mut rng), rng.choice(WIDTHS).unwrap());
    if rng.bool() {
        let procedure = Function::new("procedure", &signature(&mut rng), None, SPAN);
        add_function(&mut program, &mut rng, Function { heat: Heat::Cold, ..procedure });
    }
    let mut siblings = Vec::new();
    for n in 0..rng.usize(0..5) {
        let is_sibling = n < 2 || rng.bool();
        let params = if is_sibling { params.clone() } else { signature(&mut rng) };
        let heat = rng.choice([Heat::Guessed, Heat::Guessed, Heat::Hot, Heat::Cold]).unwrap();
        let function = Function { heat, ..Function::new("f", &params, Some(result), SPAN) };
        let func = add_function(&mut program, &mut rng, function);
        siblings.extend(is_sibling.then_some(func));
        if n > 0 && is_sibling {
            let callees =
                (0..1 << rng.u32(1..4)).map(|_| *rng.choice(&siblings).unwrap()).collect();
            program.tables.push(TableData { name: "table".into(), callees });
        }
    }
    let main = Function { linkage: Linkage::Entry, ..Function::new("main", &[], None, SPAN) };
    add_function(&mut program, &mut rng, main);
    program
}

fn signature(rng: &mut Rng) -> Vec<Type> {
    (0..rng.usize(0..6)).map(|_| rng.choice(WIDTHS).unwrap()).collect()
}

fn add_object(program: &mut Program, rng: &mut Rng, members: &[Type], len: u32) -> Field {
    let object = program.add_object("global", Storage::Ram, SPAN);
    let is_zeroed = len > 70 || rng.bool();
    for &ty in members {
        let field = program.add_field(object, "global.member", ty, len);
        program.fields[field].traced = true;
        if !is_zeroed {
            program.fields[field].init = (0..len).map(|_| rng.u32(..) & ty.mask()).collect();
        }
    }
    program.objects[object].fields[0]
}

fn add_function(program: &mut Program, rng: &mut Rng, function: Function) -> Func {
    let values = function.params().iter().map(|&param| param.into()).collect();
    let statements =
        if function.linkage == Linkage::Internal { rng.usize(1..8) } else { rng.usize(8..45) };
    let mut builder = Builder { program, rng, function, block: Function::ENTRY, values };
    (0..statements).for_each(|_| builder.statement(2));
    (0..statements / 3).for_each(|_| builder.store());
    let result = builder.function.result.map(|ty| builder.value(ty));
    builder.function.terminate(builder.block, Terminator::Return(result), SPAN);
    let function = builder.function;
    program.functions.push(function)
}

struct Builder<'a> {
    program: &'a Program,
    rng: &'a mut Rng,
    function: Function,
    block: Block,
    /// Those whose definitions dominate `block`.
    values: Vec<Value>,
}

impl Builder<'_> {
    fn compute(&mut self, ty: Type, op: Op) -> Value {
        let value = self.function.compute(self.block, ty, op, SPAN);
        self.values.push(value);
        value
    }

    fn constant(&mut self, ty: Type) -> Value {
        let bits = if self.rng.bool() { self.rng.choice(EDGES).unwrap() } else { self.rng.u32(..) };
        Value::int(ty, bits)
    }

    fn value(&mut self, ty: Type) -> Value {
        let Some(&value) = self.rng.choice(&self.values).filter(|_| self.rng.u8(..5) > 0) else {
            let constant = self.constant(ty);
            return if self.rng.bool() { constant } else { self.compute(ty, Op::Opaque(constant)) };
        };
        let conversion = match self.function.type_of(value) {
            from if from == ty => return value,
            from if from > ty => Conversion::Truncate,
            from if from == Type::Bool || self.rng.bool() => Conversion::ZeroExtend,
            _ => Conversion::SignExtend,
        };
        self.compute(ty, Op::Convert(conversion, value))
    }

    fn masked(&mut self, ty: Type, mask: u32) -> Value {
        let value = self.value(ty);
        self.compute(ty, Op::Binary(BinaryOp::And, value, Value::int(ty, mask)))
    }

    fn width(&mut self) -> Type {
        self.rng.choice(WIDTHS).unwrap()
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u32(..if depth == 0 { 13 } else { 18 }) {
            0..=4 => self.arithmetic(),
            5 => drop(self.comparison()),
            6..=8 => self.load(),
            9 | 10 => self.store(),
            11 => self.call(),
            12 => self.dispatch(),
            13 | 14 => self.branch(depth - 1),
            15 => self.switch(depth - 1),
            16 => self.copy(),
            _ => self.repeat(depth - 1),
        }
    }

    fn arithmetic(&mut self) {
        use BinaryOp::*;
        let op = self.rng.choice([Add, Add, Sub, Sub, And, Or, Xor, Shl, ShrU, ShrS]).unwrap();
        let ty = self.width();
        let count = Value::int(Type::I8, self.rng.u32(..ty.bits() + 2));
        let (left, right) = (self.value(ty), if op.is_shift() { count } else { self.value(ty) });
        self.compute(ty, Op::Binary(op, left, right));
    }

    fn comparison(&mut self) -> Value {
        use Condition::*;
        let condition = self.rng.choice([Eq, Ne, LtU, LeU, GtU, GeU, LtS, LeS, GtS, GeS]).unwrap();
        let ty = self.width();
        let (left, right) = (self.value(ty), self.value(ty));
        self.compute(Type::Bool, Op::Compare(condition, left, right))
    }

    /// The same element of each member of an object. The first object picks callees, so it is left out.
    fn places(&mut self) -> Vec<Place> {
        // A procedure that keeps to arrays may borrow the registers of the globals.
        let is_procedure = self.function.name == "procedure";
        let suits = |it: &&ObjectData| !is_procedure || self.program.fields[it.fields[0]].len > 1;
        let objects: Vec<_> = self.program.objects.values().skip(1).filter(suits).collect();
        let object = self.rng.choice(objects).unwrap();
        let len = self.program.fields[object.fields[0]].len;
        let (mut index, mut offset) = (Index::None, self.rng.u32(..len) as i32);
        if len > 1 && self.rng.u8(..4) > 0 {
            let reach = 1 << self.rng.u32(len.ilog2() - 1..=len.ilog2());
            let ty = if reach > 256 || self.rng.bool() { Type::I16 } else { Type::I8 };
            let bias =
                if ty == Type::I16 { self.rng.choice([0, 0, 100, 1000]).unwrap() } else { 0 };
            let masked = self.masked(ty, reach - 1);
            let biased = self.compute(ty, Op::Binary(BinaryOp::Add, masked, Value::int(ty, bias)));
            (index, offset) = (Index::Element(biased), self.rng.u32(..=len - reach) as i32 - bias);
        }
        object.fields.iter().map(|&field| Place { field, index, offset }).collect()
    }

    fn load(&mut self) {
        for place in self.places() {
            self.compute(self.program.fields[place.field].ty, Op::Load(place));
        }
    }

    fn store(&mut self) {
        for place in self.places() {
            let value = self.value(self.program.fields[place.field].ty);
            self.function.perform(self.block, Op::Store(place, value), SPAN);
        }
    }

    fn arguments(&mut self, callee: Func) -> (Option<Type>, Vec<Value>) {
        let callee = &self.program.functions[callee];
        let args = callee.params().iter().map(|&param| self.value(callee.type_of(param))).collect();
        (callee.result, args)
    }

    fn call(&mut self) {
        if let Some(callee) = self.rng.choice(self.program.functions.keys()) {
            let (ty, args) = self.arguments(callee);
            match ty {
                Some(ty) => drop(self.compute(ty, Op::Call(callee, args))),
                None => self.function.perform(self.block, Op::Call(callee, args), SPAN),
            }
        }
    }

    fn dispatch(&mut self) {
        let Some((table, data)) = self.rng.choice(self.program.tables.iter()) else { return };
        let selector = Place::fixed(self.program.fields.keys().next().unwrap(), 0);
        if self.rng.u8(..3) == 0 {
            let number = self.masked(Type::I8, 1);
            return self.function.perform(self.block, Op::Store(selector, number), SPAN);
        }
        let number = match self.rng.bool() {
            true => self.compute(Type::I8, Op::Load(selector)),
            false => self.masked(Type::I8, data.callees.len() as u32 - 1),
        };
        let (ty, args) = self.arguments(data.callees[0]);
        self.compute(ty.unwrap(), Op::Dispatch(table, number, args));
    }

    /// Ends the block with a choice among `count` arms, which meet again with two values.
    fn arms(&mut self, depth: u32, count: usize, choose: impl FnOnce(Vec<Edge>) -> Terminator) {
        let (from, known, join) = (self.block, self.values.len(), self.function.add_block());
        let types = [self.width(), self.width()];
        let mut edges = Vec::new();
        for _ in 0..count {
            self.block = self.function.add_block();
            edges.push(Edge::to(self.block));
            (0..self.rng.usize(..3).min(8 / count)).for_each(|_| self.statement(depth));
            let args = types.map(|ty| self.value(ty)).into();
            self.function.terminate(self.block, Terminator::Jump(Edge { block: join, args }), SPAN);
            self.values.truncate(known);
        }
        self.function.terminate(from, choose(edges), SPAN);
        self.block = join;
        self.values.extend(types.map(|ty| Value::from(self.function.add_param(join, ty))));
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.comparison();
        self.arms(depth, 2, |edges| {
            Terminator::Branch(condition, edges[0].clone(), edges[1].clone())
        });
    }

    fn switch(&mut self, depth: u32) {
        let (ty, first, cases) = (self.width(), self.rng.u32(..4), self.rng.u32(3..12));
        let subject = self.masked(ty, 15);
        self.arms(depth, 4, |edges| {
            let cases = (first..first + cases).map(|key| (key, edges[key as usize % 3].clone()));
            Terminator::Switch(subject, cases.collect(), edges[3].clone())
        });
    }

    /// A loop that fills part of an array, from another or from itself if the types allow.
    fn copy(&mut self) {
        let arrays: Vec<_> =
            self.program.fields.iter().filter(|(_, data)| data.len >= 16).collect();
        let [(to, data), (from, source)] = [(); 2].map(|()| *self.rng.choice(&arrays).unwrap());
        let (top, after, mut value) =
            (self.function.add_block(), self.function.add_block(), self.value(data.ty));
        let (byte, trips) = (|value: u32| Value::int(Type::I8, value), self.rng.u32(1..=12));
        self.function.terminate(
            self.block,
            Terminator::Jump(Edge { block: top, args: vec![byte(0)] }),
            SPAN,
        );
        let n = self.function.add_param(top, Type::I8).into();
        let mut place = |field| Place { offset: self.rng.i32(0..4), ..Place::indexed(field, n) };
        if source.ty == data.ty {
            value = self.function.compute(top, data.ty, Op::Load(place(from)), SPAN);
        }
        self.function.perform(top, Op::Store(place(to), value), SPAN);
        let next =
            self.function.compute(top, Type::I8, Op::Binary(BinaryOp::Add, n, byte(1)), SPAN);
        let more = self.function.compute(
            top,
            Type::Bool,
            Op::Compare(Condition::Ne, next, byte(trips)),
            SPAN,
        );
        let again = Edge { block: top, args: vec![next] };
        self.function.terminate(top, Terminator::Branch(more, again, Edge::to(after)), SPAN);
        self.block = after;
        self.values.extend(self.rng.choice([None, None, None, Some(n), Some(value)]).flatten());
    }

    fn repeat(&mut self, depth: u32) {
        let (top, after, ty) = (self.function.add_block(), self.function.add_block(), self.width());
        let args = vec![Value::int(Type::I8, 3), self.value(ty), self.value(ty)];
        self.function.terminate(self.block, Terminator::Jump(Edge { block: top, args }), SPAN);
        let params = [Type::I8, ty, ty].map(|ty| Value::from(self.function.add_param(top, ty)));
        self.block = top;
        self.values.extend(params);
        (0..self.rng.usize(1..5)).for_each(|_| self.statement(depth));
        let left =
            self.compute(Type::I8, Op::Binary(BinaryOp::Sub, params[0], Value::int(Type::I8, 1)));
        let args = vec![left, if self.rng.bool() { params[2] } else { self.value(ty) }, params[1]];
        let more =
            self.compute(Type::Bool, Op::Compare(Condition::Ne, left, Value::int(Type::I8, 0)));
        let again = Terminator::Branch(more, Edge { block: top, args }, Edge::to(after));
        self.function.terminate(self.block, again, SPAN);
        self.block = after;
    }
}
