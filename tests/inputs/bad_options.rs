use crate::common::{Scratch, dualgap};

#[test]
fn a_bad_option_is_named_with_its_cause() {
    for (options, words) in [
        ("-C 0", &["C must be above 0"][..]),
        ("-C -1e-3", &["C must be above 0"]),
        ("-C nan", &["C must", "NaN"]),
        ("-C 1,10", &["one C", "tune"]),
        ("-C 1 --lambda 1", &["C or lambda"]),
        ("--lambda inf", &["lambda must", "finite"]),
        (
            "--epsilon 1",
            &["epsilon is no part", "--loss epsilon-insensitive"],
        ),
        ("--delta 1", &["delta is no part", "--loss huber"]),
        (
            "--loss huber --quantile 0.5",
            &["quantile is no part of the huber", "--loss quantile"],
        ),
        ("--loss huber --delta 0", &["delta must", "above 0"]),
        (
            "--loss quantile --quantile 1",
            &["quantile must", "below 1"],
        ),
        ("--loss quantile -C inf", &["hard margin", "quantile loss"]),
        ("--loss huber --nu 0.5", &["nu goes with", "huber"]),
        ("--gap 0", &["gap", "above 0"]),
        ("--time-limit -1", &["time limit"]),
        ("--threads 0", &["--threads"]),
        ("--kernel rbf(gamma=-1)", &["kernel", "gamma"]),
        ("--solver clarabel", &["did you mean `clarabel-"]),
        (
            "--solver clarabel-dual --set max_itr=3",
            &["did you mean `max_iter`"],
        ),
        ("--solver smo --set osqp.rho=1", &["--set", "`osqp`"]),
        ("--class-weights benin=2", &["benin"]),
        ("--label nope", &["wdbc", "--label", "nope"]),
    ] {
        dualgap(
            &["solve", "builtin:wdbc"]
                .into_iter()
                .chain(options.split(' '))
                .collect::<Vec<_>>(),
        )
        .assert_refused(words);
    }
    dualgap(&["compare", "builtin:wdbc", "--solvers", "smo,smo"]).assert_refused(&["twice"]);
    dualgap(&["solve", "builtin:wbdc"]).assert_refused(&["did you mean `wdbc`"]);
    dualgap(&["solve", "absent.csv"]).assert_refused(&["absent.csv", "cannot open"]);
}

#[test]
fn a_huge_argument_gets_a_short_message() {
    let ran = dualgap(&[
        "solve",
        "builtin:wdbc",
        "--kernel",
        &("(".repeat(50_000) + "linear"),
    ]);
    ran.assert_refused(&["kernel", "nested"]);
    assert!(ran.stderr.len() < 500);
}

#[test]
fn a_files_text_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let ran = scratch.run(&[
        "solve",
        &scratch.file("t.csv", "x,label\n0,\x1b[2Ja\n2,b\n"),
    ]);
    assert!(
        ran.status == 0 && ran.stdout.contains("[2Ja") && !ran.stdout.contains('\x1b'),
        "{ran:?}"
    );
}
