//! The replay of `examples/black-rainbow` goes through the whole game.

use itertools::Itertools;
use std::collections::BTreeMap;
use terzet::{DEFAULT_SEED, HOST};
use terzet_tests::example;

#[test]
fn the_replay_visits_several_rooms_dies_and_wins() {
    let example = example("black-rainbow");
    let built = example.build(HOST);
    let mut play = built.play(DEFAULT_SEED);
    let ticks = example.replay.keys().map(|keys| {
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
