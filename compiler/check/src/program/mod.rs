//! What the functions of one lowering share.

mod callees;
mod declared;
mod dependence;
mod dropped;
mod enums;
mod evaluate;
mod extract;
mod float;
mod flow;
mod globals;
mod goal;
mod instances;
mod interrupts;
mod loading;
mod measured;
mod observed;
mod options;
mod packing;
mod places;
mod probing;
mod reach;
mod requirements;
mod stored;
mod support;
mod text;
mod unreached;

pub use dependence::Dependence;
pub use flow::VariantUse;
pub use goal::{Goal, Lowered, Profile, Request, lower, tests};
pub use instances::{Call, Callees, Checks, PassMode};
pub use loading::{Instruments, choose_arms, chosen_canvas, shape_parameters, song_parameters};
pub use observed::{Observations, Observed, observe};
pub use options::{SIZE_FIRST, is_on};
pub use packing::Packing;
pub use places::Places;
pub use probing::Seen;
pub use text::TextLayout;

use crate::Limit;
use crate::errors::{Checked, Error, MAX_REPORTS, Problem, Stop};
use crate::modules::{ItemId, Material, Modules, Wanted};
use crate::operand::{Access, Location, Operand, Region, WideBits};
use crate::probes::Probes;
use crate::types::Argument;
use crate::types::Type;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use terzet_ir::{Field, Inst, Object, Program, Span, Storage};

pub struct Context<'a> {
    pub modules: &'a Modules,
    request: &'a Request<'a>,
    /// Also holds what only constants and checking needed. `extract` leaves that behind.
    pub program: Program,
    field_types: SecondaryMap<Field, Option<Type>>,
    /// The objects behind global `var`s.
    globals: FxHashSet<Object>,
    defined: FxHashMap<Definition, Checked<Operand>>,
    /// The definitions that are being worked out, outermost first.
    defining: Vec<Definition>,
    instances: instances::Instances,
    material: &'a Material,
    pub wanted: Wanted,
    texts: text::Texts,
    /// The fields that may be packed. Those of one group may share bytes.
    packable: FxHashMap<Field, packing::Group>,
    pub probes: Probes<Seen>,
    pub float_literals: FxHashMap<String, WideBits>,
    /// Each argument of a `log`, with its code.
    pub logged: Vec<(Span, Vec<Inst>)>,
    pub variant_facts: flow::VariantFacts,
    /// The calls through function values, if the last `reach` had to follow those.
    narrowed: callees::Narrowed,
    /// Places in the game's code that this build leaves out.
    pub dropped: Vec<Span>,
    /// The build is complete, and that code is being lowered too.
    pub checks_dropped: bool,
    /// What expressions turn out to be, if an editor has asked.
    pub observations: Option<Observations>,
    /// All errors are known, and code is being lowered only to be observed.
    pub is_exploring: bool,
    dependencies: Option<dependence::Dependencies<'a>>,
    reports: Vec<Error>,
    /// The game's call that led to the instance being lowered.
    pub caller: Option<Span>,
    depth: usize,
    work: usize,
    steps: u64,
    /// A limit has been passed, or there are errors enough.
    gave_up: bool,
}

/// Something that is worked out once, when it is first needed.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Definition {
    Item(ItemId),
    Struct(ItemId, Vec<Argument>),
    Column(ItemId, usize),
    /// A constant of the machine's converter, by its place among them.
    Converted(usize),
}

