//! Optimises random programs for three kinds of machine, and checks that they do the same.

use super::{generate, machines};
use crate::optimise;
use terzet_ir::interpret::{ForeignArg, Interpreter, Pause};
use terzet_ir::{Const, Program, text};

/// What the program shows and traces at each tick, and when it returns.
fn behaviour(program: &Program) -> Vec<u32> {
    let mut interpreter = Interpreter::new(program, program.entry().unwrap(), &[]);
    let mut seen = Vec::new();
    loop {
        let pause = interpreter.run(10_000_000).expect("the program stops");
        let (args, is_tick) = match &pause {
            Pause::Foreign(callee, args) => (&args[..], program.foreigns[*callee].ends_tick),
            Pause::Returned(_) => (&[][..], true),
            other => panic!("{other:?}\n{}", text::print(program)),
        };
        seen.extend(args.iter().map(|arg| match *arg {
            ForeignArg::Value(value) => value.unsigned(),
            ForeignArg::Element(field, element) => interpreter.read(field, element).unsigned(),
        }));
        for (field, data) in program.fields.iter().filter(|(_, data)| data.traced && is_tick) {
            seen.extend(
                (0..data.len).map(|element| interpreter.read(field, element)).map(Const::unsigned),
            );
        }
        match pause {
            Pause::Returned(_) => return seen,
            _ => interpreter.finish_foreign(None),
        }
    }
}

fn check(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let original = generate::program(seed);
        terzet_ir::verify(&original).unwrap();
        let expected = behaviour(&original);
        let mut program = original.clone();
        optimise(&mut program, &machines()[seed as usize % 3]);
        let is_same = behaviour(&program) == expected;
        assert!(
            is_same,
            "seed {seed}:\n{}\nbecame\n{}",
            text::print(&original),
            text::print(&program)
        );
    }
}

#[test]
fn optimising_keeps_behaviour() {
    check(0..60);
}

#[test]
#[ignore = "takes minutes"]
fn optimising_keeps_the_behaviour_of_many() {
    check(60..20_000);
}
