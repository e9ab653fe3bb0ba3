//! Octo's own assembler and emulator agree with ours.

#[path = "octo/random.rs"]
mod random;

use serde_json::{Value, json};
use std::io::{Seek, Write};
use std::process::Command;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Generator, Input, Key, Machine, Stop};
use terzet_schip::{Calculator, Interpreter, KEYPAD, Schip};
use terzet_tests::{Example, checkout, example, examples_for, programs_in, tools};

const RANDOM_PROGRAMS: u64 = 300;

/// A job that fails gives Octo's message in place of its result.
fn octo(jobs: &[Value]) -> Vec<Value> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&serde_json::to_vec(jobs).unwrap()).unwrap();
    input.rewind().unwrap();
    let output = Command::new("node")
        .arg(checkout().join("tests/outside/octo/driver.js"))
        .arg(tools().join("octo/node_modules/octo-assembler/octo/js"))
        .stdin(input)
        .output()
        .expect("node is installed: run .ci/install/octo.sh");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let results: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(results.len(), jobs.len());
    results
}

fn file<'a>(built: &'a Built, extension: &str) -> &'a [u8] {
    &built.image.files().iter().find(|file| file.extension == extension).unwrap().bytes
}

fn assembling(built: &Built) -> Value {
    json!({ "source": str::from_utf8(file(built, "8o")).unwrap() })
}

/// The options that a build writes. Our code must not depend on the switches for shifts, jumps and
/// logic, so those are turned over.
fn contrary_options(built: &Built) -> Value {
    let mut options: Value = serde_json::from_slice(file(built, "json")).unwrap();
    for switch in ["shiftQuirks", "jumpQuirks", "logicQuirks"] {
        options[switch] = json!(options[switch] == false);
    }
    options
}

fn running(rom: &[u8], options: Value, draws: usize, keys: impl Iterator<Item = Input>) -> Value {
    let mut generator = Generator::new(DEFAULT_SEED);
    let draws: Vec<u8> = (0..draws).map(|_| generator.draw()).collect();
    let keypad = |keys: Input| keys.held_of(KEYPAD).collect();
    json!({ "rom": rom, "options": options, "draws": draws, "keys": keys.map(keypad).collect::<Vec<Vec<u8>>>() })
}

fn pixels(machine: &dyn Machine) -> String {
    machine.screen().levels.iter().map(|&level| if level > 0 { '1' } else { '0' }).collect()
}

/// Octo with these options must show what our emulator does as that interpreter.
fn plays_as(interpreter: Interpreter, example: &Example, built: &Built, options: Value) {
    let name = format!("{} as {interpreter:?}", example.name);
    let states = &octo(&[running(file(built, "ch8"), options, 65_535, example.replay.inputs())])[0];
    assert!(states.is_array(), "{name}: {states}");
    let mut play = built.play_on(interpreter, DEFAULT_SEED).unwrap();
    for (tick, keys) in example.replay.inputs().enumerate() {
        let goes_on = play.tick(keys).unwrap();
        assert!(states[tick]["pixels"] == pixels(&*play.machine), "{name}, tick {tick}");
        if !goes_on {
            break;
        }
    }
}

#[test]
fn each_example_assembles_to_our_rom_and_plays_to_our_screens() {
    for example in examples_for(&Schip) {
        let built = example.build(&Schip);
        assert_eq!(octo(&[assembling(&built)])[0], json!(file(&built, "ch8")), "{}", example.name);
        plays_as(Interpreter::Schip, &example, &built, contrary_options(&built));
        if !built.relies_on_quirks() {
            plays_as(Interpreter::Octo, &example, &built, json!({}));
        }
    }
}

