//! The check that a matrix is symmetric and positive semi-definite.
//!
//! Rounding moves the eigenvalues of a valid Gram matrix by about n u times the greatest, so zero ones come out on
//! either side of zero. An eigenvalue therefore counts as negative only below -tolerance times the greatest.
//! One long sample can hide a negative eigenvalue in that way, so a matrix that passes must also be proved PSD
//! with a unit diagonal, after a shift of at most the tolerance times its norm.
//!
//! A solve needs only that proof, and so [`settle`] finds no eigenvalues.

use std::fmt::{self, Display};
use std::sync::Arc;

pub use super::definiteness::Witness;
use super::definiteness::{Prover, resolution, unit_scales};
use super::stored::{SMALL_TILE, Seen};
use super::{Definiteness, Gram, StoredGram, Subset, Symmetric, check_dense_size, whole};
use crate::data::memory;
use crate::error::{Error, Result, refuse};

pub const TOLERANCE: f64 = 1e-10;
/// The eigenvalues cost about n^3 steps: minutes at this size.
const MAX_ROWS: usize = 10_000;
/// An entry with its radius, and two copies of it while the eigenvalues are found.
const BYTES_PER_ENTRY: f64 = 26.0;
/// An entry with its radius, and half of one of the factor.
const BYTES_PER_PROVED_ENTRY: f64 = 14.0;
/// A matrix that was computed in f32 may be off by this much of its diagonal: 64 roundings of that precision.
const SINGLE_TOLERANCE: f64 = 64.0 * f32::EPSILON as f64;
/// So many leading rows are tried first, since an indefinite matrix mostly shows a witness among them.
const PROBES: [usize; 3] = [128, 512, 2048];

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
        let i = self.row + 1;
        let j = self.column + 1;
        let value = self.value;
        let mirrored = self.mirrored;
        write!(
            formatter,
            "K is asymmetric, so it is no Gram matrix: K[{i}, {j}] = {value:?} but K[{j}, {i}] = {mirrored:?}"
        )
    }
}

pub fn refuse_asymmetry(gram: &dyn Gram) -> Result<()> {
    check_dense_size(
        (gram.len() as f64).powi(2),
        "the check for symmetry",
        "use fewer rows",
    )?;
    asymmetry(gram.len(), &whole(gram)?, TOLERANCE)
        .map_or(Ok(()), |asymmetry| Err(Error::new(asymmetry)))
}

/// What a Cholesky factor showed.
pub enum Finding {
    /// The matrix's symmetric part, with its definiteness.
    Proved(StoredGram),
    /// With its symmetric part, if that was computed.
    Indefinite(Witness, Option<StoredGram>),
    /// No shift was proved, and no witness either.
    Open(StoredGram),
    Asymmetric(Asymmetry),
    TooLarge(Error),
}

