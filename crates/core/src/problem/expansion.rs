//! A function as it predicts, and the values of many in one pass over the kernel.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Function;
use crate::error::{Result, refuse};
use crate::gram::{self, Features, Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::numeric::{Sum, sum};

/// New rows in one block, which with the parts' sums stays in the processor's cache.
const TILE: usize = 48;

/// <w, phi(x)>, without its zero terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Expansion {
    /// sum_k coefficients_k K(rows_k, x)
    Support {
        rows: Vec<usize>,
        coefficients: Vec<f64>,
    },
    /// sum_k weights_k phi(x)[columns_k], over the kernel's explicit features. The columns rise.
    Features {
        columns: Vec<usize>,
        weights: Vec<f64>,
    },
}

impl Expansion {
    /// A function on `gram`, whose row i is to be known as `rows[i]`.
    pub fn new(function: &Function, gram: &dyn Gram, rows: &[usize]) -> Self {
        let (Function::Coefficients(values) | Function::Weights(values)) = function;
        let terms = values
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, value)| value != 0.0);
        if let Function::Coefficients(_) = function {
            let count = terms.clone().count();
            let mut lists = (Vec::with_capacity(count), Vec::with_capacity(count));
            lists.extend(terms.map(|(i, value)| (rows[i], value)));
            let (rows, coefficients) = lists;
            return Self::Support { rows, coefficients };
        }
        let kept = gram.features().and_then(|features| features.columns);
        let (columns, weights) = terms
            .map(|(j, value)| (kept.map_or(j, |kept| kept[j] as usize), value))
            .unzip();
        Self::Features { columns, weights }
    }

    /// A function on `gram`, whose rows keep their numbers.
    pub fn on(function: &Function, gram: &dyn Gram) -> Self {
        Self::new(function, gram, &(0..gram.len()).collect::<Vec<_>>())
    }

    /// The rows that have a coefficient.
    pub fn support(&self) -> &[usize] {
        match self {
            Self::Support { rows, .. } => rows,
            Self::Features { .. } => &[],
        }
    }

    pub fn renumber(&mut self, new_number: impl Fn(usize) -> usize) {
        if let Self::Support { rows, .. } = self {
            rows.iter_mut().for_each(|row| *row = new_number(*row));
        }
    }

    pub fn divide(&mut self, divisor: f64) {
        let (Self::Support {
            coefficients: numbers,
            ..
        }
        | Self::Features {
            weights: numbers, ..
        }) = self;
        numbers.iter_mut().for_each(|number| *number /= divisor);
    }

    /// A function of the kernel k + `constant`, as a function of k and a number. The constant is the first explicit feature.
    pub fn apart_from_constant(&self, constant: f64) -> (Self, f64) {
        match self {
            _ if constant == 0.0 => (self.clone(), 0.0),
            Self::Support { coefficients, .. } => {
                (self.clone(), constant * sum(coefficients.iter().copied()))
            }
            Self::Features { columns, weights } => {
                let (own, others) = weights.split_at(usize::from(columns.first() == Some(&0)));
                let columns = columns[own.len()..]
                    .iter()
                    .map(|column| column - 1)
                    .collect();
                (
                    Self::Features {
                        columns,
                        weights: others.to_vec(),
                    },
                    own.first().map_or(0.0, |w| w * constant.sqrt()),
                )
            }
        }
    }

    /// Whether it can be evaluated on this many support rows.
    pub fn is_sound(&self, support: usize) -> bool {
        match self {
            Self::Support { rows, coefficients } => {
                rows.len() == coefficients.len() && rows.iter().all(|&row| row < support)
            }
            Self::Features { columns, weights } => {
                columns.len() == weights.len() && columns.is_sorted_by(|a, b| a < b)
            }
        }
    }

    /// w, with an entry for each stored column of `features`.
    pub fn weights(&self, features: Features) -> Vec<f64> {
        let mut w = vec![0.0; features.vectors.width()];
        match self {
            Self::Support { rows, coefficients } => {
                // At large C nearly all of this sum cancels.
                let mut sums = vec![Sum::default(); w.len()];
                for (&i, &c) in rows.iter().zip(coefficients) {
                    features
                        .vectors
                        .row(i)
                        .entries()
                        .for_each(|(j, x)| sums[j].add_product(c, x));
                }
                w = sums.into_iter().map(Sum::value).collect();
            }
            Self::Features { columns, weights } => {
                for (&column, &weight) in columns.iter().zip(weights) {
                    let among =
                        |kept: &[u32]| kept.binary_search_by_key(&column, |&j| j as usize).ok();
                    if let Some(entry) = features
                        .columns
                        .map_or(Some(column), among)
                        .and_then(|j| w.get_mut(j))
                    {
                        *entry = weight;
                    }
                }
            }
        }
        w
    }
}

