//! Strings. A `str` is a number into three tables, which hold only the strings that were lowered.

use super::Context;
use crate::exact::Range;
use crate::modules::Material;
use crate::operand::{Location, Scalar};
use crate::types::{IntType, Type};
use indexmap::IndexSet;
use std::rc::Rc;
use std::sync::Arc;
use terzet_ir::{Field, Span, Storage};

pub struct Texts {
    /// By handle, from the empty string on.
    pub numbered: IndexSet<Arc<str>>,
    /// The ranges of handles, of places in `bytes` and of lengths, over all the strings.
    bounds: [Range; 3],
    tables: Option<TextTables>,
}

#[derive(Clone)]
pub struct TextTables {
    pub starts: (Field, Range),
    pub lengths: (Field, Range),
    pub bytes: Field,
    /// The range of indices into `bytes`.
    pub places: Range,
}

impl Texts {
    pub fn new(material: &Material) -> Texts {
        let lengths = || material.texts.iter().map(|text| text.len());
        let highs = [lengths().count(), lengths().sum(), lengths().max().unwrap_or(0)];
        let bounds = highs.map(|high| Range::new(0, high.min(0xFFFF) as u32));
        Texts { numbered: IndexSet::from(["".into()]), bounds, tables: None }
    }
}

impl Context<'_> {
    pub fn text_type(&self) -> Type {
        Type::Text(self.texts.bounds[0].width())
    }

    pub fn text(&mut self, text: &Arc<str>) -> Scalar {
        let (handle, is_new) = self.texts.numbered.insert_full(text.clone());
        if is_new {
            let TextTables { starts, lengths, bytes, .. } = self.text_tables();
            let start = self.program.fields[bytes].init.len();
            self.append(starts.0, [start as u32]);
            self.append(lengths.0, [text.len() as u32]);
            self.append(bytes, text.bytes().map(u32::from));
        }
        Scalar::constant(self.text_type(), handle as u32)
    }

    fn append(&mut self, field: Field, elements: impl IntoIterator<Item = u32>) {
        let field = &mut self.program.fields[field];
        field.init.extend(elements);
        field.len = field.init.len() as u32;
    }

    pub fn text_tables(&mut self) -> TextTables {
        if let Some(tables) = &self.texts.tables {
            return tables.clone();
        }
        let [_, places, lengths] = self.texts.bounds;
        let mut table = |name, ty| {
            let ty = Type::Array(Rc::new(Type::Int(ty)), 1);
            let (_, Location { region, .. }) =
                self.allocate(name, Storage::Rom, &ty, Span::default());
            region.fields[0]
        };
        let tables = TextTables {
            starts: (table("text.starts", IntType::holding(places)), places),
            lengths: (table("text.lengths", IntType::holding(lengths)), lengths),
            bytes: table("text.bytes", IntType::U8),
            places,
        };
        self.append(tables.starts.0, [0]);
        self.append(tables.lengths.0, [0]);
        self.texts.tables.insert(tables).clone()
    }
}
