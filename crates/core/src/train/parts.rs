//! Solves every part of a model.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde_json::Value;

use super::Spec;
use super::advice::advice;
use super::budget::solves_at_once;
use super::targets::Targets;
use crate::certify::{BoundStatus, Certificate, Verdict, bound_statuses, certify};
use crate::data::{Samples, Scaling};
use crate::error::Result;
use crate::gram::{Gram, Subset};
use crate::model::{CertificateSummary, Part, Sides, has_function};
use crate::parallel::try_each_at_most;
use crate::problem::{Candidate, Expansion, Function, Problem, Span};
use crate::proof;
use crate::remedy::Advice;
use crate::solver::{
    Backend, Limits, Method, Outcome, PseudoInverse, Referee, TracePoint, Watch, solve_watched,
};
use crate::stop::Stop;

/// Who solves, how far, and whom to tell.
#[derive(Clone, Copy)]
pub struct Solving<'a> {
    pub backend: &'a dyn Backend,
    /// For each single solve.
    pub limits: &'a Limits,
    /// Called after each solve, with the number of solves that there are in all.
    pub progress: &'a (dyn Fn(usize) + Sync),
    /// Whether to keep each part's claim for a proof file.
    pub wants_proof: bool,
    /// A dual point for each part to start from, or none.
    pub starts: &'a [Start],
    /// Is sent the gap of some iterates and of each answer, under the part's name.
    pub watcher: Option<&'a Sender<(String, TracePoint)>>,
}

/// The dual point of a nearby problem, on the scale of its decision values. It need not be feasible.
pub struct Start {
    /// That problem's C.
    pub cost: f64,
    /// Rows of the data. Those that the part lacks are passed over.
    pub rows: Vec<usize>,
    pub beta: Vec<f64>,
}

impl Start {
    fn on(&self, problem: &Problem, rows: &[usize]) -> Candidate {
        let mut beta = vec![0.0; rows.len()];
        for (row, &value) in self.rows.iter().zip(&self.beta) {
            if let Ok(place) = rows.binary_search(row) {
                beta[place] = value;
            }
        }
        grow(problem, self.cost, &mut beta);
        problem.from_libsvm_scale(Candidate::new().with_beta(beta))
    }
}

impl<'a> Solving<'a> {
    pub fn silent(backend: &'a dyn Backend, limits: &'a Limits) -> Self {
        Self {
            backend,
            limits,
            progress: &|_| {},
            wants_proof: false,
            starts: &[],
            watcher: None,
        }
    }
}

/// Training rows that are ready to be solved on.
pub(super) struct PartTrainer<'a> {
    pub spec: &'a Spec,
    pub targets: &'a Targets,
    /// The matrix of which `members[i]` is the targets's row i. The parts' support rows are numbered as its rows.
    pub gram: &'a Arc<dyn Gram>,
    pub members: &'a [usize],
    /// Those of `gram`, scaled.
    pub samples: &'a Samples,
}

/// A part, with what its training found beside it.
#[derive(Clone)]
pub(super) struct Solved {
    pub part: Part,
    /// The rows that the certificate counts as support vectors, which the function need not show.
    pub support_vectors: Vec<usize>,
    /// Those of them that are at their bound.
    pub bounded: Vec<usize>,
    /// The rows of the dual point, and beta at each.
    pub dual_point: (Vec<usize>, Vec<f64>),
    /// Halfway between the two classes' mean decision values on the training rows.
    pub midpoint: f64,
    pub iterations: u64,
    pub advice: Vec<Advice>,
    pub claim: Option<Value>,
}

