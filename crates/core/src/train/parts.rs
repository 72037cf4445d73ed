//! Solves every part of a model, at one C or along several.

use std::sync::Arc;

use serde_json::Value;

use super::Spec;
use super::budget::solves_at_once;
use super::targets::Targets;
use crate::certify::{Certificate, Standing, Verdict, certify, standings};
use crate::data::Samples;
use crate::error::Result;
use crate::gram::{Gram, Subset};
use crate::model::{CertificateSummary, Part, Sides};
use crate::parallel::try_each_at_most;
use crate::problem::{Candidate, Expansion, Function, Loss, Problem, Span};
use crate::proof;
use crate::solver::{Backend, Limits, Method, PseudoInverse, Referee, solve_from};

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
}

impl<'a> Solving<'a> {
    pub fn silent(backend: &'a dyn Backend, limits: &'a Limits) -> Self {
        Self {
            backend,
            limits,
            progress: &|_| {},
            wants_proof: false,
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

/// A part, and the rows that its certificate counts as support vectors, which its function need not show.
#[derive(Clone)]
pub(super) struct Solved {
    pub part: Part,
    pub support_vectors: Vec<usize>,
    /// Those of them that are at their bound.
    pub bounded: Vec<usize>,
    /// beta at each of `support_vectors`.
    pub beta: Vec<f64>,
    pub iterations: u64,
    pub claim: Option<Value>,
}

impl PartTrainer<'_> {
    /// For each of `costs`, which rise, the parts of its model.
    pub fn solve(&self, costs: &[f64], solving: Solving) -> Result<Vec<Vec<Solved>>> {
        solving.limits.check()?;
        let sides = self.spec.multiclass.parts(self.targets.classes.len());
        let named = |sides: Sides, error: crate::Error| match self.targets.classes.len() {
            0..=2 => error,
            _ => error.at(sides.describe(&self.targets.classes)),
        };
        let progress = |_| (solving.progress)(sides.len() * costs.len());
        let solving = Solving {
            progress: &progress,
            ..solving
        };
        let specs: Vec<Spec> = costs
            .iter()
            .map(|&cost| self.spec.clone().with_cost(cost))
            .collect();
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
        let at_once = solves_at_once(
            &**self.gram,
            sides.iter().map(size).max().unwrap_or(0),
            solving.limits,
        );
        let chains = try_each_at_most(at_once, &sides, |&sides| {
            self.along(sides, &rows_of(sides), &specs, solving)
                .map_err(|error| named(sides, error))
        })?;
        let mut models = Vec::from_iter(costs.iter().map(|_| Vec::with_capacity(sides.len())));
        chains.into_iter().for_each(|chain| {
            models
                .iter_mut()
                .zip(chain)
                .for_each(|(model, part)| model.push(part))
        });
        Ok(models)
    }

    /// One part at each spec's cost, each solve starting from the one before.
    fn along(
        &self,
        sides: Sides,
        rows: &[usize],
        specs: &[Spec],
        solving: Solving,
    ) -> Result<Vec<Solved>> {
        let members: Vec<usize> = rows.iter().map(|&i| self.members[i]).collect();
        let gram = if members.iter().copied().eq(0..self.gram.len()) {
            self.gram.clone()
        } else {
            Subset::of(self.gram, &members)
        };
        let mut previous: Option<(f64, Certificate)> = None;
        let mut solve = |spec: &Spec| {
            let mut problem = self.targets.problem(spec, sides, rows, gram.clone())?;
            if problem.is_least_squares() {
                problem = problem.with_span(Span {
                    samples: self.samples.select(&members),
                    degrees: spec.posed_kernel().degrees(),
                });
            }
            let backend = if problem.is_least_squares() {
                &PseudoInverse
            } else {
                solving.backend
            };
            let start = previous
                .take()
                .and_then(|(before, found)| warm_start(&problem, before, found));
            // Our own solvers bring their proofs, and one that falls short is not worth a second solve in every fold.
            let mut outcome = match backend.capabilities().method {
                Method::External => Referee::new(&problem, solving.limits).solve(backend)?,
                _ => solve_from(&problem, backend, solving.limits, start)?,
            };
            let unaided = outcome.certificate.unaided.take();
            as_weights(&problem, &mut outcome.certificate, solving.limits.gap);
            prune(&problem, &mut outcome.certificate, solving.limits.gap);
            outcome.certificate.unaided = unaided;
            (solving.progress)(1);
            let (certificate, found) = (CertificateSummary::of(&outcome), outcome.certificate);
            let is_support = |(standing, _): &(Standing, _)| {
                *standing != Standing::Zero || problem.is_least_squares()
            };
            let standings = standings(&problem, &found.beta).into_iter().zip(rows);
            let support_vectors = standings
                .clone()
                .filter(is_support)
                .map(|(_, &i)| i)
                .collect();
            let beta = standings
                .clone()
                .zip(&found.beta)
                .filter(|(row, _)| is_support(row))
                .map(|(_, &b)| b)
                .collect();
            let bounded = standings
                .filter(|(standing, _)| *standing == Standing::Bounded)
                .map(|(_, &i)| i)
                .collect();
            let part = Part {
                sides,
                certificate,
                bias: found.bias,
                rule: found.rule,
                function: Expansion::new(&found.function, &*gram, &members),
            };
            let claim = solving.wants_proof.then(|| {
                let mut claim = proof::claim(&problem, &found, sides.labels(&self.targets.classes));
                (claim["name"], claim["rows"]) = (
                    sides.describe(&self.targets.classes).into(),
                    members.clone().into(),
                );
                claim
            });
            previous = Some((spec.cost, found));
            Ok(Solved {
                part,
                support_vectors,
                bounded,
                beta,
                iterations: outcome.iterations,
                claim,
            })
        };
        // Collecting would reserve room for four, in each of perhaps a million parts.
        let mut chain = Vec::with_capacity(specs.len());
        specs
            .iter()
            .try_for_each(|spec| solve(spec).map(|solved| chain.push(solved)))?;
        Ok(chain)
    }
}

/// The answer at a smaller C, grown with its box so that it stays feasible and its bounded entries stay bounded.
fn warm_start(problem: &Problem, before: f64, found: Certificate) -> Option<Candidate> {
    let has_box = matches!(problem.loss(), Loss::Hinge | Loss::EpsilonInsensitive(_))
        && !problem.is_hard_margin();
    let growth = if has_box && found.support.bounded > 0 {
        problem.cost() / before
    } else {
        1.0
    };
    let beta = found.beta.iter().map(|beta| beta * growth).collect();
    (found.verdict == Verdict::Certified).then(|| Candidate::new().with_beta(beta))
}

/// With explicit features a model predicts by w. So it is w, as it is rounded and saved, that must be judged.
fn as_weights(problem: &Problem, found: &mut Certificate, gap: f64) {
    let has_rule = !matches!(found.verdict, Verdict::Failed | Verdict::NotSeparable);
    if has_rule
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
