//! The problem as a primal or a dual QP, and a QP's point as a candidate.
//!
//! With each sample's five numbers (t, lo, hi, eps, d), and b or e only where there is that equality row:
//!
//! ```text
//! primal  minimise  |w|^2 / 2 + sum [ hi p - lo q + s^2 / (2 d) ] + b sum + e mass
//!         over      |t - w.x - b - p + q - s| <= eps + e,  p, q >= 0       the rows' multipliers are -beta
//! dual    minimise  beta'K beta / 2 + sum [ d beta^2 / 2 + eps a - t beta ]
//!         over      lo <= beta <= hi,  a >= |beta|,  sum beta = sum,  sum a = mass     with multipliers b and e
//! ```
//!
//! A kernel problem's primal takes its x from a pivoted Cholesky factor of K.

use super::program::{Bounds, Name, Point, Program};
use crate::error::Result;
use crate::gram::{Factor, Subset, whole};
use crate::problem::{Candidate, Equalities, Formulation, Problem, Term};
use crate::solver::spread::spread;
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
}

/// The samples that count: one of weight zero has no variable and no row.
pub(super) fn members(problem: &Problem) -> Vec<usize> {
    (0..problem.len())
        .filter(|&i| problem.cost_of(i) > 0.0)
        .collect()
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
pub(in crate::solver) struct Lifting {
    len: usize,
    members: Vec<usize>,
    /// In the primal, the sample that each row is about.
    samples_of_rows: Vec<usize>,
    unknowns: Unknowns,
    unit: f64,
}

/// The QP, with beta and the objective measured in `unit`. A unit of 1 gives the C form.
pub(super) fn lower(problem: &Problem, form: Form, unit: f64) -> Result<(Program, Lifting)> {
    let members = members(problem);
    let in_unit = |term: Term| Term {
        lo: term.lo / unit,
        hi: term.hi / unit,
        d: term.d * unit,
        ..term
    };
    let Formulation {
        terms,
        equalities: Equalities { sum, mass },
    } = problem.formulation();
    let terms: Vec<(usize, Term)> = members.iter().map(|&i| (i, in_unit(terms[i]))).collect();
    let equalities = Equalities {
        sum: sum.map(|sum| sum / unit),
        mass: mass.map(|mass| mass / unit),
    };
    let (program, unknowns) = match (form, problem.gram().features()) {
        (Form::Dual, _) => {
            let kernel = whole(&*Subset::of(problem.gram(), &members))?;
            (dual(kernel, unit, &terms, equalities), Unknowns::Beta)
        }
        (Form::Primal, Some(features)) => {
            let columns = features.vectors.used_columns(&members);
            let mut packed = Vectors::sparse(columns.len());
            for &i in &members {
                packed.push(
                    features
                        .vectors
                        .row(i)
                        .nonzeros()
                        .map(|(j, x)| (columns.partition_point(|&k| k < j), x)),
                );
            }
            let numbers = columns
                .iter()
                .map(|&j| features.columns.map_or(j, |own| own[j] as usize));
            let program = primal(&packed, numbers, unit, &terms, equalities);
            (
                program,
                Unknowns::Weights {
                    columns,
                    width: features.vectors.width(),
                },
            )
        }
        (Form::Primal, None) => {
            let factor = Factor::of(&*Subset::of(problem.gram(), &members))?;
            (
                primal(
                    &factor.features(),
                    0..factor.rank(),
                    unit,
                    &terms,
                    equalities,
                ),
                Unknowns::FactorWeights(factor),
            )
        }
    };
    let samples_of_rows = program.rows.iter().filter_map(|(name, _)| name.1).collect();
    Ok((
        program,
        Lifting {
            len: problem.len(),
            members,
            samples_of_rows,
            unknowns,
            unit,
        },
    ))
}

fn dual(
    mut kernel: Vec<f64>,
    unit: f64,
    terms: &[(usize, Term)],
    equalities: Equalities,
) -> Program {
    let mut program = Program::new();
    for entry in kernel.iter_mut() {
        *entry *= unit;
    }
    for (k, (row, &(i, term))) in kernel.chunks_mut(terms.len()).zip(terms).enumerate() {
        row[k] += term.d;
        program.add_variable(
            Name("beta", Some(i)),
            -term.t,
            Bounds {
                lower: term.lo,
                upper: term.hi,
            },
            &row[..=k],
        );
    }
    if let Some(sum) = equalities.sum {
        program.add_row(
            Name("balance", None),
            Bounds::at(sum),
            (0..terms.len()).map(|k| (k, 1.0)),
        );
    }
    let mut sizes = Vec::new();
    for (k, &(i, term)) in terms.iter().enumerate() {
        if term.eps > 0.0 || (equalities.mass.is_some() && term.lo < 0.0 && term.hi > 0.0) {
            let size = program.add_variable(Name("a", Some(i)), term.eps, Bounds::FREE, &[]);
            program.add_row(
                Name("above", Some(i)),
                Bounds::NONNEGATIVE,
                [(k, -1.0), (size, 1.0)],
            );
            program.add_row(
                Name("below", Some(i)),
                Bounds::NONNEGATIVE,
                [(k, 1.0), (size, 1.0)],
            );
            sizes.push((size, 1.0));
        } else {
            sizes.push((k, if term.hi > 0.0 { 1.0 } else { -1.0 }));
        }
    }
    if let Some(mass) = equalities.mass {
        sizes.sort_by_key(|size| size.0);
        program.add_row(Name("mass", None), Bounds::at(mass), sizes);
    }
    program
}

fn primal(
    features: &Vectors,
    feature_numbers: impl Iterator<Item = usize>,
    unit: f64,
    terms: &[(usize, Term)],
    equalities: Equalities,
) -> Program {
    let mut program = Program::new();
    for j in feature_numbers {
        program.add_variable(Name("w", Some(j)), 0.0, Bounds::FREE, &[1.0]);
    }
    let bias = equalities.sum.map(|sum| {
        (
            program.add_variable(Name("b", None), sum, Bounds::FREE, &[]),
            1.0,
        )
    });
    let tube = equalities
        .mass
        .map(|mass| program.add_variable(Name("e", None), mass, Bounds::FREE, &[]));
    let stretch = unit.sqrt();
    for (x, &(i, term)) in features.rows().zip(terms) {
        let mut slacks = Vec::new();
        for (name, price, sign) in [("p", term.hi, 1.0), ("q", -term.lo, -1.0)] {
            if price > 0.0 && price.is_finite() {
                slacks.push((
                    program.add_variable(Name(name, Some(i)), price, Bounds::NONNEGATIVE, &[]),
                    sign,
                ));
            }
        }
        if term.d > 0.0 {
            slacks.push((
                program.add_variable(Name("s", Some(i)), 0.0, Bounds::FREE, &[1.0 / term.d]),
                1.0,
            ));
        }
        // A slack that costs nothing is the same as no bound on that side.
        let lower = if term.hi > 0.0 {
            term.t - term.eps
        } else {
            f64::NEG_INFINITY
        };
        let upper = if term.lo < 0.0 {
            term.t + term.eps
        } else {
            f64::INFINITY
        };
        let sides = match tube {
            None => vec![(Bounds { lower, upper }, None)],
            Some(e) => vec![
                (
                    Bounds {
                        lower,
                        ..Bounds::FREE
                    },
                    Some((e, 1.0)),
                ),
                (
                    Bounds {
                        upper,
                        ..Bounds::FREE
                    },
                    Some((e, -1.0)),
                ),
            ],
        };
        for (bounds, tube) in sides.into_iter().filter(|side| side.0 != Bounds::FREE) {
            let entries = x
                .nonzeros()
                .map(|(j, value)| (j, value * stretch))
                .chain(bias)
                .chain(tube);
            let name = if tube.is_some() && bounds.upper.is_finite() {
                "cap"
            } else {
                "fit"
            };
            program.add_row(
                Name(name, Some(i)),
                bounds,
                entries.chain(slacks.iter().copied()),
            );
        }
    }
    // A hard margin without a bias on rows of zeros has no variable, and OSQP takes no such programme.
    if program.variables.is_empty() {
        program.add_variable(Name("w", Some(0)), 0.0, Bounds::FREE, &[1.0]);
    }
    program
}

impl Lifting {
    /// The side that was posed comes from the point itself, and the other from its multipliers.
    pub(super) fn candidate(&self, point: &Point) -> Candidate {
        let weights = |count: usize| {
            point.x[..count]
                .iter()
                .map(|w| w * self.unit.sqrt())
                .collect::<Vec<f64>>()
        };
        let with_beta = || {
            let mut beta = vec![0.0; self.len];
            for (&i, y) in self.samples_of_rows.iter().zip(&point.multipliers) {
                beta[i] -= y * self.unit;
            }
            Candidate::new().with_beta(beta)
        };
        match &self.unknowns {
            Unknowns::Beta => {
                let beta = point.x.iter().map(|beta| beta * self.unit);
                Candidate::new().with_beta(spread(self.len, &self.members, beta))
            }
            Unknowns::Weights { columns, width } => {
                with_beta().with_weights(spread(*width, columns, weights(columns.len())))
            }
            Unknowns::FactorWeights(factor) => {
                let coefficients = factor.coefficients(&weights(factor.rank()));
                with_beta().with_coefficients(spread(self.len, &self.members, coefficients))
            }
        }
    }
}

#[cfg(all(test, feature = "clarabel"))]
mod tests {
    use super::*;

    /// nu-SVC on -1 (negative), 2 and 5 (positive) with nu = 2/3: the weight goes to -1 and 2, so w = 3, b = -1.5 and rho = 4.5.
    #[test]
    fn both_forms_hold_two_equality_rows() {
        let x = [-1.0, 2.0, 5.0];
        let term = |i: usize| Term {
            t: 0.0,
            lo: if i == 0 { -2.0 } else { 0.0 },
            hi: if i == 0 { 0.0 } else { 2.0 },
            eps: 0.0,
            d: 0.0,
        };
        let terms = [0, 1, 2].map(|i| (i, term(i)));
        let equalities = Equalities {
            sum: Some(0.0),
            mass: Some(2.0),
        };
        let solved =
            |program: Program| crate::solver::qp::clarabel::solved(&program.with_bounds_as_rows());
        let beta = solved(dual(
            x.iter().flat_map(|a| x.map(|b| a * b)).collect(),
            1.0,
            &terms,
            equalities,
        ));
        let function = solved(primal(
            &Vectors::dense(3, 1, x.into()),
            0..1,
            1.0,
            &terms,
            equalities,
        ));
        for (found, expected) in beta
            .iter()
            .zip([-1.0, 1.0, 0.0])
            .chain(function.iter().zip([3.0, -1.5, -4.5]))
        {
            assert!((found - expected).abs() < 1e-6, "{beta:?}, {function:?}");
        }
    }
}
