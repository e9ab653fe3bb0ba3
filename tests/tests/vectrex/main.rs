//! The Vectrex's layer.

mod assembly;

use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Key, Keys, Screen};
use terzet_tests::examples;
use terzet_vectrex::Vectrex;

const BLOCK: &str = r#####"art BLOCK { "####" "#..#" "#..#" "####" }"#####;

fn game(source: &str) -> Built {
    let loaded = Project::from_source("game", source).load(&Vectrex).unwrap();
    loaded.build(Goal::Game, Checks::All).unwrap()
}

fn last_screen(source: &str) -> Screen {
    game(source).run_to_end(DEFAULT_SEED).unwrap().machine.screen()
}

/// Whether the beam passes near a point of the canvas, given in pixels from its top left corner.
fn is_lit(screen: &Screen, x: f32, y: f32) -> bool {
    let x = (screen.width as f32 / 2.0 + (x - 64.0) * 3.22) as usize;
    let y = (screen.height as f32 / 2.0 + (y - 32.0) * 4.83) as usize;
    (y - 2..=y + 2)
        .any(|y| screen.levels[y * screen.width..][x - 2..=x + 2].iter().any(|&it| it > 100))
}

#[test]
fn every_example_holds_50_hz() {
    for example in examples() {
        let built = example.build(&Vectrex);
        let mut play = built.play(DEFAULT_SEED);
        for keys in example.replay.keys() {
            play.tick(keys).unwrap();
        }
        assert_eq!(play.machine.warning(), None, "in {}", example.project.name);
    }
}

