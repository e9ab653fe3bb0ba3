//! Turns IR into operations on cells: control flow, memory and calls.

use super::counted::Counted;
use super::dictionary::{Dictionary, Signature};
use super::forms::{ANY, Form, Needs, plain_form, refined};
use super::graph::{End, Graph, Item, ItemData, Jump, Operand, Operation, Steps, Touch};
use super::shape::Shape;
use crate::primitive::Primitive::*;
use crate::threaded::{Step, Word};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use terzet_ir::analysis::Cfg;
use terzet_ir::{
    Arg, Block, Conversion, Edge, Func, Function, Inst, Op, Place, Span, Terminator, Type, Value,
    Var,
};
use terzet_passes::{Fact, Facts, Interval};

/// An operand, and the signed cells that it may be.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub operand: Operand,
    pub range: Interval,
}

impl Cell {
    pub fn number(number: i64) -> Cell {
        let number = number as i32;
        Cell {
            operand: Operand::Number(number),
            range: Interval::new(number.into(), number.into()),
        }
    }

    fn address(word: Word, offset: i32) -> Cell {
        Cell { operand: Operand::Address(word, offset), range: ANY }
    }

    pub fn as_number(self) -> Option<i64> {
        if let Operand::Number(number) = self.operand { Some(number.into()) } else { None }
    }
}

pub struct Lowering<'a, 'p> {
    pub dictionary: &'a mut Dictionary<'p>,
    pub function: &'a Function,
    shape: &'a Shape,
    facts: &'a Facts,
    needs: Needs,
    graph: Graph,
    cells: SecondaryMap<Var, Option<Cell>>,
    /// The addresses that loads have left for stores later in the block.
    pub addresses: FxHashMap<Place, Cell>,
    block: Block,
    span: Span,
}

pub fn lower(
    func: Func,
    function: &Function,
    cfg: &Cfg,
    shape: &Shape,
    facts: &Facts,
    dictionary: &mut Dictionary,
) -> (Graph, Signature) {
    let needs = Needs::of(function, cfg, &shape.loops, facts, dictionary);
    let is_plain = dictionary.takes_plain_forms(func);
    let gives_plain =
        is_plain || (dictionary.gives_plain_form(func) && function.result != Some(Type::Bool));
    let form = |&param: &Var| match is_plain {
        true => Some(plain_form(function.type_of(param))),
        false => needs.wishes[param],
    };
    let mut signature =
        Signature { params: function.params().iter().map(form).collect(), result: None };
    let (graph, cells) = (Graph::default(), SecondaryMap::new());
    let (block, span) = (Function::ENTRY, function.span);
    let mut lowering = Lowering {
        dictionary,
        function,
        shape,
        facts,
        needs,
        graph,
        cells,
        addresses: FxHashMap::default(),
        block,
        span,
    };
    for (&param, &form) in function.params().iter().zip(&signature.params) {
        let item = lowering.param(param, Form::cells(form, function.type_of(param)));
        lowering.graph.params.push(item);
    }
    for &block in cfg.order() {
        lowering.block = block;
        lowering.instructions();
        let end = lowering.end(gives_plain, &mut signature);
        let node = &mut lowering.graph.nodes[block];
        (node.end, node.span) = (end, lowering.span);
    }
    (lowering.graph, signature)
}

impl Lowering<'_, '_> {
    pub fn emit(&mut self, inputs: &[Cell], steps: &[Step], range: Interval) -> Cell {
        self.compute(inputs, steps, Touch::Nothing, range)
    }

    pub fn compute(
        &mut self,
        inputs: &[Cell],
        steps: &[Step],
        touch: Touch,
        range: Interval,
    ) -> Cell {
        let result = self.graph.items.push(ItemData::default());
        self.append(inputs, steps, touch, Some(result));
        Cell { operand: Operand::Item(result), range: if range.within(ANY) { range } else { ANY } }
    }

    pub fn append(&mut self, inputs: &[Cell], steps: &[Step], touch: Touch, result: Option<Item>) {
        let inputs = inputs.iter().map(|&input| self.operand(input)).collect();
        let (steps, span, early) = (Steps::from_slice(steps), self.span, SmallVec::new());
        let operation = Operation { inputs, steps, result, touch, span, early };
        self.graph.nodes[self.block].operations.push(operation);
    }

    /// A loop's index is read from the return stack wherever it is in reach.
    pub fn operand(&self, cell: Cell) -> Operand {
        let is_it = |index| self.cells[index].is_some_and(|it| it.operand == cell.operand);
        let depth = self.shape.indices(self.block).iter().position(|of| is_it(of.index));
        depth.map_or(cell.operand, |depth| Operand::Index(2 * depth as u8))
    }

