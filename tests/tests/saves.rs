//! `@saved` and `@document` variables, through power cuts, bad disks and other builds.

use itertools::Itertools;
use terzet::{Built, DEFAULT_SEED, HOST, Play, Progress, TARGETS, for_each_target};
use terzet_backend::{Key, Saves, Target};
use terzet_macforth::MacForth;
use terzet_schip::Schip;
use terzet_tests::games::{WORKSHOP, follow, game, try_game, value};
use terzet_vectrex::Vectrex;

const CHIP: &str = "const EEPROM: Eeprom = true;";
const SECTOR: usize = 512;

/// A makes every cell one more and saves, and B saves anyway.
fn counter(cells: usize, more: &str, target: &'static dyn Target) -> Built {
    let source = format!(
        "{more} @saved var cells: [u8; {cells}] = [7; {cells}];
        @trace var least: u8; @trace var most: u8; @trace var is_kept: bool;
        fn main() {{ loop {{
            if held(Key.A) {{
                for cell in &cells {{ cell += 1; }}
                is_kept = save();
            }}
            if held(Key.B) {{ is_kept = save_anyway(); }}
            least = 255;
            most = 0;
            for cell in cells {{ least = min(least, cell); most = max(most, cell); }}
            tick();
        }} }}"
    );
    game(&source, target, "Calculator")
}

fn resume<'a>(built: &'a Built, saves: &Saves) -> Play<'a> {
    let mut play = built.play(DEFAULT_SEED);
    play.machine.restore(saves);
    follow(&mut play, "1");
    play
}

/// The number that every cell holds.
fn count(play: &Play<'_>) -> u8 {
    assert_eq!(value(play, "least"), value(play, "most"), "two saves are mixed");
    value(play, "least").parse().unwrap()
}

/// What the power switch leaves.
fn lasting(play: &Play<'_>) -> Saves {
    play.machine.saves().into_iter().filter(|it| it.0 != "ram").collect()
}

/// Every state that a save passes through, with each write cut short at each byte, and with junk in
/// the sector or the row that was being written.
fn cuts(play: &mut Play<'_>, block: usize) -> Vec<Saves> {
    let (mut states, mut rng) = (vec![lasting(play)], fastrand::Rng::with_seed(1));
    play.set_input([Key::A].into_iter().collect());
    while play.advance(1).unwrap() == Progress::Running {
        let (before, after) = (states[states.len() - 1].clone(), lasting(play));
        for (name, new) in after.iter().filter(|it| before.get(it.0) != Some(it.1)) {
            let old = before.get(name).cloned().unwrap_or_default();
            let changed = (0..new.len()).filter(|&at| old.get(at) != new.get(at)).collect_vec();
            let cut = |&at: &usize| [&new[..at], old.get(at..).unwrap_or_default()].concat();
            let mut junk = new.clone();
            changed
                .first()
                .into_iter()
                .for_each(|at| rng.fill(&mut junk[at - at % block..][..block]));
            let torn = changed.iter().step_by(changed.len() / 24 + 1).map(cut).chain([junk]);
            states.extend(torn.map(|bytes| Saves::from([(name.clone(), bytes)])));
            states.push(after.clone());
        }
    }
    states
}

#[test]
fn every_kind_of_variable_comes_back() {
    let source = "enum Pet { Cat, Dog(tricks: u16), Fish(depth: i8) }
        flags Marks { Red, Blue }
        @packed struct Item { is_worn: bool, plus: i3, marks: Marks }
        @trace @saved var pet: Pet;
        if TARGET != Target.Schip {
            @trace @saved var items: [Item; 3];
            @trace @saved var gold: i32 = 5;
            @trace @saved var speed: f40;
            @trace @saved @packed var seen: [bool; 11];
        }
        fn main() { loop {
            if held(Key.A) {
                pet = Pet.Dog { tricks: 40_000 };
                if TARGET != Target.Schip {
                    items[1] = Item { is_worn: true, plus: -3, marks: Marks.Blue };
                    gold = -100_000;
                    speed = 0.1;
                    seen[9] = true;
                }
                save();
            }
            tick();
        } }";
    for_each_target(TARGETS, |target| {
        let built = game(source, target, "Calculator");
        let mut play = resume(&built, &Saves::new());
        let fresh = play.variables();
        follow(&mut play, "1 a");
        assert_ne!(play.variables(), fresh);
        assert_eq!(resume(&built, &play.machine.saves()).variables(), play.variables());
    });
}

