//! Refuses the use of a member where it is plain that none of its variants is current.
//!
//! A test of the variant holds until something may assign the enum. What an assignment tells is
//! forgotten at the next branch, which may be a test in disguise, such as `if mob.is_fast()`.

use super::Callers;
use crate::errors::Problem;
use crate::modules::{ItemId, Modules};
use crate::operand::Guard;
use crate::program::Context;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;
use terzet_ir::analysis::{Cfg, Loops};
use terzet_ir::{
    Block, Const, Field, Func, Function, Index, Inst, Linkage, Op, Place, Program, Span, Storage,
    Terminator, Type as Width, Value,
};
use terzet_syntax::ast::ItemKind;

pub struct VariantUse {
    /// Where the current variant is kept.
    pub tag: Place,
    pub guard: Rc<Guard>,
    pub span: Span,
    /// The code is one of several copies, which need not all come this far.
    pub is_copied: bool,
}

/// A block, and the number of its instructions that come first.
type Point = (Block, usize);

/// What lowering notes for this check.
#[derive(Default)]
pub struct VariantFacts {
    pub uses: BTreeMap<Func, Vec<(Point, VariantUse)>>,
    /// The columns of enums that the game's own code reads.
    pub asked: FxHashSet<Field>,
}

#[derive(Clone)]
struct Fact {
    variants: Vec<u32>,
    outlasts_branch: bool,
    /// No branch has come between it and here.
    is_direct: bool,
}

#[derive(Clone, Default)]
struct Known {
    facts: FxHashMap<Place, Fact>,
    /// The last loads of each tag, while they are up to date.
    copies: FxHashMap<Value, Place>,
}

impl Known {
    fn assign(&mut self, tag: Place, variant: u32) {
        let fact = Fact { variants: vec![variant], outlasts_branch: false, is_direct: true };
        self.facts.insert(tag, fact);
    }

    fn forget(&mut self, may_change: impl Fn(&Place) -> bool) {
        self.facts.retain(|tag, _| !may_change(tag));
        self.copies.retain(|_, tag| !may_change(tag));
    }

    fn merge(&mut self, other: &Known) {
        self.copies.retain(|copy, _| other.copies.contains_key(copy));
        self.facts.retain(|tag, fact| {
            let Some(other) = other.facts.get(tag) else { return false };
            fact.variants = fact.variants.iter().merge(&other.variants).dedup().copied().collect();
            fact.outlasts_branch &= other.outlasts_branch;
            fact.is_direct &= other.is_direct;
            true
        });
    }
}

/// A column of variants that only this program's own order of events changes.
struct Tags {
    variants: u32,
    writers: FxHashSet<Func>,
}

