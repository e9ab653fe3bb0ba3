//! The Macintosh's open menus and dialogs, which hold the game up as the real ones do.

use super::Window;
use super::canvas::{Area, BLACK, CHARACTER_WIDTH, Canvas, LINE_HEIGHT, WHITE};
use itertools::Itertools;
use terzet_backend::{DesktopInput, Dialog, Menu, Name};

const ROW_HEIGHT: usize = 2 * LINE_HEIGHT;
const DIALOG_WIDTH: usize = 600;
const MOST_LISTED: usize = 10;
/// The game's own save is no document.
const SAVE_MARK: &str = " Save ";

/// Rows of text in a box.
struct Sheet {
    area: Area,
    rows: Vec<String>,
}

impl Sheet {
    fn new(left: usize, top: usize, width: usize, rows: Vec<String>) -> Sheet {
        Sheet { area: Area { left, top, width, height: rows.len() * ROW_HEIGHT }, rows }
    }

    fn row_at(&self, point: Option<[usize; 2]>) -> Option<usize> {
        point.filter(|&it| self.area.holds(it)).map(|[_, y]| (y - self.area.top) / ROW_HEIGHT)
    }

    fn draw(&self, canvas: &mut Canvas, lit: Option<usize>) {
        canvas.fill(self.area.grown(2), BLACK);
        for (number, text) in self.rows.iter().enumerate() {
            let (paper, ink) = if lit == Some(number) { (BLACK, WHITE) } else { (WHITE, BLACK) };
            let row =
                Area { top: self.area.top + number * ROW_HEIGHT, height: ROW_HEIGHT, ..self.area };
            canvas.fill(row, paper);
            let (left, top) = (row.left + LINE_HEIGHT, row.top + LINE_HEIGHT / 2);
            canvas.write(Area { left, top, width: row.width - LINE_HEIGHT, ..row }, text, ink);
        }
    }
}

impl Window {
    /// Shows it over the game for a refresh, and tells whether the player has not given up.
    fn show_sheet(&mut self, sheet: &Sheet, lit: Option<usize>) -> bool {
        let mut canvas = self.face.canvas.clone();
        sheet.draw(&mut canvas, lit);
        self.present(Some(&canvas));
        self.window.is_open() && !self.keyboard.has_escaped()
    }

    /// Follows the mouse from a title until it is let go on a command, or clicked again.
    pub(super) fn track_menus(&mut self, menus: &[Menu]) -> Option<Name> {
        let mut open = self.face.title_at(self.mouse.point?)?;
        loop {
            let title = self.mouse.point.and_then(|point| self.face.title_at(point));
            open = title.unwrap_or(open);
            let (under, items) = (self.face.title_area(open), &menus[open].items);
            let longest = items.iter().map(|item| item.0.len()).max().unwrap_or(0);
            let rows = items.iter().map(|(name, key)| {
                format!(
                    "{name:longest$}{}",
                    key.map_or(String::new(), |it| format!("   Ctrl {it}"))
                )
            });
            let width = (longest + 14) * CHARACTER_WIDTH;
            let left = under.left.min(self.face.canvas.width - width - 2);
            let sheet = Sheet::new(left, under.top + under.height, width, rows.collect());
            let (was_down, lit) = (self.mouse.is_down, sheet.row_at(self.mouse.point));
            if !self.show_sheet(&sheet, lit) {
                return None;
            } else if was_down && !self.mouse.is_down && title.is_none() {
                return items[lit?].0.parse().ok();
            }
        }
    }

    pub(super) fn run_dialog(&mut self, dialog: &Dialog, files: &[String]) -> Option<Name> {
        let mut name = if let Dialog::SaveAs(name) = dialog { name.clone() } else { String::new() };
        let documents = files.iter().filter(|it| !it.contains(SAVE_MARK)).collect_vec();
        loop {
            let is_match = |it: &&&String| it.to_lowercase().starts_with(&name.to_lowercase());
            let listed =
                documents.iter().filter(is_match).take(MOST_LISTED).map(|it| it.to_string());
            let (heading, listed) = match dialog {
                Dialog::Message(text) => (text.clone(), Vec::new()),
                Dialog::Open => (format!("Open: {name}_"), listed.collect()),
                Dialog::SaveAs(_) => (format!("Save as: {name}_"), Vec::new()),
            };
            let replaces = documents.iter().any(|it| it.eq_ignore_ascii_case(&name));
            let foot = match dialog {
                Dialog::SaveAs(_) if replaces => {
                    "Return replaces the document of that name. Esc cancels."
                }
                Dialog::Message(_) => "Press Return.",
                _ => "Return accepts. Esc cancels.",
            };
            let rows = [vec![heading], listed.clone(), vec![foot.into()]].concat();
            let left = (self.face.canvas.width - DIALOG_WIDTH) / 2;
            let sheet = Sheet::new(left, 4 * ROW_HEIGHT, DIALOG_WIDTH, rows);
            let lit = sheet.row_at(self.mouse.point).filter(|row| (1..=listed.len()).contains(row));
            if !self.show_sheet(&sheet, lit) {
                return None;
            } else if let Some(row) = lit.filter(|_| self.mouse.is_down) {
                return listed[row - 1].parse().ok();
            }
            match self.keyboard.take_typed() {
                Some(DesktopInput::RETURN) => return listed.first().unwrap_or(&name).parse().ok(),
                Some(DesktopInput::BACKSPACE) => drop(name.pop()),
                Some(character) if name.len() < Name::new().capacity() => {
                    name.push(character.into())
                }
                _ => {}
            }
        }
    }
}
