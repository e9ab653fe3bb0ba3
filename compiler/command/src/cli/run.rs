use super::args::{self, Checking, Game, TargetArg};
use super::session::{Outputs, Session};
use super::window::{Controls, Window};
use super::{Console, Interrupt};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;
use terzet::{Built, DEFAULT_SEED, Disk, Goal, Play, Replay, Report, SaveFolder};
use terzet_backend::{Input, Target};

/// How long an editor may take between the steps of saving a file.
const SETTLING: Duration = Duration::from_millis(50);

/// Play the built binary, or anyone's `.ch8`, in the bundled emulator
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("length").args(["ticks", "input"]).multiple(true))]
#[command(after_help = "Examples:
  terzet run --target vectrex
  terzet run --watch --target schip
  terzet run --headless --ticks 100 --screenshot shot.png
  terzet run game.ch8")]
pub struct Run {
    #[command(flatten)]
    game: Game,
    /// Play on this target
    #[arg(long, short, value_parser = args::target(), default_value = "schip")]
    target: TargetArg,
    /// Build and start again whenever a file is saved, and race through the input
    #[arg(long)]
    watch: bool,
    /// Open no window, and run as fast as possible
    #[arg(long, requires = "length")]
    headless: bool,
    /// Stop after this many ticks [default when headless: the length of the input]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Start the random generator here [default: the input's seed; 1 when headless or given
    /// input; else by chance]
    #[arg(long, value_name = "N")]
    seed: Option<u16>,
    /// Take the keys from this file, in which a line is a number of ticks and the keys held
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Keep the game's saves in this folder [default: `saves/TARGET` beside the game, but none when
    /// headless, replaying or recording]
    #[arg(long, value_name = "FOLDER")]
    saves: Option<PathBuf>,
    /// Start from the saves in this folder, and leave them as they are
    #[arg(long, value_name = "FOLDER", conflicts_with = "saves")]
    from_saves: Option<PathBuf>,
    /// On SCHIP, run this many instructions a frame, as Octo does
    #[arg(long, value_name = "N")]
    rate: Option<NonZeroU32>,
    /// On the Vectrex, let each ramp outlast its count by this many cycles [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=5))]
    overrun: Option<u8>,
    /// Run a `.ch8` as the HP-48 would, not as Octo would
    #[arg(long)]
    calculator: bool,
    /// Play no sound
    #[arg(long)]
    mute: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    checking: Checking,
}

/// What lasts from one play to the next.
struct Stage {
    /// It opens when it is first needed.
    window: Option<Window>,
    interrupt: Option<Interrupt>,
    /// What the present play was made from.
    disk: Disk,
    chance_seed: u16,
}

impl Stage {
    fn is_over(&self) -> bool {
        self.interrupt.as_ref().is_some_and(Interrupt::has_come)
            || self.window.as_ref().is_some_and(Window::is_closed)
    }
}

