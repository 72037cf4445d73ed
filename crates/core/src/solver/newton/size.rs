//! What a Newton step costs, which follows from the problem's size alone.

use super::envelope::ROW_OVERHEAD;
use crate::gram::Shape;
use crate::problem::Problem;
use crate::vectors::Vectors;

/// What the cost of a problem follows from.
#[derive(Clone, Copy)]
pub(in crate::solver) struct Size {
    pub rows: f64,
    /// The features, or without any the greatest rank that K can have.
    pub width: f64,
    pub values: f64,
}

impl Size {
    pub fn of(problem: &Problem) -> Self {
        let rows = problem.len() as f64;
        let width = match (
            problem.gram().features(),
            problem.gram().as_vector_gram().map(|gram| gram.parts()),
        ) {
            (Some(features), _) => return Self::of_features(features.vectors),
            (_, Some((x, Shape::Polynomial { degree, .. }))) => {
                let monomials =
                    |count: f64, k: u32| count * (x.width() as f64 + f64::from(k)) / f64::from(k);
                (1..=degree).fold(1.0, monomials).round().min(rows)
            }
            _ => rows,
        };
        Self {
            rows,
            width,
            values: rows * width,
        }
    }

    pub(super) fn of_features(x: &Vectors) -> Self {
        Self {
            rows: x.len() as f64,
            width: x.width() as f64,
            values: x.values().len() as f64,
        }
    }

    /// Of one pass over the rows, in values read.
    pub fn pass(self) -> f64 {
        self.values + self.rows * ROW_OVERHEAD as f64
    }

    /// Of one factorisation, in the same units.
    pub fn factorisation(self) -> f64 {
        self.width.powi(3) / 60.0
    }

    /// About how many steps a solve takes. Near the end of one with kinks, few rows join the band in a step.
    pub fn newton_steps(self, problem: &Problem) -> f64 {
        if problem.term_at_cost(0, 1.0).d > 0.0 {
            8.0
        } else {
            (15.0 + self.width / 3.0).min(150.0)
        }
    }

    /// Whether a factorisation costs less than the products that it spares.
    pub fn suits_cholesky(self) -> bool {
        self.width <= 300.0 || (self.width <= 5000.0 && self.factorisation() <= 30.0 * self.pass())
    }
}
