//! The picture holds 50 Hz, and the game its tick rate.

use crate::{BLOCK, game, game_with_list, is_lit};
use itertools::Itertools;
use terzet::{Built, Checks, DEFAULT_SEED, Goal};
use terzet_backend::Input;
use terzet_tests::{checkout, copy_example, example, examples_for};
use terzet_vectrex::Vectrex;

const FRAME: u64 = 30_000;

fn warning_after(ticks: u32, built: &Built) -> Option<String> {
    let mut play = built.play(DEFAULT_SEED);
    (0..ticks).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
    play.machine.warning()
}

/// The cycles at which the next frames start, and how long each takes.
fn frames(built: &Built, count: usize) -> Vec<(u64, u64)> {
    let mut play = built.play(DEFAULT_SEED);
    play.tick(Input::default()).unwrap();
    let mut until = |redrawing| {
        while play.machine.is_redrawing() != redrawing {
            play.machine.step();
        }
        play.machine.work().cycles
    };
    let runs = std::iter::repeat_with(|| (until(true), until(false)));
    // The handler also runs just to put a frame off.
    runs.map(|(from, to)| (from, to - from))
        .filter(|&(_, length)| length > 100)
        .take(count)
        .collect()
}

/// Other seeds give other rooms and foes, which the same keys then wander through.
#[test]
fn every_example_holds_50_hz_at_its_tick_rate() {
    let mut warnings = Vec::new();
    for example in examples_for(&Vectrex) {
        let built = example.build(&Vectrex);
        for seed in [DEFAULT_SEED, 0x5EED] {
            let mut play = built.play(seed);
            for keys in example.replay.inputs() {
                play.tick(keys).unwrap();
            }
            let name = &example.name;
            warnings.extend(play.machine.warning().map(|it| format!("{name}, seed {seed}: {it}")));
        }
    }
    assert!(warnings.is_empty(), "{}", warnings.join("\n"));
}

/// No one replay reaches every layout, so another `main` shows them all.
#[test]
fn black_rainbow_holds_50_hz_in_its_fullest_rooms() {
    let folder = tempfile::tempdir().unwrap();
    copy_example("black-rainbow", folder.path());
    let root = folder.path().join("crowded.terz");
    std::fs::copy(checkout().join("tests/vectrex/crowded.terz"), &root).unwrap();
    let loaded = terzet::open(root).unwrap().load(&Vectrex).unwrap();
    let built = loaded.build(Goal::Game, Checks::Assertions).unwrap();
    let mut play = built.play(DEFAULT_SEED);
    while play.tick(Input::default()).unwrap() {}
    assert!(play.ticks > 16 * 30);
    // The fullest frames leave too little time to list the room after them.
    let is_slight = |it: &str| it.contains("tick rate: 2 of ") && it.contains(" by 20 ms");
    assert_eq!(play.machine.warning().filter(|it| !is_slight(it)), None);
}

#[test]
fn a_frame_holds_45_moving_actors_or_130_letters() {
    for crowd in &terzet_tests::crowds::CROWDS[..2] {
        assert!(crowd.pace(crowd.wanted).unwrap().is_full, "{}", crowd.name);
        assert!(!crowd.pace(crowd.wanted + 20).unwrap().is_full, "{}", crowd.name);
    }
}

#[test]
fn a_continued_vector_takes_31_cycles() {
    let built = game("fn main() { tick(); }");
    let lines = built.image.listing().sections.iter().flat_map(|section| &section.lines);
    let from_label = lines.skip_while(|line| line.text != "via_vector:");
    let step = from_label.take_while_inclusive(|line| !line.text.starts_with("pulu"));
    assert_eq!(step.filter_map(|line| line.cycles).sum::<u32>(), 31);
}

#[test]
fn ticks_keep_time() {
    let built = game("const TICK_RATE = 25; fn main() { loop { tick(); } }");
    let mut play = built.play(DEFAULT_SEED);
    let mut cycles_after = |ticks| {
        (0..ticks).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
        play.machine.work().cycles
    };
    let (start, end) = (cycles_after(3), cycles_after(50));
    assert!((end - start).abs_diff(3_000_000) <= 300, "100 frames took {}", end - start);
}

#[test]
fn crabs_loses_no_frame_even_when_the_room_changes() {
    let crabs = example("crabs");
    let built = crabs.build(&Vectrex);
    let mut play = built.play(DEFAULT_SEED);
    let ends = crabs.replay.inputs().map(|keys| {
        play.tick(keys).unwrap();
        play.machine.work().cycles
    });
    let ends: Vec<_> = ends.skip(1).collect();
    let due = 3 * FRAME * (ends.len() as u64 - 1);
    assert!((ends[ends.len() - 1] - ends[0]).abs_diff(due) < FRAME / 2);
}

