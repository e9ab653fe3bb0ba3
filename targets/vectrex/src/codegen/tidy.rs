//! Reshapes steps to suit the 6809's addressing modes.

use super::data::{Byte, Data, Variable};
use super::frequency::{BYTE_WORTH, frequencies};
use super::low::{Address, Exit, Kind, Routine, Step};
use super::select::as_unary;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use terzet_ir::analysis::Loops;
use terzet_ir::{Block, Function};

/// How far a step is moved to meet another.
const REACH: usize = 24;

/// How many steps read each variable.
pub fn readers(routine: &Routine) -> SecondaryMap<Variable, u32> {
    let mut counts = SecondaryMap::new();
    for step in routine.blocks.values().flat_map(|block| &block.steps) {
        read_variables(step).for_each(|variable| counts[variable] += 1);
    }
    counts
}

/// How many steps change each variable. A parameter counts one more.
pub fn writers(routine: &Routine) -> SecondaryMap<Variable, u32> {
    let mut counts = SecondaryMap::new();
    let changed = routine.blocks.values().flat_map(|block| &block.steps).flat_map(Step::changes);
    let params = routine.params.iter().filter_map(|param| param.low.variable());
    changed.chain(params).for_each(|variable| counts[variable] += 1);
    counts
}

fn read_variables(step: &Step) -> impl Iterator<Item = Variable> + use<> {
    let mut cells = step.reads();
    cells.sort_unstable();
    cells.dedup_by_key(|cell| cell.variable());
    cells.into_iter().filter_map(Byte::variable)
}

pub fn reads(step: &Step, variable: Variable) -> bool {
    step.reads().iter().any(|cell| cell.variable() == Some(variable))
}

/// Lowering leaves some results unread, such as an `and` that became a bit test.
pub fn drop_unused_steps(routine: &mut Routine) {
    let mut readers = readers(routine);
    for &block in routine.cfg().order().iter().rev() {
        let steps = &mut routine.blocks[block].steps;
        let mut carry_is_wanted = false;
        steps.reverse();
        steps.retain(|step| {
            let is_unread =
                |it: Variable| readers[it] == 0 && routine.variables[it].global.is_none();
            let is_kept = !step.result.low.variable().is_some_and(is_unread)
                || carry_is_wanted
                || step.transfer().is_some()
                || step.address.is_some_and(|address| address.field.is_none());
            if !is_kept {
                read_variables(step).for_each(|variable| readers[variable] -= 1);
            }
            carry_is_wanted = is_kept && step.takes_carry;
            is_kept
        });
        steps.reverse();
    }
}

/// Makes a load that has one reader an operand of that reader, and joins a load, a change and a
/// store into one instruction.
pub fn fold_loads(routine: &mut Routine) {
    let readers = readers(routine);
    let is_passing = |data: Data| data.low.variable().is_some_and(|it| readers[it] == 1);
    for block in routine.blocks.values_mut() {
        let steps = &mut block.steps;
        for number in (0..steps.len()).rev() {
            let step = &steps[number];
            if step.is_load() && is_passing(step.result) {
                fold_load(steps, number);
            }
        }
        for number in (1..steps.len()).rev() {
            let Some([change, store]) = steps.get(number - 1..=number) else { continue };
            let is_round_trip = store.kind == Kind::Store
                && store.left == change.result
                && store.address == change.address
                && store.address.is_some_and(|address| address.field.is_some())
                && is_passing(change.result);
            if let Some((family, _)) = as_unary(change).filter(|_| is_round_trip) {
                (steps[number].kind, steps[number].left) = (Kind::Modify(family.2), Data::NONE);
                steps.remove(number - 1);
            }
        }
    }
}

fn fold_load(steps: &mut Vec<Step>, number: usize) -> Option<()> {
    let load = &steps[number];
    let (address, variable, (result, loaded)) =
        (load.address?, load.result.low.variable()?, (load.result, load.left));
    let later = steps[number + 1..].iter().take(REACH);
    let found = number
        + 1
        + later.into_iter().position(|it| reads(it, variable) || it.disturbs(&address))?;
    let address = steps[number + 1..found].iter().fold(address, rebased);
    let reader = &mut steps[found];
    let mentions = |data: Data| data.bytes().filter(|it| it.variable() == Some(variable)).count();
    let fits = match result.is_wide() {
        true => reader.left == result || reader.right == result,
        // A word that is compared must be whole.
        false => !(reader.is_test() && reader.left.is_wide()) && reader.kind != Kind::AddSigned,
    };
    let is_once = mentions(reader.left) + mentions(reader.right) == usize::from(result.size());
    let is_free = reader.address.is_none() && reader.transfer().is_none() && !reader.takes_carry;
    (fits && is_once && is_free).then_some(())?;
    let substitute = |byte| match byte {
        _ if byte == result.low => loaded.low,
        _ if byte == result.high && result.is_wide() => loaded.high,
        other => other,
    };
    (reader.left, reader.right) = (reader.left.map(substitute), reader.right.map(substitute));
    reader.address = Some(address);
    steps.remove(number);
    Some(())
}

