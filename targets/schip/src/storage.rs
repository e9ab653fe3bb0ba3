//! Where each field lives: in registers, as a column of its own, or interleaved with its siblings.

use crate::code::{Address, Area, AreaData, Contents, Regs, Symbol};
use crate::survey::Survey;
use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::frames::local_owners;
use terzet_ir::{Field, FieldData, Func, Object, Op, Program, Storage};

/// Each byte of the stride costs an `i +=` at every access.
const WIDEST_RECORD: u32 = 5;

/// Elements are big-endian.
#[derive(Clone, Debug)]
pub enum Home {
    Registers(Regs),
    Memory { start: Address, stride: u32 },
}

pub type Homes = BTreeMap<Field, Home>;

/// Each field that the program mentions, and whether an intrinsic is given its address.
pub fn fields_in_use(survey: &Survey) -> BTreeMap<Field, bool> {
    let mut exposed = BTreeMap::<Field, bool>::new();
    for inst in survey.blocks().flat_map(|(_, _, data)| &data.insts) {
        for place in inst.op.places() {
            *exposed.entry(place.field).or_default() |= matches!(inst.op, Op::Foreign(..));
        }
    }
    exposed
}

/// The fields in a group share an area, in which one `load` can get several of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    GlobalScalars { zeroed: bool },
    Records { object: Object, len: u32 },
    Column(Field),
}

/// Gives memory to every field in use that `homes` does not hold yet.
pub fn place_fields(survey: &Survey, homes: &mut Homes) -> PrimaryMap<Area, AreaData> {
    let program = survey.program;
    let families = families(survey);
    let family = |object| families.get(&object).copied().unwrap_or(object);
    let records = objects_worth_interleaving(survey, family);
    let mut groups = BTreeMap::<Group, Vec<Field>>::new();
    for (field, is_exposed) in
        fields_in_use(survey).into_iter().filter(|it| !homes.contains_key(&it.0))
    {
        let FieldData { object, len, init, .. } = &program.fields[field];
        let group = if *len == 1 && program.storage(field) == Storage::Ram {
            Group::GlobalScalars { zeroed: init.iter().all(|&bits| bits == 0) }
        } else if *len == 1 || (records.contains(&family(*object)) && !is_exposed) {
            Group::Records { object: family(*object), len: *len }
        } else {
            Group::Column(field)
        };
        groups.entry(group).or_default().push(field);
    }
    let owners = local_owners(program, &survey.graph);
    // Equal tables are one.
    let (mut areas, mut tables) = (PrimaryMap::<Area, AreaData>::new(), BTreeMap::new());
    for (group, fields) in groups {
        let name = match group {
            Group::GlobalScalars { .. } => "variables",
            Group::Records { object, .. } => &program.objects[object].name,
            Group::Column(field) => &program.fields[field].name,
        };
        let bytes = fields.iter().map(|&field| program.fields[field].bytes() as usize).sum();
        let area = AreaData::new(name.into(), bytes, contents(survey, &owners, &fields));
        let area = match &area.contents {
            Contents::Constant(bytes) => {
                *tables.entry(bytes.clone()).or_insert_with(|| areas.push(area))
            }
            _ => areas.push(area),
        };
        let stride: u32 = fields.iter().map(|&field| program.fields[field].ty.bytes()).sum();
        let mut start = Address::from(Symbol::Area(area));
        for field in fields {
            homes.insert(field, Home::Memory { start, stride });
            areas[area].members.push((start.offset, program.fields[field].name.clone()));
            start = start.plus(program.fields[field].ty.bytes() as i32);
        }
    }
    areas
}

fn contents(survey: &Survey, owners: &BTreeMap<Object, Vec<Func>>, fields: &[Field]) -> Contents {
    let (program, written) = (survey.program, &survey.effects.of_function(survey.entry).writes);
    let image = initial_bytes(program, fields);
    match program.storage(fields[0]) {
        Storage::Local => {
            let owners = owners.get(&program.fields[fields[0]].object);
            Contents::Local(owners.cloned().unwrap_or(vec![survey.entry]))
        }
        Storage::Ram if image.iter().all(|&byte| byte == 0) => Contents::Zeroed,
        _ if fields.iter().any(|&field| written.contains(field)) => Contents::Initial(image),
        _ => Contents::Constant(image),
    }
}

fn initial_bytes(program: &Program, fields: &[Field]) -> Vec<u8> {
    let mut image = Vec::new();
    for element in 0..program.fields[fields[0]].len {
        for data in fields.iter().map(|&field| &program.fields[field]) {
            let bytes = data.initial(element).unsigned().to_be_bytes();
            image.extend(&bytes[4 - data.ty.bytes() as usize..]);
        }
    }
    image
}

/// Constant arrays of one length that a block reads at one index, as it does a table's columns,
/// count as members of the first of them.
fn families(survey: &Survey) -> BTreeMap<Object, Object> {
    let (program, mut families) = (survey.program, BTreeMap::new());
    for (_, _, data) in survey.blocks() {
        let mut firsts = BTreeMap::new();
        for inst in &data.insts {
            if let Op::Load(place) = inst.op
                && program.storage(place.field) == Storage::Rom
            {
                let FieldData { object, len, .. } = program.fields[place.field];
                let first = firsts.entry((place.operand(), place.offset, len));
                let first = *first.or_insert(families.get(&object).copied().unwrap_or(object));
                families.entry(object).or_insert(first);
            }
        }
    }
    families
}

/// The arrays of structs whose fields are used together often enough to pay for a wider stride.
fn objects_worth_interleaving(
    survey: &Survey,
    family: impl Fn(Object) -> Object,
) -> BTreeSet<Object> {
    let program = survey.program;
    let width = |field: Field| program.fields[field].ty.bytes();
    let mut widths = BTreeMap::<Object, u32>::new();
    for field in fields_in_use(survey).into_keys() {
        *widths.entry(family(program.fields[field].object)).or_default() += width(field);
    }
    let mut gains = BTreeMap::<Object, f32>::new();
    for (func, block, data) in survey.blocks() {
        let accesses = data.insts.iter().filter_map(|inst| match inst.op {
            Op::Load(place) | Op::Store(place, _) => {
                let (object, is_load) =
                    (family(program.fields[place.field].object), inst.result.is_some());
                Some(((object, is_load, place.operand(), place.offset), place.field))
            }
            _ => None,
        });
        for batch in accesses.sorted().collect_vec().chunk_by(|a, b| a.0 == b.0) {
            let (object, _, index, _) = batch[0].0;
            let record = widths[&object];
            let access = |stride: u32| 2.0 + if index.is_some() { stride as f32 } else { 0.0 };
            let apart: f32 = batch.iter().map(|&(_, field)| access(width(field))).sum();
            if record <= WIDEST_RECORD {
                *gains.entry(object).or_default() +=
                    (apart - access(record)) * survey.weight(func, block);
            }
        }
    }
    gains.into_iter().filter(|&(_, gain)| gain > 0.0).map(|(object, _)| object).collect()
}
