//! Small data sets, whose labels alternate between -1 and 1, and short ways to their matrices and answers.

use std::ops::Range;

use dualgap::{Dataset, GramMatrix, Limits, Outcome, Spec, Verdict, builtin_backend};
use nalgebra::DMatrix;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::NamedTempFile;

pub const GAP: f64 = 1e-8;

/// Rows end at `;`.
macro_rules! matrix {
    ($($($entry:expr),+);+) => {{
        let rows = [$([$($entry),+]),+];
        nalgebra::DMatrix::<f64>::from_row_slice(rows.len(), rows[0].len(), rows.as_flattened())
    }};
}
pub(crate) use matrix;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Rows of one to three features. Many entries are zero, so that zero rows and repeated rows turn up.
pub fn points(rows: Range<usize>) -> impl Strategy<Value = DMatrix<f64>> {
    (rows, 1..4usize).prop_flat_map(|(rows, columns)| {
        vec(prop_oneof![1 => Just(0.0), 3 => -1.0..1.0], rows * columns).prop_map(
            move |mut entries| {
                entries[0] = 0.75;
                DMatrix::from_vec(rows, columns, entries)
            },
        )
    })
}

fn label(row: usize) -> i32 {
    [-1, 1][row % 2]
}

pub fn vectors(x: &DMatrix<f64>) -> Dataset {
    Dataset::from_rows(x)
        .unwrap()
        .with_labels((0..x.nrows()).map(label))
        .unwrap()
}

/// By way of a LIBSVM file.
pub fn sparse_vectors(x: &DMatrix<f64>) -> Dataset {
    let line = |i: usize| {
        let stored = (0..x.ncols()).filter(|&j| x[(i, j)] != 0.0 || i + j == 0);
        format!(
            "{}{}\n",
            label(i),
            stored
                .map(|j| format!(" {}:{:e}", j + 1, x[(i, j)]))
                .collect::<String>()
        )
    };
    Dataset::read(scratch_file(&(0..x.nrows()).map(line).collect::<String>()).path()).unwrap()
}

pub fn texts(texts: &[impl AsRef<str>]) -> Dataset {
    Dataset::from_texts(texts.iter().map(AsRef::as_ref))
        .with_labels((0..texts.len()).map(label))
        .unwrap()
}

pub fn scratch_file(content: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

pub fn spec(kernel: &str) -> Spec {
    Spec::new(kernel.parse().unwrap())
}

pub fn gram(kernel: &str, data: &Dataset) -> GramMatrix {
    GramMatrix::new(&spec(kernel), data).unwrap()
}

pub fn values(kernel: &str, data: &Dataset) -> DMatrix<f64> {
    gram(kernel, data).values().unwrap()
}

pub fn solved(spec: &Spec, data: &Dataset, backend: &str) -> Outcome {
    let mut limits = Limits::default();
    limits.gap = GAP;
    spec.pose(data)
        .unwrap()
        .solve(&*builtin_backend(backend).unwrap(), &limits)
        .unwrap()
}

#[track_caller]
pub fn certified(spec: &Spec, data: &Dataset) -> Outcome {
    let outcome = solved(spec, data, "clarabel-dual");
    assert_eq!(outcome.certificate().verdict(), Verdict::Certified);
    outcome
}

/// Within `tolerance` of the greatest entry, or of 1.
#[track_caller]
pub fn assert_close(computed: &DMatrix<f64>, expected: &DMatrix<f64>, tolerance: f64) {
    let allowed = tolerance * expected.amax().max(1.0);
    assert!(
        (computed - expected)
            .iter()
            .all(|error| error.abs() <= allowed),
        "{computed} is not {expected}"
    );
}
