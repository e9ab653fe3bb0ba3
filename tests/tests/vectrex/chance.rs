//! A new game at each boot, even where RAM always wakes up the same.

use crate::game;
use itertools::Itertools;
use terzet::{Built, Play};
use terzet_backend::{Input, Key};

const DEAL: &str = "@trace var hand: [u8; 4];
    fn deal() { for n in 0..4 { hand[n] = random_byte(); } }
    fn await_button() { while !held(Key.A) { tick(); } }";

/// Ways to begin, each of which ends with a deal after the player's first press.
const OPENINGS: [&str; 3] = [
    "await_button(); deal();",
    "deal(); await_button(); deal();",
    "for _ in 0..40 { deal(); tick(); }",
];

fn opening(body: &str) -> Built {
    game(&format!("{DEAL} fn main() {{ {body} loop {{ tick(); }} }}"))
}

fn hand_after(mut play: Play<'_>, wait: usize) -> Vec<(String, String)> {
    for tick in 0..wait.max(40) + 3 {
        let keys = if tick == wait { [Key::A].into_iter().collect() } else { Input::default() };
        play.tick(keys).unwrap();
    }
    play.variables()
}

#[test]
fn with_a_pattern_in_ram_each_wait_deals_another_game() {
    for body in OPENINGS {
        let built = opening(body);
        let hand = |wait| {
            let mut play = built.play(1);
            play.machine.fill_ram_with_pattern();
            hand_after(play, wait)
        };
        assert!((1..20).chain([257]).map(hand).all_unique(), "{body}");
    }
}

#[test]
fn a_replay_deals_by_its_seed_alone() {
    for body in OPENINGS {
        let built = opening(body);
        assert!([1, 2, 9].map(|wait| hand_after(built.play(7), wait)).iter().all_equal(), "{body}");
        assert_ne!(hand_after(built.play(7), 1), hand_after(built.play(8), 1));
    }
}
