//! `examples/telengard` as a whole. Its rules have `test` blocks of their own.

use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::iter::repeat_n;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Play, Progress};
use terzet_backend::{Input, Key, Target};
use terzet_schip::Schip;
use terzet_tests::{checkout, copy_example, example};
use terzet_vectrex::Vectrex;

const FULL: &str = "telengard/full";
const SMALL: &str = "telengard/small";
const VECTREX_HERTZ: f64 = 1_500_000.0;
const VECTREX_FRAME: u64 = 30_000;
const MILLISECOND: u64 = 1_500;

type Variables = BTreeMap<String, String>;

fn variables(play: &Play) -> Variables {
    play.variables().into_iter().collect()
}

fn place(play: &Play) -> [u8; 3] {
    let variables = variables(play);
    ["map.x", "map.y", "map.depth"].map(|name| variables[name].parse().unwrap())
}

/// The full edition under another `main`, from `tests/telengard`.
fn under(root: &str, target: &'static dyn Target, checks: Checks) -> Built {
    let folder = tempfile::tempdir().unwrap();
    copy_example("telengard", folder.path());
    fs::copy(checkout().join("tests/telengard").join(root), folder.path().join(root)).unwrap();
    let project = terzet::open(folder.path().join(root)).unwrap();
    project.load(target).unwrap().build(Goal::Game, checks).unwrap()
}

/// Taps a random key in every `period` ticks.
fn random_keys(seed: u16, period: usize) -> impl Iterator<Item = Input> {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let taps = std::iter::repeat_with(move || {
        let key = if random.u8(..4) == 0 { Key::A } else { Key::ALL[random.usize(..8)] };
        Input::from_iter([key])
    });
    taps.flat_map(move |tap| repeat_n(Input::default(), period - 1).chain([tap]))
}

fn values<'a>(ticks: &'a [Variables], name: &str) -> Vec<&'a str> {
    ticks.iter().map(|tick| tick[name].as_str()).dedup().collect()
}

fn replayed(edition: &str) -> Vec<Variables> {
    let example = example(edition);
    let built = example.build(HOST);
    let mut play = built.play(DEFAULT_SEED);
    let ticks = example.replay.inputs().map(|keys| {
        assert!(play.tick(keys).unwrap());
        variables(&play)
    });
    ticks.collect()
}

#[test]
fn each_replay_walks_fights_gains_a_level_and_takes_stairs_both_ways() {
    for edition in [SMALL, FULL] {
        let ticks = replayed(edition);
        let rooms = ticks.iter().map(|tick| (&tick["map.x"], &tick["map.y"]));
        assert!(rooms.unique().count() >= 12, "{edition}");
        assert!(values(&ticks, "monsters.foe.kind").len() >= 8, "{edition}");
        assert!(values(&ticks, "hero.level").contains(&"2"), "{edition}");
        let depths = values(&ticks, "map.depth");
        assert!(depths.windows(3).contains(&&["1", "2", "1"][..]), "{edition}");
    }
}

#[test]
fn the_full_replay_casts_loots_and_banks() {
    let ticks = replayed(FULL);
    assert!(values(&ticks, "hero.spell_units").starts_with(&["0", "1", "0"]));
    assert!(values(&ticks, "gear.owned").len() > 1 && values(&ticks, "treasure.banked").len() > 1);
    assert!(values(&ticks, "features.here").contains(&"Fountain"));
}

#[test]
fn the_ataris_hero_starts_below_an_inn_in_both_editions() {
    for (edition, target) in [(SMALL, &Schip as &dyn Target), (FULL, &Vectrex)] {
        let mut example = example(edition);
        example.project.settings.push(("VERSION".into(), "Atari".into()));
        let built = example.build(target);
        let mut play = built.play(DEFAULT_SEED);
        let mut keys = [Input::from_iter([Key::A]), Input::default()].into_iter().cycle().take(60);
        assert!(keys.any(|keys| {
            play.tick(keys).unwrap() && variables(&play)["features.has_stairs_up"] == "true"
        }));
        assert_eq!(place(&play), [2, 70, 1]);
    }
}

