//! The linked program as one file of assembly, and as a listing.

use crate::assembler::DIRECTIVES;
use crate::isa::{ALIASES, Expr, Instruction, Mnemonic, Operand, Register, Symbol};
use crate::link::{self, Layout, SectionId};
use crate::memory_map::{RAM, VIA, VIA_REGISTERS};
use crate::unit::{Area, Item, Section, Statement, Unit};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use terzet_backend::{
    self as backend, Line, Listing, Names, Part, PartKind, SectionKind, SourceLines,
};

/// Many assemblers look no further into a label.
const MAX_LABEL_LEN: usize = 32;
const BYTES_IN_A_ROW: usize = 12;
const WORDS_IN_A_ROW: usize = 4;
/// Words that other assemblers keep for themselves.
const FOREIGN_WORDS: [&str; 19] = [
    "org",
    "end",
    "set",
    "setdp",
    "pcr",
    "if",
    "else",
    "endif",
    "macro",
    "endm",
    "include",
    "db",
    "dw",
    "ds",
    "constructor",
    "toString",
    "valueOf",
    "hasOwnProperty",
    "isPrototypeOf",
];

/// It names the way to make the list shorter.
pub const LIST_NAME: &str = "display list (option SCENE_BYTES)";
const RAM_PAGE: u32 = RAM.start as u32 >> 8;

pub struct Printer<'a> {
    units: &'a [Unit],
    layout: &'a Layout<'a>,
    /// Labels of different files share one name space here.
    labels: FxHashMap<(usize, Symbol), Symbol>,
}

impl<'a> Printer<'a> {
    pub fn new(units: &'a [Unit], layout: &'a Layout<'a>) -> Printer<'a> {
        let mnemonics = Mnemonic::ALL.iter().map(Mnemonic::to_string);
        let words: Vec<_> = mnemonics.chain(Register::ALL.map(|r| r.to_string())).collect();
        let reserved = (words.iter().map(String::as_str).chain(ALIASES.map(|(name, _)| name)))
            .chain(DIRECTIVES)
            .chain(FOREIGN_WORDS)
            .chain(VIA_REGISTERS)
            .chain(link::BOUNDS);
        let mut names = Names::new(reserved, '_', MAX_LABEL_LEN);
        let defined = layout.kept.iter().flat_map(|id| {
            units[id.object].sections[id.section].labels().map(|(label, _)| (id.object, label))
        });
        let labels = defined
            .sorted_by_key(|(object, label)| !units[*object].exports.contains(*label))
            .map(|(object, label)| ((object, label.clone()), names.fresh(label).into()))
            .collect();
        Printer { units, layout, labels }
    }

    /// Any 6809 assembler makes the cartridge of this.
    pub fn assembly(&self, game: &str, sources: &dyn SourceLines) -> String {
        let mut text = format!("; {}, compiled by Terzet for the Vectrex.\n", plain(game));
        text.push('\n');
        for (name, address) in VIA_REGISTERS.iter().zip(VIA..) {
            _ = writeln!(text, "{name:<23} equ     ${address:04X}");
        }
        let (ram, rom): (Vec<_>, Vec<_>) =
            self.layout.kept.iter().partition(|&&id| self.section(id).area.is_ram());
        _ = writeln!(text, "\n        org     ${:04X}", RAM.start);
        for &id in &ram {
            self.write_variables(id, &mut text);
        }
        text.push('\n');
        for bound in [link::INITIALISED, link::INITIALISED_END, link::VARIABLES_END, link::LIST_END]
        {
            _ = writeln!(text, "{bound:<23} equ     ${:04X}", self.layout.bound(bound));
        }
        _ = writeln!(text, "\n        org     0\n        setdp   ${RAM_PAGE:02X}");
        for &id in &rom {
            text.push('\n');
            self.write_section(id, sources, &mut text);
        }
        _ = writeln!(text, "\n{}:", link::INITIAL_VALUES);
        for &id in ram.iter().filter(|&&id| self.section(id).is_initialised()) {
            _ = writeln!(text, "; {}", plain(&self.section(id).name));
            for item in self.section(id).items.iter().filter(|item| item.statement.bytes() > 0) {
                self.write_item(id, item, &mut text);
            }
        }
        text
    }

    /// Initial values are listed at their place in ROM.
    pub fn listing(&self, list_bytes: Option<u32>) -> Listing {
        let image = self.layout.bound(link::INITIAL_VALUES);
        let initialised = self.layout.bound(link::INITIALISED);
        let in_rom =
            self.layout.kept.iter().filter(|&&id| self.layout.section(id).contents.is_some());
        let sections = in_rom.flat_map(|&id| {
            let (section, start) = (self.section(id), self.layout.start(id));
            let (kind, start) = match (section.func, section.area) {
                (Some(func), _) => (SectionKind::Function(func), start),
                (None, Area::Code) if start == 0 => (SectionKind::System, start),
                (None, Area::Code) => (SectionKind::Routine, start),
                (None, Area::Constants) => (SectionKind::Data, start),
                (None, _) => (SectionKind::System, start - initialised + image),
            };
            self.routines(id, kind, start)
        });
        let ram =
            self.layout.kept.iter().filter(|&&id| self.section(id).area.is_ram()).map(|&id| {
                let (section, start) = (self.section(id), self.layout.start(id));
                Part::new(&section.name, PartKind::Variable, Some(start), section.bytes())
            });
        let list_start = Some(self.layout.bound(link::VARIABLES_END));
        let list = list_bytes.map(|it| Part::new(LIST_NAME, PartKind::System, list_start, it));
        Listing::of_rom_and_ram(sections.collect(), ram.chain(list).collect())
    }

    /// Linked assembly keeps several routines in a section, so it is cut at each exported label.
    fn routines(&self, id: SectionId, kind: SectionKind, start: u32) -> Vec<backend::Section> {
        let (section, exports) = (self.section(id), &self.units[id.object].exports);
        let is_cut =
            |(label, _): &(&Symbol, u32)| kind == SectionKind::Routine && exports.contains(*label);
        let cuts = section.labels().filter(is_cut).collect_vec();
        let routines = self.lines(id, start).into_iter().chunk_by(|line| {
            let cut = cuts.iter().rfind(|(_, offset)| start + offset <= line.address);
            cut.map_or(section.name.clone(), |(label, _)| label.to_string())
        });
        let routines = routines.into_iter();
        routines
            .map(|(name, lines)| backend::Section { name, kind, lines: lines.collect() })
            .collect()
    }

    fn section(&self, id: SectionId) -> &'a Section {
        &self.units[id.object].sections[id.section]
    }

