//! `log`.

use crate::folder::Folder;
use terzet::TARGETS;

const GAME: &str = r###"
enum Mood { Calm, Angry }
struct Creep { square: i8, mood: Mood }
art DOT { "##" }
var creeps: [Creep; 2];
var dot: Actor;
var title: Label(x: 0, y: 0);
fn twice(n: &u8) -> u16 { return n * 2; }
const FOUR = square(2);
fn square(n: u8) -> u8 {
    log("never at compile time", creeps[0].square);
    return n * n;
}
fn main() {
    title.show("A B");
    dot.show(DOT, FOUR, 0);
    var big: u8 = 200;
    for n in 0..2 {
        creeps[n] = Creep { square: -3 - n, mood: n as Mood };
        log("creep", n, "is", creeps[n], twice(&big) * 1000, n > 0);
        big += 1;
        tick();
    }
    log(dot.art, title.text, "Quizzical?", creeps);
}
"###;

#[test]
fn a_checked_build_logs_alike_on_every_target_and_apart_from_the_trace() {
    let folder = Folder::with(&[("main.terz", GAME)]);
    let logged = "\
main.terz:20: creep 0 is { square: -3, mood: Calm } 400000 false
main.terz:20: creep 1 is { square: -4, mood: Angry } 402000 true
main.terz:24: DOT \"A B\" Quizzical? [{ square: -3, mood: Calm }, { square: -4, mood: Angry }]
";
    let run = "run --headless --ticks 3 --trace";
    let release_trace = folder.succeeds(run);
    for target in TARGETS.iter().map(|target| target.name()) {
        let outcome = folder.terzet(&format!("{run} --checked --target {target}"));
        assert_eq!((outcome.err.as_str(), &outcome.out), (logged, &release_trace), "{target}");
    }
}

#[test]
fn a_release_build_has_the_same_bytes_without_its_logs() {
    let kept = |line: &&str| !line.contains("log(");
    let bare: Vec<_> = GAME.lines().map(|line| Some(line).filter(kept).unwrap_or("")).collect();
    let [logging, bare] = [GAME, &bare.join("\n")].map(|source| {
        let folder = Folder::with(&[("game.terz", source)]);
        assert_eq!(folder.terzet("build").code, 0);
        folder.outputs()
    });
    assert!(!bare.is_empty() && logging == bare);
}

#[test]
fn a_test_logs_under_the_name_of_its_target() {
    let folder = Folder::with(&[("main.terz", "test \"t\" { log(opaque(-5)); }")]);
    assert_eq!(folder.terzet("test --target vectrex").err, "[vectrex] main.terz:1: -5\n");
}

#[test]
fn every_build_refuses_arguments_that_would_change_the_game() {
    let items = "var n: u8; art LONE { \"#\" }
        fn bump() -> u8 { n += 1; return n; }
        fn zero(m: &u8) -> u8 { m = 0; return 0; }";
    for (argument, saying) in [
        ("bump()", "changes `n`"),
        ("zero(&mine)", "changes `mine`"),
        ("random(4)", "this argument of `log`"),
        ("if n > 0 { mine = 2; 1 } else { 0 }", "holds statements"),
        ("LONE", "only a `log` uses this"),
        ("if n > 0 { \"yes\" } else { \"no\" }", "only a `log` uses this"),
        ("n + true", "expected an integer"),
    ] {
        let source = format!("{items} fn main() {{ var mine: u8 = 1; log({argument}); }}");
        Folder::with(&[("main.terz", &source)]).fails("build --target schip", &[saying]);
    }
}

#[test]
fn log_is_still_a_name() {
    let source = "fn log(n: &u8) { n += 1; }
        test \"own\" { var n: u8 = 1; log(&n); let log = n; assert(log == 2); }";
    Folder::with(&[("main.terz", source)]).succeeds("test --target host");
}
