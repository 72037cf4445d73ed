//! Polishes a rough proof that two classes cannot be separated, until it holds to rounding.
//!
//! The proof is alpha >= 0 with sum beta_i (x_i, 1) = 0. With D = diag(alpha) and A those rows, the least change that
//! cancels what is left, r = A'beta, is -D A (A'D A)^-1 r. Where that takes an alpha below 0, the point is dropped.
//! Computing r in twice the precision makes the repeated steps iterative refinement.
//!
//! That a nu leaves no margin has the same proof, with each class's sum held and the alphas under their caps.

use crate::certify::{Certificate, HULLS_NEARLY_MEET, Verdict, certify};
use crate::data::memory;
use crate::gram::{Factor, Gram, Subset, products_closely};
use crate::numeric::{BallSum, sum};
use crate::problem::{Candidate, Problem, Term};
use crate::solver::spread::spread;
use crate::stop::Stop;
use crate::vectors::{Vectors, add_scaled, dot};

const ROUNDS: usize = 12;
/// In rows times the rank squared, which a round costs: about a second.
const MOST_WORK: f64 = 1e9;

/// The size of the samples in feature space. Where sum beta = 0 the origin means nothing, so explicit features are
/// measured from one of them.
pub(in crate::solver) fn radius_of(problem: &Problem) -> f64 {
    let squared = match problem.gram().features() {
        Some(features) if problem.equalities().sum == Some(0.0) => {
            let first = features.vectors.row(0);
            let rows = features.vectors.rows();
            rows.map(|row| row.squared_distance(first))
                .fold(0.0, f64::max)
                / 4.0
        }
        _ => problem.gram().diagonal().into_iter().fold(0.0, f64::max),
    };
    squared.sqrt()
}

/// The certificate of a witness near the dual point of `rough`, if there is one and `rough` settles nothing.
pub(super) fn polished(problem: &Problem, rough: &Certificate) -> Option<Certificate> {
    let meets_a_hard_margin = problem.is_hard_margin() && rough.primal().is_finite();
    if meets_a_hard_margin || rough.verdict() != Verdict::Uncertified {
        return None;
    }
    let judged = |beta: Vec<f64>| {
        let found = certify(problem, &Candidate::new().with_beta(beta), 0.0);
        (found.verdict() == Verdict::NotSeparable).then_some(found)
    };
    if problem.nu().is_some() {
        return judged(refined_in_box(problem, rough.beta())?);
    }
    coinciding_pair(problem, rough.beta())
        .and_then(judged)
        .or_else(|| judged(refined(problem, rough.beta())?))
}

/// The commonest witness is one sample with both labels, and the heaviest row is then such a sample.
fn coinciding_pair(problem: &Problem, beta: &[f64]) -> Option<Vec<f64>> {
    let heaviest = (0..beta.len()).max_by(|&i, &j| beta[i].total_cmp(&beta[j]))?;
    let negatives: Vec<usize> = (0..beta.len()).filter(|&i| beta[i] < 0.0).collect();
    let diagonal = problem.gram().diagonal();
    let products = problem.kernel_block(&[heaviest], &negatives);
    let squared_distances = negatives
        .iter()
        .zip(&products)
        .map(|(&i, product)| (diagonal[heaviest] + diagonal[i] - 2.0 * product, i));
    let (squared_distance, nearest) = squared_distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let nearly_meet = squared_distance <= HULLS_NEARLY_MEET.powi(2) * diagonal[heaviest];
    nearly_meet.then(|| spread(beta.len(), &[nearest, heaviest], [-1.0, 1.0]))
}

fn refined(problem: &Problem, rough: &[f64]) -> Option<Vec<f64>> {
    let largest = rough.iter().map(|beta| beta.abs()).fold(0.0, f64::max);
    let support: Vec<usize> = (0..rough.len())
        .filter(|&i| rough[i].abs() > 1e-12 * largest)
        .collect();
    let gram = Subset::of(problem.gram(), &support);
    let mut beta: Vec<f64> = support.iter().map(|&i| rough[i] / largest).collect();
    let ones = problem.equalities().sum.map(|_| vec![1.0; support.len()]);
    let equations = Equations::of(&*gram, ones)?;
    for _ in 0..ROUNDS {
        let roots: Vec<f64> = beta.iter().map(|beta| beta.abs().sqrt()).collect();
        let step = least_step(&equations.columns, &roots, &equations.moments(&beta)?)?;
        let moved = |k: usize| {
            let new = beta[k] - roots[k] * step[k];
            if new * beta[k] > 0.0 { new } else { 0.0 }
        };
        let new: Vec<f64> = (0..beta.len()).map(moved).collect();
        let mass = sum(new.iter().map(|beta| beta.abs()));
        let change = sum(new.iter().zip(&beta).map(|(a, b)| (a - b).abs()));
        if mass < 1e-10 || mass.is_nan() {
            return None;
        }
        // A power of two, so that no digit changes.
        let factor = (-mass.log2().floor()).exp2();
        beta = new.iter().map(|beta| beta * factor).collect();
        if change <= 2.0 * f64::EPSILON * mass {
            break;
        }
    }
    Some(spread(rough.len(), &support, beta))
}

