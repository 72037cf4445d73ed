//! Seeded divisions of the rows. With `stratify`, each class keeps its share in every part.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::{Classes, Dataset, Grouping, Labels, limits};
use crate::error::{Result, refuse};

pub const USUAL_FOLDS: usize = 5;

/// Row numbers, each part in rising order.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Dataset {
    /// The training and the test part. Missing numbers in both are imputed afresh, from the training rows alone.
    pub(crate) fn divide(&self, split: &Split) -> (Self, Self) {
        let mut train = self.select(&split.train);
        let mut test = self.select(&split.test);
        if !self.imputed.is_empty() {
            let means = train.means_of_known_values();
            train.impute(&means);
            test.impute(&means);
        }
        (train, test)
    }
}

impl Split {
    /// The test rows of the classes that no training row has.
    pub(crate) fn untrained_rows(&self, classes: &Classes) -> Vec<usize> {
        let mut is_trained = vec![false; classes.names.len()];
        for &i in &self.train {
            is_trained[classes.of_row[i] as usize] = true;
        }
        let untrained = self
            .test
            .iter()
            .filter(|&&i| !is_trained[classes.of_row[i] as usize]);
        untrained.copied().collect()
    }

    fn by(is_test: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut split = Self {
            train: Vec::new(),
            test: Vec::new(),
        };
        for (i, is_test) in is_test.enumerate() {
            if is_test {
                split.test.push(i);
            } else {
                split.train.push(i);
            }
        }
        split
    }
}

/// The rows of each class that has any, or else all rows, shuffled.
fn strata(data: &Dataset, stratify: bool, seed: u64) -> Vec<Vec<usize>> {
    let mut strata = match &data.labels {
        Some(Labels::Classes(classes)) if stratify => {
            let mut strata = vec![Vec::new(); classes.names.len()];
            for (i, &class) in classes.of_row.iter().enumerate() {
                strata[class as usize].push(i);
            }
            strata
        }
        _ => vec![(0..data.len()).collect()],
    };
    strata.retain(|rows| !rows.is_empty());
    let mut random = random(seed);
    for rows in &mut strata {
        rows.shuffle(&mut random);
    }
    strata
}

fn random(seed: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // Generators take the same seed, and must not share their random numbers with the split.
    random.set_stream(u64::MAX);
    random
}

/// For each row, the one of these sets that has it.
fn set_of_row(sets: &[Vec<usize>]) -> Vec<usize> {
    let mut set_of = vec![0; sets.iter().map(Vec::len).sum()];
    for (set, rows) in sets.iter().enumerate() {
        for &i in rows {
            set_of[i] = set;
        }
    }
    set_of
}

/// Each row's part, where whole groups are dealt to parts that should get these shares of every stratum.
///
/// The largest group goes first, each to the part where it adds least to the sum of (share got)^2 / (share due).
fn deal(
    mut groups: Vec<Vec<usize>>,
    strata: &[Vec<usize>],
    shares: &[f64],
    seed: u64,
) -> Vec<usize> {
    let stratum_of = set_of_row(strata);
    groups.shuffle(&mut random(seed));
    groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    let mut got = vec![vec![0.0; strata.len()]; shares.len()];
    let mut sizes = vec![0; shares.len()];
    let mut part_of = vec![0; stratum_of.len()];
    for mut rows in groups {
        rows.sort_by_key(|&i| stratum_of[i]);
        let share = |own: &[usize]| {
            (
                stratum_of[own[0]],
                own.len() as f64 / strata[stratum_of[own[0]]].len() as f64,
            )
        };
        let brought = Vec::from_iter(
            rows.chunk_by(|&a, &b| stratum_of[a] == stratum_of[b])
                .map(share),
        );
        let cost = |part: usize| {
            brought
                .iter()
                .map(|&(s, new)| new * (2.0 * got[part][s] + new))
                .sum::<f64>()
                / shares[part]
        };
        let part = (0..shares.len())
            .min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then(sizes[a].cmp(&sizes[b])))
            .unwrap_or(0);
        for (s, new) in brought {
            got[part][s] += new;
        }
        sizes[part] += rows.len();
        for i in rows {
            part_of[i] = part;
        }
    }
    part_of
}

/// `count` rows, with one of each class first. A smaller sample of the same seed lies within a larger one.
pub fn subsample(data: &Dataset, count: usize, stratify: bool, seed: u64) -> Vec<usize> {
    let mut turns = Vec::with_capacity(data.len());
    for rows in strata(data, stratify, seed) {
        let turn = |k: usize| {
            if k == 0 {
                0.0
            } else {
                (k as f64 + 0.5) / rows.len() as f64
            }
        };
        turns.extend(rows.iter().enumerate().map(|(k, &i)| (turn(k), i)));
    }
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rows: Vec<usize> = turns.iter().take(count).map(|&(_, i)| i).collect();
    rows.sort_unstable();
    rows
}

