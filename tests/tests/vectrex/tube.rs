//! The whole tube, and consoles whose ramps differ.

use crate::{BLOCK, game};
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Play, Project};
use terzet_backend::{Input, Key, Screen};
use terzet_tests::screens::{change, is_beam_near, tube_difference};
use terzet_tests::{checkout, example};
use terzet_vectrex::Vectrex;

const TUBE: &str = "const CANVAS = Canvas.Tube;";

fn on_host(source: &str) -> Built {
    let loaded = Project::from_source("game", source).load(HOST).unwrap();
    loaded.build(Goal::Game, Checks::All).unwrap()
}

fn with_overrun(built: &Built, overrun: u8) -> Play<'_> {
    let mut play = built.play(DEFAULT_SEED);
    play.machine.set_overrun(overrun);
    play
}

fn hold(play: &mut Play<'_>, keys: &[Key], ticks: u32) {
    (0..ticks).for_each(|_| assert!(play.tick(keys.iter().copied().collect()).unwrap()));
}

#[test]
fn a_tour_of_every_part_looks_as_on_the_host() {
    let tour = std::fs::read_to_string(checkout().join("tests/vectrex/tour.terz")).unwrap();
    // The faster game draws its things from their records.
    for rate in ["RATE = 25", "RATE = 50"] {
        let source = tour.replace("Canvas.Native", "Canvas.Tube").replace("RATE = 25", rate);
        let builds = [on_host(&source), game(&source)];
        let [mut host, mut console] = builds.each_ref().map(|built| built.play(DEFAULT_SEED));
        while host.tick(Input::default()).unwrap() {
            hold(&mut console, &[], 1);
            let [expected, found] = [&host, &console].map(|play| play.machine.screen());
            let difference = tube_difference(&expected, &found, [3, 28, 166, 236]);
            assert_eq!(difference, None, "in tick {} at {rate}", host.ticks);
        }
    }
}

#[test]
fn the_examples_look_as_on_the_host() {
    for name in ["rocks/tube", "gates/tube"] {
        let example = example(name);
        let builds = [HOST, &Vectrex].map(|target| example.build(target));
        let [mut host, mut console] = builds.each_ref().map(|built| built.play(DEFAULT_SEED));
        for keys in example.replay.inputs() {
            assert!(host.tick(keys).unwrap() && console.tick(keys).unwrap());
            if host.ticks % 20 == 0 {
                let [expected, found] = [&host, &console].map(|play| play.machine.screen());
                let difference = tube_difference(&expected, &found, [0, 0, 192, 240]);
                assert_eq!(difference, None, "{name} in tick {}", host.ticks);
            }
        }
    }
}

/// How many areas the lines part the screen into.
fn areas(screen: &Screen) -> usize {
    let mut is_open: Vec<bool> = screen.levels.iter().map(|&level| level < 100).collect();
    let mut count = 0;
    while let Some(start) = is_open.iter().position(|&it| it) {
        let (mut pending, mut pixels) = (vec![start], 0);
        while let Some(n) = pending.pop() {
            if is_open.get_mut(n).is_some_and(std::mem::take) {
                pixels += 1;
                pending.extend([
                    n.wrapping_sub(1),
                    n + 1,
                    n.wrapping_sub(screen.width),
                    n + screen.width,
                ]);
            }
        }
        count += usize::from(pixels > 8);
    }
    count
}

#[test]
fn outlines_close_at_any_overrun() {
    let built = game(&format!(
        r#"{TUBE} {BLOCK} const TICK_RATE = 50;
        shape ROCK(sizes: [60, 100, 300]) {{ "15,-4 11,10 1,9 -5,15 -15,4 -12,-10 -2,-15 7,-13 15,-4" }}
        const RING = [Point {{}}, Point {{ x: 90, y: 4 }}, Point {{ x: 80, y: 20 }}, Point {{ x: 70, y: 14 }}, Point {{}}];
        var rocks: [Figure; 3]; var crate: Actor; var ring: Path(4); var gauge: Bar(9, 220, 9);
        var letter: Label(150, 200, scale: 2);
        fn main() {{
            crate.show(BLOCK, 150, 9); ring.join(&RING, 9, 170); gauge.show(70); letter.show("O");
            for angle in (0..256).step_by(40) {{
                for n in 0..3 {{ rocks[n].show_as(ROCK, [20, 30, 125][n], 20 + 42 * n, angle as u8, n); }}
                tick();
            }}
        }}"#
    ));
    for overrun in 0..=5 {
        let mut play = with_overrun(&built, overrun);
        while play.tick(Input::default()).unwrap() {
            assert_eq!(areas(&play.machine.screen()), 1 + 7, "{overrun} in tick {}", play.ticks);
        }
    }
}

