//! What the beam draws.

use crate::{BLOCK, assert_alike, game, game_with_list, is_lit, last_screen};
use terzet::{Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Input, Screen};
use terzet_tests::checkout;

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
    // The boards fill the canvas, end within a byte of corners, overhang it, and have tiny cells.
    for (columns, rows, cell) in
        [(8usize, 4usize, 16), (16, 8, 8), (15, 7, 7), (11, 6, 12), (25, 6, 2)]
    {
        let walls: Vec<Vec<bool>> =
            (0..rows).map(|_| (0..columns).map(|_| random.u8(0..5) < 3).collect()).collect();
        let row = |row: &Vec<bool>| {
            row.iter().map(|&wall| if wall { '#' } else { '.' }).collect::<String>()
        };
        let room: String = walls.iter().map(|it| format!("\"{}\" ", row(it))).collect();
        let screen = last_screen(&format!(
            "art WALL '#' {{ {} }} room MAZE {{ {room} }}
            var maze: Board({columns}, {rows}, cell: {cell}); fn main() {{ maze.load(&MAZE); }}",
            format!("\"{}\" ", "#".repeat(cell)).repeat(cell)
        ));
        let wall = |x: usize, y: usize| walls.get(y).and_then(|row| row.get(x)) == Some(&true);
        let line = |n: usize, last: usize| (n * cell).min(last) as f32;
        let middle = |n: usize, last: usize| (line(n, last) + line(n + 1, last)) / 2.0;
        let upright = |x, y| is_lit(&screen, line(x, 127), middle(y, 64));
        let level = |x, y| is_lit(&screen, middle(x, 127), line(y, 64));
        for (x, y) in itertools::iproduct!(0..=columns, 0..=rows) {
            let [left, above] = [wall(x.wrapping_sub(1), y), wall(x, y.wrapping_sub(1))];
            let place = format!("cell {x}, {y} of {room}");
            assert!(y == rows || upright(x, y) == (left != wall(x, y)), "{place}");
            // A probe cannot tell a tiny cell's top from its sides.
            let is_clear = x < columns && (cell > 2 || above != wall(x, y));
            assert!(!is_clear || level(x, y) == (above != wall(x, y)), "{place}");
        }
    }
}

