//! P of a function, and the bound on the optimum that a dual point gives. By weak duality (Lemmas 7 and 8),
//!
//! ```text
//! D(beta) = sum g_i(beta_i) - |u|^2 / 2  <=  optimum,    with u = sum beta_i phi(x_i),
//! ```
//!
//! for each beta that is in its box and has the right sums. Floats seldom have those, which Lemmas 9 and 10 mend.

use super::big::Exact;
use super::interval::{End, Interval, Round, point, sum};
use super::problem::Form::*;
use super::problem::{Part, Problem};
use super::vectors::Vectors;

/// Why a solution gives no bound beyond that of Lemma 6.
#[derive(Clone, Copy)]
pub enum Obstacle {
    NoDualPoint,
    OutsideItsBox(usize),
    /// The inequality of nu-SVR fails.
    TooMuchMass,
    /// No one entry can take what the equality misses.
    MissesItsEquality,
}

/// P. Both ends are infinite where a hard margin is surely missed.
pub fn primal<T: End>(part: &Part, vectors: &Vectors<T>) -> Interval<T> {
    let problem = &part.problem;
    let [epsilon, delta, q] = [problem.epsilon, problem.delta, problem.quantile].map(point::<T>);
    let loss = problem.weighted(|i| {
        let y = problem.targets[i];
        let f = &vectors.w.values[i] + point(part.bias);
        let margin = if y > 0.0 { f.clone() } else { -&f };
        let r = point(y) - &f;
        let beyond = |width: &Interval<T>| (r.abs() - width).positive_part();
        match problem.form {
            Hinge | HardMargin => (point(1.0) - margin).positive_part(),
            SquaredHinge => (point(1.0) - margin).positive_part().square(),
            Squared => beyond(&epsilon).square(),
            LeastSquares => r.square(),
            EpsilonInsensitive => beyond(&epsilon),
            Huber => r.abs().min(&delta).square() + beyond(&delta) * &delta * point(2.0),
            Quantile => (&r * &q).max(&(&r * (&q - point(1.0)))),
            NuSvc => (point(part.rho) - margin).positive_part(),
            NuSvr => beyond(&point(part.epsilon)),
            OneClass => (-&f).positive_part(),
            Svdd => (&vectors.diagonal[i] * point(0.5) - f).positive_part(),
        }
    });
    let penalty = &vectors.w.squared_norm * point(0.5);
    match problem.form {
        HardMargin if loss.is_zero() => penalty,
        HardMargin if loss.is_positive() => point(f64::INFINITY),
        HardMargin => Interval::new(penalty.lo, T::from_f64(f64::INFINITY)),
        LeastSquares => loss,
        NuSvc => penalty + loss - problem.m() * point(part.rho),
        NuSvr => penalty + (loss + problem.m() * point(part.epsilon)) * point(problem.cost),
        OneClass => penalty + loss + problem.m() * point(part.bias),
        Svdd => penalty + loss / problem.m() + point(part.bias),
        _ => penalty + loss * point(problem.cost),
    }
}

/// beta, if it is exactly in its box and meets the inequality of nu-SVR.
pub fn dual_point(part: &Part) -> Result<Vec<f64>, Obstacle> {
    let problem = &part.problem;
    let alpha = part.alpha.as_ref().filter(|_| problem.form != LeastSquares);
    let alpha = alpha.ok_or(Obstacle::NoDualPoint)?;
    let mut beta = alpha.clone();
    let m = problem.m::<Exact>();
    for i in (0..alpha.len()).filter(|&i| alpha[i] != 0.0) {
        let size = point::<Exact>(alpha[i].abs());
        let cost = point(problem.cost) * point(problem.weights[i]);
        let is_within = |slope: Interval<Exact>| size.is_surely_at_most(&(&cost * slope));
        let is_short = match problem.form {
            SquaredHinge | Squared | HardMargin | LeastSquares => cost.is_positive(),
            Hinge | EpsilonInsensitive | NuSvc | NuSvr | OneClass => is_within(point(1.0)),
            Huber => is_within(point(problem.delta) * point(2.0)),
            Quantile if alpha[i] > 0.0 => is_within(point(problem.quantile)),
            Quantile => is_within(point(1.0) - point(problem.quantile)),
            Svdd => (&size * &m).is_surely_at_most(&cost),
        };
        if !is_short || (problem.has_classes() && alpha[i] < 0.0) {
            return Err(Obstacle::OutsideItsBox(i));
        } else if problem.has_classes() {
            beta[i] *= problem.targets[i];
        }
    }
    let mass = || sum(beta.iter().map(|beta| point(beta.abs())));
    if problem.form == NuSvr && !mass().is_surely_at_most(&(m * point(problem.cost))) {
        return Err(Obstacle::TooMuchMass);
    }
    Ok(beta)
}

