//! Finds the facts of one function, by walking it until what it assumes of its loops holds.

use super::assume::Lessons;
use super::program::Summary;
use super::widen::Limits;
use super::{Fact, Facts, Interval, Refinement};
use crate::edit::{Definitions, Expr, dominator_preorder, forward_edge_counts};
use crate::loops::counting;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use terzet_ir::analysis::{Cfg, Dominators, Loops};
use terzet_ir::{
    BinaryOp, Block, Condition, Const, Edge, Func, Function, Index, Op, Place, Program, Terminator,
    Type, Value, Var,
};

/// After this many walks, nothing more is assumed of any loop.
const MOST_WALKS: u32 = 12;

pub fn solve(
    program: Option<&Program>,
    function: &Function,
    func: Option<Func>,
    summary: &Summary,
) -> Facts {
    let cfg = Cfg::of(function);
    let (dominators, loops) = (Dominators::of(&cfg), Loops::of(&cfg));
    let definitions = Definitions::of(function);
    let order = dominator_preorder(&dominators);
    let mut solver = Solver {
        program,
        function,
        summary,
        cfg: &cfg,
        definitions: &definitions,
        dominators: &dominators,
        entrances: forward_edge_counts(function, &cfg),
        limits: Limits::of(function, &loops),
        counted: counted_ranges(function, &cfg, &loops),
        defined: function.vars.values().map(|var| Fact::unknown(var.ty)).collect(),
        assumed: SecondaryMap::new(),
        returning: SecondaryMap::new(),
        walk: Walk::default(),
    };
    for (position, &param) in function.params().iter().enumerate() {
        if let Some(&fact) = func.and_then(|func| summary.params[func].get(position)) {
            solver.defined[param] = fact;
        }
    }
    let carried: Vec<Var> =
        loops.all.values().flat_map(|of| &function.blocks[of.header].params).copied().collect();
    solver.settle(&order, &carried);
    let Solver { defined, walk: Walk { log, reached, .. }, .. } = solver;
    let mut refined = SecondaryMap::<Var, Vec<Refinement>>::new();
    log.into_iter().for_each(|(var, refinement)| refined[var].push(refinement));
    Facts { defined, refined, reached, dominators }
}

/// The ranges of the induction variables of loops with known trip counts.
fn counted_ranges(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
) -> SecondaryMap<Var, Option<Fact>> {
    let mut ranges = SecondaryMap::new();
    for counting in counting(function, cfg, loops).values() {
        for induction in &counting.inductions {
            if let (Some(trips), Value::Const(start), Value::Const(step)) =
                (counting.trips, induction.start, induction.step)
            {
                let first = i64::from(start.signed());
                let last = first + i64::from(step.signed()) * i64::from(trips - 1);
                let (fact, steady) =
                    (Fact::unknown(start.ty()), (1 << step.unsigned().trailing_zeros()) - 1);
                let fact = fact.and_bits(!start.unsigned() & steady, start.unsigned() & steady);
                ranges[induction.var] =
                    Some(fact.and_wrapping(Interval::new(first.min(last), first.max(last))).tidy());
            }
        }
    }
    ranges
}

pub(super) struct Solver<'a> {
    program: Option<&'a Program>,
    function: &'a Function,
    summary: &'a Summary,
    cfg: &'a Cfg,
    pub definitions: &'a Definitions,
    dominators: &'a Dominators,
    entrances: SecondaryMap<Block, u32>,
    limits: Limits,
    counted: SecondaryMap<Var, Option<Fact>>,
    defined: PrimaryMap<Var, Fact>,
    /// What the back edges are taken to bring to each parameter of a loop.
    assumed: SecondaryMap<Var, Option<Fact>>,
    /// What they did bring.
    returning: SecondaryMap<Var, Option<Fact>>,
    walk: Walk,
}

#[derive(Default)]
struct Walk {
    reached: SecondaryMap<Block, bool>,
    arriving: SecondaryMap<Var, Option<Fact>>,
    lessons: SecondaryMap<Block, Lessons>,
    /// The refinements that hold in the present block, and how to take each back.
    refined: SecondaryMap<Var, Option<Fact>>,
    undo: Vec<(Block, Var, Option<Fact>)>,
    log: Vec<(Var, Refinement)>,
}