    /// The item of a block parameter, which may now also be one of `range`.
    fn param(&mut self, var: Var, range: Interval) -> Item {
        if let Some(Cell { operand: Operand::Item(item), range: known }) = &mut self.cells[var] {
            *known = known.hull(range);
            return *item;
        }
        let name = self.function.vars[var].name.clone();
        let hint = (self.function.type_of(var) == Type::Bool).then(|| "flag".into());
        let item = self.graph.items.push(ItemData { name, hint, ..ItemData::default() });
        self.cells[var] = Some(Cell { operand: Operand::Item(item), range });
        item
    }

    fn fact(&self, value: Value) -> Fact {
        // The blocks on a loop's exits are newer than the facts.
        match self.facts.reaches(self.block) {
            true => self.facts.at(value, self.block),
            false => self.facts.of(value),
        }
    }

    /// A value in whatever form it has.
    pub fn cell(&self, value: Value) -> Cell {
        let var = match value {
            Value::Const(constant) => return Cell::number(constant.signed().into()),
            Value::Var(var) => var,
        };
        let mut cell = self.cells[var].expect("a definition dominates its uses");
        let fact = self.fact(value);
        if fact.ty != Type::Bool && cell.as_number().is_none() {
            cell.range = refined(refined(cell.range, fact.unsigned, fact.ty), fact.signed, fact.ty);
        }
        let is_known = cell.range.min == cell.range.max && !self.is_address(value);
        if is_known { Cell::number(cell.range.min) } else { cell }
    }

    pub fn formed(&mut self, value: Value, form: Form) -> Cell {
        let ty = self.function.type_of(value);
        let mut cell = self.normalised(self.cell(value), ty, form);
        if ty != Type::Bool && cell.as_number().is_none() {
            cell.range = refined(cell.range, form.range(self.fact(value)), ty);
        }
        cell
    }

    fn in_form(&mut self, value: Value, form: Option<Form>) -> Cell {
        match form {
            Some(form) => self.formed(value, form),
            None => self.cell(value),
        }
    }

    fn plain(&mut self, value: Value) -> Cell {
        self.formed(value, plain_form(self.function.type_of(value)))
    }

    fn instructions(&mut self) {
        if self.shape.headed_by(self.block).is_some_and(|shape| shape.counted.is_some()) {
            return;
        }
        self.recover_index();
        let insts = &self.function.blocks[self.block].insts;
        for (position, inst) in insts.iter().enumerate() {
            self.span = inst.span;
            if let (Some(cell), Some(result)) =
                (self.instruction(inst, &insts[position + 1..]), inst.result)
            {
                self.define(result, &inst.op, cell);
            }
        }
    }

    /// After `LOOP` the index is gone, but it would be at the limit.
    fn recover_index(&mut self) {
        let owner = self.shape.owner(self.block).filter(|_| self.shape.is_main_exit(self.block));
        let counted = owner.and_then(|of| self.shape.shapes[of].counted.as_ref());
        if let Some(counted) = counted.filter(|counted| counted.is_used_after) {
            let limit = self.formed(counted.limit, counted.form);
            let limit = self.add_number(limit, counted.final_bias());
            let item = self.param(counted.index, counted.range);
            self.append(&[limit], &[], Touch::Nothing, Some(item));
        }
    }

    /// The limit and the start of a `DO` loop.
    fn bounds(&mut self, counted: &Counted, start: Value) -> [Cell; 2] {
        let Some(turns) = counted.turns else {
            let limit = self.bound(counted, counted.limit, counted.limit_bias());
            return [limit, self.bound(counted, start, 0)];
        };
        let (start, turns) = (self.bound(counted, start, 0), self.formed(turns, Form::Zero));
        let limit = match turns.as_number() {
            Some(turns) => self.add_number(start, turns),
            None => self.emit(&[start, turns], &[Add.into()], ANY),
        };
        [limit, start]
    }

    fn bound(&mut self, counted: &Counted, value: Value, bias: i64) -> Cell {
        let number = self.formed(value, counted.form);
        let Some((field, offset)) = counted.walks else { return self.add_number(number, bias) };
        let (word, offset) = (self.dictionary.field(field), offset + bias as i32);
        match number.as_number() {
            Some(number) => Cell::address(word, offset + number as i32),
            None => self.emit(&[number], &[Step::Address(word, offset), Add.into()], ANY),
        }
    }

