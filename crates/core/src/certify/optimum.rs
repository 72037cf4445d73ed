//! Where the exactly optimal functions lie at rows that were not trained on, from one approximate answer (w, b).
//!
//! Take the C form in the notation of `objective`, and any beta in its box. Row j's slack is what Fenchel and Young's
//! inequality loses there, S_j(beta_j) = C_j g((s r_j - e)+) - beta_j r_j + e |beta_j| + C_j g*(|beta_j| / C_j) >= 0.
//! Let G be the sum of the slacks, d >= |w - w(beta)|, and B >= |b* - b| for every optimal bias b*.
//!
//! **The radius.** P is strongly convex about w*, and the Lagrangian about w(beta). Their sum gives
//! |w - w*| <= d + sqrt(G + B |sum beta|). Unlike in P - D, the rounding of f then counts only at rows on a kink.
//! `signs` turns a radius into an enclosure of f*(x), for every optimal bias.
//!
//! **One sign** (Franc, Laskov and Müller, ICML 2008). Let x be a new row, or a training row that is left out. Move beta
//! to a beta' that is in the box but at x. Every function with beta'_x f(x) >= 0 then has an objective above that of
//! (w, b), and so is not optimal, if
//!
//! ```text
//! -beta'_x f(x)  >  |w(beta') - w|^2 / 2  +  sum over j other than x of S_j(beta'_j)  +  B |sum beta'|.
//! ```
//!
//! **An idle row** has no loss near any optimum. Leaving it out changes no optimum, since the objective is convex.

use super::certificate::Certificate;
use super::evaluate::enclose_at;
use super::objective::{Objective, Scalars};
use super::signs::{distances_within, optimal_bias_limits, radius};
use crate::error::Result;
use crate::gram::{self, Definiteness, Gram};
use crate::numeric::{Ball, BallSum};
use crate::problem::{Function, Kind, Problem};
use crate::stop::Stop;

/// Any centre is valid, and the mean of this many rows is within a percent or two of the best.
const CENTRE_ROWS: usize = 64;

/// How far rows lie apart in the feature space.
pub(crate) struct Geometry {
    /// At least |phi(x) - m| at each row, about one centre m, which without a bias is the origin.
    distances: Vec<f64>,
    /// At least every |phi(x)|. It is infinite unless the matrix is PSD.
    pub reach: f64,
}

impl Geometry {
    pub fn of(gram: &dyn Gram, has_bias: bool) -> Result<Self> {
        let len = gram.len();
        if gram.definiteness() == Definiteness::Unproven {
            return Ok(Self {
                distances: vec![f64::INFINITY; len],
                reach: f64::INFINITY,
            });
        }
        let mut centre = Vec::new();
        if has_bias {
            centre.extend((0..len).step_by(len.div_ceil(CENTRE_ROWS)));
        }
        let length = |i: usize| gram.enclose_closely(i, i).narrow().sqrt().upper();
        Ok(Self {
            distances: distances_within(&Stop::current(), gram, &centre)?,
            reach: (0..len).map(length).fold(0.0, f64::max),
        })
    }
}

/// The answer's value at one row, and what is proved of the optimal ones.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Enclosure {
    pub value: f64,
    /// Every optimal f(x) lies between these.
    pub optimal: [f64; 2],
    /// And between these, but for a constant that is the same at all rows.
    pub up_to_bias: [f64; 2],
    /// That constant lies between these.
    pub biases: [f64; 2],
}

impl Enclosure {
    const ANYWHERE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    pub fn unknown(value: f64) -> Self {
        Self {
            value,
            optimal: Self::ANYWHERE,
            up_to_bias: Self::ANYWHERE,
            biases: Self::ANYWHERE,
        }
    }

    pub fn has_sure_sign(&self) -> bool {
        self.optimal[0] > 0.0 || self.optimal[1] < 0.0
    }

    /// That of f over a positive number that is not enclosed, and is `divisor` for the answer. Only a sign survives.
    pub fn over(self, divisor: f64) -> Self {
        let quotient = Self::unknown(self.value / divisor);
        match self.optimal {
            [least, _] if least > 0.0 => quotient.with_sign(1.0),
            [_, greatest] if greatest < 0.0 => quotient.with_sign(-1.0),
            _ => quotient,
        }
    }

    /// Once every optimal value is proved to have this sign.
    pub fn with_sign(mut self, sign: f64) -> Self {
        let least = 0.0_f64.next_up();
        if sign > 0.0 {
            self.optimal[0] = self.optimal[0].max(least);
        } else {
            self.optimal[1] = self.optimal[1].min(-least);
        }
        self
    }
}

/// A dual point near the certificate's, which may prove one row's sign.
pub(crate) struct Moves {
    /// beta'_x
    pub own: f64,
    /// Other training rows, in rising order, with their beta'.
    pub others: Vec<(usize, f64)>,
}

