//! The bag of words, K = D D', and the semantic kernel, K = D S S' D' with S = R P.
//!
//! D holds each document's term frequencies, the diagonal R the terms' weights, and P their affinities.
//! See Shawe-Taylor and Cristianini, *Kernel Methods for Pattern Analysis* (2004), chapter 10.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::cooccurrence::{self, Related};
use crate::data::Texts;
use crate::error::Result;
use crate::gram::VectorError;
use crate::kernel::numbering::{Numbering, tally};
use crate::numeric::roundings;
use crate::vectors::Vectors;

/// The apostrophes that word processors and phones put for `'`.
const CURLY: [char; 2] = ['\u{2018}', '\u{2019}'];

/// What a term that occurs c times counts for: c, 1, or 1 + ln c.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Frequency {
    Count,
    Binary,
    Log,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Affinity {
    File(PathBuf),
    Cooccurrence { neighbours: usize },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Words {
    pub frequency: Frequency,
    pub idf: bool,
    pub lowercase: bool,
    pub affinity: Option<Affinity>,
}

/// What the training documents, and the affinity file, say about terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vocabulary {
    terms: Vec<String>,
    documents: usize,
    /// The number of training documents that hold each term.
    document_counts: Vec<u32>,
    /// A term whose row is empty or absent is related to itself alone.
    affinities: Vec<Related>,
}

impl Words {
    pub fn fit(&self, texts: &Texts) -> Result<Vocabulary> {
        let mut numbering = Numbering::after(&[]);
        let counts = self.term_counts(texts, &mut numbering, &CURLY);
        let mut document_counts = vec![0; numbering.len()];
        for (term, _) in counts.rows().flat_map(|row| row.entries()) {
            document_counts[term] += 1;
        }
        let affinities = match &self.affinity {
            None => Vec::new(),
            #[cfg(feature = "files")]
            Some(Affinity::File(path)) => super::affinity_file::read(path, &mut |term| {
                numbering.number(&*self.folded(term, &CURLY))
            })?,
            #[cfg(not(feature = "files"))]
            Some(Affinity::File(path)) => {
                crate::refuse!("{}: reading it needs the feature `files`", path.display())
            }
            Some(Affinity::Cooccurrence { neighbours }) => {
                cooccurrence::affinities(&counts, *neighbours)
            }
        };
        Ok(Vocabulary {
            terms: numbering.into_keys(),
            documents: texts.len(),
            document_counts,
            affinities,
        })
    }

    /// The rows of D R P. A term that training never met has a column of its own, so it counts in its document's norm.
    pub fn features(&self, texts: &Texts, vocabulary: &Vocabulary) -> Vectors {
        // The vocabulary of a model of version 1 or 2 may tell the apostrophes apart, and its weights rest on that.
        let tells_apart = vocabulary.terms.iter().any(|term| term.contains(CURLY));
        let apostrophes: &[char] = if tells_apart { &[] } else { &CURLY };
        let counts = self.term_counts(texts, &mut Numbering::after(&vocabulary.terms), apostrophes);
        let mut features = Vectors::sparse(counts.width());
        let mut entries: Vec<(usize, f64)> = Vec::new();
        for row in counts.rows() {
            entries.clear();
            for (term, count) in row.entries() {
                let weight =
                    self.frequency.of(count) * if self.idf { vocabulary.idf(term) } else { 1.0 };
                match vocabulary
                    .affinities
                    .get(term)
                    .filter(|related| !related.is_empty())
                {
                    Some(related) => entries.extend(
                        related
                            .iter()
                            .map(|&(other, p)| (other as usize, weight * p)),
                    ),
                    None => entries.push((term, weight)),
                }
            }
            entries.sort_by_key(|entry| entry.0);
            let runs = entries.chunk_by(|a, b| a.0 == b.0);
            features.push(runs.map(|run| (run[0].0, run.iter().map(|entry| entry.1).sum())));
        }
        features
    }

    /// Of [`features`](Self::features). The affinities are data, as the vocabulary holds them.
    pub fn error(&self, texts: &Texts, vocabulary: &Vocabulary) -> VectorError {
        let affinities = || {
            vocabulary
                .affinities
                .iter()
                .flatten()
                .map(|related| related.1)
        };
        // A logarithm with its argument and its sum is within 12 roundings, since 1 is added to it.
        let of_weight =
            roundings(13 * (usize::from(self.idf) + usize::from(self.frequency == Frequency::Log)));
        let Some(least) = affinities()
            .filter(|&p| p != 0.0)
            .map(f64::abs)
            .reduce(f64::min)
        else {
            return VectorError::default().then(of_weight, 1.0);
        };
        let words = texts
            .strings()
            .iter()
            .map(|text| text.unicode_words().count())
            .max()
            .unwrap_or(0);
        let error = VectorError::default().then(of_weight + roundings(words + 1), least);
        if affinities().all(|p| p >= 0.0) {
            return error;
        }
        // Terms of both signs may cancel, so the error goes with the sum of their magnitudes.
        let reach = vocabulary
            .affinities
            .iter()
            .map(|row| row.iter().map(|related| related.1.abs()).sum())
            .fold(1.0, f64::max);
        let heaviest = if self.idf {
            vocabulary.idf(usize::MAX)
        } else {
            1.0
        };
        VectorError {
            relative: 0.0,
            absolute: error.absolute + 1.01 * error.relative * words as f64 * heaviest * reach,
        }
    }

    /// An accent is the same whether it is stored with its letter or after it, and each of `apostrophes` is `'`.
    fn folded<'a>(&self, word: &'a str, apostrophes: &[char]) -> Cow<'a, str> {
        match (word.is_ascii(), self.lowercase) {
            (true, true) if word.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                word.to_ascii_lowercase().into()
            }
            (true, _) => word.into(),
            (false, true) => word
                .to_lowercase()
                .replace(apostrophes, "'")
                .nfc()
                .collect(),
            (false, false) => word.replace(apostrophes, "'").nfc().collect(),
        }
    }

    /// Words end where Unicode's annex 29 says.
    fn term_counts(
        &self,
        texts: &Texts,
        numbering: &mut Numbering<String>,
        apostrophes: &[char],
    ) -> Vectors {
        let mut counts = Vectors::sparse(numbering.len());
        let mut terms = Vec::new();
        for text in texts.strings() {
            terms.clear();
            terms.extend(
                text.unicode_words()
                    .map(|word| numbering.number(&*self.folded(word, apostrophes))),
            );
            counts.push(tally(&mut terms));
        }
        counts
    }
}

impl Frequency {
    fn of(self, count: f64) -> f64 {
        match self {
            Self::Count => count,
            Self::Binary => 1.0,
            Self::Log => 1.0 + libm::log(count),
        }
    }
}

impl Vocabulary {
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// Smoothed, so that it is finite for a term in no training document, and above 0 for a term in all.
    fn idf(&self, term: usize) -> f64 {
        let holding = self
            .document_counts
            .get(term)
            .map_or(0.0, |&count| f64::from(count));
        libm::log((1.0 + self.documents as f64) / (1.0 + holding)) + 1.0
    }
}
