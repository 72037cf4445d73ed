//! The supervisor's side: start a child, watch its clock and memory, and end its whole family.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{ChildStdout, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use dualgap_core::internal::error::{Error, Result, refuse};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::launcher;
use super::message::{Message, PREFIX, Phase, SCRATCH};
use crate::record::Ending;
use crate::system::{self, Family, LOOK_EVERY};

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
    let mut errors = tempfile::tempfile().map_err(failed)?;
    let mut command = launcher::this_program().map_err(failed)?;
    command.args(["internal", "worker"]).current_dir(folder);
    command.env("RUST_BACKTRACE", "0");
    for variable in [SCRATCH, "TMPDIR", "TMP", "TEMP"] {
        command.env(variable, &scratch_path);
    }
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
    let mut family = Family::spawn(&mut command).map_err(failed)?;
    let mut lifeline = family.leader.stdin.take().expect("stdin is piped");
    let messages = listen(family.leader.stdout.take().expect("stdout is piped"));
    // A child that is gone before it has read its order shows up as a crash below.
    let _ = lifeline.write_all(order.as_bytes());

    let mut found = Supervised {
        deliveries: Vec::new(),
        cut: None,
        paused: Duration::ZERO,
    };
    let watched = watch(&mut family, &messages, memory_mb, on_pause, &mut found);
    let has_vanished = matches!(watched, Ok(Watched::Vanished(_)));
    let status = family.end(has_vanished).map_err(failed)?;
    let watched = watched.map_err(|cause| Error::new(cause).at("cannot watch a job's memory"))?;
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
    family: &mut Family,
    messages: &Receiver<Message<T>>,
    memory_mb: f64,
    on_pause: OnPause,
    found: &mut Supervised<T>,
) -> io::Result<Watched> {
    let mut phase = Phase {
        doing: "starting".into(),
        seconds: SECONDS_TO_START,
        if_late: Ending::Crashed,
    };
    let mut since = Instant::now();
    let mut last_look = (since, SystemTime::now());
    loop {
        // Messages are taken at once, and the clock and the memory are looked at between them.
        let message = messages.recv_timeout(LOOK_EVERY);
        // Only the calendar's clock goes on while a machine sleeps.
        let (now, (before, calendar)) = (Instant::now(), last_look);
        let away = (now - before).max(calendar.elapsed().unwrap_or_default());
        last_look = (now, SystemTime::now());
        if away > PAUSE {
            found.paused += away;
            if on_pause == OnPause::Abandon {
                return Ok(Watched::Done);
            }
            since += now - before;
        }
        match message {
            Ok(Message::Phase(next)) => {
                phase = next;
                since = now;
            }
            Ok(Message::Delivery(delivery)) => found.deliveries.push(delivery),
            Ok(Message::Done) => return Ok(Watched::Done),
            Err(RecvTimeoutError::Disconnected) => return Ok(Watched::Vanished(phase.doing)),
            Err(RecvTimeoutError::Timeout) => {
                let Phase {
                    doing,
                    seconds: allowed,
                    if_late,
                } = &phase;
                if system::resident_mb(&family.members()?) > memory_mb {
                    return Ok(Watched::Stopped((
                        Ending::MemoryLimit,
                        format!("ended while {doing}: over the limit of {memory_mb} MB"),
                    )));
                }
                if now.saturating_duration_since(since).as_secs_f64() > *allowed {
                    return Ok(Watched::Stopped((
                        *if_late,
                        format!("ended while {doing}: still busy after {allowed:.1} s"),
                    )));
                }
            }
        }
    }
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
    let Some(how) = system::ending_of(status) else {
        refuse!(
            "a job was asked to end from outside; the finished ones are kept, and a rerun does the rest"
        )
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
