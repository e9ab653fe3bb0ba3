//! The generated code as text, under its source lines.

use crate::{Built, Report};
use itertools::Itertools;
use std::fmt::Write;
use terzet_backend::{Section, SectionKind};
use terzet_ir::analysis::CallGraph;
use terzet_ir::text;

impl Built {
    /// The assembly, with each instruction's address, bytes and cycles.
    pub fn listing_text(&self, function: Option<&str>) -> Result<String, Report> {
        let sections = &self.image.listing().sections;
        let chosen = sections
            .iter()
            .filter(|section| function.is_none_or(|name| is_named(&section.name, name)));
        let text = chosen.map(|section| self.section_text(section)).join("\n");
        self.found(text, function)
    }

    /// The IR, as the back end received it.
    pub fn ir_text(&self, function: Option<&str>) -> Result<String, Report> {
        let Some(name) = function else { return Ok(text::print(&self.program)) };
        let graph = CallGraph::of(&self.program);
        let chosen =
            graph.top_down().filter(|&func| is_named(&self.program.functions[func].name, name));
        self.found(
            chosen.map(|func| text::print_function(&self.program, func)).join("\n"),
            function,
        )
    }

    fn section_text(&self, section: &Section) -> String {
        let mut text = format!("{}: {} bytes\n", section.name, section.bytes());
        if section.lines.iter().any(|line| line.cycles.is_some()) {
            text += "  addr bytes cycles\n";
        }
        let mut shown = None;
        for line in &section.lines {
            let source = self.sources.line(line.span);
            if let Some((file, number, code)) = source.filter(|_| source != shown && line.bytes > 0)
            {
                let _ = writeln!(text, "{file}:{number}: {code}");
                shown = source;
            }
            let cycles = line.cycles.map_or(String::new(), |cycles| cycles.to_string());
            let _ = match line.bytes {
                0 => writeln!(text, "{:21}{}", "", line.text),
                bytes => writeln!(
                    text,
                    "  {:04X} {bytes:5} {cycles:>6}      {}",
                    line.address, line.text
                ),
            };
        }
        text
    }

    fn found(&self, text: String, function: Option<&str>) -> Result<String, Report> {
        let Some(name) = function.filter(|_| text.is_empty()) else { return Ok(text) };
        let sections = self.image.listing().sections.iter();
        let functions = sections.filter(|section| matches!(section.kind, SectionKind::Function(_)));
        let known = functions.map(|section| &section.name).sorted().dedup().join(", ");
        Err(Report::with_help(
            format!("the built program has no function `{name}`"),
            format!(
                "it may be unused or inlined, which `@noinline` prevents; these remain: {known}"
            ),
        ))
    }
}

/// `carve` also names `maze.carve`.
fn is_named(whole: &str, name: &str) -> bool {
    whole.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
