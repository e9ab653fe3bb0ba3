//! What a browser will ask of the driver. `.ci/browser.sh` builds it as WebAssembly, and runs it on
//! the stack that a browser's engine gives. It passes by returning.

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use std::path::Path;
use terzet_driver::{Checks, DEFAULT_SEED, Goal, MemoryFiles, Project, Replay, TARGETS};

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../examples");
const TICKS: usize = 30;

fn main() {
    EXAMPLES.dirs().for_each(plays_alike_everywhere);
    SHAPES.iter().for_each(|&shape| is_built_until_it_is_refused(shape));
}

fn plays_alike_everywhere(game: &Dir<'_>) {
    let files: MemoryFiles = game.files().map(|file| (file.path(), file.contents())).collect();
    let project = Project::new("game", &game.path().join("main.terz"), files.clone()).unwrap();
    let editions = project.editions().map(|name| project.in_edition(name)).collect_vec();
    for project in if editions.is_empty() { vec![project] } else { editions } {
        let input = project.usual_input(TARGETS[0]).unwrap();
        let replay = Replay::read(Path::new(&input), &files).unwrap();
        let mut traces = project.targets(TARGETS).into_iter().map(|target| {
            let built =
                project.load(target).unwrap().build(Goal::Game, Checks::Assertions).unwrap();
            let mut play = built.play(DEFAULT_SEED);
            replay.inputs().take(TICKS).for_each(|keys| assert!(play.tick(keys).unwrap()));
            play.trace()
        });
        assert!(traces.all_equal());
    }
}

/// A program that is so many levels deep.
type Shape = fn(usize) -> String;

const SHAPES: [Shape; 12] = [
    |n| body(format!("x = {}x{};", "(x + ".repeat(n), ")".repeat(n))),
    |n| body(format!("x = x{};", " + list[x % 4]".repeat(n))),
    |n| body(format!("x = {}x;", "~".repeat(n))),
    |n| body(format!("x = {}x{};", "list[".repeat(n), " % 4]".repeat(n))),
    |n| body(format!("if x == 0{} {{ x = 1; }}", " || held(Key.A)".repeat(n))),
    |n| body(numbered(n, |k| format!("if random(9) == {} {{ x += 1; }} else ", k % 9)) + "{}"),
    |n| body(format!("{}{}", "if held(Key.A) { x += 1; ".repeat(n), "}".repeat(n))),
    |n| body(format!("{}{}", "while held(Key.A) { tick(); ".repeat(n), "}".repeat(n))),
    |n| body("if held(Key.A) { x += 1; } ".repeat(n)),
    |n| {
        let calls = numbered(n, |k| format!("@noinline fn f{}() {{ f{k}(); x += 1; }}", k + 1));
        calls + "fn f0() { tick(); }" + &body(format!("f{n}();"))
    },
    |n| {
        let step = |k| format!("fn f{k}() -> u8 {{ C{k} + 1 }} const C{} = f{k}();", k + 1);
        numbered(n, step) + "const C0 = 0;" + &body(format!("x = C{n};"))
    },
    |n| {
        let structs = numbered(n, |k| format!("struct S{} {{ inner: S{k} }}", k + 1));
        structs + &format!("struct S0 {{ x: u8 }} @trace var s: S{n};") + &body("s = s;".into())
    },
];

fn numbered(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn body(statements: String) -> String {
    format!(
        "@trace var x: u8; var list: [u8; 4]; fn main() {{ list[1] = random(4); {statements} }}"
    )
}

/// The deepest that the front end takes is built for every target. No shape is refused early.
fn is_built_until_it_is_refused(shape: Shape) {
    let load = |depth, target| Project::from_source("deep", shape(depth)).load(target);
    let is_taken = |depth, target| {
        load(depth, target).and_then(|it| it.lower(Goal::Game, Checks::Assertions)).is_ok()
    };
    let deepest = (1..=2100).collect_vec().partition_point(|&it| is_taken(it, TARGETS[0]));
    assert!(deepest >= 20);
    for &target in TARGETS {
        // A layer's own calls count too.
        let deepest = (deepest - 19..=deepest).rfind(|&it| is_taken(it, target)).unwrap();
        let built = load(deepest, target).unwrap().build(Goal::Game, Checks::Assertions);
        let refusal = built.err().filter(|report| !report.over_limit);
        assert!(refusal.is_none(), "{deepest} deep on {}: {}", target.name(), refusal.unwrap());
    }
}
