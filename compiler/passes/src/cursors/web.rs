//! A web is a loop's counter with the values that derive from it by additions and edges. A pointer
//! can follow it wherever no addition has wrapped.

use super::{Shape, indexed_place};
use crate::edit::Expr;
use crate::{Facts, Interval};
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::{
    BinaryOp, Block, Conversion, Function, Inst, Op, Program, Terminator, Type, Value, Var,
};

/// Bounds the time that one counter can take.
const MOST_MEMBERS: usize = 200;

/// An instruction, or the terminator if the position is past them all.
pub type Site = (Block, usize);

/// Finds the webs of one function.
pub struct Webs<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub shape: &'a Shape,
    pub facts: Facts,
    address: Type,
    pub users: SecondaryMap<Var, Vec<Site>>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub origin: Origin,
    /// What it would be if no addition wrapped, which is where its pointer points.
    pub unwrapped: Interval,
    /// Its pointer must really be made, and cannot be just an offset from another.
    pub steps: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Param,
    /// A member plus a constant. A widened member adds zero.
    Offset(Var, i64),
    /// A member plus an unsigned variable, which fits this type.
    Sum(Var, Value, Type),
    /// A member plus a constant and something that the web never changes, such as a row's start.
    /// Its pointer has that added on the way in.
    Shifted(Var, Value, i64),
}

pub type Web = BTreeMap<Var, Member>;

impl Origin {
    pub fn source(self) -> Option<Var> {
        match self {
            Origin::Param => None,
            Origin::Offset(source, _) | Origin::Sum(source, ..) | Origin::Shifted(source, ..) => {
                Some(source)
            }
        }
    }
}

/// A member and those that it derives from, back to a parameter.
pub fn ancestry(web: &Web, var: Var) -> impl Iterator<Item = Var> {
    std::iter::successors(Some(var), |var| web[var].origin.source())
}

/// What was added to a member that stays the same throughout its web.
pub fn shift_of(web: &Web, var: Var) -> Option<Value> {
    ancestry(web, var).find_map(|var| match web[&var].origin {
        Origin::Shifted(_, shift, _) => Some(shift),
        _ => None,
    })
}