/// A load that moves past a step of its pointer counts from the new one, so the old one can die.
fn rebased(address: Address, step: &Step) -> Address {
    match (address.index.as_number(), step.addend()) {
        (Some(offset), Some(addend)) if step.left == address.base => {
            let index = Data::number(offset.wrapping_sub(addend as u16));
            Address { base: step.result, index, ..address }
        }
        _ => address,
    }
}

/// `let at = next; next += 1;` holds two values at once. The step waits until the old one has been
/// used, or else starts from the global itself, which can then change in its home.
pub fn step_globals_in_place(routine: &mut Routine) {
    let readers = readers(routine);
    for block in routine.blocks.values_mut() {
        let steps = &mut block.steps;
        for number in (1..steps.len()).rev() {
            let (sum, store) = (&steps[number - 1], &steps[number]);
            let [Some(old), Some(new), Some(global)] =
                [sum.left, sum.result, store.result].map(|it| it.low.variable())
            else {
                continue;
            };
            let is_stored = store.kind == Kind::Move && store.left == sum.result;
            if sum.addend().is_none() || !is_stored || routine.variables[global].global.is_none() {
                continue;
            }
            let keeps_all =
                |step: &&Step| step.changes().all(|it| ![old, new, global].contains(&it));
            let may_pass = |step: &&Step| {
                let is_plain = step.transfer().is_none() && step.kind != Kind::JumpThrough;
                is_plain
                    && !step.is_test()
                    && !step.gives_carry
                    && !reads(step, new)
                    && !reads(step, global)
            };
            let later = steps[number + 1..].iter().take(REACH).take_while(keeps_all);
            let last_use = later.take_while(may_pass).positions(|it| reads(it, old)).last();
            let source = steps[..number - 1].iter().rev().take(REACH).find(|it| !keeps_all(it));
            let is_copy =
                |it: &Step| (&it.kind, it.result, it.left) == (&Kind::Move, sum.left, store.result);
            if let Some(last) = last_use {
                steps[number - 1..=number + 1 + last].rotate_left(2);
            } else if readers[new] == 1 && source.is_some_and(is_copy) {
                steps[number - 1].left = store.result;
            }
        }
    }
}

/// Where paths join only to store what each has worked out, each stores it from its own register.
pub fn store_before_joins(routine: &mut Routine, calls: f32) {
    const MOST_PATHS: usize = 3;
    let (cfg, readers) = (routine.cfg(), readers(routine));
    let runs = frequencies(routine, &cfg, &Loops::of(&cfg), calls);
    for &block in cfg.order() {
        let sources = cfg.predecessors(block);
        let is_plain = |&from: &Block| {
            matches!(routine.blocks[from].exit, Exit::Jump(_)) && !cfg.is_back_edge(from, block)
        };
        if !(2..=MOST_PATHS).contains(&sources.len())
            || !sources.iter().all(is_plain)
            || f64::from(runs[block]) < 4.0 * BYTE_WORTH
        {
            continue;
        }
        let is_passed = |data: Data| {
            let mut copies = routine.blocks[sources[0]].steps.iter().rev().take(REACH);
            data.low.variable().is_some_and(|it| readers[it] == 1)
                && copies.any(|it| it.result == data)
        };
        let is_plain_store = |step: &Step| {
            step.kind == Kind::Store && step.address.is_some_and(|it| it.field.is_some())
        };
        let steps = routine.blocks[block].steps.iter();
        let count = steps.take_while(|step| is_plain_store(step) && is_passed(step.left)).count();
        let stores: Vec<_> = routine.blocks[block].steps.drain(..count).collect();
        sources.iter().for_each(|&from| routine.blocks[from].steps.extend_from_slice(&stores));
    }
}

/// Sends each edge past the blocks that only jump on.
pub fn skip_empty_blocks(routine: &mut Routine) {
    let mut onward = SecondaryMap::<Block, Option<Block>>::new();
    for &block in routine.cfg().order().iter().rev() {
        let data = &routine.blocks[block];
        if let (Exit::Jump(target), [], false) =
            (&data.exit, &data.steps[..], block == Function::ENTRY)
        {
            let target = onward[*target].unwrap_or(*target);
            onward[block] = (target != block).then_some(target);
            routine.trips[target] = routine.trips[target].or(routine.trips[block]);
        }
    }
    for block in routine.blocks.values_mut() {
        block.exit.retarget(|target| onward[target].unwrap_or(target));
    }
}
