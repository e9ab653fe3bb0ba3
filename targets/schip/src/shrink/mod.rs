//! Shortens the finished instructions of the whole program, without regard to where functions end.

mod absorb;
mod flow;
mod outline;
mod place;
mod tails;
mod text;
mod tidy;

pub use text::{Line, Owner, Text};

use crate::CALL_DEPTH_LIMIT;
use crate::survey::price_of_delay;
use flow::Flow;

/// How much of its weight the time counts for that shared code loses. At zero only size matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sharing(pub f32);

impl Sharing {
    /// The price of running so many more instructions on the way through `line`.
    fn loss(self, line: &Line, instructions: f32) -> f32 {
        self.0 * instructions * price_of_delay(line.weight)
    }
}

/// Without `sharing`, it makes only the changes that cost no time and leave each function whole.
/// Returns the most calls that are ever open.
pub fn shrink(text: &mut Text, sharing: Option<Sharing>) -> u32 {
    tidy::tidy(text);
    if let Some(sharing) = sharing.filter(|_| deepest(text) <= CALL_DEPTH_LIMIT) {
        // Placing brings lines together that were apart, which may make new runs.
        for _ in 0..2 {
            while tails::share(text, sharing) | outline::share(text, sharing) {}
            absorb::absorb(text);
            place::place(text);
        }
    } else {
        place::place(text);
    }
    tidy::chain_skips(text);
    deepest(text)
}

fn deepest(text: &Text) -> u32 {
    Flow::of(text).open_calls().into_iter().flatten().max().unwrap_or(0)
}
