//! A 400K disk in MFS, the only file system that a 128K Macintosh reads.

use super::{Code, DATE, File, counted, long, number, put, word};
use terzet_backend::{BuildError, Usage, largest};

const SECTOR: usize = 512;
const SECTORS: usize = 800;
const HEADER: usize = 2 * SECTOR;
const SPARE_HEADER: usize = (SECTORS - 2) * SECTOR;
const SIGNATURE: usize = 0xD2D7;
/// Twelve bits for each block: 0 if it is free, 1 if it ends a fork, and otherwise the next block.
const BLOCK_MAP: usize = HEADER + 64;
const LAST_IN_FORK: usize = 1;
const DIRECTORY_SECTOR: usize = 4;
const DATA_SECTOR: usize = 16;
const BLOCK: usize = 1024;
const BLOCKS: usize = 391;
const FIRST_BLOCK: usize = 2;
const CLUMP: usize = 8 * BLOCK;
const IN_USE: u8 = 0x80;

/// Takes the few files whose entries fill no more than the directory's first sector.
pub fn write(name: &str, files: &[File<'_>]) -> Result<Vec<u8>, BuildError> {
    let room = |file: &File| (blocks(file.data) + blocks(file.resources)) as u32 * BLOCK as u32;
    let (used, limit) = (files.iter().map(room).sum(), (BLOCKS * BLOCK) as u32);
    Usage { resource: "disk", used, limit, unit: "bytes" }
        .checked(|| largest(files.iter().map(|file| (file.name, room(file)))))?;

    let mut disk = Disk { bytes: vec![0; SECTORS * SECTOR], next_block: FIRST_BLOCK };
    let entries = files.iter().zip(1..).flat_map(|(file, number)| disk.add(file, number));
    let directory: Vec<u8> = entries.collect();
    put(&mut disk.bytes, DIRECTORY_SECTOR * SECTOR, &directory);
    let header = disk.header(name, files.len());
    put(&mut disk.bytes, HEADER, &header);
    disk.bytes.copy_within(HEADER..HEADER + 2 * SECTOR, SPARE_HEADER);
    Ok(disk.bytes)
}

/// Reads the resource fork of the first file of some kind.
pub fn resource_fork(disk: &[u8], kind: Code) -> Option<Vec<u8>> {
    let mut entry = DIRECTORY_SECTOR * SECTOR;
    while disk.get(entry + 2..entry + 6)? != kind {
        entry = (entry + 51 + number(disk, entry + 50, 1)?).next_multiple_of(2);
    }
    let (mut block, length) = (number(disk, entry + 32, 2)?, number(disk, entry + 34, 4)?);
    let mut fork = Vec::new();
    while fork.len() < length && block >= FIRST_BLOCK {
        fork.extend_from_slice(disk.get(start_of(block)..start_of(block + 1))?);
        let (at, shift) = map_entry(block);
        block = number(disk, at, 2)? >> shift & 0xFFF;
    }
    fork.truncate(length);
    Some(fork)
}

struct Disk {
    bytes: Vec<u8>,
    next_block: usize,
}

impl Disk {
    /// Stores a file, and returns its directory entry.
    fn add(&mut self, file: &File<'_>, number: usize) -> Vec<u8> {
        [
            &[IN_USE, 0][..],
            &file.kind,
            &file.creator,
            &[0; 8],
            &long(number),
            &self.add_fork(file.data),
            &self.add_fork(file.resources),
            &DATE.to_be_bytes().repeat(2),
            &counted(file.name),
        ]
        .concat()
    }

    fn add_fork(&mut self, fork: &[u8]) -> Vec<u8> {
        let first = self.next_block;
        self.next_block += blocks(fork);
        put(&mut self.bytes, start_of(first), fork);
        for block in first..self.next_block {
            let next = if block + 1 == self.next_block { LAST_IN_FORK } else { block + 1 };
            let (at, shift) = map_entry(block);
            let [high, low] = word(next << shift);
            self.bytes[at] |= high;
            self.bytes[at + 1] |= low;
        }
        let first = if fork.is_empty() { 0 } else { first };
        [&word(first)[..], &long(fork.len()), &long(blocks(fork) * BLOCK)].concat()
    }

    fn header(&self, name: &str, files: usize) -> Vec<u8> {
        [
            &word(SIGNATURE)[..],
            &DATE.to_be_bytes().repeat(2),
            &word(0),
            &word(files),
            &word(DIRECTORY_SECTOR),
            &word(DATA_SECTOR - DIRECTORY_SECTOR),
            &word(BLOCKS),
            &long(BLOCK),
            &long(CLUMP),
            &word(DATA_SECTOR),
            &long(files + 1),
            &word(FIRST_BLOCK + BLOCKS - self.next_block),
            &counted(name),
        ]
        .concat()
    }
}

fn blocks(fork: &[u8]) -> usize {
    fork.len().div_ceil(BLOCK)
}

fn start_of(block: usize) -> usize {
    DATA_SECTOR * SECTOR + (block - FIRST_BLOCK) * BLOCK
}

/// The two bytes that hold a block's entry in the map, and how far up in them it stands.
fn map_entry(block: usize) -> (usize, usize) {
    let index = block - FIRST_BLOCK;
    (BLOCK_MAP + index * 3 / 2, if index.is_multiple_of(2) { 4 } else { 0 })
}
