//! Onto a Floppy Emu's card.

use crate::formats::disk::{Entry, Volume};
use crate::formats::{CREATOR, finder};
use terzet_backend::OutputFile;
use terzet_backend::delivery::{Delivery, Parcel, Refusal, Route, Update, file_with};

/// The Finder's limit is 31, and a number may follow.
const LONGEST_STEM: usize = 23;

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

/// Puts the new disk's files on the old one.
pub fn update(old: &[u8], new: &[u8]) -> Result<Option<Update>, Refusal> {
    let Some(mut volume) = Volume::read(old) else { return Ok(None) };
    let new = Volume::read(new).expect("the target wrote it");
    let is_ours = volume.files.iter().any(|file| file.creator == CREATOR)
        || new.files.iter().any(|new| volume.files.iter().any(|old| is_earlier_build(old, new)));
    let built: Vec<_> = new.files.iter().map(|file| file.name.clone()).collect();
    new.files.into_iter().for_each(|file| add(&mut volume, file));

    let others = volume.files.iter().filter(|file| !built.iter().any(|name| file.is_called(name)));
    let kept = others.map(Entry::legible_name).collect();
    let bytes = volume.write().map_err(|_| {
        let help = "move some of your files off that disk, or move the image away";
        Refusal::new("the old disk image has no room for the game beside your files", help)
    })?;
    Ok(Some(Update { bytes, kept, is_ours }))
}

fn is_earlier_build(old: &Entry, new: &Entry) -> bool {
    old.is_called(&new.name) && old.is_as_built() && old.kind == new.kind && !is_desktop(old)
}

fn is_desktop(file: &Entry) -> bool {
    file.is_called(finder::DESKTOP.as_bytes())
}

fn add(volume: &mut Volume, file: Entry) {
    let spare_name = spare_name(volume, &file.name);
    match volume.files.iter_mut().find(|old| old.is_called(&file.name)) {
        // It holds the user's folders.
        Some(old) if is_desktop(old) => {}
        Some(old) if is_earlier_build(old, &file) => *old = Entry { placing: old.placing, ..file },
        Some(changed) => {
            changed.name = spare_name;
            // The Finder will find a free place for the icon.
            volume.files.push(Entry { placing: [0; 8], ..file });
        }
        None => volume.files.push(file),
    }
}

fn spare_name(volume: &Volume, name: &[u8]) -> Vec<u8> {
    let stem = &name[..name.len().min(LONGEST_STEM)];
    let mut names = (1..).map(|number| [stem, format!(" old {number}").as_bytes()].concat());
    names.find(|name| !volume.files.iter().any(|file| file.is_called(name))).expect("it is endless")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::File;

    fn built(code: &[u8]) -> Volume {
        finder::volume("cave", &[File::application("cave", code), File::blocks("cave.4th", code)])
    }

    fn users(name: &str, data: &[u8]) -> Entry {
        let file = File { name, kind: *b"DATA", creator: *b"????", data, resources: b"icon" };
        Entry { dates: [7, 9], ..Entry::new(file, [1, 0, 0, 20, 0, 30, 0x12, 0x34]) }
    }

    fn updated(old: &Volume) -> Result<(Volume, Update), Refusal> {
        let update = update(&old.write().unwrap(), &built(&[2; 3000]).write().unwrap())?.unwrap();
        Ok((Volume::read(&update.bytes).unwrap(), update))
    }

    #[test]
    fn an_untouched_disk_becomes_the_new_one() {
        let (volume, update) = updated(&built(b"old")).unwrap();
        assert!(volume == built(&[2; 3000]) && update.is_ours && update.kept.is_empty());
    }

    #[test]
    fn all_but_the_game_stays_as_the_user_left_it() {
        let mut old = built(b"old");
        (old.name, old.boot_blocks[0]) = (b"Caf\x8E".into(), b'L');
        old.files[0].placing[5] = 77;
        old.files[2] = users("Desktop", b"folders");
        old.files.extend((0..40).map(|n| users(&format!("save {n}"), &vec![n as u8; n * 100])));
        let (volume, update) = updated(&old).unwrap();
        (old.files[0].resources, old.files[1].data) = (vec![2; 3000], vec![2; 3000]);
        assert!(volume == old && update.is_ours);
        assert_eq!((update.kept.len(), update.kept[0].as_str()), (40, "save 0"));
    }

    #[test]
    fn source_that_was_edited_on_the_macintosh_is_kept_under_another_name() {
        let mut old = built(b"edited");
        old.files[1].dates[1] += 1;
        old.files.push(users("CAVE.4TH OLD 1", b"earlier"));
        let (volume, update) = updated(&old).unwrap();
        assert_eq!(update.kept, ["cave.4th old 2", "CAVE.4TH OLD 1"]);
        assert_eq!(volume.files[1].data, b"edited");
        assert!(volume.files[4].is_called(b"cave.4th") && volume.files[4].data == [2; 3000]);
    }

    #[test]
    fn saves_and_documents_outlast_a_new_build() {
        let mut old = built(b"old");
        for (name, kind) in [("cave Save 1A2B", b"TSav"), ("Robbie", b"TDoc")] {
            old.files.push(Entry { kind: *kind, creator: CREATOR, ..users(name, &[5; 1024]) });
        }
        assert_eq!(updated(&old).unwrap().0.files[3..], old.files[3..]);
    }

    #[test]
    fn a_strangers_disk_is_not_ours_but_keeps_its_files() {
        let (_, update) = updated(&Volume::new("cave", vec![users("cave", b"map")])).unwrap();
        assert!(!update.is_ours && update.kept == ["cave old 1"]);
    }

    #[test]
    fn a_full_disk_is_refused() {
        let mut old = built(b"old");
        old.files.push(users("big", &[0; 386 * 1024]));
        assert!(updated(&old).unwrap_err().message.contains("no room"));
    }

    #[test]
    fn a_damaged_directory_is_never_a_panic() {
        let good = built(&[1; 3000]).write().unwrap();
        let outcomes = (1024..1110).chain(2048..2240).map(|at| {
            let mut damaged = good.clone();
            damaged[at] ^= 0xFF;
            update(&damaged, &good).is_ok_and(|update| update.is_some())
        });
        assert!((20..200).contains(&outcomes.filter(|&is_read| !is_read).count()));
    }
}
