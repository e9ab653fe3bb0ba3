//! Runs the Forth source under gforth, through a shim that gives MacForth's dialect.

use std::io::Write;
use std::process::{Command, Stdio};
use terzet::{Checks, Goal, Loaded, Project, for_each_target, target_named};
use terzet_tests::programs_in;

const SHIM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/outside/gforth/macforth.fs");
/// Each line was typed at both real kernels, on an emulated 68000, and the stack read afterwards.
const PROBES: &str = include_str!("gforth/probes.tsv");
const VERSIONS: [&str; 2] = ["1.2", "K3.4"];
const CLEAN_END: &str = "(empty)";

/// What the shim prints when `word` reads this text.
fn gforth(version: &str, word: &str, text: &[u8]) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text).unwrap();
    let command = format!("{version} s\" {}\" {word} bye", file.path().display());
    let output = (Command::new("timeout").args(["60", "gforth", SHIM, "-e", &command]))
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
    let source = built.image.files().iter().find(|file| file.extension == "4th").unwrap();
    gforth(version, "load-file", &source.bytes)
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
            let loaded = load(&Project::open(&path).unwrap());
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
fn a_failed_assertion_is_seen() {
    let loaded =
        load(&Project::from_source("wrong", "test \"t\" { assert(opaque(1 as u8) == 2); }"));
    assert_eq!(run_test(&loaded, 0, Checks::All, VERSIONS[0]), "Fault 0 message: ABORT");
}
