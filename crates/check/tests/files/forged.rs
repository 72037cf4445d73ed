//! Each file here is a true one with one thing wrong.

use super::*;

pub fn is_caught(file: &Value, changes: Value, reason: &str) {
    assert!(holds(file), "{file}");
    let report = check(&with(file, changes.clone()));
    assert!(
        report["holds"] == false && report.to_string().contains(reason),
        "{changes}: {report}"
    );
}

#[test]
fn forged_files_do_not_hold() {
    let (greater, short) = ("P is greater", "gives at most");
    let real = fixture();
    let scaled = |path: &str, factor: f64| json!({path: real.pointer(&format!("/{path}")).unwrap().as_f64().unwrap() * factor});
    is_caught(&real, scaled("parts/0/upper", 1.0 - 1e-11), greater);
    is_caught(&real, scaled("parts/2/lower", 1.0 + 1e-11), "\"lower\":{");
    is_caught(&real, scaled("parts/1/solution/bias", 1.001), greater);
    is_caught(&real, scaled("parts/2/problem/C", 1.001), greater);
    is_caught(&real, scaled("parts/2/problem/C", 0.999), "outside its box");
    is_caught(&real, scaled("parts/1/problem/targets/0", -1.0), greater);
    is_caught(&real, scaled("kernel/rbf/gamma", 1.001), greater);
    is_caught(&real, scaled("samples/dense/0/0", 2.0), greater);
    is_caught(
        &real,
        json!({"kernel": {"laplacian": {"gamma": 0.5}}}),
        greater,
    );
    is_caught(&real, json!({"parts/0/rows/0": 29}), greater);
    is_caught(&real, json!({"parts/2/gap": 1e-15}), "further apart");
    is_caught(&real, json!({"parts/1/lower": null}), "needs both bounds");
    is_caught(
        &real,
        json!({"parts/1/solution/alpha": null}),
        "no dual point",
    );

    is_caught(
        &two_points(),
        json!({"solution/weights": [1f64.next_up()]}),
        greater,
    );
    is_caught(
        &two_points(),
        json!({"solution/alpha": [0.5f64.next_up(), 0.5f64.next_up()]}),
        short,
    );
    is_caught(
        &two_points(),
        json!({"solution/alpha": [-0.5, -0.5]}),
        "outside its box",
    );
    is_caught(
        &two_points(),
        json!({"problem/weights": [1, 0]}),
        "outside its box",
    );
    // Both products round to 0.5. The first is just above it, and the second just below.
    let tight = with(
        &two_points(),
        json!({"problem/C": 0.1, "problem/weights": [5, 5]}),
    );
    is_caught(
        &tight,
        json!({"problem/C": 1.0 / 6.0, "problem/weights": [3, 3]}),
        "outside its box",
    );
    // Without its equality, this point has a D of 1/2, and the true optimum is 0.
    let one_class = json!({"problem/targets": [1, 1], "problem/bias": false, "solution": {"alpha": [1, 0], "weights": [1]}});
    is_caught(
        &with(&two_points(), one_class),
        json!({"problem/bias": true}),
        short,
    );
    let no_bias = json!({"problem/targets": [1, 1], "problem/bias": false, "samples/dense": [[1], [1]], "solution/bias": 0});
    is_caught(
        &with(&two_points(), no_bias),
        json!({"problem/bias": true}),
        "misses its equality",
    );

    is_caught(&squared_hinge(), json!({"problem/loss": "hinge"}), greater);
    is_caught(
        &squared_hinge(),
        json!({"problem/loss": "squared"}),
        "misses its equality",
    );
    is_caught(
        &tube(),
        json!({"problem/epsilon": 1f64.next_down()}),
        greater,
    );
    is_caught(&tube(), json!({"problem/epsilon": 1f64.next_up()}), short);
    is_caught(
        &tube(),
        json!({"problem/C": 0.5f64.next_down()}),
        "outside its box",
    );
    is_caught(
        &hard_margin(),
        json!({"solution/bias": (-2f64).next_up()}),
        "a margin is below 1",
    );
    is_caught(
        &inseparable(),
        json!({"samples/dense/1": [3f64.next_up()]}),
        short,
    );
    is_caught(
        &inseparable(),
        json!({"solution/alpha": [0, 0, 0]}),
        "not_proved",
    );
    is_caught(&inseparable(), json!({"kernel": "circle"}), short);
}

#[test]
fn the_last_bit_of_a_loss_parameter_counts() {
    let (greater, short, outside) = ("P is greater", "gives at most", "outside its box");
    for (file, key, [below, above]) in [
        (squared_tube(), "epsilon", [greater, short]),
        (huber(), "delta", [outside, greater]),
        (quantile(0.25), "quantile", [outside, greater]),
        (quantile(0.75), "quantile", [greater, outside]),
    ] {
        let (own, path) = (
            file["problem"][key].as_f64().unwrap(),
            format!("problem/{key}"),
        );
        is_caught(&file, json!({&path: own.next_down()}), below);
        is_caught(&file, json!({&path: own.next_up()}), above);
    }
    is_caught(&quantile(0.25), json!({"problem/quantile": 0.75}), greater);
}