impl<'a> Webs<'a> {
    pub fn new(
        program: &'a Program,
        function: &'a Function,
        shape: &'a Shape,
        address: Type,
    ) -> Webs<'a> {
        let mut users = SecondaryMap::<Var, Vec<Site>>::new();
        for &block in shape.cfg.order() {
            let data = &function.blocks[block];
            let all =
                data.insts.iter().map(|it| it.op.operands()).chain([data.terminator.operands()]);
            for (position, operands) in all.enumerate() {
                for var in operands.into_iter().filter_map(Value::as_var) {
                    let is_new = users[var].last() != Some(&(block, position));
                    users[var].extend(is_new.then_some((block, position)));
                }
            }
        }
        Webs { program, function, shape, facts: Facts::within(function), address, users }
    }

    pub fn op(&self, (block, position): Site) -> Option<&'a Op> {
        self.function.blocks[block].insts.get(position).map(|inst| &inst.op)
    }

    /// The web of `counter`, cut down to what leads to an index.
    pub fn web(&self, counter: Var) -> Option<Web> {
        let mut banned = BTreeSet::new();
        while !banned.contains(&counter) {
            let (mut web, links) = self.grow(counter, &banned)?;
            let count = banned.len();
            banned.extend(self.find_shifts(&mut web, &links));
            let needed = self.needed(&web, &links);
            let is_idle = |(var, member): &(&Var, &Member)| {
                !needed.contains(var) && !matches!(member.origin, Origin::Offset(..))
            };
            banned.extend(web.iter().filter(is_idle).map(|(&var, _)| var));
            for &(arg, from, to, param) in &links {
                if !self.is_exact_on_edge(arg, web[&arg], from, to) {
                    banned.insert(param);
                }
            }
            if banned.len() == count {
                for (arg, ..) in links {
                    web.entry(arg).and_modify(|it| it.steps |= it.origin != Origin::Param);
                }
                return Some(web);
            }
        }
        None
    }

    /// Also lists each member that an edge passes to a member.
    fn grow(&self, counter: Var, banned: &BTreeSet<Var>) -> Option<(Web, Vec<Link>)> {
        let param = |var| Member {
            origin: Origin::Param,
            unwrapped: self.facts.of(var).unsigned,
            steps: false,
        };
        let (mut web, mut links) = (Web::from([(counter, param(counter))]), Vec::new());
        let mut pending = vec![counter];
        while let Some(var) = pending.pop() {
            for &(block, position) in &self.users[var] {
                let data = &self.function.blocks[block];
                let mut found = Vec::new();
                if let Some(inst) = data.insts.get(position) {
                    found.extend(inst.result.zip(self.derive(var, web[&var], inst, block)));
                } else {
                    for edge in data.terminator.edges() {
                        let params = self.function.blocks[edge.block].params.iter().zip(&edge.args);
                        for (&to, _) in
                            params.filter(|(to, arg)| **arg == var.into() && !banned.contains(to))
                        {
                            links.push((var, block, edge.block, to));
                            found.push((to, param(to)));
                        }
                    }
                }
                for (new, member) in found {
                    if !banned.contains(&new) && !web.contains_key(&new) {
                        web.insert(new, member);
                        pending.push(new);
                    }
                }
            }
            (web.len() <= MOST_MEMBERS).then_some(())?;
        }
        Some((web, links))
    }

    fn derive(&self, var: Var, member: Member, inst: &Inst, block: Block) -> Option<Member> {
        let ty = self.function.type_of(inst.result?);
        let exact = self.exact_range(var, member, block);
        let range = exact.unwrap_or(member.unwrapped);
        let (origin, unwrapped) = match inst.op {
            Op::Convert(Conversion::ZeroExtend, _) if ty == Type::I16 => {
                (Origin::Offset(var, 0), exact?)
            }
            Op::Binary(BinaryOp::Add, a, b) if a != b => {
                match if a == var.into() { b } else { a } {
                    Value::Const(step) => {
                        let step = i64::from(step.signed());
                        (Origin::Offset(var, step), range.shifted(step))
                    }
                    step => {
                        let by = self.range(step.as_var()?, block);
                        let ty = if by.max <= 0xFF { Type::I8 } else { Type::I16 };
                        (
                            Origin::Sum(var, step, ty),
                            Interval::new(range.min + by.min, range.max + by.max),
                        )
                    }
                }
            }
            _ => return None,
        };
        Some(Member { origin, unwrapped, steps: matches!(origin, Origin::Sum(..)) })
    }

    /// Turns the sums that no edge passes on into shifts, and returns those that cannot be one.
    fn find_shifts(&self, web: &mut Web, links: &[Link]) -> Vec<Var> {
        let Shape { definitions, dominators, .. } = self.shape;
        let passed: BTreeSet<_> = links.iter().flat_map(|link| ancestry(web, link.0)).collect();
        let params = web.iter().filter(|(_, member)| member.origin == Origin::Param);
        let homes: Vec<_> = params.filter_map(|(&var, _)| definitions.home(var.into())).collect();
        let is_spare =
            |var: &Var| matches!(web[var].origin, Origin::Sum(..)) && !passed.contains(var);
        let (mut shifts, mut refused) = (Vec::new(), Vec::new());
        for var in web.keys().copied().filter(is_spare) {
            let Origin::Sum(source, step, _) = web[&var].origin else { continue };
            let (base, by) = match definitions.by_constant(BinaryOp::Add, step) {
                Some((base, by))
                    if self
                        .facts
                        .of(base)
                        .unsigned
                        .shifted(by.signed().into())
                        .within(Interval::unsigned(by.ty())) =>
                {
                    (base, by.signed().into())
                }
                _ => (step, 0),
            };
            // An extension is made again beside each use.
            let base = match definitions.expr(base) {
                Some(Expr::Convert(Conversion::ZeroExtend, narrow)) => narrow,
                _ => base,
            };
            let is_before =
                |home| homes.iter().all(|&it| it != home && dominators.dominates(home, it));
            if definitions.home(base).is_some_and(is_before)
                && !ancestry(web, source).any(|it| is_spare(&it))
            {
                shifts.push((
                    var,
                    Member { origin: Origin::Shifted(source, base, by), steps: false, ..web[&var] },
                ));
            } else {
                refused.push(var);
            }
        }
        web.extend(shifts);
        refused
    }

    fn needed(&self, web: &Web, links: &[Link]) -> BTreeSet<Var> {
        let is_index = |var: Var| {
            let mut places =
                self.users[var].iter().filter_map(|&site| indexed_place(self.op(site)?));
            places.any(|(_, index)| index == var.into())
        };
        let mut pending: Vec<_> = web.keys().copied().filter(|&var| is_index(var)).collect();
        let mut needed = BTreeSet::new();
        while let Some(var) = pending.pop() {
            if needed.insert(var) {
                pending.extend(web[&var].origin.source());
                pending.extend(links.iter().filter(|link| link.3 == var).map(|link| link.0));
            }
        }
        needed
    }

    /// The range of a value, given that the accesses that it has indexed were within their fields.
    fn range(&self, var: Var, block: Block) -> Interval {
        let mut range = self.facts.at(var, block).unsigned;
        for &site in
            self.users[var].iter().filter(|it| self.shape.dominators.dominates(it.0, block))
        {
            let access = self.op(site).filter(|op| !matches!(op, Op::Address(_)));
            if let Some((place, _)) = access.and_then(indexed_place).filter(|it| it.1 == var.into())
                && !self.may_stop_before(site)
            {
                let elements =
                    Interval::new(0, i64::from(self.program.fields[place.field].len) - 1);
                range =
                    range.intersection(elements.shifted(-i64::from(place.offset))).unwrap_or(range);
            }
        }
        for &(at, position) in &self.users[var] {
            // What a test has shown about twice the value also limits the value.
            if let Some(Inst {
                result: Some(twice),
                op: Op::Binary(BinaryOp::Shl, _, Value::Const(bits)),
                ..
            }) = self.function.blocks[at].insts.get(position)
                && bits.unsigned() < 8
                && range.max << bits.unsigned() <= self.function.type_of(var).mask().into()
                && self.shape.dominators.dominates(at, block)
            {
                range.max = range
                    .max
                    .min(self.facts.at(*twice, block).unsigned.max >> bits.unsigned())
                    .max(range.min);
            }
        }
        range
    }

    /// Whether an earlier part of its block may be seen to run although the site is never reached.
    fn may_stop_before(&self, (block, position): Site) -> bool {
        let earlier = &self.function.blocks[block].insts[..position];
        earlier.iter().any(|inst| matches!(inst.op, Op::Check(..)))
    }

    /// The member's range in a block, if its pointer is certain to point at that element.
    pub fn exact_range(&self, var: Var, member: Member, block: Block) -> Option<Interval> {
        self.exact_within(var, member, self.range(var, block))
    }

    fn exact_within(&self, var: Var, member: Member, range: Interval) -> Option<Interval> {
        let ty = self.function.type_of(var);
        let modulus = i64::from(ty.mask()) + 1;
        let Interval { min, max } = member.unwrapped;
        if min > range.max - modulus && max < range.min + modulus {
            Some(range.intersection(member.unwrapped).unwrap_or(range))
        } else {
            // It may wrap just as an address does.
            (ty == self.address).then_some(range)
        }
    }

    fn is_exact_on_edge(&self, var: Var, member: Member, from: Block, to: Block) -> bool {
        let mut range = self.range(var, from);
        if let Terminator::Branch(outcome, yes, no) = &self.function.blocks[from].terminator
            && let Some(Expr::Compare(condition, a, b)) = self.shape.definitions.expr(*outcome)
            && a == var.into()
            && yes.block != no.block
        {
            let condition = if yes.block == to { condition } else { condition.negated() };
            let fact = self.facts.at(var, from).assuming(condition, self.facts.at(b, from));
            range = fact.and_then(|fact| fact.unsigned.intersection(range)).unwrap_or(range);
        }
        self.exact_within(var, member, range).is_some()
    }
}

/// An argument, the blocks at the ends of its edge, and its parameter.
type Link = (Var, Block, Block, Var);
