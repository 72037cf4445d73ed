//! The next landmarks: pivoted Cholesky on a fresh sample of the support vectors, aimed at w(beta).
//!
//! A few outlying rows hold most of R's diagonal. So the sample is drawn from a larger pool, in proportion to
//! beta_i^2 R_ii (Chen, Epperly, Tropp and Webber, "Randomly pivoted Cholesky", 2022).

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::error::Result;
use crate::gram::{self, Gram, Landmarks, Pursuit};
use crate::stop::Stop;
use crate::vectors::dot;

/// The most landmarks from one sample, and the rows in a sample for each landmark.
const MOST_AT_ONCE: usize = 256;
const ROWS_PER_LANDMARK: usize = 3;
const LEAST_SAMPLE: usize = 256;
/// A pool's features may take about as long as the sample's products with w(beta), within these multiples of the sample.
const POOL: (usize, usize) = (4, 16);
/// The terms of a substitution that take as long as one kernel value.
const TERMS_PER_VALUE: usize = 16;
/// About this much of the last sample's gain is still to be gained.
const STILL_TO_GAIN: f64 = 0.6;

pub(super) struct Choice<'a> {
    gram: &'a dyn Gram,
    diagonal: Vec<f64>,
    random: ChaCha8Rng,
    pub landmarks: Landmarks<'a>,
    /// Entries of K, beside those that the landmarks count.
    pub evaluations: u64,
    /// Each rank that was looked at, with its estimate of sum beta_i^2 R_ii / 2.
    pub history: Vec<(usize, f64)>,
}

impl<'a> Choice<'a> {
    pub fn new(gram: &'a dyn Gram, seed: u64) -> Self {
        Self {
            gram,
            diagonal: gram.diagonal(),
            random: ChaCha8Rng::seed_from_u64(seed),
            landmarks: Landmarks::new(gram),
            evaluations: 0,
            history: Vec::new(),
        }
    }

    /// Adds landmarks for the dual point with these (row, beta) until beta' R beta / 2 seems to be at most `goal`, or
    /// there are `most`. It adds some in any case, if it can. Returns the last estimate.
    ///
    /// The sum over R's diagonal is near the truth where the betas' signs are noise. The last gain shows what they share.
    pub fn grow(
        &mut self,
        point: impl Iterator<Item = (usize, f64)>,
        goal: f64,
        most: usize,
    ) -> Result<f64> {
        let stop = Stop::current();
        let (support, beta): (Vec<usize>, Vec<f64>) = point.filter(|term| term.1 != 0.0).unzip();
        let products_at = |rows: &[usize]| products(self.gram, rows, &support, &beta, &stop);
        let first_rank = self.landmarks.rank();
        let mut weights = products_at(self.landmarks.rows())?;
        self.landmarks
            .to_features(std::slice::from_mut(&mut weights));
        self.evaluations += (first_rank * support.len()) as u64;
        let mut last_gain = 0.0;
        loop {
            let rank = self.landmarks.rank();
            let wanted = (rank / 3).clamp(32, MOST_AT_ONCE);
            let size = (ROWS_PER_LANDMARK * wanted).max(LEAST_SAMPLE);
            let (rows, on_diagonal) = self.sample(&support, &beta, size, &stop)?;
            let estimate = on_diagonal.max(STILL_TO_GAIN * last_gain);
            self.history.push((rank, on_diagonal));
            if rank >= most || (rank > first_rank && estimate <= goal) {
                return Ok(estimate);
            }
            self.evaluations += (rows.len() * support.len()) as u64;
            let features = self.landmarks.features(&rows);
            let mut pursuit = Pursuit::new(self.gram, &self.diagonal, &rows, &products_at(&rows)?)
                .after(&features, &weights);
            let steps = std::iter::from_fn(|| stop.check().ok().and_then(|()| pursuit.step()));
            let pivots = Vec::from_iter(steps.take(wanted.min(most - rank)));
            stop.check()?;
            if pivots.is_empty() {
                return Ok(on_diagonal);
            }
            weights.extend(pivots.iter().map(|pivot| pivot.weight));
            last_gain = dot(&weights[rank..], &weights[rank..]) / 2.0;
            self.landmarks.extend(pivots);
        }
    }

    /// Up to `size` of the support's rows, and an estimate of sum beta_i^2 R_ii / 2.
    fn sample(
        &mut self,
        support: &[usize],
        beta: &[f64],
        size: usize,
        stop: &Stop,
    ) -> Result<(Vec<usize>, f64)> {
        let affordable = TERMS_PER_VALUE * support.len() / (self.landmarks.rank().pow(2) + 1);
        let count = (size * affordable.clamp(POOL.0, POOL.1)).min(support.len());
        let pool = rand::seq::index::sample(&mut self.random, support.len(), count).into_vec();
        let unexplained = |places: &[usize]| {
            stop.check()?;
            let rows = Vec::from_iter(places.iter().map(|&k| support[k]));
            let of_row = |(&k, own): (&usize, Vec<f64>)| {
                beta[k] * beta[k] * (self.diagonal[support[k]] - dot(&own, &own)).max(0.0)
            };
            let features = self.landmarks.features(&rows);
            Ok(Vec::from_iter(places.iter().zip(features).map(of_row)))
        };
        let parts: Vec<Vec<f64>> = pool
            .par_chunks(64)
            .map(unexplained)
            .collect::<Result<_>>()?;
        let shares = parts.concat();
        let total = shares.iter().sum::<f64>() * support.len() as f64 / count.max(1) as f64;
        // The first to arrive, at these rates, are a weighted sample (Efraimidis and Spirakis 2006).
        let arrival = |(k, rate): (usize, f64)| {
            (-(1.0 - self.random.random::<f64>()).ln() / rate, support[k])
        };
        let mut arrivals = Vec::from_iter(pool.into_iter().zip(shares).map(arrival));
        arrivals.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        let rows = arrivals.into_iter().take(size).map(|(_, row)| row);
        Ok((rows.collect(), total / 2.0))
    }
}

/// K(rows, support) beta, for few rows and a long support.
fn products(
    gram: &dyn Gram,
    rows: &[usize],
    support: &[usize],
    beta: &[f64],
    stop: &Stop,
) -> Result<Vec<f64>> {
    const COLUMNS_PER_TASK: usize = 8192;
    let parts = support
        .par_chunks(COLUMNS_PER_TASK)
        .zip(beta.par_chunks(COLUMNS_PER_TASK))
        .map(|(columns, beta)| gram::apply_until(stop, gram, rows, columns, beta));
    let mut total = vec![0.0; rows.len()];
    for part in parts.collect::<Result<Vec<_>>>()? {
        crate::vectors::add_scaled(&mut total, 1.0, &part);
    }
    Ok(total)
}