/// `TERZET_TICKS` makes the runs longer.
fn random_ticks() -> usize {
    std::env::var("TERZET_TICKS").map_or(8_000, |ticks| ticks.parse().unwrap())
}

#[test]
fn a_random_player_meets_no_fault() {
    for edition in [SMALL, FULL] {
        let loaded = example(edition).project.load(HOST).unwrap();
        let built = loaded.build(Goal::Game, Checks::All).unwrap();
        let mut play = built.play(DEFAULT_SEED);
        random_keys(1, 2).take(random_ticks()).for_each(|keys| assert!(play.tick(keys).unwrap()));
    }
}

/// A beginner dies too soon to reach most of the rules.
#[test]
fn a_random_veteran_meets_every_feature_and_no_fault() {
    let built = under("veteran.terz", HOST, Checks::All);
    let mut play = built.play(DEFAULT_SEED);
    let mut features = BTreeSet::new();
    for (tick, keys) in random_keys(2, 2).take(3 * random_ticks()).enumerate() {
        assert!(play.tick(keys).unwrap());
        if tick % 2 == 0 {
            features.extend(variables(&play).remove("features.here"));
        }
    }
    assert_eq!(features.len(), 10, "{features:?}");
}

/// A tick on the Vectrex, in cycles.
struct Tick {
    /// When the game took the stick's position.
    read: u64,
    /// The starts and ends of the frames that were drawn since the tick before.
    frames: Vec<(u64, u64)>,
    place: [u8; 3],
    is_view_stale: bool,
}

fn watch(play: &mut Play, keys: Input) -> Tick {
    play.machine.set_input(keys);
    let (mut read, mut edges) = (0, Vec::new());
    // The handler also runs just to put a frame off.
    let is_frame = |&(start, end): &(u64, u64)| end - start > 100;
    loop {
        let (was_redrawing, waited) = (play.machine.is_redrawing(), play.machine.waiting());
        let progress = play.advance(1).unwrap();
        let now = play.machine.work().cycles;
        if play.machine.is_redrawing() != was_redrawing {
            edges.push(now);
        }
        if play.machine.waiting() != waited {
            read = now;
        }
        if progress != Progress::Running {
            let variables = variables(play);
            let is_view_stale = variables["map.moved"] == "true" && variables["hero.hits"] != "0";
            let frames = edges.into_iter().tuples().filter(is_frame).collect();
            return Tick { read, frames, place: place(play), is_view_stale };
        }
    }
}

/// The seconds that moves took to show, for a stick or button that was pushed just too late for the
/// tick before.
#[derive(Default)]
struct Delays {
    steps: Vec<f64>,
    /// To another level, or far across this one.
    leaps: Vec<f64>,
    /// Steps in the first half second after a leap has shown, which may find rooms missing.
    hasty_steps: Vec<f64>,
}

fn delays(ticks: &[Tick]) -> Delays {
    const HALF_A_SECOND: usize = 12;
    let (mut delays, mut settled) = (Delays::default(), 0);
    for (n, (before, tick)) in ticks.iter().tuple_windows().enumerate() {
        let shown = (n + 1..ticks.len() - 1).find(|&later| !ticks[later].is_view_stale);
        let Some(shown) = shown else { break };
        let seconds = (ticks[shown + 1].frames[0].1 - before.read) as f64 / VECTREX_HERTZ;
        match [0, 1, 2].map(|axis| before.place[axis].abs_diff(tick.place[axis])) {
            [0, 0, 0] => {}
            [1, 0, 0] | [0, 1, 0] if n < settled => delays.hasty_steps.push(seconds),
            [1, 0, 0] | [0, 1, 0] => delays.steps.push(seconds),
            _ => {
                delays.leaps.push(seconds);
                settled = shown + HALF_A_SECOND;
            }
        }
    }
    delays
}

