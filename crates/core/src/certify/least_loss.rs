//! Proved lower bounds on the least loss of least squares.
//!
//! Equal samples share one value of f, so the scatter of y among them is one bound. With explicit features A, or the monomials of a polynomial kernel, there is a
//! sharper one. For the residual r of any function, the least loss is r'W r - g'G^-1 g, with g = A'W r and G = A'W A.
//! So if G - mu Diag(G) is PSD, it is at least r'W r - sum_j g_j^2 / (mu G_jj). A column may be left out of A only if it
//! is exactly a combination of the others.

use std::sync::Arc;

use super::evaluate::unless_short;
use super::objective::Objective;
use crate::data::Samples;
use crate::gram::{
    Definiteness, Gram, Shape, StoredGram, VectorError, VectorGram, fits_dense, is_definite_after,
};
use crate::numeric::{Ball, BallSum, Cholesky, WideBall, roundings, sum};
use crate::problem::{Problem, Span};
use crate::stop::Stop;
use crate::vectors::{Vectors, dot};

/// A column with less than this share of its square outside the span of the earlier ones is tried as dependent.
const DEPENDENT_BELOW: f64 = 1e-10;

/// A product of two f64 is exact in this format, so that x y and x (y + 0) are seen to be one column.
type Column = Vec<WideBall>;

pub(super) fn least_loss(objective: &Objective, residuals: &[Ball]) -> f64 {
    let problem = objective.problem;
    // A shifted diagonal gives each sample a direction of its own.
    let (Some(span), Definiteness::ByConstruction) =
        (problem.span(), problem.gram().definiteness())
    else {
        return 0.0;
    };
    let columns = monomials(problem, span).or_else(|| explicit_features(problem));
    let by_features = columns.and_then(|columns| by_projection(problem, columns, residuals));
    by_features
        .unwrap_or(0.0)
        .max(among_equal_samples(objective, &span.samples))
}

fn among_equal_samples(objective: &Objective, samples: &Samples) -> f64 {
    let compare = |&i: &usize, &j: &usize| match samples {
        Samples::Vectors(x) => x
            .row(i)
            .nonzeros()
            .partial_cmp(x.row(j).nonzeros())
            .unwrap_or(i.cmp(&j)),
        Samples::Texts(texts) => texts.strings()[i].cmp(&texts.strings()[j]),
        Samples::Graphs(graphs) => (&graphs[i].node_labels, &graphs[i].neighbours)
            .cmp(&(&graphs[j].node_labels, &graphs[j].neighbours)),
    };
    let mut rows: Vec<usize> = objective.rows().collect();
    rows.sort_by(compare);
    let groups = rows.chunk_by(|i, j| compare(i, j).is_eq());
    BallSum::of(groups.map(|group| objective.scatter(group, true)))
        .lower()
        .max(0.0)
}

