//! Checks `song` declarations, and gathers those that the game mentions.

use super::{ItemId, Modules, notation};
use crate::Limit;
use crate::errors::{Error, MAX_REPORTS};
use crate::program::song_parameters;
use itertools::Itertools;
use terzet_ir::art::song::Song;
use terzet_syntax::ast::ItemKind;

pub fn gather(modules: &mut Modules, settings: &[(String, String)]) -> Result<(), Vec<Error>> {
    let is_song = |&id: &ItemId| matches!(modules.item(id).kind, ItemKind::Song { .. });
    let ids = modules.items().filter(is_song).collect_vec();
    let parameters = song_parameters(modules, settings, &ids)?;
    let (mut errors, mut notes) = (Vec::new(), 0);
    for (id, (tempo, instruments)) in ids.into_iter().zip(parameters) {
        let item = modules.item(id);
        let ItemKind::Song { lines, .. } = &item.kind else { unreachable!("it is a song") };
        let voices = match notation::read(lines, &instruments) {
            Ok(voices) => voices,
            Err(error) => {
                errors.extend(Some(error).filter(|_| errors.len() < MAX_REPORTS));
                continue;
            }
        };
        if !modules.resolution.used.contains(&id) {
            continue;
        }
        notes += voices.iter().map(|voice| voice.notes.len()).sum::<usize>();
        let limits = [(Limit::Songs, modules.material.songs.len() + 1), (Limit::Notes, notes)];
        if let Some((limit, _)) = limits.into_iter().find(|(limit, count)| *count > limit.value()) {
            errors.push(Error::new(item.name.span, limit));
            break;
        }
        modules.material.songs.insert(id);
        modules.material.artwork.songs.push(Song { tempo, voices });
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
