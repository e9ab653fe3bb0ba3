//! What a program would take on MacForth 1.2, found by running its words and adding up their costs.

mod words;

pub use words::Model;

use crate::application::Data;
use crate::generate::generate_source;
use crate::primitive::Primitive::{self, *};
use crate::threaded::{Body, Step, Threaded, Word};
use cranelift_entity::{EntityRef, SecondaryMap};
use terzet_backend::BuildError;
use terzet_ir::{Func, Program};

const ENTRY_CYCLES: u64 = 104;

/// What one word of the source takes. Tokens from the table, which cost 20 cycles more, are not
/// modelled, and neither is the time inside an intrinsic.
#[derive(Clone, Debug, Default)]
pub struct WordCost {
    pub name: String,
    /// The function that it is, or is a part of.
    pub func: Option<Func>,
    /// Its object space.
    pub bytes: u32,
    pub calls: u64,
    /// From its entry through its exit, over all its calls.
    pub cycles: u64,
    /// The same without the words that it calls.
    pub own_cycles: u64,
    /// The top of the stack when it last ended.
    pub left: Option<i32>,
}

/// Runs an optimised program to its end, which it must reach. `None` means that it did not, because
/// of a fault or of something that the two versions of MacForth do not agree on.
pub fn costs_on_macforth(program: &Program) -> Result<Option<Vec<WordCost>>, BuildError> {
    let threaded = generate_source(program)?;
    let data = Data::lay_out(&threaded);
    let mut run = Run {
        threaded: &threaded,
        program,
        model: Model::with_memory(data.bytes as usize),
        data,
        costs: SecondaryMap::new(),
        targets: SecondaryMap::new(),
        cycles: 0,
    };
    threaded.words.keys().for_each(|word| run.load(word));
    Ok(run.call(threaded.start).map(|()| run.costs.values().cloned().collect()))
}

struct Run<'a> {
    threaded: &'a Threaded,
    program: &'a Program,
    data: Data,
    model: Model,
    costs: SecondaryMap<Word, WordCost>,
    targets: SecondaryMap<Word, Vec<usize>>,
    cycles: u64,
}

