use super::Console;
use std::path::PathBuf;
use terzet::Report;

const FILES: [(&str, &str); 2] =
    [("main.terz", include_str!("new.terz")), (".gitignore", "/build\n/saves\n")];

/// Make a folder with a small working game to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terzet new stars")]
pub struct New {
    /// The folder, which gives the game its name
    name: PathBuf,
}

impl New {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let folder = self.name.display();
        if self.name.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Report::with_help(
                format!("`{folder}` has files in it already"),
                "choose another name",
            ));
        }
        std::fs::create_dir_all(&self.name)
            .and_then(|()| {
                FILES.iter().try_for_each(|(file, text)| std::fs::write(self.name.join(file), text))
            })
            .map_err(|error| Report::io("make", &self.name, error))?;
        console.say(format!(
            "Made {}. In that folder:\n  \
             terzet run --target vectrex   plays it (or schip, or macforth)\n  \
             terzet test                   runs its test on every machine\n  \
             terzet build                  writes the files to flash",
            self.name.join(FILES[0].0).display()
        ));
        Ok(())
    }
}
