//! The search for how many registers to give to globals and constants, and how much code to share.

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
use crate::survey::Survey;
use itertools::Itertools;
use terzet_backend::{BuildError, Usage, largest};

/// The search ends after this many tries in a row that are no better.
const PATIENCE: usize = 1;
/// Where the search for a small program starts.
const LIKELY_GLOBAL_BYTES: usize = 3;
/// Each shares more than the last, and loses more time.
const SHARINGS: [Sharing; 4] = [Sharing(1.5), Sharing(0.6), Sharing(0.2), Sharing(0.05)];
/// Attempts at a short ROM are compared at this.
const MODERATE: Sharing = SHARINGS[0];
const SMALLEST: Sharing = Sharing(0.0);
/// Past this, rare code is made small.
const ROOMY_BYTES: u32 = ROM_LIMIT / 8 * 7;
/// Polishing saves no more bytes than this, and another seed no more than this.
const MOST_POLISHED: u32 = 80;
const MOST_BY_LUCK: u32 = 30;
const MOST_SEEDS: u64 = 6;
/// No choice of residents halves a program, so little effort is spent on one this large.
pub const HOPELESS_BYTES: u32 = 2 * ROM_LIMIT;

/// The fastest program that fits at the survey's haste, or else the smallest.
pub fn search(survey: &Survey) -> Result<Linked, BuildError> {
    let mut search = Search::run(survey)?;
    let bytes = search.best().footprint();
    if bytes >= HOPELESS_BYTES || (bytes < ROOMY_BYTES && !survey.is_frugal()) {
        return Ok(search.into_best());
    }
    if survey.haste > 0.0 {
        let rough = search.share(SMALLEST);
        if rough.footprint() > ROM_LIMIT + MOST_POLISHED {
            return Ok(rough);
        }
        let shared = search.share(MODERATE);
        search.best.as_mut().expect(ALWAYS_POSSIBLE).linked = shared;
    }
    search.polish(0)?;
    // Luck is tried only where it may spare the program the next way of sharing.
    let mut seeds = 1..MOST_SEEDS;
    let sharings = SHARINGS.into_iter().filter(|_| survey.haste > 0.0).chain([SMALLEST]);
    for sharing in sharings {
        let mut linked = search.share(sharing);
        while (ROM_LIMIT + 1..=ROM_LIMIT + MOST_BY_LUCK).contains(&linked.footprint())
            && let Some(seed) = seeds.next()
        {
            if search.polish(seed)? {
                linked = search.share(sharing);
            }
        }
        if linked.fits() || (sharing == SMALLEST && survey.haste > 0.0) {
            return Ok(linked);
        }
    }
    search.try_other_globals()?;
    Ok(search.into_best())
}

const ALWAYS_POSSIBLE: &str = "every step can be allocated when there are no residents";

struct Attempt {
    linked: Linked,
    residents: Residents,
    spills: bool,
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    patches: Patches,
    candidates: Candidates,
    best: Option<Attempt>,
}

