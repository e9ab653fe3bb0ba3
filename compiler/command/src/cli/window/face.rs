//! What the window shows: the machine's display in its case, the legend, and errors.

use super::bindings::{Bindings, Controls, KEYPAD};
use super::canvas::{Area, BLACK, CHARACTER_WIDTH, Canvas, Colour, LINE_HEIGHT, WHITE, mix};
use itertools::Itertools;
use std::time::Instant;
use terzet_backend::{Appearance, Display, Input, Key, Screen};

const CASE: Colour = 0x24_2528;
const BEZEL: Colour = 0x11_1214;
const KEY_CAP: Colour = 0x3E_4046;
const LIT: Colour = 0xF2_A33C;
const TEXT: Colour = 0xEC_ECEC;
const FAINT_TEXT: Colour = 0xA0_A3AA;
const ERROR: Colour = 0xFF_7B72;

const MARGIN: usize = 20;
const CAP_WIDTH: usize = 70;
const CAP_HEIGHT: usize = 22;
const CAP_PITCH: usize = CAP_HEIGHT + 4;
const KEYPAD_ROWS: [[usize; 4]; 4] = [[1, 2, 3, 12], [4, 5, 6, 13], [7, 8, 9, 14], [10, 0, 11, 15]];

/// The seconds that an LCD's cell takes to darken fully, and to clear.
const LCD_RESPONSE: (f32, f32) = (0.02, 0.07);
/// How much of the case shows in the gaps between an LCD's cells, out of 255.
const LCD_GRID: u8 = 22;
/// The Macintosh's pixels are doubled.
const MAC_SCALE: usize = 2;
const MAC_BAR_HEIGHT: usize = 20 * MAC_SCALE;

pub struct Face {
    pub canvas: Canvas,
    pub name: String,
    appearance: Appearance,
    pub bindings: Bindings,
    /// Those of the menu bar.
    titles: Vec<String>,
    /// The display, and the part of it that the game's screen fills.
    glass: Area,
    picture: Area,
    screen: Option<Screen>,
    /// The levels that have been drawn, and when.
    drawn: (Vec<u8>, Instant),
    status: Option<(&'static str, Input)>,
    has_changed: bool,
}

impl Face {
    pub fn new(name: &str, appearance: Appearance, bindings: Bindings) -> Face {
        let area = |left, top, width, height| Area { left, top, width, height };
        let (glass, picture) = match appearance.display {
            Display::Lcd => (area(MARGIN, MARGIN, 920, 472), area(32, 32, 896, 448)),
            Display::Vectors => (area(120, 12, 496, 648), area(128, 16, 480, 640)),
            Display::Desktop => (area(8, 8, 1024, 684), area(8, 120, 1024, 512)),
        };
        let legend = match bindings.controls {
            Controls::Named => bindings.players.len() * CAP_PITCH + LINE_HEIGHT + 2,
            Controls::Keypad => KEYPAD_ROWS.len() * CAP_PITCH,
        };
        let height = glass.top + glass.height + MARGIN + legend + LINE_HEIGHT + 8;
        let mut face = Face {
            canvas: Canvas::new(glass.width + 2 * glass.left, height),
            name: name.into(),
            appearance,
            bindings,
            titles: Vec::new(),
            glass,
            picture,
            screen: None,
            drawn: (Vec::new(), Instant::now()),
            status: None,
            has_changed: true,
        };
        face.reset();
        face
    }

    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Shows a machine that is switched off.
    pub fn reset(&mut self) {
        (self.screen, self.drawn.0, self.status) = (None, Vec::new(), None);
        self.titles.clear();
        self.canvas.pixels.fill(CASE);
        self.canvas.fill_rounded(self.glass.grown(8), 18, BEZEL);
        self.show_status("", Input::default());
    }

