//! Runs routes one after another, each from the last one's answer, until one settles the problem or a limit is met.

use std::ops::ControlFlow::Break;

use super::offset::{Centred, is_fitted_by_a_constant, with_fixed_bias};
use super::state::{Driver, End};
use crate::certify::{Verdict, certify};
use crate::error::{Result, refuse};
use crate::problem::{Candidate, Function, Problem};
use crate::solver::backend::{Answer, Backend};
use crate::solver::capabilities::Capabilities;
use crate::solver::control::Control;
use crate::solver::status::Status;

/// One way from a problem to its answer.
pub(in crate::solver) trait Route: Send + Sync {
    fn name(&self) -> &str;

    fn capabilities(&self) -> Capabilities;

    /// Why it will not take the problem, if it will not.
    fn decline(&self, problem: &Problem) -> Option<String> {
        self.capabilities().refusal(problem)
    }

    /// Whether it sees only an approximation of this problem's K, so that it can reach the gap there and miss it here.
    fn approximates(&self, _: &Problem) -> bool {
        false
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End>;
}

/// The backend whose list is this one route.
pub(in crate::solver) struct Alone<R>(pub R);

impl<R: Route> Backend for Alone<R> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        self.0.decline(problem)
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        if let Some(reason) = self.decline(problem) {
            refuse!(Declined: "{reason}");
        }
        let (answer, _) = drive(problem, control, &[&self.0])?;
        Ok(answer)
    }
}

/// The best answer of these routes, all of which take the problem, and how many of them ran.
pub(in crate::solver) fn drive(
    problem: &Problem,
    control: &mut Control,
    routes: &[&dyn Route],
) -> Result<(Answer, usize)> {
    if is_fitted_by_a_constant(problem) {
        let zero = Candidate::new().with_beta(vec![0.0; problem.len()]);
        let answer = Answer::new(Status::Converged, zero, 0);
        return Ok((answer.with_detail("a constant fits every row"), 0));
    }
    let centred = Centred::of(problem);
    let posed = centred.as_ref().map_or(problem, |centred| &centred.problem);
    let mut driver = Driver::new(posed, control);
    if centred.is_some() {
        // The other half is for the rounding of so large a bias.
        driver.gap /= 2.0;
    }
    let (mut end, taken) = run_in_turn(posed, &mut driver, routes)?;
    if let (Some(centred), End::Reached(answer)) = (&centred, &mut end)
        && let Some(refitted) = at_rounded_bias(problem, centred, answer, routes, &mut driver)
    {
        *answer = refitted;
    }
    let answer = answer_at(end, &mut driver);
    *control = driver.control;
    Ok((answer, taken))
}

/// Solves another problem on the same rows, from the driver's start and within its limits. The answer is the next start.
pub(in crate::solver) fn solve_related(
    related: &Problem,
    gap: f64,
    routes: &[&dyn Route],
    driver: &mut Driver,
) -> Result<Candidate> {
    let limits = driver
        .control
        .limits()
        .with_gap(gap)
        .with_time_limit(driver.control.seconds_left())
        .with_max_iterations(driver.iterations_left());
    let mut control = Control::new(limits).starting_from(driver.start.take());
    let (answer, _) = drive(related, &mut control, routes)?;
    driver.steps += answer.iterations;
    driver.evaluations += answer.kernel_evaluations.unwrap_or(0);
    driver.start = Some(answer.candidate.clone());
    Ok(answer.candidate)
}

/// A better answer, where only the rounding of its large bias keeps this one from the gap.
///
/// That rounding moves every row on a kink of its loss, and so costs in proportion to its size. Once w has been fitted
/// again with the bias fixed, it costs only its square. The dual point stays, since the second one need not sum to 0.
fn at_rounded_bias(
    problem: &Problem,
    centred: &Centred,
    answer: &Candidate,
    routes: &[&dyn Route],
    driver: &mut Driver,
) -> Option<Candidate> {
    let asked = driver.control.gap();
    let as_given = certify(problem, answer, asked);
    if as_given.verdict() != Verdict::Uncertified {
        return None;
    }
    let as_solved = certify(&centred.problem, answer, asked);
    if as_solved.verdict() != Verdict::Certified {
        return None;
    }
    let bias = centred.middle + as_solved.bias();
    let related = with_fixed_bias(problem, bias, as_solved.epsilon()).ok()?;
    driver.start = Some(answer.clone());
    let second = solve_related(&related, asked / 4.0, routes, driver).ok()?;
    let coefficients = second.beta.map(Function::Coefficients);
    let refitted = Candidate {
        beta: answer.beta.clone(),
        function: second.function.or(coefficients),
        bias: Some(bias),
    };
    (certify(problem, &refitted, asked).gap() < as_given.gap()).then_some(refitted)
}

fn run_in_turn(
    problem: &Problem,
    driver: &mut Driver,
    routes: &[&dyn Route],
) -> Result<(End, usize)> {
    for (taken, route) in (1..).zip(routes) {
        let is_last = taken == routes.len();
        let end = match route.run(problem, driver) {
            Ok(end) => end,
            Err(error) => match Status::of_stop(&error) {
                Some(status) if has_answer(driver) => return Ok((End::Stopped(status), taken)),
                None if taken > 1 && has_answer(driver) => driver.fail(error),
                _ => return Err(error),
            },
        };
        match end {
            End::Reached(answer)
                if !is_last
                    && route.approximates(problem)
                    && misses(problem, &answer, driver.gap) =>
            {
                driver.offer(answer, 0.0);
            }
            End::Reached(_) | End::NoMargin(_) => return Ok((end, taken)),
            _ if routes.len() == 1 => return Ok((end, taken)),
            _ => {}
        }
        if let Some(status) = driver.limit() {
            return Ok((End::Stopped(status), taken));
        }
        if let Some(best) = driver.offered.take() {
            driver.start = Some(best.clone());
            if let Break(end) = driver.judge(best) {
                return Ok((end, taken));
            }
        }
        driver.earlier_steps += std::mem::take(&mut driver.steps);
    }
    let end = if has_answer(driver) {
        End::Stalled
    } else {
        End::Stopped(Status::Failed)
    };
    Ok((end, routes.len()))
}

fn has_answer(driver: &Driver) -> bool {
    driver.offered.measure().is_some() || driver.least_gap().is_finite()
}

/// By one fast pass over K: a loose gap is asked of the certificate, so that it does not go to its second tier.
fn misses(problem: &Problem, answer: &Candidate, gap: f64) -> bool {
    let found = certify(problem, answer, 0.5).gap();
    found.is_nan() || found.abs() > gap
}

fn answer_at(end: End, driver: &mut Driver) -> Answer {
    let (status, candidate) = match end {
        End::Reached(answer) => (Status::Converged, answer),
        End::NoMargin(witness) => (Status::Infeasible, witness),
        End::Switch | End::Stalled => (Status::Stalled, best_of_all(driver)),
        End::Stopped(status) => (status, best_of_all(driver)),
    };
    Answer {
        kernel_evaluations: Some(driver.evaluations).filter(|&count| count > 0),
        detail: driver.detail.take(),
        ..Answer::new(status, candidate, driver.iterations())
    }
}

/// An offered candidate is judged only if it has a rival.
fn best_of_all(driver: &mut Driver) -> Candidate {
    if let Some(offered) = driver.offered.take() {
        if driver.judged.measure().is_none() {
            return offered;
        }
        let _ = driver.judge(offered);
    }
    driver.judged.take().unwrap_or_default()
}
