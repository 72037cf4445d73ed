//! What is malformed or oversized is refused, with its cause.

use super::*;

fn refusal(bytes: &[u8]) -> String {
    dualgap_check::check_bytes(bytes, &|_| panic!("work has started"))
        .unwrap_err()
        .to_string()
}

fn is_refused(file: &Value, changes: Value, cause: &str) {
    let message = refusal(with(file, changes.clone()).to_string().as_bytes());
    assert!(message.contains(cause), "{changes}: {message}");
}

#[test]
fn a_loss_has_its_own_parameter_and_no_other() {
    for file in [squared_tube(), huber(), quantile(0.25)] {
        is_refused(&file, json!({"version": 2}), "needs version 3");
        is_refused(&file, json!({"problem/C": "inf"}), "must be finite");
        for key in ["epsilon", "delta", "quantile"] {
            let (path, name) = (format!("problem/{key}"), format!("`{key}`"));
            is_refused(&file, json!({&path: -0.5}), &name);
            let other = file["problem"][key].is_null().then_some(0.5);
            is_refused(&file, json!({&path: other}), &name);
        }
    }
    is_refused(
        &quantile(0.25),
        json!({"problem/quantile": 1.5}),
        "from 0 to 1",
    );
    let with_nu = json!({"problem/kind": "nu-svr", "problem/nu": 0.5});
    is_refused(&huber(), with_nu, "nu-SVR has");
}

#[test]
fn malformed_files_are_refused() {
    let poly =
        |degree: u32, coef0: f64| json!({"poly": {"degree": degree, "gamma": 1, "coef0": coef0}});
    for (changes, cause) in [
        (json!({"format": "other"}), "`format`"),
        (json!({"version": 4, "new": 1}), "version 4"),
        (json!({"version": 2, "origin": {}}), "needs version 3"),
        (json!({"uper": 1}), "unknown field `uper`"),
        (json!({"problem/mu": 1}), "unknown field `mu`"),
        (json!({"verdict": "Certified"}), "unknown variant"),
        (json!({"gap": null}), "needs a `gap`"),
        (json!({"gap": -1}), "negative"),
        (json!({"problem": null}), "either a `problem`"),
        (json!({"problem/C": 0}), "above 0"),
        (json!({"problem/C": "1"}), "a number or"),
        (json!({"problem/epsilon": 0.1}), "`epsilon`"),
        (json!({"problem/targets": [0, 1]}), "-1 and 1"),
        (json!({"problem/targets": [1]}), "1 entries for 2 rows"),
        (json!({"problem/weights": [1, -1]}), "negative"),
        (json!({"problem/weights": [0, 0]}), "no row"),
        (json!({"problem/bias": false}), "has a bias"),
        (json!({"solution": null}), "needs a function"),
        (json!({"solution/alpha": [0.5, null]}), "invalid type: null"),
        (json!({"solution/coefficients": [1, 1]}), "both"),
        (
            json!({"solution/weights": [1, 0]}),
            "2 entries for 1 features",
        ),
        (json!({"solution/weight_columns": [1]}), "below 1"),
        (json!({"samples": null}), "needs `samples`"),
        (json!({"samples/dense": []}), "no rows"),
        (json!({"samples/dense/1": [3, 0]}), "row 1 has 2 values"),
        (
            json!({"samples": {"width": 2, "sparse": [[], [[1, 1], [1, 2]]]}}),
            "must rise",
        ),
        (json!({"kernel": poly(2, 1.0)}), "explicit features"),
        (json!({"kernel": poly(1, -1.0)}), "break PSD"),
        (json!({"kernel": poly(0, 1.0)}), "degree"),
        (
            json!({"kernel": {"sum": ["linear", {"constant": -1e-300}]}}),
            "break PSD",
        ),
        (
            json!({"kernel": {"gaussian": {"of": "linear", "gamma": -1}}}),
            "break PSD",
        ),
        (json!({"kernel": {"product": []}}), "empty"),
        (
            json!({"kernel": {"matrix": {"source": "", "rows": [[1]]}}}),
            "differ",
        ),
        (
            json!({"kernel": {"matrix": {"source": "", "rows": [[1, 0], [1]]}}}),
            "not square",
        ),
        (json!({"shift": 1e-9}), "by construction"),
    ] {
        is_refused(&two_points(), changes, cause);
    }
    is_refused(&given_matrix(), json!({"shift": 1.4e-5}), "`shift`");
    let sigmoid = json!({"kernel": {"sigmoid": {"gamma": 1, "coef0": 0}}, "shift": 1.1e-6});
    is_refused(&two_points(), sigmoid, "`shift`");
    is_refused(&tube(), json!({"problem/C": "inf"}), "finite");
    is_refused(
        &least_squares(),
        json!({"solution/alpha": [0, 0, 0]}),
        "no `alpha`",
    );
    is_refused(&fixture(), json!({"parts/0/rows/0": 1}), "distinct");
    is_refused(&fixture(), json!({"parts/0/rows/0": 30}), "below 30");
    is_refused(&fixture(), json!({"lower": 1e9}), "either a `problem`");
    is_refused(&fixture(), json!({"parts": []}), "either a `problem`");

    let text = two_points().to_string();
    assert!(refusal(text.replacen('{', "{\"upper\":0,", 1).as_bytes()).contains("duplicate field"));
    assert!(
        refusal(text.replace("\"upper\":0.5", "\"upper\":1e999").as_bytes())
            .contains("out of range")
    );
    assert!(refusal(text.repeat(2).as_bytes()).contains("trailing"));
    assert!(refusal(b"").contains("EOF"));
    assert!(refusal(format!("\"{}\"", "é".repeat(9999)).as_bytes()).len() < 1000);
}

