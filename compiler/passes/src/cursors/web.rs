//! A web is a loop's counter with the values that derive from it by additions and edges. A pointer
//! can follow it wherever no addition has wrapped.

use super::{Shape, indexed_place};
use crate::edit::Expr;
use crate::facts::{Facts, Interval};
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};
use terzet_ir::{
    BinaryOp, Block, Conversion, Function, Inst, Op, Program, Terminator, Type, Value, Var,
};

/// Bounds the time that one counter can take.
const MOST_MEMBERS: usize = 200;

/// An instruction, or the terminator if the position is past them all.
pub type Site = (Block, usize);

pub struct Survey<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub shape: &'a Shape,
    pub facts: Facts,
    pub users: SecondaryMap<Var, Vec<Site>>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub origin: Origin,
    /// What it would be if no addition wrapped, which is where its pointer points.
    pub unwrapped: Interval,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Param,
    /// A member plus a constant. A widened member adds zero.
    Offset(Var, i64),
    /// A member plus an unsigned variable.
    Sum(Var, Value),
}

pub type Web = BTreeMap<Var, Member>;

impl Origin {
    pub fn source(self) -> Option<Var> {
        match self {
            Origin::Param => None,
            Origin::Offset(source, _) | Origin::Sum(source, _) => Some(source),
        }
    }
}

impl<'a> Survey<'a> {
    pub fn new(program: &'a Program, function: &'a Function, shape: &'a Shape) -> Survey<'a> {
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
        Survey { program, function, shape, facts: Facts::within(function), users }
    }

    pub fn op(&self, (block, position): Site) -> Option<&'a Op> {
        self.function.blocks[block].insts.get(position).map(|inst| &inst.op)
    }

    /// The web of `counter`, cut down to what leads to an index.
    pub fn web(&self, counter: Var) -> Option<Web> {
        let mut banned = BTreeSet::new();
        while !banned.contains(&counter) {
            let (web, links) = self.grow(counter, &banned)?;
            let needed = self.needed(&web, &links);
            let count = banned.len();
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
                return Some(web);
            }
        }
        None
    }

    /// Also lists each member that an edge passes to a member.
    fn grow(&self, counter: Var, banned: &BTreeSet<Var>) -> Option<(Web, Vec<Link>)> {
        let param = |var| Member { origin: Origin::Param, unwrapped: self.facts.of(var).unsigned };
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
                        let by = self.facts.at(step, block).unsigned;
                        (
                            Origin::Sum(var, step),
                            Interval::new(range.min + by.min, range.max + by.max),
                        )
                    }
                }
            }
            _ => return None,
        };
        Some(Member { origin, unwrapped })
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
            // A word wraps just as an address does.
            (ty == Type::I16).then_some(range)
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
