//! Each instruction set against plain scalar code. The products are tested as kernels, in `gram`.

use super::*;

fn for_each_set(check: impl Fn(Isa)) {
    let sets = Isa::available();
    for missing in ["avx2", "avx512", "neon"]
        .into_iter()
        .filter(|&name| sets.iter().all(|set| set.name() != name))
    {
        println!("skipped {missing}: this CPU lacks it");
    }
    sets.into_iter().for_each(check);
}

fn wave<T: Real>(len: usize, phase: f64) -> Vec<T> {
    (0..len)
        .map(|i| T::of((i as f64 * 1.7 + phase).sin()))
        .collect()
}

#[test]
fn every_operation_of_a_register_equals_its_scalar_twin() {
    struct Operations<T>(Vec<T>, Vec<T>);
    impl<T: Real> Routine<T> for Operations<T> {
        type Output = (usize, [[T; WIDEST]; 9]);

        #[inline(always)]
        fn run<V: Lanes<T>>(self) -> Self::Output {
            let (a, b, two) = (V::load(&self.0), V::load(&self.1), V::splat(T::of(2.0)));
            let shifted = a.add(V::splat(T::ROUNDER)).low_bits_as_exponent();
            let results = [
                a.add(b),
                a.sub(b),
                a.mul(b),
                a.div(b),
                a.max(b),
                a.min(b),
                a.mul_add(two, b),
                a.if_above(b, two, a),
                shifted,
            ];
            let mut spilled = [[T::ZERO; WIDEST]; 9];
            for (lanes, result) in spilled.iter_mut().zip(results) {
                *lanes = result.spill();
            }
            (V::COUNT, spilled)
        }
    }
    fn check<T: Real>(isa: Isa) {
        let (a, b) = (wave::<T>(WIDEST, 0.3), wave::<T>(WIDEST, 2.0));
        let (count, results) = isa.run(Operations(a.clone(), b.clone()));
        for (lane, (a, b)) in a.into_iter().zip(b).enumerate().take(count) {
            let (low, high, chosen) = if a > b { (b, a, T::of(2.0)) } else { (a, b, a) };
            let expected = [
                a + b,
                a - b,
                a * b,
                a / b,
                high,
                low,
                a + a + b,
                chosen,
                T::of(a.get().round().exp2()),
            ];
            assert_eq!(results.map(|lanes| lanes[lane]), expected, "{isa:?}");
        }
    }
    for_each_set(check::<f32>);
    for_each_set(check::<f64>);
}

#[test]
#[cfg(target_arch = "aarch64")]
fn every_arm_cpu_has_neon() {
    assert_eq!(Isa::available().last().map(|set| set.name()), Some("neon"));
}

#[test]
fn the_greatest_and_the_least_beside_a_nan_are_the_second_operand() {
    struct Extremes(f64, f64);
    impl<T: Real> Routine<T> for Extremes {
        type Output = [f64; 2];

        #[inline(always)]
        fn run<V: Lanes<T>>(self) -> [f64; 2] {
            let (a, b) = (V::splat(T::of(self.0)), V::splat(T::of(self.1)));
            [a.max(b).spill()[0].get(), a.min(b).spill()[0].get()]
        }
    }
    fn check<T: Real>(isa: Isa) {
        assert_eq!(
            isa.run::<T, _>(Extremes(f64::NAN, 3.0)),
            [3.0; 2],
            "{isa:?}"
        );
        assert!(
            isa.run::<T, _>(Extremes(3.0, f64::NAN))
                .iter()
                .all(|x| x.is_nan()),
            "{isa:?}"
        );
    }
    for_each_set(check::<f32>);
    for_each_set(check::<f64>);
}

#[test]
fn exp_is_within_a_few_roundings_of_the_library() {
    fn check<T: Real>(isa: Isa) {
        let reach = -T::LEAST_EXPONENT / 3.0;
        let distances: Vec<T> = (0..4112)
            .map(|i| T::of((f64::from(i) / 4112.0).powi(3) * reach))
            .collect();
        let mut values = distances.clone();
        isa.run(Gaussian {
            gamma: 1.0,
            values: &mut values,
        });
        for (d, value) in distances.into_iter().map(T::get).zip(values) {
            assert!(
                (value.get() / (-d).exp() - 1.0).abs() <= (2.0 + d) * T::EPSILON,
                "{isa:?} at {d}"
            );
        }
    }
    for_each_set(check::<f32>);
    for_each_set(check::<f64>);
}

#[test]
fn tanh_is_within_its_bound_of_double_double() {
    let points = Vec::from_iter(
        (1..3000).map(|k| (f64::from(k) / 1000.0).powi(3) * f64::from(k % 2 * 2 - 1)),
    );
    for_each_set(|isa| {
        let mut values = points.clone();
        isa.run(Tanh {
            values: &mut values,
        });
        for (&x, value) in points.iter().zip(values) {
            let grown = WideBall::from(2.0 * x).exp();
            // This is (tanh x - value) (e^2x + 1), which needs no division.
            let off = (grown - 1.0 - (grown + 1.0) * value).magnitude();
            assert!(
                off <= Tanh::ERROR * value.abs() * (grown + 1.0).lower(),
                "{isa:?} at {x}"
            );
        }
        let mut ends = [0.0, 1e-200, -1e300, f64::INFINITY, f64::NAN];
        isa.run(Tanh { values: &mut ends });
        assert!((ends[1] / 1e-200 - 1.0).abs() <= Tanh::ERROR && ends[4].is_nan());
        assert_eq!([ends[0], ends[2], ends[3]], [0.0, -1.0, 1.0]);
    });
}

