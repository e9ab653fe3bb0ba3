use super::Console;
use super::args::{self, Game, TargetArg};
use terzet::{Checks, Goal, HOST, Report};

/// Report mistakes, without building
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    game: Game,
    /// Check with this target's layer and edition [default: host]
    #[arg(long, short, value_parser = args::target())]
    target: Vec<TargetArg>,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let project = self.game.open()?;
        for target in args::chosen(&self.target, &project, &[HOST]) {
            let loaded = project.load(target)?;
            console.warn(loaded.warnings(&loaded.lower(Goal::Check, Checks::All)?));
        }
        Ok(())
    }
}
