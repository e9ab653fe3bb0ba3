//! Prints what `f40` costs beside Microsoft's BASICs, or makes one of the long checks.

use clap::Parser;
use std::path::PathBuf;
use terzet::{TARGETS, for_each_target, target_named};
use terzet_tests::float::rooms::{ROOMS_A_LEVEL, check_level, check_rooms, sample_rooms};
use terzet_tests::float::{
    Case, VECTOR_FILES, costs, failures, random_cases, sample_folder, vectors,
};

const LEVELS: u8 = 50;
const MOST_FAILURES_SHOWN: usize = 10;

#[derive(Parser)]
struct Args {
    /// Compute all 2,000,000 rooms on the emulated 6809, and check each level's CRC
    #[arg(long)]
    dungeon: bool,
    /// Run every row of the recordings in this folder
    #[arg(long, value_name = "FOLDER")]
    vectors: Option<PathBuf>,
    /// Check this many random expressions against the model
    #[arg(long, value_name = "N")]
    random: Option<usize>,
    /// Run the vectors and the random expressions only here [default: on every target]
    #[arg(long)]
    target: Vec<String>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let named = args.target.iter().map(|name| target_named(name).expect("a target's name"));
    let targets = if args.target.is_empty() { TARGETS.to_vec() } else { named.collect() };
    let check = |name: &str, cases: Vec<Case>| {
        let wrong = for_each_target(&targets, |target| failures(&cases, target)).concat();
        println!("{name}: {} cases, {} wrong", cases.len(), wrong.len());
        assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(MOST_FAILURES_SHOWN)].join("\n"));
    };
    if let Some(folder) = &args.vectors {
        VECTOR_FILES.into_iter().for_each(|file| check(file, vectors(folder, file)));
        let rooms = sample_rooms(folder);
        for_each_target(&targets, |target| {
            let cycles = check_rooms(&rooms, target);
            println!("{} rooms are right on {}, at {cycles} cycles", rooms.len(), target.name());
        });
    }
    if let Some(expressions) = args.random {
        check("random", random_cases(expressions as u64, expressions, 64));
    }
    if args.dungeon {
        check_dungeon();
    }
    if args.vectors.is_none() && args.random.is_none() && !args.dungeon {
        print!("{}", costs::table());
    }
}

fn check_dungeon() {
    let vectrex = target_named("vectrex").expect("it is a target");
    let levels = (1..=LEVELS).map(|z| {
        let cycles = check_level(&sample_folder(), z, vectrex) / ROOMS_A_LEVEL;
        println!("level {z} is right, at {cycles} cycles a room with its CRC");
        cycles
    });
    println!("all are right, at {}", levels.sum::<u64>() / u64::from(LEVELS));
}
