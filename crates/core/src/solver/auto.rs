//! The `auto` backend: the route that is predicted to be fastest, and the next one, warm, if that falls short.
//!
//! The cost of `newton` follows from the problem's size alone. That of `coordinate` and `smo` grows with C and with the
//! features' scale, and cannot be told beforehand. So `newton` goes first where it costs no more than they do on an
//! easy problem, and elsewhere `coordinate` gets a budget.

use std::sync::LazyLock;

use super::coordinate::Coordinate;
use super::newton::{Newton, Size};
use super::settings::is_stock;
use super::smo::Smo;
use super::{Answer, Backend, Capabilities, Control, Method, Settings, Status, builtin_backend};
use crate::certify::certify;
use crate::error::{Result, refuse};
use crate::problem::{Loss, Problem};

/// Up to this many rows, one working set of SMO holds the problem, and it ends sooner than any other route begins.
const FEW_ROWS: f64 = 128.0;
/// Below this many rows, one working set of SMO holds most of the problem.
const MANY_ROWS: f64 = 1000.0;
/// Coordinate steps that have not finished after this many passes are zigzagging.
const COORDINATE_PASSES: u64 = 80;
/// The interior point method costs rows times features squared a step; up to this, that is seconds in all.
const INTERIOR_POINT_WORK: f64 = 1e9;

/// Reading its settings takes as long as a small solve.
static INTERIOR_POINT: LazyLock<Option<Box<dyn Backend>>> =
    LazyLock::new(|| builtin_backend("clarabel-primal").ok());

pub(super) struct Auto;

impl Auto {
    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        is_stock(settings)?;
        if let Some(key) = settings.keys().find(|key| *key != "stock") {
            refuse!("it has no settings; name the solver that `{key}` is meant for");
        }
        Ok(Box::new(Self))
    }
}

impl Backend for Auto {
    fn name(&self) -> &str {
        "auto"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            method: Method::Portfolio,
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let (mut taken, mut iterations, mut best) = (Vec::new(), 0, None::<Answer>);
        for route in routes(problem)
            .into_iter()
            .flatten()
            .filter(|route| route.decline(problem).is_none())
        {
            let answer = match route.solve(problem, control) {
                // Only a stop makes a route end without an answer, and the earlier route's answer is worth keeping.
                Err(_) if best.is_some() => Answer::failed("it was stopped"),
                answer => answer?,
            };
            taken.push(route.name());
            iterations += answer.iterations;
            let limit = control.should_stop(answer.iterations);
            let is_settled = match (route.capabilities().method, answer.status) {
                (Method::InteriorPoint, _) => false,
                // It has only seen a factor of K, and not what rounding does to its answer. One fast pass shows that.
                (Method::Newton, Status::Converged) if problem.gram().features().is_none() => {
                    certify(problem, &answer.candidate, 0.5).gap.abs() <= control.gap()
                }
                (_, status) => matches!(status, Status::Converged | Status::Infeasible),
            };
            if is_settled {
                best = Some(answer);
                break;
            }
            control.continue_from(answer.candidate.clone(), answer.iterations);
            let better = match best.take() {
                Some(earlier)
                    if shortfall(problem, &earlier, control)
                        < shortfall(problem, &answer, control) =>
                {
                    Answer {
                        status: Status::Stalled,
                        ..earlier
                    }
                }
                _ => answer,
            };
            best = Some(Answer {
                status: limit
                    .filter(|_| better.status != Status::Converged)
                    .unwrap_or(better.status),
                ..better
            });
            if limit.is_some() {
                break;
            }
        }
        let best = best.expect("smo takes every problem");
        let detail = best
            .detail
            .iter()
            .fold(taken.join(", then "), |routes, own| {
                format!("{routes}: {own}")
            });
        Ok(Answer { iterations, ..best }.with_detail(detail))
    }
}

/// The routes, in the order in which they are tried.
fn routes(problem: &Problem) -> [Option<&'static dyn Backend>; 4] {
    const COORDINATE: Coordinate = Coordinate::with_passes(COORDINATE_PASSES);
    let (size, has_features) = (Size::of(problem), problem.gram().features().is_some());
    let is_small = size.rows * size.width.min(size.rows).powi(2) <= INTERIOR_POINT_WORK;
    let (smo, newton): (Option<&dyn Backend>, Option<&dyn Backend>) =
        (Some(&Smo::TUNED), Some(&Newton::DEFAULT));
    let last = INTERIOR_POINT.as_deref().filter(|_| is_small);
    let is_narrow = 2.0 * size.width <= size.rows && size.suits_cholesky();
    if !has_features {
        // The factor costs rows times rank squared, and SMO some multiple of rows squared.
        return match is_narrow && size.rows > MANY_ROWS && size.width.powi(2) <= 16.0 * size.rows {
            true => [None, newton, smo, last],
            false => [None, smo, newton.filter(|_| is_small), last],
        };
    }
    let is_cheap =
        size.newton_steps(problem) * size.factorisation() <= COORDINATE_PASSES as f64 * size.pass();
    let coordinate: Option<&dyn Backend> =
        (size.rows > MANY_ROWS && !is_cheap).then_some(&COORDINATE);
    // With the squared loss every row is free, and pairs are slow once no factor holds them all.
    let is_all_free = problem.loss() == Loss::Squared && size.rows > 3.0 * MANY_ROWS;
    match is_all_free || (is_narrow && size.rows > FEW_ROWS && (is_cheap || size.rows > MANY_ROWS))
    {
        true => [coordinate, newton, smo, last],
        false => [coordinate, smo, newton, last],
    }
}

/// How far an answer is from settling the problem.
fn shortfall(problem: &Problem, answer: &Answer, control: &Control) -> f64 {
    let found = certify(problem, &answer.candidate, control.gap());
    if found.is_settled() {
        0.0
    } else {
        (found.gap.abs() + found.allowance).min(f64::MAX)
    }
}
