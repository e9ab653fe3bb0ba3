//! Random programs of raw instructions. They only go forward, so they end.

use fastrand::Rng;

const ROM_START: u16 = 0x200;
/// I starts in the first half of this much data, and so never leaves it.
const DATA_BYTES: u16 = 0x280;
const DATA: u16 = 0x800;
/// Adds 1 to VE and returns.
const SUBROUTINE: [u16; 2] = [0x7E01, 0x00EE];

pub fn rom(seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut words = vec![0x1206, SUBROUTINE[0], SUBROUTINE[1], 0x00FF];
    words.extend((0..16).map(|x| 0x6000 | x << 8 | rng.u16(..256)));
    while words.len() < 600 {
        let here = ROM_START + 2 * words.len() as u16;
        words.extend(snippet(&mut rng, here));
    }
    words.push(0x00FD);
    let mut rom: Vec<u8> = words.into_iter().flat_map(u16::to_be_bytes).collect();
    rom.resize(usize::from(DATA - ROM_START), 0);
    rom.extend((0..DATA_BYTES).map(|_| rng.u8(..)));
    rom
}

fn arithmetic(rng: &mut Rng) -> u16 {
    let (x, y) = (rng.u16(..16) << 8, rng.u16(..16) << 4);
    match rng.u8(..6) {
        0 => rng.choice([0x6000, 0x7000, 0xC000]).unwrap() | x | rng.u16(..256),
        1 => 0x6000 | x | rng.choice([0, 1, 5, 127, 128, 255]).unwrap(),
        _ => 0x8000 | x | y | rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 0xE]).unwrap(),
    }
}

fn snippet(rng: &mut Rng, here: u16) -> Vec<u16> {
    let (x, y) = (rng.u16(..16) << 8, rng.u16(..16) << 4);
    let point = 0xA000 | (DATA + rng.u16(..DATA_BYTES / 2));
    let (sprite, page) = (0xD000 | x | y | rng.u16(..16), (here + 4) & 0xF00);
    match rng.u8(..24) {
        0..=2 => vec![rng.choice([0x3000, 0x4000]).unwrap() | x | rng.u16(..2), arithmetic(rng)],
        3 => vec![rng.choice([0x5000, 0x9000]).unwrap() | x | y, arithmetic(rng)],
        4 => vec![
            0x6000 | x | rng.u16(..16),
            rng.choice([0xE09E, 0xE0A1]).unwrap() | x,
            arithmetic(rng),
        ],
        5 => vec![0x1000 | (here + 4), arithmetic(rng), 0x2202],
        6 => vec![0x6002 | page, 0xB000 | (here + 4), arithmetic(rng)],
        7..=9 => vec![point, 0xF01E | x, rng.choice([0xF055, 0xF065, 0xF033]).unwrap() | y << 4],
        // The calculator counts rows in VF, so the two agree only on whether it is zero, and only
        // while the sprite is above the foot of the screen.
        10 => vec![point, sprite, 0x6F00],
        11 => vec![point, 0xC01F | y << 4, sprite, 0x3F00, 0x6F01],
        12 if rng.u8(..4) == 0 => {
            vec![rng.choice([0x00E0, 0x00FB, 0x00FC, 0x00C1, 0x00C9]).unwrap()]
        }
        13 => vec![rng.choice([0xF029, 0xF030]).unwrap() | x],
        _ => vec![arithmetic(rng)],
    }
}
