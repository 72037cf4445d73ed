use dualgap::{Dataset, GramMatrix, Kernel};
use nalgebra::DMatrix;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;
use crate::twins::compositions;

#[track_caller]
fn assert_refused(kernel: &str, data: &Dataset, words: &[&str]) {
    let bound = kernel
        .parse()
        .and_then(|kernel| GramMatrix::new(&dualgap::Spec::new(kernel), data));
    let message = bound
        .err()
        .unwrap_or_else(|| panic!("{kernel} was accepted"))
        .to_string();
    assert!(
        words.iter().all(|word| message.contains(word)) && message.len() < 400,
        "{message}"
    );
}

#[test]
fn expressions_by_place_and_cause() {
    let data = vectors(&matrix![1.0; 30.0]);
    for (kernel, words) in [
        ("rbf(gamma=1) - linear", ["character 14", "difference"]),
        ("linear + -2*cosine", ["character 10", "negative weight"]),
        ("linear/cosine", ["character 7", "quotient"]),
        ("linear^0.5", ["character 8", "whole number"]),
        ("poly(coef0=-1)", ["coef0", "not positive semi-definite"]),
        ("2*rbf(gamma=-1)", ["character 3", "above 0"]),
        ("rbf(gamma=1, sigma=1)", ["only one", "sigma"]),
        ("rbf(gama=1)", ["`gama`", "did you mean `gamma`"]),
        ("rbf(0.5)", ["character 5", "gamma=0.5"]),
        ("rbf(gamma=1e999)", ["1e999", "finite"]),
        ("rbf(sigma=1e-300)", ["gamma", "out of range"]),
        ("poly(degree=2, degree=3)", ["degree", "twice"]),
        ("linaer", ["`linaer`", "did you mean `linear`"]),
        ("normalize(linear", ["`)`", "ends"]),
        (
            "bow + linear",
            ["`bow` takes texts", "`linear` takes vectors"],
        ),
        ("bow", ["takes texts", "holds vectors"]),
        ("2", ["`2`", "no kernel"]),
        ("cosine + 2*exp(linear)", ["`exp(linear)`", "overflows"]),
        (
            "normalize(poly(degree=200))",
            ["`poly(degree=200)`", "overflows"],
        ),
        ("exp(800*sigmoid)", ["`exp(800*sigmoid)`", "overflows"]),
        ("normalize(sigmoid(coef0=-5))", ["row 1", "square root"]),
        ("precomputed", ["square", "2 rows of 1"]),
    ] {
        assert_refused(kernel, &data, &words);
    }
}

#[test]
fn what_is_past_a_limit() {
    let data = vectors(&DMatrix::repeat(2, 300, 1.0));
    assert_refused(&"(".repeat(50_000), &data, &["nested at most 32"]);
    assert_refused(&"exp(".repeat(50_000), &data, &["nested at most 32"]);
    assert_refused(&"linear + ".repeat(50_000), &data, &["at most 256 parts"]);
    assert_refused("poly_map(degree=9)", &data, &["features", "use the kernel"]);
    assert_refused("poly_map(degree=4)", &data, &["GB", "use the kernel"]);
    assert_refused(
        "subset_tree",
        &texts(&["(A b)", &"(A ".repeat(50_000)]),
        &["row 2", "at most 1000 deep"],
    );
    assert_refused(
        "subset_tree",
        &texts(&["(A b)", &format!("(A {})", "b ".repeat(50_000))]),
        &["10000 nodes"],
    );
    assert_refused(
        "subsequence",
        &texts(&["a", &"a".repeat(50_000)]),
        &["row 2", "20000 characters"],
    );
    let tall = gram("linear", &vectors(&DMatrix::repeat(30_000, 1, 1.0)));
    assert!(tall.values().unwrap_err().to_string().contains("7.2 GB"));
    assert!(
        tall.spectrum()
            .unwrap_err()
            .to_string()
            .contains("at most 10000 rows")
    );
}

#[test]
fn malformed_trees() {
    for (tree, cause) in [
        ("(S (NP a)", "not closed"),
        ("(S a))", "character 6"),
        ("(S a) (S b)", "follows the end"),
        ("(S () a)", "no label"),
        ("((A a) (B b))", "no label"),
        ("plain words", "starts with `(`"),
        ("", "starts with `(`"),
    ] {
        assert_refused("subset_tree", &texts(&["(S a)", tree]), &["row 2", cause]);
    }
}

#[test]
fn malformed_affinities() {
    for (content, words) in [
        ("a,b,1\n\na,c,much\n", ["line 3", "`much`"]),
        ("a,b,nan\na,c,1\n", ["line 1", "finite"]),
        ("a,b,n/a\na,c,1\n", ["line 1", "finite"]),
        ("a,b,about 0.9\na,c,1\n", ["line 1", "finite"]),
        ("a,b,1\na,c", ["line 2", "2 fields"]),
        ("a,b,1\nA,b,2\n", ["line 2", "already"]),
        (",a,b\na,1,0\nb,0\n", ["line 3", "2 affinities"]),
        ("\n", ["no", "affinities"]),
    ] {
        let file = scratch_file(content);
        assert_refused(
            &format!("semantic(affinity='{}')", file.path().display()),
            &texts(&["a", "b"]),
            &words,
        );
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn what_is_accepted_reads_back_as_itself(text in prop_oneof![
        compositions().prop_map(|twin| twin.expression()),
        "(linear|rbf|poly|exp|gaussian|bow|gamma=|idf=|true|[0-9]|1e|[-+*/^(),.'é ]){0,9}",
    ]) {
        match text.parse::<Kernel>() {
            Ok(kernel) => assert_eq!(kernel.to_string().parse(), Ok(kernel)),
            Err(error) => assert!(error.to_string().starts_with("kernel `")),
        }
    }

    #[test]
    fn a_text_is_a_tree_only_if_its_brackets_balance(pieces in vec("[()]|\\(é| a", 0..9)) {
        let text = pieces.concat();
        if GramMatrix::new(&spec("subset_tree"), &texts(&["(a b)", &text])).is_ok() {
            assert_eq!(text.matches('(').count(), text.matches(')').count());
        }
    }
}
