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
fn the_build_sizes_the_list_from_the_scene_and_warns_if_it_may_be_short() {
    let ram = |scene: &str| game(&format!("{scene} fn main() {{ tick(); }}")).image.usage()[1].used;
    assert!(ram("@trace var all: [Actor; 1];") + 5 * 20 <= ram("@trace var all: [Actor; 21];"));

    let crowded = |option: &str, padding: u32| {
        game(&format!(
            "{option} art DOT {{ \"#\" }} var field: Board(16, 8); var hero: Actor;
            @volatile var padding: [u8; {padding}];
            fn main() {{
                padding[opaque(0)] = 1;
                for n in 0..128 {{ if (n + n / 16) % 2 == 0 {{ field.set(n % 16, n / 16, DOT); }} }}
                hero.show(DOT, 100, 60);
            }}"
        ))
    };
    let roomy = crowded("", 1);
    assert_eq!(roomy.image.warning(), None);
    roomy.run_to_end(DEFAULT_SEED).unwrap();
    let tight = crowded("", 520);
    assert!(tight.warnings.to_string().contains("SCENE_BYTES"), "{}", tight.warnings);
    let report = tight.run_to_end(DEFAULT_SEED).map(drop).unwrap_err().to_string();
    assert!(report.contains("outgrew its display list"), "{report}");
    assert_eq!(crowded("const SCENE_BYTES = 200;", 520).image.warning(), None);

    // A console plays on, with the actors and as many tiles as fit.
    let mut console = tight.image.boot(DEFAULT_SEED);
    assert!((0..1_000_000).any(|_| console.step() == Some(terzet_backend::Stop::Halt)));
    let screen = console.screen();
    assert!(
        is_lit(&screen, 100.5, 60.5) && is_lit(&screen, 0.5, 0.5) && !is_lit(&screen, 120.5, 56.5)
    );
}
