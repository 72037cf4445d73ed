//! `dualgap completions`

use clap::{Args, Command};
use clap_complete::Shell;
use dualgap_core::internal::error::Result;

use super::{ExitCode, Global};

/// Print a shell's completion script
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap completions bash > ~/.local/share/bash-completion/completions/dualgap"
)]
pub(super) struct CompletionsCommand {
    /// The shell
    shell: Shell,
}

impl CompletionsCommand {
    pub fn run(self, mut program: Command, global: Global) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "dualgap", &mut script);
        let script = String::from_utf8_lossy(&script);
        global.print(
            || serde_json::json!({"script": script}),
            || script.to_string(),
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
