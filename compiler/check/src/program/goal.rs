//! Lowers a program for one purpose.

use super::extract::Extractor;
use super::{Call, Checks, Context, Packing, PassMode, Places};
use crate::errors::{Checked, Error, MAX_REPORTS, Rule};
use crate::modules::{ItemId, Material, Modules};
use crate::operand::{Operand, Scope};
use crate::probes::Probes;
use crate::types::Type;
use std::collections::BTreeSet;
use std::rc::Rc;
use terzet_ir::art::Converted;
use terzet_ir::{Field, Func, Function, Inst, Linkage, Op, Program, Span};
use terzet_syntax::ast::{self, ItemKind};

pub struct Request<'a> {
    pub goal: Goal,
    pub profile: Profile,
    /// Names of options, and their values as they would be typed.
    pub options: &'a [(String, String)],
    pub art: &'a Converted,
    /// What an earlier lowering found the goal to need, and `art` was made from. That one has
    /// checked the rest of the source.
    pub fitted: Option<&'a Material>,
}

impl Request<'_> {
    fn hides_logs(&self, modules: &Modules) -> bool {
        self.profile == Profile::Release && !modules.resolution.logs.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Release,
    /// Faults stop the program, and `log` prints.
    Checked,
    /// Checked, and the game's own lines and variables can be followed from outside.
    Debug,
}

/// Every goal but `Test` also checks the game's functions that it does not reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Only errors and warnings are wanted.
    Check,
    Game,
    /// A place in [`tests`].
    Test(usize),
    Call {
        function: String,
        args: Vec<String>,
    },
    /// Like a call, for reading the function's code: any arguments will do.
    Function(String),
}

impl Goal {
    pub(super) fn is_game(&self) -> bool {
        matches!(self, Goal::Game | Goal::Check)
    }
}

#[derive(Default)]
pub struct Lowered {
    pub program: Program,
    pub warnings: Vec<Error>,
    /// Where [`Goal::Call`] leaves the function's result.
    pub result: Option<Field>,
    pub probes: Probes,
    pub packing: Packing,
    /// The assembly of the art that it was given.
    pub art_assembly: String,
    pub has_float_kernels: bool,
    /// The paths of those that the goal may call.
    pub library_functions: BTreeSet<String>,
    pub places: Vec<Places>,
    /// The pictures and strings that the goal needs, if they are not those that it was given.
    pub fitted: Option<Material>,
}

/// The functions that are entered from outside, and all that they may call.
struct Roots {
    roots: Vec<Func>,
    reached: Vec<Func>,
    result: Option<Field>,
}

/// On failure, returns the errors in source order, without the warnings.
pub fn lower(modules: &Modules, request: &Request<'_>) -> Result<Lowered, Vec<Error>> {
    let checking = Request { goal: Goal::Check, profile: Profile::Checked, ..*request };
    if modules.is_damaged() {
        return Context::new(modules, &checking).lower();
    }
    if request.fitted.is_none() && request.hides_logs(modules) {
        // Even checking a log's arguments would leave marks on this build, so another does it.
        Context::new(modules, &checking).lower()?;
    }
    Context::new(modules, request).lower()
}

/// The names of the game's tests, but for those whose conditions are false.
pub fn tests(modules: &Modules, request: &Request<'_>) -> Vec<String> {
    let tests = Context::new(modules, request).tests();
    tests.into_iter().map(|test| modules.item(test).name.text.to_string()).collect()
}

impl<'a> Context<'a> {
    pub(super) fn lower(&mut self) -> Result<Lowered, Vec<Error>> {
        let (modules, request) = (self.modules, self.request);
        if modules.damage.is_fatal {
            return Err(modules.damage());
        }
        let checks_rest = request.fitted.is_none();
        self.check_settings();
        let lowered = match request.goal {
            Goal::Check if modules.has_main() => {
                self.roots(&mut Vec::new()).map(|_| Lowered::default())
            }
            Goal::Check => Ok(Lowered::default()),
            _ => self.goal(),
        };
        let checks_all = checks_rest && !matches!(request.goal, Goal::Test(_));
        if checks_all {
            self.check_everything();
        }
        self.check_logs();
        if checks_rest {
            self.must_not_ignore_handlers().ok();
        }
        if checks_all && self.reports.iter().all(Error::is_warning) {
            self.check_flow();
        }
        if checks_all && !self.gave_up && !request.hides_logs(modules) {
            self.check_dropped_code();
        }
        self.reports.sort_by_key(|report| report.span);
        self.reports.dedup_by(|a, b| {
            a.span.is_known() && a.span == b.span && a.is_warning() == b.is_warning()
        });
        let (mut warnings, mut errors): (Vec<_>, Vec<_>) =
            self.reports.drain(..).partition(Error::is_warning);
        warnings.truncate(MAX_REPORTS);
        errors.truncate(MAX_REPORTS);
        match lowered {
            Ok(lowered) if errors.is_empty() => Ok(Lowered { warnings, ..lowered }),
            _ => Err(Error::without_echoes(errors)),
        }
    }