    fn lines(&self, id: SectionId, mut address: u32) -> Vec<Line> {
        let mut lines = Vec::new();
        for item in &self.section(id).items {
            let cycles = match &item.statement {
                Statement::Instruction(instruction) => Some(instruction.cycles()),
                _ => None,
            };
            for (text, bytes) in self.rows(id, &item.statement) {
                lines.push(Line {
                    address,
                    bytes,
                    cycles,
                    other_cycles: None,
                    text,
                    span: item.span,
                });
                address += bytes;
            }
        }
        lines
    }

    fn write_variables(&self, id: SectionId, text: &mut String) {
        let section = self.section(id);
        let starts = section.labels().map(|(label, offset)| (self.label(id, label), offset));
        let bounds =
            [("".into(), 0)].into_iter().chain(starts).chain([("".into(), section.bytes())]);
        for ((label, start), (_, end)) in bounds.tuple_windows() {
            match end - start {
                0 if label.is_empty() => {}
                0 => _ = writeln!(text, "{label}:"),
                bytes if label.is_empty() => _ = writeln!(text, "        rmb     {bytes}"),
                bytes => _ = writeln!(text, "{:<23} rmb     {bytes}", format!("{label}:")),
            }
        }
    }

    /// Compiled code stands under the lines that it came from.
    fn write_section(&self, id: SectionId, sources: &dyn SourceLines, text: &mut String) {
        let section = self.section(id);
        let (mut quoted, mut page) = (None, RAM_PAGE);
        for item in &section.items {
            let is_code = matches!(item.statement, Statement::Instruction(_));
            if section.func.is_some()
                && is_code
                && let Some(line) = sources.line(item.span)
                && quoted.replace(line) != Some(line)
            {
                let (file, source) = (plain(line.file), plain(line.text));
                _ = writeln!(text, "        ; {file}:{}  {source}", line.number);
            }
            // Assemblers go by `setdp` to check a `<`, and to shorten an address that has no `>`.
            let assumed =
                match &item.statement {
                    Statement::Instruction(Instruction {
                        operand: Operand::Direct(to), ..
                    }) => self.page(id, to),
                    Statement::Instruction(Instruction {
                        operand: Operand::Extended(to), ..
                    }) if self.page(id, to) == page => RAM_PAGE,
                    _ => page,
                };
            if std::mem::replace(&mut page, assumed) != assumed {
                _ = writeln!(text, "        setdp   ${page:02X}");
            }
            self.write_item(id, item, text);
        }
        if page != RAM_PAGE {
            _ = writeln!(text, "        setdp   ${RAM_PAGE:02X}");
        }
    }

