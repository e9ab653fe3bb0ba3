//! The command, as a user runs it.

#[cfg(all(unix, feature = "serial"))]
mod calculator;
mod debug;
mod editors;
mod flash;
mod folder;
mod inspect;
mod log;
mod machines;
mod play;
mod saves;

use folder::Folder;
use std::path::Path;
use terzet::TARGETS;

const GAME: &str = r###"
// A dot that walks.
option STEP = 1;
art DOT { "##" }
var dot: Actor;

fn main() {
    dot.show(DOT, 10, 20);
    loop {
        if held(Key.Right) { dot.move_to(dot.x + STEP, dot.y); }
        tick();
    }
}
"###;

#[test]
fn build_writes_each_machines_files_and_its_usage() {
    let folder = Folder::with(&[("dot.terz", GAME)]);
    assert!(folder.succeeds("build").contains(" of 3583 bytes"));
    let outputs = folder.outputs();
    for file in [
        "schip/dot.8o",
        "schip/dot.ch8",
        "schip/dot.hp",
        "vectrex/dot.s",
        "vectrex/dot.o",
        "vectrex/dot.bin",
        "macforth/dot.4th",
        "macforth/dot.bin",
        "macforth/dot.dsk",
    ] {
        assert!(outputs.get(Path::new(file)).is_some_and(|bytes| !bytes.is_empty()), "{file}");
    }
}

#[test]
fn source_as_people_save_it_builds_to_the_same_bytes() {
    let saved = format!("\u{FEFF}{}", GAME.trim_end().replace('\n', "\r\n").replace("    ", "\t"));
    let [clean, saved] = [GAME, &saved.replace("A dot", "\u{C9}in P\u{FC}nktchen")].map(|text| {
        let folder = Folder::with(&[("dot.terz", text)]);
        folder.succeeds("build dot.terz");
        folder.outputs()
    });
    assert!(!clean.is_empty() && clean == saved);
}

#[test]
fn a_wrong_program_is_reported_once_and_leaves_earlier_files_whole() {
    let folder = Folder::with(&[("dot.terz", GAME)]);
    folder.succeeds("build");
    let earlier = folder.outputs();
    folder.write("dot.terz", GAME.replace("dot.y", "dots.y"));
    folder.fails("build", &["dot.terz:10:", "`dots`"]);
    assert_eq!(folder.terzet("build").err.matches("dot.terz:10:").count(), 1);
    assert!(folder.outputs() == earlier);
}

#[test]
fn a_game_too_big_for_one_machine_is_built_for_the_others() {
    let source = "@trace var cave: [u8; 5000]; fn main() { cave[opaque(4999)] = 1; }";
    let folder = Folder::with(&[("big.terz", source)]);
    folder.fails("build", &["on schip", "on vectrex", "over the limit", "cave"]);
    let outputs = folder.outputs();
    assert!(!outputs.is_empty() && outputs.keys().all(|file| file.starts_with("macforth")));
}

