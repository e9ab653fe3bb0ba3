//! `f40` against a sample of what a C64 answered, against a model, and against its targets for speed.

use terzet::{TARGETS, for_each_target, target_named};
use terzet_tests::float::costs::OPERATIONS;
use terzet_tests::float::rooms::{check_level, check_rooms, sample_rooms};
use terzet_tests::float::{Case, VECTOR_FILES, failures, random_cases, sample_folder, vectors};

fn all_are_right(cases: &[Case]) {
    assert!(!cases.is_empty());
    let wrong = for_each_target(TARGETS, |target| failures(cases, target)).concat();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_recorded_vectors_match() {
    VECTOR_FILES.iter().for_each(|file| all_are_right(&vectors(&sample_folder(), file)));
}

#[test]
fn random_expressions_match_the_model() {
    all_are_right(&random_cases(1, 24, 10));
}

#[test]
fn the_sample_rooms_match() {
    let rooms = sample_rooms(&sample_folder());
    for_each_target(TARGETS, |target| {
        let cycles = check_rooms(&rooms, target);
        assert!(target.name() != "vectrex" || cycles <= 5500, "a room takes {cycles} cycles");
    });
}

#[test]
fn a_whole_level_matches_on_the_6809() {
    check_level(&sample_folder(), 50, target_named("vectrex").unwrap());
}

#[test]
fn the_6809s_kernels_are_fast_enough() {
    for (name, most) in [("add", 220), ("multiply", 900), ("divide", 1500)] {
        let operation = OPERATIONS.iter().find(|it| it.name == name).unwrap();
        let cycles = operation.cycles(target_named("vectrex").unwrap());
        assert!(cycles <= most, "{name} takes {cycles} cycles");
    }
}