    pub(super) fn checks(&self) -> Checks {
        match (self.request.profile, &self.request.goal) {
            (Profile::Debug, _) => Checks::Debug,
            (Profile::Checked, _) if self.modules.resolution.logs.is_empty() => Checks::All,
            (Profile::Checked, _) => Checks::Logged,
            (Profile::Release, Goal::Test(_)) => Checks::Assertions,
            (Profile::Release, _) => Checks::None,
        }
    }

    /// One whose condition is wrong counts, so that building it shows the error.
    pub(super) fn tests(&mut self) -> Vec<ItemId> {
        let modules = self.modules;
        let is_test = |&item: &ItemId| match &modules.item(item).kind {
            ItemKind::Test { condition, .. } if !modules.in_library(item) => {
                let scope = Scope::of(modules.home(item));
                condition.as_ref().is_none_or(|it| self.holds(&scope, it).unwrap_or(true))
            }
            _ => false,
        };
        modules.items().filter(is_test).collect()
    }

    fn goal(&mut self) -> Checked<Lowered> {
        let globals = self.counted_globals();
        let fields = globals.iter().flat_map(|global| global.region.fields.iter().copied());
        let mut kept: Vec<_> = fields.filter(|&field| self.program.fields[field].traced).collect();
        self.expose_globals();
        let Roots { mut roots, reached, result } = self.roots(&mut kept)?;
        let plan = self.plan_packing(&reached)?;
        roots.extend(plan.accessors());
        let (reached, support) = self.reach_with_support(roots, !plan.is_empty())?;
        let (idle, places) = (self.idle_scenery(), self.places());
        let texts = self.texts.handles.keys().skip(1).cloned().collect();
        let mut extractor = Extractor::new(self, &reached, &kept);
        extractor.program.support =
            support.into_iter().map(|(key, func)| (key, extractor.func(func))).collect();
        Ok(Lowered {
            art_assembly: self.request.art.assembly_for(&self.program),
            result: result.map(|field| extractor.field(field)),
            probes: extractor.probes(),
            packing: extractor.pack(&plan),
            has_float_kernels: self
                .instances
                .foreigns
                .keys()
                .any(|&it| self.modules.is_float_arithmetic(it)),
            library_functions: self.library_functions(&reached).collect(),
            places,
            program: extractor.program,
            warnings: Vec::new(),
            fitted: self.material.fitted(&self.wanted, texts, idle),
        })
    }

    /// Lowers all that the goal runs, and adds the fields that assembly may use to `kept`.
    fn roots(&mut self, kept: &mut Vec<Field>) -> Checked<Roots> {
        let (entry, result) = self.entry()?;
        if let Some(loader) = self.save_loader()?.filter(|_| self.request.goal.is_game()) {
            self.call_from(entry, 0, loader);
        }
        let mut roots = vec![entry];
        self.add_outside_roots(false, &mut roots, kept)?;
        let reached = self.reach(&roots, Span::default())?;
        let uses_machine = self.uses_machine(&reached) || self.needs_layers_handler(&reached);
        if uses_machine {
            self.surround_with_machine(entry)?;
            self.add_outside_roots(true, &mut roots, kept)?;
        }
        let reached = self.reach(&roots, Span::default())?;
        self.must_not_run_foreign_assembly(&reached)?;
        self.must_not_interrupt_floats(&roots)?;
        self.share_with_handler(&roots)?;
        if self.request.goal.is_game() {
            self.warn_if_never_saved(&reached);
        }
        Ok(Roots { roots, reached, result })
    }

    /// The entry function, which is one block, and the field for a call's result.
    fn entry(&mut self) -> Checked<(Func, Option<Field>)> {
        let span = Span::default();
        let callee = match &self.request.goal {
            Goal::Call { function, args } => return self.measured_call(function, Some(args)),
            Goal::Function(function) => return self.measured_call(function, None),
            Goal::Test(number) => self.tests()[*number],
            Goal::Game | Goal::Check => {
                let main = self.modules.function(Modules::ROOT, "main");
                main.ok_or_else(|| self.report(span, Rule::NoMain))?
            }
        };
        let callee = self.procedure(callee)?;
        let mut entry = Function::new("start", &[], None, span);
        entry.linkage = Linkage::Entry;
        entry.perform(Function::ENTRY, Op::Call(callee, Vec::new()), span);
        entry.terminate(Function::ENTRY, terzet_ir::Terminator::Return(None), span);
        Ok((self.program.functions.push(entry), None))
    }

