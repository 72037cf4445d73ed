//! The exact optimum of a tiny problem, in rational arithmetic, from each loss's textbook dual.
//!
//! Some optimum lies on a face of the dual's box where the stationarity equations have one solution. So try
//! every face, and keep the greatest feasible value.

use dualgap::Loss;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::cases::Case;

type Exact = BigRational;

fn exact(value: f64) -> Exact {
    Exact::from_float(value).expect("a finite number")
}

/// Where one coefficient lies.
#[derive(Clone, Copy)]
enum Place {
    At(f64),
    /// Between zero and this end, which may be infinite.
    Toward(f64),
}

/// The optimal value, or nothing for a hard margin that does not exist. The case's numbers must be exact in binary.
pub fn optimum(case: &Case) -> Option<f64> {
    Oracle(case).optimum()
}

struct Oracle<'a>(&'a Case);

impl Oracle<'_> {
    fn optimum(&self) -> Option<f64> {
        let mut faces = vec![Vec::new()];
        for i in 0..self.0.targets.len() {
            let longer = |face: &Vec<Place>| {
                self.places(i)
                    .into_iter()
                    .map(|p| [face, &[p][..]].concat())
                    .collect::<Vec<_>>()
            };
            faces = faces.iter().flat_map(longer).collect();
        }
        let points = faces.iter().filter_map(|face| self.stationary(face));
        let (value, beta) = points
            .map(|beta| (self.dual(&beta), beta))
            .max()
            .expect("zero is feasible");
        (self.0.cost.is_finite() || self.separates(&beta)).then(|| value.to_f64().unwrap())
    }

    fn places(&self, i: usize) -> Vec<Place> {
        let (y, c) = (self.0.targets[i], self.0.cost_of(i));
        let ends = match self.0.loss {
            _ if c == 0.0 => vec![],
            Loss::Hinge => vec![y * c],
            Loss::SquaredHinge => vec![y * f64::INFINITY],
            Loss::Squared => vec![f64::NEG_INFINITY, f64::INFINITY],
            _ => vec![-c, c],
        };
        let fixed = ends
            .iter()
            .copied()
            .filter(|end| end.is_finite())
            .chain([0.0])
            .map(Place::At);
        fixed
            .chain(ends.iter().copied().map(Place::Toward))
            .collect()
    }

    fn epsilon(&self) -> f64 {
        if let Loss::EpsilonInsensitive(epsilon) = self.0.loss {
            epsilon
        } else {
            0.0
        }
    }

    /// The Hessian of the dual: K, and for the squared losses 1 / (2 C) on its diagonal.
    fn hessian(&self, i: usize, j: usize) -> Exact {
        let is_ridge = matches!(self.0.loss, Loss::SquaredHinge | Loss::Squared)
            && self.0.cost_of(i).is_normal();
        exact(self.0.k(i, j))
            + if i == j && is_ridge {
                exact(2.0 * self.0.cost_of(i)).recip()
            } else {
                Exact::zero()
            }
    }

    fn stationary(&self, face: &[Place]) -> Option<Vec<Exact>> {
        let n = face.len();
        let is_bias_found =
            self.0.has_bias && face.iter().any(|place| matches!(place, Place::Toward(_)));
        let unit = |k: usize, right: f64| {
            (0..=n)
                .map(|j| exact(f64::from(j == k)))
                .chain([exact(right)])
                .collect()
        };
        let equation = |(i, place): (usize, &Place)| match *place {
            Place::At(value) => unit(i, value),
            Place::Toward(end) => {
                let right = self.0.targets[i] - self.epsilon() * end.signum();
                (0..n)
                    .map(|j| self.hessian(i, j))
                    .chain([exact(1.0), exact(right)])
                    .collect()
            }
        };
        let mut system: Vec<Vec<Exact>> = face.iter().enumerate().map(equation).collect();
        system.push(if is_bias_found {
            (0..n + 2).map(|j| exact(f64::from(j < n))).collect()
        } else {
            unit(n, 0.0)
        });
        let beta = solved(system)?[..n].to_vec();
        let is_inside = |(value, place): (&Exact, &Place)| match *place {
            Place::At(_) => true,
            Place::Toward(end) => {
                !(value * exact(end.signum())).is_negative()
                    && (end.is_infinite() || value.abs() <= exact(end.abs()))
            }
        };
        let is_balanced = !self.0.has_bias || beta.iter().sum::<Exact>().is_zero();
        (is_balanced && beta.iter().zip(face).all(is_inside)).then_some(beta)
    }

    fn image(&self, beta: &[Exact], i: usize) -> Exact {
        beta.iter()
            .enumerate()
            .map(|(j, value)| self.hessian(i, j) * value)
            .sum()
    }

    fn dual(&self, beta: &[Exact]) -> Exact {
        let part = |(i, value): (usize, &Exact)| {
            value * (exact(self.0.targets[i]) - self.image(beta, i) / exact(2.0))
                - exact(self.epsilon()) * value.abs()
        };
        beta.iter().enumerate().map(part).sum()
    }

    /// Whether some bias gives w(beta) a margin of 1 at every row that counts.
    fn separates(&self, beta: &[Exact]) -> bool {
        let least = |y: f64| {
            let class =
                (0..beta.len()).filter(|&i| self.0.targets[i] == y && self.0.cost_of(i) > 0.0);
            class
                .map(|i| exact(y) * self.image(beta, i))
                .min()
                .expect("both classes are there")
        };
        if self.0.has_bias {
            least(1.0) + least(-1.0) >= exact(2.0)
        } else {
            least(1.0).min(least(-1.0)) >= exact(1.0)
        }
    }
}

/// Gauss-Jordan elimination on rows that end with their right-hand side.
fn solved(mut system: Vec<Vec<Exact>>) -> Option<Vec<Exact>> {
    for k in 0..system.len() {
        let pivot = (k..system.len()).find(|&row| !system[row][k].is_zero())?;
        system.swap(k, pivot);
        let row: Vec<Exact> = system[k]
            .iter()
            .map(|entry| entry / &system[k][k])
            .collect();
        for other in system.iter_mut().filter(|other| !other[k].is_zero()) {
            let factor = other[k].clone();
            other
                .iter_mut()
                .zip(&row)
                .for_each(|(entry, above)| *entry -= &factor * above);
        }
        system[k] = row;
    }
    system.iter_mut().map(Vec::pop).collect()
}