/// A number that is at most the optimum. `beta` is from [`dual_point`].
pub fn dual<T: End>(
    problem: &Problem,
    beta: &[f64],
    vectors: &Vectors<T>,
) -> Result<Interval<T>, Obstacle> {
    if matches!(problem.form, NuSvc | OneClass | Svdd) {
        return Ok(near_its_sums(problem, beta, vectors));
    }
    let Vectors { u, diagonal, .. } = vectors;
    let total = sum(problem.counted().map(|i| gain(problem, i, point(beta[i]))));
    // The two f64 next to r, so that comparisons with beta are exact.
    let near = sum(beta.iter().map(|&beta| point::<Exact>(beta))).to_f64();
    if near.is_zero() || !problem.has_bias {
        return Ok(value(problem, total, u.squared_norm.clone()));
    }
    // Lemma 9: the best of the points beta - r e_j.
    let r = sum(beta.iter().map(|&beta| point::<T>(beta)));
    let can_take = |b: f64| (0.0 <= near.lo && near.hi <= b) || (b <= near.lo && near.hi <= 0.0);
    let moved = problem.counted().filter(|&j| can_take(beta[j])).map(|j| {
        let gained = gain(problem, j, point(beta[j]) - &r) - gain(problem, j, point(beta[j]));
        let grown = r.square() * &diagonal[j] - &r * &u.values[j] * point(2.0);
        value(problem, &total + gained, &u.squared_norm + grown)
    });
    let best = moved.reduce(|best, next| best.max(&next));
    best.ok_or(Obstacle::MissesItsEquality)
}

/// g_i
fn gain<T: End>(problem: &Problem, i: usize, beta: Interval<T>) -> Interval<T> {
    let linear = &beta * point(problem.targets[i]) - beta.abs() * point(problem.epsilon);
    let cost = point(problem.cost) * point(problem.weights[i]);
    match problem.form {
        SquaredHinge | Squared | Huber => linear - beta.square() / (cost * point(4.0)),
        _ => linear,
    }
}

/// D, or for a hard margin that of the point's best multiple (Lemma 11).
fn value<T: End>(problem: &Problem, gain: Interval<T>, squared_norm: Interval<T>) -> Interval<T> {
    if problem.form != HardMargin {
        return gain - squared_norm * point(0.5);
    }
    let above = gain.positive_part().square();
    let below = squared_norm * point(2.0);
    let lo = match above.is_positive() {
        false => T::ZERO,
        true if below.hi <= T::ZERO => T::from_f64(f64::MAX),
        true => above.lo.div(&below.hi, Round::Down),
    };
    Interval::new(lo, (above / below).hi)
}

/// Lemma 10: at most D of a feasible point that is within r of `beta`, where r is what `beta` misses of its sums.
fn near_its_sums<T: End>(problem: &Problem, beta: &[f64], vectors: &Vectors<T>) -> Interval<T> {
    let Vectors { u, diagonal, .. } = vectors;
    let miss = |class: f64, total: Interval<T>| (problem.mass(beta, class) - total).abs();
    let r = match problem.form {
        NuSvc => sum([-1.0, 1.0].map(|class| miss(class, problem.m() * point(0.5)))),
        OneClass => miss(1.0, problem.m()),
        _ => miss(1.0, point(1.0)),
    };
    let counted = problem.counted();
    let kappa = counted.fold(Interval::ZERO, |most, i| most.max(&diagonal[i]));
    let moved = &r * kappa.sqrt();
    let squared_norm = &u.squared_norm + (u.squared_norm.sqrt() * point(2.0) + &moved) * &moved;
    match problem.form {
        Svdd => (T::combine(beta, diagonal) - r * kappa - squared_norm) * point(0.5),
        _ => squared_norm * point(-0.5),
    }
}
