//! Each kernel against the product of its features, listed one by one.

use std::collections::BTreeMap;

use nalgebra::DMatrix;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::structures::{self, Graph, Tree};
use crate::support::*;

type Features = Vec<(String, f64)>;

fn products(features: &[Features]) -> DMatrix<f64> {
    let total = |features: &Features| {
        let mut totals = BTreeMap::new();
        features
            .iter()
            .for_each(|(name, weight)| *totals.entry(name.clone()).or_insert(0.0) += weight);
        totals
    };
    let totals: Vec<BTreeMap<String, f64>> = features.iter().map(total).collect();
    let product = |i: usize, j: usize| {
        totals[i]
            .iter()
            .filter_map(|(name, a)| Some(a * totals[j].get(name)?))
            .sum()
    };
    DMatrix::from_fn(features.len(), features.len(), product)
}

/// On all samples at once, and on the last ones as new rows, which have features that training never met.
fn assert_kernel<T>(
    kernel: &str,
    samples: &[T],
    dataset: impl Fn(&[T]) -> dualgap::Dataset,
    features: impl Fn(&T) -> Features,
) {
    let expected = products(&samples.iter().map(features).collect::<Vec<_>>());
    assert_close(&values(kernel, &dataset(samples)), &expected, 1e-13);
    let (train, new) = (dataset(&samples[..2]), dataset(&samples[2..]));
    let near = DMatrix::from_fn(samples.len() - 2, 2, |i, j| {
        (-0.01 * (expected[(i + 2, i + 2)] + expected[(j, j)] - 2.0 * expected[(i + 2, j)])).exp()
    });
    assert_close(
        &gram(&format!("gaussian({kernel}, gamma=0.01)"), &train)
            .against(&new)
            .unwrap(),
        &near,
        1e-11,
    );
}

fn subsequences(text: &str, length: u32, decay: f64) -> Features {
    let characters: Vec<char> = text.chars().collect();
    let feature = |picked: u32| {
        let letters = (0..characters.len())
            .filter(|k| picked >> k & 1 == 1)
            .map(|k| characters[k])
            .collect();
        (
            letters,
            decay.powi((32 - picked.leading_zeros() - picked.trailing_zeros()) as i32),
        )
    };
    (0..1u32 << characters.len())
        .filter(|picked| picked.count_ones() == length)
        .map(feature)
        .collect()
}

/// Those that start at the root. Each production weighs sqrt(decay), so that a pair of them weighs decay.
fn rooted_fragments(tree: &Tree, decay: f64) -> Features {
    let mut fragments = vec![(format!("({}", tree.label), decay.sqrt())];
    for child in &tree.children {
        let mut choices = rooted_fragments(child, decay);
        choices.push((child.label.to_string(), 1.0));
        let longer = |(start, a): &(String, f64)| {
            choices
                .iter()
                .map(|(more, b)| (format!("{start} {more}"), a * b))
                .collect::<Features>()
        };
        fragments = fragments.iter().flat_map(longer).collect();
    }
    fragments
        .into_iter()
        .filter(|_| !tree.children.is_empty())
        .map(|(text, weight)| (text + ")", weight))
        .collect()
}

fn fragments(tree: &Tree, decay: f64) -> Features {
    rooted_fragments(tree, decay)
        .into_iter()
        .chain(
            tree.children
                .iter()
                .flat_map(|child| fragments(child, decay)),
        )
        .collect()
}

/// The tree of all walks of this depth from a node, with its branches in order.
fn unfolding(graph: &Graph, node: usize, depth: usize) -> String {
    let neighbours = graph
        .edges
        .iter()
        .filter(|&&(a, b)| depth > 0 && (a == node || b == node))
        .map(|(a, b)| a + b - node);
    let mut branches: Vec<String> = neighbours
        .map(|other| unfolding(graph, other, depth - 1))
        .collect();
    branches.sort();
    format!("({depth}:{}{})", graph.labels[node], branches.concat())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn bag_of_words(documents in vec("([ab]{1,2}[ ,.] |É |é ){0,8}", 4..8)) {
        assert_kernel("bow", &documents, texts, |text| {
            text.split([' ', ',', '.']).filter(|word| !word.is_empty()).map(|word| (word.to_lowercase(), 1.0)).collect()
        });
    }

    #[test]
    fn spectrum(strings in vec("[abé]{0,10}", 4..8), length in 1..5usize) {
        assert_kernel(&format!("spectrum(length={length})"), &strings, texts, |text| {
            text.chars().collect::<Vec<_>>().windows(length).map(|window| (window.iter().collect(), 1.0)).collect()
        });
    }

    #[test]
    fn subsequence(strings in vec("[abé]{0,8}", 4..12), length in 1..5u32, decay in 0.1..=1.0) {
        let kernel = format!("subsequence(length={length}, decay={decay})");
        assert_kernel(&kernel, &strings, texts, |text| subsequences(text, length, decay));
    }

    #[test]
    fn subset_tree(trees in vec(structures::tree(), 4..8), decay in 0.1..=1.0) {
        let dataset = |trees: &[Tree]| texts(&trees.iter().map(Tree::to_string).collect::<Vec<_>>());
        assert_kernel(&format!("subset_tree(decay={decay})"), &trees, dataset, |tree| fragments(tree, decay));
    }

    #[test]
    fn weisfeiler_lehman(graphs in vec(structures::graph(), 4..7), iterations in 0..4usize) {
        assert_kernel(&format!("wl(iterations={iterations})"), &graphs, structures::dataset, |graph| {
            let at = |node| (0..=iterations).map(move |depth| (unfolding(graph, node, depth), 1.0));
            (0..graph.labels.len()).flat_map(at).collect()
        });
    }
}

#[test]
fn the_example_of_lodhi_and_others() {
    let pair = texts(&["science is organized knowledge", "wisdom is organized life"]);
    for (length, published) in [(2, 0.580), (3, 0.478), (4, 0.439), (5, 0.406), (6, 0.370)] {
        let value = values(
            &format!("normalize(subsequence(length={length}, decay=0.5))"),
            &pair,
        )[(0, 1)];
        assert!((value - published).abs() < 1e-3, "length {length}: {value}");
    }
}

#[test]
fn a_tree_may_be_written_in_three_ways() {
    // Four fragments start at NP, and one at each of D and N.
    let trees = texts(&[
        "(NP (D the) (N apple))",
        "(NP(D(the))(N(apple)))",
        "( (NP (D the)\n  (N apple)) )",
    ]);
    assert_eq!(
        values("subset_tree(decay=1)", &trees),
        DMatrix::repeat(3, 3, 6.0)
    );
}

#[test]
fn words_are_found_in_any_script() {
    let documents = texts(&["Ἀθῆναι, МОСКВА; don't 3.5!", "москва don't 3.5 don"]);
    assert_eq!(values("bow", &documents), matrix![4.0, 3.0; 3.0, 4.0]);
    assert_eq!(values("bow(lowercase=false)", &documents)[(0, 1)], 2.0);
    assert_eq!(
        values("bow", &texts(&["Caf\u{e9}", "cafe\u{301}"]))[(0, 1)],
        1.0
    );
}