/// Every frame comes within so many milliseconds of its time, and draws no less than the old scene or the new one.
fn assert_steady(ticks: &[Tick], milliseconds: u64) {
    /// What reading the stick, starting a sound and reading the actors' records may add to a frame.
    const JITTER: u64 = 1000;
    for (one, next) in ticks.iter().flat_map(|tick| &tick.frames).tuple_windows() {
        assert!(
            (next.0 - one.0).abs_diff(VECTREX_FRAME) < milliseconds * MILLISECOND,
            "{one:?}, {next:?}"
        );
    }
    let length = |frame: &(u64, u64)| frame.1 - frame.0;
    for (tick, next) in ticks.iter().tuple_windows() {
        let whole = length(&tick.frames[0]).min(length(&next.frames[0]));
        assert!(tick.frames.iter().all(|it| length(it) + JITTER > whole), "{:?}", tick.frames);
    }
}

/// Prints the figures, and gives the worst.
fn summarise(what: &str, seconds: &[f64]) -> f64 {
    let worst = seconds.iter().copied().reduce(f64::max).expect("there are some");
    let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
    println!("{what}: {} took {mean:.3} s on average, and {worst:.3} s at worst", seconds.len());
    worst
}

#[test]
fn the_vectrex_shows_a_step_in_a_tenth_of_a_second_and_a_level_in_four() {
    let full = example(FULL);
    let runs = [
        (full.build(&Vectrex), full.replay.inputs().collect_vec()),
        (
            under("veteran.terz", &Vectrex, Checks::Assertions),
            random_keys(3, 6).take(random_ticks() / 2).collect(),
        ),
    ];
    let mut all = Delays::default();
    for (built, keys) in runs {
        let mut play = built.play(DEFAULT_SEED);
        play.tick(keys[0]).unwrap();
        let ticks = keys[1..].iter().map(|&keys| watch(&mut play, keys)).collect_vec();
        assert_steady(&ticks, 1);
        let delays = delays(&ticks);
        all.steps.extend(delays.steps);
        all.leaps.extend(delays.leaps);
        all.hasty_steps.extend(delays.hasty_steps);
    }
    let step = summarise("Vectrex steps", &all.steps);
    let leap = summarise("Vectrex levels", &all.leaps);
    let hasty_step = summarise("Vectrex steps just after a new level", &all.hasty_steps);
    assert!(step <= 0.1 && leap <= 0.4 && hasty_step <= 0.2);
}

#[test]
fn the_vectrex_draws_the_fullest_scenes_steadily() {
    let built = under("crowded.terz", &Vectrex, Checks::Assertions);
    let mut play = built.play(DEFAULT_SEED);
    play.tick(Input::default()).unwrap();
    // A frame waits a little for a game that is at its limit.
    assert_steady(&(0..60).map(|_| watch(&mut play, Input::default())).collect_vec(), 6);
}

#[test]
fn the_calculator_makes_any_move_within_a_minute_and_a_half() {
    let small = example(SMALL);
    let built = small.build(&Schip);
    let mut play = built.play(DEFAULT_SEED);
    let ticks = small.replay.inputs().map(|keys| {
        play.tick(keys).unwrap();
        let draws = play.trace().split(' ').nth(1).unwrap().to_owned();
        (place(&play), play.machine.elapsed().as_secs_f64(), draws)
    });
    let ticks = ticks.collect_vec();
    let (mut steps, mut levels) = (Vec::new(), Vec::new());
    for (n, (before, tick)) in ticks.iter().tuple_windows().enumerate() {
        // The next turn's dice are thrown once the view is whole and the room above is known.
        let end = ticks[n + 1..].iter().find(|later| later.2 != tick.2);
        if let Some(end) = end.filter(|_| before.0 != tick.0) {
            let moves = if before.0[2] == tick.0[2] { &mut steps } else { &mut levels };
            moves.push(end.1 - before.1);
        }
    }
    let worst = [summarise("HP-48 steps", &steps), summarise("HP-48 levels", &levels)];
    assert!(worst.iter().all(|&seconds| seconds < 90.0));
}
