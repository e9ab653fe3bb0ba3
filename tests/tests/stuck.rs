//! A program that never ends a tick is stopped soon, and a long tick is not.

use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project, for_each_target, target_named};
use terzet_backend::{Input, Target};
use terzet_macforth::MacForth;

fn build(source: &str, target: &'static dyn Target) -> Built {
    let loaded = Project::from_source("slow", source).load(target).unwrap();
    loaded.build(Goal::Game, Checks::Assertions).unwrap()
}

#[test]
fn polling_a_key_is_stopped_after_minutes_of_the_macintosh_and_told_what_to_do() {
    let built = build("fn main() { while !held(Key.B) {} }", &MacForth);
    let mut play = built.play(DEFAULT_SEED);
    let report = play.tick(Input::default()).unwrap_err().to_string();
    assert!(report.contains("still running") && report.contains("{ tick(); }"), "{report}");
    let seconds = play.machine.elapsed().as_secs();
    assert!((90..300).contains(&seconds), "{seconds}");
}

#[test]
fn instructions_that_draw_use_up_more_of_the_limit() {
    let schip = target_named("schip").unwrap();
    for_each_target(&[HOST, schip, &MacForth], |target| {
        let module = if target.name() == "schip" { "schip" } else { "machine" };
        let built =
            build(&format!("use {module}; fn main() {{ loop {{ {module}.clear(); }} }}"), target);
        let mut play = built.play(DEFAULT_SEED);
        play.advance(5000).unwrap();
        let (effort, work) = (play.machine.effort(), play.machine.work());
        assert!(effort > 3 * work.instructions, "{}: {effort} for {work:?}", target.name());
    });
}
