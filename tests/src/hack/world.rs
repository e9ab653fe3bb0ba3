//! The state of the game, read by the names of its variables.

use std::collections::HashMap;
use terzet::{Built, Play};
use terzet_backend::Key;
use terzet_ir::{Field, Style};

pub type Spot = (i64, i64);

pub struct Creature {
    pub at: Spot,
    pub health: i64,
    pub vigour: i64,
    pub mood: String,
}

pub struct Thing {
    pub at: Spot,
    pub kind: String,
    pub place: String,
    pub amount: i64,
    pub is_cursed: bool,
    pub is_unpaid: bool,
}

pub struct World {
    pub is_full: bool,
    pub columns: i64,
    pub cells: Vec<i64>,
    pub creatures: Vec<Creature>,
    pub things: Vec<Thing>,
    pub goal: i64,
    pub deepest: i64,
    pub has_amulet: bool,
    pub food: i64,
    pub gold: i64,
    pub bill: i64,
    pub is_busy: bool,
    pub has_typed: bool,
    pub awaits_more: bool,
}

impl World {
    pub fn hero(&self) -> &Creature {
        &self.creatures[0]
    }

    pub fn is_open(&self, (x, y): Spot) -> bool {
        self.cells[(y * self.columns + x) as usize] & 1 != 0
    }
}

pub struct Memory<'a> {
    built: &'a Built,
    fields: HashMap<&'a str, Field>,
}

impl<'a> Memory<'a> {
    pub fn of(built: &'a Built) -> Memory<'a> {
        let fields = built.program.fields.iter().map(|(field, data)| (&*data.name, field));
        Memory { built, fields: fields.collect() }
    }

    /// What an edition lacks reads as zero.
    fn numbers(&self, play: &Play<'_>, name: &str) -> impl Fn(usize) -> i64 + use<> {
        let numbers = self.fields.get(name).map_or(Vec::new(), |&field| play.elements(field));
        move |index| numbers.get(index).copied().unwrap_or(0)
    }

    pub fn number(&self, play: &Play<'_>, name: &str) -> i64 {
        self.numbers(play, name)(0)
    }

    fn variants(&self, play: &Play<'_>, name: &str) -> impl Iterator<Item = String> {
        let field = self.fields[name];
        let Style::Names(names) = &self.built.program.fields[field].style else {
            panic!("`{name}` is no enum");
        };
        play.elements(field).into_iter().map(|number| names[number as usize].1.clone())
    }

    /// As the game last saw it.
    pub fn is_down(&self, play: &Play<'_>, key: Key) -> bool {
        let states = ["input.was_held", "input.until_repeat"];
        states.iter().any(|name| self.numbers(play, name)(key as usize) != 0)
    }

    pub fn world(&self, play: &Play<'_>) -> World {
        let number = |name| self.number(play, name);
        let cells = play.elements(self.fields["level.cells"]);
        let is_full = cells.len() > 128;
        let last = (number("words.line.column") as usize).wrapping_sub(1);
        World {
            is_full,
            columns: if is_full { 32 } else { 16 },
            cells,
            creatures: self.creatures(play),
            things: self.things(play),
            goal: number("dungeon.goal"),
            deepest: number("dungeon.deepest"),
            has_amulet: number("dungeon.has_amulet") != 0,
            food: number("player.food"),
            gold: number("player.gold"),
            bill: number("shop.bill"),
            is_busy: number("task.current") != 0,
            has_typed: number("keys.has_typed") != 0,
            awaits_more: self.numbers(play, "words.line.characters")(last) == i64::from(b'>'),
        }
    }

    fn creatures(&self, play: &Play<'_>) -> Vec<Creature> {
        let [x, y, health, vigour] = ["at.x", "at.y", "health", "vigour"]
            .map(|member| self.numbers(play, &format!("creature.creatures.{member}")));
        let moods = self.variants(play, "creature.creatures.mood").enumerate();
        let all = moods.map(|(n, mood)| Creature {
            at: (x(n), y(n)),
            health: health(n),
            vigour: vigour(n),
            mood,
        });
        all.collect()
    }

    fn things(&self, play: &Play<'_>) -> Vec<Thing> {
        let [x, y, amount, cursed, unpaid] = ["at.x", "at.y", "amount", "is_cursed", "is_unpaid"]
            .map(|member| self.numbers(play, &format!("things.all.{member}")));
        let kinds = self.variants(play, "things.all.kind");
        let all = kinds.zip(self.variants(play, "things.all.place")).enumerate();
        let all = all.map(|(n, (kind, place))| Thing {
            at: (x(n), y(n)),
            kind,
            place,
            amount: amount(n),
            is_cursed: cursed(n) != 0,
            is_unpaid: unpaid(n) != 0,
        });
        all.collect()
    }
}
