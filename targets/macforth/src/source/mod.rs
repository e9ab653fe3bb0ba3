//! The threaded program as source for MacForth: a text file, and the same lines as a blocks file.

mod code;
mod limits;
mod page;
mod tables;
mod toolbox;

use crate::kernel::Intrinsic;
use crate::threaded::{Body, Definition, Step, Threaded, Word};
use itertools::Itertools;
use page::{Page, WIDTH, comment, comments, quoted};
use terzet_backend::{BuildError, SourceLines, Usage};
use terzet_ir::{Program, Span};

const SCREEN_LINES: usize = 16;
/// What a disk holds beside the Finder's own file.
const LONGEST_FILE: usize = 390 * 1024;
/// What a window's title bar, and a line of source, have room for.
const LONGEST_TITLE: usize = 31;

pub struct Source {
    pub text: String,
    /// The data fork of a `BLKS` file.
    pub blocks: Vec<u8>,
    /// MacForth's limits, which the program keeps within.
    pub usage: Vec<Usage>,
}

pub fn write(
    name: &str,
    threaded: &Threaded,
    program: &Program,
    sources: &dyn SourceLines,
) -> Result<Source, BuildError> {
    let title = quoted(name, LONGEST_TITLE);
    let start = &threaded.words[threaded.start].name;
    let has_window = toolbox::paragraphs(borrowed_names(threaded, program))
        .iter()
        .any(|it| it.contains(toolbox::WINDOW));
    let mut launch =
        if has_window { toolbox::launch_in_window(&title, start) } else { start.clone() };
    let borrowed =
        toolbox::paragraphs(borrowed_names(threaded, program).chain(launch.split_whitespace()))
            .join("\n\n");
    // Room is counted for every word that the program may turn out to need.
    let for_room = [toolbox::ROOM, toolbox::MORE_TOKENS, toolbox::MORE_RETURNS, toolbox::DEEPLY];
    let code = code_words(threaded, program);
    let before = format!("{} {borrowed} {code}", toolbox::paragraphs(for_room).join(" "));
    let held_bytes = if has_window { limits::HANDLER_BYTES } else { limits::LOADING_BYTES };
    let room = limits::check(threaded, &before, &launch, held_bytes)?;
    let making_room = toolbox::paragraphs([toolbox::ROOM]).concat();
    let more_tokens =
        room.more_tokens.map(|(_, bytes)| format!("{bytes} {}", toolbox::MORE_TOKENS));
    let more_returns = room.return_bytes.map(|bytes| format!("{bytes} {}", toolbox::MORE_RETURNS));
    // An activate event moves to the new return stack by itself.
    if more_returns.is_some() && !has_window {
        launch = format!("FIND {start} {}", toolbox::DEEPLY);
    }
    let commands = more_tokens.iter().chain(&more_returns).chain([&launch]);
    let wanted =
        borrowed_names(threaded, program).chain(commands.flat_map(|it| it.split_whitespace()));
    let borrowed = toolbox::paragraphs(wanted).join("\n\n");

    let mut page = Page::default();
    page.phrase(&comment(&format!("{title}, compiled by Terzet")));
    page.paragraph("FORTH DEFINITIONS DECIMAL");
    page.paragraph(&format!(
        "{making_room}\n{} {} {}",
        room.object_bytes,
        room.name_bytes,
        toolbox::ROOM
    ));
    page.paragraph(&borrowed);
    page.paragraph(&code);
    let mut was_brief = false;
    for (word, definition) in &threaded.words {
        if let Some(command) =
            more_tokens.as_ref().filter(|_| room.more_tokens.is_some_and(|it| it.0 == word))
        {
            page.paragraph(command);
        }
        if word.as_u32() == 0 {
            page.paragraph(&constants(threaded));
        }
        if matches!(definition.body, Body::Intrinsic(_)) {
            continue;
        }
        let is_brief = !matches!(definition.body, Body::Colon { .. });
        if !(is_brief && was_brief) {
            let span = if is_brief { Span::default() } else { definition.span };
            page.paragraph(&introduction(sources, span));
        }
        print(&mut page, threaded, program, word);
        was_brief = is_brief;
    }
    page.paragraph(&more_returns.into_iter().chain([launch]).join("\n"));
    let text = page.text.lines().dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n") + "\n";
    let blocks = Some(blocks(&text))
        .filter(|it| it.len() <= LONGEST_FILE)
        .unwrap_or_else(|| blocks(&run_on(&text)));
    Ok(Source { blocks, text, usage: room.usage })
}

/// Joins lines wherever they fit, for a source that would otherwise overfill a disk.
fn run_on(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|it| !it.is_empty()).map(String::from);
    let join = |a: String, b: String| {
        if a.len() + b.len() < WIDTH { Ok(format!("{a} {b}")) } else { Err((a, b)) }
    };
    lines.coalesce(join).join("\n")
}

/// The variants of one enum stand together, in order.
fn constants(threaded: &Threaded) -> String {
    let constants = threaded.numbers.constants.iter();
    let sorted = constants
        .sorted_by_key(|((name, value), _)| (name.split_once('.').map(|it| (it.0, value)), name));
    sorted.map(|((_, value), name)| format!("{value} {} {name}", toolbox::CONSTANT)).join("\n")
}

fn code_words(threaded: &Threaded, program: &Program) -> String {
    let word = |Definition { name, effect, body, .. }: &Definition| {
        let Body::Intrinsic(foreign) = *body else { return None };
        code::definition(name, effect, Intrinsic::declared_as(&program.foreigns[foreign])?)
    };
    threaded.words.values().filter_map(word).join("\n\n")
}