    /// The instance of a test, or of a function that must take and return nothing.
    pub(super) fn procedure(&mut self, item: ItemId) -> Checked<Func> {
        let ast::Item { name, kind, .. } = self.modules.item(item);
        if let ItemKind::Function(ast::Function { params, result, body }) = kind
            && !(params.is_empty() && result.is_none() && matches!(body, ast::Body::Block { .. }))
        {
            return self.fail(name.span, Rule::RootSignature);
        }
        let call = Call { params: Vec::new(), result: None, checks: self.checks() };
        self.instance(item, Rc::new(call), name.span)
    }

    /// Adds what assembly and the timer reach, of the library or of the game.
    fn add_outside_roots(
        &mut self,
        library: bool,
        roots: &mut Vec<Func>,
        kept: &mut Vec<Field>,
    ) -> Checked<()> {
        let modules = self.modules;
        for id in modules.items().filter(|&id| modules.in_library(id) == library) {
            let item = modules.item(id);
            if let ItemKind::Var { exported: true, .. } = item.kind
                && let Operand::Place(location) = self.item(id, item.name.span)?
            {
                kept.extend(location.region.fields.iter());
            }
            roots.extend(self.outside_root(id)?);
        }
        Ok(())
    }

    pub(super) fn outside_root(&mut self, id: ItemId) -> Checked<Option<Func>> {
        let ast::Item { name, kind, .. } = self.modules.item(id);
        let ItemKind::Function(ast::Function { body: ast::Body::Block { exported, .. }, .. }) =
            kind
        else {
            return Ok(None);
        };
        let (func, linkage) = match self.modules.has_attribute(id, "interrupt") {
            true => (self.procedure(id)?, Linkage::Interrupt),
            false if *exported => (self.scalar_instance(id, self.checks())?, Linkage::Export),
            false => return Ok(None),
        };
        let function = &mut self.program.functions[func];
        if function.linkage != Linkage::Measured {
            (function.linkage, function.name) = (linkage, name.text.to_string());
        }
        Ok(Some(func))
    }

    /// The instance of a function that must take and return only scalars.
    pub(super) fn scalar_instance(&mut self, item: ItemId, checks: Checks) -> Checked<Func> {
        let span = self.modules.item(item).name.span;
        let signature = self.signature_of(item, span)?;
        let mut types = signature.params.iter().map(|(ty, _)| ty).chain(&signature.result);
        if signature.params.iter().any(|&(_, by_reference)| by_reference)
            || !types.all(Type::is_scalar)
        {
            return self.fail(span, Rule::RootSignature);
        }
        let params = signature.params.iter().map(|(ty, _)| PassMode::Value(ty.clone())).collect();
        let result = signature.result.clone().map(PassMode::Value);
        self.instance(item, Rc::new(Call { params, result, checks }), span)
    }

    fn uses_machine(&self, reached: &[Func]) -> bool {
        let Some(machine) = self.modules.library_module("machine") else { return false };
        let is_machines = |item: ItemId| {
            self.modules.function(machine, &self.modules.item(item).name.text) == Some(item)
        };
        let calls_machine = |inst: &Inst| {
            let Op::Foreign(foreign, _) = inst.op else { return false };
            let entry = self.instances.foreigns.get_index(foreign.as_u32() as usize);
            entry.is_some_and(|(&item, _)| is_machines(item))
        };
        reached.iter().any(|func| {
            self.instances.records.get(func).is_some_and(|instance| is_machines(instance.item))
                || self.program.functions[*func].insts().any(calls_machine)
        })
    }

    fn surround_with_machine(&mut self, entry: Func) -> Checked<()> {
        let hooks = if self.request.goal.is_game() { &["start", "finish"][..] } else { &["start"] };
        for &name in hooks {
            let machine = self.modules.library_module("machine");
            let Some(hook) = machine.and_then(|machine| self.modules.function(machine, name))
            else {
                continue;
            };
            let callee = self.procedure(hook)?;
            self.call_from(entry, if name == "start" { 0 } else { usize::MAX }, callee);
        }
        Ok(())
    }

    fn call_from(&mut self, entry: Func, position: usize, callee: Func) {
        let insts = &mut self.program.functions[entry].blocks[Function::ENTRY].insts;
        let op = Op::Call(callee, Vec::new());
        insts.insert(position.min(insts.len()), Inst { result: None, op, span: Span::default() });
    }

    pub(super) fn library_functions(&self, reached: &[Func]) -> impl Iterator<Item = String> {
        let items = reached.iter().filter_map(|it| Some(self.instances.records.get(it)?.item));
        items.filter(|&it| self.modules.in_library(it)).map(|it| self.modules.path(it))
    }
}
