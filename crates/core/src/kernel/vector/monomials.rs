//! Feature maps made of monomials. By the multinomial theorem,
//!
//! ```text
//! (u.v)^d = sum over |a| = d of  (d! / a!) u^a v^a,    with a! = a_0! a_1! ... a_p!
//! ```
//!
//! - The polynomial map is sqrt(d! / a!) u^a, with u = (sqrt(coef0), sqrt(gamma) x).
//! - The RBF is exp(-gamma |x|^2) exp(-gamma |z|^2) sum_k (2 gamma x.z)^k / k!, so its Taylor map is
//!   exp(-gamma |x|^2) (sqrt(2 gamma) x)^a / sqrt(a!) over |a| <= order
//!   (Cotter, Keshet and Srebro, *Explicit approximations of the Gaussian kernel*, 2011).
//! - The plain quadratic map has every monomial of degree 1 or 2, without weights.
//!
//! A monomial of degree at most d is a list of d variables in rising order, in which variable 0 is the constant.
//! Its column is the list's colexicographic rank, which does not depend on the number of variables.

use super::features::{Mapped, SPARSE_ENTRY_BYTES, dense_if_smaller};
use crate::data::memory;
use crate::error::{Result, refuse};
use crate::gram::{VectorError, check_dense_size};
use crate::numeric::{FAR_FROM_UNDERFLOW, compounded, roundings, sum};
use crate::stop::Stop;
use crate::vectors::{Row, Vectors};

const MAX_FEATURES: f64 = 2e9;

pub fn polynomial(vectors: &Vectors, degree: u32, gamma: f64, coef0: f64) -> Result<Mapped> {
    // Variable `variable` enters as factor number `place`, for the `repeat`th time.
    let factor = |variable, x: f64, place: usize, repeat: usize| {
        x * (if variable == 0 { coef0 } else { gamma } * place as f64 / repeat as f64).sqrt()
    };
    expand(
        vectors,
        degree as usize,
        0,
        &|_| 1.0,
        &factor,
        of_factors(degree, &[gamma, coef0]),
    )
}

pub fn taylor(vectors: &Vectors, gamma: f64, order: u32) -> Result<Mapped> {
    let factor = |variable, x: f64, _, repeat: usize| match variable {
        0 => 1.0,
        _ => x * (2.0 * gamma / repeat as f64).sqrt(),
    };
    let exponent = |row: Row| gamma * sum(row.values.iter().map(|x| x * x));
    // Beyond this exponent the first factor underflows, which is counted apart.
    let of_start = roundings(5) * vectors.rows().map(exponent).fold(0.0, f64::max).min(750.0)
        + roundings(9)
        + gamma * 1e-300;
    expand(
        vectors,
        order as usize,
        0,
        &|row| libm::exp(-exponent(row)),
        &factor,
        of_factors(order, &[gamma]) + of_start,
    )
}

pub fn quadratic(vectors: &Vectors) -> Result<Mapped> {
    expand(vectors, 2, 1, &|_| 1.0, &|_, x, _, _| x, roundings(1))
}

/// Each factor has a root of two operations, and two products, unless its parameter is near underflow.
fn of_factors(degree: u32, parameters: &[f64]) -> f64 {
    let is_sound = parameters
        .iter()
        .all(|&value| value == 0.0 || value >= FAR_FROM_UNDERFLOW);
    if is_sound {
        roundings(4 * degree as usize)
    } else {
        f64::INFINITY
    }
}

/// The number of monomials of degree at most `degree` in `variables` variables.
fn count(variables: usize, degree: usize) -> f64 {
    (1..=degree).fold(1.0, |count, k| count * (variables + k) as f64 / k as f64)
}

/// Each variable of the monomial of this rank, in rising order, with its power.
pub fn powers(mut rank: usize, degree: usize) -> Vec<(usize, usize)> {
    let mut variables = vec![0; degree];
    for place in (1..=degree).rev() {
        while count(variables[place - 1], place) as usize <= rank {
            variables[place - 1] += 1;
        }
        rank -= variables[place - 1]
            .checked_sub(1)
            .map_or(0, |earlier| count(earlier, place) as usize);
    }
    variables
        .chunk_by(|a, b| a == b)
        .map(|run| (run[0], run.len()))
        .collect()
}

