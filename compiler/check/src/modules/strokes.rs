//! A game's own lines for its pictures.

use super::{ItemId, Meaning, Modules};
use crate::errors::{Error, MAX_REPORTS, Problem, Rule};
use rustc_hash::FxHashMap;
use terzet_ir::art::{Picture, STROKE_STEPS};
use terzet_syntax::ast::{ItemKind, Name};

/// Gives the gathered pictures their strokes. They are checked for every machine.
pub fn attach(modules: &mut Modules, errors: &mut Vec<Error>) {
    let mut seen = FxHashMap::default();
    for id in modules.items() {
        let item = modules.item(id);
        let ItemKind::Strokes { paths } = &item.kind else { continue };
        let outcome = art_of(modules, id).and_then(|art| {
            if let Some(first) = seen.insert(art, item.name.span) {
                let name = format!("strokes {}", item.name.text);
                return Err(Error::new(item.name.span, Problem::Duplicate { name, first }));
            }
            let Some(number) = modules.material.pictures.get_index_of(&art) else {
                return Ok(None);
            };
            let picture = &modules.material.artwork.pictures[number];
            let paths = paths.iter().map(|text| path(text, picture));
            Ok(Some((number, paths.collect::<Result<_, _>>()?)))
        });
        match outcome {
            Ok(Some((number, paths))) => {
                modules.material.artwork.pictures[number].strokes = Some(paths)
            }
            Err(error) if errors.len() < MAX_REPORTS => errors.push(error),
            _ => {}
        }
    }
}

fn art_of(modules: &Modules, strokes: ItemId) -> Result<ItemId, Error> {
    let name = &modules.item(strokes).name;
    match modules.member(modules.home(strokes), &name.text) {
        Some(Meaning::Item(art)) if matches!(modules.item(art).kind, ItemKind::Art { .. }) => {
            Ok(art)
        }
        _ => Err(Error::new(name.span, Rule::StrokesNeedArt)),
    }
}

fn path(text: &Name, picture: &Picture) -> Result<Vec<[u8; 2]>, Error> {
    let number = |digits: &str, pixels: usize| match digits.parse::<f32>() {
        Ok(n) if n >= 0.0 && n + 1.0 <= pixels as f32 => {
            Ok((n * f32::from(STROKE_STEPS)).round() as u8)
        }
        Ok(_) => Err(Rule::PointOutside),
        Err(_) => Err(Rule::Point),
    };
    let points = text.text.split_whitespace().map(|point| {
        let (x, y) = point.split_once(',').ok_or(Rule::Point)?;
        Ok([number(x, picture.width())?, number(y, picture.height())?])
    });
    let points = points.collect::<Result<Vec<_>, Rule>>();
    let points = points.and_then(|it| if it.is_empty() { Err(Rule::Point) } else { Ok(it) });
    points.map_err(|rule| Error::new(text.span, rule))
}
