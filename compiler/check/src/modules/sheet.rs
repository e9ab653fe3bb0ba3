//! Art from PNG files.

use crate::Limit;
use crate::errors::{Problem, Rule};
use std::io::Cursor;

/// Decoding takes up to four bytes a pixel.
const LONGEST_SIDE: u32 = 2048;
const HALF: u32 = 128;

/// A decoded file, from which pictures are cut.
pub struct Sheet {
    width: usize,
    lit: Vec<bool>,
}

impl Sheet {
    /// Fails with a reason that can follow the file's name.
    pub fn decode(file: &[u8]) -> Result<Sheet, String> {
        let damaged = |error| format!("it is no sound PNG file ({error})");
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(damaged)?;
        let (width, height) = reader.info().size();
        let size = reader.output_buffer_size().filter(|_| width.max(height) <= LONGEST_SIDE);
        let too_large =
            || format!("it is {width}x{height}, and a side may be {LONGEST_SIDE} at most");
        let mut samples = vec![0; size.ok_or_else(too_large)?];
        let frame = reader.next_frame(&mut samples).map_err(damaged)?;
        let pixels = samples[..frame.buffer_size()].chunks(frame.color_type.samples());
        Ok(Sheet { width: frame.width as usize, lit: ink(&pixels.map(shade).collect::<Vec<_>>()) })
    }

    /// The rows of a rectangle, or of the whole sheet, as they would be written in the source.
    pub fn cut(&self, part: Option<[u64; 4]>) -> Result<Vec<String>, Problem> {
        let size = [self.width, self.lit.len() / self.width].map(|side| side as u64);
        let [x, y, width, height] = part.unwrap_or([0, 0, size[0], size[1]]);
        if width.max(height) > Limit::PictureSide.value() as u64 {
            return Err(if part.is_some() {
                Limit::PictureSide.into()
            } else {
                Rule::WholeSheet.into()
            });
        }
        if x.saturating_add(width) > size[0] || y.saturating_add(height) > size[1] {
            return Err(Problem::OutsideImage(size));
        }
        let lines = self.lit.chunks(self.width).skip(y as usize).take(height as usize);
        let pixel = |&lit: &bool| if lit { '#' } else { '.' };
        let row = |line: &[bool]| line[x as usize..][..width as usize].iter().map(pixel).collect();
        let rows: Vec<String> = lines.map(row).collect();
        if rows.iter().any(|row| row.contains('#')) {
            Ok(rows)
        } else {
            Err(Rule::NothingLit.into())
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shade {
    Clear,
    Dark,
    Light,
}

/// Colours count by their luma, so that a file gives the same art when it is turned to grey.
fn shade(samples: &[u8]) -> Shade {
    let sample = |at: usize| u32::from(samples[at]);
    let luma = match samples.len() {
        1 | 2 => sample(0),
        _ => (299 * sample(0) + 587 * sample(1) + 114 * sample(2) + 500) / 1000,
    };
    match samples.len() {
        2 | 4 if sample(samples.len() - 1) < HALF => Shade::Clear,
        _ if luma < HALF => Shade::Dark,
        _ => Shade::Light,
    }
}

/// Light pixels are lit, unless the file is only dark ink on a clear ground.
fn ink(shades: &[Shade]) -> Vec<bool> {
    let is_dark = shades.contains(&Shade::Clear) && !shades.contains(&Shade::Light);
    let ink = if is_dark { Shade::Dark } else { Shade::Light };
    shades.iter().map(|&shade| shade == ink).collect()
}
