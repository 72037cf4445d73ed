//! A forger alters each field of each file in turn. `verify` must notice, or have named that field as unchecked.
//!
//! A careful forger rebuilds the report afterwards, so the report is taken away while the other files are altered.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Lab, external};

/// `smo` is certified by itself, and `subgradient` is left uncertified, with the referee's dual point.
const CONFIG: &str = "name = 'honest'\nsolvers = ['smo', 'subgradient']\nproof = true\nlimits = { iterations = 40 }\n\
    data = { generator = 'gaussians(rows=8, overlap=0.3)', test_rows = 8 }\n";

fn without_report(config: &str) -> Lab {
    let lab = Lab::with(config);
    lab.run();
    for name in lab.read("out/.report-files").lines() {
        fs::remove_file(lab.path(&format!("out/{name}"))).unwrap();
    }
    lab
}

fn status(lab: &Lab) -> i32 {
    let output = lab.output("verify out --threads 1");
    assert!(matches!(output.status.code(), Some(0..=2)), "{output:?}");
    output.status.code().unwrap()
}

/// The JSON pointer of each leaf. The first two places of a list stand for the others.
fn leaves(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                leaves(field, &format!("{pointer}/{key}"), found);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (k, item) in items.iter().enumerate().take(2) {
                leaves(item, &format!("{pointer}/{k}"), found);
            }
        }
        _ => found.push(pointer.into()),
    }
}

/// Other values, of the same type where there is one, so that the file still parses.
fn forgeries(value: &Value) -> Vec<Value> {
    const WORDS: [[&str; 2]; 7] = [
        ["certified", "uncertified"],
        ["converged", "iteration_limit"],
        ["answer", "referee"],
        ["agree", "inconclusive"],
        ["finished", "crashed"],
        ["smo", "subgradient"],
        ["c", "nu-svc"],
    ];
    match value {
        Value::Null => vec![json!(1), json!("1")],
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => match number.as_u64() {
            Some(count) => vec![json!(count.checked_sub(1).unwrap_or(1))],
            None => vec![json!(number.as_f64().unwrap() * 1.001 + 1e-4)],
        },
        Value::String(text) => match WORDS.iter().find(|pair| pair.contains(&text.as_str())) {
            Some([a, b]) => vec![json!(if text == a { b } else { a })],
            None => vec![json!(format!(
                "{}{}",
                if text.starts_with('0') { 1 } else { 0 },
                text.get(1..).unwrap_or_default()
            ))],
        },
        Value::Array(_) => vec![json!(["1"])],
        Value::Object(_) => vec![json!({"a": 1})],
    }
}

fn assert_every_field_is_noticed_or_named(config: &str) {
    let lab = without_report(config);
    let found = lab.json("verify out");
    let on_trust = found["on_trust"].as_array().unwrap().iter();
    let named: Vec<&Value> = on_trust
        .flat_map(|item| item["fields"].as_array().unwrap())
        .collect();
    let mut files = vec![("experiment.json", "out/experiment.json".to_owned())];
    for kind in ["records", "solutions", "reviews", "proofs", "referee"] {
        files.extend(
            lab.files(&format!("out/{kind}"))
                .iter()
                .map(|name| (kind, format!("out/{kind}/{name}"))),
        );
    }
    let mut noticed = 0;
    let mut missed = Vec::new();
    for (kind, file) in files {
        let text = lab.read(&file);
        let honest: Value = serde_json::from_str(&text).unwrap();
        let mut pointers = Vec::new();
        leaves(&honest, "", &mut pointers);
        for pointer in pointers {
            let keys = pointer
                .split('/')
                .filter(|key| key.parse::<usize>().is_err());
            let field = format!("{kind}{}/", Vec::from_iter(keys).join("/"));
            if named
                .iter()
                .any(|name| field.starts_with(&format!("{}/", name.as_str().unwrap())))
            {
                continue;
            }
            for forgery in forgeries(honest.pointer(&pointer).unwrap()) {
                let mut forged = honest.clone();
                *forged.pointer_mut(&pointer).unwrap() = forgery.clone();
                lab.write(&file, forged.to_string());
                match status(&lab) {
                    0 => missed.push(format!("{kind}{pointer} = {forgery}")),
                    _ => noticed += 1,
                }
            }
        }
        lab.write(&file, text);
    }
    println!("{noticed} forgeries were noticed");
    assert!(
        missed.is_empty() && noticed > 150,
        "{noticed} were noticed, but not {missed:#?}"
    );
    assert_eq!(status(&lab), 0);
}

#[test]
fn every_field_of_a_classifiers_folder() {
    assert_every_field_is_noticed_or_named(CONFIG);
}