impl<'a> Search<'a> {
    fn run(survey: &'a Survey<'a>) -> Result<Search<'a>, BuildError> {
        let patches = Patches::choose(survey);
        let mut plain = select(survey, &patches, &Residents::default())?;
        prepare(&mut plain.code);
        refuse_if_hopeless(survey, &plain.code)?;
        let candidates = Candidates::rank(survey, &plain);
        let mut search = Search { survey, patches, candidates: candidates.clone(), best: None };
        if !survey.is_frugal() {
            search.for_speed(&candidates)?;
        } else {
            // A constant seldom saves as many bytes as the register that it takes would.
            let globals = |bytes| candidates.admit_globals(bytes);
            search.descend((0..=LIKELY_GLOBAL_BYTES).rev().map(globals), false)?;
            search.descend((LIKELY_GLOBAL_BYTES + 1..=MOST_RESIDENT_BYTES).map(globals), false)?;
        }
        if search.best.is_none() {
            search.descend([Residents::default()].into_iter(), true)?;
        }
        Ok(search)
    }

    /// Starts with as many residents as may be. While the locals need the room more, it evicts
    /// globals, whose registers go to constants, and then constants.
    fn for_speed(&mut self, candidates: &Candidates) -> Result<(), BuildError> {
        let most = candidates.most_global_bytes();
        let fewer_globals =
            (0..=most).rev().map(|bytes| candidates.admit(bytes, MOST_RESIDENT_BYTES));
        self.descend(fewer_globals, true)?;
        if let Some(best) = self.best.as_ref().filter(|best| best.spills).map(|it| &it.linked.code)
        {
            let (globals, constants) = (best.globals.len(), best.constants.len());
            self.descend(
                (0..constants).rev().map(|fewer| candidates.admit(globals, globals + fewer)),
                true,
            )?;
        }
        Ok(())
    }

    /// Tries one choice after another, until nothing improves or, if that `is_enough`, nothing spills.
    fn descend(
        &mut self,
        choices: impl Iterator<Item = Residents>,
        is_enough: bool,
    ) -> Result<(), BuildError> {
        let mut failures = 0;
        for residents in choices.dedup_by(|a, b| a.bytes == b.bytes && a.constants == b.constants) {
            let Some(attempt) = self.attempt(residents, None)? else { continue };
            let (spills, is_hopeless) =
                (attempt.spills, attempt.linked.footprint() >= HOPELESS_BYTES);
            failures = if self.keep_better(attempt) { 0 } else { failures + 1 };
            if (is_enough && !spills) || failures > PATIENCE || (is_hopeless && failures > 0) {
                break;
            }
        }
        Ok(())
    }

    fn keep_better(&mut self, attempt: Attempt) -> bool {
        let is_better =
            self.best.as_ref().is_none_or(|best| attempt.linked.price < best.linked.price);
        if is_better {
            self.best = Some(attempt);
        }
        is_better
    }

    fn attempt(
        &self,
        residents: Residents,
        seed: Option<u64>,
    ) -> Result<Option<Attempt>, BuildError> {
        let Selection { mut code, homes } = select(self.survey, &self.patches, &residents)?;
        prepare(&mut code);
        let spills = match allocate(&mut code, seed) {
            Allocation::Impossible => return Ok(None),
            outcome => matches!(outcome, Allocation::Spilled),
        };
        improve(&mut code, self.survey.program);
        let sharing = (self.survey.is_frugal() || seed.is_some()).then_some(MODERATE);
        let linked = link(self.survey, code.into(), homes.into(), sharing);
        Ok(Some(Attempt { linked, residents, spills }))
    }

    fn best(&self) -> &Linked {
        &self.best.as_ref().expect(ALWAYS_POSSIBLE).linked
    }

    fn into_best(self) -> Linked {
        self.best.expect(ALWAYS_POSSIBLE).linked
    }

    /// The last resort. The ranking of the globals is a guess, so each in turn gives up its register.
    fn try_other_globals(&mut self) -> Result<(), BuildError> {
        let first = self.best.as_ref().expect(ALWAYS_POSSIBLE).residents.clone();
        let choices = first.homes.keys().flat_map(|&field| [0, 1].map(|more| (field, more)));
        for ((field, more), seed) in choices.zip(MOST_SEEDS..) {
            if (ROM_LIMIT + 1..=ROM_LIMIT + MOST_POLISHED).contains(&self.best().footprint()) {
                let bytes = (first.bytes + more).min(MOST_RESIDENT_BYTES);
                let residents = self.candidates.without(field).admit_globals(bytes);
                self.attempt(residents, Some(seed))?
                    .into_iter()
                    .for_each(|it| _ = self.keep_better(it));
            }
        }
        Ok(())
    }

    /// Tells whether that made it better.
    fn polish(&mut self, seed: u64) -> Result<bool, BuildError> {
        let residents = self.best.as_ref().expect(ALWAYS_POSSIBLE).residents.clone();
        Ok(self.attempt(residents, Some(seed))?.is_some_and(|it| self.keep_better(it)))
    }

    fn share(&self, sharing: Sharing) -> Linked {
        link(self.survey, self.best().code.clone(), self.best().homes.clone(), Some(sharing))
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
