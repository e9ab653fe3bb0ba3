//! Gathers a build's [`Probes`].

use super::extract::Extractor;
use super::{Checks, Context};
use crate::errors::{Checked, Problem};
use crate::operand::{Location, Operand, Region};
use crate::probes::{Column, Layout, Local, POINTS_A_PROBE, Point, Probes, View};
use crate::types::{IntType, Member, Type};
use rustc_hash::FxHashSet;
use terzet_ir::{
    Field, FieldData, Function, Inst, Linkage, Op, Place, Span, Storage, Terminator, Type as Width,
    Value,
};
use terzet_syntax::ast::ItemKind;

/// A [`View`], before the names of strings and functions are all known.
pub enum Seen {
    Text(String),
    Constant(i64, Type),
    /// With a copy of the location's index.
    Stored(Location, Option<Region>),
}

impl Context<'_> {
    /// The call that announces a point.
    pub fn probe(&mut self, point: Point<Seen>) -> Op {
        let points = &mut self.probes.points;
        let is_return = |point: &Point<Seen>| matches!(point, Point::Return);
        let known = is_return(&point).then(|| points.iter().position(is_return)).flatten();
        let number = known.unwrap_or_else(|| {
            points.push(point);
            points.len() - 1
        });
        if number / POINTS_A_PROBE == self.probes.probes.len() {
            self.add_probe();
        }
        let argument = Value::int(Width::I8, (number % POINTS_A_PROBE) as u32);
        Op::Call(self.probes.probes[number / POINTS_A_PROBE].0, vec![argument])
    }

    fn add_probe(&mut self) {
        let span = Span::default();
        let (_, home) = self.allocate("point", Storage::Ram, &Type::Int(IntType::U8), span);
        self.expose(&home);
        let (field, mut probe) =
            (home.region.fields[0], Function::new("probe", &[Width::I8], None, span));
        probe.linkage = Linkage::Measured;
        let store = Op::Store(Place::fixed(field, 0), probe.params()[0].into());
        probe.perform(Function::ENTRY, store, span);
        probe.terminate(Function::ENTRY, Terminator::Return(None), span);
        self.probes.probes.push((self.program.functions.push(probe), field));
    }

    /// Keeps a variable's memory true at every moment.
    pub fn expose(&mut self, location: &Location) {
        if let Some(&field) = location.region.fields.first() {
            let object = &mut self.program.objects[self.program.fields[field].object];
            if object.storage != Storage::Rom {
                object.sharing = object.sharing.made_volatile();
            }
        }
    }

    pub(super) fn expose_globals(&mut self) {
        let modules = self.modules;
        for id in modules.items().filter(|&id| !modules.in_library(id)) {
            let item = modules.item(id);
            if matches!(item.kind, ItemKind::Var { .. })
                && self.checks() == Checks::Debug
                && let Ok(Operand::Place(location)) = self.item(id, item.name.span)
            {
                self.expose(&location);
                self.probes.globals.push((modules.path(id), Seen::Stored(location, None)));
            }
        }
    }

    /// A release build leaves a log out, so its arguments may change nothing that outlives them.
    pub(super) fn check_logs(&mut self) {
        for (span, insts) in std::mem::take(&mut self.logged) {
            self.must_have_no_effect(span, &insts).ok();
        }
    }

    fn must_have_no_effect(&mut self, span: Span, insts: &[Inst]) -> Checked<()> {
        let callees = insts.iter().flat_map(|inst| self.program.callees(&inst.op));
        let reached = self.reach(&callees.copied().collect::<Vec<_>>(), span)?;
        let program = &self.program;
        let is_probe = |func| self.probes.probes.iter().any(|probe| probe.0 == func);
        let inner =
            reached.iter().filter(|&&func| !is_probe(func) && !self.only_computes_floats(func));
        let all = insts.iter().chain(inner.flat_map(|&func| program.functions[func].insts()));
        let ops: Vec<_> = all.map(|inst| &inst.op).collect();
        let declared = |op: &&Op| if let Op::Declare(object) = op { Some(*object) } else { None };
        let own: FxHashSet<_> = ops.iter().filter_map(declared).collect();
        let effect = ops.iter().find_map(|op| match op {
            Op::Foreign(foreign, _) if self.serves_floats(*foreign) => None,
            Op::Foreign(..) => Some("uses a device".to_string()),
            _ => {
                let object = program.fields[op.destination()?.field].object;
                let name = &program.objects[object].name;
                (!own.contains(&object)).then(|| format!("changes `{name}`"))
            }
        });
        effect.map_or(Ok(()), |effect| self.fail(span, Problem::LogHasEffect(effect)))
    }
}

