//! `gram`, `cluster` and `baseline`, as the program runs them.

use std::fs;

use crate::common::{Scratch, assert_near, number, numbers};

const INDEFINITE: &str = "a,b,c,label\n1,0.9,0.1,1\n0.9,1,0.9,-1\n0.1,0.9,1,1\n";

fn read(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path(name)).unwrap()
}

#[test]
fn gram_gives_the_spectrum_and_writes_matrices_that_it_reads_back() {
    let scratch = Scratch::new();
    scratch.file("x.csv", "a,b,label\n3,0,p\n0,4,q\n0,0,p\n");
    let files = [
        "--to",
        "k.csv",
        "--distances-to",
        "d.csv",
        "--features-to",
        "f.csv",
        "--plot",
        "s.svg",
    ];
    let found = scratch.json(&[&["gram", "x.csv"], &files[..]].concat());
    assert_eq!(numbers(&found["eigenvalues"]), [16.0, 9.0, 0.0]);
    assert!(found["psd"] == true && found["rank"] == 2 && found["condition_number"].is_null());
    assert_near(
        number(&found["condition_number_on_range"]),
        16.0 / 9.0,
        1e-14,
    );
    assert_eq!(
        read(&scratch, "k.csv"),
        "9.0,0.0,0.0\n0.0,16.0,0.0\n0.0,0.0,0.0\n"
    );
    assert_eq!(
        read(&scratch, "d.csv"),
        "0.0,5.0,3.0\n5.0,0.0,4.0\n3.0,4.0,0.0\n"
    );
    assert_eq!(read(&scratch, "f.csv"), "3.0,0.0\n0.0,4.0\n0.0,0.0\n");
    assert!(read(&scratch, "s.svg").contains("Spectrum"));
    assert_eq!(
        scratch.json(&["gram", "k.csv", "--kernel", "precomputed"])["eigenvalues"],
        found["eigenvalues"]
    );
}

#[test]
fn gram_ends_with_1_and_the_evidence_unless_it_repairs() {
    let scratch = Scratch::new();
    scratch.file("k.csv", INDEFINITE);
    let ran = scratch.run(&["gram", "k.csv", "--kernel", "precomputed", "--json"]);
    assert_eq!(ran.status, 1);
    assert_near(
        number(&ran.json()["witness_value"]),
        1.05 - (0.05f64.powi(2) + 1.62).sqrt(),
        1e-14,
    );

    scratch.file("lopsided.csv", "a,b,label\n2,1,p\n0,2,q\n");
    let ran = scratch.run(&["gram", "lopsided.csv", "--kernel", "precomputed"]);
    assert!(
        ran.status == 1
            && ran.stdout.contains("asymmetric")
            && ran.stdout.contains("K[1, 2] = 1.0"),
        "{ran:?}"
    );
    scratch
        .run(&[
            "cluster",
            "lopsided.csv",
            "--kernel",
            "precomputed",
            "--clusters",
            "2",
        ])
        .assert_refused(&["asymmetric"]);

    let ran = scratch.run(&[
        "gram",
        "k.csv",
        "--kernel",
        "precomputed",
        "--repair",
        "shift",
    ]);
    assert!(
        ran.status == 0 && ran.stdout.contains("shift added 2.23"),
        "{ran:?}"
    );
}

#[test]
fn a_sample_of_a_precomputed_matrix_is_a_principal_submatrix() {
    let scratch = Scratch::new();
    scratch.file("k.csv", INDEFINITE);
    // Every 2 by 2 one is positive definite, with trace 2.
    let found = scratch.json(&["gram", "k.csv", "--kernel", "precomputed", "--rows", "2"]);
    assert!(found["psd"] == true && found["notes"].to_string().contains("not prove"));
    assert_near(numbers(&found["eigenvalues"]).iter().sum(), 2.0, 1e-14);
}

#[test]
fn libsvms_precomputed_form_is_read_in_any_row_order() {
    let scratch = Scratch::new();
    scratch.file("k.svm", "1 0:2 1:1 2:5\n-1 0:1 1:3 2:1\n");
    scratch.json(&["gram", "k.svm", "--kernel", "precomputed", "--to", "k.csv"]);
    assert_eq!(read(&scratch, "k.csv"), "5.0,1.0\n1.0,3.0\n");
}

#[test]
fn a_malformed_tree_is_refused_by_file_and_line() {
    let scratch = Scratch::new();
    scratch.file("trees.csv", "tree,label\n(S (A a)),p\n(S (A a),q\n");
    scratch
        .run(&["gram", "trees.csv", "--kernel", "subset_tree"])
        .assert_refused(&["trees.csv, line 3", "not closed"]);
}

#[test]
fn cluster_scores_its_groups_where_there_are_labels() {
    let scratch = Scratch::new();
    let options = [
        "--kernel",
        "rbf(gamma=1)",
        "--clusters",
        "2",
        "--to",
        "groups.txt",
        "--plot",
        "groups.svg",
    ];
    scratch.file("labelled.csv", "x,label\n0,p\n9,q\n0.1,p\n9.1,r\n");
    let found = scratch.json(&[&["cluster", "labelled.csv"], &options[..]].concat());
    assert_eq!(numbers(&found["assignments"]), [0.0, 1.0, 0.0, 1.0]);
    assert_near(number(&found["adjusted_rand_index"]), 4.0 / 7.0, 1e-14);
    assert_eq!(read(&scratch, "groups.txt"), "0\n1\n0\n1\n");
    assert!(read(&scratch, "groups.svg").contains("cluster 1"));

    let bare = scratch.json(
        &[
            &["cluster", "labelled.csv", "--no-label", "--ignore", "label"],
            &options[..],
        ]
        .concat(),
    );
    assert!(
        bare["assignments"] == found["assignments"] && bare.get("adjusted_rand_index").is_none()
    );
    scratch
        .run(&["cluster", "labelled.csv", "--clusters", "5"])
        .assert_refused(&["from 1 to 4"]);
}

#[test]
fn clusters_do_not_depend_on_the_thread_count() {
    let run = |threads| {
        let options = [
            "--kernel",
            "rbf(gamma=5)",
            "--clusters",
            "4",
            "--threads",
            threads,
        ];
        Scratch::new().json(&[&["cluster", "generator:moons(rows=700)"], &options[..]].concat())
    };
    assert_eq!(run("1"), run("3"));
}

#[test]
fn baseline_leaves_each_row_out_of_its_own_mean() {
    // The means are 2 and 7. Without itself, x = 4 is 4 from its own and 3 from the other.
    let scratch = Scratch::new();
    scratch.file("train.csv", "x,label\n0,low\n4,low\n6.5,high\n7.5,high\n");
    scratch.file("test.csv", "x,label\n4,low\n4.6,low\n");
    assert_eq!(
        scratch.json(&["baseline", "train.csv"])["predictions"],
        serde_json::json!(["low", "high", "high", "high"])
    );
    let found = scratch.json(&["baseline", "train.csv", "--test", "test.csv"]);
    assert_eq!(found["predictions"], serde_json::json!(["low", "high"]));
    assert!(found["leave_one_out"]["correct"] == 3 && found["test"]["correct"] == 1);
}
