//! The Macintosh application, under an emulator and a MacBinary reader that others wrote.

use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Input, Key, Screen};
use terzet_macforth::MacForth;
use terzet_tests::games::{WORKSHOP, follow, game};
use terzet_tests::{example, examples_for};

/// In the order of `Key`. Our emulator presses only the first of these sets.
const KEYBOARDS: [[u8; 8]; 3] = [
    [0x0D, 0x01, 0x00, 0x02, 0x26, 0x28, 0x25, 0x29],
    [0x7E, 0x7D, 0x7B, 0x7C, 0x06, 0x07, 0x08, 0x09],
    [0x4D, 0x48, 0x46, 0x42, 0x26, 0x28, 0x25, 0x29],
];
const TICKS_BETWEEN_SCREENS: usize = 125;
const TICKS_ON_A_KEYBOARD: usize = 40;
/// systemless is slow, so it plays one replay whole and only the start of the others.
const WHOLE: &str = "crabs";
const FIRST_TICKS: usize = 127;
/// Where the window's contents start on the 800x600 screen of systemless, and those of the desk's.
const WINDOW: (usize, usize) = (144, 191);
const DESK_TOP: usize = 149;

fn saved(built: &Built) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.bin");
    let file = built.image.files().iter().find(|file| file.extension == "bin").unwrap();
    std::fs::write(&path, &file.bytes).unwrap();
    (folder, path)
}

