//! The player's keys. A tap that falls between two ticks still counts for one.

use minifb::{InputCallback, Key as Button};
use std::cell::RefCell;
use std::rc::Rc;
use terzet_backend::{Key, Keys};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controls {
    /// Four directions and four buttons.
    Named,
    /// All 16 keys of CHIP-8, where Octo has them.
    Keypad,
}

/// For each of [`Key::ALL`], the buttons and how the legend names them.
pub const NAMED: [(&[Button], &str); 8] = [
    (&[Button::Up, Button::W], "Up W"),
    (&[Button::Down, Button::S], "Down S"),
    (&[Button::Left, Button::A], "Left A"),
    (&[Button::Right, Button::D], "Right D"),
    (&[Button::Z, Button::Space], "Z Space"),
    (&[Button::X], "X"),
    (&[Button::C], "C"),
    (&[Button::V], "V"),
];

/// The same for each key of the keypad, by its number.
pub const KEYPAD: [(&[Button], &str); 16] = [
    (&[Button::X], "X"),
    (&[Button::Key1], "1"),
    (&[Button::Key2], "2"),
    (&[Button::Key3], "3"),
    (&[Button::Q], "Q"),
    (&[Button::W, Button::Up], "W Up"),
    (&[Button::E, Button::Space], "E Space"),
    (&[Button::A, Button::Left], "A Left"),
    (&[Button::S, Button::Down], "S Down"),
    (&[Button::D, Button::Right], "D Right"),
    (&[Button::Z], "Z"),
    (&[Button::C], "C"),
    (&[Button::Key4], "4"),
    (&[Button::R], "R"),
    (&[Button::F], "F"),
    (&[Button::V], "V"),
];

/// A tick of a `.ch8` is a frame, and few look at their keys in every one.
const KEYPAD_TAP_TICKS: u8 = 4;

pub struct Keyboard {
    controls: Controls,
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    down: Vec<Button>,
    /// The buttons that went down lately, and how many ticks have seen each.
    taps: Vec<(Button, u8)>,
    has_quit: bool,
}

struct Listener(Rc<RefCell<State>>);

impl InputCallback for Listener {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, button: Button, is_down: bool) {
        let state = &mut *self.0.borrow_mut();
        if !is_down {
            state.down.retain(|other| *other != button);
        } else if !state.down.contains(&button) {
            state.down.push(button);
            state.taps.push((button, 0));
            state.has_quit |= button == Button::Escape;
        }
    }
}

impl Keyboard {
    pub fn attach(window: &mut minifb::Window, controls: Controls) -> Keyboard {
        let state = Rc::<RefCell<State>>::default();
        window.set_input_callback(Box::new(Listener(state.clone())));
        Keyboard { controls, state }
    }

    pub fn has_quit(&self) -> bool {
        self.state.borrow().has_quit
    }

    pub fn held(&self) -> Keys {
        let State { down, taps, .. } = &*self.state.borrow();
        let is_down = |(buttons, _): (&[Button], _)| {
            down.iter().chain(taps.iter().map(|tap| &tap.0)).any(|it| buttons.contains(it))
        };
        match self.controls {
            Controls::Named => {
                Key::ALL.into_iter().filter(|&key| is_down(NAMED[key as usize])).collect()
            }
            Controls::Keypad => {
                let mut keys = Keys::default();
                keys.keypad = (0..16).filter(|&key| is_down(KEYPAD[key])).map(|key| 1 << key).sum();
                keys
            }
        }
    }

    pub fn keys_for_tick(&mut self) -> Keys {
        let keys = self.held();
        let length = if self.controls == Controls::Keypad { KEYPAD_TAP_TICKS } else { 1 };
        self.state.borrow_mut().taps.retain_mut(|(_, ticks)| {
            *ticks += 1;
            *ticks < length
        });
        keys
    }

    pub fn forget_taps(&mut self) {
        self.state.borrow_mut().taps.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tap_between_ticks_lasts_one_tick() {
        let mut keyboard = Keyboard { controls: Controls::Named, state: Rc::default() };
        let mut listener = Listener(keyboard.state.clone());
        listener.set_key_state(Button::Z, true);
        listener.set_key_state(Button::Z, false);
        listener.set_key_state(Button::Left, true);
        assert_eq!(keyboard.keys_for_tick(), Keys::from_iter([Key::A, Key::Left]));
        assert_eq!(keyboard.keys_for_tick(), Keys::from_iter([Key::Left]));
    }
}
