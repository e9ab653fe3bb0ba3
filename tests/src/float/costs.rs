//! What each operation costs, beside Microsoft's routines.

use super::{constant, rooms, sample_folder};
use fastrand::Rng;
use itertools::Itertools;
use terzet::{Checks, DEFAULT_SEED, Goal, MACHINES, Project, for_each_target};
use terzet_backend::Target;

const SAMPLES: usize = 200;

pub struct Operation {
    pub name: &'static str,
    expression: &'static str,
    /// The cycles of Color BASIC 1.2 on a 6809, and of C64 BASIC V2 on a 6502.
    pub peers: [u64; 2],
}

pub const OPERATIONS: [Operation; 5] = [
    Operation { name: "add", expression: "a + b", peers: [435, 420] },
    Operation { name: "subtract", expression: "a - b", peers: [449, 440] },
    Operation { name: "multiply", expression: "a * b", peers: [2644, 2219] },
    Operation { name: "divide", expression: "a / b", peers: [3031, 2478] },
    Operation { name: "floor", expression: "floor(b)", peers: [798, 730] },
];

const ROOM_PEERS: [u64; 2] = [21_966, 20_739];

impl Operation {
    /// The mean from fetching the left operand through the return, with the right one in the
    /// accumulator. Signs and mantissas are random, and exponents lie from 120 to 144.
    pub fn cycles(&self, target: &'static dyn Target) -> u64 {
        (loop_cycles(self.expression, target) - loop_cycles("b", target)) / SAMPLES as u64
    }
}

fn loop_cycles(expression: &str, target: &'static dyn Target) -> u64 {
    let mut rng = Rng::with_seed(40);
    let mut operand = |_| constant(rng.u64(120..=144) << 32 | u64::from(rng.u32(..)));
    let [lefts, rights] = [(); 2].map(|()| (0..SAMPLES).map(&mut operand).join(", "));
    let source = format!(
        "use float;
        const LEFTS = [{lefts}];
        const RIGHTS = [{rights}];
        @volatile var a: f40;
        @volatile var b: f40;
        @noinline fn next(n: u8) {{ a = LEFTS[n]; b = RIGHTS[n]; }}
        @noinline fn operate() -> f40 {{ {expression} }}
        test \"operations\" {{ for n in 0..len(LEFTS) {{ next(n); operate(); }} }}"
    );
    let loaded = Project::from_source("operations", source).load(target).expect("it loads");
    let built = loaded.build(Goal::Test(0), Checks::Assertions).expect("it builds");
    built.run_to_end(DEFAULT_SEED).expect("it runs").machine.work().cycles
}

/// A table of mean cycles on every machine.
pub fn table() -> String {
    let sample = rooms::sample_rooms(&sample_folder());
    let columns = for_each_target(MACHINES, |target| {
        let operations = OPERATIONS.iter().map(|operation| operation.cycles(target));
        let room = [rooms::check_rooms(&sample, target), rooms::room_bytes(target).into()];
        let figures = operations.chain(room).map(|figure| figure.to_string());
        [target.name().to_string()].into_iter().chain(figures).collect_vec()
    });
    let names = OPERATIONS.iter().map(|it| it.name).chain(["a room", "its bytes"]);
    let peers = OPERATIONS.iter().map(|it| it.peers).chain([ROOM_PEERS]);
    let peers = peers.map(|figures| figures.map(|it| it.to_string()));
    let mut peers = [["Color BASIC", "C64 BASIC"].map(String::from)].into_iter().chain(peers);
    let rows = ["f40, mean cycles"].into_iter().chain(names).enumerate().map(|(row, name)| {
        let ours = columns.iter().map(|column| column[row].clone());
        let cells = ours.chain(peers.next().into_iter().flatten());
        format!("{name:18}{:>13}\n", cells.format(""))
    });
    rows.collect()
}
