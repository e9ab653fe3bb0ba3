//! Checks art and rooms, and gathers the pictures that the game mentions.

use super::{ItemId, Material, ModuleId, Modules, strokes};
use crate::Limit;
use crate::errors::{Error, MAX_REPORTS, Problem, Rule};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::Arc;
use terzet_ir::Span;
use terzet_ir::art::Picture;
use terzet_syntax::ast::{ItemKind, Name};

const DARK: [char; 2] = ['.', ' '];

impl Modules {
    pub(crate) fn symbols(&self, module: ModuleId) -> &FxHashMap<char, ItemId> {
        &self.modules[module].symbols
    }

    pub(super) fn symbol(&self, item: ItemId) -> Option<(char, Span)> {
        let ItemKind::Art { symbol, .. } = self.item(item).kind else { return None };
        symbol.map(|(symbol, span)| (symbol.into(), span))
    }
}

pub fn gather(
    modules: &mut Modules,
    mut used: FxHashSet<ItemId>,
    texts: IndexSet<Arc<str>>,
) -> Result<(), Vec<Error>> {
    let mut errors: Vec<_> =
        modules.items().filter_map(|id| check(modules, id).err()).take(MAX_REPORTS).collect();
    for id in modules.items() {
        if let (ItemKind::Room { rows }, true) = (&modules.item(id).kind, used.contains(&id)) {
            let symbols = modules.symbols(modules.home(id));
            let cells = rows.iter().flat_map(|row| row.text.chars());
            used.extend(cells.filter_map(|cell| symbols.get(&cell)));
        }
    }
    let mut pictures = Vec::new();
    for id in used.into_iter().sorted() {
        let item = modules.item(id);
        let ItemKind::Art { rows, .. } = &item.kind else { continue };
        if pictures.len() == Limit::Pictures.value() {
            errors.push(Error::new(item.name.span, Limit::Pictures));
            break;
        }
        let rows = rows.iter().map(|row| row.text.chars().map(|pixel| pixel == '#').collect());
        let (name, span) = (item.name.text.to_string(), item.name.span);
        let picture = Picture { name, rows: rows.collect(), strokes: None, span };
        pictures.push((id, picture));
    }
    modules.material = Material::new(pictures, texts, &BTreeSet::new());
    strokes::attach(modules, &mut errors);
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn check(modules: &Modules, id: ItemId) -> Result<(), Error> {
    let item = modules.item(id);
    match &item.kind {
        ItemKind::Art { rows, .. } => {
            if grid_width(&item.name, rows)?.max(rows.len()) > Limit::PictureSide.value() {
                return Err(Error::new(item.name.span, Limit::PictureSide));
            }
            if let Some((span, _)) = stranger(rows, |pixel| pixel == '#') {
                return Err(Error::new(span, Rule::Pixel));
            }
            check_symbol(modules, id)
        }
        ItemKind::Room { rows } => {
            if grid_width(&item.name, rows)? * rows.len() > Limit::Elements.value() {
                return Err(Error::new(item.name.span, Limit::Elements));
            }
            let symbols = modules.symbols(modules.home(id));
            let unknown = stranger(rows, |cell| symbols.contains_key(&cell));
            unknown.map_or(Ok(()), |(span, cell)| Err(Error::new(span, Problem::NoSymbol(cell))))
        }
        _ => Ok(()),
    }
}

fn check_symbol(modules: &Modules, id: ItemId) -> Result<(), Error> {
    let Some((symbol, span)) = modules.symbol(id) else { return Ok(()) };
    if DARK.contains(&symbol) {
        return Err(Error::new(span, Rule::BlankSymbol));
    }
    let owner = modules.symbols(modules.home(id)).get(&symbol).copied().unwrap_or(id);
    match modules.symbol(owner).filter(|_| owner != id) {
        Some((_, later)) => {
            Err(Error::new(later, Problem::Duplicate { name: format!("'{symbol}'"), first: span }))
        }
        None => Ok(()),
    }
}

fn grid_width(name: &Name, rows: &[Name]) -> Result<usize, Error> {
    let width = |row: &Name| row.text.chars().count();
    let wanted = rows.first().map_or(0, width);
    if wanted == 0 {
        return Err(Error::new(name.span, Rule::EmptyGrid));
    }
    match rows.iter().find(|row| width(row) != wanted) {
        Some(row) => Err(Error::new(row.span, Problem::RaggedRow { wanted, found: width(row) })),
        None => Ok(wanted),
    }
}

/// The first character that is neither dark nor `known`.
fn stranger(rows: &[Name], known: impl Fn(char) -> bool) -> Option<(Span, char)> {
    rows.iter().find_map(|row| {
        let mut cells = row.text.char_indices();
        let (at, cell) = cells.find(|&(_, cell)| !DARK.contains(&cell) && !known(cell))?;
        let has_escapes = (row.span.end - row.span.start) as usize != row.text.len() + 2;
        let start = row.span.start + 1 + at as u32;
        let exact = Span { start, end: start + cell.len_utf8() as u32, ..row.span };
        Some((if has_escapes { row.span } else { exact }, cell))
    })
}
