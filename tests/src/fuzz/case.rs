//! A program with the results that it must give.

use super::tree::{Program, Role, Type};
use super::{evaluate, generate, print, rules};
use itertools::Itertools;
use num_traits::ToPrimitive;
use std::collections::BTreeMap;

pub struct Case {
    pub(super) program: Program,
    /// Its only test runs the program.
    pub source: String,
    /// The scalars in each traced field, by the name that a trace gives it.
    pub(super) expected: BTreeMap<String, Vec<Scalar>>,
}

pub(super) struct Scalar {
    /// As the source would name it.
    pub place: String,
    pub value: i64,
    pub literal: String,
}

impl Case {
    pub fn from_seed(seed: u64) -> Case {
        let mut rng = fastrand::Rng::with_seed(seed);
        loop {
            if let Some(case) = Case::new(generate::generate(&mut rng)) {
                return case;
            }
        }
    }

    /// `None` unless the program can be made valid, and ends soon with no fault.
    pub(super) fn new(program: Program) -> Option<Case> {
        let program = rules::make_valid(program)?;
        let (result, memory) = evaluate::evaluate(&program)?;
        let items = print::items(&program);

        let mut expected = BTreeMap::<String, Vec<Scalar>>::new();
        let mut expect = |name: &str, ty: &Type, values: &[num_bigint::BigInt]| {
            for ((field, place, ty), value) in
                parts(&program, name, name, ty).into_iter().zip(values)
            {
                let value = value.to_i64().expect("a stored value has 32 bits at most");
                let scalar = Scalar { place, value, literal: print::literal(ty, value) };
                expected.entry(field).or_default().push(scalar);
            }
        };
        for (id, variable) in program.variables.iter().enumerate() {
            let name = format!("v{id}");
            if variable.role == Role::Traced && items.iter().any(|item| item.name == name) {
                expect(&name, &variable.ty, &memory[id]);
            }
        }
        let (ty, _) = program.functions.last()?.result.as_ref()?;
        expect("result", ty, &[result]);

        let source = format!(
            "{}\n@trace var result: {};\n\ntest \"generated\" {{\n    result = {}();\n}}\n",
            items.iter().map(|item| &item.text).format("\n"),
            print::type_name(&program, ty),
            items.last()?.name,
        );
        Some(Case { program, source, expected })
    }

    /// The source as a conformance test, which asserts the first few scalars of each field, and
    /// `also` the one with this name.
    pub fn as_test(&self, also: Option<&str>) -> String {
        let scalars = self.expected.values().flat_map(|field| field.iter().enumerate());
        let asserts = scalars
            .filter(|(n, scalar)| *n < 2 || Some(scalar.place.as_str()) == also)
            .map(|(_, scalar)| format!("    assert({} == {});\n", scalar.place, scalar.literal));
        format!("{}{}}}\n", self.source.trim_end_matches("}\n"), asserts.format(""))
    }
}

/// The field, the place and the type of each scalar in a variable.
fn parts<'a>(
    program: &'a Program,
    field: &str,
    place: &str,
    ty: &'a Type,
) -> Vec<(String, String, &'a Type)> {
    match ty {
        Type::Array(element, len) => (0..*len)
            .flat_map(|n| parts(program, field, &format!("{place}[{n}]"), element))
            .collect(),
        Type::Struct(id) => (program.structs[*id].iter().enumerate())
            .flat_map(|(n, ty)| {
                parts(program, &format!("{field}.m{n}"), &format!("{place}.m{n}"), ty)
            })
            .collect(),
        _ => vec![(field.into(), place.into(), ty)],
    }
}