/// Gives commands to the driver, and returns its answers.
fn drive(built: &Built, seed: u16, depth: u8, commands: &[String]) -> Vec<String> {
    let (folder, path) = saved(built);
    let script = folder.path().join("commands");
    std::fs::write(&script, commands.join("\n")).unwrap();
    let output = Command::new(terzet_tests::tools().join("systemless-build/debug/examples/driver"))
        .arg(path)
        .args([seed.to_string(), depth.to_string()])
        .stdin(std::fs::File::open(script).unwrap())
        .output()
        .expect(".ci/install/systemless.sh has been run");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

fn tick(keys: Input, keyboard: [u8; 8]) -> String {
    let down = Key::ALL.into_iter().filter(|&key| keys.holds(key));
    down.fold("tick".into(), |line, key| format!("{line} {}", keyboard[key as usize]))
}

fn shows(answer: &str, screen: &Screen) -> bool {
    let (width, pixels) = answer.split_once(' ').unwrap();
    let top = if screen.height == 320 { DESK_TOP } else { WINDOW.1 };
    let rows = pixels.as_bytes().chunks(width.parse().unwrap()).skip(top).take(screen.height);
    let dark = rows.flat_map(|row| &row[WINDOW.0..][..screen.width]).map(|&pixel| pixel == b'1');
    dark.eq(screen.levels.iter().map(|&level| level != 0))
}

#[test]
fn every_replay_shows_what_our_emulator_shows() {
    for example in examples_for(&MacForth) {
        let built = example.build(&MacForth);
        let seed = example.replay.seed.unwrap_or(DEFAULT_SEED);
        let mut play = built.play(seed);
        let (mut commands, mut screens) = (Vec::new(), Vec::new());
        let length = if example.name == WHOLE { usize::MAX } else { FIRST_TICKS };
        // A tick is on screen once the keys of the next have been read.
        for (ticks, keys) in example.replay.inputs().take(length).enumerate() {
            commands.push(tick(keys, KEYBOARDS[ticks / TICKS_ON_A_KEYBOARD % KEYBOARDS.len()]));
            if ticks % TICKS_BETWEEN_SCREENS == 1 {
                commands.push("screen".into());
                screens.push((ticks, play.machine.screen()));
            }
            assert!(play.tick(keys).unwrap());
        }
        commands.push("command-q".into());
        let answers = drive(&built, seed, 1, &commands);
        assert_eq!(answers[screens.len()..], ["true"], "Command-Q quits");
        for (answer, (ticks, screen)) in answers.iter().zip(&screens) {
            assert!(shows(answer, screen), "{} differs after {ticks} ticks", example.name);
        }
        assert!(
            !shows(&answers[0], &screens[screens.len() - 1].1),
            "the replay changes the picture"
        );
    }
}

#[test]
fn a_tone_sounds_on_a_colour_screen_and_the_menu_quits() {
    let built = example("crabs").build(&MacForth);
    let mut play = built.play(DEFAULT_SEED);
    let mut commands = Vec::new();
    for keys in example("crabs").replay.inputs() {
        commands.push(tick(keys, KEYBOARDS[0]));
        play.tick(keys).unwrap();
        if play.machine.tone().is_some() {
            break;
        }
    }
    commands.extend(["tick", "pitch", "screen", "menu"].map(String::from));
    let [pitch, screen, quits] = &drive(&built, DEFAULT_SEED, 8, &commands)[..] else {
        panic!("three answers")
    };
    // systemless takes the count for a whole wave, where the ROM takes it for half of one. It also
    // makes each half a whole number of samples.
    let hertz = 2 * play.machine.tone().unwrap();
    assert!(pitch.parse::<u32>().unwrap().abs_diff(hertz) <= hertz / 20, "{pitch}");
    assert!(shows(screen, &play.machine.screen()));
    assert_eq!(quits, "true");
}

#[test]
fn the_desk_is_copied_to_a_colour_screen() {
    let built = terzet::open(terzet_tests::checkout().join("tests/vectrex/tour.terz")).unwrap();
    let built = built.load(&MacForth).unwrap().build(Goal::Game, Checks::Assertions).unwrap();
    let mut play = built.play(DEFAULT_SEED);
    (0..5).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
    let commands = ["tick"; 6].into_iter().chain(["screen"]).map(String::from).collect::<Vec<_>>();
    assert!(shows(&drive(&built, DEFAULT_SEED, 8, &commands)[0], &play.machine.screen()));
}

#[test]
fn noise_crosses_its_middle_as_often_as_random_samples_would() {
    let project = Project::from_source("hiss", "fn main() { noise(10); loop { tick(); } }");
    let built = project.load(&MacForth).unwrap().build(Goal::Game, Checks::Assertions).unwrap();
    let rises = &drive(&built, DEFAULT_SEED, 1, &["tick", "tick", "pitch"].map(String::from))[0];
    // It has 5,532 samples a second, and one pair in four rises through the middle.
    assert!(rises.parse::<u32>().unwrap().abs_diff(5532 / 4) < 200, "{rises}");
}

#[test]
fn the_mouse_the_menus_and_the_files_work() {
    let built = game(WORKSHOP, &MacForth, "Desk");
    let mouse = |action: &str, x: usize, y: usize| {
        [format!("{action} {} {}", WINDOW.0 + x, DESK_TOP + y), "tick".into(), "tick".into()]
    };
    let drag =
        |from, to| [mouse("down", 9, from), mouse("move", to, 9), mouse("up", to, 9)].concat();
    let lines = |text: &str| text.split("; ").map(String::from).collect::<Vec<_>>();
    let commands = [
        lines("tick; tick"),
        drag(40, 140),
        // The second menu's first command asks for a name.
        lines("down 70 8; idle; move 80 28; idle; up 80 28; idle; tick; tick"),
        lines("type 4 72; type 34 105; type 36 13; tick; tick; tick; tick"),
        // systemless answers the file dialogs by itself.
        lines("type 15 114 command; tick; tick; type 1 115 command; idle; tick; tick"),
        drag(80, 110),
        // Opening the document takes that chip away again.
        lines("type 31 111 command; idle; tick; tick"),
        drag(9, 170),
        lines("type 1 115 command; tick; tick; screen"),
    ];
    let mut play = built.play(DEFAULT_SEED);
    let drag = |from, to| format!("1 mouse tray[{from}] click; 1 mouse sockets[{to}] click; 1");
    follow(&mut play, &format!("1; {}", drag(1, 1)));
    play.tick(terzet::Replay::parse_keys("choose \"Name; (it)/!\"").unwrap()).unwrap();
    follow(
        &mut play,
        "2 type \"Hi\"; 1 return; 1 choose \"Remember\"; 1 choose \"Save\" document \"Untitled\"",
    );
    follow(&mut play, &format!("{}; 1 choose \"Save\"; 1", drag(0, 2)));
    let files = play.machine.saves();
    let mut commands = commands.concat();
    commands.extend(files.keys().map(|name| format!("file {name}")));
    let answers = drive(&built, DEFAULT_SEED, 1, &commands);
    assert!(shows(&answers[0], &play.machine.screen()));
    let kinds = [b"TDoc", b"TSav"].map(|it| u32::from_be_bytes(*it));
    let wanted =
        kinds.iter().zip(files.values()).map(|(kind, bytes)| format!("{kind:08x} {bytes:02x?}"));
    assert_eq!(answers[1..], wanted.collect::<Vec<_>>());
}

#[test]
fn lsar_reads_the_macbinary() {
    let (_folder, path) = saved(&example("crabs").build(&MacForth));
    let output = Command::new("lsar").args(["-L", "-test"]).arg(path).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}");
    for fact in [": MacBinary", "crabs", "APPL", "resource fork: Yes"] {
        assert!(report.contains(fact), "{report}");
    }
}
