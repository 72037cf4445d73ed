//! OSQP, an ADMM method (Stellato, Banjac, Goulart, Bemporad and Boyd, Math. Prog. Comp. 12, 2020).
//!
//! It runs in short stretches, which follow the same iterates as one long run. Whenever it meets its
//! tolerance it polishes its point, and unless the certificate is then met, the tolerance is tightened.

use std::cell::Cell;
use std::ops::ControlFlow::Break;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use osqp::CscMatrix;
use serde::{Deserialize, Serialize};

use super::lowering::Lifting;
use super::program::{Columns, Point, Program};
use super::route::Library;
use crate::error::{Result, refuse};
use crate::problem::Problem;
use crate::solver::capabilities::Method;
use crate::solver::driver::{Driver, End, Progress};
use crate::solver::settings::{Settings, overlay};
use crate::solver::status::Status;

/// What OSQP takes for a missing bound.
const UNBOUNDED: f64 = 1e30;
/// A run has stalled if, after this many iterations, the last three quarters of them have not halved the gap.
const PATIENCE: u64 = 40_000;

/// OSQP's settings under its own names.
#[derive(Serialize, Deserialize)]
struct Options {
    rho: f64,
    sigma: f64,
    alpha: f64,
    scaling: u32,
    adaptive_rho: bool,
    adaptive_rho_interval: u32,
    adaptive_rho_tolerance: f64,
    max_iter: u64,
    eps_abs: f64,
    eps_rel: f64,
    eps_prim_inf: f64,
    eps_dual_inf: f64,
    polish: bool,
    polish_refine_iter: u32,
    delta: f64,
    scaled_termination: bool,
    check_termination: u32,
}

impl Options {
    /// OSQP's defaults, but for the interval of rho's updates, which it would choose by the clock.
    const STOCK: Self = Self {
        rho: 0.1,
        sigma: 1e-6,
        alpha: 1.6,
        scaling: 10,
        adaptive_rho: true,
        adaptive_rho_interval: 50,
        adaptive_rho_tolerance: 5.0,
        max_iter: 4000,
        eps_abs: 1e-3,
        eps_rel: 1e-3,
        eps_prim_inf: 1e-4,
        eps_dual_inf: 1e-4,
        polish: false,
        polish_refine_iter: 3,
        delta: 1e-6,
        scaled_termination: false,
        check_termination: 25,
    };

    /// OSQP's test of infeasibility is all but off: it wipes the iterate, and the certificate has a better one.
    const TUNED: Self = Self {
        max_iter: 400_000,
        eps_prim_inf: 1e-30,
        eps_dual_inf: 1e-30,
        polish: true,
        polish_refine_iter: 10,
        ..Self::STOCK
    };

    fn check(&self) -> Result<()> {
        let positive = [
            ("rho", self.rho),
            ("sigma", self.sigma),
            ("delta", self.delta),
            ("eps_prim_inf", self.eps_prim_inf),
            ("eps_dual_inf", self.eps_dual_inf),
            ("max_iter", self.max_iter as f64),
            ("adaptive_rho_interval", self.adaptive_rho_interval.into()),
            ("check_termination", self.check_termination.into()),
        ];
        if let Some((key, _)) = positive.iter().find(|(_, value)| *value <= 0.0) {
            refuse!("setting `{key}` must be above 0");
        }
        if self.eps_abs.min(self.eps_rel) < 0.0 || self.eps_abs + self.eps_rel == 0.0 {
            refuse!("settings `eps_abs` and `eps_rel` must not be negative, nor both 0");
        }
        if !(self.alpha > 0.0 && self.alpha < 2.0) {
            refuse!("setting `alpha` must be above 0 and below 2");
        }
        if self.adaptive_rho_tolerance < 1.0 {
            refuse!("setting `adaptive_rho_tolerance` must be 1 or above");
        }
        Ok(())
    }

