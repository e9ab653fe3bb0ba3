//! What the names of items stand for: constants, variables, art and the columns of tables.

use super::packing::Group;
use super::{Context, Definition};
use crate::errors::{Checked, Problem, Rule, Stop};
use crate::exact::Integer;
use crate::modules::{ItemId, Link, Meaning, ModuleId};
use crate::operand::{Bundle, Location, Operand, Scalar, Scope};
use crate::types::{IntType, Type};
use terzet_ir::art::ConstantValue;
use terzet_ir::{Sharing, Span, Storage, Type as Width, Value};
use terzet_syntax::ast::{self, Expr, ExprKind, ItemKind, Name};

impl<'a> Context<'a> {
    /// What a name stands for that is no local.
    pub fn global(
        &mut self,
        link: Option<Link>,
        module: ModuleId,
        name: &str,
        span: Span,
    ) -> Checked<Operand> {
        match link {
            Some(Link::Global(meaning)) => self.meaning(meaning, name, span),
            Some(Link::BuiltIn(name)) => self.built_in(name, span),
            _ => {
                self.spend(100, span)?;
                self.fail(span, self.modules.unknown_name(module, name, std::iter::empty()))
            }
        }
    }

    pub fn member_of(&mut self, module: ModuleId, name: &Name) -> Checked<Operand> {
        match self.modules.link(name.span) {
            Some(Link::Global(meaning)) => self.meaning(meaning, &name.text, name.span),
            _ => self.fail(name.span, self.modules.unknown_member(module, name)),
        }
    }

    /// What a type's name stands for.
    pub fn path(&mut self, scope: &Scope, path: &'a Expr) -> Checked<Operand> {
        match &path.kind {
            ExprKind::Member(module, name) => match self.path(scope, module)? {
                Operand::Module(module) => self.member_of(module, name),
                other => self.mismatch(module.span, "a module", &other),
            },
            _ => {
                let (link, name) = (self.modules.link(path.span), path.as_name());
                self.global(link, scope.module, name.unwrap_or_default(), path.span)
            }
        }
    }

    pub fn meaning(&mut self, meaning: Meaning, name: &str, span: Span) -> Checked<Operand> {
        match meaning {
            Meaning::Item(item) => {
                if matches!(self.modules.item(item).kind, ItemKind::Var { .. }) {
                    self.wanted.variables.insert(item);
                }
                self.item(item, span)
            }
            Meaning::Module(module) => Ok(Operand::Module(module)),
            Meaning::Converted => self.converted(name, span),
            Meaning::LeftOut(item) => {
                self.fail(span, Problem::LeftOut(self.modules.item(item).name.clone()))
            }
            Meaning::Undecided(item) => Err(self.wait_for(item, span)),
        }
    }

    pub fn item(&mut self, id: ItemId, span: Span) -> Checked<Operand> {
        let item = self.modules.item(id);
        let scope = Scope::of(self.modules.home(id));
        match &item.kind {
            ItemKind::Function(_) => Ok(Operand::Function(id)),
            ItemKind::Invalid(_) => Err(Stop::Failed),
            ItemKind::Art { .. } => {
                self.must_be_loaded("a picture", span)?;
                self.wanted.pictures.insert(id);
                Ok(Operand::Scalar(Scalar::constant(Type::Art, self.art(id))))
            }
            ItemKind::Shape { .. } => self.shape(id, span),
            ItemKind::Song { .. } => self.song(id, span),
            ItemKind::Struct(declared) if declared.params.is_empty() => {
                self.instantiate(&scope, id, &[], span).map(Operand::Type)
            }
            ItemKind::Struct(_) => Ok(Operand::Generic(id)),
            kind => self.define(Definition::Item(id), span, |this| match kind {
                ItemKind::Const(definition) => {
                    let constant = this.constant(&scope, &this.modules.path(id), definition)?;
                    if let Operand::Place(location) = &constant {
                        this.pack_if_marked(id, location);
                    }
                    Ok(constant)
                }
                ItemKind::Let(value) => this.fixed_place(&scope, value).map(Operand::Place),
                ItemKind::Alias(ty) => this.resolve(&scope, ty).map(Operand::Type),
                ItemKind::Option(definition) => this.option(id, definition, span),
                ItemKind::Var { definition, exported } => this.variable(id, definition, *exported),
                ItemKind::Enum(declared) => this.enumeration(id, declared),
                ItemKind::Room { rows } => {
                    this.must_be_loaded("a room", span).and_then(|()| this.room(id, rows))
                }
                _ => Ok(Operand::Nothing),
            }),
        }
    }

