//! The bounds of the proof's quicker passes, against double-double.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::gram::{self, Product};
use crate::numeric::Packing;
use crate::vectors::Vectors;
use crate::{Stop, Threads};

const POLYNOMIAL: Shape = Shape::Polynomial {
    degree: 3,
    gamma: 0.3,
    coef0: 0.5,
};

fn drawn(len: usize, width: usize, mut value: impl FnMut(&mut ChaCha8Rng) -> f64) -> Vectors {
    let mut random = ChaCha8Rng::seed_from_u64(width as u64);
    let mut values = Vec::from_iter((0..len * width).map(|_| value(&mut random)));
    values.copy_within(..width, width);
    Vectors::dense(len, width, values)
}

fn pixel(random: &mut ChaCha8Rng) -> f64 {
    f64::from(random.random_range(-200..=255).max(0))
}

#[test]
fn values_that_are_summed_in_integers_are_within_their_bounds() {
    let all = Vec::from_iter(0..70);
    for (x, has_levels) in [
        (drawn(70, 35, |random| pixel(random) / 255.0), true),
        (
            drawn(70, 300, |random| pixel(random) * 1e-3).to_sparse(),
            true,
        ),
        (
            drawn(70, 200, |random| -0.3 * f64::from(random.random_bool(0.3))),
            false,
        ),
    ] {
        let gaussians = [1e-4, 0.1, 30.0].map(|gamma| Shape::Gaussian { gamma });
        for shape in gaussians.into_iter().chain([Shape::Linear, POLYNOMIAL]) {
            let gram = VectorGram::new(Arc::new(x.clone()), shape);
            let truth = Vec::from_iter((0..70 * 66).map(|k| gram.enclose_closely(k / 66, k % 66)));
            for isa in Isa::available() {
                // A matrix keeps the packing that it is first asked for.
                let gram = VectorGram::new(Arc::new(x.clone()), shape);
                let panel = Panel::for_proofs(&gram, &all[..66], isa);
                let is_counted = matches!(panel.engine, Engine::Levels(..) | Engine::Indicator(..));
                assert_eq!(is_counted, !has_levels || isa.packing().is_some());
                panel.sweep_with_errors(
                    &gram,
                    &all,
                    &mut Scratch::default(),
                    |first, block, errors| {
                        assert_eq!(block.len(), errors.len() * panel.stride());
                        for ((i, values), error) in
                            (first..).zip(block.chunks(panel.stride())).zip(errors)
                        {
                            for (j, &value) in values[..66].iter().enumerate() {
                                let bound =
                                    error.relative * value.abs() + error.absolute * gram.sizes()[j];
                                assert!(
                                    (truth[i * 66 + j] - value).magnitude() <= bound,
                                    "{shape:?} {isa:?} ({i}, {j})"
                                );
                                assert!(
                                    !is_counted
                                        || bound <= 1e-13 * gram.sizes()[i] * gram.sizes()[j]
                                );
                            }
                        }
                    },
                );
            }
        }
    }
}

#[test]
fn the_widest_rows_of_bytes_do_not_overflow() {
    let width = 1 << 15;
    let mut values = [vec![255.0; width], vec![0.0; width]].concat();
    values[width] = 1.0;
    let x = Arc::new(Vectors::dense(2, width, values));
    let packings = |isa| [Packing::Bytes, Packing::Words].map(|packing| (isa, packing));
    for (isa, packing) in Isa::available().into_iter().flat_map(packings) {
        let levels = Levels::of(&x, packing).unwrap();
        let whole = 65025.0 * width as f64;
        let distance = whole - 65025.0 + 254.0 * 254.0;
        for (has_distances, expected) in [
            (false, [whole, 255.0, 255.0, 1.0]),
            (true, [0.0, distance, distance, 0.0]),
        ] {
            let mut out = [0.0; 128];
            let panel = LevelPanel::new(&levels, &[0, 1], has_distances, isa);
            panel.fill(&[0, 1], &mut RowBuffers::default(), &mut out);
            assert_eq!([&out[..2], &out[panel.stride()..][..2]].concat(), expected);
        }
    }
}

#[test]
fn only_whole_multiples_up_to_255_are_levels() {
    let is_close = |change: fn(f64) -> f64, last: f64| {
        let mut values = Vec::from_iter((0..200 * 40).map(|k| change(f64::from(k % 256))));
        values[7999] = last;
        Levels::of(&Vectors::dense(200, 40, values), Packing::Bytes).map(|levels| levels.is_close)
    };
    assert_eq!(is_close(|k| k / 255.0, 1.0), Some(true));
    assert_eq!(is_close(|k| k / 255.0, 1.0 - 1e-15), Some(false));
    assert_eq!(is_close(|k| f64::from(k as f32 / 255.0), 1.0), Some(false));
    for last in [256.0, -1.0, 1.5, 1e-300, 2.00001] {
        assert_eq!(is_close(|k| k, last), None, "{last}");
    }
}

