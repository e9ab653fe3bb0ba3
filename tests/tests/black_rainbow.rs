//! `examples/black-rainbow` as a whole. Its rules have `test` blocks of their own.

use itertools::Itertools;
use std::collections::BTreeMap;
use std::fs;
use terzet::{Checks, DEFAULT_SEED, Goal, HOST};
use terzet_backend::{Input, Key};
use terzet_tests::{copy_example, example};
use terzet_vectrex::Vectrex;

#[test]
fn the_replay_visits_several_rooms_dies_and_wins() {
    let example = example("black-rainbow");
    let built = example.build(HOST);
    let mut play = built.play(DEFAULT_SEED);
    let ticks = example.replay.inputs().map(|keys| {
        assert!(play.tick(keys).unwrap());
        play.variables().into_iter().collect()
    });
    let ticks: Vec<BTreeMap<String, String>> = ticks.collect();
    let rooms = ticks.iter().map(|tick| (&tick["world.column"], &tick["world.row"]));
    assert!(rooms.unique().count() >= 5);
    let first = |name: &str, part: &str| ticks.iter().position(|tick| tick[name].contains(part));
    let pause = first("score.figures.shown", "true").expect("it pauses");
    let death = first("mobs.bodies.art", "STONE").expect("it dies");
    let ending = first("mobs.bodies.art", "EYE_SHUT").expect("it wins");
    assert!(pause < ending && death < ending);
    assert_eq!(ticks.last().unwrap()["hero.body.art"], "HERO", "the next game starts");
}

#[test]
fn a_random_player_meets_no_fault() {
    let loaded = example("black-rainbow").project.load(HOST).unwrap();
    let built = loaded.build(Goal::Game, Checks::All).unwrap();
    for seed in 1..=3 {
        let (mut play, mut random) = (built.play(seed), fastrand::Rng::with_seed(seed.into()));
        for _ in 0..60 {
            let keys: Input = Key::ALL[..4].iter().copied().filter(|_| random.bool()).collect();
            (0..random.u8(1..30)).for_each(|_| assert!(play.tick(keys).unwrap()));
        }
    }
}

/// Each layout with all eight doors, the two largest mobs, a death's debris and the clock.
const FULLEST_ROOMS: &str = "use art; use hero; use mobs; use score; use world;
fn main() {
    for layout in 0..len(art.LAYOUTS) {
        for room in &world.rooms { room = world.Room { layout: layout as u8, marks: world.DOORS }; }
        hero.arrive(0, hero.START_Y);
        mobs.hazard_body.show(art.HUNTER, 30, 20);
        mobs.lurker_body.show(art.HUNTER, 90, 20);
        for n in 0..mobs.TRAIL { mobs.leave_trail(art.STONE, 40 * n, 20 * n); }
        score.figures.show(8888);
        for _ in 0..2 { tick(); }
    }
}";

#[test]
fn the_vectrex_draws_the_fullest_rooms_within_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    copy_example("black-rainbow", folder.path());
    let root = folder.path().join("tour.terz");
    fs::write(&root, FULLEST_ROOMS).unwrap();
    let project = terzet::open(&root).unwrap();
    let built = project.load(&Vectrex).unwrap().build(Goal::Game, Checks::Assertions).unwrap();
    // A new room in every other tick makes ticks late, which is not the matter here.
    let warning = built.run_to_end(DEFAULT_SEED).unwrap().machine.warning().unwrap_or_default();
    assert!(!warning.contains("below 50 Hz"), "{warning}");
}
