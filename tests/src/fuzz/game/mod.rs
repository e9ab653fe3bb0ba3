//! Random games: a tick loop, many globals, rare events and the whole library.
//!
//! What a game must do is what its unoptimised IR does in the interpreter, with every check on.

mod write;

use super::outline::{self, Node};
use super::trial::{Failure, Outcome, Subject, Symptom, Trial, fails};
use crate::screens::{self, Canvas};
use std::cell::OnceCell;
use terzet::{Built, Goal, Play, Project, Replay};
use terzet_backend::{Display, Input, Key, Target};
use terzet_schip::Interpreter;

/// The option that has the scene drawn again from nothing for the last tick.
const AFRESH: &str = "AFRESH";
/// Of the main loop.
const TURNS: u32 = 16;
/// A game that waits for keys may not end by itself.
const MOST_TICKS: usize = 60;

#[derive(Clone)]
struct Script {
    outline: Vec<Node>,
    settings: Vec<(String, String)>,
    has_walls: bool,
}

pub struct Game {
    script: Script,
    /// It has the seed of the machine's generator.
    replay: Replay,
    reference: OnceCell<Result<Vec<Tick>, Outcome>>,
}

struct Tick {
    trace: String,
    canvas: Canvas,
}

impl Game {
    pub fn source(&self) -> String {
        outline::text(&self.script.outline)
    }

    fn seed(&self) -> u16 {
        self.replay.seed.expect("a game's replay has a seed")
    }

    fn reference(&self) -> Result<&[Tick], Outcome> {
        let record = || {
            let built = Trial::unoptimised().build(self)?;
            let (mut play, mut ticks) = (built.play(self.seed()), Vec::new());
            for keys in self.replay.inputs() {
                if !tick(&mut play, keys)? {
                    break;
                }
                let canvas = Canvas::of(&play.machine.screen());
                ticks.push(Tick { trace: play.trace(), canvas });
            }
            Ok(ticks)
        };
        self.reference.get_or_init(record).as_deref().map_err(Outcome::clone)
    }

    /// A second play, from the saves of the first, starts as the reference's does.
    fn must_resume_alike(&self, built: &Built, first: &Play) -> Result<(), Outcome> {
        let reference = Trial::unoptimised().build(self)?;
        let mut original = reference.play(self.seed());
        for input in self.replay.inputs().take(first.ticks as usize) {
            tick(&mut original, input)?;
        }
        let resume = |built: &Built, earlier: &Play| {
            let mut play = built.play(self.seed());
            play.machine.restore(&earlier.machine.saves());
            tick(&mut play, Input::default()).map(|_| play.trace())
        };
        match (resume(&reference, &original), resume(built, first)) {
            (Ok(wanted), Ok(found)) if wanted == found => Ok(()),
            // A saved value may be one that the game could not have started with.
            (Err(_), _) => Ok(()),
            (_, found) => Err(found.err().unwrap_or(fails(Symptom::Stop, "its save differs"))),
        }
    }

    fn follow(&self, target: &dyn Target, play: &mut Play) -> Result<(), Outcome> {
        let (reference, is_vectors) =
            (self.reference()?, target.appearance().display == Display::Vectors);
        let state = |tick: &Tick| tick.trace.split_once(' ').map(|(_, state)| state.to_string());
        let is_still = matches!(reference, [.., before, last] if state(before) == state(last));
        let mut before_last = None;
        for (n, (expected, keys)) in reference.iter().zip(self.replay.inputs()).enumerate() {
            let wrong =
                |symptom, message| Err(fails(symptom, format!("{message}, in tick {}", n + 1)));
            if !tick(play, keys)? {
                return wrong(Symptom::Stop, "the game ended early".into());
            }
            let trace = play.trace();
            if trace != expected.trace {
                let mut pairs = trace.split(' ').zip(expected.trace.split(' '));
                let (found, wanted) =
                    pairs.find(|(a, b)| a != b).unwrap_or((&trace, &expected.trace));
                let place = wanted.split('=').take(1).collect();
                return wrong(Symptom::WrongValue { place }, format!("{found}, not {wanted}"));
            }
            let difference = match reference.len() - n {
                _ if !is_vectors => expected.canvas.difference(&play.machine.screen()),
                _ if self.script.has_walls => None,
                2 if is_still => {
                    before_last = Some(play.machine.screen());
                    None
                }
                1 => {
                    let screen = play.machine.screen();
                    let stale = before_last.take().and_then(|it| screens::change(&it, &screen));
                    stale.or_else(|| expected.canvas.unlit(&screen))
                }
                _ => None,
            };
            if let Some(message) = difference {
                return wrong(Symptom::WrongScreen, message);
            }
        }
        Ok(())
    }
}

pub(super) fn tick(play: &mut Play, keys: Input) -> Result<bool, Outcome> {
    play.tick(keys).map_err(|report| fails(Symptom::Stop, report))
}

impl Subject for Game {
    fn from_seed(seed: u64) -> Game {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (script, mut replay) = (write::write(&mut rng), Replay::with_seed(rng.u16(1..)));
        for _ in 0..MOST_TICKS {
            let players =
                [(); 2].map(|()| Key::ALL.into_iter().filter(|_| rng.u8(..5) < 2).collect());
            replay.push(Input { players, ..Input::default() });
        }
        Game { script, replay, reference: OnceCell::new() }
    }

    fn project(&self, target: &dyn Target) -> Project {
        let mut project = Project::from_source("game", self.source());
        project.settings = self.script.settings.clone();
        if target.appearance().display == Display::Vectors {
            project.settings.push((AFRESH.into(), "true".into()));
        }
        project
    }

    fn goal(&self) -> Goal {
        Goal::Game
    }

    fn check(&self, built: &Built) -> Result<(), Outcome> {
        let mut play = built.play(self.seed());
        self.follow(built.target, &mut play)?;
        if self.source().contains("@saved") {
            self.must_resume_alike(built, &play)?;
        }
        let elsewhere = built.play_on(Interpreter::Schpc, self.seed());
        match elsewhere.filter(|_| !built.relies_on_quirks()) {
            Some(mut play) => self.follow(built.target, &mut play),
            None => Ok(()),
        }
    }

    fn shrink(self, still_fails: &dyn Fn(&Game) -> bool) -> Game {
        let with = |outline: Vec<Node>| Game {
            script: Script { outline, ..self.script.clone() },
            replay: self.replay.clone(),
            reference: OnceCell::new(),
        };
        // A game that the reference refuses can only stay so.
        let is_sound = self.reference().is_ok();
        with(outline::shrink(self.script.outline.clone(), &|outline| {
            let game = with(outline.to_vec());
            game.reference().is_ok() == is_sound && still_fails(&game)
        }))
    }

    fn report(&self, _: Option<&Failure>) -> String {
        let settings =
            self.script.settings.iter().map(|(name, value)| format!(" --set {name}={value}"));
        let (settings, input) = (settings.collect::<String>(), self.replay.to_string());
        let input = input.lines().skip(1).map(|line| format!("//   {line}\n")).collect::<String>();
        format!("{}\n// Run it with{settings}, and this input file:\n{input}", self.source())
    }
}
