//! The program `dualgap-check`.
#![forbid(unsafe_code)]

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

const USAGE: &str = "Usage: dualgap-check [--json] FILE

Checks a proof file. The exit status is 0 if every claim holds, 1 if one does not, and 2 if the file is refused.";

/// The output, and whether all is well.
fn run() -> Result<(String, bool), Box<dyn Error>> {
    let (json, others): (Vec<_>, Vec<_>) = std::env::args_os()
        .skip(1)
        .partition(|argument| argument == "--json");
    match &others[..] {
        [flag] if flag == "--help" || flag == "-h" => Ok((USAGE.into(), true)),
        [flag] if flag == "--version" || flag == "-V" => {
            Ok((format!("dualgap-check {}", env!("CARGO_PKG_VERSION")), true))
        }
        [path] if !path.as_encoded_bytes().starts_with(b"-") => {
            let report =
                dualgap_check::check_path(path.as_ref(), &dualgap_check::progress_on_stderr())?;
            let text = if json.is_empty() {
                report.to_string()
            } else {
                serde_json::to_string_pretty(&report)?
            };
            Ok((text, report.holds()))
        }
        _ => Err(format!("expected one file\n\n{USAGE}").into()),
    }
}

fn main() -> ExitCode {
    // The status tells the result even if nobody reads the output.
    match run() {
        Ok((text, holds)) => {
            let _ = writeln!(std::io::stdout(), "{text}");
            ExitCode::from(u8::from(!holds))
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(2)
        }
    }
}
