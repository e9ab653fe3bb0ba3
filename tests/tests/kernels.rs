//! The kernels' speed and size on the 6809.

use terzet::target_named;
use terzet_tests::kernels::{geometric_mean, measure_more, runs, tuned_runs, unseen_runs};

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
    assert!(cycles <= 58_000, "{cycles} cycles");
}

#[test]
fn the_larger_programs_keep_their_lead_in_no_more_room() {
    let vectrex = target_named("vectrex").unwrap();
    for (runs, lead) in [(tuned_runs(), 2.1), (unseen_runs(), 1.95)] {
        let ours: Vec<_> = runs.iter().map(|run| run.measure(vectrex)).collect();
        let cycles = geometric_mean(ours.iter().map(|it| it.cycles));
        let bytes = geometric_mean(ours.iter().map(|it| it.bytes));
        let ratio = geometric_mean(runs.iter().map(|run| run.gcc.cycles)) as f64 / cycles as f64;
        assert!(ratio >= lead, "{ratio} times as fast");
        assert!(bytes <= geometric_mean(runs.iter().map(|run| run.gcc.bytes)), "{bytes} bytes");
    }
}
