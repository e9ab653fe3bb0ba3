//! Generated code with its addresses, costs and source positions.

use terzet_ir::{Func, Span};

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Every byte of the program is in exactly one section.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug)]
pub struct Section {
    /// The name in the source, where there is one.
    pub name: String,
    pub kind: SectionKind,
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// A function's code, or a part of it.
    Function(Func),
    /// Code that functions call but that has no IR.
    Routine,
    /// Constant tables.
    Data,
    /// What every program carries (headers, start-up, a kernel) and variables with their initial
    /// values.
    System,
}

/// An instruction, a run of data, or a label, which has no bytes.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub address: u32,
    pub bytes: u32,
    pub cycles: Option<u32>,
    pub text: String,
    pub span: Span,
}

impl Section {
    pub fn bytes(&self) -> u32 {
        self.lines.iter().map(|line| line.bytes).sum()
    }
}

impl Line {
    pub fn addresses(&self) -> std::ops::Range<u32> {
        self.address..self.address + self.bytes
    }
}

impl Listing {
    pub fn line_at(&self, address: u32) -> Option<(&Section, &Line)> {
        self.sections.iter().find_map(|section| {
            let line = section.lines.iter().find(|line| line.addresses().contains(&address))?;
            Some((section, line))
        })
    }

    /// The largest sections with their sizes, for a program that does not fit.
    pub fn largest(&self) -> Vec<String> {
        largest(self.sections.iter().map(|section| (section.name.as_str(), section.bytes())))
    }
}

/// Describes the largest few of some named things, given their sizes in bytes.
pub fn largest<'a>(sizes: impl IntoIterator<Item = (&'a str, u32)>) -> Vec<String> {
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    sizes.iter().take(8).map(|(name, bytes)| format!("{name}: {bytes} bytes")).collect()
}
