//! The logical screen.

use terzet_backend::Screen;

const WIDTH: usize = 128;
const HEIGHT: usize = 64;

/// The leftmost pixel of a row is its top bit.
pub struct Canvas([u128; HEIGHT]);

impl Canvas {
    pub fn blank() -> Canvas {
        Canvas([0; HEIGHT])
    }

    /// XORs rows of 16 pixels. The origin wraps, and the body is clipped.
    pub fn flip(&mut self, x: usize, y: usize, rows: impl IntoIterator<Item = u16>) {
        for (line, row) in self.0[y % HEIGHT..].iter_mut().zip(rows) {
            *line ^= (u128::from(row) << (u128::BITS - u16::BITS)) >> (x % WIDTH);
        }
    }

    pub fn screen(&self) -> Screen {
        let pixels = |line: u128| {
            (0..WIDTH).rev().map(move |bit| if line >> bit & 1 == 1 { 255 } else { 0 })
        };
        let levels = self.0.into_iter().flat_map(pixels).collect();
        Screen { width: WIDTH, height: HEIGHT, levels, palette: [[0; 3], [255; 3]] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_wraps_and_the_body_is_clipped() {
        let mut canvas = Canvas::blank();
        canvas.flip(255, 127, [0xFFFF; 4]);
        let lit: Vec<_> = (0..).zip(canvas.screen().levels).filter(|pixel| pixel.1 != 0).collect();
        assert_eq!(lit, [(WIDTH * HEIGHT - 1, 255)]);
    }
}