impl PartTrainer<'_> {
    pub fn solve(&self, solving: Solving) -> Result<Vec<Solved>> {
        solving.limits.check()?;
        let classes = &self.targets.classes;
        let all_sides = self.spec.multiclass.parts(classes.len());
        let progress = |_| (solving.progress)(all_sides.len());
        let solving = Solving {
            progress: &progress,
            ..solving
        };
        let by_class = self.targets.rows_by_class();
        let rows_of = |sides: Sides| match sides {
            Sides::Pair { negative, positive } => {
                let mut rows = [&by_class[negative][..], &by_class[positive]].concat();
                rows.sort();
                rows
            }
            _ => self.targets.rows_of(sides),
        };
        let size = |sides: &Sides| match *sides {
            Sides::Pair { negative, positive } => {
                by_class[negative].len() + by_class[positive].len()
            }
            _ => self.members.len(),
        };
        let largest = all_sides.iter().map(size).max().unwrap_or(0);
        let at_once = solves_at_once(&**self.gram, largest, solving.limits);
        let stop = Stop::current();
        let numbered: Vec<(usize, Sides)> = all_sides.iter().copied().enumerate().collect();
        try_each_at_most(at_once, &numbered, |&(p, sides)| {
            let solving = Solving {
                starts: solving.starts.get(p..=p).unwrap_or_default(),
                ..solving
            };
            if all_sides.len() == 1 {
                return self.part(sides, &rows_of(sides), solving);
            }
            // A model with a part that was never begun is of no use, and there may be millions left.
            stop.check()?;
            self.part(sides, &rows_of(sides), solving)
                .map_err(|error| error.at(sides.describe(classes)))
        })
    }

    fn part(&self, sides: Sides, rows: &[usize], solving: Solving) -> Result<Solved> {
        let members: Vec<usize> = rows.iter().map(|&i| self.members[i]).collect();
        let gram = if members.iter().copied().eq(0..self.gram.len()) {
            self.gram.clone()
        } else {
            Subset::of(self.gram, &members)
        };
        let mut problem = self.targets.problem(self.spec, sides, rows, gram)?;
        // A model keeps no value at a training row.
        problem.allows_rough_values = true;
        if problem.is_least_squares() {
            problem = problem.with_span(Span {
                samples: self.samples.select(&members),
                degrees: self.spec.posed_kernel().degrees(),
            });
        }
        let classes = &self.targets.classes;
        let start = solving.starts.first().map(|start| start.on(&problem, rows));
        let watch = solving
            .watcher
            .map(|watcher| Watch::new(&problem, sides.describe(classes), watcher));
        let outcome = solve_to_keep(&problem, start, watch, solving)?;
        (solving.progress)(1);
        let mut solved = self.solved(&problem, &outcome, sides, rows, &members);
        if solving.wants_proof {
            let mut claim = proof::claim(&problem, &outcome.certificate, sides.labels(classes));
            claim["name"] = sides.describe(classes).into();
            claim["rows"] = members.into();
            solved.claim = Some(claim);
        }
        Ok(solved)
    }

    /// The problem's row k is the targets' row `rows[k]`, and the Gram matrix's row `members[k]`.
    fn solved(
        &self,
        problem: &Problem,
        outcome: &Outcome,
        sides: Sides,
        rows: &[usize],
        members: &[usize],
    ) -> Solved {
        let found = &outcome.certificate;
        let is_unscaled = self.spec.scale == Scaling::None && !self.spec.kernel.is_precomputed();
        let unscaled = if is_unscaled {
            self.samples.as_vectors()
        } else {
            None
        };
        let count = found.support.free + found.support.bounded;
        let mut solved = Solved {
            part: Part {
                sides,
                certificate: CertificateSummary::of(outcome),
                bias: found.bias,
                rule: found.rule,
                function: Expansion::new(&found.function, &**problem.gram(), members),
            },
            support_vectors: Vec::with_capacity(count),
            bounded: Vec::with_capacity(found.support.bounded),
            dual_point: (Vec::with_capacity(count), Vec::with_capacity(count)),
            midpoint: midpoint(problem, &found.values),
            iterations: outcome.iterations,
            advice: advice(problem, outcome, unscaled.map(|vectors| &**vectors)),
            claim: None,
        };
        for (k, status) in bound_statuses(problem, &found.beta).into_iter().enumerate() {
            let beta = found.beta[k];
            let is_support = status != BoundStatus::Zero || problem.is_least_squares();
            if is_support {
                solved.support_vectors.push(rows[k]);
            }
            if status == BoundStatus::Bounded {
                solved.bounded.push(rows[k]);
            }
            // Where the function is the dual point's own, its smallest terms belong to the point too.
            let is_a_term = matches!(&found.function, Function::Coefficients(c) if (c[k] - beta).abs() < 1e-3 * c[k].abs());
            if is_support || is_a_term {
                solved.dual_point.0.push(rows[k]);
                solved.dual_point.1.push(beta);
            }
        }
        solved
    }
}

