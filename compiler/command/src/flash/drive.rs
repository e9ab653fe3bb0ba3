//! A mounted card or cartridge.

use crate::{Report, Staged};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use terzet_backend::delivery::Parcel;

/// Lists the checksum and name of each file that Terzet has put on the drive.
const LEDGER: &str = ".terzet-flashed";
const CHECKSUM: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

pub struct Drive {
    top: PathBuf,
    pub folders: Vec<String>,
    ledger: String,
}

impl Drive {
    pub fn open(top: &Path) -> Result<Drive, Report> {
        if !top.is_dir() || top.canonicalize().is_ok_and(|path| path == Path::new("/dev")) {
            let problem =
                if top.exists() { "is not the folder of a drive" } else { "does not exist" };
            return Err(Report::with_help(
                format!("`{}` {problem}", top.display()),
                "insert the card, mount it, and name the folder where it is mounted; Terzet never writes to a device",
            ));
        }
        let entries = top.read_dir().map_err(|error| Report::io("read", top, error))?.flatten();
        let folders = entries.filter(|entry| entry.path().is_dir());
        let folders = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let ledger = std::fs::read_to_string(top.join(LEDGER)).unwrap_or_default();
        Ok(Drive { top: top.into(), folders, ledger })
    }

    pub fn path_of(&self, parcel: &Parcel) -> PathBuf {
        self.top.join(&parcel.name)
    }

    /// Passes unless the parcel would replace a file that Terzet did not put there, or that has
    /// changed since.
    pub fn check_free(&self, parcel: &Parcel) -> Result<(), Report> {
        let path = self.path_of(parcel);
        let is_ours = |bytes: Vec<u8>| {
            bytes == parcel.bytes
                || self.ledger.lines().any(|line| line == entry(&parcel.name, &bytes))
        };
        let is_free = match path.symlink_metadata() {
            Ok(found) => found.is_file() && std::fs::read(&path).is_ok_and(is_ours),
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        is_free.then_some(()).ok_or_else(|| {
            let message =
                format!("`{}` is there already, and is not as Terzet left it", path.display());
            Report::with_help(message, "move it away, or replace it with `--force`")
        })
    }

    /// Writes, syncs and reads back.
    pub fn put(&mut self, parcel: &Parcel) -> Result<(), Report> {
        let path = self.path_of(parcel);
        let failed = |error: io::Error| {
            let help = "check that the card has room, is not locked, and is mounted so that you may write to it";
            Report::with_help(format!("cannot write `{}`: {error}", path.display()), help)
        };
        let others = self
            .ledger
            .lines()
            .filter(|line| line.split_once(' ').is_none_or(|it| it.1 != parcel.name));
        self.ledger = others
            .chain([entry(&parcel.name, &parcel.bytes).as_str()])
            .flat_map(|line| [line, "\n"])
            .collect();
        replace(&path, &parcel.bytes).map_err(failed)?;
        replace(&self.top.join(LEDGER), self.ledger.as_bytes()).map_err(failed)?;
        if std::fs::read(&path).map_err(failed)? != parcel.bytes {
            let message = format!("`{}` reads back differently", path.display());
            return Err(Report::with_help(message, "the card may be failing; try another"));
        }
        Ok(())
    }
}

fn entry(name: &str, bytes: &[u8]) -> String {
    format!("{:08x} {name}", CHECKSUM.checksum(bytes))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::over(path, bytes)?.rename()?.sync_all()
}
