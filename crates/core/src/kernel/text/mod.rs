//! Kernels on texts: documents, strings and bracketed trees.

#[cfg(feature = "files")]
mod affinity_file;
mod cooccurrence;
#[cfg(test)]
mod error_tests;
mod subsequence;
mod subset_tree;
mod tree;
mod words;

pub(super) use subsequence::Subsequences;
pub(super) use subset_tree::SubsetTrees;
pub(super) use words::{Affinity, Frequency, Vocabulary, Words};

use super::numbering::{Numbering, tally};
use crate::data::Texts;
use crate::vectors::Vectors;

/// The features of the spectrum kernel: how often each substring of `length` characters occurs
/// (Leslie, Eskin and Noble, *The spectrum kernel*, 2002).
pub(super) fn substring_counts(
    texts: &Texts,
    length: usize,
    numbering: &mut Numbering<String>,
) -> Vectors {
    let mut features = Vectors::sparse(numbering.len());
    let mut numbers = Vec::new();
    for text in texts.strings() {
        let starts = text.char_indices().map(|(start, _)| start);
        let ends = starts.clone().chain([text.len()]).skip(length);
        numbers.clear();
        numbers.extend(
            starts
                .zip(ends)
                .map(|(start, end)| numbering.number(&text[start..end])),
        );
        features.push(tally(&mut numbers));
    }
    features
}
