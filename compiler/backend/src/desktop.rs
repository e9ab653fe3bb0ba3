//! A Macintosh's mouse, menus, dialogs and disk, as its emulator and the host both keep them.

use crate::{DesktopInput, Name, Saves};

#[derive(Clone, Debug)]
pub struct Desktop {
    pub menus: Vec<Menu>,
    pub disk: Floppy,
    /// In the canvas's units.
    pub mouse: [i16; 2],
    /// This tick's. The machine takes the events out of it.
    pub input: DesktopInput,
    /// The button has gone down in this tick.
    pub is_pressed: bool,
    /// What the machine waits at.
    pub dialog: Option<Dialog>,
    /// The last message that the player was shown.
    pub message: Option<String>,
    /// The first command that was not in the menus when it was to be chosen.
    missed: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Menu {
    pub id: u16,
    pub title: String,
    /// Each with its Command key.
    pub items: Vec<(String, Option<char>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dialog {
    Open,
    /// With the name that it offers.
    SaveAs(String),
    Message(String),
}

/// The machine must stop for a dialog, and then make the same call again.
pub struct Waiting;

impl Default for Desktop {
    fn default() -> Desktop {
        Desktop {
            menus: Vec::new(),
            disk: Floppy { files: Saves::new(), is_locked: false, room: 256 * 1024 },
            mouse: [-1; 2],
            input: DesktopInput::default(),
            is_pressed: false,
            dialog: None,
            message: None,
            missed: None,
        }
    }
}

impl Desktop {
    pub fn set_input(&mut self, input: DesktopInput) {
        self.mouse = input.mouse.unwrap_or(self.mouse);
        self.is_pressed = input.click && !self.input.click;
        self.missed = self.missed.or(self.input.command);
        self.input = input;
    }

    /// The menu's id above the item's number, as MenuSelect gives them.
    pub fn choice(&self) -> Option<u32> {
        let name = self.input.command?;
        self.menus.iter().find_map(|menu| {
            let item = menu.items.iter().position(|item| item.0.eq_ignore_ascii_case(&name))?;
            Some(u32::from(menu.id) << 16 | (item as u32 + 1))
        })
    }

    /// It is 0 if there is none.
    pub fn take_choice(&mut self) -> u32 {
        self.choice().inspect(|_| self.input.command = None).unwrap_or(0)
    }

    /// The player's answer, or `None` for Cancel. A document that is not there cannot be chosen.
    pub fn ask(&mut self, dialog: Dialog) -> Result<Option<Name>, Waiting> {
        let is_message = matches!(dialog, Dialog::Message(_));
        if self.dialog.take().is_none() && (is_message || self.input.document.is_none()) {
            self.dialog = Some(dialog);
            return Err(Waiting);
        }
        let answer = self.input.document.take_if(|_| !is_message);
        Ok(match dialog {
            Dialog::Open => answer.filter(|name| self.disk.read(name).is_ok()),
            Dialog::SaveAs(_) => answer.filter(|name| !name.is_empty()),
            Dialog::Message(text) => {
                self.message = Some(text);
                None
            }
        })
    }

    pub fn warning(&self) -> Option<String> {
        let missed = self.missed.map(|name| format!("the menu bar had no command `{name}`"));
        missed.or_else(|| Some(format!("the player was told: {}", self.message.as_ref()?)))
    }
}

#[derive(Clone, Debug)]
pub struct Floppy {
    pub files: Saves,
    pub is_locked: bool,
    /// The bytes that the files may take together.
    pub room: usize,
}

/// With the File Manager's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileError {
    Full = -34,
    EndOfFile = -39,
    NotFound = -43,
    Locked = -44,
    Duplicate = -48,
}

impl FileError {
    pub fn number(outcome: Result<(), FileError>) -> i32 {
        outcome.map_or_else(|error| error as i32, |()| 0)
    }
}

impl Floppy {
    /// Names match in either case.
    fn find(&self, name: &str) -> Result<&String, FileError> {
        self.files.keys().find(|it| it.eq_ignore_ascii_case(name)).ok_or(FileError::NotFound)
    }

    fn must_be_unlocked(&self) -> Result<(), FileError> {
        if self.is_locked { Err(FileError::Locked) } else { Ok(()) }
    }

    pub fn read(&self, name: &str) -> Result<&[u8], FileError> {
        Ok(&self.files[self.find(name)?])
    }

    pub fn read_at(&self, name: &str, at: usize, count: usize) -> Result<&[u8], FileError> {
        self.read(name)?.get(at..at + count).ok_or(FileError::EndOfFile)
    }

    pub fn create(&mut self, name: &str) -> Result<(), FileError> {
        self.must_be_unlocked()?;
        if self.find(name).is_ok() {
            return Err(FileError::Duplicate);
        }
        self.files.insert(name.into(), Vec::new());
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<(), FileError> {
        self.must_be_unlocked()?;
        self.files.remove(&self.find(name)?.clone());
        Ok(())
    }

    pub fn write_at(&mut self, name: &str, at: usize, bytes: &[u8]) -> Result<(), FileError> {
        self.must_be_unlocked()?;
        let used: usize = self.files.values().map(Vec::len).sum();
        let file = self.files.get_mut(&self.find(name)?.clone()).expect("it was found");
        let growth = (at + bytes.len()).saturating_sub(file.len());
        if at > file.len() {
            return Err(FileError::EndOfFile);
        } else if growth > 0 && used + growth > self.room {
            return Err(FileError::Full);
        }
        file.resize(file.len() + growth, 0);
        file[at..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

/// The text of a string that starts with its count. Other characters than ASCII's are never ours.
pub fn pascal_text(mut byte: impl FnMut(u32) -> u8) -> String {
    (1..=byte(0).into()).map(|at| char::from(byte(at))).collect()
}
