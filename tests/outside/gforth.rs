//! Runs the Forth source under gforth, through a shim that gives MacForth's dialect.

use std::io::Write;
use std::process::{Command, Stdio};
use terzet::{
    Built, Checks, DEFAULT_SEED, Goal, HOST, Loaded, Project, for_each_target, target_named,
};
use terzet_macforth::{MacForth, key_map};
use terzet_tests::{examples_for, programs_in};

const SHIMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/outside/gforth");
/// Each line was typed at both real kernels, on an emulated 68000, and the stack read afterwards.
const PROBES: &str = include_str!("gforth/probes.tsv");
const VERSIONS: [&str; 2] = ["1.2", "K3.4"];
const MOST_TICKS: usize = 1000;
const CLEAN_END: &str = "(empty)";

/// What the shim prints when `word` reads this text. `setup` starts with a version.
fn gforth(setup: &str, word: &str, text: &[u8]) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text).unwrap();
    let command = format!("{setup} s\" {}\" {word} bye", file.path().display());
    let output = (Command::new("timeout").args([
        "60",
        "gforth",
        "macforth.fs",
        "toolbox.fs",
        "inner-loops.fs",
        "-e",
        &command,
    ]))
    .current_dir(SHIMS)
    .stdin(Stdio::null())
    .output()
    .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

fn load(project: &Project) -> Loaded {
    project.load(target_named("macforth").unwrap()).unwrap()
}

fn run_test(loaded: &Loaded, number: usize, checks: Checks, version: &str) -> String {
    let built = loaded.build(Goal::Test(number), checks).unwrap();
    load_source(&built, version)
}

fn load_source(built: &Built, setup: &str) -> String {
    let source = built.image.files().iter().find(|file| file.extension == "4th").unwrap();
    let paragraphs = str::from_utf8(&source.bytes).unwrap().split("\n\n");
    let forth: Vec<&str> = paragraphs.filter(|it| !it.contains("-2 ALLOT HEX")).collect();
    gforth(setup, "load-file", forth.join("\n\n").as_bytes())
}

#[test]
fn the_shim_does_what_the_real_kernels_did() {
    let rows = PROBES.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    // A fourth column says why a row cannot apply.
    let rows: Vec<_> = rows.filter(|row| row.len() == 3).collect();
    let input: String = rows.iter().flat_map(|row| [row[0], "\n"]).collect();
    for (column, version) in (1..).zip(VERSIONS) {
        let output = gforth(version, "probe-file", input.as_bytes());
        assert_eq!(output.lines().count(), rows.len());
        for (row, line) in rows.iter().zip(output.lines()) {
            assert_eq!(line.trim_end(), row[column], "{} in {version}", row[0]);
        }
    }
}

#[test]
fn the_corpus_passes_as_forth_source() {
    for_each_target(&[target_named("macforth").unwrap()], |_| {
        for path in ["conformance", "kernels"].map(programs_in).concat() {
            let loaded = load(&terzet::open(&path).unwrap());
            for (number, name) in loaded.tests().iter().enumerate() {
                for (checks, version) in [Checks::Assertions, Checks::All].into_iter().zip(VERSIONS)
                {
                    let outcome = run_test(&loaded, number, checks, version);
                    assert_eq!(outcome, CLEAN_END, "{name:?} of {} in {version}", path.display());
                }
            }
        }
    });
}

#[test]
fn every_example_plays_its_replay_as_forth_source() {
    for (example, version) in examples_for(&MacForth).iter().zip(VERSIONS.iter().cycle()) {
        let (seed, host) = (example.replay.seed.unwrap_or(DEFAULT_SEED), example.build(HOST));
        let (mut play, mut maps) = (host.play(seed), tempfile::NamedTempFile::new().unwrap());
        for keys in example
            .replay
            .inputs()
            .take(MOST_TICKS)
            .take_while(|it| it.desktop == Default::default())
        {
            assert!(play.tick(keys).unwrap());
            maps.write_all(&key_map(keys)).unwrap();
        }
        let lit = play
            .machine
            .screen()
            .levels
            .into_iter()
            .map(|level| if level == 0 { '0' } else { '1' });
        let setup = format!("{version} {seed} s\" {}\" replay", maps.path().display());
        let shown = load_source(&example.build(&MacForth), &setup);
        let picture = shown.rsplit(' ').next().unwrap();
        assert!(picture == lit.collect::<String>(), "{} in {version}: {shown:.200}", example.name);
    }
}

#[test]
fn a_tone_has_its_pitch_and_its_length() {
    let source = "fn main() { tone(440, 15); tone(55, 4); loop { tick(); } }";
    let built = load(&Project::from_source("beep", source)).build(Goal::Game, Checks::All).unwrap();
    let mut maps = tempfile::NamedTempFile::new().unwrap();
    maps.write_all(&[0; 32]).unwrap();
    let heard = load_source(&built, &format!("1.2 1 s\" {}\" replay", maps.path().display()));
    assert!(heard.starts_with("440 Hz for 30 55 Hz for 8 "), "{heard:.200}");
}

#[test]
fn a_failed_assertion_is_seen() {
    let loaded =
        load(&Project::from_source("wrong", "test \"t\" { assert(opaque(1 as u8) == 2); }"));
    assert_eq!(run_test(&loaded, 0, Checks::All, VERSIONS[0]), "Fault 0 message: ABORT");
}
