//! Every engine, precision and instruction set against the kernels' definitions.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::gram::{self, VectorGram};
use crate::vectors::Vectors;

const SHAPES: [Shape; 4] = [
    Shape::Linear,
    Shape::Polynomial {
        degree: 5,
        gamma: 0.1,
        coef0: 1.0,
    },
    Shape::Gaussian { gamma: 0.05 },
    Shape::Gaussian { gamma: 9.0 },
];

/// Later features are rarer, so that a sparse panel has both kinds. Odd rows lie near their neighbour.
fn samples(len: usize, width: usize, density: f64, shift: f64) -> Vectors {
    let mut random = ChaCha8Rng::seed_from_u64(width as u64);
    let mut values = vec![0.0; len * width];
    for at in 0..values.len() {
        let (i, j) = (at / width, at % width);
        values[at] = match i % 2 {
            1 if values[at - width] != 0.0 => values[at - width] + random.random_range(-0.05..0.05),
            0 if random.random::<f64>() < density * (width - j) as f64 / width as f64 => {
                shift + random.random_range(-1.0..1.0)
            }
            _ => 0.0,
        };
    }
    Vectors::dense(len, width, values)
}

/// The value, and the size that its rounding error is relative to.
fn by_definition(shape: Shape, x: &[f64], z: &[f64]) -> (f64, f64) {
    let total = |term: fn(f64, f64) -> f64| x.iter().zip(z).map(|(&x, &z)| term(x, z)).sum::<f64>();
    let (dot, size) = (total(|x, z| x * z), total(|x, z| (x * z).abs()));
    match shape {
        Shape::Linear => (dot, size),
        Shape::Polynomial {
            degree,
            gamma,
            coef0,
        } => (
            (gamma * dot + coef0).powi(degree as i32),
            (gamma * size + coef0).powi(degree as i32),
        ),
        Shape::Gaussian { gamma } => ((-gamma * total(|x, z| (x - z) * (x - z))).exp(), 1.0),
    }
}

/// What a value's error usually is, which is far below its bound.
fn usual_roundings<T: Real>(panel: &Panel<T>) -> f64 {
    match &panel.engine {
        Engine::Dense(_, Shape::Polynomial { degree, .. })
        | Engine::Sparse(_, Shape::Polynomial { degree, .. })
        | Engine::Indicator(_, Shape::Polynomial { degree, .. }) => f64::from(*degree),
        Engine::Dense(panel, Shape::Gaussian { .. }) => {
            1.0 + panel.spread().map_or(4.0, |spread| 2.0 * spread)
        }
        Engine::Sparse(panel, Shape::Gaussian { .. }) => {
            1.0 + 2.0 * panel.spread.unwrap_or(0.0).min(2.0 * common::NEAR)
        }
        _ => 1.0,
    }
}

fn check<T: Real>(dense: &Vectors, shape: Shape, columns: &[usize]) {
    let rows: Vec<usize> = (0..dense.len()).collect();
    for (stored, isa) in [dense.clone(), dense.to_sparse()]
        .iter()
        .flat_map(|x| Isa::available().into_iter().map(move |isa| (x, isa)))
    {
        let gram = VectorGram::new(Arc::new(stored.clone()), shape);
        let panel = Panel::<T>::with_isa(&gram, columns, isa);
        let mut seen = 0;
        panel.sweep(&rows, &mut Scratch::default(), |first, block| {
            for (i, row) in (first..).zip(block.chunks(panel.stride())) {
                for (&j, value) in columns.iter().zip(row) {
                    let (expected, size) =
                        by_definition(shape, dense.row(i).values, dense.row(j).values);
                    let error = (value.get() - expected).abs();
                    assert!(
                        error <= 8.0 * usual_roundings(&panel) * T::EPSILON * size,
                        "{shape:?} {isa:?} ({i}, {j}): {error:e}"
                    );
                }
                seen += 1;
            }
        });
        assert_eq!(seen, rows.len());
    }
}

#[test]
fn panels_equal_the_definitions() {
    for (width, density) in [(1, 9.0), (7, 9.0), (33, 1.2), (40, 0.3), (300, 0.05)] {
        let x = samples(71, width, density, 0.0);
        for (shape, columns) in SHAPES
            .into_iter()
            .flat_map(|shape| [(shape, (0..70).rev().collect()), (shape, vec![4])])
        {
            check::<f64>(&x, shape, &columns);
            check::<f32>(&x, shape, &columns);
        }
    }
}

#[test]
fn the_gaussian_stays_accurate_far_from_the_origin() {
    let columns: Vec<usize> = (0..40).collect();
    for density in [99.0, 1.2, 0.2] {
        check::<f64>(
            &samples(40, 20, density, 1e8),
            Shape::Gaussian { gamma: 1.0 },
            &columns,
        );
    }
}

