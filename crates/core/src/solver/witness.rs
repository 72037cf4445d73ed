//! Polishes a rough proof that two classes cannot be separated, until it holds to rounding.
//!
//! The proof is alpha >= 0 with sum beta_i (x_i, 1) = 0. With D = diag(alpha) and A those rows, the least change that
//! cancels what is left, r = A'beta, is -D A (A'D A)^-1 r. Where that takes an alpha below 0, the point is dropped.
//! Computing r in twice the precision makes the repeated steps iterative refinement.
//!
//! That a nu leaves no margin has the same proof, with each class's sum held and the alphas under their caps.

use crate::certify::{Certificate, Verdict, certify};
use crate::gram::{Factor, Gram, Subset, products_closely};
use crate::numeric::{BallSum, sum};
use crate::problem::{Candidate, Problem, Term};
use crate::vectors::{Vectors, add_scaled, dot};

const ROUNDS: usize = 12;
/// In rows times the rank squared, which a round costs: about a second.
const MOST_WORK: f64 = 1e9;

/// The certificate of a witness near the dual point of `rough`, if there is one and `rough` settles nothing.
pub(super) fn polished(problem: &Problem, rough: &Certificate) -> Option<Certificate> {
    let may_lack_margin = if problem.is_hard_margin() {
        rough.primal.is_infinite()
    } else {
        rough.margin_ceiling.is_some()
    };
    if !may_lack_margin || rough.verdict != Verdict::Uncertified {
        return None;
    }
    let judged = |beta: Vec<f64>| {
        Some(certify(problem, &Candidate::new().with_beta(beta), 0.0))
            .filter(Certificate::is_settled)
    };
    if problem.nu().is_some() {
        return judged(refined_in_box(problem, rough)?);
    }
    coinciding_pair(problem, &rough.beta)
        .and_then(judged)
        .or_else(|| judged(refined(problem, &rough.beta)?))
}

/// The commonest witness is one sample with both labels, and the heaviest row is then such a sample.
fn coinciding_pair(problem: &Problem, beta: &[f64]) -> Option<Vec<f64>> {
    let heaviest = (0..beta.len()).max_by(|&i, &j| beta[i].total_cmp(&beta[j]))?;
    let negatives: Vec<usize> = (0..beta.len()).filter(|&i| beta[i] < 0.0).collect();
    let (diagonal, products) = (
        problem.gram().diagonal(),
        problem.kernel_block(&[heaviest], &negatives),
    );
    let distances = negatives
        .iter()
        .zip(&products)
        .map(|(&i, product)| (diagonal[heaviest] + diagonal[i] - 2.0 * product, i));
    let (distance, nearest) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let pair = (0..beta.len()).map(|i| f64::from(i == heaviest) - f64::from(i == nearest));
    (distance <= 1e-12 * diagonal[heaviest]).then(|| pair.collect())
}

fn refined(problem: &Problem, rough: &[f64]) -> Option<Vec<f64>> {
    let largest = rough
        .iter()
        .fold(0.0, |largest, beta| beta.abs().max(largest));
    let support: Vec<usize> = (0..rough.len())
        .filter(|&i| rough[i].abs() > 1e-12 * largest)
        .collect();
    let (gram, mut beta): (_, Vec<f64>) = (
        Subset::of(problem.gram(), &support),
        support.iter().map(|&i| rough[i] / largest).collect(),
    );
    let equations = Equations::of(
        &*gram,
        problem.equalities().sum.map(|_| vec![1.0; support.len()]),
    )?;
    for _ in 0..ROUNDS {
        let roots: Vec<f64> = beta.iter().map(|beta| beta.abs().sqrt()).collect();
        let step = least_step(&equations.columns, &roots, &equations.moments(&beta)?);
        let moved = |k: usize| {
            Some(beta[k] - roots[k] * step[k])
                .filter(|new| new * beta[k] > 0.0)
                .unwrap_or(0.0)
        };
        let new: Vec<f64> = (0..beta.len()).map(moved).collect();
        let (mass, change) = (
            sum(new.iter().map(|beta| beta.abs())),
            sum(new.iter().zip(&beta).map(|(a, b)| (a - b).abs())),
        );
        if mass < 1e-10 || mass.is_nan() {
            return None;
        }
        // A power of two, so that no digit changes.
        beta = new
            .iter()
            .map(|beta| beta * (-mass.log2().floor()).exp2())
            .collect();
        if change <= 2.0 * f64::EPSILON * mass {
            break;
        }
    }
    let mut spread = vec![0.0; rough.len()];
    support
        .iter()
        .zip(beta)
        .for_each(|(&i, beta)| spread[i] = beta);
    Some(spread)
}

