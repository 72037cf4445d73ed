//! Scaling of features, x -> (x - centre) / spread, fitted on training rows.
//!
//! A feature that is constant in training is only centred by `standard`, as in scikit-learn,
//! and is left out by `minmax`, as in LIBSVM's svm-scale. So is one that is constant but for rounding.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::limits;
use crate::error::{Result, refuse};
use crate::remedy::OptionName;
use crate::vectors::Vectors;

/// How features are brought to one size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scaling {
    /// As they are
    #[default]
    None,
    /// To mean 0 and population deviation 1
    Standard,
    /// To the range from -1 to 1
    Minmax,
}

/// A fitted [`Scaling`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaler {
    method: Scaling,
    /// The features that are not zero throughout, in rising order.
    features: Vec<Feature>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Feature {
    index: u32,
    centre: f64,
    /// Zero for a constant feature.
    spread: f64,
}

/// One feature's nonzero values, summed up. The sums are in units of the largest size, so they cannot overflow.
#[derive(Default)]
struct Summary {
    count: usize,
    weight: f64,
    least: f64,
    most: f64,
    sum: f64,
    squares: f64,
}

impl Summary {
    fn unit(&self) -> f64 {
        // A power of two, so that dividing by it is exact.
        f64::from_bits(
            self.most
                .abs()
                .max(self.least.abs())
                .max(f64::MIN_POSITIVE)
                .to_bits()
                & (0x7ff << 52),
        )
    }
}

/// Whether a range is within the rounding of a sum, or of printing 15 digits. Whole numbers up to 2^53 are exact.
fn is_constant(least: f64, most: f64) -> bool {
    let size = least.abs().max(most.abs());
    let is_exact = least.fract() == 0.0 && most.fract() == 0.0 && size <= (1_u64 << 53) as f64;
    most - least
        <= if is_exact {
            0.0
        } else {
            128.0 * f64::EPSILON * size
        }
}

impl Scaling {
    /// As options spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Standard => "standard",
            Self::Minmax => "minmax",
        }
    }

    pub(crate) fn fit(self, vectors: &Vectors) -> Scaler {
        self.fit_weighted(vectors, &vec![1.0; vectors.len()])
    }

    /// As if each row stood as often as its weight, which is above 0.
    pub(crate) fn fit_weighted(self, vectors: &Vectors, weights: &[f64]) -> Scaler {
        if self == Self::None {
            return Scaler::default();
        }
        let n: f64 = weights.iter().sum();
        let mut summaries = FxHashMap::<usize, Summary>::default();
        let mut pass = |update: &dyn Fn(&mut Summary, f64, f64)| {
            for (row, &weight) in vectors.rows().zip(weights) {
                for (j, x) in row.nonzeros() {
                    update(summaries.entry(j).or_default(), x, weight);
                }
            }
        };
        pass(&|s, x, weight| {
            s.least = if s.count == 0 { x } else { s.least.min(x) };
            s.most = if s.count == 0 { x } else { s.most.max(x) };
            s.count += 1;
            s.weight += weight;
        });
        if self == Self::Standard {
            pass(&|s, x, weight| s.sum += weight * (x / s.unit()));
            pass(&|s, x, weight| s.squares += weight * (x / s.unit() - s.sum / n).powi(2));
        }
        let feature = |(&j, s): (&usize, &Summary)| {
            let zeros = n - s.weight;
            let (least, most) = if s.count < vectors.len() {
                (s.least.min(0.0), s.most.max(0.0))
            } else {
                (s.least, s.most)
            };
            let mean = s.sum / n;
            let (centre, spread) = match self {
                _ if is_constant(least, most) => (least, 0.0),
                Self::Standard => (
                    mean * s.unit(),
                    ((s.squares + zeros * mean * mean) / n).sqrt() * s.unit(),
                ),
                _ => (least / 2.0 + most / 2.0, most / 2.0 - least / 2.0),
            };
            Feature {
                index: j as u32,
                centre,
                spread,
            }
        };
        let mut features: Vec<Feature> = summaries.iter().map(feature).collect();
        features.sort_unstable_by_key(|feature| feature.index);
        Scaler {
            method: self,
            features,
        }
    }
}

