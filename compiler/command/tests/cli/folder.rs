//! A scratch folder to run the command in.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Folder(pub tempfile::TempDir);

pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(name)).ok()
    }

    /// Runs with no display, and with only the programs in the folder's `bin`.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_terzet"));
        command
            .args(args.split(' '))
            .current_dir(&self.0)
            .env_remove("DISPLAY")
            .env("PATH", self.0.path().join("bin"));
        command
    }

    pub fn terzet(&self, args: &str) -> Outcome {
        self.typing("", args)
    }

    pub fn typing(&self, input: &str, args: &str) -> Outcome {
        let mut typed = tempfile::tempfile().unwrap();
        typed.write_all(input.as_bytes()).and_then(|()| typed.rewind()).unwrap();
        let output = self.command(args).stdin(typed).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    pub fn succeeds(&self, args: &str) -> String {
        let Outcome { code, out, err } = self.terzet(args);
        assert_eq!((code, err.as_str()), (0, ""), "terzet {args}");
        out
    }

    #[track_caller]
    pub fn fails(&self, args: &str, saying: &[&str]) {
        let Outcome { code, err, .. } = self.terzet(args);
        assert!(code == 1 && saying.iter().all(|words| err.contains(words)), "exit {code}:\n{err}");
    }

    /// The files under `build`.
    pub fn outputs(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let build = self.0.path().join("build");
        let within = |folder: &Path| {
            folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
        };
        let files = within(&build).flat_map(|folder| within(&folder).collect::<Vec<_>>());
        files
            .map(|file| (file.strip_prefix(&build).unwrap().into(), std::fs::read(&file).unwrap()))
            .collect()
    }
}
