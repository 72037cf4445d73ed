//! The supervisor's side: start a child, watch its clock and memory, and end its whole family.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdout, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use dualgap_core::internal::error::{Error, Result, refuse};
use nix::sys::signal::Signal;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Message, PREFIX, Phase, SCRATCH};
use super::{family, launcher};
use crate::record::Ending;

/// How often the clock and the memory are looked at. Messages are taken at once.
const WATCH_EVERY: Duration = Duration::from_millis(25);
/// So long between two looks means that this process did not run: Ctrl-Z, a sleeping laptop, a scheduler's preemption.
const PAUSE: Duration = Duration::from_millis(500);
const SECONDS_TO_START: f64 = 120.0;

/// How a job ended short of a result, and why.
pub(crate) type Cut = (Ending, String);

/// What to do when the run turns out to have been suspended, which the child's own clock counts as work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnPause {
    Abandon,
    Continue,
}

pub(crate) struct Supervised<Delivery> {
    pub deliveries: Vec<Delivery>,
    pub cut: Option<Cut>,
    /// For how long the run was suspended meanwhile.
    pub paused: Duration,
}

/// Runs `order` in a child of this program, in `folder`.
pub(crate) fn supervise<Delivery: DeserializeOwned + Send + 'static>(
    order: &impl Serialize,
    folder: &Path,
    threads: usize,
    memory_mb: f64,
    on_pause: OnPause,
) -> Result<Supervised<Delivery>> {
    let failed = |cause: io::Error| Error::new(cause).at("cannot start a job's process");
    let order = serde_json::to_string(order).map_err(Error::new)? + "\n";
    let scratch = tempfile::Builder::new()
        .prefix("dualgap-job-")
        .tempdir()
        .map_err(failed)?;
    let scratch_path = std::path::absolute(scratch.path()).map_err(failed)?;
    let mut errors = tempfile::tempfile_in(&scratch_path).map_err(failed)?;
    let mut command = launcher::this_program().map_err(failed)?;
    command
        .args(["internal", "worker"])
        .current_dir(folder)
        .process_group(0);
    command
        .env(SCRATCH, &scratch_path)
        .env("TMPDIR", &scratch_path)
        .env("RUST_BACKTRACE", "0");
    for pool in [
        "RAYON_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
    ] {
        command.env(pool, threads.to_string());
    }
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(errors.try_clone().map_err(failed)?);
    let mut child = command.spawn().map_err(failed)?;
    let mut lifeline = child.stdin.take().expect("stdin is piped");
    let messages = listen(child.stdout.take().expect("stdout is piped"));
    // A child that is gone before it has read its order shows up as a crash below.
    let _ = lifeline.write_all(order.as_bytes());

    let mut found = Supervised {
        deliveries: Vec::new(),
        cut: None,
        paused: Duration::ZERO,
    };
    let watched = watch(&child, &messages, memory_mb, on_pause, &mut found);
    let status = end_family(&mut child).map_err(failed)?;
    found.cut = match watched {
        Watched::Done => None,
        Watched::Stopped(stop) => Some(stop),
        Watched::Vanished(doing) => Some(post_mortem(status, &doing, &last_words(&mut errors))?),
    };
    Ok(found)
}

fn listen<T: DeserializeOwned + Send + 'static>(output: ChildStdout) -> Receiver<Message<T>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for line in BufReader::new(output)
            .split(b'\n')
            .map_while(io::Result::ok)
        {
            if let Some(Ok(message)) = line
                .strip_prefix(PREFIX.as_bytes())
                .map(serde_json::from_slice)
                && sender.send(message).is_err()
            {
                break;
            }
        }
    });
    receiver
}

enum Watched {
    Done,
    Stopped(Cut),
    /// The child ended by itself while doing this.
    Vanished(String),
}

fn watch<T>(
    child: &Child,
    messages: &Receiver<Message<T>>,
    memory_mb: f64,
    on_pause: OnPause,
    found: &mut Supervised<T>,
) -> Watched {
    let mut phase = Phase {
        doing: "starting".into(),
        seconds: SECONDS_TO_START,
        if_late: Ending::Crashed,
    };
    let mut since = Instant::now();
    let mut last_look = (since, SystemTime::now());
    let mut descendants = Vec::new();
    loop {
        let message = messages.recv_timeout(WATCH_EVERY);
        // Only the calendar's clock goes on while a machine sleeps.
        let (now, (before, calendar)) = (Instant::now(), last_look);
        let away = (now - before).max(calendar.elapsed().unwrap_or_default());
        last_look = (now, SystemTime::now());
        if away > PAUSE {
            found.paused += away;
            if on_pause == OnPause::Abandon {
                return Watched::Done;
            }
            since += now - before;
        }
        match message {
            Ok(Message::Phase(next)) => {
                phase = next;
                since = now;
            }
            Ok(Message::Delivery(delivery)) => found.deliveries.push(delivery),
            Ok(Message::Done) => return Watched::Done,
            Err(RecvTimeoutError::Disconnected) => {
                // They are no longer the child's, so only the last look at them can find them.
                for process in descendants {
                    family::end(process);
                }
                return Watched::Vanished(phase.doing);
            }
            Err(RecvTimeoutError::Timeout) => {
                let Phase {
                    doing,
                    seconds: allowed,
                    if_late,
                } = &phase;
                descendants = family::descendants(child.id());
                let used: f64 = descendants
                    .iter()
                    .copied()
                    .chain([child.id()])
                    .filter_map(family::resident_mb)
                    .sum();
                if used > memory_mb {
                    return Watched::Stopped((
                        Ending::MemoryLimit,
                        format!("ended while {doing}: over the limit of {memory_mb} MB"),
                    ));
                }
                if now.saturating_duration_since(since).as_secs_f64() > *allowed {
                    return Watched::Stopped((
                        *if_late,
                        format!("ended while {doing}: still busy after {allowed:.1} s"),
                    ));
                }
            }
        }
    }
}

fn end_family(child: &mut Child) -> io::Result<ExitStatus> {
    family::end_descendants(child.id());
    family::end_group(child.id());
    child.wait()
}

fn last_words(errors: &mut File) -> String {
    let mut tail = Vec::new();
    let _ = errors
        .seek(SeekFrom::End(-600))
        .or_else(|_| errors.seek(SeekFrom::Start(0)));
    let _ = errors.take(600).read_to_end(&mut tail);
    let tail = String::from_utf8_lossy(&tail);
    let lines = tail
        .lines()
        .filter(|line| !line.starts_with("note: run with `RUST_BACKTRACE"));
    lines
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

fn post_mortem(status: ExitStatus, doing: &str, last_words: &str) -> Result<Cut> {
    let how = match status.signal().map(Signal::try_from) {
        // A shutdown or a scheduler sends these, which say nothing about the job.
        Some(Ok(Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP)) => {
            refuse!(
                "a job was asked to end from outside; the finished ones are kept, and a rerun does the rest"
            )
        }
        Some(Ok(signal)) => format!("signal {signal}"),
        _ => status.to_string(),
    };
    let said = if last_words.is_empty() {
        String::new()
    } else {
        format!(": {last_words}")
    };
    if last_words.contains("memory allocation of") {
        return Ok((
            Ending::MemoryLimit,
            format!("ran out of memory while {doing}{said}"),
        ));
    }
    Ok((
        Ending::Crashed,
        format!("crashed while {doing} ({how}){said}"),
    ))
}