/// Proves K PSD, after a small shift if need be, or ends at a witness that it is not.
///
/// With `allows_singles`, a matrix whose entries are all numbers of f32 may be shifted by what that precision's rounding needs.
pub fn settle(gram: &Arc<dyn Gram>, allows_singles: bool, is_repaired: bool) -> Result<Finding> {
    let len = gram.len();
    let examine = |gram: &dyn Gram| {
        memory::require(
            BYTES_PER_PROVED_ENTRY * (gram.len() as f64).powi(2),
            "the PSD check",
        )?;
        let (matrix, seen) = stored(gram)?;
        let is_single = allows_singles && !seen.has_doubles;
        let tolerance = if is_single {
            SINGLE_TOLERANCE
        } else {
            TOLERANCE
        };
        Ok::<_, Error>((matrix, is_single, worst_pair(gram, seen, tolerance)?))
    };
    for rows in PROBES.into_iter().take_while(|&rows| 4 * rows <= len) {
        let (matrix, is_single, asymmetry) = examine(&*Subset::of(gram, &Vec::from_iter(0..rows)))?;
        if let Some(asymmetry) = asymmetry {
            return Ok(Finding::Asymmetric(asymmetry));
        }
        let all = len.min(MAX_ROWS);
        let shifts = shifts(all, TOLERANCE * all as f64, is_single);
        let mut prover = Prover::new(&matrix)?;
        if let (None, Some(witness)) = (
            prover.least_of(&shifts[shifts.len() - 1..])?,
            prover.witness,
        ) {
            return Ok(Finding::Indefinite(witness, None));
        }
    }
    if let Err(too_large) = check_size(len) {
        return Ok(Finding::TooLarge(too_large));
    }
    let (matrix, is_single, asymmetry) = examine(&**gram)?;
    if let Some(asymmetry) = asymmetry {
        return Ok(Finding::Asymmetric(asymmetry));
    }
    let mut prover = Prover::new(&matrix)?;
    let most = (TOLERANCE * prover.norm).max(8.0 * resolution(len));
    let Some(shift) = prover.least_of(&shifts(len, most, is_single))? else {
        return Ok(match prover.witness {
            Some(witness) => Finding::Indefinite(witness, Some(matrix)),
            None => Finding::Open(matrix),
        });
    };
    let is_raised = shift > most;
    let least_eigenvalue = if shift == 0.0 || is_raised {
        0.0
    } else {
        prover.least_eigenvalue(shift)?
    };
    Ok(Finding::Proved(matrix.with_definiteness(
        Definiteness::Checked {
            shift,
            least_eigenvalue,
            is_raised,
            is_repaired,
        },
    )))
}

/// The shifts to try, rising. Those for the rounding of f64 end at `most`, or just above the proof's own resolution.
fn shifts(len: usize, most: f64, is_single: bool) -> Vec<f64> {
    let most = most.max(8.0 * resolution(len));
    let rising = std::iter::successors(Some(2.0 * resolution(len)), |shift| Some(4.0 * shift));
    let mut shifts = vec![0.0];
    if is_single {
        // It may be exact, as a matrix of counts is.
        shifts.extend(rising.take(2));
        // Independent errors have a norm of about twice their size times the root of the rows.
        let greatest = SINGLE_TOLERANCE * (len as f64).sqrt();
        shifts.extend([64.0, 16.0, 4.0, 1.0].map(|share| greatest / share));
    } else {
        shifts.extend(rising.take_while(|&shift| shift < most));
        shifts.push(most);
    }
    shifts
}

/// The symmetric part.
fn stored(gram: &dyn Gram) -> Result<(StoredGram, Seen)> {
    let (matrix, seen) = StoredGram::symmetric_part(gram, SMALL_TILE)?;
    if matrix.len() == 0 || seen.has_non_finite {
        refuse!("the Gram matrix is empty or holds a value that is not finite");
    }
    Ok((matrix, seen))
}

fn worst_pair(gram: &dyn Gram, seen: Seen, tolerance: f64) -> Result<Option<Asymmetry>> {
    Ok(match seen.skew > tolerance {
        true => asymmetry(gram.len(), &whole(gram)?, tolerance),
        false => None,
    })
}

pub struct Inspection {
    /// The symmetric part of the matrix, which has the same v'Kv.
    pub matrix: StoredGram,
    /// From the greatest to the least.
    pub eigenvalues: Vec<f64>,
    pub asymmetry: Option<Asymmetry>,
    pub tolerance: f64,
    /// K + shift Diag(K) is positive semi-definite. It is absent if the matrix fails.
    pub shift: Option<f64>,
}

