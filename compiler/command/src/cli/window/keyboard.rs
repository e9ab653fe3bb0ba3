//! The computer's keyboard. A tap that falls between two ticks still counts for one.

use minifb::{InputCallback, Key as Button};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use terzet_backend::DesktopInput;

/// These stand for the Macintosh's Command key.
const COMMAND: [Button; 4] =
    [Button::LeftCtrl, Button::RightCtrl, Button::LeftSuper, Button::RightSuper];

#[derive(Clone, Default)]
pub struct Keyboard(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    down: Vec<Button>,
    /// The buttons that went down lately, and how many ticks have seen each.
    taps: Vec<(Button, u8)>,
    typed: VecDeque<u8>,
    /// What went down with Command.
    shortcut: Option<Button>,
    has_escaped: bool,
}

impl InputCallback for Keyboard {
    fn add_char(&mut self, character: u32) {
        let state = &mut *self.0.borrow_mut();
        let is_plain = (32..127).contains(&character) && !state.is_commanding();
        state.typed.extend(is_plain.then_some(character as u8));
    }

    fn set_key_state(&mut self, button: Button, is_down: bool) {
        let state = &mut *self.0.borrow_mut();
        if !is_down {
            state.down.retain(|other| *other != button);
        } else if state.is_commanding() {
            state.shortcut = Some(button);
        } else if !state.down.contains(&button) {
            state.down.push(button);
            state.taps.push((button, 0));
            match button {
                Button::Escape => state.has_escaped = true,
                Button::Enter | Button::NumPadEnter => state.typed.push_back(DesktopInput::RETURN),
                Button::Backspace => state.typed.push_back(DesktopInput::BACKSPACE),
                _ => {}
            }
        }
    }
}

impl State {
    fn is_commanding(&self) -> bool {
        self.down.iter().any(|it| COMMAND.contains(it))
    }
}

impl Keyboard {
    pub fn has_escaped(&self) -> bool {
        self.0.borrow().has_escaped
    }

    pub fn held(&self) -> Vec<Button> {
        let State { down, taps, .. } = &*self.0.borrow();
        down.iter().copied().chain(taps.iter().map(|tap| tap.0)).collect()
    }

    /// A tap lasts `tap_ticks`.
    pub fn held_for_tick(&mut self, tap_ticks: u8) -> Vec<Button> {
        let held = self.held();
        self.0.borrow_mut().taps.retain_mut(|(_, ticks)| {
            *ticks += 1;
            *ticks < tap_ticks
        });
        held
    }

    pub fn take_typed(&mut self) -> Option<u8> {
        self.0.borrow_mut().typed.pop_front()
    }

    pub fn take_shortcut(&mut self) -> Option<Button> {
        self.0.borrow_mut().shortcut.take()
    }

    /// Drops all but the keys that are still down.
    pub fn forget(&mut self) {
        let down = std::mem::take(&mut self.0.borrow_mut().down);
        self.0.replace(State { down, ..State::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tap_between_ticks_lasts_one_tick() {
        let mut keyboard = Keyboard::default();
        keyboard.set_key_state(Button::Z, true);
        keyboard.set_key_state(Button::Z, false);
        keyboard.set_key_state(Button::Left, true);
        assert!(keyboard.held_for_tick(1).contains(&Button::Z));
        assert_eq!(keyboard.held_for_tick(1), [Button::Left]);
    }
}
