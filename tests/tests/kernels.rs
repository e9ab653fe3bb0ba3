//! The kernels' speed on the 6809.

use terzet::target_named;
use terzet_tests::kernels::{geometric_mean, runs};

#[test]
fn the_geometric_mean_is_at_most_gccs() {
    let vectrex = target_named("vectrex").unwrap();
    let runs = runs();
    let gcc = geometric_mean(runs.iter().map(|run| run.gcc.cycles));
    let ours = geometric_mean(runs.iter().map(|run| run.measure(vectrex).cycles));
    assert_eq!(gcc, 86_373);
    assert!(ours <= gcc, "{ours} cycles");
}