/// What one answer proves of a problem's optimal functions.
pub(crate) struct Optimum<'a> {
    objective: Objective<'a>,
    certificate: &'a Certificate,
    /// The matrix in which the problem's row k is the row `members[k]`.
    joint: &'a dyn Gram,
    members: &'a [usize],
    geometry: &'a Geometry,
    radius: f64,
    biases: [f64; 2],
    slack: Option<Slack>,
}

/// The terms of the two inequalities, for the C form with a finite C.
struct Slack {
    beta: Vec<f64>,
    residuals: Vec<Ball>,
    /// G
    total: f64,
    /// d
    apart: f64,
    /// The sum of beta.
    excess: Ball,
    /// B, which also holds with any one row left out.
    bias_reach: f64,
}

impl<'a> Optimum<'a> {
    /// The certificate has a function, and `geometry` is that of `joint`.
    pub fn near(
        problem: &'a Problem,
        certificate: &'a Certificate,
        joint: &'a dyn Gram,
        members: &'a [usize],
        geometry: &'a Geometry,
    ) -> Self {
        let objective = Objective::of(problem);
        let mut radius = radius(certificate);
        let mut slack = None;
        if !objective.has_norm || geometry.reach.is_infinite() {
            radius = f64::INFINITY;
        } else if problem.kind() == Kind::C && !objective.is_hard_margin() {
            let found = Slack::of(&objective, certificate, geometry.reach);
            let squared = Ball::exact(found.bias_reach) * found.excess.magnitude() + found.total;
            radius = radius.min((squared.sqrt() + found.apart).upper());
            slack = Some(found);
        }
        let offset = |k: usize| {
            let spread = Ball::exact(radius) * geometry.distances[members[k]];
            (objective.target(k) - certificate.evaluated.value(k)).widened(spread.upper())
        };
        let offsets: Vec<Ball> = (0..objective.len()).map(offset).collect();
        Self {
            biases: optimal_bias_limits(&objective, &offsets),
            objective,
            certificate,
            joint,
            members,
            geometry,
            radius,
            slack,
        }
    }

    pub fn is_bounded(&self) -> bool {
        self.radius.is_finite()
    }

    /// G, where signs can be proved by [`Moves`].
    pub fn slack(&self) -> Option<f64> {
        self.slack.as_ref().map(|slack| slack.total)
    }

    /// The answer's values at these rows of the joint matrix, without its bias. Those of SVDD are less k(x, x) / 2.
    /// `joint` may be another view of that matrix.
    pub fn values(&self, joint: &dyn Gram, rows: &[usize]) -> Result<Vec<Ball>> {
        let function = &self.certificate.function;
        let training = self.objective.gram();
        // An answer that was cut short is scored too.
        let never = Stop::new();
        let mut values = enclose_at(&never, training, function, joint, self.members, rows)?;
        if self.objective.problem.kind() == Kind::Svdd {
            for (value, &i) in values.iter_mut().zip(rows) {
                *value = *value - self.joint.enclose_closely(i, i).narrow() * 0.5;
            }
        }
        Ok(values)
    }

    /// `value` is one of [`values`](Self::values).
    pub fn enclose(&self, row: usize, value: Ball) -> Enclosure {
        let own = value.mid + self.certificate.bias;
        if !self.is_bounded() {
            return Enclosure::unknown(own);
        }
        let spread = Ball::exact(self.radius) * self.geometry.distances[row];
        let optimal = value.widened(spread.upper());
        let [least, greatest] = self.biases;
        Enclosure {
            value: own,
            optimal: [(optimal + least).lower(), (optimal + greatest).upper()],
            up_to_bias: [optimal.lower(), optimal.upper()],
            biases: self.biases,
        }
    }

    /// Whether the problem has the same optima without its row `k`, which has this enclosure.
    pub fn is_idle(&self, k: usize, enclosure: &Enclosure) -> bool {
        let objective = &self.objective;
        let is_inside = |&end: &f64| {
            objective.outwards(k, objective.target(k) - end).upper() < objective.fixed_width
        };
        objective.problem.kind() == Kind::C && enclosure.optimal.iter().all(is_inside)
    }

    /// Whether every optimal function has the answer's sign at `row`, where the answer has this one of
    /// [`values`](Self::values). If that is the problem's own row `left_out`, the optima are those without it, and
    /// another row must have its label.
    pub fn proves_sign(
        &self,
        row: usize,
        left_out: Option<usize>,
        value: Ball,
        moves: &Moves,
    ) -> bool {
        let Some(slack) = &self.slack else {
            return false;
        };
        let objective = &self.objective;
        let is_allowed =
            |&(k, beta): &(usize, f64)| Some(k) != left_out && objective.clip(k, beta) == beta;
        let are_distinct = moves.others.is_sorted_by(|a, b| a.0 < b.0);
        if !(are_distinct && moves.others.iter().all(is_allowed)) {
            return false;
        }
        let mut rows = vec![row];
        let mut changes = vec![Ball::exact(moves.own) - left_out.map_or(0.0, |k| slack.beta[k])];
        let mut cost = Ball::exact(slack.total);
        for &(k, beta) in &moves.others {
            rows.push(self.members[k]);
            changes.push(Ball::exact(beta) - slack.beta[k]);
            cost = cost + row_slack(objective, k, beta, slack.residuals[k]);
        }
        let excess = BallSum::of(changes.iter().copied()) + slack.excess;
        let distance = Ball::exact(self.length(&rows, &changes)) + slack.apart;
        cost =
            cost + distance * distance * 0.5 + Ball::exact(slack.bias_reach) * excess.magnitude();
        let gain = (value + self.certificate.bias) * -moves.own;
        gain.lower() > cost.upper().max(0.0)
    }

