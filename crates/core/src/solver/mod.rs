//! The backends, and the one way to run and judge any of them.

mod ascent;
mod auto;
mod backend;
mod capabilities;
mod control;
mod coordinate;
mod external;
#[cfg(test)]
mod fixtures;
mod newton;
mod outcome;
mod pseudo_inverse;
mod qp;
mod referee;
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
pub use external::{Exchange, External, Times};
pub use outcome::Outcome;
pub(crate) use pseudo_inverse::PseudoInverse;
pub use qp::{Exported, Form, export};
pub use referee::{Referee, TracePoint};
pub use registry::{backend, names, routes};
pub use registry::{builtin_backend, builtin_backend_names, builtin_backend_with};
pub use settings::{Settings, setting_value};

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
    judged_run(problem, backend, Control::new(*limits).starting_from(start))
}

fn judged_run(problem: &Problem, backend: &dyn Backend, mut control: Control) -> Result<Outcome> {
    let answer = run(problem, backend, &mut control)?;
    let outcome = Outcome::judge(
        problem,
        backend.name(),
        answer,
        control.gap(),
        control.seconds(),
    );
    Ok(Outcome {
        method: backend.capabilities().method,
        ..outcome
    })
}

fn run(problem: &Problem, backend: &dyn Backend, control: &mut Control) -> Result<Answer> {
    control.limits().check()?;
    match backend.decline(problem) {
        Some(reason) => Err(Error::new(reason)
            .at(backend.name())
            .of_kind(ErrorKind::Declined)),
        None => match stop::within(control.seconds_left(), || backend.solve(problem, control)) {
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::TimeLimit) => {
                let status = control.should_stop(0).unwrap_or(Status::TimeLimit);
                Ok(Answer::new(
                    status,
                    Candidate::new().with_beta(vec![0.0; problem.len()]),
                    0,
                ))
            }
            answer => answer,
        },
    }
}
