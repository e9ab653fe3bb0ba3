//! Replaces a loop that only fills or copies arrays with `FILL` and `CMOVE`.

use super::reindex::Notes;
use super::turns::{TopTested, cannot_wrap, jump_of};
use crate::primitive::{LONGEST_RUN, Primitive};
use itertools::Itertools;
use terzet_ir::analysis::{Cfg, Liveness, Loops};
use terzet_ir::{
    Arg, BinaryOp, Edge, Foreign, ForeignData, ForeignKind, Function, Index, Op, Param, Place,
    Program, Span, Type, Value,
};
use terzet_passes::counting;

/// The intrinsics that stand for the two words until they are lowered.
#[derive(Clone, Copy)]
pub struct Bulk {
    fill: Foreign,
    copy: Foreign,
}

/// A place that moves on by an element in each turn. Its index is the counter, plus `base`.
#[derive(Clone, Copy)]
struct Run {
    place: Place,
    base: Option<Value>,
}

enum Source {
    Byte(Value),
    Run(Run),
}

impl Bulk {
    pub fn declare(program: &mut Program) -> Bulk {
        let count = Param::Value(Type::I32);
        let fill = [Param::Writes, count, Param::Value(Type::I8)];
        let [fill, copy] = [fill, [Param::Reads, Param::Writes, count]].map(|params| {
            program.foreigns.push(ForeignData {
                name: String::new(),
                kind: ForeignKind::Intrinsic,
                params: params.into(),
                result: None,
                ends_tick: false,
                body: None,
                span: Span::default(),
            })
        });
        Bulk { fill, copy }
    }

    pub fn primitive(self, foreign: Foreign) -> Option<Primitive> {
        let words = [(self.fill, Primitive::Fill), (self.copy, Primitive::Move)];
        words.into_iter().find(|it| it.0 == foreign).map(|it| it.1)
    }

    pub fn replace_loops(self, program: &Program, function: &mut Function, notes: &Notes) {
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let (counting, counts) = (counting(function, &cfg, &loops), function.use_counts());
        let liveness = Liveness::of(function, &cfg);
        let uses = |value: Value| value.as_var().map_or(0, |var| counts[var]);
        for (of, data) in loops.all.iter().filter(|(_, data)| data.blocks.len() == 2) {
            let params = &function.blocks[data.header].params;
            if let Some(it) = TopTested::of(function, &cfg, &loops, of, &counting[of], uses)
                && it.is_plain()
                && (function.type_of(it.test.limit) != Type::I32 || is_within_a_byte(&it))
                && !params.iter().any(|&param| liveness.is_live_in(it.done, param))
                && let Some(stores) = stores(program, function, &it)
            {
                let turns = turns(function, &it, notes);
                self.replace(program, function, &it, turns, stores);
            }
        }
        function.clear_unreachable_blocks();
    }

    /// Both words do nothing for a count that is not positive.
    fn replace(
        self,
        program: &Program,
        function: &mut Function,
        it: &TopTested,
        turns: Value,
        stores: Vec<Store>,
    ) {
        let start = it.test.induction.start;
        for (run, source, span) in stores {
            let size = Value::int(Type::I32, program.fields[run.place.field].ty.bytes());
            let bytes =
                Arg::Value(it.before(function, Type::I32, Op::Binary(BinaryOp::Mul, turns, size)));
            let mut first = |Run { place, base }| {
                let sum = base.map(|base| Op::Binary(BinaryOp::Add, base, start));
                let index =
                    sum.map_or(start, |sum| it.before(function, function.type_of(start), sum));
                Arg::Place(Place { index: Index::Element(index), ..place })
            };
            let op = match source {
                Source::Byte(byte) => {
                    Op::Foreign(self.fill, vec![first(run), bytes, Arg::Value(byte)])
                }
                Source::Run(from) => Op::Foreign(self.copy, vec![first(from), first(run), bytes]),
            };
            function.perform(it.preheader, op, span);
        }
        *jump_of(function, it.preheader) = Edge::to(it.done);
    }
}

fn turns(function: &mut Function, it: &TopTested, notes: &Notes) -> Value {
    if let Some(turns) = notes.turns(function, it) {
        return it.resized(function, turns, Type::I32);
    }
    let bounds = [it.test.induction.start, it.test.limit];
    let [from, to] = bounds.map(|bound| it.resized(function, bound, Type::I32));
    it.before(function, Type::I32, Op::Binary(BinaryOp::Sub, to, from))
}

fn is_within_a_byte(it: &TopTested) -> bool {
    let bounds = [it.test.induction.start, it.test.limit];
    bounds.iter().all(|bound| bound.as_const().is_some_and(|bound| bound.unsigned() <= 256))
}

type Store = (Run, Source, Span);

/// What the body stores, if that is all it does, and no store bears on another.
fn stores(program: &Program, function: &Function, it: &TopTested) -> Option<Vec<Store>> {
    let insts = &function.blocks[it.body].insts;
    let definition =
        |value: Value| insts.iter().find(|inst| inst.result.map(Value::Var) == Some(value));
    let is_fixed = |value: Value| {
        let params = &function.blocks[it.header].params;
        definition(value).is_none() && !value.as_var().is_some_and(|var| params.contains(&var))
    };
    let run = |place: Place| {
        let (index, counter) = (place.operand()?, it.test.tested);
        let base = match definition(index).map(|inst| &inst.op) {
            _ if index == counter => None,
            Some(&Op::Binary(BinaryOp::Add, a, b)) if cannot_wrap(program, function, &place) => {
                Some([(a, b), (b, a)].into_iter().find(|it| it.0 == counter && is_fixed(it.1))?.1)
            }
            _ => return None,
        };
        let suits =
            !program.is_volatile(place.field) && program.fields[place.field].bytes() <= LONGEST_RUN;
        suits.then_some(Run { place, base })
    };
    let source = |value: Value| match (definition(value).map(|inst| &inst.op), value.as_const()) {
        (Some(&Op::Load(place)), _) => run(place).map(Source::Run),
        (_, Some(constant)) => {
            let bytes = constant.unsigned().to_le_bytes().into_iter();
            let byte = bytes.take(constant.ty().bytes() as usize).all_equal_value().ok()?;
            Some(Source::Byte(Value::int(Type::I8, byte)))
        }
        _ => {
            (is_fixed(value) && function.type_of(value) == Type::I8).then_some(Source::Byte(value))
        }
    };
    let mut stores = Vec::new();
    for inst in insts.iter().filter(|inst| !inst.op.is_pure()) {
        match inst.op {
            Op::Store(place, value) => stores.push((run(place)?, source(value)?, inst.span)),
            Op::Load(place) if !program.is_volatile(place.field) => {}
            _ => return None,
        }
    }
    let bears_on = |(written, ..): &Store, (other, source, _): &Store| {
        let read = matches!(source, Source::Run(it) if it.place.field == written.place.field);
        read || other.place.field == written.place.field
    };
    let are_apart =
        stores.iter().array_combinations().all(|[a, b]| !bears_on(a, b) && !bears_on(b, a));
    are_apart.then_some(stores)
}
