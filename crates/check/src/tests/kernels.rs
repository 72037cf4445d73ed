//! The kernels against known values, and the features against the kernels.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::random::Random;
use crate::extensions::features::{Factors, FeatureMap};
use crate::shell::file::Proof;
use crate::trusted::big::Big;
use crate::trusted::interval::{End, Interval, sum};
use crate::trusted::kernel::Gram;
use crate::trusted::problem::Setting;

/// Its samples are x = (1, 2, 0), z = (3, -1, 0.5) and the zero vector.
fn setting(kernel: &Value) -> Setting {
    let file = json!({
        "format": "dualgap-proof", "version": 1, "kernel": kernel,
        "samples": {"width": 3, "dense": [[1, 2, 0], [3, -1, 0.5], [0, 0, 0]]},
        "problem": {"loss": "squared", "C": 1, "bias": false, "targets": [0, 0, 0]},
    });
    Proof::parse(file.to_string().as_bytes()).unwrap().setting
}

fn gram<T: End>(setting: &Setting) -> Gram<'_, T> {
    Gram::new(&setting.kernel, &setting.samples, &[0, 1, 2])
}

fn is_near<T: End>(found: &Interval<T>, expected: f64) -> bool {
    let Interval { lo, hi } = found.to_f64();
    (lo - expected).abs().max((hi - expected).abs()) <= 1e-13 * expected.abs() + 1e-300
}

fn given_features() -> Value {
    json!({"features": {"source": "bow", "rows": {"width": 9, "sparse": [[[2, 2], [8, 1]], [[0, 5], [8, 7]], []]}}})
}

#[test]
fn kernels_have_their_known_values() {
    // x.z = 1, |x|^2 = 5, |z|^2 = 10.25, and |x - z|^2 = 13.25. Each line has k(x, z) and k(x, 0).
    let (exp, cosine) = (f64::exp, 1.0 / 51.25f64.sqrt());
    for (kernel, with_z, with_zero) in [
        (json!("linear"), 1.0, 0.0),
        (
            json!({"poly": {"degree": 3, "gamma": 0.5, "coef0": 2}}),
            15.625,
            8.0,
        ),
        (
            json!({"poly_map": {"degree": 2, "gamma": 3, "coef0": 0}}),
            9.0,
            0.0,
        ),
        (json!({"rbf": {"gamma": 0.1}}), exp(-1.325), exp(-0.5)),
        (json!({"laplacian": {"gamma": 0.1}}), exp(-0.55), exp(-0.3)),
        (json!("cosine"), cosine, 0.0),
        (json!("circle"), 52.25, 0.0),
        (
            json!({"sigmoid": {"gamma": 0.75, "coef0": -1}}),
            (-0.25f64).tanh(),
            (-1f64).tanh(),
        ),
        (json!("quadratic_map"), 1.0 + 9.0 - 6.0 + 4.0, 0.0),
        (
            json!({"taylor_map": {"gamma": 0.25, "order": 2}}),
            exp(-3.8125) * 1.625,
            exp(-1.25),
        ),
        (given_features(), 7.0, 0.0),
        (
            json!({"matrix": {"source": "", "rows": [[9, 4, 2], [4, 9, 0], [2, 0, 9]]}}),
            4.0,
            2.0,
        ),
        (
            json!({"sum": ["linear", {"constant": 2}, "circle"]}),
            55.25,
            2.0,
        ),
        (
            json!({"product": [{"constant": 2}, "cosine", "circle"]}),
            104.5 * cosine,
            0.0,
        ),
        (
            json!({"power": {"of": "circle", "degree": 5}}),
            52.25f64.powi(5),
            0.0,
        ),
        (json!({"exp": "cosine"}), exp(cosine), 1.0),
        (
            json!({"normalize": {"sum": ["linear", {"constant": 1}]}}),
            2.0 / 67.5f64.sqrt(),
            1.0 / 6f64.sqrt(),
        ),
        (
            json!({"normalize": {"product": ["linear", "linear"]}}),
            1.0 / 51.25,
            0.0,
        ),
        (
            json!({"gaussian": {"of": "cosine", "gamma": 2}}),
            exp(4.0 * cosine - 4.0),
            exp(-2.0),
        ),
        (
            json!({"gaussian": {"of": {"sum": ["linear", {"constant": 7}]}, "gamma": 0.1}}),
            exp(-1.325),
            exp(-0.5),
        ),
    ] {
        let setting = setting(&kernel);
        let (coarse, fine) = (gram::<f64>(&setting), gram::<Big<256>>(&setting));
        for i in 0..3 {
            let own = fine.diagonal[i].to_f64().hi;
            assert!(
                is_near(&coarse.row(i)[i], own) && is_near(&coarse.row(i)[3], own),
                "{kernel}"
            );
        }
        for (j, expected) in [(1, with_z), (2, with_zero)] {
            assert!(
                is_near(&coarse.row(0)[j], expected) && is_near(&fine.row(j)[0], expected),
                "{kernel} at {j}"
            );
        }
    }
}

