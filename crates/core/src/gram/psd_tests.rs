//! The check before a solve, on matrices whose eigenvalues are known.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::psd::{Finding, settle};
use super::{Definiteness, Gram, StoredGram, Symmetric};
use crate::numeric::Ball;

fn given(len: usize, entry: impl Fn(usize, usize) -> f64) -> Arc<dyn Gram> {
    let values = (0..len * len).map(|k| entry(k / len, k % len)).collect();
    Arc::new(StoredGram::new(len, values, Definiteness::Unproven))
}

/// Of rank 2.
fn wave(i: usize, j: usize) -> f64 {
    (i as f64 - j as f64).cos()
}

/// The matrix, its shift, its least eigenvalue, and whether its diagonal was raised.
fn proved(gram: &Arc<dyn Gram>) -> (StoredGram, f64, f64, bool) {
    let Finding::Proved(matrix) = settle(gram, true, false).unwrap() else {
        panic!("it is not proved");
    };
    let Definiteness::Checked {
        shift,
        least_eigenvalue,
        is_raised,
        ..
    } = matrix.definiteness()
    else {
        panic!("it is not marked");
    };
    (matrix, shift, least_eigenvalue, is_raised)
}

#[test]
fn only_a_singular_matrix_is_shifted() {
    let steps = |i: usize, j: usize| i.min(j) as f64 + 1.0;
    assert_eq!(proved(&given(300, steps)).1, 0.0);
    for singular in [
        given(300, wave),
        given(300, |i, j| steps(i.min(280), j.min(280))),
        given(300, |i, j| if i.min(j) == 0 { 0.0 } else { wave(i, j) }),
    ] {
        let (_, shift, least, is_raised) = proved(&singular);
        assert!(
            0.0 < shift && shift < 300.0 * 2e-13 && !is_raised,
            "{shift}"
        );
        assert!(least.abs() < 1e-13, "{least}");
    }
}

#[test]
fn a_slightly_negative_eigenvalue_is_found_without_the_spectrum() {
    // The constant vector has the eigenvalue -2e-9, since a whole number of periods is orthogonal to it.
    let periodic =
        |i: usize, j: usize| (std::f64::consts::TAU * (i as f64 - j as f64) / 200.0).cos();
    let (_, shift, least, _) = proved(&given(200, |i, j| periodic(i, j) - 1e-11));
    assert!(
        (2e-9..1.3e-8).contains(&shift) && (-2.001e-9..-1e-9).contains(&least),
        "{shift} {least}"
    );
}

#[test]
fn an_indefinite_matrix_ends_at_its_first_witness() {
    /// min(i, j) + 1, whose pivots are 1, with 3 less at one place of its diagonal. It counts what is read.
    struct Steps(usize, AtomicUsize);
    impl Gram for Steps {
        fn len(&self) -> usize {
            20_000
        }

        fn block(&self, _: &[usize], _: &[usize], _: &mut [f64]) {
            unreachable!("a proof takes enclosures")
        }

        fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
            self.1.fetch_add(out.len(), Ordering::Relaxed);
            for (k, entry) in out.iter_mut().enumerate() {
                let (i, j) = (rows[k / columns.len()], columns[k % columns.len()]);
                *entry =
                    (i.min(j) as f64 + 1.1 - 3.0 * f64::from((i, j) == (self.0, self.0))).into();
            }
        }

        fn definiteness(&self) -> Definiteness {
            Definiteness::Unproven
        }
    }
    for (bad, most_read) in [(40, 130 * 130), (300, 530 * 530)] {
        let steps = Arc::new(Steps(bad, AtomicUsize::new(0)));
        let Finding::Indefinite(witness, None) =
            settle(&(steps.clone() as _), true, false).unwrap()
        else {
            panic!("there is no witness");
        };
        // It is the difference of two neighbours, whose v'Kv is the pivot's -2, over its length.
        assert!(
            witness.rows == bad + 1 && (witness.value + 1.0).abs() < 0.05,
            "{witness:?}"
        );
        assert!(steps.1.load(Ordering::Relaxed) <= most_read);
    }
    let hidden = given(4, |i, j| {
        [
            [1e17, 0.0, 0.0, 0.0],
            [0.0, 1.0, 0.9, 0.1],
            [0.0, 0.9, 1.0, 0.9],
            [0.0, 0.1, 0.9, 1.0],
        ][i][j]
    });
    assert!(matches!(
        settle(&hidden, true, false),
        Ok(Finding::Indefinite(..))
    ));
    let hollow = given(2, |i, j| f64::from(i + j > 0));
    assert!(matches!(settle(&hollow, true, false), Ok(Finding::Open(_))));
    let skewed = given(300, |i, j| {
        wave(i, j) + 1e-8 * f64::from((i, j) == (290, 7))
    });
    assert!(
        matches!(settle(&skewed, true, false), Ok(Finding::Asymmetric(pair)) if (pair.row, pair.column) == (7, 290))
    );
}

#[test]
fn a_matrix_in_f32_is_raised_by_about_its_rounding() {
    let len = 250;
    let rounded = |i: usize, j: usize| f64::from((wave(i, j) + 2e-8 * f64::from(i > j)) as f32);
    let (matrix, shift, _, is_raised) = proved(&given(len, rounded));
    let values = (0..len * len).map(|k| rounded(k / len, k % len)).collect();
    let least = *Symmetric::part_of(len, values)
        .eigenvalues()
        .unwrap()
        .last()
        .unwrap();
    assert!(
        is_raised && -least < shift && shift < 1e-5,
        "{least} {shift}"
    );
    let own = matrix.enclose_closely(9, 9).narrow();
    assert!(own.mid == 1.0 + shift && own.radius < 1e-15 && matrix.diagonal()[9] == own.mid);

    let is_refuted = |gram, allows_singles| {
        matches!(
            settle(&gram, allows_singles, false),
            Ok(Finding::Indefinite(..))
        )
    };
    let symmetric = |i: usize, j: usize| rounded(i.min(j), i.max(j));
    assert!(is_refuted(given(len, symmetric), false));
    assert!(
        is_refuted(given(len, |i, j| symmetric(i, j) * 1.1), true),
        "these are no numbers of f32"
    );
    assert!(is_refuted(
        given(len, |i, j| f64::from((wave(i, j) - 1e-5) as f32)),
        true
    ));
}
