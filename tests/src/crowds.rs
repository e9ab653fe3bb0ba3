//! How much each machine can show at its full rate.

use crate::{checkout, copy_example};
use std::ops::RangeInclusive;
use terzet::{Checks, DEFAULT_SEED, Goal, Project, Replay};
use terzet_backend::{Input, Target};

/// Of a program that has no replay.
const TICKS: usize = 40;

pub struct Crowd {
    pub name: &'static str,
    pub target: &'static str,
    pub wanted: u32,
    /// In `tests/screens`. The swarm is a `main` for `examples/rocks`.
    file: &'static str,
    settings: &'static [(&'static str, &'static str)],
}

const SWARM: &str = "swarm.terz";
const MIXED: &[(&str, &str)] = &[("ARE_MIXED", "true")];
const VECTREX: Crowd =
    Crowd { name: "", target: "vectrex", wanted: 28, file: SWARM, settings: &[] };
const MAC: Crowd = Crowd { target: "macforth", wanted: 24, ..VECTREX };

pub const CROWDS: [Crowd; 7] = [
    Crowd { name: "Vectrex, 50 Hz: moving actors", wanted: 45, file: "actors.terz", ..VECTREX },
    Crowd { name: "Vectrex, 50 Hz: letters", wanted: 130, file: "letters.terz", ..VECTREX },
    Crowd { name: "Vectrex, 50 Hz: small rocks in the game", ..VECTREX },
    Crowd { name: "Vectrex, 50 Hz: mixed rocks in the game", settings: MIXED, ..VECTREX },
    Crowd { name: "Mac, 30 Hz: masked actors over tiles", wanted: 30, file: "balls.terz", ..MAC },
    Crowd { name: "Mac, 30 Hz: mixed rocks in the game", settings: MIXED, ..MAC },
    Crowd { name: "HP-48, 4 Hz: small rocks in the game", target: "schip", wanted: 8, ..VECTREX },
];

pub struct Pace {
    /// None was late, and no frame either.
    pub is_full: bool,
    /// The time that the ticks should take, over what they took.
    pub speed: f64,
}

impl Crowd {
    fn machine(&self) -> &'static dyn Target {
        terzet::target_named(self.target).unwrap()
    }

    fn open(&self, folder: &std::path::Path, count: u32) -> (Project, Replay) {
        let is_game = self.file == SWARM;
        if is_game {
            copy_example("rocks", folder);
        }
        std::fs::copy(checkout().join("tests/screens").join(self.file), folder.join("main.terz"))
            .unwrap();
        let mut project = terzet::open(folder).unwrap();
        project.settings =
            self.settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        project.settings.push((if is_game { "MOST_ROCKS" } else { "N" }.into(), count.to_string()));
        let replay = project.usual_input(self.machine()).map(|it| terzet::read_replay(it).unwrap());
        (project, replay.unwrap_or_default())
    }

    /// It is `None` if so many do not fit.
    pub fn pace(&self, count: u32) -> Option<Pace> {
        let folder = tempfile::tempdir().unwrap();
        let (project, replay) = self.open(folder.path(), count);
        let built =
            match project.load(self.machine()).unwrap().build(Goal::Game, Checks::Assertions) {
                Err(report) if report.over_limit => return None,
                built => built.unwrap(),
            };
        let mut play = built.play(DEFAULT_SEED);
        let budget = built.frames_per_tick.unwrap() * play.machine.frame_cycles().unwrap();
        let keys = itertools::Itertools::pad_using(replay.inputs(), TICKS, |_| Default::default());
        let ends = keys.map(|keys| {
            // The swarm has no menus to choose from.
            assert!(play.tick(Input { desktop: Default::default(), ..keys }).unwrap());
            (play.machine.work().cycles, (play.machine.work() - play.machine.waiting()).cycles)
        });
        // The first tick includes start-up.
        let ends: Vec<_> = ends.skip(1).collect();
        let late = ends.windows(2).filter(|it| it[1].1 - it[0].1 > budget).count() as u64;
        let is_full =
            play.machine.late_ticks().unwrap_or(late) == 0 && play.machine.warning().is_none();
        let speed =
            (budget * (ends.len() as u64 - 1)) as f64 / (ends[ends.len() - 1].0 - ends[0].0) as f64;
        Some(Pace { is_full: is_full && speed > 0.997, speed })
    }

    /// The most that keep the full rate, found by halving.
    pub fn most(&self, counts: RangeInclusive<u32>) -> Option<u32> {
        let counts: Vec<u32> = counts.collect();
        let full = counts.partition_point(|&count| self.pace(count).is_some_and(|it| it.is_full));
        full.checked_sub(1).map(|last| counts[last])
    }
}