impl Inspection {
    pub fn of(gram: &dyn Gram, tolerance: f64) -> Result<Self> {
        check_size(gram.len())?;
        memory::require(
            BYTES_PER_ENTRY * (gram.len() as f64).powi(2),
            "the PSD check",
        )?;
        let (matrix, seen) = stored(gram)?;
        let asymmetry = worst_pair(gram, seen, tolerance)?;
        let eigenvalues = Symmetric::copy_of(gram.len(), &matrix.values)?.eigenvalues()?;
        let mut inspection = Self {
            matrix,
            eigenvalues,
            asymmetry,
            tolerance,
            shift: None,
        };
        if asymmetry.is_none() && inspection.negative_count() == 0 {
            inspection.shift = if gram.definiteness() == Definiteness::Unproven {
                inspection.least_shift()?
            } else {
                Some(0.0)
            };
        }
        Ok(inspection)
    }

    fn least_shift(&self) -> Result<Option<f64>> {
        let mut prover = Prover::new(&self.matrix)?;
        prover.least_of(&shifts(
            self.matrix.len(),
            self.tolerance * prover.norm,
            false,
        ))
    }

    pub fn symmetric(&self) -> Result<Symmetric> {
        Symmetric::copy_of(self.matrix.len(), &self.matrix.values)
    }

    /// For a matrix that failed: a unit vector v and its v'Kv, if one is found for which that is negative.
    pub fn witness(&self) -> Result<Option<(Vec<f64>, f64)>> {
        let len = self.matrix.len();
        let mut scales = unit_scales(&self.matrix);
        let is_plainly_indefinite = self.negative_count() > 0;
        for scale in &mut scales {
            if is_plainly_indefinite || *scale == 0.0 {
                *scale = 1.0;
            }
        }
        let mut scaled = memory::with_capacity(len * len, "the PSD check")?;
        for (k, value) in self.matrix.values.iter().enumerate() {
            scaled.push(value * scales[k / len] * scales[k % len]);
        }
        let least = Symmetric::part_of(len, scaled)
            .eigenpairs()?
            .vectors
            .pop()
            .unwrap_or_default();
        let unscaled = least.iter().zip(scales).map(|(v, scale)| v * scale);
        let v = nalgebra::DVector::from_iterator(len, unscaled).normalize();
        let product = |row: &[f64]| row.iter().zip(&v).map(|(a, v)| a * v).sum::<f64>();
        let rows = self.matrix.values.chunks(len).zip(&v);
        let value: f64 = rows.map(|(row, v)| v * product(row)).sum();
        Ok((value < 0.0).then(|| (v.as_slice().into(), value)))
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
        self.eigenvalues
            .iter()
            .filter(|&&value| value < -self.threshold())
            .count()
    }

    pub fn is_psd(&self) -> bool {
        self.shift.is_some()
    }

    pub fn summary(&self) -> String {
        let range = format!(
            "its eigenvalues run from {:.4e} to {:.4e}",
            self.least(),
            self.greatest()
        );
        match (self.asymmetry, self.negative_count()) {
            (Some(asymmetry), _) => format!("{asymmetry}."),
            (None, 0) if !self.is_psd() => format!(
                "K is not positive semi-definite once its diagonal is scaled to 1, or is too inexact to tell: {range}."
            ),
            (None, 0) => {
                format!(
                    "K is positive semi-definite at a relative tolerance of {:e}: {range}.",
                    self.tolerance
                )
            }
            (None, negative) => {
                format!("K is not positive semi-definite: {range}, with {negative} below zero.")
            }
        }
    }
}

fn asymmetry(len: usize, values: &[f64], tolerance: f64) -> Option<Asymmetry> {
    let mut worst = None;
    let mut difference = 0.0;
    let lengths: Vec<f64> = values
        .iter()
        .step_by(len + 1)
        .map(|own| own.abs().sqrt())
        .collect();
    for row in 0..len {
        for column in row + 1..len {
            let value = values[row * len + column];
            let mirrored = values[column * len + row];
            if (value - mirrored).abs()
                > (tolerance * value.abs().max(lengths[row] * lengths[column])).max(difference)
            {
                (difference, worst) = (
                    (value - mirrored).abs(),
                    Some(Asymmetry {
                        row,
                        column,
                        value,
                        mirrored,
                    }),
                );
            }
        }
    }
    worst
}
