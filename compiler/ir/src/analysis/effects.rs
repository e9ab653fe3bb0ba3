//! What each function and instruction may read and write.

use super::CallGraph;
use crate::{Arg, Field, ForeignKind, Func, Linkage, Op, Param, Program};
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;

#[derive(Clone, Debug, Default)]
pub struct FieldSet(FixedBitSet);

impl FieldSet {
    #[inline]
    pub fn contains(&self, field: Field) -> bool {
        self.0.contains(field.index())
    }

    pub fn insert(&mut self, field: Field) {
        self.0.grow_and_insert(field.index());
    }

    pub fn add_all(&mut self, other: &FieldSet) {
        self.0.union_with(&other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn iter(&self) -> impl Iterator<Item = Field> + '_ {
        self.0.ones().map(Field::new)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// The end of a tick counts as reading every traced field.
    pub reads: FieldSet,
    /// Declaring a local counts as writing it.
    pub writes: FieldSet,
    /// It may fault, or use a device or a volatile field, so it keeps its place among its like.
    pub ordered: bool,
    pub ends_tick: bool,
}

impl Effect {
    pub fn add_all(&mut self, other: &Effect) {
        self.reads.add_all(&other.reads);
        self.writes.add_all(&other.writes);
        self.ordered |= other.ordered;
        self.ends_tick |= other.ends_tick;
    }
}

#[derive(Clone, Debug)]
pub struct Effects {
    functions: SecondaryMap<Func, Effect>,
    tick: Effect,
    /// Linked assembly may use any exported object, and do whatever an exported function does.
    assembly: Effect,
}

impl Effects {
    pub fn of(program: &Program, calls: &CallGraph) -> Effects {
        let mut tick = Effect { ends_tick: true, ..Effect::default() };
        for (field, _) in program.fields.iter().filter(|(_, data)| data.traced) {
            tick.reads.insert(field);
        }
        let mut assembly = Effect::default();
        let exported = program.objects.values().filter(|it| it.sharing.is_exported());
        for &field in exported.flat_map(|it| &it.fields) {
            assembly.reads.insert(field);
            assembly.writes.insert(field);
        }
        let mut effects = Effects { functions: SecondaryMap::new(), tick, assembly };
        effects.summarise(program, calls);
        let exports: Vec<_> = program.with_linkage(Linkage::Export).collect();
        if !exports.is_empty() {
            for export in exports {
                effects.assembly.add_all(&effects.functions[export]);
            }
            effects.summarise(program, calls);
        }
        effects
    }

    fn summarise(&mut self, program: &Program, calls: &CallGraph) {
        for &func in calls.bottom_up() {
            let mut effect = Effect::default();
            for inst in program.functions[func].insts() {
                self.add_op(program, &inst.op, &mut effect);
            }
            self.functions[func] = effect;
        }
    }

    /// Includes all that the function calls.
    pub fn of_function(&self, func: Func) -> &Effect {
        &self.functions[func]
    }

    pub fn of_op(&self, program: &Program, op: &Op) -> Effect {
        let mut effect = Effect::default();
        self.add_op(program, op, &mut effect);
        effect
    }

    /// Adds what `op` may do to `effect`.
    pub fn add_op(&self, program: &Program, op: &Op, effect: &mut Effect) {
        match op {
            Op::Load(place) => {
                effect.reads.insert(place.field);
                effect.ordered |= program.is_volatile(place.field);
            }
            Op::Store(place, _) | Op::Fill { to: place, .. } => {
                effect.writes.insert(place.field);
                effect.ordered |= program.is_volatile(place.field);
            }
            Op::Copy { to, from, .. } => {
                effect.reads.insert(from.field);
                effect.writes.insert(to.field);
                effect.ordered |= program.is_volatile(from.field) || program.is_volatile(to.field);
            }
            Op::Declare(object) => {
                program.objects[*object]
                    .fields
                    .iter()
                    .for_each(|&field| effect.writes.insert(field));
            }
            Op::Call(..) | Op::Dispatch(..) => {
                program
                    .callees(op)
                    .iter()
                    .for_each(|&callee| effect.add_all(&self.functions[callee]));
            }
            Op::Foreign(callee, args) => {
                let callee = &program.foreigns[*callee];
                effect.ordered = true;
                for (arg, param) in args.iter().zip(&callee.params) {
                    if let Arg::Place(place) = arg {
                        effect.reads.insert(place.field);
                        if *param == Param::Writes {
                            effect.writes.insert(place.field);
                        }
                    }
                }
                if callee.ends_tick {
                    effect.add_all(&self.tick);
                }
                if callee.kind == ForeignKind::Extern {
                    effect.add_all(&self.assembly);
                }
            }
            Op::Check(..) => effect.ordered = true,
            Op::Binary(..)
            | Op::Compare(..)
            | Op::Convert(..)
            | Op::Select(..)
            | Op::Opaque(_)
            | Op::Address(_) => {}
        }
    }
}
