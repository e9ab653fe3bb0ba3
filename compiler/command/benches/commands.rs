//! Prints how long each command takes, from its start to its exit, on a small game and a large one.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const TRIES: usize = 3;

/// A game, and the arguments that choose its edition.
const GAMES: [(&str, &str); 3] =
    [("crabs", ""), ("hack", "--edition small"), ("hack", "--edition full")];

const COMMANDS: [&str; 14] = [
    "check",
    "build --out out",
    "build --out out --target schip",
    "build --out out --target vectrex",
    "build --out out --target macforth",
    "test",
    "run --headless --ticks 300 --target host",
    "run --headless --ticks 300 --target vectrex",
    "run --headless --ticks 300 --target macforth",
    "debug",
    "inspect --target vectrex",
    "inspect --target vectrex --html page.html",
    "profile --ticks 300 --target vectrex",
    "flash --target macforth --drive . --force",
];

fn main() {
    print!("{:46}", "milliseconds");
    GAMES.iter().for_each(|(game, edition)| {
        print!("{:>12}", game.to_string() + &edition.replace("--edition", ""))
    });
    println!();
    for command in COMMANDS {
        print!("{command:46}");
        for (game, edition) in GAMES {
            let best = (0..TRIES).map(|_| milliseconds(command, game, edition)).min().flatten();
            print!("{:>12}", best.map_or("refused".into(), |time| time.to_string()));
        }
        println!();
    }
}

fn milliseconds(command: &str, game: &str, edition: &str) -> Option<u128> {
    let folder = tempfile::tempdir().expect("a scratch folder can be made");
    let mut terzet = Command::new(env!("CARGO_BIN_EXE_terzet"));
    terzet.args(command.split(' ')).args(edition.split_whitespace());
    terzet.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(game));
    terzet.current_dir(&folder).stdin(Stdio::null());
    let start = Instant::now();
    terzet.output().expect("terzet runs").status.success().then(|| start.elapsed().as_millis())
}
