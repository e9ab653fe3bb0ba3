//! Flashing, with folders for cards and a script for the programmer.

use crate::{Folder, GAME};

#[test]
fn each_drive_gets_the_file_where_it_expects_it() {
    let folder = Folder::with(&[
        ("dot.terz", GAME),
        ("fever/x", ""),
        ("extreme/roms/x", ""),
        ("multi/GAMES/x", ""),
    ]);
    folder.succeeds("build");
    for (target, drive, placed, built) in [
        ("vectrex", "fever", "cart.bin", "dot.bin"),
        ("vectrex", "extreme", "roms/dot.bin", "dot.bin"),
        ("vectrex", "multi", "GAMES/dot.bin", "dot.bin"),
        ("macforth", "fever", "dot.dsk", "dot.dsk"),
    ] {
        let (flash, placed) =
            (format!("flash --target {target} --drive {drive}"), format!("{drive}/{placed}"));
        assert!(folder.succeeds(&format!("{flash} --dry-run")).contains(&placed));
        assert_eq!(folder.read(&placed), None);
        folder.succeeds(&flash);
        assert!(
            folder.read(&placed).unwrap()
                == folder.read(&format!("build/{target}/{built}")).unwrap()
        );
    }
}

#[test]
fn only_what_terzet_put_there_is_replaced_unless_told() {
    let folder = Folder::with(&[("dot.terz", GAME), ("card/cart.bin", "somebody's game")]);
    let flash = "flash --target vectrex --drive card";
    folder.fails(flash, &["cart.bin", "--force"]);
    assert_eq!(folder.read("card/cart.bin").unwrap(), b"somebody's game");
    folder.succeeds(&format!("{flash} --force"));
    let first = folder.read("card/cart.bin");
    folder.succeeds(&format!("{flash} --set STEP=3"));
    assert!(folder.read("card/cart.bin") != first);
    folder.write("card/cart.bin", "changed since");
    folder.fails(flash, &["--force"]);
}

#[test]
fn what_is_missing_is_named_with_a_way_forward() {
    let folder = Folder::with(&[("dot.terz", GAME), ("notes.txt", "")]);
    folder.fails("flash --target macforth --drive card", &["does not exist", "mount"]);
    folder.fails("flash --target macforth --drive notes.txt", &["never writes to a device"]);
    folder.fails("flash --target schip --port ./cable", &["./cable", "plug in"]);
    folder.fails("flash --target schip --port ./cable --interpreter notes.txt", &["HPHP48-"]);
    folder.fails("flash --target vectrex --chip AT28C256", &["install minipro"]);
    folder.fails("flash --target vectrex --chip 6502", &["such as AT28C256"]);
    folder.fails("flash --target schip --drive .", &["--port"]);
    assert_eq!(folder.terzet("flash --target schip").code, 2);
}

#[test]
#[cfg(unix)]
fn minipro_is_given_an_image_of_the_chips_size() {
    use std::os::unix::fs::PermissionsExt;
    let script =
        "#!/bin/sh\n[ \"$1 $2 $3\" = '-p M27C512@DIP28 -w' ] && /bin/cp \"$4\" \"$PATH/chip\"";
    let folder = Folder::with(&[("dot.terz", GAME), ("bin/minipro", script)]);
    std::fs::set_permissions(folder.0.path().join("bin/minipro"), PermissionsExt::from_mode(0o755))
        .unwrap();
    folder.succeeds("flash --target vectrex --chip M27C512@DIP28");
    let chip = folder.read("bin/chip").unwrap();
    assert!(
        chip.len() == 0x10000 && chip.starts_with(b"g GCE") && chip[..0x8000] == chip[0x8000..]
    );
    folder.fails("flash --target vectrex --chip AT28C256", &["minipro failed"]);
}
