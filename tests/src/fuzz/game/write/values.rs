//! Expressions.

use super::data::{CLOCK, Named, int_name};
use super::{Choice, Path, Place, Type, Writer};
use crate::fuzz::tree::Int;

const WORDS: [&str; 10] = [
    "",
    "GO",
    "Well done",
    "UP\nDOWN",
    "LEVEL 1",
    "HIT!",
    "GAME OVER",
    "YOU FIND A RUSTY KEY.",
    "A",
    "SCORE: ",
];
const KEYS: [&str; 8] = ["Up", "Down", "Left", "Right", "A", "B", "C", "D"];

/// An integer that is not constant, and safe as an operand without more brackets.
pub struct Number {
    pub text: String,
    /// Its magnitude is at most two to this power.
    bits: u32,
    is_signed: bool,
    /// The bits of its widest operand, which decide whether a store needs `as`.
    widest: u32,
}

impl Number {
    pub fn of(text: String, int: Int) -> Number {
        Number { text, bits: int.bits, is_signed: int.signed, widest: int.held_bits() }
    }

    pub fn byte(text: String) -> Number {
        Number::of(text, Int::U8)
    }

    fn cast(self, int: Int) -> Number {
        Number::of(format!("({} as {})", self.text, int_name(int)), int)
    }

    /// As the value of a store.
    fn stored(self, int: Int) -> String {
        let number = if self.widest <= int.held_bits() { self } else { self.cast(int) };
        unbracketed(number.text)
    }
}

/// Every expression that starts with a bracket ends with its partner.
pub fn unbracketed(text: String) -> String {
    text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(&text).into()
}

impl Writer {
    /// A constant. Integers are mostly small, as a game's are.
    pub(super) fn literal(&mut self, ty: Type) -> String {
        match ty {
            Type::Int(int) => match self.rng.u32(..10) {
                0..5 => self.rng.i64(0..=int.max().min(9)),
                5 => self.one_of([int.min(), int.max(), int.max() / 2 + 1]),
                _ => self.rng.i64(int.min()..=int.max()),
            }
            .to_string(),
            Type::Bool => self.rng.bool().to_string(),
            Type::Float => format!("{}.{}", self.rng.i32(-20..50), self.rng.u32(..100)),
            Type::Art if self.chance(10) => "BLANK".into(),
            Type::Art => self.picture(),
            Type::Text => format!("{:?}", self.one_of(WORDS)),
            Type::Enum(id) => self.member_of(&self.data.enums[id].clone(), false),
            Type::Flags(id) => {
                let set = self.data.flag_sets[id].clone();
                match self.rng.u32(..6) {
                    0 => format!("({} {{}})", set.name),
                    1 | 2 => {
                        format!("({} | {})", self.member_of(&set, true), self.member_of(&set, true))
                    }
                    _ => self.member_of(&set, true),
                }
            }
        }
    }

    pub(super) fn member_of(&mut self, named: &Named, may_be_left_out: bool) -> String {
        let optional = named.optional.iter().filter(|_| may_be_left_out);
        let members: Vec<_> = named.members.iter().chain(optional).collect();
        format!("{}.{}", named.name, members[self.rng.usize(..members.len())])
    }

    /// Prefers locals, and in hot code the hot globals.
    pub(super) fn place(&mut self, suits: impl Fn(&Place) -> bool) -> Option<Place> {
        let is_local = self.chance(40);
        let is_hot = self.chance(if self.context.is_hot { 75 } else { 15 });
        let hot = &self.data.scalars[..self.data.hot.min(self.data.scalars.len())];
        let pools = [(is_local, &self.scope.locals[..]), (is_hot, hot), (true, &self.data.places)];
        pools.into_iter().filter(|pool| pool.0).find_map(|(_, pool)| {
            let suitable: Vec<_> = pool.iter().filter(|it| suits(it)).collect();
            self.rng.choice(suitable).cloned()
        })
    }

    /// The path with an index for each `#`.
    pub(super) fn spell(&mut self, path: &Path) -> String {
        let indexes: Vec<_> = path.lengths.iter().map(|&length| self.index(length)).collect();
        let pieces = path.pattern.split('#').map(String::from);
        itertools::interleave(pieces, indexes).collect()
    }

