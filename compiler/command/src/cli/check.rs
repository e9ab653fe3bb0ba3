use super::Console;
use super::args::{self, Game, TargetArg};
use itertools::Itertools;
use terzet::{Checks, Goal, HOST, Project, Report};

/// Report mistakes, without building
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terzet check
  terzet check game.terz --format short")]
pub struct Check {
    #[command(flatten)]
    game: Game,
    /// Check with this target's layer and edition [default: the host, and every edition]
    #[arg(long, short, value_parser = args::target())]
    target: Vec<TargetArg>,
    #[arg(long, value_enum, default_value_t = Format::Full)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the source, on standard error
    Full,
    /// `FILE:LINE:COLUMN: error: MESSAGE`, on standard output
    Short,
    /// One object to a line, on standard output
    Json,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let outcomes = match self.game.open() {
            Ok(project) => {
                let targets = args::chosen(&self.target, &project, &[HOST]);
                let mut projects = vec![project.clone()];
                if self.target.is_empty() && project.edition.is_none() {
                    projects.extend(project.editions().map(|name| project.in_edition(name)));
                }
                let builds = projects.iter().cartesian_product(targets);
                builds.map(|(project, target)| warnings(project, target)).collect()
            }
            Err(report) => vec![Err(report)],
        };
        if outcomes.iter().any(Result::is_err) {
            console.mark_failed();
        }
        let reports = outcomes.into_iter().map(|(Ok(report) | Err(report))| report).collect_vec();
        let findings = reports.iter().flat_map(|report| &report.findings);
        let lines: Vec<String> = match self.format {
            Format::Full => {
                reports.into_iter().for_each(|report| console.warn(report));
                return Ok(());
            }
            Format::Short => findings.map(ToString::to_string).collect(),
            Format::Json => {
                findings.map(|finding| serde_json::json!(finding).to_string()).collect()
            }
        };
        lines.iter().unique().for_each(|line| console.say(line));
        Ok(())
    }
}

fn warnings(project: &Project, target: TargetArg) -> Result<Report, Report> {
    let loaded = project.load(target)?;
    Ok(loaded.warnings(&loaded.lower(Goal::Check, Checks::All)?))
}
