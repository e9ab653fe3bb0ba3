//! Copies what a goal needs into a program of its own.

use super::Context;
use crate::types::Type;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use terzet_ir::spelling::Spellings;
use terzet_ir::{
    Field, FieldData, Foreign, Func, Object, ObjectData, Op, Program, Style, Table, TableData,
    Value,
};

pub struct Extractor<'c, 'a> {
    pub cx: &'c Context<'a>,
    pub program: Program,
    funcs: FxHashMap<Func, Func>,
    objects: SecondaryMap<Object, Option<Object>>,
    fields: SecondaryMap<Field, Option<Field>>,
    tables: FxHashMap<(Table, Vec<Func>), Table>,
    foreigns: SecondaryMap<Foreign, Option<Foreign>>,
    styles: FxHashMap<Type, Style>,
}

impl<'c, 'a> Extractor<'c, 'a> {
    /// `funcs` holds all that they call. The `kept` fields stay even if no code mentions them.
    pub fn new(cx: &'c Context<'a>, funcs: &[Func], kept: &[Field]) -> Self {
        let mut this = Extractor {
            cx,
            program: Program { inlined: cx.program.inlined.clone(), ..Program::default() },
            funcs: funcs.iter().zip(0..).map(|(&old, new)| (old, Func::from_u32(new))).collect(),
            objects: SecondaryMap::new(),
            fields: SecondaryMap::new(),
            tables: FxHashMap::default(),
            foreigns: SecondaryMap::new(),
            styles: FxHashMap::default(),
        };
        if let Style::Names(pictures) = cx.style(&Type::Art) {
            let spellings = Spellings {
                pictures: pictures.to_vec(),
                ..Spellings::clone(&cx.program.spellings)
            };
            this.program.spellings = spellings.into();
        }
        for &field in kept {
            this.field(field);
        }
        for &func in funcs {
            let mut function = cx.program.functions[func].clone();
            for block in function.blocks.values_mut() {
                block.insts.retain_mut(|inst| match cx.narrowed_callees(func, &inst.op) {
                    // Nothing is ever set, so to come here is a fault.
                    Some([]) => inst.result.is_some_and(|result| {
                        inst.op = Op::Opaque(Value::int(function.vars[result].ty, 0));
                        true
                    }),
                    narrowed => {
                        this.renumber(&mut inst.op, narrowed);
                        true
                    }
                });
            }
            this.program.functions.push(function);
        }
        this
    }

    pub fn func(&self, old: Func) -> Func {
        self.funcs[&old]
    }

    pub fn field(&mut self, old: Field) -> Field {
        self.object(self.cx.program.fields[old].object);
        self.fields[old].expect("an object brings its fields")
    }

    pub fn style(&mut self, ty: &Type) -> Style {
        self.styles.entry(ty.clone()).or_insert_with(|| self.cx.style(ty)).clone()
    }

    fn renumber(&mut self, op: &mut Op, narrowed: Option<&[Func]>) {
        for place in op.places_mut() {
            place.field = self.field(place.field);
        }
        match op {
            Op::Declare(object) => *object = self.object(*object),
            Op::Call(callee, _) => *callee = self.func(*callee),
            Op::Dispatch(table, ..) => *table = self.table(*table, narrowed),
            Op::Foreign(foreign, _) => {
                let data = &self.cx.program.foreigns[*foreign];
                let foreigns = &mut self.program.foreigns;
                *foreign =
                    *self.foreigns[*foreign].get_or_insert_with(|| foreigns.push(data.clone()));
            }
            _ => {}
        }
    }

    fn table(&mut self, old: Table, narrowed: Option<&[Func]>) -> Table {
        let TableData { name, callees } = &self.cx.program.tables[old];
        let callees = narrowed.unwrap_or(callees);
        *self.tables.entry((old, callees.to_vec())).or_insert_with(|| {
            let callees = callees.iter().map(|callee| self.funcs[callee]).collect();
            self.program.tables.push(TableData { name: name.clone(), callees })
        })
    }

    fn object(&mut self, old: Object) -> Object {
        if let Some(object) = self.objects[old] {
            return object;
        }
        let cx = self.cx;
        let (object, data) = (self.program.objects.next_key(), &cx.program.objects[old]);
        let fields = data.fields.iter().map(|&field| {
            let ty = cx.field_types[field].as_ref().expect("`allocate` makes every field");
            let style = self.style(ty);
            let data = FieldData { object, style, ..cx.program.fields[field].clone() };
            *self.fields[field].insert(self.program.fields.push(data))
        });
        let data = ObjectData { fields: fields.collect(), ..data.clone() };
        *self.objects[old].insert(self.program.objects.push(data))
    }
}

impl Context<'_> {
    fn style(&self, ty: &Type) -> Style {
        let numbered = |names: Vec<String>| Style::Names((0..).zip(names).collect());
        match ty {
            Type::Int(int) if int.signed => Style::Signed,
            Type::Bool => numbered(vec!["false".into(), "true".into()]),
            Type::Enum(tag) => numbered(self.variant_names(tag).map(String::from).collect()),
            Type::Flags(set) if set.len() <= 8 => {
                let combination = |bits: u32| {
                    let names = (0..).zip(self.variant_names(set));
                    let names = names.filter(|(bit, _)| bits >> bit & 1 != 0).map(|it| it.1);
                    format!("{{{}}}", names.format("|"))
                };
                numbered((0..1 << set.len()).map(combination).collect())
            }
            Type::Text(_) => Style::Names(
                self.texts.handles.iter().map(|(text, &at)| (at, quoted(text))).collect(),
            ),
            Type::Function(signature) => {
                let values = self.instances.values.get(signature).into_iter().flatten();
                let names = values.map(|&item| self.modules.path(item));
                numbered(["unset".into()].into_iter().chain(names).collect())
            }
            Type::Art => {
                let pictures = self.material.pictures.iter();
                let names = pictures
                    .map(|&art| (self.art(art), self.modules.item(art).name.text.to_string()));
                let mut names: Vec<_> = names.chain([(0, "BLANK".into())]).collect();
                names.sort();
                Style::Names(names.into())
            }
            _ => Style::Unsigned,
        }
    }
}

/// Has no spaces, so that a trace line still splits at its own.
fn quoted(text: &str) -> String {
    format!("{:?}", terzet_syntax::prompts::spelt(text)).replace(' ', r"\x20")
}
