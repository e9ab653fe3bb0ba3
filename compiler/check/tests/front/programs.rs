//! Programs that must compile and run.

use crate::harness::{Game, call, files_in, with_deep_stack};
use terzet_check::Goal;

#[test]
fn the_language_tests_pass() {
    for (name, text) in files_in("compiler/check/tests/front/programs") {
        assert!(Game::new(&text).pass_tests() > 0, "{name}");
    }
}

#[test]
fn crabs_compiles_and_passes_its_tests() {
    let files = files_in("examples/crabs");
    let game = Game::of(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    assert!(game.lower(Goal::Game, false).warnings.is_empty());
    assert!(game.pass_tests() > 0);
}

#[test]
fn a_call_takes_its_arguments_as_text() {
    let game = Game::of(&[
        ("main.terz", "use maze;"),
        (
            "maze.terz",
            "enum Way { Up, Down } fn go(n: i8, way: Way, far: bool) -> i16 { n * (way as u8 + far as u8) }",
        ),
    ]);
    assert_eq!(
        game.run(call("maze.go", &["-100", "Down", "true"]), false),
        Ok(Some(-200i16 as u16 as u32))
    );
}

#[test]
fn long_chains_compile() {
    with_deep_stack(|| {
        let sum = format!("fn f(a: u8) -> u8 {{ a{} }}", " + a".repeat(1900));
        let choice =
            format!("fn g(a: u8) -> u8 {{ {} {{ a }} }}", "if a == 1 { 2 } else ".repeat(900));
        assert_eq!(Game::new(&(sum + &choice)).diagnostics(call("f", &["1"])), "");
    });
}
