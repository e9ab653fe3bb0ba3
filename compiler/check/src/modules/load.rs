//! Reads and parses the root file and all that it uses.

use super::conditional::Presence;
use super::sheet::Sheet;
use super::{
    Entry, ItemId, Meaning, Module, ModuleId, Modules, artwork, layer, resolve, shapes, songs,
};
use crate::errors::{Error, MAX_REPORTS, Problem, Rule};
use crate::program::chosen_canvas;
use crate::{Limit, Sources};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use terzet_ir::Span;
use terzet_ir::art::Canvas;
use terzet_syntax::Parsed;
use terzet_syntax::ast::{Image, Item, ItemKind, Name};
use terzet_syntax::prompts::KeyNames;

pub trait Files {
    fn read(&self, path: &Path) -> io::Result<String>;

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names of the files that this linked assembly may include.
    fn included_by(&self, _assembly: &str) -> Vec<String> {
        Vec::new()
    }

    /// A file of the machine's layer, or else of the portable library.
    fn library(&self, file_name: &str) -> Option<&'static str>;

    /// The options of the library and of every machine's layer. A game may set them on any machine.
    fn library_options(&self) -> Vec<&'static str>;

    /// The name of the machine whose layer `library` gives.
    fn target(&self) -> &'static str;

    /// What players press on the machine that shows this canvas.
    fn key_names(&self, _: Canvas) -> KeyNames {
        KeyNames::default()
    }

    /// Saves are marked with it.
    fn game_name(&self) -> &str {
        ""
    }

    /// The one machine that offers games a module of this name.
    fn machine_with(&self, module: &str) -> Option<&'static str>;
}

/// It goes on after errors: see [`Modules::is_damaged`].
///
/// `settings` are the names of options and their values, which may choose among declarations.
pub fn load(
    root: &Path,
    files: &dyn Files,
    settings: &[(String, String)],
    sources: &mut Sources,
) -> Modules {
    let mut loader = Loader {
        folder: root.parent().unwrap_or(Path::new("")),
        files,
        sources,
        modules: Modules {
            target: files.target(),
            game: files.game_name().into(),
            ..Modules::default()
        },
        game: FxHashMap::default(),
        sheets: FxHashMap::default(),
        pending: VecDeque::new(),
    };
    let text = files.read(root).unwrap_or_else(|error| {
        loader.give_up(unreadable(Span::default(), root, &error));
        String::new()
    });
    let name = root.file_stem().unwrap_or_default().to_string_lossy();
    loader.add(name.into(), root, &text, false);
    for name in ["prelude", "layer", "arithmetic", "operators", "slots", "float_kernels"] {
        loader.library_module(name);
    }
    loader.declare_pending();
    layer::give_defaults(&mut loader.modules);
    let modules = &loader.modules;
    let own_options = modules.options().filter(|&id| !modules.in_library(id));
    loader.modules.own_options = own_options.map(|id| modules.item(id).name.text.clone()).collect();
    loader.decide_conditionals(settings);
    if !loader.modules.damage.is_fatal {
        loader.choose_canvas(settings);
    }
    if !loader.modules.damage.is_fatal {
        loader.cut_out_pictures();
        layer::check(&loader.modules, loader.sources).into_iter().for_each(|it| loader.give_up(it));
    }
    let mut modules = loader.modules;
    (modules.library_options, modules.has_all_modules) = (files.library_options(), true);
    modules.resolve();
    if modules.damage.is_fatal {
        return modules;
    }
    artwork::gather(&mut modules);
    let errors = shapes::gather(&mut modules, settings).err().unwrap_or_default();
    modules.add_damage(errors);
    let errors = songs::gather(&mut modules, settings).err().unwrap_or_default();
    modules.add_damage(errors);
    let resolution = &mut modules.resolution;
    modules.findings.append(&mut resolution.findings);
    modules.findings.extend(resolution.excess_text.map(|span| Error::new(span, Limit::TextBytes)));
    let findings = std::mem::take(&mut modules.findings).into_iter();
    let findings = findings.chain(resolve::unused_items(&modules)).chain(only_logged(&modules));
    modules.findings = findings.filter(|error| !modules.is_echo(error)).collect();
    modules
}