    /// Whether it is the index of a loop that runs through addresses.
    pub fn is_address(&self, value: Value) -> bool {
        let mut loops =
            self.shape.around(self.block).filter_map(|of| self.shape.shapes[of].counted.as_ref());
        loops.any(|counted| counted.walks.is_some() && value == counted.index.into())
    }

    /// Whether a value that is not yet defined will be below 32,768.
    pub fn is_small(&self, var: Var) -> bool {
        self.facts.of(var).is_non_negative()
    }

    /// A mask that several uses need is applied once, here.
    fn define(&mut self, var: Var, op: &Op, cell: Cell) {
        let hint = self.hint(var, op);
        self.cells[var] = Some(cell);
        let (ty, range) = (self.function.type_of(var), self.cell(var.into()).range);
        let lacking = self.needs.uses[var].iter().filter(|&&(form, valid)| {
            !refined(range, valid, ty).within(Form::cells(Some(form), ty))
        });
        let has_wrapped = ty != Type::Bool && range.max - range.min > i64::from(ty.mask());
        let equalities = if has_wrapped { self.needs.equalities[var] } else { 0 };
        let lacking = lacking.map(|it| it.0).chain(std::iter::repeat_n(Form::Zero, equalities));
        if let [form, _] = lacking.take(2).collect::<Vec<_>>()[..] {
            self.cells[var] = Some(self.formed(var.into(), form));
        }
        for item in [Some(cell), self.cells[var]].iter().filter_map(|cell| (*cell)?.operand.item())
        {
            let data = &mut self.graph.items[item];
            data.name = data.name.take().or(self.function.vars[var].name.clone());
            data.hint = data.hint.take().or(hint.clone());
        }
    }

    /// A value is called after the variable that it was read from, or else after an operand.
    fn hint(&self, var: Var, op: &Op) -> Option<Arc<str>> {
        let label = |value: Value| {
            let item = self.cells[value.as_var()?]?.operand.item()?;
            self.graph.items[item].label().map(Arc::from)
        };
        let program = self.dictionary.program;
        match op {
            _ if self.function.type_of(var) == Type::Bool => Some("flag".into()),
            Op::Load(place) => program.fields[place.field].name.rsplit('.').next().map(Arc::from),
            Op::Call(callee, _) => {
                program.functions[*callee].name.rsplit('.').next().map(Arc::from)
            }
            _ => op.operands().into_iter().find_map(label),
        }
    }

    fn instruction(&mut self, inst: &Inst, later: &[Inst]) -> Option<Cell> {
        let wish = inst.result.and_then(|result| self.needs.wishes[result]);
        let ty = inst.result.map_or(Type::Bool, |result| self.function.type_of(result));
        match &inst.op {
            Op::Binary(op, a, b) => Some(self.binary(*op, *a, *b, wish)),
            Op::Compare(condition, a, b) => Some(self.compare(*condition, *a, *b)),
            Op::Convert(conversion, value) => {
                let cell = match conversion {
                    Conversion::ZeroExtend => self.formed(*value, Form::Zero),
                    Conversion::SignExtend => self.formed(*value, Form::Sign),
                    Conversion::Truncate => self.cell(*value),
                };
                Some(cell)
            }
            Op::Opaque(value) => {
                let cell = self.plain(*value);
                Some(self.emit(&[cell], &[], Form::cells(Some(plain_form(ty)), ty)))
            }
            Op::Load(place) => Some(self.load(place, inst.result?, wish, later)),
            Op::Store(place, value) => {
                self.store(place, *value);
                None
            }
            Op::Address(_) => unreachable!("only a back end makes addresses"),
            Op::Declare(_) => None,
            Op::Check(fault, value) => {
                let steps = [IsZero.into(), Step::If, Step::Fault(*fault), Step::Then];
                self.append(&[self.cell(*value)], &steps, Touch::Device, None);
                None
            }
            Op::Call(..) | Op::Dispatch(..) | Op::Foreign(..) => self.call(inst),
        }
    }

