//! Runs random programs on every target, and shrinks those that fail.

use clap::Parser;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use terzet::{Checks, STACK_BYTES, TARGETS};
use terzet_tests::fuzz::{Case, Outcome, Trial};

#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many programs to run
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// `unoptimised` or a target's name [default: all of them]
    #[arg(long)]
    target: Vec<String>,
    /// Build with every check on, not as a release
    #[arg(long)]
    checked: bool,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Stop after this many failures
    #[arg(long, default_value_t = 3)]
    failures: u64,
    /// Where shrunk programs go
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
    /// Print the first seed's program, and run nothing
    #[arg(long)]
    print: bool,
}

struct Tally {
    trial: Trial,
    agreed: AtomicU64,
    too_big: AtomicU64,
    failed: AtomicU64,
}

fn main() -> ExitCode {
    let args = Args::parse();
    if args.print {
        print!("{}", Case::from_seed(args.from).as_test(None));
        return ExitCode::SUCCESS;
    }
    let tallies = tallies(&args);
    if tallies.len() < args.target.len() {
        eprintln!("`--target` takes `unoptimised` or a target's name, each once");
        return ExitCode::from(2);
    }
    report_each_panic_once();
    let next_seed = AtomicU64::new(args.from);
    std::thread::scope(|scope| {
        for _ in 0..args.threads {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, || hunt(&args, &tallies, &next_seed)).expect("a thread");
        }
    });
    for Tally { trial, agreed, too_big, failed } in &tallies {
        println!("{trial:12} {agreed:?} agreed, {too_big:?} too big, {failed:?} failed");
    }
    ExitCode::from(u8::from(failures(&tallies) > 0))
}

fn tallies(args: &Args) -> Vec<Tally> {
    let checks = if args.checked { Checks::All } else { Checks::Assertions };
    let optimised = TARGETS.iter().map(|&target| Trial { checks, ..Trial::release(target) });
    ([Trial::unoptimised()].into_iter().chain(optimised))
        .filter(|trial| args.target.is_empty() || args.target.contains(&trial.to_string()))
        .map(|trial| Tally { trial, agreed: 0.into(), too_big: 0.into(), failed: 0.into() })
        .collect()
}

fn failures(tallies: &[Tally]) -> u64 {
    tallies.iter().map(|tally| tally.failed.load(Relaxed)).sum()
}

fn hunt(args: &Args, tallies: &[Tally], next_seed: &AtomicU64) {
    while failures(tallies) < args.failures {
        let seed = next_seed.fetch_add(1, Relaxed);
        if seed - args.from >= args.count {
            return;
        }
        let case = Case::from_seed(seed);
        for Tally { trial, agreed, too_big, failed } in tallies {
            let failure = match trial.run(&case) {
                Outcome::Agrees => {
                    agreed.fetch_add(1, Relaxed);
                    continue;
                }
                Outcome::TooBig => {
                    too_big.fetch_add(1, Relaxed);
                    continue;
                }
                Outcome::Fails(failure) => failure,
            };
            failed.fetch_add(1, Relaxed);
            let path = args.out.join(format!("{trial}_{seed}.terz"));
            println!("{}: {}", path.display(), failure.message.lines().next().unwrap_or_default());
            std::fs::create_dir_all(&args.out).expect("the folder can be made");
            std::fs::write(path, trial.shrink(case, failure)).expect("the program can be written");
            // Later trials share the earlier stages, so they would only repeat the failure.
            break;
        }
    }
}

/// Shrinking meets the same panic hundreds of times.
fn report_each_panic_once() {
    let (report, seen) = (std::panic::take_hook(), Mutex::new(BTreeSet::new()));
    std::panic::set_hook(Box::new(move |panic| {
        if seen.lock().is_ok_and(|mut seen| seen.insert(panic.location().map(ToString::to_string)))
        {
            report(panic);
        }
    }));
}
