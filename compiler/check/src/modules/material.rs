//! The pictures, strings and parts of the scene that a build holds.

use super::ItemId;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::sync::Arc;
use terzet_ir::art::{Artwork, Picture};
use terzet_syntax::prompts::{self, KeyNames};

#[derive(Clone, Default)]
pub struct Material {
    pub artwork: Artwork,
    /// The item behind each picture of the artwork.
    pub(crate) pictures: IndexSet<ItemId>,
    /// The item behind each of its shapes.
    pub(crate) shapes: IndexSet<ItemId>,
    /// And behind each of its songs.
    pub(crate) songs: IndexSet<ItemId>,
    /// Every distinct string but the empty one.
    pub(crate) texts: IndexSet<Arc<str>>,
    pub(crate) key_names: KeyNames,
    /// Variables that hold parts of the scene which nothing shows.
    pub(crate) idle: Vec<ItemId>,
}

/// What lowering has come across, beside strings.
#[derive(Default)]
pub struct Wanted {
    pub pictures: FxHashSet<ItemId>,
    pub shapes: FxHashSet<ItemId>,
    /// The variables that code names.
    pub variables: FxHashSet<ItemId>,
    /// The game's own code goes through `every` variable of some type.
    pub all_variables: bool,
    /// Characters that may be shown, though no string holds them.
    pub characters: BTreeSet<u8>,
}

impl Material {
    /// With the same canvas, shapes and songs.
    pub(crate) fn holding(
        &self,
        pictures: impl IntoIterator<Item = (ItemId, Picture)>,
        texts: IndexSet<Arc<str>>,
        more: &BTreeSet<u8>,
    ) -> Material {
        let (items, pictures) = pictures.into_iter().unzip();
        let shown: Vec<_> = texts.iter().map(|text| self.shown(text)).collect();
        let characters = shown.iter().flat_map(|text| text.bytes()).chain(more.iter().copied());
        let artwork = Artwork {
            canvas: self.artwork.canvas,
            pictures,
            shapes: self.artwork.shapes.clone(),
            songs: self.artwork.songs.clone(),
            characters: characters.collect(),
            longest_text: shown.iter().map(|text| text.len()).max().unwrap_or(0),
        };
        let (shapes, songs, key_names) = (self.shapes.clone(), self.songs.clone(), self.key_names);
        Material { artwork, pictures: items, shapes, songs, texts, key_names, idle: Vec::new() }
    }

    /// A string with this machine's names for the keys in it.
    pub(crate) fn shown(&self, text: &str) -> String {
        prompts::shown(text, &self.key_names)
    }

    /// Just what one build needs, unless that is this already.
    pub(crate) fn fitted(
        &self,
        wanted: &Wanted,
        texts: IndexSet<Arc<str>>,
        idle: Vec<ItemId>,
    ) -> Option<Material> {
        let pictures = self.pictures.iter().zip(&self.artwork.pictures);
        let pictures = pictures.filter(|(item, _)| wanted.pictures.contains(item));
        let pictures = pictures.map(|(&item, picture)| (item, picture.clone()));
        let mut fitted = Material { idle, ..self.holding(pictures, texts, &wanted.characters) };
        for (shape, item) in fitted.artwork.shapes.iter_mut().zip(&self.shapes) {
            shape.is_shown = wanted.shapes.contains(item);
        }
        let is_same = fitted.pictures == self.pictures
            && fitted.artwork.shapes == self.artwork.shapes
            && fitted.idle == self.idle
            && fitted.texts == self.texts
            && fitted.artwork.characters == self.artwork.characters;
        (!is_same).then_some(fitted)
    }
}
