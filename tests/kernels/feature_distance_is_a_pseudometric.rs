use proptest::prelude::*;

use crate::support::*;
use crate::twins::compositions;

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn under_any_kernel(twin in compositions(), x in points(3..8)) {
        let gram = gram(&twin.expression(), &vectors(&x));
        let (d, n) = (gram.distances().unwrap(), x.nrows());
        // The square root turns rounding of 1e-14 into 1e-7.
        let rounding = 1e-7 * gram.values().unwrap().max().sqrt();
        for (i, j, k) in (0..n * n * n).map(|at| (at % n, at / n % n, at / n / n)) {
            assert!(d[(i, i)] == 0.0 && d[(i, j)] >= 0.0 && (d[(i, j)] - d[(j, i)]).abs() <= rounding);
            assert!(d[(i, k)] <= d[(i, j)] + d[(j, k)] + rounding);
        }
    }
}

#[test]
fn but_not_always_a_metric() {
    let opposite = vectors(&matrix![3.0, 4.0; -3.0, -4.0]);
    assert_eq!(gram("linear", &opposite).distances().unwrap()[(0, 1)], 10.0);
    assert_eq!(
        gram("linear^2", &opposite).distances().unwrap()[(0, 1)],
        0.0
    );
}