#[test]
fn a_power_cut_leaves_the_old_save_or_the_new() {
    let cases: [(&dyn Target, _, _, _); 4] = [
        (&MacForth, 3, "", SECTOR),
        (&MacForth, 1100, "", SECTOR),
        (&Vectrex, 3, CHIP, 8),
        (&Vectrex, 56, CHIP, 8),
    ];
    for (target, cells, more, block) in cases {
        let built = counter(cells, more, target);
        let mut play = resume(&built, &Saves::new());
        for old in 7..10 {
            let states = cuts(&mut play, block);
            let mut found = Vec::new();
            for state in &states {
                let mut later = resume(&built, state);
                found.push(count(&later));
                // And it can save again.
                follow(&mut later, "1 a");
                assert_eq!(count(&resume(&built, &lasting(&later))), count(&later));
            }
            assert_eq!(found.iter().dedup().copied().unique().collect_vec(), [old, old + 1]);
            assert!(states.len() > 5 && found[found.len() - 1] == old + 1);
        }
    }
}

#[test]
fn the_calculator_notices_damage() {
    let built = counter(6, "", &Schip);
    let mut play = resume(&built, &Saves::new());
    follow(&mut play, "1 a");
    let found =
        cuts(&mut play, 8).iter().map(|it| count(&resume(&built, it))).dedup().collect_vec();
    assert_eq!(found, [8, 7, 9]);
    for [first, second] in (0..64).array_combinations() {
        let mut saves = lasting(&play);
        [first, second]
            .into_iter()
            .for_each(|bit: usize| saves.get_mut("flags").unwrap()[bit / 8] ^= 1 << (bit % 8));
        assert_eq!(count(&resume(&built, &saves)), 7);
    }
}

#[test]
fn a_vectrex_keeps_its_save_over_a_reset_with_or_without_a_chip() {
    for (cells, more) in [(247, ""), (5, CHIP)] {
        let built = counter(cells, more, &Vectrex);
        let mut play = built.play(DEFAULT_SEED);
        play.machine.remove_eeprom();
        follow(&mut play, "2 a");
        assert_eq!(value(&play, "is_kept"), "true");
        assert_eq!(count(&resume(&built, &play.machine.saves())), 9);
        assert_eq!(count(&resume(&built, &lasting(&play))), 7);
    }
}

#[test]
fn a_save_changes_no_seed() {
    let source = "@saved var best: u16; @trace var roll: u8;
        fn main() { roll = random_byte(); best += 999; save(); loop { tick(); } }";
    let built = game(source, &Vectrex, "Calculator");
    let first = resume(&built, &Saves::new());
    assert_eq!(resume(&built, &first.machine.saves()).trace(), first.trace());
}

#[test]
fn another_builds_save_is_not_read_and_is_left_alone() {
    for_each_target(TARGETS, |target| {
        let [old, new] = [2, 3].map(|cells| counter(cells, CHIP, target));
        let mut first = resume(&old, &Saves::new());
        follow(&mut first, "3 a");
        let mut second = resume(&new, &first.machine.saves());
        assert_eq!((count(&second), lasting(&second)), (7, lasting(&first)));
        follow(&mut second, "2 a");
        // The calculator cannot tell whose its flags are.
        assert_eq!(
            count(&resume(&old, &lasting(&second))),
            if target.name() == "schip" { 7 } else { 10 }
        );
        assert_eq!(value(&second, "is_kept") == "false", target.name() == "vectrex");
        follow(&mut second, "1 b");
        assert_eq!(count(&resume(&new, &lasting(&second))), 9);
    });
}

#[test]
fn the_layout_is_the_names_and_the_types_in_any_order() {
    let name = |variables: &str| {
        let built = game(&format!("{variables} fn main() {{ save(); tick(); }}"), HOST, "Desk");
        resume(&built, &Saves::new()).machine.saves().into_keys().collect_vec()
    };
    let usual = name("enum E { A, B } @saved var e: E; @saved var n: u8;");
    assert_eq!(usual, name("@saved var n: u8 = 3; var _x: u8; enum F { A, B } @saved var e: F;"));
    for other in [
        "enum E { B, A } @saved var e: E; @saved var n: u8;",
        "enum E { A, B } @saved var e: E; @saved var n: i8;",
        "enum E { A, B } @saved var e: E; @saved var m: u8;",
    ] {
        assert_ne!(usual, name(other));
    }
}

