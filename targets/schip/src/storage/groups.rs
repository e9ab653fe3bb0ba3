//! Which fields lie side by side, so that one `load` or `save` moves several of them.

use crate::info::ProgramInfo;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use std::collections::BTreeMap;
use terzet_ir::{Block, Field, FieldData, Func, Object, Op, Program, Storage};

/// Each byte of the stride costs an `i +=` at every access.
const WIDEST_RECORD: u32 = 5;
/// Every byte comes in V0, so a second load often has the first one's moved away.
const MOVE: f32 = 0.5;
/// An `i +=` is quicker than the rest of an access, and more often shared.
const ADVANCE: f32 = 0.7;

/// Fields that may share an area.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kin {
    GlobalScalars { zeroed: bool },
    Members { family: Object, len: u32 },
    Single(Field),
}

/// Loads, or stores, at one index that could be made together.
struct Batch {
    /// In rising order.
    fields: Vec<Field>,
    is_load: bool,
    is_indexed: bool,
    weight: f32,
}

/// `fields` tells of each whether an intrinsic is given its address.
pub fn groups(info: &ProgramInfo, fields: &BTreeMap<Field, bool>) -> Vec<Vec<Field>> {
    let (program, families) = (info.program, families(info));
    let kin_of = |(&field, &is_exposed): (&Field, &bool)| {
        let FieldData { object, len, ref init, .. } = program.fields[field];
        // A struct that must stay in memory, such as a float, is moved whole and keeps its order.
        let is_pinned = is_exposed || program.is_shared(field);
        let is_whole = is_pinned && program.objects[object].fields.len() > 1;
        let kin = if len == 1 && program.storage(field) == Storage::Ram && !is_whole {
            Kin::GlobalScalars { zeroed: init.iter().all(|&bits| bits == 0) }
        } else if len == 1 || !is_exposed {
            Kin::Members { family: families.get(&object).copied().unwrap_or(object), len }
        } else {
            Kin::Single(field)
        };
        (field, kin)
    };
    let kins: BTreeMap<Field, Kin> = fields.iter().map(kin_of).collect();
    let (batches, mut groups) = (batches(info, &kins), Vec::new());
    for members in kins
        .iter()
        .map(|(&field, &kin)| (kin, field))
        .sorted()
        .collect_vec()
        .chunk_by(|a, b| a.0 == b.0)
    {
        let (kin, fields) = (members[0].0, members.iter().map(|it| it.1).collect_vec());
        let batches = batches.get(&kin).map_or(&[][..], Vec::as_slice);
        match kin {
            Kin::GlobalScalars { .. } => groups.push(in_best_order(&fields, batches)),
            Kin::Members { len: 2.., .. } => groups.extend(records(program, &fields, batches)),
            _ => groups.push(fields),
        }
    }
    groups
}

