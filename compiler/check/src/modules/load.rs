//! Reads and parses the root file and all that it uses.

use super::sheet::Sheet;
use super::{Entry, ItemId, Module, ModuleId, Modules, artwork, names};
use crate::errors::{Error, MAX_REPORTS, Problem, Rule};
use crate::{Limit, Sources};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::Arc;
use terzet_ir::Span;
use terzet_syntax::ast::{Image, Item, ItemKind, Name};

pub trait Files {
    fn read(&self, path: &Path) -> io::Result<String>;

    fn read_image(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// A file of the machine's layer, or else of the portable library.
    fn library(&self, file_name: &str) -> Option<&'static str>;

    /// The options of the library and of every machine's layer. A game may set them on any machine.
    fn library_options(&self) -> Vec<&'static str>;
}

pub fn load(root: &Path, files: &dyn Files, sources: &mut Sources) -> Result<Modules, Vec<Error>> {
    let text = files.read(root).map_err(|error| vec![unreadable(Span::default(), root, &error)])?;
    let mut loader = Loader {
        folder: root.parent().unwrap_or(Path::new("")),
        files,
        sources,
        modules: Modules::default(),
        game: IndexMap::new(),
        sheets: IndexMap::new(),
        pending: VecDeque::new(),
        errors: Vec::new(),
    };
    let name = root.file_stem().unwrap_or_default().to_string_lossy();
    loader.add(name.into(), root, &text, false);
    for name in ["prelude", "arithmetic", "operators", "slots", "float_kernels"] {
        loader.library_module(name);
    }
    while let Some((module, items)) = loader.pending.pop_front() {
        items.into_iter().for_each(|item| loader.declare(module, item));
    }
    let Loader { mut modules, errors, .. } = loader;
    if !errors.is_empty() {
        return Err(errors);
    }
    modules.library_options = files.library_options();
    let survey = names::survey(&modules);
    modules.findings.extend(survey.findings);
    modules.logs = survey.logs;
    modules.has_floats = survey.has_floats;
    modules.mentions = survey.mentions;
    artwork::gather(&mut modules, survey.used.clone(), survey.texts)?;
    let is_kept = |art| survey.used.contains(art) || modules.material.pictures.contains(art);
    let art = survey.logged_art.iter().filter(|(art, _)| !is_kept(art)).map(|it| it.1);
    let texts = survey.logged_texts.iter();
    let texts =
        texts.filter(|(text, _)| !text.is_empty() && !modules.material.texts.contains(text));
    let missing = art.chain(texts.map(|it| it.1)).dedup().take(MAX_REPORTS);
    modules.findings.extend(missing.map(|span| Error::new(span, Rule::OnlyLogged)));
    Ok(modules)
}

fn unreadable(span: Span, path: &Path, error: &io::Error) -> Error {
    let path = path.display().to_string();
    Error::new(span, Problem::Unreadable { path, reason: error.to_string() })
}

struct Loader<'a> {
    folder: &'a Path,
    files: &'a dyn Files,
    sources: &'a mut Sources,
    modules: Modules,
    /// The game's own modules, by name.
    game: IndexMap<Arc<str>, ModuleId>,
    /// The image files so far, by name. One that could not be read has been reported.
    sheets: IndexMap<Arc<str>, Option<Sheet>>,
    pending: VecDeque<(ModuleId, Vec<Item>)>,
    errors: Vec<Error>,
}

