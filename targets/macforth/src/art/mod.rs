//! Turns art and fonts into the tables that the layer draws from.

mod calculator;
mod desk;

use crate::kernel::TIMER_HERTZ;
use terzet_backend::songs::{self, Player};
use terzet_backend::{BuildError, poses};
use terzet_ir::Program;
use terzet_ir::art::{Artwork, Canvas, Converted};

/// The Sound Driver counts half a period.
const PLAYER: Player =
    Player { frame_rate: 60, voices: 1, tuning: |hertz| TIMER_HERTZ as f64 / 2.0 / hertz };

pub fn convert(artwork: &Artwork) -> Result<Converted, BuildError> {
    let mut constants = match artwork.canvas {
        Canvas::Desk => desk::tables(artwork)?,
        _ => calculator::tables(artwork),
    };
    constants.extend(poses::constants(artwork));
    constants.extend(songs::constants(&artwork.songs, &PLAYER));
    let numbers = (1..=artwork.pictures.len() as u8).collect();
    Ok(Converted { numbers, constants, ..Converted::default() })
}

/// A stretch of a table of pictures.
pub enum Part<'a> {
    Name(&'a str),
    Numbers(&'a [u32]),
    /// From the top down.
    Rows(&'a [u32]),
    /// A mask and its paper for each, from the bottom up.
    MaskedRows(&'a [u32]),
}

/// Takes the table of this name apart again, if it holds the game's art.
pub fn parts<'a>(program: &'a Program, name: &str, words: &'a [u32]) -> Option<Vec<Part<'a>>> {
    let field = |name: &str| program.fields.values().find(|it| it.name == name);
    let pictures = program.spellings.pictures.iter();
    let names_at = |start_of: &dyn Fn(u32) -> Option<u32>, at: usize| {
        let here = pictures.clone().filter(|it| start_of(it.0) == Some(at as u32));
        here.map(|it| Part::Name(&it.1)).collect::<Vec<_>>()
    };
    match name {
        "pictures.ART" => {
            let start_of = |number: u32| Some(words.get(number as usize)? / 2);
            calculator::parts(words, pictures.len(), |at| names_at(&start_of, at))
        }
        "pictures.ART_IMAGES" => {
            let start_of = |number| Some(field("pictures.ART_STARTS")?.initial(number).unsigned());
            desk::parts(words, |at| names_at(&start_of, at))
        }
        _ => None,
    }
}
