//! Two players, sticks, places, the pointer, commands, names and prompts.

use itertools::Itertools;
use terzet::{Built, DEFAULT_SEED, HOST, TARGETS, for_each_target};
use terzet_backend::{Input, Key, Target};
use terzet_macforth::MacForth;
use terzet_schip::Schip;
use terzet_tests::games::{WORKSHOP, follow, game, script, try_game, value};
use terzet_tests::screens::Canvas;
use terzet_vectrex::Vectrex;

const NATIVE: [(&str, &dyn Target); 3] =
    [("Calculator", &Schip), ("Tube", &Vectrex), ("Desk", &MacForth)];
const POINTER: &str = "var cross: Pointer(speed: 4); @trace var clicks: u8;
    fn main() { cross.move_to(20, 20); loop { cross.step(); clicks += cross.was_clicked as u8; tick(); } }";

/// Plays each step, and finds a variable with a value after it.
fn expect(built: &Built, steps: &[(&str, &str, &str)]) {
    let mut play = built.play(DEFAULT_SEED);
    for (input, name, wanted) in steps {
        follow(&mut play, input);
        assert_eq!(
            value(&play, name),
            *wanted,
            "{name} after `{input}` on {}",
            built.target.name()
        );
    }
}

#[test]
fn each_player_has_keys_and_a_stick() {
    let source = "@trace var keys: [u8; 2]; @trace var sticks: [i8; 4]; @trace var presses: u8; @trace var repeats: u8;
        fn main() { loop {
            for player in Player {
                keys[player as u8] = 0;
                for key in Key { keys[player as u8] |= (player.held(key) as u8 << key as u8) as u8; }
                sticks[2 * player as u8] = player.stick_x();
                sticks[2 * player as u8 + 1] = player.stick_y();
            }
            presses += Player.Two.pressed(Key.A) as u8;
            repeats += Player.Two.repeating(Key.A) as u8;
            tick();
        } }";
    for_each_target(TARGETS, |target| {
        let built = game(source, target, "Calculator");
        expect(&built, &[("13 two.a", "presses", "1"), ("0", "repeats", "3")]);
        let (mut play, mut rng) = (built.play(DEFAULT_SEED), fastrand::Rng::with_seed(1));
        for level in (-127..=127).chain([0; 60]) {
            let mut input = Input::default();
            for player in &mut input.players {
                *player = Key::ALL.into_iter().filter(|_| rng.bool()).collect();
                if level != 0 && ["host", "vectrex"].contains(&target.name()) {
                    player.stick = [level, rng.i8(-127..)];
                    player.stick.rotate_left(rng.usize(..2));
                }
            }
            play.tick(input).unwrap();
            let keys = input.players.map(|it| it.held().map(|key| 1 << key as u8).sum::<u8>());
            assert_eq!(value(&play, "keys"), keys.iter().join(","), "{}", target.name());
            let sticks = input.players.iter().flat_map(|it| it.stick).join(",");
            assert_eq!(value(&play, "sticks"), sticks, "{}", target.name());
        }
    });
}

#[test]
fn keys_hop_and_carry_and_open_the_menu_and_turn_the_wheel() {
    for (canvas, machine) in NATIVE {
        let tap = |keys: &str| keys.split(' ').map(|key| format!("1 {key}; 1")).join("; ");
        let (first, to_sockets, back) =
            (tap("up down"), tap("a right up right down a"), tap("left left a b"));
        let steps = [
            (&*first, "tray.number", "1"),
            (&to_sockets, "chips", "0,0,0,0,0,2,0,0"),
            (&back, "tray.has_hand", "true"),
            (&tap("right up right right right down a"), "sockets.number", "6"),
            ("1", "chips", "0,0,0,0,0,2,0,0"),
        ];
        expect(&game(WORKSHOP, machine, canvas), &steps);
        if canvas != "Desk" {
            let name = tap("d down down a up up a a b up a down a");
            expect(&game(WORKSHOP, machine, canvas), &[(&name, "name", "67,66,0,0")]);
        }
    }
}

#[test]
fn the_mouse_drags_or_clicks_twice() {
    for (canvas, target) in ["Desk", "Calculator"].into_iter().cartesian_product([HOST, &MacForth])
    {
        let steps = [
            ("1; 1 mouse tray[2] click", "touch", "Picked"),
            ("2 mouse sockets[1] click", "sockets.mark.shown", "true"),
            ("1", "chips", "0,3,0,0,0,0,0,0"),
            (
                "1 mouse tray[0] click; 2; 1 mouse sockets[6]; 1 click; 1",
                "chips",
                "0,3,0,0,0,0,1,0",
            ),
            // That one is not open.
            ("1 mouse tray[1] click; 1 mouse sockets[7] click; 1", "touch", "Cancelled"),
            ("1 mouse -40,900 click", "touch", "Nothing"),
        ];
        expect(&game(WORKSHOP, target, canvas), &steps);
    }
}

#[test]
fn the_menu_bar_runs_commands_and_names_are_typed() {
    for target in [HOST, &MacForth] {
        let built = game(WORKSHOP, target, "Desk");
        let mut play = built.play(DEFAULT_SEED);
        follow(&mut play, "1");
        let menus = play.machine.desktop().unwrap().menus.iter().map(|menu| {
            let items =
                menu.items.iter().map(|(name, key)| format!("{name} {}", key.unwrap_or('-')));
            format!("{}: {}", menu.title, items.format(", "))
        });
        let wanted = ["File: Open... O, Save S, Quit Q", "Robot: Name; (it)/! -, Remember R"];
        assert_eq!(menus.collect_vec(), wanted);
        play.tick(terzet::Replay::parse_keys("choose \"Name; (it)/!\"").unwrap()).unwrap();
        follow(&mut play, "6 type \"Ab#def\"; 2 backspace; 1 type \"z\"; 1 return");
        assert_eq!(value(&play, "name"), "65,98,122,0");
        follow(&mut play, "1 choose \"Fly\"; 1");
        assert!(play.machine.warning().unwrap().contains("no command `Fly`"));
        assert!(!play.tick(script("1 choose \"Quit\"").input_in(0).unwrap()).unwrap());
    }
}

