//! Prints what Black Rainbow costs on the HP-48, beside John Earnest's hand-written ROM.

use itertools::Itertools;
use terzet_tests::rainbow::{Cost, Rainbow, board};

fn row(name: &str, original: u32, ours: f64) {
    println!("{name:44}{original:>14}{ours:>10.0}{:>8.2}", ours / f64::from(original));
}

fn rows(name: &str, original: [u32; 2], ours: &[Cost]) {
    let worst = |part: fn(&Cost) -> f64| ours.iter().map(part).fold(0.0, f64::max);
    row(&format!("{name}: instructions"), original[0], worst(|it| it.instructions));
    row(&format!("{name}: cycles"), original[1], worst(|it| it.cycles));
}

fn main() {
    let game = Rainbow::start();
    println!("{:44}{:>14}{:>10}{:>8}", "", "hand-written", "Terzet", "ratio");
    rows("enter a room, mean", [1899, 1_745_893], &[game.entering()]);
    rows("straight tick, worst way", [39, 40_471], &game.straight());
    rows("diagonal tick, worst way", [61, 69_853], &game.diagonal());
    rows("idle tick", [17, 11_088], &[game.walking(&[])]);
    row("dispatch, per slot and tick: instructions", 1, game.dispatch());
    row(
        "entities of a random room: cycles a tick",
        39_313,
        game.entities_of_a_random_room().cycles,
    );
    row("ROM: bytes", 3302, game.rom_bytes().into());
    rows("47 tiles from RAM", [877, 955_210], &[board("in_ram.terz")]);
    rows("47 tiles known when compiled", [877, 955_210], &[board("constant.terz")]);

    println!("\nCycles that each entity adds to a tick, by its number:");
    for (slot, costs) in ["hazards", "lurkers"].into_iter().zip(game.entities()) {
        println!("{slot}{}", costs.iter().map(|it| format!("{:8.0}", it.cycles)).join(""));
    }
}
