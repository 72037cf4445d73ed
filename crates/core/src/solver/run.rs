//! Runs a backend under its limits, and hands its answer to the certificate.

use super::backend::{Answer, Backend};
use super::control::Control;
use super::limits::Limits;
use super::outcome::Outcome;
use super::status::Status;
use super::watch::Watch;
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
    solve_watched(problem, backend, limits, start, None)
}

pub(crate) fn solve_watched(
    problem: &Problem,
    backend: &dyn Backend,
    limits: &Limits,
    start: Option<Candidate>,
    watch: Option<Watch>,
) -> Result<Outcome> {
    let mut control = Control::new(*limits).starting_from(start);
    control.watch = watch;
    judged_run(problem, backend, control)
}

pub(super) fn judged_run(
    problem: &Problem,
    backend: &dyn Backend,
    mut control: Control,
) -> Result<Outcome> {
    let answer = run(problem, backend, &mut control)?;
    let seconds = control.seconds();
    // The certificate has as long again. Past that it does only what it cannot do without.
    let outcome = stop::within(control.limits().time_limit, || {
        Outcome::judge(problem, backend.name(), answer, control.gap(), seconds)
    });
    Ok(Outcome {
        method: backend.capabilities().method,
        ..outcome
    })
}

/// [`solve_from`], where the backend aims at a smaller gap than the certificate is asked for. That spares the
/// certificate its second tier.
pub(crate) fn solve_beyond(
    problem: &Problem,
    backend: &dyn Backend,
    limits: &Limits,
    aim: f64,
    start: Option<Candidate>,
) -> Result<Outcome> {
    let mut control = Control::new(limits.with_gap(aim)).starting_from(start);
    control.enough = (aim < limits.gap).then_some(limits.gap);
    let answer = run(problem, backend, &mut control)?;
    Ok(stop::within(limits.time_limit, || {
        Outcome::judge(
            problem,
            backend.name(),
            answer,
            limits.gap,
            control.seconds(),
        )
    }))
}

pub(super) fn run(
    problem: &Problem,
    backend: &dyn Backend,
    control: &mut Control,
) -> Result<Answer> {
    control.limits().check()?;
    if let Some(reason) = backend.decline(problem) {
        return Err(Error::new(reason)
            .at(backend.name())
            .of_kind(ErrorKind::Declined));
    }
    let error = match stop::within(control.seconds_left(), || backend.solve(problem, control)) {
        Ok(answer) => return Ok(answer),
        Err(error) => error,
    };
    let Some(status) = Status::of_stop(&error) else {
        return Err(error);
    };
    // Where beta = 0 is not feasible, its repair would spread over all rows, and judging that takes all of K.
    if problem.kind().takes_cost() {
        Ok(Answer::new(
            status,
            Candidate::new().with_beta(vec![0.0; problem.len()]),
            0,
        ))
    } else {
        Ok(Answer {
            status,
            ..Answer::failed("it was stopped before it had an answer")
        })
    }
}
