//! Clarabel, an interior-point method for conic programmes (Goulart and Chen, 2024).
//!
//! It takes A x + s = b with s in a cone, so a row becomes an equality, or an inequality for each finite end.
//! It has no warm start and shows no iterate: a tighter run starts afresh, and a trace replays the run.

use std::ops::ControlFlow::Break;
use std::sync::{LazyLock, mpsc};

use clarabel::algebra::CscMatrix;
use clarabel::io::ConfigurablePrintTarget;
use clarabel::solver::traits::Settings as _;
use clarabel::solver::{
    DefaultInfo, DefaultSettings, DefaultSolver, IPSolver, SolverStatus, SupportedConeT,
};

use super::lowering::{Form, Lifting};
use super::program::{Columns, Point, Program};
use super::route::{Library, Through};
use crate::error::{Error, Result, refuse};
use crate::problem::{Candidate, Problem};
use crate::solver::capabilities::Method;
use crate::solver::driver::{Driver, End, Route};
use crate::solver::settings::{Settings, overlay};
use crate::solver::status::Status;
use crate::stop::Stop;
use crate::vectors::Vectors;

/// A user who sets one of these says when Clarabel is to stop, and gets one run with Clarabel's own claim.
const STOPPING_RULES: [&str; 5] = [
    "tol_gap_abs",
    "tol_gap_rel",
    "tol_feas",
    "max_iter",
    "time_limit",
];

pub(in crate::solver) struct Clarabel {
    given: Settings,
    is_stock: bool,
}

/// The primal route with its defaults. It is built once, since reading its settings takes as long as a small solve.
pub(in crate::solver) fn interior_point() -> Option<&'static dyn Route> {
    static PRIMAL: LazyLock<Option<Through<Clarabel>>> =
        LazyLock::new(|| Through::new(Form::Primal, &Settings::new()).ok());
    Some(PRIMAL.as_ref()?)
}

/// Clarabel's own defaults, but quiet.
fn stock() -> DefaultSettings<f64> {
    DefaultSettings {
        verbose: false,
        time_limit: f64::MAX,
        ..DefaultSettings::default()
    }
}

/// Settings to try in turn, until the certificate is met.
fn attempts(gap: f64, is_hard_margin: bool) -> Vec<DefaultSettings<f64>> {
    let within = |tolerance: f64| {
        let tight = DefaultSettings {
            tol_gap_abs: tolerance,
            tol_gap_rel: tolerance,
            tol_feas: tolerance,
            ..stock()
        };
        // Only a hard margin can be infeasible, but from C = 1e6 Clarabel would call the bounded dual so.
        if is_hard_margin {
            tight
        } else {
            DefaultSettings {
                tol_infeas_rel: 0.0,
                reduced_tol_infeas_rel: 0.0,
                ..tight
            }
        }
    };
    let utmost = DefaultSettings {
        tol_infeas_rel: 0.0,
        reduced_tol_infeas_rel: 0.0,
        ..within(1e-15)
    };
    let exact = DefaultSettings {
        static_regularization_constant: 1e-13,
        iterative_refinement_reltol: 1e-16,
        iterative_refinement_abstol: 1e-16,
        ..utmost.clone()
    };
    let unscaled = DefaultSettings {
        equilibrate_enable: false,
        ..exact.clone()
    };
    vec![within(gap / 1000.0), utmost, exact, unscaled]
}

/// The program in Clarabel's terms.
struct Conic {
    hessian: CscMatrix<f64>,
    costs: Vec<f64>,
    matrix: CscMatrix<f64>,
    ends: Vec<f64>,
    cones: [SupportedConeT<f64>; 2],
    /// For each of Clarabel's rows, the program's row and the sign that it was given.
    sources: Vec<(usize, f64)>,
    program_rows: usize,
}

/// One run of the library.
struct Attempt {
    point: Point,
    status: SolverStatus,
    claim: Status,
    iterations: u32,
    /// The library's clock at each iterate, from the starting point on.
    seconds: Vec<f64>,
}

