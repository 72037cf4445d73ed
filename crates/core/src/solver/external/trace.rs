//! The iterates that an external solver may leave: an answer a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::answer;
use crate::certify::check_shape;
use crate::error::{Error, Result, refuse};
use crate::problem::Problem;
use crate::solver::trace::Snapshot;

const FILE: &str = "trace.jsonl";
const MOST_BYTES: u64 = 500_000_000;
/// Past the first lines, a line is judged if its number is this much above the last one's: about 24 for a factor of ten.
const SPACING: f64 = 1.1;
const ALL_UP_TO: usize = 100;

/// `kernel_seconds` went into computing K for the solver, and count as its own.
pub(super) fn read(folder: &Path, problem: &Problem, kernel_seconds: f64) -> Result<Vec<Snapshot>> {
    let path = folder.join(FILE);
    match path
        .metadata()
        .ok()
        .filter(|found| found.is_file())
        .map(|found| found.len())
    {
        None => return Ok(Vec::new()),
        Some(bytes) if bytes > MOST_BYTES => {
            refuse!("{FILE} has {bytes} bytes, over {MOST_BYTES}; write fewer iterates")
        }
        Some(_) => {}
    }
    let unreadable = |cause| Error::io(Path::new(FILE), "read", cause);
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?.take(MOST_BYTES));
    let (mut kept, mut last_kept, mut before, mut text) = (Vec::new(), 0, (0, 0.0), Vec::new());
    for line in 1.. {
        text.clear();
        if file
            .by_ref()
            .take(answer::most_bytes(problem))
            .read_until(b'\n', &mut text)
            .map_err(unreadable)?
            == 0
        {
            break;
        } else if text.trim_ascii().is_empty() {
            continue;
        }
        let iterate = parse(&text, problem, before)
            .map_err(|cause| Error::at_line(Path::new(FILE), line, cause))?;
        before = (iterate.iteration, iterate.seconds);
        if kept.len() < ALL_UP_TO || line as f64 >= SPACING * last_kept as f64 {
            kept.push(Snapshot {
                seconds: iterate.seconds + kernel_seconds,
                ..iterate
            });
            last_kept = line;
        }
    }
    Ok(kept)
}

/// `before` are the iterations and the seconds of the line above.
fn parse(text: &[u8], problem: &Problem, before: (u64, f64)) -> Result<Snapshot> {
    let json = serde_json::from_slice(text).map_err(|cause| {
        Error::new(format_args!(
            "it is not one JSON object of finite numbers, from column {}",
            cause.column()
        ))
    })?;
    let candidate = answer::parse(&json, problem)?.candidate;
    check_shape(problem, &candidate).map_err(Error::new)?;
    let (Some(iteration), Some(seconds)) = (json["iterations"].as_u64(), json["seconds"].as_f64())
    else {
        refuse!("an iterate needs `iterations` and `seconds`")
    };
    if iteration < before.0 || seconds < before.1 {
        refuse!("`iterations` and `seconds` count from the start, but here they fall");
    }
    Ok(Snapshot {
        iteration,
        seconds,
        candidate,
    })
}
