//! Each file in tests/files pins one behaviour. Its first line names the passes and the machine, and
//! the program after `// becomes` is what they must make. `TERZET_BLESS=1` rewrites that part.

#![expect(clippy::disallowed_methods, reason = "it tests files")]

use super::machines;
use crate::*;
use terzet_ir::text;

const DIVIDER: &str = "// becomes\n";

fn run(pass: &str, pipeline: &mut Pipeline<'_>, support: &Support) {
    match pass {
        "bulk_to_loops" => pipeline.each(&[bulk_to_loops]),
        "expand_selects" => pipeline.each(&[expand_selects]),
        "form_bulk" => pipeline.each(&[form_bulk]),
        "form_selects" => pipeline.each(&[form_selects]),
        "fold_offsets" => pipeline.each(&[fold_offsets]),
        "forward_copies" => pipeline.each(&[forward_copies]),
        "forward_loads" => pipeline.each(&[forward_loads]),
        "hoist_invariants" => pipeline.each(&[hoist_invariants]),
        "inline" => inline(pipeline),
        "join_tests" => pipeline.each(&[join_tests]),
        "legalise" => legalise(pipeline, support),
        "merge_identical" => merge_identical(pipeline),
        "precompute" => precompute(pipeline),
        "peel_searches" => pipeline.each(&[peel_searches]),
        "reduce_strength" => pipeline.each(&[reduce_strength]),
        "remove_dead_stores" => pipeline.each(&[remove_dead_stores]),
        "remove_idle_loops" => pipeline.each(&[remove_idle_loops]),
        "rotate" => pipeline.each(&[rotate]),
        "schedule" => pipeline.each(&[schedule_globally, schedule_locally]),
        "hoist_common_code" => pipeline.each(&[hoist_common_code]),
        "merge_tails" => pipeline.each(&[merge_tails]),
        "simplify_data" => simplify_data(pipeline),
        "simplify_exits" => pipeline.each(&[simplify_exits]),
        "specialise" => specialise(pipeline),
        "split_ranges" => pipeline.each(&[split_ranges]),
        "unswitch" => pipeline.each(&[unswitch]),
        "spread_stores" => pipeline.each(&[spread_stores]),
        "thread_jumps" => pipeline.each(&[thread_jumps]),
        "clean_up" => pipeline.each(&[clean_up]),
        "trim_signatures" => trim_signatures(pipeline),
        "unroll_fully" => pipeline.each(&[unroll_fully]),
        "unroll_partly" => pipeline.each(&[unroll_partly]),
        "unroll_with_remainder" => pipeline.each(&[unroll_with_remainder]),
        "use_ranges" => use_ranges(pipeline),
        _ => panic!("there is no pass `{pass}`"),
    }
}

fn outcome(input: &str) -> String {
    let (heading, source) = input.split_once('\n').unwrap();
    let (passes, machine) = heading.trim_start_matches("// ").split_once(" on ").unwrap();
    let machine =
        &machines()[["bytes", "words", "cells"].iter().position(|&it| it == machine).unwrap()];
    let mut program = text::parse(source).unwrap();
    let support = Support::take(&mut program);
    let mut pipeline = Pipeline { program: &mut program, machine };
    ["clean_up"]
        .into_iter()
        .chain(passes.split(' '))
        .for_each(|pass| run(pass, &mut pipeline, &support));
    text::print(&program)
}

#[test]
fn each_file_becomes_what_it_says() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        let path = entry.unwrap().path();
        let file = std::fs::read_to_string(&path).unwrap().replace('\r', "");
        let (input, expected) = file.split_once(DIVIDER).unwrap();
        let found = outcome(input);
        if std::env::var_os("TERZET_BLESS").is_some() {
            std::fs::write(&path, [input, DIVIDER, &found].concat()).unwrap();
        } else {
            assert!(found == expected, "{} became\n{found}", path.display());
        }
    }
}
