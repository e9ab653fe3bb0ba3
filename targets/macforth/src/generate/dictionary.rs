//! The list of words as it grows: names, data, and what callers must know of each function.

use super::forms::Form;
use super::routines::Routine;
use super::shuffle::without_deep_reaches;
use crate::threaded::{Body, Definition, Numbers, Origin, Step, Word};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::Names;
use terzet_backend::frames::{Slot, local_owners, overlay};
use terzet_ir::analysis::{CallGraph, Effects};
use terzet_ir::{
    Conversion, Field, Foreign, Func, Linkage, Op, Program, Span, Storage, Table, Value,
};
use terzet_passes::Interval;

/// MacForth keeps this many characters of a name, and a longer one wrecks its vocabulary.
const LONGEST_NAME: usize = 31;
/// The words of either version that a name from the source could spell.
const RESERVED: &str = include_str!("reserved.txt");
/// Larger data waits until it is used, so that more words stay in reach of a direct token.
const SMALL_BYTES: u32 = 256;
pub const CELL_BYTES: u32 = 4;

/// How a function takes and gives values.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// `None` takes any cell with the right low bits.
    pub params: Vec<Option<Form>>,
    pub result: Option<Interval>,
}

pub struct Dictionary<'p> {
    pub program: &'p Program,
    effects: &'p Effects,
    pub words: PrimaryMap<Word, Definition>,
    pub fields: BTreeMap<Field, Word>,
    pub is_source: bool,
    pub numbers: Numbers,
    pub names: Names,
    functions: SecondaryMap<Func, Option<(Word, Signature)>>,
    tables: BTreeMap<Table, Word>,
    intrinsics: BTreeMap<Foreign, Word>,
    routines: BTreeMap<Routine, Word>,
    /// Those that a table or machine code calls.
    dispatched: BTreeSet<Func>,
    /// For each function, how many of its callers would have to mask its result.
    maskers: SecondaryMap<Func, u32>,
}

impl<'p> Dictionary<'p> {
    pub fn new(
        program: &'p Program,
        calls: &CallGraph,
        effects: &'p Effects,
        code: &BTreeSet<Func>,
        is_source: bool,
    ) -> Self {
        let insts = calls.bottom_up().iter().flat_map(|&func| program.functions[func].insts());
        let dispatches = insts.filter(|inst| matches!(inst.op, Op::Dispatch(..)));
        let mut dictionary = Dictionary {
            program,
            effects,
            is_source,
            numbers: Numbers::default(),
            words: PrimaryMap::new(),
            maskers: maskers(program, calls),
            fields: BTreeMap::new(),
            names: Names::new(RESERVED.split_whitespace(), '-', LONGEST_NAME),
            functions: SecondaryMap::new(),
            tables: BTreeMap::new(),
            intrinsics: BTreeMap::new(),
            routines: BTreeMap::new(),
            dispatched: dispatches
                .flat_map(|inst| program.callees(&inst.op))
                .chain(code.iter().flat_map(|&func| calls.callees(func)))
                .copied()
                .collect(),
        };
        let live = calls.live_fields(program);
        for storage in [Storage::Ram, Storage::Rom] {
            for &field in live.iter().filter(|&&field| program.storage(field) == storage) {
                if program.fields[field].bytes() <= SMALL_BYTES {
                    dictionary.field(field);
                }
            }
        }
        dictionary.overlay_locals(calls, &live);
        dictionary
    }

    /// Locals share one variable, unless none of them could share memory anyway.
    fn overlay_locals(&mut self, calls: &CallGraph, live: &BTreeSet<Field>) {
        let program = self.program;
        let (mut fields, mut slots) = (Vec::new(), Vec::new());
        for (object, owners) in local_owners(program, calls) {
            for &field in program.objects[object].fields.iter().filter(|it| live.contains(it)) {
                let bytes = program.fields[field].bytes().next_multiple_of(2);
                fields.push(field);
                slots.push(Slot { owners: owners.clone(), bytes });
            }
        }
        let frames = overlay(program, calls, &slots);
        if frames.bytes == slots.iter().map(|slot| slot.bytes).sum() {
            return;
        }
        let of = self.define(
            "local frames",
            "-- addr",
            Body::Variable { bytes: frames.bytes },
            Span::default(),
        );
        for (field, offset) in fields.into_iter().zip(frames.offsets) {
            self.define_field(field, Body::Part { of, offset });
        }
    }

    pub fn define(&mut self, wish: &str, effect: &str, body: Body, span: Span) -> Word {
        let name = self.names.fresh(shortened(wish)).to_ascii_lowercase();
        self.words.push(Definition { name, effect: effect.into(), body, span })
    }

    pub fn define_colon(
        &mut self,
        wish: &str,
        effect: &str,
        func: Option<Func>,
        steps: Vec<(Step, Origin)>,
        span: Span,
    ) -> Word {
        let name = self.names.fresh(shortened(wish)).to_ascii_lowercase();
        self.define_named_colon(name, effect, func, steps, span)
    }

    pub fn define_named_colon(
        &mut self,
        name: String,
        effect: &str,
        func: Option<Func>,
        mut steps: Vec<(Step, Origin)>,
        span: Span,
    ) -> Word {
        if self.is_source {
            steps = self.name_numbers(without_deep_reaches(steps));
            steps = self.factor(&name, func, steps);
        }
        self.words.push(Definition {
            name,
            effect: effect.into(),
            body: Body::Colon { func, steps },
            span,
        })
    }

