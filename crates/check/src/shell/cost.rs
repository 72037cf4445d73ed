//! What a pass will take, reckoned before it starts. No bound depends on anything here.

use crate::extensions::features::FeatureMap;
use crate::extensions::given::nodes;
use crate::extensions::supervisor::Cost;
use crate::trusted::interval::End;
use crate::trusted::kernel::Kernel;
use crate::trusted::problem::{Function, Part, Setting};
use crate::trusted::rows::Rows;

/// What the kernel's tree takes for each sample.
struct Sizes {
    /// Its share of the steps of an entry in its row or column.
    steps: Vec<f64>,
    /// What is held of it as a column of K, in intervals.
    held: Vec<f64>,
}

impl Sizes {
    fn of<T: End>(setting: &Setting) -> Self {
        let of_exp = T::BITS as f64 / 4.0;
        let mut fixed = 0.0;
        let mut on_samples = 0;
        let mut given = Vec::new();
        let nodes = nodes(&setting.kernel);
        for node in &nodes {
            fixed += match node {
                Kernel::Linear | Kernel::Constant(_) | Kernel::Matrix(_) => 2.0,
                Kernel::Sum(_) | Kernel::Product(_) => 2.0,
                Kernel::TaylorMap { order, .. } => of_exp + 2.0 * f64::from(*order),
                _ => of_exp,
            };
            match node {
                Kernel::Features(features) => given.push(&features.rows),
                Kernel::Constant(_) | Kernel::Matrix(_) => {}
                _ => on_samples += usize::from(node.operands().is_empty()),
            }
        }
        let stored = (0..setting.len).map(|i| {
            let len = |rows: &Rows| rows.rows.get(i).map_or(0, Vec::len);
            (on_samples * len(&setting.samples) + given.iter().map(|rows| len(rows)).sum::<usize>())
                as f64
        });
        // A stored value takes 16 bytes at any precision.
        let held = |stored: f64| 2.0 * nodes.len() as f64 + stored * 53.0 / T::BITS as f64;
        Self {
            steps: stored.clone().map(|stored| fixed + stored).collect(),
            held: stored.map(held).collect(),
        }
    }

    /// Of the entries in these rows and columns, and of the diagonal.
    fn of_block(&self, rows: &[usize], columns: &[usize]) -> Cost {
        let total = |of: &[f64], at: &[usize]| at.iter().map(|&i| of[i]).sum::<f64>();
        Cost {
            steps: (columns.len() + 2) as f64 * total(&self.steps, rows)
                + rows.len() as f64 * total(&self.steps, columns),
            intervals: total(&self.held, columns),
        }
    }
}

pub fn of_psd_proof<T: End>(setting: &Setting, rows: &[usize]) -> Cost {
    Sizes::of::<T>(setting).of_block(rows, rows)
}

pub fn of_bounds<T: End>(setting: &Setting, parts: &[&Part]) -> Cost {
    let map = FeatureMap::<T>::explicit(&setting.kernel, &setting.samples);
    let sizes = Sizes::of::<T>(setting);
    let mut cost = Cost::default();
    for part in parts {
        let own = match &map {
            Some(map) => through_features(map, part),
            None => sizes.of_block(&part.problem.rows, &support(part)),
        };
        let rows = part.problem.rows.len() as f64;
        cost.steps += own.steps + 300.0 * rows;
        cost.intervals = cost.intervals.max(own.intervals + 8.0 * rows);
    }
    cost
}

fn through_features<T: End>(map: &FeatureMap<T>, part: &Part) -> Cost {
    let mut steps = 0.0;
    let mut stored = 0.0;
    for &i in &part.problem.rows {
        let size = map.size(i);
        stored += size.0;
        steps += 5.0 * size.1;
    }
    let weights = match &part.function {
        Some(Function::Weights(weights)) => weights.len() as f64,
        _ => 0.0,
    };
    let intervals = 2.0 * weights + 16.0 * stored.min(map.width() as f64);
    Cost { steps, intervals }
}

/// The samples at which the function or the dual point has a coefficient.
fn support(part: &Part) -> Vec<usize> {
    let rows = &part.problem.rows;
    let mut lists = Vec::from_iter(&part.alpha);
    if let Some(Function::Coefficients(coefficients)) = &part.function {
        lists.push(coefficients);
    }
    let places = (0..rows.len()).filter(|&k| lists.iter().any(|list| list[k] != 0.0));
    places.map(|k| rows[k]).collect()
}
