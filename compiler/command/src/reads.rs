//! The files that a build has looked for, so that it can be made again when one changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

/// Clones share one list. Files are known by path, so one that is saved by renaming another counts.
#[derive(Clone, Debug, Default)]
pub struct Reads(Arc<Mutex<BTreeMap<PathBuf, Stamp>>>);

/// A file's time and size, if it is there.
type Stamp = Option<(SystemTime, u64)>;

impl Reads {
    /// Comes before the file is read, so that no change is missed.
    pub fn note(&self, path: &Path) {
        self.files().entry(path.into()).or_insert_with(|| stamp(path));
    }

    pub fn have_changed(&self) -> bool {
        self.files().iter().any(|(path, old)| stamp(path) != *old)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Stamp>> {
        self.0.lock().expect("nothing panics while it holds the list")
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
