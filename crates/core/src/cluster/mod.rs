//! Spectral clustering (Ng, Jordan and Weiss, *On spectral clustering*, 2001).
//!
//! The affinity A is K without its diagonal and its negative entries, and D holds its row sums. Each sample is placed
//! at its row of the leading eigenvectors of D^(-1/2) A D^(-1/2), scaled to unit length, and k-means groups the places.

mod affinity;
mod kmeans;
mod lanczos;
mod scores;

use affinity::Affinity;
pub use scores::Contingency;

use crate::error::{Result, refuse};
use crate::gram::Gram;

const MAX_CLUSTERS: usize = 200;
/// Eigenvalues that are closer than this cannot be told apart: the affinities are kept in single precision.
const RESOLUTION: f64 = 1e-6;

/// The groups that spectral clustering found.
#[derive(Debug, Clone, PartialEq)]
pub struct Clustering {
    assignments: Vec<usize>,
    eigenvalues: Vec<f64>,
    /// The leading eigenvectors, one for each cluster.
    pub eigenvectors: Vec<Vec<f64>>,
    notes: Vec<String>,
}

impl Clustering {
    /// Each sample's cluster. They are numbered from 0, in the order of their first samples.
    pub fn assignments(&self) -> &[usize] {
        &self.assignments
    }

    /// The leading eigenvalues of the normalised affinity, one for each cluster. Near 1, a cluster is well cut off.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// What casts doubt on the clusters, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

pub fn spectral(gram: &dyn Gram, clusters: usize, seed: u64) -> Result<Clustering> {
    let len = gram.len();
    if !(1..=len.min(MAX_CLUSTERS)).contains(&clusters) {
        refuse!(
            "the number of clusters must be from 1 to {}, but is {clusters}",
            len.min(MAX_CLUSTERS)
        );
    }
    let affinity = Affinity::of(gram, lanczos::basis_size(clusters))?;
    let leading = lanczos::leading(&|block| affinity.times(block), len, clusters, seed)?;
    let mut eigenvalues = leading.pairs.values;
    let mut eigenvectors = leading.pairs.vectors;
    let mut notes = affinity.notes();
    if !leading.has_converged {
        notes.push(
            "The eigensolver stopped before it converged, so the clusters are approximate.".into(),
        );
    }
    if eigenvalues
        .get(clusters)
        .is_some_and(|next| eigenvalues[clusters - 1] - next < RESOLUTION)
    {
        notes.push(format!(
            "Eigenvalues {clusters} and {} are equal, so these clusters are one choice among several. \
             Try another number of clusters, or a wider kernel.",
            clusters + 1
        ));
    }
    eigenvalues.truncate(clusters);
    eigenvectors.truncate(clusters);

    let place = |i: usize| {
        let norm = eigenvectors
            .iter()
            .map(|vector| vector[i] * vector[i])
            .sum::<f64>()
            .sqrt();
        let is_placed = norm > 0.0 && !affinity.is_isolated(i);
        eigenvectors
            .iter()
            .map(|vector| if is_placed { vector[i] / norm } else { 0.0 })
            .collect()
    };
    let assignments =
        kmeans::best_of_several(&(0..len).map(place).collect::<Vec<_>>(), clusters, seed)?;
    let found = assignments.iter().max().map_or(0, |last| last + 1);
    if found < clusters {
        notes.push(format!(
            "Only {found} of the {clusters} clusters have samples."
        ));
    }
    Ok(Clustering {
        assignments,
        eigenvalues,
        eigenvectors,
        notes,
    })
}
