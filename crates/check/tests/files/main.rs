//! Whole files, through the library and the program.

mod forged;
mod malformed;
mod nu;
mod program;
mod true_claims;
mod verdicts;

use serde_json::{Value, json};

/// The pairs of iris's three classes with an RBF kernel, as `dualgap solve` answered them.
const FIXTURE: &str = include_str!("../fixtures/proof-1.json");

fn fixture() -> Value {
    serde_json::from_str(FIXTURE).unwrap()
}

/// The report as JSON.
fn check(file: &Value) -> Value {
    let report = dualgap_check::check_bytes(file.to_string().as_bytes(), &|_| {});
    json!(report.unwrap_or_else(|error| panic!("{error}: {file}")))
}

fn holds(file: &Value) -> bool {
    check(file)["holds"] == true
}

/// The file with the value at each of some paths, such as `problem/C`, replaced or added.
fn with(file: &Value, changes: Value) -> Value {
    let mut file = file.clone();
    for (path, value) in changes.as_object().unwrap() {
        let place = path
            .split('/')
            .fold(&mut file, |at, key| match key.parse::<usize>() {
                Ok(index) => &mut at[index],
                Err(_) => &mut at[key],
            });
        *place = value.clone();
    }
    file
}

/// The manual's example: the points 1 and 3, with f(x) = x - 2.
fn two_points() -> Value {
    json!({
        "format": "dualgap-proof", "version": 1,
        "samples": {"width": 1, "dense": [[1], [3]]}, "kernel": "linear",
        "problem": {"loss": "hinge", "C": 10, "bias": true, "targets": [-1, 1]},
        "solution": {"bias": -2, "alpha": [0.5, 0.5], "weights": [1]},
        "lower": 0.5, "upper": 0.5, "verdict": "certified", "gap": 0,
    })
}

/// The points -1 and 1. With w = 1/2, P = 1/8 + 2 C / 4.
fn squared_hinge() -> Value {
    let changes = json!({
        "samples/dense": [[-1], [1]], "problem/loss": "squared-hinge", "problem/C": 0.25,
        "solution": {"alpha": [0.25, 0.25], "coefficients": [-0.25, 0.25]}, "lower": 0.25, "upper": 0.25,
    });
    with(&two_points(), changes)
}

/// Targets 0 and 4 at the points 1 and 3, in a tube of 1.
fn tube() -> Value {
    let problem = json!({"loss": "epsilon-insensitive", "epsilon": 1, "C": 0.5, "bias": true, "targets": [0, 4]});
    with(
        &two_points(),
        json!({"problem": problem, "solution/bias": 0, "solution/alpha": [-0.5, 0.5]}),
    )
}

/// The tube's samples under another loss, with a dual point of this size. So w is twice that.
fn regression(mut problem: Value, size: f64, bias: f64, optimum: f64) -> Value {
    (problem["bias"], problem["targets"]) = (json!(true), json!([0, 4]));
    let solution = json!({"alpha": [-size, size], "weights": [2.0 * size], "bias": bias});
    let changes = json!({
        "version": 3, "problem": problem, "solution": solution, "lower": optimum, "upper": optimum,
    });
    with(&two_points(), changes)
}

/// Each residual is 3/2.
fn squared_tube() -> Value {
    let problem = json!({"loss": "squared-epsilon-insensitive", "epsilon": 1, "C": 0.25});
    regression(problem, 0.25, 1.0, 0.25)
}

/// Each residual is 1, where the loss is linear.
fn huber() -> Value {
    let problem = json!({"loss": "huber", "delta": 0.5, "C": 0.5});
    regression(problem, 0.5, 0.0, 1.25)
}

/// At 1/4 the function goes through the first sample, and at 3/4 through the second.
fn quantile(q: f64) -> Value {
    let problem = json!({"loss": "quantile", "quantile": q, "C": 2});
    regression(problem, 0.5, 4.0 * q - 2.0, 1.5)
}

fn hard_margin() -> Value {
    with(
        &two_points(),
        json!({"problem/C": "inf", "solution/alpha": [7, 7]}),
    )
}

/// The middle point is the mean of the others.
fn inseparable() -> Value {
    let changes = json!({
        "samples/dense": [[1], [2], [3]], "problem/targets": [1, -1, 1], "solution": {"alpha": [0.5, 1, 0.5]},
        "lower": f64::MAX, "upper": null, "verdict": "not_separable",
    });
    with(&hard_margin(), changes)
}

/// The best line through (0, 0), (1, 3) and (2, 0) is the constant 1.
fn least_squares() -> Value {
    let changes = json!({
        "samples/dense": [[0], [1], [2]], "problem": {"loss": "squared", "C": "inf", "bias": true, "targets": [0, 3, 0]},
        "solution": {"bias": 1, "weights": [0]}, "lower": 6, "upper": 6,
    });
    with(&two_points(), changes)
}

/// Two equal samples, whose targets are 0 and 2.
fn repeated() -> Value {
    let changes = json!({
        "samples/dense": [[5], [5]], "kernel": {"rbf": {"gamma": 1}}, "problem/targets": [0, 2],
        "solution": {"bias": 1, "coefficients": [0, 0]}, "lower": 2, "upper": 2,
    });
    with(&least_squares(), changes)
}

/// K = I, and a third row that only the PSD proof sees.
fn given_matrix() -> Value {
    let changes = json!({
        "samples": null, "kernel": {"matrix": {"source": "precomputed", "rows": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}},
        "problem/targets": [-1, 1, 1], "problem/weights": [1, 1, 0],
        "solution": {"alpha": [1, 1, 0], "coefficients": [-1, 1, 0]}, "lower": 1, "upper": 1,
    });
    with(&two_points(), changes)
}
