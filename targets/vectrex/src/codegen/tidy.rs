//! Reshapes steps to suit the 6809's addressing modes.

use super::data::{Byte, Data, Variable};
use super::low::{Exit, Kind, Routine, Step};
use super::select::as_unary;
use cranelift_entity::SecondaryMap;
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

fn read_variables(step: &Step) -> impl Iterator<Item = Variable> + use<> {
    let mut cells = step.reads();
    cells.sort_unstable();
    cells.dedup_by_key(|cell| cell.variable());
    cells.into_iter().filter_map(Byte::variable)
}

fn reads(step: &Step, variable: Variable) -> bool {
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
            if step.kind == Kind::Move && step.left.has_loaded() && is_passing(step.result) {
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
    let is_obstacle = |step: &Step| {
        let writes = matches!(step.kind, Kind::Store | Kind::Modify(_));
        let clashes = |other: super::low::Address| match address.field {
            Some(_) => writes && (other.field == address.field || other.field.is_none()),
            None => writes || other.field.is_none(),
        };
        step.transfer().is_some()
            || step.address.is_some_and(clashes)
            || step.changes().any(|it| address.base.mentions(it) || address.index.mentions(it))
    };
    let later = steps[number + 1..].iter().take(REACH);
    let found =
        number + 1 + later.into_iter().position(|it| reads(it, variable) || is_obstacle(it))?;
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