    pub fn set_screen(&mut self, screen: Screen) {
        if self.screen.as_ref().is_none_or(|old| old.height != screen.height) {
            let paper = colour(&screen, 0);
            match self.appearance.display {
                Display::Lcd => self.canvas.fill_rounded(self.glass, 8, mix(paper, CASE, LCD_GRID)),
                Display::Vectors => self.canvas.fill_rounded(self.glass, 14, paper),
                Display::Desktop => self.draw_desktop(screen.height * MAC_SCALE),
            }
        }
        self.screen = Some(screen);
    }

    /// A window that is too high to show its title bar starts under the menu bar.
    fn draw_desktop(&mut self, height: usize) {
        let Face { canvas, glass, picture, .. } = self;
        let spare = (glass.height - MAC_BAR_HEIGHT).saturating_sub(height);
        let has_title = spare > 2 * MAC_BAR_HEIGHT;
        let top = glass.top
            + MAC_BAR_HEIGHT
            + if has_title { (spare + MAC_BAR_HEIGHT) / 4 * 2 } else { 0 };
        self.titles.clear();
        *picture = Area { top, height, ..*glass };
        canvas.fill_rounded(*glass, 12, WHITE);
        for y in MAC_BAR_HEIGHT..glass.height {
            let pixels = canvas.row(*glass, y).iter_mut().enumerate();
            let dark = pixels.filter(|(x, _)| (x / MAC_SCALE + y / MAC_SCALE).is_multiple_of(2));
            dark.for_each(|(_, pixel)| *pixel = BLACK);
        }
        let rule = |top| Area { top, height: MAC_SCALE, ..*glass };
        for top in [glass.top + MAC_BAR_HEIGHT - MAC_SCALE, picture.top + picture.height] {
            canvas.fill(rule(top), BLACK);
        }
        if !has_title {
            return;
        }
        let title = Area { top: picture.top - MAC_BAR_HEIGHT, height: MAC_BAR_HEIGHT, ..*glass };
        canvas.fill(title, WHITE);
        let stripes = (4..15).step_by(2).map(|y| title.top + y * MAC_SCALE);
        for top in stripes.chain([title.top, picture.top].map(|y| y - MAC_SCALE)) {
            canvas.fill(rule(top), BLACK);
        }
        let width = ((self.name.chars().count() + 4) * CHARACTER_WIDTH).min(title.width);
        let left = title.left + (title.width - width) / 2;
        let plate = Area { left, width, height: title.height - MAC_SCALE, ..title };
        canvas.fill(plate, WHITE);
        canvas.write_centred(plate, &self.name, BLACK);
    }

    pub fn has_desktop(&self) -> bool {
        self.appearance.display == Display::Desktop
    }

    pub fn has_stick(&self) -> bool {
        self.appearance.display == Display::Vectors
    }

    pub fn show_titles(&mut self, titles: Vec<String>) {
        if !self.has_desktop() || self.titles == titles {
            return;
        }
        (self.titles, self.has_changed) = (titles, true);
        let first = self.title_area(0);
        self.canvas.fill(Area { width: self.glass.width - 2 * MARGIN, ..first }, WHITE);
        for (number, title) in self.titles.iter().enumerate() {
            self.canvas.write_centred(self.title_area(number), title, BLACK);
        }
    }

    pub fn title_area(&self, number: usize) -> Area {
        let most = (self.glass.width - 2 * MARGIN) / self.titles.len().max(1);
        let mut widths = self.titles.iter().map(|it| ((it.len() + 4) * CHARACTER_WIDTH).min(most));
        let left = self.glass.left + MARGIN + widths.by_ref().take(number).sum::<usize>();
        let (width, height) = (widths.next().unwrap_or(0), MAC_BAR_HEIGHT - MAC_SCALE);
        Area { left, width, height, ..self.glass }
    }

    pub fn title_at(&self, point: [usize; 2]) -> Option<usize> {
        (0..self.titles.len()).find(|&number| self.title_area(number).holds(point))
    }

