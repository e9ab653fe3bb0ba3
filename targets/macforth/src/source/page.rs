//! Lays words out in lines that fit a screen.

use crate::primitive::Primitive::*;
use crate::threaded::{Origin, Step, Threaded};
use itertools::Itertools;

/// A screen's last column touches the next line's first, so it stays blank.
pub const WIDTH: usize = 63;
const INDENT: usize = 3;
const COMMENT_WIDTH: usize = WIDTH - INDENT - 4;
/// Deeper nesting is not shown, so that the longest phrase still fits.
const DEEPEST: usize = 9;

/// Someone else's text, made fit for a comment or a string of at most `width` characters.
pub fn quoted(text: &str, width: usize) -> String {
    let safe = text.split_whitespace().join(" ");
    let safe = safe.chars().map(|c| match c {
        '(' => '[',
        ')' => ']',
        '"' => '\'',
        ' '..='~' => c,
        _ => '?',
    });
    let safe: String = safe.collect();
    if safe.len() <= width { safe } else { format!("{}..", &safe[..width - 2]) }
}

pub fn comment(text: &str) -> String {
    format!("( {} )", quoted(text, COMMENT_WIDTH))
}

/// As many lines of comment as the words need.
pub fn comments<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let lines = words.map(String::from).coalesce(|line, word| {
        let fits = line.len() + word.len() < COMMENT_WIDTH;
        if fits { Ok(format!("{line} {word}")) } else { Err((line, word)) }
    });
    lines.map(|line| comment(&line)).join("\n")
}

#[derive(Default)]
pub struct Page {
    pub text: String,
    line: String,
    depth: usize,
    /// The line starts with the step of a `+LOOP`.
    has_step: bool,
}

impl Page {
    /// Adds words that must stay on one line.
    pub fn phrase(&mut self, phrase: &str) {
        self.make_room(phrase.len());
        let indent = (self.depth.min(DEEPEST) * INDENT).min(WIDTH - phrase.len());
        let gap = if self.line.is_empty() { indent } else { 1 };
        self.line.extend(std::iter::repeat_n(' ', gap).chain(phrase.chars()));
    }

    pub fn own_line(&mut self, line: &str) {
        self.end_line();
        self.phrase(line);
        self.end_line();
    }

    fn make_room(&mut self, width: usize) {
        if self.line.len() + 1 + width > WIDTH {
            self.end_line();
        }
    }

    pub fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.text.extend(self.line.drain(..).chain(['\n']));
        }
    }

    /// Starts a definition. What follows is indented if it needs more lines.
    pub fn heading(&mut self, heading: &str, effect: &str) {
        self.end_line();
        self.depth = 0;
        self.phrase(heading);
        self.depth = 1;
        self.phrase(&comment(effect));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.end_line();
        self.text.extend(["\n", text, if text.is_empty() { "" } else { "\n" }]);
    }

    /// Prints a colon definition's steps, with a line for each statement and each control word.
    pub fn steps(&mut self, threaded: &Threaded, steps: &[(Step, Origin)]) {
        let text = |steps: &[(Step, Origin)]| {
            steps.iter().map(|&it| threaded.numbers.text(&threaded.words, it)).join(" ")
        };
        if steps.len() > WIDTH || self.line.len() + text(steps).len() + 5 > WIDTH {
            self.end_line();
        } else {
            self.line.push_str("  ");
            return self.phrase(format!("{} ;", text(steps)).trim_start());
        }
        let mut rest = steps;
        while let [first @ (step, _), others @ ..] = rest {
            let room = WIDTH - self.depth.min(DEEPEST) * INDENT;
            let short = flat_structure(rest).filter(|&flat| text(flat).len() <= room);
            match short {
                Some(flat) => {
                    if matches!(step, Step::Begin) {
                        self.end_line();
                    }
                    self.phrase(&text(flat));
                    self.end_line();
                }
                None => {
                    let ending = if bound(rest).len() == rest.len() { " ;" } else { "" };
                    self.make_room(text(bound(rest)).len() + ending.len());
                    self.step(threaded, *first, others.first().map(|it| it.0));
                }
            }
            rest = &rest[short.map_or(1, <[_]>::len)..];
        }
        if self.line.is_empty()
            && self.text.lines().next_back().is_some_and(|it| it.len() + 2 <= WIDTH)
        {
            self.text.insert_str(self.text.len() - 1, " ;");
        } else {
            self.phrase(";");
        }
    }

    fn step(&mut self, threaded: &Threaded, (step, origin): (Step, Origin), next: Option<Step>) {
        use Step::*;
        // The step of a `+LOOP` shares its line.
        let is_step = next == Some(PlusLoop)
            && matches!(step, Literal(_) | Constant(_) | Primitive(OuterIndex));
        let closes = is_step
            || (step == PlusLoop && !std::mem::take(&mut self.has_step))
            || matches!(
                step,
                Else | Then | Until | While | Repeat | Again | Loop | EndOf | EndCase
            );
        let opens = matches!(step, If | Else | Begin | While | Do | Case | Of);
        if closes || step == Begin {
            self.end_line();
        }
        self.depth -= usize::from(closes);
        self.phrase(&threaded.numbers.text(&threaded.words, (step, origin)));
        self.depth += usize::from(opens);
        let stores = step.stores();
        let gives_nothing =
            matches!(step, Call(word) if threaded.words[word].effect.ends_with("--"));
        self.has_step = is_step;
        let has_closed = step == PlusLoop || (closes && !is_step);
        if opens || has_closed || ((stores || gives_nothing) && next != Some(Exit)) {
            self.end_line();
        }
    }
}

/// The first steps that belong on one line: an address or a number, and the words that take it.
fn bound(steps: &[(Step, Origin)]) -> &[(Step, Origin)] {
    use Step::*;
    let count = match *steps {
        [(Address(..), _), (Primitive(Add | AddIndex), _), (Primitive(_), _), ..] => 3,
        [(Address(..) | Literal(_) | Constant(_), _), (Primitive(_), _), ..] => 2,
        _ => 1,
    };
    &steps[..count]
}

/// The control structure at the start of `steps`, if it is short and holds no other.
fn flat_structure(steps: &[(Step, Origin)]) -> Option<&[(Step, Origin)]> {
    use Step::*;
    const LONGEST: usize = 16;
    let is_inside =
        |step: Step| !step.is_control() || matches!(step, Else | While | Exit | Fault(_));
    let end = 1 + steps[1..].iter().take(LONGEST).position(|it| !is_inside(it.0))?;
    let is_pair = matches!(
        (steps[0].0, steps[end].0),
        (If, Then) | (Of, EndOf) | (Do, Loop | PlusLoop) | (Begin, Until | Repeat | Again)
    );
    is_pair.then(|| &steps[..=end])
}
