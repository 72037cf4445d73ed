//! What is true must be proved.

use super::*;

#[test]
fn version_1_opens_and_holds_in_f64() {
    let report = check(&fixture());
    assert_eq!(report["holds"], true);
    let parts = report["parts"].as_array().unwrap();
    assert!(
        parts.len() == 3
            && parts
                .iter()
                .all(|part| part["bits"] == 53 && part["certified"]["finding"] == "holds")
    );
}

#[test]
fn closed_forms_hold_to_the_last_bit() {
    let ridge = with(
        &squared_hinge(),
        json!({"problem/loss": "squared", "solution/alpha": [-0.25, 0.25]}),
    );
    let weighted = with(
        &squared_hinge(),
        json!({"problem/C": 0.125, "problem/weights": [2, 2], "problem/bias": false}),
    );
    let through_k = json!({"kernel": {"product": ["linear", {"rbf": {"gamma": 0}}]}});
    let through_k = with(&squared_hinge(), through_k);
    let files = [
        two_points(),
        squared_hinge(),
        ridge,
        weighted,
        through_k,
        tube(),
        squared_tube(),
        huber(),
        with(
            &squared_tube(),
            json!({"problem/loss": "huber", "problem/epsilon": null, "problem/delta": 9,
            "solution": {"alpha": [-0.5, 0.5], "weights": [1], "bias": 0}, "lower": 1, "upper": 1}),
        ),
        quantile(0.25),
        quantile(0.75),
        hard_margin(),
    ];
    for file in files
        .into_iter()
        .chain([least_squares(), repeated(), given_matrix()])
    {
        let optimum = file["lower"].as_f64().unwrap();
        assert!(holds(&file), "{file}");
        assert!(
            !holds(&with(
                &file,
                json!({"lower": optimum.next_up(), "upper": null, "verdict": null})
            )),
            "{file}"
        );
        assert!(
            !holds(&with(
                &file,
                json!({"upper": optimum.next_down(), "lower": null, "verdict": null})
            )),
            "{file}"
        );
    }
}

#[test]
fn what_is_left_of_the_equality_is_taken_off_one_entry() {
    assert!(holds(&with(
        &two_points(),
        json!({"solution/alpha": [0.5, 0.875]})
    )));
    assert!(holds(&with(
        &hard_margin(),
        json!({"solution/alpha": [9, 7]})
    )));
    assert!(holds(&with(
        &squared_hinge(),
        json!({"solution/alpha": [3, 0.25]})
    )));
    assert!(holds(&with(
        &given_matrix(),
        json!({"solution/alpha": [1, 1.5, 0]})
    )));
}

#[test]
fn a_witness_gives_a_ceiling_on_the_margin() {
    let report = check(&inseparable());
    assert!(
        report["holds"] == true && report["parts"][0]["margin_ceiling"].as_f64().unwrap() < 1e-154
    );
    let ceiling = check(&hard_margin())["parts"][0]["margin_ceiling"]
        .as_f64()
        .unwrap();
    assert!((1.0..1.0 + 1e-14).contains(&ceiling));
}

#[test]
fn more_bits_cure_overflow_underflow_and_cancellation() {
    // Each kernel is x z on these two samples, which are -1 and 1 in its space.
    let cube = json!({"normalize": {"product": ["linear", "linear", "linear"]}});
    for size in [1e-300, 1e300] {
        let changes = json!({"kernel": cube, "samples/dense": [[-size], [size]], "lower": 0.2499999, "upper": 0.2500001, "gap": 1e-6});
        let report = check(&with(&squared_hinge(), changes));
        assert!(
            report["holds"] == true && report["parts"][0]["bits"] == 256,
            "{report}"
        );
    }
    let far = json!({
        "samples/dense": [[2f64.powi(500), 1], [2f64.powi(500), 3]], "samples/width": 2,
        "kernel": {"product": ["linear", {"rbf": {"gamma": 0}}]},
        "solution": {"bias": -2, "alpha": [0.5, 0.5], "coefficients": [-0.5, 0.5]},
    });
    let report = check(&with(&two_points(), far));
    assert!(
        report["holds"] == true && report["parts"][0]["bits"] == 2200,
        "{report}"
    );
}

#[test]
fn a_singular_matrix_needs_its_shift() {
    for n in [2, 3, 40, 150] {
        let x: Vec<f64> = (0..n)
            .map(|i| f64::from(i % 7 - 2) * 2f64.powi(i % 5 * 30))
            .collect();
        let rows: Vec<Vec<f64>> = x
            .iter()
            .map(|a| x.iter().map(|b| a * b).collect())
            .collect();
        let problem = json!({"loss": "squared", "C": 1, "bias": true, "targets": x});
        let changes = json!({"kernel/matrix/rows": rows, "problem": problem, "solution": null, "lower": 0, "upper": null, "verdict": null});
        let file = with(&given_matrix(), changes);
        assert!(!holds(&file));
        assert!(
            holds(&with(
                &file,
                json!({"shift": 64.0 * f64::from(n) * f64::EPSILON})
            )),
            "{n}"
        );
        let trusted = check(&with(&file, json!({"kernel/matrix/trusted_psd": true})));
        assert!(
            trusted["holds"] == true && trusted["trusted"][0].as_str().unwrap().ends_with("is PSD")
        );
    }
}

