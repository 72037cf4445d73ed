//! The kernels and the values of C and nu that cross-validation tries.

use std::str::FromStr;

use serde::Deserialize;

use super::Spec;
use crate::data::Split;
use crate::error::{Error, Result, refuse};
use crate::kernel::Kernel;
use crate::model::Metric;
use crate::problem::check_nu;

/// More kernels than this from one pattern are surely a slip.
const MOST_KERNELS: usize = 1000;

/// What [`Spec::tune`](super::Spec::tune) tries: every kernel with every C and every nu, on the same seeded folds.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    pub(super) costs: Vec<f64>,
    pub(super) nus: Vec<f64>,
    pub(super) kernels: Vec<Kernel>,
    pub(super) folding: Folding,
    pub(super) is_in_full: bool,
    pub(super) seed: u64,
    pub(super) metric: Option<Metric>,
    pub(super) positive: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Folding {
    /// Five folds, or the data's own.
    Usual,
    Count(usize),
    EachRow,
    Given(Vec<Split>),
}

/// A number of folds, or "loo" for one for each row.
#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a number of folds, or \"loo\"")]
pub enum FoldCount {
    Number(usize),
    Named(LeaveOneOut),
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum LeaveOneOut {
    Loo,
}

impl FromStr for FoldCount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(number) => Ok(Self::Number(number)),
            Err(_) if text == "loo" => Ok(Self::Named(LeaveOneOut::Loo)),
            Err(_) => refuse!("it must be a number of folds, or loo"),
        }
    }
}

impl FoldCount {
    pub fn set_in(self, grid: Grid) -> Grid {
        match self {
            Self::Number(folds) => grid.with_folds(folds),
            Self::Named(_) => grid.with_leave_one_out(),
        }
    }
}

impl Grid {
    /// These values of C with the spec's own kernel, on five folds from the seed 0.
    pub fn new(costs: impl IntoIterator<Item = f64>) -> Self {
        Self {
            costs: rising(costs),
            nus: Vec::new(),
            kernels: Vec::new(),
            folding: Folding::Usual,
            is_in_full: false,
            seed: 0,
            metric: None,
            positive: None,
        }
    }

    /// Tries these values of nu in place of the spec's. Of the problems with a nu only nu-SVR has a C, so for the others
    /// start from `Grid::new([1.0])`.
    pub fn with_nus(self, nus: impl IntoIterator<Item = f64>) -> Self {
        Self {
            nus: rising(nus),
            ..self
        }
    }

    /// Tries these kernels in place of the spec's.
    pub fn with_kernels(mut self, kernels: impl IntoIterator<Item = Kernel>) -> Self {
        for kernel in kernels {
            if !self.kernels.contains(&kernel) {
                self.kernels.push(kernel);
            }
        }
        self
    }

    /// Sets the number of folds.
    pub fn with_folds(self, folds: usize) -> Self {
        Self {
            folding: Folding::Count(folds),
            ..self
        }
    }

    /// Leaves out each row in turn, or each group where the data have groups.
    pub fn with_leave_one_out(self) -> Self {
        Self {
            folding: Folding::EachRow,
            ..self
        }
    }

    /// Sets the folds themselves: for each, the rows to train on and the rows to test, counted from 0.
    pub fn with_splits(self, splits: impl IntoIterator<Item = (Vec<usize>, Vec<usize>)>) -> Self {
        let splits = splits
            .into_iter()
            .map(|(train, test)| Split { train, test });
        Self {
            folding: Folding::Given(splits.collect()),
            ..self
        }
    }

    /// Sets whether a point that is proved worse than another is solved to the end all the same.
    pub fn in_full(self, is_in_full: bool) -> Self {
        Self { is_in_full, ..self }
    }

    /// `spec` at each point: kernel by kernel, then along nu, and then along C.
    pub(super) fn points(&self, spec: &Spec) -> Vec<Spec> {
        let mut kernels = self.kernels.clone();
        if kernels.is_empty() {
            kernels.push(spec.kernel.clone());
        }
        let mut nus = Vec::from_iter(self.nus.iter().copied().map(Some));
        if nus.is_empty() {
            nus.push(spec.nu);
        }
        let mut points = Vec::new();
        for kernel in kernels {
            for &nu in &nus {
                for &cost in &self.costs {
                    points.push(Spec {
                        kernel: kernel.clone(),
                        nu,
                        cost,
                        ..spec.clone()
                    });
                }
            }
        }
        points
    }

