//! Turns the elements of local objects into SSA values.

use crate::edit::{Replacements, Slots};
use std::collections::BTreeMap;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Field, Function, Index, Op, Program, Value, Var, VarData};

/// Takes the accesses to chosen fields that have no index. No other may depend on them.
pub fn promote_locals(
    function: &mut Function,
    program: &Program,
    is_chosen: impl Fn(Field) -> bool,
) -> bool {
    let mut elements = BTreeMap::<(Field, i32), Var>::new();
    let places: Vec<_> = function
        .insts()
        .flat_map(|inst| inst.op.places())
        .filter(|place| place.index == Index::None && is_chosen(place.field))
        .collect();
    for place in places {
        let data = &program.fields[place.field];
        let slot =
            || function.vars.push(VarData { ty: data.ty, name: Some(data.name.as_str().into()) });
        elements.entry((place.field, place.offset)).or_insert_with(slot);
    }
    if elements.is_empty() {
        return false;
    }
    let (mut slots, mut replacements, mut from_before) =
        (Slots::default(), Replacements::default(), Vec::new());
    for (block, data) in function.blocks.iter_mut() {
        data.insts.retain(|inst| {
            let slot = inst
                .op
                .places()
                .first()
                .filter(|place| place.index == Index::None)
                .and_then(|place| elements.get(&(place.field, place.offset)).copied());
            match (&inst.op, slot, inst.result) {
                (Op::Store(_, value), Some(slot), _) => slots.assign(slot, block, *value),
                (_, Some(slot), Some(result)) => match slots.assigned(slot, block) {
                    Some(value) => replacements.set(result, value),
                    None => from_before.push((result, slot, block)),
                },
                // Any value will do for junk, and this one ends the life of the one before.
                (Op::Declare(object), ..) => {
                    for &field in &program.objects[*object].fields {
                        for (_, &slot) in elements.range((field, i32::MIN)..=(field, i32::MAX)) {
                            slots.assign(slot, block, Value::int(program.fields[field].ty, 0));
                        }
                    }
                }
                _ => {}
            }
            slot.is_none()
        });
    }
    let cfg = Cfg::of(function);
    for (result, slot, block) in from_before {
        replacements.set(result, slots.reaching(function, &cfg, slot, block));
    }
    replacements.apply(function);
    true
}
