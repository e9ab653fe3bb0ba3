use super::args::{self, Game, TargetArg};
use super::{Console, Interrupt};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use terzet::debug::{Debugger, MOST_TICKS, Motion, Pause};
use terzet::{Built, Checks, DEFAULT_SEED, Goal, Replay, Report};

const HELP: &str = "\
break PLACE   b    stop at FILE:LINE, LINE or a function; alone, list the breakpoints
delete [N]    d    remove breakpoint N, or all
continue      c    run to a breakpoint, or to the end of the input
step [N]      s    run to the next line, into calls
next [N]      n    run to the next line, over calls
finish             run until this function has returned
stepi [N]     si   run one instruction
tick [N]      t    run to the end of the tick
print PATH    p    show a variable, a member or an element, such as creeps[n].square
locals             show the parameters and locals
globals            show the game's globals
backtrace     bt   show the open calls
frame N       f    look at one of them
list [PLACE]  l    show the source
asm                show the assembly
keys [KEY...]      hold these keys from the next tick on
input FILE         take the keys from a file from the next tick on
screenshot PNG     save the screen
restart            start again, with the same breakpoints
quit          q";

const EXAMPLES: &str = "Examples:
  terzet debug
  terzet debug examples/crabs --target vectrex --input examples/crabs/replay.input";

/// `locals` and `globals` cut a value off here.
const LONGEST_SUMMARY: usize = 100;
const ASSEMBLY_CONTEXT: usize = 6;

/// Step through the game, with commands from the terminal or a pipe
#[derive(clap::Args)]
#[command(after_help = format!("{HELP}\n\n{EXAMPLES}"))]
pub struct Debug {
    #[command(flatten)]
    game: Game,
    /// Debug on this target
    #[arg(long, short, value_parser = args::target(), default_value = "host")]
    target: TargetArg,
    /// Start the random generator here [default: the input's seed, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u16>,
    /// Take the keys from this file
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
}

struct Shell<'a> {
    debugger: Debugger<'a>,
    built: &'a Built,
    seed: u16,
    replay: Replay,
    breakpoints_made: usize,
    interrupt: Option<Interrupt>,
}

type Lines = Result<Vec<String>, Report>;

impl Debug {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let replay = self.input.as_ref().map(terzet::read_replay).transpose()?.unwrap_or_default();
        let built = self.game.open()?.load(self.target)?.build(Goal::Game, Checks::Debug);
        let built = built.map_err(explain_size)?;
        console.warn(built.warnings.clone());
        replay.check(&built)?.into_iter().for_each(|warning| console.warn(warning));
        let seed = self.seed.or(replay.seed).unwrap_or(DEFAULT_SEED);
        let is_typed = std::io::stdin().is_terminal();
        let mut shell = Shell {
            debugger: Debugger::new(&built, seed, replay.clone()),
            built: &built,
            seed,
            replay,
            breakpoints_made: 0,
            interrupt: is_typed.then(Interrupt::catch),
        };
        if is_typed {
            console.say("The game has not started. Try `break main`, `continue`, or `help`.");
        }
        shell.converse(is_typed, console)
    }
}

fn explain_size(mut report: Report) -> Report {
    if report.over_limit {
        let advice = "a debug build is larger than a release build; the game plays alike on every \
                      target, so debug it with `--target host`";
        report.append(Report::warning(advice));
    }
    report
}

