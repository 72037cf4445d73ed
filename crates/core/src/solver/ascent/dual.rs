//! The dual as our own methods hold it: one variable for each distinct row, and the current point.

use rayon::prelude::*;

use super::repeats::Repeats;
use super::sums;
use crate::certify::repair;
use crate::error::Result;
use crate::gram::{self, Gram, Product};
use crate::problem::{Candidate, Equalities, Kind, Problem, Term};
use crate::stop::Stop;
use crate::vectors::Vectors;

pub(in crate::solver) struct Dual<'a> {
    pub problem: &'a Problem,
    /// The problem's own, or with explicit features the same rows about `centre`.
    pub gram: &'a dyn Gram,
    centre: &'a [f64],
    repeats: Repeats,
    /// Each variable's row of `gram`.
    pub rows: Vec<usize>,
    pub terms: Vec<Term>,
    pub equalities: Equalities,
    /// K_ii + d_i
    pub diagonal: Vec<f64>,
    pub beta: Vec<f64>,
    /// A start as it was given, before it was made feasible, where the matrix remembers its products.
    pub given: Option<Vec<f64>>,
    /// The size of the gradient at beta = 0, or of the margin where a nu sets that, which violations are measured against.
    pub target_scale: f64,
}

impl<'a> Dual<'a> {
    pub fn new(
        problem: &'a Problem,
        gram: &'a dyn Gram,
        centre: &'a [f64],
        merge_repeats: bool,
        start: Option<&Candidate>,
    ) -> Self {
        let repeats = Repeats::new(problem, merge_repeats);
        let mut rows = repeats.rows().to_vec();
        let mut terms = repeats.terms(problem);
        let start = start
            .and_then(|start| start.beta.as_ref())
            .filter(|beta| beta.len() == problem.len() && beta.iter().all(|beta| beta.is_finite()));
        let given = start
            .filter(|_| problem.nu().is_none() && gram.as_tracked().is_some())
            .map(|beta| repeats.merge(beta, &terms));
        let mut beta = match start {
            Some(beta) if problem.nu().is_some() => repeats.merge(beta, &terms),
            Some(beta) => repeats.merge(&repair(problem, beta).beta, &terms),
            None => vec![0.0; rows.len()],
        };
        let equalities = problem.equalities();
        if problem.nu().is_some() {
            split_signs(&mut rows, &mut terms, &mut beta);
            sums::fill(equalities, &terms, &mut beta);
        }
        let own_values = gram.diagonal();
        let diagonal = rows
            .iter()
            .zip(&terms)
            .map(|(&row, term)| own_values[row] + term.d)
            .collect();
        let (least_bias, greatest_bias) = equalities.bias_range();
        let (least, greatest) = terms
            .iter()
            .fold((greatest_bias, least_bias), |(lo, hi), term| {
                (lo.min(term.t), hi.max(term.t))
            });
        let mut dual = Self {
            problem,
            gram,
            centre,
            repeats,
            rows,
            terms,
            equalities,
            diagonal,
            beta,
            given,
            target_scale: (greatest - least) / 2.0,
        };
        // A guess, until there is a gradient.
        dual.measure_margin(1e-3 * dual.mass().powi(2) * dual.largest_diagonal());
        dual
    }

    /// sum |beta_i|
    pub fn mass(&self) -> f64 {
        self.beta.iter().map(|beta| beta.abs()).sum()
    }

    /// Where the targets say nothing of the gradient's size, takes it from D, which is about half the mass times the margin.
    pub fn measure_margin(&mut self, objective: f64) {
        if !matches!(self.problem.kind(), Kind::C | Kind::NuSvr) {
            let least = f64::EPSILON * self.mass() * self.largest_diagonal();
            self.target_scale = (2.0 * objective.abs() / self.mass()).max(least);
        }
    }

    /// Among how many sets of variables the equalities fix a sum each.
    pub fn sides(&self) -> usize {
        1 + usize::from(self.equalities.mass.is_some())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether a look at the gap costs more than the steps that it could save.
    pub fn is_tiny(&self) -> bool {
        self.len() <= 128
    }

    pub fn features(&self) -> Option<&'a Vectors> {
        self.gram.features().map(|features| features.vectors)
    }

    /// A variable's cost over C.
    pub fn weight(&self, variable: usize) -> f64 {
        self.repeats.weights()[variable]
    }

