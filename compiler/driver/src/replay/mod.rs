//! Input files: what the players do in each tick.

mod words;

use crate::{Built, FileSystem, Report};
use itertools::Itertools;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use terzet_backend::{DesktopInput, Display, Input, Name};
use terzet_ir::art::Canvas;
use words::Mistake;

const SHAPE: &str =
    "a line is a number of ticks and the keys that are down in them, such as `20 right a`";
const SEED: &str = "seed";

#[derive(Clone, Debug, Default)]
pub struct Replay {
    pub seed: Option<u16>,
    runs: Vec<Run>,
    /// The file and its text, and where that names places.
    source: (PathBuf, String),
    places: Vec<((Name, u8), Range<usize>)>,
}

#[derive(Clone, Debug)]
struct Run {
    /// How many ticks have passed when it is over.
    end: u64,
    input: Input,
    remark: Option<String>,
}

fn range_of(word: &str, text: &str) -> Range<usize> {
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    start..start + word.len()
}

impl Replay {
    pub fn with_seed(seed: u16) -> Replay {
        Replay { seed: Some(seed), ..Replay::default() }
    }

    pub fn read(path: &Path, files: &dyn FileSystem) -> Result<Replay, Report> {
        Replay::parse(
            path,
            &files.read_text(path).map_err(|error| Report::io("read", path, error))?,
        )
    }

    pub fn parse(path: &Path, text: &str) -> Result<Replay, Report> {
        let text = text.trim_start_matches('\u{FEFF}');
        let mut replay = Replay { source: (path.into(), text.into()), ..Replay::default() };
        for line in text.split(['\n', '\r']) {
            replay.add_line(&words::split(line), text).map_err(|(word, message, help)| {
                Report::in_file(path, text, range_of(word, text), message, &help)
            })?;
        }
        Ok(replay)
    }

    fn add_line<'a>(&mut self, words: &[&'a str], text: &str) -> Result<(), Mistake<'a>> {
        match *words {
            [] => {}
            [word, ..] if word.eq_ignore_ascii_case(SEED) => {
                let wrong =
                    |message| (word, message, "a file may have one line such as `seed 7`".into());
                let seed = if let [_, number] = words { number.parse().ok() } else { None };
                let seed = seed.ok_or_else(|| wrong("expected a seed from 0 to 65535"))?;
                if self.seed.replace(seed).is_some() {
                    return Err(wrong("the seed has been given already"));
                }
            }
            [count, ref rest @ ..] => {
                let ticks: u32 = count
                    .parse()
                    .map_err(|_| (count, "expected a number of ticks", SHAPE.into()))?;
                let words::Line { mut input, typed, place } = words::read(rest)?;
                self.places.extend(input.desktop.place.zip(place.map(|it| range_of(it, text))));
                let Some((word, typed)) = typed else {
                    self.add(ticks, input);
                    return Ok(());
                };
                if ticks as usize != typed.len() {
                    let help = format!("make the line's number of ticks {}", typed.len());
                    return Err((word, "each character takes a tick", help));
                }
                for character in typed.bytes() {
                    input.desktop.typed = Some(character);
                    self.add(1, input);
                }
            }
        }
        Ok(())
    }

    /// Reads what follows the number in a line.
    pub fn parse_keys(text: &str) -> Result<Input, Report> {
        let mut line = words::read(&words::split(text)).map_err(|(word, message, help)| {
            Report::with_help(format!("{message}: `{word}`"), help)
        })?;
        let typed = line.typed.and_then(|it| it.1.bytes().next());
        line.input.desktop.typed = typed.or(line.input.desktop.typed);
        Ok(line.input)
    }

    /// Refuses the name of a place that the game lacks, and warns of what the machine cannot do.
    pub fn check(&self, built: &Built) -> Result<Option<Report>, Report> {
        let devices = &built.devices;
        if let Some((_, at)) = self.places.iter().find(|it| devices.middle_of(it.0).is_none()) {
            let help = match devices.place_names().join(", ") {
                names if names.is_empty() => "the game has no `Places`".into(),
                names => format!("it has {names}"),
            };
            let (path, text) = &self.source;
            return Err(Report::in_file(path, text, at.clone(), "there is no such place", &help));
        }
        let (own, is_host) = (built.target.appearance(), built.target.name() == crate::HOST.name());
        let has_desktop =
            own.display == Display::Desktop || is_host && devices.canvas != Canvas::Tube;
        let has_stick =
            own.display == Display::Vectors || is_host && devices.canvas != Canvas::Desk;
        let lacking = self.runs.iter().find_map(|Run { input, .. }| {
            if !has_desktop && input.desktop != DesktopInput::default() {
                return Some("no mouse, typing or menu bar, so that input is left out");
            }
            let is_analog = input.players.iter().any(|it| it.is_analog());
            (is_analog && !has_stick).then_some("no stick, so keys stand in for it")
        });
        Ok(lacking.map(|it| Report::warning(format!("here `{}` has {it}", built.target.name()))))
    }

    fn add(&mut self, ticks: u32, input: Input) {
        self.runs.push(Run { end: self.ticks() + u64::from(ticks), input, remark: None });
    }

    /// Adds a tick. It has a run to itself until the next, since it may still be amended.
    pub fn push(&mut self, input: Input) {
        if let [.., before, last] = &mut self.runs[..]
            && before.goes_on_as(last)
        {
            before.end = last.end;
            self.runs.pop();
        }
        self.add(1, input);
    }

    /// That of the tick that was pushed last.
    pub fn last_input(&mut self) -> Option<&mut Input> {
        self.runs.last_mut().map(|run| &mut run.input)
    }

    /// Puts a comment on the last tick.
    pub fn remark(&mut self, remark: String) {
        if let Some(run) = self.runs.last_mut() {
            run.remark = Some(remark);
        }
    }

    pub fn ticks(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }

    /// Ticks are counted from 0.
    pub fn input_in(&self, tick: u64) -> Option<Input> {
        self.runs.get(self.runs.partition_point(|run| run.end <= tick)).map(|run| run.input)
    }

    /// That of each tick in turn.
    pub fn inputs(&self) -> impl Iterator<Item = Input> + '_ {
        (0..).map_while(|tick| self.input_in(tick))
    }
}

