//! Files that are written whole or not at all.

use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use terzet::Report;

/// A file that is ready beside its place.
pub struct Staged {
    folder: TempDir,
    path: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Staged, Report> {
        let stage = || {
            // A link stays a link, and a device is never replaced.
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if path.exists() && !path.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            let folder = tempfile::tempdir_in(path.parent().unwrap_or(&path));
            let folder = folder.map_err(|error| io::Error::from(error.kind()))?;
            std::fs::write(folder.path().join("staged"), bytes)?;
            Ok(Staged { folder, path })
        };
        stage().map_err(|error| Report::io("write", path, error))
    }

    pub fn commit(self) -> Result<(), Report> {
        std::fs::rename(self.folder.path().join("staged"), &self.path)
            .map_err(|error| Report::io("write", &self.path, error))
    }
}

pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Report> {
    Staged::new(path, bytes)?.commit()
}