#[test]
fn oversized_files_are_refused_before_the_work() {
    let file = with(&two_points(), json!({"solution": {"coefficients": [1, 1]}}));
    is_refused(
        &file,
        json!({"kernel": {"sum": vec!["linear"; 1024]}}),
        "1024 nodes",
    );
    is_refused(
        &file,
        json!({"kernel": {"power": {"of": "linear", "degree": 1001}}}),
        "1001",
    );
    is_refused(&file, json!({"samples/width": 1u64 << 32}), "u32");
    let map = json!({"poly_map": {"degree": 1000, "gamma": 1, "coef0": 1}});
    is_refused(
        &file,
        json!({"kernel": map, "samples": {"width": 3, "dense": [[1, 2, 3], [4, 5, 6]]}}),
        "over the limit",
    );
    let many = |n: usize, kernel: Value| json!({"kernel": kernel, "samples/dense": vec![[1]; n], "problem/targets": vec![1; n], "solution/coefficients": vec![1; n]});
    is_refused(
        &file,
        many(10_001, json!({"sigmoid": {"gamma": 1, "coef0": 0}})),
        "10,000 rows",
    );
    is_refused(
        &file,
        many(
            60_000,
            json!({"sum": vec![json!({"rbf": {"gamma": 1}}); 1000]}),
        ),
        "steps",
    );
    let deep = format!(
        "{}\"linear\"{}",
        "{\"exp\":".repeat(100_000),
        "}".repeat(100_000)
    );
    assert!(
        refusal(file.to_string().replace("\"linear\"", &deep).as_bytes())
            .contains("recursion limit")
    );
    assert!(refusal(&[b'{'; 2_500_001]).contains("objects"));

    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("huge.json");
    std::fs::File::create(&path)
        .unwrap()
        .set_len((1 << 31) + 1)
        .unwrap();
    let message = dualgap_check::check_path(&path, &|_| {})
        .unwrap_err()
        .to_string();
    std::fs::remove_file(path).unwrap();
    assert!(message.contains("2 GiB"));
}

/// The seeded twin of the fuzz target.
#[test]
fn mutated_files_never_panic() {
    let kernel = json!({"normalize": {"sum": ["circle", {"taylor_map": {"gamma": 1, "order": 2}}, {"exp": {"constant": 1}}]}});
    let nested = with(&squared_hinge(), json!({"kernel": kernel}));
    let gaussian = with(
        &nested,
        json!({"kernel": {"gaussian": {"of": {"exp": kernel}, "gamma": 1}}}),
    );
    let seeds = [
        two_points(),
        tube(),
        inseparable(),
        least_squares(),
        repeated(),
        given_matrix(),
        nested,
        gaussian,
    ];
    let tokens = [
        "0",
        "-1",
        "2",
        "1e308",
        "-1e308",
        "5e-324",
        "0.1",
        "4294967295",
        "null",
        "[]",
        "{}",
        "\"inf\"",
        ",",
        "",
    ];
    let mut state = 1u64;
    let mut below = |end: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % end
    };
    let mut counts = [0; 3];
    for _ in 0..4000 {
        let mut text = seeds[below(seeds.len())].to_string();
        for _ in 0..=below(2) {
            let is_numeric = |c: char| c.is_ascii_digit() || ".-".contains(c);
            let from = below(text.len());
            let start = from
                + if below(8) == 0 {
                    0
                } else {
                    text[from..].find(is_numeric).unwrap_or(0)
                };
            let length = text[start..].find(|c| !is_numeric(c)).unwrap_or(0).max(1);
            text.replace_range(start..start + length, tokens[below(tokens.len())]);
        }
        let report = dualgap_check::check_bytes(text.as_bytes(), &|_| {});
        counts[report.map_or(2, |report| {
            usize::from(!report.to_string().contains("Every claim holds"))
        })] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}
