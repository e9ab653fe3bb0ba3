//! Onto a Floppy Emu's card.

use terzet_backend::OutputFile;
use terzet_backend::delivery::{Delivery, Parcel, Refusal, Route, file_with};

pub fn deliver(name: &str, files: &[OutputFile], route: Route<'_>) -> Result<Delivery, Refusal> {
    let Route::Drive { .. } = route else {
        let help = "name the Floppy Emu's mounted card with `--drive`";
        return Err(Refusal::new("a Macintosh takes games as a disk image", help));
    };
    Ok(Delivery {
        parcels: vec![Parcel {
            name: format!("{name}.dsk"),
            bytes: file_with(files, "dsk").into(),
        }],
        before: None,
        after: format!(
            "Eject the card. Start the Mac from a system disk, then choose {name}.dsk on the Floppy Emu."
        ),
    })
}