/// Each part's values at `rows` of `joint`. A part is a function on rows of `joint`, and its bias.
pub fn values_of(
    parts: &[(&Expansion, f64)],
    joint: &dyn Gram,
    rows: &[usize],
) -> Result<Vec<Vec<f64>>> {
    let mut values = match joint.features() {
        Some(features) => {
            let values = |w: Vec<f64>| {
                rows.par_iter()
                    .with_min_len(1024)
                    .map(|&i| features.vectors.row(i).dot(&w))
                    .collect()
            };
            parts
                .par_iter()
                .map(|(function, _)| values(function.weights(features)))
                .collect()
        }
        None => through_kernel(parts, joint, rows)?,
    };
    values
        .iter_mut()
        .zip(parts)
        .for_each(|(values, (_, bias))| values.iter_mut().for_each(|value| *value += bias));
    Ok(values)
}

fn through_kernel(
    parts: &[(&Expansion, f64)],
    joint: &dyn Gram,
    rows: &[usize],
) -> Result<Vec<Vec<f64>>> {
    // For each row of `joint`, the parts that have a coefficient on it.
    let mut uses: Vec<Vec<(usize, f64)>> = vec![Vec::new(); joint.len()];
    for (p, (function, _)) in parts.iter().enumerate() {
        let Expansion::Support {
            rows: support,
            coefficients,
        } = function
        else {
            refuse!("the model has weights, but its kernel has no explicit features here");
        };
        if parts.len() == 1 && !support.is_empty() {
            return Ok(vec![gram::apply(joint, rows, support, coefficients)]);
        }
        support
            .iter()
            .zip(coefficients)
            .for_each(|(&i, &c)| uses[i].push((p, c)));
    }
    let support: Vec<usize> = (0..joint.len()).filter(|&i| !uses[i].is_empty()).collect();
    // Panels are made of support rows alone, so no digit of a row's value depends on the other rows.
    let mut tiles: Vec<Vec<f64>> = rows
        .chunks(TILE)
        .map(|tile| vec![0.0; parts.len() * tile.len()])
        .collect();
    for support in support.chunks(PANEL_COLUMNS) {
        let panel = Panel::<f64>::new(joint, support);
        let buffers = || (Scratch::default(), vec![[0.0; TILE]; support.len()]);
        tiles
            .par_iter_mut()
            .zip(rows.par_chunks(TILE))
            .for_each_init(buffers, |(scratch, turned), (sums, tile)| {
                panel.sweep(tile, scratch, |first, block| {
                    for (r, values) in (first..).zip(block.chunks(panel.stride())) {
                        turned
                            .iter_mut()
                            .zip(values)
                            .for_each(|(kernel, &value)| kernel[r] = value);
                    }
                });
                for (&i, kernel) in support.iter().zip(&*turned) {
                    for &(p, c) in &uses[i] {
                        sums[p * tile.len()..][..tile.len()]
                            .iter_mut()
                            .zip(kernel)
                            .for_each(|(sum, k)| *sum += c * k);
                    }
                }
            });
    }
    let of_part = |p: usize| {
        tiles
            .iter()
            .flat_map(move |sums| &sums[p * sums.len() / parts.len()..][..sums.len() / parts.len()])
    };
    Ok((0..parts.len())
        .map(|p| of_part(p).copied().collect())
        .collect())
}
