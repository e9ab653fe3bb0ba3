//! Symbolic memory. Addresses and layouts are chosen by the back ends.

use crate::{Const, Span, Type, Value};

crate::id!(
    /// A variable or a constant table of the source.
    Object,
    "object"
);
crate::id!(
    /// One column of an object: a flat array of one scalar type.
    Field,
    "field"
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Rom,
    /// Holds its initial values whenever the program starts or restarts.
    Ram,
    /// Holds junk at [`Op::Declare`](crate::Op::Declare) and lives until the declaring function
    /// returns. Locals that are never alive together may share memory.
    Local,
}

/// Who else sees an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Private,
    /// An interrupt handler uses it: no access is dropped, merged, narrowed or reordered.
    Volatile,
    /// Linked assembly refers to it by name, while it is being called.
    Exported,
    /// Or at any time.
    VolatileExport,
}

impl Sharing {
    pub fn is_exported(self) -> bool {
        matches!(self, Sharing::Exported | Sharing::VolatileExport)
    }

    pub fn made_volatile(self) -> Sharing {
        if self.is_exported() { Sharing::VolatileExport } else { Sharing::Volatile }
    }
}

/// An array of structs is one object with a field for each scalar member.
#[derive(Clone, Debug)]
pub struct ObjectData {
    pub name: String,
    pub storage: Storage,
    pub sharing: Sharing,
    pub fields: Vec<Field>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct FieldData {
    pub object: Object,
    /// The path in the source, such as `fuel` or `creeps.square`.
    pub name: String,
    pub ty: Type,
    /// The number of elements, from 1 to 65,535.
    pub len: u32,
    /// The first elements' initial bits. The rest are zero.
    pub init: Vec<u32>,
    pub style: Style,
    /// The field is read from outside at the end of each tick and when the program halts, so it
    /// must be current then. If no code mentions it, it has its initial value and needs no place.
    pub traced: bool,
    /// Its bytes lie two apart, as the words of other columns do. Only a back end asks for this.
    pub is_spread: bool,
}

impl FieldData {
    pub fn initial(&self, element: u32) -> Const {
        Const::new(self.ty, self.init.get(element as usize).copied().unwrap_or(0))
    }

    /// How far apart its elements lie.
    pub fn stride(&self) -> u32 {
        self.ty.bytes() << u32::from(self.is_spread)
    }

    /// From its first element to just past the place of its last.
    pub fn extent(&self) -> u32 {
        self.len * self.stride()
    }

    pub fn bytes(&self) -> u32 {
        self.len * self.ty.bytes()
    }
}

/// How a field's elements are shown to people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Style {
    Unsigned,
    /// Sign-extended from the field's present type.
    Signed,
    /// Truth values, variants, art and strings, by their numbers.
    Names(std::sync::Arc<[(u32, String)]>),
}

/// The element of `field` at `index` plus `offset`. The sum is exact and never wraps. A load or a
/// store outside the field is undefined; checked builds test for it first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub field: Field,
    pub index: Index,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    None,
    /// An unsigned `I8` or `I16`.
    Element(Value),
    /// The number of the element of `anchor` that lies at `address`, which derives from an
    /// [`Op::Address`](crate::Op::Address). Both fields have one stride, so one pointer
    /// walks several columns. Only a back end that has pointers asks for these, after optimisation.
    Cursor {
        anchor: Field,
        address: Value,
    },
}

impl Place {
    pub fn fixed(field: Field, element: u32) -> Place {
        Place { field, index: Index::None, offset: element as i32 }
    }

    pub fn indexed(field: Field, index: Value) -> Place {
        Place { field, index: Index::Element(index), offset: 0 }
    }

    pub fn operand(&self) -> Option<Value> {
        match self.index {
            Index::None => None,
            Index::Element(value) | Index::Cursor { address: value, .. } => Some(value),
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Value> {
        match &mut self.index {
            Index::None => None,
            Index::Element(value) | Index::Cursor { address: value, .. } => Some(value),
        }
    }
}
