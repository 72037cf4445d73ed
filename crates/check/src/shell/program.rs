//! The arguments and the output of `dualgap-check`.

use std::error::Error;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{Demand, Report, check, progress_on_stderr, read};

const USAGE: &str = "Usage: dualgap-check [--json] [--bounds-only | --gap G] FILE...

Checks proof files. The exit status is 0 if every claim holds and every part is certified, 2 if a file is refused, and
else 1.

  --bounds-only  Ask only that the claims hold, whatever the verdicts
  --gap G        Ask for a proved gap of at most G, in place of the files' own
  --json         Print one line of JSON for each file";

#[derive(Default)]
struct Arguments {
    is_json: bool,
    demand: Option<Demand>,
    paths: Vec<PathBuf>,
    /// What to print in place of any work.
    notice: Option<String>,
}

fn arguments(mut given: impl Iterator<Item = OsString>) -> Result<Arguments, Box<dyn Error>> {
    let mut found = Arguments::default();
    while let Some(argument) = given.next() {
        match argument.to_str().unwrap_or_default() {
            "--help" | "-h" => found.notice = Some(USAGE.into()),
            "--version" | "-V" => {
                found.notice = Some(format!("dualgap-check {}", env!("CARGO_PKG_VERSION")))
            }
            "--json" => found.is_json = true,
            "--bounds-only" | "--gap" if found.demand.is_some() => {
                return Err("give only one of --bounds-only and --gap".into());
            }
            "--bounds-only" => found.demand = Some(Demand::BoundsOnly),
            "--gap" => {
                let gap = given.next().and_then(|gap| gap.to_str()?.parse().ok());
                found.demand = Some(Demand::gap(gap.ok_or("--gap needs a number")?)?);
            }
            flag if flag.starts_with('-') => return Err(format!("unknown option {flag:?}").into()),
            _ => found.paths.push(argument.into()),
        }
    }
    if found.paths.is_empty() && found.notice.is_none() {
        return Err("expected a file".into());
    }
    Ok(found)
}

fn report(path: &Path, demand: Demand) -> Result<Report, crate::Error> {
    let progress = progress_on_stderr();
    let watch = |at| {
        progress(at);
        true
    };
    check(&read(path)?, demand, &watch).map_err(|error| error.in_file(path))
}

// The status tells the result even if nobody reads the output.
fn say(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

fn refuse(cause: impl std::fmt::Display) -> u8 {
    let _ = writeln!(std::io::stderr(), "error: {cause}");
    2
}

/// Runs the program `dualgap-check` on the words after its name, and gives its exit status.
pub fn run_program(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments {
        is_json,
        demand,
        paths,
        notice,
    } = match arguments(words.into_iter()) {
        Ok(found) => found,
        Err(error) => return refuse(format_args!("{error}\n\n{USAGE}")),
    };
    if let Some(notice) = notice {
        say(notice);
        return 0;
    }
    let mut statuses = Vec::new();
    for path in &paths {
        let report = match report(path, demand.unwrap_or_default()) {
            Ok(report) => report,
            Err(error) => {
                statuses.push(refuse(error));
                continue;
            }
        };
        if is_json {
            let mut object = json!(report);
            object["passes"] = report.passes().into();
            object["file"] = path.to_string_lossy().into();
            say(object);
        } else if paths.len() > 1 {
            say(format_args!("{path:?}: {}", report.conclusion()));
        } else {
            say(&report);
        }
        statuses.push(u8::from(!report.passes()));
    }
    if paths.len() > 1 && !is_json {
        let passed = statuses.iter().filter(|&&status| status == 0).count();
        say(format_args!("{passed} of {} files pass.", paths.len()));
    }
    statuses.into_iter().max().unwrap_or(0)
}