/// Art and strings that the game would hold only for the sake of a `log`.
fn only_logged(modules: &Modules) -> impl Iterator<Item = Error> {
    let (resolution, material) = (&modules.resolution, &modules.material);
    let is_kept = |art| resolution.used.contains(art) || material.pictures.contains(art);
    let art = resolution.logged_art.iter().filter(move |(art, _)| !is_kept(art)).map(|it| it.1);
    let texts = resolution.logged_texts.iter();
    let texts = texts.filter(|(text, _)| !text.is_empty() && !material.texts.contains(text));
    let missing = art.chain(texts.map(|it| it.1)).unique().take(MAX_REPORTS);
    missing.map(|span| Error::new(span, Rule::OnlyLogged))
}

fn unreadable(span: Span, path: &Path, error: &io::Error) -> Error {
    let path = path.display().to_string();
    Error::new(span, Problem::Unreadable { path, reason: error.to_string() })
}

pub(super) struct Loader<'a> {
    folder: &'a Path,
    pub files: &'a dyn Files,
    pub sources: &'a mut Sources,
    pub modules: Modules,
    /// The game's own modules, by name.
    game: FxHashMap<Arc<str>, ModuleId>,
    /// The image files so far, by name. One that could not be read has been reported.
    sheets: FxHashMap<Arc<str>, Option<Sheet>>,
    pending: VecDeque<(ModuleId, Vec<Item>)>,
}

