//! Runs many cases in one program.
//!
//! A fault would stop a checked build at the first such case. So the programs are release builds,
//! which ask the library after each case whether it noted one. A checked build on the host then
//! shows which fault comes first.

use super::{Case, Packed, constant, traced};
use itertools::Itertools;
use terzet::{Checks, DEFAULT_SEED, Goal, HOST, Project, Report};
use terzet_backend::Target;

/// What the Vectrex has RAM for. SCHIP has room for fewer.
const MOST_CASES: usize = 128;
const SCHIP_WEIGHT: usize = 1400;

const DECLARATIONS: &str = "
use float;
use float_accumulator;

var a: f40;
var b: f40;
var c: f40;
var d: f40;
var i: u8;
var j: i16;
var k: u32;
var row: u8;

@noinline fn same(x: f40) -> f40 { x }
fn rounding_byte(x: float.Wide) -> u8 { float_accumulator.rounding_byte() }
fn stored_whole(x: float.Wide) -> f40 { whole(x) }

@noinline
fn whole(x: float.Wide) -> i16 {
    let wide: float.Wide = x;
    float_accumulator.round_leaving_rest();
    float_accumulator.must_fit(16, true);
    return wide as i16;
}

fn rnd_after(state: f40, x: f40) -> f40 {
    float.rnd_state = state;
    return rnd(x);
}

fn digest(x: float.Wide) -> u32 {
    let text = x.to_text();
    var sum: u32 = 0;
    for n in 0..text.length { sum = (sum << 5) + sum + text.characters[n]; }
    return sum;
}

@noinline
fn keep(result: f40) {
    results[row] = result;
    faults[row] = float_accumulator.fault();
    float_accumulator.fail(0);
    row += 1;
}
";

/// Describes the cases that come out wrong.
pub fn failures(cases: &[Case], target: &'static dyn Target) -> Vec<String> {
    // A literal that overflows is refused, so it can be in no batch.
    let is_refused =
        |case: &&Case| case.expected.is_err() && case.expression.starts_with("opaque(0");
    let runnable = cases.iter().filter(|case| !is_refused(case) || case.operands != [0; 4]);
    let runnable = runnable.sorted_by_key(|case| &case.expression).collect_vec();
    let room = if target.name() == "schip" { SCHIP_WEIGHT } else { 8 * SCHIP_WEIGHT };
    let mut failures = batches(&runnable, room).flat_map(|batch| run(batch, target)).collect_vec();
    if target.name() == HOST.name() {
        failures.extend(cases.iter().filter_map(wrong_fault));
    }
    failures
}

/// Cuts by a guess at the bytes of ROM.
fn batches<'a>(mut cases: &'a [&'a Case], room: usize) -> impl Iterator<Item = &'a [&'a Case]> {
    std::iter::from_fn(move || {
        let (mut weight, mut previous) = (0, "");
        let fitting = cases.iter().take(MOST_CASES).take_while(|case| {
            let is_new = std::mem::replace(&mut previous, &case.expression) != case.expression;
            weight += 6 + 5 * used(case) + if is_new { 20 + case.expression.len() } else { 0 };
            weight <= room
        });
        let count = fitting.count().max(1);
        cases.split_off(..count)
    })
}

/// How many of the operands matter.
fn used(case: &Case) -> usize {
    case.operands.iter().rposition(|&operand| operand != 0).map_or(0, |last| last + 1)
}

fn run(cases: &[&Case], target: &'static dyn Target) -> Vec<String> {
    let outcomes = match outcomes(cases, target, Checks::Assertions) {
        Ok(outcomes) => outcomes,
        Err(report) if report.over_limit && cases.len() > 1 => {
            return cases
                .chunks(cases.len().div_ceil(2))
                .flat_map(|half| run(half, target))
                .collect();
        }
        Err(report) => return vec![format!("{report}\n{}", source(cases))],
    };
    let wrong = cases.iter().zip(outcomes).filter(|(case, found)| *found != case.expected.ok());
    wrong.map(|(case, found)| format!("on {}, {case:x?} gave {found:x?}", target.name())).collect()
}

fn wrong_fault(case: &Case) -> Option<String> {
    let fault = case.expected.err()?;
    let report = outcomes(&[case], HOST, Checks::All).err().map(|report| report.to_string());
    let is_right = report.as_ref().is_some_and(|it| it.starts_with(&format!("error: {fault}")));
    (!is_right)
        .then(|| format!("when checked, {case:x?} gave {}", report.unwrap_or("no fault".into())))
}

/// `None` stands for a fault.
fn outcomes(
    cases: &[&Case],
    target: &'static dyn Target,
    checks: Checks,
) -> Result<Vec<Option<Packed>>, Report> {
    let project = Project::from_source("cases", source(cases));
    let built = project.load(target)?.build(Goal::Test(0), checks)?;
    let play = built.run_to_end(DEFAULT_SEED)?;
    let [exponents, mantissas, faults] = ["results.f40_exponent", "results.f40_mantissa", "faults"]
        .map(|it| traced(&built, &play, it));
    let rows = itertools::izip!(exponents, mantissas, faults);
    Ok(rows
        .map(|(exponent, mantissa, fault)| {
            (fault == 0).then_some((exponent << 32 | mantissa) as u64)
        })
        .collect())
}

fn source(cases: &[&Case]) -> String {
    let (count, width) = (cases.len(), cases.iter().map(|case| used(case)).max().unwrap_or(0));
    let columns = ["a", "b", "c", "d"].into_iter().take(width).enumerate().map(|(column, name)| {
        let values = cases.iter().map(|case| constant(case.operands[column])).join(", ");
        format!("const {0} = [{values}];\n{name} = opaque({0}[row]);\n", name.to_uppercase())
    });
    let runs = cases.chunk_by(|a, b| a.expression == b.expression).map(|run| {
        format!("for _row in 0..{} {{ next(); keep({}); }}\n", run.len(), run[0].expression)
    });
    format!(
        "{DECLARATIONS}
        @trace var results: [f40; {count}];
        @trace var faults: [u8; {count}];
        @noinline fn next() {{
            {}
            i = a.f40_mantissa as u8;
            j = b.f40_mantissa as i16;
            k = c.f40_mantissa;
        }}
        test \"cases\" {{\n{}}}",
        columns.format(""),
        runs.format("")
    )
}