/// Constant arrays of one length that a block reads at one index, as it does a table's columns,
/// count as members of the first of them.
fn families(info: &ProgramInfo) -> BTreeMap<Object, Object> {
    let (program, mut families) = (info.program, BTreeMap::new());
    for (_, _, data) in info.blocks() {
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

/// A load can rise past a test, but nothing moves past a call or a place where ways meet.
fn batches(info: &ProgramInfo, kins: &BTreeMap<Field, Kin>) -> BTreeMap<Kin, Vec<Batch>> {
    let mut ways_in = SecondaryMap::<Func, SecondaryMap<Block, u32>>::new();
    for (func, _, data) in info.blocks() {
        data.terminator.edges().iter().for_each(|edge| ways_in[func][edge.block] += 1);
    }
    let (mut inherited, mut found) = (BTreeMap::new(), BTreeMap::<_, Batch>::new());
    for (func, block, data) in info.blocks() {
        let mut stores = (func, block, 0);
        let mut loads = inherited.remove(&(func, block)).unwrap_or(stores);
        for (position, inst) in data.insts.iter().enumerate() {
            if let Op::Call(..) | Op::Dispatch(..) = inst.op {
                [loads, stores] = [(func, block, position + 1); 2];
            } else if let Op::Load(place) | Op::Store(place, _) = inst.op
                && let Some(&kin) = kins.get(&place.field)
            {
                let (is_load, is_indexed) = (inst.result.is_some(), place.operand().is_some());
                let key = (
                    kin,
                    if is_load { loads } else { stores },
                    is_load,
                    place.operand(),
                    place.offset,
                );
                let batch = Batch {
                    fields: Vec::new(),
                    is_load,
                    is_indexed,
                    weight: info.weight(func, block),
                };
                found.entry(key).or_insert(batch).fields.push(place.field);
            }
        }
        let private =
            data.terminator.edges().into_iter().filter(|edge| ways_in[func][edge.block] == 1);
        inherited.extend(private.map(|edge| ((func, edge.block), loads)));
    }
    let mut batches = BTreeMap::<Kin, Vec<Batch>>::new();
    for ((kin, ..), mut batch) in found {
        batch.fields.sort();
        batch.fields.dedup();
        batches.entry(kin).or_default().push(batch);
    }
    batches
}

/// Makes neighbours of the scalars that are most often used together.
fn in_best_order(fields: &[Field], batches: &[Batch]) -> Vec<Field> {
    let mut pulls = BTreeMap::<(Field, Field), f32>::new();
    for batch in batches {
        for pair in batch.fields.iter().copied().tuple_windows() {
            *pulls.entry(pair).or_default() += batch.weight;
        }
    }
    let mut rows = fields.iter().map(|&field| vec![field]).collect_vec();
    for ((a, b), _) in pulls.into_iter().sorted_by(|x, y| y.1.total_cmp(&x.1)) {
        let ending_in = |field| {
            rows.iter().position(|row| row.first() == Some(&field) || row.last() == Some(&field))
        };
        let Some((left, right)) = ending_in(a).zip(ending_in(b)).filter(|it| it.0 != it.1) else {
            continue;
        };
        let mut joined = std::mem::take(&mut rows[right]);
        if joined[0] != b {
            joined.reverse();
        }
        if rows[left].last() != Some(&a) {
            rows[left].reverse();
        }
        rows[left].extend(joined);
    }
    rows.concat()
}

/// Cuts an array's fields into the runs that are cheapest to keep interleaved.
fn records(program: &Program, fields: &[Field], batches: &[Batch]) -> Vec<Vec<Field>> {
    let width =
        |run: &[Field]| run.iter().map(|&field| program.fields[field].ty.bytes()).sum::<u32>();
    let price = |run: &[Field]| -> f32 {
        let of_batch = |batch: &Batch| {
            let used = run.iter().map(|field| batch.fields.contains(field));
            let pieces = used.dedup().filter(|&is_used| is_used).count();
            let accesses = if batch.is_load { pieces.min(1) } else { pieces };
            let stride = if batch.is_indexed { ADVANCE * width(run) as f32 } else { 0.0 };
            let moved = if batch.fields.len() > 1 { MOVE } else { 0.0 };
            batch.weight * accesses as f32 * (2.0 + stride + moved)
        };
        batches.iter().map(of_batch).sum()
    };
    // For the first so many fields: their least price, and where their last run starts.
    let mut best = vec![(0.0, 0)];
    for end in 1..=fields.len() {
        let starts = (0..end)
            .rev()
            .take_while(|&start| start + 1 == end || width(&fields[start..end]) <= WIDEST_RECORD);
        let choices = starts.map(|start| (best[start].0 + price(&fields[start..end]), start));
        best.push(
            choices
                .min_by(|a: &(f32, usize), b| a.0.total_cmp(&b.0))
                .expect("a field can stand alone"),
        );
    }
    let cuts = std::iter::successors(Some(fields.len()), |&end| (end > 0).then(|| best[end].1));
    cuts.collect_vec()
        .into_iter()
        .rev()
        .tuple_windows()
        .map(|(start, end)| fields[start..end].to_vec())
        .collect()
}
