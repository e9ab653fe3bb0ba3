//! Random scenes on the tube and the desk, which a machine must show as the host does.

mod write;

use super::game::tick;
use super::outline::{self, Node};
use super::trial::{Failure, Outcome, Subject, Symptom, Trial, fails};
use crate::screens::{bitmap_difference, tube_difference};
use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project};
use terzet_backend::{Display, Input, Target};

/// Where the rims of the host's picture count on the tube: within every camera, by a stroke's length.
const RIMS: [i32; 4] = [42, 42, 150, 198];

pub struct Scene {
    outline: Vec<Node>,
}

impl Scene {
    pub fn source(&self) -> String {
        outline::text(&self.outline)
    }

    /// The calculator has neither canvas.
    pub fn suits(trial: &Trial) -> bool {
        ["vectrex", "macforth"].contains(&trial.target.name())
    }

    fn on(&self, display: Display) -> Project {
        let mut project = Project::from_source("scene", self.source());
        let canvas = if display == Display::Vectors { "Tube" } else { "Desk" };
        project.settings.push(("CANVAS".into(), canvas.into()));
        project
    }
}

impl Subject for Scene {
    fn from_seed(seed: u64) -> Scene {
        Scene { outline: write::scene(fastrand::Rng::with_seed(seed)) }
    }

    fn project(&self, target: &dyn Target) -> Project {
        self.on(target.appearance().display)
    }

    fn goal(&self) -> Goal {
        Goal::Game
    }

    fn check(&self, built: &Built) -> Result<(), Outcome> {
        let display = built.target.appearance().display;
        let reference =
            self.on(display).load(HOST).and_then(|it| it.build(Goal::Game, Checks::All));
        let reference = reference.map_err(|report| fails(Symptom::Refusal, report))?;
        let [mut host, mut play] = [&reference, built].map(|it| it.play(DEFAULT_SEED));
        // The longest ramps leave the least margin.
        let mut slowest = (display == Display::Vectors).then(|| built.play(DEFAULT_SEED));
        slowest.iter_mut().for_each(|it| it.machine.set_overrun(5));
        while tick(&mut host, Input::default())? {
            for play in slowest.iter_mut().chain([&mut play]) {
                tick(play, Input::default())?;
            }
            let [expected, found] = [&host, &play].map(|it| it.machine.screen());
            let difference = match display {
                _ if host.trace() != play.trace() => Some("the traces differ".into()),
                Display::Vectors => tube_difference(&expected, &found, RIMS),
                _ => bitmap_difference(&expected, &found),
            };
            if let Some(message) = difference {
                return Err(fails(
                    Symptom::WrongScreen,
                    format!("{message}, in tick {}", host.ticks),
                ));
            }
        }
        Ok(())
    }

    fn shrink(self, still_fails: &dyn Fn(&Scene) -> bool) -> Scene {
        let wanted = |outline: &[Node]| still_fails(&Scene { outline: outline.to_vec() });
        Scene { outline: outline::shrink(self.outline, &wanted) }
    }

    fn report(&self, _: Option<&Failure>) -> String {
        format!("{}\n// Run it with --set CANVAS=Tube, or Desk.\n", self.source())
    }
}
