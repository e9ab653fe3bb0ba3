//! What Black Rainbow costs on the calculator, on the spans that the hand-written ROM was measured
//! on. The game's own ROM runs, and only its variables are set from outside.

use crate::checkout;
use itertools::{Itertools, iproduct};
use std::path::Path;
use terzet::{Built, Checks, DEFAULT_SEED, Goal};
use terzet_backend::{Key, Machine, Section, SectionKind, Stop, Work};
use terzet_ir::Field;
use terzet_schip::{Calculator, Interpreter, Schip};

const ALL_DOORS: u32 = 0xF;
const SIDE: u32 = 5;
const LAST_X: u32 = 122;
/// The numbers of the hunter among the hazards, and of the mirror among the lurkers.
const HUNTER: u32 = 3;
const MIRROR: u32 = 4;

/// A mean, without waiting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub instructions: f64,
    pub cycles: f64,
}

impl Cost {
    fn mean(costs: impl IntoIterator<Item = Cost>) -> Cost {
        let costs = costs.into_iter().collect_vec();
        let mean =
            |part: fn(&Cost) -> f64| costs.iter().map(part).sum::<f64>() / costs.len() as f64;
        Cost { instructions: mean(|it| it.instructions), cycles: mean(|it| it.cycles) }
    }

    fn plus(self, other: Cost, times: f64) -> Cost {
        Cost {
            instructions: self.instructions + times * other.instructions,
            cycles: self.cycles + times * other.cycles,
        }
    }
}

impl From<Work> for Cost {
    fn from(work: Work) -> Cost {
        Cost { instructions: work.instructions as f64, cycles: work.cycles as f64 }
    }
}

fn build(path: &Path, quirks: bool) -> Built {
    let mut project = terzet::open(checkout().join(path)).unwrap();
    project.settings.push(("SCHIP_QUIRKS".into(), quirks.to_string()));
    let loaded = project.load(&Schip).unwrap();
    loaded.build(Goal::Game, Checks::Assertions).unwrap_or_else(|report| panic!("{report}"))
}

fn lines_with(built: &Built, text: &str) -> Vec<u32> {
    let lines = built.image.listing().sections.iter().flat_map(|section| &section.lines);
    lines.filter(|line| line.text.contains(text)).map(|line| line.address).collect()
}

pub struct Rainbow {
    built: Built,
    /// In the first room, with the title behind it.
    started: Calculator,
}

impl Rainbow {
    /// The default build, or one that relies on the calculator's quirks.
    pub fn start(quirks: bool) -> Rainbow {
        let built = build(Path::new("examples/black-rainbow"), quirks);
        assert_eq!(built.relies_on_quirks(), quirks);
        let started = built.schip_rom().unwrap().boot_on(Interpreter::Schip, DEFAULT_SEED);
        let mut game = Rainbow { built, started };
        let x = game.field("hero.body.x");
        tick(&mut game.started, &[]);
        while game.started.read(x, 0) != Some(0) {
            tick(&mut game.started, &[Key::Right]);
        }
        game
    }

    pub fn rom_bytes(&self) -> u32 {
        self.built.image.usage()[0].used
    }

    fn field(&self, name: &str) -> Field {
        let found = self.built.program.fields.iter().find(|(_, data)| data.name == name);
        found.unwrap_or_else(|| panic!("the game has no {name}")).0
    }

    fn put_hero(&self, calculator: &mut Calculator, x: u32, y: u32) {
        calculator.write(self.field("hero.body.x"), 0, x);
        calculator.write(self.field("hero.body.y"), 0, y);
    }

    /// Keeps the clock from stepping for as long as it can be kept.
    fn hold_clock(&self, calculator: &mut Calculator) {
        let now = calculator.read(self.field("timer.now"), 0).unwrap();
        calculator.write(self.field("score.timer.due"), 0, now);
    }

    /// Walks east into a room that has all its doors. The cost runs from the instruction that goes to
    /// `leave` until `main` runs again.
    fn enter(&self, layout: u32, hazard: u32, lurker: u32) -> (Calculator, Cost) {
        let mut calculator = self.started.clone();
        let mob =
            |list, number| self.built.program.fields[self.field(list)].initial(number).unsigned();
        let [hazard, lurker] = [mob("mobs.HAZARDS", hazard), mob("mobs.LURKERS", lurker)];
        let members =
            [("layout", layout), ("marks", ALL_DOORS), ("hazard", hazard), ("lurker", lurker)];
        for ((member, value), room) in iproduct!(members, 0..SIDE * SIDE) {
            calculator.write(self.field(&format!("world.rooms.{member}")), room, value);
        }
        self.put_hero(&mut calculator, LAST_X, 41);
        self.hold_clock(&mut calculator);
        calculator.set_input([Key::Right].into_iter().collect());
        let main = SectionKind::Function(self.built.program.entry().unwrap());
        let [start, _] = self.run_into(&mut calculator, |it| it.name.contains("leave"));
        let [_, end] = self.run_into(&mut calculator, |it| it.kind == main);
        tick(&mut calculator, &[]);
        assert_eq!(calculator.read(self.field("world.column"), 0), Some(1));
        (calculator, (end - start).into())
    }