impl Run {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        self.check()?;
        let mut stage = Stage {
            window: None,
            interrupt: (self.watch || !self.headless).then(Interrupt::catch),
            disk: Disk::default(),
            chance_seed: fastrand::u16(..),
        };
        if !self.watch {
            return self.play(&mut stage, console);
        }
        if !self.headless {
            self.open_window(&mut stage.window, self.build(&stage.disk).ok().as_ref())?;
        }
        loop {
            if let Err(report) = self.play(&mut stage, console) {
                stage.window.iter_mut().for_each(|window| window.show_error(&report));
                console.warn(report);
            }
            while !stage.is_over() && !stage.disk.has_changed() {
                stage.window.as_mut().map_or_else(|| std::thread::sleep(SETTLING), Window::idle);
            }
            if stage.is_over() {
                return Ok(());
            }
            std::thread::sleep(SETTLING);
            stage.disk = Disk::default();
            console.forget();
            console.note("a file has changed: starting again");
        }
    }

    fn check(&self) -> Result<(), Report> {
        let needs_schip = [(self.is_rom(), "a `.ch8` file"), (self.rate.is_some(), "`--rate`")];
        if let Some((_, what)) = needs_schip.iter().find(|it| it.0)
            && self.target.name() != terzet_schip::Schip.name()
        {
            return Err(Report::with_help(format!("{what} is for SCHIP"), "leave `--target` out"));
        }
        let path = &self.game.path;
        path.metadata().map_err(|error| Report::io("read", path, error))?;
        if let Some(folder) = &self.from_saves {
            folder.read_dir().map_err(|error| Report::io("read", folder, error))?;
        }
        self.outputs.check()
    }

    fn is_rom(&self) -> bool {
        let extension = self.game.path.extension().unwrap_or_default();
        ["ch8", "sc8", "c8"].iter().any(|it| extension.eq_ignore_ascii_case(it))
            && !self.game.path.is_dir()
    }

    /// Whether the play is recorded into the file that it starts from.
    fn extends_input(&self) -> bool {
        let whole = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let both = self.input.as_deref().zip(self.outputs.record.as_deref());
        both.is_some_and(|(input, record)| whole(input) == whole(record))
    }

    fn script(&self, disk: &Disk) -> Result<Replay, Report> {
        match &self.input {
            Some(path) if !self.extends_input() => Replay::read(path, disk),
            Some(path) if path.exists() => terzet::read_replay(path),
            _ => Ok(Replay::default()),
        }
    }

    fn build(&self, disk: &Disk) -> Result<Built, Report> {
        if self.is_rom() {
            return Built::of_rom(&self.game.path, self.calculator, disk);
        }
        let project = self.game.open_on(disk)?;
        project.load(self.target)?.build(Goal::Game, self.checking.checks(self.target))
    }

    fn save_folder(&self) -> Option<PathBuf> {
        let is_repeatable = self.headless || self.input.is_some() || self.outputs.record.is_some();
        let usual = || {
            let project = self.game.open().ok().filter(|_| !is_repeatable && !self.is_rom())?;
            Some(project.root.with_file_name("saves").join(self.target.name()))
        };
        self.saves.clone().or(self.from_saves.clone()).or_else(usual)
    }

    fn open_window(
        &self,
        window: &mut Option<Window>,
        built: Option<&Built>,
    ) -> Result<(), Report> {
        let appearance = built.map_or(self.target.appearance(), Built::appearance);
        let devices = built.map(|it| it.devices.clone()).unwrap_or_default();
        if let Some(window) = window {
            window.suit(appearance, devices);
            return Ok(());
        } else if self.headless {
            return Ok(());
        }
        let (name, controls) = match self.is_rom() {
            true => {
                (self.game.path.file_name().map(|it| it.display().to_string()), Controls::Keypad)
            }
            false => (self.game.open().ok().map(|project| project.name), Controls::Named),
        };
        let name = name.unwrap_or_else(|| self.game.path.display().to_string());
        let title = match self.rate {
            Some(rate) => format!("{name} at {rate} instructions a frame"),
            None if self.is_rom() && !self.calculator => format!("{name} as in Octo"),
            None => format!("{name} on {}", appearance.name),
        };
        *window = Some(Window::open(&title, &name, appearance, controls, devices, self.mute)?);
        Ok(())
    }

    fn play(&self, stage: &mut Stage, console: &mut Console) -> Result<(), Report> {
        let built = self.build(&stage.disk)?;
        let script = self.script(&stage.disk)?;
        console.warn(built.warnings.clone());
        script.check(&built)?.into_iter().for_each(|warning| console.warn(warning));
        self.open_window(&mut stage.window, Some(&built))?;

        let is_repeatable = self.headless || self.input.is_some();
        let usual_seed = if is_repeatable { DEFAULT_SEED } else { stage.chance_seed };
        let seed = self.seed.or(script.seed).unwrap_or(usual_seed);
        let mut play = built.play(seed);
        self.rate.into_iter().for_each(|rate| play.machine.set_octo_rate(rate));
        self.overrun.into_iter().for_each(|cycles| play.machine.set_overrun(cycles));
        let last_tick = self.ticks.unwrap_or(if self.headless { script.ticks() } else { u64::MAX });
        let folder = self.save_folder().map(|path| SaveFolder::open(&path, &mut *play.machine));
        let mut session = Session::new(play, seed, &script, last_tick, &self.outputs);
        session.save_folder = folder.transpose()?.filter(|_| self.from_saves.is_none());

        if let Err(mut report) = self.drive(&mut session, stage, console) {
            match session.save_fault(self.extends_input()) {
                Ok(None) => {}
                Ok(Some(path)) => {
                    console.note(format!("the keys so far are in `{}`", path.display()))
                }
                Err(another) => report.append(another),
            }
            return Err(report);
        }
        if let Some(warning) = session.play.machine.warning() {
            console.warn(Report::warning(warning));
        }
        session.save(self.extends_input())
    }

    fn drive(
        &self,
        session: &mut Session<'_>,
        Stage { window, interrupt, disk, .. }: &mut Stage,
        console: &mut Console,
    ) -> Result<(), Report> {
        let must_stop = || {
            interrupt.as_ref().is_some_and(Interrupt::has_come) || self.watch && disk.has_changed()
        };
        if let Some(window) = window {
            let hurried_ticks = if self.watch { session.script.ticks() } else { 0 };
            return window.play(session, hurried_ticks, must_stop, console);
        }
        while session.can_go_on() && !must_stop() {
            session.advance(Play::SLICE, Input::default, console)?;
        }
        Ok(())
    }
}
