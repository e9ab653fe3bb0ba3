use super::Console;
use super::args::{self, Checking, Game, TargetArg};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};
use terzet::flash::{self, Drive};
use terzet::{Goal, Report};
use terzet_backend::delivery::{Delivery, Parcel, Route};

/// Build the game and put it on the calculator, the cartridge or the disk
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("route").args(["port", "chip", "drive"]).required(true))]
#[command(after_help = "Examples:
  terzet flash --target schip --port /dev/ttyUSB0 --interpreter SCHIP
  terzet flash --target vectrex --chip AT28C256 --dry-run
  terzet flash --target macforth --drive /media/FLOPPYEMU")]
pub struct Flash {
    #[command(flatten)]
    game: Game,
    /// The machine
    #[arg(long, short, value_parser = args::target())]
    target: TargetArg,
    /// HP-48: send by Kermit over this serial port
    #[arg(long)]
    port: Option<String>,
    /// HP-48: also send your copy of the SCHIP interpreter
    #[arg(long, value_name = "FILE", conflicts_with_all = ["chip", "drive"])]
    interpreter: Option<PathBuf>,
    /// Vectrex: write this EPROM with minipro, such as AT28C256
    #[arg(long)]
    chip: Option<String>,
    /// Vectrex or Mac: copy to the VecFever, VEXTREME, VecMulti or Floppy Emu card mounted here
    #[arg(long, value_name = "DIR")]
    drive: Option<PathBuf>,
    /// Replace a file on the drive even if Terzet did not put it there
    #[arg(long)]
    force: bool,
    /// Say what would happen, and do nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    checking: Checking,
}

impl Flash {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let after = match (&self.port, &self.chip, &self.drive) {
            (Some(port), ..) => self.by_port(port, console)?,
            (_, Some(chip), _) => self.by_chip(chip, console)?,
            (.., Some(drive)) => self.by_drive(drive, console)?,
            _ => unreachable!("clap requires a route"),
        };
        console.say(if self.dry_run { "Nothing was done: this is a dry run." } else { &after });
        Ok(())
    }

    fn by_port(&self, port: &str, console: &mut Console) -> Result<String, Report> {
        let interpreter = self.interpreter.as_deref().map(read_parcel).transpose()?;
        let delivery = self.plan(Route::Port { interpreter: interpreter.as_ref() }, console)?;
        for parcel in &delivery.parcels {
            self.announce(parcel, &format!("{} over {port}", parcel.name), console);
        }
        if !self.dry_run {
            let mut port = flash::open_port(port)?;
            let bytes = delivery.parcels.iter().map(|parcel| parcel.bytes.len() as u64).sum();
            let style = ProgressStyle::with_template("{bar:40} {pos} of {len} bytes")
                .expect("the template is valid");
            let bar = ProgressBar::new(bytes).with_style(style);
            flash::send(port.as_mut(), &delivery.parcels, |sent| bar.set_position(sent))?;
            bar.finish_and_clear();
        }
        Ok(delivery.after)
    }

    fn by_chip(&self, chip: &str, console: &mut Console) -> Result<String, Report> {
        let delivery = self.plan(Route::Chip(chip), console)?;
        for parcel in &delivery.parcels {
            self.announce(
                parcel,
                &format!("the chip, with `{}`", flash::burning_command(chip).join(" ")),
                console,
            );
            if !self.dry_run {
                flash::burn(chip, parcel)?;
            }
        }
        Ok(delivery.after)
    }

    fn by_drive(&self, top: &Path, console: &mut Console) -> Result<String, Report> {
        let mut drive = Drive::open(top)?;
        let delivery = self.plan(Route::Drive { folders: &drive.folders }, console)?;
        for parcel in &delivery.parcels {
            if !self.force {
                drive.check_free(parcel)?;
            }
            self.announce(parcel, &drive.path_of(parcel).display().to_string(), console);
            if !self.dry_run {
                drive.put(parcel)?;
            }
        }
        Ok(delivery.after)
    }

    fn plan(&self, route: Route<'_>, console: &mut Console) -> Result<Delivery, Report> {
        let project = self.game.open()?;
        let built =
            project.load(self.target)?.build(Goal::Game, self.checking.checks(self.target))?;
        console.warn(built.warnings);
        let delivery = (self.target.deliver(&project.name, built.image.files(), route))
            .map_err(|refusal| Report::with_help(refusal.message, refusal.help))?;
        delivery.before.iter().for_each(|step| console.say(step));
        Ok(delivery)
    }

    fn announce(&self, parcel: &Parcel, destination: &str, console: &mut Console) {
        let verb = if self.dry_run { "Would write" } else { "Writing" };
        console.say(format!("{verb} {} bytes to {destination}", parcel.bytes.len()));
    }
}

fn read_parcel(path: &Path) -> Result<Parcel, Report> {
    let bytes = std::fs::read(path).map_err(|error| Report::io("read", path, error))?;
    Ok(Parcel { name: path.file_stem().unwrap_or_default().to_string_lossy().into(), bytes })
}