    pub(super) fn access(&mut self, place: &Place) -> String {
        self.spend(match place.ty {
            Type::Int(int) if int.bits < 8 => 8,
            Type::Int(int) => 3 * int.bits / 8,
            Type::Float => 14,
            _ => 3,
        });
        self.spell(&place.path)
    }

    /// A number below `limit`.
    pub(super) fn index(&mut self, limit: u32) -> String {
        let counters = self.scope.counters.iter().filter(|it| it.1 <= limit);
        if let Some((name, _)) = self.pick(&counters.cloned().collect::<Vec<_>>())
            && self.chance(75)
        {
            self.spend(2);
            return name;
        }
        if limit == 1 || self.chance(45) {
            return self.rng.u32(..limit).to_string();
        }
        self.spend(if limit.is_power_of_two() { 6 } else { 9 });
        let plain = |it: &Place| it.ty == Type::Int(Int::U8) && it.path.lengths.is_empty();
        match self.place(plain).filter(|_| self.chance(80)) {
            Some(place) => format!("{} % {limit}", self.access(&place)),
            None => format!("random({limit})"),
        }
    }

    /// Anything of the type, to be stored.
    pub(super) fn value(&mut self, ty: Type) -> String {
        if self.chance(25) {
            self.spend(2);
            return unbracketed(self.literal(ty));
        }
        match ty {
            Type::Int(int) => self.number().stored(int),
            Type::Bool => unbracketed(self.condition()),
            // Stored floats stay small, so that no formula overflows.
            Type::Float if self.rng.bool() => format!("min(max({}, -99), 99)", self.formula()),
            Type::Float => format!("{} / 2 + {}", self.operand(ty), self.literal(ty)),
            _ => unbracketed(self.operand(ty)),
        }
    }

    /// Something that is not an integer, and safe as an operand.
    pub(super) fn operand(&mut self, ty: Type) -> String {
        let is_compound = self.chance(self.taste.compound);
        let found = match ty {
            Type::Enum(id) if is_compound => {
                let name = self.data.enums[id].name.clone();
                self.spend(8);
                Some(format!("(({} % len({name})) as {name})", self.unsigned(8).text))
            }
            Type::Flags(_) if is_compound => {
                let operator = self.one_of(["|", "&", "^", "& ~"]);
                self.spend(4);
                Some(format!("({} {operator} {})", self.operand(ty), self.literal(ty)))
            }
            Type::Art if is_compound => self.shown_art(),
            _ if self.chance(25) => self.column(|it| it == ty).map(|it| it.0),
            _ => None,
        };
        let place =
            |it: &mut Writer| it.place(|place| place.ty == ty).map(|place| it.access(&place));
        found.or_else(|| place(self)).unwrap_or_else(|| self.literal(ty))
    }

    fn column(&mut self, suits: impl Fn(Type) -> bool) -> Option<(String, Type)> {
        let row = self.place(|it| matches!(it.ty, Type::Enum(_)))?;
        let Type::Enum(id) = row.ty else { return None };
        let (column, ty) =
            self.pick(&self.data.enums[id].columns.clone()).filter(|it| suits(it.1))?;
        self.spend(6);
        Some((format!("{}.{column}", self.access(&row)), ty))
    }

    pub(super) fn number(&mut self) -> Number {
        if self.chance(self.taste.compound) { self.compound() } else { self.leaf() }
    }

    fn unsigned(&mut self, bits: u32) -> Number {
        let number = self.number();
        if number.is_signed || number.bits > bits {
            number.cast(Int { bits, signed: false })
        } else {
            number
        }
    }