    pub fn constant(
        &mut self,
        scope: &Scope,
        name: &str,
        definition: &'a ast::Definition,
    ) -> Checked<Operand> {
        let ty = self.resolve_if_any(scope, definition.ty.as_ref())?;
        let Some(value) = &definition.value else { unreachable!("the grammar asks for a value") };
        Ok(match self.evaluate(scope, value, ty.as_ref())? {
            Operand::Bundle(bundle) => Operand::Place(self.put_in_rom(name, &bundle, value.span)),
            Operand::Integer(integer) if ty.is_none() => {
                let mut bare = Integer::bare(integer.range.low, value.span);
                // A mask that is written `~k` counts as `k` wherever it is used.
                if matches!(value.kind, ExprKind::Unary(ast::UnaryOp::Complement, _)) {
                    bare.operand_bits = bare.operand_bits.min(integer.operand_bits);
                }
                Operand::Integer(bare)
            }
            other => other,
        })
    }

    pub fn put_in_rom(&mut self, name: &str, bundle: &Bundle, span: Span) -> Location {
        let (_, location) = self.allocate(name, Storage::Rom, &bundle.ty, span);
        self.initialise(&location, bundle);
        location
    }

    fn initialise(&mut self, location: &Location, bundle: &Bundle) {
        for (&field, values) in location.region.fields.iter().zip(&bundle.columns) {
            let constants = values.iter().filter_map(|value| value.as_const());
            let mut init: Vec<_> = constants.map(|constant| constant.unsigned()).collect();
            init.truncate(init.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1));
            self.program.fields[field].init = init;
        }
    }

    /// The scalars of a constant that has been converted to `ty`.
    pub fn scalars(&self, constant: Operand, ty: &Type) -> Bundle {
        let columns = match constant {
            Operand::Bundle(bundle) => bundle.columns,
            Operand::Place(Location { region, offset, .. }) => {
                let columns = region.fields.iter().zip(ty.columns()).map(|(&field, column)| {
                    let elements = offset * column.len..(offset + 1) * column.len;
                    elements.map(|at| self.program.fields[field].initial(at).into()).collect()
                });
                columns.collect()
            }
            scalar => vec![vec![Value::int(ty.width(), scalar.known().unwrap_or(0))]],
        };
        Bundle { ty: ty.clone(), columns }
    }

    fn variable(
        &mut self,
        id: ItemId,
        definition: &'a ast::Definition,
        exported: bool,
    ) -> Checked<Operand> {
        let (scope, name) = (Scope::of(self.modules.home(id)), &self.modules.item(id).name);
        let (inferred, ty) = match (&definition.ty, &definition.value) {
            (Some(ty), _) => (None, self.resolve(&scope, ty)?),
            (None, Some(value)) => {
                self.infer(&scope, value).map(|(value, ty)| (Some(value), ty))?
            }
            (None, None) => unreachable!("the grammar asks for a type or a value"),
        };
        let path = if exported { name.text.to_string() } else { self.modules.path(id) };
        let (object, location) = self.allocate(&path, Storage::Ram, &ty, name.span);
        self.globals.insert(object);
        let sharing = if exported { Sharing::Exported } else { Sharing::Private };
        // A layer's assembly runs in its handler.
        let is_volatile =
            self.modules.has_attribute(id, "volatile") || exported && self.modules.in_library(id);
        self.program.objects[object].sharing =
            if is_volatile { sharing.made_volatile() } else { sharing };
        self.pack_if_marked(id, &location);
        if self.program.objects[object].sharing != Sharing::Private {
            // Assembly expects whole bytes, and an interrupt could come in the middle of a change.
            location.region.fields.iter().for_each(|field| _ = self.packable.remove(field));
        }
        let marked = self.modules.has_attribute(id, "trace");
        for (&field, column) in location.region.fields.iter().zip(ty.columns()) {
            self.program.fields[field].traced = marked || column.traced && self.always_counts(id);
        }
        if let Some(value) = &definition.value {
            // A wrong value is no reason to doubt the variable's uses.
            if ty.holds_sealed() && !ty.is_screen() && !self.modules.in_library(id) {
                self.report(value.span, Rule::Sealed);
            } else if let Ok(constant) =
                inferred.map_or_else(|| self.evaluate(&scope, value, Some(&ty)), Ok)
            {
                self.spend(ty.size() / 16, value.span)?;
                self.initialise(&location, &self.scalars(constant, &ty));
            }
        }
        Ok(Operand::Place(location))
    }

    fn pack_if_marked(&mut self, item: ItemId, location: &Location) {
        if self.modules.has_attribute(item, "packed") {
            let fields = location.region.fields.iter();
            self.packable.extend(fields.map(|&field| (field, Group::Item(item))));
        }
    }

    /// Whether a global is part of the program even if nothing mentions it.
    fn always_counts(&self, item: ItemId) -> bool {
        !self.modules.in_library(item) || self.modules.has_attribute(item, "trace")
    }

    /// The globals that the trace and `every` see, in the order of their declarations.
    pub fn counted_globals(&mut self) -> Vec<Location> {
        let all = self.variables().into_iter();
        all.filter(|(item, _)| !self.material.idle.contains(item)).map(|it| it.1).collect()
    }

    /// The variables that hold parts of the scene, though no code so far has named them.
    pub(super) fn idle_scenery(&mut self) -> Vec<ItemId> {
        let all = self.variables().into_iter().filter(|(item, location)| {
            let is_wanted = self.wanted.all_variables || self.wanted.variables.contains(item);
            let is_marked = self.modules.has_attribute(*item, "trace")
                || matches!(self.modules.item(*item).kind, ItemKind::Var { exported: true, .. });
            location.region.ty.holds_sealed() && !is_wanted && !is_marked
        });
        all.map(|it| it.0).collect()
    }

    pub(super) fn variables(&mut self) -> Vec<(ItemId, Location)> {
        let is_var = |item: &ItemId| matches!(self.modules.item(*item).kind, ItemKind::Var { .. });
        let items = self.modules.items().filter(is_var).filter(|&item| self.always_counts(item));
        let items: Vec<_> = items.collect();
        let place = |item| match self.item(item, self.modules.item(item).name.span) {
            Ok(Operand::Place(location)) => Some((item, location)),
            _ => None,
        };
        items.into_iter().filter_map(place).collect()
    }

    pub(super) fn art(&self, item: ItemId) -> u32 {
        let position = self.material.pictures.get_index_of(&item);
        position
            .map_or(0, |at| self.request.art.numbers.get(at).map_or(at as u32 + 1, |&n| n.into()))
    }

    /// The library's `Shape`, with the number of its first row of poses.
    fn shape(&mut self, id: ItemId, span: Span) -> Checked<Operand> {
        self.must_be_loaded("a shape", span)?;
        self.wanted.shapes.insert(id);
        let place = self.material.shapes.get_index_of(&id);
        let number = place.map_or(0, |place| self.material.artwork.first_row(place));
        self.numbered("figure", "Shape", number, span)
    }

    fn song(&mut self, id: ItemId, span: Span) -> Checked<Operand> {
        self.must_be_loaded("a song", span)?;
        let number = self.material.songs.get_index_of(&id).map_or(0, |place| place + 1);
        self.numbered("music", "Song", number, span)
    }

    /// A value of one of the library's structs that hold just a byte.
    fn numbered(
        &mut self,
        module: &str,
        name: &str,
        number: usize,
        span: Span,
    ) -> Checked<Operand> {
        let item = self.modules.library_item(module, name).expect("the library has it");
        let ty = self.instantiate(&Scope::of(self.modules.home(item)), item, &[], span)?;
        let columns = vec![vec![Value::int(Width::I8, number as u32)]];
        Ok(Operand::Bundle(Bundle { ty, columns }))
    }

    fn room(&mut self, id: ItemId, rows: &[Name]) -> Checked<Operand> {
        let span = self.modules.item(id).name.span;
        let symbols = self.modules.symbols(self.modules.home(id));
        let cells = rows.iter().flat_map(|row| row.text.chars());
        self.wanted.pictures.extend(cells.clone().filter_map(|cell| symbols.get(&cell)));
        let cells = cells.map(|cell| symbols.get(&cell).map_or(0, |&art| self.art(art)));
        let cells: Vec<_> = cells.map(|number| Value::int(Width::I8, number)).collect();
        let row = self.array_of(Type::Art, (cells.len() / rows.len()) as i128, span)?;
        let ty = self.array_of(row, rows.len() as i128, span)?;
        let bundle = Bundle { ty, columns: vec![cells] };
        Ok(Operand::Place(self.put_in_rom(&self.modules.path(id), &bundle, span)))
    }

    fn converted(&mut self, name: &str, span: Span) -> Checked<Operand> {
        self.must_be_loaded("the module `pictures`", span)?;
        let constants = &self.request.art.constants;
        let Some(at) = constants.iter().position(|constant| constant.name == name) else {
            let names = constants.iter().map(|constant| constant.name);
            return self
                .fail(span, Problem::no_member("the module `pictures`".into(), name, names));
        };
        self.define(Definition::Converted(at), span, |this| match &constants[at].value {
            ConstantValue::Number(number) => Ok(Operand::Integer(Integer::bare(*number, span))),
            ConstantValue::Array { ty: width, signed, elements } => {
                let element = match *width {
                    Width::Bool => Type::Bool,
                    width => Type::Int(IntType::new(width, *signed)),
                };
                let ty = this.array_of(element, elements.len() as i128, span)?;
                let values = elements.iter().map(|&element| Value::int(*width, element));
                let bundle = Bundle { ty, columns: vec![values.collect()] };
                Ok(Operand::Place(this.put_in_rom(&format!("pictures.{name}"), &bundle, span)))
            }
        })
    }

    pub fn column_type(&mut self, table: ItemId, column: usize) -> Checked<Type> {
        let scope = Scope::of(self.modules.home(table));
        self.resolve(&scope, &self.declared_enum(table).columns[column].ty)
    }

    fn cell(
        &mut self,
        table: ItemId,
        column: usize,
        variant: &'a ast::Variant,
    ) -> Checked<&'a Expr> {
        let ast::Column { name, default, .. } = &self.declared_enum(table).columns[column];
        let cell = variant.cells.iter().find(|(cell, _)| cell.text == name.text);
        cell.map(|(_, value)| value).or(default.as_ref()).ok_or_else(|| {
            let (owner, name) = (format!("`{}`", variant.name.text), name.text.to_string());
            self.report(variant.name.span, Problem::MissingValue { owner, name })
        })
    }

    /// A table's column, as an array in ROM.
    pub fn column(&mut self, table: ItemId, column: usize, span: Span) -> Checked<Location> {
        let made = self.define(Definition::Column(table, column), span, |this| {
            let (declared, ty) = (this.declared_enum(table), this.column_type(table, column)?);
            let (scope, name) =
                (Scope::of(this.modules.home(table)), &declared.columns[column].name);
            let rows = this.rows(table)?;
            let array = this.array_of(ty.clone(), rows.len() as i128, name.span)?;
            let cells = rows.into_iter().map(|variant| {
                let cell = this.cell(table, column, variant)?;
                let constant = this.evaluate(&scope, cell, Some(&ty))?;
                Ok(this.scalars(constant, &ty))
            });
            let cells: Vec<Checked<Bundle>> = cells.collect();
            let bundle = Bundle::join(array, cells.into_iter().collect::<Checked<_>>()?);
            let path = format!("{}.{}", this.modules.path(table), name.text);
            let location = this.put_in_rom(&path, &bundle, name.span);
            this.pack_if_marked(table, &location);
            Ok(Operand::Place(location))
        })?;
        let Operand::Place(location) = made else { unreachable!("a column is defined as a place") };
        Ok(location)
    }

    /// The function in a cell of a column of functions.
    pub fn cell_function(
        &mut self,
        table: ItemId,
        column: usize,
        variant: &'a ast::Variant,
    ) -> Checked<ItemId> {
        let (cell, ty) = (self.cell(table, column, variant)?, self.column_type(table, column)?);
        let found = self.evaluate(&Scope::of(self.modules.home(table)), cell, None)?;
        let Some(function) = self.known_function(&found) else {
            return self.mismatch(cell.span, "a function", &found);
        };
        let actual = Type::Function(self.signature_of(function, cell.span)?);
        if actual != ty {
            let (expected, found) = (format!("`{ty}`"), format!("`{actual}`"));
            return self.fail(cell.span, Problem::Mismatch { expected, found });
        }
        Ok(function)
    }
}