/// Each alpha moves by its distance from the nearer end of its box, so those at an end stay there.
fn refined_in_box(problem: &Problem, rough: &Certificate) -> Option<Vec<f64>> {
    let longest = problem
        .gram()
        .diagonal()
        .into_iter()
        .fold(0.0, f64::max)
        .sqrt();
    let support: Vec<usize> = (0..problem.len())
        .filter(|&i| rough.beta[i] != 0.0)
        .collect();
    let gram = Subset::of(problem.gram(), &support);
    let rank = gram.features().map_or(support.len(), |features| {
        features.vectors.width().min(support.len())
    });
    if rough.margin_ceiling? > 1e-5 * longest
        || support.len() as f64 * (rank as f64).powi(2) > MOST_WORK
    {
        return None;
    }
    let (terms, mut beta): (Vec<Term>, Vec<f64>) = support
        .iter()
        .map(|&i| (problem.term_at_cost(i, problem.cost_of(i)), rough.beta[i]))
        .unzip();
    let classes = [0, 1].map(|side| {
        terms
            .iter()
            .map(|term| f64::from(term.side() == side))
            .collect()
    });
    let equations = Equations::of(&*gram, classes)?;
    let sums = problem
        .equalities()
        .side_sums()
        .unwrap_or([problem.equalities().sum?, 0.0]);
    for _ in 0..ROUNDS / 3 {
        let mut moments = equations.moments(&beta)?;
        moments
            .iter_mut()
            .zip(sums)
            .for_each(|(moment, sum)| *moment -= sum);
        let roots: Vec<f64> = beta
            .iter()
            .zip(&terms)
            .map(|(beta, term)| (beta - term.lo).min(term.hi - beta).sqrt())
            .collect();
        let step = least_step(&equations.columns, &roots, &moments);
        (0..beta.len())
            .for_each(|k| beta[k] = (beta[k] - roots[k] * step[k]).clamp(terms[k].lo, terms[k].hi));
    }
    let mut spread = vec![0.0; problem.len()];
    support
        .iter()
        .zip(beta)
        .for_each(|(&i, beta)| spread[i] = beta);
    Some(spread)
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
            .filter(|x| columns_of(x).len() <= gram.len());
        let factor = if explicit.is_some() {
            None
        } else {
            Some(Factor::of(gram).ok()?)
        };
        let features = explicit.map_or_else(
            || factor.as_ref().map(|factor| columns_of(&factor.features())),
            |x| Some(columns_of(x)),
        )?;
        let sums: Vec<Vec<f64>> = sums.into_iter().collect();
        Some(Self {
            gram,
            sums: sums.len(),
            columns: [sums, features].concat(),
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

/// Those that are not zero.
fn columns_of(x: &Vectors) -> Vec<Vec<f64>> {
    let used = x.used_columns(&(0..x.len()).collect::<Vec<_>>());
    let mut columns = vec![vec![0.0; x.len()]; used.len().min(x.len() + 1)];
    for (i, row) in x.rows().enumerate().filter(|_| used.len() <= x.len()) {
        row.nonzeros()
            .for_each(|(j, value)| columns[used.partition_point(|&k| k < j)][i] = value);
    }
    columns
}

fn exact_dot(a: &[f64], b: &[f64]) -> f64 {
    let mut total = BallSum::default();
    a.iter().zip(b).for_each(|(&a, &b)| total.add_product(a, b));
    total.wide().narrow().mid
}

/// The shortest s whose product with each column, its rows times `scales`, is that column's moment.
/// Gram-Schmidt twice over is orthogonal to rounding, and each moment goes through its column's steps.
fn least_step(columns: &[Vec<f64>], scales: &[f64], moments: &[f64]) -> Vec<f64> {
    let (mut basis, mut step) = (Vec::<(Vec<f64>, f64)>::new(), vec![0.0; scales.len()]);
    for (column, &moment) in columns.iter().zip(moments) {
        let (mut column, mut moment): (Vec<f64>, _) = (
            column
                .iter()
                .zip(scales)
                .map(|(x, scale)| x * scale)
                .collect(),
            moment,
        );
        let before = dot(&column, &column).sqrt();
        for (unit, own_moment) in basis.iter().chain(&basis) {
            let share = dot(&column, unit);
            add_scaled(&mut column, -share, unit);
            moment -= share * own_moment;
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
    step
}