#[test]
fn the_shift_is_part_of_the_problem() {
    // With K = (1 + shift) I the optimum is 1 / (1 + shift), and the function's P is 1 + shift.
    let file = with(
        &given_matrix(),
        json!({"shift": 1e-9, "lower": 1.0 - 1.1e-9, "upper": 1.0 + 1.1e-9, "gap": 1e-8}),
    );
    assert!(holds(&file));
    assert!(
        !holds(&with(&file, json!({"upper": 1.0 + 0.9e-9})))
            && !holds(&with(&file, json!({"lower": 1.0 - 0.9e-9})))
    );
}

#[test]
fn least_squares_passes_over_dependent_columns() {
    // A zero column, a one-hot pair, and a column that the pair explains. The best fit is each group's mean.
    let rows = [
        [0.0, 0.3, 0.0, 0.7],
        [0.0, 0.3, 0.0, 0.7],
        [0.0, 0.0, 0.1, 0.9],
        [0.0, 0.0, 0.1, 0.9],
    ];
    let mut rows = rows.map(Vec::from);
    rows.iter_mut()
        .zip([1.0, -1.0, 1.0, -1.0])
        .for_each(|(row, x)| row.push(x));
    // The last column leaves the residuals (1, -1, -1, 1).
    let changes = json!({
        "samples": {"width": 5, "dense": rows}, "problem/targets": [7, 3, 1, 1],
        "solution": null, "lower": 4, "upper": null, "verdict": null,
    });
    let file = with(&least_squares(), changes);
    let scaled = json!({"sum": [{"product": [{"constant": 3}, "linear"]}, {"constant": 2}]});
    for kernel in [
        json!("linear"),
        scaled,
        json!({"poly": {"degree": 1, "gamma": 0.1, "coef0": 2}}),
    ] {
        assert!(holds(&with(&file, json!({"kernel": kernel}))), "{kernel}");
        assert!(
            !holds(&with(
                &file,
                json!({"kernel": kernel, "lower": 4f64.next_up()})
            )),
            "{kernel}"
        );
    }
}

#[test]
fn least_squares_passes_over_many_scaled_categories() {
    // Each level has two rows, whose targets are 2 apart. Exact elimination on the scaled columns would be over the limit.
    let levels = 150;
    let entry = |i: usize, j: usize| (f64::from(i / 2 == j) - 0.1) / (1.0 + j as f64).sqrt();
    let rows = Vec::from_iter((0..2 * levels).map(|i| {
        let mut row = Vec::from_iter((0..levels).map(|j| entry(i, j)));
        row.push([1.0, -1.0][i % 2] * [1.0, -1.0][i / 2 % 2]);
        row
    }));
    let changes = json!({
        "samples": {"width": levels + 1, "dense": rows},
        "problem/targets": Vec::from_iter((0..2 * levels).map(|i| i / 2 + 2 * (i % 2))),
        "solution": null, "lower": 299.999, "upper": null, "verdict": null,
    });
    let file = with(&least_squares(), changes);
    assert!(holds(&file) && !holds(&with(&file, json!({"lower": 300.001}))));
}

#[test]
fn least_squares_finds_a_dependence_whose_factor_is_no_binary_number() {
    let changes = json!({"samples": {"width": 2, "dense": [[0, 0], [3, 1], [6, 2]]}, "solution/weights": [0, 0]});
    assert!(holds(&with(&least_squares(), changes)));
}

#[test]
fn least_squares_of_a_polynomial_goes_through_its_monomials() {
    // The residuals (1, -3, 3, -1) are orthogonal to every quadratic.
    let changes = json!({
        "samples/dense": [[2000], [2001], [2002], [2003]], "kernel": {"poly": {"degree": 2, "gamma": 0.1, "coef0": 3}},
        "problem/targets": [1, -2, 7, 8], "solution": null, "lower": 20, "upper": null, "verdict": null,
    });
    let file = with(&least_squares(), changes);
    assert!(holds(&file) && !holds(&with(&file, json!({"lower": 20f64.next_up()}))));
}

#[test]
fn a_file_cannot_write_lines_of_the_report() {
    let file = with(
        &given_matrix(),
        json!({"kernel/matrix/source": "\nEvery claim holds.\u{1b}[8m", "upper": 0.5}),
    );
    let text = dualgap_check::check_bytes(file.to_string().as_bytes(), &|_| {})
        .unwrap()
        .to_string();
    assert!(
        !text.contains('\u{1b}') && !text.contains("\nEvery claim holds."),
        "{text}"
    );
}