#[test]
fn a_build_with_quirks_plays_with_its_options_and_shows_its_message_without() {
    let mut crabs = example("crabs");
    crabs.project.settings.push(("SCHIP_QUIRKS".into(), "true".into()));
    let built = crabs.build(&Schip);
    plays_as(Interpreter::Schip, &crabs, &built, contrary_options(&built));
    let (rom, no_keys) = (file(&built, "ch8"), [Input::default()].into_iter());
    let results = octo(&[assembling(&built), running(rom, json!({}), 1, no_keys)]);
    assert_eq!(results[0], json!(rom));
    assert_eq!(results[1][0]["stop"], "halt");
    // Octo keeps a low-resolution screen at its own size.
    let mut play = built.play_on(Interpreter::Octo, DEFAULT_SEED).unwrap();
    assert!(!play.tick(Input::default()).unwrap());
    let ours = pixels(&*play.machine).into_bytes();
    let halved: Vec<u8> = ours.chunks(128).step_by(2).flatten().step_by(2).copied().collect();
    assert!(halved.contains(&b'1'));
    assert!(results[1][0]["pixels"].as_str().unwrap().as_bytes().starts_with(&halved));
}

#[test]
fn the_corpus_assembles_to_our_roms_and_passes_in_octo() {
    let (mut jobs, mut expected) = (Vec::new(), Vec::new());
    for path in programs_in("conformance") {
        let loaded = terzet::open(&path).unwrap().load(&Schip).unwrap();
        for (number, name) in loaded.tests().into_iter().enumerate() {
            let built = loaded.build(Goal::Test(number), Checks::Assertions).unwrap();
            let (rom, no_keys) = (file(&built, "ch8"), [Input::default()].into_iter());
            let options =
                if built.relies_on_quirks() { contrary_options(&built) } else { json!({}) };
            jobs.extend([assembling(&built), running(rom, options, 256, no_keys)]);
            expected.push((name, json!(rom)));
        }
    }
    assert!(!jobs.is_empty());
    for (results, (name, rom)) in octo(&jobs).chunks(2).zip(expected) {
        assert_eq!(results[0], rom, "{name}");
        assert_eq!(results[1][0]["stop"], "halt", "{name}");
    }
}

#[test]
fn names_and_text_that_mean_something_to_octo_stay_names_and_text() {
    let source = "
        var vf: u8; var i: u16 = 3; var again: [u8; 4]; var Again: [u8; 4];
        const toString: [u8; 4] = [1, 2, 3, 4];
        @noinline fn constructor(key: u8) { again[key] = toString[key]; } // \" \u{2028} : main ;
        @noinline fn sprite() { Again[vf] = again[vf]; i += 1; vf += 1; }
        fn main() { for n in 0..4 { constructor(opaque(n)); sprite(); } assert(Again[3] + i == 11); }";
    let loaded = Project::from_source("two\nlines", source).load(&Schip).unwrap();
    let built = loaded.build(Goal::Game, Checks::All).unwrap();
    assert_eq!(octo(&[assembling(&built)])[0], json!(file(&built, "ch8")));
}

#[test]
fn random_instructions_leave_both_emulators_in_one_state() {
    let keys: Input = [Key::Up, Key::Left, Key::A, Key::D].into_iter().collect();
    let options = json!({ "shiftQuirks": true, "loadStoreQuirks": true, "jumpQuirks": true, "clipQuirks": true });
    let roms: Vec<Vec<u8>> = (0..RANDOM_PROGRAMS).map(random::rom).collect();
    let job = |rom: &Vec<u8>| running(rom, options.clone(), 600, [keys].into_iter());
    let results = octo(&roms.iter().map(job).collect::<Vec<_>>());
    for (seed, (rom, states)) in roms.iter().zip(results).enumerate() {
        let (mut ours, theirs) = (Calculator::boot(rom, DEFAULT_SEED).unwrap(), &states[0]);
        ours.set_input(keys);
        let stop =
            std::iter::repeat_with(|| ours.step()).flatten().find(|stop| *stop != Stop::Tick);
        assert_eq!((stop, &theirs["stop"]), (Some(Stop::Halt), &json!("exit")), "seed {seed}");
        assert_eq!(theirs["v"], json!(ours.registers()), "seed {seed}");
        assert_eq!(theirs["i"], json!(ours.i()), "seed {seed}");
        assert!(theirs["pixels"] == pixels(&ours), "seed {seed}: the screens differ");
        let mut loaded = 0x200..0x200 + rom.len();
        assert!(
            loaded.all(|at| theirs["memory"][at] == ours.memory()[at]),
            "seed {seed}: memory differs"
        );
    }
}
