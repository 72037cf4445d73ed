//! No output costs the user a file, and what cannot be written is refused before the work.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;

use crate::lab::{Lab, MOONS, TWO_POINTS};

/// It would solve for hours.
const ENDLESS: &str = "builtin:ionosphere --kernel rbf --solver subgradient --gap 1e-15 --max-iterations 1000000000000";

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn no_output_replaces_an_input_under_any_of_its_names() {
    let lab = Lab::with("");
    lab.json("train two.svm --model model.json");
    fs::hard_link(lab.path("two.svm"), lab.path("hard.svg")).unwrap();
    symlink("two.svm", lab.path("soft.svg")).unwrap();
    let files = [
        "gram two.svm --to",
        "gram two.svm --distances-to",
        "gram two.svm --features-to",
        "cluster two.svm --clusters 2 --to",
        "export two.svm --form dual --to",
        "train two.svm --model",
        "train builtin:iris --test two.svm --export-libsvm",
        "tune two.svm --model",
        "solve two.svm --proof",
        "train two.svm --proof",
        "predict model.json two.svm --to",
    ];
    for name in [
        "two.svm",
        "./two.svm",
        "absent/../two.svm",
        "hard.svg",
        "soft.svg",
    ] {
        files
            .iter()
            .for_each(|command| lab.refuses(&format!("{command} {name}"), &[name, "an input"]));
    }
    for command in [
        "gram two.svm",
        "cluster two.svm --clusters 2",
        "train two.svm",
        "tune two.svm",
        "predict model.json two.svm",
    ] {
        lab.refuses(
            &format!("{command} --plot hard.svg"),
            &["--plot", "an input"],
        );
    }
    assert_eq!(
        lab.shell("dualgap gram - --to two.svm < two.svm")
            .status
            .code(),
        Some(2)
    );
    assert_eq!(lab.read("two.svm"), TWO_POINTS);

    lab.write("terms.csv", "cat,dog,0.5\n");
    lab.write("texts.csv", "text,label\na cat,x\nthe dog,y\n");
    lab.refuses(
        "train texts.csv --kernel semantic(affinity=\"terms.csv\") --model terms.csv",
        &["an input"],
    );
    lab.write("graphs/G_A.txt", "1, 2\n");
    lab.refuses("gram graphs --kernel wl --to graphs/G_A.txt", &["an input"]);
}

#[test]
#[cfg_attr(not(unix), ignore = "a link needs a privilege")]
fn two_outputs_never_share_a_place() {
    let lab = Lab::with(MOONS);
    symlink("new", lab.path("link")).unwrap();
    for other in ["new", "x/../new", "link", "new/inside"] {
        lab.refuses(
            &format!("train two.svm --model new --export-libsvm {other}"),
            &["--model", "--export-libsvm"],
        );
    }
    lab.refuses(
        "run lab.toml --out new --summary new",
        &["--out", "--summary"],
    );
    assert_eq!(lab.files(""), ["lab.toml", "link", "two.svm"]);
    lab.json("gram two.svm --to /dev/null --distances-to /dev/null");
}

#[test]
fn a_hard_link_or_another_case_is_no_other_place() {
    let lab = Lab::with("");
    fs::hard_link(lab.path("two.svm"), lab.path("hard")).unwrap();
    lab.refuses("gram two.svm --to hard", &["an input"]);
    let mut piped = lab.command("gram - --to hard");
    piped.stdin(fs::File::open(lab.path("two.svm")).unwrap());
    assert_eq!(piped.output().unwrap().status.code(), Some(2));
    assert_eq!(lab.read("two.svm"), TWO_POINTS);
    if lab.path("TWO.SVM").exists() {
        lab.refuses(
            "gram two.svm --to new --distances-to NEW",
            &["writes there too"],
        );
    }
}

#[test]
fn a_folder_keeps_the_files_that_are_not_ours() {
    for name in [
        "results.csv",
        "summary.md",
        "report.html",
        "experiment.json",
        "figures/mean-time.svg",
    ] {
        let lab = Lab::with(MOONS);
        lab.write(name, "a year of measurements");
        for command in [
            "run lab.toml --out .",
            "compare two.svm --solvers smo --out .",
        ] {
            lab.refuses(command, &[name, "not replaced"]);
        }
        assert!(lab.read(name) == "a year of measurements" && lab.files("records").is_empty());
    }
    let lab = Lab::with(MOONS);
    lab.write("notes/README.md", "mine");
    lab.refuses(
        "run lab.toml --out . --summary notes",
        &["README.md", "not replaced"],
    );
    lab.write("notes/path-error.svg", "mine");
    lab.refuses(
        "path two.svm --out notes",
        &["path-error.svg", "not replaced"],
    );
    assert!(lab.files("records").is_empty());
    for _ in 0..2 {
        lab.json("compare two.svm --solvers smo --out .");
        lab.json("path two.svm --out .");
    }
}

