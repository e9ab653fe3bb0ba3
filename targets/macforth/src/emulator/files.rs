//! The File Manager, on one disk and with one file open at a time.

use super::Macintosh;
use crate::m68000::Trap::{self, *};
use m68k::AddressBus;
use terzet_backend::FileError;

// Fields of a parameter block.
const NAME: u32 = 18;
const FILE: u32 = 24;
const LENGTH: u32 = 28;
const BUFFER: u32 = 32;
const COUNT: u32 = 36;
const MODE: u32 = 44;
const POSITION: u32 = 46;

const FROM_START: u16 = 1;
const REFERENCE_NUMBER: u16 = 32;

impl Macintosh<'_> {
    pub(super) fn file_call(&mut self, trap: Trap, block: u32) -> Result<i32, String> {
        let [name, buffer, count, position] =
            [NAME, BUFFER, COUNT, POSITION].map(|field| self.memory.read_long(block + field));
        let is_on_open_file = matches!(trap, Close | Read | Write | GetEOF);
        let is_sound = match &self.open_file {
            Some(_) => is_on_open_file && self.memory.read_word(block + FILE) == REFERENCE_NUMBER,
            None => !is_on_open_file,
        };
        let is_placed = self.memory.read_word(block + MODE) == FROM_START;
        if !is_sound || matches!(trap, Read | Write) && !is_placed {
            return Err(format!("{trap:?} does not suit the file that is open, or that none is"));
        }
        let name = match &self.open_file {
            Some(name) => name.clone(),
            None if trap == FlushVol => return Ok(0),
            None => self.text_at(name),
        };
        let (disk, memory) = (&mut self.desktop.disk, &mut self.memory);
        Ok(FileError::number(match trap {
            Open => disk.read(&name).map(|_| {
                memory.write_word(block + FILE, REFERENCE_NUMBER);
                self.open_file = Some(name.clone());
            }),
            Close => {
                self.open_file = None;
                Ok(())
            }
            Read => disk
                .read_at(&name, position as usize, count as usize)
                .map(|bytes| memory.write(buffer, bytes)),
            Write => disk.write_at(&name, position as usize, memory.slice(buffer, count)),
            GetEOF => disk.read(&name).map(|it| memory.write_long(block + LENGTH, it.len() as u32)),
            Create => disk.create(&name),
            Delete => disk.remove(&name),
            _ => disk.read(&name).map(drop),
        }))
    }
}
