//! A game's modules, with all that is known of them before a goal is chosen.

mod artwork;
mod assembly;
mod conditional;
mod damage;
mod derived;
mod ink;
mod layer;
mod load;
mod material;
mod notation;
mod options;
mod resolve;
mod shapes;
mod sheet;
mod songs;
mod spread;
mod strokes;

pub use assembly::AssemblyFiles;
pub use load::{Files, load};
pub use material::{Material, Wanted};
pub use resolve::{Link, Mentions};

use crate::errors::{Error, Problem, nearest};
use conditional::{Conditionals, Presence};
use cranelift_entity::{PrimaryMap, entity_impl};
use damage::Damage;
use indexmap::IndexMap;
use resolve::Resolution;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::sync::Arc;
use terzet_ir::Span;
use terzet_ir::art::Artwork;
use terzet_syntax::ast::{Item, ItemKind, Name};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(u32);
entity_impl!(ItemId, "item");

/// The names that need no declaration.
pub const BUILT_IN: [&str; 19] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "bool", "f40", "str", "Art", "len", "assert", "opaque",
    "every", "declared", "log", "min", "max", "abs",
];

/// Built in too, but never what a slip was meant to be.
const SELDOM_MEANT: [&str; 19] = [
    "u1",
    "u2",
    "u3",
    "u4",
    "u5",
    "u6",
    "u7",
    "i2",
    "i3",
    "i4",
    "i5",
    "i6",
    "i7",
    "may_show",
    "is_constant",
    "stored",
    "stored_bytes",
    "stored_layout",
    "game_name",
];

pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.into_iter().chain(SELDOM_MEANT).find(|built_in| *built_in == name)
}

#[derive(Default)]
pub struct Modules {
    /// The machine whose layer this is.
    pub(crate) target: &'static str,
    pub(crate) game: String,
    modules: PrimaryMap<ModuleId, Module>,
    /// Also those in the arms that are not taken.
    items: PrimaryMap<ItemId, Declaration>,
    conditionals: Conditionals,
    /// The library's modules, by name.
    library: FxHashMap<Arc<str>, ModuleId>,
    /// All that the source mentions.
    pub(crate) material: Material,
    /// No more modules will be loaded.
    has_all_modules: bool,
    pub(crate) resolution: Resolution,
    pub(crate) damage: Damage,
    /// The options of the library and of every machine's layer.
    pub(crate) library_options: Vec<&'static str>,
    /// The options that the game declares in every build.
    own_options: FxHashSet<Arc<str>>,
    /// Linked files, and the modules that name them.
    pub(crate) links: Vec<(u32, ModuleId)>,
    pub assembly_files: AssemblyFiles,
    /// Errors and warnings that hold whatever is lowered.
    pub(crate) findings: Vec<Error>,
}

struct Declaration {
    home: ModuleId,
    item: Item,
    presence: Presence,
    /// The `if` in which it stands.
    parent: Option<ItemId>,
}

#[derive(Default)]
struct Module {
    name: Arc<str>,
    /// Its number among the sources.
    file: u32,
    comments: Vec<Span>,
    library: bool,
    /// The module `pictures`, whose names come from a machine's converter.
    converted: bool,
    names: IndexMap<Arc<str>, Entry, FxBuildHasher>,
    /// The modules whose declarations stand in for those that it lacks, in order.
    fallbacks: Vec<ModuleId>,
    /// The items that stand in an `if`, by name.
    conditional: FxHashMap<Arc<str>, Vec<ItemId>>,
    /// The art that each character stands for in the module's rooms.
    symbols: FxHashMap<char, ItemId>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The declaration or the `use`.
    item: ItemId,
    /// The module that a `use` names.
    source: Option<ModuleId>,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Item(ItemId),
    Module(ModuleId),
    /// A constant that the machine's converter may supply.
    Converted,
    /// It is declared only in arms that are not taken, and here first.
    LeftOut(ItemId),
    /// It is declared here, under an `if` that loading has yet to decide.
    Undecided(ItemId),
}

impl Modules {
    pub(crate) const ROOT: ModuleId = ModuleId(0);

    pub fn artwork(&self) -> &Artwork {
        &self.material.artwork
    }

    pub fn has_main(&self) -> bool {
        self.function(Modules::ROOT, "main").is_some()
    }

    /// The files that `link` items name. The float kernels are long, and few programs need them.
    pub fn assembly(&self, with_floats: bool) -> Vec<u32> {
        let links = self.links.iter().filter(|link| with_floats || !self.is_float_library(link.1));
        links.map(|&(file, _)| file).collect()
    }

