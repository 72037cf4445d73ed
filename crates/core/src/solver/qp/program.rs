//! A quadratic programme in no library's terms:
//!
//! ```text
//! minimise  x'P x / 2 + q'x   over  lower <= x <= upper,  row lower <= A x <= row upper
//! ```

use crate::vectors::Vectors;

pub(super) const OVERFLOW: &str = "the QP's numbers overflow; scale the data";

/// A closed interval, whose ends may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Bounds {
    pub lower: f64,
    pub upper: f64,
}

impl Bounds {
    pub const FREE: Self = Self {
        lower: f64::NEG_INFINITY,
        upper: f64::INFINITY,
    };
    pub const NONNEGATIVE: Self = Self {
        lower: 0.0,
        upper: f64::INFINITY,
    };

    pub fn at(value: f64) -> Self {
        Self {
            lower: value,
            upper: value,
        }
    }
}

/// What a variable or a row stands for, and the number of its sample or feature, from 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Name(pub &'static str, pub Option<usize>);

pub(super) struct Variable {
    pub name: Name,
    /// Its entry of q.
    pub cost: f64,
    pub bounds: Bounds,
}

/// Compressed sparse columns.
#[derive(Clone)]
pub(super) struct Columns {
    pub starts: Vec<usize>,
    pub rows: Vec<usize>,
    pub values: Vec<f64>,
}

impl Columns {
    /// The matrix with these rows.
    pub fn of_rows(matrix: &Vectors, width: usize) -> Self {
        let mut starts = vec![0; width + 1];
        for (j, _) in matrix.rows().flat_map(|row| row.entries()) {
            starts[j + 1] += 1;
        }
        for j in 0..width {
            starts[j + 1] += starts[j];
        }
        let mut next = starts.clone();
        let mut rows = vec![0; starts[width]];
        let mut values = vec![0.0; starts[width]];
        for (i, row) in matrix.rows().enumerate() {
            for (j, value) in row.entries() {
                rows[next[j]] = i;
                values[next[j]] = value;
                next[j] += 1;
            }
        }
        Self {
            starts,
            rows,
            values,
        }
    }

    pub fn column(&self, j: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        (self.starts[j]..self.starts[j + 1]).map(|k| (self.rows[k], self.values[k]))
    }
}

pub(in crate::solver) struct Program {
    pub(super) variables: Vec<Variable>,
    /// The upper triangle of P.
    pub(super) hessian: Columns,
    pub(super) rows: Vec<(Name, Bounds)>,
    /// A, by rows.
    pub(super) matrix: Vectors,
}

impl Program {
    pub fn new() -> Self {
        let hessian = Columns {
            starts: vec![0],
            rows: Vec::new(),
            values: Vec::new(),
        };
        Self {
            variables: Vec::new(),
            hessian,
            rows: Vec::new(),
            matrix: Vectors::sparse(0),
        }
    }

    /// Adds a variable and gives its index. Its column of P ends with `curvature`, on the diagonal.
    pub(super) fn add_variable(
        &mut self,
        name: Name,
        cost: f64,
        bounds: Bounds,
        curvature: &[f64],
    ) -> usize {
        let index = self.variables.len();
        for (row, &value) in (index + 1 - curvature.len()..)
            .zip(curvature)
            .filter(|&(_, &value)| value != 0.0)
        {
            self.hessian.rows.push(row);
            self.hessian.values.push(value);
        }
        self.hessian.starts.push(self.hessian.rows.len());
        self.variables.push(Variable { name, cost, bounds });
        index
    }

    /// Adds a row of A, whose entries come in rising order.
    pub(super) fn add_row(
        &mut self,
        name: Name,
        bounds: Bounds,
        entries: impl IntoIterator<Item = (usize, f64)>,
    ) {
        self.rows.push((name, bounds));
        self.matrix.push(entries);
    }

    /// Turns the variables' bounds into further rows, for a library that has no others.
    pub fn with_bounds_as_rows(mut self) -> Self {
        for j in 0..self.variables.len() {
            let bounds = std::mem::replace(&mut self.variables[j].bounds, Bounds::FREE);
            if bounds != Bounds::FREE {
                self.add_row(self.variables[j].name, bounds, [(j, 1.0)]);
            }
        }
        self
    }

    /// q
    pub fn costs(&self) -> Vec<f64> {
        self.variables
            .iter()
            .map(|variable| variable.cost)
            .collect()
    }

    #[cfg(feature = "osqp")]
    pub(super) fn origin(&self) -> Point {
        Point {
            x: vec![0.0; self.variables.len()],
            multipliers: vec![0.0; self.rows.len()],
        }
    }

    pub fn is_finite(&self) -> bool {
        self.hessian
            .values
            .iter()
            .chain(self.matrix.values())
            .chain(&self.costs())
            .all(|value| value.is_finite())
    }
}

/// A library's iterate, or its ray, with P x + q + A' multipliers = 0 at the optimum.
pub(super) struct Point {
    pub x: Vec<f64>,
    pub multipliers: Vec<f64>,
}
