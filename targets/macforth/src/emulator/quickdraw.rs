//! The window, whose contents are lines of the screen.

use super::memory::Memory;
use crate::kernel::globals::{COLUMNS, ROWS, SCALE};
use crate::kernel::memory::SCREEN_START;
use crate::kernel::{END_OF_LINE, PLAIN_REGION, PORT_BITS, PORT_RECT, VISIBLE_REGION};
use m68k::AddressBus;
use std::ops::Range;
use terzet_backend::Screen;

pub const SCREEN: Rect = Rect { top: 0, left: 0, bottom: 342, right: 512 };
const LINE_BYTES: i32 = SCREEN.right / 8;
const MENU_BAR_LINES: i32 = 20;
const RECORD_BYTES: u32 = 156;
/// The record, and then the handle and the data of its visible region.
pub const WINDOW_BYTES: u32 = RECORD_BYTES + 4 + 64;
/// The first line of the screen that its rounded corners shorten.
const CORNERS: i32 = 337;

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

    fn write(self, memory: &mut Memory, address: u32) {
        let edges = [self.top, self.left, self.bottom, self.right];
        memory.write(address, edges.map(|edge| (edge as u16).to_be_bytes()).as_flattened());
    }

    /// The same area, measured from another origin.
    pub fn seen_from(self, top: i32, left: i32) -> Rect {
        let (bottom, right) = (self.bottom - top, self.right - left);
        Rect { top: self.top - top, left: self.left - left, bottom, right }
    }

    /// The memory of its lines, for an area of the screen's whole width.
    pub fn memory(self) -> Option<Range<u32>> {
        let line = |y: i32| SCREEN_START + (y * LINE_BYTES) as u32;
        let is_inside = [MENU_BAR_LINES, self.top, self.bottom, SCREEN.bottom].is_sorted();
        (is_inside && (self.left, self.right) == (SCREEN.left, SCREEN.right))
            .then(|| line(self.top)..line(self.bottom))
    }
}

/// Writes a bitmap record for the screen.
pub fn describe_screen(memory: &mut Memory, address: u32, bounds: Rect) {
    memory.write_long(address, SCREEN_START);
    memory.write_word(address.wrapping_add(4), LINE_BYTES as u16);
    bounds.write(memory, address.wrapping_add(6));
}

pub struct Window {
    /// The address of its record.
    pub record: u32,
    /// Whether an update event is due.
    pub exposed: bool,
    pub bounds: Rect,
    pub contents: Range<u32>,
}

impl Window {
    /// It must be as wide as the screen, and below the menu bar.
    pub fn open(memory: &mut Memory, record: u32, bounds: Rect) -> Option<Window> {
        let contents = bounds.memory()?;
        memory.bytes[contents.start as usize..contents.end as usize].fill(0);
        let [screen, inside] = [SCREEN, bounds].map(|it| it.seen_from(bounds.top, bounds.left));
        describe_screen(memory, record + PORT_BITS as u32, screen);
        inside.write(memory, record + PORT_RECT as u32);
        let handle = record + RECORD_BYTES;
        memory.write_long(record + VISIBLE_REGION as u32, handle);
        memory.write_long(handle, handle + 4);
        let changes = [
            &[0, 0, SCREEN.right][..],
            &[CORNERS - bounds.top, 0, 1, SCREEN.right - 1, SCREEN.right],
            &[inside.bottom, 1, SCREEN.right - 1],
            &[],
        ];
        let changes = changes.iter().filter(|_| bounds.bottom > CORNERS);
        let words = changes.flat_map(|line| line.iter().chain([&END_OF_LINE]));
        let outline: Vec<u8> = words.flat_map(|&word| (word as u16).to_be_bytes()).collect();
        memory.write(handle + 4 + PLAIN_REGION as u32, &outline);
        memory.write_word(handle + 4, PLAIN_REGION as u16 + outline.len() as u16);
        inside.write(memory, handle + 6);
        Some(Window { record, exposed: true, bounds, contents })
    }
}

/// A program that has opened no window is shown a blank one.
pub fn screen(memory: &Memory, window: Option<&Window>) -> Screen {
    let blank = [0; (COLUMNS * ROWS * SCALE * SCALE) as usize];
    let bits = window.map_or(&blank[..], |window| {
        &memory.bytes[window.contents.start as usize..window.contents.end as usize]
    });
    let mut levels = vec![0; bits.len() * 8];
    for (pixels, &byte) in levels.chunks_mut(8).zip(bits).filter(|(_, byte)| **byte != 0) {
        for (bit, pixel) in pixels.iter_mut().enumerate() {
            *pixel = ((byte << bit) as i8 >> 7) as u8;
        }
    }
    let width = SCREEN.right as usize;
    Screen { width, height: levels.len() / width, levels, palette: [WHITE, BLACK] }
}