impl Loader<'_> {
    fn add(&mut self, name: Arc<str>, path: &Path, text: &str, library: bool) -> ModuleId {
        let converted = library && &*name == "pictures";
        let module = Module { name: name.clone(), library, converted, ..Module::default() };
        let module = self.modules.modules.push(module);
        if library { &mut self.modules.library } else { &mut self.game }.insert(name, module);
        if text.len() > Limit::FileBytes.value() {
            let path = path.display().to_string();
            self.errors.push(Error::new(Span::default(), Problem::FileTooLarge { path }));
            return module;
        }
        let file = self.sources.add(path, text, library);
        match terzet_syntax::parse(file, self.sources.text(file)) {
            Ok(items) => self.pending.push_back((module, items)),
            Err(errors) => self.errors.extend(errors.into_iter().map(Error::from)),
        }
        module
    }

    fn library_module(&mut self, name: &str) -> Option<ModuleId> {
        self.modules.library_module(name).or_else(|| {
            let file_name = format!("{name}.terz");
            // A program that needs nothing from a machine needs no layer.
            let fallback = matches!(name, "machine" | "pictures").then_some("");
            let text = self.files.library(&file_name).or(fallback)?;
            Some(self.add(name.into(), &Path::new("library").join(file_name), text, true))
        })
    }

    /// Finds the module that `user` means by `name`, or reports why not.
    fn find(&mut self, user: ModuleId, name: &Name) -> Option<ModuleId> {
        let known = self.game.get(&name.text).copied();
        let path = self.folder.join(format!("{}.terz", name.text));
        if !self.modules.is_library(user) && known != Some(user) {
            if known.is_some() {
                return known;
            }
            if self.game.len() == Limit::Modules.value() {
                self.errors.push(Error::new(name.span, Limit::Modules));
                return None;
            }
            match self.files.read(&path) {
                Ok(text) => return Some(self.add(name.text.clone(), &path, &text, false)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    self.errors.push(unreadable(name.span, &path, &error));
                    return None;
                }
            }
        }
        let found = self.library_module(&name.text);
        if found.is_none() {
            self.errors.push(Error::new(name.span, Problem::NoModule(name.text.to_string())));
        }
        found
    }

    fn link(&mut self, module: ModuleId, name: &Name) {
        let library = self.modules.is_library(module);
        let path = if library { Path::new("library") } else { self.folder }.join(&*name.text);
        let text = if library {
            self.files.library(&name.text).map(String::from).ok_or(io::ErrorKind::NotFound.into())
        } else {
            self.files.read(&path)
        };
        match text {
            Ok(text) if text.len() > Limit::FileBytes.value() => {
                let path = path.display().to_string();
                self.errors.push(Error::new(name.span, Problem::FileTooLarge { path }));
            }
            Ok(text) => self.modules.links.push((self.sources.add(&path, &text, library), module)),
            Err(error) => self.errors.push(unreadable(name.span, &path, &error)),
        }
    }

    /// The rows of a picture from a file, or none after an error.
    fn cut_out(&mut self, &Image { ref file, part, span }: &Image) -> Vec<Name> {
        let sheet = self.sheets.entry(file.text.clone()).or_insert_with(|| {
            let path = self.folder.join(&*file.text);
            let bytes = self.files.read_image(&path);
            let sheet = bytes.and_then(|bytes| Sheet::decode(&bytes).map_err(io::Error::other));
            sheet.map_err(|error| self.errors.push(unreadable(file.span, &path, &error))).ok()
        });
        match sheet.as_ref().map(|sheet| sheet.cut(part)) {
            Some(Ok(rows)) => {
                return rows.into_iter().map(|row| Name { text: row.into(), span }).collect();
            }
            Some(Err(problem)) if self.errors.len() < MAX_REPORTS => {
                self.errors.push(Error::new(span, problem))
            }
            _ => {}
        }
        Vec::new()
    }

    fn declare(&mut self, module: ModuleId, mut item: Item) {
        if let ItemKind::Art { rows, image: Some(image), .. } = &mut item.kind {
            *rows = self.cut_out(image);
        }
        let name = item.name.clone();
        let source = match &item.kind {
            ItemKind::Use { from } => self.find(module, from.as_ref().unwrap_or(&name)),
            ItemKind::Link => {
                self.link(module, &name);
                None
            }
            _ => None,
        };
        let is_named =
            !matches!(item.kind, ItemKind::Link | ItemKind::Strokes { .. } | ItemKind::Test { .. });
        let item = self.modules.items.push((module, item));
        if let Some((symbol, _)) = self.modules.symbol(item) {
            self.modules.modules[module].symbols.insert(symbol, item);
        }
        if is_named {
            self.bind(module, name, item, source);
        }
    }

    fn bind(&mut self, module: ModuleId, name: Name, item: ItemId, source: Option<ModuleId>) {
        let names = &mut self.modules.modules[module].names;
        let first = names.entry(name.text.clone()).or_insert(Entry { item, source }).item;
        if first != item && self.modules.findings.len() < MAX_REPORTS {
            let first = self.modules.item(first).name.span;
            let problem = Problem::Duplicate { name: name.text.to_string(), first };
            self.modules.findings.push(Error::new(name.span, problem));
        }
    }
}