#[test]
fn the_player_can_make_text_and_tiles_line_up() {
    for canvas in ["", TUBE] {
        let built = game(&format!(
            r#####"{canvas} {BLOCK} art GEM {{ ".#." "#.#" ".#." }} const TICK_RATE = 50;
            var row: Board(12, 2, y: 20, cell: 4); var words: Label(0, 0); var large: Label(0, 40, scale: 2);
            fn main() {{
                for n in 0..12 {{ row.set(n, 0, GEM); row.set(n, 1, BLOCK); }}
                words.show("A LONG ROW OF LETTERS"); large.show("LARGE");
                loop {{ tick(); }}
            }}"#####
        ));
        let mut usual = with_overrun(&built, 3);
        hold(&mut usual, &[], 2);
        let right = usual.machine.screen();
        for (overrun, way, pushes) in [(0, Key::Right, 4), (2, Key::Right, 1), (5, Key::Left, 9)] {
            let mut play = with_overrun(&built, overrun);
            hold(&mut play, &[Key::A, Key::B, Key::C, Key::D], 2);
            let wrong = play.machine.screen();
            assert!(change(&right, &wrong).is_some());
            hold(&mut play, &[Key::A, Key::B, Key::C, Key::D], 101);
            assert!(change(&wrong, &play.machine.screen()).is_some(), "the marks are shown");
            for _ in 0..pushes {
                hold(&mut play, &[Key::D, way], 3);
                hold(&mut play, &[Key::D], 2);
            }
            hold(&mut play, &[], 3);
            assert_eq!(change(&right, &play.machine.screen()), None, "{overrun} {canvas}");
        }
    }
}

#[test]
fn many_hidden_things_do_not_let_the_beam_drift() {
    let built = game(&format!(
        "{TUBE} const TICK_RATE = 50; var stars: [Dot; 200];
        fn main() {{
            for it in &stars {{ it.hide(); }}
            stars[0].show(9, 9); stars[150].show(99, 99); stars[151].show(150, 9);
            loop {{ tick(); }}
        }}"
    ));
    let mut play = built.play(DEFAULT_SEED);
    for _ in 0..2 {
        hold(&mut play, &[], 1);
        let screen = play.machine.screen();
        assert!(
            [[9.0, 9.0], [99.0, 99.0], [150.0, 9.0]]
                .iter()
                .all(|&it| is_beam_near(&screen, it, 1.0))
        );
    }
}

#[test]
fn a_game_sets_its_cartridges_title_page() {
    let header = |members: &str| {
        let source =
            format!("const CARTRIDGE = Cartridge {{ {members} }}; fn main() {{ tick(); }}");
        let loaded = Project::from_source("my-game", source).load(&Vectrex)?;
        let built = loaded.build(Goal::Game, Checks::Assertions)?;
        built.run_to_end(DEFAULT_SEED)?;
        let rom = &built.image.files().last().unwrap().bytes;
        let title = rom[17..].split(|&it| it == 0x80).next().unwrap();
        let [start, title] = [&rom[..10], title].map(|it| String::from_utf8_lossy(it).to_string());
        Ok::<_, terzet::Report>((start, u16::from_be_bytes([rom[11], rom[12]]), title))
    };
    let own = header(r#"title: "Rocks II!", year: 2027, tune: 13"#).unwrap();
    assert_eq!(own, ("g GCE 2027".into(), 0xFF8F, "ROCKS II!".into()));
    assert_eq!(header("").unwrap(), ("g GCE 1982".into(), 0xFD0D, "MY GAME".into()));
    for (members, words) in [
        ("tune: 14", "from 1 to 13"),
        ("year: 99", "four digits"),
        (r#"title: "a~""#, "letters, digits"),
        (r#"title: "twenty-one characters""#, "at most 20"),
    ] {
        let report = header(members).unwrap_err().to_string();
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_function_that_the_handler_shares_is_listed() {
    let built = game(
        "const EACH_FRAME = count; var n: u8; @noinline fn count() { n = n * 3 + 1; }
        fn main() { count(); tick(); }",
    );
    assert!(built.sizes_text().contains("count"));
}
