//! Gives functions and fields labels that no assembler mistakes for anything else.

use super::{Memory, Spot};
use crate::codegen::convention::ARGUMENTS;
use crate::codegen::low::Label;
use crate::codegen::{Compiled, Context};
use crate::isa::{Expr, Symbol, reserved_names};
use crate::unit::{ENTRY, INTERRUPT, RESERVED_PREFIX};
use terzet_backend::Names;
use terzet_ir::{Linkage, Program};

const DIRECTIVES: &str = "code constants direct ram section export import extern end equ set org \
    setdp fcb fdb fcc rmb db dw ds include pcr";

pub fn names(program: &Program) -> Names {
    let exports = program.functions.values().filter(|it| it.linkage == Linkage::Export);
    let shared = program.objects.values().filter(|it| it.sharing.is_exported());
    let names = exports.map(|it| &it.name).chain(shared.map(|it| &it.name));
    let mut taken: Vec<&str> = reserved_names().chain(DIRECTIVES.split(' ')).collect();
    taken.extend(names.chain(program.foreigns.values().map(|it| &it.name)).map(String::as_str));
    Names::new(taken, '_', 40)
}

impl Memory {
    pub fn fresh(&mut self, wish: &str) -> Symbol {
        let label = self.names.fresh(wish);
        match label.to_ascii_lowercase().starts_with(RESERVED_PREFIX) {
            true => self.names.fresh(&format!("my_{label}")).into(),
            false => label.into(),
        }
    }

    pub fn symbol(&self, label: Label) -> Symbol {
        self.labels[&label].address.symbol.clone().expect("every label has a symbol")
    }

    pub fn name(&mut self, label: Label, symbol: Symbol) {
        self.labels.insert(label, Spot { address: Expr::symbol(symbol), is_direct: false });
    }

    pub(super) fn name_code(&mut self, context: &Context<'_>, compiled: &[Compiled]) {
        for &Compiled { func, .. } in compiled {
            let function = &context.program.functions[func];
            let symbol: Symbol = match function.linkage {
                Linkage::Entry => ENTRY.into(),
                Linkage::Interrupt => INTERRUPT.into(),
                Linkage::Export => function.name.as_str().into(),
                Linkage::Internal | Linkage::Measured => self.fresh(&function.name),
            };
            if function.linkage != Linkage::Internal {
                self.unit.exports.insert(symbol.clone());
            }
            self.name(Label::Function(func), symbol);
        }
        for (foreign, data) in &context.program.foreigns {
            self.name(Label::Foreign(foreign), data.name.as_str().into());
        }
        self.name(Label::Arguments, ARGUMENTS.into());
        self.name(Label::Fill, "terzet_fill".into());
        self.name(Label::Copy, "terzet_copy".into());
    }

    pub(super) fn name_fields(&mut self, context: &Context<'_>) {
        for &field in context.groups.all.iter().flat_map(|group| &group.fields) {
            let data = &context.program.fields[field];
            let object = &context.program.objects[data.object];
            let is_exported = object.sharing.is_exported() && object.fields[0] == field;
            let symbol =
                if is_exported { object.name.as_str().into() } else { self.fresh(&data.name) };
            self.unit.exports.extend(is_exported.then(|| symbol.clone()));
            self.name(Label::Field(field), symbol);
        }
    }
}
