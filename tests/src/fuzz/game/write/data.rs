//! A game's options, types, globals and constants.

use super::{Path, Place, Type, Writer};
use crate::fuzz::outline::Node;
use crate::fuzz::tree::Int;
use itertools::Itertools;

/// Counts the turns of the main loop.
pub const CLOCK: &str = "turn";

#[derive(Default)]
pub struct Data {
    /// No fewer than the `@saved` variables take. The calculator has 6.
    pub saved_bytes: u32,
    /// Every scalar of the globals and constants.
    pub places: Vec<Place>,
    /// The plain globals in the order of their declaration. The first `hot` are used in each tick.
    pub scalars: Vec<Place>,
    pub hot: usize,
    /// Globals whose width an option chooses.
    pub scores: Vec<Place>,
    pub lists: Vec<List>,
    pub structs: Vec<Struct>,
    /// Globals or their elements, each with the number of its struct.
    pub records: Vec<(Path, usize)>,
    pub enums: Vec<Named>,
    pub flag_sets: Vec<Named>,
    pub switches: Vec<String>,
    pub songs: Vec<String>,
    /// Options that lie from 1 to 9.
    pub amounts: Vec<String>,
}

#[derive(Clone)]
pub struct List {
    pub name: String,
    pub length: u32,
    pub int: Int,
    pub is_writable: bool,
}

#[derive(Clone)]
pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Type)>,
}

/// An enum or a flag set.
#[derive(Clone)]
pub struct Named {
    pub name: String,
    /// Those that no option leaves out.
    pub members: Vec<String>,
    pub optional: Option<String>,
    pub columns: Vec<(String, Type)>,
}

pub fn int_name(int: Int) -> String {
    format!("{}{}", if int.signed { 'i' } else { 'u' }, int.bits)
}