#[test]
fn what_must_fail_fails_before_the_solve() {
    let lab = Lab::with("");
    fs::create_dir(lab.path("folder")).unwrap();
    let long = "x".repeat(300);
    for place in ["two.svm/model", "folder", "new/", &long] {
        lab.refuses(
            &format!("train {ENDLESS} --model {place}"),
            &["--model", place, "cannot write"],
        );
    }
    for command in ["train", "tune"] {
        lab.refuses(
            &format!("{command} {ENDLESS} --export-libsvm new"),
            &["LIBSVM cannot hold", "whole number"],
        );
        lab.refuses(
            &format!("{command} {ENDLESS} --export-libsvm new --scale standard"),
            &["it scales its data"],
        );
    }
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let lab = Lab::with("");
    lab.write("secret", "");
    fs::set_permissions(lab.path("secret"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("secret", lab.path("link")).unwrap();
    lab.json("gram two.svm --to link");
    assert_eq!(lab.read("secret"), "1.0,3.0\n3.0,9.0\n");
    assert_eq!(
        fs::metadata(lab.path("secret"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_log_that_the_shell_opened_is_added_to() {
    let lab = Lab::with("");
    for redirected in [
        "/dev/stdout >> log",
        "/dev/stderr 2>> log",
        "/dev/fd/3 3>> log",
    ] {
        lab.write("log", "earlier\n");
        assert!(
            lab.shell(&format!("dualgap gram two.svm --to {redirected}"))
                .status
                .success()
        );
        assert!(
            lab.read("log").starts_with("earlier\n1.0,3.0\n3.0,9.0\n"),
            "{redirected}"
        );
    }
    lab.shell("dualgap gram two.svm --to /dev/stdout > log");
    assert!(lab.read("log").starts_with("1.0,3.0\n3.0,9.0\ndata"));
}

#[test]
fn a_predicted_label_stays_text_in_a_spreadsheet() {
    let lab = Lab::with("");
    lab.write("rows.csv", "x,label\n0,=1+1\n10,@a\n20,-1\n30,+\n40,-a\n");
    lab.json("train rows.csv --model model.json");
    lab.json("predict model.json rows.csv --to labels.csv");
    let labels: Vec<String> = lab
        .read("labels.csv")
        .lines()
        .skip(1)
        .map(|line| line.split(',').next().unwrap().into())
        .collect();
    assert_eq!(labels, ["'=1+1", "'@a", "-1", "+", "'-a"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_lack_of_memory_is_a_message_with_the_size() {
    let ran = Lab::with("").shell(
        "ulimit -v 700000; dualgap gram 'generator:gaussians(rows=12000)' --no-check --to /dev/null --threads 1",
    );
    let message = String::from_utf8_lossy(&ran.stderr);
    assert_eq!(ran.status.code(), Some(2), "{message}");
    assert!(
        message.contains("not enough memory") && message.contains("1152 MB"),
        "{message}"
    );
}

#[test]
fn a_run_without_an_answer_keeps_the_earlier_proof() {
    let lab = Lab::with("");
    lab.json("train two.svm --model model.json --proof proof.json");
    let good = lab.read("proof.json");
    lab.write("mixed.svm", "-1 1:1\n+1 1:2\n-1 1:3\n");
    for line in [
        "train mixed.svm -C inf --model model.json",
        "solve two.svm --external false",
    ] {
        assert_eq!(
            lab.output(&format!("{line} --proof proof.json"))
                .status
                .code(),
            Some(1)
        );
        assert_eq!(lab.read("proof.json"), good, "{line}");
    }
}

#[test]
fn an_export_adds_to_its_own_index_and_replaces_nobody_elses_file() {
    for (name, content) in [
        ("optima.csv", "my notes\n"),
        ("optima.csv", "name,rows,lower,upper\nmine,2,0,1\n"),
        ("wdbc-linear-c1.mps", "my own QP"),
    ] {
        let lab = Lab::with("");
        lab.write(name, content);
        lab.refuses(
            "testset --only wdbc-linear --export .",
            &[name, "not replaced"],
        );
        assert_eq!(lab.read(name), content);
    }
    let lab = Lab::with("");
    for only in ["iris-setosa", "promoters-spectrum", "iris-setosa"] {
        lab.json(&format!("testset --only {only} --export ."));
    }
    let listed = lab.json("testset --only iris-setosa,promoters-spectrum --list");
    assert_eq!(
        lab.read("optima.csv").lines().count(),
        1 + listed["problems"].as_array().unwrap().len()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_job_that_lacks_memory_is_a_row_that_says_so() {
    let lab = Lab::with("task = 'gram'\ndata = { generator = 'gaussians(rows=9000)' }");
    let ran = lab.shell("ulimit -v 700000; dualgap run lab.toml --out out --threads 1");
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(lab.jobs("out")[0]["verdict"], "memory_limit");
}