impl Conic {
    fn new(program: &Program) -> Self {
        let rows = || program.rows.iter().map(|(_, bounds)| bounds).enumerate();
        let mut sides: Vec<(usize, f64, f64)> = rows()
            .filter(|(_, bounds)| bounds.lower == bounds.upper)
            .map(|(i, bounds)| (i, 1.0, bounds.upper))
            .collect();
        let equalities = sides.len();
        for (i, bounds) in rows().filter(|(_, bounds)| bounds.lower != bounds.upper) {
            sides.extend(
                [(i, 1.0, bounds.upper), (i, -1.0, -bounds.lower)]
                    .into_iter()
                    .filter(|side| side.2.is_finite()),
            );
        }
        let width = program.variables.len();
        let mut matrix = Vectors::sparse(width);
        for &(i, sign, _) in sides.iter() {
            matrix.push(program.matrix.row(i).entries().map(|(j, x)| (j, sign * x)));
        }
        let csc = |height, columns: Columns| {
            CscMatrix::new(height, width, columns.starts, columns.rows, columns.values)
        };
        Self {
            hessian: csc(width, program.hessian.clone()),
            costs: program.costs(),
            matrix: csc(sides.len(), Columns::of_rows(&matrix, width)),
            ends: sides.iter().map(|side| side.2).collect(),
            cones: [
                SupportedConeT::ZeroConeT(equalities),
                SupportedConeT::NonnegativeConeT(sides.len() - equalities),
            ],
            sources: sides.iter().map(|&(i, sign, _)| (i, sign)).collect(),
            program_rows: program.rows.len(),
        }
    }

    fn run(&self, settings: DefaultSettings<f64>) -> Result<Attempt> {
        let DefaultSettings {
            max_iter,
            time_limit,
            ..
        } = settings;
        let solver = DefaultSolver::new(
            &self.hessian,
            &self.costs,
            &self.matrix,
            &self.ends,
            &self.cones,
            settings,
        );
        let mut solver = solver.map_err(Error::new)?;
        solver.print_to_stream(Box::new(std::io::stderr()));
        let (clock, readings) = mpsc::channel();
        let stop = Stop::current();
        solver.set_termination_callback(move |info: &DefaultInfo<f64>| {
            clock.send(info.solve_time).is_err() || stop.is_requested()
        });
        solver.solve();
        let solution = solver.solution;
        let mut multipliers = vec![0.0; self.program_rows];
        for (&(i, sign), z) in self.sources.iter().zip(&solution.z) {
            multipliers[i] += sign * z;
        }
        let iterations = solution.iterations;
        // At a limit Clarabel calls a nearly good point "almost solved", which hides why it stopped.
        let claim = match claim(solution.status) {
            Status::Stalled if iterations >= max_iter => Status::IterationLimit,
            Status::Stalled if solution.solve_time >= time_limit => Status::TimeLimit,
            Status::Stalled if Stop::current().is_requested() => Status::Interrupted,
            claim => claim,
        };
        Ok(Attempt {
            point: Point {
                x: solution.x,
                multipliers,
            },
            status: solution.status,
            claim,
            iterations,
            seconds: readings.try_iter().collect(),
        })
    }
}

fn claim(status: SolverStatus) -> Status {
    use SolverStatus::*;
    match status {
        Solved => Status::Converged,
        PrimalInfeasible | DualInfeasible | AlmostPrimalInfeasible | AlmostDualInfeasible => {
            Status::Infeasible
        }
        MaxIterations => Status::IterationLimit,
        MaxTime => Status::TimeLimit,
        AlmostSolved | InsufficientProgress => Status::Stalled,
        CallbackTerminated => Status::Interrupted,
        NumericalError | Unsolved => Status::Failed,
    }
}

/// A finished run, for the trace: its settings, and the moment of each of its iterations.
struct Played {
    settings: DefaultSettings<f64>,
    moments: Vec<f64>,
}

