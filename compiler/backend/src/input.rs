//! What the players do in one tick.

/// In the order of the library's `Key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Up,
    Down,
    Left,
    Right,
    A,
    B,
    C,
    D,
}

impl Key {
    pub const ALL: [Key; 8] =
        [Key::Up, Key::Down, Key::Left, Key::Right, Key::A, Key::B, Key::C, Key::D];

    pub fn name(self) -> &'static str {
        ["up", "down", "left", "right", "a", "b", "c", "d"][self as usize]
    }
}

/// One player's stick and four buttons. The directions are the stick's, so opposite ones are never
/// held together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controller {
    /// Right and down, as far as [`Controller::FULL`] each way.
    pub stick: [i8; 2],
    buttons: u8,
}

impl Controller {
    pub const FULL: i8 = 127;
    const HALF: i8 = 64;

    /// The thresholds are a Vectrex's, whose stick counts upward.
    pub fn holds(self, key: Key) -> bool {
        let [x, y] = self.stick;
        match key {
            Key::Up => y < -Controller::HALF,
            Key::Down => y >= Controller::HALF,
            Key::Left => x <= -Controller::HALF,
            Key::Right => x > Controller::HALF,
            button => self.buttons & (1 << button as u8) != 0,
        }
    }

    pub fn held(self) -> impl Iterator<Item = Key> {
        Key::ALL.into_iter().filter(move |&key| self.holds(key))
    }

    /// Whether keys could not put the stick where it is.
    pub fn is_analog(self) -> bool {
        self != self.held().collect()
    }
}

impl FromIterator<Key> for Controller {
    /// Opposite directions cancel.
    fn from_iter<T: IntoIterator<Item = Key>>(keys: T) -> Controller {
        let bits = keys.into_iter().fold(0, |bits, key| bits | 1 << key as u8);
        let push = |key: Key| (bits >> key as u8 & 1) as i8 * Controller::FULL;
        let stick = [push(Key::Right) - push(Key::Left), push(Key::Down) - push(Key::Up)];
        Controller { stick, buttons: bits & 0xF0 }
    }
}

/// A command's or a document's. A Macintosh has room for no more.
pub type Name = arrayvec::ArrayString<63>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Input {
    pub players: [Controller; 2],
    /// Keys of the CHIP-8 keypad by number, a bit for each. Only SCHIP has them.
    pub keypad: u16,
    /// Only the Macintosh and the host have it.
    pub desktop: DesktopInput,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DesktopInput {
    /// Where the mouse goes, in the canvas's units. Otherwise it stays where it is.
    pub mouse: Option<[i16; 2]>,
    /// The same by the name of some `Places` and a number. The driver looks it up.
    pub place: Option<(Name, u8)>,
    /// Its button is down.
    pub click: bool,
    /// A printable ASCII character, or one of the two below.
    pub typed: Option<u8>,
    /// What is chosen from the menu bar.
    pub command: Option<Name>,
    /// The answer to a dialog that asks for a document.
    pub document: Option<Name>,
}

impl DesktopInput {
    pub const BACKSPACE: u8 = 8;
    pub const RETURN: u8 = 13;
}

impl Input {
    /// For the first player.
    pub fn holds(self, key: Key) -> bool {
        self.players[0].holds(key)
    }

    /// The entries of a machine's table for the keys that each player holds.
    pub fn held_of<T: Copy>(self, table: [[T; 8]; 2]) -> impl Iterator<Item = T> {
        let rows = self.players.into_iter().zip(table);
        rows.flat_map(|(player, row)| player.held().map(move |key| row[key as usize]))
    }
}

impl FromIterator<Key> for Input {
    /// The first player holds them.
    fn from_iter<T: IntoIterator<Item = Key>>(keys: T) -> Input {
        Input { players: [keys.into_iter().collect(), Controller::default()], ..Input::default() }
    }
}