impl Shell<'_> {
    /// At a terminal an empty line repeats the last command, and a mistake is no failure.
    fn converse(&mut self, is_typed: bool, console: &mut Console) -> Result<(), Report> {
        let (mut lines, mut last) = (std::io::stdin().lines(), String::new());
        loop {
            if is_typed {
                eprint!("(terzet) ");
            }
            let Some(line) = lines.next() else { return Ok(()) };
            let line =
                line.map_err(|error| Report::io("read", Path::new("the commands"), error))?;
            let line = line.trim_start_matches('\u{FEFF}').trim();
            if !line.is_empty() || !is_typed {
                last = line.into();
            }
            let (command, rest) = last.split_once(char::is_whitespace).unwrap_or((&last, ""));
            if matches!(command, "quit" | "q" | "exit") {
                return Ok(());
            }
            console.forget();
            match self.obey(command, rest.trim()) {
                Ok(lines) => lines.into_iter().for_each(|line| console.say(line)),
                Err(report) if is_typed => console.warn(report),
                Err(report) => console.fail(report),
            }
        }
    }

    fn obey(&mut self, command: &str, rest: &str) -> Lines {
        let (debugger, argument) = (&mut self.debugger, Some(rest).filter(|it| !it.is_empty()));
        let needed = || argument.ok_or_else(|| mistake(format!("`{command}` needs an argument")));
        let count = || argument.map_or(Ok(1), number).map(|count| count.max(1));
        match command {
            _ if command.is_empty() || command.starts_with('#') => Ok(Vec::new()),
            "help" | "h" => Ok(vec![HELP.into()]),
            "break" | "b" => self.set_breakpoint(argument),
            "delete" | "d" => self.delete(argument),
            "continue" | "c" | "run" | "r" => self.go(Motion::Continue, count()?),
            "step" | "s" => self.go(Motion::Into, count()?),
            "next" | "n" => self.go(Motion::Over, count()?),
            "finish" => self.go(Motion::Out, 1),
            "stepi" | "si" => self.go(Motion::Instruction, count()?),
            "tick" | "t" => self.go(Motion::Ticks(count()? as u64), 1),
            "print" | "p" => Ok(vec![format!("{rest} = {}", in_rows(&debugger.value(needed()?)?))]),
            "locals" => Ok(summaries(debugger.locals(), "no locals")),
            "globals" => Ok(summaries(debugger.globals(), "no globals")),
            "backtrace" | "bt" => Ok(or_else(debugger.backtrace(), "no function is running")),
            "frame" | "f" => {
                debugger.choose_frame(number(needed()?)?)?;
                Ok(debugger.location().into_iter().collect())
            }
            "list" | "l" => debugger.source(argument),
            "asm" => Ok(debugger.assembly(ASSEMBLY_CONTEXT)),
            "keys" => {
                debugger.keys = Replay::parse_keys(rest)?;
                debugger.replay(Replay::default());
                let keys = argument.unwrap_or("no keys");
                Ok(vec![format!("holding {keys} from tick {}", debugger.next_tick())])
            }
            "input" => self.input(needed()?),
            "screenshot" => {
                let png = terzet::screenshot(&debugger.play.machine.screen());
                terzet::save(Path::new(needed()?), &png).map(|()| Vec::new())
            }
            "restart" => {
                let breakpoints = std::mem::take(&mut debugger.breakpoints);
                *debugger = Debugger::new(self.built, self.seed, self.replay.clone());
                debugger.breakpoints = breakpoints;
                Ok(vec!["the game has not started".into()])
            }
            _ => Err(mistake(format!("there is no command `{command}`"))),
        }
    }

    fn set_breakpoint(&mut self, place: Option<&str>) -> Lines {
        if let Some(place) = place {
            let breakpoint = self.debugger.breakpoint(place)?;
            self.breakpoints_made += 1;
            self.debugger.breakpoints.insert(self.breakpoints_made, breakpoint);
        }
        let first = if place.is_some() { self.breakpoints_made } else { 0 };
        let lines = self.debugger.breakpoints.range(first..).map(|(number, breakpoint)| {
            format!("breakpoint {number} at {}", self.debugger.describe(breakpoint))
        });
        Ok(or_else(lines.collect(), "no breakpoints"))
    }

    fn delete(&mut self, which: Option<&str>) -> Lines {
        let breakpoints = &mut self.debugger.breakpoints;
        match which.map(number).transpose()? {
            None => breakpoints.clear(),
            Some(number) if breakpoints.remove(&number).is_some() => {}
            Some(number) => return Err(Report::plain(format!("there is no breakpoint {number}"))),
        }
        Ok(Vec::new())
    }

    /// A file's seed counts if the game has not started, and then `restart` replays it too.
    fn input(&mut self, path: &str) -> Lines {
        let (replay, first) = (terzet::read_replay(path)?, self.debugger.next_tick());
        replay.check(self.built)?;
        let mut lines = vec![format!("replaying {} ticks from tick {first}", replay.ticks())];
        if first == 1 {
            (self.seed, self.replay) = (replay.seed.unwrap_or(self.seed), replay.clone());
            self.debugger.play = self.built.play(self.seed);
        } else if replay.seed.is_some_and(|seed| seed != self.seed) {
            lines.push("its seed is not used, since the game has started".into());
        }
        self.debugger.replay(replay);
        Ok(lines)
    }

    /// Only `continue` repeats past a breakpoint.
    fn go(&mut self, motion: Motion, times: usize) -> Lines {
        self.interrupt.iter().for_each(Interrupt::clear);
        let interrupted = || self.interrupt.as_ref().is_some_and(Interrupt::has_come);
        let mut pause = Pause::Arrived;
        for _ in 0..times {
            pause = self.debugger.go(motion, interrupted)?;
            let is_due = matches!((motion, pause), (Motion::Continue, Pause::Breakpoint(_)));
            if !(is_due || pause == Pause::Arrived) {
                break;
            }
        }
        let ticks = self.debugger.play.ticks;
        let mut lines = match (pause, motion) {
            (Pause::Arrived, Motion::Instruction) => self.debugger.assembly(0),
            (Pause::Arrived, Motion::Ticks(_)) => vec![format!("end of tick {ticks}")],
            (Pause::Arrived, _) => Vec::new(),
            (Pause::Breakpoint(number), _) => {
                vec![format!("breakpoint {number}, in tick {}", ticks + 1)]
            }
            (Pause::EndOfReplay, _) => {
                vec![format!("end of the input, at the end of tick {ticks}")]
            }
            (Pause::Patience, _) => {
                vec![format!("paused after {MOST_TICKS} ticks, at the end of tick {ticks}")]
            }
            (Pause::Interrupted, _) => vec![format!("interrupted, in tick {}", ticks + 1)],
            (Pause::Ended, _) => vec![format!("the program has ended, after {ticks} ticks")],
        };
        lines.extend(self.debugger.location());
        Ok(lines)
    }
}

fn mistake(message: String) -> Report {
    Report::with_help(message, "`help` lists the commands")
}

fn number(text: &str) -> Result<usize, Report> {
    text.parse().map_err(|_| mistake(format!("expected a number, not `{text}`")))
}

fn or_else(lines: Vec<String>, none: &str) -> Vec<String> {
    if lines.is_empty() { vec![none.into()] } else { lines }
}

/// A long array of arrays or structs takes a line for each.
fn in_rows(value: &str) -> String {
    if value.len() <= LONGEST_SUMMARY {
        return value.into();
    }
    value.replace("], [", "],\n  [").replace("}, {", "},\n  {")
}

fn summaries(variables: Vec<(&str, String)>, none: &str) -> Vec<String> {
    let summary = |(name, value): (&str, String)| match value.char_indices().nth(LONGEST_SUMMARY) {
        Some((end, _)) => {
            let whole = value[..end].rsplit_once(", ").map_or(&value[..end], |it| it.0);
            format!("{name} = {whole}, ...")
        }
        None => format!("{name} = {value}"),
    };
    or_else(variables.into_iter().map(summary).collect(), none)
}
