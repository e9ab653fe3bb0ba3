//! Prints the cycles and bytes of each feature of the language and each call of the library. Any
//! arguments select cases by parts of their names.

use terzet::{MACHINES, for_each_target};
use terzet_tests::sweep::cases;

fn main() {
    let filters: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    print!("{:20}", "cycles (bytes)");
    MACHINES.iter().for_each(|target| print!("{:>20}", target.name()));
    println!();
    for case in cases() {
        if filters.is_empty() || filters.iter().any(|filter| case.name.contains(filter)) {
            let cells = for_each_target(MACHINES, |target| match case.cost(target) {
                Ok(cost) => format!("{:>20}", format!("{} ({:4})", cost.cycles, cost.bytes)),
                Err(report) if report.over_limit => format!("{:>20}", "too big"),
                Err(report) => panic!("{} on {}: {report}", case.name, target.name()),
            });
            println!("{:20}{}", case.name, cells.concat());
        }
    }
}
