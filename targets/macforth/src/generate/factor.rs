//! Cuts a long word into words that each fit a screen.
//!
//! A run of statements can become a word if it changes nothing on the return stack, and if any `EXIT` in
//! it would have nothing left to skip. So runs are taken from the end, and inner ones first.

use super::dictionary::Dictionary;
use crate::primitive::Primitive::{self, *};
use crate::threaded::Step::{self, *};
use crate::threaded::{Body, Definition, Origin};
use std::ops::Range;
use terzet_ir::Func;

/// In characters, of which the end of a line counts for several. It is about 13 lines.
const LONGEST: usize = 720;
const LONGEST_PART: usize = 560;
const SHORTEST: usize = 130;
const LINE_END: usize = 26;
/// Deeper structures stay as they are.
const DEEPEST: usize = 200;

type Steps = Vec<(Step, Origin)>;

struct Factoring<'d, 'p> {
    dictionary: &'d mut Dictionary<'p>,
    name: &'d str,
    func: Option<Func>,
}

impl Dictionary<'_> {
    /// Defines the parts, and gives what is left of the word.
    pub(super) fn factor(&mut self, name: &str, func: Option<Func>, steps: Steps) -> Steps {
        Factoring { dictionary: self, name, func }.shorten(steps, true, LONGEST, 0)
    }
}

fn nesting(step: Step) -> isize {
    match step {
        If | Begin | Do | Case => 1,
        Then | Until | Repeat | Again | Loop | PlusLoop | EndCase => -1,
        _ => 0,
    }
}

/// The runs between the control words of the outermost structures.
fn arms(steps: &[(Step, Origin)]) -> Vec<Range<usize>> {
    let (mut depth, mut start, mut arms) = (0, 0, Vec::new());
    for (at, &(step, _)) in steps.iter().enumerate() {
        if depth == 1 && (nesting(step) < 0 || matches!(step, Else | While | Of | EndOf)) {
            arms.push(start..at);
            start = at + 1;
        }
        start = if depth == 0 { at + 1 } else { start };
        depth += nesting(step);
    }
    arms
}

/// How many cells of the return stack it reads that it has not put there, unless it changes one.
fn borrowed_cells(steps: &[(Step, Origin)]) -> Option<isize> {
    let change = |step: Step| match step {
        Step::Primitive(ToReturn | CopyToReturn) => (0, 1),
        Step::Primitive(FromReturn | DropReturn) => (1, 0),
        Do => (0, 2),
        Loop | PlusLoop => (2, 0),
        _ => (0, 0),
    };
    let reading = |step: Step| match step {
        Step::Primitive(OuterIndex) => (3, 3),
        Step::Primitive(it) if matches!(it, FetchReturn | Index) || it.parts().is_some() => (1, 1),
        _ => change(step),
    };
    simulate(steps, |step| Some(change(step))).filter(|&effect| effect == (0, 0))?;
    Some(simulate(steps, |step| Some(reading(step)))?.0)
}

/// The cells that a run takes from a stack and gives to it, if all its paths agree.
fn simulate(
    steps: &[(Step, Origin)],
    effect: impl Fn(Step) -> Option<(isize, isize)>,
) -> Option<(isize, isize)> {
    // No path is `None`. Each open structure has the path that skips its arm, and those that leave it.
    let (mut depth, mut lowest, mut exits, mut open) = (Some(0), 0, None, Vec::new());
    let join = |a: Option<isize>, b: Option<isize>| {
        a.zip(b).is_none_or(|(a, b)| a == b).then_some(a.or(b))
    };
    for &(step, _) in steps {
        let (takes, gives) = effect(step)?;
        lowest = lowest.min(depth.map_or(0, |it| it - takes));
        let before = depth;
        depth = depth.map(|it| it - takes + gives);
        match step {
            Exit => exits = join(exits, depth.take())?,
            Fault(_) => depth = None,
            If | Case => open.push((depth.filter(|_| step == If), None)),
            Begin | Do => open.push((None, None)),
            // The selector stays on the path that skips the arm.
            Of => {
                open.last_mut()?.0 = depth.zip(before).map(|(after, before)| (after + before) / 2)
            }
            While => open.last_mut()?.1 = depth,
            Else | EndOf => {
                let (skipping, leaving) = open.last_mut()?;
                (*leaving, depth) = (join(*leaving, depth)?, skipping.take());
            }
            Repeat | Again => depth = open.pop()?.1,
            _ if nesting(step) < 0 => {
                let (skipping, leaving) = open.pop()?;
                depth = join(join(skipping, leaving)?, depth)?;
            }
            _ => {}
        }
    }
    Some((-lowest, join(exits, depth)?.unwrap_or(lowest) - lowest))
}

