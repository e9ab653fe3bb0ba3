//! Gives literals the names that the game had for them.
//!
//! The optimiser keeps only a number and the place of the expression that used it. A name is taken
//! from that place, and only if it has that very value, so the code stays as it is.

use super::dictionary::Dictionary;
use crate::primitive::Primitive::{Greater, Less, Pick, Roll, Scale};
use crate::threaded::{Body, Origin, Step, Word};
use itertools::Itertools;
use terzet_ir::spelling::{Formula, Term};
use terzet_ir::{Field, FieldData, Span, Style, Type};

/// A formula that is longer is left as its value.
const LONGEST_SPELLING: usize = 50;
/// The most expressions that one literal is compared with.
const MOST_CANDIDATES: usize = 200;
/// A longer table is left as numbers.
const MOST_NAMED_ELEMENTS: u32 = 256;

impl Dictionary<'_> {
    pub(super) fn name_numbers(&mut self, mut steps: Vec<(Step, Origin)>) -> Vec<(Step, Origin)> {
        let spans =
            steps.iter().flat_map(|it| self.program.inlined.path(it.1.span).into_iter().take(1));
        let whole = spans.reduce(|a, b| match a.file == b.file {
            true => Span::new(a.file, a.start.min(b.start), a.end.max(b.end)),
            false => a,
        });
        for at in 0..steps.len() {
            let value = match steps[at].0 {
                Step::Literal(value) => value,
                Step::Constant(value) => value.into(),
                _ => continue,
            };
            let next = steps.get(at + 1).map(|it| it.0);
            let formula = self.formula(value, steps[at].1.span, next, whole.unwrap_or_default());
            let formula = formula.or_else(|| self.stored_symbol(value, &steps[at + 1..]));
            if let Some(text) = formula.and_then(|it| self.spell(&it)) {
                let spelling = Some(self.numbers.spellings.len() as u32);
                steps[at] = (Step::Literal(value), Origin { spelling, ..steps[at].1 });
                self.numbers.spellings.push(text);
            }
        }
        steps
    }

    fn formula(&self, value: i32, span: Span, next: Option<Step>, word: Span) -> Option<Formula> {
        if let Some(Step::Primitive(Pick | Roll | Scale)) = next {
            return None;
        }
        let within = |span: Span, wanted: i32| {
            let all = self.program.spellings.within(span).take(MOST_CANDIDATES);
            all.filter(move |it| it.1 == wanted && evaluate(&it.2) == Some(wanted))
                .map(|it| it.2.clone())
        };
        let is_small = (-1..=4).contains(&value);
        let is_symbol = |it: &Formula| matches!(it[..], [Term::Symbol(..)]);
        let exact = within(span, value).next();
        // `a <= b` has become `a < b + 1`.
        let beside = || {
            let (step, sign) = match next? {
                Step::Primitive(Less) => (1, '+'),
                Step::Primitive(Greater) => (-1, '-'),
                _ => return None,
            };
            let bound = within(span, value.checked_sub(step)?).next()?;
            Some([&bound[..], &[Term::Number(1), Term::Operator(sign)]].concat().into())
        };
        let elsewhere = || {
            let fits = |it: &Formula| {
                if next == Some(Step::Of) { is_symbol(it) } else { !is_small && !is_symbol(it) }
            };
            within(word, value).filter(fits).all_equal_value().ok()
        };
        exact.or_else(beside).or_else(elsewhere)
    }

    /// A variable that holds variants, pictures or strings knows their names itself.
    fn stored_symbol(&self, value: i32, rest: &[(Step, Origin)]) -> Option<Formula> {
        let [(Step::Address(word, _), _), (store, _), ..] = *rest else { return None };
        let data = &self.program.fields[*self.fields.iter().find(|it| *it.1 == word)?.0];
        let name = symbols(data).find(|it| it.0 as i32 == value && store.stores())?.1;
        Some([Term::Symbol(name, value)].into())
    }

    fn spell(&mut self, formula: &[Term]) -> Option<String> {
        let mut words = formula.iter().map(|term| match term {
            Term::Number(number) => number.to_string(),
            Term::Constant(name, value) | Term::Symbol(name, value) => self.constant(name, *value),
            Term::Operator(sign) => sign.to_string(),
        });
        let text = if formula.len() == 1 {
            words.next()?
        } else {
            format!("[ {} ] LITERAL", words.join(" "))
        };
        (text.len() <= LONGEST_SPELLING).then_some(text)
    }

    fn constant(&mut self, name: &str, value: i32) -> String {
        let known = self.numbers.constants.entry((name.into(), value));
        known.or_insert_with(|| self.names.fresh(name).to_ascii_uppercase()).clone()
    }

    pub(super) fn name_elements(&mut self, field: Field, word: Word) {
        let data = &self.program.fields[field];
        let is_table = matches!(self.words[word].body, Body::Table { .. });
        if !self.is_source || !is_table || data.len > MOST_NAMED_ELEMENTS {
            return;
        }
        let used =
            symbols(data).filter(|it| (0..data.len).any(|at| data.initial(at).unsigned() == it.0));
        let names = used.map(|(value, name)| (value, self.constant(&name, value as i32))).collect();
        self.numbers.elements.insert(word, names);
    }
}

/// The names of a field's values. A trace has strings in quotes, with their spaces escaped.
fn symbols(data: &FieldData) -> impl Iterator<Item = (u32, String)> {
    let names = if let Style::Names(names) = &data.style { &names[..] } else { &[] };
    names.iter().filter(|_| data.ty != Type::Bool).map(|(value, name)| {
        let text = name.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        (*value, text.map_or(name.clone(), |it| format!("text {}", it.replace(r"\x20", " "))))
    })
}

/// As both versions of MacForth would, if they agree.
fn evaluate(formula: &[Term]) -> Option<i32> {
    let mut stack = Vec::new();
    for term in formula {
        let value = match *term {
            Term::Number(value) | Term::Constant(_, value) | Term::Symbol(_, value) => value,
            Term::Operator(sign) => match (stack.pop()?, stack.pop()?, sign) {
                (b, a, '+') => i32::checked_add(a, b)?,
                (b, a, '-') => a.checked_sub(b)?,
                (b, a, '*') => a.checked_mul(b)?,
                (b @ 1.., a @ 0.., _) => a / b,
                _ => return None,
            },
        };
        stack.push(value);
    }
    stack.pop()
}