/// Solves, and brings the function into the form that a model keeps.
pub(super) fn solve_to_keep(
    problem: &Problem,
    start: Option<Candidate>,
    watch: Option<Watch>,
    solving: Solving,
) -> Result<Outcome> {
    let backend = if problem.is_least_squares() {
        &PseudoInverse
    } else {
        solving.backend
    };
    // Our own solvers bring their proofs, and one that falls short is not worth a second solve in every fold.
    let mut outcome = match backend.capabilities().method {
        Method::External => Referee::new(problem, solving.limits).solve(backend)?,
        _ => solve_watched(problem, backend, solving.limits, start, watch.clone())?,
    };
    let unaided = outcome.certificate.unaided.take();
    as_weights(problem, &mut outcome.certificate, solving.limits.gap);
    prune(problem, &mut outcome.certificate, solving.limits.gap);
    outcome.certificate.unaided = unaided;
    if let Some(watch) = watch {
        watch.tell(
            outcome.iterations,
            outcome.solve_seconds,
            &outcome.certificate,
        );
    }
    Ok(outcome)
}

/// Halfway between the mean of `values` where the target is positive, and their mean where it is not.
fn midpoint(problem: &Problem, values: &[f64]) -> f64 {
    let mut sums = [0.0; 2];
    let mut weights = [0.0; 2];
    for (i, (value, &target)) in values.iter().zip(problem.targets()).enumerate() {
        let side = usize::from(target > 0.0);
        sums[side] += problem.weight(i) * value;
        weights[side] += problem.weight(i);
    }
    (sums[0] / weights[0] + sums[1] / weights[1]) / 2.0
}

/// Grows a dual point of another C with its box, so that it stays feasible and its bounded entries stay bounded.
/// Returns the factor.
pub(super) fn grow(problem: &Problem, before: f64, beta: &mut [f64]) -> f64 {
    let was_bounded = |(i, &beta): (usize, &f64)| {
        let term = problem.term_at_cost(i, before * problem.weight(i));
        let reach = if beta > 0.0 { term.hi } else { -term.lo };
        beta != 0.0 && beta.abs() >= (1.0 - 1e-6) * reach
    };
    let ratio = problem.cost() / before;
    let grows = problem.kind().takes_cost()
        && ratio.is_normal()
        && beta.iter().enumerate().any(was_bounded);
    let growth = if grows { ratio } else { 1.0 };
    beta.iter_mut().for_each(|beta| *beta *= growth);
    growth
}

/// With explicit features a model predicts by w. So it is w, as it is rounded and saved, that must be judged.
pub(super) fn as_weights(problem: &Problem, found: &mut Certificate, gap: f64) {
    if has_function(found.verdict, problem.kind())
        && problem.gram().features().is_some()
        && matches!(found.function, Function::Coefficients(_))
    {
        *found = certify(
            problem,
            &found
                .candidate()
                .with_weights(found.evaluated.coordinates.clone()),
            gap,
        );
    }
}

/// An interior point leaves every row a tiny coefficient. Drops those, if what is left is still certified.
fn prune(problem: &Problem, found: &mut Certificate, gap: f64) {
    let (Verdict::Certified, Function::Coefficients(coefficients)) =
        (found.verdict, &found.function)
    else {
        return;
    };
    if problem.is_least_squares() {
        return;
    }
    let largest = coefficients
        .iter()
        .fold(0.0, |largest, c| c.abs().max(largest));
    let count = |coefficients: &[f64]| coefficients.iter().filter(|&&c| c != 0.0).count();
    let without_tiny = |share: f64| {
        let kept: Vec<f64> = coefficients
            .iter()
            .map(|&c| if c.abs() > share * largest { c } else { 0.0 })
            .collect();
        let is_worth_a_pass = 10 * count(&kept) < 9 * count(coefficients);
        let candidate = Candidate::new()
            .with_beta(found.beta.clone())
            .with_coefficients(kept)
            .with_bias(found.bias);
        is_worth_a_pass
            .then(|| certify(problem, &candidate, gap))
            .filter(|pruned| pruned.verdict == Verdict::Certified)
    };
    if let Some(pruned) = [1e-6, 1e-8, 1e-10].into_iter().find_map(without_tiny) {
        *found = pruned;
    }
}