impl<'a> Context<'a> {
    fn new(modules: &'a Modules, request: &'a Request<'a>) -> Context<'a> {
        let material = request.fitted.unwrap_or(&modules.material);
        Context {
            modules,
            request,
            program: Program::default(),
            field_types: SecondaryMap::new(),
            globals: FxHashSet::default(),
            defined: FxHashMap::default(),
            defining: Vec::new(),
            instances: Default::default(),
            material,
            wanted: Wanted::default(),
            texts: text::Texts::new(material),
            packable: FxHashMap::default(),
            probes: Probes::default(),
            float_literals: FxHashMap::default(),
            logged: Vec::new(),
            variant_facts: Default::default(),
            narrowed: Default::default(),
            dropped: Vec::new(),
            checks_dropped: false,
            observations: None,
            is_exploring: false,
            dependencies: None,
            reports: [&modules.damage.errors[..], &modules.findings].concat(),
            caller: None,
            depth: 0,
            work: 0,
            steps: 0,
            gave_up: false,
        }
    }

    /// Records an error or a warning. Instances and unrolling meet each again, and it stands once.
    pub fn report(&mut self, span: Span, problem: impl Into<Problem>) -> Stop {
        let error = Error { caller: self.caller, ..Error::new(span, problem) };
        if self.is_exploring
            || self.modules.is_echo(&error)
            || self.checks_dropped && !self.is_always_wrong(span, &error.problem)
        {
            return Stop::Failed;
        }
        let peers = || self.reports.iter().filter(|old| old.is_warning() == error.is_warning());
        let is_known = span.is_known() && peers().any(|old| old.span == span);
        if peers().count() >= MAX_REPORTS {
            self.gave_up |= !error.is_warning();
        } else if !is_known && !self.gave_up {
            self.reports.push(error);
        }
        Stop::Failed
    }

    pub fn fail<T>(&mut self, span: Span, problem: impl Into<Problem>) -> Checked<T> {
        Err(self.report(span, problem))
    }

    pub fn mismatch<T>(
        &mut self,
        span: Span,
        expected: impl Into<String>,
        found: &Operand,
    ) -> Checked<T> {
        self.fail(span, Problem::Mismatch { expected: expected.into(), found: found.describe() })
    }

    /// Only the Vectrex has assembly and interrupts.
    pub fn must_be_vectrex(&mut self, what: &str, span: Span) -> Checked<()> {
        let (target, machine) = (self.modules.target, "vectrex");
        if target == machine {
            return Ok(());
        }
        self.fail(span, Problem::OtherMachine { what: what.into(), target, machine })
    }

    pub fn within(&mut self, limit: Limit, amount: usize, span: Span) -> Checked<()> {
        if amount <= limit.value() { Ok(()) } else { self.fail(span, limit) }
    }

    /// Like `within`, for a limit that all later work would pass too.
    fn within_budget(&mut self, limit: Limit, amount: usize, span: Span) -> Checked<()> {
        self.gave_up |= self.within(limit, amount, span).is_err();
        if self.gave_up { Err(Stop::Failed) } else { Ok(()) }
    }

    /// Accounts for about as much work as `amount` expressions take.
    pub fn spend(&mut self, amount: usize, span: Span) -> Checked<()> {
        self.work += amount;
        self.within_budget(Limit::Work, self.work, span)
    }

    /// Steps into an expression. On success, `ascend` must follow.
    pub fn descend(&mut self, span: Span) -> Checked<()> {
        self.spend(1, span)?;
        self.within_budget(Limit::Depth, self.depth, span)?;
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn define(
        &mut self,
        definition: Definition,
        span: Span,
        work_out: impl FnOnce(&mut Self) -> Checked<Operand>,
    ) -> Checked<Operand> {
        if let Some(known) = self.defined.get(&definition) {
            return known.clone();
        }
        if let Some(first) = self.defining.iter().position(|other| *other == definition) {
            let cycle = self.defining[first..].iter().chain([&definition]);
            let names = cycle.filter_map(|definition| match definition {
                Definition::Item(item)
                | Definition::Struct(item, _)
                | Definition::Column(item, _) => Some(self.modules.path(*item)),
                Definition::Converted(_) => None,
            });
            return self.fail(span, Problem::Cycle(names.collect()));
        }
        self.within_budget(Limit::Definitions, self.defining.len(), span)?;
        self.defining.push(definition.clone());
        let caller = self.caller.take();
        let outcome = work_out(self);
        self.caller = caller;
        self.defining.pop();
        self.defined.insert(definition, outcome.clone());
        outcome
    }

    /// Makes an object of zeros, with a field for each column.
    pub fn allocate(
        &mut self,
        name: &str,
        storage: Storage,
        ty: &Type,
        span: Span,
    ) -> (Object, Location) {
        let object = self.program.add_object(name, storage, span);
        let fields = ty.columns().into_iter().map(|column| {
            let name = format!("{name}{}", column.path);
            let field = self.program.add_field(object, name, column.ty.width(), column.len);
            if column.packed && storage != Storage::Local {
                self.packable.insert(field, packing::Group::Object(object));
            }
            self.field_types[field] = Some(column.ty);
            field
        });
        let access = if storage == Storage::Rom { Access::Constant } else { Access::Variable };
        let region =
            Region { fields: fields.collect(), ty: ty.clone(), count: 1, access, guard: None };
        self.work += region.fields.len();
        (object, Location::start_of(region))
    }
}
