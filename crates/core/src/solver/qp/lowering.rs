//! The problem as a primal or a dual QP, and a QP's point as a candidate.
//!
//! With each sample's five numbers (t, lo, hi, eps, d):
//!
//! ```text
//! primal  minimise  |w|^2 / 2 + sum [ hi p - lo q + s^2 / (2 d) ]
//!         over      |t - w.x - b - p + q - s| <= eps,  p, q >= 0       the rows' multipliers are -beta
//! dual    minimise  beta'K beta / 2 + sum [ d beta^2 / 2 + eps a - t beta ]
//!         over      lo <= beta <= hi,  a >= |beta|,  sum beta = 0      the equality's multiplier is b
//! ```
//!
//! A kernel problem's primal takes its x from a pivoted Cholesky factor of K.

use super::program::{Bounds, Name, Point, Program};
use crate::gram::{Factor, Subset, full};
use crate::problem::{Candidate, Problem, Term};
use crate::vectors::Vectors;

/// Which of the two QPs is posed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Form {
    Primal,
    Dual,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Primal => "primal",
            Self::Dual => "dual",
        }
    }

    /// About how many entries the QP's matrices and their factor have, found without building them.
    pub(super) fn entries(self, problem: &Problem) -> f64 {
        let triangle = |side: usize| side as f64 * (side as f64 + 1.0) / 2.0;
        let members = members(problem);
        match (self, problem.gram().features()) {
            (Self::Dual, _) => triangle(members.len()),
            (Self::Primal, None) => 2.0 * triangle(members.len()),
            (Self::Primal, Some(features)) => {
                let stored: usize = members.iter().map(|&i| features.vectors.row(i).values.len()).sum();
                stored as f64 + triangle(used_columns(features.vectors, &members).len().min(members.len()))
            }
        }
    }
}

/// The samples that count: one of weight zero has no variable and no row.
fn members(problem: &Problem) -> Vec<usize> {
    (0..problem.len()).filter(|&i| problem.cost_of(i) > 0.0).collect()
}

pub(super) fn used_columns(vectors: &Vectors, rows: &[usize]) -> Vec<usize> {
    let mut is_used = vec![false; vectors.width()];
    rows.iter().flat_map(|&i| vectors.row(i).nonzeros()).for_each(|(j, _)| is_used[j] = true);
    (0..vectors.width()).filter(|&j| is_used[j]).collect()
}

/// What the QP's first variables are.
enum Unknowns {
    Beta,
    /// The weights of these columns of the explicit features, of which there are `width`.
    Weights {
        columns: Vec<usize>,
        width: usize,
    },
    FactorWeights(Factor),
}

/// The way back from a QP's point to the problem's terms.
pub(super) struct Lifting {
    len: usize,
    members: Vec<usize>,
    unknowns: Unknowns,
    has_bias: bool,
    unit: f64,
}

/// The QP, with beta and the objective measured in `unit`. A unit of 1 gives the C form.
pub(super) fn lower(problem: &Problem, form: Form, unit: f64) -> (Program, Lifting) {
    let members = members(problem);
    let in_unit = |term: Term| Term { lo: term.lo / unit, hi: term.hi / unit, d: term.d * unit, ..term };
    let terms: Vec<(usize, Term)> = members.iter().map(|&i| (i, in_unit(problem.term(i)))).collect();
    let has_bias = problem.has_bias();
    let (program, unknowns) = match (form, problem.gram().features()) {
        (Form::Dual, _) => {
            let kernel = full(&*Subset::of(problem.gram(), &members));
            (dual(kernel, unit, &terms, has_bias), Unknowns::Beta)
        }
        (Form::Primal, Some(features)) => {
            let columns = used_columns(features.vectors, &members);
            let mut packed = Vectors::sparse(columns.len());
            for &i in &members {
                packed.push(features.vectors.row(i).nonzeros().map(|(j, x)| (columns.partition_point(|&k| k < j), x)));
            }
            let numbers = columns.iter().map(|&j| features.columns.map_or(j, |own| own[j] as usize));
            let program = primal(&packed, numbers, unit, &terms, has_bias);
            (program, Unknowns::Weights { columns, width: features.vectors.width() })
        }
        (Form::Primal, None) => {
            let factor = Factor::of(&*Subset::of(problem.gram(), &members));
            (primal(&factor.features(), 0..factor.rank(), unit, &terms, has_bias), Unknowns::FactorWeights(factor))
        }
    };
    (program, Lifting { len: problem.len(), members, unknowns, has_bias, unit })
}

