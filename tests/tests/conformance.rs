//! Runs the conformance corpus and the kernels' checksums. There is one test for each target, kind
//! of build and file, such as `schip::checked::arrays`.

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::Path;
use std::process::ExitCode;
use terzet::{Checks, Project, TARGETS, for_each_target};
use terzet_backend::Target;
use terzet_tests::{programs_in, run_tests};

fn main() -> ExitCode {
    let paths = ["conformance", "kernels"].map(programs_in).concat();
    let builds = [("checked", Checks::All), ("release", Checks::Assertions)];
    let trials =
        itertools::iproduct!(TARGETS, builds, paths).map(|(&target, (build, checks), path)| {
            let file = path.file_stem().unwrap_or_default().display();
            let name = format!("{}::{build}::{file}", target.name());
            Trial::test(name, move || run(&path, target, checks))
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(path: &Path, target: &'static dyn Target, checks: Checks) -> Result<(), Failed> {
    let project = Project::open(path)?;
    let failures =
        for_each_target(&[target], |target| run_tests(&project, target, checks)).concat();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}