#[test]
fn a_product_is_within_its_estimated_error_and_ignores_other_rows() {
    for density in [9.0, 0.3] {
        let (x, shape) = (
            samples(700, 12, density, 0.0),
            Shape::Gaussian { gamma: 0.5 },
        );
        let gram = VectorGram::new(Arc::new(x.clone()), shape);
        let all: Vec<usize> = (0..x.len()).collect();
        let coefficients: Vec<f64> = all.iter().map(|&i| (i as f64).cos()).collect();
        let product =
            gram::products_until(&crate::Stop::new(), &gram, &all, &all, &[&coefficients])
                .unwrap()
                .remove(0);
        let applied = gram::apply(&gram, &all, &all, &coefficients);
        for i in (0..x.len()).step_by(37) {
            let terms = all.iter().map(|&j| {
                coefficients[j] * by_definition(shape, x.row(i).values, x.row(j).values).0
            });
            assert!((product.values[i] - crate::numeric::sum(terms)).abs() <= product.errors[i]);
            assert_eq!(gram::apply(&gram, &[i], &all, &coefficients), [applied[i]]);
        }
    }
}

/// Every engine and mode, on every instruction set, against double-double.
#[test]
fn the_a_priori_errors_hold() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(5);
    for (width, filled, offset, spread) in [
        (3, 1.0, 0.0, 1.0),
        (300, 1.0, 1e4, 0.1),
        (5, 1.0, 1e6, 4.0),
        (200, 0.1, 0.0, 0.5),
        (60, 0.2, 9.0, 0.1),
    ] {
        let mut values: Vec<f64> = (0..24 * width)
            .map(|_| {
                (offset + spread * random.random::<f64>()) * f64::from(random.random_bool(filled))
            })
            .collect();
        values.copy_within(..width, width);
        values[width] += 1e-7;
        let dense = crate::vectors::Vectors::dense(24, width, values);
        let (vectors, all) = (
            std::sync::Arc::new(if filled < 1.0 {
                dense.to_sparse()
            } else {
                dense
            }),
            (0..24).collect::<Vec<_>>(),
        );
        for shape in [
            Shape::Linear,
            Shape::Polynomial {
                degree: 5,
                gamma: 0.3,
                coef0: 1.0,
            },
            Shape::Gaussian { gamma: 0.7 },
            Shape::Gaussian { gamma: 30.0 },
        ] {
            let gram = crate::gram::VectorGram::new(vectors.clone(), shape);
            for isa in Isa::available() {
                let panel = Panel::with_isa(&gram, &all[..20], isa);
                panel.sweep_with_errors(
                    &gram,
                    &all,
                    &mut Scratch::default(),
                    |first, block, errors| {
                        for ((i, values), error) in
                            (first..).zip(block.chunks(panel.stride())).zip(errors)
                        {
                            for (j, &value) in values[..20].iter().enumerate() {
                                let bound =
                                    error.relative * value.abs() + error.absolute * gram.sizes()[j];
                                let off = gram.enclose_closely(i, j) - value;
                                assert!(
                                    off.magnitude() <= bound.max(1e-300),
                                    "{shape:?}, {width}, {}: {off:?}",
                                    isa.name()
                                );
                                assert!(
                                    bound <= 1e-9 * gram.sizes()[i] * gram.sizes()[j],
                                    "{shape:?}, {width}: {bound}"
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
fn rows_of_one_value_are_counted() {
    for (width, value) in [(3, 1.0), (300, -0.3), (400, 0.1)] {
        let ones = samples(40, width, 0.9, 0.0)
            .values()
            .iter()
            .map(|&x| if x > 0.0 { value } else { 0.0 })
            .collect();
        let ones = Vectors::dense(40, width, ones);
        assert!(Indicators::of(&ones).is_some());
        for (shape, len) in SHAPES.into_iter().zip([1, 70, 300, 512]) {
            check::<f32>(
                &ones,
                shape,
                &(0..len).map(|k| k * 7 % 40).collect::<Vec<_>>(),
            );
        }
    }
    assert!(
        Indicators::of(&Vectors::dense(1, 128, vec![1.0; 128])).is_none(),
        "a distance could overflow"
    );
    assert!(Indicators::of(&Vectors::dense(2, 1, vec![1.0, 2.0])).is_none());
}

#[test]
fn a_product_that_is_close_on_its_support_is_the_plain_one_elsewhere() {
    let (gram, rows) = (
        VectorGram::new(Arc::new(samples(200, 4, 1.0, 0.0)), SHAPES[2]),
        Vec::from_iter(0..200),
    );
    for len in [1, 64, 150] {
        // The last column repeats the first, as a dual point's correction does.
        let columns: Vec<usize> = (0..len).chain([0]).map(|k| k * 7 % 200).collect();
        let vectors = [1e6, 1e-9]
            .map(|size| Vec::from_iter((0..=len).map(|k| size * (k as f64 + size).sin())));
        let vectors = vectors.each_ref().map(Vec::as_slice);
        let found =
            gram::products_closely_on_support(&crate::Stop::new(), &gram, &columns, &vectors)
                .unwrap();
        for (found, close) in found
            .iter()
            .zip(gram::products_closely(&gram, &rows, &columns, &vectors).unwrap())
        {
            for &i in &rows {
                assert!(
                    (found.values[i] - close.values[i]).abs() <= found.errors[i] + close.errors[i]
                );
                assert!(found.errors[i] <= 1.01 * close.errors[i] || !columns.contains(&i));
            }
        }
    }
}
