//! Strings. They lie in one table, each behind its length, and a `str` says where one starts.

use super::Context;
use crate::exact::Range;
use crate::modules::Material;
use crate::operand::Scalar;
use crate::types::{IntType, Type};
use indexmap::IndexMap;
use std::rc::Rc;
use std::sync::Arc;
use terzet_ir::{Field, Span, Storage};

pub struct Texts {
    /// From the empty string on, whose handle is 0.
    pub handles: IndexMap<Arc<str>, u32>,
    pub layout: TextLayout,
    table: Option<Field>,
}

#[derive(Clone, Copy)]
pub struct TextLayout {
    /// The bytes that a step of the handle stands for. Padding costs less than a wider handle.
    pub step: u32,
    /// The bytes of a length, the high one first.
    pub prefix: u32,
    pub handles: Range,
    pub lengths: Range,
    pub places: Range,
}

impl Texts {
    pub fn new(material: &Material) -> Texts {
        let lengths =
            || material.texts.iter().map(|text| material.shown(text).len() as u32).chain([0]);
        let longest = lengths().max().unwrap_or(0);
        let prefix = Range::only(longest.into()).width().bytes();
        let steps = |step| lengths().map(|len| (prefix + len).div_ceil(step)).sum::<u32>();
        let step = if steps(1) > 256 && steps(2) <= 256 { 2 } else { 1 };
        let up_to = |end: u32| Range::new(0, end.min(0xFFFF) - 1);
        let (handles, places) = (up_to(steps(step)), up_to(steps(step) * step));
        let layout = TextLayout { step, prefix, handles, lengths: up_to(longest + 1), places };
        Texts { handles: IndexMap::from([("".into(), 0)]), layout, table: None }
    }
}

impl Context<'_> {
    pub fn text_type(&self) -> Type {
        Type::Text(self.texts.layout.handles.width())
    }

    pub fn text_layout(&self) -> TextLayout {
        self.texts.layout
    }

    pub fn text(&mut self, text: &Arc<str>) -> Scalar {
        let handle = self.texts.handles.get(text).copied().unwrap_or_else(|| {
            let table = self.text_table();
            let handle = self.append_text(table, &self.material.shown(text));
            self.texts.handles.insert(text.clone(), handle);
            handle
        });
        Scalar::constant(self.text_type(), handle)
    }

    pub fn text_table(&mut self) -> Field {
        self.texts.table.unwrap_or_else(|| {
            let ty = Type::Array(Rc::new(Type::Int(IntType::U8)), 1);
            let table =
                self.allocate("strings", Storage::Rom, &ty, Span::default()).1.region.fields[0];
            self.append_text(table, "");
            *self.texts.table.insert(table)
        })
    }

    fn append_text(&mut self, table: Field, text: &str) -> u32 {
        let TextLayout { step, prefix, .. } = self.texts.layout;
        let table = &mut self.program.fields[table];
        let handle = (table.init.len() as u32).div_ceil(step);
        table.init.resize((handle * step) as usize, 0);
        let length = (text.len() as u32).to_be_bytes();
        let bytes = length[length.len() - prefix as usize..].iter().chain(text.as_bytes());
        table.init.extend(bytes.map(|&byte| u32::from(byte)));
        table.len = table.init.len() as u32;
        handle
    }
}