    /// The fewest iterations after which OSQP's two periodic duties are both just done.
    fn stretch(&self) -> u64 {
        let rho = u64::from(self.adaptive_rho_interval);
        let check = u64::from(self.check_termination);
        let common = (1..=check.min(1000))
            .map(|k| k * rho)
            .find(|length| length % check == 0);
        common.unwrap_or(rho.max(check))
    }

    fn set_up(&self, program: &Program) -> std::result::Result<osqp::Problem, osqp::SetupError> {
        let settings = osqp::Settings::default()
            .verbose(false)
            .rho(self.rho)
            .sigma(self.sigma)
            .alpha(self.alpha)
            .scaling(Some(self.scaling))
            .adaptive_rho(self.adaptive_rho)
            .adaptive_rho_interval(Some(self.adaptive_rho_interval))
            .adaptive_rho_tolerance(self.adaptive_rho_tolerance)
            .eps_abs(self.eps_abs)
            .eps_rel(self.eps_rel)
            .eps_prim_inf(self.eps_prim_inf)
            .eps_dual_inf(self.eps_dual_inf)
            .polish(self.polish)
            .polish_refine_iter(self.polish_refine_iter)
            .delta(self.delta)
            .scaled_termination(self.scaled_termination)
            .check_termination(Some(self.check_termination));
        let ncols = program.variables.len();
        let matrix = Columns::of_rows(&program.matrix, program.variables.len());
        let ends = program
            .rows
            .iter()
            .map(|(_, bounds)| (bounds.lower.max(-UNBOUNDED), bounds.upper.min(UNBOUNDED)));
        let (lower, upper): (Vec<f64>, Vec<f64>) = ends.unzip();
        let hessian = borrowed(&program.hessian, ncols, ncols);
        let matrix = borrowed(&matrix, lower.len(), ncols);
        osqp::Problem::new(hessian, &program.costs(), matrix, &lower, &upper, &settings)
    }
}

fn borrowed(matrix: &Columns, nrows: usize, ncols: usize) -> CscMatrix<'_> {
    CscMatrix {
        nrows,
        ncols,
        indptr: (&matrix.starts).into(),
        indices: (&matrix.rows).into(),
        data: (&matrix.values).into(),
    }
}

/// A status, with OSQP's own words for it.
type Claim = (Status, &'static str);

/// The point or ray at which a stretch ended, and OSQP's claim if it wants to stop there.
fn ending(status: &osqp::Status, program: &Program) -> (Point, Option<Claim>) {
    use osqp::Status::*;
    let at = |solution: &osqp::Solution| Point {
        x: solution.x().into(),
        multipliers: solution.y().into(),
    };
    match status {
        Solved(solution) => (at(solution), Some((Status::Converged, "solved"))),
        SolvedInaccurate(solution)
        | MaxIterationsReached(solution)
        | TimeLimitReached(solution) => (at(solution), None),
        PrimalInfeasible(ray) | PrimalInfeasibleInaccurate(ray) => (
            Point {
                multipliers: ray.delta_y().into(),
                ..program.origin()
            },
            Some((Status::Infeasible, "primal infeasible")),
        ),
        DualInfeasible(ray) | DualInfeasibleInaccurate(ray) => (
            Point {
                x: ray.delta_x().into(),
                ..program.origin()
            },
            Some((Status::Infeasible, "dual infeasible")),
        ),
        _ => (program.origin(), Some((Status::Failed, "non-convex"))),
    }
}

/// The binding reports a failed factorisation by a panic. This catches one, and keeps its message from stderr.
fn without_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    thread_local! {
        static IS_IN_OSQP: Cell<bool> = const { Cell::new(false) };
    }
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_IN_OSQP.get() {
                usual(info);
            }
        }));
    });
    IS_IN_OSQP.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_IN_OSQP.set(false);
    result.ok()
}

pub(in crate::solver) struct Osqp {
    options: Options,
    /// Whether OSQP's own tolerances end the run, since they are the stock ones or the user's.
    stops_itself: bool,
    has_own_budget: bool,
    /// Whether rho is updated at a fixed interval. Otherwise the intervals grow, since rho can circle for ever.
    has_own_rhythm: bool,
}

