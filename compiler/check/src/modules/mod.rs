//! A game's modules, with all that is known of them before a machine is chosen.

mod artwork;
mod load;
mod material;
mod names;
mod sheet;
mod strokes;

pub use load::{Files, load};
pub use material::{Material, Wanted};
pub use names::Mentions;

use crate::errors::{Error, Problem, nearest};
use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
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
const SELDOM_MEANT: [&str; 14] =
    ["u1", "u2", "u3", "u4", "u5", "u6", "u7", "i2", "i3", "i4", "i5", "i6", "i7", "may_show"];

pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.into_iter().chain(SELDOM_MEANT).find(|built_in| *built_in == name)
}

#[derive(Default)]
pub struct Modules {
    modules: PrimaryMap<ModuleId, Module>,
    items: PrimaryMap<ItemId, (ModuleId, Item)>,
    /// The library's modules, by name.
    library: IndexMap<Arc<str>, ModuleId>,
    /// All that the source mentions.
    pub(crate) material: Material,
    /// The game has a float literal, or names the type or one of its functions.
    pub(crate) has_floats: bool,
    /// For each of the game's items.
    pub(crate) mentions: FxHashMap<ItemId, Mentions>,
    /// The options of the library and of every machine's layer.
    pub(crate) library_options: Vec<&'static str>,
    /// Every call of `log`.
    pub(crate) logs: FxHashSet<Span>,
    /// Linked files, and the modules that name them.
    pub(crate) links: Vec<(u32, ModuleId)>,
    /// Errors and warnings that hold whatever is lowered.
    pub(crate) findings: Vec<Error>,
}

#[derive(Default)]
struct Module {
    name: Arc<str>,
    library: bool,
    /// The module `pictures`, whose names come from a machine's converter.
    converted: bool,
    names: IndexMap<Arc<str>, Entry, FxBuildHasher>,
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
}

impl Modules {
    pub(crate) const ROOT: ModuleId = ModuleId(0);

    pub fn artwork(&self) -> &Artwork {
        &self.material.artwork
    }

    /// The option that a setting of this name or path is for.
    pub(crate) fn option(&self, name: &str) -> Option<ItemId> {
        self.options().find(|&id| *self.item(id).name.text == *name || self.path(id) == name)
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = ItemId> {
        self.items().filter(|&id| matches!(self.item(id).kind, ItemKind::Option(_)))
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.option(name).is_some()
    }

    pub fn has_main(&self) -> bool {
        self.function(Modules::ROOT, "main").is_some()
    }

    /// The files that `link` items name. The float kernels are long, and few programs need them.
    pub fn assembly(&self, with_floats: bool) -> Vec<u32> {
        let links = self.links.iter().filter(|link| with_floats || !self.is_float_library(link.1));
        links.map(|&(file, _)| file).collect()
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = ItemId> + use<> {
        self.items.keys()
    }

    pub(crate) fn item(&self, item: ItemId) -> &Item {
        &self.items[item].1
    }

    pub(crate) fn home(&self, item: ItemId) -> ModuleId {
        self.items[item].0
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
            let entry = self.modules[module].names.get(name)?;
            match (&self.item(entry.item).kind, entry.source) {
                (ItemKind::Use { from: Some(_) }, Some(source)) => module = source,
                (_, Some(source)) => return Some(Meaning::Module(source)),
                (_, None) => return Some(Meaning::Item(entry.item)),
            }
        }
        None
    }

    /// The function that `module.name` names.
    pub(crate) fn function(&self, module: ModuleId, name: &str) -> Option<ItemId> {
        let Meaning::Item(item) = self.member(module, name)? else { return None };
        matches!(self.item(item).kind, ItemKind::Function(_)).then_some(item)
    }

    /// What `name` means inside `module`.
    pub(crate) fn lookup(&self, module: ModuleId, name: &str) -> Option<Meaning> {
        self.member(module, name).or_else(|| self.member(self.library_module("prelude")?, name))
    }

    pub(crate) fn names(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        self.modules[module].names.keys().map(|name| &**name)
    }

    pub(crate) fn unknown_name<'a>(
        &'a self,
        module: ModuleId,
        name: &str,
        locals: impl Iterator<Item = &'a str>,
    ) -> Problem {
        let prelude = || self.library_module("prelude").into_iter().flat_map(|id| self.names(id));
        let visible = locals.chain(self.names(module)).chain(prelude()).chain(BUILT_IN);
        let is_game = |other: &ModuleId| !self.is_library(*other);
        let mut others = self.modules.keys().filter(is_game);
        let elsewhere = others.find(|&other| self.modules[other].names.contains_key(name));
        let variant = self.names(module).chain(prelude()).find_map(|owner| {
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
