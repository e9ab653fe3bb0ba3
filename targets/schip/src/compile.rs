//! Gives up speed until the program fits.

use crate::ROM_LIMIT;
use crate::output::Linked;
use crate::search::{HOPELESS_BYTES, search};
use crate::survey::Survey;
use terzet_backend::BuildError;
use terzet_ir::{Func, Program};

/// An instruction that runs once a tick is worth this many that never run.
const FULL_HASTE: f32 = 32.0;
/// Lesser hastes, each with about how much it saves of the bytes that no haste at all would.
const COMPROMISES: [(f32, f32); 2] = [(4.0, 0.4), (0.5, 0.95)];

/// A program as it came, and with its copying loops made faster and larger.
pub struct Programs<'a> {
    pub plain: &'a Program,
    pub widened: &'a Program,
    pub entry: Func,
}

pub type Compiled<'a> = Result<(Survey<'a>, Linked), BuildError>;

/// The fastest program that fits, or else the smallest.
pub fn fastest<'a>(programs: &Programs<'a>) -> Compiled<'a> {
    let fast = with_haste(programs, FULL_HASTE)?;
    if fast.1.fits() || fast.1.footprint() >= HOPELESS_BYTES {
        return Ok(fast);
    }
    let small = smallest(programs)?;
    let [most, least] = [&fast, &small].map(|it| it.1.footprint() as f32);
    for (haste, share) in COMPROMISES {
        if small.1.fits() && most - share * (most - least) <= ROM_LIMIT as f32 {
            let middling = with_haste(programs, haste)?;
            if middling.1.fits() {
                return Ok(middling);
            }
        }
    }
    Ok(small)
}

pub fn smallest<'a>(programs: &Programs<'a>) -> Compiled<'a> {
    with_haste(programs, 0.0)
}

fn with_haste<'a>(programs: &Programs<'a>, haste: f32) -> Compiled<'a> {
    let program = if haste < Survey::FRUGAL_HASTE { programs.plain } else { programs.widened };
    let survey = Survey::of(program, programs.entry, haste);
    let linked = search(&survey)?;
    Ok((survey, linked))
}
