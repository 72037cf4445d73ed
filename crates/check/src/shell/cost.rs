//! What a pass will take, reckoned before it starts. No bound depends on anything here.

use crate::extensions::features::FeatureMap;
use crate::extensions::given::nodes;
use crate::extensions::supervisor::Cost;
use crate::trusted::interval::End;
use crate::trusted::kernel::Kernel;
use crate::trusted::problem::{Function, Part, Setting};

/// For each sample, its share of the steps of an entry in its row or column.
fn entry_steps<T: End>(setting: &Setting) -> Vec<f64> {
    let of_exp = T::BITS as f64 / 4.0;
    let mut steps = vec![0.0; setting.len];
    for node in nodes(&setting.kernel) {
        let fixed = match node {
            Kernel::Linear | Kernel::Constant(_) | Kernel::Matrix(_) => 2.0,
            Kernel::Sum(_) | Kernel::Product(_) => 2.0,
            Kernel::TaylorMap { order, .. } => of_exp + 2.0 * f64::from(*order),
            _ => of_exp,
        };
        let rows = match node {
            Kernel::Features(given) => &given.rows.rows[..],
            Kernel::Constant(_) | Kernel::Matrix(_) => &[],
            _ if node.operands().is_empty() => &setting.samples.rows[..],
            _ => &[],
        };
        for (i, steps) in steps.iter_mut().enumerate() {
            *steps += fixed + rows.get(i).map_or(0, Vec::len) as f64;
        }
    }
    steps
}

fn of_diagonals(setting: &Setting, steps: &[f64]) -> Cost {
    Cost {
        steps: 2.0 * steps.iter().sum::<f64>(),
        intervals: 2.0 * setting.len as f64 * nodes(&setting.kernel).len() as f64,
    }
}

pub fn of_psd_proof<T: End>(setting: &Setting, rows: &[usize]) -> Cost {
    let steps = entry_steps::<T>(setting);
    let mut cost = of_diagonals(setting, &steps);
    cost.steps += rows.len() as f64 * rows.iter().map(|&i| steps[i] + 10.0).sum::<f64>();
    cost
}

pub fn of_bounds<T: End>(setting: &Setting, parts: &[&Part]) -> Cost {
    let map = FeatureMap::<T>::explicit(&setting.kernel, &setting.samples);
    let steps = entry_steps::<T>(setting);
    let mut cost = of_diagonals(setting, &steps);
    let mut most_held = 0.0f64;
    for part in parts {
        let own = match &map {
            Some(map) => through_features(map, part),
            None => through_kernel(&steps, part),
        };
        let rows = part.problem.rows.len() as f64;
        cost.steps += own.steps + 300.0 * rows;
        most_held = most_held.max(own.intervals + 8.0 * rows);
    }
    cost.intervals += most_held;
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

fn through_kernel(steps: &[f64], part: &Part) -> Cost {
    let rows = &part.problem.rows;
    let mut lists = Vec::from_iter(&part.alpha);
    if let Some(Function::Coefficients(coefficients)) = &part.function {
        lists.push(coefficients);
    }
    let of_a_column: f64 = rows.iter().map(|&i| steps[i]).sum();
    let support = (0..rows.len()).filter(|&k| lists.iter().any(|list| list[k] != 0.0));
    let each = support.map(|k| of_a_column + rows.len() as f64 * steps[rows[k]]);
    Cost {
        steps: each.sum(),
        intervals: 0.0,
    }
}
