//! Files of assembly in Motorola's syntax.

use super::error;
use super::expression::Scope;
use super::tokens::{self, Line, Token};
use crate::isa::{Expr, Mnemonic, Symbol};
use crate::unit::{Area, Item, Section, Statement, Unit};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use terzet_backend::{AssemblyFile, BuildError};
use terzet_ir::Span;

pub const DIRECTIVES: [&str; 7] = ["equ", "export", "fcb", "fcc", "fdb", "rmb", "section"];

pub fn parse(file: &AssemblyFile<'_>) -> Result<Unit, BuildError> {
    parse_lines(Parser::default(), tokens::lines(file.file, file.text)?)
}

/// Lines that stand in strings, each with its place. A label among them needs its colon.
pub fn parse_inline<'a>(
    lines: &'a [(String, Span)],
    equates: impl IntoIterator<Item = (&'a str, Expr)>,
) -> Result<Unit, BuildError> {
    let mut parser = Parser::default();
    parser.scope.equates.extend(equates);
    let lines = lines
        .iter()
        .filter_map(|(text, span)| Line::new(text, span.file, span.start as usize + 1).transpose());
    let indent = |mut line: Line<'a>| {
        line.indented = true;
        line
    };
    parse_lines(parser, lines.map_ok(indent).try_collect()?)
}

fn parse_lines<'a>(mut parser: Parser<'a>, lines: Vec<Line<'a>>) -> Result<Unit, BuildError> {
    let mut statements = Vec::new();
    // Equates come first, so that they may stand anywhere in the file.
    for mut line in lines {
        let label = label(&mut line);
        match (label, line.peek(0)) {
            (Some(name), Some(Token::Name(word))) if word.eq_ignore_ascii_case("equ") => {
                parser.equate(name, line)?;
            }
            _ => statements.push((label, line)),
        }
    }
    for (label, line) in statements {
        parser.line(label, line)?;
    }
    parser.finish()
}

/// A label stands at the start of a line, or before a colon.
fn label<'a>(line: &mut Line<'a>) -> Option<&'a str> {
    let Some(Token::Name(name)) = line.peek(0) else { return None };
    let is_label = match line.peek(1) {
        Some(Token::Sign(":")) => true,
        Some(Token::Name(word)) if word.eq_ignore_ascii_case("equ") => true,
        _ => !line.indented && !is_operation(name),
    };
    is_label.then(|| {
        line.skip();
        line.accept(":");
        name
    })
}

fn is_operation(word: &str) -> bool {
    Mnemonic::named(word).is_some() || DIRECTIVES.contains(&&*word.to_ascii_lowercase())
}

#[derive(Default)]
struct Parser<'a> {
    scope: Scope<'a>,
    sections: Vec<Section>,
    labels: FxHashSet<Symbol>,
    exports: Vec<(Symbol, Span)>,
}

impl<'a> Parser<'a> {
    fn equate(&mut self, name: &'a str, mut line: Line<'a>) -> Result<(), BuildError> {
        line.skip();
        let value = self.scope.expression(&mut line)?;
        if self.scope.equates.insert(name, value).is_some() {
            return Err(error(line.span, format!("`{name}` is defined twice"), None));
        }
        line.end()
    }

    fn line(&mut self, label: Option<&'a str>, mut line: Line<'a>) -> Result<(), BuildError> {
        if let Some(name) = label {
            self.define(name, line.span)?;
        }
        if line.peek(0).is_some()
            && let Some(statement) = self.statement(&mut line)?
        {
            let remark = line.comment.map(Into::into);
            self.section().items.push(Item { statement, span: line.span, remark });
        }
        line.end()
    }

    fn define(&mut self, name: &'a str, span: Span) -> Result<(), BuildError> {
        let symbol = self.scope.symbol(name);
        if self.scope.equates.contains_key(name) || !self.labels.insert(symbol.clone()) {
            return Err(error(span, format!("`{name}` is defined twice"), None));
        }
        if !name.starts_with('.') {
            self.scope.routine = name;
        }
        let section = self.section();
        if section.name.is_empty() {
            section.name = symbol.to_string();
        }
        section.push(Statement::Label(symbol), span);
        Ok(())
    }

    fn statement(&mut self, line: &mut Line<'a>) -> Result<Option<Statement>, BuildError> {
        let span = line.here();
        let word = line.name("an instruction")?;
        let scope = &self.scope;
        Ok(Some(match &*word.to_ascii_lowercase() {
            "section" => {
                self.sections.push(Section::new("", area(line)?));
                return Ok(None);
            }
            "export" => {
                let names = line.list(|line| line.name("a label"))?;
                self.exports.extend(names.into_iter().map(|name| (name.into(), line.span)));
                return Ok(None);
            }
            "fcb" | "fcc" => Statement::Bytes(line.list(|line| bytes(scope, line))?.concat()),
            "fdb" => Statement::Words(line.list(|line| scope.expression(line))?),
            "rmb" => Statement::Reserve(number(scope, line, 0, 0xFFFF)? as u32),
            _ => {
                let mnemonic = Mnemonic::named(word).ok_or_else(|| unknown(word, span))?;
                Statement::Instruction(scope.instruction(mnemonic, line)?)
            }
        }))
    }

    fn section(&mut self) -> &mut Section {
        if self.sections.is_empty() {
            self.sections.push(Section::new("", Area::Code));
        }
        self.sections.last_mut().expect("there is one now")
    }

    fn finish(self) -> Result<Unit, BuildError> {
        if let Some((name, span)) = self.exports.iter().find(|(e, _)| !self.labels.contains(e)) {
            return Err(error(*span, format!("this file has no label `{name}` to export"), None));
        }
        let exports = self.exports.into_iter().map(|(name, _)| name).collect();
        Ok(Unit { sections: self.sections, exports })
    }
}

fn area(line: &mut Line<'_>) -> Result<Area, BuildError> {
    const AREAS: &str = "`code`, `constants`, `direct` or `ram`";
    let expected = line.expected(AREAS);
    match &*line.name(AREAS)?.to_ascii_lowercase() {
        "code" => Ok(Area::Code),
        "constants" => Ok(Area::Constants),
        "direct" => Ok(Area::DirectPage),
        "ram" => Ok(Area::Ram),
        _ => Err(expected),
    }
}

fn bytes(scope: &Scope<'_>, line: &mut Line<'_>) -> Result<Vec<u8>, BuildError> {
    if let Some(Token::Text(text)) = line.peek(0) {
        line.skip();
        return Ok(text.into());
    }
    Ok(vec![number(scope, line, -128, 255)? as u8])
}

fn number(scope: &Scope<'_>, line: &mut Line<'_>, min: i32, max: i32) -> Result<i32, BuildError> {
    let expected = line.expected(&format!("a number from {min} to {max}"));
    let value: Expr = scope.expression(line)?;
    value.as_number().filter(|number| (min..=max).contains(number)).ok_or(expected)
}

fn unknown(word: &str, span: Span) -> BuildError {
    let help = match &*word.to_ascii_lowercase() {
        "org" => "the linker places each `section`".into(),
        "import" | "extern" => "a label that the file does not define is imported".into(),
        "setdp" => "write `<` before each address in the direct page".into(),
        _ => format!("the directives are {}, and a label ends with `:`", DIRECTIVES.join(", ")),
    };
    error(span, format!("`{word}` is not a 6809 instruction"), Some(&help))
}
