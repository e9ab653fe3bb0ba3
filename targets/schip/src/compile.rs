//! The pipeline, and the search for how many registers to give to globals and constants.

use crate::ROM_LIMIT;
use crate::allocate::{Allocation, allocate};
use crate::code::{Code, Routine};
use crate::improve::improve;
use crate::output::{Linked, link};
use crate::patches::Patches;
use crate::prepare::prepare;
use crate::residents::{Candidates, MOST_RESIDENT_BYTES, Residents};
use crate::select::{Selection, select};
use crate::shrink::Sharing;
use crate::survey::{HASTES, Survey};
use itertools::Itertools;
use terzet_backend::{BuildError, Usage, largest};

/// The search ends after this many tries in a row that are no better.
const PATIENCE: usize = 1;
/// Each shares more than the last, and loses more time.
const SHARINGS: [Sharing; 5] =
    [Sharing(4.0), Sharing(1.0), Sharing(0.5), Sharing(0.2), Sharing(0.05)];
const SMALLEST: Sharing = Sharing(0.0);
/// Past this, rare code is made small to leave room for more.
const ROOMY_BYTES: u32 = ROM_LIMIT / 8 * 7;
/// No choice of residents halves a program, so little effort is spent on one this large.
const HOPELESS_BYTES: u32 = 2 * ROM_LIMIT;

/// The fastest program that fits, or else the smallest. Sharing code costs less time than choosing
/// again with less haste, so that comes first.
pub fn fastest(survey: &mut Survey) -> Result<Linked, BuildError> {
    let mut linked = search(survey)?;
    if !(ROOMY_BYTES..HOPELESS_BYTES).contains(&linked.footprint()) {
        return Ok(linked);
    }
    for haste in HASTES {
        if haste != survey.haste {
            survey.haste = haste;
            linked = search(survey)?;
        }
        let share =
            |sharing| link(survey, linked.code.clone(), linked.homes.clone(), Some(sharing));
        let fits = |linked: &Linked| linked.footprint() <= ROM_LIMIT;
        if haste > 0.0 {
            let first = share(SHARINGS[0]);
            if fits(&first) {
                return Ok(first);
            }
            let last = share(SMALLEST);
            if fits(&last) {
                return Ok(SHARINGS[1..].iter().copied().map(share).find(fits).unwrap_or(last));
            }
        }
    }
    Ok(linked)
}

pub fn smallest(survey: &mut Survey) -> Result<Linked, BuildError> {
    survey.haste = 0.0;
    search(survey)
}

/// Starts with as many residents as may be. While the locals need the room more, it evicts globals,
/// whose registers go to constants, and then constants.
fn search(survey: &Survey) -> Result<Linked, BuildError> {
    let patches = Patches::choose(survey);
    let mut plain = select(survey, &patches, &Residents::default())?;
    prepare(&mut plain.code);
    refuse_if_hopeless(survey, &plain.code)?;
    let candidates = Candidates::rank(survey, &plain);
    let mut search = Search { survey, patches, best: None };
    let most = candidates.most_global_bytes();
    let fewer_globals = (0..=most).rev().map(|bytes| candidates.admit(bytes, MOST_RESIDENT_BYTES));
    search.descend(fewer_globals)?;
    if let Some(best) = search.best.as_ref().filter(|best| best.spills).map(|it| &it.linked.code) {
        let (globals, constants) = (best.globals.len(), best.constants.len());
        search.descend(
            (0..constants).rev().map(|fewer| candidates.admit(globals, globals + fewer)),
        )?;
    }
    if search.best.is_none() {
        search.descend([Residents::default()].into_iter())?;
    }
    Ok(search.best.expect("every step can be allocated when there are no residents").linked)
}

struct Attempt {
    linked: Linked,
    spills: bool,
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    patches: Patches,
    best: Option<Attempt>,
}

impl Search<'_> {
    /// Tries ever fewer residents, until nothing spills or nothing improves.
    fn descend(&mut self, choices: impl Iterator<Item = Residents>) -> Result<(), BuildError> {
        let mut failures = 0;
        for residents in choices.dedup_by(|a, b| a.bytes == b.bytes && a.constants == b.constants) {
            let Selection { mut code, homes } = select(self.survey, &self.patches, &residents)?;
            prepare(&mut code);
            let spills = match allocate(&mut code) {
                Allocation::Impossible => continue,
                outcome => matches!(outcome, Allocation::Spilled),
            };
            improve(&mut code, self.survey.program);
            let linked = link(
                self.survey,
                code.into(),
                homes.into(),
                (self.survey.haste == 0.0).then_some(SMALLEST),
            );
            let is_hopeless = linked.footprint() >= HOPELESS_BYTES;
            failures += 1;
            if self.best.as_ref().is_none_or(|best| linked.price < best.linked.price) {
                (self.best, failures) = (Some(Attempt { linked, spills }), 0);
            }
            if !spills || failures > PATIENCE || (is_hopeless && failures > 0) {
                break;
            }
        }
        Ok(())
    }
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
