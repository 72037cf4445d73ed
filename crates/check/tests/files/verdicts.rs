//! A file passes only if it is certified, and the report says no more than was checked.

use std::sync::atomic::{AtomicUsize, Ordering};

use dualgap_check::{Demand, Report};

use super::*;

fn report(file: &Value, demand: Demand) -> Report {
    dualgap_check::check(file.to_string().as_bytes(), demand, &|_| true).unwrap()
}

#[test]
fn true_bounds_alone_do_not_pass() {
    let silent = json!({"lower": null, "upper": null, "verdict": "failed", "solution": null});
    for (file, certified) in [
        (
            with(&two_points(), json!({"verdict": "uncertified"})),
            "0 of 1 part.",
        ),
        (
            with(&two_points(), json!({"lower": 0, "upper": 1e9, "gap": 1})),
            "0 of 1 part.",
        ),
        (with(&two_points(), silent), "0 of 1 part."),
        (inseparable(), "0 of 1 part."),
        (
            with(&fixture(), json!({"parts/1/verdict": "failed"})),
            "2 of 3 parts",
        ),
    ] {
        let found = report(&file, Demand::Certified);
        assert!(
            found.holds() && !found.passes() && !found.is_certified(),
            "{file}"
        );
        assert!(found.conclusion().contains(certified), "{found}");
        assert!(report(&file, Demand::BoundsOnly).passes());
    }
    assert!(
        !report(
            &with(&two_points(), json!({"upper": 0.4})),
            Demand::BoundsOnly
        )
        .passes()
    );
}

#[test]
fn an_asked_gap_is_judged_by_the_checkers_own_bounds() {
    let passes = |file: &Value, gap: f64| report(file, Demand::gap(gap).unwrap()).passes();
    let wide = json!({"lower": 0, "upper": 100, "verdict": "uncertified"});
    for file in [two_points(), hard_margin(), least_squares(), given_matrix()] {
        assert!(passes(&with(&file, wide.clone()), 0.0), "{file}");
    }
    // With w = 2 and b = -4, P is 2 and D is 1/2.
    let poor = with(
        &two_points(),
        json!({"solution/weights": [2], "solution/bias": -4, "upper": 2, "gap": 0.9}),
    );
    assert!(passes(&poor, 0.75) && !passes(&poor, 0.75f64.next_down()));
    assert!(!passes(&with(&poor, json!({"upper": 1.9})), 0.8));
    assert!(!passes(&inseparable(), 0.99));
    let unclaimed =
        json!({"lower": null, "upper": null, "verdict": null, "kernel/matrix/rows/2/2": -1});
    assert!(!passes(&with(&given_matrix(), unclaimed), 0.5));
}

#[test]
fn the_report_names_the_rows_the_extensions_and_the_trust() {
    let trusted = with(&given_matrix(), json!({"kernel/matrix/trusted_psd": true}));
    let shifted = json!({"shift": 1e-9, "lower": 0.9, "upper": 1.1, "gap": 0.5});
    for (file, extensions, words) in [
        (two_points(), json!([]), "Nothing is taken on trust."),
        (fixture(), json!([]), "20 of the file's 30"),
        (least_squares(), json!(["least squares"]), "1 of 1 part"),
        (
            with(&squared_hinge(), json!({"kernel": "cosine"})),
            json!(["explicit features"]),
            "1 of 1 part",
        ),
        (given_matrix(), json!(["PSD proof"]), "2 of the file's 3"),
        (
            with(&given_matrix(), shifted),
            json!(["PSD proof"]),
            "5e-1, for K + 1e-9 Diag(K). Taken",
        ),
        (
            trusted,
            json!(["trusted matrix"]),
            "Taken on trust: the given matrix is that of \"precomputed\", and is PSD.",
        ),
    ] {
        let found = report(&file, Demand::Certified);
        assert_eq!(json!(found)["extensions"], extensions);
        assert!(found.to_string().contains(words), "{found}");
    }
}

#[test]
fn a_stopped_check_gives_no_report() {
    for file in [fixture(), given_matrix(), least_squares()] {
        for rows in 0..3 {
            let seen = AtomicUsize::new(0);
            let watch = |_| seen.fetch_add(1, Ordering::Relaxed) < rows;
            let found =
                dualgap_check::check(file.to_string().as_bytes(), Demand::Certified, &watch);
            assert!(found.unwrap_err().to_string().contains("stopped"));
        }
    }
}

#[test]
fn a_function_that_had_to_be_scaled_is_not_certified_as_given() {
    let scaled = |factor: f64| {
        with(
            &hard_margin(),
            json!({"version": 3, "gap": 1e-6, "feasibility_factor": factor}),
        )
    };
    assert!(report(&scaled(1.0 + 1e-7), Demand::Certified).passes());
    for demand in [Demand::Certified, Demand::gap(0.1).unwrap()] {
        let found = report(&scaled(1000.0), demand);
        assert!(found.holds() && !found.passes() && found.to_string().contains("times 1000.0"));
    }
}
