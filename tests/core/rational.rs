//! The exact optimum of a tiny problem, in rational arithmetic, from each loss's textbook dual.
//!
//! Some optimum lies on a face of the dual's box where the stationarity equations have one solution. So try
//! every face, and keep the greatest feasible value.

use dualgap::{Certificate, Kind, Loss, Verdict};
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use crate::cases::{Case, GAUSSIAN, LINEAR};

pub type Exact = BigRational;

pub fn exact(value: f64) -> Exact {
    Exact::from_float(value).expect("a finite number")
}

/// With a kernel whose values are exact in binary.
pub fn rational(mut case: Case) -> Case {
    if case.kernel == GAUSSIAN {
        case.kernel = LINEAR;
    }
    case
}

/// Asserts that both bounds are there, and that lower <= `optimum` <= `objective` <= upper. If it is certified, they are within the `asked` gap.
#[track_caller]
pub fn assert_proved(found: &Certificate, asked: f64, optimum: &Exact, objective: &Exact) {
    let lower = exact(found.proved().lower.expect("a lower bound"));
    let upper = exact(found.proved().upper.expect("an upper bound"));
    assert!(
        lower <= *optimum && optimum <= objective && *objective <= upper,
        "the optimum is {optimum} and the objective {objective}: {found:?}"
    );
    if found.verdict() == Verdict::Certified {
        let scale = lower.abs().max(upper.clone());
        assert!(upper - lower <= exact(asked) * scale, "{found:?}");
    }
}

/// P of the certificate's own function, by the textbook formulas. There is none where it misses a hard margin.
pub fn objective(case: &Case, nu: f64, found: &Certificate) -> Option<Exact> {
    let rows = 0..case.len();
    let function = found.candidate();
    let dot = |a: &[f64], b: &mut dyn Iterator<Item = Exact>| -> Exact {
        a.iter().zip(b).map(|(&a, b)| exact(a) * b).sum()
    };
    let value = |i: usize| match (function.weights(), function.coefficients()) {
        (Some(w), _) => dot(w, &mut case.points[i].into_iter().map(exact)),
        (_, c) => dot(c.unwrap(), &mut rows.clone().map(|j| exact(case.k(i, j)))),
    };
    let squared_norm = match (function.weights(), function.coefficients()) {
        (Some(w), _) => dot(w, &mut w.iter().copied().map(exact)),
        (_, c) => dot(c.unwrap(), &mut rows.clone().map(value)),
    };
    let nu_l = exact(nu) * exact(case.weights.iter().sum());
    let bias = exact(found.bias());
    let kind = found.rule().kind();
    let width = exact(
        found
            .rho()
            .or(found.epsilon())
            .unwrap_or(Oracle(case).epsilon()),
    );
    let mut total = squared_norm / exact(2.0);
    total += match kind {
        Kind::NuSvc => -&nu_l * &width,
        Kind::NuSvr => exact(case.cost) * &nu_l * &width,
        Kind::OneClass => &nu_l * &bias,
        Kind::Svdd => bias.clone(),
        _ => Exact::zero(),
    };
    for i in rows.clone().filter(|&i| case.weights[i] > 0.0) {
        let y = exact(case.targets[i]);
        let f = value(i) + &bias;
        let is_below = y < f;
        let excess = match kind {
            Kind::NuSvc => &width - y * f,
            Kind::OneClass => -f,
            Kind::Svdd => exact(case.k(i, i) / 2.0) - f,
            Kind::C if case.is_of_margin() => exact(1.0) - y * f,
            _ => (y - f).abs() - &width,
        };
        if !excess.is_positive() {
            continue;
        }
        total += exact(case.weights[i])
            * match (kind, case.loss) {
                (Kind::NuSvc | Kind::OneClass, _) => excess,
                (Kind::Svdd, _) => excess / &nu_l,
                _ if case.cost.is_infinite() => return None,
                (Kind::C, Loss::Huber(delta)) if excess > exact(delta) => {
                    exact(case.cost) * exact(delta) * (exact(2.0) * excess - exact(delta))
                }
                (Kind::C, Loss::Quantile(q)) => {
                    exact(case.cost) * excess * (exact(q) - exact(f64::from(is_below))).abs()
                }
                (Kind::C, loss) if is_squared(loss) => exact(case.cost) * excess.pow(2),
                _ => exact(case.cost) * excess,
            };
    }
    Some(total)
}

/// Whether a small excess costs its square.
fn is_squared(loss: Loss) -> bool {
    matches!(
        loss,
        Loss::SquaredHinge | Loss::Squared | Loss::SquaredEpsilonInsensitive(_) | Loss::Huber(_)
    )
}

