//! The command by which the program starts itself.

use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, io};

use crate::system::running_image;

/// Set where the program is a library inside another executable, such as Python's interpreter.
static HOSTED: OnceLock<Vec<OsString>> = OnceLock::new();

/// From now on the program starts itself by these words, with its own arguments after them.
pub(crate) fn launch_by(words: Vec<OsString>) {
    HOSTED.get_or_init(|| words);
}

/// The executable that this program is a library of, if it is one.
pub(crate) fn host() -> Option<OsString> {
    HOSTED.get()?.first().cloned()
}

/// Words that start this program, also on another machine that has the same files.
pub(crate) fn launch_words() -> io::Result<Vec<OsString>> {
    HOSTED
        .get()
        .cloned()
        .map_or_else(|| Ok(vec![env::current_exe()?.into()]), Ok)
}

/// On Linux the running image itself, so that a rebuild during a long run does not change the program under it.
pub(super) fn this_program() -> io::Result<Command> {
    if HOSTED.get().is_none()
        && let Some(command) = running_image()
    {
        return Ok(command);
    }
    let words = launch_words()?;
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}
