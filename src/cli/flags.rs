//! How the command line spells the options that the core's remedies name.

use std::sync::OnceLock;

use clap::Command;
use dualgap_core::{Advice, OptionName};

static COMMAND: OnceLock<Command> = OnceLock::new();

/// Says which command runs, so that no message names a flag that it lacks.
pub(super) fn belong_to(command: &Command) {
    COMMAND.get_or_init(|| command.clone());
}

/// The `Spelling` of the running command. `run` takes its options from a config, and spells them as keys.
pub(super) fn as_flag(option: OptionName, value: Option<&str>) -> Option<String> {
    let command = COMMAND.get()?;
    if command.get_name() == "run" {
        return option.as_key(value);
    }
    let long = option.key().replace('_', "-");
    let flag = command
        .get_arguments()
        .find_map(|argument| match argument.get_short() {
            Some(short) if short.to_string() == long => Some(format!("-{short}")),
            _ => (argument.get_long()? == long).then(|| format!("--{long}")),
        })?;
    Some(match value {
        Some(value) => format!("{flag} {}", shlex::try_quote(value).ok()?),
        None => flag,
    })
}

/// The sentences of some advice, in the running command's flags.
pub(super) fn worded(advice: &[Advice]) -> Vec<String> {
    advice.iter().map(|one| one.worded(&as_flag)).collect()
}
