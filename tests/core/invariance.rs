//! Changes to a problem that must leave its solution as it is.

use dualgap::{Certificate, Loss, builtin_backend};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::cases::{Case, LINEAR, assert_near, cases, seeded, within};

const GAP: f64 = 1e-7;

fn chosen(case: &Case, choice: Index) -> &'static str {
    let backends = case.exact_backends();
    backends[choice.index(backends.len())]
}

/// `changed` is row `rows[i]` of `case` at its row i, with the function's sign `sign`. The bias need not be unique.
fn assert_same_function(
    case: &Case,
    first: &Certificate,
    changed: &Certificate,
    rows: &[usize],
    sign: f64,
) {
    assert_near(
        changed.primal() / first.primal(),
        1.0,
        1.01 * GAP,
        "the optimum",
    );
    let (radius, before, after) = (
        (2.0 * GAP * first.primal()).sqrt(),
        first.decision_values(),
        changed.decision_values(),
    );
    for (new, &old) in rows.iter().enumerate() {
        let apart =
            (case.k(old, old) + case.k(rows[0], rows[0]) - 2.0 * case.k(old, rows[0])).sqrt();
        assert_near(
            sign * (after[new] - after[0]),
            before[old] - before[rows[0]],
            2.0 * radius * apart + 1e-10,
            old,
        );
    }
}

fn in_order(case: &Case) -> Vec<usize> {
    (0..case.len()).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn row_order(
        (case, rows) in cases(14).prop_flat_map(|case| (Just(case.clone()), Just(in_order(&case)).prop_shuffle())),
        choice in any::<Index>(),
    ) {
        let backend = chosen(&case, choice);
        assert_same_function(&case, &case.certified(backend, GAP), &case.select(&rows).certified(backend, GAP), &rows, 1.0);
    }

    #[test]
    fn swapped_labels(case in cases(14), choice in any::<Index>()) {
        let loss = if let Loss::Quantile(q) = case.loss { Loss::Quantile(1.0 - q) } else { case.loss };
        let swapped = Case { targets: case.targets.iter().map(|y| -y).collect(), loss, ..case.clone() };
        let backend = chosen(&case, choice);
        assert_same_function(&case, &case.certified(backend, GAP), &swapped.certified(backend, GAP), &in_order(&case), -1.0);
    }

    #[test]
    fn translation_under_the_linear_kernel(case in cases(14), choice in any::<Index>(), by in [-20.0..20.0, -20.0..20.0]) {
        let case = Case { kernel: LINEAR, has_bias: true, ..case };
        let moved = Case { points: case.points.iter().map(|[a, b]| [a + by[0], b + by[1]]).collect(), ..case.clone() };
        let backend = chosen(&case, choice);
        assert_same_function(&case, &case.certified(backend, GAP), &moved.certified(backend, GAP), &in_order(&case), 1.0);
    }

    /// The rule for a lambda minimises sum loss + lambda |w|^2 / 2, which is worked out here by its definition.
    #[test]
    fn lambda_and_c_give_one_rule(case in cases(14), choice in any::<Index>()) {
        let (backend, lambda) = (chosen(&case, choice), 1.0 / case.cost);
        let posed = case.spec().with_cost(123.0).with_lambda(lambda).pose(&case.data()).unwrap();
        let outcome = posed.solve(&*builtin_backend(backend).unwrap(), &within(GAP)).unwrap();
        let best = case.certified("clarabel-dual", 1e-9);
        assert_same_function(&case, &best, outcome.certificate(), &in_order(&case), 1.0);
        let norm = case.squared_norm(best.beta());
        let losses = Case { cost: 1.0, ..case.clone() }.primal(best.beta(), best.bias()) - norm / 2.0;
        assert_near((losses + lambda * norm / 2.0) / (lambda * outcome.certificate().primal()), 1.0, 1e-6, "the lambda form");
    }
}