    /// The items of this build.
    pub(crate) fn items(&self) -> impl Iterator<Item = ItemId> + use<'_> {
        self.items.iter().filter(|(_, it)| it.presence == Presence::Present).map(|(id, _)| id)
    }

    /// The game's items in the arms that are not taken.
    pub(crate) fn left_out(&self) -> impl Iterator<Item = ItemId> + use<'_> {
        self.items
            .keys()
            .filter(|&id| self.items[id].presence == Presence::Absent && !self.in_library(id))
    }

    pub(crate) fn file(&self, module: ModuleId) -> u32 {
        self.modules[module].file
    }

    pub(crate) fn module_in(&self, file: u32) -> Option<ModuleId> {
        self.modules.keys().find(|&module| self.file(module) == file)
    }

    pub(crate) fn comments(&self, module: ModuleId) -> &[Span] {
        &self.modules[module].comments
    }

    pub(crate) fn item(&self, item: ItemId) -> &Item {
        &self.items[item].item
    }

    pub(crate) fn home(&self, item: ItemId) -> ModuleId {
        self.items[item].home
    }

    pub(crate) fn is_library(&self, module: ModuleId) -> bool {
        self.modules[module].library
    }

    pub(crate) fn module_name(&self, module: ModuleId) -> &str {
        &self.modules[module].name
    }

    pub(crate) fn in_library(&self, item: ItemId) -> bool {
        self.is_library(self.home(item))
    }

    pub(crate) fn library_module(&self, name: &str) -> Option<ModuleId> {
        self.library.get(name).copied()
    }

    pub(crate) fn library_item(&self, module: &str, name: &str) -> Option<ItemId> {
        let meaning = self.member(self.library_module(module)?, name)?;
        if let Meaning::Item(item) = meaning { Some(item) } else { None }
    }

    pub(crate) fn game_module(&self, name: &str) -> Option<ModuleId> {
        self.modules.keys().find(|&id| !self.is_library(id) && &*self.modules[id].name == name)
    }

    pub(crate) fn has_attribute(&self, item: ItemId, name: &str) -> bool {
        self.item(item).attributes.iter().any(|attribute| &*attribute.text == name)
    }

    /// The item's name, after its module's unless that is the root.
    pub(crate) fn path(&self, item: ItemId) -> String {
        let name = &self.item(item).name.text;
        match self.home(item) {
            Modules::ROOT => name.to_string(),
            module => format!("{}.{name}", self.modules[module].name),
        }
    }

    /// What `module.name` means.
    pub(crate) fn member(&self, mut module: ModuleId, name: &str) -> Option<Meaning> {
        // Modules that take a name from each other would go round for ever.
        for _ in 0..self.modules.len() {
            if self.modules[module].converted {
                return Some(Meaning::Converted);
            }
            let Some(entry) = self.modules[module].names.get(name) else {
                return self.fallback_member(module, name);
            };
            match (&self.item(entry.item).kind, entry.source) {
                (ItemKind::Use { from: Some(_) }, Some(source)) => module = source,
                (_, Some(source)) => return Some(Meaning::Module(source)),
                (_, None) => return Some(Meaning::Item(entry.item)),
            }
        }
        None
    }

    fn fallback_member(&self, module: ModuleId, name: &str) -> Option<Meaning> {
        let own = self.conditional_member(module, name);
        if matches!(own, Some(Meaning::Undecided(_))) {
            return own;
        }
        let mut others = self.modules[module].fallbacks.iter();
        others.find_map(|&other| self.declared_in(other, name)).or(own)
    }

    /// What a module itself declares, or may yet.
    fn declared_in(&self, module: ModuleId, name: &str) -> Option<Meaning> {
        match self.modules[module].names.get(name) {
            Some(entry) => entry.source.is_none().then_some(Meaning::Item(entry.item)),
            None => self
                .conditional_member(module, name)
                .filter(|it| matches!(it, Meaning::Undecided(_))),
        }
    }

    /// The function that `module.name` names.
    pub(crate) fn function(&self, module: ModuleId, name: &str) -> Option<ItemId> {
        let Meaning::Item(item) = self.member(module, name)? else { return None };
        matches!(self.item(item).kind, ItemKind::Function(_)).then_some(item)
    }

    /// What `name` means inside `module`.
    pub(crate) fn lookup(&self, module: ModuleId, name: &str) -> Option<Meaning> {
        let own = self.member(module, name);
        let is_free = own.is_none()
            || matches!(own, Some(Meaning::LeftOut(_)))
                && !self.modules[module].names.contains_key(name);
        if !is_free {
            return own;
        }
        let shared = self.library_module("prelude").and_then(|prelude| self.member(prelude, name));
        shared.or(own.filter(|_| built_in(name).is_none()))
    }

    pub(crate) fn names(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        self.modules[module].names.keys().map(|name| &**name)
    }

    /// The module's own names, and then the prelude's.
    pub(crate) fn visible_names(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        [module].into_iter().chain(self.library_module("prelude")).flat_map(|id| self.names(id))
    }

    pub(crate) fn unknown_name<'a>(
        &'a self,
        module: ModuleId,
        name: &str,
        locals: impl Iterator<Item = &'a str>,
    ) -> Problem {
        let visible = locals.chain(self.visible_names(module)).chain(BUILT_IN);
        let is_game = |other: &ModuleId| !self.is_library(*other);
        let mut others = self.modules.keys().filter(is_game);
        let elsewhere = others.find(|&other| self.modules[other].names.contains_key(name));
        let variant = self.visible_names(module).find_map(|owner| {
            let Meaning::Item(item) = self.lookup(module, owner)? else { return None };
            let ItemKind::Enum(declared) = &self.item(item).kind else { return None };
            let has_it = declared.variants.iter().any(|variant| &*variant.name.text == name);
            has_it.then(|| format!("{owner}.{name}"))
        });
        Problem::UnknownName {
            name: name.to_string(),
            near: variant.or_else(|| nearest(name, visible)),
            module: elsewhere.map(|other| self.modules[other].name.to_string()),
        }
    }

    pub(crate) fn unknown_member(&self, module: ModuleId, name: &Name) -> Problem {
        let owner = format!("the module `{}`", self.modules[module].name);
        Problem::no_member(owner, &name.text, self.names(module))
    }
}