    /// Where the game's screen is drawn, and how many times its size.
    fn placing(&self, screen: &Screen) -> (Area, usize) {
        let scale = (self.picture.width / screen.width).min(self.picture.height / screen.height);
        let (width, height) = (scale * screen.width, scale * screen.height);
        let left = self.picture.left + (self.picture.width - width) / 2;
        let top = self.picture.top + (self.picture.height - height) / 2;
        (Area { left, top, width, height }, scale)
    }

    /// A point as a share of the screen's width and of its height.
    pub fn on_screen(&self, [x, y]: [usize; 2]) -> Option<[f32; 2]> {
        let (Area { left, top, width, height }, _) = self.placing(self.screen.as_ref()?);
        let share = |at: usize, start: usize, size: usize| (at as f32 - start as f32) / size as f32;
        Some([share(x, left, width), share(y, top, height)])
    }

    /// Draws the rows that differ from what is shown. An LCD takes several calls to settle.
    pub fn draw_screen(&mut self) {
        let Some(screen) = &self.screen else { return };
        let (picture, scale) = self.placing(screen);
        let (drawn, then) = &mut self.drawn;
        let seconds = std::mem::replace(then, Instant::now()).elapsed().as_secs_f32();
        let is_lcd = self.appearance.display == Display::Lcd;
        let limit = |response: f32| if is_lcd { (255.0 * seconds / response) as u8 } else { 255 };
        let (rise, fall) = (limit(LCD_RESPONSE.0), limit(LCD_RESPONSE.1));
        let is_fresh = drawn.len() != screen.levels.len();
        if is_fresh {
            drawn.clone_from(&screen.levels);
        } else if *drawn == screen.levels {
            return;
        }
        let colours: [Colour; 256] = std::array::from_fn(|level| colour(screen, level as u8));
        let gaps = colours.map(|cell| mix(mix(colours[0], cell, 150), CASE, LCD_GRID));
        let rows = drawn.chunks_mut(screen.width).zip(screen.levels.chunks(screen.width));
        for (y, (old, new)) in rows.enumerate().filter(|(_, (old, new))| is_fresh || old != new) {
            for (old, new) in old.iter_mut().zip(new) {
                *old = (*new).clamp(old.saturating_sub(fall), old.saturating_add(rise));
            }
            let line = |inside: &[Colour; 256], last: &[Colour; 256]| {
                let mut line = vec![0; old.len() * scale];
                for x in 0..line.len() {
                    let colours = if x % scale == scale - 1 { last } else { inside };
                    line[x] = colours[old[x / scale] as usize];
                }
                line
            };
            let cells = line(&colours, if is_lcd { &gaps } else { &colours });
            let gap = is_lcd.then(|| line(&gaps, &gaps));
            for part in 0..scale {
                let line = gap.as_ref().filter(|_| part == scale - 1).unwrap_or(&cells);
                self.canvas.row(picture, y * scale + part).copy_from_slice(line);
            }
        }
        self.has_changed = true;
    }

    /// Draws the legend, with these keys lit.
    pub fn show_status(&mut self, status: &'static str, keys: Input) {
        if self.status.replace((status, keys)) == Some((status, keys)) {
            return;
        }
        let Canvas { width, height, .. } = self.canvas;
        let top = self.glass.top + self.glass.height + MARGIN;
        self.canvas.fill(Area { left: 0, top, width, height: height - top }, CASE);
        match self.bindings.controls {
            Controls::Named => self.draw_named_keys(top, keys),
            Controls::Keypad => self.draw_keypad(top, keys),
        }
        let foot = Area { left: 0, top: height - LINE_HEIGHT - 6, width, height: LINE_HEIGHT };
        match status {
            "" => self.canvas.write_centred(foot, "Esc quits.", FAINT_TEXT),
            _ => self.canvas.write_centred(foot, &format!("{status}. Esc quits."), LIT),
        }
        self.has_changed = true;
    }