/// Of a stack comment that has one outcome.
fn arity(effect: &str) -> Option<(isize, isize)> {
    let (before, after) = effect.split_once("--").filter(|_| !effect.contains(['|', '.']))?;
    Some([before, after].map(|it| it.split_whitespace().count() as isize).into())
}

impl Factoring<'_, '_> {
    fn ends_statement(&self, step: Step) -> bool {
        let gives_nothing =
            matches!(step, Call(it) if self.dictionary.words[it].effect.ends_with("--"));
        gives_nothing || step.stores() || nesting(step) < 0
    }

    fn length(&self, steps: &[(Step, Origin)]) -> usize {
        let Dictionary { words, numbers, .. } = &*self.dictionary;
        let length = |&step: &(Step, Origin)| {
            let ends_line = self.ends_statement(step.0) || step.0.is_control();
            numbers.text(words, step).len() + if ends_line { LINE_END } else { 1 }
        };
        steps.iter().map(length).sum()
    }

    fn statements(&self, steps: Steps) -> Vec<Steps> {
        let (mut depth, mut statements) = (0, vec![Vec::new()]);
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            depth += nesting(step.0);
            statements.last_mut().expect("there is one").push(step);
            let goes_on = |next: &(Step, Origin)| next.0 == Exit || self.ends_statement(next.0);
            if depth == 0
                && self.ends_statement(step.0)
                && steps.peek().is_some_and(|it| !goes_on(it))
            {
                statements.push(Vec::new());
            }
        }
        statements
    }

    /// `is_last` means that the word ends where the steps do.
    fn shorten(&mut self, steps: Steps, is_last: bool, room: usize, depth: usize) -> Steps {
        if self.length(&steps) <= room || depth > DEEPEST {
            return steps;
        }
        let is_last = is_last || steps.last().is_some_and(|it| it.0 == Exit);
        let mut statements = self.statements(steps);
        let count = statements.len();
        for (number, statement) in statements.iter_mut().enumerate() {
            self.shorten_arms(statement, is_last && number + 1 == count, depth);
        }
        let mut length: usize = statements.iter().map(|it| self.length(it)).sum();
        // What is done, from the end.
        let mut done: Vec<Steps> = Vec::new();
        while length > room && !statements.is_empty() {
            let Some(start) = self.longest_run(&statements, is_last && done.is_empty()) else {
                done.extend(statements.pop());
                continue;
            };
            let run = statements.split_off(start).concat();
            length -= self.length(&run);
            let call = self.define(run);
            length += self.length(&call);
            // Only with this call can the statements before it exit from a word of their own.
            let exits = statements.last().is_some_and(|it| it.iter().any(|it| it.0 == Exit));
            if exits && is_last && done.is_empty() { &mut statements } else { &mut done }
                .push(call);
        }
        statements.into_iter().chain(done.into_iter().rev()).flatten().collect()
    }

    /// Makes the longest arms shorter, until the statement fits a word.
    fn shorten_arms(&mut self, statement: &mut Steps, is_last: bool, depth: usize) {
        let mut length = self.length(statement);
        let mut arms: Vec<_> = arms(statement).into_iter().map(|arm| (arm, None)).collect();
        let mut order: Vec<_> = (0..arms.len()).collect();
        order.sort_by_cached_key(|&arm| {
            std::cmp::Reverse(self.length(&statement[arms[arm].0.clone()]))
        });
        let is_choice = statement.last().is_some_and(|it| matches!(it.0, Then | EndCase));
        for arm in order {
            if length <= LONGEST_PART {
                break;
            }
            let (range, shorter) = &mut arms[arm];
            let ends_word =
                is_last && is_choice && matches!(statement[range.end].0, Else | Then | EndOf);
            let old = self.length(&statement[range.clone()]);
            let room = old.saturating_sub(length - LONGEST_PART);
            let new = self.shorten(statement[range.clone()].to_vec(), ends_word, room, depth + 1);
            length = length - old + self.length(&new);
            *shorter = Some(new);
        }
        for (range, shorter) in arms.into_iter().rev() {
            shorter.into_iter().for_each(|new| drop(statement.splice(range.clone(), new)));
        }
    }

    /// Where the longest run at the end starts that is fit to be a word.
    fn longest_run(&self, statements: &[Steps], may_exit: bool) -> Option<usize> {
        let (mut length, mut best) = (0, None);
        for (start, statement) in statements.iter().enumerate().rev() {
            length += self.length(statement);
            let exits = statement.iter().any(|it| it.0 == Exit);
            if length > LONGEST_PART || exits && !may_exit {
                break;
            } else if length >= SHORTEST
                && borrowed_cells(&statements[start..].concat()).is_some_and(|it| it <= 1)
            {
                best = Some(start);
            }
        }
        best
    }

    /// Gives what stands in the run's place.
    fn define(&mut self, mut steps: Steps) -> Steps {
        let (origin, exit) =
            (Origin { spelling: None, ..steps[0].1 }, steps.pop_if(|it| it.0 == Exit));
        // A loop's index is passed to it, and stands on the return stack again while it runs.
        let takes_index = borrowed_cells(&steps) == Some(1);
        if takes_index {
            steps.insert(0, (ToReturn.into(), origin));
            steps.push((DropReturn.into(), origin));
        }
        let words = &self.dictionary.words;
        // It is named after the last variable that it sets, or else the first word that it names.
        let stored = steps.windows(2).rev().find_map(|pair| match [pair[0].0, pair[1].0] {
            [Address(word, _), store] if store.stores() => Some(word),
            _ => None,
        });
        let named = steps.iter().find_map(|it| match it.0 {
            Call(word) | Address(word, _) if !words[word].name.starts_with(self.name) => Some(word),
            _ => None,
        });
        let subject = stored.or(named).map_or("part", |word| &words[word].name);
        let subject = subject.strip_prefix(self.name).unwrap_or(subject);
        let subject = subject.rsplit(['-', '.']).next().unwrap_or(subject);
        let name = self.dictionary.names.fresh(&format!("{} {subject}", self.name));
        let effect = match simulate(&steps, |step| self.effect(step)) {
            Some((takes, gives)) => {
                format!("{}--{}", "n ".repeat(takes as usize), " n".repeat(gives as usize))
            }
            None => ".. -- ..".into(),
        };
        let body = Body::Colon { func: self.func, steps };
        let word = self.dictionary.words.push(Definition { name, effect, body, span: origin.span });
        let call = takes_index.then_some(Index.into()).into_iter().chain([Call(word)]);
        call.map(|step| (step, origin)).chain(exit).collect()
    }

    /// On the data stack.
    fn effect(&self, step: Step) -> Option<(isize, isize)> {
        Some(match step {
            Step::Primitive(Pick) => (4, 4),
            Step::Primitive(CopyIfTrue | Roll | Execute) => return None,
            Step::Primitive(primitive) => arity(Primitive::effect(primitive))?,
            Call(word) => arity(&self.dictionary.words[word].effect)?,
            Literal(_) | Constant(_) | Address(..) => (0, 1),
            If | While | Until | PlusLoop | EndCase => (1, 0),
            Do | Of => (2, 0),
            _ => (0, 0),
        })
    }
}
