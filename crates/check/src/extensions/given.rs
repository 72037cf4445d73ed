//! Leaves whose numbers the file gives: what is taken on trust of them, and cheap tests that can refute it.
//!
//! A matrix of rounded values is seldom exactly PSD. So the tests refute it only where its scaled form, with a unit
//! diagonal, has an eigenvalue below about -`ROUNDING`.

use super::psd::dot;
use crate::trusted::kernel::Kernel;

const ROUNDING: f64 = 1e-8;
/// Floating Cholesky gets through this many rows whose least eigenvalue is above 1e-9 (Lemma 13).
const BLOCK: usize = 1000;
/// Below this, a diagonal entry may have lost its digits to underflow.
const TINY: f64 = 1e-290;

/// The kernel and all below it.
pub fn nodes(kernel: &Kernel) -> Vec<&Kernel> {
    let below = kernel.operands().iter().flat_map(nodes);
    [kernel].into_iter().chain(below).collect()
}

fn is_trusted_matrix(node: &Kernel) -> bool {
    matches!(node, Kernel::Matrix(given) if given.trusted_psd == Some(true))
}

pub fn has_trusted_matrix(kernel: &Kernel) -> bool {
    nodes(kernel).into_iter().any(is_trusted_matrix)
}

pub fn needs_psd_proof(kernel: &Kernel) -> bool {
    let is_doubtful = |node: &Kernel| matches!(node, Kernel::Sigmoid { .. } | Kernel::Matrix(_));
    nodes(kernel)
        .into_iter()
        .any(|node| is_doubtful(node) && !is_trusted_matrix(node))
}

/// What is taken on trust, in words.
pub fn trusted(kernel: &Kernel) -> Vec<String> {
    let describe = |node: &Kernel| match node {
        Kernel::Features(given) => Some(format!(
            "the given features are those of {:?}",
            given.source
        )),
        Kernel::Matrix(given) => {
            let also = if is_trusted_matrix(node) {
                ", and is PSD"
            } else {
                ""
            };
            Some(format!(
                "the given matrix is that of {:?}{also}",
                given.source
            ))
        }
        _ => None,
    };
    nodes(kernel).into_iter().filter_map(describe).collect()
}

/// Why a given matrix cannot be what the lemmas need. Every other leaf and every rule is symmetric.
pub fn refutation(kernel: &Kernel) -> Option<String> {
    nodes(kernel).into_iter().find_map(|node| match node {
        Kernel::Matrix(given) if is_trusted_matrix(node) => {
            let k = &given.rows;
            asymmetry(k)
                .or_else(|| indefinite_pair(k))
                .or_else(|| indefinite_block(k))
        }
        Kernel::Matrix(given) => asymmetry(&given.rows),
        _ => None,
    })
}

fn pairs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).flat_map(|i| (0..i).map(move |j| (i, j)))
}

fn asymmetry(k: &[Vec<f64>]) -> Option<String> {
    let (i, j) = pairs(k.len()).find(|&(i, j)| k[i][j] != k[j][i])?;
    Some(format!("a given matrix is not symmetric at [{i}][{j}]"))
}

fn indefinite_pair(k: &[Vec<f64>]) -> Option<String> {
    if let Some(i) = (0..k.len()).find(|&i| k[i][i] < 0.0) {
        return Some(format!("a trusted matrix is negative at [{i}][{i}]"));
    }
    let roots: Vec<f64> = (0..k.len()).map(|i| k[i][i].max(TINY).sqrt()).collect();
    let is_too_large =
        |&(i, j): &(usize, usize)| k[i][j].abs() / roots[i] / roots[j] > 1.0 + ROUNDING;
    let (i, j) = pairs(k.len()).find(is_too_large)?;
    Some(format!(
        "a trusted matrix is indefinite on rows {j} and {i}"
    ))
}

fn indefinite_block(k: &[Vec<f64>]) -> Option<String> {
    let rows: Vec<usize> = (0..k.len()).filter(|&i| k[i][i] > TINY).collect();
    for block in rows.chunks(BLOCK) {
        let roots: Vec<f64> = block.iter().map(|&i| k[i][i].sqrt()).collect();
        let mut factor: Vec<Vec<f64>> = Vec::new();
        for (a, &i) in block.iter().enumerate() {
            let mut row = Vec::with_capacity(a + 1);
            for (b, earlier) in factor.iter().enumerate() {
                let entry = k[i][block[b]] / roots[a] / roots[b];
                row.push((entry - dot(&row, &earlier[..b])) / earlier[b]);
            }
            let pivot = 1.0 + ROUNDING - dot(&row, &row);
            if pivot <= 0.0 {
                return Some(format!(
                    "a trusted matrix is indefinite on rows {} to {i}",
                    block[0]
                ));
            }
            row.push(pivot.sqrt());
            factor.push(row);
        }
    }
    None
}
