//! Turns what the player does at the computer into a tick's input.

use super::super::session::Session;
use super::Window;
use super::bindings::{Controls, is_named};
use itertools::Itertools;
use minifb::{MouseButton, MouseMode};
use std::time::{Duration, Instant};
use terzet::Canvas;
use terzet_backend::{Controller, Input, Menu};

/// A tick of a `.ch8` is a frame, and few look at their keys in every one.
const KEYPAD_TAP_TICKS: u8 = 4;
const QUIT: &str = "Quit";

#[derive(Default)]
pub struct Mouse {
    /// On the face.
    pub point: Option<[usize; 2]>,
    pub is_down: bool,
    /// Where the button went down, until a tick or a menu has seen it.
    press: Option<[usize; 2]>,
    /// What the game was last told.
    told: Option<[i16; 2]>,
    is_held_in_game: bool,
}

impl Window {
    /// The face is stretched to fit the window, and keeps its shape.
    pub(super) fn follow_mouse(&mut self) {
        let ((width, height), face) = (self.window.get_size(), &self.face.canvas);
        let [window, face] =
            [[width, height], [face.width, face.height]].map(|it| it.map(|n| n as f32));
        let scale = (window[0] / face[0]).min(window[1] / face[1]);
        let along =
            |axis: usize, at: f32| ((at - window[axis] / 2.0) / scale + face[axis] / 2.0) as usize;
        let point = self.window.get_unscaled_mouse_pos(MouseMode::Discard);
        let (mouse, is_down) = (&mut self.mouse, self.window.get_mouse_down(MouseButton::Left));
        mouse.point = point.map(|(x, y)| [along(0, x), along(1, y)]).or(mouse.point);
        if is_down && !mouse.is_down {
            mouse.press = mouse.point;
        }
        mouse.is_down = is_down;
    }

    pub(super) fn input_for_tick(&mut self) -> Input {
        let (bindings, devices, mouse) = (&self.face.bindings, &self.devices, &mut self.mouse);
        let tap_ticks = if bindings.controls == Controls::Keypad { KEYPAD_TAP_TICKS } else { 1 };
        let mut input = bindings.input(&self.keyboard.held_for_tick(tap_ticks));
        let press = mouse.press.take_if(|it| self.face.title_at(*it).is_none());
        mouse.is_held_in_game = press.is_some() || mouse.is_held_in_game && mouse.is_down;
        let shares = press.or(mouse.point).and_then(|point| self.face.on_screen(point));
        if self.face.has_desktop() && devices.has_mouse {
            let size = if devices.canvas == Canvas::Desk { [512.0, 320.0] } else { [128.0, 64.0] };
            let point = shares.map(|it| [0, 1].map(|axis| (it[axis] * size[axis]).floor() as i16));
            input.desktop.mouse = point.filter(|_| point != mouse.told);
            (input.desktop.click, mouse.told) = (mouse.is_held_in_game, point);
        } else if let Some(shares) = shares
            && self.face.has_stick()
            && devices.has_stick
            && mouse.is_held_in_game
        {
            let full = f32::from(Controller::FULL);
            input.players[0].stick =
                shares.map(|it| ((2.0 * it - 1.0).clamp(-1.0, 1.0) * full) as i8);
        }
        input.desktop.typed = self.keyboard.take_typed().filter(|_| devices.has_typing);
        input.desktop.command = self.command.take();
        input
    }

    /// Runs a menu or a dialog if one is due, and gives the time for which that held the game up.
    pub(super) fn attend_to_desktop(&mut self, session: &mut Session<'_>) -> Duration {
        let (start, dialog) = (Instant::now(), session.dialog());
        let Some(desktop) = session.play.machine.desktop() else { return Duration::ZERO };
        let only_quit =
            [Menu { id: 0, title: "File".into(), items: vec![(QUIT.into(), Some('Q'))] }];
        let menus = if desktop.menus.is_empty() { &only_quit[..] } else { &desktop.menus };
        self.face.show_titles(menus.iter().map(|it| it.title.clone()).collect());
        let chosen = if let Some(button) = self.keyboard.take_shortcut() {
            let has_key = |key: char| is_named(button, &key.to_string());
            let item = menus.iter().flat_map(|it| &it.items).find(|it| it.1.is_some_and(has_key));
            item.and_then(|it| it.0.parse().ok())
        } else if let Some(dialog) = dialog {
            let files = desktop.disk.files.keys().cloned().collect_vec();
            self.keyboard.forget();
            session.answer(self.run_dialog(&dialog, &files));
            None
        } else if self.mouse.press.is_some_and(|it| self.face.title_at(it).is_some()) {
            self.track_menus(menus)
        } else {
            return Duration::ZERO;
        };
        self.keyboard.forget();
        self.mouse.press = None;
        self.present(None);
        self.has_quit = chosen.is_some_and(|name| name == *QUIT);
        self.command = chosen.or(self.command);
        start.elapsed()
    }
}
