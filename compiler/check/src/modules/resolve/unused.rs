//! Warns of the game's items that nothing uses.

use crate::errors::{Error, MAX_REPORTS, Warning};
use crate::modules::{ItemId, Meaning, Modules};
use terzet_syntax::ast::{Body, ItemKind};

pub fn unused_items(modules: &Modules) -> Vec<Error> {
    let unused = modules.items().filter(|&id| {
        let name = &modules.item(id).name.text;
        !modules.in_library(id)
            && !modules.resolution.used.contains(&id)
            && !name.starts_with('_')
            && !modules.is_named_in_other_builds(name)
            && !is_wanted(modules, id)
    });
    let warn = |id| {
        let name = &modules.item(id).name;
        let option = modules.library_option(&name.text).filter(|_| is_root_constant(modules, id));
        let ty = option.and_then(|option| modules.option_type(option));
        let warning = match ty.map(|ty| modules.item(ty).name.text.to_string()) {
            Some(ty) => Warning::SetsNothing { name: name.text.to_string(), ty },
            None => Warning::Unused(name.text.to_string()),
        };
        Error::new(name.span, warning)
    };
    unused.take(MAX_REPORTS).map(warn).collect()
}

/// A file with no `main` is there to be used or called from outside.
fn is_wanted(modules: &Modules, id: ItemId) -> bool {
    let (item, main) = (modules.item(id), modules.function(Modules::ROOT, "main"));
    match &item.kind {
        ItemKind::Use { .. } => false,
        ItemKind::Option(_) => true,
        _ if main.is_none() || !item.declares_name() => true,
        ItemKind::Function(function) => {
            main == Some(id)
                || matches!(function.body, Body::Block { exported: true, .. })
                || modules.has_attribute(id, "interrupt")
                || modules.resolution.members.contains(&item.name.text)
        }
        ItemKind::Var { exported, .. } => {
            // Removing a saved variable would cost players their saves.
            *exported
                || ["trace", "saved", "document"].iter().any(|it| modules.has_attribute(id, it))
        }
        ItemKind::Art { symbol, .. } => symbol.is_some(),
        _ if is_root_constant(modules, id) => match modules.library_option(&item.name.text) {
            Some(option) => modules.setter(option) == Ok(Some(id)),
            None => modules.library_options.contains(&&*item.name.text),
        },
        _ => false,
    }
}

fn is_root_constant(modules: &Modules, id: ItemId) -> bool {
    let item = modules.item(id);
    matches!(item.kind, ItemKind::Const(_))
        && matches!(modules.member(Modules::ROOT, &item.name.text), Some(Meaning::Item(own)) if own == id)
}
