//! Each ends within its limit with a true verdict, and with advice where that is not "certified".

use serde_json::Value;

use crate::common::{Scratch, number};

const ROUTES: &str = if cfg!(feature = "osqp") {
    "auto,smo,clarabel-dual,clarabel-primal,osqp-dual,osqp-primal,subgradient"
} else {
    "auto,smo,clarabel-dual,clarabel-primal,subgradient"
};

/// The runs, after checking each one's proved bounds against all the others', and against the optimum if it is known.
/// That is given to within two units in its last place.
#[track_caller]
fn honest_runs(rows: &str, options: &str, optimum: Option<f64>) -> Vec<Value> {
    let scratch = Scratch::new();
    scratch.file("rows.svm", rows);
    let fixed = [
        "compare",
        "rows.svm",
        "--time-limit",
        "0.3",
        "--solvers",
        ROUTES,
    ];
    let answer = scratch.json(
        &fixed
            .into_iter()
            .chain(options.split_whitespace())
            .collect::<Vec<_>>(),
    );
    assert_ne!(answer["agreement"], "contradiction", "{options}");
    let runs = answer["runs"].as_array().unwrap().clone();
    for run in &runs {
        let which = format!(
            "{} with {options}: {} at P = {}",
            run["solver"], run["verdict"], run["primal"]
        );
        assert!(
            run["verdict"] == "certified" || !run["advice"].as_array().unwrap().is_empty(),
            "{which}"
        );
        assert!(
            run["verdict"] != "not_separable" && run["verdict"] != "not_psd",
            "{which}"
        );
        let Some(optimum) = optimum.filter(|_| run["verdict"] != "failed") else {
            continue;
        };
        let [lower, upper] = ["lower", "upper"].map(|side| number(&run["proved"][side]));
        let slack = 2.0 * f64::EPSILON * optimum;
        assert!(
            lower <= optimum + slack && optimum - slack <= upper,
            "{which}, within {lower} and {upper} of the optimum {optimum}"
        );
        assert!(
            run["verdict"] != "certified" || upper - lower <= 1e-6 * upper,
            "{which}"
        );
    }
    runs
}

/// The default solver, which runs first, must be certified.
#[track_caller]
fn assert_solved(rows: &str, options: &str, optimum: f64) {
    let runs = honest_runs(rows, options, Some(optimum));
    assert_eq!(runs[0]["verdict"], "certified", "{options}");
}

#[test]
fn two_rows_at_any_cost() {
    // For x = 1 and 3, alpha is the lesser of C and 1/2, and the optimum is 2 alpha - 2 alpha^2.
    for cost in [1e-10_f64, 1e-4, 1.0, 1e4, 1e10] {
        let alpha = cost.min(0.5);
        assert_solved(
            "-1 1:1\n1 1:3\n",
            &format!("-C {cost}"),
            2.0 * alpha * (1.0 - alpha),
        );
    }
}

#[test]
fn overlapping_classes_at_any_cost() {
    // With x = 0 (+), 1 (-) and 2 (+), w = 0 and b = 1 are optimal, and the negative row pays 2.
    for cost in [1e-10, 1.0, 1e10] {
        assert_solved("1\n-1 1:1\n1 1:2\n", &format!("-C {cost}"), 2.0 * cost);
    }
}

#[test]
fn rows_that_cannot_be_told_apart() {
    // f is a constant, and each row of the smaller class pays 2.
    for row in ["", "1:0 2:0", "1:7 2:-3"] {
        let rows = format!("1 {row}\n").repeat(3) + &format!("-1 {row}\n").repeat(5);
        for options in [
            "",
            "--kernel rbf(gamma=1)",
            "--scale standard",
            "--kernel cosine --scale minmax",
        ] {
            assert_solved(&rows, options, 6.0);
        }
    }
}

#[test]
fn a_constant_feature_and_repeated_rows_change_nothing() {
    assert_solved(&"-1 1:1 2:500 3:0\n1 1:3 2:500 3:0\n".repeat(20), "", 0.5);
}

#[test]
fn one_positive_in_ten_thousand() {
    // The negatives fill 0 to 1 and the positive is at 3, so w = 1.
    let rows: String = (1..10_000)
        .map(|k| format!("-1 1:{}\n", f64::from(k) / 9999.0))
        .collect();
    let scratch = Scratch::new();
    let answer = scratch.json(&["solve", &scratch.file("rare.svm", rows + "1 1:3\n")]);
    assert!(
        answer["verdict"] == "certified" && (number(&answer["primal"]) - 0.5).abs() <= 1e-6,
        "{}",
        answer["primal"]
    );
}

#[test]
fn huge_features_under_a_polynomial_kernel_get_the_remedy_that_works() {
    let row = |k: u32| {
        format!(
            "{} 1:{} 2:{}\n",
            k % 2,
            1e5 + f64::from(k * 7919 % 101) * 300.0,
            2e5 - f64::from(k * 31 % 17) * 900.0
        )
    };
    let rows: String = (0..40).map(row).collect();
    for run in honest_runs(&rows, "--kernel poly(degree=3)", None) {
        assert!(
            run["advice"][0]
                .as_str()
                .unwrap()
                .contains("--scale standard"),
            "{}",
            run["solver"]
        );
    }
    let scaled = honest_runs(&rows, "--kernel poly(degree=3) --scale standard", None);
    assert!(scaled.iter().any(|run| run["verdict"] == "certified"));
}

/// Its first iterate is far from the optimum, whose alpha the referee has.
#[test]
fn an_unfinished_solve_is_explained_with_its_own_alpha() {
    let words = "solve builtin:ionosphere --solver smo --max-iterations 3 --explain";
    let answer = Scratch::new().json(&words.split(' ').collect::<Vec<_>>());
    assert_eq!(answer["dual_source"], "referee");
    assert_eq!(answer["explanation"]["alpha_source"], "answer");
    let points = answer["explanation"]["points"].as_array().unwrap();
    let shown: Value = points.iter().map(|point| point["alpha"].clone()).collect();
    assert_eq!(shown, answer["own_solution"]["alpha"]);
    assert_ne!(shown, answer["solution"]["alpha"]);
}

/// No few rows refute this kernel, so the PSD check must hold all of K and a factor of it.
#[test]
#[cfg(target_os = "linux")]
fn a_lack_of_memory_is_found_before_the_work() {
    let script = r#"ulimit -v 1200000 && exec "$0" solve "generator:moons(rows=10000)" --kernel "sigmoid(gamma=1e-9,coef0=1)" --threads 1"#;
    let ran = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_dualgap")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    assert_eq!(ran.status.code(), Some(2), "{said}");
    assert!(
        said.contains("not enough memory for the PSD check"),
        "{said}"
    );
}
