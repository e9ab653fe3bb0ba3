//! Anyone's `.ch8`. Nothing is known of its code, and each frame counts as a tick.

use crate::{Calculator, MEMORY_BYTES, Quirks, ROM_LIMIT, ROM_START};
use std::num::NonZeroU32;
use terzet_backend::{Image, Listing, Machine, OutputFile, Usage};

pub struct ForeignRom {
    bytes: Vec<u8>,
    /// Octo's quirks and rate, unless it runs on the calculator.
    octo: Option<(Quirks, NonZeroU32)>,
    listing: Listing,
}

impl ForeignRom {
    /// Fails with the most bytes that the machine takes.
    pub fn new(bytes: Vec<u8>, octo: Option<(Quirks, NonZeroU32)>) -> Result<ForeignRom, usize> {
        let all = MEMORY_BYTES - usize::from(ROM_START);
        let limit = if octo.is_some() { all } else { ROM_LIMIT as usize };
        let fits = bytes.len() <= limit;
        fits.then_some(ForeignRom { bytes, octo, listing: Listing::default() }).ok_or(limit)
    }
}

impl Image for ForeignRom {
    fn files(&self) -> &[OutputFile] {
        &[]
    }

    fn usage(&self) -> &[Usage] {
        &[]
    }

    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn boot(&self, seed: u16) -> Box<dyn Machine + '_> {
        let Some((quirks, rate)) = self.octo else {
            return Box::new(Calculator::boot(&self.bytes, seed).expect("`new` checks the size"));
        };
        let mut octo = Calculator::boot_as_octo(&self.bytes, seed, quirks);
        octo.set_octo_rate(rate);
        Box::new(octo)
    }
}
