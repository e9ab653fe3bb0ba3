//! `terzet debug`, driven through a pipe.

use crate::folder::Folder;
use itertools::Itertools;
use terzet::{MACHINES, TARGETS};

const MAIN: &str = r###"use maze;
enum Mood { Calm, Angry }
struct Creep { square: i8, mood: Mood }
var creeps: [Creep; 3];
var fuel: u16 = 7000;
fn anger(creep: &Creep, by: i8) -> bool {
    let before = creep.square;
    creep.square -= by;
    creep.mood = Mood.Angry;
    return before == 0;
}
fn main() {
    var total: u32 = 100000;
    for n in 1..3 {
        if anger(&creeps[n], n * 2) { total += maze.dig(n); }
    }
    loop {
        if held(Key.Right) { fuel -= 1; }
        if held(Key.A) { creeps[fuel as u8].square = 0; }
        tick();
    }
}
"###;

const MAZE: &str = "var cells: [[u8; 2]; 3];
fn dig(row: u8) -> u8 {
    // Deeper each time.
    cells[row][1] = row + 4;
    return 9;
}
";

fn game() -> Folder {
    Folder::with(&[("main.terz", MAIN), ("maze.terz", MAZE), ("keys", "2 right\n1")])
}

/// Plays a transcript, in which commands start with `>`, on every target.
#[track_caller]
fn converses(transcript: &str) {
    let (commands, answers): (Vec<_>, Vec<_>) =
        transcript.trim().lines().map(str::trim).partition(|line| line.starts_with('>'));
    let commands = commands.iter().map(|line| &line[1..]).join("\n");
    for target in TARGETS.iter().map(|target| target.name()) {
        let outcome = game().typing(&commands, &format!("debug --target {target}"));
        assert_eq!(outcome.err, "", "{target}");
        assert_eq!(outcome.out.lines().map(str::trim).collect_vec(), answers, "{target}");
    }
}

