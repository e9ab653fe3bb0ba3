//! `examples/chipwits` as a player meets it. Its rules have `test` blocks of their own.

use itertools::Itertools;
use std::collections::BTreeMap;
use std::fs;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST};
use terzet_backend::{Input, Key};
use terzet_tests::{copy_example, example};
use terzet_vectrex::Vectrex;

const EDITIONS: [&str; 3] = ["chipwits/small", "chipwits/full", "chipwits/original"];

type Variables = BTreeMap<String, String>;

/// A letter taps a direction or a button, and anything else waits as long.
fn taps(script: &str) -> impl Iterator<Item = Input> {
    let key = |letter| "udlrABCD".find(letter).map(|n| Key::ALL[n]);
    script.chars().flat_map(move |letter| [Input::default(), key(letter).into_iter().collect()])
}

fn watch(built: &Built, keys: impl Iterator<Item = Input>) -> Vec<Variables> {
    let mut play = built.play(DEFAULT_SEED);
    let ticks = keys.map(|keys| {
        assert!(play.tick(keys).unwrap());
        play.variables().into_iter().collect()
    });
    ticks.collect()
}

fn changes(ticks: &[Variables], name: &str) -> Vec<String> {
    ticks.iter().map(|tick| tick[name].clone()).dedup().collect()
}

#[test]
fn each_replay_edits_a_panel_and_scores_in_three_missions() {
    for edition in EDITIONS {
        let example = example(edition);
        let ticks = watch(&example.build(HOST), example.replay.inputs());
        assert!(changes(&ticks, "panels.parts").len() > 1, "{edition}");
        assert!(changes(&ticks, "world.room").len() > 1, "{edition}");
        let scoring = ticks.iter().filter(|tick| tick["missions.score"] != "0");
        assert_eq!(scoring.map(|tick| &tick["missions.mission"]).unique().count(), 3, "{edition}");
        let fuel = changes(&ticks, "robot.fuel").into_iter().map(|it| it.parse::<i32>().unwrap());
        assert!(fuel.tuple_windows().any(|(a, b)| a - b >= 200), "no crab zaps in {edition}");
    }
}

#[test]
fn a_key_chip_from_the_tray_turns_the_robot_once_for_each_press() {
    // Key B follows Go. If true it leads to a right turn, if false to a junction, and both lead back.
    let edit = " A r AlldA drA rd  r AurrA rrrA l  ld AulA u D";
    let built = example("chipwits/small").build(terzet::target_named("schip").unwrap());
    let ticks = watch(&built, taps(&format!("{edit} D  B   A   B   C   B   ")));
    let running = ticks.into_iter().skip_while(|tick| tick["missions.cycles"] == "6000");
    assert_eq!(changes(&running.collect_vec(), "robot.heading").len(), 1 + 3);
}

#[test]
fn a_random_player_meets_no_fault() {
    // D is rare, so that the player has time to fill panels, and the robot to run them.
    let likely = "uuuuddddddllllrrrrrrAAAAAAAAAAABBCD".chars().collect_vec();
    for (edition, seed) in itertools::iproduct!(EDITIONS, 1..=2) {
        let loaded = example(edition).project.load(HOST).unwrap();
        let built = loaded.build(Goal::Game, Checks::All).unwrap();
        let (mut play, mut random) = (built.play(seed), fastrand::Rng::with_seed(seed.into()));
        let script: String = (0..3000).map(|_| random.choice(&likely).unwrap()).collect();
        taps(&script).for_each(|keys| assert!(play.tick(keys).unwrap()));
    }
}

/// Each room with all the things that it can have, and then a panel with a test in every socket.
const FULLEST_SCENES: &str = "
use canvas; use chips; use chips.Op; use dashboard; use editor; use missions;
use panels; use panels.Way; use robot; use world; use world.Thing;

const TICK_RATE = 16;

fn main() {
    missions.mission = missions.Mission.Caves;
    for room in 0..8 {
        world.start();
        world.enter(room);
        for thing in Thing { top_up(thing); }
        robot.start();
        dashboard.show_briefing();
        tick();
        missions.start();
        robot.dents = 20;
        dashboard.hide_briefing();
        dashboard.update();
        dashboard.show_verdict();
        tick();
    }
    for part in &panels.parts { part = chips.part(Op.Look, Thing.Bouncer as u8); }
    for wires in &panels.wires { wires = [Way.Down, Way.Right]; }
    editor.edit();
}

fn top_up(thing: Thing) {
    var count: u8 = 0;
    for square in 0..128 { count += (canvas.at(square) == thing.tile) as u8; }
    for _ in count..thing.most[missions.mission as u8] { canvas.put(world.free_square(), thing.tile); }
}";

#[test]
fn the_vectrex_draws_the_fullest_scenes_within_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    copy_example("chipwits", folder.path());
    let root = folder.path().join("tour.terz");
    fs::write(&root, FULLEST_SCENES).unwrap();
    let loaded = terzet::open(&root).unwrap().load(&Vectrex).unwrap();
    let built = loaded.build(Goal::Game, Checks::Assertions).unwrap();
    let mut play = built.play(DEFAULT_SEED);
    taps(&format!("{}dddrrrrB..", " ".repeat(20)))
        .for_each(|keys| assert!(play.tick(keys).unwrap()));
    assert_eq!(play.variables().into_iter().collect::<Variables>()["panels.at.column"], "4");
    // Ticks may be late in such rooms, but the picture must be whole.
    let warning = play.machine.warning().unwrap_or_default();
    assert!(!warning.contains("outgrew") && !warning.contains("a frame took"), "{warning}");
}
