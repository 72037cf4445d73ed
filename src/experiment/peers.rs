//! Other people's solvers, by name. The Python package holds their adapters, which speak the file protocol.

use std::process::{Command, Stdio};

use dualgap_core::internal::error::{Error, Result, refuse};

use super::isolation::host;
use crate::system::PYTHON;

/// Beside these, `qpsolvers:NAME` is any solver of that library.
pub(crate) const NAMES: [&str; 7] = [
    "libsvm",
    "liblinear",
    "onedal",
    "thundersvm",
    "sklearn",
    "sklearn-linear",
    "sklearn-sgd",
];

pub(crate) fn is_peer(name: &str) -> bool {
    NAMES.contains(&name) || name.starts_with("qpsolvers:")
}

/// The command that runs a peer. Where the program is the package's own, its Python is the package's too.
pub(crate) fn command(name: &str) -> Vec<String> {
    let python = std::env::var_os("DUALGAP_PYTHON").or_else(host);
    let python = python.map_or(PYTHON.into(), |path| path.to_string_lossy().into_owned());
    // With -P, no file in the config's folder can take a module's place.
    [&python, "-P", "-m", "dualgap.peers", name]
        .map(String::from)
        .into()
}

/// The name and version of a peer's library. It is an error, which names what to install, if the peer cannot run.
pub(crate) fn version(name: &str) -> Result<String> {
    let command = command(name);
    let python = &command[0];
    let asked = Command::new(python)
        .args(&command[1..])
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| {
            Error::new(format_args!("`{name}` needs Python, but `{python}` does not start: {cause}; name one in DUALGAP_PYTHON"))
        })?;
    if !asked.status.success() {
        let said = String::from_utf8_lossy(&asked.stderr);
        let last_line = said.lines().last().unwrap_or_default();
        if last_line.contains(name) {
            refuse!("{last_line}");
        }
        refuse!(
            "`{name}` needs Python 3.11 or later with the package dualgap; install that for `{python}`, or name another \
             in DUALGAP_PYTHON"
        );
    }
    Ok(String::from_utf8_lossy(&asked.stdout).trim().into())
}
