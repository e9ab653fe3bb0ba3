//! Plain statements.

use super::{Choice, Path, Place, Type, Writer};
use crate::fuzz::outline::{self, Node};
use crate::fuzz::tree::Int;
use itertools::Itertools;
use std::ops::RangeInclusive;

const DEEPEST: u32 = 4;

impl Writer {
    pub(super) fn statements(&mut self, count: RangeInclusive<u32>) -> Vec<Node> {
        let first = self.scope.locals.len();
        let mut nodes = (0..self.rng.u32(count)).flat_map(|_| self.statement()).collect_vec();
        // A local that nothing reads would be no test.
        let written = outline::text(&nodes);
        let declared = self.scope.locals[first..].to_vec();
        for Place { path, ty, .. } in declared {
            let is_number = !matches!(ty, Type::Art | Type::Float);
            if is_number && written.matches(&path.pattern).count() == 1 {
                let total = self.place(|it| it.is_writable && it.ty == Type::Int(Int::U8));
                let total = total.map(|it| self.access(&it));
                nodes
                    .extend(total.map(|it| Node::line(format!("{it} += {} as u8;", path.pattern))));
            }
        }
        nodes
    }

    pub(super) fn body(&mut self) -> Vec<Node> {
        self.nested(|it| it.statements(1..=3))
    }

    fn statement(&mut self) -> Vec<Node> {
        const STATEMENTS: &[Choice<Vec<Node>>] = &[
            (16, |it| it.assignment().map(line)),
            (20, |it| it.update().map(line)),
            (5, |it| Some(line(it.local()))),
            (1, |it| it.record_assignment().map(line)),
            (1, |it| {
                let score = it.pick(&it.data.scores.clone())?;
                Some(line(format!("{} += {};", it.access(&score), it.value(score.ty))))
            }),
            (2, |it| {
                let is_rare = !it.context.is_hot && !it.context.is_in_loop;
                (it.data.saved_bytes > 0 && is_rare).then(|| line("save();".into()))
            }),
            (5, |it| it.call().map(line)),
            (1, |it| if it.context.is_hot { None } else { it.run() }),
            (8, Writer::scene_statement),
            (2, |it| it.change_of_variant().map(line)),
            (14, |it| it.may_nest().and_then(|()| it.control()).map(|node| vec![node])),
        ];
        self.effects.work += self.context.iterations;
        self.choose(STATEMENTS).unwrap_or_default()
    }

    pub(super) fn may_nest(&mut self) -> Option<()> {
        let depth = self.context.depth;
        (depth < DEEPEST && self.budget > 0 && self.rng.u32(..depth.max(1).pow(2)) == 0)
            .then_some(())
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(|it| it.is_writable)?;
        Some(format!("{} = {};", self.access(&place), self.value(place.ty)))
    }

    pub(super) fn update(&mut self) -> Option<String> {
        let place =
            self.place(|it| it.is_writable && matches!(it.ty, Type::Int(_) | Type::Flags(_)))?;
        let target = self.access(&place);
        self.spend(3);
        Some(match place.ty {
            Type::Int(_) if self.chance(45) => {
                format!("{target} {} 1;", self.one_of(["+=", "+=", "-="]))
            }
            Type::Int(int) => {
                let operator = self.one_of(["+=", "+=", "+=", "-=", "-=", "^=", "|=", "&="]);
                self.spend(int.bits.pow(2) / 32);
                format!("{target} {operator} {};", self.value(place.ty))
            }
            ty => format!("{target} {} {};", self.one_of(["|=", "^=", "&="]), self.operand(ty)),
        })
    }

    fn local(&mut self) -> String {
        let (name, ty, is_writable) = (self.name("t"), self.scalar_type(), self.rng.bool());
        if self.chance(20) {
            let limit = self.one_of([2, 3, 4, 6, 8]);
            let line = format!("let {name}: u8 = {};", self.index(limit));
            self.scope.counters.push((name, limit));
            return line;
        }
        let keyword = if is_writable { "var" } else { "let" };
        let (written, value) = (self.type_name(ty), self.value(ty));
        let line = match ty {
            _ if !is_writable || ty == Type::Float || self.rng.bool() => {
                format!("{keyword} {name}: {written} = {value};")
            }
            Type::Int(_) => format!("var {name} = ({value}) as {written};"),
            _ => format!("var {name} /* is /* still */ typed */ = {value};"),
        };
        self.add_local(Path::new(name), ty, is_writable);
        line
    }

    fn record_assignment(&mut self) -> Option<String> {
        let (path, id) = self.pick(&self.data.records.clone())?;
        let (target, shape) = (self.spell(&path), self.data.structs[id].clone());
        self.spend(4 * shape.members.len() as u32);
        if self.rng.bool() {
            let alike = self.data.records.iter().filter(|it| it.1 == id).cloned().collect_vec();
            let (source, _) = self.pick(&alike)?;
            return Some(format!("{target} = {};", self.spell(&source)));
        }
        Some(format!("{target} = {} {{ {} }};", shape.name, self.initialisers(&shape.members)))
    }

    /// Most of the members, as a struct's literal gives them.
    pub(super) fn initialisers(&mut self, members: &[(String, Type)]) -> String {
        let given = members.iter().filter(|_| self.chance(80)).collect_vec();
        given.into_iter().map(|(name, ty)| format!("{name}: {}", self.value(*ty))).join(", ")
    }
}

pub fn line(text: String) -> Vec<Node> {
    vec![Node::line(text)]
}
