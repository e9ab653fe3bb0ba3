//! The games in `examples/`, each with its replay.

use std::path::{Path, PathBuf};
use terzet::{Built, Checks, Goal, Project, Replay};
use terzet_backend::Target;

pub struct Example {
    pub project: Project,
    pub replay: Replay,
}

impl Example {
    /// A release build.
    pub fn build(&self, target: &'static dyn Target) -> Built {
        self.project.load(target).unwrap().build(Goal::Game, Checks::Assertions).unwrap()
    }
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

pub fn example(name: &str) -> Example {
    let folder = checkout().join("examples").join(name);
    Example {
        project: Project::open(&folder).unwrap(),
        replay: Replay::read(folder.join("replay.input")).unwrap(),
    }
}

/// Every folder in `examples/`, so that no game can be left out of a check.
pub fn examples() -> Vec<Example> {
    let entries = checkout().join("examples").read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    assert!(!names.is_empty());
    names.iter().map(|name| example(name)).collect()
}
