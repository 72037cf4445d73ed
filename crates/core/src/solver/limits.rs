//! What a solve is asked for, and what it may spend.

use crate::error::{Result, refuse};

/// The accuracy asked of a solve, and its limits.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The relative duality gap to reach.
    pub gap: f64,
    /// In seconds.
    pub time_limit: Option<f64>,
    /// In the backend's own iterations.
    pub max_iterations: Option<u64>,
    /// Megabytes for kernel values.
    pub cache_mb: usize,
    /// In seconds, for a [`Referee`](super::Referee)'s own solve, which 0 turns off. By default the time limit, or else a minute.
    pub referee_limit: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            gap: 1e-6,
            time_limit: None,
            max_iterations: None,
            cache_mb: 1000,
            referee_limit: None,
        }
    }
}

impl Limits {
    /// Sets the relative duality gap to reach.
    pub fn with_gap(self, gap: f64) -> Self {
        Self { gap, ..self }
    }

    /// Sets the time limit, in seconds.
    pub fn with_time_limit(self, seconds: impl Into<Option<f64>>) -> Self {
        Self {
            time_limit: seconds.into(),
            ..self
        }
    }

    /// Sets the limit on the backend's own iterations.
    pub fn with_max_iterations(self, iterations: impl Into<Option<u64>>) -> Self {
        Self {
            max_iterations: iterations.into(),
            ..self
        }
    }

    /// Sets the megabytes for kernel values.
    pub fn with_cache_mb(self, cache_mb: usize) -> Self {
        Self { cache_mb, ..self }
    }

    /// Sets the limit on a referee's own solve, in seconds.
    pub fn with_referee_limit(self, seconds: impl Into<Option<f64>>) -> Self {
        Self {
            referee_limit: seconds.into(),
            ..self
        }
    }

    /// The limit on a referee's own solve, with its default filled in.
    pub fn referee_seconds(&self) -> f64 {
        self.referee_limit.or(self.time_limit).unwrap_or(60.0)
    }

    /// Refuses a gap or a limit that no solve could be held to.
    pub fn check(&self) -> Result<()> {
        if let Some(seconds) = self
            .referee_limit
            .filter(|seconds| !(0.0..f64::INFINITY).contains(seconds))
        {
            refuse!(
                "the referee's limit must be a finite number of seconds, 0 or above, but is {seconds}"
            );
        }
        if !(self.gap > 0.0 && self.gap < 1.0) {
            refuse!("the gap must be above 0 and below 1, but is {}", self.gap);
        }
        match self.time_limit {
            Some(seconds) if seconds.is_nan() || seconds <= 0.0 => {
                refuse!("the time limit must be above 0, but is {seconds}")
            }
            _ => Ok(()),
        }
    }
}
