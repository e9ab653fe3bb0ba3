//! A folder that keeps a machine's saves between plays, with a file for each.

use crate::{Report, Staged};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::io;
use std::path::{Path, PathBuf};
use terzet_backend::{Machine, Saves};

/// A player's name for a document may hold anything.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b' ').remove(b'-').remove(b'_');
const EXTENSION: &str = "sav";

pub struct SaveFolder {
    path: PathBuf,
    /// What the machine held when it was last looked at.
    known: Saves,
}

impl SaveFolder {
    /// Gives the machine what the folder holds, which need not exist.
    pub fn open(path: &Path, machine: &mut dyn Machine) -> Result<SaveFolder, Report> {
        let saves = read(path).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(Saves::new()),
            _ => Err(Report::io("read", path, error)),
        });
        machine.restore(&saves?);
        Ok(SaveFolder { path: path.into(), known: machine.saves() })
    }

    /// Writes what has changed. It never removes a file.
    pub fn update(&mut self, machine: &dyn Machine) -> Result<(), Report> {
        let saves = machine.saves();
        for (name, bytes) in saves.iter().filter(|it| self.known.get(it.0) != Some(it.1)) {
            let path =
                self.path.join(format!("{}.{EXTENSION}", utf8_percent_encode(name, ESCAPED)));
            std::fs::create_dir_all(&self.path).map_err(|it| Report::io("make", &self.path, it))?;
            Staged::new(&path, bytes)?.commit()?;
        }
        self.known = saves;
        Ok(())
    }
}

fn read(folder: &Path) -> io::Result<Saves> {
    let mut saves = Saves::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if let Some(stem) =
            path.file_stem().filter(|_| path.extension() == Some(EXTENSION.as_ref()))
        {
            let name = percent_decode_str(&stem.to_string_lossy()).decode_utf8_lossy().into();
            saves.insert(name, std::fs::read(&path)?);
        }
    }
    Ok(saves)
}