    fn leaf(&mut self) -> Number {
        const LEAVES: &[Choice<Number>] = &[
            (60, |it| {
                let place = it.place(|place| matches!(place.ty, Type::Int(_)))?;
                let Type::Int(int) = place.ty else { return None };
                Some(Number::of(it.access(&place), int))
            }),
            (2, |it| Some(Number::byte(format!("random({})", it.one_of([2, 4, 6, 10, 16, 100]))))),
            (1, |_| Some(Number::byte("random_byte()".into()))),
            (2, |it| match it.column(|ty| matches!(ty, Type::Int(_)))? {
                (text, Type::Int(int)) => Some(Number::of(text, int)),
                _ => None,
            }),
            (2, |it| {
                let place = it.place(|place| {
                    matches!(place.ty, Type::Bool | Type::Enum(_) | Type::Flags(_))
                })?;
                Some(Number::byte(format!("({} as u8)", it.access(&place))))
            }),
            (1, |it| {
                it.bought.contains("floats").then_some(())?;
                Some(Number::of(format!("(min(abs({}), 999) as i16)", it.formula()), Int::I16))
            }),
            (3, Writer::call_for_number),
            (3, Writer::scene_number),
        ];
        self.choose(LEAVES).unwrap_or_else(|| Number::byte(CLOCK.into()))
    }

    /// A right operand, which may be constant.
    fn amount(&mut self) -> Number {
        match self.rng.u32(..10) {
            0..4 => Number::byte(self.literal(Type::Int(Int::U8))),
            4 => Number::byte(self.data.amounts[0].clone()),
            _ => self.number(),
        }
    }

    fn compound(&mut self) -> Number {
        let left = self.number();
        let operator = self.one_of([
            "+", "+", "+", "-", "-", "&", "|", "^", "*", "<<", ">>", ">>", "/", "%", "min", "max",
            "abs", "if",
        ]);
        let is_small = left.bits <= 16;
        let right = match operator {
            "<<" | ">>" if self.chance(85) => {
                Number { bits: 3, ..Number::byte(self.rng.u32(1..8).to_string()) }
            }
            "<<" | ">>" if self.afford("shifts", 30).is_some() => {
                Number::byte(format!("({} & 7)", self.unsigned(8).text))
            }
            "/" | "%" | "*"
                if self.chance(30) && self.afford(operator, 50 + 4 * self.taste.wide).is_some() =>
            {
                Number::byte(format!("({} | 1)", self.unsigned(8).text))
            }
            "<<" | ">>" | "/" | "%" | "*" => Number::byte(self.one_of([2, 3, 4, 5, 7]).to_string()),
            "min" | "max" | "abs" | "if" if !is_small => return left,
            "min" | "max" | "abs" | "if" => match self.amount() {
                wide if wide.bits > 16 => wide.cast(Int::U16),
                amount => amount,
            },
            _ => self.amount(),
        };
        let (a, b, most) = (&left.text, &right.text, left.bits.max(right.bits));
        let (text, bits) = match operator {
            "min" | "max" => (format!("{operator}({a}, {b})"), most),
            "abs" => (format!("abs({a} - {b})"), most + 1),
            "if" => {
                // A constant choice of a literal would have to fit wherever it is stored.
                let condition = self.condition();
                let may_be_constant = self.data.switches.iter().any(|it| condition.contains(it));
                let veil = if may_be_constant { "opaque" } else { "" };
                (format!("(if {veil}({condition}) {{ {a} }} else {{ {b} }})"), most)
            }
            "*" => (format!("({a} * {b})"), left.bits + right.bits),
            "<<" => (format!("({a} << {b})"), left.bits + 7),
            ">>" | "/" | "%" => (format!("({a} {operator} {b})"), left.bits),
            _ => (format!("({a} {operator} {b})"), most + 1),
        };
        let is_signed = left.is_signed || right.is_signed || operator == "-";
        let number = Number { text, bits, is_signed, widest: left.widest.max(right.widest) };
        let weight = if matches!(operator, "+" | "-" | "&" | "|" | "^") { 3 } else { 9 };
        self.spend(weight * (number.widest / 8).pow(2).min(8));
        match bits {
            31.. => number.cast(if is_signed { Int::I32 } else { Int::U32 }),
            _ if self.chance(40) => {
                let bits = number.widest;
                number.cast(Int { bits, signed: is_signed && self.chance(30) })
            }
            _ => number,
        }
    }

