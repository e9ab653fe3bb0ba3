//! The words of a line in an input file, read and written.

use itertools::Itertools;
use terzet_backend::{Controller, DesktopInput, Input, Key, Name};

const PLAYERS: [&str; 2] = ["", "two."];
const SPECIAL_KEYS: [(&str, u8); 2] =
    [("return", DesktopInput::RETURN), ("backspace", DesktopInput::BACKSPACE)];

/// A word, what is wrong with it, and help.
pub type Mistake<'a> = (&'a str, &'static str, String);

/// What follows a line's number.
#[derive(Default)]
pub struct Line<'a> {
    pub input: Input,
    /// A character for each tick, and the word that gave them.
    pub typed: Option<(&'a str, Name)>,
    /// The word that names the place.
    pub place: Option<&'a str>,
}

/// Spaces and `#` mean nothing between quotes.
pub fn split(line: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with('#') {
        let mut is_quoted = false;
        let end = rest.find(|it: char| {
            is_quoted ^= it == '"';
            !is_quoted && (it == '#' || it.is_whitespace())
        });
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

pub fn read<'a>(words: &[&'a str]) -> Result<Line<'a>, Mistake<'a>> {
    let (mut line, mut keys, mut sticks) = (Line::default(), [Vec::new(), Vec::new()], [None; 2]);
    let (Input { desktop, keypad, .. }, mut words) = (&mut line.input, words.iter().copied());
    while let Some(word) = words.next() {
        let lower = word.to_ascii_lowercase();
        let (player, name) = lower.strip_prefix(PLAYERS[1]).map_or((0, &*lower), |it| (1, it));
        let mut operand = || words.next().unwrap_or(word);
        if let Some(key) = Key::ALL.into_iter().find(|key| key.name() == name) {
            keys[player].push(key);
        } else if let Some(number) = (0..16).find(|&it| keypad_name(it) == lower) {
            *keypad |= 1 << number;
        } else if let Some(special) = SPECIAL_KEYS.iter().find(|it| it.0 == lower) {
            desktop.typed = Some(special.1);
        } else if name == "stick" {
            sticks[player] = Some(stick(operand())?);
        } else {
            match &*lower {
                "click" => desktop.click = true,
                "mouse" => match operand() {
                    word if word.ends_with(']') => {
                        (line.place, desktop.place) = (Some(word), Some(place(word)?));
                    }
                    word => desktop.mouse = Some(point(word).ok_or_else(|| no_position(word))?),
                },
                "type" => line.typed = Some(operand()).map(|it| Ok((it, text(it)?))).transpose()?,
                "choose" => desktop.command = Some(text(operand())?),
                "document" => desktop.document = Some(text(operand())?),
                _ => return Err(unknown(word)),
            }
        }
    }
    for ((player, keys), stick) in line.input.players.iter_mut().zip(keys).zip(sticks) {
        *player = keys.into_iter().collect();
        player.stick = stick.unwrap_or(player.stick);
    }
    Ok(line)
}

fn unknown(word: &str) -> Mistake<'_> {
    let names = Key::ALL.map(Key::name).join(", ");
    let help = format!(
        "the keys are {names}, with `two.` before the second player's, and on SCHIP k0 to kf; \
         there are also stick, mouse, click, type, return, backspace, choose and document"
    );
    (word, "there is no key of this name", help)
}

fn keypad_name(number: u16) -> String {
    format!("k{number:x}")
}

fn point<T: std::str::FromStr>(word: &str) -> Option<[T; 2]> {
    let (x, y) = word.split_once(',')?;
    Some([x.parse().ok()?, y.parse().ok()?])
}

fn stick(word: &str) -> Result<[i8; 2], Mistake<'_>> {
    let help = "write two numbers from -127 to 127, right and down, as in `stick 90,-30`";
    let stick = point(word).filter(|it| !it.contains(&i8::MIN));
    stick.ok_or_else(|| (word, "expected the stick's position", help.into()))
}

fn no_position(word: &str) -> Mistake<'_> {
    (word, "expected the mouse's position", "write `mouse 120,40` or `mouse tray[3]`".into())
}

fn place(word: &str) -> Result<(Name, u8), Mistake<'_>> {
    let parts = word.strip_suffix(']').and_then(|it| it.split_once('['));
    let place = parts.and_then(|(name, number)| name.parse().ok().zip(number.parse().ok()));
    place.ok_or_else(|| no_position(word))
}

fn text(word: &str) -> Result<Name, Mistake<'_>> {
    let inside = word.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let inside = inside.filter(|it| !it.is_empty() && it.bytes().all(|it| (32..127).contains(&it)));
    inside.and_then(|it| it.replace("\"\"", "\"").parse().ok()).ok_or_else(|| {
        let help = "it has 1 to 63 ASCII characters, with any quote written twice";
        (word, "expected text in quotes", help.into())
    })
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

pub fn write(input: Input) -> Vec<String> {
    let mut words = Vec::new();
    for (player, prefix) in input.players.into_iter().zip(PLAYERS) {
        let Controller { stick: [x, y], .. } = player;
        let keys = player.held().filter(|&key| !player.is_analog() || key as u8 >= Key::A as u8);
        words.extend(keys.map(|key| format!("{prefix}{}", key.name())));
        words.extend(player.is_analog().then(|| format!("{prefix}stick {x},{y}")));
    }
    words.extend((0..16).filter(|number| input.keypad >> number & 1 == 1).map(keypad_name));
    let DesktopInput { mouse, place, click, typed, command, document } = input.desktop;
    words.extend(mouse.map(|point| format!("mouse {}", point.iter().format(","))));
    words.extend(place.map(|(name, number)| format!("mouse {name}[{number}]")));
    words.extend(click.then(|| "click".into()));
    words.extend(typed.map(|typed| match SPECIAL_KEYS.iter().find(|it| it.1 == typed) {
        Some(special) => special.0.into(),
        None => format!("type {}", quoted(&char::from(typed).to_string())),
    }));
    words.extend(command.map(|name| format!("choose {}", quoted(&name))));
    words.extend(document.map(|name| format!("document {}", quoted(&name))));
    words
}