/// A monomial's first few factors.
#[derive(Clone, Copy)]
struct Partial {
    rank: usize,
    value: f64,
    repeat: usize,
}

/// Each monomial's value is `start` of the row times `factor` of each variable. The first `skipped` are left out.
/// `relative` is the error of a value that does not underflow.
fn expand(
    vectors: &Vectors,
    degree: usize,
    skipped: usize,
    start: &dyn Fn(Row) -> f64,
    factor: &dyn Fn(usize, f64, usize, usize) -> f64,
    relative: f64,
) -> Result<Mapped> {
    let width = count(vectors.width(), degree);
    if width > MAX_FEATURES {
        refuse!(TooLarge: "it has {width:.1e} features, over the limit of {MAX_FEATURES:e}; use the kernel in the map's place");
    }
    let stored: f64 = vectors
        .rows()
        .map(|row| count(row.nonzeros().count(), degree))
        .sum();
    check_dense_size(
        2.0 * stored,
        "the mapped data",
        "use the kernel in the map's place",
    )?;

    memory::require(SPARSE_ENTRY_BYTES * stored, "the mapped data")?;

    let stop = Stop::current();
    let mut work_since_look = 0;
    let mut features = Vectors::sparse(width as usize - skipped);
    let mut partials = Vec::new();
    let mut longer = Vec::<Partial>::new();
    let mut has_underflow = false;
    let mut largest_factor = 1.0_f64;
    for row in vectors.rows() {
        work_since_look += partials.len();
        if work_since_look > 1 << 20 {
            work_since_look = 0;
            stop.check()?;
        }
        let variables: Vec<(usize, f64)> = [(0, 1.0)]
            .into_iter()
            .chain(row.nonzeros().map(|(j, x)| (j + 1, x)))
            .collect();
        // The partials whose last variable is at most the kth are the first ends[k].
        let mut ends = vec![1; variables.len()];
        partials.clear();
        partials.push(Partial {
            rank: 0,
            value: start(row),
            repeat: 0,
        });
        has_underflow |= partials[0].value < FAR_FROM_UNDERFLOW;
        for place in 1..=degree {
            let mut ending_earlier = 0;
            for (&(variable, x), end) in variables.iter().zip(&mut ends) {
                let rank = if variable == 0 {
                    0
                } else {
                    count(variable - 1, place) as usize
                };
                let first_time = factor(variable, x, place, 1);
                longer.extend(partials[..*end].iter().enumerate().map(|(k, partial)| {
                    let repeat = if k < ending_earlier {
                        1
                    } else {
                        partial.repeat + 1
                    };
                    let factor = if repeat == 1 {
                        first_time
                    } else {
                        factor(variable, x, place, repeat)
                    };
                    let value = partial.value * factor;
                    let is_zero = partial.value == 0.0 || (variable == 0 && factor == 0.0);
                    has_underflow |= !is_zero && value.abs().min(factor.abs()) < FAR_FROM_UNDERFLOW;
                    largest_factor = largest_factor.max(factor.abs());
                    Partial {
                        rank: partial.rank + rank,
                        value,
                        repeat,
                    }
                }));
                ending_earlier = std::mem::replace(end, longer.len());
            }
            std::mem::swap(&mut partials, &mut longer);
            longer.clear();
        }
        features.push(
            partials[skipped..]
                .iter()
                .map(|monomial| (monomial.rank - skipped, monomial.value)),
        );
    }
    // What underflow takes from a partial product is multiplied by the factors after it.
    let underflow = FAR_FROM_UNDERFLOW
        * (degree + 1) as f64
        * width.sqrt()
        * largest_factor.powi(degree as i32);
    let error = VectorError {
        relative: compounded(relative),
        absolute: if has_underflow { underflow } else { 0.0 },
    };
    Ok(Mapped {
        vectors: dense_if_smaller(features).into(),
        error,
    })
}
