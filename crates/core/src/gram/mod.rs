//! A matrix of inner products, K_ij = <phi(x_i), phi(x_j)>, read by index and in blocks.

mod definiteness;
mod dense_limit;
mod distances;
mod factor;
mod landmarks;
mod panel;
mod panel_products;
pub mod psd;
#[cfg(test)]
mod psd_tests;
mod pursuit;
mod rough_product;
mod shape;
mod stored;
mod stored_product;
mod subset;
mod sweep;
mod symmetric;
mod table;
mod tracked;
mod vector;
mod vector_error;
mod vector_values;

pub(crate) use definiteness::is_definite_after;
pub use dense_limit::{check_dense_size, fits_dense};
pub use distances::Distances;
pub use factor::Factor;
pub(crate) use landmarks::Landmarks;
pub use panel::{PANEL_COLUMNS, Panel, Scratch};
pub(crate) use pursuit::{Pivot, Pursuit};
pub(crate) use rough_product::rough_product;
pub use shape::Shape;
pub use stored::StoredGram;
pub use subset::Subset;
pub use sweep::{
    Product, apply, apply_until, full, products_closely, products_until, submatrix, whole,
};
pub(crate) use sweep::{products_closely_on_support, products_closely_until};
pub use symmetric::{Eigenpairs, Symmetric};
pub use table::Table;
pub use tracked::{Known, Tracked, Tracker};
pub use vector::VectorGram;
pub(crate) use vector_error::{VectorError, norm_bound};

use crate::numeric::{Ball, WideBall};
use crate::vectors::Vectors;

/// What is known of the sign of K's eigenvalues. Weak duality needs none to be negative.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Definiteness {
    /// The kernel is positive semi-definite by its construction.
    ByConstruction,
    /// K + `shift` Diag(K) is proved to be, and K's enclosures hold that matrix too.
    Checked {
        shift: f64,
        /// An estimate, for the matrix that the values are of. It may be 0 where that is not negative.
        least_eigenvalue: f64,
        /// Whether the values are the shifted matrix's alone, as they must be where the shift is far above rounding.
        is_raised: bool,
        is_repaired: bool,
    },
    /// K failed the check, or has not had one.
    Unproven,
}

/// Explicit features X, with K = X X'.
#[derive(Clone, Copy)]
pub struct Features<'a> {
    pub vectors: &'a Vectors,
    /// The samples' own number for each column, where empty columns were left out.
    pub columns: Option<&'a [u32]>,
    pub(crate) error: VectorError,
}

/// A symmetric matrix of kernel values. It is immutable, and shared between threads.
pub trait Gram: Send + Sync {
    /// The number of samples.
    fn len(&self) -> usize;

    /// Fills `out`, row by row, with K(rows, columns), on the calling thread.
    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]);

    /// As [`block`](Self::block), with balls that hold the kernel's true values. Every proof rests on this.
    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]);

    /// One true value, as closely as this kernel can enclose it.
    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let mut entry = [Ball::default()];
        self.enclose(&[i], &[j], &mut entry);
        entry[0].cast()
    }

    fn definiteness(&self) -> Definiteness;

    fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.len()];
        for (i, entry) in diagonal.chunks_mut(1).enumerate() {
            self.block(&[i], &[i], entry);
        }
        diagonal
    }

    /// This matrix as a kernel's symmetric copy, whose rows serve as its columns.
    fn as_copy(&self) -> Option<&StoredGram> {
        None
    }

    /// The samples as explicit features, where the kernel is their plain product.
    fn features(&self) -> Option<Features<'_>> {
        None
    }

    /// This matrix as a function of products of vectors, which has the tuned path.
    fn as_vector_gram(&self) -> Option<&VectorGram> {
        None
    }

    /// This matrix as a part of a stored one, which has its own products.
    fn as_table(&self) -> Option<&Table> {
        None
    }

    /// This matrix as one that remembers its last product.
    fn as_tracked(&self) -> Option<&Tracked> {
        None
    }
}
