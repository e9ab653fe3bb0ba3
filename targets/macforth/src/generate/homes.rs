//! Chooses where each item lives: on the data stack, on the return stack, or in memory.
//!
//! MacForth fetches a variable as fast as it picks the third cell, and rolls much more slowly, so
//! neither extreme is right. Each round moves some items whose lives do not overlap, schedules the
//! function once, and keeps each move that made its own stretch cheaper. The rounds are bounded,
//! so time stays linear.

use super::graph::Item;
use super::operands::Home;
use super::schedule::{BYTE_COST, Schedule, Task, schedule};
use crate::threaded::Word;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// No search starts with more items than this on the stack at once, in the application and
/// in the source.
const CROWDS: [usize; 2] = [7, 3];
/// In the source, a cell stays on the return stack for no more steps, so that a word can be cut up.
const LONGEST_STAY: usize = 16;
/// The bytes that a variable and its name take, and something for the reader's trouble.
const VARIABLE_COST: f64 = 24.0 * BYTE_COST;

pub type Homes = SecondaryMap<Item, Home>;

/// An item in a variable is given a stand-in for its word.
pub fn choose_homes(task: &Task, rounds: usize) -> Homes {
    let mut items: Vec<Item> = task.graph.items.keys().collect();
    items.retain(|&item| {
        !task.graph.items[item].is_temporary && !task.lives.extents[item].is_empty()
    });
    let mut homes = without_crowds(task, &mut items);
    let mut best = schedule(task, &homes);
    let mut tried = FxHashSet::default();
    let mut has_gained = false;
    for _ in 0..rounds {
        let moves = next_moves(task, &items, &homes, &best, &tried);
        if moves.is_empty() {
            // What failed before may work now that other items have moved.
            if !std::mem::take(&mut has_gained) {
                break;
            }
            tried.clear();
            continue;
        }
        tried.extend(moves.iter().copied());
        let mut gains = moves.clone();
        let mut trial = schedule(task, &moved(&homes, &moves));
        gains.retain(|&(item, home)| {
            let stretch = |schedule: &Schedule| sum(&schedule.costs, &task.lives.extents[item]);
            stretch(&trial) + price(home) < stretch(&best) + price(homes[item])
        });
        if !gains.is_empty() && gains.len() < moves.len() {
            trial = schedule(task, &moved(&homes, &gains));
        }
        let dearer: f64 = gains.iter().map(|&(item, home)| price(home) - price(homes[item])).sum();
        if !gains.is_empty() && trial.costs.iter().sum::<f64>() + dearer < best.costs.iter().sum() {
            (homes, best, has_gained) = (moved(&homes, &gains), trial, true);
        }
    }
    homes
}

fn price(home: Home) -> f64 {
    if matches!(home, Home::Variable(_)) { VARIABLE_COST } else { 0.0 }
}

fn sum(costs: &[f64], extent: &Range<usize>) -> f64 {
    costs[extent.clone()].iter().sum()
}

fn moved(homes: &Homes, moves: &[(Item, Home)]) -> Homes {
    let mut homes = homes.clone();
    moves.iter().for_each(|&(item, home)| homes[item] = home);
    homes
}

fn in_memory(task: &Task, item: Item) -> Home {
    match &task.graph.items[item].reload {
        Some(_) => Home::Memory,
        None => Home::Variable(Word::new(item.index())),
    }
}

/// Wherever too many items are alive, moves the one that lives longest to memory.
fn without_crowds(task: &Task, items: &mut [Item]) -> Homes {
    let extents = &task.lives.extents;
    items.sort_by_key(|&item| extents[item].start);
    let (mut homes, mut alive) = (Homes::new(), Vec::new());
    for &item in &*items {
        alive.retain(|&other| extents[other].end > extents[item].start + 1);
        alive.push(item);
        if alive.len() > CROWDS[usize::from(task.is_source)] {
            alive.sort_by_key(|&other| extents[other].end);
            alive.pop().into_iter().for_each(|last| homes[last] = in_memory(task, last));
        }
    }
    homes
}

/// Untried moves for items whose lives do not overlap, those amid the most waste first.
fn next_moves(
    task: &Task,
    items: &[Item],
    homes: &Homes,
    schedule: &Schedule,
    tried: &FxHashSet<(Item, Home)>,
) -> Vec<(Item, Home)> {
    let running = schedule.waste.iter().scan(0.0, |total, waste| {
        *total += waste;
        Some(*total)
    });
    let totals: Vec<f64> = [0.0].into_iter().chain(running).collect();
    let mut candidates = Vec::new();
    for &item in items {
        let extent = task.lives.extents[item].clone();
        let waste = totals[extent.end] - totals[extent.start];
        let on_return = task.lives.suits_return_stack[item]
            && (!task.is_source || extent.len() <= LONGEST_STAY);
        let on_return = on_return.then_some(Home::ReturnStack);
        let mut options = [Home::Stack, in_memory(task, item)].into_iter().chain(on_return);
        let option = options.find(|&home| home != homes[item] && !tried.contains(&(item, home)));
        let is_worth_trying = waste > 0.0 || homes[item] != Home::Stack;
        candidates
            .extend(option.filter(|_| is_worth_trying).map(|home| (waste, extent, item, home)));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = std::collections::BTreeMap::new();
    candidates.retain(|(_, extent, ..)| {
        let is_free =
            taken.range(..extent.end).next_back().is_none_or(|(_, &end)| end <= extent.start);
        taken.extend(is_free.then_some((extent.start, extent.end)));
        is_free
    });
    candidates.into_iter().map(|(_, _, item, home)| (item, home)).collect()
}