#[test]
fn a_crowded_frame_is_reported_and_the_game_goes_on() {
    let built = game(&format!(
        "var line: Label(x: 0, y: 0); var more: Label(x: 0, y: 8);
        fn main() {{ line.show(\"{0}\"); more.show(\"{0}\"); loop {{ tick(); }} }}",
        "#".repeat(30)
    ));
    let mut play = built.play(DEFAULT_SEED);
    for _ in 0..3 {
        assert!(play.tick(Keys::default()).unwrap());
    }
    assert!(play.machine.warning().unwrap().contains("below 50 Hz"));
}

#[test]
fn a_scene_too_large_for_its_list_is_reported() {
    let source = format!(
        "const SCENE_BYTES = 60; var line: Label(x: 0, y: 0); fn main() {{ line.show(\"{}\"); }}",
        "I".repeat(200)
    );
    let Err(report) = game(&source).run_to_end(DEFAULT_SEED).map(drop) else { panic!("it fits") };
    assert!(report.to_string().contains("outgrew its display list"), "{report}");
}

#[test]
fn a_continued_vector_takes_35_cycles() {
    let built = game("fn main() { tick(); }");
    let lines = built.image.listing().sections.iter().flat_map(|section| &section.lines);
    let from_label: Vec<_> = lines.skip_while(|line| line.text != "via_draw_list_line:").collect();
    let closing = from_label.iter().position(|line| line.text.ends_with(" via_draw_list_line"));
    assert_eq!(
        from_label[..=closing.unwrap()].iter().filter_map(|line| line.cycles).sum::<u32>(),
        35
    );
}

#[test]
fn ticks_keep_time() {
    let built = game("const TICK_RATE = 25; fn main() { loop { tick(); } }");
    let mut play = built.play(DEFAULT_SEED);
    let mut cycles_after = |ticks| {
        (0..ticks).for_each(|_| assert!(play.tick(Keys::default()).unwrap()));
        play.machine.work().cycles
    };
    let (start, end) = (cycles_after(3), cycles_after(50));
    assert!((end - start).abs_diff(3_000_000) <= 300, "100 frames took {}", end - start);
}

#[test]
fn the_last_tick_stays_on_screen_while_the_game_computes() {
    let built = game(&format!(
        "{BLOCK} var hero: Actor;
        fn main() {{ hero.show(BLOCK, 20, 20); tick(); hero.move_to(90, 40); loop {{}} }}"
    ));
    let mut play = built.play(DEFAULT_SEED);
    play.tick(Keys::default()).unwrap();
    let at_tick = play.machine.screen();
    assert!(is_lit(&at_tick, 22.0, 20.5));
    assert_eq!(play.machine.run(100_000), None);
    assert!(play.machine.screen() == at_tick);
}

#[test]
fn walls_are_outlined_where_they_meet_open_cells() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..4 {
        let walls: Vec<Vec<bool>> =
            (0..4).map(|_| (0..8).map(|_| random.u8(0..5) < 3).collect()).collect();
        let row = |row: &Vec<bool>| {
            row.iter().map(|&wall| if wall { '#' } else { '.' }).collect::<String>()
        };
        let room: String = walls.iter().map(|it| format!("\"{}\" ", row(it))).collect();
        let built = game(&format!(
            "art WALL '#' {{ {} }} room MAZE {{ {room} }}
            var maze: Board(columns: 8, rows: 4, cell: 16); fn main() {{ maze.load(&MAZE); }}",
            format!("\"{}\" ", "#".repeat(16)).repeat(16)
        ));
        let screen = built.run_to_end(DEFAULT_SEED).unwrap().machine.screen();
        let wall = |x: usize, y: usize| walls.get(y).and_then(|row| row.get(x)) == Some(&true);
        for (x, y) in itertools::iproduct!(0..=8usize, 0..=4usize) {
            let (left, top) = (16.0 * x as f32, 16.0 * y as f32);
            let edges =
                [is_lit(&screen, left.min(127.0), top + 8.0), is_lit(&screen, left + 8.0, top)];
            let neighbours = [wall(x.wrapping_sub(1), y), wall(x, y.wrapping_sub(1))];
            assert_eq!(edges, neighbours.map(|it| it != wall(x, y)), "cell {x}, {y} of {room}");
        }
    }
}

#[test]
fn a_changed_scene_looks_as_it_would_if_listed_afresh() {
    let last_screen = |caption: &str, pause: &str| {
        let built = game(&format!(
            "{BLOCK} art DOT {{ \"#\" }} var hero: Actor; var caption: Label(x: 0, y: 50);
            var score: Counter(x: 0, y: 58); var board: Board(columns: 4, rows: 3, cell: 4);
            fn main() {{
                for n in 0..4 {{ board.set(n, 1, BLOCK); }}
                caption.show(\"{caption}\"); score.show(7); hero.show(DOT, 70, 9); {pause}
                board.set(2, 1, BLANK); {pause}
                board.set(0, 0, DOT); {pause}
                score.hide(); {pause}
                hero.move_to(90, 9);
            }}"
        ));
        built.run_to_end(DEFAULT_SEED).unwrap().machine.screen()
    };
    // The longer scene leaves no room in the list to stage its changes.
    for caption in ["SHORT".into(), "L".repeat(40)] {
        assert!(last_screen(&caption, "tick();") == last_screen(&caption, ""), "{caption}");
    }
}

#[test]
fn a_game_that_just_fits_has_the_stack_it_needs() {
    let source = |padding: u32| {
        format!(
            "{BLOCK} var hero: Actor; @volatile var padding: [u8; {padding}];
            @noinline fn inner() {{ padding[opaque(0)] = 1; tick(); padding[0] = 2; }}
            fn main() {{ hero.show(BLOCK, 1, 1); tone(440, 2); inner(); inner(); }}"
        )
    };
    let stack = game(&source(300)).image.usage()[2].clone();
    let most = 300 + stack.limit - stack.used;
    game(&source(most)).run_to_end(DEFAULT_SEED).unwrap();
    let loaded = Project::from_source("game", source(most + 1)).load(&Vectrex).unwrap();
    let report = loaded.build(Goal::Game, Checks::All).map(drop).unwrap_err().to_string();
    assert!(report.contains("stack, which is 1 over") && report.contains("inner"), "{report}");
}

#[test]
fn free_lines_join_their_ends() {
    let built = game(
        "use vectors; var long: vectors.Line; var short: vectors.Line;
        fn main() { long.show(120, 60, 0, 0); short.show(10, 60, 30, 40); tick(); }",
    );
    let screen = built.run_to_end(DEFAULT_SEED).unwrap().machine.screen();
    for n in (0..=20).map(|n| n as f32) {
        assert!(
            is_lit(&screen, 6.0 * n + 0.5, 3.0 * n + 0.5) && is_lit(&screen, 10.5 + n, 60.5 - n),
            "{n}"
        );
    }
    assert!(!is_lit(&screen, 34.5, 36.5));
}

#[test]
fn intricate_art_keeps_the_margins() {
    let mut random = fastrand::Rng::with_seed(1);
    for sparseness in [2, 4, 16] {
        let mut row = || {
            (0..16)
                .map(|_| if random.u8(0..sparseness) == 0 { '#' } else { '.' })
                .collect::<String>()
        };
        let rows: String = (0..16).map(|_| format!("\"{}\" ", row())).collect();
        let built = game(&format!(
            "art NOISE {{ {rows} }} var it: Actor; fn main() {{ it.show(NOISE, 9, 9); tick(); tick(); }}"
        ));
        built.run_to_end(DEFAULT_SEED).unwrap();
    }
}

#[test]
fn each_key_is_heard_as_its_own_tone() {
    let built = game(
        "fn main() { loop { for key in Key { if held(key) { tone(200 + 100 * key as u8, 2); } } tick(); } }",
    );
    let mut play = built.play(DEFAULT_SEED);
    for key in Key::ALL {
        play.tick([key].into_iter().collect()).unwrap();
        play.tick(Keys::default()).unwrap();
        assert!(play.machine.tone().unwrap().abs_diff(200 + 100 * key as u32) <= 5, "{key:?}");
        (0..2).for_each(|_| assert!(play.tick(Keys::default()).unwrap()));
        assert_eq!(play.machine.tone(), None);
    }
}

#[test]
fn a_program_with_no_screen_carries_no_display() {
    let built = game("var n: u8; fn main() { n = opaque(n) + 1; }");
    let (rom, ram) = (&built.image.usage()[0], &built.image.usage()[1]);
    assert!(rom.used < 100 && ram.used < 8, "{rom:?} {ram:?}");
}

#[test]
fn a_games_own_strokes_replace_the_derived_ones() {
    let source = |strokes: &str| {
        format!("{BLOCK} {strokes} var it: Actor; fn main() {{ it.show(BLOCK, 20, 20); }}")
    };
    let cross = source(r#"strokes BLOCK { "0,0 3,3" "3,0 1.5,1.5 0,3" }"#);
    let [own, derived] = [&cross, &source("")].map(|it| last_screen(it));
    assert!(is_lit(&own, 22.0, 22.0) && !is_lit(&own, 22.0, 20.3));
    assert!(!is_lit(&derived, 22.0, 22.0) && is_lit(&derived, 22.0, 20.3));

    let calculator = |source: &str| {
        let schip = terzet::target_named("schip").unwrap();
        let loaded = Project::from_source("game", source).load(schip)?;
        let built = loaded.build(Goal::Game, Checks::Assertions)?;
        let rom = built.image.files().iter().find(|file| file.extension == "ch8");
        Ok::<_, terzet::Report>(rom.unwrap().bytes.clone())
    };
    assert_eq!(calculator(&cross).unwrap(), calculator(&source("")).unwrap());
    for (strokes, words) in [
        (r#"strokes BLOCK { "0,0 4,0" }"#, "leaves its picture"),
        (r#"strokes BLOCK { "0,0 nan,0" }"#, "leaves its picture"),
        (r#"strokes BLOCK { "0 0" }"#, "no path"),
        (r#"strokes BLOCK { "" }"#, "no path"),
        (r#"strokes it { "0,0" }"#, "no art of this name"),
        ("strokes BLOCK {} strokes BLOCK {}", "strokes BLOCK"),
    ] {
        let report = calculator(&source(strokes)).unwrap_err().to_string();
        assert!(report.contains(words), "{report}");
    }
}