    /// Its magnitude is below a million.
    fn formula(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.operand(Type::Float));
        let byte = self.unsigned(8).text;
        self.spend(20);
        match self.rng.u32(..9) {
            0 => format!("{a} + {b}"),
            1 => format!("{a} - {byte} * 0.25"),
            2 | 3 => format!("{a} * {b} + {byte}"),
            4 if self.afford("float division", 200).is_some() => format!("{a} / (abs({b}) + 1)"),
            5 if self.afford("floor", 100).is_some() => format!("{a} - floor({b})"),
            6 if self.afford("rnd", 200).is_some() => format!("rnd(1) * {a}"),
            7 if self.afford("series", 1200).is_some() => {
                format!("{}(abs({a}) / 8 + 1)", self.one_of(["sin", "cos", "sqrt", "ln", "atan"]))
            }
            _ => format!("sign({a}) * {b}"),
        }
    }

    pub(super) fn key(&mut self) -> String {
        format!("Key.{}", self.one_of(KEYS))
    }

    pub(super) fn condition(&mut self) -> String {
        const CONDITIONS: &[Choice<String>] = &[
            (20, |it| {
                let operator = it.one_of(["==", "!=", "<", "<", "<=", ">", ">", ">="]);
                let [left, right] = [it.number(), it.amount()];
                it.spend(2 * left.widest.max(right.widest) / 8);
                Some(format!("({} {operator} {})", left.text, right.text))
            }),
            (5, |it| Some(format!("({} & {} == 0)", it.number().text, it.one_of([1, 2, 3, 8])))),
            (4, |it| {
                let place = it.place(|place| place.ty == Type::Bool)?;
                Some(format!("{}{}", it.one_of(["", "!"]), it.access(&place)))
            }),
            (4, |it| Some(format!("held({})", it.key()))),
            (1, |it| {
                let (player, key) = (it.one_of(["One", "Two", "Two"]), it.key());
                let question = it.one_of(["held", "pressed", "repeating"]);
                it.afford("players", 120).map(|()| format!("Player.{player}.{question}({key})"))
            }),
            (1, |it| {
                let (player, axis) = (it.one_of(["One", "Two"]), it.one_of(["x", "y"]));
                it.spend(24);
                Some(format!("(Player.{player}.stick_{axis}() < {})", it.rng.i8(..)))
            }),
            (1, |it| it.afford("pressed", 40).map(|()| format!("pressed({})", it.key()))),
            (1, |it| it.afford("repeating", 70).map(|()| format!("repeating({})", it.key()))),
            (4, |it| {
                let place = it.place(|place| matches!(place.ty, Type::Enum(_) | Type::Art))?;
                let other = match place.ty {
                    Type::Enum(id) if it.chance(70) => {
                        it.member_of(&it.data.enums[id].clone(), true)
                    }
                    ty => it.operand(ty),
                };
                Some(format!("({} {} {other})", it.access(&place), it.one_of(["==", "!="])))
            }),
            (4, |it| {
                let place = it.place(|place| matches!(place.ty, Type::Flags(_)))?;
                let set = it.access(&place);
                Some(match it.rng.u32(..4) {
                    0 => format!("{set}.is_empty()"),
                    _ => format!("{set}.has({})", it.operand(place.ty)),
                })
            }),
            (1, |it| {
                it.bought.contains("floats").then_some(())?;
                Some(format!("({} < {})", it.formula(), it.operand(Type::Float)))
            }),
            (1, |it| {
                let (path, _) = it.pick(&it.data.records.clone())?;
                it.spend(40);
                Some(format!("({} == {})", it.spell(&path), it.spell(&path)))
            }),
            (1, |it| it.pick(&it.data.switches.clone())),
            (3, Writer::scene_condition),
        ];
        self.spend(4);
        if self.chance(self.taste.compound / 2) {
            let operator = self.one_of(["&&", "&&", "||"]);
            return format!("({} {operator} {})", self.condition(), self.condition());
        }
        self.choose(CONDITIONS).unwrap_or_else(|| "held(Key.A)".into())
    }
}
