//! The pictures and strings that a build holds.

use super::ItemId;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::sync::Arc;
use terzet_ir::art::{Artwork, Picture};

#[derive(Clone, Default)]
pub struct Material {
    pub artwork: Artwork,
    /// The item behind each picture of the artwork.
    pub(crate) pictures: IndexSet<ItemId>,
    /// Every distinct string but the empty one.
    pub(crate) texts: IndexSet<Arc<str>>,
}

/// What lowering has come across, beside strings.
#[derive(Default)]
pub struct Wanted {
    pub pictures: FxHashSet<ItemId>,
    /// Characters that may be shown, though no string holds them.
    pub characters: BTreeSet<u8>,
}

impl Material {
    pub(crate) fn new(
        pictures: impl IntoIterator<Item = (ItemId, Picture)>,
        texts: IndexSet<Arc<str>>,
        more: &BTreeSet<u8>,
    ) -> Material {
        let (items, pictures) = pictures.into_iter().unzip();
        let characters = texts.iter().flat_map(|text| text.bytes()).chain(more.iter().copied());
        let artwork = Artwork {
            pictures,
            characters: characters.filter(|byte| (b' '..=b'~').contains(byte)).collect(),
            longest_text: texts.iter().map(|text| text.len()).max().unwrap_or(0),
        };
        Material { artwork, pictures: items, texts }
    }

    /// Just what one build needs, unless that is this already.
    pub(crate) fn fitted(&self, wanted: &Wanted, texts: IndexSet<Arc<str>>) -> Option<Material> {
        let pictures = self.pictures.iter().zip(&self.artwork.pictures);
        let pictures = pictures.filter(|(item, _)| wanted.pictures.contains(item));
        let pictures = pictures.map(|(&item, picture)| (item, picture.clone()));
        let fitted = Material::new(pictures, texts, &wanted.characters);
        let is_same = fitted.pictures == self.pictures
            && fitted.texts == self.texts
            && fitted.artwork.characters == self.artwork.characters;
        (!is_same).then_some(fitted)
    }
}