#[test]
fn run_prints_one_trace_line_a_tick_and_saves_the_screen() {
    let folder = Folder::with(&[("dot.terz", GAME), ("keys", "1 right\n1\n1 right")]);
    for target in TARGETS.iter().map(|target| target.name()) {
        let run = format!("run --target {target} --headless --ticks 4 --input keys --trace");
        let out = folder.succeeds(&format!("{run} --screenshot {target}.png"));
        let places: Vec<_> = out
            .lines()
            .map(|line| line.split(' ').find(|word| word.starts_with("dot.x")))
            .collect();
        assert_eq!(places, ["dot.x=11", "dot.x=11", "dot.x=12", "dot.x=12"].map(Some), "{target}");
        assert!(
            std::fs::read(folder.0.path().join(format!("{target}.png")))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_run_points_to_headless() {
    Folder::with(&[("dot.terz", GAME)]).fails("run --target host", &["--headless"]);
}

#[test]
fn a_setting_overrules_an_edition_which_overrules_the_default() {
    let manifest =
        "[editions.slow]\nSTEP = 2\n[editions.fast]\nSTEP = 5\n[defaults]\nhost = \"slow\"\n";
    let folder =
        Folder::with(&[("main.terz", GAME), ("terzet.toml", manifest), ("keys", "1 right")]);
    let run = "run --target host --headless --input keys --trace";
    for (options, x) in [("", 12), (" --edition fast", 15), (" --edition fast --set STEP=7", 17)] {
        assert!(folder.succeeds(&format!("{run}{options}")).contains(&format!("dot.x={x} ")));
    }
    folder.fails("check --edition huge", &["fast, slow"]);
    folder.fails("check --set STPE=1", &["STEP"]);
    folder.write("terzet.toml", "[defaults]\nhost = \"slow\"\n");
    folder.fails("check", &["terzet.toml:2:"]);
}

#[test]
fn test_names_the_line_that_fails_on_each_target() {
    let source =
        "test \"sums\" { assert(opaque(2) + 2 == 4); }\ntest \"lies\" { assert(opaque(2) == 3); }";
    let folder = Folder::with(&[("sums.terz", source)]);
    folder.fails("test", &["assertion failed", "sums.terz:2:"]);
    assert!(folder.terzet("test").out.ends_with("4 passed, 4 failed\n"));
    assert!(folder.succeeds("test --only sums --target schip").ends_with("1 passed, 0 failed\n"));
}

#[test]
fn call_prints_the_result_and_the_cost_of_the_function_alone() {
    let folder = Folder::with(&[("sums.terz", "fn less(a: i8, b: i8) -> i8 { return a - b; }")]);
    for target in TARGETS.iter().map(|target| target.name()) {
        let out = folder.succeeds(&format!("call sums.terz less -5 7 --target {target} --json"));
        let json: serde_json::Value = out.parse().unwrap();
        assert_eq!(json["result"], -12, "{target}");
        for (figure, range) in
            [("instructions", 2..=24), ("cycles", 2..=4000), ("code_bytes", 2..=24)]
        {
            assert!(range.contains(&json[figure].as_u64().unwrap()), "{target}: {json}");
        }
    }
    folder.fails("call sums.terz less 200 0", &["200"]);
}

#[test]
fn floats_go_in_and_come_out_as_decimals() {
    let source = "option SCALE = 2.0;
        @trace var sizes: [f40; 2] = [0.5, -1e9];
        fn scaled(x: f40) -> f40 { x * SCALE }
        fn main() { sizes[0] = scaled(sizes[0]); tick(); }";
    let folder = Folder::with(&[("f.terz", source)]);
    for target in TARGETS.iter().map(|target| target.name()) {
        let call = folder.succeeds(&format!("call f.terz scaled -1.25 --target {target} --json"));
        assert!(call.contains(r#""result":-2.5"#), "{target}: {call}");
        let run =
            format!("run f.terz --target {target} --headless --ticks 1 --trace --set SCALE=3");
        assert!(folder.succeeds(&run).contains(" sizes=1.5,-1000000000.0"), "{target}");
    }
    assert!(folder.succeeds("call f.terz scaled 0x8420000000").contains(" 20.0"));
    folder.fails("call f.terz scaled ten", &["-1.5e3"]);
}

#[test]
fn wrong_usage_exits_with_2_and_a_missing_game_with_1() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.terzet("build --target c64").code, 2);
    assert_eq!(folder.terzet("run --headless").code, 2);
    folder.fails("build", &["main.terz"]);
    folder.fails("check nothing.terz", &["nothing.terz"]);
}

#[test]
fn a_new_game_builds_and_passes_its_test_and_replaces_nothing() {
    let folder = Folder::with(&[]);
    folder.succeeds("new stars");
    folder.succeeds("build stars");
    assert!(folder.read("stars/build/vectrex/stars.bin").is_some());
    assert!(folder.succeeds("test stars").ends_with("4 passed, 0 failed\n"));
    folder.write("stars/main.terz", "mine");
    folder.fails("new stars", &["already"]);
    assert_eq!(folder.read("stars/main.terz").unwrap(), b"mine");
}

#[test]
fn a_run_warns_of_a_picture_that_would_flicker() {
    let show = format!("page.write(\"{}\");", "#".repeat(160));
    let game =
        format!("var page: Text(x: 0, y: 0, rows: 5); fn main() {{ {show} loop {{ tick(); }} }}");
    let folder = Folder::with(&[("main.terz", &game)]);
    let run = folder.terzet("run --target vectrex --headless --ticks 3");
    assert_eq!(run.code, 0);
    assert!(run.err.starts_with("warning: the picture fell below 50 Hz"), "{}", run.err);
}

#[test]
fn check_prints_for_editors() {
    let folder =
        Folder::with(&[("main.terz", "// é\nfn main() {\n\tlet n: u8 = 256;\n\tticks(n);\n}")]);
    let short = folder.terzet("check --format short --target host --target schip");
    let lines: Vec<_> = short.out.lines().collect();
    assert_eq!((short.code, short.err.as_str(), lines.len()), (1, "", 2));
    assert_eq!(
        lines[0],
        "./main.terz:3:14: error: 256 does not fit `u8`; help: use another type, or wrap it with `as u8`"
    );
    let json = folder.terzet("check --format json").out;
    let second: serde_json::Value = serde_json::from_str(json.lines().nth(1).unwrap()).unwrap();
    let place = &second["places"][0];
    assert_eq!([&place["line"], &place["column"], &place["end_column"]], [4, 2, 7]);
    assert_eq!(second["notes"][0], "help: did you mean `tick`?");
}

#[test]
fn an_edition_is_built_only_for_its_machines() {
    let manifest = "[editions.wide]\nSTEP = 2\n[targets]\nwide = [\"macforth\"]";
    let folder = Folder::with(&[("main.terz", GAME), ("terzet.toml", manifest)]);
    folder.succeeds("build --edition wide");
    assert!(folder.outputs().keys().all(|path| path.starts_with("macforth")));
    assert!(folder.succeeds("build --edition wide --target schip").starts_with("schip"));
    folder.write("terzet.toml", manifest.replace("macforth", "mac"));
    folder.fails("build", &["no target of this name", "terzet.toml:4"]);
}

#[test]
fn completions_know_the_targets() {
    assert!(Folder::with(&[]).succeeds("completions bash").contains("host schip vectrex macforth"));
}

#[test]
fn a_module_is_called_alone_or_through_its_game() {
    let folder = Folder::with(&[
        ("main.terz", "use maze; option LIVES = 1; fn main() { tone(maze.side(), LIVES); }"),
        ("maze.terz", "option SIDE = 9; fn side() -> u8 { SIDE }"),
        ("terzet.toml", "[editions.small]\nLIVES = 2\nSIDE = 4\n[defaults]\nschip = \"small\""),
    ]);
    for call in ["maze.terz side", ". side", ". maze.side"] {
        let out = folder.succeeds(&format!("call {call} --target schip --json"));
        assert!(out.contains(r#""result":4"#), "{call}: {out}");
    }
    folder.fails("call maze.terz side --set LIVES=3", &["no `LIVES`"]);
}
