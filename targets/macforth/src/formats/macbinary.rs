//! MacBinary II, which carries a file's two forks through other systems.

use super::{DATE, File, counted, long, pad, put};
use crc::{CRC_16_XMODEM, Crc};

const BLOCK: usize = 128;
const VERSION: u8 = 129;
const CHECKSUM: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);

pub fn write(file: File<'_>) -> Vec<u8> {
    let mut bytes = vec![0; BLOCK];
    put(&mut bytes, 1, &counted(file.name));
    put(&mut bytes, 65, &[file.kind, file.creator].concat());
    put(&mut bytes, 83, &[long(file.data.len()), long(file.resources.len())].concat());
    put(&mut bytes, 91, &DATE.to_be_bytes().repeat(2));
    put(&mut bytes, 122, &[VERSION, VERSION]);
    let checksum = CHECKSUM.checksum(&bytes[..124]);
    put(&mut bytes, 124, &checksum.to_be_bytes());
    for fork in [file.data, file.resources] {
        bytes.extend(fork);
        pad(&mut bytes, BLOCK);
    }
    bytes
}