#[test]
fn a_locked_or_full_disk_tells_the_player_and_loses_nothing() {
    for target in [HOST, &MacForth] {
        let built = counter(3, "", target);
        for (saves, is_locked, room, complaint) in [
            (0, true, 9999, "locked"),
            (1, true, 9999, "locked"),
            (0, false, 0, "full"),
            (0, false, 600, "full"),
        ] {
            let mut play = resume(&built, &Saves::new());
            follow(&mut play, &format!("{saves} a"));
            let (before, disk) = (lasting(&play), &mut play.machine.desktop().unwrap().disk);
            (disk.is_locked, disk.room) = (is_locked, room);
            follow(&mut play, "1 a; 1");
            assert!(play.machine.warning().unwrap().contains(complaint));
            assert_eq!((value(&play, "is_kept"), lasting(&play)), ("false".into(), before));
        }
    }
}

#[test]
fn documents_are_named_and_opened_and_never_written_over_other_files() {
    for target in [HOST, &MacForth] {
        let built = game(WORKSHOP, target, "Desk");
        let letter = Saves::from([("Letter".into(), vec![b'x'; 700])]);
        let mut play = resume(&built, &letter);
        let mut expect = |input: &str, is_done: &str, chips: &str| {
            follow(&mut play, input);
            assert_eq!(
                (&*value(&play, "is_done"), &value(&play, "chips")[..3]),
                (is_done, chips),
                "{input}"
            );
        };
        let drag = |to| format!("1 mouse tray[0] click; 1 mouse sockets[{to}] click; 1");
        expect("1 choose \"Save\"", "false", "0,0");
        expect("1 choose \"Save\" document \"letter\"", "false", "0,0");
        expect("1 choose \"Save\" document \".Sony\"", "false", "0,0");
        expect(&format!("{}; 1 choose \"Save\" document \"Robbie\"", drag(0)), "true", "1,0");
        expect(&format!("{}; 1 choose \"Open...\" document \"Letter\"", drag(1)), "false", "1,1");
        expect("1 choose \"Open...\" document \"robbie\"", "true", "1,0");
        expect(
            &format!("{}; 1 choose \"Save\"; 1 choose \"Open...\" document \"Robbie\"", drag(1)),
            "true",
            "1,1",
        );
        let files = play.machine.saves();
        assert_eq!(
            (files.keys().join(" "), &files["Letter"]),
            ("Letter Robbie".into(), &letter["Letter"])
        );
    }
}

#[test]
fn what_cannot_be_kept_is_an_error_that_says_why() {
    let cases: [(&dyn Target, _, _); 6] = [
        (
            &Schip,
            "@saved var a: u32; @saved var b: [u8; 3];",
            "saves 7 bytes, and `schip` can keep 6",
        ),
        (&Vectrex, "@saved var a: [u8; 248];", "can keep 247"),
        (&Vectrex, "const EEPROM: Eeprom = true; @saved var a: [u8; 57];", "can keep 56"),
        (&MacForth, "@document var a: [u16; 30001];", "can keep 60000"),
        (HOST, "struct Hero { name: str } @saved var a: Hero;", "`str` cannot be saved"),
        (HOST, "@saved var a: Actor;", "cannot be saved"),
    ];
    for (target, variables, complaint) in cases {
        let report =
            try_game(&format!("{variables} fn main() {{ save(); }}"), target, "Calculator")
                .err()
                .unwrap();
        let text = report.to_string();
        assert!(text.contains(complaint) && text.matches("error").count() == 1, "{text}");
    }
    let forgetful = game("@saved var best: u8; fn main() { best += 1; }", HOST, "Desk");
    assert!(forgetful.warnings.to_string().contains("never saves"));
}

/// These bytes were worked out from docs/saving.md, and every later version must open them.
#[test]
fn saves_of_version_1_open() {
    let source = "enum Rank { Low, High } const EEPROM: Eeprom = true;
        @trace @saved var score: u16; @trace @saved var rank: Rank; @trace @saved var won: bool;
        fn main() { loop { if held(Key.A) { save(); } tick(); } }";
    let rows = include_str!("../released/saves.tsv").lines().filter(|it| !it.starts_with('#'));
    for (target, name, hex) in rows.map(|row| row.split('\t').collect_tuple().unwrap()) {
        let mut bytes = hex.split(' ').map(|it| u8::from_str_radix(it, 16).unwrap()).collect_vec();
        bytes.resize(bytes.len().max(if target == "macforth" { 2 * SECTOR } else { 0 }), 0);
        let built = game(source, terzet::target_named(target).unwrap(), "Calculator");
        let play = resume(&built, &Saves::from([(name.into(), bytes)]));
        assert_eq!(
            ["score", "rank", "won"].map(|it| value(&play, it)),
            ["4660", "High", "true"],
            "{name}"
        );
    }
}
