use super::args::{self, Checking, Game, TargetArg};
use super::{Console, window};
use std::path::PathBuf;
use terzet::{DEFAULT_SEED, Goal, Play, Replay, Report};
use terzet_backend::Keys;

/// Play the built binary in the bundled emulator
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("length").args(["ticks", "input"]).multiple(true))]
pub struct Run {
    #[command(flatten)]
    game: Game,
    /// Play on this target
    #[arg(long, short, value_parser = args::target(), default_value = "schip")]
    target: TargetArg,
    /// Open no window, and run as fast as possible
    #[arg(long, requires = "length")]
    headless: bool,
    /// Stop after this many ticks [default when headless: the length of the input]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Start the random generator here [default: 1 when headless or given input, else by chance]
    #[arg(long, value_name = "N")]
    seed: Option<u16>,
    /// Take the keys from this file, in which a line is a number of ticks and the keys held
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Save the last screen
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// Print the game's state after each tick
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    checking: Checking,
}

impl Run {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let replay = self.input.as_ref().map(Replay::read).transpose()?.unwrap_or_default();
        let project = self.game.open()?;
        let built =
            project.load(self.target)?.build(Goal::Game, self.checking.checks(self.target))?;
        console.warn(built.warnings.clone());

        let is_repeatable = self.headless || self.input.is_some();
        let mut play = built.play(self.seed.unwrap_or(if is_repeatable {
            DEFAULT_SEED
        } else {
            fastrand::u16(..)
        }));
        let last_tick = self.ticks.unwrap_or(if self.headless { replay.ticks() } else { u64::MAX });
        let mut after_tick = |play: &Play<'_>| {
            if self.trace {
                console.say(play.trace());
            }
        };
        if self.headless {
            let mut keys = replay.keys();
            while play.ticks < last_tick && play.tick(keys.next().unwrap_or(Keys::default()))? {
                after_tick(&play);
            }
        } else {
            let title = format!("{} on {}", project.name, self.target.name());
            window::play(&title, &mut play, &replay, last_tick, &mut after_tick)?;
        }
        if let Some(warning) = play.machine.warning() {
            console.warn(Report::warning(warning));
        }
        if let Some(path) = &self.screenshot {
            let png = terzet::screenshot(&play.machine.screen());
            std::fs::write(path, png).map_err(|error| Report::io("write", path, error))?;
        }
        Ok(())
    }
}
