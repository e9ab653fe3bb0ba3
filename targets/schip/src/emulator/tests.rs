use super::*;

/// Runs until something other than a frame stops it.
fn run(words: &[u16]) -> (Calculator, Stop) {
    let rom: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    let mut calculator = Calculator::boot(&rom, 1).unwrap();
    let stop = (0..10_000).find_map(|_| calculator.step().filter(|stop| *stop != Stop::Tick));
    (calculator, stop.expect("the program stops"))
}

#[test]
fn it_has_the_quirks_of_schip_1_1() {
    let (shifted, _) = run(&[0x6006, 0x61F0, 0x8016, 0x00FD]);
    assert_eq!(shifted.v[0], 3);
    let (saved, _) = run(&[0xA300, 0xF355, 0xF365, 0x00FD]);
    assert_eq!(saved.i, 0x300);
    let (jumped, _) = run(&[0x6202, 0xB204, 0x0000, 0x00FD]);
    assert_eq!(jumped.pc, 0x206);
    let (flagged, _) = run(&[0x6F09, 0x6002, 0x8F05, 0x00FD]);
    assert_eq!(flagged.v[15], 1);
}

#[test]
fn a_sprite_wraps_its_origin_clips_its_body_and_counts_rows() {
    // The digit 0 at (254, 126): two columns of its top two rows show, and three rows are below.
    let (once, _) = run(&[0x00FF, 0x60FE, 0x617E, 0xA000, 0xD015, 0x00FD]);
    assert_eq!(once.screen().levels.iter().filter(|&&level| level > 0).count(), 3);
    assert_eq!(once.v[15], 3);
    let (twice, _) = run(&[0x00FF, 0x60FE, 0x617E, 0xA000, 0xD015, 0xD015, 0x00FD]);
    assert_eq!(twice.v[15], 5);
}

#[test]
fn it_aborts_where_the_calculator_does() {
    let programs: [&[u16]; 8] = [
        &[0x0000],
        &[0x00C0],
        &[0x00D1],
        &[0x00EE],
        &[0x2200],
        &[0xAFFF, 0x6001, 0xF01E],
        &[0xAFFF, 0xF155],
        &[0xAFFE, 0xF033],
    ];
    for words in programs {
        let (calculator, stop) = run(words);
        assert!(matches!(stop, Stop::Crash(_)), "{words:04X?}");
        assert_eq!(usize::from(calculator.pc), 0x200 + 2 * (words.len() - 1));
    }
}

#[test]
fn only_the_last_pass_of_a_spin_is_work() {
    let (calculator, _) = run(&[0x6040, 0xF015, 0xF018, 0xF007, 0x3000, 0x1206, 0x00FD]);
    assert_eq!((calculator.work() - calculator.waiting()).instructions, 6);
    assert_eq!(calculator.elapsed().as_millis() / 10, 100);
    assert_eq!(calculator.tone(), None);
    assert!(run(&[0x6040, 0xF018, 0x00FD]).0.tone().is_some());
}

#[test]
fn a_rom_that_is_too_long_is_refused() {
    assert!(Calculator::boot(&[0; 3583], 1).is_ok());
    assert!(Calculator::boot(&[0; 3584], 1).is_err());
}

#[test]
fn ram_starts_with_junk() {
    for address in [0x0F0, 0x800] {
        let (calculator, _) = run(&[0xA000 | address, 0xFF65, 0x00FD]);
        assert!(calculator.v.iter().filter(|&&byte| byte != 0).count() > 12);
    }
}