    /// The work done before and after the instruction that leads into such a section.
    fn run_into(&self, calculator: &mut Calculator, is_it: impl Fn(&Section) -> bool) -> [Work; 2] {
        loop {
            let before = calculator.work();
            assert_eq!(calculator.step(), None);
            if is_it(self.built.image.listing().line_at(calculator.address()).unwrap().0) {
                return [before, calculator.work()];
            }
        }
    }

    /// The mean of the 16 layouts.
    pub fn entering(&self) -> Cost {
        Cost::mean((0..16).map(|layout| self.enter(layout, 0, 0).1))
    }

    /// A whole tick in the empty layout, from each of four columns of pixels.
    pub fn walking(&self, keys: &[Key]) -> Cost {
        let mut calculator = self.enter(0, 0, 0).0;
        Cost::mean((60..64).map(|x| {
            self.put_hero(&mut calculator, x, 30);
            tick(&mut calculator, keys)
        }))
    }

    pub fn straight(&self) -> [Cost; 4] {
        [Key::Up, Key::Down, Key::Left, Key::Right].map(|key| self.walking(&[key]))
    }

    pub fn diagonal(&self) -> Vec<Cost> {
        let pairs = iproduct!([Key::Up, Key::Down], [Key::Left, Key::Right]);
        pairs.map(|(vertical, level)| self.walking(&[vertical, level])).collect()
    }

    /// For one slot in an idle tick: half of what lies between the clock's test and the wait, apart
    /// from the loop's own jump.
    pub fn dispatch(&self) -> f64 {
        let mut calculator = self.enter(0, 0, 0).0;
        tick(&mut calculator, &[]);
        let texts = std::iter::from_fn(|| {
            let (_, line) = self.built.image.listing().line_at(calculator.address())?;
            calculator.step().is_none().then_some(&line.text)
        });
        let slots = texts.skip_while(|text| !text.contains("score-timer-due")).skip(1);
        let slots = slots.take_while(|text| !text.contains(":= delay"));
        slots.filter(|text| !text.starts_with("jump")).count() as f64 / 2.0
    }

    /// The mean of the 64 ticks after entry, with the hero standing at each of four places.
    fn standing(&self, hazard: u32, lurker: u32) -> Cost {
        Cost::mean((1..=4).flat_map(|x| {
            let mut calculator = self.enter(0, hazard, lurker).0;
            self.put_hero(&mut calculator, x, 41);
            let costs = (0..64).map(|_| tick(&mut calculator, &[])).collect_vec();
            assert_eq!(calculator.read(self.field("hero.body.x"), 0), Some(x), "the hero was hit");
            costs
        }))
    }

    /// What each hazard and each lurker adds to a tick. The mirror has a hunter to reflect.
    pub fn entities(&self) -> [[Cost; 8]; 2] {
        let added = |hazard: u32, lurker: u32, beside: u32| {
            self.standing(hazard, lurker).plus(self.standing(beside, 0), -1.0)
        };
        let company = |lurker: u32| if lurker == MIRROR { HUNTER } else { 0 };
        [
            std::array::from_fn(|n| added(n as u32, 0, 0)),
            std::array::from_fn(|n| added(company(n as u32), n as u32, company(n as u32))),
        ]
    }

    pub fn entities_of_a_random_room(&self) -> Cost {
        let [hazard, lurker] = self.entities().map(Cost::mean);
        hazard.plus(lurker, 1.0)
    }
}

fn tick(calculator: &mut Calculator, keys: &[Key]) -> Cost {
    let before = calculator.work() - calculator.waiting();
    calculator.set_input(keys.iter().copied().collect());
    assert_eq!(calculator.run(1_000_000), Some(Stop::Tick));
    (calculator.work() - calculator.waiting() - before).into()
}

/// The cost of drawing a board of 47 tiles that is already in memory, in one of the programs in
/// `tests/boards`. It runs from the last `clear` or `save` until the program waits for its tick.
pub fn board(name: &str) -> Cost {
    let built = build(&Path::new("tests/boards").join(name), false);
    let [clears, saves, sprites, waits] =
        ["clear", "save v", "sprite ", ":= delay"].map(|text| lines_with(&built, text));
    let mut machine = built.image.boot(DEFAULT_SEED);
    let (mut start, mut drawn) = (machine.work(), 0);
    while !waits.contains(&machine.address()) {
        let address = machine.address();
        machine.step();
        drawn += usize::from(sprites.contains(&address));
        if drawn == 0 && (clears.contains(&address) || saves.contains(&address)) {
            start = machine.work();
        }
    }
    assert_eq!(drawn, 47);
    (machine.work() - start).into()
}