fn dual(mut kernel: Vec<f64>, unit: f64, terms: &[(usize, Term)], has_bias: bool) -> Program {
    let mut program = Program::new();
    kernel.iter_mut().for_each(|entry| *entry *= unit);
    for (k, (row, &(i, term))) in kernel.chunks_mut(terms.len()).zip(terms).enumerate() {
        row[k] += term.d;
        program.add_variable(Name("beta", Some(i)), -term.t, Bounds { lower: term.lo, upper: term.hi }, &row[..=k]);
    }
    if has_bias {
        program.add_row(Name("balance", None), Bounds::ZERO, (0..terms.len()).map(|k| (k, 1.0)));
    }
    for (k, &(i, term)) in terms.iter().enumerate().filter(|(_, (_, term))| term.eps > 0.0) {
        let size = program.add_variable(Name("a", Some(i)), term.eps, Bounds::FREE, &[]);
        program.add_row(Name("above", Some(i)), Bounds::NONNEGATIVE, [(k, -1.0), (size, 1.0)]);
        program.add_row(Name("below", Some(i)), Bounds::NONNEGATIVE, [(k, 1.0), (size, 1.0)]);
    }
    program
}

fn primal(
    features: &Vectors,
    feature_numbers: impl Iterator<Item = usize>,
    unit: f64,
    terms: &[(usize, Term)],
    has_bias: bool,
) -> Program {
    let mut program = Program::new();
    for j in feature_numbers {
        program.add_variable(Name("w", Some(j)), 0.0, Bounds::FREE, &[1.0]);
    }
    let bias = has_bias.then(|| (program.add_variable(Name("b", None), 0.0, Bounds::FREE, &[]), 1.0));
    let stretch = unit.sqrt();
    for (x, &(i, term)) in features.rows().zip(terms) {
        let mut slacks = Vec::new();
        for (name, price, sign) in [("p", term.hi, 1.0), ("q", -term.lo, -1.0)] {
            if price > 0.0 && price.is_finite() {
                slacks.push((program.add_variable(Name(name, Some(i)), price, Bounds::NONNEGATIVE, &[]), sign));
            }
        }
        if term.d > 0.0 {
            slacks.push((program.add_variable(Name("s", Some(i)), 0.0, Bounds::FREE, &[1.0 / term.d]), 1.0));
        }
        // A slack that costs nothing is the same as no bound on that side.
        let lower = if term.hi > 0.0 { term.t - term.eps } else { f64::NEG_INFINITY };
        let upper = if term.lo < 0.0 { term.t + term.eps } else { f64::INFINITY };
        let entries = x.nonzeros().map(|(j, value)| (j, value * stretch)).chain(bias).chain(slacks);
        program.add_row(Name("fit", Some(i)), Bounds { lower, upper }, entries);
    }
    // A hard margin without a bias on rows of zeros has no variable, and OSQP takes no such programme.
    if program.variables.is_empty() {
        program.add_variable(Name("w", Some(0)), 0.0, Bounds::FREE, &[1.0]);
    }
    program
}

impl Lifting {
    /// The side that was posed comes from the point itself, and the other from its multipliers.
    pub fn candidate(&self, point: &Point) -> Candidate {
        let weights = |count: usize| point.x[..count].iter().map(|w| w * self.unit.sqrt()).collect::<Vec<f64>>();
        let beta =
            |signed: &[f64], sign: f64| spread(self.len, &self.members, signed.iter().map(|v| v * sign * self.unit));
        let with_beta = || Candidate::new().with_beta(beta(&point.multipliers, -1.0));
        let (candidate, bias) = match &self.unknowns {
            Unknowns::Beta => (Candidate::new().with_beta(beta(&point.x, 1.0)), point.multipliers.first()),
            Unknowns::Weights { columns, width } => {
                (with_beta().with_weights(spread(*width, columns, weights(columns.len()))), point.x.get(columns.len()))
            }
            Unknowns::FactorWeights(factor) => {
                let coefficients = spread(self.len, &self.members, factor.coefficients(&weights(factor.rank())));
                (with_beta().with_coefficients(coefficients), point.x.get(factor.rank()))
            }
        };
        Candidate { bias: bias.copied().filter(|_| self.has_bias), ..candidate }
    }
}

/// A vector of `len` zeros, but for `values` at `places`.
pub(super) fn spread(len: usize, places: &[usize], values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut spread = vec![0.0; len];
    places.iter().zip(values).for_each(|(&place, value)| spread[place] = value);
    spread
}
