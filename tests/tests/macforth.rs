//! The Macintosh layer, against the host's picture and against the clock.

use itertools::Itertools;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project};
use terzet_backend::{Input, Key, Target};
use terzet_macforth::MacForth;
use terzet_tests::crowds::CROWDS;
use terzet_tests::examples_for;
use terzet_tests::macforth::{ORIGINAL_BYTES, electrocrab, kernel_cycles};
use terzet_tests::screens::bitmap_difference;

const SCALE: usize = 4;
/// Two frames of the screen.
const TICK_CYCLES: u64 = 2 * 130_240;

fn build(name: &str, target: &'static dyn Target) -> Built {
    let path = terzet_tests::checkout().join("tests/macforth").join(name);
    let project = terzet::open(&path).unwrap();
    project.load(target).unwrap().build(Goal::Game, Checks::Assertions).unwrap()
}

#[test]
fn the_window_is_the_hosts_canvas_enlarged() {
    let (host, mac) = (build("jumble.terz", HOST), build("jumble.terz", &MacForth));
    let (mut host, mut mac) = (host.play(7), mac.play(7));
    let mut running = true;
    while running {
        let keys = Key::ALL.into_iter().filter(|&key| (host.ticks * 37) >> key as u8 & 1 != 0);
        let keys = Input::from_iter(keys);
        running = host.tick(keys).unwrap();
        assert_eq!(mac.tick(keys).unwrap(), running);
        let (canvas, window) = (host.machine.screen(), mac.machine.screen());
        let enlarged = canvas.levels.chunks(canvas.width).flat_map(|row| {
            row.iter().flat_map(|&level| [level; SCALE]).collect::<Vec<u8>>().repeat(SCALE)
        });
        assert!(window.levels == enlarged.collect::<Vec<u8>>(), "tick {}", host.ticks);
    }
    assert_eq!(host.ticks, 60);
}

/// Each tick after the first that left no time to wait, with its cycles. The first opens the window.
fn late_ticks(built: &Built, seed: u16, keys: impl Iterator<Item = Input>) -> Vec<(u64, u64)> {
    let mut play = built.play(seed);
    let ends = keys.map_while(|keys| {
        let goes_on = play.tick(keys).unwrap();
        let waited = play.machine.waiting().cycles;
        goes_on.then(|| (play.ticks, play.machine.work().cycles - waited, waited))
    });
    // A tick is reported just before it waits.
    let late = ends.tuple_windows().filter(|(_, this, next)| next.2 == this.2);
    late.map(|(last, this, _)| (this.0, this.1 - last.1)).collect()
}

#[test]
fn every_example_holds_its_tick_rate() {
    for example in examples_for(&MacForth) {
        let keys = example.replay.inputs().chain([Input::default()]);
        let seed = example.replay.seed.unwrap_or(DEFAULT_SEED);
        let built = example.build(&MacForth);
        let late = late_ticks(&built, seed, keys);
        // Drawing the whole desk takes more than a 30th of a second, so a change of scene is late.
        let allowed = if example.name.starts_with("rocks") { 5 } else { 0 };
        assert!(late.len() <= allowed, "{}: {late:?}", example.name);
    }
}

#[test]
fn a_crowd_and_a_scrolling_board_hold_their_tick_rates() {
    for name in ["crowd.terz", "scroll.terz"] {
        assert_eq!(late_ticks(&build(name, &MacForth), DEFAULT_SEED, idle(40)), [], "{name}");
    }
}

#[test]
fn thirty_masked_actors_over_tiles_hold_30_ticks_a_second() {
    let crowd = CROWDS.iter().find(|crowd| crowd.target == "macforth").unwrap();
    assert!(crowd.pace(crowd.wanted).unwrap().is_full);
    assert!(!crowd.pace(crowd.wanted + 10).unwrap().is_full);
}

#[test]
fn the_desk_is_the_hosts_in_every_tick_of_each_replay() {
    for example in examples_for(&MacForth) {
        let builds = [HOST, &MacForth].map(|target| example.build(target));
        let [mut host, mut mac] = [&builds[0], &builds[1]].map(|built| built.play(DEFAULT_SEED));
        for keys in example.replay.inputs() {
            assert_eq!(host.tick(keys).unwrap(), mac.tick(keys).unwrap());
            let expected = host.machine.screen();
            if expected.width != 512 {
                break;
            }
            let difference = bitmap_difference(&expected, &mac.machine.screen());
            assert_eq!(difference, None, "{} in tick {}", example.name, host.ticks);
        }
    }
}

#[test]
fn a_source_that_would_overfill_the_disk_has_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let disks = |length: u32| {
        let numbers = (0..length).map(|at| 100 + at * at % 151).join(",\n");
        let table = format!("const TABLE: [u8; {length}] = [{numbers}];");
        let comment = format!("// {}\n", "word ".repeat(10)).repeat(length as usize / 17);
        let main = "fn main() { got = TABLE[random(250) * 219 % LENGTH]; }";
        let text = format!("const LENGTH = {length}; {table} @trace var got: u8;\n{comment}{main}");
        std::fs::write(folder.path().join("main.terz"), text).unwrap();
        let loaded = terzet::open(folder.path()).unwrap().load(&MacForth).unwrap();
        let built = loaded.build(Goal::Game, Checks::Assertions).unwrap();
        let extensions = built.image.files().iter().map(|it| it.extension);
        extensions.filter(|it| it.ends_with("dsk")).collect_vec()
    };
    assert_eq!(disks(100), ["dsk"]);
    assert_eq!(disks(58_000), ["dsk", "4th.dsk"]);
}

