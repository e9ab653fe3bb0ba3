//! Saves between plays, and recordings of the mouse.

use crate::folder::Folder;

const COUNTER: &str = "const EEPROM: Eeprom = true; @trace @saved var plays: u8;
    fn main() { plays += 1; save(); loop { tick(); } }";

#[test]
fn a_play_starts_empty_unless_it_is_given_saves() {
    let folder = Folder::with(&[("main.terz", COUNTER)]);
    for target in ["host", "schip", "vectrex", "macforth"] {
        let plays = |saves: &str| {
            let args = format!("run --headless --ticks 1 --trace --target {target}{saves}");
            folder.succeeds(&args).trim_end().rsplit("plays=").next().unwrap()[..1].to_string()
        };
        let (keep, read) =
            (format!(" --saves kept/{target}"), format!(" --from-saves kept/{target}"));
        let found = ["", "", &keep, &keep, &read, &read, ""].map(plays).concat();
        assert_eq!(found, "1112331", "{target}");
    }
    assert!(!folder.0.path().join("saves").exists());
    folder.fails("run --headless --ticks 1 --from-saves nowhere", &["nowhere"]);
}

#[test]
fn a_documents_name_stays_a_name() {
    let source = "@document var page: u8; fn main() { document.save_as(); loop { tick(); } }";
    let folder = Folder::with(&[("main.terz", source), ("in", "1 document \"a/../b: c\"")]);
    folder.succeeds("run --headless --input in --target host --saves kept");
    assert!(folder.read("kept/a%2F%2E%2E%2Fb%3A c.sav").is_some());
}

#[test]
fn a_recording_names_the_places_that_were_picked() {
    let source = "var tray: Places(x: 8, y: 8, width: 8, height: 8, columns: 3);
        fn main() { tray.open(); loop { hand.step(); tick(); } }";
    let input = "2\n1 right\n2 a\n1 mouse 26,9 click\n";
    let folder = Folder::with(&[("main.terz", source), ("in", input)]);
    folder.succeeds("run --headless --input in --target macforth --record out");
    let recorded = String::from_utf8(folder.read("out").unwrap()).unwrap();
    assert!(recorded.ends_with("2 a  # tray[1]\n1 mouse 26,9 click  # tray[2]\n"), "{recorded}");
}