#[test]
fn forged_least_squares_do_not_hold() {
    let short = "gives at most";
    let bound = with(
        &least_squares(),
        json!({"solution": null, "upper": null, "verdict": null}),
    );
    is_caught(
        &bound,
        json!({"kernel": {"poly": {"degree": 2, "gamma": 1, "coef0": 1}}}),
        short,
    );
    is_caught(&bound, json!({"problem/weights": [1, 1, 0]}), short);
    // The second column is all but dependent, and fits the targets exactly.
    let wide = with(
        &bound,
        json!({"samples": {"width": 2, "dense": [[0, 0], [1, 1], [2, 2]]}}),
    );
    is_caught(&wide, json!({"samples/dense/0/1": 5e-324}), "not_proved");
    is_caught(&least_squares(), json!({"lower": 5.9}), "further apart");

    let bound = with(
        &repeated(),
        json!({"solution": null, "upper": null, "verdict": null}),
    );
    let with_matrix = |rows: Value| json!({"sum": [{"rbf": {"gamma": 1}}, {"matrix": {"source": "", "rows": rows, "trusted_psd": true}}]});
    is_caught(&bound, json!({"samples/dense/1": [5f64.next_up()]}), short);
    is_caught(
        &bound,
        json!({"kernel": with_matrix(json!([[1, 0], [0, 1]]))}),
        short,
    );
    is_caught(
        &bound,
        json!({"kernel": {"sigmoid": {"gamma": 1, "coef0": 0}}, "shift": 1e-9}),
        short,
    );
}

#[test]
fn forged_matrices_do_not_hold() {
    let (file, rows) = (given_matrix(), "kernel/matrix/rows");
    is_caught(
        &file,
        json!({rows: [[1, 0, 0.8], [0, 1, 0.8], [0.8, 0.8, 1]]}),
        "indefinite",
    );
    is_caught(
        &file,
        json!({rows: [[1, 0, 3.2e8], [0, 1, 0], [3.2e8, 0, 1e17]]}),
        "indefinite",
    );
    is_caught(
        &file,
        json!({rows: [[1, 0, 1], [0, 1, 1e-9], [1, 1e-9, 1]]}),
        "indefinite",
    );
    is_caught(
        &file,
        json!({rows: [[1, 0, 1e-300], [0, 1, 0], [1e-300, 0, 0]]}),
        "not surely 0",
    );
    is_caught(
        &file,
        json!({rows: [[1, 0, 0], [0, 1, 0], [0, 0, -1e-300]]}),
        "is negative",
    );
    is_caught(
        &file,
        json!({rows: [[1, 0, 0.1], [0, 1, 0], [0, 0, 1]]}),
        "not symmetric",
    );
    let trusted = with(&file, json!({"kernel/matrix/trusted_psd": true}));
    is_caught(
        &trusted,
        json!({rows: [[1, 0, 0.1], [0, 1, 0], [0, 0, 1]]}),
        "not symmetric",
    );

    for (lie, reason) in [
        (json!([[1, 0, 0], [0, 1, 0], [0, 0, -8]]), "is negative"),
        (json!([[1, 0, 2], [0, 1, 0], [2, 0, 1]]), "rows 0 and 2"),
        (
            json!([[1, 0, 1e-9], [0, 1, 0], [1e-9, 0, 0]]),
            "rows 0 and 2",
        ),
        (
            json!([[1, 0, 0.8], [0, 1, 0.8], [0.8, 0.8, 1]]),
            "rows 0 to 2",
        ),
    ] {
        is_caught(&trusted, json!({rows: lie}), reason);
    }
    // It is indefinite by too little for those tests, but D is 2 + 1e-9 and the function's P is 2.
    let crossed = json!({
        rows: [[1, 1.000000001, 0], [1.000000001, 1, 0], [0, 0, 1]], "problem/C": 1,
        "solution/coefficients": [0, 0, 0], "lower": 2, "upper": 2,
    });
    is_caught(&trusted, crossed, "refutes the trusted matrix");

    let sigmoid = json!({"kernel": {"sigmoid": {"gamma": 0.1, "coef0": 0}}, "samples": {"width": 2, "dense": [[1, 0], [0, 3]]},
        "solution": null, "lower": 0, "upper": null, "verdict": null});
    is_caught(
        &with(&two_points(), sigmoid),
        json!({"samples/dense/1": [3, 0]}),
        "indefinite",
    );
}
