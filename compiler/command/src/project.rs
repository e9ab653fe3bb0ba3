//! A game's files and settings.

use crate::manifest::{self, Manifest};
use crate::{Loaded, Reads, Report};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use terzet_backend::Target;
use terzet_check::Modules;

const MAIN: &str = "main.terz";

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
    manifest: Manifest,
    /// The files of a project that is not on disk.
    texts: BTreeMap<PathBuf, String>,
    reads: Reads,
}

impl Project {
    /// Opens a `.terz` file, or a folder that holds `main.terz` or only one `.terz` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Project, Report> {
        Project::open_noting(path.as_ref(), &Reads::default())
    }

    /// Also notes every file that this or a later build looks for.
    pub fn open_noting(path: &Path, reads: &Reads) -> Result<Project, Report> {
        let root = if path.is_dir() { root_of_folder(path) } else { Ok(path.to_owned()) };
        let root = root.inspect_err(|_| reads.note(path))?;
        reads.note(&root);
        reads.note(&root.with_file_name(manifest::FILE_NAME));
        let whole = root.canonicalize().map_err(|error| Report::io("read", &root, error))?;
        let folder_name = whole.parent().and_then(Path::file_name).filter(|_| root.ends_with(MAIN));
        let name =
            folder_name.or(root.file_stem()).unwrap_or_default().to_string_lossy().into_owned();
        let manifest = Manifest::beside(&root)?;
        Ok(Project {
            name,
            root,
            edition: None,
            settings: Vec::new(),
            manifest,
            texts: BTreeMap::new(),
            reads: reads.clone(),
        })
    }

    pub fn from_source(name: &str, text: impl Into<String>) -> Project {
        Project {
            name: name.into(),
            root: format!("{name}.terz").into(),
            edition: None,
            settings: Vec::new(),
            manifest: Manifest::default(),
            texts: BTreeMap::new(),
            reads: Reads::default(),
        }
        .with_module(name, text)
    }

    /// Adds a module to a project that is not on disk.
    pub fn with_module(mut self, name: &str, text: impl Into<String>) -> Project {
        self.texts.insert(format!("{name}.terz").into(), text.into());
        self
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
        names.map(|name| self.root.with_file_name(format!("{name}.input"))).find(|it| it.exists())
    }

    /// Reads and parses the game, with the library and the target's layer.
    pub fn load(&self, target: &'static dyn Target) -> Result<Loaded, Report> {
        Loaded::new(self, target, &ProjectFiles { project: self, target })
    }

    /// One module of a game, taken alone, may lack some of the options that the editions set.
    pub(crate) fn options(
        &self,
        target: &dyn Target,
        modules: &Modules,
    ) -> Result<Vec<(String, String)>, Report> {
        let mut options = self.manifest.options(self.edition_for(target))?;
        options.retain(|name, _| modules.has_main() || modules.has_option(name));
        options.extend(self.settings.iter().cloned());
        Ok(options.into_iter().collect())
    }
}

fn root_of_folder(folder: &Path) -> Result<PathBuf, Report> {
    if folder.join(MAIN).exists() {
        return Ok(folder.join(MAIN));
    }
    let entries = folder.read_dir().map_err(|error| Report::io("read", folder, error))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let sources: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "terz")).collect();
    <[PathBuf; 1]>::try_from(sources).map(|[only]| only).map_err(|_| {
        let message = format!("the folder `{}` has no `{MAIN}`", folder.display());
        Report::with_help(message, "name a game's folder, or a `.terz` file")
    })
}

struct ProjectFiles<'a> {
    project: &'a Project,
    target: &'static dyn Target,
}

impl terzet_check::Files for ProjectFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        if self.project.texts.is_empty() {
            self.project.reads.note(path);
            return std::fs::read_to_string(path);
        }
        self.project.texts.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn read_image(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.project.reads.note(path);
        if self.project.texts.is_empty() {
            std::fs::read(path)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn library_options(&self) -> Vec<&'static str> {
        terzet_runtime::options()
    }

    fn library(&self, file_name: &str) -> Option<&'static str> {
        terzet_runtime::file(self.target.name(), file_name)
    }
}
