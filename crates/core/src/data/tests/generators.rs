use super::*;
use crate::data::{Generator, generate};

fn drawn(expression: &str, seed: u64) -> Vec<Vec<f64>> {
    rows(&generate(&expression.parse().unwrap(), seed).unwrap())
}

/// The share of the rows that a rule gets wrong. Odd rows are the positive ones.
fn error_of(expression: &str, is_positive: impl Fn(&[f64]) -> bool) -> f64 {
    let rows = drawn(expression, 1);
    rows.iter()
        .enumerate()
        .filter(|(i, row)| is_positive(row) != (i % 2 == 1))
        .count() as f64
        / rows.len() as f64
}

fn squared_norm(x: &[f64]) -> f64 {
    x.iter().map(|value| value * value).sum()
}

#[test]
fn the_overlap_of_the_gaussians_is_their_bayes_error() {
    for overlap in [0.02, 0.25] {
        let error = error_of(
            &format!("gaussians(rows=40000, dimension=5, overlap={overlap})"),
            |x| x.iter().sum::<f64>() > 0.0,
        );
        assert!(
            (error - overlap).abs() < 3.0 * (overlap / 40_000.0_f64).sqrt(),
            "{error}"
        );
    }
}

#[test]
fn the_skin_of_the_orange_has_the_books_bayes_error() {
    // Table 12.2 of The Elements of Statistical Learning gives 0.029.
    let error = error_of("orange(rows=40000, noise_features=6)", |x| {
        (9.0..=16.0).contains(&squared_norm(&x[..4]))
    });
    assert!((error - 0.029).abs() < 0.0025, "{error}");
    assert_eq!(drawn("orange(noise_features=6)", 0)[0].len(), 10);
}

#[test]
fn without_noise_each_shape_is_exact() {
    assert_eq!(
        error_of("circles(noise=0, dimension=3)", |x| (squared_norm(x)
            - 0.25)
            .abs()
            < 1e-12),
        0.0
    );
    assert_eq!(
        error_of("moons(noise=0)", |x| (squared_norm(&[
            x[0] - 1.0,
            x[1] - 0.5
        ]) - 1.0)
            .abs()
            < 1e-12),
        0.0
    );
    assert_eq!(
        error_of("checkerboard(cells=2)", |x| (x[0] < 0.5) != (x[1] < 0.5)),
        0.0
    );
}

#[test]
fn rows_depend_on_the_seed_and_not_on_threads_or_their_number() {
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let many = drawn("moons(rows=20000)", 3);
    assert_eq!(
        many[..9000],
        one_thread.install(|| drawn("moons(rows=9000)", 3))
    );
    assert_eq!(many[..200], drawn("moons(seed=3)", 8));
    assert_ne!(many[0], drawn("moons", 4)[0]);
    assert_ne!(many[0], many[4096]);
}

#[test]
fn expressions_are_checked_and_written_back() {
    assert_eq!(
        " circles( noise=0.1, rows=1e3 )"
            .parse::<Generator>()
            .unwrap()
            .to_string(),
        "circles(rows=1000)"
    );
    for (text, cause) in [
        ("circle", "did you mean"),
        ("orange(cells=2)", "cells"),
        ("moons(rows=2.5)", "whole"),
        ("moons(rows", "closed"),
        ("gaussians(overlap=nan)", "Bayes"),
    ] {
        assert_refused(text.parse::<Generator>(), &[cause]);
    }
    assert_refused(
        generate(&"gaussians(rows=1e8, dimension=1e5)".parse().unwrap(), 0),
        &["limit"],
    );
}