/// The comment that stands above a function in its source, and where that is.
fn introduction(sources: &dyn SourceLines, span: Span) -> String {
    let Some(own) = sources.line(span) else { return String::new() };
    let earlier = (0..span.start).rev().map(|start| Span::new(span.file, start, span.end));
    let above = earlier.filter_map(|span| sources.line(span)).dedup_by(|a, b| a.number == b.number);
    let above = above.filter(|line| line.number < own.number && !line.text.starts_with('@'));
    let remarks = above.map_while(|line| line.text.strip_prefix("//")).collect_vec();
    let place = format!("{}:{}", own.file, own.number);
    comments(remarks.into_iter().rev().chain([&*place]).flat_map(str::split_whitespace))
}

/// The names that the program takes from the toolbox.
fn borrowed_names<'a>(
    threaded: &'a Threaded,
    program: &'a Program,
) -> impl Iterator<Item = &'a str> {
    let tables =
        threaded.words.keys().flat_map(|word| tables::borrowed_names(threaded, program, word));
    let constants = (!threaded.numbers.constants.is_empty()).then_some(toolbox::CONSTANT);
    let others = threaded.words.iter().filter_map(|(word, definition)| match &definition.body {
        _ if threaded.literals.contains(&word) => Some(toolbox::HOT),
        Body::Intrinsic(_) => Some(definition.name.as_str()),
        Body::Colon { steps, .. } => {
            steps.iter().any(|it| matches!(it.0, Step::Fault(_))).then_some(toolbox::FAULT)
        }
        _ => None,
    });
    others.chain(tables).chain(constants)
}

fn print(page: &mut Page, threaded: &Threaded, program: &Program, word: Word) {
    let Definition { name, effect, body, .. } = &threaded.words[word];
    let heading = match body {
        Body::Colon { .. } => format!(": {name}"),
        Body::Variable { bytes: 4 } => format!("VARIABLE {name}"),
        Body::Part { of, offset } => {
            format!("{} {offset} + CONSTANT {name}", threaded.words[*of].name)
        }
        _ => format!("CREATE {name}"),
    };
    page.heading(&heading, effect);
    match body {
        Body::Colon { steps, .. } => page.steps(threaded, steps),
        Body::Variable { bytes: 4 } | Body::Part { .. } => {}
        Body::Intrinsic(_) | Body::Code { .. } => unreachable!("the source has no such word"),
        Body::Variable { bytes } => page.phrase(&format!("{bytes} ALLOT")),
        Body::Table { .. } => tables::print(page, threaded, program, word),
        Body::Tokens(words) => words
            .iter()
            .for_each(|&word| page.phrase(&format!("FIND {} W,", threaded.words[word].name))),
    }
    if threaded.literals.contains(&word) {
        page.phrase(toolbox::HOT);
    }
}

/// Screen 0 cannot be loaded, so it only names the program. Each later screen loads the next, and
/// starts at a paragraph unless that is longer than a screen.
fn blocks(text: &str) -> Vec<u8> {
    let mut screens: Vec<Vec<&str>> = vec![text.lines().take(1).collect(), Vec::new()];
    for paragraph in text.split("\n\n") {
        let mut lines = paragraph.lines().count();
        for line in paragraph.lines() {
            let wanted =
                Some(std::mem::replace(&mut lines, 1)).filter(|&lines| lines < SCREEN_LINES);
            let last = screens.len() - 1;
            if screens[last].len() + wanted.unwrap_or(1) >= SCREEN_LINES {
                screens[last].resize(SCREEN_LINES - 1, "");
                screens[last].push("-->");
                screens.push(vec![line]);
            } else {
                screens[last].push(line);
            }
        }
    }
    let lines =
        screens.into_iter().flat_map(|screen| screen.into_iter().pad_using(SCREEN_LINES, |_| ""));
    lines.flat_map(|line| format!("{line:WIDTH$} ").into_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_keeps_its_text_from_the_interpreter() {
        assert_eq!(comment("f(x) ABORT\t\"é\"\r\nBYE"), "( f[x] ABORT '?' BYE )");
        let long = comment(&"é)".repeat(100));
        assert!(long.len() <= WIDTH && long.ends_with(".. )") && long.matches(')').count() == 1);
    }

    #[test]
    fn screens_hold_every_line_and_load_each_other() {
        let line = |number: usize| format!("{number:063}");
        let paragraphs = [0..1, 1..11, 11..21, 21..61].map(|lines| lines.map(line).join("\n"));
        let bytes = blocks(&paragraphs.join("\n\n"));
        let lines: Vec<&str> = bytes.chunks(64).map(|it| str::from_utf8(it).unwrap()).collect();
        assert!(lines.iter().all(|line| line.ends_with(' ')));
        let screens: Vec<&[&str]> = lines.chunks(SCREEN_LINES).skip(1).collect();
        let goes_on = screens.iter().map(|screen| screen[SCREEN_LINES - 1].trim() == "-->");
        assert_eq!(goes_on.collect_vec(), [true, true, true, true, false]);
        assert_eq!(screens[1][0].trim(), line(11));
        let loaded = screens.concat().into_iter().map(str::trim).filter(|it| it.len() == WIDTH);
        assert_eq!(loaded.collect_vec(), (0..61).map(line).collect_vec());
    }
}
