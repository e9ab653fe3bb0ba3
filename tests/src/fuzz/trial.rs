//! Builds a case one way, runs it, and compares what it leaves behind.

use super::case::Fields;
use super::{Case, shrink};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use terzet::{Checks, DEFAULT_SEED, Goal, HOST, Play, Progress, Report};
use terzet_backend::Target;
use terzet_ir::Program;

/// Far more than any case needs, even if it does nothing but divide 32-bit numbers.
const INSTRUCTION_LIMIT: u64 = 5_000_000;

#[derive(Clone, Copy)]
pub struct Trial {
    pub target: &'static dyn Target,
    pub checks: Checks,
    pub optimised: bool,
    pub is_smallest: bool,
    /// Plants a bug in what the back end is given, to test the hunt itself.
    pub sabotage: Option<fn(&mut Program)>,
}

pub enum Outcome {
    Agrees,
    TooBig,
    Fails(Failure),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub symptom: Symptom,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symptom {
    Refusal,
    Panic,
    InvalidIr,
    /// A fault, a crash, or no end.
    Stop,
    WrongValue {
        place: String,
    },
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.optimised { self.target.name() } else { "unoptimised" })
    }
}

impl Trial {
    /// The front end alone. Its checks also confirm that the case has no fault.
    pub fn unoptimised() -> Trial {
        Trial { checks: Checks::All, optimised: false, ..Trial::release(HOST) }
    }

    pub fn release(target: &'static dyn Target) -> Trial {
        Trial {
            target,
            checks: Checks::Assertions,
            optimised: true,
            is_smallest: false,
            sabotage: None,
        }
    }

    pub fn run(&self, case: &Case) -> Outcome {
        match catch_unwind(AssertUnwindSafe(|| self.build_and_run(case))) {
            Ok(Ok(())) => Outcome::Agrees,
            Ok(Err(outcome)) => outcome,
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                fails(Symptom::Panic, text.or(panic.downcast_ref().copied()).unwrap_or("a panic"))
            }
        }
    }

    /// The smallest program found that fails in the same way, written as a conformance test.
    pub fn shrink(&self, case: Case, failure: Failure) -> String {
        let same_failure = |case: &Case| match self.run(case) {
            Outcome::Fails(new) if new.is_like(&failure) => Some(new),
            _ => None,
        };
        let case = shrink::shrink(case, |case| same_failure(case).is_some());
        let Failure { symptom, message } = same_failure(&case).unwrap_or(failure);
        let place =
            if let Symptom::WrongValue { place } = &symptom { Some(&place[..]) } else { None };
        let comment = format!("// {self}: {}", message.trim_end().replace('\n', "\n// "));
        format!("{comment}\n\n{}", case.as_test(place))
    }

    fn build_and_run(&self, case: &Case) -> Result<(), Outcome> {
        let refused = |report: Report| {
            if report.over_limit { Outcome::TooBig } else { fails(Symptom::Refusal, report) }
        };
        let verify = |program: &Program| {
            terzet_ir::verify(program).map_err(|it| fails(Symptom::InvalidIr, it))
        };
        let mut loaded = case.project().load(self.target).map_err(refused)?;
        loaded.is_smallest = self.is_smallest;
        let mut lowered = loaded.lower(Goal::Test(0), self.checks).map_err(refused)?;
        if self.optimised {
            loaded.optimise(&mut lowered);
        }
        verify(&lowered.program)?;
        if let Some(sabotage) = self.sabotage {
            sabotage(&mut lowered.program);
        }
        let built = loaded.assemble(lowered).map_err(refused)?;
        let mut play = built.play(DEFAULT_SEED);
        follow(case, &built.program, &mut play)?;
        if play.machine.restart(DEFAULT_SEED) {
            follow(case, &built.program, &mut play)?;
        }
        Ok(())
    }
}

/// Compares the traced fields at each tick and at the end.
fn follow(case: &Case, program: &Program, play: &mut Play) -> Result<(), Outcome> {
    let ticks = case.at_ticks.iter().map(|fields| (Progress::Ticked, fields));
    for (expected, fields) in ticks.chain([(Progress::Ended, &case.at_end)]) {
        match play.advance(INSTRUCTION_LIMIT).map_err(|report| fails(Symptom::Stop, report))? {
            found if found == expected => compare(fields, program, play)?,
            found => return Err(fails(Symptom::Stop, format!("{found:?}, and not {expected:?}"))),
        }
    }
    Ok(())
}

fn fails(symptom: Symptom, message: impl ToString) -> Outcome {
    Outcome::Fails(Failure { symptom, message: message.to_string() })
}

fn compare(fields: &Fields, program: &Program, play: &Play) -> Result<(), Outcome> {
    for (name, scalars) in fields {
        let field = program.fields.iter().find(|(_, data)| data.traced && data.name == *name);
        let values = field.map(|(field, _)| play.elements(field)).unwrap_or_default();
        for (n, scalar) in scalars.iter().enumerate() {
            if values.get(n) != Some(&scalar.value) {
                let found = values.get(n).map_or("missing".into(), i64::to_string);
                let message = format!("{} is {found}, not {}", scalar.place, scalar.value);
                return Err(fails(Symptom::WrongValue { place: scalar.place.clone() }, message));
            }
        }
    }
    Ok(())
}

impl Failure {
    /// Shrinking may move a wrong value, but must not trade one error for another.
    fn is_like(&self, other: &Failure) -> bool {
        let gist = |failure: &Failure| -> String {
            failure.message.chars().filter(char::is_ascii_alphabetic).take(20).collect()
        };
        match (&self.symptom, &other.symptom) {
            (Symptom::WrongValue { .. }, Symptom::WrongValue { .. }) => true,
            (mine, theirs) => mine == theirs && gist(self) == gist(other),
        }
    }
}
