//! The calculator's 128x64 picture.

use terzet_backend::Screen;

const WIDTH: usize = 128;
const HEIGHT: usize = 64;
const LCD_COLOURS: [[u8; 3]; 2] = [[0xB4, 0xC4, 0xA4], [0x1C, 0x24, 0x30]];

#[derive(Clone)]
pub struct Display {
    /// The leftmost pixel is the top bit.
    rows: [u128; HEIGHT],
    /// In low resolution each pixel is a 2x2 block. Changing the mode keeps the picture.
    pub hires: bool,
}

impl Display {
    pub fn new() -> Display {
        Display { rows: [0; HEIGHT], hires: false }
    }

    pub fn clear(&mut self) {
        self.rows = [0; HEIGHT];
    }

    /// XORs rows of up to 16 pixels in, and returns what VF gets. The origin wraps and the body is
    /// clipped.
    pub fn flip(&mut self, x: u8, y: u8, sprite: impl Iterator<Item = u16>) -> u8 {
        let scale = if self.hires { 1 } else { 2 };
        let (left, top) = (usize::from(x) * scale % WIDTH, usize::from(y) * scale % HEIGHT);
        let (mut colliding, mut below) = (0, 0);
        for (row, bits) in sprite.enumerate() {
            let pixels = if self.hires { u128::from(bits) << 112 } else { doubled(bits) } >> left;
            let Some(lines) = self.rows.get_mut(top + row * scale..top + (row + 1) * scale) else {
                below += 1;
                continue;
            };
            colliding += u8::from(lines[0] & pixels != 0);
            lines.iter_mut().for_each(|line| *line ^= pixels);
        }
        if self.hires { colliding + below } else { colliding.min(1) }
    }

    /// Like `flip`, but the body wraps too unless it is clipped, and any collision is just true.
    pub fn flip_as_octo(
        &mut self,
        x: u8,
        y: u8,
        sprite: impl Iterator<Item = u16>,
        clip: bool,
    ) -> bool {
        let scale = if self.hires { 1 } else { 2 };
        let (left, top) = (usize::from(x) * scale % WIDTH, usize::from(y) * scale % HEIGHT);
        let lines = sprite.flat_map(|bits| std::iter::repeat_n(bits, scale));
        let mut collided = false;
        for (line, bits) in (top..if clip { HEIGHT } else { 2 * HEIGHT }).zip(lines) {
            let pixels = if self.hires { u128::from(bits) << 112 } else { doubled(bits) };
            let pixels = if clip { pixels >> left } else { pixels.rotate_right(left as u32) };
            collided |= self.rows[line % HEIGHT] & pixels != 0;
            self.rows[line % HEIGHT] ^= pixels;
        }
        collided
    }

    pub fn scroll_down(&mut self, lines: usize) {
        self.rows.rotate_right(lines);
        self.rows[..lines].fill(0);
    }

    pub fn scroll_right(&mut self) {
        self.rows = self.rows.map(|row| row >> 4);
    }

    pub fn scroll_left(&mut self) {
        self.rows = self.rows.map(|row| row << 4);
    }

    pub fn screen(&self) -> Screen {
        let level = |row: u128, x: usize| if row << x >> 127 == 1 { 255 } else { 0 };
        let levels = self.rows.iter().flat_map(|&row| (0..WIDTH).map(move |x| level(row, x)));
        Screen { width: WIDTH, height: HEIGHT, levels: levels.collect(), palette: LCD_COLOURS }
    }
}

/// Each pixel twice as wide, at the left of a row.
pub fn doubled(bits: u16) -> u128 {
    (0..16).filter(|bit| bits >> bit & 1 == 1).map(|bit| 0b11 << (96 + 2 * bit)).sum()
}
