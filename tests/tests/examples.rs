//! Every example is the same game on every target.

use terzet::{Checks, DEFAULT_SEED, Goal, HOST, TARGETS, for_each_target};
use terzet_tests::screens::Canvas;
use terzet_tests::{Example, checkout, example, examples, examples_for};

const SHORTEST_REPLAY: u64 = 600;

#[test]
fn every_replay_gives_one_trace_on_every_target() {
    for example in examples() {
        let (name, targets) = (&example.name, example.targets());
        let all = for_each_target(&targets, |target| example.traces(target));
        assert!(all[0].len() as u64 >= SHORTEST_REPLAY, "{name}'s replay is short");
        for (target, trace) in targets.iter().zip(&all).skip(1) {
            for (line, expected) in trace.iter().zip(&all[0]) {
                assert_eq!(line, expected, "{name} on {}", target.name());
            }
            assert_eq!(trace.len(), all[0].len(), "{name} on {}", target.name());
        }
    }
}

#[test]
fn a_changed_rule_changes_the_trace() {
    let crabs = example("crabs");
    let folder = tempfile::tempdir().unwrap();
    for file in ["main.terz", "art.terz"] {
        let source = std::fs::read_to_string(checkout().join("examples/crabs").join(file)).unwrap();
        std::fs::write(folder.path().join(file), source.replace("pearls += 1", "pearls += 2"))
            .unwrap();
    }
    let changed = Example { project: terzet::open(folder.path()).unwrap(), ..example("crabs") };
    for_each_target(TARGETS, |target| assert_ne!(changed.traces(target), crabs.traces(target)));
}

#[test]
fn schip_shows_the_hosts_screen_on_every_tick() {
    let calculator = terzet::target_named("schip").unwrap();
    for example in examples_for(calculator) {
        let builds = [HOST, calculator].map(|target| example.build(target));
        let [mut host, mut schip] = [&builds[0], &builds[1]].map(|built| built.play(DEFAULT_SEED));
        for keys in example.replay.inputs() {
            assert_eq!(host.tick(keys).unwrap(), schip.tick(keys).unwrap());
            let difference = Canvas::of(&host.machine.screen()).difference(&schip.machine.screen());
            assert_eq!(difference, None, "{} in tick {}", example.name, host.ticks);
        }
    }
}

#[test]
fn every_example_passes_its_own_tests_without_warnings() {
    for example in examples() {
        for_each_target(&example.targets(), |target| {
            let loaded = example.project.load(target).unwrap();
            assert_eq!(
                loaded.warnings(&loaded.lower(Goal::Check, Checks::All).unwrap()).to_string(),
                ""
            );
            for number in 0..loaded.tests().len() {
                loaded
                    .build(Goal::Test(number), Checks::All)
                    .unwrap()
                    .run_to_end(DEFAULT_SEED)
                    .unwrap();
            }
        });
    }
}
