//! The word that starts the program. It sets every variable first, because `VARIABLE` clears
//! nothing and a game may be started twice.

use super::dictionary::{CELL_BYTES, Dictionary};
use super::memory::store_word;
use super::peephole::{peephole, shrink};
use crate::primitive::LONGEST_RUN;
use crate::primitive::Primitive::*;
use crate::threaded::Step::{self, Address, Literal};
use crate::threaded::{Body, Origin, Word};
use terzet_ir::{FieldData, Func, Span, Storage};

pub fn define_start(dictionary: &mut Dictionary, entry: Func) -> Word {
    let program = dictionary.program;
    let mut steps = Vec::new();
    for (field, word) in dictionary.fields.clone() {
        if program.storage(field) == Storage::Ram {
            steps.extend(initialise(dictionary, &program.fields[field], word));
        }
    }
    steps.push(Step::Call(dictionary.function(entry)));
    let steps = shrink(peephole(steps.into_iter().map(|step| (step, Origin::default())).collect()));
    dictionary.define_named_colon("mac.start".into(), "--", None, steps, Span::default())
}

fn initialise(dictionary: &mut Dictionary, data: &FieldData, word: Word) -> Vec<Step> {
    let given = data.init.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1);
    if given == 0 && data.bytes() <= CELL_BYTES {
        return vec![Address(word, 0), Off.into()];
    }
    if data.len == 1 {
        return vec![Literal(data.init[0] as i32), Address(word, 0), store_word(data.ty).into()];
    }
    let runs = |from: u32, to: u32| {
        let starts = (from..to).step_by(LONGEST_RUN as usize);
        starts.map(move |at| (at as i32, Literal((to - at).min(LONGEST_RUN) as i32)))
    };
    let (mut steps, copied) = (Vec::new(), given as u32 * data.ty.bytes());
    if given > 0 {
        let body = Body::Table { ty: data.ty, elements: data.init[..given].to_vec() };
        let table =
            dictionary.define(&format!("initial {}", data.name), "-- addr", body, Span::default());
        let copy = |(at, count)| [Address(table, at), Address(word, at), count, Move.into()];
        steps.extend(runs(0, copied).flat_map(copy));
    }
    let clear = |(at, count)| [Address(word, at), count, Literal(0), Fill.into()];
    steps.extend(runs(copied, data.bytes()).flat_map(clear));
    steps
}
