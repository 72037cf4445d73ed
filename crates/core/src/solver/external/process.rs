//! Runs an external solver's command.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A solver that keeps to the time limit still has to start, to read and to write.
const GRACE_SECONDS: f64 = 2.0;
const LAST_WORDS_BYTES: u64 = 400;

pub(super) enum Exit {
    Done,
    Failed(String),
    Killed,
}

/// The command stays in our process group, so that whatever ends us ends it too.
pub(super) fn run(command: &[String], directory: &Path, folder: &Path, time_limit: Option<f64>) -> Exit {
    let ran = tempfile::tempfile().and_then(|mut errors| {
        let status = wait(prepared(command, directory, folder)?.stderr(errors.try_clone()?), time_limit)?;
        Ok((status, last_words(&mut errors)?))
    });
    match ran {
        Ok((None, _)) => Exit::Killed,
        Ok((Some(status), _)) if status.success() => Exit::Done,
        Ok((Some(status), words)) if words.is_empty() => Exit::Failed(format!("the command ended with {status}")),
        Ok((Some(status), words)) => Exit::Failed(format!("the command ended with {status}: {words}")),
        Err(cause) => Exit::Failed(format!("cannot run `{}`: {cause}", command[0])),
    }
}

fn prepared(command: &[String], directory: &Path, folder: &Path) -> io::Result<Command> {
    let directory = std::path::absolute(Path::new(".").join(directory))?;
    let program = Path::new(&command[0]);
    let mut prepared =
        Command::new(if program.components().count() > 1 { directory.join(program) } else { program.into() });
    prepared.args(&command[1..]).arg(std::path::absolute(folder)?).current_dir(directory);
    prepared.stdin(Stdio::null()).stdout(Stdio::null());
    Ok(prepared)
}

/// The command's status, or nothing if it had to be ended.
fn wait(command: &mut Command, time_limit: Option<f64>) -> io::Result<Option<ExitStatus>> {
    let (began, mut child) = (Instant::now(), command.spawn()?);
    let Some(limit) = time_limit else { return child.wait().map(Some) };
    while began.elapsed().as_secs_f64() < limit + GRACE_SECONDS {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        // Looking in proportion to the time so far keeps the measured time within 1%.
        sleep((began.elapsed() / 100).clamp(Duration::from_micros(100), Duration::from_millis(50)));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// The last line of the standard error stream, which is where a traceback has its cause.
fn last_words(errors: &mut File) -> io::Result<String> {
    let mut tail = Vec::new();
    errors.seek(SeekFrom::Start(errors.metadata()?.len().saturating_sub(LAST_WORDS_BYTES)))?;
    errors.take(LAST_WORDS_BYTES).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail).trim().lines().last().unwrap_or_default().replace(char::is_control, " "))
}
