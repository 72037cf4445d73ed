//! The problems with a nu: files whose bounds are met exactly, and the same with one thing wrong.

use super::forged::is_caught;
use super::*;

/// Iris's three pairs of classes by nu-SVC with an RBF kernel, as `dualgap train` answered them.
const FIXTURE: &str = include_str!("../fixtures/proof-2.json");

fn file(points: &[f64], problem: Value, solution: Value, optimum: f64) -> Value {
    let plain = json!({"loss": "hinge", "C": 1, "bias": true, "targets": vec![1; points.len()]});
    let changes = json!({
        "version": 2, "samples/dense": Vec::from_iter(points.iter().map(|x| [x])), "problem": with(&plain, problem),
        "solution": solution, "lower": optimum, "upper": optimum,
    });
    with(&two_points(), changes)
}

/// Each class's weight of 1 goes to its inner point, so w = 3 and the margins there are 4.5.
fn nu_svc() -> Value {
    let problem = json!({"kind": "nu-svc", "nu": 0.5, "targets": [-1, -1, 1, 1]});
    let solution = json!({"alpha": [0, 1, 1, 0], "weights": [3], "bias": -1.5, "rho": 4.5});
    file(&[-4.0, -1.0, 2.0, 5.0], problem, solution, -4.5)
}

/// A slope w needs a tube of 2 - w, which costs 2 - w. So w = 1, and P = 3 / 2.
fn nu_svr() -> Value {
    let problem =
        json!({"kind": "nu-svr", "nu": 0.5, "loss": "epsilon-insensitive", "targets": [0, 4]});
    file(
        &[1.0, 3.0],
        problem,
        json!({"alpha": [-0.5, 0.5], "weights": [1], "bias": 0, "epsilon": 1}),
        1.5,
    )
}

/// The weight of 3 / 2 goes to the points nearest to the origin.
fn one_class() -> Value {
    let solution = json!({"alpha": [1, 0.5, 0], "weights": [2], "bias": -4});
    file(
        &[1.0, 2.0, 5.0],
        json!({"kind": "one-class", "nu": 0.5}),
        solution,
        -2.0,
    )
}

/// The ball about 2 of radius 2.
fn svdd() -> Value {
    let solution = json!({"alpha": [0.5, 0, 0, 0.5], "weights": [2], "bias": 0});
    file(
        &[0.0, 1.0, 3.0, 4.0],
        json!({"kind": "svdd", "nu": 0.25}),
        solution,
        2.0,
    )
}

#[test]
fn no_bound_can_be_moved_by_one_digit() {
    for file in [nu_svc(), nu_svr(), one_class(), svdd()] {
        let optimum = file["lower"].as_f64().unwrap();
        is_caught(&file, json!({"upper": optimum.next_down()}), "P is greater");
        is_caught(&file, json!({"lower": optimum.next_up()}), "gives at most");
        is_caught(&file, json!({"solution/alpha": null}), "no dual point");
        is_caught(&file, json!({"solution/alpha/0": -7}), "outside its box");
    }
}

#[test]
fn a_point_that_misses_its_sums_pays_for_it() {
    // Each of these points has a D above the claim, as it stands.
    let unproved = |file: Value, lower: f64| {
        with(
            &file,
            json!({"lower": lower, "upper": null, "verdict": null}),
        )
    };
    let short = "gives at most";
    is_caught(&nu_svc(), json!({"solution/alpha": [0, 0, 0, 0]}), short);
    is_caught(
        &unproved(nu_svc(), -4.5),
        json!({"solution/alpha": [0, 0.9, 0.9, 0], "lower": -4.4}),
        short,
    );
    is_caught(
        &unproved(nu_svc(), -4.5),
        json!({"problem/nu": 0.5f64.next_up()}),
        short,
    );
    is_caught(
        &unproved(one_class(), -2.0),
        json!({"solution/alpha": [1, 0.4, 0], "lower": -1.9}),
        short,
    );
    is_caught(
        &unproved(svdd(), 2.0),
        json!({"solution/alpha": [0.9, 0, 0, 0.5], "samples/dense/0": [-0.1], "lower": 2.05}),
        short,
    );
    is_caught(
        &nu_svr(),
        json!({"problem/nu": 0.5f64.next_down()}),
        "sum to more than",
    );
    is_caught(
        &svdd(),
        json!({"problem/nu": 0.5f64.next_up()}),
        "outside its box",
    );
}

#[test]
fn forged_functions_and_gaps_do_not_hold() {
    is_caught(
        &nu_svc(),
        json!({"solution/rho": 4.5f64.next_down()}),
        "P is greater",
    );
    is_caught(
        &nu_svr(),
        json!({"solution/epsilon": 1f64.next_down()}),
        "P is greater",
    );
    is_caught(
        &one_class(),
        json!({"problem/kind": "svdd"}),
        "P is greater",
    );
    is_caught(&svdd(), json!({"solution/bias": 1e-300}), "P is greater");
    // The gap is relative to the lower bound's size, and is 1 where the upper bound is not below 0.
    let loose = with(&nu_svc(), json!({"lower": -6, "gap": 0.25}));
    is_caught(&loose, json!({"gap": 0.24}), "further apart");
    is_caught(&loose, json!({"upper": 1e9, "gap": 0.99}), "further apart");

    let real: Value = serde_json::from_str(FIXTURE).unwrap();
    let scaled = |path: &str, by: f64| json!({path: real.pointer(&format!("/{path}")).unwrap().as_f64().unwrap() * by});
    is_caught(&real, scaled("parts/0/upper", 1.0 + 1e-10), "P is greater");
    is_caught(&real, scaled("parts/2/lower", 1.0 - 1e-10), "gives at most");
    is_caught(&real, scaled("parts/1/problem/nu", 0.999), "P is greater");
    is_caught(&real, scaled("parts/1/problem/nu", 1.001), "gives at most");
    is_caught(&real, scaled("parts/2/solution/rho", 1.2), "P is greater");
}

#[test]
fn what_does_not_go_with_a_nu_is_malformed() {
    for (file, changes, cause) in [
        (nu_svc(), json!({"version": 1}), "needs version 2"),
        (nu_svc(), json!({"problem/nu": null}), "go together"),
        (nu_svc(), json!({"problem/nu": 0}), "above 0"),
        (
            nu_svc(),
            json!({"problem/nu": 0.51, "problem/targets/1": 1}),
            "smaller class",
        ),
        (nu_svc(), json!({"problem/C": 2}), "`C` is 1"),
        (nu_svc(), json!({"problem/bias": false}), "has a bias"),
        (nu_svc(), json!({"solution/rho": null}), "`solution.rho`"),
        (nu_svr(), json!({"solution/epsilon": -1}), "negative"),
        (nu_svr(), json!({"problem/epsilon": 1}), "in the solution"),
        (one_class(), json!({"problem/targets/0": -1}), "all 1"),
        (svdd(), json!({"problem/nu": 1.5}), "at most 1"),
        (two_points(), json!({"solution/rho": 1}), "`solution.rho`"),
    ] {
        let error = dualgap_check::check_bytes(
            with(&file, changes.clone()).to_string().as_bytes(),
            &|_| {},
        )
        .unwrap_err();
        assert!(error.to_string().contains(cause), "{changes}: {error}");
    }
}
