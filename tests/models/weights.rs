//! A weight of 0 removes a row, and a weight of 2 repeats it.

use dualgap::{ClassWeights, Dataset, Loss, Spec, builtin_backend};
use proptest::prelude::*;

use crate::samples::{LOSSES, distance, sample, seeded, spec, tight, train, with_kernel};

fn optimum(spec: &Spec, data: &Dataset) -> f64 {
    spec.pose(data)
        .unwrap()
        .solve(&*builtin_backend("auto").unwrap(), &tight())
        .unwrap()
        .certificate()
        .primal()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_whole_weight_is_that_many_copies(
        sample in sample(2..=2),
        spec in spec(&LOSSES),
        counts in prop::collection::vec(0..=2usize, 16),
    ) {
        let counts: Vec<usize> = [1, 2, 0].into_iter().chain(counts).take(sample.len()).collect();
        let copies: Vec<usize> = (0..sample.len()).flat_map(|i| vec![i; counts[i]]).collect();
        let weighted = sample.data().with_weights(counts.iter().map(|&count| count as f64)).unwrap();
        let copied = sample.select(&copies).data();
        let (found, expected) = (optimum(&spec, &weighted), optimum(&spec, &copied));
        prop_assert!((found - expected).abs() <= 1e-8 * expected, "{found} and {expected}");
        prop_assert!(distance(&train(&spec, &weighted), &train(&spec, &copied), &sample.x) < 1e-2);
    }

    #[test]
    fn class_weights_are_weights_on_their_rows(sample in sample(2..=2), spec in spec(&[Loss::Hinge, Loss::SquaredHinge])) {
        let sample = sample.select(&(0..sample.len()).filter(|i| i % 4 != 3).collect::<Vec<_>>());
        let spec = spec.with_scaling(dualgap::Scaling::None);
        let balanced = |class| sample.len() as f64 / 2.0 / sample.labels.iter().filter(|&&label| label == class).count() as f64;
        for (written, factors) in [("balanced", [balanced(0), balanced(1)]), ("1.0=3", [1.0, 3.0])] {
            let by_class = optimum(&spec.clone().with_class_weights(written.parse().unwrap()), &sample.data());
            let by_row = sample.data().with_weights(sample.labels.iter().map(|&label| factors[label])).unwrap();
            prop_assert!((by_class - optimum(&spec, &by_row)).abs() <= 1e-8 * by_class);
        }
    }
}

#[test]
fn a_row_of_no_weight_leaves_no_class_and_no_word_behind() {
    let texts = [
        "cheap pills now",
        "lunch at noon",
        "cheap lunch offer",
        "see you at lunch",
        "secret now now",
    ];
    let labels = ["spam", "ham", "spam", "ham", "other"];
    let with = |count: usize| {
        Dataset::from_texts(texts[..count].to_vec())
            .with_labels(&labels[..count])
            .unwrap()
    };
    let spec = with_kernel("normalize(bow(idf=true))");
    let (weighted, without) = (
        train(
            &spec,
            &with(5).with_weights([1.0, 1.0, 1.0, 1.0, 0.0]).unwrap(),
        ),
        train(&spec, &with(4)),
    );
    assert_eq!(weighted.classes(), ["ham", "spam"]);
    let [a, b] = [weighted, without].map(|model| model.predict(&with(5)).unwrap().values());
    assert!((a - b).amax() < 1e-4);
}

#[test]
fn bad_class_weights_are_named() {
    let data = Dataset::from_texts(["a", "b"])
        .with_labels(["spam", "ham"])
        .unwrap();
    let refusal = |written: &str| {
        let posed = written
            .parse::<ClassWeights>()
            .and_then(|weights| with_kernel("bow").with_class_weights(weights).pose(&data));
        posed.err().unwrap().to_string()
    };
    assert!(refusal("spma=2").contains("did you mean `spam`"));
    assert!(refusal("spam=-1").contains("0 or above") && refusal("spam=nan").contains("NaN"));
    assert!(refusal("spam=0").contains("only the class `ham`"));
    assert!(refusal("spam=1,spam=2").contains("two weights"));
}
