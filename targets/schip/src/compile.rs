//! The pipeline, and the search for how many registers to give to globals and constants.

use crate::ROM_LIMIT;
use crate::allocate::{Allocation, allocate};
use crate::code::{Code, Routine};
use crate::improve::{improve, outline};
use crate::output::{Linked, link};
use crate::patches::Patches;
use crate::prepare::prepare;
use crate::residents::{Candidates, MOST_RESIDENT_BYTES, Residents};
use crate::select::{Selection, select};
use crate::survey::{HASTES, Survey};
use terzet_backend::{BuildError, Usage, largest};

/// The search ends after this many tries in a row that are no better.
const PATIENCE: usize = 2;
/// No choice of residents halves a program, so little effort is spent on one this large.
const HOPELESS_BYTES: u32 = 2 * ROM_LIMIT;

/// The fastest program that fits, or else the smallest.
pub fn compile(survey: &mut Survey) -> Result<Linked, BuildError> {
    let mut linked = search(survey)?;
    for haste in HASTES {
        if !(ROM_LIMIT + 1..HOPELESS_BYTES).contains(&linked.footprint()) {
            break;
        }
        if haste != survey.haste {
            survey.haste = haste;
            linked = search(survey)?;
        }
        outline(&mut linked.code, survey.program);
        linked = link(survey, linked.code, linked.homes);
    }
    Ok(linked)
}

/// Starts with as many residents as may be, and evicts them while the locals need the room more.
fn search(survey: &Survey) -> Result<Linked, BuildError> {
    let patches = Patches::choose(survey);
    let prepared = |residents: &Residents| {
        let mut selection = select(survey, &patches, residents)?;
        prepare(&mut selection.code);
        Ok::<Selection, BuildError>(selection)
    };
    let plain = prepared(&Residents::default())?;
    refuse_if_hopeless(survey, &plain.code)?;
    let candidates = Candidates::rank(survey, &plain);
    let rank = |linked: &Linked| (linked.footprint().max(ROM_LIMIT), linked.price);
    let (mut best, mut failures) = (None::<Linked>, 0);
    let mut budget = Some(MOST_RESIDENT_BYTES);
    while let Some(residents) = budget.map(|bytes| candidates.admit(bytes)) {
        budget = residents.bytes.checked_sub(1);
        let Selection { mut code, homes } = prepared(&residents)?;
        let is_roomy = match allocate(&mut code) {
            Allocation::Impossible => continue,
            outcome => matches!(outcome, Allocation::Roomy),
        };
        improve(&mut code, survey.program);
        let linked = link(survey, code, homes);
        if linked.footprint() >= HOPELESS_BYTES {
            budget = budget.map(|_| 0);
        }
        failures += 1;
        if best.as_ref().is_none_or(|best| rank(&linked) < rank(best)) {
            (best, failures) = (Some(linked), 0);
        }
        if is_roomy || failures > PATIENCE {
            break;
        }
    }
    Ok(best.expect("every step can be allocated when there are no residents"))
}

/// Allocation is slow on a huge program, so its size is judged from its steps, without copies or
/// spills.
fn refuse_if_hopeless(survey: &Survey, code: &Code) -> Result<(), BuildError> {
    let sizes = code.routines.iter().map(|routine: &Routine| {
        let steps = routine.steps().filter(|step| step.copy().is_none()).count();
        (survey.program.functions[routine.func].name.as_str(), 2 * steps as u32)
    });
    let used = sizes.clone().map(|(_, bytes)| bytes).sum();
    if used >= HOPELESS_BYTES {
        Usage { resource: "ROM", used, limit: ROM_LIMIT, unit: "bytes" }
            .checked(|| largest(sizes))?;
    }
    Ok(())
}
