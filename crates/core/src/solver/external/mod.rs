//! A solver in any language, as a backend. docs/protocol.md is the protocol's reference.
//!
//! The problem is written to a fresh folder, the command gets that folder as its last argument, and it
//! leaves `answer.json` there. Whatever goes wrong on its side is a failed answer, never an error of ours.

mod answer;
mod clock;
mod exchange;
mod process;
mod question;
mod trace;

use std::path::PathBuf;

use serde::de::DeserializeOwned;

pub(super) use exchange::Curve;
pub use exchange::{Exchange, Times};

use super::{Answer, Backend, Capabilities, Control, Method, Settings, Status};
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::problem::Problem;
use crate::system::Janitor;
use process::{Allowance, Exit};
use question::{Input, Terms};

const STARTUP_SECONDS: f64 = 10.0;

pub struct External {
    name: String,
    command: Vec<String>,
    directory: PathBuf,
    terms: Terms,
    curve: Curve,
    startup_limit: f64,
}

impl External {
    /// `command` runs in `directory`. The settings `input`, `curve` and `startup_limit` are ours; all others go to the solver.
    pub fn new(
        name: &str,
        command: &[String],
        directory: impl Into<PathBuf>,
        settings: &Settings,
    ) -> Result<Self> {
        if command.is_empty() {
            refuse!("the command of `{name}` is empty");
        }
        let mut settings = settings.clone();
        let named = |error: Error| error.at(name);
        let input = take(&mut settings, "input")
            .map_err(named)?
            .unwrap_or(Input::Samples);
        let curve = take(&mut settings, "curve")
            .map_err(named)?
            .unwrap_or_default();
        let startup_limit = take(&mut settings, "startup_limit")
            .map_err(named)?
            .unwrap_or(STARTUP_SECONDS);
        if !(0.0..=86_400.0).contains(&startup_limit) {
            refuse!(
                "{name}: setting `startup_limit`: it must be from 0 to 86400 seconds, but is {startup_limit}"
            );
        }
        Ok(Self {
            name: name.into(),
            command: command.into(),
            directory: directory.into(),
            terms: Terms {
                input,
                settings,
                seed: 0,
                wants_trace: false,
            },
            curve,
            startup_limit,
        })
    }

    /// Sets the seed that the solver is told to use.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.terms.seed = seed;
        self
    }

    /// Sets whether the solver is asked for its iterates.
    pub fn traced(mut self, is_traced: bool) -> Self {
        self.terms.wants_trace = is_traced && self.curve != Curve::None;
        self
    }

    /// The seconds that a solver with these settings may take off its clock.
    pub fn startup_limit(settings: &Settings) -> f64 {
        settings
            .get("startup_limit")
            .and_then(|seconds| seconds.as_f64())
            .unwrap_or(STARTUP_SECONDS)
    }
}

fn take<T: DeserializeOwned>(settings: &mut Settings, key: &str) -> Result<Option<T>> {
    let value = settings.remove(key).map(T::deserialize).transpose();
    value.map_err(|cause| Error::new(cause).at(format_args!("setting `{key}`")))
}

/// Only a solver's own clock can show that it was slow at solving.
fn ended(
    Times {
        marked, process, ..
    }: Times,
    allowance: Allowance,
) -> Answer {
    let cause = match marked {
        Some(seconds) if seconds >= allowance.solving => {
            return Answer {
                status: Status::TimeLimit,
                ..Answer::failed("it was ended at the time limit")
            };
        }
        Some(seconds) => format!(
            "it was ended with only {seconds:.1} s on its clock, after {:.1} s of starting, reading or writing",
            process - seconds
        ),
        None => format!(
            "it was ended after {process:.1} s without having printed `dualgap: start`, so it may still have been starting up"
        ),
    };
    Answer {
        status: Status::StartupLimit,
        ..Answer::failed(format_args!(
            "{cause}; its setting `startup_limit` allows {} s for that",
            allowance.startup
        ))
    }
}

impl Backend for External {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            method: Method::External,
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        question::oversize(problem, self.terms.input)
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let folder = tempfile::Builder::new().prefix("dualgap-solver-").tempdir();
        let folder = folder.map_err(|cause| {
            Error::in_file(&std::env::temp_dir(), format_args!("cannot write: {cause}"))
        })?;
        let _janitor = Janitor::of(folder.path());
        let kernel_seconds = question::write(folder.path(), problem, &self.terms, control)?;
        let solving = control.limits().time_limit.unwrap_or(f64::INFINITY);
        let allowance = Allowance {
            solving,
            startup: self.startup_limit,
        };
        let (exit, measured) =
            process::run(&self.command, &self.directory, folder.path(), allowance);
        let mut answer = match exit {
            Exit::Done => match answer::read(folder.path(), problem) {
                Err(refusal) if refusal.kind() == ErrorKind::Declined => return Err(refusal),
                read => read.unwrap_or_else(Answer::failed),
            },
            _ if control.should_stop(0) == Some(Status::Interrupted) => Answer {
                status: Status::Interrupted,
                ..Answer::failed("it was interrupted, and left no answer")
            },
            Exit::Failed(cause) => Answer::failed(cause),
            Exit::Killed => ended(measured, allowance),
        };
        let exchange = answer.exchange.get_or_insert_default();
        let with_kernel = |seconds| seconds + kernel_seconds;
        exchange.times = Times {
            own: exchange.times.own.map(with_kernel),
            marked: measured.marked.map(with_kernel),
            process: with_kernel(measured.process),
            cpu: exchange.times.cpu.map(with_kernel),
        };
        exchange.curve = self.curve;
        exchange.startup_limit = self.startup_limit;
        if self.terms.wants_trace {
            match trace::read(folder.path(), problem, kernel_seconds) {
                Ok(iterates) => exchange.iterates = iterates,
                Err(fault) => exchange.trace_fault = Some(fault.to_string()),
            }
        }
        // The allowance for its start must not buy a solver more time to work than ours have.
        let Times { own, marked, .. } = exchange.times;
        if own.or(marked).is_some()
            && exchange.times.charged() - kernel_seconds > solving + process::GRACE_SECONDS
        {
            let late = Answer::failed("its answer came after the time limit");
            return Ok(Answer {
                status: Status::TimeLimit,
                exchange: answer.exchange,
                ..late
            });
        }
        Ok(answer)
    }
}

#[cfg(all(test, unix))]
mod tests;
