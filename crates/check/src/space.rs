//! Vectors in the kernel's feature space: through explicit features where there are any, and else through K.

use crate::features::{Factors, Form, squared_norm};
use crate::file::{Part, Proof};
use crate::kernel::{Gram, entry_steps};
use crate::number::{End, Interval, pairwise, point, sum};
use crate::sparse::{Sparse, union};
use crate::work::{Cost, Meter};

/// What the bounds need of a vector w.
pub struct Vector<T> {
    /// <w, phi(x_i)> at each of a part's rows.
    pub values: Vec<Interval<T>>,
    pub squared_norm: Interval<T>,
}

pub enum Space<'a, T> {
    Explicit(Form<'a, T>),
    Implicit(Gram<'a, T>),
}

/// The places at which the function or the dual point has a coefficient.
fn support(part: &Part) -> Vec<usize> {
    let lists = [&part.solution.coefficients, &part.solution.alpha];
    (0..part.rows.len())
        .filter(|&k| lists.iter().copied().flatten().any(|list| list[k] != 0.0))
        .collect()
}

impl<'a, T: End> Space<'a, T> {
    pub fn of(proof: &'a Proof) -> Self {
        Form::explicit(&proof.kernel, &proof.samples)
            .map_or_else(|| Self::Implicit(Gram::of(proof)), Self::Explicit)
    }

    /// What it takes to make the space, and to bound `parts` in it.
    pub fn cost(proof: &Proof, parts: &[&Part]) -> Cost {
        let (form, steps) = (
            Form::<T>::explicit(&proof.kernel, &proof.samples),
            entry_steps::<T>(proof),
        );
        let (mut total, mut most_held) = (Cost::default(), 0.0f64);
        if form.is_none() {
            total = Cost::of_diagonals::<T>(proof);
        }
        for part in parts {
            let (rows, support) = (part.rows.len() as f64, support(part));
            let mut held = 8.0 * rows + part.solution.weights.as_ref().map_or(0, Vec::len) as f64;
            total.steps += 40.0 * held;
            if let Some(form) = &form {
                let sizes = || part.rows.iter().map(|&i| form.size(i));
                total.steps += 5.0 * sizes().map(|size| size.1).sum::<f64>();
                held += 4.0
                    * sizes()
                        .map(|size| size.0)
                        .sum::<f64>()
                        .min(form.width() as f64);
                held +=
                    8.0 * Meter::threads() as f64 * sizes().map(|size| size.0).fold(0.0, f64::max);
            } else {
                total.steps +=
                    support.len() as f64 * part.rows.iter().map(|&i| steps(i)).sum::<f64>();
                total.steps += 2.0
                    * part.rows.iter().map(|&i| steps(i)).sum::<f64>()
                    * f64::from(part.problem.kind.is_some());
                total.steps += rows * support.iter().map(|&k| steps(part.rows[k])).sum::<f64>();
            }
            most_held = most_held.max(held);
        }
        Cost {
            steps: total.steps,
            intervals: total.intervals + most_held,
        }
    }

    pub fn diagonal(&self, i: usize) -> Interval<T> {
        match self {
            Self::Explicit(form) => squared_norm(&form.features(i, Factors::Kept)),
            Self::Implicit(gram) => gram.entry(i, i),
        }
    }

    /// The part's function without its bias, and sum beta_i phi(x_i). What is not given is 0.
    pub fn vectors(&self, part: &Part, beta: &[f64], meter: &Meter) -> [Vector<T>; 2] {
        let (rows, support, solution) = (&part.rows, support(part), &part.solution);
        let lists = [solution.coefficients.as_deref().unwrap_or(&[]), beta];
        let terms = |list: &[f64]| -> Sparse<f64> {
            let given = support
                .iter()
                .enumerate()
                .filter_map(|(place, &k)| Some((place, *list.get(k)?)));
            given.filter(|term| term.1 != 0.0).collect()
        };
        let terms = lists.map(terms);
        let (values, norms): (Vec<[Interval<T>; 2]>, _) = match self {
            Self::Explicit(form) => {
                let mut vectors = terms.map(|terms| {
                    combination(form, terms.iter().map(|&(at, c)| (rows[support[at]], c)))
                });
                if let Some(weights) = &solution.weights {
                    let column = |k: usize| {
                        solution
                            .weight_columns
                            .as_ref()
                            .map_or(k, |columns| columns[k])
                    };
                    vectors[0] = weights
                        .iter()
                        .enumerate()
                        .map(|(k, &weight)| (column(k), point(weight)))
                        .collect();
                }
                let values = meter.map(rows, |i| {
                    let features = form.features(i, Factors::Kept);
                    vectors.each_ref().map(|vector| dot(&features, vector))
                });
                (values, vectors.each_ref().map(squared_norm))
            }
            Self::Implicit(gram) => {
                let values = meter.map(rows, |i| {
                    let entries: Vec<_> = support.iter().map(|&k| gram.entry(i, rows[k])).collect();
                    terms
                        .each_ref()
                        .map(|terms| sum(terms.iter().map(|&(at, c)| &entries[at] * point(c))))
                });
                let norms = [0, 1].map(|v| {
                    sum(terms[v]
                        .iter()
                        .map(|&(at, c)| &values[support[at]][v] * point(c)))
                });
                (values, norms)
            }
        };
        [0, 1].map(|v| Vector {
            values: values.iter().map(|at| at[v].clone()).collect(),
            squared_norm: norms[v].clone(),
        })
    }
}

/// The sum of c phi(x_i) over the terms (i, c).
fn combination<T: End>(
    form: &Form<T>,
    terms: impl Iterator<Item = (usize, f64)>,
) -> Sparse<Interval<T>> {
    let term = |(i, c)| {
        form.features(i, Factors::Kept)
            .into_iter()
            .map(|(j, value)| (j, value * point(c)))
            .collect()
    };
    let add = |left: Sparse<Interval<T>>, right| {
        union(left, right)
            .map(|(j, a, b)| (j, a.unwrap_or(Interval::ZERO) + b.unwrap_or(Interval::ZERO)))
            .collect()
    };
    pairwise(terms.map(term), add).unwrap_or_default()
}

fn dot<T: End>(short: &Sparse<Interval<T>>, long: &Sparse<Interval<T>>) -> Interval<T> {
    sum(short.iter().filter_map(|(j, x)| {
        Some(x * &long[long.binary_search_by_key(j, |entry| entry.0).ok()?].1)
    }))
}
