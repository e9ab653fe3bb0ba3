use super::{Command, Console};
use clap::CommandFactory;
use terzet::Report;

/// Print the script that lets a shell complete terzet's arguments
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terzet completions bash > ~/.local/share/bash-completion/completions/terzet
  terzet completions zsh > ~/.zfunc/_terzet
  terzet completions fish > ~/.config/fish/completions/terzet.fish")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, console: &mut Console) -> Result<(), Report> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "terzet", &mut script);
        console.say(String::from_utf8_lossy(&script).trim_end());
        Ok(())
    }
}
