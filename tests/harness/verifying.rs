//! `verify DIR` accepts an honest folder, and names what it cannot check.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Lab, TWO_POINTS, external};

const SPLIT: &str = "solvers = ['smo', 'clarabel-dual']\ndata = { builtin = 'ionosphere', test_fraction = 0.25 }\nreport = { details = 0 }";

fn assert_ends(lab: &Lab, line: &str, status: i32, words: &str) {
    let output = lab.output(line);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.code() == Some(status) && text.contains(words),
        "expected {status} and `{words}`: {output:?}"
    );
}

#[test]
fn every_kind_of_answer_stands() {
    let problems = "[[problem]]\nkernel = ['linear', 'rbf(gamma=2)']\nC = [1e-4, 1e4, inf]\n\
                    [[problem]]\nloss = ['squared-hinge', 'squared', 'epsilon-insensitive']\nbias = false";
    let head = "solvers = ['smo', 'clarabel-primal', 'subgradient']\ntrace = false\nlimits = { iterations = 3000 }";
    let lab = Lab::with(&format!(
        "{head}\ndata = {{ generator = 'moons(rows=40)', test_rows = 10 }}\nreport = {{ details = 0 }}\n{problems}"
    ));
    lab.run();
    let verdicts: Vec<Value> = lab
        .jobs("out")
        .iter()
        .map(|job| job["verdict"].clone())
        .collect();
    assert!(
        ["certified", "uncertified", "not_separable"]
            .iter()
            .all(|verdict| verdicts.contains(&json!(verdict)))
    );
    assert_ends(&lab, "verify out", 0, "nothing differs");
}

#[test]
fn a_folder_stands_on_a_processor_that_rounds_differently() {
    let lab = Lab::with(
        "solvers = ['smo', 'clarabel-dual', 'subgradient']\ntrace = false\nlimits = { iterations = 3000 }\n\
         data = { generator = 'moons(rows=40)', test_rows = 40 }\nreport = { details = 0 }\n\
         [[problem]]\nkernel = ['linear', 'poly(degree=3)']\nC = [1e-2, 1e6, inf]\n\
         [[problem]]\nkernel = 'poly(degree=3)'\nC = 1e6\nloss = 'epsilon-insensitive'\n\
         [[problem]]\nkernel = 'rbf(gamma=1)'\nnu = 0.3\ntask = ['classes', 'one-class', 'svdd']",
    );
    lab.run();
    let output = lab
        .command("verify out")
        .env("DUALGAP_SIMD", "portable")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn no_solver_is_needed_and_a_changed_one_is_not_skipped() {
    let lab = Lab::with(&format!(
        "data = {{ path = 'two.svm' }}\n{}",
        external("mine", "sh mine.sh $0")
    ));
    lab.write(
        "mine.sh",
        r#"echo '{"alpha": [0.5, 0.5]}' > $1/answer.json"#,
    );
    lab.run();
    lab.write("mine.sh", "touch ran");
    assert_eq!(
        lab.json("run lab.toml --out out --recertify")["recertified"],
        1
    );
    assert!(lab.json("verify out")["checked"] == 1 && !lab.path("ran").exists());
}

#[test]
fn data_is_found_by_its_content_or_else_named() {
    let lab = Lab::with("");
    lab.write(
        "far/away/lab.toml",
        "solvers = 'auto'\ndata = { path = 'texts.csv' }\nproblem = { kernel = 'semantic(affinity=\"terms.csv\")' }",
    );
    lab.write("far/away/texts.csv", "text,label\na cat,x\nthe dog,y\n");
    lab.write("far/away/terms.csv", "cat,dog,0.5\n");
    lab.json("run far/away/lab.toml --out out");
    lab.json("verify out");
    fs::rename(lab.path("far/away"), lab.path("moved")).unwrap();
    assert_ends(&lab, "verify out", 2, "auto on texts");
    lab.json("verify out --data moved");
    lab.write("moved/terms.csv", "cat,dog,0.25\n");
    assert_ends(
        &lab,
        "verify out --data moved",
        2,
        "the files of the kernel",
    );

    lab.json("compare two.svm --solvers smo --out compared");
    fs::remove_file(lab.path("compared/.inputs")).unwrap();
    lab.json("verify compared");
    lab.write("two.svm", TWO_POINTS.replace('3', "4"));
    assert_ends(&lab, "verify compared", 2, "SHA-256");
}

#[test]
fn what_cannot_be_checked_is_named() {
    let lab = Lab::with(SPLIT);
    lab.run();
    let key = &lab.files("out/records")[0][..32];
    let (solution, record) = (
        format!("out/solutions/{key}.json"),
        format!("out/records/{key}.json"),
    );
    let whole = lab.read(&solution);
    lab.write(&solution, &whole[..100]);
    assert_ends(&lab, "verify out", 2, key);
    assert_ends(&lab, "run lab.toml --out out --recertify", 1, "damaged");
    lab.write(&solution, whole);
    lab.edit(&record, "\"seed\":0", "\"seed\":1");
    assert_ends(&lab, "verify out", 2, "does not hold the job");

    lab.write("lab.toml", "task = 'train'\ndata = { path = 'two.svm' }");
    lab.json("run lab.toml --out trained");
    assert_ends(&lab, "verify trained", 2, "stores no answer");
    lab.refuses("verify .", &["not a folder of results"]);
}

#[test]
fn a_merge_of_configs_stands() {
    let lab = Lab::with(
        "proof = true\nsolvers = 'smo'\ndata = { path = 'two.svm' }\nproblem = { C = [1, 2] }",
    );
    lab.run();
    lab.write("other.toml", "solvers = ['auto', 'smo']\nrepeats = 2\ndata = { path = 'two.svm' }\nproblem = { C = [2, 3] }");
    lab.json("run other.toml --out other");
    lab.json("report out other --out merged");
    let found = lab.json("verify merged");
    assert_eq!([&found["checked"], &found["proofs"]], [9, 2]);
}
