//! The `auto` backend: the route that is fastest for a problem's size and kind, and the next one if that falls short.

use std::sync::LazyLock;

use super::coordinate::Coordinate;
use super::settings::is_stock;
use super::smo::Smo;
use super::{Answer, Backend, Capabilities, Control, Method, Settings, Status, builtin_backend};
use crate::certify::certify;
use crate::error::{Result, refuse};
use crate::problem::Problem;

/// Below this many rows, one working set of SMO holds most of the problem.
const MANY_ROWS: usize = 1000;
/// Coordinate steps that have not finished after this many passes are zigzagging, which SMO's Newton steps end.
const COORDINATE_PASSES: u64 = 80;
/// The interior point method costs rows times features squared a step; up to this, that is seconds in all.
const INTERIOR_POINT_WORK: f64 = 1e9;

/// Reading its settings takes as long as a small solve.
static INTERIOR_POINT: LazyLock<Option<Box<dyn Backend>>> = LazyLock::new(|| builtin_backend("clarabel-primal").ok());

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
        Capabilities { method: Method::Portfolio, takes_nu: true, ..Capabilities::default() }
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let mut coordinate = Coordinate::DEFAULT;
        coordinate.passes = COORDINATE_PASSES;
        let interior_point = INTERIOR_POINT.as_deref();
        let rank =
            problem.gram().features().map_or(problem.len(), |features| features.vectors.width().min(problem.len()));
        let is_small = problem.len() as f64 * (rank as f64).powi(2) <= INTERIOR_POINT_WORK;
        let routes: [Option<&dyn Backend>; 3] = [
            (problem.len() > MANY_ROWS).then_some(&coordinate),
            Some(&Smo::TUNED),
            interior_point.filter(|_| is_small),
        ];

        let (mut taken, mut iterations, mut best) = (Vec::new(), 0, None::<Answer>);
        for route in routes.into_iter().flatten().filter(|route| route.decline(problem).is_none()) {
            let answer = match route.solve(problem, control) {
                // Only a stop makes a route end without an answer, and the earlier route's answer is worth keeping.
                Err(_) if best.is_some() => Answer::failed("it was stopped"),
                answer => answer?,
            };
            taken.push(route.name());
            iterations += answer.iterations;
            let limit = control.should_stop(answer.iterations);
            let is_own = route.capabilities().method != Method::InteriorPoint;
            if is_own && matches!(answer.status, Status::Converged | Status::Infeasible) {
                best = Some(answer);
                break;
            }
            control.continue_from(answer.candidate.clone(), answer.iterations);
            let better = match best.take() {
                Some(earlier) if shortfall(problem, &earlier, control) < shortfall(problem, &answer, control) => {
                    Answer { status: Status::Stalled, ..earlier }
                }
                _ => answer,
            };
            best = Some(Answer {
                status: limit.filter(|_| better.status != Status::Converged).unwrap_or(better.status),
                ..better
            });
            if limit.is_some() {
                break;
            }
        }
        let best = best.expect("smo takes every problem");
        let detail = best.detail.iter().fold(taken.join(", then "), |routes, own| format!("{routes}: {own}"));
        Ok(Answer { iterations, ..best }.with_detail(detail))
    }
}

/// How far an answer is from settling the problem.
fn shortfall(problem: &Problem, answer: &Answer, control: &Control) -> f64 {
    let found = certify(problem, &answer.candidate, control.gap());
    if found.is_settled() { 0.0 } else { (found.gap.abs() + found.allowance).min(f64::MAX) }
}