impl Context<'_> {
    pub fn wrong_variant(&self, guard: &Guard, current: &[u32]) -> Problem {
        let name = |&variant: &u32| {
            format!("{}.{}", guard.owner.name, self.variant(&guard.owner, variant).name.text)
        };
        Problem::WrongVariant {
            member: guard.member.to_string(),
            owners: guard.variants.iter().map(name).collect(),
            current: current.iter().map(name).collect(),
        }
    }

    pub(super) fn check_variant_uses(&mut self, callers: &Callers) {
        let uses = std::mem::take(&mut self.variant_facts.uses);
        let guards = uses.values().flatten().map(|(_, it)| &it.guard).unique_by(|it| it.tags);
        if uses.is_empty() {
            return;
        }
        let hook = self.frame_hook().map(|hook| hook.1);
        let mut writers = SecondaryMap::<Field, Vec<Func>>::new();
        for (func, function) in &self.program.functions {
            function
                .insts()
                .flat_map(|inst| changed(&inst.op))
                .for_each(|it| writers[it].push(func));
        }
        let writers = |guard: &Guard| callers.reaching(writers[guard.tags].clone());
        let columns: FxHashMap<_, _> = guards
            .filter_map(|guard| Some((guard.tags, self.tags(guard, hook, writers(guard))?)))
            .collect();
        let main = self.modules.function(Modules::ROOT, "main");
        let mut wrong = Vec::new();
        for (func, uses) in &uses {
            let (item, mut known) = (self.instances.records[func].item, Known::default());
            let is_test = matches!(self.modules.item(item).kind, ItemKind::Test { .. });
            for tag in uses.iter().map(|it| it.1.tag).filter(|_| is_test || Some(item) == main) {
                if tag.index == Index::None
                    && self.program.storage(tag.field) == Storage::Ram
                    && columns.contains_key(&tag.field)
                {
                    let start = self.program.fields[tag.field].initial(tag.offset as u32);
                    known.assign(tag, start.unsigned());
                }
            }
            wrong.extend(Walk::new(&self.program, *func, &columns).wrong_uses(uses, known));
        }
        let ever: FxHashMap<_, _> =
            columns.keys().filter_map(|&tags| Some((tags, self.variants_ever(tags)?))).collect();
        for (&func, uses) in &uses {
            for (_, used) in uses {
                if let Some(ever) = ever.get(&used.tag.field)
                    && !ever.iter().any(|&variant| used.guard.admits(variant))
                    && !self.names_a_variant(&used.guard)
                    && main.is_some_and(|main| self.is_called_by(func, main, callers))
                {
                    wrong.push((used, ever.clone()));
                }
            }
        }
        // `x.n += 1` is a read and a write, which start at one place.
        let start = |used: &VariantUse| (used.span.file, used.span.start);
        for (used, current) in wrong.into_iter().unique_by(|it| start(it.0)) {
            self.report(used.span, self.wrong_variant(&used.guard, &current));
        }
    }

    fn tags(&self, guard: &Guard, hook: Option<ItemId>, writers: FxHashSet<Func>) -> Option<Tags> {
        let program = &self.program;
        let runs_unseen = |func: &Func| {
            matches!(program.functions[*func].linkage, Linkage::Interrupt | Linkage::Export)
                || self.instances.records.get(func).is_some_and(|it| Some(it.item) == hook)
        };
        let sharing = program.objects[program.fields[guard.tags].object].sharing;
        let is_followed = !sharing.is_exported() && !writers.iter().any(runs_unseen);
        is_followed.then(|| Tags { variants: guard.owner.len(), writers })
    }

    /// All that a global's column can hold, if the game never looks at it and stores only constants.
    fn variants_ever(&self, tags: Field) -> Option<Vec<u32>> {
        let (program, data) = (&self.program, &self.program.fields[tags]);
        if program.storage(tags) != Storage::Ram || self.variant_facts.asked.contains(&tags) {
            return None;
        }
        let ops = program.functions.values().flat_map(Function::insts).map(|inst| &inst.op);
        let stored = ops.filter(|op| changed(op).contains(&tags)).map(|op| match op {
            Op::Store(_, value) | Op::Fill { value, .. } => value.as_const(),
            _ => None,
        });
        let all = stored.chain((0..data.len).map(|element| Some(data.initial(element))));
        let all: Vec<_> = all.map(|it| it.map(Const::unsigned)).collect::<Option<_>>()?;
        Some(all.into_iter().sorted().dedup().collect())
    }

    /// Code that this build drops counts too, since it may be what assigns the variant.
    fn names_a_variant(&self, guard: &Guard) -> bool {
        let names = guard.variants.iter().map(|&it| &self.variant(&guard.owner, it).name.text);
        let members =
            self.modules.resolution.mentions.values().flat_map(|mentions| &mentions.members);
        members.into_iter().any(|member| names.clone().contains(member))
    }

    fn is_called_by(&self, func: Func, item: ItemId, callers: &Callers) -> bool {
        let waiting = callers.reaching(vec![func]);
        waiting.iter().any(|it| self.instances.records.get(it).is_some_and(|it| it.item == item))
    }
}

fn changed(op: &Op) -> impl Iterator<Item = Field> {
    let exposed = matches!(op, Op::Foreign(..)).then(|| op.places());
    exposed.into_iter().flatten().chain(op.destination()).map(|place| place.field)
}

/// One pass over a function. What a loop may change holds only for its first iteration.
struct Walk<'p> {
    program: &'p Program,
    function: &'p Function,
    columns: &'p FxHashMap<Field, Tags>,
    definitions: SecondaryMap<terzet_ir::Var, Option<&'p Inst>>,
    /// The first value that each pure operation gave, so that `mobs[n + 1]` is one place.
    numbered: FxHashMap<(Op, Width), Value>,
    same: FxHashMap<Value, Value>,
}

