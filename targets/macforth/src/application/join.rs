//! Chooses the runs of tokens that earn a routine of their own, which saves the NEXTs between them.

use super::fuse::{Argument, Token};
use super::thread::Colon;
use crate::kernel::Code;
use crate::threaded::Word;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// The most tokens that become one.
const LONGEST: usize = 6;
/// What a short branch can pass.
const LONGEST_BYTES: u32 = 112;
const NEXT_BYTES: u32 = 6;
/// The most that the routines may add to a program.
pub const MOST_BYTES: u32 = 8192;
/// What it is worth to save one NEXT in every tick.
const BYTES_FOR_A_NEXT: f32 = 40.0;
const TOKEN_BYTES: f32 = 2.0;

/// A colon word's number, and a token's in it.
type Site = (usize, usize);

/// What a routine for some run would be worth, and the bytes that it would add.
struct Offer {
    gain: f32,
    bytes: f32,
}

/// A run is joined if that makes the program smaller, or faster by enough and within `room` bytes.
pub fn join(colons: &mut [(Word, Colon)], room: u32) {
    let mut room = room as f32;
    let (codes, runs) = candidates(colons);
    let offer = |colons: &[(Word, Colon)], run: &[usize], sites: &[Site]| {
        let saved = (run.len() - 1) as f32;
        // Frequencies are only guesses, so many warm sites count for more than a single hot one.
        let heat: f32 = sites
            .iter()
            .map(|&(colon, at)| colons[colon].1.runs[at].sqrt() * BYTES_FOR_A_NEXT + 1.0)
            .sum();
        let bytes = NEXT_BYTES + run.iter().map(|&code| codes[code]).sum::<u32>();
        Offer { gain: saved * heat, bytes: bytes as f32 - saved * TOKEN_BYTES * sites.len() as f32 }
    };
    let rated = runs.iter().map(|(run, sites)| (offer(colons, run, sites), run, sites));
    // The hottest places choose first, or a common pair would break up their longer runs.
    let rate =
        |(offer, _, sites): &(Offer, _, &Vec<Site>)| offer.gain / (sites.len() as f32).sqrt();
    let worthwhile = rated.filter(|it| it.0.gain >= it.0.bytes);
    for (_, run, sites) in worthwhile.sorted_by(|a, b| rate(b).total_cmp(&rate(a))) {
        let is_free =
            |&(colon, at): &Site| !colons[colon].1.is_joined[at..=at + run.len()].contains(&true);
        let overlaps = |a: &Site, b: &Site| a.0 == b.0 && b.1 < a.1 + run.len();
        let free = sites.iter().copied().filter(is_free);
        let free =
            free.coalesce(|a, b| if overlaps(&a, &b) { Ok(a) } else { Err((a, b)) }).collect_vec();
        let Offer { gain, bytes } = offer(colons, run, &free);
        if gain >= bytes && bytes <= room {
            room -= bytes.max(0.0);
            for (colon, at) in free {
                colons[colon].1.is_joined[at + 1..at + run.len()].fill(true);
            }
        }
    }
}

type Runs = IndexMap<Vec<usize>, Vec<Site>, FxBuildHasher>;

/// The bytes of each code's routine, and where each run of them stands.
fn candidates(colons: &[(Word, Colon)]) -> (Vec<u32>, Runs) {
    let mut codes = IndexMap::<Code, (u32, bool), FxBuildHasher>::default();
    let mut runs = Runs::default();
    for (number, (_, colon)) in colons.iter().enumerate() {
        let mut is_target = vec![false; colon.tokens.len()];
        let mut numbers = Vec::new();
        for token in &colon.tokens {
            let Token::Kernel(fused) = token else {
                numbers.push(None);
                continue;
            };
            if let Argument::Target(target) = fused.argument {
                is_target[target] = true;
            }
            let (code, entry) = (fused.code(), codes.entry(fused.code()));
            numbers.push(Some(entry.index()).filter(|_| !code.needs_support()));
            entry.or_insert_with(|| (code.bytes(), code.may_go_on()));
        }
        for at in 0..numbers.len() {
            let mut run = Vec::from_iter(numbers[at]);
            while run.len() < LONGEST
                && run.last().is_some_and(|&last| codes[last].1)
                && let Some(&Some(next)) = numbers.get(at + run.len())
                && !is_target[at + run.len()]
                && run.iter().chain([&next]).map(|&code| codes[code].0).sum::<u32>()
                    <= LONGEST_BYTES
            {
                run.push(next);
                runs.entry(run.clone()).or_default().push((number, at));
            }
        }
    }
    (codes.values().map(|it| it.0).collect(), runs)
}
