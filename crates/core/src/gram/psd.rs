//! The check that a matrix is symmetric and positive semi-definite.
//!
//! Rounding moves the eigenvalues of a valid Gram matrix by about n u times the greatest, so zero ones come out on
//! either side of zero. An eigenvalue therefore counts as negative only below -tolerance times the greatest.

use std::fmt::{self, Display};

use super::{Gram, Symmetric, check_dense_size, full};
use crate::error::{Error, Result, refuse};

pub const TOLERANCE: f64 = 1e-10;
/// The eigenvalues cost about n^3 steps: minutes at this size.
const MAX_ROWS: usize = 10_000;

pub fn check_size(rows: usize) -> Result<()> {
    if rows > MAX_ROWS {
        refuse!(TooLarge: "the PSD check takes at most {MAX_ROWS} rows, but there are {rows}");
    }
    Ok(())
}

pub fn check_tolerance(tolerance: f64) -> Result<()> {
    if !(0.0..1.0).contains(&tolerance) {
        refuse!("the tolerance must be at least 0 and below 1, but is {tolerance}");
    }
    Ok(())
}

/// The pair of mirrored entries that differ most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Asymmetry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    pub mirrored: f64,
}

impl Display for Asymmetry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (i, j, value, mirrored) = (self.row + 1, self.column + 1, self.value, self.mirrored);
        write!(
            formatter,
            "K is asymmetric, so it is no Gram matrix: K[{i}, {j}] = {value:?} but K[{j}, {i}] = {mirrored:?}"
        )
    }
}

pub fn refuse_asymmetry(gram: &dyn Gram) -> Result<()> {
    check_dense_size((gram.len() as f64).powi(2), "the check for symmetry", "use fewer rows")?;
    asymmetry(gram.len(), &full(gram), TOLERANCE).map_or(Ok(()), |asymmetry| Err(Error::new(asymmetry)))
}

pub struct Inspection {
    /// The symmetric part of the matrix, which has the same v'Kv.
    pub matrix: Symmetric,
    /// From the greatest to the least.
    pub eigenvalues: Vec<f64>,
    pub asymmetry: Option<Asymmetry>,
    pub tolerance: f64,
}

impl Inspection {
    pub fn of(gram: &dyn Gram, tolerance: f64) -> Result<Self> {
        check_size(gram.len())?;
        let values = full(gram);
        if values.is_empty() || values.iter().any(|value| !value.is_finite()) {
            refuse!("the Gram matrix is empty or holds a value that is not finite");
        }
        let asymmetry = asymmetry(gram.len(), &values, tolerance);
        Ok(Self { asymmetry, ..Self::of_symmetric(Symmetric::part_of(gram.len(), values), tolerance)? })
    }

    pub fn of_symmetric(matrix: Symmetric, tolerance: f64) -> Result<Self> {
        Ok(Self { eigenvalues: matrix.eigenvalues()?, matrix, asymmetry: None, tolerance })
    }

    pub fn greatest(&self) -> f64 {
        self.eigenvalues[0]
    }

    pub fn least(&self) -> f64 {
        self.eigenvalues[self.eigenvalues.len() - 1]
    }

    /// Within this distance of zero, an eigenvalue counts as zero.
    pub fn threshold(&self) -> f64 {
        self.tolerance * self.greatest().max(-self.least())
    }

    pub fn negative_count(&self) -> usize {
        self.eigenvalues.iter().filter(|&&value| value < -self.threshold()).count()
    }

    pub fn is_psd(&self) -> bool {
        self.asymmetry.is_none() && self.negative_count() == 0
    }

    pub fn summary(&self) -> String {
        let range = format!("its eigenvalues run from {:.4e} to {:.4e}", self.least(), self.greatest());
        match (self.asymmetry, self.negative_count()) {
            (Some(asymmetry), _) => format!("{asymmetry}."),
            (None, 0) => {
                format!("K is positive semi-definite at a relative tolerance of {:e}: {range}.", self.tolerance)
            }
            (None, negative) => format!("K is not positive semi-definite: {range}, with {negative} below zero."),
        }
    }
}

fn asymmetry(len: usize, values: &[f64], tolerance: f64) -> Option<Asymmetry> {
    let mut worst = None;
    let mut difference = tolerance * values.iter().fold(0.0, |greatest, value| value.abs().max(greatest));
    for row in 0..len {
        for column in row + 1..len {
            let (value, mirrored) = (values[row * len + column], values[column * len + row]);
            if (value - mirrored).abs() > difference {
                (difference, worst) = ((value - mirrored).abs(), Some(Asymmetry { row, column, value, mirrored }));
            }
        }
    }
    worst
}
