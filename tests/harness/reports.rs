//! What a report says, from records with known numbers.

use serde_json::Value;

use crate::lab::{Lab, MOONS, external};

/// Rewrites each stored record, given its job's row of results.json, and rebuilds the report.
fn doctor(lab: &Lab, change: impl Fn(&Value, &mut Value)) {
    for job in lab.jobs("out") {
        let path = format!("out/records/{}.json", job["key"].as_str().unwrap());
        let mut record: Value = serde_json::from_str(&lab.read(&path)).unwrap();
        change(&job, &mut record["measured"]);
        lab.write(&path, record.to_string());
    }
    lab.json("report out");
}

/// A column of a table, as numbers.
fn column(lab: &Lab, table: &str, name: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_path(lab.path(&format!("out/tables/{table}.csv"))).unwrap();
    let place = reader
        .headers()
        .unwrap()
        .iter()
        .position(|header| header == name)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[place].parse().unwrap())
        .collect()
}

fn assert_near(found: Vec<f64>, expected: &[f64]) {
    assert!(
        found.len() == expected.len()
            && found
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-9),
        "{found:?}"
    );
}

#[test]
fn a_false_claim_is_counted_and_charged_the_limit() {
    let lab = Lab::with(&format!("{MOONS}shift = 1\n[limits]\nseconds = 31"));
    lab.run();
    doctor(&lab, |job, measured| {
        measured["metrics"]["seconds"] = if job["solver"] == "smo" { 1 } else { 3 }.into();
        measured["metrics"]["certify_seconds"] = 6.into();
        if job["solver"] == "smo" && job["problem"]["C"] == 10.0 {
            measured["verdict"] = "uncertified".into();
        }
    });
    // For smo (2 * 2 * 32 * 32)^(1/4) - 1, which puts it second.
    assert_near(column(&lab, "solvers", "mean time (s)"), &[3.0, 7.0]);
    // And with the certificate (8 * 8 * 32 * 32)^(1/4) - 1.
    assert_near(
        column(&lab, "solvers", "mean with certificate (s)"),
        &[9.0, 15.0],
    );
    assert!(
        lab.findings("out")
            .contains("3 s without the certificate, and 9 s with it")
    );
    assert_near(column(&lab, "solvers", "fastest on"), &[2.0, 2.0]);
    assert_near(column(&lab, "claims", "rate"), &[0.5, 0.0]);
    assert!(
        lab.findings("out")
            .contains("not certified in 2 of 8 claims (25%): smo (2 of 4)"),
        "{}",
        lab.findings("out")
    );
}

#[test]
fn an_axis_is_blamed_only_where_nothing_else_changes_with_it() {
    let second = "[[data]]\ngenerator = \"circles(rows=20)\"\nproblem = { scale = \"minmax\" }";
    let lab = Lab::with(&format!("{MOONS}{second}"));
    lab.run();
    doctor(&lab, |job, measured| {
        let fails = job["problem"]["scale"] == "minmax" && job["problem"]["C"] == 10.0;
        measured["verdict"] = if fails { "uncertified" } else { "certified" }.into();
    });
    let findings = lab.findings("out");
    assert!(
        findings.contains("C matters") && !findings.contains("scale matters"),
        "{findings}"
    );
}

#[test]
fn exponents_are_fitted_to_the_medians_of_the_largest_sizes() {
    let lab = Lab::with(
        "solvers = \"smo\"\nrepeats = 3\n[[data]]\ngenerator = \"moons\"\n[problem]\nn = [4, 8, 16, 32, 64]\n[report]\ndetails = 0",
    );
    lab.run();
    doctor(&lab, |job, measured| {
        let n = job["problem"]["n"].as_f64().unwrap();
        let is_disturbed = n == 4.0 || job["repeat"] == 1;
        measured["metrics"]["seconds"] = if is_disturbed {
            99.0
        } else {
            1e-3 * n.powf(2.5)
        }
        .into();
        measured["metrics"]["added_mb"] = (2.0 * n).into();
    });
    assert_near(column(&lab, "growth", "time exponent"), &[2.5]);
    assert_near(column(&lab, "growth", "memory exponent"), &[1.0]);
}

