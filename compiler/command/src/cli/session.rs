//! One play from switching on, with all that is kept of it.

use super::Console;
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::time::Duration;
use terzet::{Animation, Play, Progress, Replay, Report, SaveFolder, Soundtrack, Staged};
use terzet_backend::{Dialog, Input, Name};

/// A GIF rests on the last screen of a program that has returned.
const FINAL_REST: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Outputs {
    /// Save the keys and the seed, for `--input` on any target
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Save the last screen
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// Save the play as an animation, at its true speed
    #[arg(long, value_name = "GIF")]
    gif: Option<PathBuf>,
    /// Save the sound
    #[arg(long, value_name = "WAV")]
    wav: Option<PathBuf>,
    /// Print the game's state after each tick
    #[arg(long)]
    trace: bool,
}

pub struct Session<'a> {
    pub play: Play<'a>,
    pub progress: Progress,
    /// Gives the keys until it is over.
    pub script: &'a Replay,
    last_tick: u64,
    /// How many instructions had run when this tick began.
    tick_start: u64,
    outputs: &'a Outputs,
    recording: Replay,
    /// The count of [`Play::last_touch`] that the recording has named.
    touches: u32,
    has_answered: bool,
    animation: Option<Animation>,
    pub save_folder: Option<SaveFolder>,
}

impl Outputs {
    /// Finds out before a play, not after it, that a file cannot be written.
    pub fn check(&self) -> Result<(), Report> {
        let mut paths =
            [&self.record, &self.screenshot, &self.gif, &self.wav].into_iter().flatten();
        if let Some(twice) = paths.clone().duplicates().next() {
            return Err(Report::plain(format!("`{}` is named for two outputs", twice.display())));
        }
        paths.try_for_each(|path| Staged::new(path, &[]).map(drop))
    }
}

impl<'a> Session<'a> {
    pub fn new(
        mut play: Play<'a>,
        seed: u16,
        script: &'a Replay,
        last_tick: u64,
        outputs: &'a Outputs,
    ) -> Session<'a> {
        play.soundtrack = outputs.wav.as_ref().map(|_| Soundtrack::default());
        Session {
            play,
            progress: Progress::Ticked,
            script,
            last_tick,
            tick_start: 0,
            outputs,
            recording: Replay::with_seed(seed),
            touches: 0,
            has_answered: false,
            animation: None,
            save_folder: None,
        }
    }

    pub fn has_had_its_ticks(&self) -> bool {
        self.play.ticks >= self.last_tick
    }

    pub fn can_go_on(&self) -> bool {
        self.progress != Progress::Ended && !self.has_had_its_ticks()
    }

    /// Runs to the end of the tick, or for `instructions` at most.
    pub fn advance(
        &mut self,
        instructions: u64,
        player: impl FnOnce() -> Input,
        console: &mut Console,
    ) -> Result<(), Report> {
        if self.progress == Progress::Ticked {
            let player = player();
            let keys = self.script.input_in(self.play.ticks).unwrap_or(player);
            self.play.set_input(keys);
            self.recording.push(keys);
            self.tick_start = self.play.machine.effort();
        }
        self.has_answered = false;
        self.progress = self.play.advance(instructions)?;
        match self.progress {
            Progress::Running => return self.play.must_not_be_stuck(self.tick_start),
            Progress::Ticked if self.outputs.trace => console.say(self.play.trace()),
            Progress::Ticked | Progress::Ended => {}
        }
        if let Some(folder) = &mut self.save_folder {
            folder.update(&*self.play.machine)?;
        }
        let touch = self.outputs.record.as_ref().and_then(|_| self.play.last_touch());
        if let Some((touches, place)) = touch.filter(|it| it.0 != self.touches) {
            self.touches = touches;
            self.recording.remark(place);
        }
        if self.outputs.gif.is_some() {
            let screen = self.play.machine.screen();
            match &mut self.animation {
                Some(animation) => animation.add(screen, self.play.machine.elapsed()),
                None => self.animation = Some(Animation::new(screen)),
            }
        }
        Ok(())
    }

    /// What the machine waits at, unless the script has the say in this tick.
    #[cfg_attr(not(feature = "window"), expect(dead_code))]
    pub fn dialog(&mut self) -> Option<Dialog> {
        let is_live = self.play.ticks >= self.script.ticks() && !self.has_answered;
        self.play.machine.desktop()?.dialog.clone().filter(|_| is_live)
    }

    /// Gives the player's answer to the dialog that the machine waits at.
    #[cfg_attr(not(feature = "window"), expect(dead_code))]
    pub fn answer(&mut self, name: Option<Name>) {
        self.has_answered = true;
        let machines = self.play.machine.desktop().map(|desktop| &mut desktop.input);
        let recordings = self.recording.last_input().map(|input| &mut input.desktop);
        machines.into_iter().chain(recordings).for_each(|it| it.document = name.or(it.document));
    }

    /// How much sound there is so far. The last may outlast the program.
    pub fn sound_length(&self) -> Duration {
        let elapsed = self.play.machine.elapsed();
        let track = self.play.soundtrack.as_ref().filter(|_| self.progress == Progress::Ended);
        track.map_or(elapsed, |track| track.rings_until(elapsed))
    }

    /// Earlier files are replaced only once all the new ones are whole. If the recording
    /// `extends_script`, it is kept only when nothing of that would be lost.
    pub fn save(mut self, extends_script: bool) -> Result<(), Report> {
        let (Outputs { record, screenshot, gif, wav, .. }, machine) =
            (self.outputs, &self.play.machine);
        let mut files = Vec::new();
        if let Some(path) = record.as_ref().filter(|_| !extends_script || self.is_past_script()) {
            files.push(Staged::new(path, self.recording.to_string().as_bytes())?);
        }
        if let Some(path) = screenshot {
            files.push(Staged::new(path, &terzet::screenshot(&machine.screen()))?);
        }
        if let Some(path) = gif {
            let animation =
                self.animation.take().unwrap_or_else(|| Animation::new(machine.screen()));
            let rest = if self.progress == Progress::Ended { FINAL_REST } else { Duration::ZERO };
            files.push(Staged::new(path, &animation.finish(machine.elapsed() + rest))?);
        }
        if let Some((path, track)) = wav.as_ref().zip(self.play.soundtrack.as_ref()) {
            let bytes = track.wav(self.sound_length());
            let bytes =
                bytes.map_err(|error| Report::io("write", path, std::io::Error::other(error)))?;
            files.push(Staged::new(path, &bytes)?);
        }
        files.into_iter().try_for_each(Staged::commit)
    }

    /// After a fault only the keys that led to it are kept, and never in place of another play.
    pub fn save_fault(&self, extends_script: bool) -> Result<Option<PathBuf>, Report> {
        let Some(path) = self.outputs.record.as_deref() else { return Ok(None) };
        let is_free = |path: &Path| !path.exists() || extends_script && self.is_past_script();
        let path = if is_free(path) { path.into() } else { path.with_added_extension("fault") };
        terzet::save(&path, self.recording.to_string().as_bytes()).map(|()| Some(path))
    }

    fn is_past_script(&self) -> bool {
        self.recording.ticks() > self.script.ticks()
    }
}
