use super::Console;
use super::args::{self, Checking, Game, TargetArg};
use terzet::{Goal, Report};

/// Show the generated assembly under its source lines, with bytes and cycles
#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    game: Game,
    /// Show this target's code
    #[arg(long, short, value_parser = args::target())]
    target: TargetArg,
    /// Show only this function
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
    /// Show the optimised IR
    #[arg(long)]
    ir: bool,
    #[command(flatten)]
    checking: Checking,
}

impl Inspect {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let loaded = self.game.open()?.load(self.target)?;
        let built = loaded.build(Goal::Game, self.checking.checks(self.target))?;
        let function = self.function.as_deref();
        let text = if self.ir { built.ir_text(function)? } else { built.listing_text(function)? };
        console.say(text.trim_end());
        Ok(())
    }
}
