//! A program that plays `examples/hack` on the host. It reads the game's memory, so it knows the
//! map and every item, but it acts only through the keys.

mod plan;
mod world;

use fastrand::Rng;
use std::collections::VecDeque;
use terzet::{Built, Play, Replay};
use terzet_backend::{Input, Key};
use world::Memory;

const MOST_TICKS: u64 = 10_000;

pub struct Game {
    pub replay: Replay,
    pub is_won: bool,
    pub deepest: i64,
}

/// Plays one game to its end. `blunders` in 100 of its decisions are a few random keys.
pub fn play(built: &Built, seed: u16, blunders: u8, rng: &mut Rng) -> Game {
    let mut player = Player {
        memory: Memory::of(built),
        play: built.play(seed),
        replay: Replay::with_seed(seed),
    };
    while player.memory.number(&player.play, "dungeon.depth") == 0 {
        player.offer(Key::A);
    }
    let mut pending = VecDeque::new();
    loop {
        let world = player.memory.world(&player.play);
        let is_won = world.goal == 0;
        if is_won || world.hero().health == 0 || player.play.ticks == MOST_TICKS {
            (0..15).for_each(|_| player.tick(None));
            return Game { replay: player.replay, is_won, deepest: world.deepest };
        }
        if world.awaits_more {
            player.offer(Key::A);
        } else if world.has_typed {
            player.tick(None);
        } else if let Some(&key) = pending.front() {
            if player.offer(key) || world.is_busy {
                pending.pop_front();
            }
        } else if world.is_busy {
            player.tick(None);
        } else {
            let keys = if rng.u8(0..100) < blunders {
                blunder(world.is_full, rng)
            } else {
                plan::keys(&world, rng)
            };
            if player.offer(keys[0]) {
                pending.extend(&keys[1..]);
            }
        }
    }
}

/// Takes a step and acts or rests there, or does anything to anything in the pack.
fn blunder(has_pack: bool, rng: &mut Rng) -> Vec<Key> {
    let direction = Key::ALL[rng.usize(..4)];
    if !has_pack || rng.bool() {
        return vec![direction, if has_pack && rng.bool() { Key::C } else { Key::A }];
    }
    [plan::through_pack(rng.usize(..9), rng.usize(..3)), vec![direction]].concat()
}

struct Player<'a> {
    memory: Memory<'a>,
    play: Play<'a>,
    replay: Replay,
}

impl Player<'_> {
    fn tick(&mut self, key: Option<Key>) {
        let keys = Input::from_iter(key);
        self.replay.push(keys);
        let seed = self.replay.seed;
        assert!(self.play.tick(keys).unwrap_or_else(|fault| panic!("seed {seed:?}: {fault}")));
    }

    /// Spends a tick on pressing a key, or on letting go of it first. True if the game took it.
    fn offer(&mut self, key: Key) -> bool {
        let was_down = self.memory.is_down(&self.play, key);
        self.tick((!was_down).then_some(key));
        !was_down && self.memory.is_down(&self.play, key)
    }
}