    fn page(&self, from: SectionId, address: &Expr) -> u32 {
        let label = address.symbol.as_ref().and_then(|name| self.layout.address(from.object, name));
        label.unwrap_or(0).wrapping_add_signed(address.offset) >> 8 & 0xFF
    }

    fn instruction(&self, id: SectionId, instruction: &Instruction) -> String {
        let mut shown = instruction.clone();
        if let Some(expr) = shown.expr_mut() {
            *expr = self.renamed(id, expr);
        }
        if let Operand::Direct(address) | Operand::Extended(address) = &mut shown.operand
            && let Some(register) = address.as_number().and_then(via_register)
        {
            *address = Expr::symbol(register);
        }
        match (&instruction.operand, &shown.operand) {
            (Operand::Extended(address), Operand::Extended(name))
                if self.page(id, address) == RAM_PAGE =>
            {
                format!("{:<8}>{name}", shown.mnemonic)
            }
            _ => shown.to_string(),
        }
    }

    fn write_item(&self, id: SectionId, item: &Item, text: &mut String) {
        let indent = if matches!(item.statement, Statement::Label(_)) { "" } else { "        " };
        for (row, _) in self.rows(id, &item.statement) {
            _ = match &item.remark {
                Some(remark) => writeln!(text, "{indent}{row:<31} ; {}", plain(remark)),
                None => writeln!(text, "{indent}{row}"),
            };
        }
    }

    /// The lines of a statement, each with its size.
    fn rows(&self, id: SectionId, statement: &Statement) -> Vec<(String, u32)> {
        match statement {
            Statement::Label(label) => vec![(format!("{}:", self.label(id, label)), 0)],
            Statement::Comment(comment) => vec![(format!("; {}", plain(comment)), 0)],
            Statement::Instruction(instruction) => {
                vec![(self.instruction(id, instruction), statement.bytes())]
            }
            Statement::Bytes(bytes) => byte_rows(bytes),
            Statement::Reserve(count) => byte_rows(&vec![0; *count as usize]),
            Statement::Words(words) => (words.chunks(WORDS_IN_A_ROW))
                .map(|row| {
                    let words = row.iter().map(|word| self.renamed(id, word));
                    (format!("fdb     {}", words.format(",")), 2 * row.len() as u32)
                })
                .collect(),
        }
    }

    fn label(&self, from: SectionId, name: &Symbol) -> Symbol {
        match self.layout.find(from.object, name) {
            Some((id, _)) => self.labels[&(id.object, name.clone())].clone(),
            None => name.clone(),
        }
    }

    /// A difference is given as its number, since its section may have been left out.
    fn renamed(&self, from: SectionId, expr: &Expr) -> Expr {
        let offset = |name: &Symbol| self.layout.find(from.object, name).map_or(0, |(_, at)| at);
        match (&expr.symbol, &expr.minus) {
            (Some(end), Some(start)) => {
                Expr::number(expr.offset + offset(end) as i32 - offset(start) as i32)
            }
            (symbol, _) => {
                let symbol = symbol.as_ref().map(|name| self.label(from, name));
                Expr { symbol, ..expr.clone() }
            }
        }
    }
}

fn via_register(address: i32) -> Option<&'static str> {
    VIA_REGISTERS.iter().zip(i32::from(VIA)..).find(|&(_, at)| at == address).map(|(name, _)| *name)
}

fn byte_rows(bytes: &[u8]) -> Vec<(String, u32)> {
    let is_text = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b' ';
    if bytes.len() > 2 && bytes.iter().all(is_text) && !bytes.windows(2).any(|w| w == b"  ") {
        return vec![(format!("fcc     \"{}\"", bytes.escape_ascii()), bytes.len() as u32)];
    }
    let rows = bytes.chunks(BYTES_IN_A_ROW).map(|row| {
        let bytes = row.iter().format_with(",", |byte, f| f(&format_args!("${byte:02X}")));
        (format!("fcb     {bytes}"), row.len() as u32)
    });
    rows.collect()
}

/// The user's text, with nothing in it that could end a comment.
fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_graphic() { c } else { ' ' }).collect()
}
