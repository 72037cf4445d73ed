//! The `auto` backend: the route that is predicted to be fastest, and the next one, warm, if that falls short.
//!
//! The cost of `newton` follows from the problem's size alone. That of `coordinate` and `smo` grows with C and with the
//! features' scale, and cannot be told beforehand. So `newton` goes first where it costs no more than they do on an
//! easy problem, and elsewhere `coordinate` gets a budget. `landmarks` goes before `smo` where samples of the rows
//! promise that it is quicker, and leaves when its own rounds say otherwise.

use super::backend::{Answer, Backend};
use super::capabilities::{Capabilities, Method};
use super::control::Control;
use super::coordinate::Coordinate;
use super::driver::{Route, drive};
use super::exact_fit::{ExactFit, hugeness};
use super::landmarks::{OnLandmarks, is_promising};
use super::newton::{Newton, Size};
use super::qp::interior_point;
use super::settings::{Settings, is_stock};
use super::smo::Smo;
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

/// No accident of scaling makes a regression's C this many times the natural one: an exact fit is meant.
const BEYOND_DOUBT: f64 = 1e12;
/// From here on, the rounding of one coefficient of the size of C outweighs any gap. Only an exact fit can be certified.
const BEYOND_PRECISION: f64 = 1e26;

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
        let routes = routes(problem, control.gap());
        let (answer, taken) = drive(problem, control, &routes)?;
        let names: Vec<&str> = routes[..taken].iter().map(|route| route.name()).collect();
        let names = names.join(", then ");
        Ok(match answer.detail.clone() {
            _ if names.is_empty() => answer,
            Some(own) => answer.with_detail(format!("{names}: {own}")),
            None => answer.with_detail(names),
        })
    }
}

/// The routes that take the problem, in the order in which they are tried.
fn routes(problem: &Problem, gap: f64) -> Vec<&'static dyn Route> {
    const EXACT_FIT: ExactFit = ExactFit {
        routes: general_routes,
    };
    let mut routes = general_routes(problem);
    let Some(hugeness) = hugeness(problem) else {
        const LANDMARKS: &dyn Route = &OnLandmarks::THRIFTY;
        let is_left_to_smo = routes.first().is_some_and(|first| first.name() == "smo");
        if is_left_to_smo && LANDMARKS.decline(problem).is_none() && is_promising(problem, gap) {
            routes.insert(0, LANDMARKS);
        }
        return routes;
    };
    if hugeness > BEYOND_PRECISION {
        return vec![&EXACT_FIT];
    }
    // Few features seldom fit many rows exactly, so there the usual route has the first try.
    let size = Size::of(problem);
    let is_unlikely = 2.0 * size.width <= size.rows && hugeness < BEYOND_DOUBT;
    routes.insert(usize::from(is_unlikely), &EXACT_FIT);
    routes
}

fn general_routes(problem: &Problem) -> Vec<&'static dyn Route> {
    const COORDINATE: Coordinate = Coordinate::with_passes(COORDINATE_PASSES);
    const SMO: &dyn Route = &Smo::TUNED;
    const NEWTON: &dyn Route = &Newton::DEFAULT;
    let size = Size::of(problem);
    let is_small = size.rows * size.width.min(size.rows).powi(2) <= INTERIOR_POINT_WORK;
    let is_narrow = 2.0 * size.width <= size.rows && size.suits_cholesky();
    let mut routes: Vec<&dyn Route> = Vec::new();
    if problem.gram().features().is_some() {
        let is_cheap = size.newton_steps(problem) * size.factorisation()
            <= COORDINATE_PASSES as f64 * size.pass();
        if size.rows > MANY_ROWS && !is_cheap {
            routes.push(&COORDINATE);
        }
        // With a squared residual most rows are free, and pairs are slow once no factor holds them all.
        let is_squared = matches!(
            problem.loss(),
            Loss::Squared | Loss::SquaredEpsilonInsensitive(_) | Loss::Huber(_)
        );
        let is_all_free = is_squared && size.rows > 3.0 * MANY_ROWS;
        if is_all_free || (is_narrow && size.rows > FEW_ROWS && (is_cheap || size.rows > MANY_ROWS))
        {
            routes.extend([NEWTON, SMO]);
        } else {
            routes.extend([SMO, NEWTON]);
        }
    } else if is_narrow && size.rows > MANY_ROWS && size.width.powi(2) <= 16.0 * size.rows {
        // The factor costs rows times rank squared, and SMO some multiple of rows squared.
        routes.extend([NEWTON, SMO]);
    } else if is_small {
        routes.extend([SMO, NEWTON]);
    } else {
        routes.push(SMO);
    }
    if is_small {
        routes.extend(interior_point());
    }
    routes.retain(|route| route.decline(problem).is_none());
    routes
}