    fn define_field(&mut self, field: Field, body: Body) -> Word {
        let data = &self.program.fields[field];
        let word = self.define(&data.name, "-- addr", body, self.program.objects[data.object].span);
        self.fields.insert(field, word);
        self.name_elements(field, word);
        word
    }

    pub fn field(&mut self, field: Field) -> Word {
        if let Some(&word) = self.fields.get(&field) {
            return word;
        }
        let data = &self.program.fields[field];
        let body = match self.program.storage(field) {
            Storage::Rom => {
                let elements = (0..data.len).map(|at| data.initial(at).unsigned()).collect();
                Body::Table { ty: data.ty, elements }
            }
            Storage::Ram | Storage::Local => Body::Variable { bytes: data.bytes().max(CELL_BYTES) },
        };
        self.define_field(field, body)
    }

    pub fn table(&mut self, table: Table) -> Word {
        if let Some(&word) = self.tables.get(&table) {
            return word;
        }
        let data = &self.program.tables[table];
        let tokens = data.callees.iter().map(|&callee| self.function(callee)).collect();
        let word = self.define(&data.name, "-- addr", Body::Tokens(tokens), Span::default());
        *self.tables.entry(table).or_insert(word)
    }

    /// Its name has a dot, which no name from the source has.
    pub fn intrinsic(&mut self, foreign: Foreign) -> Step {
        let data = &self.program.foreigns[foreign];
        Step::Call(*self.intrinsics.entry(foreign).or_insert_with(|| {
            let name = format!("mac.{}", data.name.replace('_', "."));
            let effect =
                format!("{}--{}", "n ".repeat(data.params.len()), data.result.map_or("", |_| " n"));
            let body = Body::Intrinsic(foreign);
            self.words.push(Definition { name, effect, body, span: data.span })
        }))
    }

    pub fn routine(&mut self, routine: Routine) -> Word {
        if let Some(&word) = self.routines.get(&routine) {
            return word;
        }
        let (span, (name, effect)) = (Span::default(), routine.heading());
        let steps: Vec<Step> = routine.steps(|other| self.routine(other));
        let steps = steps.into_iter().map(|step| (step, Origin::default())).collect();
        let word = self.define_named_colon(name.into(), effect, None, steps, span);
        *self.routines.entry(routine).or_insert(word)
    }

    /// Defines a function that will be machine code, after all that it names.
    pub fn define_code(&mut self, func: Func) {
        let (program, mut callees) = (self.program, Vec::new());
        let function = &program.functions[func];
        for inst in function.insts() {
            inst.op.places().iter().for_each(|place| _ = self.field(place.field));
            callees.extend(program.callees(&inst.op).iter().map(|&callee| self.function(callee)));
            if let Op::Foreign(foreign, _) = inst.op {
                self.intrinsic(foreign);
            }
        }
        let word = self.define(&function.name, "", Body::Code { func, callees }, function.span);
        let params = vec![None; function.params().len()];
        self.add_function(func, word, Signature { params, result: None });
    }

    pub fn add_function(&mut self, func: Func, word: Word, signature: Signature) {
        self.functions[func] = Some((word, signature));
    }

    fn defined(&self, func: Func) -> &(Word, Signature) {
        self.functions[func].as_ref().expect("callees are defined first")
    }

    pub fn function(&self, func: Func) -> Word {
        self.defined(func).0
    }

    pub fn signature(&self, func: Func) -> &Signature {
        &self.defined(func).1
    }

    /// Whether it has callers that cannot suit themselves to it.
    pub fn takes_plain_forms(&self, func: Func) -> bool {
        self.dispatched.contains(&func) || self.program.functions[func].linkage != Linkage::Internal
    }

    /// Whether it should mask its result, so that several callers need not.
    pub fn gives_plain_form(&self, func: Func) -> bool {
        self.maskers[func] >= 2
    }

    pub fn may_write(&self, call: &Op) -> bool {
        !self.effects.of_op(self.program, call).writes.is_empty()
    }
}

/// Leaves out the module where the rest repeats it, or where the end would be cut off.
fn shortened(name: &str) -> &str {
    let Some((module, rest)) = name.split_once('.') else { return name };
    let is_repeated = rest.to_ascii_lowercase().starts_with(module) && rest.contains('.');
    if is_repeated || name.len() > LONGEST_NAME { shortened(rest) } else { name }
}

fn maskers(program: &Program, calls: &CallGraph) -> SecondaryMap<Func, u32> {
    let mut maskers = SecondaryMap::<Func, u32>::new();
    for function in calls.bottom_up().iter().map(|&func| &program.functions[func]) {
        let masked = function.insts().flat_map(|inst| match &inst.op {
            Op::Load(place) | Op::Store(place, _) => Vec::from_iter(place.operand()),
            &Op::Compare(condition, a, b) if !condition.is_signed() => vec![a, b],
            &Op::Binary(op, a, _) if Form::of_operator(op) == Some(Form::Zero) => vec![a],
            &Op::Convert(Conversion::ZeroExtend, a) => vec![a],
            _ => Vec::new(),
        });
        let definitions = function.definitions();
        for var in masked.filter_map(Value::as_var).collect::<BTreeSet<_>>() {
            if let Some(&Op::Call(callee, _)) = definitions[var].map(|inst| &inst.op) {
                maskers[callee] += 1;
            }
        }
    }
    maskers
}
