//! The variables that are marked `@saved` or `@document`, as the library's `saves.terz` sees them.

use super::Context;
use crate::errors::{Checked, Problem, Warning};
use crate::modules::ItemId;
use crate::operand::{Location, Operand, Region};
use crate::types::{IntType, Type};
use itertools::Itertools;
use std::rc::Rc;
use terzet_ir::{Func, Span, Type as Width};

/// Saves hold it, so it can never change.
const LAYOUT_HASH: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

impl Context<'_> {
    /// In the order of their names, so that a save outlives a move of their declarations.
    fn marked(&self, is_document: bool) -> Vec<ItemId> {
        let (modules, mark) = (self.modules, if is_document { "document" } else { "saved" });
        let marked = modules.items().filter(|&id| modules.has_attribute(id, mark));
        marked.sorted_by_key(|&id| (&modules.item(id).name.text, modules.path(id))).collect()
    }

    /// Each with its description, which is the same in every build that can share its saves.
    fn stored(&mut self, is_document: bool) -> Checked<Vec<(String, Location)>> {
        let mut stored = Vec::new();
        for id in self.marked(is_document) {
            let name = &self.modules.item(id).name;
            self.must_be_loaded("a save", name.span)?;
            if let Operand::Place(location) = self.item(id, name.span)? {
                let ty = self.describe(&location.region.ty, name.span)?;
                stored.push((name.span, format!("{}:{ty}", name.text), location));
            }
        }
        let sizes = stored.iter().map(|it| (it.0, it.2.region.ty.bytes()));
        let (limit, mut bytes, mut culprit) = (self.most_stored(is_document)?, 0u32, None);
        for (span, size) in sizes {
            bytes = bytes.saturating_add(size);
            culprit = culprit.or((bytes > limit).then_some(span));
        }
        if let Some(span) = culprit {
            let target = self.modules.target;
            return self.fail(span, Problem::SavesTooMuch { bytes, limit, target });
        }
        Ok(stored.into_iter().map(|it| (it.1, it.2)).collect())
    }

    fn most_stored(&mut self, is_document: bool) -> Checked<u32> {
        let name = if is_document { "LONGEST_DOCUMENT" } else { "LONGEST_SAVE" };
        let Some(limit) = self.modules.library_item("saves", name) else { return Ok(u32::MAX) };
        Ok(self.item(limit, Span::default())?.known().unwrap_or(0))
    }

    fn describe(&mut self, ty: &Type, span: Span) -> Checked<String> {
        let is_numbered = |item| {
            let numbered = [("figure", "Shape"), ("music", "Song")];
            numbered.iter().any(|it| self.modules.library_item(it.0, it.1) == Some(item))
        };
        Ok(match ty {
            Type::Int(_) | Type::Bool => ty.to_string(),
            Type::Enum(tag) => format!("({})", self.variant_names(tag).join("|")),
            Type::Flags(set) => format!("({})", self.variant_names(set).join("+")),
            Type::Array(element, len) => format!("[{};{len}]", self.describe(element, span)?),
            Type::Record(record) if record.float.is_some() => ty.to_string(),
            Type::Record(record) if !record.sealed && !is_numbered(record.item) => {
                let mut parts = Vec::new();
                if let Some(tag) = &record.tag {
                    parts.push(self.describe(&Type::Enum(tag.clone()), span)?);
                }
                for member in &record.members {
                    let owners = member.variants.iter().map(|it| format!("/{it}")).join("");
                    let ty = self.describe(&member.ty, span)?;
                    parts.push(format!("{}{owners}:{ty}", member.name));
                }
                format!("{{{}}}", parts.join(","))
            }
            _ => return self.fail(span, Problem::NotSavable(ty.to_string())),
        })
    }

    pub fn stored_bytes(&mut self, is_document: bool) -> Checked<u32> {
        Ok(self.stored(is_document)?.iter().map(|it| it.1.region.ty.bytes()).sum())
    }

    pub fn stored_layout(&mut self, is_document: bool) -> Checked<u32> {
        let descriptions = self.stored(is_document)?.into_iter().map(|it| it.0);
        let text = [self.modules.game.clone()].into_iter().chain(descriptions).join(" ");
        Ok(LAYOUT_HASH.checksum(text.as_bytes()))
    }

    /// The columns of one width, each as an array of `bool` or of unsigned integers.
    pub fn stored_columns(&mut self, is_document: bool, width: Width) -> Checked<Vec<Location>> {
        let scalar = match width {
            Width::Bool => Type::Bool,
            width => Type::Int(IntType::new(width, false)),
        };
        let mut found = Vec::new();
        for (_, Location { region, .. }) in self.stored(is_document)? {
            let columns = region.ty.columns().into_iter().zip(region.fields.iter());
            for (column, &field) in columns.filter(|it| it.0.ty.width() == width) {
                let ty = Type::Array(Rc::new(scalar.clone()), column.len);
                let fields = Rc::new([field]);
                found.push(Location::start_of(Region { fields, ty, ..region.clone() }));
            }
        }
        Ok(found)
    }

    /// What loads the `@saved` variables, if the game has any.
    pub(super) fn save_loader(&mut self) -> Checked<Option<Func>> {
        self.stored(true)?;
        let has_saves = !self.stored(false)?.is_empty();
        let loader = self.modules.library_item("saves", "load").filter(|_| has_saves);
        loader.map(|item| self.procedure(item)).transpose()
    }

    pub(super) fn warn_if_never_saved(&mut self, reached: &[Func]) {
        if let Some(&first) = self.marked(false).first()
            && !self.library_functions(reached).any(|it| it.starts_with("saves.save"))
        {
            self.report(self.modules.item(first).name.span, Warning::NeverSaved);
        }
    }
}
