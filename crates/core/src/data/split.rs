//! Seeded divisions of the rows. With `stratify`, each class keeps its share in every part.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::{Dataset, Labels, limits};
use crate::error::{Result, refuse};

/// Row numbers, each part in rising order.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Dataset {
    /// The training and the test part. Missing numbers in both are imputed afresh, from the training rows alone.
    #[doc(hidden)]
    pub fn divide(&self, split: &Split) -> (Self, Self) {
        let (mut train, mut test) = (self.select(&split.train), self.select(&split.test));
        if !self.imputed.is_empty() {
            let means = train.means_of_known_values();
            train.impute(&means);
            test.impute(&means);
        }
        (train, test)
    }
}

impl Split {
    fn by(is_test: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut split = Self { train: Vec::new(), test: Vec::new() };
        is_test.enumerate().for_each(|(i, is_test)| if is_test { split.test.push(i) } else { split.train.push(i) });
        split
    }
}

/// The rows of each class that has any, or else all rows, shuffled.
fn strata(data: &Dataset, stratify: bool, seed: u64) -> Vec<Vec<usize>> {
    let mut strata = match &data.labels {
        Some(Labels::Classes(classes)) if stratify => {
            let mut strata = vec![Vec::new(); classes.names.len()];
            classes.of_row.iter().enumerate().for_each(|(i, &class)| strata[class as usize].push(i));
            strata
        }
        _ => vec![(0..data.len()).collect()],
    };
    strata.retain(|rows| !rows.is_empty());
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // Generators take the same seed, and must not share their random numbers with the split.
    random.set_stream(u64::MAX);
    strata.iter_mut().for_each(|rows| rows.shuffle(&mut random));
    strata
}

/// `count` rows, with one of each class first. A smaller sample of the same seed lies within a larger one.
pub fn subsample(data: &Dataset, count: usize, stratify: bool, seed: u64) -> Vec<usize> {
    let mut turns = Vec::with_capacity(data.len());
    for rows in strata(data, stratify, seed) {
        let turn = |k: usize| if k == 0 { 0.0 } else { (k as f64 + 0.5) / rows.len() as f64 };
        turns.extend(rows.iter().enumerate().map(|(k, &i)| (turn(k), i)));
    }
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rows: Vec<usize> = turns.iter().take(count).map(|&(_, i)| i).collect();
    rows.sort_unstable();
    rows
}

/// Holds out a share of the rows for testing.
pub fn hold_out(data: &Dataset, fraction: f64, stratify: bool, seed: u64) -> Result<Split> {
    if !(0.0..1.0).contains(&fraction) {
        refuse!("the test fraction must be at least 0 and below 1, but is {fraction}");
    }
    let held = ((data.len() as f64 * fraction).round() as usize).max(usize::from(fraction > 0.0));
    if held + 2 > data.len() && held > 0 {
        refuse!("{}: a test fraction of {fraction} leaves fewer than 2 of {} rows to train on", data.name, data.len());
    }
    let mut is_test = vec![true; data.len()];
    subsample(data, data.len() - held, stratify, seed).iter().for_each(|&i| is_test[i] = false);
    Ok(Split::by(is_test.into_iter()))
}

/// The splits of k-fold cross-validation. Every training part holds every class.
pub fn folds(data: &Dataset, k: usize, stratify: bool, seed: u64) -> Result<Vec<Split>> {
    if !(2..=data.len()).contains(&k) {
        refuse!("{}: the number of folds must be from 2 to the {} rows, but is {k}", data.name, data.len());
    }
    limits::reserve(&mut Vec::<()>::new(), k.saturating_mul(data.len())).map_err(|error| error.at("too many folds"))?;
    let strata = strata(data, stratify, seed);
    if let (Some(Labels::Classes(classes)), Some(rows)) = (&data.labels, strata.iter().find(|rows| rows.len() == 1)) {
        let name = classes.name_of_row(rows[0]);
        refuse!("{}: the class `{name}` has one row, so the fold that tests it cannot train on it", data.name);
    }
    let mut fold_of = vec![0; data.len()];
    strata.iter().flatten().enumerate().for_each(|(turn, &i)| fold_of[i] = turn % k);
    Ok((0..k).map(|fold| Split::by(fold_of.iter().map(|&own| own == fold))).collect())
}