#[test]
fn exp_is_exact_at_both_ends() {
    for_each_set(|isa| {
        let mut values = [0.0, -1e-9, 800.0, f64::INFINITY].repeat(4);
        isa.run(Gaussian {
            gamma: 1.0,
            values: &mut values,
        });
        assert_eq!(values, [1.0, 1.0, 0.0, 0.0].repeat(4));
    });
}

#[test]
fn reductions_equal_plain_loops() {
    for_each_set(|isa| {
        let (block, vector, factors) = (
            wave::<f64>(7 * 64, 0.0),
            wave::<f64>(64, 1.0),
            wave::<f64>(7, 2.0),
        );
        let rows: Vec<&[f64]> = block.chunks(64).collect();
        let (mut dots, mut sums) = ([[0.0; 2]; 7], vec![1.0; 64]);
        isa.run(RowDots {
            block: &block,
            is_signed: true,
            vector: [&vector, &Vec::from_iter(vector.iter().map(|c| c.abs()))],
            out: &mut dots,
        });
        let (mut turned, mut magnitudes) = (vec![1.0; 64], vec![1.0; 64]);
        isa.run(ColumnDots {
            block: &block,
            is_signed: true,
            factors: &factors,
            sums: &mut turned,
            magnitudes: &mut magnitudes,
        });
        for j in 0..64 {
            let terms = rows.iter().zip(&factors).map(|(row, c)| row[j] * c);
            assert!((turned[j] - 1.0 - sum(terms.clone())).abs() < 1e-14);
            assert!((magnitudes[j] - 1.0 - sum(terms.map(f64::abs))).abs() < 1e-14);
        }
        isa.run(Combine {
            rows: &rows,
            factors: &factors,
            sums: &mut sums,
        });
        for (row, [value, magnitude]) in rows.iter().zip(dots) {
            let terms = row.iter().zip(&vector).map(|(k, c)| k * c);
            assert!(
                (value - sum(terms.clone())).abs() < 1e-13
                    && (magnitude - sum(terms.map(f64::abs))).abs() < 1e-13
            );
        }
        for (j, total) in sums.into_iter().enumerate() {
            assert!(
                (total - 1.0 - sum(rows.iter().zip(&factors).map(|(row, c)| row[j] * c))).abs()
                    < 1e-14
            );
        }
    });
}

#[test]
fn bytes_add_one_by_one_even_where_they_spell_a_nan() {
    struct Added([f32; WIDEST], [f32; WIDEST]);
    impl Routine<f32> for Added {
        type Output = (usize, [f32; WIDEST]);

        #[inline(always)]
        fn run<V: Lanes<f32>>(self) -> Self::Output {
            (
                V::COUNT,
                V::load(&self.0).add_bytes(V::load(&self.1)).spill(),
            )
        }
    }
    let a: [u8; 64] = std::array::from_fn(|k| {
        if k < 4 {
            [1, 0, 0x80, 0x7f][k]
        } else {
            (37 * k) as u8
        }
    });
    let b: [u8; 64] = std::array::from_fn(|k| 255 - k as u8);
    for_each_set(|isa| {
        let (count, sums) = isa.run(Added(bytemuck::cast(a), bytemuck::cast(b)));
        let sums: [u8; 64] = bytemuck::cast(sums);
        assert!(
            (0..4 * count).all(|k| sums[k] == a[k].wrapping_add(b[k])),
            "{isa:?}"
        );
    });
}

#[test]
fn the_decay_of_every_byte_is_the_librarys_exp() {
    struct Every(Decay<f32>);
    impl Routine<f32> for Every {
        type Output = [f32; 256];

        #[inline(always)]
        fn run<V: Lanes<f32>>(self) -> [f32; 256] {
            let (bytes, mut values) = (Vec::from_iter(0..=u8::MAX), [f32::NAN; 256]);
            self.0.at::<V>(&bytes, &mut values);
            values
        }
    }
    for_each_set(|isa| {
        let rates = [0.0, 0.003, 0.09, 1.0, 30.0, f64::MAX];
        for (rate, greatest) in rates
            .into_iter()
            .flat_map(|rate| [63, 64, 255].map(|greatest| (rate, greatest)))
        {
            let values = isa.run(Every(Decay::new(rate, greatest, isa)));
            for (d, &value) in values[..=usize::from(greatest)].iter().enumerate() {
                let expected = (-rate * d as f64).exp();
                assert!(
                    (f64::from(value) - expected).abs() <= 3e-7 * expected + 1e-11,
                    "{isa:?} {rate} {d}"
                );
                assert!(!value.is_subnormal());
            }
        }
    });
}
