//! A program that outgrows a machine is told by how much, and what takes the room.

use itertools::Itertools;
use terzet::{Checks, Goal, MACHINES, Project, for_each_target};

fn is_refused(source: &str, words: &[&str]) {
    for_each_target(MACHINES, |target| {
        let loaded = Project::from_source("big", source).load(target).unwrap();
        let report = loaded.build(Goal::Game, Checks::Assertions).err().expect("it is too big");
        let text = report.to_string();
        assert!(report.over_limit && words.iter().all(|it| text.contains(it)), "{text}");
    });
}

#[test]
fn too_much_ram_names_the_variable() {
    let used = "heap[opaque(n)] += 70001; n = (heap[opaque(n)] >> 16) as u16;";
    let source = |global: &str, local: &str| {
        format!("@trace var n: u16; {global} fn main() {{ {local} {used} }}")
    };
    let heap = "var heap: [u32; 60000];";
    is_refused(&source(heap, ""), &["of RAM", "over the limit", "heap: 240000 bytes"]);
    is_refused(&source("", heap), &["of RAM", "heap: 240000 bytes"]);
}

#[test]
fn too_deep_a_stack_names_the_ends_of_the_chain() {
    let link = |n| format!("@noinline fn f{n}() {{ f{}(); n += 1; }}", n + 1);
    let ends = "@trace var n: u8; @noinline fn f530() { n = opaque(n); } fn main() { f0(); }";
    is_refused(&((0..530).map(link).join("") + ends), &["stack", "f0 calls f1", " more) calls"]);
}