    fn call(&mut self, inst: &Inst) -> Option<Cell> {
        let result = inst.result.map(|result| self.function.type_of(result));
        let mut range = result.map(|ty| Form::cells(Some(plain_form(ty)), ty));
        let (inputs, step): (Vec<Cell>, Step) = match &inst.op {
            Op::Call(callee, args) => {
                let signature = self.dictionary.signature(*callee).clone();
                range = signature.result.or(range);
                let args = args.iter().zip(signature.params);
                let inputs = args.map(|(&arg, form)| self.in_form(arg, form)).collect();
                (inputs, Step::Call(self.dictionary.function(*callee)))
            }
            Op::Dispatch(table, number, args) => {
                let mut inputs: Vec<Cell> = args.iter().map(|&arg| self.plain(arg)).collect();
                let number = self.plain(*number);
                let tokens = Step::Address(self.dictionary.table(*table), 0);
                let steps = [ShiftLeft(1).into(), tokens, Add.into(), FetchSignedWord.into()];
                inputs.push(self.emit(&[number], &steps, ANY));
                (inputs, Execute.into())
            }
            Op::Foreign(foreign, args) => {
                let inputs = args.iter().map(|arg| match arg {
                    Arg::Value(value) => self.plain(*value),
                    Arg::Place(place) => {
                        let (index, steps) = self.address(place, false);
                        match steps[..] {
                            [Step::Address(word, at)] => Cell::address(word, at),
                            _ => self.emit(index.as_slice(), &steps, ANY),
                        }
                    }
                });
                (inputs.collect(), self.dictionary.intrinsic(*foreign))
            }
            _ => unreachable!("it is a call"),
        };
        let touch =
            if self.dictionary.may_write(&inst.op) { Touch::Anything } else { Touch::Device };
        if range.is_none() {
            self.append(&inputs, &[step], touch, None);
        }
        range.map(|range| self.compute(&inputs, &[step], touch, range))
    }

    fn end(&mut self, is_plain: bool, signature: &mut Signature) -> End {
        let data = &self.function.blocks[self.block];
        self.span = data.terminator_span;
        if let Some(shape) = self.shape.headed_by(self.block)
            && let (Some(counted), Some(done)) = (&shape.counted, shape.main_exit)
        {
            return End::Counted { body: counted.body, done };
        }
        match &data.terminator {
            Terminator::Jump(edge) => End::Jump(self.jump(edge)),
            Terminator::Branch(flag, yes, no) => {
                self.append(&[self.cell(*flag)], &[], Touch::Device, None);
                End::Branch(yes.block, no.block)
            }
            Terminator::Switch(subject, cases, rest) => {
                let selector = self.formed(*subject, Form::Zero);
                self.append(&[selector], &[], Touch::Device, None);
                let cases = cases.iter().map(|(value, edge)| (*value as i32, edge.block));
                End::Case(cases.collect(), rest.block)
            }
            Terminator::Return(None) => End::Return(None),
            Terminator::Return(Some(value)) => {
                let is_plain = is_plain || value.as_const().is_some();
                let cell = if is_plain { self.plain(*value) } else { self.cell(*value) };
                signature.result = Some(signature.result.unwrap_or(cell.range).hull(cell.range));
                End::Return(Some(self.operand(cell)))
            }
            Terminator::Unreachable => End::Unreachable,
        }
    }

    fn jump(&mut self, edge: &Edge) -> Jump {
        let header = self.shape.headed_by(edge.block);
        let counted = header.and_then(|shape| shape.counted.as_ref());
        let mut jump = Jump { to: edge.block, moves: Vec::new(), controls: Vec::new() };
        for (&param, &arg) in self.function.blocks[edge.block].params.iter().zip(&edge.args) {
            let (ty, wish) = (self.function.type_of(param), self.needs.wishes[param]);
            if let Some(counted) = counted.filter(|counted| counted.index == param) {
                if self.cells[param].is_none() {
                    if counted.bounds.is_none() {
                        jump.controls = self.bounds(counted, arg).map(|it| self.operand(it)).into();
                    }
                    let beyond = counted.range.shifted(if counted.is_downward { -1 } else { 1 });
                    self.param(param, counted.range.hull(beyond));
                } else if counted.step.as_const().is_none() {
                    let step = self.formed(counted.step, counted.form);
                    jump.controls = vec![self.operand(step)];
                }
                continue;
            }
            let cell = self.in_form(arg, wish.or(arg.as_const().map(|_| plain_form(ty))));
            let range = if header.is_some() { Form::cells(wish, ty) } else { cell.range };
            jump.moves.push((self.param(param, range), self.operand(cell)));
        }
        // An index that is about to be out of reach goes on as an ordinary item.
        let still_reached = self.shape.indices(edge.block);
        for (depth, of) in self.shape.indices(self.block).into_iter().enumerate() {
            if still_reached.iter().all(|other| other.index != of.index) {
                jump.moves.push((self.param(of.index, of.range), Operand::Index(2 * depth as u8)));
            }
        }
        jump
    }
}
