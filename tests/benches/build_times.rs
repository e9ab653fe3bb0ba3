//! Prints how long the examples take to build, and how the time grows with the source.

use std::time::{Duration, Instant};
use terzet::{Checks, Goal, Project, TARGETS, for_each_target};
use terzet_backend::Target;
use terzet_tests::{examples, programs_in};

const TRIES: usize = 5;

fn main() {
    print!("{:24}", "milliseconds");
    TARGETS.iter().for_each(|target| print!("{:>10}", target.name()));
    println!();
    for example in examples() {
        print_row(&example.name, &example.project);
    }
    for copies in [1, 10] {
        let (project, lines) = kernels(copies);
        print_row(&format!("{lines} lines of kernels"), &project);
    }
    println!("* until it is refused as too big");
}

fn print_row(name: &str, project: &Project) {
    print!("{name:24}");
    for &target in TARGETS {
        let (time, fits) = for_each_target(&[target], |_| best_time(project, target))[0];
        print!("{:9.1}{}", time.as_secs_f64() * 1000.0, if fits { ' ' } else { '*' });
    }
    println!();
}

fn best_time(project: &Project, target: &'static dyn Target) -> (Duration, bool) {
    let time = |_| {
        let start = Instant::now();
        let refusal = project.load(target).unwrap().build(Goal::Game, Checks::Assertions).err();
        assert!(refusal.as_ref().is_none_or(|report| report.over_limit), "{refusal:?}");
        (start.elapsed(), refusal.is_none())
    };
    (0..TRIES).map(time).min().expect("a try")
}

/// A game whose every tick runs this many copies of each kernel, and its number of lines.
fn kernels(copies: usize) -> (Project, usize) {
    let texts = programs_in("kernels").into_iter().map(|it| std::fs::read_to_string(it).unwrap());
    let texts: Vec<String> = texts.flat_map(|text| vec![text; copies]).collect();
    let each = |line: fn(usize) -> String| (0..texts.len()).map(line).collect::<String>();
    let uses = each(|n| format!("use k{n};"));
    let calls = each(|n| format!("sum = k{n}.run(sum);"));
    let main = format!("{uses} @trace var sum: u16; fn main() {{ loop {{ {calls} tick(); }} }}");
    let project = (texts.iter().enumerate())
        .fold(Project::from_source("kernels", main), |project, (n, text)| {
            project.with_module(&format!("k{n}"), text)
        });
    (project, texts.iter().map(|text| text.lines().count()).sum())
}
