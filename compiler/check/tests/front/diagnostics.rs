//! The wording of every error and warning.

use crate::harness::{Game, call, files_in};
use terzet_check::Goal;

#[test]
fn wrong_programs() {
    for (name, text) in files_in("compiler/check/tests/front/wrong") {
        let name = name.trim_end_matches(".terz");
        insta::assert_snapshot!(name, Game::new(&text).diagnostics(Goal::Check), name);
    }
}

#[test]
fn wrong_requests() {
    let mut game = Game::of(&[
        ("main.terz", "use maze;\noption LIVES: u8 = 3;\nfn add(n: u8) { }\nfn fill(n: &u8) { }"),
        ("maze.terz", "const SIDE = 4;"),
    ]);
    let goals = [
        Goal::Game,
        call("ad", &[]),
        call("add", &[]),
        call("add", &["256"]),
        call("fill", &["1"]),
    ];
    let mut text: String = goals.into_iter().map(|goal| game.diagnostics(goal)).collect();
    game.options = vec![("LIVES".into(), "many".into()), ("LIFES".into(), "1".into())];
    text += &game.diagnostics(Goal::Check);
    let files = [("main.terz", "use maze;\nconst A = SIDE;"), ("maze.terz", "const SIDE = 4;")];
    text += &Game::of(&files).diagnostics(Goal::Check);
    insta::assert_snapshot!(text);
}
