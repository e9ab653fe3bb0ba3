//! Leaves out the declarations that nothing needs, and deals the rest to one or two modules.

use super::print::{self, Item};
use super::tree::{Program, Type};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// The name of the second module.
pub const PARTS: &str = "parts";

pub struct Modules {
    pub root: String,
    /// Empty if the root holds everything.
    pub parts: String,
    /// How the root may name each declaration.
    pub paths: BTreeMap<String, String>,
}

pub fn write(program: &Program) -> Modules {
    let items = print::items(program);
    let needed = needs(program, &items, program.functions.len() - 1);
    // The order of `every` and the symbols of a room depend on the module.
    let needs_one = |item: &Item| item.text.contains("every(") || item.text.starts_with("room");
    let exported = program.exported.filter(|_| !items.iter().any(needs_one));
    let moved = exported.map(|function| needs(program, &items, function)).unwrap_or_default();
    let items = items.iter().filter(|item| needed.contains(&*item.name));
    let (parts, root): (Vec<_>, Vec<_>) = items.partition(|item| moved.contains(&*item.name));

    let paths = (parts.iter().map(|item| (item.name.clone(), format!("{PARTS}.{}", item.name))))
        .chain(root.iter().map(|item| (item.name.clone(), item.name.clone())))
        .collect::<BTreeMap<_, _>>();
    // Half of the names are brought in, and half are written out.
    let is_used = |name: &str| name.ends_with(['0', '2', '4', '6', '8']);
    let uses = parts.iter().filter(|item| is_used(&item.name));
    let mut text: String = uses.map(|item| format!("use {};\n", paths[&item.name])).collect();
    if !parts.is_empty() {
        text += &format!("use {PARTS};\n");
    }
    for item in root {
        let path = |word| paths.get(word).filter(|_| !is_used(word)).map_or(word, String::as_str);
        text.extend(pieces(&item.text).map(path).chain(["\n"]));
    }
    Modules { root: text, parts: parts.iter().map(|item| &item.text).join("\n"), paths }
}

/// The words of a text, and each character between them.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let runs =
        text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
    runs.map(|run| str::from_utf8(run).expect("the text is ASCII"))
}

/// The names of a function and of all that it leads to.
fn needs<'a>(program: &Program, items: &'a [Item], function: usize) -> BTreeSet<&'a str> {
    let by_name: BTreeMap<&str, &Item> = items.iter().map(|item| (&*item.name, item)).collect();
    let mut needed = BTreeSet::new();
    let mut pending = vec![by_name[&*format!("f{function}")]];
    while let Some(Item { name, text }) = pending.pop() {
        if !needed.insert(&**name) {
            continue;
        }
        let words = pieces(text).filter(|word| word.len() > 1);
        pending.extend(words.filter_map(|word| by_name.get(word)));
        for id in (0..program.structs.len()).filter(|id| text.contains(&format!("every(S{id})"))) {
            let found = program.every(&Type::Struct(id)).into_iter();
            pending.extend(found.map(|(variable, _)| by_name[&*format!("v{variable}")]));
        }
    }
    needed
}
