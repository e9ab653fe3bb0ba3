//! The Vectrex's layer.

mod assembly;
mod pace;
mod picture;

use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project};
use terzet_backend::{Key, Keys, Screen, Wave};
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
    let stack = padded(300).image.usage()[2].clone();
    padded(300 + stack.limit - stack.used)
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

/// Where runs are cut shifts a line by a fraction of a pixel.
fn assert_alike(one: &Screen, other: &Screen) {
    let is_near = |screen: &Screen, n: usize| {
        [n - screen.width, n - 1, n, n + 1, n + screen.width].iter().any(|&n| screen.levels[n] > 40)
    };
    for (one, other) in [(one, other), (other, one)] {
        let stray = (0..one.levels.len()).find(|&n| one.levels[n] > 120 && !is_near(other, n));
        assert_eq!(stray.map(|n| (n % one.width, n / one.width)), None);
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
    let refusal = |padding: u32| {
        let loaded = Project::from_source("game", source(padding)).load(&Vectrex).unwrap();
        loaded.build(Goal::Game, Checks::Assertions).err()
    };
    let sizes: Vec<u32> = (1..1024).collect();
    let most = sizes.partition_point(|&padding| refusal(padding).is_none()) as u32;
    game(&source(most)).run_to_end(DEFAULT_SEED).unwrap();
    let report = refusal(most + 1).unwrap().to_string();
    assert!(report.contains("stack, which is 1 over") && report.contains("inner"), "{report}");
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
fn noise_takes_the_place_of_a_tone_and_ends() {
    let built = game(
        "const TICK_RATE = 50;
        fn main() { tone(440, 9); tick(); noise(2); for _ in 0..3 { tick(); } tone(440, 9); loop { tick(); } }",
    );
    let mut play = built.play(DEFAULT_SEED);
    let waves = [(); 6].map(|()| {
        play.tick(Keys::default()).unwrap();
        play.machine.sound().map(|sound| sound.wave)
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
    assert!(ram(2) + 6 * 20 <= ram(22));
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
    for keys in [Keys::default(), [Key::A].into_iter().collect()] {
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