impl Library for Osqp {
    const NAME: &str = "osqp";
    const METHOD: Method = Method::FirstOrder;

    fn new(settings: &Settings, is_stock: bool) -> Result<Self> {
        let options = overlay(
            if is_stock {
                Options::STOCK
            } else {
                Options::TUNED
            },
            settings,
        )?;
        options.check()?;
        let is_own = |key: &str| is_stock || settings.contains_key(key);
        Ok(Self {
            options,
            stops_itself: is_own("eps_abs") || is_own("eps_rel"),
            has_own_budget: is_own("max_iter"),
            has_own_rhythm: is_own("adaptive_rho_interval"),
        })
    }

    fn solve(&self, _: &Problem, program: &Program, lifting: &Lifting, driver: &mut Driver) -> End {
        let origin = lifting.candidate(&program.origin());
        let mut solver = match self.options.set_up(program) {
            Ok(solver) => solver,
            Err(cause) => {
                driver.offer(origin, 1.0);
                return driver.fail(format_args!("OSQP's setup failed: {cause}"));
            }
        };
        driver.snapshot(|| origin);
        let budget = match driver.iterations_left() {
            Some(limit) if self.has_own_budget => limit.min(self.options.max_iter),
            limit => limit.unwrap_or(self.options.max_iter),
        };
        let mut tolerance = self.options.eps_abs;
        let mut progress = Progress::new(0.5);
        let mut adapted_at = 0;
        let mut judged_at = 0;
        let mut halved_at = 0;
        loop {
            // OSQP counts from zero in each stretch, so in a short one it leaves rho alone.
            let mut length = self.options.check_termination.into();
            if self.has_own_rhythm || driver.steps >= adapted_at + adapted_at / 4 {
                adapted_at = driver.steps;
                length = self.options.stretch();
            }
            let (point, claim) = advance(
                &mut solver,
                program,
                length.min(budget - driver.steps),
                &mut driver.steps,
            );
            driver.snapshot(|| lifting.candidate(&point));
            let limit = driver.limit_or_budget(budget);
            let is_due = !self.stops_itself && driver.steps >= judged_at + judged_at / 4;
            if claim.is_none() && limit.is_none() && !is_due {
                continue;
            }
            let words = claim.map_or("unsolved", |(_, words)| words);
            let claim = claim.map(|(status, _)| status);
            driver.detail = Some(format!("OSQP says {words} at eps_abs = {tolerance:.0e}"));
            let judged = driver.judge_rough(lifting.candidate(&point));
            judged_at = driver.steps;
            if progress.note(driver.least_gap()) {
                halved_at = driver.steps;
            }
            match (judged, claim, limit) {
                (_, Some(status), _) | (_, _, Some(status)) if self.stops_itself => {
                    return End::Stopped(status);
                }
                (Break(end), ..) => return end,
                (_, Some(Status::Failed | Status::Infeasible), _) => return End::Stalled,
                (_, _, Some(status)) => return End::Stopped(status),
                _ => {}
            }
            if driver.steps >= PATIENCE.max(4 * halved_at) || tolerance < f64::EPSILON {
                return End::Stalled;
            }
            if claim.is_some() {
                tolerance /= 10.0;
                solver.update_eps_abs(tolerance);
                solver.update_eps_rel(tolerance);
                // Only an update of the data clears OSQP's status, which would otherwise stay "solved".
                solver.update_lin_cost(&program.costs());
            }
        }
    }
}

/// One stretch of at most `length` iterations, which are added to `iterations`.
fn advance(
    solver: &mut osqp::Problem,
    program: &Program,
    length: u64,
    iterations: &mut u64,
) -> (Point, Option<Claim>) {
    solver.update_max_iter(length.clamp(1, i32::MAX as u64) as u32);
    let ended = without_panic(|| {
        let status = solver.solve();
        *iterations += u64::from(status.iter());
        ending(&status, program)
    });
    let failure = (Status::Failed, "that a factorisation failed");
    ended.unwrap_or_else(|| (program.origin(), Some(failure)))
}