#[test]
fn a_late_tick_is_seen() {
    let source = "var n: u16;
        fn main() { for t in 0..9 { if t == 4 { while opaque(n) < 9000 { n += 1; } } tick(); } }";
    let loaded = Project::from_source("slow", source).load(&MacForth).unwrap();
    let late =
        late_ticks(&loaded.build(Goal::Game, Checks::Assertions).unwrap(), DEFAULT_SEED, idle(9));
    assert!(matches!(late[..], [(5, cycles)] if cycles > TICK_CYCLES), "{late:?}");
}

#[test]
fn the_kernels_keep_their_speed() {
    let means = kernel_cycles().map(|rows| rows.last().map(|it| (it.macforth, it.ours)).unwrap());
    for ((macforth, ours), most) in
        means.into_iter().zip([(1_070_000, 72_000), (1_950_000, 101_000)])
    {
        assert!(macforth <= most.0 && ours <= most.1, "{macforth} and {ours} cycles");
    }
}

#[test]
fn the_electrocrab_is_smaller_and_faster_than_the_original() {
    for path in electrocrab() {
        assert!(path.bytes <= ORIGINAL_BYTES, "{} bytes", path.bytes);
        assert!(path.cycles <= path.original_cycles.min(5_500), "{}: {}", path.name, path.cycles);
    }
}

fn idle(ticks: usize) -> impl Iterator<Item = Input> {
    std::iter::repeat_n(Input::default(), ticks)
}

#[test]
fn a_tone_has_its_pitch_and_its_length() {
    for (hertz, ticks) in [(440, 15), (24, 100), (1760, 1)] {
        let source = format!("fn main() {{ tick(); tone({hertz}, {ticks}); tick(); }}");
        let loaded = Project::from_source("beep", &source).load(&MacForth).unwrap();
        let built = loaded.build(Goal::Game, Checks::Assertions).unwrap();
        let mut play = built.play(DEFAULT_SEED);
        while play.machine.tone().is_none() {
            play.advance(1).unwrap();
        }
        let (heard, sound) = (play.machine.tone().unwrap(), play.machine.sound());
        let frames = (sound.ends.unwrap() - play.machine.elapsed()).as_secs_f64() * 60.15;
        assert!(heard.abs_diff(hertz) <= hertz / 300, "{heard}");
        assert_eq!(frames.round() as u32, 2 * ticks);
    }
}

fn forth_of(built: &Built) -> String {
    let file = built.image.files().iter().find(|it| it.extension == "4th").unwrap();
    String::from_utf8(file.bytes.clone()).unwrap()
}

#[test]
fn the_source_keeps_names_strings_and_pictures() {
    let source = "art GEM { \".#.\" \"#o#\" } enum Mood { Calm, Angry, Asleep }
        const REACH = 90; const STEP = 11;
        var gem: Actor; var sign: Label(x: 0, y: 0); @trace var mood: Mood;
        fn is_far(x: u8) -> bool { x > REACH - STEP }
        fn main() { sign.show(\"Say \\\"hi\\\"\"); loop {
            gem.show(GEM, random(100), 9);
            if is_far(gem.x as u8) { mood = Mood.Asleep; }
            tick();
        } }";
    for (canvas, row) in [("Calculator", "mac.row\" #.#\""), ("Desk", "mac.masked\" #o#\"")] {
        let forth = forth_of(&terzet_tests::games::game(source, &MacForth, canvas));
        let phrases = [
            row,
            "( GEM )",
            ": is-far ( x -- flag )",
            "REACH STEP -",
            "MOOD-ASLEEP mood C!",
            "mac.chars\" Say \" 34 C,",
        ];
        phrases.into_iter().for_each(|phrase| assert!(forth.contains(phrase), "{phrase}\n{forth}"));
    }
}

#[test]
fn words_are_short_and_reach_no_deeper_than_the_third_cell() {
    for example in examples_for(&MacForth) {
        let forth = forth_of(&example.build(&MacForth));
        let words = forth.split("\n\n").filter_map(|it| Some(it.split_once(": ")?.1));
        let words = words.filter(|it| !it.starts_with("mac.")).collect_vec();
        for (depth, word) in words.iter().flat_map(|it| it.split_whitespace()).tuple_windows() {
            assert!(
                word != "ROLL" && (word != "PICK" || depth.parse() == Ok(3)),
                "{}",
                example.name
            );
        }
        let long = words.iter().filter(|it| it.lines().count() > 15).count();
        assert!(
            long * 8 <= words.len(),
            "{}: {long} of {} overfill a screen",
            example.name,
            words.len()
        );
    }
}
