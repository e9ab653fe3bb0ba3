//! An EPROM programmer, through `minipro`, which verifies what it writes.

use crate::Report;
use std::io::ErrorKind;
use std::process::Command;
use terzet_backend::delivery::Parcel;

const IMAGE: &str = "image.bin";

pub fn burning_command(chip: &str) -> [&str; 5] {
    ["minipro", "-p", chip, "-w", IMAGE]
}

pub fn burn(chip: &str, parcel: &Parcel) -> Result<(), Report> {
    let unwritable = |error| Report::io("write to", &std::env::temp_dir(), error);
    let folder = tempfile::tempdir().map_err(unwritable)?;
    std::fs::write(folder.path().join(IMAGE), &parcel.bytes).map_err(unwritable)?;
    let [program, args @ ..] = burning_command(chip);
    match Command::new(program).args(args).current_dir(&folder).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Report::with_help(
            format!("minipro failed ({status}), so the chip may not hold the game"),
            "check that the programmer is plugged in, and that the chip is erased and seated",
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Report::with_help(
            "cannot find `minipro`",
            "install minipro, the program for TL866 and T48 programmers, and put it on your PATH",
        )),
        Err(error) => Err(Report::io("run", program.as_ref(), error)),
    }
}
