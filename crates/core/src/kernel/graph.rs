//! The Weisfeiler-Lehman subtree kernel (Shervashidze et al., *Weisfeiler-Lehman graph kernels*, 2011).
//!
//! In each iteration a node's new label is its label with the sorted labels of its neighbours. A graph's features
//! are the counts of its labels, from the given ones to those of the last iteration.

use super::numbering::{Numbering, tally};
use crate::data::Graph;
use crate::vectors::Vectors;

/// Opens the key of a given label. The key of any later label opens with a number, which is never negative.
const GIVEN: i64 = -1;

pub(super) fn label_counts(
    graphs: &[Graph],
    iterations: usize,
    numbering: &mut Numbering<Vec<i64>>,
) -> Vectors {
    let mut features = Vectors::sparse(numbering.len());
    let mut labels = Vec::new();
    let mut key = Vec::new();
    for graph in graphs {
        labels.clear();
        labels.extend(
            graph
                .node_labels
                .iter()
                .map(|&label| numbering.number(&[GIVEN, label][..])),
        );
        for iteration in 0..iterations {
            let last = iteration * graph.node_labels.len();
            for (node, neighbours) in graph.neighbours.iter().enumerate() {
                key.clear();
                key.push(i64::from(labels[last + node]));
                key.extend(
                    neighbours
                        .iter()
                        .map(|&neighbour| i64::from(labels[last + neighbour as usize])),
                );
                key[1..].sort_unstable();
                labels.push(numbering.number(&key[..]));
            }
        }
        features.push(tally(&mut labels));
    }
    features
}
