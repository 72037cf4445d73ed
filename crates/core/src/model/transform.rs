//! All that is learned from training rows before any solve.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Samples, Scaler, Scaling};
use crate::error::{Error, Result, refuse};
use crate::gram::Gram;
use crate::kernel::{FittedKernel, Kernel};

/// The fitted scaling, and the kernel with its vocabulary or its gamma.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transform {
    pub scaler: Scaler,
    pub kernel: FittedKernel,
}

impl Transform {
    /// Learns from the `counted` rows alone, so that a row of no weight is as good as absent.
    /// Also returns all of the samples, scaled, and the seconds that the kernel took to fit.
    pub fn fit(
        kernel: &Kernel,
        scale: Scaling,
        data: &Dataset,
        counted: &[usize],
    ) -> Result<(Self, Samples, f64)> {
        let is_all = counted.len() == data.len() || kernel.is_precomputed();
        let those_counted = |samples: &Samples| {
            if is_all {
                samples.clone()
            } else {
                samples.select(counted)
            }
        };
        let scaler = match those_counted(&data.samples) {
            _ if scale == Scaling::None => Scaler::default(),
            _ if kernel.is_precomputed() => {
                refuse!("the rows of a precomputed kernel cannot be scaled")
            }
            Samples::Vectors(vectors) => match &data.weights {
                Some(own) => scale.fit_weighted(
                    &vectors,
                    &counted.iter().map(|&i| own[i]).collect::<Vec<_>>(),
                ),
                None => scale.fit(&vectors),
            },
            other => refuse!(
                "{} cannot be scaled; normalize the kernel instead",
                other.kind()
            ),
        };
        let samples = scaled(&scaler, &data.samples)?;
        let began = Instant::now();
        let kernel = kernel.fit(&those_counted(&samples))?;
        Ok((
            Self { scaler, kernel },
            samples,
            began.elapsed().as_secs_f64(),
        ))
    }

    /// For a problem that depends on distances alone: where the kernel is linear, measures far-off features from the middle
    /// of the `counted` rows, in `samples` and from then on. Returns whether there were any.
    pub(crate) fn centre_far_features(
        &mut self,
        samples: &mut Samples,
        counted: &[usize],
    ) -> Result<bool> {
        let is_linear = self
            .kernel
            .kernel()
            .degrees()
            .is_some_and(|degrees| degrees <= 0b11);
        if !is_linear || self.scaler.method() != Scaling::None {
            return Ok(false);
        }
        let centring = samples
            .as_vectors()
            .and_then(|x| Scaler::centring_far_features(&x.select(counted)));
        let Some(centring) = centring else {
            return Ok(false);
        };
        *samples = scaled(&centring, samples)?;
        self.scaler = centring;
        Ok(true)
    }

    /// The data's samples, scaled.
    pub(crate) fn samples_of(&self, data: &Dataset) -> Result<Samples> {
        scaled(&self.scaler, &data.samples)
    }

    /// The Gram matrix over `known`, which are scaled training rows, and then `new`'s rows.
    pub fn joint(&self, known: &Samples, new: &Dataset) -> Result<Arc<dyn Gram>> {
        let joint = || {
            self.kernel
                .cross(known, &scaled(&self.scaler, &new.samples)?)
        };
        joint().map_err(|error| Self::in_data(error, new))
    }

    /// Puts the data's name in front of an error, unless a text's own place already gives it.
    pub fn in_data(error: Error, data: &Dataset) -> Error {
        if error.to_string().contains(&format!("{}, line", data.name)) {
            error
        } else {
            error.at(&data.name)
        }
    }
}

fn scaled(scaler: &Scaler, samples: &Samples) -> Result<Samples> {
    samples.as_vectors().map_or_else(
        || Ok(samples.clone()),
        |vectors| scaler.apply(vectors).map(Samples::Vectors),
    )
}
