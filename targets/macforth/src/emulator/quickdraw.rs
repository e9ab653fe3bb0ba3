//! The window's contents, and the one drawing call that applications make.

use super::memory::Memory;
use crate::kernel::globals::{COLUMNS, ROWS, SCALE};
use m68k::AddressBus;
use terzet_backend::Screen;

// Estimates for an unscaled copy between bitmaps of one alignment.
const COPY_CYCLES: u64 = 4000;
const ROW_CYCLES: u64 = 100;
const WORD_CYCLES: u64 = 16;

const WHITE: [u8; 3] = [255; 3];
const BLACK: [u8; 3] = [0; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub top: i32,
    pub left: i32,
    pub bottom: i32,
    pub right: i32,
}

impl Rect {
    pub fn read(memory: &mut Memory, address: u32) -> Rect {
        let [top, left, bottom, right] =
            [0, 2, 4, 6].map(|field| (memory.read_word(address.wrapping_add(field)) as i16).into());
        Rect { top, left, bottom, right }
    }

    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub fn holds(self, inner: Rect) -> bool {
        [self.left, inner.left, inner.right, self.right].is_sorted()
            && [self.top, inner.top, inner.bottom, self.bottom].is_sorted()
    }
}

pub struct Window {
    /// The address of its record.
    pub record: u32,
    /// Whether an update event is due.
    pub exposed: bool,
    bounds: Rect,
    /// A bit for each pixel, with 1 for black.
    bits: Vec<u8>,
}

impl Window {
    pub fn new(record: u32, width: i32, height: i32) -> Window {
        let bounds = Rect { top: 0, left: 0, bottom: height, right: width };
        Window { record, exposed: true, bounds, bits: vec![0; (width / 8 * height) as usize] }
    }

    /// Stands in for the window of a program that has opened none.
    pub fn usual() -> Window {
        Window::new(0, COLUMNS * 8 * SCALE, ROWS * SCALE)
    }

    /// Copies a whole bitmap to the place that its bounds name, and returns the cycles it takes.
    pub fn copy(&mut self, memory: &mut Memory, bitmap: u32, area: Rect) -> Result<u64, String> {
        let whole = area == Rect::read(memory, bitmap + 6);
        if !whole || !self.bounds.holds(area) || (area.left | area.right) % 16 != 0 {
            return Err(format!("CopyBits of {area:?} is not emulated"));
        }
        let (base, row_bytes) = (memory.read_long(bitmap), u32::from(memory.read_word(bitmap + 4)));
        if (base | row_bytes) & 1 != 0 {
            return Err("address error: CopyBits from an odd address".into());
        }
        for (row, y) in (0..).zip(area.top..area.bottom) {
            let bits = memory.slice(base.wrapping_add(row * row_bytes), area.width() as u32 / 8);
            let start = (y * self.bounds.width() + area.left) as usize / 8;
            self.bits[start..start + bits.len()].copy_from_slice(bits);
        }
        let row_cycles = ROW_CYCLES + WORD_CYCLES * area.width() as u64 / 16;
        Ok(COPY_CYCLES + area.height() as u64 * row_cycles)
    }

    pub fn screen(&self) -> Screen {
        let mut levels = vec![0; self.bits.len() * 8];
        for (pixels, &byte) in levels.chunks_mut(8).zip(&self.bits).filter(|(_, byte)| **byte != 0)
        {
            for (bit, pixel) in pixels.iter_mut().enumerate() {
                *pixel = ((byte << bit) as i8 >> 7) as u8;
            }
        }
        let (width, height) = (self.bounds.width() as usize, self.bounds.height() as usize);
        Screen { width, height, levels, palette: [WHITE, BLACK] }
    }
}