#[test]
fn a_crowded_frame_is_reported_with_its_uses_and_the_game_goes_on() {
    let built = game(&format!(
        "{BLOCK} var line: Label(x: 0, y: 0); var more: Text(x: 0, y: 8, rows: 2); var hero: Actor;
        fn main() {{ line.show(\"{0}\"); more.write(\"{0}{0}\"); hero.show(BLOCK, 9, 40); loop {{ tick(); }} }}",
        "#".repeat(32)
    ));
    let warning = warning_after(3, &built).unwrap();
    let place = |words| warning.find(words).unwrap_or_else(|| panic!("{words}: {warning}"));
    assert!(place("below 50 Hz") < place("for text") && place("for text") < place("for actors"));
    assert!(!warning.contains("walls"), "{warning}");
}

#[test]
fn a_late_tick_is_reported() {
    let busy = |turns: u32| {
        game(&format!(
            "const TICK_RATE = 50; @volatile var n: u16;
            fn main() {{ tick(); tick(); while n < {turns} {{ n += 1; }} loop {{ tick(); }} }}"
        ))
    };
    assert_eq!(warning_after(5, &busy(500)), None);
    let warning = warning_after(5, &busy(1500)).unwrap();
    assert!(warning.contains("1 of 4 ticks were late, tick 3 by 20 ms"), "{warning}");
}

#[test]
fn a_tick_that_is_slightly_too_long_slows_the_game_slightly() {
    for (rate, frames) in [(50, 1), (25, 2)] {
        let period = |turns: u64| {
            let built = game(&format!(
                "{BLOCK} const TICK_RATE = {rate}; @volatile var n: u16; var crowd: [Actor; 30];
                fn main() {{ loop {{
                    for it in &crowd {{ it.show(BLOCK, 9, 9); }}
                    n = 0;
                    while n < {turns} {{ n += 1; }}
                    tick();
                }} }}"
            ));
            let mut play = built.play(DEFAULT_SEED);
            let [first, last] = [5, 10].map(|ticks| {
                (0..ticks).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
                play.machine.work().cycles
            });
            (last - first) / 10
        };
        let due = frames * FRAME;
        let slowed = (0..40).map(|n| period(100 * n)).find(|&it| it > due + 300).unwrap();
        assert!(slowed < due + FRAME / 8, "{slowed} at {rate} ticks a second");
    }
}

#[test]
fn the_last_tick_stays_lit_and_steady_while_the_game_computes() {
    let built = game(&format!(
        "{BLOCK} var hero: Actor; var caption: Label(0, 0); var maze: Board(4, 2, y: 40, cell: 4);
        fn main() {{
            hero.show(BLOCK, 20, 20); caption.show(\"WAIT\"); maze.set(1, 1, BLOCK);
            tick();
            wipe(); hero.show(BLOCK, 90, 40);
            loop {{}}
        }}"
    ));
    let mut play = built.play(DEFAULT_SEED);
    play.tick(Input::default()).unwrap();
    let at_tick = play.machine.screen();
    assert!(is_lit(&at_tick, 22.0, 20.5) && is_lit(&at_tick, 6.0, 44.0));
    assert_eq!(play.machine.run(100_000), None);
    assert!(play.machine.screen() == at_tick);
    for pair in frames(&built, 20)[4..].windows(2) {
        let [(start, length), (next, next_length)] = [pair[0], pair[1]];
        assert!((next - start).abs_diff(FRAME) <= 32 && length == next_length, "{pair:?}");
    }
}

#[test]
fn every_frame_is_whole_while_the_next_room_is_listed() {
    let source = format!(
        "{BLOCK} art DOT {{ \"#\" }} const TICK_RATE = 12;
        var maze: Board(16, 5, cell: 4); var caption: Label(0, 50);
        fn main() {{
            keep_padding();
            for n in 0..48 {{ maze.set(n % 16, n / 16, if n < 16 {{ BLOCK }} else {{ DOT }}); }}
            caption.show(\"STAYS AS IT IS\");
            loop {{ tick(); maze.set(0, 0, BLOCK); }}
        }}"
    );
    // The shorter list has no room for the old scene beside the new.
    for list in [400, 130] {
        let built = game_with_list(list, &source);
        let lengths = frames(&built, 20).into_iter().map(|(_, length)| length);
        let (shortest, longest) = lengths.minmax().into_option().unwrap();
        assert!(shortest > 8_000 && shortest == longest, "{shortest}, {longest}");
        assert_eq!(warning_after(5, &built), None);
    }
}

#[test]
fn a_frame_that_is_held_back_is_reported() {
    let built = game(
        "use via; @volatile var n: u16;
        fn main() { tick(); tick(); via.claim(); while n < 2500 { n += 1; } via.release(); loop { tick(); } }",
    );
    let warning = warning_after(4, &built).unwrap();
    assert!(warning.contains("in tick 2 a frame was held back"), "{warning}");
}

#[test]
fn patterns_make_way_for_text() {
    let built = game(
        r#########"art STONE {
            "########" "#......#" "#.#.##.#" "#.#..#.#" "#....#.#" "#.####.#" "#......#" "########"
        }
        const TICK_RATE = 5; var cliff: Board(16, 2); var page: Text(0, 30, rows: 3);
        fn main() {
            for n in 0..32 { cliff.set(n % 16, n / 16, STONE); }
            tick();
            for _ in 0..3 { page.write("THE QUICK BROWN FOX JUMPS OVER\n"); }
            loop { tick(); }
        }"#########,
    );
    assert_eq!(warning_after(4, &built), None);
}

#[test]
fn a_letter_takes_about_250_cycles() {
    let frame = |text: &str| {
        let source =
            format!("var it: Label(0, 0); fn main() {{ it.show(\"{text}\"); loop {{ tick(); }} }}");
        frames(&game(&source), 1)[0].1
    };
    let each = (frame("ABCDEFGHIJKLMNOPQRSTUVWXYZ") - frame("")) / 26;
    assert!((200..=255).contains(&each), "{each}");
}
