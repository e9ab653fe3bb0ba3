//! Input files: which keys are down in each tick.

use crate::Report;
use itertools::Itertools;
use std::path::Path;
use terzet_backend::{Key, Keys};

const SHAPE: &str =
    "a line is a number of ticks and the keys that are down in them, such as `20 right a`";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replay {
    /// Keys, and for how many ticks they are down.
    runs: Vec<(u32, Keys)>,
}

impl Replay {
    pub fn read(path: impl AsRef<Path>) -> Result<Replay, Report> {
        let path = path.as_ref();
        Replay::parse(
            path,
            &std::fs::read_to_string(path).map_err(|error| Report::io("read", path, error))?,
        )
    }

    fn parse(path: &Path, text: &str) -> Result<Replay, Report> {
        let text = text.trim_start_matches('\u{FEFF}');
        let wrong = |word: &str, message: &str, help: &str| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            Report::in_file(path, text, start..start + word.len(), message, help)
        };
        let key = |word: &str| {
            Key::ALL.into_iter().find(|key| key.name().eq_ignore_ascii_case(word)).ok_or_else(
                || {
                    let help =
                        format!("the keys are {}", Key::ALL.map(Key::name).iter().join(", "));
                    wrong(word, "there is no key of this name", &help)
                },
            )
        };
        let mut runs = Vec::new();
        for line in text.split(['\n', '\r']) {
            let mut words = line.split_once('#').map_or(line, |(code, _)| code).split_whitespace();
            if let Some(count) = words.next() {
                let ticks =
                    count.parse().map_err(|_| wrong(count, "expected a number of ticks", SHAPE))?;
                runs.push((ticks, words.map(key).try_collect()?));
            }
        }
        Ok(Replay { runs })
    }

    pub fn ticks(&self) -> u64 {
        self.runs.iter().map(|run| u64::from(run.0)).sum()
    }

    /// The keys of each tick in turn.
    pub fn keys(&self) -> impl Iterator<Item = Keys> + '_ {
        self.runs.iter().flat_map(|&(ticks, keys)| std::iter::repeat_n(keys, ticks as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Replay, Report> {
        Replay::parse(Path::new("walk.input"), text)
    }

    #[test]
    fn reads_a_file_as_people_save_it() {
        let replay = parse("\u{FEFF}# caf\u{E9}\r\n2\tRight a # go\r\n\r\n1").unwrap();
        let held = Keys::from_iter([Key::Right, Key::A]);
        assert_eq!(replay.keys().collect_vec(), [held, held, Keys::default()]);
    }

    #[test]
    fn names_the_place_of_a_mistake() {
        let message = parse("1 up\n2 rihgt\n").unwrap_err().to_string();
        assert!(message.contains("walk.input:2:3") && message.contains("left, right"), "{message}");
    }
}
