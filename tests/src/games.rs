//! Small games that tests write out, and play from the text of an input file.

use std::path::Path;
use terzet::{Built, Checks, Goal, Play, Project, Replay, Report};
use terzet_backend::Target;

pub const WORKSHOP: &str = include_str!("../hands/workshop.terz");

pub fn try_game(source: &str, target: &'static dyn Target, canvas: &str) -> Result<Built, Report> {
    let mut project = Project::from_source("game", source);
    project.settings.push(("CANVAS".into(), canvas.into()));
    project.load(target)?.build(Goal::Game, Checks::Assertions)
}

pub fn game(source: &str, target: &'static dyn Target, canvas: &str) -> Built {
    try_game(source, target, canvas).unwrap_or_else(|report| panic!("{report}"))
}

/// Its lines may also be parted by `;`.
pub fn script(text: &str) -> Replay {
    Replay::parse(Path::new("test.input"), &text.replace("; ", "\n")).unwrap()
}

pub fn follow(play: &mut Play<'_>, text: &str) {
    script(text).inputs().for_each(|input| assert!(play.tick(input).unwrap()));
}

/// A traced variable's.
pub fn value(play: &Play<'_>, name: &str) -> String {
    let found = play.variables().into_iter().find(|it| it.0 == name);
    found.unwrap_or_else(|| panic!("`{name}` is not traced")).1
}
