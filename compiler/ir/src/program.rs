//! The whole program.

use crate::spelling::Spellings;
use crate::{
    BinaryOp, Field, FieldData, Function, InlinedCalls, Linkage, Object, ObjectData, Op, Sharing,
    Span, Storage, Style, Type,
};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

crate::id!(Func, "fn");
crate::id!(
    /// The possible callees of an indirect call.
    Table,
    "table"
);
crate::id!(
    /// A routine whose body is not in the IR.
    Foreign,
    "foreign"
);

/// Ids stay valid through optimisation. What no root reaches is dead, and back ends leave it out.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: PrimaryMap<Func, Function>,
    pub objects: PrimaryMap<Object, ObjectData>,
    pub fields: PrimaryMap<Field, FieldData>,
    pub tables: PrimaryMap<Table, TableData>,
    pub foreigns: PrimaryMap<Foreign, ForeignData>,
    /// The runtime's routines for operators that a machine may lack. The optimiser calls those
    /// that it needs and then empties this map.
    pub support: BTreeMap<(BinaryOp, Type), Func>,
    pub inlined: InlinedCalls,
    pub spellings: Arc<Spellings>,
    /// A profile: how often the code at each span of the source ran, in all its copies. Where it
    /// has counts, they replace the optimiser's guesses.
    pub run_counts: FxHashMap<Span, u64>,
}

#[derive(Clone, Debug)]
pub struct TableData {
    pub name: String,
    /// These share one signature, and one may stand here several times.
    pub callees: Vec<Func>,
}

#[derive(Clone, Debug)]
pub struct ForeignData {
    pub name: String,
    pub kind: ForeignKind,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    /// Traced fields are current when it is reached, and the emulator reports a tick there.
    pub ends_tick: bool,
    /// An `asm fn` is an extern that brings its own assembly.
    pub body: Option<InlineAssembly>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct InlineAssembly {
    /// The names by which the lines know the parameters.
    pub params: Vec<String>,
    /// Each with the place of its string, quotes included.
    pub lines: Vec<(String, Span)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForeignKind {
    /// The back end knows it by name. It touches only devices and the places that it is given.
    Intrinsic,
    /// Linked assembly. It may also use exported objects and call exported functions.
    Extern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    Value(Type),
    /// A place whose field is read during the call.
    Reads,
    /// A place whose field may be read and written during the call.
    Writes,
}

impl Program {
    pub fn entry(&self) -> Option<Func> {
        self.with_linkage(Linkage::Entry).next()
    }

    pub fn with_linkage(&self, linkage: Linkage) -> impl Iterator<Item = Func> + '_ {
        self.functions.keys().filter(move |&func| self.functions[func].linkage == linkage)
    }

    /// The functions that `op` may call directly.
    pub fn callees<'a>(&'a self, op: &'a Op) -> &'a [Func] {
        match op {
            Op::Call(callee, _) => std::slice::from_ref(callee),
            Op::Dispatch(table, ..) => &self.tables[*table].callees,
            _ => &[],
        }
    }

    pub fn storage(&self, field: Field) -> Storage {
        self.objects[self.fields[field].object].storage
    }

    pub fn is_volatile(&self, field: Field) -> bool {
        let sharing = self.objects[self.fields[field].object].sharing;
        sharing == sharing.made_volatile()
    }

    /// Whether it has users that are not all in sight, so that its values and its layout must stay.
    pub fn is_shared(&self, field: Field) -> bool {
        self.objects[self.fields[field].object].sharing != Sharing::Private
    }

    /// Adds a private object that has no fields yet.
    pub fn add_object(&mut self, name: impl Into<String>, storage: Storage, span: Span) -> Object {
        let (name, sharing) = (name.into(), Sharing::Private);
        self.objects.push(ObjectData { name, storage, sharing, fields: Vec::new(), span })
    }

    /// Adds a field of zeros to `object`.
    pub fn add_field(
        &mut self,
        object: Object,
        name: impl Into<String>,
        ty: Type,
        len: u32,
    ) -> Field {
        let (name, init, style) = (name.into(), Vec::new(), Style::Unsigned);
        let field = self.fields.push(FieldData {
            object,
            name,
            ty,
            len,
            init,
            style,
            traced: false,
            is_spread: false,
        });
        self.objects[object].fields.push(field);
        field
    }
}
