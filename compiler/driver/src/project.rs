//! A game's files and settings.

use crate::manifest::Manifest;
use crate::targets::appearance;
use crate::{FileSystem, Loaded, MemoryFiles, Report};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use terzet_backend::Target;
use terzet_check::Modules;
use terzet_check::analysis::Analysis;
use terzet_ir::art::Canvas;

/// Takes each line that a running game logs.
pub type Log = fn(&str);

#[derive(Clone, Debug)]
pub struct Project {
    /// Names the output files.
    pub name: String,
    /// The module that holds `main`.
    pub root: PathBuf,
    /// Overrules the edition that the manifest gives each target.
    pub edition: Option<String>,
    /// Values of options, which overrule the edition's.
    pub settings: Vec<(String, String)>,
    pub log: Log,
    manifest: Manifest,
    files: Arc<dyn FileSystem>,
}

impl Project {
    pub fn new(
        name: &str,
        root: &Path,
        files: impl FileSystem + 'static,
    ) -> Result<Project, Report> {
        Ok(Project {
            name: name.into(),
            root: root.into(),
            edition: None,
            settings: Vec::new(),
            log: |_| {},
            manifest: Manifest::beside(root, &files)?,
            files: Arc::new(files),
        })
    }

    pub fn from_source(name: &str, text: impl Into<String>) -> Project {
        Project::from_modules(name, text, [("", ""); 0])
    }

    /// The root's name and text, and those of the other modules.
    pub fn from_modules(
        name: &str,
        text: impl Into<String>,
        others: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
    ) -> Project {
        let path = |name: &str| PathBuf::from(format!("{name}.terz"));
        let others = others.into_iter().map(|(name, text)| (path(name.as_ref()), text.into()));
        let files: MemoryFiles = others.chain([(path(name), text.into())]).collect();
        Project::new(name, &path(name), files).expect("it has no manifest to be wrong")
    }

    pub fn editions(&self) -> impl Iterator<Item = &str> {
        self.manifest.editions()
    }

    pub fn in_edition(&self, name: &str) -> Project {
        Project { edition: Some(name.into()), ..self.clone() }
    }

    pub fn edition_for(&self, target: &dyn Target) -> Option<&str> {
        self.edition.as_deref().or(self.manifest.default_edition(target.name()))
    }

    /// Those of `all` that the edition is meant for. The host has room for any.
    pub fn targets(&self, all: &[&'static dyn Target]) -> Vec<&'static dyn Target> {
        let suits = |target: &&dyn Target| {
            let is_meant = |edition| self.manifest.is_meant_for(edition, target.name());
            target.name() == crate::HOST.name() || self.edition_for(*target).is_none_or(is_meant)
        };
        all.iter().copied().filter(suits).collect()
    }

    /// Where the game keeps the replay of a target's edition, if it has one.
    pub fn usual_input(&self, target: &dyn Target) -> Option<PathBuf> {
        let names = self.edition_for(target).into_iter().chain(["replay"]);
        let mut paths = names.map(|name| self.root.with_file_name(format!("{name}.input")));
        paths.find(|path| !matches!(self.files.read_optional(path), Ok(None)))
    }

    /// Reads and parses the game, with the library and the target's layer.
    pub fn load(&self, target: &'static dyn Target) -> Result<Loaded, Report> {
        Loaded::new(self, target, &ProjectFiles { project: self, target })?.unless_damaged()
    }

    /// Checks the game for an editor. Mistakes in the source are part of the answer, so this
    /// fails only for a wrong edition, or art that the target cannot show.
    pub fn analyse(&self, target: &'static dyn Target) -> Result<Analysis, Report> {
        Loaded::new(self, target, &ProjectFiles { project: self, target }).map(Loaded::analyse)
    }

    /// The edition's values of options, and then those that overrule them.
    pub(crate) fn all_settings(
        &self,
        target: &dyn Target,
    ) -> Result<Vec<(String, String)>, Report> {
        let mut options = self.manifest.options(self.edition_for(target))?;
        options.extend(self.settings.iter().cloned());
        Ok(options.into_iter().collect())
    }

    /// One module of a game, taken alone, may lack some of the options that the editions set.
    pub(crate) fn options(
        &self,
        target: &dyn Target,
        modules: &Modules,
    ) -> Result<Vec<(String, String)>, Report> {
        let is_typed = |name: &String| self.settings.iter().any(|setting| setting.0 == *name);
        let mut options = self.all_settings(target)?;
        options
            .retain(|(name, _)| modules.has_main() || modules.has_option(name) || is_typed(name));
        Ok(options)
    }
}

struct ProjectFiles<'a> {
    project: &'a Project,
    target: &'static dyn Target,
}

impl terzet_check::Files for ProjectFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.project.files.read_text(path)
    }

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.project.files.read(path)
    }

    fn included_by(&self, assembly: &str) -> Vec<String> {
        self.target.included_files(assembly)
    }

    fn library_options(&self) -> Vec<&'static str> {
        terzet_runtime::options()
    }

    fn target(&self) -> &'static str {
        self.target.name()
    }

    fn key_names(&self, canvas: Canvas) -> [[&'static str; 8]; 2] {
        appearance(self.target, canvas).keys
    }

    fn game_name(&self) -> &str {
        &self.project.name
    }

    fn machine_with(&self, module: &str) -> Option<&'static str> {
        terzet_runtime::machine_with(module)
    }

    fn library(&self, file_name: &str) -> Option<&'static str> {
        terzet_runtime::file(self.target.name(), file_name)
    }
}
