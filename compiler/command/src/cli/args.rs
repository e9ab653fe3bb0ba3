//! Arguments that several commands take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::{Path, PathBuf};
use terzet::{Checks, Project, Reads, Report, TARGETS};
use terzet_backend::Target;

pub type TargetArg = &'static dyn Target;

#[derive(clap::Args)]
pub struct Game {
    /// A `.terz` file, or a game's folder
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// Use this edition from the game's `terzet.toml`
    #[arg(long, value_name = "NAME")]
    edition: Option<String>,
    /// Give an `option` a value
    #[arg(long, value_name = "OPTION=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct Checking {
    /// Stop at an index out of range, a division by zero or a failed assertion, and print logs
    #[arg(long)]
    checked: bool,
}

impl Game {
    pub fn open(&self) -> Result<Project, Report> {
        self.options.open(&self.path)
    }

    pub fn open_noting(&self, reads: &Reads) -> Result<Project, Report> {
        Project::open_noting(&self.path, reads).map(|project| self.options.apply(project))
    }
}

impl Options {
    pub fn open(&self, path: &Path) -> Result<Project, Report> {
        Project::open(path).map(|project| self.apply(project))
    }

    fn apply(&self, mut project: Project) -> Project {
        project.edition.clone_from(&self.edition);
        project.settings.clone_from(&self.set);
        project
    }
}

impl Checking {
    pub fn checks(&self, target: TargetArg) -> Checks {
        if self.checked { Checks::All } else { usual_checks(target) }
    }
}

/// The host always checks.
pub fn usual_checks(target: TargetArg) -> Checks {
    if target.name() == terzet::HOST.name() { Checks::All } else { Checks::Assertions }
}

pub fn target() -> impl TypedValueParser<Value = TargetArg> {
    PossibleValuesParser::new(TARGETS.iter().map(|target| target.name()))
        .map(|name| terzet::target_named(&name).expect("it is a possible value"))
}

/// The targets that were named, or else the usual ones that the edition is meant for.
pub fn chosen(named: &[TargetArg], project: &Project, usual: &[TargetArg]) -> Vec<TargetArg> {
    if named.is_empty() { project.targets(usual) } else { named.to_vec() }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected OPTION=VALUE")?;
    Ok((name.into(), value.into()))
}