#[test]
fn a_difference_from_a_published_value_is_reported_as_one() {
    let published = |value: f64, cost: f64| {
        format!("[[published]]\nmetric = \"primal\"\nvalue = {value}\nwhere = {{ C = {cost} }}\n")
    };
    let head = "solvers = \"smo\"\n[[data]]\npath = \"two.svm\"\n[problem]\nC = [0.1, 1]\n[[plot]]\nx = \"C\"\ny = \"primal\"";
    let lab = Lab::with(&format!(
        "{head}\n{}{}",
        published(0.18, 0.1),
        published(0.51, 1.0)
    ));
    lab.run();
    assert!(lab.findings("out").contains(
        "match 1 of 2 published values. They differ for C = 1 (primal 0.5 against 0.51)"
    ));
    assert!(lab.path("out/figures/primal-against-c.png").exists());
}

#[test]
fn a_curve_says_when_another_axis_changes_along_it() {
    // Nine kernels are too many for a panel each. They meet the same costs, or each has its own.
    for is_confounded in [false, true] {
        let problem = |k: u32| {
            let costs = if is_confounded {
                k.to_string()
            } else {
                "[1, 2]".into()
            };
            format!("[[problem]]\nkernel = 'rbf(gamma={k})'\nC = {costs}\n")
        };
        let problems: String = (1..=9).map(problem).collect();
        let lab = Lab::with(&format!(
            "solvers = 'smo'\ndata = {{ path = 'two.svm' }}\nreport = {{ details = 0 }}\n{problems}"
        ));
        lab.run();
        assert_eq!(
            lab.read("out/report.html").contains("differ in kernel too"),
            is_confounded
        );
    }
}

