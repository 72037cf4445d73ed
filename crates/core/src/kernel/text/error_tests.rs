//! The stated errors of the text kernels, against their recursions in exact arithmetic.

use num_rational::BigRational;
use num_traits::{One, Zero};

use crate::data::Texts;
use crate::kernel::Kernel;
use crate::numeric::ball_tests::{exact, holds};

fn assert_holds(expression: &str, texts: [&str; 2], value: &BigRational) {
    let samples = Texts::new(texts).into();
    let gram = expression
        .parse::<Kernel>()
        .unwrap()
        .fit(&samples)
        .unwrap()
        .gram(&samples)
        .unwrap();
    let ball = gram.enclose_closely(0, 1);
    assert!(
        holds(ball, value) && ball.radius < 1e-12 * ball.magnitude(),
        "{expression}: {ball:?}"
    );
}

#[test]
fn a_subsequence_value_holds_the_sum_over_all_matches() {
    let (s, t) = ("abracadabra", "cabaretbarb");
    let pairs = |text: &'static str| {
        let letters = text.as_bytes();
        (0..letters.len())
            .flat_map(move |j| (0..j).map(move |i| ([letters[i], letters[j]], (j - i + 1) as i32)))
    };
    let matches = pairs(s).flat_map(|(u, a)| {
        pairs(t)
            .filter(move |(v, _)| *v == u)
            .map(move |(_, b)| exact(0.7).pow(a + b))
    });
    assert_holds("subsequence(length=2, decay=0.7)", [s, t], &matches.sum());
}

#[test]
fn a_tree_value_holds_the_sum_over_a_chain() {
    let chain = "(a (b (c (d (e (f (g x)))))))";
    let step = |delta: &mut BigRational, _| {
        *delta = exact(0.3) * (BigRational::one() + &*delta);
        Some(delta.clone())
    };
    assert_holds(
        "subset_tree(decay=0.3)",
        [chain; 2],
        &(0..7).scan(BigRational::zero(), step).sum(),
    );
}

/// Both words are in both documents, so each idf is 1, and the value is (1 + ln 2)(1 + ln 1) + (1 + ln 1)(1 + ln 2).
#[test]
fn a_weighted_word_holds_its_logarithm() {
    let ln_2: BigRational = (1..200).map(|k| exact(0.5).pow(k) / exact(k.into())).sum();
    assert_holds(
        "bow(tf=log, idf=true)",
        ["a a b", "a b b"],
        &((ln_2 + exact(1.0)) * exact(2.0)),
    );
}
