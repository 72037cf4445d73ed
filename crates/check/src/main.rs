//! The program `dualgap-check`.
#![forbid(unsafe_code)]

use std::process::ExitCode;

fn main() -> ExitCode {
    dualgap_check::run_program(std::env::args_os().skip(1)).into()
}
