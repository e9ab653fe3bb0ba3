//! Runs random IR on the calculator and in the IR's interpreter. `TERZET_SEEDS` sets how many.

mod generate;

use terzet_backend::{BuildError, Job, Machine, NoSources, Stop};
use terzet_ir::interpret::{Interpreter, Pause};
use terzet_ir::{text, verify};
use terzet_schip::Rom;

const STEPS: u64 = 10_000_000;

/// Whether the program fitted.
fn agrees(seed: u64) -> bool {
    let program = &generate::program(seed);
    let job = Job { name: "random", program: program.clone(), assembly: &[], sources: &NoSources };
    verify(program).unwrap();
    let rom = match Rom::build(job) {
        Err(BuildError::OverLimit { .. }) => return false,
        built => built.unwrap(),
    };
    let mut reference = Interpreter::new(program, program.entry().unwrap(), &[]);
    assert!(matches!(reference.run(STEPS), Some(Pause::Returned(None))));
    let mut calculator = rom.calculator(1);
    for run in ["first", "restarted"] {
        assert_eq!(calculator.run(STEPS), Some(Stop::Halt), "seed {seed}, {run} run");
        for (field, data) in &program.fields {
            for element in 0..data.len {
                assert_eq!(
                    calculator.read(field, element).unwrap_or(data.initial(element).unsigned()),
                    reference.read(field, element).unsigned(),
                    "seed {seed}, {run} run, {field}[{element}] of\n{}",
                    text::print(program)
                );
            }
        }
        calculator.restart(1);
    }
    true
}

#[test]
fn random_programs_agree_with_the_interpreter_also_after_a_restart() {
    let seeds = std::env::var("TERZET_SEEDS").map_or(25, |count| count.parse().unwrap());
    let fitted = (0..seeds).filter(|&seed| agrees(seed)).count() as u64;
    assert!(2 * fitted > seeds, "only {fitted} of {seeds} programs fitted");
}