#[test]
fn every_field_of_a_folder_with_a_nu() {
    let config = CONFIG.replace("'smo', 'subgradient'", "'clarabel-dual'");
    assert_every_field_is_noticed_or_named(&format!(
        "{config}problem = {{ nu = 0.7, kernel = 'rbf(gamma=scale)' }}"
    ));
}

#[test]
fn every_file_of_the_report() {
    let lab = Lab::with(&format!(
        "{CONFIG}problem = {{ C = [1, 10] }}\nreport = {{ details = 1 }}"
    ));
    lab.run();
    let listing = lab.read("out/.report-files");
    assert_eq!(
        lab.json("verify out")["report_files"],
        listing.lines().count()
    );

    for name in listing.lines() {
        let name = format!("out/{name}");
        let mut bytes = fs::read(lab.path(&name)).unwrap();
        let starts_a_number =
            |&k: &usize| bytes[k].is_ascii_digit() && !b".0123456789".contains(&bytes[k - 1]);
        let last = (1..bytes.len()).rfind(starts_a_number).unwrap_or(0);
        bytes[last] ^= 1;
        lab.write(&name, bytes);
    }
    let output = lab.output("verify out --json");
    let found: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        output.status.code() == Some(1) && found["report_files"] == 0,
        "{found}"
    );
    lab.json("report out");
    lab.write("out/tables/ours-is-best.tex", "");
    assert!(
        lab.json("verify out")["on_trust"]
            .to_string()
            .contains("ours-is-best.tex")
    );
}

fn edit(lab: &Lab, file: &str, change: impl Fn(&mut Value)) {
    let mut content = serde_json::from_str(&lab.read(file)).unwrap();
    change(&mut content);
    lab.write(file, content.to_string());
}

fn swap(value: &mut Value, a: &str, b: &str) {
    let first = value.pointer_mut(a).unwrap().take();
    let second = std::mem::replace(value.pointer_mut(b).unwrap(), first);
    *value.pointer_mut(a).unwrap() = second;
}

/// Forgeries of several fields or files, which agree with each other.
#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_consistent_forgery_is_noticed() {
    let rival = external(
        "rival",
        r#"echo '{"weights": [0.1], "bias": 1}' > $0/answer.json"#,
    );
    let lab = Lab::with(&format!(
        "solvers = 'smo'\nproof = true\nreport = {{ details = 0 }}\ndata = [{{ path = 'two.svm' }}, {{ path = 'other.svm' }}]\n{rival}"
    ));
    lab.write("other.svm", "-1 1:1\n+1 1:4\n");
    lab.json("run lab.toml --out honest");
    let jobs = lab.jobs("honest");
    let file =
        |kind: &str, job: usize| format!("out/{kind}/{}.json", jobs[job]["key"].as_str().unwrap());
    let manifest = |change: &dyn Fn(&mut Value)| edit(&lab, "out/experiment.json", change);
    let forgeries: [(&str, &dyn Fn()); 8] = [
        ("as `smo` a job with", &|| {
            for case in ["/cases/0", "/cases/1"] {
                manifest(&|it| {
                    swap(
                        it,
                        &format!("{case}/slots/0/repeats"),
                        &format!("{case}/slots/1/repeats"),
                    )
                });
            }
        }),
        ("the jobs on `other.svm` as those on `two.svm`", &|| {
            manifest(&|it| swap(it, "/cases/0/place", "/cases/1/place"))
        }),
        ("which its config has", &|| {
            manifest(&|it| drop(it["cases"].as_array_mut().unwrap().pop()))
        }),
        ("is of other jobs", &|| {
            manifest(&|it| swap(it, "/cases/0/review", "/cases/1/review"))
        }),
        ("proof.solution", &|| {
            lab.write(&file("proofs", 1), lab.read(&file("proofs", 0)))
        }),
        ("an answer, although it is `crashed`", &|| {
            edit(&lab, &file("records", 0), |it| {
                it["ending"] = json!("crashed");
                it["measured"] = json!({});
            });
        }),
        ("metrics.train_error", &|| {
            edit(&lab, &file("solutions", 1), |it| {
                it["allowance"] = json!(0.1)
            });
            edit(&lab, &file("records", 1), |it| {
                it["measured"]["metrics"]["train_error"] = json!(0.25)
            });
        }),
        ("the number of pairs", &|| {
            let review = format!("out/reviews/{}", lab.files("out/reviews")[0]);
            edit(&lab, &review, |it| it["pairs"] = json!([]));
        }),
    ];
    for (words, forge) in forgeries {
        assert!(lab.shell("rm -rf out; cp -R honest out").status.success());
        forge();
        lab.output("report out");
        let output = lab.output("verify out");
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.code() == Some(1) && text.contains(words),
            "{words}: {text}"
        );
    }
    assert_eq!(lab.json("verify honest")["proofs"], 4);
}
