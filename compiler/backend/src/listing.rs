//! Generated code with its addresses, costs and source positions.

use terzet_ir::{Func, Span};

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Every byte of the program is in exactly one section.
    pub sections: Vec<Section>,
    pub regions: Vec<Region>,
    /// Another system that runs the same code, whose cycles the lines also give.
    pub other_system: Option<&'static str>,
}

/// What fills one of the machine's memories.
#[derive(Clone, Debug)]
pub struct Region {
    /// Names the [`Usage`](crate::Usage) that the parts add up to, with any gaps between them.
    pub resource: &'static str,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub kind: PartKind,
    /// Some parts are scattered, or placed as the program starts.
    pub address: Option<u32>,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PartKind {
    Code,
    Table,
    Variable,
    System,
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
    /// On the listing's other system.
    pub other_cycles: Option<u32>,
    pub text: String,
    pub span: Span,
}

impl Section {
    pub fn bytes(&self) -> u32 {
        self.lines.iter().map(|line| line.bytes).sum()
    }

    pub fn part(&self) -> Part {
        let kind = match self.kind {
            SectionKind::Function(_) | SectionKind::Routine => PartKind::Code,
            SectionKind::Data => PartKind::Table,
            SectionKind::System => PartKind::System,
        };
        Part::new(&self.name, kind, self.lines.first().map(|line| line.address), self.bytes())
    }
}

impl Part {
    pub fn new(name: &str, kind: PartKind, address: Option<u32>, bytes: u32) -> Part {
        Part { name: name.into(), kind, address, bytes }
    }
}

impl Line {
    pub fn addresses(&self) -> std::ops::Range<u32> {
        self.address..self.address + self.bytes
    }
}

impl Listing {
    /// For a machine that has all the sections in its ROM.
    pub fn of_rom_and_ram(sections: Vec<Section>, ram: Vec<Part>) -> Listing {
        let rom = sections.iter().map(Section::part).collect();
        let regions =
            vec![Region { resource: "ROM", parts: rom }, Region { resource: "RAM", parts: ram }];
        Listing { sections, regions, other_system: None }
    }

    pub fn line_at(&self, address: u32) -> Option<(&Section, &Line)> {
        self.sections.iter().find_map(|section| {
            let line = section.lines.iter().find(|line| line.addresses().contains(&address))?;
            Some((section, line))
        })
    }
}

/// Describes the largest few of some named things, given their sizes in bytes.
pub fn largest<'a>(sizes: impl IntoIterator<Item = (&'a str, u32)>) -> Vec<String> {
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    sizes.iter().take(8).map(|(name, bytes)| format!("{name}: {bytes} bytes")).collect()
}

/// Describes a chain of calls. Of a long one, it gives the two ends.
pub fn chain_of_calls<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const END: usize = 12;
    let mut names: Vec<_> = names.into_iter().map(String::from).collect();
    if names.len() > 2 * END + 1 {
        names.splice(END..names.len() - END, [format!("({} more)", names.len() - 2 * END)]);
    }
    names.join(" calls ")
}