/// Those that are not zero, unless `growth` of their number would be far more than the rows, or too many to hold.
fn columns_of(x: &Vectors, growth: impl Fn(f64) -> f64) -> Option<Vec<Vec<f64>>> {
    let used = x.used_columns(&(0..x.len()).collect::<Vec<_>>());
    let count = growth(used.len() as f64);
    if count > 4.0 * x.len() as f64 || !fits_dense(8.0 * count * x.len() as f64) {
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

fn explicit_features(problem: &Problem) -> Option<Vec<Column>> {
    let features = problem
        .gram()
        .features()
        .filter(|features| features.error.absolute == 0.0)?;
    let enclosed = |column: Vec<f64>| {
        column
            .into_iter()
            .map(|x| Ball::new(1.0, features.error.relative).cast() * x)
            .collect()
    };
    Some(
        columns_of(features.vectors, |count| count)?
            .into_iter()
            .map(enclosed)
            .collect(),
    )
}

fn monomials(problem: &Problem, span: &Span) -> Option<Vec<Column>> {
    let degrees = span.degrees? | u64::from(problem.has_bias());
    let count = |variables: f64| {
        (1..=degrees.ilog2()).fold(1.0, |count, k| {
            count * (variables + f64::from(k)) / f64::from(k)
        })
    };
    let mut variables = columns_of(span.samples.as_vectors()?, count)?;
    // With every degree up to the highest, moving a variable keeps the span. One of two values then goes to 0 and 1, as a
    // category's column was before it was scaled.
    if degrees & degrees.wrapping_add(1) == 0 {
        for column in &mut variables {
            let first = column[0];
            let other = column.iter().copied().find(|&value| value != first);
            if column
                .iter()
                .all(|&value| value == first || Some(value) == other)
            {
                for value in column {
                    *value = f64::from(*value != first);
                }
            }
        }
    }
    // The monomials of one degree, each with its last variable.
    let mut of_degree = vec![(0, vec![WideBall::from(1.0); problem.len()])];
    let mut columns = Vec::new();
    for degree in 0..=degrees.ilog2() {
        if degree > 0 {
            for (last, column) in std::mem::take(&mut of_degree) {
                for (j, variable) in variables.iter().enumerate().skip(last) {
                    let product = column.iter().zip(variable).map(|(&a, &x)| a * x);
                    of_degree.push((j, product.collect()));
                }
            }
        }
        if degrees >> degree & 1 == 1 {
            columns.extend(of_degree.iter().map(|(_, column)| column.clone()));
        }
    }
    Some(columns)
}

fn by_projection(problem: &Problem, mut columns: Vec<Column>, residuals: &[Ball]) -> Option<f64> {
    let n = problem.len();
    columns.insert(0, vec![f64::from(problem.has_bias()).into(); n]);
    // Taking a constant from a column keeps the span, where the bias is in it, and makes G far better conditioned.
    let mean =
        |column: &Column| problem.mean(&column.iter().map(|x| x.narrow().mid).collect::<Vec<_>>());
    let origins: Vec<f64> = [0.0]
        .into_iter()
        .chain(columns[1..].iter().map(mean))
        .collect();
    let roots: Vec<Ball> = (0..n)
        .map(|i| Ball::exact(problem.weight(i)).sqrt())
        .collect();
    let entry = |j: usize, i: usize| (columns[j][i] - origins[j]).narrow() * roots[i];
    let whitened: Vec<Vec<f64>> = (0..columns.len())
        .map(|j| (0..n).map(|i| entry(j, i).mid).collect())
        .collect();
    let kept = independent_columns(&whitened, &columns, problem.has_bias())?;

    // Each column has about unit length here, so that one bound on their errors suits all.
    let scales: Vec<f64> = kept
        .iter()
        .map(|&j| dot(&whitened[j], &whitened[j]).sqrt().recip())
        .collect();
    let mut values = Vec::with_capacity(kept.len() * n);
    let mut error = VectorError::default();
    let mut moments = Vec::new();
    for (&j, &scale) in kept.iter().zip(&scales) {
        let column: Vec<Ball> = (0..n).map(|i| entry(j, i) * scale).collect();
        let squared_error = BallSum::of(column.iter().map(|x| Ball::exact(x.radius).powi(2)));
        error.absolute = error.absolute.max(squared_error.sqrt().upper());
        moments.push(BallSum::of(
            (0..n).map(|i| column[i] * roots[i] * residuals[i]),
        ));
        values.extend(column.iter().map(|x| x.mid));
    }
    let vectors = Arc::new(Vectors::dense(kept.len(), n, values));
    let normal: Arc<dyn Gram> =
        Arc::new(VectorGram::new(vectors, Shape::Linear).with_errors(error, 0.0));
    let normal = StoredGram::of(&normal).ok()?;
    let mu = [1e-4, 1e-7, 1e-10, 1e-12]
        .into_iter()
        .find(|&mu| is_definite_after(&normal, -mu).unwrap_or(false))?;
    let gained = BallSum::of(
        moments
            .iter()
            .enumerate()
            .map(|(j, &g)| g * g / normal.enclose_closely(j, j).narrow()),
    ) / mu;
    let loss = BallSum::of((0..n).map(|i| residuals[i].powi(2) * problem.weight(i)));
    Some((loss - gained.upper()).lower().max(0.0))
}

/// Columns that span exactly what all do, if every other one is proved to be a combination of them.
fn independent_columns(
    whitened: &[Vec<f64>],
    columns: &[Column],
    has_bias: bool,
) -> Option<Vec<usize>> {
    let work = whitened[0].len() as f64 * (whitened.len() as f64).powi(2);
    let stop = unless_short(&Stop::current(), work);
    let mut kept: Vec<usize> = Vec::new();
    let mut factor = Cholesky::default();
    for (j, column) in whitened.iter().enumerate() {
        stop.check().ok()?;
        if columns[j].iter().all(|value| value.is_zero()) {
            continue;
        }
        let square = dot(column, column);
        let shares = factor.forward(kept.iter().map(|&k| dot(column, &whitened[k])).collect());
        let outside = square - sum(shares.iter().map(|share| share * share));
        if outside > DEPENDENT_BELOW.max(roundings(column.len())) * square {
            factor.push(shares, outside.sqrt());
            kept.push(j);
            continue;
        }
        // Dependent columns of real data are copies, multiples and sums, whose coefficients are short binary numbers.
        let coefficients = factor
            .backward(shares)
            .into_iter()
            .map(|c| (c * 4096.0).round() / 4096.0);
        let terms: Vec<(usize, f64)> = kept
            .iter()
            .copied()
            .zip(coefficients)
            .filter(|&(k, c)| k > 0 && c != 0.0)
            .collect();
        let rest = |i: usize| {
            terms
                .iter()
                .fold(columns[j][i], |rest, &(k, c)| rest - columns[k][i] * c)
        };
        let constant = if has_bias { rest(0) } else { 0.0.into() };
        if !(0..column.len()).all(|i| (rest(i) - constant).is_zero()) {
            return None;
        }
    }
    Some(kept)
}