impl Run<'_> {
    fn load(&mut self, word: Word) {
        let definition = &self.threaded.words[word];
        let (name, bytes) = (definition.name.clone(), self.threaded.object_bytes(word));
        self.costs[word] = WordCost { name, bytes, ..WordCost::default() };
        let (size, elements) = match &definition.body {
            Body::Table { ty, elements } => (ty.bytes() as usize, elements.clone()),
            Body::Tokens(words) => (2, words.iter().map(|word| word.index() as u32).collect()),
            Body::Colon { func, steps } => {
                self.costs[word].func = *func;
                self.targets[word] = targets(steps.iter().map(|it| it.0).collect());
                return;
            }
            _ => return,
        };
        let bytes = elements.iter().flat_map(|it| it.to_be_bytes().into_iter().skip(4 - size));
        let memory = &mut self.model.memory[self.data.offsets[word] as usize..];
        memory.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
    }

    fn call(&mut self, word: Word) -> Option<()> {
        let steps = match &self.threaded.words[word].body {
            Body::Colon { steps, .. } => steps,
            &Body::Intrinsic(foreign) => {
                let (foreign, stack) = (&self.program.foreigns[foreign], &mut self.model.stack);
                stack.truncate(stack.len().checked_sub(foreign.params.len())?);
                stack.extend(foreign.result.map(|_| 1));
                return Some(());
            }
            _ => return None,
        };
        let (began, mut own) = (self.cycles, ENTRY_CYCLES + u64::from(Step::Exit.cycles()));
        let mut at = 0;
        while let Some(&(step, _)) = steps.get(at).filter(|it| it.0 != Step::Exit) {
            let (cycles, jumps) = self.step(step)?;
            own += u64::from(cycles);
            at = if jumps { self.targets[word][at] } else { at + 1 };
        }
        self.cycles += own;
        let cost = &mut self.costs[word];
        (cost.calls, cost.own_cycles) = (cost.calls + 1, cost.own_cycles + own);
        (cost.cycles, cost.left) =
            (cost.cycles + self.cycles - began, self.model.stack.last().copied());
        Some(())
    }

    /// Returns its cycles, and whether it jumps.
    fn step(&mut self, step: Step) -> Option<(u32, bool)> {
        let Model { stack, returns, .. } = &mut self.model;
        match step {
            Step::Literal(number) => stack.push(number),
            Step::Constant(number) => stack.push(number.into()),
            Step::Address(word, offset) => {
                stack.push((self.data.offsets[word] as i32).wrapping_add(offset));
            }
            Step::Call(word) => return self.call(word).map(|()| (0, false)),
            Step::Primitive(Execute) => {
                let word = Word::new(stack.pop()?.try_into().ok()?);
                self.call(word)?;
            }
            Step::Primitive(primitive) => {
                let before =
                    stack.last_chunk().copied().unwrap_or([0, *stack.last().unwrap_or(&0)]);
                self.model.run(primitive)?;
                let cycles = cycles(primitive, before, self.model.stack.last().copied());
                return Some((cycles, false));
            }
            Step::If | Step::While | Step::Until => {
                return stack.pop().map(|flag| if flag == 0 { (70, true) } else { (68, false) });
            }
            Step::Of => {
                let matches = stack.pop()? == *stack.last()?;
                stack.truncate(stack.len() - usize::from(matches));
                return Some(if matches { (90, false) } else { (94, true) });
            }
            Step::Do => returns.extend(stack.drain(stack.len().checked_sub(2)?..)),
            Step::Loop | Step::PlusLoop => {
                let by = if step == Step::Loop { 1 } else { stack.pop()? };
                let [limit, index] = returns.last_chunk_mut()?;
                *index = index.wrapping_add(by);
                let repeats = (index < limit) == (by >= 0);
                returns.truncate(returns.len() - if repeats { 0 } else { 2 });
                let extra = if by < 0 { 2 } else { 0 } + if repeats { 0 } else { 14 };
                return Some((step.cycles() + extra, repeats));
            }
            Step::EndCase => _ = stack.pop()?,
            Step::Fault(_) => return None,
            Step::Else | Step::Repeat | Step::Again | Step::EndOf => {
                return Some((step.cycles(), true));
            }
            Step::Exit | Step::Then | Step::Begin | Step::Case => {}
        }
        Some((self.threaded.cycles(step), false))
    }
}

/// A primitive's cycles, given the two top cells before it and the top cell after it.
fn cycles(primitive: Primitive, [second, top]: [i32; 2], result: Option<i32>) -> u32 {
    let (usual, is_true) = (primitive.cycles(), result != Some(0));
    let count = |cell: i32| cell.max(0) as u32;
    // It is a fit to nine measured counts. Whole runs of 32 bytes are much the quickest.
    let filling = |cell: i32| 250 + count(cell) / 32 * 100 + count(cell) % 32 * 17;
    match primitive {
        Equal | Less | Greater | IsZero | IsNegative | IsPositive => {
            if is_true {
                usual + 3
            } else {
                usual - 3
            }
        }
        CopyIfTrue if !is_true => 60,
        Scale if top < 0 => 108 + 2 * (top.unsigned_abs() % 64),
        Scale => 96 + 2 * (count(top) % 64),
        Roll => 274 + 40 * count(top),
        Move => 88 + 30 * count(top),
        Fill => filling(second),
        Erase => filling(top) - 40,
        _ => usual,
    }
}

/// Where each step that may jump goes on.
fn targets(steps: Vec<Step>) -> Vec<usize> {
    use Step::*;
    let (mut targets, mut open) = (vec![0; steps.len()], Vec::new());
    for (at, step) in steps.iter().enumerate() {
        if matches!(step, Else | Then | EndOf | Repeat) {
            targets[open.pop().expect("control words nest")] = at + 1;
        }
        match step {
            If | Else | While | Of | EndOf | Begin | Do | Case => open.push(at),
            Until | Repeat | Again | Loop | PlusLoop => {
                targets[at] = open.pop().expect("control words nest") + 1;
            }
            EndCase => {
                while let Some(arm) = open.pop().filter(|&arm| steps[arm] != Case) {
                    targets[arm] = at + 1;
                }
            }
            _ => {}
        }
    }
    targets
}
