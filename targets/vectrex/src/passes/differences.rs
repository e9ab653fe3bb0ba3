//! A subtraction leaves the flags of a comparison. So where a branch compares two values and their
//! difference is wanted too, as in `abs(a - b)`, the subtraction is put just before the branch.

use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::Cfg;
use terzet_ir::{
    BinaryOp, Block, Condition, Const, Conversion, Function, Op, Terminator, Type, Value, Var,
};
use terzet_passes::edit::{Builder, Definitions, Expr, Replacements, rewrite_insts};
use terzet_passes::{Context, remove_dead_code};

pub fn share_differences(function: &mut Function, cx: Context<'_>) -> bool {
    if !function
        .insts()
        .any(|inst| matches!(inst.op, Op::Convert(..) | Op::Binary(BinaryOp::Sub, ..)))
    {
        return false;
    }
    narrow(function);
    remove_dead_code(function, cx);
    let (cfg, uses) = (Cfg::of(function), function.use_counts());
    let mut replacements = Replacements::default();
    for &block in cfg.order() {
        subtract_last(function, &cfg, &uses, block, &mut replacements);
    }
    replacements.apply(function);
    remove_dead_code(function, cx);
    false
}

/// The exact sum or difference of two bytes is a word, but often only a test of it and its low byte
/// matter, as in `min(a + b, 255)`. The byte is then made apart, and the flags answer the test.
fn narrow(function: &mut Function) {
    let (definitions, mut other_uses) = (Definitions::of(function), function.use_counts());
    let is_sign = |op: &Op| matches!(*op, Op::Compare(Condition::LtS | Condition::GeS, _, it) if it == Value::int(Type::I16, 0));
    let subject = |op: &Op| match *op {
        Op::Compare(_, it, Value::Const(_)) | Op::Convert(Conversion::Truncate, it) => it.as_var(),
        _ => None,
    };
    let mut limits = SecondaryMap::<Var, Vec<Const>>::new();
    for inst in
        function.insts().filter(|it| it.result.is_some_and(|it| function.type_of(it) <= Type::I8))
    {
        if let Some(word) = subject(&inst.op) {
            other_uses[word] -= 1;
            if let Op::Compare(_, _, Value::Const(limit)) = inst.op {
                limits[word].push(limit);
            }
        }
    }
    let mut narrowed = SecondaryMap::<Var, Option<(BinaryOp, Conversion, [Value; 3])>>::new();
    let byte =
        |function: &Function, word: Value, extension: Conversion| match definitions.expr(word) {
            Some(Expr::Convert(found, it))
                if found == extension && function.type_of(it) == Type::I8 =>
            {
                Some(it)
            }
            _ => {
                let byte = Const::new(Type::I8, word.as_const()?.unsigned());
                (word == extension.apply(byte, Type::I16).into()).then_some(byte.into())
            }
        };
    rewrite_insts(function, |builder, inst| {
        let (result, op) = (inst.result, inst.op.clone());
        builder.keep(inst);
        if let (Some(word), Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)) = (result, op)
            && builder.function.type_of(word) == Type::I16
            && other_uses[word] == 0
            && let Some(Expr::Convert(extension, _)) = definitions.expr(a)
            && let [limit] = limits[word][..]
            && let [Some(a), Some(b), Some(_)] =
                [a, b, limit.into()].map(|it| byte(builder.function, it, extension))
        {
            narrowed[word] = Some((op, extension, [a, b, builder.binary(op, a, b)]));
        }
    });
    let mut replacements = Replacements::default();
    for inst in function.blocks.values_mut().flat_map(|data| &mut data.insts) {
        let Some((op, extension, [a, b, low])) = subject(&inst.op).and_then(|it| narrowed[it])
        else {
            continue;
        };
        match (&inst.op, inst.result) {
            (&Op::Compare(sign, ..), _) if op == BinaryOp::Sub && is_sign(&inst.op) => {
                let is_signed = extension == Conversion::SignExtend;
                inst.op = Op::Compare(if is_signed { sign } else { sign.unsigned() }, a, b);
            }
            (Op::Convert(..), Some(truncated)) if function.vars[truncated].ty == Type::I8 => {
                replacements.set(truncated, low)
            }
            _ => {}
        }
    }
    replacements.apply(function);
}

fn subtract_last(
    function: &mut Function,
    cfg: &Cfg,
    uses: &SecondaryMap<Var, u32>,
    block: Block,
    replacements: &mut Replacements,
) -> Option<()> {
    use Condition::*;
    let data = &function.blocks[block];
    let Terminator::Branch(Value::Var(outcome), ..) = data.terminator else { return None };
    let test =
        data.insts.iter().rposition(|it| it.result == Some(outcome) && uses[outcome] == 1)?;
    let (condition, a, b) = match data.insts[test].op {
        Op::Compare(it @ (LtU | GeU | LtS | GeS), a, b) => (it, a.as_var()?, b.as_var()?),
        Op::Compare(it @ (GtU | LeU | GtS | LeS), a, b) => (it.swapped(), b.as_var()?, a.as_var()?),
        _ => return None,
    };
    let (ty, [forward, backward]) = (
        function.type_of(a),
        [(a, b), (b, a)].map(|it| Op::Binary(BinaryOp::Sub, it.0.into(), it.1.into())),
    );
    (ty <= Type::I16).then_some(())?;
    let arms = cfg.successors(block).iter().copied().filter(|&it| cfg.predecessors(it) == [block]);
    let mut sites = Vec::new();
    for at in [block].into_iter().chain(arms) {
        for (position, inst) in function.blocks[at].insts.iter().enumerate() {
            if inst.op == forward || inst.op == backward && at != block {
                sites.push((at, position, inst.result?, inst.op == backward));
            }
        }
    }
    // The subtraction uses up `a`, which only pays if it would have been made anyway or `a` is dead.
    let is_sure = sites.iter().any(|it| it.0 == block || it.0 != sites[0].0);
    (is_sure || matches!(sites[..], [(.., false)] if uses[a] == 2)).then_some(())?;
    let is_read = |it: Var| data.insts.iter().any(|inst| inst.op.operands().contains(&it.into()));
    (!sites.iter().any(|it| is_read(it.2))).then_some(())?;

    let difference = Builder::at_end(function, block).compute(ty, forward);
    function.blocks[block].insts[test].op = Op::Compare(condition, a.into(), b.into());
    for (at, position, result, is_backward) in sites {
        match is_backward {
            true => {
                function.blocks[at].insts[position].op =
                    Op::Binary(BinaryOp::Sub, Value::int(ty, 0), difference)
            }
            false => replacements.set(result, difference),
        }
    }
    Some(())
}
