//! Standard output and standard error.

use std::io::{ErrorKind, Write};
use terzet::Report;

#[derive(Default)]
pub struct Console {
    /// Several targets find the same mistakes, which are shown once.
    shown: Vec<Report>,
    failed: bool,
}

impl Console {
    pub fn say(&mut self, line: impl std::fmt::Display) {
        self.write(std::io::stdout(), line);
    }

    /// Says text that has ANSI colours, which only a terminal gets.
    pub fn show(&mut self, styled: impl std::fmt::Display) {
        self.write(anstream::stdout(), styled);
    }

    fn write(&mut self, mut stream: impl Write, line: impl std::fmt::Display) {
        match writeln!(stream, "{line}") {
            Ok(()) => {}
            // The reader, such as `head`, has had enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                std::process::exit(self.failed.into())
            }
            Err(error) => self.fail(Report::plain(format!("cannot write the output: {error}"))),
        }
    }

    pub fn warn(&mut self, report: Report) {
        if !self.shown.contains(&report) {
            anstream::eprint!("{}", report.styled);
            self.shown.push(report);
        }
    }

    /// Tells the user something, apart from the output.
    pub fn note(&mut self, line: impl std::fmt::Display) {
        anstream::eprintln!("{line}");
    }

    /// Lets what has been shown be shown again.
    pub fn forget(&mut self) {
        self.shown.clear();
    }

    pub fn fail(&mut self, report: Report) {
        self.warn(report);
        self.mark_failed();
    }

    pub fn mark_failed(&mut self) {
        self.failed = true;
    }

    /// Reports a failure and carries on.
    pub fn attempt<T>(&mut self, outcome: Result<T, Report>) -> Option<T> {
        outcome.map_err(|report| self.fail(report)).ok()
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }
}
