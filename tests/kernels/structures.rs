//! Small random trees and graphs.

use std::fmt::{self, Display, Write};

use dualgap::Dataset;
use proptest::collection::vec;
use proptest::prelude::*;

#[derive(Debug, Clone)]
pub struct Tree {
    pub label: char,
    pub children: Vec<Tree>,
}

impl Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let children: String = self
            .children
            .iter()
            .map(|child| format!(" {child}"))
            .collect();
        write!(formatter, "({}{children})", self.label)
    }
}

/// Leaves and inner nodes share their labels, as they do in dependency trees.
pub fn tree() -> impl Strategy<Value = Tree> {
    let label = || proptest::char::range('A', 'B');
    let node = |(label, children)| Tree { label, children };
    (label(), Just(Vec::new()))
        .prop_map(node)
        .prop_recursive(4, 12, 2, move |child| {
            (label(), vec(child, 1..3)).prop_map(node)
        })
}

#[derive(Debug, Clone)]
pub struct Graph {
    pub labels: Vec<i8>,
    pub edges: Vec<(usize, usize)>,
}

pub fn graph() -> impl Strategy<Value = Graph> {
    (vec(-1..2i8, 2..7), vec(proptest::bool::weighted(0.4), 15)).prop_map(|(labels, joined)| {
        let pairs = (0..labels.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let edges = pairs
            .zip(joined)
            .filter(|&(pair, joined)| joined || pair == (1, 0))
            .map(|(pair, _)| pair)
            .collect();
        Graph { labels, edges }
    })
}

/// By way of a folder in TU format.
pub fn dataset(graphs: &[Graph]) -> Dataset {
    let ([mut edges, mut owners, mut classes, mut labels], mut first) =
        (<[String; 4]>::default(), 1);
    for (k, graph) in graphs.iter().enumerate() {
        for (a, b) in graph.edges.iter().map(|(a, b)| (first + a, first + b)) {
            writeln!(edges, "{a}, {b}\n{b}, {a}").unwrap();
        }
        for label in &graph.labels {
            writeln!(owners, "{}", k + 1)
                .and(writeln!(labels, "{label}"))
                .unwrap();
        }
        writeln!(classes, "{}", k % 2).unwrap();
        first += graph.labels.len();
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("A", edges),
        ("graph_indicator", owners),
        ("graph_labels", classes),
        ("node_labels", labels),
    ] {
        std::fs::write(folder.path().join(format!("G_{name}.txt")), text).unwrap();
    }
    Dataset::read(folder.path()).unwrap()
}