#[test]
fn it_stops_at_breakpoints_and_shows_variables() {
    converses(
        "> print fuel
        fuel = 7000
        > break anger
        breakpoint 1 at anger, main.terz:7
        > break maze.terz:3
        breakpoint 2 at maze.terz:4
        > continue 3
        breakpoint 1, in tick 1
        main.terz:7 in anger: let before = creep.square;
        > next 3
        main.terz:10 in anger: return before == 0;
        > locals
        creep = { square: -4, mood: Angry }
        by = 4
        before = 0
        > continue
        breakpoint 2, in tick 1
        maze.terz:4 in maze.dig: cells[row][1] = row + 4;
        > print cells
        cells = [[0, 0], [0, 5], [0, 0]]
        > backtrace
        #0 maze.terz:4 in maze.dig: cells[row][1] = row + 4;
        #1 main.terz:15 in main: if anger(&creeps[n], n * 2) { total += maze.dig(n); }
        > frame 1
        main.terz:15 in main: if anger(&creeps[n], n * 2) { total += maze.dig(n); }
        > locals
        total = 100009
        n = 2
        > print creeps[n].mood
        creeps[n].mood = Angry
        > next
        main.terz:17 in main: loop {
        > print maze.cells[2][1]
        maze.cells[2][1] = 6
        > locals
        total = 100018",
    );
}

#[test]
fn it_steps_into_over_and_out() {
    converses(
        "> step 3
        main.terz:15 in main: if anger(&creeps[n], n * 2) { total += maze.dig(n); }
        > next
        main.terz:15 in main: if anger(&creeps[n], n * 2) { total += maze.dig(n); }
        > print n
        n = 2
        > step
        main.terz:7 in anger: let before = creep.square;
        > finish
        main.terz:17 in main: loop {",
    );
}

#[test]
fn it_takes_keys_and_input_files() {
    converses(
        "> input keys
        replaying 3 ticks from tick 1
        > continue
        end of the input, at the end of tick 3
        main.terz:20 in main: tick();
        > keys right
        holding right from tick 4
        > tick 5
        end of tick 8
        main.terz:20 in main: tick();
        > print fuel
        fuel = 6993
        > restart
        the game has not started
        > tick
        end of tick 1
        main.terz:20 in main: tick();
        > print fuel
        fuel = 6999",
    );
}

#[test]
fn a_fault_leaves_the_variables_to_be_read() {
    for target in TARGETS.iter().map(|target| target.name()) {
        let commands = "keys a\ncontinue\nprint total\nbacktrace\nstep";
        let outcome = game().typing(commands, &format!("debug --target {target}"));
        assert!(outcome.err.contains("main.terz:19:") && outcome.err.contains("`restart`"));
        assert!(outcome.out.contains("total = 100018\n#0 main.terz:19 in main"), "{}", outcome.out);
        assert_eq!(outcome.code, 1);
    }
}

#[test]
fn it_lists_the_source_and_steps_through_the_assembly() {
    let listed = game().typing("break 8\ncontinue\nlist\nasm\nstepi", "debug --target vectrex").out;
    assert!(listed.contains("=>    8      creep.square -= by;"), "{listed}");
    let marked = listed.lines().filter(|line| line.starts_with("=> 0"));
    assert_eq!(marked.unique().count(), 2, "{listed}");
}

#[test]
fn a_mistake_is_explained_and_the_session_goes_on() {
    for (command, saying) in [
        ("jump", "no command `jump`"),
        ("break 2", "no code at main.terz:2"),
        ("break mase.terz:4", "main.terz, maze.terz"),
        ("break dog", "anger, main, maze.dig"),
        ("print total", "no variable `total`"),
        ("print creeps[3]", "its length is 3"),
        ("print creeps[0].moon", "square, mood"),
        ("print fuel + 1", "cannot show"),
        ("keys rihgt", "left, right"),
        ("tick many", "expected a number"),
    ] {
        let outcome = game().typing(&format!("{command}\nprint fuel"), "debug --target host");
        assert!(outcome.err.contains(saying), "{}", outcome.err);
        assert_eq!((outcome.code, outcome.out.as_str()), (1, "fuel = 7000\n"));
    }
}

#[test]
fn an_enum_shows_only_the_state_of_its_variant() {
    let source = "enum Mob { None, Crab(legs: u8), Blade(speed: i8) }
        var mobs: [Mob; 2];
        fn main() { mobs[1] = Mob.Blade; mobs[1].speed = -2; }";
    let shown = Folder::with(&[("main.terz", source)]).typing("continue\nprint mobs", "debug").out;
    assert!(shown.ends_with("mobs = [None, Blade { speed: -2 }]\n"), "{shown}");
}

/// More lines than one probe can number.
#[test]
fn a_long_function_is_followed_to_its_end() {
    let source = format!("var n: u16;\nfn main() {{\n{}}}", "n += 1;\n".repeat(300));
    let folder = Folder::with(&[("main.terz", &source)]);
    for target in ["vectrex", "macforth"] {
        let outcome = folder.typing("break 290\ncontinue\nprint n", &format!("debug -t {target}"));
        assert!(outcome.out.ends_with("n = 287\n"), "{}{}", outcome.out, outcome.err);
    }
}

#[test]
fn each_line_of_crabs_shows_the_same_variables_on_every_machine() {
    let folder = Folder::with(&[
        ("main.terz", include_str!("../../../../examples/crabs/main.terz")),
        ("art.terz", include_str!("../../../../examples/crabs/art.terz")),
        ("keys", "20 right\n40 up right\n300 right"),
    ]);
    let commands = format!("{}tick 100\n", "step\nlocals\nglobals\n".repeat(60)).repeat(3);
    let session = |target| folder.typing(&commands, &format!("debug --input keys -t {target}"));
    let expected = session("host").out;
    assert!(expected.contains("diver = { art: DIVER, x: 9, y: 48 }"));
    for target in MACHINES.iter().map(|target| target.name()) {
        let outcome = session(target);
        assert_eq!(outcome.err, "", "{target}");
        itertools::assert_equal(outcome.out.lines(), expected.lines());
    }
}
