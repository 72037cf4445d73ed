//! Runs an external solver's command.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::exchange::Times;
use crate::stop::Stop;
use crate::system::Group;

/// A solver that is out of time still has to end its step.
pub(super) const GRACE_SECONDS: f64 = 2.0;
const LAST_WORDS_BYTES: u64 = 400;

pub(super) enum Exit {
    Done,
    Failed(String),
    Killed,
}

/// Seconds on the solver's clock, and further ones off it, for starting, reading and writing.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub solving: f64,
    pub startup: f64,
}

pub(super) fn run(
    command: &[String],
    directory: &Path,
    folder: &Path,
    allowance: Allowance,
) -> (Exit, Times) {
    let mut times = Times::default();
    let ran = tempfile::tempfile().and_then(|mut errors| {
        let status = wait(
            prepared(command, directory, folder)?.stderr(errors.try_clone()?),
            allowance,
            &mut times,
        )?;
        Ok((status, last_words(&mut errors)?))
    });
    let exit = match ran {
        Ok((None, _)) => Exit::Killed,
        Ok((Some(status), _)) if status.success() => Exit::Done,
        Ok((Some(status), words)) if words.is_empty() => {
            Exit::Failed(format!("the command ended with {status}"))
        }
        Ok((Some(status), words)) => {
            Exit::Failed(format!("the command ended with {status}: {words}"))
        }
        Err(cause) => Exit::Failed(format!("cannot run `{}`: {cause}", command[0])),
    };
    (exit, times)
}

fn prepared(command: &[String], directory: &Path, folder: &Path) -> io::Result<Command> {
    let directory = std::path::absolute(Path::new(".").join(directory))?;
    let program = Path::new(&command[0]);
    let mut prepared = Command::new(if program.components().count() > 1 {
        directory.join(program)
    } else {
        program.into()
    });
    prepared
        .args(&command[1..])
        .arg(std::path::absolute(folder)?)
        .current_dir(directory);
    prepared.stdin(Stdio::null()).stdout(Stdio::piped());
    Ok(prepared)
}

/// The command's status, or nothing if it had to be ended.
fn wait(
    command: &mut Command,
    allowance: Allowance,
    times: &mut Times,
) -> io::Result<Option<ExitStatus>> {
    let group = Group::start()?;
    let stop = Stop::current();
    let began = Instant::now();
    let mut child = group.spawn(command)?;
    let mut clock = Clock::listening_to(child.stdout.take().expect("stdout is piped"));
    let mut in_all = allowance.solving + allowance.startup + GRACE_SECONDS;
    let mut is_told = false;
    let status = loop {
        let status = child.try_wait()?;
        let elapsed = began.elapsed();
        let is_late = clock
            .read()
            .is_some_and(|seconds| seconds > allowance.solving + GRACE_SECONDS);
        if status.is_some() || is_late || elapsed.as_secs_f64() > in_all {
            break status;
        }
        if stop.is_requested() && !is_told {
            (in_all, is_told) = (in_all.min(elapsed.as_secs_f64() + GRACE_SECONDS), true);
            group.interrupt()?;
        }
        // Looking in proportion to the time so far keeps the measured time within 1%.
        sleep((elapsed / 100).clamp(Duration::from_micros(100), Duration::from_millis(50)));
    };
    let end = Instant::now();
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    *times = Times {
        own: None,
        cpu: None,
        marked: clock.finish(end),
        process: (end - began).as_secs_f64(),
    };
    Ok(status)
}

/// The last line of the standard error stream, which is where a traceback has its cause.
fn last_words(errors: &mut File) -> io::Result<String> {
    let mut tail = Vec::new();
    errors.seek(SeekFrom::Start(
        errors.metadata()?.len().saturating_sub(LAST_WORDS_BYTES),
    ))?;
    errors.take(LAST_WORDS_BYTES).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail)
        .trim()
        .lines()
        .last()
        .unwrap_or_default()
        .replace(char::is_control, " "))
}