impl Solver<'_> {
    fn settle(&mut self, order: &[Block], carried: &[Var]) {
        let mut widenings = SecondaryMap::<Var, u32>::new();
        for walks in 1.. {
            self.run(order);
            let mut settled = true;
            for &param in carried.iter().filter(|&&param| self.counted[param].is_none()) {
                let known = self.defined[param];
                let grown = self.returning[param].map_or(known, |fact| known.join(fact));
                if walks == MOST_WALKS {
                    (self.assumed[param], settled) = (Some(Fact::unknown(known.ty)), false);
                } else if grown != known {
                    widenings[param] += 1;
                    let wider = self.limits.widen(param, known, grown, widenings[param]);
                    (self.assumed[param], settled) = (Some(wider), false);
                }
            }
            if settled {
                break;
            }
        }
        // The last walk was sound, so what its back edges brought is too, and may be sharper.
        if carried.iter().any(|&param| {
            self.assumed[param].is_some() && self.assumed[param] != self.returning[param]
        }) {
            self.assumed = std::mem::take(&mut self.returning);
            self.run(order);
        }
    }

    fn run(&mut self, order: &[Block]) {
        (self.walk, self.returning) = Default::default();
        self.limits.clear();
        self.walk.reached[Function::ENTRY] = true;
        for &block in order {
            if self.walk.reached[block] {
                self.enter(block);
                self.visit(block);
            }
        }
    }

    fn enter(&mut self, block: Block) {
        while let Some(&(scope, var, before)) = self.walk.undo.last()
            && !self.dominators.dominates(scope, block)
        {
            self.walk.refined[var] = before;
            self.walk.undo.pop();
        }
        let lessons = std::mem::take(&mut self.walk.lessons[block]);
        self.learn(block, lessons, true);
        for &param in &self.function.blocks[block].params {
            if let Some(arriving) = self.walk.arriving[param] {
                let joined = self.assumed[param].map_or(arriving, |fact| fact.join(arriving));
                self.defined[param] = self.counted[param].unwrap_or(joined);
            }
        }
    }

    fn learn(&mut self, block: Block, lessons: Lessons, from_start: bool) {
        for (var, fact) in lessons {
            self.walk.undo.push((block, var, self.walk.refined[var].replace(fact)));
            self.walk.log.push((var, Refinement { fact, block, from_start }));
        }
    }

    fn learn_bounds(&mut self, block: Block, place: Place) {
        let (Some(program), Index::Element(index)) = (self.program, place.index) else { return };
        let ty = self.function.type_of(index);
        let elements = Interval::new(0, i64::from(program.fields[place.field].len) - 1);
        let valid = elements.shifted(-i64::from(place.offset)).intersection(Interval::unsigned(ty));
        if let Some(valid) = valid.filter(|&valid| !self.fact(index).unsigned.within(valid)) {
            self.learn(
                block,
                self.given(index, Fact::wrapping(ty, valid)).unwrap_or_default(),
                false,
            );
        }
    }

    /// What holds of a value at the present point of the walk.
    pub fn fact(&self, value: Value) -> Fact {
        match value {
            Value::Var(var) => self.walk.refined[var].unwrap_or(self.defined[var]),
            Value::Const(constant) => Fact::exactly(constant),
        }
    }

    fn visit(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        for inst in &data.insts {
            if let Some(result) = inst.result {
                self.defined[result] = self.result(&inst.op, self.function.type_of(result));
            }
            match inst.op {
                Op::Check(_, ok) => {
                    self.learn(block, self.assuming(ok, true).unwrap_or_default(), false)
                }
                Op::Load(place) | Op::Store(place, _) => self.learn_bounds(block, place),
                Op::Compare(_, a, b) | Op::Binary(BinaryOp::And | BinaryOp::RemU, a, b) => {
                    let (of_a, of_b) = (self.fact(a), self.fact(b));
                    self.limits.note(a, of_b);
                    self.limits.note(b, of_a);
                }
                _ => {}
            }
        }
        match &data.terminator {
            Terminator::Jump(edge) => self.follow(block, edge, Some(Lessons::new())),
            Terminator::Branch(condition, yes, no) => {
                self.follow(block, yes, self.assuming(*condition, true));
                self.follow(block, no, self.assuming(*condition, false));
            }
            Terminator::Switch(subject, cases, rest) => {
                let ty = self.function.type_of(*subject);
                let mut others = Some(self.fact(*subject));
                for (number, edge) in cases {
                    let case = Fact::exactly(Const::new(ty, *number));
                    self.follow(block, edge, self.given(*subject, case));
                    others = others.and_then(|fact| fact.assuming(Condition::Ne, case));
                }
                self.follow(block, rest, others.and_then(|fact| self.given(*subject, fact)));
            }
            Terminator::Return(_) | Terminator::Unreachable => {}
        }
    }

    fn result(&self, op: &Op, ty: Type) -> Fact {
        let known = match Expr::of(op) {
            Some(Expr::Binary(op, a, b)) => Some(Fact::binary(op, self.fact(a), self.fact(b))),
            Some(Expr::Convert(conversion, value)) => {
                Some(self.fact(value).converted(conversion, ty))
            }
            Some(Expr::Compare(condition, a, b)) => {
                Fact::decide(condition, self.fact(a), self.fact(b))
                    .map(|truth| Fact::exactly(Const::new(ty, truth)))
            }
            None => self.summary.result_of(op),
        };
        known.unwrap_or(Fact::unknown(ty))
    }

    /// Takes an edge, unless there are no lessons because its condition cannot hold.
    fn follow(&mut self, from: Block, edge: &Edge, lessons: Option<Lessons>) {
        let Some(lessons) = lessons else { return };
        let is_back_edge = self.cfg.is_back_edge(from, edge.block);
        for (&param, &arg) in self.function.blocks[edge.block].params.iter().zip(&edge.args) {
            let learnt = lessons.iter().rev().find(|lesson| arg == lesson.0.into());
            let fact = learnt.map_or_else(|| self.fact(arg), |lesson| lesson.1);
            let all = if is_back_edge {
                &mut self.returning[param]
            } else {
                &mut self.walk.arriving[param]
            };
            *all = Some(all.map_or(fact, |others| others.join(fact)));
        }
        self.walk.reached[edge.block] = true;
        if !is_back_edge && self.entrances[edge.block] == 1 {
            self.walk.lessons[edge.block] = lessons;
        }
    }
}
