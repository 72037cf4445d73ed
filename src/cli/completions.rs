//! `dualgap completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use dualgap_core::error::Result;

use super::{Ending, Global, Program};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  dualgap completions bash > ~/.local/share/bash-completion/completions/dualgap")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, global: Global) -> Result<Ending> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Program::command(), "dualgap", &mut script);
        let script = String::from_utf8_lossy(&script);
        global.print(|| serde_json::json!({"script": script}), || script.to_string())?;
        Ok(Ending::Done)
    }
}
