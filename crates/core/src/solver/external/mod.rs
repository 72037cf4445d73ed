//! A solver in any language, as a backend. docs/adding-a-solver.md is the protocol's reference.
//!
//! The problem is written to a fresh folder, the command gets that folder as its last argument, and it
//! leaves `answer.json` there. Whatever goes wrong on its side is a failed answer, never an error of ours.

mod answer;
mod process;
mod question;

use std::path::PathBuf;

use serde::Deserialize;

use super::{Answer, Backend, Control, Settings, Status};
use crate::error::{Error, Result, refuse};
use crate::problem::Problem;
use process::Exit;
use question::Input;

const PROTOCOL: u64 = 1;

pub struct External {
    name: String,
    command: Vec<String>,
    directory: PathBuf,
    input: Input,
    settings: Settings,
}

impl External {
    /// `command` runs in `directory`. The setting `input = "kernel"` asks for K; all others go to the solver.
    pub fn new(name: &str, command: &[String], directory: impl Into<PathBuf>, settings: &Settings) -> Result<Self> {
        if command.is_empty() {
            refuse!("the command of `{name}` is empty");
        }
        let mut settings = settings.clone();
        let input = settings.remove("input").map_or(Ok(Input::Samples), Input::deserialize);
        let input = input.map_err(|cause| Error::new(cause).at("setting `input`").at(name))?;
        Ok(Self { name: name.into(), command: command.into(), directory: directory.into(), input, settings })
    }
}

impl Backend for External {
    fn name(&self) -> &str {
        &self.name
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        question::oversize(problem, self.input)
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let folder = tempfile::Builder::new().prefix("dualgap-solver-").tempdir();
        let folder =
            folder.map_err(|cause| Error::in_file(&std::env::temp_dir(), format_args!("cannot write: {cause}")))?;
        let kernel_seconds = question::write(folder.path(), problem, self.input, control.limits(), &self.settings)?;
        Ok(match process::run(&self.command, &self.directory, folder.path(), control.limits().time_limit) {
            Exit::Done => answer::read(folder.path(), problem, kernel_seconds).unwrap_or_else(Answer::failed),
            _ if control.should_stop(0) == Some(Status::Interrupted) => {
                Answer { status: Status::Interrupted, ..Answer::failed("it was interrupted, and left no answer") }
            }
            Exit::Failed(cause) => Answer::failed(cause),
            Exit::Killed => Answer { status: Status::TimeLimit, ..Answer::failed("it was ended at the time limit") },
        })
    }
}

#[cfg(all(test, unix))]
mod tests;