/// The optimum of a kind with a nu, from its dual in Chang and Lin 2011, section 2: the alphas of each sign have a fixed sum.
pub fn optimum_with_nu(case: &Case, kind: Kind, nu: f64) -> Exact {
    let nu_l = exact(nu) * exact(case.weights.iter().sum());
    let (cost, sum) = match kind {
        Kind::NuSvc => (exact(1.0), nu_l / exact(2.0)),
        Kind::NuSvr => (exact(case.cost), exact(case.cost / 2.0) * nu_l),
        Kind::OneClass => (exact(1.0), nu_l),
        _ => (nu_l.recip(), exact(1.0)),
    };
    // The row and the sign of each alpha.
    let mut alphas: Vec<(usize, f64)> = Vec::new();
    for i in (0..case.len()).filter(|&i| case.weights[i] > 0.0) {
        match kind {
            Kind::NuSvc => alphas.push((i, case.targets[i])),
            Kind::NuSvr => alphas.extend([(i, 1.0), (i, -1.0)]),
            _ => alphas.push((i, 1.0)),
        }
    }
    let signs: &[f64] = if kind.is_unsupervised() {
        &[1.0]
    } else {
        &[1.0, -1.0]
    };
    let n = alphas.len();
    let cap = |a: usize| &cost * exact(case.weights[alphas[a].0]);
    let q =
        |a: usize, b: usize| exact(alphas[a].1 * alphas[b].1 * case.k(alphas[a].0, alphas[b].0));
    let linear = |a: usize| match (kind, alphas[a]) {
        (Kind::NuSvr, (i, sign)) => exact(sign * case.targets[i]),
        (Kind::Svdd, (i, _)) => exact(case.k(i, i) / 2.0),
        _ => Exact::zero(),
    };
    // A face's digits in base 3 say which alphas are 0, at their cap, and free.
    let on_face = |face: usize| {
        let place = |a: usize| face / 3_usize.pow(a as u32) % 3;
        let size = n + signs.len();
        let mut system = vec![vec![Exact::zero(); size + 1]; size];
        for (k, row) in system.iter_mut().enumerate().skip(n) {
            row[k] = exact(1.0);
        }
        for a in 0..n {
            let side = n + usize::from(alphas[a].1 < 0.0);
            system[side][a] = exact(1.0);
            system[side][size] = sum.clone();
            if place(a) == 2 {
                for (b, entry) in system[a][..n].iter_mut().enumerate() {
                    *entry = q(a, b);
                }
                system[a][side] = exact(1.0);
                system[a][size] = linear(a);
                system[side][side] = Exact::zero();
            } else {
                system[a][a] = exact(1.0);
                system[a][size] = cap(a) * exact(place(a) as f64);
            }
        }
        let alpha = solved(system)?;
        let is_boxed = (0..n).all(|a| !alpha[a].is_negative() && alpha[a] <= cap(a));
        let has_sum = |&sign: &f64| {
            (0..n)
                .filter(|&a| alphas[a].1 == sign)
                .map(|a| &alpha[a])
                .sum::<Exact>()
                == sum
        };
        let image = |a: usize| (0..n).map(|b| q(a, b) * &alpha[b]).sum::<Exact>();
        let gain = |a: usize| &alpha[a] * (linear(a) - image(a) / exact(2.0));
        (is_boxed && signs.iter().all(has_sum)).then(|| (0..n).map(gain).sum::<Exact>())
    };
    (0..3_usize.pow(n as u32))
        .filter_map(on_face)
        .max()
        .expect("nu is feasible")
}

/// Where one coefficient lies.
#[derive(Clone, Copy)]
enum Place {
    At(f64),
    /// Between zero and this end, which may be infinite.
    Toward(f64),
}

/// The optimal value, or nothing for a hard margin that does not exist. The case's numbers must be exact in binary.
pub fn optimum(case: &Case) -> Option<Exact> {
    let (value, beta) = Oracle(case).optimum();
    (case.cost.is_finite() || Oracle(case).separates(&beta)).then_some(value)
}

/// The coefficients of the optimal w, and the least and the greatest optimal bias, for a finite C.
///
/// A bias is optimal if it is no less than the dual's slope where a coefficient can rise, and no greater where one can fall.
pub fn optimal_functions(case: &Case) -> (Vec<Exact>, [Exact; 2]) {
    let oracle = Oracle(case);
    let (_, beta) = oracle.optimum();
    let limit = |toward: f64| {
        let can_move = |&i: &usize| {
            let has_room = |place: &Place| match *place {
                Place::At(end) => ((exact(end) - &beta[i]) * exact(toward)).is_positive(),
                Place::Toward(end) => end * toward == f64::INFINITY,
            };
            oracle.places(i).iter().any(has_room)
        };
        let slope = |i: usize| {
            let side = if beta[i].is_zero() {
                exact(toward)
            } else {
                beta[i].signum()
            };
            exact(case.targets[i]) - oracle.image(&beta, i) - exact(oracle.epsilon()) * side
        };
        let slopes = (0..case.len()).filter(can_move).map(slope);
        let tightest = slopes.max_by_key(|slope| slope * exact(toward));
        if case.has_bias {
            tightest.expect("some row can move")
        } else {
            Exact::zero()
        }
    };
    let biases = [1.0, -1.0].map(limit);
    (beta, biases)
}

struct Oracle<'a>(&'a Case);

impl Oracle<'_> {
    /// The dual's greatest value, and a point that has it.
    fn optimum(&self) -> (Exact, Vec<Exact>) {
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
        points
            .map(|beta| (self.dual(&beta), beta))
            .max()
            .expect("zero is feasible")
    }

    fn places(&self, i: usize) -> Vec<Place> {
        let (y, c) = (self.0.targets[i], self.0.cost_of(i));
        let ends = match self.0.loss {
            _ if c == 0.0 => vec![],
            Loss::Hinge => vec![y * c],
            Loss::SquaredHinge => vec![y * f64::INFINITY],
            Loss::Squared | Loss::SquaredEpsilonInsensitive(_) => {
                vec![f64::NEG_INFINITY, f64::INFINITY]
            }
            Loss::Huber(delta) => vec![-2.0 * c * delta, 2.0 * c * delta],
            Loss::Quantile(q) => vec![c * (q - 1.0), c * q],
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
        match self.0.loss {
            Loss::EpsilonInsensitive(epsilon) | Loss::SquaredEpsilonInsensitive(epsilon) => epsilon,
            _ => 0.0,
        }
    }

    /// The Hessian of the dual: K, and for the squared losses 1 / (2 C) on its diagonal.
    fn hessian(&self, i: usize, j: usize) -> Exact {
        let is_ridge = is_squared(self.0.loss) && self.0.cost_of(i).is_normal();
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
