//! What an interrupt handler shares with the game, and the machines that have none.

use super::{Checks, Context};
use crate::errors::{Checked, Rule};
use crate::modules::{ItemId, Meaning, Modules};
use itertools::{Either, Itertools};
use rustc_hash::FxHashSet;
use terzet_ir::{
    ForeignKind, Func, Inst, Linkage, Object, Op, Sharing, Span, Storage, Type as Width,
};
use terzet_syntax::ast::ItemKind;

impl Context<'_> {
    /// Where the game declares `EACH_FRAME`, and the function that it names.
    pub(super) fn frame_hook(&mut self) -> Option<(Span, ItemId)> {
        let Meaning::Item(id) = self.modules.member(Modules::ROOT, "EACH_FRAME")? else {
            return None;
        };
        let item = self.modules.item(id);
        let is_constant = matches!(item.kind, ItemKind::Const(_) | ItemKind::Option(_));
        let value = is_constant.then(|| self.item(id, item.name.span))?.ok()?;
        Some((item.name.span, self.known_function(&value)?))
    }

    /// A hook that this build leaves empty means the same on every machine.
    pub(super) fn must_not_ignore_handlers(&mut self) -> Checked<()> {
        let modules = self.modules;
        for id in modules.items().filter(|&id| modules.has_attribute(id, "interrupt")) {
            self.must_be_vectrex("`@interrupt`", modules.item(id).name.span)?;
        }
        let Some((span, hook)) = self.frame_hook() else { return Ok(()) };
        let hook = self.scalar_instance(hook, Checks::None)?;
        self.reach(&[hook], span)?;
        let is_empty = self.program.functions[hook].insts().next().is_none();
        if is_empty { Ok(()) } else { self.must_be_vectrex("`EACH_FRAME`", span) }
    }

    /// Assembly ties only the goals that reach it to its machine.
    pub(super) fn must_not_run_foreign_assembly(&mut self, reached: &[Func]) -> Checked<()> {
        let call = self.insts(reached).find(|inst| self.is_games_assembly(&inst.op));
        let Some(&Inst { op: Op::Foreign(foreign, _), span, .. }) = call else { return Ok(()) };
        let what = format!("the 6809 assembly of `{}`", self.program.foreigns[foreign].name);
        self.must_be_vectrex(&what, span)
    }

    /// `EACH_FRAME` and the functions of `via` rely on it, even in a game that never ticks.
    pub(super) fn needs_layers_handler(&mut self, reached: &[Func]) -> bool {
        let Some(via) = self.modules.library_module("via") else { return false };
        if reached.iter().any(|&func| self.program.functions[func].linkage == Linkage::Interrupt) {
            return false;
        }
        let mut instances = reached.iter().filter_map(|func| self.instances.records.get(func));
        instances.any(|instance| self.modules.home(instance.item) == via)
            || self.request.goal.is_game() && self.frame_hook().is_some()
    }

    /// Makes volatile the globals that both sides use, and that either changes.
    pub(super) fn share_with_handler(&mut self, roots: &[Func]) -> Checked<()> {
        let linkage = |func: Func| self.program.functions[func].linkage;
        let (mut handlers, others): (Vec<_>, Vec<_>) =
            roots.iter().partition(|&&root| linkage(root) == Linkage::Interrupt);
        let exports = others.iter().copied().filter(|&it| linkage(it) == Linkage::Export);
        let exports = exports.collect_vec();
        match handlers[..] {
            [] => return Ok(()),
            [_] => {}
            [own, ..] => return self.fail(self.program.functions[own].span, Rule::SecondHandler),
        }
        let mut interrupting = self.reach(&handlers, Span::default())?;
        if self.insts(&interrupting).any(|inst| self.is_games_assembly(&inst.op)) {
            for object in self.program.objects.values_mut().filter(|it| it.sharing.is_exported()) {
                object.sharing = Sharing::VolatileExport;
            }
            handlers.extend(exports);
            interrupting = self.reach(&handlers, Span::default())?;
        }
        let interrupted = self.reach(&others, Span::default())?;
        let [(read, changed), (game_reads, game_changes)] =
            [&interrupting, &interrupted].map(|funcs| self.globals_used(funcs));
        let shared = changed.intersection(&game_reads).chain(changed.intersection(&game_changes));
        let shared: FxHashSet<_> =
            shared.chain(read.intersection(&game_changes)).copied().collect();
        for &object in &shared {
            let object = &mut self.program.objects[object];
            object.sharing = object.sharing.made_volatile();
            object.fields.iter().for_each(|field| _ = self.packable.remove(field));
        }
        interrupted.into_iter().try_for_each(|func| self.keep_wide_values_whole(func, &shared))
    }

    fn insts<'s>(&'s self, funcs: &'s [Func]) -> impl Iterator<Item = &'s Inst> {
        funcs.iter().flat_map(|&func| self.program.functions[func].insts())
    }

    /// Such assembly may call any exported function.
    fn is_games_assembly(&self, op: &Op) -> bool {
        let Op::Foreign(foreign, _) = *op else { return false };
        let entry = self.instances.foreigns.get_index(foreign.as_u32() as usize);
        self.program.foreigns[foreign].kind == ForeignKind::Extern
            && entry.is_some_and(|(&item, _)| !self.modules.in_library(item))
    }

    /// The globals that are read, and those that may be changed.
    fn globals_used(&self, funcs: &[Func]) -> (FxHashSet<Object>, FxHashSet<Object>) {
        let program = &self.program;
        let uses = self.insts(funcs).flat_map(|inst| {
            let fields = inst.op.places().into_iter().map(|place| place.field);
            let globals = fields.filter(|&field| program.storage(field) == Storage::Ram);
            globals.map(|field| (&inst.op, field, program.fields[field].object))
        });
        uses.partition_map(|(op, field, object)| match op {
            Op::Load(_) => Either::Left(object),
            Op::Copy { to, .. } if to.field != field => Either::Left(object),
            _ => Either::Right(object),
        })
    }

    /// Four bytes take two instructions, between which the handler must not come.
    fn keep_wide_values_whole(&mut self, func: Func, shared: &FxHashSet<Object>) -> Checked<()> {
        let fields = shared.iter().flat_map(|&object| &self.program.objects[object].fields);
        let wide = fields.copied().filter(|&field| self.program.fields[field].ty == Width::I32);
        let wide = wide.collect_vec();
        terzet_ir::expand_bulk(
            &mut self.program.functions[func],
            &self.program.fields,
            false,
            |op| op.places().iter().any(|place| wide.contains(&place.field)).then_some(1),
        );
        let is_wide = |inst: &Inst| matches!(inst.op, Op::Load(place) | Op::Store(place, _) if wide.contains(&place.field));
        if wide.is_empty() || !self.insts(&[func]).any(is_wide) {
            return Ok(());
        }
        let (mask, restore) = (self.layers("mask_interrupt")?, self.layers("restore_interrupt")?);
        let function = &mut self.program.functions[func];
        for block in function.blocks.keys() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let span = inst.span;
                let saved = is_wide(&inst)
                    .then(|| function.compute(block, Width::I8, Op::Call(mask, Vec::new()), span));
                function.blocks[block].insts.push(inst);
                if let Some(saved) = saved {
                    function.perform(block, Op::Call(restore, vec![saved]), span);
                }
            }
        }
        Ok(())
    }

    /// A function of a layer that has interrupts.
    fn layers(&mut self, name: &str) -> Checked<Func> {
        let machine = self.modules.library_module("machine");
        let item = machine.and_then(|machine| self.modules.function(machine, name));
        self.scalar_instance(item.expect("the interface has a default"), Checks::None)
    }
}