    /// A row of caps for each player, and under them the game's names for the keys.
    fn draw_named_keys(&mut self, top: usize, input: Input) {
        let (pitch, heading_width) = (CAP_WIDTH + 6, 10 * CHARACTER_WIDTH);
        let start = (self.canvas.width + heading_width - Key::ALL.len() * pitch) / 2;
        let players = self.bindings.players.clone();
        let row = |left, width, row: usize| Area {
            left,
            top: top + 3 + row * CAP_PITCH,
            width,
            height: LINE_HEIGHT,
        };
        for (player, names) in players.iter().enumerate() {
            let heading =
                if players.len() == 1 { "Press" } else { ["Player 1", "Player 2"][player] };
            self.canvas.write(
                row(start - heading_width, heading_width, player),
                heading,
                FAINT_TEXT,
            );
            for (number, key) in Key::ALL.into_iter().enumerate() {
                let is_down = input.players[player].holds(key);
                self.draw_cap(
                    start + number * pitch,
                    top + player * CAP_PITCH,
                    &names[number],
                    is_down,
                );
            }
        }
        self.canvas.write(
            row(start - heading_width, heading_width, players.len()),
            "Game",
            FAINT_TEXT,
        );
        for (number, key) in Key::ALL.into_iter().enumerate() {
            let area = row(start + number * pitch, CAP_WIDTH, players.len());
            self.canvas.write_centred(area, &format!("{key:?}"), TEXT);
        }
    }

    /// Each cap follows the number of its key.
    fn draw_keypad(&mut self, top: usize, keys: Input) {
        let pitch = CAP_WIDTH + 6 * CHARACTER_WIDTH;
        let start = (self.canvas.width - 4 * pitch) / 2;
        for (row, column) in (0..4).cartesian_product(0..4) {
            let key = KEYPAD_ROWS[row][column];
            let (left, top) = (start + column * pitch, top + row * CAP_PITCH);
            let width = 3 * CHARACTER_WIDTH;
            let number = Area { left, top, width, height: CAP_HEIGHT };
            self.canvas.write_centred(number, &format!("{key:X}"), LIT);
            self.draw_cap(left + width, top, KEYPAD[key], keys.keypad >> key & 1 == 1);
        }
    }

    fn draw_cap(&mut self, left: usize, top: usize, label: &str, is_down: bool) {
        let cap = Area { left, top, width: CAP_WIDTH, height: CAP_HEIGHT };
        self.canvas.fill_rounded(cap, 5, if is_down { LIT } else { KEY_CAP });
        self.canvas.write_centred(cap, label, if is_down { BLACK } else { TEXT });
    }

    /// Dims the picture, and writes a report over it as far as it fits.
    pub fn show_error(&mut self, report: &str) {
        let (width, height) = (self.canvas.width, self.glass.top + self.glass.height + 8);
        let over = &mut self.canvas.pixels[..width * height];
        over.iter_mut().for_each(|pixel| *pixel = mix(*pixel, BEZEL, 235));
        let columns = (width - 2 * MARGIN) / CHARACTER_WIDTH;
        let rows = report.lines().flat_map(|line| {
            let colour = if line.starts_with("error") || line.contains("^") { ERROR } else { TEXT };
            let characters = line.chars().map(plain).chain([' ']).collect_vec();
            characters.chunks(columns).map(|row| (String::from_iter(row), colour)).collect_vec()
        });
        for (top, (text, colour)) in (MARGIN..height - LINE_HEIGHT).step_by(LINE_HEIGHT).zip(rows) {
            let area = Area { left: MARGIN, top, width: width - 2 * MARGIN, height: LINE_HEIGHT };
            self.canvas.write(area, &text, colour);
        }
        self.show_status("Save a file to start again", Input::default());
        self.has_changed = true;
    }
}

fn colour(screen: &Screen, level: u8) -> Colour {
    let [red, green, blue] = terzet::colour(screen, level);
    u32::from_be_bytes([0, red, green, blue])
}

/// The font has none of the lines that reports are drawn with.
fn plain(character: char) -> char {
    match character {
        '│' | '·' => '|',
        '─' => '-',
        '┌' | '╭' | '╰' => '+',
        other => other,
    }
}