    /// Sets the seed that deals the rows into folds.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets what the trials are scored by, in place of the accuracy, a regression's root mean square error, or a
    /// quantile's pinball loss.
    pub fn with_metric(self, metric: Metric) -> Self {
        Self {
            metric: Some(metric),
            ..self
        }
    }

    /// Sets the class whose AUC, average precision or F1 is the score.
    pub fn with_positive(self, label: impl ToString) -> Self {
        Self {
            positive: Some(label.to_string()),
            ..self
        }
    }

    /// Refuses a value that no problem takes.
    pub fn check(&self) -> Result<()> {
        self.nus.iter().try_for_each(|&nu| check_nu(nu))?;
        match self
            .costs
            .iter()
            .find(|cost| cost.is_nan() || **cost <= 0.0)
        {
            Some(cost) => refuse!("C must be above 0, but is {cost}"),
            None if self.costs.is_empty() => refuse!("the grid has no value of C"),
            None => match &self.folding {
                Folding::Count(folds @ ..2) => {
                    refuse!("there must be at least 2 folds, but there are {folds}")
                }
                Folding::Given(splits) if splits.is_empty() => refuse!("there is no fold"),
                _ => Ok(()),
            },
        }
    }
}

fn rising(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// The kernels of a pattern, in which each `{a, b, c}` stands for a, b and c in turn.
pub fn kernels_of(pattern: &str) -> Result<Vec<Kernel>> {
    let (mut expressions, mut rest) = (vec![String::new()], pattern);
    while let Some(&open) = places_of('{', rest).first() {
        let Some(close) = places_of('}', rest).into_iter().find(|&close| close > open) else {
            refuse!("kernel: a `{{` has no `}}`; write choices as in rbf(gamma={{0.1, 1, 10}})");
        };
        let (before, choices) = (&rest[..open], &rest[open + 1..close]);
        let ends = places_of(',', choices).into_iter().chain([choices.len()]);
        let choices: Vec<&str> = ends
            .scan(0, |start, end| {
                Some(&choices[std::mem::replace(start, end + 1)..end])
            })
            .collect();
        if expressions.len() * choices.len() > MOST_KERNELS {
            refuse!("kernel: the pattern stands for over {MOST_KERNELS} kernels");
        }
        let continued = |start: &String| {
            choices
                .iter()
                .map(|choice| format!("{start}{before}{choice}"))
                .collect::<Vec<_>>()
        };
        expressions = expressions.iter().flat_map(continued).collect();
        rest = &rest[close + 1..];
    }
    expressions
        .iter()
        .map(|start| format!("{start}{rest}").parse())
        .collect()
}

/// Where `wanted` stands outside quotes, and for a comma also outside brackets.
fn places_of(wanted: char, text: &str) -> Vec<usize> {
    let (mut is_quoted, mut depth) = (false, 0i64);
    let is_wanted = |&(_, c): &(usize, char)| {
        is_quoted ^= c == '"';
        depth += i64::from(!is_quoted) * (i64::from(c == '(') - i64::from(c == ')'));
        c == wanted && !is_quoted && (c != ',' || depth == 0)
    };
    text.char_indices()
        .filter(is_wanted)
        .map(|(place, _)| place)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_stands_for_every_combination() {
        let written = |pattern| {
            kernels_of(pattern)
                .map(|kernels| kernels.iter().map(Kernel::to_string).collect::<Vec<_>>())
        };
        let expected = [
            "2*rbf(gamma=1)",
            "2*rbf(gamma=3)",
            "5*rbf(gamma=1)",
            "5*rbf(gamma=3)",
        ];
        assert_eq!(written("{2,5}*rbf(gamma={1, 3})").unwrap(), expected);
        assert_eq!(
            written("{linear, poly(degree=2, gamma=3)}").unwrap().len(),
            2
        );
        assert!(written("rbf(gamma={1, 3)").is_err() && written("rbf(gamma={1,})").is_err());
    }
}
