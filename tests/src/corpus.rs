//! Finds the programs in a folder, and runs their `test` blocks.

use itertools::Itertools;
use std::path::{Path, PathBuf};
use terzet::{Checks, DEFAULT_SEED, Goal, Loaded, Project};
use terzet_backend::Target;

/// The `.terz` files in a folder of this crate, in order.
pub fn programs_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = folder.read_dir().expect("the folder can be read");
    let paths = entries.map(|entry| entry.expect("the folder can be read").path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "terz")).sorted().collect()
}

/// Builds and runs each test as a program of its own, and describes those that fail.
pub fn run_tests(project: &Project, target: &'static dyn Target, checks: Checks) -> Vec<String> {
    project
        .load(target)
        .map_or_else(|report| vec![report.to_string()], |it| run_loaded(project, &it, checks))
}

pub fn run_loaded(project: &Project, loaded: &Loaded, checks: Checks) -> Vec<String> {
    let run = |number| loaded.build(Goal::Test(number), checks)?.run_to_end(DEFAULT_SEED).map(drop);
    let failure = |(number, name)| {
        let report: terzet::Report = run(number).err()?;
        Some(format!("{} on {}, {name:?}:\n{report}", project.name, loaded.target.name()))
    };
    loaded.tests().into_iter().enumerate().filter_map(failure).collect()
}