impl Extractor<'_, '_> {
    pub(super) fn probes(&mut self) -> Probes {
        let gathered = &self.cx.probes;
        let probe = |this: &mut Self, &(func, field)| (this.func(func), this.field(field));
        let point = |this: &mut Self, point: &Point<Seen>| match point {
            Point::Line(statement) => Point::Line(*statement),
            Point::Return => Point::Return,
            Point::Log(span, all) => {
                Point::Log(*span, all.iter().map(|it| this.view(it)).collect())
            }
        };
        let local = |this: &mut Self, Local { name, view, outer }: &Local<Seen>| Local {
            name: name.clone(),
            view: this.view(view),
            outer: *outer,
        };
        Probes {
            probes: gathered.probes.iter().map(|it| probe(self, it)).collect(),
            points: gathered.points.iter().map(|it| point(self, it)).collect(),
            functions: gathered.functions.clone(),
            locals: gathered.locals.iter().map(|it| local(self, it)).collect(),
            globals: gathered.globals.iter().map(|it| (it.0.clone(), self.view(&it.1))).collect(),
        }
    }

    fn view(&mut self, seen: &Seen) -> View {
        match seen {
            Seen::Text(text) => View::Text(text.clone()),
            Seen::Constant(number, ty) => View::Constant(*number, self.style(ty)),
            Seen::Stored(Location { region, offset, .. }, index) => {
                let index = index.as_ref().map(|copy| self.column(copy.fields[0], &copy.ty));
                let layout = self.layout(&region.ty, &region.fields);
                View::Stored { layout, index, offset: *offset }
            }
        }
    }

    /// `fields` has one for each of the type's columns.
    fn layout(&mut self, ty: &Type, fields: &[Field]) -> Layout {
        let member = |this: &mut Self, member: &Member| {
            let fields: Vec<_> = member.columns.iter().map(|&column| fields[column]).collect();
            (member.name.to_string(), this.layout(&member.ty, &fields))
        };
        match ty {
            Type::Array(element, len) => Layout::Array(self.layout(element, fields).into(), *len),
            Type::Record(record) if record.float.is_some() => Layout::Float(
                [0, 1].map(|at| self.column(fields[at], &record.columns[at].ty)).into(),
            ),
            Type::Record(record) if let Some(tag) = &record.tag => {
                let variants = self.cx.variants(tag).map(|variant| {
                    let state = variant.state.iter().filter_map(|it| record.member(&it.name.text));
                    state.map(|it| member(self, it)).collect()
                });
                let variants = variants.collect();
                Layout::Variants(self.column(fields[0], &Type::Enum(tag.clone())), variants)
            }
            Type::Record(record) => {
                Layout::Struct(record.members.iter().map(|it| member(self, it)).collect())
            }
            _ => Layout::Scalar(self.column(fields[0], ty)),
        }
    }

    fn column(&mut self, field: Field, ty: &Type) -> Column {
        let (field, style) = (self.field(field), self.style(ty));
        let data = FieldData { style, ..self.program.fields[field].clone() };
        Column { field, data, storage: self.program.storage(field) }
    }
}