#[test]
fn another_table_replaces_the_menus() {
    let source = "const FIRST = [Command { name: \"Go\", run: go }];
        const SECOND = [Command { menu: \"Trip\", name: \"Rest\", run: rest }, Command { name: \"Back\", run: back }];
        var menu: CommandMenu; @trace var is_away: bool;
        fn go() { is_away = true; } fn rest() {} fn back() { is_away = false; }
        fn main() { loop { if is_away { menu.offer(&SECOND); } else { menu.offer(&FIRST); } tick(); } }";
    for target in [HOST, &MacForth] {
        let steps = [
            ("1; 1 choose \"Go\"; 1", "is_away", "true"),
            ("1 choose \"Back\"; 1", "is_away", "false"),
        ];
        expect(&game(source, target, "Desk"), &[steps; 9].concat());
    }
}

#[test]
fn the_pointer_follows_the_stick_or_the_mouse() {
    let steps = [("5 right", "cross.x", "40"), ("9 up a", "cross.y", "0"), ("1", "clicks", "1")];
    for_each_target(TARGETS, |target| expect(&game(POINTER, target, "Calculator"), &steps));
    expect(
        &game(POINTER, &Vectrex, "Tube"),
        &[("10 stick 64,-20", "cross.x", "40"), ("1", "cross.y", "20")],
    );
    let steps = [
        ("1 mouse 300,200; 3 click", "cross.x", "300"),
        ("1 mouse 0,999", "cross.y", "319"),
        ("1", "clicks", "1"),
    ];
    expect(&game(POINTER, &MacForth, "Desk"), &steps);
}

#[test]
fn random_hands_do_the_same_on_the_host_and_on_each_machine() {
    let others: [(&str, &dyn Target); 2] = [("Calculator", &MacForth), ("Calculator", &Vectrex)];
    for ((canvas, machine), source) in
        NATIVE.into_iter().chain(others).cartesian_product([WORKSHOP, POINTER])
    {
        let builds = [HOST, machine].map(|target| game(source, target, canvas));
        let (mut plays, mut rng) =
            (builds.each_ref().map(|it| it.play(7)), fastrand::Rng::with_seed(3));
        for tick in 0..1500 {
            let mut input: Input = Key::ALL.into_iter().filter(|_| rng.u8(..12) == 0).collect();
            if machine.name() == "macforth" && tick > 0 {
                let (desktop, side) = (&mut input.desktop, if canvas == "Desk" { 300 } else { 60 });
                desktop.mouse =
                    (rng.u8(..4) == 0).then(|| [rng.i16(-5..side), rng.i16(-5..side / 2)]);
                desktop.click = rng.bool();
                desktop.typed = rng.choice(b"Az \x08\r").copied().filter(|_| rng.u8(..5) == 0);
                let commands = ["Open...", "Save", "Name; (it)/!", "Remember"];
                desktop.command = commands.get(rng.usize(..60)).and_then(|it| it.parse().ok());
                desktop.document =
                    ["one", "two"].get(rng.usize(..3)).and_then(|it| it.parse().ok());
            }
            plays.iter_mut().for_each(|play| assert!(play.tick(input).unwrap()));
            let [host, play] = &plays;
            assert_eq!(play.trace(), host.trace(), "{canvas} on {}", machine.name());
            if canvas == "Calculator" && machine.name() != "vectrex" && tick % 10 == 0 {
                assert_eq!(
                    Canvas::of(&host.machine.screen()).difference(&play.machine.screen()),
                    None
                );
            }
        }
        assert!(
            machine.name() != "macforth" || plays[0].machine.saves() == plays[1].machine.saves()
        );
    }
}

#[test]
fn a_prompt_names_the_machines_own_key() {
    let source = r#"@trace var letters: [u8; 2]; var hint: Label(x: 0, y: 0);
        fn main() { hint.show("\{A}\{Two.B}"); letters = [hint.text[0], hint.text[1]]; loop { tick(); } }"#;
    for ((canvas, machine), letters) in NATIVE.into_iter().zip([b"6-", b"12", b"J["]) {
        for target in [HOST, machine] {
            let steps = [
                ("1", "letters", &*letters.iter().join(",")),
                ("1", "hint.text", "\"{A}{Two.B}\""),
            ];
            expect(&game(source, target, canvas), &steps);
        }
    }
    let wrong = try_game(r#"const TEXT = "\{Fire}";"#, HOST, "Desk").err().unwrap();
    assert!(wrong.to_string().contains(r"keys such as \{A}"), "{wrong}");
}

#[test]
fn an_input_file_is_held_to_the_game_and_the_machine() {
    let built = game(WORKSHOP, &Schip, "Calculator");
    let wrong = script("1; 1 mouse tray[3]").check(&built).unwrap_err().to_string();
    assert!(wrong.contains("test.input:2:9") && wrong.contains("tray[0] to [2]"), "{wrong}");
    for (input, lack) in [("1 mouse tray[2]", "no mouse"), ("1 stick 5,5", "no stick")] {
        assert!(script(input).check(&built).unwrap().unwrap().to_string().contains(lack));
    }
    assert!(script("1 stick 127,0 two.a").check(&built).unwrap().is_none());
}