#[test]
fn features_multiply_to_their_kernels() {
    let mut random = Random(4);
    fn draw(random: &mut Random, depth: usize) -> Value {
        let number = [0.0, 0.3, 1.0, 2.5][random.below(4)];
        match random.below(if depth == 0 { 8 } else { 16 }) {
            0 => json!("linear"),
            1 => json!("cosine"),
            2 => json!("circle"),
            3 => json!("quadratic_map"),
            4 => {
                json!({"poly_map": {"degree": 1 + random.below(4), "gamma": 0.7, "coef0": number}})
            }
            5 => json!({"taylor_map": {"order": random.below(4), "gamma": number}}),
            6 => json!({"poly": {"degree": 1, "gamma": number, "coef0": 0.5}}),
            7 => given_features(),
            8 | 9 => {
                json!({"sum": [draw(random, depth - 1), {"constant": number}, draw(random, depth - 1)]})
            }
            10 => {
                json!({"sum": [{"exp": {"power": {"of": {"constant": number}, "degree": 2}}}, draw(random, depth - 1)]})
            }
            11 | 12 => json!({"product": [{"constant": number}, draw(random, depth - 1)]}),
            13 => json!({"power": {"of": draw(random, depth - 1), "degree": 1}}),
            _ => json!({"normalize": draw(random, depth - 1)}),
        }
    }
    for _ in 0..300 {
        let kernel = draw(&mut random, 3);
        let setting = setting(&kernel);
        let (form, gram) = (
            FeatureMap::<Big<128>>::explicit(&setting.kernel, &setting.samples).unwrap(),
            gram(&setting),
        );
        for (i, j) in [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2)] {
            let [x, z] = [i, j].map(|row| form.features(row, Factors::Kept));
            assert!(
                x.is_sorted_by(|a, b| a.0 < b.0) && x.iter().all(|entry| entry.0 < form.width()),
                "{kernel}"
            );
            assert!(x.len() as f64 <= form.size(i).0, "{kernel}");
            let z = BTreeMap::from_iter(z);
            let error =
                (sum(x.iter().filter_map(|(j, x)| Some(x * z.get(j)?))) - &gram.row(i)[j]).to_f64();
            assert!(
                -1e-25 < error.lo && error.lo <= 0.0 && 0.0 <= error.hi && error.hi < 1e-25,
                "{kernel}: {error:?}"
            );
        }
    }
}

#[test]
fn features_stand_in_their_documented_columns() {
    let scaled = json!({"product": [{"constant": 4}, "linear"]});
    for (kernel, expected) in [
        (json!("circle"), &[3.0, -1.0, 0.5, 10.25][..]),
        (
            json!("quadratic_map"),
            &[3.0, 9.0, -1.0, -3.0, 1.0, 0.5, 1.5, -0.5, 0.25],
        ),
        (
            json!({"sum": [scaled, {"constant": 9}]}),
            &[3.0, 6.0, -2.0, 1.0],
        ),
        (
            json!({"sum": [scaled, {"constant": 9}, "circle"]}),
            &[3.0, 6.0, 3.0, -2.0, -1.0, 1.0, 0.5, 0.0, 10.25],
        ),
    ] {
        let setting = setting(&kernel);
        let form = FeatureMap::<Big<128>>::explicit(&setting.kernel, &setting.samples).unwrap();
        let mut found = vec![0.0; form.width()];
        form.features(1, Factors::Kept)
            .into_iter()
            .for_each(|(j, value)| found[j] = value.to_f64().lo);
        assert_eq!(found, expected, "{kernel}");
    }
}
