//! The words that tie a program to MacForth: room, faults, and the layer's intrinsics.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// Paragraphs of definitions. Each uses only those before it.
static TOOLBOX: LazyLock<Vec<String>> =
    LazyLock::new(|| split_paragraphs(include_str!("toolbox.4th")));
const DEFINERS: [&str; 6] = [":", "CREATE", "VARIABLE", "NEW.WINDOW", "MT", "W>MT"];

pub const ROOM: &str = "mac.room";
pub const MORE_TOKENS: &str = "mac.more.tokens";
pub const MORE_RETURNS: &str = "mac.more.returns";
pub const DEEPLY: &str = "mac.deeply";
pub const HOT: &str = "mac.hot";
pub const CONSTANT: &str = "mac.constant";
pub const FAULT: &str = "mac.fault";
pub const WINDOW: &str = "mac.window";

fn split_paragraphs(text: &str) -> Vec<String> {
    text.lines().join("\n").split("\n\n").map(String::from).collect()
}

/// The names that some Forth text defines.
pub fn defined(text: &str) -> impl Iterator<Item = &str> {
    let pairs = text.split_whitespace().zip(text.split_whitespace().skip(1));
    pairs.filter(|(word, name)| DEFINERS.contains(word) && name.starts_with("mac.")).map(|it| it.1)
}

/// The paragraphs that define these names, and those that they use in turn.
pub fn paragraphs<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'static str> {
    let mut wanted: FxHashSet<&str> = names.into_iter().collect();
    let mut found = Vec::new();
    for paragraph in TOOLBOX.iter().rev().map(String::as_str) {
        if defined(paragraph).any(|name| wanted.contains(name)) {
            wanted.extend(paragraph.split_whitespace());
            found.insert(0, paragraph);
        }
    }
    found
}

/// No less than the object space that some Forth text takes.
pub fn object_bytes(text: &str) -> u32 {
    /// What a window's record takes.
    const WINDOW_BYTES: u32 = 256;
    let pairs = text.split_whitespace().zip(text.split_whitespace().skip(1));
    let sizes = pairs.map(|(word, next)| match (word.parse::<u32>(), next) {
        (Ok(bytes), "ALLOT") => bytes,
        _ if word == "NEW.WINDOW" => WINDOW_BYTES,
        _ => 4,
    });
    sizes.sum()
}

/// An activate event empties MacForth's stacks, so a game has to run inside its handler.
/// When the Finder has opened the source, MacForth brings its console forward after loading it, so
/// the event must be taken before then.
pub fn launch_in_window(title: &str, start: &str) -> String {
    format!(
        "\
( The game starts afresh whenever its window comes forward )
: mac.activate ( flag -- )
   IF
      mac.window WINDOW GINIT mac.arrow.cursor
      {start}
      BEGIN mac.handle.events AGAIN
   THEN HUSH ;
CREATE mac.title ( -- string )
   ,\" {title}\"
mac.title mac.window W.TITLE
mac.window ON.ACTIVATE mac.activate
mac.window ADD.WINDOW mac.handle.events"
    )
}

#[test]
fn a_checkout_with_crlf_has_the_same_paragraphs() {
    let text = TOOLBOX.join("\n\n") + "\n";
    assert!(TOOLBOX.len() > 1 && split_paragraphs(&text.replace('\n', "\r\n")) == *TOOLBOX);
}
