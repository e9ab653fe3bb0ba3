//! The games in `examples/`: each edition of each, with its replay.

use itertools::Itertools;
use std::path::{Path, PathBuf};
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project, Replay, TARGETS};
use terzet_backend::Target;

pub struct Example {
    /// Such as `crabs` or `hack/small`.
    pub name: String,
    pub project: Project,
    pub replay: Replay,
}

impl Example {
    /// A release build.
    pub fn build(&self, target: &'static dyn Target) -> Built {
        let loaded = self.project.load(target);
        let built = loaded.and_then(|loaded| loaded.build(Goal::Game, Checks::Assertions));
        built.unwrap_or_else(|report| panic!("{} on {}: {report}", self.name, target.name()))
    }

    /// A line for each tick of its replay.
    pub fn traces(&self, target: &'static dyn Target) -> Vec<String> {
        let built = self.build(target);
        let mut play = built.play(self.replay.seed.unwrap_or(DEFAULT_SEED));
        self.replay
            .inputs()
            .map_while(|keys| play.tick(keys).unwrap().then(|| play.trace()))
            .collect()
    }

    /// The host, and then the machines that the edition is for.
    pub fn targets(&self) -> Vec<&'static dyn Target> {
        self.project.targets(TARGETS)
    }
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// A game that has editions is named with one, as in `hack/small`.
pub fn example(name: &str) -> Example {
    example_in(&checkout().join("examples"), name)
}

pub fn example_in(folder: &Path, name: &str) -> Example {
    let (game, edition) = name.split_once('/').map_or((name, None), |(a, b)| (a, Some(b.into())));
    let mut project = terzet::open(folder.join(game)).unwrap();
    project.edition = edition;
    let replay =
        terzet::read_replay(project.usual_input(HOST).expect("an example has a replay")).unwrap();
    Example { name: name.into(), project, replay }
}

/// Every edition of every folder in `examples/`, so that no game can be left out of a check.
pub fn examples() -> Vec<Example> {
    let entries = checkout().join("examples").read_dir().unwrap();
    let games = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted();
    let names = games.flat_map(|game| {
        let editions = open(&game).editions().map(|it| format!("{game}/{it}")).collect_vec();
        if editions.is_empty() { vec![game] } else { editions }
    });
    let examples = names.map(|name| example(&name)).collect_vec();
    assert!(!examples.is_empty());
    examples
}

/// Those that are meant for a target.
pub fn examples_for(target: &'static dyn Target) -> Vec<Example> {
    examples().into_iter().filter(|it| !it.project.targets(&[target]).is_empty()).collect()
}

fn open(game: &str) -> Project {
    terzet::open(checkout().join("examples").join(game)).unwrap()
}

/// Copies a game's files into a folder, where a test can give them another `main`.
pub fn copy_example(name: &str, folder: &Path) {
    let entries = checkout().join("examples").join(name).read_dir().unwrap();
    for file in entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        std::fs::copy(&file, folder.join(file.file_name().unwrap())).unwrap();
    }
}