/// Holds out a share of the rows for testing, as nearly as whole groups allow.
pub fn hold_out(data: &Dataset, fraction: f64, stratify: bool, seed: u64) -> Result<Split> {
    if !(0.0..1.0).contains(&fraction) {
        refuse!("the test fraction must be at least 0 and below 1, but is {fraction}");
    }
    let held = ((data.len() as f64 * fraction).round() as usize).max(usize::from(fraction > 0.0));
    if held + 2 > data.len() && held > 0 {
        refuse!(
            "{}: a test fraction of {fraction} leaves fewer than 2 of {} rows to train on",
            data.name,
            data.len()
        );
    }
    if let Some(groups @ Grouping::Groups(_)) = data.grouping.as_ref().filter(|_| held > 0) {
        let part_of = deal(
            groups.members(),
            &strata(data, stratify, seed),
            &[1.0 - fraction, fraction],
            seed,
        );
        let split = Split::by(part_of.iter().map(|&part| part == 1));
        if split.train.is_empty() || split.test.is_empty() {
            refuse!(
                "{}: the groups are too few or too large for a test fraction of {fraction}",
                data.name
            );
        }
        return Ok(split);
    }
    let mut is_test = vec![true; data.len()];
    for i in subsample(data, data.len() - held, stratify, seed) {
        is_test[i] = false;
    }
    Ok(Split::by(is_test.into_iter()))
}

/// The splits of k-fold cross-validation, or of the data's own folds. Every training part holds every class.
pub fn folds(
    data: &Dataset,
    asked: Option<usize>,
    stratify: bool,
    seed: u64,
) -> Result<Vec<Split>> {
    let splits = any_folds(data, asked, stratify, seed)?;
    let (true, Some(Labels::Classes(classes))) = (stratify, &data.labels) else {
        return Ok(splits);
    };
    let Some(rows) = splits
        .iter()
        .map(|split| split.untrained_rows(classes))
        .find(|rows| !rows.is_empty())
    else {
        return Ok(splits);
    };
    let class = classes.name_of_row(rows[0]);
    let cause = match &data.grouping {
        _ if rows
            .iter()
            .filter(|&&i| classes.name_of_row(i) == class)
            .count()
            == 1 =>
        {
            "has one row"
        }
        Some(Grouping::Groups(_)) => "is in too few groups to be spread over the folds",
        _ => "is in one fold only",
    };
    refuse!(
        "{}: the class `{class}` {cause}, so the fold that tests it cannot train on it",
        data.name
    )
}

/// [`folds`], where a class may be in one fold only.
pub(crate) fn any_folds(
    data: &Dataset,
    asked: Option<usize>,
    stratify: bool,
    seed: u64,
) -> Result<Vec<Split>> {
    let name = &data.name;
    let sets = data.grouping.as_ref().map_or(Vec::new(), Grouping::members);
    let k = match (&data.grouping, asked.unwrap_or(USUAL_FOLDS), sets.len()) {
        (Some(Grouping::Folds(_)), _, ..2) => {
            refuse!("{name}: all rows are in one fold, and there must be at least 2")
        }
        (Some(Grouping::Folds(_)), k, own) if asked.is_some() && k != own => {
            refuse!("{name}: {k} folds are asked for, but the data have {own} of their own")
        }
        (Some(Grouping::Folds(_)), _, own) => own,
        (Some(Grouping::Groups(_)), k, groups) if groups < k => {
            refuse!(
                "{name}: there are fewer groups ({groups}) than folds ({k}), and a group stays in one fold"
            )
        }
        (_, k, _) => k,
    };
    if !(2..=data.len()).contains(&k) {
        refuse!(
            "{name}: the number of folds must be from 2 to the {} rows, but is {k}",
            data.len()
        );
    }
    limits::reserve(&mut Vec::<()>::new(), k.saturating_mul(data.len()))
        .map_err(|error| error.at("too many folds"))?;
    let strata = strata(data, stratify, seed);
    let mut fold_of = vec![0; data.len()];
    match &data.grouping {
        None => {
            for (turn, &i) in strata.iter().flatten().enumerate() {
                fold_of[i] = turn % k;
            }
        }
        Some(Grouping::Groups(_)) => fold_of = deal(sets, &strata, &vec![1.0; k], seed),
        Some(Grouping::Folds(_)) => fold_of = set_of_row(&sets),
    }
    Ok((0..k)
        .map(|fold| Split::by(fold_of.iter().map(|&own| own == fold)))
        .collect())
}
