//! "Certified" is a proof: the independent checker, in as many bits as it needs, agrees with every bound.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod drawn_problems;
mod known_failures;
mod saved_models;
mod testset;
mod ties;

use dualgap::nalgebra::DMatrix;
use dualgap::{Certificate, Dataset, Limits, Proof, Spec, builtin_backend};

fn labelled(rows: &[Vec<f64>], labels: impl IntoIterator<Item = f64>) -> Dataset {
    Dataset::from_rows(&DMatrix::from_fn(rows.len(), rows[0].len(), |i, j| {
        rows[i][j]
    }))
    .unwrap()
    .with_labels(labels)
    .unwrap()
}

fn alternating(rows: &[Vec<f64>]) -> Dataset {
    labelled(rows, (0..rows.len()).map(|i| [-1.0, 1.0][i % 2]))
}

#[track_caller]
fn assert_holds(proof: &Proof) {
    let report = dualgap_check::check_bytes(&proof.to_bytes().unwrap(), &|_| {}).unwrap();
    assert!(report.holds(), "{report}");
}

/// The certificate of a solve, once the checker has agreed with it.
#[track_caller]
fn checked(spec: &Spec, data: &Dataset, solver: &str) -> Certificate {
    let posed = spec.pose(data).unwrap();
    let outcome = posed
        .solve(&*builtin_backend(solver).unwrap(), &Limits::default())
        .unwrap();
    assert_holds(&posed.proof(outcome.certificate()).unwrap());
    outcome.certificate().clone()
}

/// Writes the JSON file `from` as `to`, with a change.
fn edited(
    scratch: &common::Scratch,
    from: &str,
    to: &str,
    change: impl FnOnce(&mut serde_json::Value),
) {
    let mut json = serde_json::from_slice(&std::fs::read(scratch.path(from)).unwrap()).unwrap();
    change(&mut json);
    scratch.file(to, json.to_string());
}