/// The text of an input file.
impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# A line is a number of ticks and the keys that are down in them.")?;
        self.seed.iter().try_for_each(|seed| writeln!(f, "{SEED} {seed}"))?;
        let mut start = 0;
        for runs in self.runs.chunk_by(Run::goes_on_as) {
            let (first, end) = (&runs[0], runs[runs.len() - 1].end);
            let words = [(end - start).to_string()].into_iter().chain(words::write(first.input));
            let remark = first.remark.iter().map(|it| format!(" # {it}"));
            writeln!(f, "{}", words.chain(remark).format(" "))?;
            start = end;
        }
        Ok(())
    }
}

impl Run {
    fn goes_on_as(&self, next: &Run) -> bool {
        self.input == next.input && next.input.desktop.typed.is_none() && next.remark.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use terzet_backend::Key;

    fn parse(text: &str) -> Result<Replay, Report> {
        Replay::parse(Path::new("walk.input"), text)
    }

    #[test]
    fn reads_a_file_as_people_save_it() {
        let replay = parse("\u{FEFF}# caf\u{E9}\r\n2\tRight a # go\r\n\r\n1").unwrap();
        let held = Input::from_iter([Key::Right, Key::A]);
        assert_eq!(replay.inputs().collect_vec(), [held, held, Input::default()]);
    }

    #[test]
    fn mangled_files_are_read_or_refused_at_a_place() {
        let pieces = [
            "1",
            "0",
            "30",
            "4294967296",
            "-",
            "up",
            "A",
            "#",
            "\u{E9}",
            "\u{FEFF}",
            "\0",
            "\"",
            "type",
            "mouse",
            "a[]",
        ];
        let gaps = [" ", " ", "\t", "\n", "\r\n", "\r", "\u{A0}", "\u{2028}", ""];
        let mut read = 0;
        for seed in 0..2_000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let words = (0..rng.usize(1..6)).flat_map(|_| [rng.choice(pieces), rng.choice(gaps)]);
            match parse(&words.flatten().join("")) {
                Ok(replay) => read += usize::from(replay.inputs().next().is_some()),
                Err(report) => assert!(report.to_string().contains("walk.input:"), "seed {seed}"),
            }
        }
        assert!(read > 50, "only {read} were read");
    }

    #[test]
    fn what_is_written_is_read_again() {
        let lines = [
            "3 up two.left two.d",
            "2 a stick 90,-30 two.stick 0,64",
            "1 mouse -3,400 click",
            "1 mouse screen.tray[12]",
            r##"1 type "#""##,
            r#"1 type """""#,
            "1 backspace",
            r#"1 choose "New Game" document "say ""hi"" # 2""#,
        ];
        let replay = parse(&lines.join("\n")).unwrap();
        assert_eq!(replay.to_string().lines().skip(1).collect_vec(), lines);
        let document = replay.inputs().last().unwrap().desktop.document.unwrap();
        assert_eq!(&document, "say \"hi\" # 2");
        let typed =
            parse("3 type \"a b\"").unwrap().inputs().map(|it| it.desktop.typed).collect_vec();
        assert_eq!(typed, b"a b".map(Some));
    }

    #[test]
    fn names_the_place_of_a_mistake() {
        let message = parse("1 up\n2 rihgt\n").unwrap_err().to_string();
        assert!(message.contains("walk.input:2:3") && message.contains("left, right"), "{message}");
    }
}
