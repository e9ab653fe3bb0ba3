//! Looks at all the uses of each field: drops stores that nobody can notice, moves what never
//! changes to ROM, and turns small locals into SSA values.

use super::locals::promote_locals;
use crate::pipeline::Pipeline;
use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Arg, Field, Func, Index, Op, Param, Place, Program, Storage, Value};

/// A longer local array would make more values than any machine has registers.
const LONGEST_PROMOTED: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Usage {
    is_read: bool,
    /// Some store, or some foreign routine, may give it other than its initial values.
    is_changed: bool,
    /// Some use is not a load or a store of a fixed element.
    is_indexed: bool,
    first_user: Option<Func>,
    is_shared: bool,
}

pub fn simplify_data(pipeline: &mut Pipeline<'_>) {
    let usage = usage(pipeline.program);
    for (field, used) in usage.iter() {
        let data = &pipeline.program.fields[field];
        let is_ram =
            pipeline.program.storage(field) == Storage::Ram && !pipeline.program.is_shared(field);
        if is_ram && used.is_read && !used.is_changed && !data.traced && !data.init.is_empty() {
            move_to_rom(pipeline.program, field);
        }
    }
    pipeline.each_without_costs(|function, cx| {
        let program = cx.program;
        let is_noticed = |field: Field| {
            let is_seen = usage[field].is_read || program.fields[field].traced;
            program.is_shared(field) || (is_seen && usage[field].is_changed)
        };
        let is_promoted = |field: Field| {
            let is_plain =
                !usage[field].is_indexed && !usage[field].is_shared && !program.is_shared(field);
            is_plain
                && program.storage(field) == Storage::Local
                && program.fields[field].len <= LONGEST_PROMOTED
        };
        let mut changed = promote_locals(function, program, is_promoted);
        for data in function.blocks.values_mut() {
            data.insts.retain(|inst| {
                let is_needed = match inst.op {
                    Op::Store(to, _) | Op::Fill { to, .. } => is_noticed(to.field),
                    Op::Copy { to, from, .. } => {
                        is_noticed(to.field) || program.is_shared(from.field)
                    }
                    Op::Declare(object) => (program.objects[object].fields.iter()).any(|&field| {
                        usage[field].is_read && !is_promoted(field) || program.is_shared(field)
                    }),
                    Op::Load(place) => {
                        // The simplifier folds these.
                        changed |= !usage[place.field].is_changed && place.index == Index::None;
                        true
                    }
                    _ => true,
                };
                changed |= !is_needed;
                is_needed
            });
        }
        changed
    });
}

fn usage(program: &Program) -> SecondaryMap<Field, Usage> {
    let mut usage = SecondaryMap::<Field, Usage>::new();
    for &func in CallGraph::of(program).bottom_up() {
        for inst in program.functions[func].insts() {
            let declared = if let Op::Declare(object) = inst.op {
                &program.objects[object].fields[..]
            } else {
                &[]
            };
            for field in
                inst.op.places().iter().map(|place| place.field).chain(declared.iter().copied())
            {
                usage[field].is_shared |= *usage[field].first_user.get_or_insert(func) != func;
            }
            for (position, place) in inst.op.places().into_iter().enumerate() {
                let used = &mut usage[place.field];
                used.is_indexed |=
                    place.index != Index::None || !matches!(inst.op, Op::Load(_) | Op::Store(..));
                match &inst.op {
                    Op::Store(_, value) => {
                        used.is_changed |= !is_initial(program, place, true, *value)
                    }
                    Op::Fill { value, .. } => {
                        used.is_changed |= !is_initial(program, place, false, *value)
                    }
                    Op::Copy { .. } if position == 0 => used.is_changed = true,
                    _ => used.is_read = true,
                }
            }
            if let Op::Foreign(callee, args) = &inst.op {
                for (arg, param) in args.iter().zip(&program.foreigns[*callee].params) {
                    if let (Arg::Place(place), Param::Writes) = (arg, param) {
                        usage[place.field].is_changed = true;
                    }
                }
            }
        }
    }
    usage
}

fn is_initial(program: &Program, place: Place, is_single: bool, value: Value) -> bool {
    let data = &program.fields[place.field];
    let is_decided = (is_single && place.index == Index::None) || data.init.is_empty();
    program.storage(place.field) == Storage::Ram
        && is_decided
        && value == data.initial(place.offset as u32).into()
}

fn move_to_rom(program: &mut Program, field: Field) {
    let old = &mut program.objects[program.fields[field].object];
    if old.fields == [field] {
        old.storage = Storage::Rom;
        return;
    }
    old.fields.retain(|&other| other != field);
    let span = old.span;
    let object = program.add_object(program.fields[field].name.clone(), Storage::Rom, span);
    program.objects[object].fields.push(field);
    program.fields[field].object = object;
}