impl<'p> Walk<'p> {
    fn new(program: &'p Program, func: Func, columns: &'p FxHashMap<Field, Tags>) -> Walk<'p> {
        let function = &program.functions[func];
        let (numbered, same) = Default::default();
        Walk { program, function, columns, definitions: function.definitions(), numbered, same }
    }

    /// Each with the variants that may be current there.
    fn wrong_uses(
        mut self,
        uses: &[(Point, VariantUse)],
        start: Known,
    ) -> Vec<(&VariantUse, Vec<u32>)> {
        let (function, cfg) = (self.function, Cfg::of(self.function));
        let loops = Loops::of(&cfg);
        let uses = uses.iter().map(|(at, used)| (*at, used)).into_group_map();
        let mut entries = FxHashMap::from_iter([(Function::ENTRY, start)]);
        let mut wrong = Vec::new();
        for &block in cfg.order() {
            let Some(mut known) = entries.remove(&block) else { continue };
            if let Some(inner) = loops.headed_by(block) {
                self.enter_loop(&loops.all[inner].blocks, &mut known);
            }
            let data = &function.blocks[block];
            for at in 0..=data.insts.len() {
                for &used in uses.get(&(block, at)).into_iter().flatten() {
                    if let Some(fact) = known.facts.get(&self.place(used.tag))
                        && (fact.is_direct || !used.is_copied)
                        && !fact.variants.iter().any(|&variant| used.guard.admits(variant))
                    {
                        wrong.push((used, fact.variants.clone()));
                    }
                }
                data.insts.get(at).into_iter().for_each(|inst| self.step(inst, &mut known));
            }
            for (next, known) in self.ways_on(&data.terminator, known) {
                entries.entry(next).and_modify(|old| old.merge(&known)).or_insert(known);
            }
        }
        wrong
    }

    fn place(&self, mut place: Place) -> Place {
        place.operand_mut().into_iter().for_each(|it| *it = *self.same.get(it).unwrap_or(it));
        place
    }

    fn may_change(&self, op: &Op, tag: &Place) -> bool {
        let writers = &self.columns[&tag.field].writers;
        changed(op).contains(&tag.field)
            || self.program.callees(op).iter().any(|it| writers.contains(it))
    }

    fn enter_loop(&self, blocks: &[Block], known: &mut Known) {
        let insts = blocks.iter().flat_map(|&block| &self.function.blocks[block].insts);
        let may_change = |tag: &Place| insts.clone().any(|inst| self.may_change(&inst.op, tag));
        known.copies.retain(|_, tag| !may_change(tag));
        known.facts.iter_mut().for_each(|(tag, fact)| fact.outlasts_branch &= !may_change(tag));
    }

    fn step(&mut self, inst: &Inst, known: &mut Known) {
        match (&inst.op, inst.result) {
            (&Op::Load(tag), Some(copy)) if self.columns.contains_key(&tag.field) => {
                let tag = self.place(tag);
                known.copies.retain(|_, other| other.field != tag.field);
                known.copies.insert(copy.into(), tag);
            }
            (&Op::Store(tag, value), _) if self.columns.contains_key(&tag.field) => {
                let tag = self.place(tag);
                let is_apart = |it: &Place| it.index == tag.index && it.offset != tag.offset;
                known.forget(|other| other.field == tag.field && !is_apart(other));
                value.as_const().into_iter().for_each(|it| known.assign(tag, it.unsigned()));
            }
            (op, Some(result)) if op.is_pure() => {
                let mut op = op.clone();
                op.operands_mut().into_iter().for_each(|it| *it = *self.same.get(it).unwrap_or(it));
                let key = (op, self.function.type_of(result));
                self.same.insert(result.into(), *self.numbered.entry(key).or_insert(result.into()));
            }
            (op, _) => known.forget(|tag| self.may_change(op, tag)),
        }
    }

    /// The blocks that can come next, each with what is known there.
    fn ways_on(&self, terminator: &Terminator, mut known: Known) -> Vec<(Block, Known)> {
        let edges = terminator.edges();
        if edges.len() > 1 {
            known.facts.retain(|_, fact| fact.outlasts_branch);
            known.facts.values_mut().for_each(|fact| fact.is_direct = false);
        }
        let Some((tag, ways)) = self.tested(terminator, &known) else {
            return edges.iter().map(|edge| (edge.block, known.clone())).collect();
        };
        let all = (0..self.columns[&tag.field].variants).collect_vec();
        let possible = known.facts.get(&tag).map_or(&all, |fact| &fact.variants);
        let groups = possible.iter().map(|&it| (edges[ways[it as usize]].block, it));
        let way_on = |(block, variants)| {
            let mut known = known.clone();
            known.facts.insert(tag, Fact { variants, outlasts_branch: true, is_direct: true });
            (block, known)
        };
        groups.into_group_map().into_iter().map(way_on).collect()
    }

    /// The tag that decides a branch, and the edge that each variant takes.
    fn tested(&self, terminator: &Terminator, known: &Known) -> Option<(Place, Vec<usize>)> {
        let ways = |copy: &Value, edge: &dyn Fn(Const) -> usize| {
            let tag = *known.copies.get(copy)?;
            let variants = 0..self.columns[&tag.field].variants;
            Some((tag, variants.map(|variant| edge(Const::new(Width::I8, variant))).collect()))
        };
        match terminator {
            Terminator::Switch(copy, cases, _) => ways(copy, &|variant| {
                cases.iter().position(|case| case.0 == variant.unsigned()).unwrap_or(cases.len())
            }),
            Terminator::Branch(condition, ..) => {
                let (how, copy, constant) = match self.definitions[condition.as_var()?]?.op {
                    Op::Compare(how, copy, Value::Const(constant)) => (how, copy, constant),
                    Op::Compare(how, Value::Const(constant), copy) => {
                        (how.swapped(), copy, constant)
                    }
                    _ => return None,
                };
                ways(&copy, &|variant| usize::from(!how.holds(variant, constant)))
            }
            _ => None,
        }
    }
}