impl Scaler {
    /// Centres the features that lie so far from 0 that squares would drown the rows' differences, if there are any.
    ///
    /// It is a standard scaling in which they count as constant, so nothing is divided. Each value is within a factor of
    /// two of its centre, so the subtraction is exact.
    pub(crate) fn centring_far_features(vectors: &Vectors) -> Option<Self> {
        const FAR: f64 = 1e3;
        let mut features = Scaling::Minmax.fit(vectors).features;
        let widest = features
            .iter()
            .map(|feature| feature.spread)
            .fold(0.0, f64::max);
        features.retain(|feature| feature.centre.abs() > FAR * widest);
        for feature in &mut features {
            feature.spread = 0.0;
        }
        (!features.is_empty()).then_some(Self {
            method: Scaling::Standard,
            features,
        })
    }

    pub fn method(&self) -> Scaling {
        self.method
    }

    /// The scaled rows. Centring fills in the zeros of sparse rows, which can pass the limit on memory.
    pub fn apply(&self, vectors: &Arc<Vectors>) -> Result<Arc<Vectors>> {
        if self.method == Scaling::None {
            return Ok(vectors.clone());
        }
        let width = vectors.width().max(
            self.features
                .last()
                .map_or(0, |last| last.index as usize + 1),
        );
        if width > limits::INDEX + 1 || !self.features.is_sorted_by(|a, b| a.index < b.index) {
            refuse!("the stored scaling is damaged: its features are not in order");
        }
        let is_dense =
            width <= limits::COLUMNS && (!vectors.is_sparse() || width <= 2 * self.features.len());
        let mut values = limits::dense_matrix(
            vectors.len(),
            if is_dense { width } else { self.features.len() },
        )
        .map_err(|error| {
            error
                .at("scaling makes sparse rows dense")
                .with_remedy(OptionName::Scale.set("none"))
        })?;
        let mut sparse = Vectors::sparse(width);
        let mut entries = Vec::new();
        for (i, row) in vectors.rows().enumerate() {
            self.scale_row(row.nonzeros(), &mut entries);
            if let Some((j, _)) = entries.iter().find(|(_, value)| !value.is_finite()) {
                refuse!(
                    "row {}: feature {} overflows when it is scaled",
                    i + 1,
                    j + 1
                );
            }
            if is_dense {
                values.resize((i + 1) * width, 0.0);
                for &(j, value) in &entries {
                    values[i * width + j] = value;
                }
            } else {
                sparse.push(entries.iter().copied());
            }
        }
        Ok(Arc::new(if is_dense {
            Vectors::dense(vectors.len(), width, values)
        } else {
            sparse
        }))
    }

    fn scale_row(
        &self,
        nonzeros: impl Iterator<Item = (usize, f64)>,
        scaled: &mut Vec<(usize, f64)>,
    ) {
        let constant = |offset: f64| {
            if self.method == Scaling::Standard {
                offset
            } else {
                0.0
            }
        };
        let mut nonzeros = nonzeros.peekable();
        scaled.clear();
        for &Feature {
            index,
            centre,
            spread,
        } in &self.features
        {
            while let Some((j, x)) = nonzeros.next_if(|&(j, _)| j < index as usize) {
                scaled.push((j, constant(x)));
            }
            let offset = nonzeros
                .next_if(|&(j, _)| j == index as usize)
                .map_or(0.0, |(_, x)| x)
                - centre;
            scaled.push((
                index as usize,
                if spread == 0.0 {
                    constant(offset)
                } else {
                    offset / spread
                },
            ));
        }
        scaled.extend(nonzeros.map(|(j, x)| (j, constant(x))));
    }
}
