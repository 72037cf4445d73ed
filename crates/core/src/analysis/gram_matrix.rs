//! A kernel on one data set, as the library shows it.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::Spectrum;
use crate::cluster::{self, Clustering};
use crate::data::{Dataset, Samples, memory};
use crate::error::{Result, refuse};
use crate::gram::{self, Definiteness, Factor, Gram, check_dense_size};
use crate::kernel::{self, Kernel};
use crate::model::Transform;
use crate::train::Spec;

/// The matrix K of a kernel's values between all samples of a data set. Its entries are computed when they are needed.
///
/// ```
/// # use dualgap_core as dualgap;
/// use dualgap::{Dataset, GramMatrix, Spec};
///
/// let gram = GramMatrix::new(&Spec::new("rbf(gamma=0.1)".parse()?), &Dataset::read("builtin:iris")?)?;
/// assert!(gram.spectrum()?.is_psd());
/// assert_eq!(gram.cluster(3, 0)?.assignments().len(), 150);
/// # Ok::<(), dualgap::Error>(())
/// ```
#[derive(Clone)]
pub struct GramMatrix {
    pub(crate) gram: Arc<dyn Gram>,
    pub(crate) data: Dataset,
    /// What any repair did, in sentences.
    pub(crate) notes: Vec<String>,
    transform: Transform,
    /// The samples as the kernel sees them: scaled.
    samples: Samples,
}

impl GramMatrix {
    /// The data that it is of.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// What any repair did, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Takes the kernel, the scaling and the repair from `spec`, and fits them to `data`.
    pub fn new(spec: &Spec, data: &Dataset) -> Result<Self> {
        let bind = || {
            let all: Vec<usize> = (0..data.len()).collect();
            let (transform, samples, _) = Transform::fit(&spec.kernel, spec.scale, data, &all)?;
            let gram = transform.kernel.gram(&samples)?;
            let (gram, notes) = if spec.repair.is_some() {
                kernel::checked(gram, spec.repair)?
            } else {
                (gram, vec![])
            };
            Ok(Self {
                gram,
                data: data.clone(),
                notes,
                transform,
                samples,
            })
        };
        bind().map_err(|error| Transform::in_data(error, data))
    }

    /// The kernel that it is of.
    pub fn kernel(&self) -> &Kernel {
        self.transform.kernel.kernel()
    }

    /// K itself.
    pub fn values(&self) -> Result<DMatrix<f64>> {
        let len = self.gram.len();
        check_dense_size((len as f64).powi(2), "the Gram matrix", "use fewer rows")?;
        let mut matrix = DMatrix::from_vec(len, len, gram::whole(&*self.gram)?);
        matrix.transpose_mut();
        Ok(matrix)
    }

    /// The kernel between `new` samples, a row for each, and these. The scaling and any vocabulary stay as they are.
    pub fn against(&self, new: &Dataset) -> Result<DMatrix<f64>> {
        let len = self.gram.len();
        let joint = self.joint(new)?;
        check_dense_size(
            len as f64 * new.len() as f64,
            "the kernel's values",
            "use fewer rows",
        )?;
        let all: Vec<usize> = (0..joint.len()).collect();
        let values = gram::submatrix(&*joint, &all[len..], &all[..len])?;
        from_rows(new.len(), len, &values)
    }

    /// The distances in feature space, sqrt(K_ii + K_jj - 2 K_ij). It is an error if K is not positive semi-definite.
    pub fn distances(&self) -> Result<DMatrix<f64>> {
        self.definite("distances")?;
        let mut matrix = self.values()?;
        let diagonal = matrix.diagonal();
        for (j, mut column) in matrix.column_iter_mut().enumerate() {
            for (i, entry) in column.iter_mut().enumerate() {
                *entry = ((diagonal[i] - *entry) + (diagonal[j] - *entry))
                    .max(0.0)
                    .sqrt();
            }
        }
        Ok(matrix)
    }

    /// Features F, a row for each sample, with K = F F'. They are the kernel's explicit features where it has them,
    /// as a map or `bow` does, and otherwise a pivoted Cholesky factor. It is an error if K is not positive semi-definite.
    pub fn features(&self) -> Result<DMatrix<f64>> {
        let len = self.gram.len();
        let explicit = self.gram.features();
        let width = explicit.map_or(len, |features| features.vectors.width());
        check_dense_size(len as f64 * width as f64, "the features", "use fewer rows")?;
        let features = match explicit {
            Some(features) => features.vectors.to_dense(),
            None => Factor::of(&*self.definite("features")?)?.features(),
        };
        from_rows(len, features.width(), features.values())
    }

    /// The PSD check, at the relative tolerance that solving uses, 1e-10.
    pub fn spectrum(&self) -> Result<Spectrum> {
        self.spectrum_within(gram::psd::TOLERANCE)
    }

    /// The PSD check, in which an eigenvalue counts as negative below -`tolerance` times the greatest magnitude.
    pub fn spectrum_within(&self, tolerance: f64) -> Result<Spectrum> {
        gram::psd::check_tolerance(tolerance)?;
        Spectrum::of(&*self.gram, tolerance).map_err(|error| error.at(&self.data.name))
    }

    /// Spectral clustering, with K as the affinity.
    pub fn cluster(&self, clusters: usize, seed: u64) -> Result<Clustering> {
        cluster::spectral(&*self.gram, clusters, seed).map_err(|error| error.at(&self.data.name))
    }

    /// The matrix over these samples and then the `new` ones.
    pub(super) fn joint(&self, new: &Dataset) -> Result<Arc<dyn Gram>> {
        self.transform.joint(&self.samples, new)
    }

    /// K, once it is known to have a feature space, which is `needed`.
    pub(super) fn definite(&self, needed: &str) -> Result<Arc<dyn Gram>> {
        let (gram, notes) = kernel::checked(self.gram.clone(), None)?;
        let finding = match gram.definiteness() {
            Definiteness::Unproven => &notes[0],
            // A solve states its shift, but these numbers would not be K's, with nothing to say so.
            Definiteness::Checked {
                is_raised: true, ..
            } => "K is in single precision, and is proved to be one only with its diagonal raised.",
            _ => return Ok(gram),
        };
        refuse!(
            "{}: {needed} need a positive semi-definite kernel, or a repair. {finding}",
            self.data.name
        )
    }
}

fn from_rows(rows: usize, columns: usize, values: &[f64]) -> Result<DMatrix<f64>> {
    memory::require(size_of_val(values) as f64, "the matrix")?;
    Ok(DMatrix::from_row_slice(rows, columns, values))
}