#[test]
fn the_page_stands_alone_and_has_each_figure_as_a_file() {
    let lab = Lab::with(&MOONS.replace("details = 0", "details = 1"));
    lab.json("run lab.toml --out out --summary short");
    let page = lab.read("out/report.html");
    assert!(
        !page.contains(" src=")
            && !page.contains("<link")
            && !page.contains(lab.path("").to_str().unwrap())
    );
    let figures = lab.files("out/figures");
    assert_eq!(3 * page.matches("<svg").count(), figures.len());
    for wanted in [
        "performance-profile",
        "gap-against-time",
        "gap-against-iterations",
        "kkt",
        "agreement",
        "gap-against-c",
        "boundary-smo",
    ] {
        assert!(
            figures.iter().any(|name| name.contains(wanted)),
            "no {wanted} in {figures:?}"
        );
    }
    for link in page
        .split("href=\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap())
        .filter(|link| !link.starts_with('#'))
    {
        assert!(lab.path("out").join(link).exists(), "{link}");
    }
    assert_eq!(
        lab.read("short/README.md").matches("](figures/").count(),
        lab.files("short/figures").len()
    );

    lab.write("out/figures/mine.svg", "");
    lab.edit("lab.toml", "details = 1", "details = 0");
    assert_eq!(lab.run(), (0, 8));
    let left = lab.files("out/figures");
    assert!(
        left.contains(&"mine.svg".into()) && !left.iter().any(|name| name.contains("kkt")),
        "{left:?}"
    );
    lab.write("mine/README.md", "mine");
    lab.refuses("report out --summary mine", &["not replaced"]);
}

#[test]
fn a_contradiction_opens_the_report_and_sets_the_exit_status() {
    let lab = Lab::with(MOONS);
    lab.run();
    lab.edit(
        &format!("out/reviews/{}", lab.files("out/reviews")[0]),
        "\"agree\"",
        "\"contradiction\"",
    );
    assert_eq!(lab.output("run lab.toml --out out").status.code(), Some(1));
    assert!(
        lab.results("out")["findings"][0]
            .as_str()
            .unwrap()
            .starts_with("Contradiction")
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn an_external_solvers_own_clock_is_declared() {
    let answer = r#"echo '{"alpha": [0.5, 0.5], "seconds": 1e-5}' > $0/answer.json"#;
    let lab = Lab::with(&format!(
        "[[data]]\npath = \"two.svm\"\n{}",
        external("mine", answer)
    ));
    lab.run();
    assert!(lab.findings("out").contains("own clock"));
    let metrics = &lab.jobs("out")[0]["metrics"];
    assert!(metrics["seconds"].as_f64().unwrap() < metrics["process_seconds"].as_f64().unwrap());
}

#[test]
fn compare_writes_a_report_that_its_config_rebuilds() {
    let lab = Lab::with("");
    let answer =
        lab.json("compare two.svm --solvers smo,clarabel-primal -C 0.1 --threads 2 --out out");
    assert_eq!(
        [&answer["agreement"], &answer["runs"][1]["solver"]],
        ["agree", "clarabel-primal"]
    );
    assert!((answer["runs"][0]["primal"].as_f64().unwrap() - 0.18).abs() < 1e-6);
    assert!(
        lab.read(answer["report"].as_str().unwrap())
            .contains("<svg")
    );
    let limits = "seconds = 86400\nmemory_mb = 64000\ncache_mb = 1000\nthreads = 2";
    let problem =
        "solvers = ['smo', 'clarabel-primal']\ndata = { path = 'two.svm' }\nproblem = { C = 0.1 }";
    lab.write("lab.toml", format!("{problem}\n[limits]\n{limits}"));
    assert_eq!(lab.run(), (0, 2));
}

#[test]
fn problems_by_solvers_has_the_fastest_in_bold_and_no_time_for_a_failure() {
    let lab = Lab::with(MOONS);
    lab.run();
    doctor(&lab, |job, measured| {
        measured["metrics"]["seconds"] = if job["solver"] == "smo" { 0.25 } else { 3.0 }.into();
        if job["solver"] == "smo" && job["problem"]["C"] == 10.0 {
            measured["verdict"] = "uncertified".into();
        }
    });
    let table = lab.read("out/tables/time-by-problem.md");
    assert!(
        table.contains(
            "| linear | 0.1 | **0.250** | 3.00 |\n| linear | 10 | uncertified | **3.00** |"
        ),
        "{table}"
    );
    assert!(
        lab.read("out/report.tex")
            .contains("\\input{tables/time-by-problem}")
    );
}

#[test]
fn every_number_of_the_csv_can_be_plotted() {
    let config = "solvers = 'smo'\ngap = 1e-5\nseed = [1, 2]\nrepeats = 2\n[[data]]\ngenerator = 'moons(rows=20)'\n\
                  [problem]\nC = [1, 10]\n[report]\ndetails = 0\n";
    let lab = Lab::with(config);
    lab.run();
    let mut reader = csv::Reader::from_path(lab.path("out/results.csv")).unwrap();
    let (names, row) = (
        reader.headers().unwrap().clone(),
        reader.records().next().unwrap().unwrap(),
    );
    let numeric = names
        .iter()
        .zip(&row)
        .filter(|(name, value)| *name != "key" && value.parse::<f64>().is_ok());
    let numeric: Vec<&str> = numeric.map(|(name, _)| name).collect();
    assert!(
        ["C", "seed", "repeat", "gap_found", "seconds"]
            .iter()
            .all(|name| numeric.contains(name)),
        "{numeric:?}"
    );
    // Each is x once and y once.
    let pairs = numeric
        .iter()
        .zip(numeric.iter().cycle().skip(1))
        .enumerate();
    let plots: String = pairs
        .map(|(k, (x, y))| format!("[[plot]]\nx = '{x}'\ny = '{y}'\ntitle = 'p{k}'\n"))
        .collect();
    lab.write(
        "lab.toml",
        format!("{config}{plots}[[plot]]\nx = 'repeat'\ny = 'seed'\ntitle = 'both'"),
    );
    assert_eq!(lab.run(), (0, 8));
    for (k, name) in numeric.iter().enumerate() {
        assert!(
            lab.read(&format!("out/figures/p{k}.svg"))
                .contains("<circle"),
            "{name}"
        );
    }
    assert!(
        lab.findings("out")
            .contains("range of seed is from 1 (C = 1, seed = 1, repeat = 1) to 2")
    );
}
