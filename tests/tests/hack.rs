//! `examples/hack` as a whole. Its rules have `test` blocks of their own.

use fastrand::Rng;
use std::collections::BTreeMap;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST};
use terzet_backend::{Input, Key};
use terzet_tests::{example, hack};

const EDITIONS: [(&str, u8); 2] = [("hack/full", 10), ("hack/small", 8)];

fn checked(name: &str) -> Built {
    example(name).project.load(HOST).unwrap().build(Goal::Game, Checks::All).unwrap()
}

#[test]
fn each_replay_fetches_the_amulet_from_the_bottom_and_gets_out() {
    for (name, bottom) in EDITIONS {
        let built = checked(name);
        let mut play = built.play(DEFAULT_SEED);
        let mut state = BTreeMap::new();
        let mut found_at = None;
        for keys in example(name).replay.inputs() {
            assert!(play.tick(keys).unwrap());
            state.extend(play.variables());
            if state["dungeon.has_amulet"] == "true" {
                found_at.get_or_insert(state["dungeon.depth"].clone());
            }
        }
        let advice =
            "record it again with `cargo run --example hack -- EDITION --record --blunders 2`";
        assert_eq!(found_at, Some(bottom.to_string()), "{name}: {advice}");
        assert_eq!(state["dungeon.goal"], "0", "{name}: {advice}");
        assert_ne!(state["view.health.value"], "0", "{name}: {advice}");
    }
}

#[test]
fn random_keys_meet_no_fault() {
    for (name, _) in EDITIONS {
        let built = checked(name);
        let (mut play, mut rng) = (built.play(7), Rng::with_seed(7));
        for _ in 0..4_000 {
            let keys: Input = Key::ALL.into_iter().filter(|_| rng.u8(..4) == 0).collect();
            assert!(play.tick(keys).unwrap());
        }
    }
}

/// Random keys seldom leave the first level.
#[test]
fn a_careless_player_meets_no_fault_deep_down() {
    for (name, _) in EDITIONS {
        let (built, mut rng) = (checked(name), Rng::with_seed(1));
        let games = (2..5).map(|seed| hack::play(&built, seed, 5, &mut rng));
        assert!(games.map(|game| game.deepest).max() >= Some(5), "{name}");
    }
}
