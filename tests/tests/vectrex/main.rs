//! The Vectrex's layer.

mod assembly;
mod chance;
mod interrupt;
mod pace;
mod picture;
mod sound;
mod tube;

use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Input, Key, Screen, Wave};
use terzet_vectrex::Vectrex;

const BLOCK: &str = r#####"art BLOCK { "####" "#..#" "#..#" "####" }"#####;

fn game(source: &str) -> Built {
    let loaded = Project::from_source("game", source).load(&Vectrex).unwrap();
    loaded.build(Goal::Game, Checks::All).unwrap()
}

/// Padding leaves the display list just so many bytes. The game's `main` calls `keep_padding()`.
fn game_with_list(bytes: u32, source: &str) -> Built {
    let padded = |padding: u32| {
        game(&format!(
            "const SCENE_BYTES = {bytes}; @volatile var padding: [u8; {padding}];
            fn keep_padding() {{ padding[opaque(0)] = 1; }} {source}"
        ))
    };
    let stack = padded(200).image.usage()[2].clone();
    padded(200 + stack.limit - stack.used)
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

fn assert_alike(one: &Screen, other: &Screen) {
    assert_eq!(terzet_tests::screens::change(one, other), None);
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
    let refusal = |padding: u32| {
        let loaded = Project::from_source("game", source(padding)).load(&Vectrex).unwrap();
        loaded.build(Goal::Game, Checks::Assertions).err()
    };
    let sizes: Vec<u32> = (1..1024).collect();
    let most = sizes.partition_point(|&padding| refusal(padding).is_none()) as u32;
    game(&source(most)).run_to_end(DEFAULT_SEED).unwrap();
    let report = refusal(most + 1).unwrap().to_string();
    assert!(report.contains("1004 bytes of RAM, which is 1 over the limit of 1003"), "{report}");
    for culprit in [&format!("padding: {}", most + 1), "display list", "calls inner calls"] {
        assert!(report.contains(culprit), "{report}");
    }
}

#[test]
fn the_cells_that_the_bios_keeps_through_a_reset_are_left_alone() {
    let source = r#"use via;
        fn main() {
            for _ in 0..3 { tone(440, 1); tick(); }
            for n in 0..5 { assert(via.peek(0xCBEB + n) == ' '); }
            assert(via.peek(0xCBF0) == '0' && via.peek(0xCBF1) == 0x80);
            assert(via.peek(0xCBFE) == 0x73 && via.peek(0xCBFF) == 0x21);
        }"#;
    let built = game(source);
    let mut play = built.play(DEFAULT_SEED);
    play.machine.fill_ram_with_pattern();
    while play.tick(Input::default()).unwrap() {}
    assert_eq!(play.ticks, 3);
}

#[test]
fn each_key_is_heard_as_its_own_tone() {
    let built = game(
        "fn main() { loop { for key in Key { if held(key) { tone(200 + 100 * key as u8, 2); } } tick(); } }",
    );
    let mut play = built.play(DEFAULT_SEED);
    for key in Key::ALL {
        play.tick([key].into_iter().collect()).unwrap();
        play.tick(Input::default()).unwrap();
        assert!(play.machine.tone().unwrap().abs_diff(200 + 100 * key as u32) <= 5, "{key:?}");
        (0..2).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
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
fn noise_takes_the_place_of_a_tone_and_ends() {
    let built = game(
        "const TICK_RATE = 50;
        fn main() { tone(440, 9); tick(); noise(2); for _ in 0..3 { tick(); } tone(440, 9); loop { tick(); } }",
    );
    let mut play = built.play(DEFAULT_SEED);
    let waves = [(); 6].map(|()| {
        play.tick(Input::default()).unwrap();
        play.machine.sound().lead().map(|(wave, _)| wave)
    });
    let [square, noise] = [Wave::Square, Wave::Noise].map(Some);
    assert_eq!(waves, [None, square, noise, noise, None, square]);
}

#[test]
fn the_build_sizes_the_list_from_the_scene() {
    let ram = |count: u32| {
        let source = format!(
            "{BLOCK} var all: [Actor; {count}];
            fn main() {{ for it in &all {{ it.show(BLOCK, 1, 1); }} tick(); }}"
        );
        game(&source).image.usage()[1].used
    };
    assert!(ram(2) + 7 * 4 <= ram(6));
}

#[test]
fn a_scene_that_outgrows_the_list_is_drawn_whole_and_reported() {
    let source = format!(
        "{BLOCK} art DOT {{ \"#\" }} var field: Board(16, 4, cell: 4); var hero: Actor;
        var page: Text(0, 30); var title: Label(0, 40, scale: 2); var gauge: Bar(0, 56); var rope: Line;
        fn main() {{
            keep_padding();
            for n in 0..64 {{ field.set(n % 16, n / 16, if (n + n / 16) % 2 == 0 {{ DOT }} else {{ BLOCK }}); }}
            page.write(\"A ROW OF SOME LENGTH, AND MORE\"); title.show(\"LARGE\");
            gauge.show(90); rope.show(90, 2, 120, 20); hero.show(BLOCK, 126, 61);
            tick(); tick();
            if held(Key.A) {{ wipe(); tick(); hero.show(DOT, 9, 9); }}
        }}"
    );
    let [roomy, tight] = [400, 1].map(|bytes| game_with_list(bytes, &source));
    for keys in [Input::default(), [Key::A].into_iter().collect()] {
        let (mut whole, mut in_pieces) = (roomy.play(DEFAULT_SEED), tight.play(DEFAULT_SEED));
        loop {
            let goes_on = whole.tick(keys).unwrap();
            assert_eq!(in_pieces.tick(keys).unwrap(), goes_on);
            assert_alike(&whole.machine.screen(), &in_pieces.machine.screen());
            if !goes_on {
                break;
            }
        }
        let warning = in_pieces.machine.warning().unwrap();
        assert!(warning.contains("in tick 1 the scene outgrew"), "{warning}");
    }
}
