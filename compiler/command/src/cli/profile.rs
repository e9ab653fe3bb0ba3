use super::Console;
use super::args::{self, Game, TargetArg};
use std::path::PathBuf;
use terzet::{DEFAULT_SEED, Report};

const IDLE_TICKS: u64 = 300;

/// Show where a replay's cycles go, and its worst tick against the machine's budget
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terzet profile --target schip
  terzet profile --target vectrex --input boss.input --top 30")]
pub struct Profile {
    #[command(flatten)]
    game: Game,
    /// Play on this target
    #[arg(long, short, value_parser = args::target())]
    target: TargetArg,
    /// Take the keys from this file [default: `EDITION.input` or `replay.input` beside the game, or no keys]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Stop after this many ticks [default: the length of the input, or 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    ticks: Option<u64>,
    /// Start the random generator here
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u16,
    /// Show this many functions and lines
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
}

impl Profile {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let project = self.game.open()?;
        let input = self.input.or(project.usual_input(self.target));
        let replay = input.as_ref().map(terzet::read_replay).transpose()?.unwrap_or_default();
        let ticks = self.ticks.or(Some(replay.ticks()).filter(|&n| n > 0)).unwrap_or(IDLE_TICKS);
        let profile = project.load(self.target)?.profile(&replay, ticks, self.seed)?;

        console.warn(profile.built.warnings.clone());
        replay.check(&profile.built)?.into_iter().for_each(|warning| console.warn(warning));
        let keys = input.map_or("no keys down".into(), |path| path.display().to_string());
        console.say(format!("{} on {}, with {keys}\n", project.name, self.target.name()));
        console.show(profile.text(self.top));
        if let Some(warning) = profile.warning {
            console.warn(Report::warning(warning));
        }
        Ok(())
    }
}