impl Writer {
    pub(super) fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Int(int) => int_name(int),
            Type::Bool => "bool".into(),
            Type::Float => "f40".into(),
            Type::Art => "Art".into(),
            Type::Text => "str".into(),
            Type::Enum(id) => self.data.enums[id].name.clone(),
            Type::Flags(id) => self.data.flag_sets[id].name.clone(),
        }
    }

    pub(super) fn int_type(&mut self) -> Int {
        if self.chance(self.taste.wide) {
            return self.one_of([
                Int::U16,
                Int::U16,
                Int::U16,
                Int::I16,
                Int::I16,
                Int::U32,
                Int::I32,
            ]);
        }
        if self.chance(15) { Int::I8 } else { Int::U8 }
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        let (enums, sets) = (self.data.enums.len(), self.data.flag_sets.len());
        match self.rng.u32(..100) {
            0..8 => Type::Bool,
            8..14 if enums > 0 => Type::Enum(self.rng.usize(..enums)),
            14..20 if sets > 0 => Type::Flags(self.rng.usize(..sets)),
            20..22 => Type::Art,
            22..34 if self.bought.contains("floats") => Type::Float,
            _ => Type::Int(self.int_type()),
        }
    }

    pub(super) fn attributes(&mut self) -> &'static str {
        if self.chance(self.taste.traced) { "@trace " } else { "" }
    }

    pub(super) fn declare_options(&mut self) {
        let rate = self.one_of([30, 50, 60, 64]);
        self.declare(format!("const TICK_RATE = {rate};"));
        self.declare_songs();
        for _ in 0..self.rng.u32(1..=2) {
            let (name, [usual, set]) = (self.name("WITH"), [self.rng.bool(), self.rng.bool()]);
            self.declare(format!("option {name} = {usual};"));
            self.settings.push((name.clone(), set.to_string()));
            self.data.switches.push(name);
        }
        let (name, usual) = (self.name("LEVEL"), self.rng.u32(1..=9));
        self.declare(format!("option {name} = {usual};"));
        if self.rng.bool() {
            self.settings.push((name.clone(), self.rng.u32(1..=9).to_string()));
        }
        self.data.amounts.push(name);
        if self.chance(10) {
            self.settings.push(("PACKING".into(), "false".into()));
        }
    }

    pub(super) fn declare_data(&mut self) {
        if self.chance(14) {
            self.afford("floats", 1100);
        }
        (0..self.rng.u32(0..=2)).for_each(|_| self.declare_enum());
        (0..self.rng.u32(0..=2)).for_each(|_| self.declare_flags());
        self.declare(format!("@trace var {CLOCK}: u8;"));
        self.data.places.push(Place {
            path: Path::new(CLOCK),
            ty: Type::Int(Int::U8),
            is_writable: false,
        });
        self.data.hot = self.rng.usize(4..=16);
        for n in 0..self.data.hot + self.rng.usize(4..=24) {
            let is_byte = n == 0 || (n < self.data.hot && self.chance(70));
            let ty = if is_byte { Type::Int(Int::U8) } else { self.scalar_type() };
            self.declare_scalar(ty);
        }
        (0..self.rng.u32(1..=4)).for_each(|_| self.declare_list(true));
        (0..self.rng.u32(0..=2)).for_each(|_| self.declare_list(false));
        (0..self.rng.u32(0..=2)).for_each(|_| self.declare_struct());
        if self.chance(35) {
            self.declare_grid();
        }
    }

    fn declare_scalar(&mut self, ty: Type) {
        let (name, attributes) = (self.name("g"), self.attributes());
        let mut type_name = self.type_name(ty);
        let bytes = if let Type::Int(int) = ty { int.bits.div_ceil(8) } else { 1 };
        let may_save = matches!(ty, Type::Int(_) | Type::Bool | Type::Enum(_));
        let is_saved = may_save && self.data.saved_bytes + bytes.max(2) <= 6 && self.chance(4);
        let is_saved = is_saved && self.afford("saves", 160).is_some();
        self.data.saved_bytes += u32::from(is_saved) * bytes.max(2);
        let attributes = format!("{}{attributes}", if is_saved { "@saved " } else { "" });
        if ty == Type::Int(Int::U16) && self.chance(30) {
            // It is written as a byte and read through a cast, which is right for either type.
            let (alias, switch) = (self.name("Points"), &self.data.switches[0]);
            self.declare(format!("type {alias} = if {switch} {{ u16 }} else {{ u8 }};"));
            self.declare(format!("{attributes}var {name}: {alias};"));
            let path = Path::new(format!("({name} as u16)"));
            self.data.places.push(Place { path, ty, is_writable: false });
            let path = Path::new(name);
            self.data.scores.push(Place { path, ty: Type::Int(Int::U8), is_writable: true });
            return;
        }
        if self.chance(40) {
            type_name += &format!(" = {}", self.literal(ty));
            self.spend(2);
        }
        self.declare(format!("{attributes}var {name}: {type_name};"));
        let place = Place { path: Path::new(name), ty, is_writable: true };
        self.data.scalars.push(place.clone());
        self.data.places.push(place);
    }

    fn declare_list(&mut self, is_writable: bool) {
        let (int, length) = (self.int_type(), self.one_of([3, 4, 5, 6, 6, 8, 8, 10, 12, 16]));
        let name = self.name(if is_writable { "list" } else { "TABLE" });
        let mut declared = format!("{name}: [{}; {length}]", int_name(int));
        if !is_writable || self.chance(20) {
            let values = (0..length).map(|_| self.literal(Type::Int(int))).join(", ");
            declared += &format!(" = [{values}]");
            self.spend(length * int.bits / 8);
        }
        let start = if is_writable { format!("{}var", self.attributes()) } else { "const".into() };
        self.declare(format!("{start} {declared};"));
        let path = Path::new(&name).element(length);
        self.data.places.push(Place { path, ty: Type::Int(int), is_writable });
        self.data.lists.push(List { name, length, int, is_writable });
    }

    fn narrow_type(&mut self) -> Type {
        match self.scalar_type() {
            Type::Int(int) if self.chance(70) => Type::Int(Int { bits: self.rng.u32(2..8), ..int }),
            Type::Float => Type::Bool,
            ty => ty,
        }
    }

    fn declare_grid(&mut self) {
        let (name, attributes) = (self.name("grid"), self.attributes());
        let (rows, columns) = (self.rng.u32(2..=6), self.one_of([3, 4, 5, 8]));
        let (packed, ty) = if self.rng.bool() {
            ("@packed ", self.narrow_type())
        } else {
            ("", Type::Int(Int::U8))
        };
        let element = self.type_name(ty);
        self.declare(format!("{attributes}{packed}var {name}: [[{element}; {columns}]; {rows}];"));
        let path = Path::new(name).element(rows).element(columns);
        self.data.places.push(Place { path, ty, is_writable: true });
    }

    fn declare_struct(&mut self) {
        let (name, is_packed) = (self.name("Thing"), self.chance(20));
        let member = |it: &mut Writer| {
            (it.name("m"), if is_packed { it.narrow_type() } else { it.scalar_type() })
        };
        let members = (0..self.rng.u32(2..=7)).map(|_| member(self)).collect_vec();
        let lines = members
            .iter()
            .map(|(name, ty)| Node::line(format!("{name}: {},", self.type_name(*ty))));
        let head = format!("{}struct {name}", if is_packed { "@packed " } else { "" });
        self.outline.push(Node::block(head, lines.collect()));
        for _ in 0..self.rng.u32(1..=2) {
            let path = self.declare_some("thing", &name, 6);
            let places = members.iter().map(|(member, ty)| Place {
                path: path.member(member),
                ty: *ty,
                is_writable: true,
            });
            self.data.places.extend(places);
            self.data.records.push((path, self.data.structs.len()));
        }
        self.data.structs.push(Struct { name, members });
    }

    /// A global of this type, or an array of them.
    pub(super) fn declare_some(&mut self, stem: &str, ty: &str, most: u32) -> Path {
        let (name, attributes) = (self.name(stem), self.attributes());
        if most == 1 || self.rng.bool() {
            self.declare(format!("{attributes}var {name}: {ty};"));
            return Path::new(name);
        }
        let length = self.rng.u32(2..=most);
        self.declare(format!("{attributes}var {name}: [{ty}; {length}];"));
        Path::new(name).element(length)
    }

    fn named(&mut self, stem: &str, count: u32) -> Named {
        Named {
            name: self.name(stem),
            members: (0..count).map(|n| format!("V{n}")).collect(),
            optional: self.chance(35).then(|| "Extra".into()),
            columns: Vec::new(),
        }
    }

    /// A line for each member, with the optional one somewhere after the first.
    fn rows(&mut self, named: &Named) -> Vec<Node> {
        let row = |it: &mut Writer, member: &String| {
            let cells =
                named.columns.iter().map(|(name, ty)| format!("{name}: {}", it.literal(*ty)));
            match cells.collect_vec().join(", ") {
                cells if cells.is_empty() => Node::line(format!("{member},")),
                cells => Node::line(format!("{member} {{ {cells} }},")),
            }
        };
        let mut rows = named.members.iter().map(|member| row(self, member)).collect_vec();
        if let Some(optional) = &named.optional {
            let block =
                Node::block(format!("if {}", self.data.switches[0]), vec![row(self, optional)]);
            rows.insert(self.rng.usize(1..=rows.len()), block);
        }
        rows
    }

    fn declare_enum(&mut self) {
        let count = self.rng.u32(2..=7);
        let mut named = self.named("Kind", count);
        for _ in 0..self.one_of([0, 0, 1, 2, 3]) {
            let ty = if self.chance(15) { Type::Text } else { self.scalar_type() };
            named.columns.push((self.name("c"), ty));
            self.spend(count);
        }
        let columns =
            named.columns.iter().map(|(name, ty)| format!("{name}: {}", self.type_name(*ty)));
        let head = match columns.collect_vec().join(", ") {
            columns if columns.is_empty() => format!("enum {}", named.name),
            columns => {
                let packed = if self.chance(20) { "@packed " } else { "" };
                format!("{packed}table {} {{ {columns} }}", named.name)
            }
        };
        let rows = self.rows(&named);
        self.outline.push(Node::block(head, rows));
        self.data.enums.push(named);
    }

    fn declare_flags(&mut self) {
        let count =
            if self.chance(self.taste.wide) { self.rng.u32(9..=20) } else { self.rng.u32(2..=7) };
        let named = self.named("Traits", count);
        let rows = self.rows(&named);
        self.outline.push(Node::block(format!("flags {}", named.name), rows));
        self.data.flag_sets.push(named);
    }
}
