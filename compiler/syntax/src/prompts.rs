//! The escapes that name a key, such as `\{A}` and `\{Two.Up}`.
//!
//! A string holds each as one of Unicode's noncharacters, until the machine is known.

const KEYS: [&str; 8] = ["Up", "Down", "Left", "Right", "A", "B", "C", "D"];
const SECOND_PLAYER: &str = "Two.";
const FIRST_MARK: u32 = 0xFDD0;

/// For each player, what stands for each key.
pub type KeyNames = [[&'static str; KEYS.len()]; 2];

pub(crate) fn mark(name: &str) -> Option<char> {
    let (player, key) = name.strip_prefix(SECOND_PLAYER).map_or((0, name), |key| (1, key));
    let number = player * KEYS.len() + KEYS.iter().position(|it| *it == key)?;
    char::from_u32(FIRST_MARK + number as u32)
}

fn replace(text: &str, name: impl Fn(usize, usize) -> String) -> String {
    let piece = |character: char| match (character as u32).wrapping_sub(FIRST_MARK) as usize {
        number if number < 2 * KEYS.len() => name(number / KEYS.len(), number % KEYS.len()),
        _ => character.into(),
    };
    if text.is_ascii() { text.into() } else { text.chars().map(piece).collect() }
}

/// As the player reads it.
pub fn shown(text: &str, names: &KeyNames) -> String {
    replace(text, |player, key| names[player][key].into())
}

/// With the keys as the source names them, which is the same on every machine.
pub fn spelt(text: &str) -> String {
    replace(text, |player, key| format!("{{{}{}}}", SECOND_PLAYER.repeat(player), KEYS[key]))
}