#[test]
fn a_changed_scene_looks_as_it_would_if_listed_afresh() {
    let last_screen = |list: u32, pause: &str| {
        let source = format!(
            "{BLOCK} art DOT {{ \"#\" }} var hero: Actor; var caption: Label(x: 0, y: 50);
            var score: Counter(x: 0, y: 58); var board: Board(columns: 4, rows: 3, cell: 4);
            var note: Text(0, 30); var gauge: Bar(40, 2);
            fn main() {{
                keep_padding();
                for n in 0..4 {{ board.set(n, 1, BLOCK); }}
                caption.show(\"A LONGER LINE OF TEXT\"); score.show(7); hero.show(DOT, 70, 9); {pause}
                board.set(2, 1, BLANK); {pause}
                note.write(\"NEW\"); {pause}
                board.set(0, 0, DOT); gauge.show(9); {pause}
                score.hide(); {pause}
                hero.move_to(90, 9); {pause}
                caption.show(\"SHORT\");
            }}"
        );
        game_with_list(list, &source).run_to_end(DEFAULT_SEED).unwrap().machine.screen()
    };
    // The shorter lists have no room to stage some of the changes.
    for list in [300, 130, 100] {
        assert!(last_screen(list, "tick();") == last_screen(300, ""), "{list}");
    }
}

#[test]
fn random_changes_look_the_same_in_a_list_of_any_length() {
    let changes = std::fs::read_to_string(checkout().join("tests/vectrex/changes.terz")).unwrap();
    let source = format!("{changes} fn main() {{ keep_padding(); play(); }}");
    // The shorter lists are now staged, now rewritten in place, and now outgrown.
    let builds = [450, 200, 140, 1].map(|list| game_with_list(list, &source));
    let mut plays = builds.each_ref().map(|built| built.play(DEFAULT_SEED));
    for tick in 0..150 {
        plays.iter_mut().for_each(|play| assert!(play.tick(Input::default()).unwrap()));
        if tick % 5 == 0 {
            let [roomy, others @ ..] = plays.each_ref().map(|play| play.machine.screen());
            others.iter().for_each(|other| assert_alike(&roomy, other));
        }
    }
}

#[test]
fn every_picture_of_a_large_set_is_its_own() {
    let dot = |n: usize| {
        let row = |y: usize| (0..16).map(move |x| if 16 * y + x == n { '#' } else { '.' });
        (0..16).map(|y| format!("\"{}\" ", row(y).collect::<String>())).collect::<String>()
    };
    let art: String = (0..255).map(|n| format!("art P{n} {{ {} }}\n", dot(n))).collect();
    let names: String = (0..255).map(|n| format!("P{n}, ")).collect();
    let shown = [0, 254, 126, 127, 128, 1];
    let screen = last_screen(&format!(
        "{art} const ALL = [{names}]; const SHOWN = {shown:?};
        var row: Board(6, 1, cell: 15); var it: Actor;
        fn main() {{ for n in 0..6 {{ row.set(n, 0, ALL[opaque(SHOWN[n])]); }} it.show(P200, 0, 30); }}"
    ));
    for (column, n) in shown.into_iter().enumerate() {
        assert!(is_lit(&screen, (15 * column + n % 16) as f32 + 0.5, (n / 16) as f32 + 0.5), "{n}");
    }
    assert!(is_lit(&screen, 8.5, 42.5));
}

#[test]
fn a_character_looks_the_same_in_a_run_as_alone() {
    let characters = (b' '..=b'~').chain([0, 200, 255]).collect::<Vec<_>>();
    for some in characters.chunks(25) {
        let count = some.len();
        let screen = |parts: &str, show: &str| {
            last_screen(&format!(
                "const ALL = {some:?}; {parts} fn main() {{ unroll for n in 0..{count} {{ {show} }} }}"
            ))
        };
        let boxes: String =
            (0..count).map(|n| format!("var t{n}: Text({}, 9, 1);", 4 * n)).collect();
        let puts: String =
            (0..count).map(|n| format!("if n == {n} {{ t{n}.put(ALL[n]); }}")).collect();
        assert_alike(&screen("var it: Text(0, 9);", "it.put(ALL[n]);"), &screen(&boxes, &puts));
    }
}

#[test]
fn text_wraps_around_the_canvas_and_is_clipped_at_its_edges() {
    for scale in [1, 2] {
        let label = |x: u8, y: u8, text: &str| {
            last_screen(&format!(
                "var it: Label({x}, {y}, {scale}); fn main() {{ it.show(\"{text}\"); }}"
            ))
        };
        let wrapped = label(128 - 4 * scale, 9, "HH");
        assert!(
            is_lit(&wrapped, 0.5, 12.0) && is_lit(&wrapped, 128.7 - 4.0 * f32::from(scale), 12.0)
        );
        let [left, top, right, bottom] = extent(&label(126, 61, "H"));
        assert!(left < 127.1 && top < 63.1 && right < 128.5 && (63.0..64.5).contains(&bottom));
    }
}

#[test]
fn a_row_of_tiles_wraps_around_the_canvas() {
    let screen = last_screen(
        "art DOT { \"#\" } var it: Board(4, 1, x: 112, y: 20);
        fn main() { for n in 0..4 { it.set(n, 0, DOT); } }",
    );
    assert_extent(&screen, [0.5, 20.5, 120.5, 20.5]);
}

#[test]
fn a_counter_shows_its_last_digits() {
    for (value, digits, text) in
        [(7, 1, "7"), (99, 3, "099"), (65_535, 7, "0065535"), (1234, 2, "34")]
    {
        let counter =
            format!("var it: Counter(8, 8, {digits}); fn main() {{ it.show(opaque({value})); }}");
        let label = format!("var it: Label(8, 8); fn main() {{ it.show(\"{text}\"); }}");
        assert!(last_screen(&counter) == last_screen(&label), "{text}");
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
        (r#"strokes BLOCK { "0,0 nan,0" }"#, "no path"),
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
    let screen = play.machine.screen();
    assert!(
        is_lit(&screen, 20.0, 21.5) != is_lit(&screen, 21.5, 20.0),
        "one of its two longest lines"
    );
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
    const PLACES: [[u8; 2]; 6] = [[0, 0], [120, 30], [60, 55], [117, 58], [113, 49], [127, 63]];
    let mut random = fastrand::Rng::with_seed(2);
    // The shortest list takes a clipped copy only in pieces.
    for (sparseness, list) in [(2, 400), (5, 400), (12, 400), (3, 1)] {
        let rows = random_art(&mut random, sparseness);
        let built = game_with_list(
            list,
            &format!(
                "art IT {{ {rows} }} var it: Actor; var filler: Label(0, 20);
                fn main() {{
                    keep_padding();
                    if {list} == 1 {{ filler.show(\"A B C D E F G H I J K L M\"); }}
                    for at in {PLACES:?} {{ it.show(IT, at[0], at[1]); tick(); }}
                }}"
            ),
        );
        let mut play = built.play(DEFAULT_SEED);
        let [whole, clipped @ ..] = PLACES.map(|_| {
            play.tick(Input::default()).unwrap();
            play.machine.screen()
        });
        for (clipped, [x, y]) in clipped.iter().zip(&PLACES[1..]) {
            let [.., right, bottom] = extent(clipped);
            assert!(right < 128.5 && bottom < 64.5, "{right}, {bottom}");
            for (dx, dy) in itertools::iproduct!(0..16.min(127 - x), 0..16.min(63 - y)) {
                let at = |screen, x, y| is_lit(screen, f32::from(x) + 0.5, f32::from(y) + 0.5);
                let ink = |dx: u8, dy: u8| {
                    rows.split(' ')
                        .nth(dy.into())
                        .and_then(|row| row.as_bytes().get(1 + usize::from(dx)))
                        == Some(&b'#')
                };
                let mut around =
                    itertools::iproduct!(dx.max(1) - 1..=dx + 1, dy.max(1) - 1..=dy + 1);
                let is_shown = at(clipped, x + dx, y + dy);
                assert!(is_shown || !ink(dx, dy) || !at(&whole, dx, dy), "{dx}, {dy} of {rows}");
                assert!(!is_shown || around.any(|(dx, dy)| ink(dx, dy)), "{dx}, {dy} of {rows}");
            }
        }
    }
}

#[test]
fn a_picture_overhangs_the_edge_if_there_is_no_room_to_clip_it() {
    let source = format!(
        "{BLOCK} var it: Actor; fn main() {{ keep_padding(); it.show(BLOCK, 126, 20); tick(); }}"
    );
    let built = game_with_list(1, &source);
    let play = built.run_to_end(DEFAULT_SEED).unwrap();
    assert_extent(&play.machine.screen(), [126.5, 20.5, 129.5, 23.5]);
    assert_eq!(play.machine.warning(), None);
}

#[test]
fn text_lines_and_boxes_lie_where_their_pixels_would() {
    for (scene, expected) in [
        ("var it: Label(8, 8); fn main() { it.show(\"HHH HHHHHHH\"); }", [8.5, 9.0, 51.1, 12.5]),
        ("var it: Label(8, 8, 2); fn main() { it.show(\"HHHH\"); }", [9.0, 10.1, 38.2, 17.0]),
        ("var it: Counter(8, 8, 5); fn main() { it.show(60808); }", [8.5, 9.0, 27.1, 12.5]),
        ("var it: Bar(2, 50, 4); fn main() { it.show(200); }", [2.5, 50.5, 127.5, 53.5]),
        ("var it: Highlight(9, 1); fn main() { it.show(3, 4); }", [3.5, 4.5, 11.5, 4.5]),
        ("var it: Line; fn main() { it.show(5, 9, 7, 6); }", [5.5, 6.5, 7.5, 9.5]),
    ] {
        assert_extent(&last_screen(scene), expected);
    }
}
