//! What the beam draws.

use crate::{BLOCK, game, is_lit, last_screen};
use terzet::{Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::Screen;

/// The box around what is lit, in the canvas's pixels: left, top, right and bottom.
fn extent(screen: &Screen) -> [f32; 4] {
    let lit = (0..screen.levels.len()).filter(|&n| screen.levels[n] > 100);
    let points = lit.map(|n| [(n % screen.width) as f32 + 0.5, (n / screen.width) as f32 + 0.5]);
    let points = points.map(|[x, y]| [(x - 240.0) / 3.22 + 64.0, (y - 320.0) / 4.83 + 32.0]);
    points.fold([f32::MAX, f32::MAX, f32::MIN, f32::MIN], |[left, top, right, bottom], [x, y]| {
        [left.min(x), top.min(y), right.max(x), bottom.max(y)]
    })
}

fn assert_extent(screen: &Screen, expected: [f32; 4]) {
    let found = extent(screen);
    assert!((0..4).all(|n| (found[n] - expected[n]).abs() < 0.45), "{found:?} for {expected:?}");
}

fn random_art(random: &mut fastrand::Rng, sparseness: u8) -> String {
    let mut pixel = || if random.u8(0..sparseness) == 0 { '#' } else { '.' };
    (0..16).map(|_| format!("\"{}\" ", (0..16).map(|_| pixel()).collect::<String>())).collect()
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
            "const SCENE_BYTES = 140; @volatile var padding: [u8; 690];
            {BLOCK} art DOT {{ \"#\" }} var hero: Actor; var caption: Label(x: 0, y: 50);
            var score: Counter(x: 0, y: 58); var board: Board(columns: 4, rows: 3, cell: 4);
            fn main() {{
                padding[opaque(0)] = 1;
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
    for caption in ["SHORT", "A MUCH LONGER LINE OF TEXT"] {
        assert!(last_screen(caption, "tick();") == last_screen(caption, ""), "{caption}");
    }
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
        let rows = random_art(&mut random, sparseness);
        let built = game(&format!(
            "art NOISE {{ {rows} }} var it: Actor; fn main() {{ it.show(NOISE, 9, 9); tick(); tick(); }}"
        ));
        built.run_to_end(DEFAULT_SEED).unwrap();
    }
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

#[test]
fn an_outline_does_not_overshoot_its_corners() {
    let screen = last_screen(&format!(
        "{BLOCK} var wall: Board(28, 12, x: 8, y: 8, cell: 4);
        fn main() {{ for n in 0..28 * 12 {{ wall.set(n % 28, n / 28, BLOCK); }} }}"
    ));
    assert_extent(&screen, [8.0, 8.0, 120.0, 56.0]);
}

#[test]
fn walls_that_touch_keep_their_patterns_and_share_an_outline() {
    let screen = last_screen(
        r#########"art CRATE 'x' {
            "########" "#......#" "#.#..#.#" "#..##..#" "#..##..#" "#.#..#.#" "#......#" "########"
        }
        art ROCK '#' {
            "########" "########" "########" "########" "########" "########" "########" "########"
        }
        room YARD { "xx##" } var yard: Board(4, 1, x: 16, y: 16);
        fn main() { yard.load(&YARD); }"#########,
    );
    assert!(is_lit(&screen, 18.5, 18.5) && is_lit(&screen, 29.5, 21.5), "the crates' crosses");
    assert!([24.0, 32.0, 34.5, 40.0].iter().all(|&x| !is_lit(&screen, x, 20.0)));
    assert_extent(&screen, [16.0, 16.0, 48.0, 24.0]);
}

#[test]
fn a_crowd_of_patterns_is_thinned_to_fit_the_frame() {
    let built = game(
        r#########"art STONE {
            "########" "#......#" "#.#.##.#" "#.#..#.#" "#....#.#" "#.####.#" "#......#" "########"
        }
        var cliff: Board(16, 8);
        fn main() { for n in 0..96 { cliff.set(n % 16, n / 16, STONE); } tick(); tick(); }"#########,
    );
    let play = built.run_to_end(DEFAULT_SEED).unwrap();
    assert_eq!(play.machine.warning(), None);
    assert!(is_lit(&play.machine.screen(), 20.0, 21.5));
}

#[test]
fn a_camera_shows_its_part_of_the_board() {
    let scene = |board: &str, shift: u8| {
        last_screen(&format!(
            "{BLOCK} art DOT {{ \"#\" }} var it: Board({board}, cell: 4);
            fn main() {{
                for n in 0..4 {{ it.set({shift} + n, {shift} + n / 2, BLOCK); }}
                it.set({shift}, {shift} + 3, DOT);
                if {shift} > 0 {{ it.set(4, 5, BLOCK); it.set(5, 4, BLOCK); it.set(9, 6, BLOCK); it.look_at(7, 7); }}
            }}"
        ))
    };
    assert!(scene("20, 20, view_columns: 4, view_rows: 4", 5) == scene("4, 4", 0));
}

#[test]
fn a_clipped_picture_is_the_whole_one_up_to_the_edge() {
    let mut random = fastrand::Rng::with_seed(2);
    for (x, y) in [(120, 30), (60, 55), (117, 58), (127, 63)] {
        let rows = random_art(&mut random, 5);
        let shown = |x: u8, y: u8| {
            last_screen(&format!(
                "const SCENE_BYTES = 700; art IT {{ {rows} }} var it: Actor; fn main() {{ it.show(IT, {x}, {y}); }}"
            ))
        };
        let (whole, clipped) = (shown(0, 0), shown(x, y));
        let [.., right, bottom] = extent(&clipped);
        assert!(right < 128.5 && bottom < 64.5, "{right}, {bottom}");
        for (dx, dy) in itertools::iproduct!(0..16.min(127 - x), 0..16.min(63 - y)) {
            let at = |screen, x: u8, y: u8| is_lit(screen, f32::from(x) + 0.5, f32::from(y) + 0.5);
            let is_ink =
                rows.split(' ').nth(dy.into()).unwrap().as_bytes()[1 + usize::from(dx)] == b'#';
            if is_ink && at(&whole, dx, dy) {
                assert!(at(&clipped, x + dx, y + dy), "{dx}, {dy} of {rows}");
            }
        }
    }
}

#[test]
fn text_lines_and_boxes_lie_where_their_pixels_would() {
    for (scene, expected) in [
        ("var it: Label(8, 8); fn main() { it.show(\"HHH HHHHHHH\"); }", [8.5, 8.5, 50.9, 12.5]),
        ("var it: Label(8, 8, 2); fn main() { it.show(\"HHHH\"); }", [9.0, 9.0, 37.8, 17.0]),
        ("var it: Counter(8, 8, 5); fn main() { it.show(60808); }", [8.5, 8.5, 26.9, 12.5]),
        ("var it: Bar(2, 50, 4); fn main() { it.show(200); }", [2.5, 50.5, 127.5, 53.5]),
        ("var it: Highlight(9, 1); fn main() { it.show(3, 4); }", [3.5, 4.5, 11.5, 4.5]),
        ("var it: Line; fn main() { it.show(5, 9, 7, 6); }", [5.5, 6.5, 7.5, 9.5]),
    ] {
        assert_extent(&last_screen(scene), expected);
    }
}
