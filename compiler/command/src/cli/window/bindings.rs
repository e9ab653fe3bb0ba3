//! Which of the computer's keys stand for which of the game's.

use itertools::Itertools;
use minifb::Key::{self as Button, *};
use terzet_backend::{Appearance, Input, Key};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controls {
    /// Four directions and four buttons.
    Named,
    /// All 16 keys of CHIP-8, where Octo has them.
    Keypad,
}

/// For each player and each of [`Key::ALL`], the keys that work on every machine.
const USUAL: [[&str; 8]; 2] = [
    ["Up W", "Down S", "Left A", "Right D", "Z Space", "X", "C", "V"],
    ["8", "I", "U", "O", "P", "[", "]", "\\"],
];

/// The same for each key of the keypad, by its number.
pub const KEYPAD: [&str; 16] = [
    "X", "1", "2", "3", "Q", "W Up", "E Space", "A Left", "S Down", "D Right", "Z", "C", "4", "R",
    "F", "V",
];

const DIGITS: [Button; 10] = [Key0, Key1, Key2, Key3, Key4, Key5, Key6, Key7, Key8, Key9];
const PAD: [Button; 10] =
    [NumPad0, NumPad1, NumPad2, NumPad3, NumPad4, NumPad5, NumPad6, NumPad7, NumPad8, NumPad9];
const SIGNS: [(&str, &[Button]); 9] = [
    (".", &[Period, NumPadDot]),
    ("/", &[Slash, NumPadSlash]),
    ("*", &[NumPadAsterisk]),
    ("-", &[Minus, NumPadMinus]),
    ("+", &[Equal, NumPadPlus]),
    (";", &[Semicolon]),
    ("[", &[LeftBracket]),
    ("]", &[RightBracket]),
    ("\\", &[Backslash]),
];

/// Whether a legend means this button by that name.
pub fn is_named(button: Button, name: &str) -> bool {
    let is_digit =
        |row: [Button; 10], name: &str| name.parse().is_ok_and(|n: usize| row[n] == button);
    is_digit(DIGITS, name)
        || is_digit(PAD, name.strip_prefix("Num").unwrap_or(name))
        || SIGNS.iter().any(|sign| sign.0 == name && sign.1.contains(&button))
        || format!("{button:?}").eq_ignore_ascii_case(if name == "SPC" { "Space" } else { name })
}

#[derive(Clone)]
pub struct Bindings {
    pub controls: Controls,
    /// For each player that the game has, the names for each key. The machine's own comes first.
    pub players: Vec<[String; 8]>,
}

impl Bindings {
    pub fn new(controls: Controls, own: Appearance, has_second_player: bool) -> Bindings {
        let names = |player: usize| {
            Key::ALL.map(|key| {
                let (name, usual) = (own.keys[player][key as usize], USUAL[player][key as usize]);
                // Two controllers that are alike need the two sets of digits.
                let name = match player == 1 && name == own.keys[0][key as usize] {
                    true if key as u8 >= Key::A as u8 => format!("Num{name}"),
                    true => String::new(),
                    false => name.into(),
                };
                let is_new = !usual.split(' ').any(|it| it.eq_ignore_ascii_case(&name));
                let all = Some(&*name).filter(|it| is_new && !it.is_empty());
                all.into_iter().chain([usual]).join(" ")
            })
        };
        Bindings { controls, players: (0..=has_second_player.into()).map(names).collect() }
    }

    /// A button that both players have is the second's.
    pub fn input(&self, down: &[Button]) -> Input {
        let has = |names: &str, button: Button| names.split(' ').any(|it| is_named(button, it));
        let (mut input, mut down) = (Input::default(), down.to_vec());
        if self.controls == Controls::Keypad {
            let is_down = |&key: &usize| down.iter().any(|&button| has(KEYPAD[key], button));
            input.keypad = (0..16).filter(is_down).map(|key| 1 << key).sum();
            return input;
        }
        for (player, names) in input.players.iter_mut().zip(&self.players).rev() {
            let mut takes =
                |key: &Key| down.extract_if(.., |it| has(&names[*key as usize], *it)).count() > 0;
            *player = Key::ALL.into_iter().filter(&mut takes).collect();
        }
        input
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_that_a_prompt_names_works_in_the_window() {
        let pressed = [
            (
                "schip",
                [
                    [Key5, Key2, Key1, Key3, Key6, Key4, Key0, Period],
                    [Key8, Slash, Key7, Key9, NumPadAsterisk, Minus, NumPadPlus, Space],
                ],
            ),
            (
                "vectrex",
                [
                    [Up, Down, Left, Right, Key1, Key2, Key3, Key4],
                    [Key8, I, U, O, NumPad1, NumPad2, NumPad3, NumPad4],
                ],
            ),
            (
                "macforth",
                [
                    [W, S, A, D, J, K, L, Semicolon],
                    [Key8, I, U, O, P, LeftBracket, RightBracket, Backslash],
                ],
            ),
        ];
        for (target, buttons) in pressed {
            let own = terzet::target_named(target).unwrap().appearance();
            let bindings = Bindings::new(Controls::Named, own, true);
            for (player, key) in (0..2).cartesian_product(Key::ALL) {
                let mut expected = Input::default();
                expected.players[player] = [key].into_iter().collect();
                assert_eq!(bindings.input(&[buttons[player][key as usize]]), expected, "{target}");
            }
            assert!(Bindings::new(Controls::Named, own, false).input(&[Space]).holds(Key::A));
        }
    }
}
