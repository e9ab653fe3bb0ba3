//! The kernels' speed and size on the 6809.

use terzet::target_named;
use terzet_tests::kernels::{geometric_mean, measure_more, runs};

#[test]
fn the_kernels_take_half_of_gccs_time_and_no_more_room() {
    let vectrex = target_named("vectrex").unwrap();
    let pairs: Vec<_> = runs().iter().map(|run| (run.gcc, run.measure(vectrex))).collect();
    assert!(pairs.iter().all(|(gcc, ours)| ours.cycles <= gcc.cycles));
    let cycles = geometric_mean(pairs.iter().map(|(_, ours)| ours.cycles));
    let bytes = geometric_mean(pairs.iter().map(|(_, ours)| ours.bytes));
    assert_eq!(geometric_mean(pairs.iter().map(|(gcc, _)| gcc.cycles)), 86_373);
    assert!(2 * cycles <= 86_373, "{cycles} cycles");
    assert!(bytes <= geometric_mean(pairs.iter().map(|(gcc, _)| gcc.bytes)), "{bytes} bytes");
}

#[test]
fn the_second_set_keeps_its_speed() {
    let more = measure_more(target_named("vectrex").unwrap());
    let cycles = geometric_mean(more.iter().map(|(_, figures)| figures.cycles));
    assert!(cycles <= 64_000, "{cycles} cycles");
}