/// Each alpha moves by its distance from the nearer end of its box, so those at an end stay there.
fn refined_in_box(problem: &Problem, rough: &[f64]) -> Option<Vec<f64>> {
    let support: Vec<usize> = (0..problem.len()).filter(|&i| rough[i] != 0.0).collect();
    let gram = Subset::of(problem.gram(), &support);
    let rank = gram.features().map_or(support.len(), |features| {
        features.vectors.width().min(support.len())
    });
    if support.len() as f64 * (rank as f64).powi(2) > MOST_WORK {
        return None;
    }
    let terms: Vec<Term> = support
        .iter()
        .map(|&i| problem.term_at_cost(i, problem.cost_of(i)))
        .collect();
    let mut beta: Vec<f64> = support.iter().map(|&i| rough[i]).collect();
    let classes = [0, 1].map(|side| {
        terms
            .iter()
            .map(|term| f64::from(term.side() == side))
            .collect()
    });
    let equations = Equations::of(&*gram, classes)?;
    let equalities = problem.equalities();
    let sums = equalities.side_sums().unwrap_or([equalities.sum?, 0.0]);
    for _ in 0..ROUNDS / 3 {
        let mut moments = equations.moments(&beta)?;
        for (moment, sum) in moments.iter_mut().zip(sums) {
            *moment -= sum;
        }
        let roots: Vec<f64> = beta
            .iter()
            .zip(&terms)
            .map(|(beta, term)| (beta - term.lo).min(term.hi - beta).sqrt())
            .collect();
        let step = least_step(&equations.columns, &roots, &moments)?;
        for (k, term) in terms.iter().enumerate() {
            beta[k] = (beta[k] - roots[k] * step[k]).clamp(term.lo, term.hi);
        }
    }
    Some(spread(problem.len(), &support, beta))
}

/// The columns of A: some for sums, and then the features.
struct Equations<'a> {
    gram: &'a dyn Gram,
    columns: Vec<Vec<f64>>,
    sums: usize,
    factor: Option<Factor>,
}

impl<'a> Equations<'a> {
    fn of(gram: &'a dyn Gram, sums: impl IntoIterator<Item = Vec<f64>>) -> Option<Self> {
        let explicit = gram
            .features()
            .map(|features| features.vectors)
            .filter(|x| used_columns(x).len() <= gram.len());
        let factor = match explicit {
            Some(_) => None,
            None => Some(Factor::of(gram).ok()?),
        };
        let of_factor = factor.as_ref().map(Factor::features);
        let x = explicit.or(of_factor.as_ref())?;
        let features = columns_of(x, &used_columns(x))?;
        let sums: Vec<Vec<f64>> = sums.into_iter().collect();
        Some(Self {
            gram,
            sums: sums.len(),
            columns: sums.into_iter().chain(features).collect(),
            factor,
        })
    }

    /// A'beta
    fn moments(&self, beta: &[f64]) -> Option<Vec<f64>> {
        let mut moments: Vec<f64> = self
            .columns
            .iter()
            .map(|column| exact_dot(column, beta))
            .collect();
        if let Some(factor) = &self.factor {
            // The factor's own columns are good to f64 only, but K beta on its pivots gives their true moments.
            let all: Vec<usize> = (0..beta.len()).collect();
            let values = products_closely(self.gram, factor.pivots(), &all, &[beta])
                .ok()?
                .remove(0)
                .values;
            moments.splice(self.sums.., factor.weights(values));
        }
        Some(moments)
    }
}

fn used_columns(x: &Vectors) -> Vec<usize> {
    x.used_columns(&(0..x.len()).collect::<Vec<_>>())
}

/// These columns, if there is room for them and for their orthogonal basis.
fn columns_of(x: &Vectors, used: &[usize]) -> Option<Vec<Vec<f64>>> {
    if !memory::has_room(16.0 * x.len() as f64 * used.len() as f64) {
        return None;
    }
    let mut columns = vec![vec![0.0; x.len()]; used.len()];
    for (i, row) in x.rows().enumerate() {
        for (j, value) in row.nonzeros() {
            columns[used.partition_point(|&k| k < j)][i] = value;
        }
    }
    Some(columns)
}

fn exact_dot(a: &[f64], b: &[f64]) -> f64 {
    let mut total = BallSum::default();
    for (&a, &b) in a.iter().zip(b) {
        total.add_product(a, b);
    }
    total.wide().narrow().mid
}

/// The shortest s whose product with each column, its rows times `scales`, is that column's moment, unless it is stopped.
/// Gram-Schmidt twice over is orthogonal to rounding, and each moment goes through its column's steps.
fn least_step(columns: &[Vec<f64>], scales: &[f64], moments: &[f64]) -> Option<Vec<f64>> {
    let stop = Stop::current();
    let mut basis: Vec<(Vec<f64>, f64)> = Vec::new();
    let mut step = vec![0.0; scales.len()];
    for (column, mut moment) in columns.iter().zip(moments.iter().copied()) {
        stop.check().ok()?;
        let mut column: Vec<f64> = column
            .iter()
            .zip(scales)
            .map(|(x, scale)| x * scale)
            .collect();
        let before = dot(&column, &column).sqrt();
        for (unit, own_moment) in basis.iter().chain(&basis) {
            let along = dot(&column, unit);
            add_scaled(&mut column, -along, unit);
            moment -= along * own_moment;
        }
        let after = dot(&column, &column).sqrt();
        if after > 1e-13 * before {
            add_scaled(&mut step, moment / after / after, &column);
            basis.push((
                column.into_iter().map(|x| x / after).collect(),
                moment / after,
            ));
        }
    }
    Some(step)
}
