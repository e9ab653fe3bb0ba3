//! Gives every variable, frame and table its label and its section. The direct page goes to
//! whatever gains most from it for each byte.

use super::convention::{self, ARGUMENTS};
use super::data::{Byte, Variable};
use super::frame::home_of;
use super::frequency::BYTE_WORTH;
use super::groups::Group;
use super::low::Label;
use super::{Compiled, Context, code::Mode};
use crate::isa::{Expr, Mnemonic, Register, Symbol};
use crate::unit::{Area, ENTRY, INTERRUPT, RESERVED_PREFIX, Section, Statement, Unit};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::BTreeMap;
use terzet_backend::Names;
use terzet_backend::frames::{Slot, local_owners, overlay};
use terzet_ir::{Field, FieldData, Func, Linkage, Program, Sharing, Span, Storage};

/// The rest of the page is left for assembly files.
const DIRECT_BYTES: u32 = 240;
/// Frames may take this much of it before globals have their turn.
const DIRECT_FRAME_BYTES: u32 = 160;
/// A local object up to this size competes for the direct page, as frames do.
const SMALL_OBJECT_BYTES: u32 = 4;
const DIRECTIVES: [&str; 22] = [
    "code",
    "constants",
    "direct",
    "ram",
    "section",
    "export",
    "import",
    "extern",
    "end",
    "equ",
    "set",
    "org",
    "setdp",
    "fcb",
    "fdb",
    "fcc",
    "rmb",
    "db",
    "dw",
    "ds",
    "include",
    "pcr",
];

#[derive(Clone)]
pub struct Spot {
    pub address: Expr,
    pub is_direct: bool,
}

pub struct Memory {
    names: Names,
    pub labels: BTreeMap<Label, Spot>,
    /// The first byte of each local variable's home.
    pub homes: BTreeMap<(Func, Variable), Spot>,
    pub unit: Unit,
}