    /// At least |sum c_i phi(x_i)| over these rows of the joint matrix.
    fn length(&self, rows: &[usize], coefficients: &[Ball]) -> f64 {
        let mids: Vec<f64> = coefficients.iter().map(|c| c.mid).collect();
        let Ok(products) = gram::products_until(&Stop::new(), self.joint, rows, rows, &[&mids])
        else {
            return f64::INFINITY;
        };
        let product = &products[0];
        let term = |k: usize| Ball::new(product.values[k], product.errors[k]) * mids[k];
        let squared = BallSum::of((0..rows.len()).map(term));
        let radii = BallSum::of(coefficients.iter().map(|c| c.radius.into()));
        (squared.sqrt() + radii * self.geometry.reach).upper()
    }
}

/// Encloses the answer's values in double-double at the rows on a kink, where alone their rounding counts in G.
/// Returns false for a problem whose radius does not come from G, or whose values do not come from a kernel.
pub(crate) fn sharpen_kinks(problem: &Problem, found: &mut Certificate) -> bool {
    let objective = Objective::of(problem);
    let is_suited = problem.kind() == Kind::C
        && !objective.is_hard_margin()
        && problem.gram().features().is_none();
    let (true, Function::Coefficients(coefficients)) = (is_suited, &found.function) else {
        return false;
    };
    let evaluated = &mut found.evaluated;
    let is_on_a_kink = |&k: &usize| {
        let residual = objective.residual(k, evaluated.value(k), found.bias);
        (objective.outwards(k, residual).mid - objective.fixed_width).abs()
            <= 100.0 * residual.radius
    };
    let rows = Vec::from_iter(objective.rows().filter(is_on_a_kink));
    let terms = coefficients.iter().copied().enumerate();
    let (support, used): (Vec<usize>, Vec<f64>) = terms.filter(|&(_, c)| c != 0.0).unzip();
    for close in gram::products_closely(objective.gram(), &rows, &support, &[&used])
        .into_iter()
        .flatten()
    {
        for (k, &i) in rows.iter().enumerate() {
            (evaluated.values[i], evaluated.errors[i]) = (close.values[k], close.errors[k]);
        }
    }
    true
}

impl Slack {
    fn of(objective: &Objective, certificate: &Certificate, reach: f64) -> Self {
        let evaluated = &certificate.evaluated;
        let mut beta = vec![0.0; objective.len()];
        let mut residuals = Vec::with_capacity(objective.len());
        let mut total = BallSum::default();
        for (k, beta) in beta.iter_mut().enumerate() {
            let residual = objective.residual(k, evaluated.value(k), certificate.bias);
            *beta = objective.clip(k, certificate.beta[k]);
            total.add(row_slack(objective, k, *beta, residual).into());
            residuals.push(residual);
        }
        // An optimal bias leaves some residual at least -e, and some at most e. Both w and w* are within sqrt(2 P) of 0.
        let upper = certificate.proved.upper.unwrap_or(f64::INFINITY);
        let magnitudes = residuals.iter().map(|residual| residual.magnitude());
        let bias_reach = (Ball::exact(upper) * 8.0).sqrt() * reach
            + magnitudes.fold(0.0, f64::max)
            + objective.fixed_width;
        Self {
            total: total.wide().upper(),
            apart: evaluated.distance_from(objective.gram(), &beta, reach),
            excess: BallSum::of(beta.iter().map(|&beta| beta.into())),
            bias_reach: match objective.scalars {
                Scalars::None => 0.0,
                _ => bias_reach.upper(),
            },
            beta,
            residuals,
        }
    }
}

/// At least S_k(beta). It is convex in the residual, and so greatest at an end of the ball.
fn row_slack(objective: &Objective, k: usize, beta: f64, residual: Ball) -> f64 {
    let width = objective.fixed_width;
    let fixed = Ball::exact(width) * beta.abs() + objective.curvature(k, beta.into()) * 0.5;
    let at =
        |end: f64| (objective.loss(k, end.into(), width) - Ball::exact(end) * beta + fixed).upper();
    at(residual.lower()).max(at(residual.upper()))
}