impl Loader<'_> {
    pub fn report(&mut self, error: Error) {
        let damage = &mut self.modules.damage;
        damage.is_fatal |= error.machine().is_some() || damage.errors.len() >= MAX_REPORTS;
        let is_known =
            error.span.is_known() && damage.errors.iter().any(|it| it.span == error.span);
        if !is_known && (damage.errors.len() < MAX_REPORTS || error.machine().is_some()) {
            damage.errors.push(error);
        }
    }

    /// Reports an error after which nothing more is checked.
    pub fn give_up(&mut self, error: Error) {
        self.report(error);
        self.modules.damage.is_fatal = true;
    }

    fn add(&mut self, name: Arc<str>, path: &Path, mut text: &str, library: bool) -> ModuleId {
        if text.len() > Limit::FileBytes.value() {
            let path = path.display().to_string();
            self.give_up(Error::new(Span::default(), Problem::FileTooLarge { path }));
            text = "";
        }
        let file = self.sources.add(path, text, library);
        let Parsed { items, comments, errors, damaged, is_abandoned } =
            terzet_syntax::parse(file, self.sources.text(file));
        errors.into_iter().for_each(|error| self.report(error.into()));
        let damage = &mut self.modules.damage;
        damage.is_fatal |= is_abandoned || library && !damaged.is_empty();
        damaged.into_iter().for_each(|span| damage.add_text(span, self.sources.text(file)));

        let converted = library && &*name == "pictures";
        let module =
            Module { name: name.clone(), file, comments, library, converted, ..Module::default() };
        let module = self.modules.modules.push(module);
        if library { &mut self.modules.library } else { &mut self.game }.insert(name, module);
        self.pending.push_back((module, items));
        module
    }

    fn library_module(&mut self, name: &str) -> Option<ModuleId> {
        self.modules.library_module(name).or_else(|| {
            let file_name = format!("{name}.terz");
            // The machine's converter supplies this module's names.
            let fallback = (name == "pictures").then_some("");
            let text = self.files.library(&file_name).or(fallback)?;
            Some(self.add(name.into(), &Path::new("library").join(file_name), text, true))
        })
    }

    pub fn path_of(&self, module: &str) -> PathBuf {
        self.folder.join(format!("{module}.terz"))
    }

    /// Finds the module that `user` means by `name`, or reports why not.
    fn find(&mut self, user: ModuleId, name: &Name) -> Option<ModuleId> {
        let known = self.game.get(&name.text).copied();
        let path = self.path_of(&name.text);
        if !self.modules.is_library(user) && known != Some(user) {
            if known.is_some() {
                return known;
            }
            if self.game.len() == Limit::Modules.value() {
                self.give_up(Error::new(name.span, Limit::Modules));
                return None;
            }
            match self.files.read(&path) {
                Ok(text) => return Some(self.add(name.text.clone(), &path, &text, false)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    self.report(unreadable(name.span, &path, &error));
                    return None;
                }
            }
        }
        let found = self.library_module(&name.text);
        if found.is_none() {
            let (what, target) = (format!("the module `{}`", name.text), self.modules.target);
            let problem = match self.files.machine_with(&name.text) {
                Some(machine) => Problem::OtherMachine { what, target, machine },
                None => Problem::NoModule(name.text.to_string()),
            };
            self.report(Error::new(name.span, problem));
        }
        found
    }

    fn link(&mut self, module: ModuleId, name: &Name) {
        let library = self.modules.is_library(module);
        let path = if library { Path::new("library") } else { self.folder }.join(&*name.text);
        match self.modules.assembly_files.read(&path, library, self.files, self.sources) {
            Ok(file) => self.modules.links.push((file, module)),
            Err(error) => self.report(unreadable(name.span, &path, &error)),
        }
    }

    /// Adds the module that shows the game's canvas to the machine's layer.
    fn choose_canvas(&mut self, settings: &[(String, String)]) {
        // On the wrong canvas, little of the game would make sense.
        let setter = self.modules.member(Modules::ROOT, "CANVAS");
        self.modules.damage.is_fatal |=
            matches!(setter, Some(Meaning::Item(it)) if self.modules.is_invalid(it));
        self.modules.resolve();
        let (canvas, span) = match chosen_canvas(&self.modules, settings) {
            Ok(chosen) => chosen,
            Err(errors) => {
                self.modules.damage.is_fatal = true;
                return errors.into_iter().for_each(|error| self.report(error));
            }
        };
        self.modules.material.artwork.canvas = canvas;
        self.modules.material.key_names = self.files.key_names(canvas);
        if let Some(module) = self.library_module(canvas.name()) {
            self.declare_pending();
            layer::add_canvas(&mut self.modules, module);
            self.decide_conditionals(settings);
        } else if canvas != Canvas::Calculator {
            let (what, target) = (format!("the canvas `{canvas:?}`"), self.modules.target);
            let machine = self.files.machine_with(canvas.name()).unwrap_or("the host");
            self.report(Error::new(span, Problem::OtherMachine { what, target, machine }));
        }
    }

    fn cut_out_pictures(&mut self) {
        for id in self.modules.items().collect_vec() {
            let ItemKind::Art { image: Some(image), .. } = &self.modules.item(id).kind else {
                continue;
            };
            let cut = self.cut_out(&image.clone());
            match (cut, &mut self.modules.items[id].item.kind) {
                (Some(cut), ItemKind::Art { rows, .. }) => *rows = cut,
                _ => self.modules.invalidate(id),
            }
        }
    }

    /// The rows of a picture from a file, unless an error has been reported.
    fn cut_out(&mut self, image: &Image) -> Option<Vec<Name>> {
        let Image { ref file, span, .. } = *image;
        if !self.sheets.contains_key(&file.text) {
            let path = self.folder.join(&*file.text);
            let bytes = self.files.read_bytes(&path);
            let sheet = bytes.and_then(|bytes| Sheet::decode(&bytes).map_err(io::Error::other));
            let sheet = sheet.map_err(|error| self.report(unreadable(file.span, &path, &error)));
            self.sheets.insert(file.text.clone(), sheet.ok());
        }
        let rows = self.sheets[&file.text].as_ref()?.cut(image, self.modules.artwork().canvas);
        let rows = rows.map_err(|problem| self.report(Error::new(span, problem))).ok()?;
        Some(rows.into_iter().map(|row| Name { text: row.into(), span }).collect())
    }

    pub fn declare_pending(&mut self) {
        while let Some((module, items)) = self.pending.pop_front() {
            for item in items {
                let id = self.number(module, item, None);
                self.declare(id);
            }
        }
    }

    /// Makes an item part of the build, and reads the files that it names.
    pub fn declare(&mut self, id: ItemId) {
        self.modules.items[id].presence = Presence::Present;
        let (module, item) = (self.modules.home(id), self.modules.item(id));
        let (name, mut source) = (item.name.clone(), None);
        match &item.kind {
            ItemKind::Use { from } => {
                source = self.find(module, &from.as_ref().unwrap_or(&name).clone());
                if source.is_none() {
                    self.modules.invalidate(id);
                }
            }
            ItemKind::Link => self.link(module, &name),
            ItemKind::If(_) => self.open_conditional(id),
            ItemKind::Invalid(_) => self.modules.damage.note_invalid_item(),
            _ => {}
        }
        if let Some((symbol, _)) = self.modules.symbol(id) {
            self.modules.modules[module].symbols.insert(symbol, id);
        }
        if self.modules.item(id).declares_name() {
            self.bind(module, name, id, source);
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