/// Fills the trace by running each of the runs again, as far as each iterate that it wants.
fn replay(conic: &Conic, runs: &[Played], lifting: &Lifting, driver: &mut Driver) {
    let seconds_in_all = driver.control.seconds();
    let mut iteration = driver.iterations() - driver.steps;
    for run in runs {
        for (max_iter, &seconds) in (1..).zip(&run.moments) {
            iteration += 1;
            if iteration == driver.iterations() || !driver.control.wants_snapshot(iteration) {
                continue;
            }
            let settings = DefaultSettings {
                max_iter,
                time_limit: f64::MAX,
                ..run.settings.clone()
            };
            if let Ok(again) = conic.run(settings) {
                driver
                    .control
                    .snapshot_at(iteration, seconds, lifting.candidate(&again.point));
            }
        }
    }
    // The answer takes the place of a last snapshot, and keeps its time.
    driver
        .control
        .snapshot_at(iteration, seconds_in_all, Candidate::new());
}

impl Clarabel {
    /// One run, with the user's settings laid over these, and within the driver's limits.
    fn attempt(
        &self,
        conic: &Conic,
        defaults: DefaultSettings<f64>,
        driver: &Driver,
    ) -> Result<(Attempt, Played)> {
        let defaults = DefaultSettings {
            max_threads: rayon::current_num_threads() as u32,
            ..defaults
        };
        let mut settings = overlay(defaults, &self.given)?;
        if let Some(left) = driver.iterations_left() {
            settings.max_iter = left.min(settings.max_iter.into()) as u32;
        }
        if let Some(left) = driver.control.seconds_left() {
            settings.time_limit = settings.time_limit.min(left);
        }
        let began = driver.control.seconds();
        let run = conic.run(settings.clone())?;
        let ended = driver.control.seconds();
        let moment = |k: usize| run.seconds.get(k).map_or(ended, |own| began + own);
        let moments = (1..=run.iterations as usize).map(moment).collect();
        Ok((run, Played { settings, moments }))
    }
}

impl Library for Clarabel {
    const NAME: &str = "clarabel";
    const METHOD: Method = Method::InteriorPoint;

    fn new(settings: &Settings, is_stock: bool) -> Result<Self> {
        overlay(stock(), settings)?.validate().map_err(Error::new)?;
        for (key, value) in settings {
            if value.as_f64().is_some_and(|number| number < 0.0) {
                refuse!("setting `{key}` must not be negative");
            }
        }
        Ok(Self {
            given: settings.clone(),
            is_stock,
        })
    }

    fn solve(
        &self,
        problem: &Problem,
        program: &Program,
        lifting: &Lifting,
        driver: &mut Driver,
    ) -> End {
        let conic = Conic::new(program);
        let attempts = if self.is_stock {
            vec![stock()]
        } else {
            attempts(driver.gap, problem.is_hard_margin())
        };
        let stops_itself = self.is_stock
            || STOPPING_RULES
                .iter()
                .any(|&key| self.given.contains_key(key));
        let mut end = End::Stalled;
        let mut runs = Vec::new();
        for defaults in attempts {
            let (run, played) = match self.attempt(&conic, defaults, driver) {
                Ok(attempt) => attempt,
                Err(cause) => return driver.fail(cause),
            };
            runs.push(played);
            driver.steps += u64::from(run.iterations);
            driver.detail = Some(format!("Clarabel says {}", run.status));
            let judged = driver.judge_rough(lifting.candidate(&run.point));
            end = match (judged, driver.limit()) {
                _ if stops_itself => End::Stopped(run.claim),
                (Break(end), _) => end,
                (_, Some(limit)) => End::Stopped(limit),
                _ => continue,
            };
            break;
        }
        if driver.control.is_traced() {
            replay(&conic, &runs, lifting, driver);
        }
        end
    }
}

#[cfg(test)]
pub(super) fn solved(program: &Program) -> Vec<f64> {
    Conic::new(program).run(stock()).unwrap().point.x
}