/// Something that lives only while its functions run.
enum Tenant<'a> {
    Frame(&'a Compiled),
    Object(&'a Group),
}

impl Memory {
    pub fn lay_out(context: &Context<'_>, compiled: &[Compiled]) -> Memory {
        let program = context.program;
        let (labels, homes, unit) = Default::default();
        let mut memory = Memory { names: names(program), labels, homes, unit };
        let weights = field_weights(compiled);
        let density = |group: &Group| {
            group.fields.iter().map(|&field| weights[field]).sum::<f64>() / f64::from(group.bytes)
        };
        let (locals, mut globals): (Vec<_>, Vec<_>) = context
            .groups
            .all
            .iter()
            .partition(|it| program.storage(it.fields[0]) == Storage::Local);
        globals.sort_by(|one, other| density(other).total_cmp(&density(one)));
        memory.name_code(context, compiled);
        memory.name_fields(context);
        let mut room = DIRECT_BYTES - memory.place_tenants(context, compiled, &locals, density);
        for group in globals {
            let area = match program.storage(group.fields[0]) {
                Storage::Rom => Area::Constants,
                _ if density(group) > 0.0 && group.bytes <= room => Area::DirectPage,
                _ => Area::Ram,
            };
            room -= if area == Area::DirectPage { group.bytes } else { 0 };
            memory.place_group(program, group, area);
        }
        memory.reserve_arguments(program, compiled);
        memory
    }

    pub fn fresh(&mut self, wish: &str) -> Symbol {
        let label = self.names.fresh(wish);
        match label.to_ascii_lowercase().starts_with(RESERVED_PREFIX) {
            true => self.names.fresh(&format!("my_{label}")).into(),
            false => label.into(),
        }
    }

    pub fn symbol(&self, label: Label) -> Symbol {
        self.labels[&label].address.symbol.clone().expect("every label has a symbol")
    }

    pub fn name(&mut self, label: Label, symbol: Symbol) {
        self.labels.insert(label, Spot { address: Expr::symbol(symbol), is_direct: false });
    }

    fn name_code(&mut self, context: &Context<'_>, compiled: &[Compiled]) {
        for &Compiled { func, .. } in compiled {
            let function = &context.program.functions[func];
            let symbol: Symbol = match function.linkage {
                Linkage::Entry => ENTRY.into(),
                Linkage::Interrupt => INTERRUPT.into(),
                Linkage::Export => function.name.as_str().into(),
                Linkage::Internal | Linkage::Measured => self.fresh(&function.name),
            };
            if function.linkage != Linkage::Internal {
                self.unit.exports.insert(symbol.clone());
            }
            self.name(Label::Function(func), symbol);
        }
        for (foreign, data) in &context.program.foreigns {
            self.name(Label::Foreign(foreign), data.name.as_str().into());
        }
        self.name(Label::Arguments, ARGUMENTS.into());
    }

    fn name_fields(&mut self, context: &Context<'_>) {
        for &field in context.groups.all.iter().flat_map(|group| &group.fields) {
            let data = &context.program.fields[field];
            let object = &context.program.objects[data.object];
            let is_exported = object.sharing == Sharing::Exported && object.fields[0] == field;
            let symbol =
                if is_exported { object.name.as_str().into() } else { self.fresh(&data.name) };
            self.unit.exports.extend(is_exported.then(|| symbol.clone()));
            self.name(Label::Field(field), symbol);
        }
    }

    /// Overlays frames and local objects, and returns how much of the direct page they take.
    fn place_tenants(
        &mut self,
        context: &Context<'_>,
        compiled: &[Compiled],
        locals: &[&Group],
        density: impl Fn(&Group) -> f64,
    ) -> u32 {
        let (program, graph) = (context.program, context.graph);
        let owners = local_owners(program, graph);
        let frames = compiled.iter().filter(|it| it.frame.bytes > 0).map(|it| {
            let slot = Slot { owners: vec![it.func], bytes: it.frame.bytes };
            (it.frame.weight / f64::from(slot.bytes), Tenant::Frame(it), slot)
        });
        let objects = locals.iter().map(|&group| {
            // An object that nothing declares is taken to live for the whole run.
            let owners = owners.get(&program.fields[group.fields[0]].object).cloned();
            let slot = Slot {
                owners: owners.unwrap_or_else(|| graph.bottom_up().to_vec()),
                bytes: group.bytes,
            };
            let density = if group.bytes <= SMALL_OBJECT_BYTES { density(group) } else { 0.0 };
            (density, Tenant::Object(group), slot)
        });
        let all = frames.chain(objects).sorted_by(|one, other| other.0.total_cmp(&one.0));
        let mut waiting: Vec<_> = all.collect();
        let mut direct_bytes = 0;
        for area in [Area::DirectPage, Area::Ram] {
            let name = match locals.iter().max_by_key(|group| group.bytes) {
                _ if area == Area::DirectPage => "frames".into(),
                Some(most) => format!("locals such as {}", program.fields[most.fields[0]].name),
                None => "large frames".into(),
            };
            let slots: Vec<_> = waiting.iter().map(|(.., slot)| slot.clone()).collect();
            let (mut labels, mut end) = (Vec::new(), 0);
            let mut offsets = overlay(program, graph, &slots).offsets.into_iter();
            waiting.retain(|(density, tenant, slot)| {
                let offset = offsets.next().unwrap_or_default();
                let fits = area == Area::Ram
                    || *density > 0.0 && offset + slot.bytes <= DIRECT_FRAME_BYTES;
                if fits {
                    end = end.max(offset + slot.bytes);
                    let inside = self.house(context, tenant, area == Area::DirectPage);
                    labels.extend(inside.into_iter().map(|(at, symbol)| (offset + at, symbol)));
                }
                !fits
            });
            direct_bytes += if area == Area::DirectPage { end } else { 0 };
            self.unit.sections.extend((end > 0).then(|| overlaid(&name, area, labels, end)));
        }
        direct_bytes
    }

    /// The labels inside a tenant, with their offsets.
    fn house(
        &mut self,
        context: &Context<'_>,
        tenant: &Tenant<'_>,
        is_direct: bool,
    ) -> Vec<(u32, Symbol)> {
        let Compiled { func, routine, frame, .. } = match tenant {
            Tenant::Frame(compiled) => compiled,
            Tenant::Object(group) => {
                let place =
                    |&field: &Field| (context.groups.offset(field), self.settle(field, is_direct));
                return group.fields.iter().map(place).collect();
            }
        };
        let mut symbols = BTreeMap::new();
        for (&variable, home) in &frame.homes {
            let name = routine.variables[variable].name.as_deref().unwrap_or("tmp");
            let wish = || format!("{}_{name}", context.program.functions[*func].name);
            let symbol = symbols.entry((home.offset, name)).or_insert_with(|| self.fresh(&wish()));
            self.homes.insert(
                (*func, variable),
                Spot { address: Expr::symbol(symbol.clone()), is_direct },
            );
        }
        for (number, param) in routine.params.iter().enumerate() {
            if let Some(spot) = param.low.variable().and_then(|it| self.homes.get(&(*func, it))) {
                self.labels.insert(Label::Parameter(*func, number), spot.clone());
            }
        }
        symbols.into_iter().map(|((offset, _), symbol)| (offset, symbol)).collect()
    }

    fn settle(&mut self, field: Field, is_direct: bool) -> Symbol {
        self.labels.entry(Label::Field(field)).and_modify(|spot| spot.is_direct = is_direct);
        self.symbol(Label::Field(field))
    }

    fn place_group(&mut self, program: &Program, group: &Group, area: Area) {
        let name = group.fields.iter().map(|&field| &program.fields[field].name).join(", ");
        let mut section = Section::new(name, area);
        for &field in &group.fields {
            let data = &program.fields[field];
            let span = program.objects[data.object].span;
            section.push(Statement::Label(self.settle(field, area == Area::DirectPage)), span);
            section.push(contents(data, area), span);
        }
        self.unit.sections.push(section);
    }

    fn reserve_arguments(&mut self, program: &Program, compiled: &[Compiled]) {
        let offsets = compiled.iter().flat_map(|it| &it.routine.addresses);
        let used = offsets.filter(|(label, _)| *label == Label::Arguments).map(|(_, at)| *at + 2);
        let exported =
            compiled.iter().filter(|it| program.functions[it.func].linkage == Linkage::Export);
        let passed = exported.flat_map(|it| convention::standard(&it.routine.params).in_memory);
        if let Some(bytes) = used.chain(passed.map(|(at, _)| at + 2)).max() {
            let section =
                overlaid("arguments", Area::Ram, vec![(0, ARGUMENTS.into())], bytes as u32);
            self.unit.sections.push(section);
            self.unit.exports.insert(ARGUMENTS.into());
        }
    }

    /// Where a cell of a function's variable lies.
    pub fn cell(&self, compiled: &Compiled, cell: Byte) -> Spot {
        let variable = cell.variable().expect("only cells have homes");
        let data = &compiled.routine.variables[variable];
        let (spot, offset, has_two) = match data.global {
            Some((field, offset)) => (&self.labels[&Label::Field(field)], offset, data.wide),
            None => (
                &self.homes[&(compiled.func, variable)],
                0,
                compiled.frame.homes[&variable].bytes == 2,
            ),
        };
        spot.plus(offset + i32::from(has_two && !cell.is_high()))
    }
}

impl Spot {
    pub fn plus(&self, offset: i32) -> Spot {
        Spot { address: self.address.clone().plus(offset), is_direct: self.is_direct }
    }
}

fn names(program: &Program) -> Names {
    let mut words: Vec<String> = Mnemonic::ALL.iter().map(Mnemonic::to_string).collect();
    words.extend(Register::ALL.iter().map(Register::to_string));
    let exports = program.functions.values().filter(|it| it.linkage == Linkage::Export);
    let shared = program.objects.values().filter(|it| it.sharing == Sharing::Exported);
    let names = exports.map(|it| &it.name).chain(shared.map(|it| &it.name));
    let all = words.iter().chain(names).chain(program.foreigns.values().map(|it| &it.name));
    Names::new(all.map(String::as_str).chain(DIRECTIVES), '_', 40)
}

/// What each field gains from lying in the direct page.
fn field_weights(compiled: &[Compiled]) -> SecondaryMap<Field, f64> {
    let mut weights = SecondaryMap::new();
    for Compiled { routine, code, .. } in compiled {
        for (run, inst) in
            code.blocks.values().flat_map(|run| run.insts.iter().map(move |it| (run, it)))
        {
            let global = home_of(inst).and_then(|it| routine.variables[it.low.variable()?].global);
            let fixed = if let Mode::Fixed(data) = inst.mode { data.as_address() } else { None };
            if let (Some((field, _)), _) | (_, Some((Label::Field(field), _))) =
                (global, fixed.map(|number| routine.addresses[number]))
            {
                weights[field] += f64::from(run.runs) + BYTE_WORTH;
            }
        }
    }
    weights
}

fn contents(data: &FieldData, area: Area) -> Statement {
    let values = (0..data.len).map(|element| data.initial(element).unsigned());
    match data.ty.bytes() {
        _ if area.is_ram() && data.init.iter().all(|&bits| bits == 0) => {
            Statement::Reserve(data.bytes())
        }
        1 => Statement::Bytes(values.map(|bits| bits as u8).collect()),
        2 => Statement::Words(values.map(|bits| Expr::number(bits as u16)).collect()),
        _ => Statement::Words(
            values.flat_map(|bits| [(bits >> 16) as u16, bits as u16]).map(Expr::number).collect(),
        ),
    }
}

/// A section of zeros, with labels at some offsets.
fn overlaid(name: &str, area: Area, mut labels: Vec<(u32, Symbol)>, bytes: u32) -> Section {
    let mut section = Section::new(name, area);
    labels.sort_by_key(|&(offset, _)| offset);
    let ends: Vec<_> = labels.iter().skip(1).map(|&(offset, _)| offset).chain([bytes]).collect();
    for ((offset, symbol), end) in labels.into_iter().zip(ends) {
        section.push(Statement::Label(symbol), Span::default());
        if end > offset {
            section.push(Statement::Reserve(end - offset), Span::default());
        }
    }
    section
}