#[test]
fn values_in_f32_are_within_their_bounds() {
    let all = Vec::from_iter(0..30);
    for (width, offset, gamma) in [
        (1, 0.0, 20.0),
        (9, 1e6, 0.3),
        (130, 5.0, 0.01),
        (700, 0.0, 0.004),
    ] {
        let x = drawn(30, width, |random| offset + random.random_range(-1.0..1.0));
        let gram = VectorGram::new(Arc::new(x), Shape::Gaussian { gamma });
        for isa in Isa::available() {
            let panel = Rough::of(&gram).unwrap().panel(&all[..20], isa).unwrap();
            panel.sweep(&all, &mut Scratch::default(), |first, block| {
                for (i, values) in (first..).zip(block.chunks(panel.stride())) {
                    let error = panel.row_error(i);
                    assert!(error.relative < 1e-4, "{width}: {}", error.relative);
                    for (j, value) in values[..20]
                        .iter()
                        .map(|&value| f64::from(value))
                        .enumerate()
                    {
                        let off = (gram.enclose_closely(i, j) - value).magnitude();
                        assert!(
                            off <= error.relative * value + error.absolute,
                            "{width} {isa:?} ({i}, {j})"
                        );
                    }
                }
            });
        }
    }
}

/// At every `step`-th row. Returns the greatest error over its magnitude there.
fn assert_encloses(
    found: &Product,
    gram: &VectorGram,
    [rows, columns]: [&[usize]; 2],
    vector: &[f64],
    step: usize,
) -> f64 {
    let some = Vec::from_iter(rows.iter().copied().step_by(step));
    let close = gram::products_closely(gram, &some, columns, &[vector])
        .unwrap()
        .remove(0);
    let mut widest = 0.0_f64;
    for (k, place) in (0..rows.len()).step_by(step).enumerate() {
        let off = (found.values[place] - close.values[k]).abs();
        assert!(
            off <= found.errors[place] + close.errors[k],
            "row {place}: {off:e}"
        );
        widest = widest.max(found.errors[place] / found.magnitudes[place]);
    }
    widest
}

#[test]
fn a_product_in_f32_is_within_its_bound_or_has_none() {
    let mut x = drawn(1400, 5, |random| {
        random.random_range(-1.0..1.0_f64).powi(3) * 3.0
    })
    .values()
    .to_vec();
    x[5 * 1399] = 300.0;
    let gram = VectorGram::new(
        Arc::new(Vectors::dense(1400, 5, x)),
        Shape::Gaussian { gamma: 0.2 },
    );
    let (columns, rows) = (Vec::from_iter(0..1100), Vec::from_iter(1100..1400));
    for size in [1.0, 1e-44, 1e38] {
        let vector = Vec::from_iter(columns.iter().map(|&j| size * (j as f64).sin()));
        let found = gram::rough_product(&Stop::new(), &gram, &rows, &columns, &vector)
            .unwrap()
            .unwrap();
        let widest = assert_encloses(&found, &gram, [&rows, &columns], &vector, 11);
        assert!(size != 1.0 || widest < 2e-5, "{widest}");
        assert_eq!(found.errors[299], f64::INFINITY);
    }
    assert!(
        gram::rough_product(&Stop::new(), &gram, &columns, &rows, &[1.0; 300])
            .unwrap()
            .is_none()
    );
}

/// The lists overlap in part, in different orders and with repeats, and are long enough for both widths of panel.
#[test]
fn a_product_that_mirrors_its_values_is_within_its_bound_on_any_number_of_threads() {
    let plain = drawn(2600, 3, |random| random.random_range(-2.0..2.0));
    let ones = drawn(2600, 12, |random| f64::from(random.random_bool(0.3)));
    for (x, shape, len) in [
        (&plain, Shape::Gaussian { gamma: 0.7 }, 2500),
        (&plain.to_sparse(), POLYNOMIAL, 700),
        (&ones, Shape::Gaussian { gamma: 0.2 }, 600),
    ] {
        let gram = VectorGram::new(Arc::new(x.clone()), shape);
        let rows = Vec::from_iter((0..len).rev().chain([300, 301]));
        let columns = Vec::from_iter((0..len).map(|k| 70 + k * 11 % len).chain([70, 81]));
        let vectors = [1.0, 1e5]
            .map(|size| Vec::from_iter((0..len + 2).map(|k| size * (k as f64 + size).sin())));
        let on = |threads: usize| {
            let product = || {
                gram::products_until(
                    &Stop::new(),
                    &gram,
                    &rows,
                    &columns,
                    &[&vectors[0], &vectors[1]],
                )
            };
            Threads::new(threads, &Stop::new())
                .unwrap()
                .run(product)
                .unwrap()
        };
        for ((found, again), vector) in on(1).iter().zip(on(3)).zip(&vectors) {
            assert_eq!(
                (&found.values, &found.errors),
                (&again.values, &again.errors)
            );
            assert!(assert_encloses(found, &gram, [&rows, &columns], vector, 83) < 1e-12);
            let plain = gram::apply(&gram, &rows, &columns, vector);
            assert!(
                (0..rows.len())
                    .all(|k| (plain[k] - found.values[k]).abs() <= 1e-13 * found.magnitudes[k])
            );
        }
    }
}
