//! Makes a loop that only copies or fills arrays do several elements a turn. Their loads and saves
//! then merge, so the loop is several times faster and hardly larger.

use crate::select::FILL;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::{Cfg, Loops};
use terzet_ir::*;

/// More would leave too few registers for the residents.
const BYTES_PER_TURN: u32 = 4;
/// So many zeros are written by straight-line code, from all the registers.
const FILLED_BYTES: std::ops::RangeInclusive<u32> = 48..=255;

pub fn widen_copy_loops(program: &mut Program) {
    for func in program.functions.keys() {
        let function = &program.functions[func];
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let counts = terzet_passes::counting(function, &cfg, &loops);
        let uses = function.use_counts();
        let plans = loops.all.iter().filter_map(|(of, data)| {
            let (&[block], trips) = (data.blocks.as_slice(), counts[of].trips?) else {
                return None;
            };
            let body = &function.blocks[block];
            (body.terminator.edges()[0].block == block).then_some(())?;
            let widest = widest_element(program, function, body, |var| uses[var])?;
            let zeroed = zeroed_from(function, &cfg, block).filter(|_| widest == 1);
            Some((block, trips, widest, zeroed.filter(|_| FILLED_BYTES.contains(&trips))))
        });
        for (block, trips, widest, zeroed) in plans.collect::<Vec<_>>() {
            if let Some(start) = zeroed {
                fill(program, func, block, start, trips);
            } else if let Some(turns) = (2..=BYTES_PER_TURN / widest).rfind(|it| trips % it == 0) {
                widen(&mut program.functions[func], block, turns);
            }
        }
    }
}

/// The first place, if the loop stores only zeros, in one field and from a constant index on.
fn zeroed_from(function: &Function, cfg: &Cfg, block: Block) -> Option<Place> {
    let body = &function.blocks[block];
    let accesses = body.insts.iter().filter(|inst| !inst.op.places().is_empty());
    let Op::Store(place, Value::Const(value)) = accesses.exactly_one().ok()?.op else {
        return None;
    };
    let counter = body.params.iter().position(|&param| place.operand() == Some(param.into()))?;
    let before =
        cfg.predecessors(block).iter().filter(|&&from| from != block).exactly_one().ok()?;
    let edges = function.blocks[*before].terminator.edges().into_iter();
    let first =
        edges.filter(|edge| edge.block == block).exactly_one().ok()?.args[counter].as_const()?;
    let start = first.unsigned().checked_add_signed(place.offset)?;
    (value.unsigned() == 0).then_some(Place::fixed(place.field, start))
}

/// Replaces the loop with an intrinsic that no source can name.
fn fill(program: &mut Program, func: Func, block: Block, start: Place, bytes: u32) {
    let body = &mut program.functions[func].blocks[block];
    let span = body.insts[0].span;
    let foreign = program.foreigns.push(ForeignData {
        name: FILL.into(),
        kind: ForeignKind::Intrinsic,
        params: vec![Param::Writes, Param::Value(Type::I8)],
        result: None,
        ends_tick: false,
        body: None,
        span,
    });
    let args = vec![Arg::Place(start), Arg::Value(Value::int(Type::I8, bytes))];
    body.insts = vec![Inst { result: None, op: Op::Foreign(foreign, args), span }];
    let onward = body.terminator.edges()[1].clone();
    body.terminator = Terminator::Jump(onward);
}

/// What a variable of the loop is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It goes up by one each turn, and wraps after this many.
    Index(u32),
    Element,
    /// A counter's next value, or the test of one.
    Control,
    Other,
}

/// The bytes in the widest element that the loop moves, if moving elements is all that it does.
fn widest_element(
    program: &Program,
    function: &Function,
    body: &BlockData,
    uses: impl Fn(Var) -> u32,
) -> Option<u32> {
    let Terminator::Branch(test, again, _) = &body.terminator else { return None };
    let mut roles = FxHashMap::<Value, Role>::default();
    for (&param, &next) in body.params.iter().zip(&again.args) {
        let step = body
            .insts
            .iter()
            .find_map(|inst| step_of(inst, param).filter(|_| inst.result == next.as_var()))?;
        let period = function.type_of(param).mask();
        roles.insert(
            param.into(),
            if step.unsigned() == 1 { Role::Index(period) } else { Role::Other },
        );
        roles.insert(next, Role::Control);
    }
    let (mut fields, mut widest) = (Vec::new(), None);
    for inst in &body.insts {
        let role = |value: Value| roles.get(&value).copied();
        let role = match (&inst.op, inst.op.places().first()) {
            _ if inst.result.is_some_and(|it| again.args.contains(&it.into())) => continue,
            (&Op::Compare(_, next, limit), _)
                if role(next) == Some(Role::Control) && role(limit).is_none() =>
            {
                Role::Control
            }
            (&Op::Binary(BinaryOp::Add, a, b), _) if role(a).is_none() != role(b).is_none() => {
                role(a).or(role(b)).filter(|role| matches!(role, Role::Index(_)))?
            }
            (&Op::Store(_, value), _) if role(value).is_some_and(|it| it != Role::Element) => {
                return None;
            }
            (Op::Load(_) | Op::Store(..), Some(place)) => {
                // An index that stays inside a shorter field cannot wrap.
                let (Role::Index(period), data) =
                    (role(place.operand()?)?, &program.fields[place.field])
                else {
                    return None;
                };
                (data.len <= period && !fields.contains(&place.field)).then_some(())?;
                fields.push(place.field);
                widest = widest.max(Some(data.ty.bytes()));
                Role::Element
            }
            _ => return None,
        };
        roles.extend(inst.result.map(|result| (result.into(), role)));
    }
    let inside = body
        .insts
        .iter()
        .flat_map(|inst| inst.op.operands())
        .chain([*test])
        .chain(again.args.clone());
    let uses_inside = inside.filter(|value| roles.contains_key(value)).count() as u32;
    let is_private =
        roles.keys().filter_map(|value| value.as_var()).map(uses).sum::<u32>() == uses_inside;
    widest.filter(|_| is_private)
}

fn step_of(inst: &Inst, counter: Var) -> Option<Const> {
    match inst.op {
        Op::Binary(BinaryOp::Add, Value::Var(var), Value::Const(step)) if var == counter => {
            Some(step)
        }
        _ => None,
    }
}

fn widen(function: &mut Function, block: Block, turns: u32) {
    let nexts = function.blocks[block].terminator.edges()[0].args.clone();
    let mut elements = FxHashMap::<(Value, u32), Value>::default();
    for mut inst in std::mem::take(&mut function.blocks[block].insts) {
        let (result, span) = (inst.result.map(Value::Var), inst.span);
        if let Op::Binary(_, _, Value::Const(step)) = &mut inst.op
            && result.is_some_and(|result| nexts.contains(&result))
        {
            *step = Const::new(step.ty(), step.unsigned().wrapping_mul(turns));
        }
        let op = inst.op.clone();
        function.blocks[block].insts.push(inst);
        for turn in 1..turns {
            let further = |place: Place| Place { offset: place.offset + turn as i32, ..place };
            match (&op, result) {
                (&Op::Load(place), Some(first)) => {
                    let load = Op::Load(further(place));
                    elements.insert(
                        (first, turn),
                        function.compute(block, function.type_of(first), load, span),
                    );
                }
                (&Op::Store(place, value), _) => {
                    let value = elements.get(&(value, turn)).copied().unwrap_or(value);
                    function.perform(block, Op::Store(further(place), value), span);
                }
                _ => {}
            }
        }
    }
}
