//! The backends, and the one way to run and judge any of them.

mod ascent;
mod auto;
mod backend;
mod capabilities;
mod control;
mod coordinate;
mod external;
mod outcome;
mod pseudo_inverse;
mod qp;
mod registry;
mod settings;
mod smo;
mod subgradient;
#[cfg(test)]
mod tests;
mod witness;

pub use backend::{Answer, Backend, Status};
pub use capabilities::{Capabilities, Method};
pub use control::{Control, Limits};
pub use external::External;
pub use outcome::Outcome;
pub(crate) use pseudo_inverse::PseudoInverse;
pub use qp::{Exported, Form, export};
pub use registry::{backend, names, routes};
pub use registry::{builtin_backend, builtin_backend_names, builtin_backend_with};
pub use settings::{Settings, setting_value};

use crate::certify::certify;
use crate::error::{Error, ErrorKind, Result};
use crate::problem::{Candidate, Problem};
use crate::stop;

/// Runs a backend and certifies its answer. It is an error if the backend declines the problem.
pub fn solve(problem: &Problem, backend: &dyn Backend, limits: &Limits) -> Result<Outcome> {
    solve_from(problem, backend, limits, None)
}

/// [`solve`], from a nearby problem's answer, such as a [`Certificate::candidate`](crate::Certificate::candidate).
pub fn solve_from(
    problem: &Problem,
    backend: &dyn Backend,
    limits: &Limits,
    start: Option<Candidate>,
) -> Result<Outcome> {
    let mut control = Control::new(*limits).starting_from(start);
    let answer = run(problem, backend, &mut control)?;
    let outcome = Outcome::judge(problem, backend.name(), answer, limits.gap, control.seconds());
    Ok(Outcome { method: backend.capabilities().method, ..outcome })
}

fn run(problem: &Problem, backend: &dyn Backend, control: &mut Control) -> Result<Answer> {
    control.limits().check()?;
    match backend.decline(problem) {
        Some(reason) => Err(Error::new(reason).at(backend.name()).of_kind(ErrorKind::Declined)),
        None => match stop::within(control.seconds_left(), || backend.solve(problem, control)) {
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::TimeLimit) => {
                let status = control.should_stop(0).unwrap_or(Status::TimeLimit);
                Ok(Answer::new(status, Candidate::new().with_beta(vec![0.0; problem.len()]), 0))
            }
            answer => answer,
        },
    }
}

/// The certified gap at one moment of a run.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TracePoint {
    pub iteration: u64,
    pub seconds: f64,
    pub gap: f64,
}

/// Runs a backend with snapshots, and certifies them afterwards, off the clock. The last point is its answer.
pub fn trace(problem: &Problem, backend: &dyn Backend, limits: &Limits) -> Result<Vec<TracePoint>> {
    let mut control = Control::new(*limits).traced();
    let answer = run(problem, backend, &mut control)?;
    let seconds = control.seconds();
    let mut snapshots = control.into_trace();
    // A backend that replays its run has already recorded its answer, with the time that one run took.
    let seconds = snapshots.pop_if(|last| last.iteration == answer.iterations).map_or(seconds, |last| last.seconds);
    snapshots.push(control::Snapshot { iteration: answer.iterations, seconds, candidate: answer.candidate });
    let judge = |control::Snapshot { iteration, seconds, candidate }| {
        let found = certify(problem, &candidate, limits.gap);
        TracePoint { iteration, seconds, gap: found.gap }
    };
    Ok(snapshots.into_iter().map(judge).collect())
}
