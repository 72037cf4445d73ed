//! A rerun does what is missing or changed, and nothing else.

use std::fs;

use crate::lab::{Lab, MOONS, external};

const CONFIG: &str = r#"name = "a"
seed = 0
gap = 1e-6
solvers = ["smo", "mine"]
[[data]]
path = "two.svm"
[problem]
C = 1
[limits]
seconds = 100
[report]
details = 0
[[solver]]
name = "mine"
backend = "clarabel-dual"
settings = { stock = false }
"#;

#[test]
fn what_affects_a_result_runs_it_again_and_names_do_not() {
    let lab = Lab::with(CONFIG);
    assert_eq!(lab.run(), (2, 0));
    fs::copy(lab.path("two.svm"), lab.path("copy.svm")).unwrap();
    for (file, from, to, ran) in [
        ("lab.toml", "name = \"a\"", "name = \"b\"", 0),
        ("lab.toml", "\"smo\", \"mine\"", "\"mine\", \"smo\"", 0),
        ("lab.toml", "mine", "yours", 0),
        ("lab.toml", "two.svm", "copy.svm", 0),
        ("lab.toml", "C = 1", "lambda = 1.0", 0),
        ("lab.toml", "stock = false", "stock = true", 1),
        ("lab.toml", "lambda = 1.0", "lambda = [1, 2]", 2),
        ("lab.toml", "lambda = [1, 2]", "lambda = 2", 0),
        ("lab.toml", "gap = 1e-6", "gap = 1e-5", 2),
        ("lab.toml", "seed = 0", "seed = 1", 2),
        ("lab.toml", "seconds = 100", "seconds = 101", 2),
        ("lab.toml", "seed = 1", "seed = 1\nrepeats = 3", 4),
        ("copy.svm", "1:3", "1:4", 6),
    ] {
        lab.edit(file, from, to);
        assert_eq!(lab.run().0, ran, "after {from} became {to}");
    }
    assert_eq!(
        lab.jobs("out").len(),
        6,
        "the report shows only the config's own jobs"
    );
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn an_external_solvers_script_is_part_of_its_key() {
    let solver = external("mine", "sh mine.sh $0; echo ran >> log");
    let lab = Lab::with(&format!(
        "[[data]]\npath = \"two.svm\"\n{solver}depends = \"package\""
    ));
    lab.write("mine.sh", "echo '{\"alpha\": [0.1, 0.1]}' > $1/answer.json");
    lab.write("package/part", "1");
    assert_eq!([lab.run(), lab.run()], [(1, 0), (0, 1)]);
    assert_eq!(lab.jobs("out")[0]["verdict"], "uncertified");
    lab.edit("mine.sh", "0.1", "0.5");
    assert_eq!(lab.run(), (1, 0));
    assert_eq!(lab.jobs("out")[0]["verdict"], "certified");
    lab.write("package/part", "2");
    assert_eq!(lab.run(), (1, 0));
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn failed_jobs_are_kept_until_asked_for() {
    let lab = Lab::with(&format!(
        "solvers = \"smo\"\n[[data]]\npath = \"two.svm\"\n{}",
        external("broken", "exit 3")
    ));
    assert_eq!([lab.run(), lab.run()], [(2, 0), (0, 2)]);
    assert_eq!(
        lab.json("run lab.toml --out out --rerun failed")["jobs"]["ran"],
        1
    );
    assert_eq!(
        lab.json("run lab.toml --out out --rerun all")["jobs"]["ran"],
        2
    );
}

#[test]
fn every_backend_repeats_its_numbers_on_any_number_of_jobs() {
    let lab = Lab::with(&format!(
        "{}[limits]\niterations = 3000",
        MOONS.split_once('\n').unwrap().1.replace("[0.1, 10]", "10")
    ));
    lab.json("run lab.toml --out first");
    lab.json("run lab.toml --out second --jobs 3");
    assert_eq!(lab.numbers("first"), lab.numbers("second"));
    assert!(!lab.findings("first").contains("shared a machine"));
    assert!(lab.findings("second").contains("shared a machine"));
}

#[test]
fn stored_solutions_are_certified_again() {
    let lab = Lab::with(CONFIG);
    lab.run();
    assert_eq!(
        lab.json("run lab.toml --out out --recertify")["recertified"],
        2
    );
    let solution = format!("out/solutions/{}", lab.files("out/solutions")[0]);
    assert_eq!(
        lab.json(&format!("certify two.svm --solution {solution}"))["verdict"],
        "certified"
    );
    lab.edit(
        &solution,
        r#""solution":{"bias":-"#,
        r#""solution":{"bias":"#,
    );
    let spoiled = lab.output("run lab.toml --out out --recertify");
    assert_eq!(spoiled.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&spoiled.stdout).contains("was certified, and is now uncertified")
    );
}

#[test]
fn a_job_whose_solution_is_cut_short_runs_again() {
    let lab = Lab::with(CONFIG);
    lab.run();
    let solution = format!("out/solutions/{}", lab.files("out/solutions")[0]);
    lab.write(&solution, &lab.read(&solution)[..100]);
    assert_eq!([lab.run(), lab.run()], [(1, 1), (0, 2)]);
}

#[test]
fn a_proof_or_a_picture_that_is_cut_short_is_made_again() {
    let lab = Lab::with(&format!(
        "proof = true\n{}",
        CONFIG.replace("C = 1", "C = [1, 2]")
    ));
    lab.run();
    let proof = format!("out/proofs/{}", lab.files("out/proofs")[0]);
    for file in [&proof, "out/figures/mean-time.png"] {
        let whole = fs::read(lab.path(file)).unwrap();
        lab.write(file, &whole[..whole.len() / 2]);
        assert_eq!(lab.run(), (0, 4));
        assert_eq!(fs::read(lab.path(file)).unwrap(), whole, "{file}");
    }
    lab.json("report out --out merged");
    assert_eq!(lab.files("merged/proofs"), lab.files("out/proofs"));
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn the_modules_that_a_script_imports_are_part_of_its_key() {
    for command in ["true code/mine.py", "true -m code.mine"] {
        let lab = Lab::with(&format!(
            "data = {{ path = 'two.svm' }}\n{}",
            external("mine", command)
        ));
        lab.write("code/mine.py", "import numpy, steps as s\n");
        lab.write(
            "code/steps.py",
            "import mine\nif True:\n    from rules.line import search\n",
        );
        lab.write("code/rules/line.py", "1");
        assert_eq!(lab.run(), (1, 0));
        lab.write("code/rules/log.txt", "");
        lab.write("plots.py", "");
        assert_eq!(lab.run(), (0, 1), "{command}");
        lab.write("code/rules/line.py", "2");
        assert_eq!(lab.run(), (1, 0), "{command}");
    }
}
