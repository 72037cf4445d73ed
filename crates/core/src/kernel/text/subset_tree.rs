//! The subset-tree kernel (Collins and Duffy, *Convolution kernels for natural language*, 2001).
//!
//! It counts the pairs of equal fragments, each weighed by decay^(its productions). A production is a node's label
//! with those of all its children. Over the pairs of nodes that have children,
//!
//! ```text
//! k = sum D(a, b),    D(a, b) = [same production] decay prod_c (1 + D(child c of a, child c of b))
//! ```
//!
//! Only the pairs with the same production are visited, as in Moschitti, *Making tree kernels practical* (2006).

use rustc_hash::FxHashMap;

use super::tree;
use crate::data::Texts;
use crate::error::Result;
use crate::kernel::numbering::Numbering;
use crate::kernel::pairwise::Pairwise;
use crate::numeric::{FAR_FROM_UNDERFLOW, roundings, sum};

/// The production of a leaf, which matches nothing.
const LEAF: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    production: u32,
    /// How many nodes of the tree with the same production come before it.
    rank: u32,
    first_child: u32,
    child_count: u32,
}

/// The nodes, each after its children, and the lists of children one after another.
struct Tree {
    nodes: Vec<Node>,
    children: Vec<u32>,
}

impl Tree {
    fn new(
        parsed: &[tree::Node],
        labels: &mut Numbering<String>,
        productions: &mut Numbering<Vec<u32>>,
    ) -> Self {
        let labels: Vec<u32> = parsed
            .iter()
            .map(|node| labels.number(node.label))
            .collect();
        let (mut nodes, mut children, mut met) =
            (Vec::new(), Vec::new(), FxHashMap::<u32, u32>::default());
        for (node, &label) in parsed.iter().zip(&labels) {
            let key: Vec<u32> = [label]
                .into_iter()
                .chain(node.children.iter().map(|&child| labels[child]))
                .collect();
            let production = if node.children.is_empty() {
                LEAF
            } else {
                productions.number(&key[..])
            };
            let rank = met.entry(production).or_default();
            let first_child = children.len() as u32;
            let child_count = node.children.len() as u32;
            nodes.push(Node {
                production,
                rank: *rank,
                first_child,
                child_count,
            });
            *rank += 1;
            children.extend(node.children.iter().map(|&child| child as u32));
        }
        Self { nodes, children }
    }

    fn children_of(&self, node: &Node) -> &[u32] {
        &self.children[node.first_child as usize..][..node.child_count as usize]
    }
}

pub struct SubsetTrees {
    trees: Vec<Tree>,
    decay: f64,
}

impl SubsetTrees {
    pub fn new(texts: &Texts, decay: f64) -> Result<Self> {
        let mut labels = Numbering::after(&[]);
        let mut productions = Numbering::after(&[]);
        let trees = texts.strings().iter().enumerate().map(|(i, text)| {
            let parsed = tree::parse(text).map_err(|error| error.at(texts.place(i)))?;
            Ok(Tree::new(&parsed, &mut labels, &mut productions))
        });
        Ok(Self {
            trees: trees.collect::<Result<_>>()?,
            decay,
        })
    }
}

impl Pairwise for SubsetTrees {
    fn len(&self) -> usize {
        self.trees.len()
    }

    /// No term is negative or below the decay. A D(a, b) has two roundings for each node below it, and then they are summed.
    fn error(&self, i: usize, j: usize, value: f64) -> f64 {
        let nodes = self.trees[i].nodes.len().min(self.trees[j].nodes.len());
        if self.decay < FAR_FROM_UNDERFLOW {
            f64::INFINITY
        } else {
            roundings(2 * nodes + 4) * value
        }
    }

    fn row(&self, i: usize, columns: &[usize], out: &mut [f64]) {
        let ours = &self.trees[i];
        let mut by_production = FxHashMap::<u32, Vec<Node>>::default();
        for node in ours.nodes.iter().filter(|node| node.production != LEAF) {
            by_production
                .entry(node.production)
                .or_default()
                .push(*node);
        }
        // D(a, b) is deltas[starts[b] + a.rank], for the pairs with the same production.
        let mut starts = Vec::new();
        let mut deltas = Vec::<f64>::new();
        for (entry, &j) in out.iter_mut().zip(columns) {
            let theirs = &self.trees[j];
            starts.clear();
            deltas.clear();
            for b in &theirs.nodes {
                starts.push(deltas.len());
                for a in by_production.get(&b.production).into_iter().flatten() {
                    let mut delta = self.decay;
                    for (&a_child, &b_child) in
                        ours.children_of(a).iter().zip(theirs.children_of(b))
                    {
                        let Node {
                            production, rank, ..
                        } = ours.nodes[a_child as usize];
                        if production != LEAF
                            && production == theirs.nodes[b_child as usize].production
                        {
                            delta *= 1.0 + deltas[starts[b_child as usize] + rank as usize];
                        }
                    }
                    deltas.push(delta);
                }
            }
            *entry = sum(deltas.iter().copied());
        }
    }
}