    /// What a variable's loss is multiplied by, which for a loss with a kink is its steepest slope.
    pub fn cost(&self, variable: usize) -> f64 {
        let term = &self.terms[variable];
        let bound = term.hi.max(-term.lo);
        if bound.is_finite() && term.d == 0.0 {
            bound
        } else {
            self.weight(variable) * self.problem.cost()
        }
    }

    pub fn largest_diagonal(&self) -> f64 {
        self.diagonal.iter().copied().fold(0.0, f64::max)
    }

    /// sum_i factor_i x_i over (variable, factor) pairs.
    pub fn combination(
        &self,
        x: &Vectors,
        factors: impl Iterator<Item = (usize, f64)>,
    ) -> Vec<f64> {
        let terms = factors
            .filter(|&(_, factor)| factor != 0.0)
            .map(|(i, factor)| (self.rows[i], factor));
        x.combination(&terms.collect::<Vec<_>>())
    }

    /// w(beta)
    pub fn weights(&self, x: &Vectors) -> Vec<f64> {
        self.combination(x, self.beta.iter().copied().enumerate())
    }

    /// K beta at these variables, computed afresh in f64.
    pub fn exact_values(&self, variables: &[usize]) -> Result<Product> {
        let rows: Vec<usize> = variables.iter().map(|&i| self.rows[i]).collect();
        if let Some(x) = self.features() {
            let w = self.weights(x);
            let shift: f64 = self.centre.iter().zip(&w).map(|(c, w)| (c * w).abs()).sum();
            let magnitude = |i: usize| {
                x.row(i)
                    .entries()
                    .fold(shift, |sum, (j, x)| sum + (x * w[j]).abs())
            };
            let (values, magnitudes): (_, Vec<f64>) = rows
                .par_iter()
                .with_min_len(512)
                .map(|&i| (x.row(i).dot(&w), magnitude(i)))
                .unzip();
            let relative = 2.0 * f64::EPSILON
                + self
                    .problem
                    .gram()
                    .features()
                    .map_or(0.0, |features| features.error.relative);
            return Ok(Product {
                values,
                errors: magnitudes
                    .iter()
                    .map(|magnitude| relative * magnitude)
                    .collect(),
                magnitudes,
            });
        }
        self.kernel_product(&rows, &self.beta)
    }

    /// K `beta` at these rows of `gram`.
    pub fn kernel_product(&self, rows: &[usize], beta: &[f64]) -> Result<Product> {
        let (support, beta): (Vec<usize>, Vec<f64>) = self
            .rows
            .iter()
            .zip(beta)
            .filter(|(_, beta)| **beta != 0.0)
            .map(|(row, beta)| (*row, *beta))
            .unzip();
        let mut products =
            gram::products_until(&Stop::current(), self.gram, rows, &support, &[&beta])?;
        Ok(products.remove(0))
    }

    /// The dual point alone, for the problem's own rows.
    pub fn point(&self, beta: &[f64]) -> Candidate {
        let (own, negative_parts) = beta.split_at(self.repeats.rows().len());
        let whole: Vec<f64> = own
            .iter()
            .enumerate()
            .map(|(i, own)| own + negative_parts.get(i).unwrap_or(&0.0))
            .collect();
        Candidate::new().with_beta(self.repeats.split(self.problem, &whole))
    }

    /// The dual point, with the function `scale` w(beta).
    pub fn candidate(&self, scale: f64) -> Candidate {
        let scaled = |entries: &[f64]| entries.iter().map(|entry| scale * entry).collect();
        let point = self.point(&self.beta);
        match self.features() {
            Some(x) => point.with_weights(scaled(&self.weights(x))),
            None => {
                let coefficients = scaled(point.beta().unwrap_or_default());
                point.with_coefficients(coefficients)
            }
        }
    }
}

/// With two equality rows a step must stay within one side, so a coefficient that may take either sign becomes two
/// variables. Those of the negative parts come after all the others.
fn split_signs(rows: &mut Vec<usize>, terms: &mut Vec<Term>, beta: &mut Vec<f64>) {
    for i in 0..rows.len() {
        if terms[i].lo < 0.0 && terms[i].hi > 0.0 {
            let [positive, negative] = terms[i].parts();
            rows.push(rows[i]);
            terms.push(negative);
            beta.push(beta[i].min(0.0));
            terms[i] = positive;
            beta[i] = beta[i].max(0.0);
        }
    }
}
