//! What to do next: fight what is near, tend to the hero, gather what is useful, and move on.

use super::world::{Spot, Thing, World};
use fastrand::Rng;
use std::collections::{HashSet, VecDeque};
use terzet_backend::Key;

const STEPS: [(Key, Spot); 4] =
    [(Key::Up, (0, -1)), (Key::Down, (0, 1)), (Key::Left, (-1, 0)), (Key::Right, (1, 0))];
const APPLY: usize = 0;
const DROP: usize = 2;
const POCKETS: usize = 9;
/// Enough for the dearest thing in a shop.
const RICH: i64 = 60;

const USED_AT_ONCE: [&str; 6] = ["Strength", "Growth", "Honing", "Warding", "Blade", "Shield"];
const WANDS: [&str; 3] = ["Fire", "Slumber", "Exile"];
/// What can be worn in each place, with its worth.
const GEAR: [&[(&str, i64)]; 3] = [
    &[("Dagger", 2), ("Pick", 3), ("Mace", 4), ("Sword", 7)],
    &[("Leather", 1), ("Chain", 3), ("Plate", 5)],
    &[("Stealth", 1), ("Frost", 2), ("Shelter", 3), ("Mending", 4)],
];

pub fn keys(world: &World, rng: &mut Rng) -> Vec<Key> {
    let plan = fight(world).or_else(|| tend(world)).or_else(|| explore(world, rng));
    plan.unwrap_or_else(|| vec![STEPS[rng.usize(..4)].0])
}

fn pack(world: &World) -> impl Iterator<Item = &Thing> {
    world.things.iter().filter(|thing| thing.place == "Pack" || thing.place == "Worn")
}

/// The keys that choose a pocket and then a verb, both by their places in the menu.
pub fn through_pack(pocket: usize, verb: usize) -> Vec<Key> {
    let [pocket, verb] = [pocket, verb].map(|count| vec![Key::Right; count]);
    [&[Key::B], &pocket[..], &[Key::A], &verb, &[Key::A]].concat()
}

fn handle(world: &World, verb: usize, wanted: impl Fn(&Thing) -> bool) -> Option<Vec<Key>> {
    let pocket = pack(world).position(|thing| thing.place == "Pack" && wanted(thing))?;
    Some(through_pack(pocket, verb))
}

fn beside((x, y): Spot, (dx, dy): Spot) -> Spot {
    (x + dx, y + dy)
}

fn fight(world: &World) -> Option<Vec<Key>> {
    let hero = world.hero();
    let monsters = world.creatures[1..].iter();
    let foes =
        monsters.filter(|it| it.health != 0 && (it.mood == "Hostile" || it.mood == "Dormant"));
    let near = foes.filter_map(|foe| {
        Some((STEPS.iter().find(|step| beside(hero.at, step.1) == foe.at)?.0, foe.health))
    });
    let (key, health) = near.min_by_key(|foe| foe.1)?;
    let drink = handle(world, APPLY, |it| it.kind == "Healing" && 3 * hero.health < hero.vigour);
    let is_ready = |it: &Thing| WANDS.contains(&&*it.kind) && it.amount > 0 && health > hero.health;
    let zap = handle(world, APPLY, is_ready).map(|keys| [keys, vec![key]].concat());
    drink.or(zap).or(Some(vec![key]))
}

fn is_better(world: &World, thing: &Thing) -> bool {
    GEAR.iter().any(|kinds| {
        let worth = |it: &Thing| Some(kinds.iter().find(|kind| kind.0 == it.kind)?.1 + it.amount);
        let worn = pack(world).find(|it| it.place == "Worn" && worth(it).is_some());
        !thing.is_cursed
            && worn.is_none_or(|it| !it.is_cursed)
            && worth(thing) > worn.and_then(worth)
    })
}

fn is_useful(world: &World, thing: &Thing) -> bool {
    let hero = world.hero();
    match &*thing.kind {
        "Ration" => world.is_full || world.food < 70,
        "Healing" => world.is_full || hero.health < hero.vigour,
        "Gold" | "Amulet" => true,
        kind if WANDS.contains(&kind) => thing.amount > 0,
        kind => USED_AT_ONCE.contains(&kind) || is_better(world, thing),
    }
}

fn tend(world: &World) -> Option<Vec<Key>> {
    let hero = world.hero();
    let is_due = |it: &Thing| {
        it.kind == "Ration" && world.food < 40
            || USED_AT_ONCE.contains(&&*it.kind)
            || is_better(world, it)
    };
    let is_weak = 3 * hero.health < 2 * hero.vigour && world.food > 10;
    let is_underfoot = |it: &Thing| it.place == "Floor" && it.at == hero.at;
    let is_clear = !world.things.iter().any(is_underfoot);
    handle(world, APPLY, |it| is_due(it) && !it.is_unpaid)
        .or_else(|| handle(world, DROP, |it| is_clear && !is_useful(world, it)))
        .or_else(|| (is_weak && world.is_full).then(|| vec![Key::C]))
        .or_else(|| (is_weak && is_clear).then(|| vec![Key::A]))
}

fn explore(world: &World, rng: &mut Rng) -> Option<Vec<Key>> {
    if world.bill != 0 {
        let keeper = world.creatures.iter().find(|it| it.mood == "Peaceful" && it.health != 0)?;
        return walk(world, rng, |spot| spot == keeper.at);
    }
    let has_room = pack(world).count() < POCKETS;
    let is_wanted = |it: &Thing| {
        is_useful(world, it)
            && (has_room || it.kind == "Amulet")
            && (!it.is_unpaid || world.gold >= RICH)
    };
    let stairs = if world.has_amulet { "Up" } else { "Down" };
    let lies_at = |spot, wanted: &dyn Fn(&Thing) -> bool| {
        world.things.iter().any(|it| it.place == "Floor" && it.at == spot && wanted(it))
    };
    walk(world, rng, |spot| lies_at(spot, &is_wanted))
        .or_else(|| walk(world, rng, |spot| lies_at(spot, &|it| it.kind == stairs)))
}

/// The first step toward the nearest goal, or A on it.
fn walk(world: &World, rng: &mut Rng, is_goal: impl Fn(Spot) -> bool) -> Option<Vec<Key>> {
    let mut steps = STEPS;
    rng.shuffle(&mut steps);
    let mut seen = HashSet::from([world.hero().at]);
    let mut queue = VecDeque::from([(world.hero().at, None)]);
    while let Some((spot, first)) = queue.pop_front() {
        if is_goal(spot) {
            return Some(vec![first.unwrap_or(Key::A)]);
        }
        for (key, step) in steps {
            let next = beside(spot, step);
            if world.is_open(next) && seen.insert(next) {
                queue.push_back((next, first.or(Some(key))));
            }
        }
    }
    None
}
