//! Rectangles and text on the window's pixels.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub const LINE_HEIGHT: usize = 16;
pub const CHARACTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);

/// As `0xRRGGBB`.
pub type Colour = u32;

pub const BLACK: Colour = 0x00_0000;
pub const WHITE: Colour = 0xFF_FFFF;

#[derive(Clone)]
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Colour>,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Area {
    pub fn holds(self, [x, y]: [usize; 2]) -> bool {
        x.wrapping_sub(self.left) < self.width && y.wrapping_sub(self.top) < self.height
    }

    pub fn grown(self, by: usize) -> Area {
        let Area { left, top, width, height } = self;
        Area { left: left - by, top: top - by, width: width + 2 * by, height: height + 2 * by }
    }
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Canvas {
        Canvas { width, height, pixels: vec![0; width * height] }
    }

    pub fn row(&mut self, area: Area, y: usize) -> &mut [Colour] {
        &mut self.pixels[(area.top + y) * self.width + area.left..][..area.width]
    }

    pub fn fill(&mut self, area: Area, colour: Colour) {
        self.fill_rounded(area, 0, colour);
    }

    pub fn fill_rounded(&mut self, area: Area, radius: usize, colour: Colour) {
        for y in 0..area.height {
            let rise = radius.saturating_sub(y.min(area.height - 1 - y));
            let inset = radius - (radius * radius - rise * rise).isqrt();
            self.row(area, y)[inset..area.width - inset].fill(colour);
        }
    }

    /// Writes one line at the area's top left, as far as it fits.
    pub fn write(&mut self, area: Area, text: &str, colour: Colour) {
        let glyph = |character| get_raster(character, FontWeight::Regular, RasterHeight::Size16);
        for (column, character) in text.chars().take(area.width / CHARACTER_WIDTH).enumerate() {
            let Some(glyph) = glyph(character).or_else(|| glyph('?')) else { continue };
            for (y, cover) in glyph.rows().enumerate() {
                let pixels = self.row(area, y)[column * CHARACTER_WIDTH..].iter_mut();
                pixels.zip(cover).for_each(|(pixel, &cover)| *pixel = mix(*pixel, colour, cover));
            }
        }
    }

    pub fn write_centred(&mut self, area: Area, text: &str, colour: Colour) {
        let spare = area.width.saturating_sub(text.chars().count() * CHARACTER_WIDTH) / 2;
        let top = area.top + (area.height - LINE_HEIGHT) / 2;
        self.write(
            Area { left: area.left + spare, top, width: area.width - spare, ..area },
            text,
            colour,
        );
    }
}

pub fn mix(under: Colour, over: Colour, share: u8) -> Colour {
    let (under, over, share) = (under.to_be_bytes(), over.to_be_bytes(), u32::from(share));
    let channel =
        |n: usize| (u32::from(under[n]) * (255 - share) + u32::from(over[n]) * share) / 255;
    channel(1) << 16 | channel(2) << 8 | channel(3)
}
